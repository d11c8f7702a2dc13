// What is saved in the folder, and not yet on a remote's main branch.

import {h} from './dom.js';
import {visible} from './format.js';
import {resultTag} from './outcome.js';
import {fileName} from './parts.js';
import {t, wording} from './words.js';

/**
 * @typedef {{paths: string[], total: number}} Listed
 * @typedef {Listed & {remote: string, branch: string, link?: string}} Review
 */

const w = wording({
  unsent: 'Saved here', later: 'A later run publishes these by itself.', review: 'Proposals in review', open: 'Open the request',
  /** @type {(branch: string, remote: string) => string} */
  where: (branch, remote) => `On branch ${branch} of remote ${remote}. Others get these once the request is merged.`,
  /** @type {(n: number) => string} */
  unsentCount: n => `${n} waiting to publish`,
  /** @type {(n: number) => string} */
  reviewCount: n => `${n} in review`,
}, {
  unsent: '已保存在本地', later: '之后的运行会自动发布这些文件。', review: '评审中的提案', open: '打开合并请求',
  where: (branch, remote) => `位于远端 ${remote} 的 ${branch} 分支。请求合并后，其他人才会收到这些修改。`,
  unsentCount: n => `${n} 个等待发布`,
  reviewCount: n => `${n} 个评审中`,
});

/** @type {(listed: Listed, result: 'waiting' | 'proposed', ...heading: unknown[]) => unknown} */
const card = ({paths, total}, result, ...heading) => h('div.card.flush.outgoing', null,
  h('div.about', null, heading),
  h('ul.rows', {tabindex: 0},
    paths.map(path => h('li.titled', {key: path}, fileName(path), resultTag(result))),
    total > paths.length && h('li.faint', null, t.more(total - paths.length))));

/** @param {{unsent: Listed, reviews: Review[]}} bundle */
export const drawOutgoing = ({unsent, reviews}) => [
  unsent.total > 0 && h('section', {key: 'unsent'}, h('h2', null, w.unsent), card(unsent, 'waiting', h('p', null, w.later))),
  reviews.length > 0 && h('section', {key: 'reviews'}, h('h2', null, w.review), reviews.map(review => card(review, 'proposed',
    h('p', null, w.where(visible(review.branch), visible(review.remote))),
    review.link && h('a.button', {href: review.link, target: '_blank', rel: 'noreferrer'}, w.open)))),
];

/** @param {{unsent_count: number, proposed: number}} bundle */
export const outgoingCounts = ({unsent_count, proposed}) => [unsent_count > 0 && w.unsentCount(unsent_count), proposed > 0 && w.reviewCount(proposed)];
