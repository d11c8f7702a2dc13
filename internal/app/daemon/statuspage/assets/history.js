// Who changed what in one bundle, with the ways back.

import {h} from './dom.js';
import {drawCause, timeline} from './events.js';
import {visible} from './format.js';
import {counted, number, typing} from './paged.js';
import {command, crumbs, fileName, href, title} from './parts.js';
import {screen} from './screen.js';
import {wording} from './words.js';

const w = wording({
  title: 'Change history', about: 'Open a file to see its words change, and to restore a version.',
  search: 'Search by path, author or message', rollBack: 'Roll back', deleted: 'deleted', whole: 'The whole history of the file ',
  removed: 'removed on that side only', undo: 'Undo', undoes: 'This command reverses just this change, on every replica:',
  /** @type {(n: number) => string} */
  more: n => `and ${counted(n, 'more file')}`,
}, {
  title: '变更历史', about: '打开一个文件，可逐词查看改动并恢复某个版本。',
  search: '按路径、作者或说明搜索', rollBack: '回滚', deleted: '已删除', whole: '查看该文件的全部历史：',
  removed: '仅在该端移除', undo: '撤销', undoes: '下面的命令只撤销这一项变更，对所有副本生效：',
  more: n => `另有 ${number(n)} 个文件`,
});

// An event shows this many files until it is opened.
const shownFiles = 5;

/** @param {import('./view.js').Place} place */
export function historyView({bundle, q = ''}) {
  const search = {q};
  const {past, draw} = timeline('history', {bundle}, () => search.q);
  let typingTimer = 0;

  function searchSoon() {
    history.replaceState(history.state, '', href({bundle, view: 'history', q: search.q}));
    clearTimeout(typingTimer);
    typingTimer = setTimeout(() => screen.refresh(), 200);
  }

  /** @param {import('./events.js').Version} file */
  const drawFile = ({path, before, after, from, to = path, removed}) => h('li', null,
    from && h('span', null, fileName(from), ' →'), h('a', {href: href({bundle, view: 'versions', path: to, edit: before})}, fileName(to)),
    !after && !from && h('span.faint', null, removed ? w.removed : w.deleted));

  /** @param {import('./events.js').HistoryEvent} event */
  function drawEvent(event) {
    const {files, total, author, since, plan, undo} = event, paths = total > files.length ? '' : files.map(file => file.path).join('\n');
    // Keeping the local version changed no file here. The file's history has the text that it dropped.
    const rollsBack = since && !event.waiting && event.did !== 'kept';
    return h('li', {key: plan ?? `${since} ${files[0]?.path}`}, drawCause(event),
      h('div.buttons', null, rollsBack && h('a.button', {href: href({bundle, view: 'rollback', to: since, author, paths})}, w.rollBack)),
      h('div.opened', null, h('ul.files', null, files.slice(0, shownFiles).map(drawFile)),
        total > shownFiles && h('details', null, h('summary.faint', null, w.more(total - shownFiles)),
          h('ul.files', null, files.slice(shownFiles).map(drawFile), total > files.length && h('li.faint', null, w.more(total - files.length)))),
        undo && h('details', null, h('summary', null, w.undo), h('p.faint', null, w.undoes), command(undo))));
  }

  return {
    name: () => `${w.title} · ${visible(bundle)}`,
    load: past.load,
    draw() {
      const path = search.q.trim();
      return past.data && [
        crumbs(bundle), title(w.title), h('p.faint', null, w.about),
        h('input', {'type': 'search', 'placeholder': w.search, 'aria-label': w.search, ...typing(search, 'q', searchSoon)}),
        // A file that has not changed since the folder joined has a history only on its remote.
        /\.\w+$/.test(path) && h('p', {key: 'whole'}, h('a', {href: href({bundle, view: 'versions', path})}, w.whole, fileName(path))),
        draw(past.data, drawEvent),
      ];
    },
  };
}
