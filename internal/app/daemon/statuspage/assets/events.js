// What the history of a bundle and that of a file have in common.

import {h} from './dom.js';
import {exact, visible} from './format.js';
import {live} from './live.js';
import {action} from './parts.js';
import {wording} from './words.js';

/**
 * @typedef {{path: string, after: string, before: string, from?: string, to?: string, removed?: boolean}} Version One edit of one file; see history.go.
 *
 * @typedef {object} HistoryEvent
 * @property {string} author
 * @property {keyof typeof w.did} [did]
 * @property {string} [message]
 * @property {string} [remote]
 * @property {boolean} [waiting]
 * @property {string} time
 * @property {string} [since]
 * @property {string} [plan]
 * @property {string} [undo]
 * @property {Version[]} files
 * @property {number} total
 *
 * @typedef {{events: HistoryEvent[], more: boolean, from?: string, authors: string[]}} Timeline
 */

const w = wording({
  did: {
    saved: 'Changed in the local folder', restored: 'Restored', settled: 'Settled', kept: 'Settled: kept the local version, and dropped the remote’s',
    created: 'Created', updated: 'Updated', deprecated: 'Deprecated',
    ingested: 'Took in a source', deleted: 'Deleted by a plan', moved: 'Moved', relinked: 'Links followed a move', rolledBack: 'Rolled back',
    undone: 'Undid a rollback', merged: 'Merged', tended: 'Kept in step by wikisync', committed: 'Changed here',
  },
  /** @type {(remote: string) => string} */
  through: remote => `Came through ${remote}`,
  nobody: 'Unknown author', waiting: 'Not taken in yet', older: 'Show older changes', none: 'No changes are on record.',
  /** @type {(time: string) => string} */
  from: time => `Changes from before ${time} may be missing.`,
}, {
  did: {
    saved: '在本地文件夹中修改', restored: '恢复', settled: '解决冲突', kept: '解决冲突：保留本地版本，放弃远端版本',
    created: '新建', updated: '更新', deprecated: '标记为弃用',
    ingested: '收录来源', deleted: '按计划删除', moved: '移动', relinked: '链接随移动更新', rolledBack: '回滚',
    undone: '撤销回滚', merged: '合并', tended: '由 wikisync 自动维护', committed: '在本地修改',
  },
  through: remote => `来自 ${remote}`,
  nobody: '作者不详', waiting: '尚未并入本地', older: '显示更早的变更', none: '没有变更记录。',
  from: time => `${time} 之前的变更可能没有列出。`,
});

const step = 20;

/** @type {Map<string, number>} How far each history is unfolded outlasts its view, so that Back finds the place again. */
const limits = new Map();

/** @param {HistoryEvent} event */
export const drawCause = event => h('div.what', null,
  h('div.titled', null,
    event.author ? h('strong', null, h('bdi', null, visible(event.author))) : h('span', null, w.nobody),
    h('time.faint', {datetime: event.time}, exact(event.time)), event.waiting && h('span.tag.attention', null, w.waiting)),
  h('p.titled', null, h('span.faint', null, event.did ? w.did[event.did] : w.through(visible(event.remote))), event.message && h('q', null, visible(event.message))));

/**
 * @template {Timeline} T
 * @param {string} route
 * @param {{bundle: string, path?: string}} subject
 * @param {() => string} [search]
 */
export function timeline(route, subject, search = () => '') {
  const id = JSON.stringify(subject), limit = () => limits.get(id) ?? step;
  /** @type {import('./live.js').Live<T>} */
  const past = live(route, () => ({...subject, q: search(), limit: String(limit())}));
  /** @type {(shown: T, row: (event: HistoryEvent) => unknown) => unknown} */
  const draw = ({events, more, from}, row) => [
    h('ul.card.flush.rows.items', {key: 'events'}, events.length ? events.map(row) : h('li.faint', null, w.none)),
    more && h('div.buttons', {key: 'older'}, action(`older ${id}`, w.older, () => limits.set(id, limit() + 2 * step))),
    !more && from && h('p.faint', {key: 'from'}, w.from(exact(from))),
  ];
  return {past, draw};
}
