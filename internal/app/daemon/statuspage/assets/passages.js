// Shows what differs between two texts, word by word.

import {get} from './api.js';
import {h} from './dom.js';
import {size} from './format.js';
import {counted, number} from './paged.js';
import {action} from './parts.js';
import {wording} from './words.js';

/**
 * @typedef {object} WordDiff
 * @property {'binary' | 'large' | 'encoding'} [obstacle]
 * @property {{line: number, edits: [kept: string, removed: string, added: string][]}[]} passages
 * @property {number} more
 * @property {boolean} same
 * @property {boolean} [made] There was no file before.
 * @property {number} old_size
 * @property {number} new_size
 */

const w = wording({
  same: 'The two versions are the same.', layout: 'Only line endings or a byte order mark differ.', breaks: '(only line breaks differ)', hide: 'Hide',
  obstacles: {binary: 'This is not a text file', large: 'This file is too large to compare here', encoding: 'This file’s encoding cannot be shown here'},
  /** @type {(why: string, old: string, now: string) => string} */
  sizes: (why, old, now) => `${why}. Its size goes from ${old} to ${now}.`,
  /** @type {(n: number) => string} */
  more: n => `and ${counted(n, 'more changed passage')}`,
}, {
  same: '两份内容完全相同。', layout: '只有换行符或字节顺序标记不同。', breaks: '（只有换行不同）', hide: '收起',
  obstacles: {binary: '这不是文本文件', large: '文件过大，无法在此对比', encoding: '无法在此显示该文件的编码'},
  sizes: (why, old, now) => `${why}。大小由 ${old} 变为 ${now}。`,
  more: n => `另有 ${number(n)} 处改动`,
});

// Text of this length is there to be read, which a line through it would hinder.
const longRemoval = 120;

/** @param {WordDiff} diff */
export function drawPassages(diff) {
  if (diff.same) return h('p.faint', null, w.same);
  if (diff.obstacle) return h('p.faint', null, w.sizes(w.obstacles[diff.obstacle], size(diff.old_size), size(diff.new_size)));
  if (!diff.passages.length) return h('p.faint', null, w.layout);
  return h('div.passages', {tabindex: 0},
    diff.passages.map(({line, edits}) => h('div.passage', {'data-number': line}, h('span', null,
      edits.length > 1
        ? edits.map(([kept, removed, added]) => [kept, removed && h(removed.length > longRemoval ? 'del.long' : 'del', null, removed), added && h('ins', null, added)])
        : h('span.faint', null, w.breaks)))),
    diff.more > 0 && h('p.faint', null, w.more(diff.more)));
}

/**
 * comparisons are those that a view has open.
 * @param {string} route
 */
export function comparisons(route) {
  /** @type {Map<string, WordDiff>} */
  const opened = new Map();
  /** @param {Record<string, string>} query It names the state that is compared, so one of another state is not shown. */
  return query => {
    const id = JSON.stringify(query), diff = opened.get(id);
    const open = async () => { opened.set(id, await get(route, query)); };
    const close = () => { opened.delete(id); };
    return {
      diff, open, close,
      /** @type {(label: string, about: string) => unknown} */
      button: (label, about) => action(id, diff ? w.hide : label, diff ? close : open, {about}),
    };
  };
}
