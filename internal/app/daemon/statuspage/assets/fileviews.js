// The views of history and plans, by the name that an address gives as `view`.

import {deletionView} from './deletion.js';
import {h} from './dom.js';
import {historyView} from './history.js';
import {href} from './parts.js';
import {rollbackView} from './rollback.js';
import {versionsView} from './versions.js';
import {wording} from './words.js';

/** @type {Record<string, (place: import('./view.js').Place) => import('./view.js').View>} */
export const fileViews = {history: historyView, versions: versionsView, rollback: rollbackView, delete: deletionView};

const w = wording(
  {links: {history: 'Change history', rollback: 'Roll back…', delete: 'Delete…'}},
  {links: {history: '变更历史', rollback: '回滚…', delete: '删除…'}},
);

/** @param {string} bundle */
export const fileLinks = bundle =>
  h('nav.buttons', {key: 'views'}, Object.entries(w.links).map(([view, label]) => h('a.button', {href: href({bundle, view})}, label)));
