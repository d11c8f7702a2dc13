// Chooses what a deletion plan takes.

import {isPlannable, liveGroups, searchText} from './attention.js';
import {h} from './dom.js';
import {visible} from './format.js';
import {counted, matching, number, paged, typing} from './paged.js';
import {crumbs, fileName, kindName, title} from './parts.js';
import {labelled, linesOf, planSection} from './plan.js';
import {screen} from './screen.js';
import {wording} from './words.js';

const w = wording({
  title: 'Plan a deletion', about: 'A file is deleted everywhere only by a plan. Here you read and download one; this page never applies it.',
  /** @type {(n: number, all: number) => string} */
  chosen: (n, all) => `${number(n)} of ${counted(all, 'held file')} chosen`,
  /** @type {(n: number) => string} */
  choose: n => `Choose these ${number(n)}`,
  /** @type {(n: number) => string} */
  leave: n => `Leave out these ${number(n)}`,
  paths: 'Files that are not held', pathsHelp: 'Optional. One file, folder or pattern a line, such as drafts/**/*.png',
  reason: 'Reason', reasonHelp: 'Optional. It goes in the log and the commit.',
}, {
  title: '制定删除计划', about: '只有通过计划才能在各处删除文件。你可以在这里查看并下载计划；本页面不会执行它。',
  chosen: (n, all) => `${number(all)} 个暂缓的文件中已选 ${number(n)} 个`,
  choose: n => `选择这 ${number(n)} 个`,
  leave: n => `不选这 ${number(n)} 个`,
  paths: '未被暂缓的文件', pathsHelp: '可选。每行一个文件、文件夹或通配模式，例如 drafts/**/*.png',
  reason: '原因', reasonHelp: '可选。它会写入日志和提交说明。',
});

const pageSize = 10;

/** @param {import('./view.js').Place} place What `q` finds in its `group` is chosen at first. A file that is held later is not. */
export function deletionView({bundle, group, q = ''}) {
  const groups = liveGroups(bundle), form = {paths: '', reason: ''};
  /** @type {Set<string>} */
  const chosen = new Set();
  const held = () => groups.data?.filter(isPlannable).flatMap(({items}) => items) ?? [];
  const plan = planSection(bundle, 'deletion-plan', () => ({held: [...chosen], paths: linesOf(form.paths), reason: form.reason}));

  /** @type {(items: import('./attention.js').Item[], wanted: boolean) => () => void} */
  const choose = (items, wanted) => () => {
    for (const {hold} of items) chosen[wanted ? 'add' : 'delete'](hold.path);
    plan.drop();
    screen.redraw();
  };

  function drawHeld() {
    const items = held(), list = paged(`delete ${bundle}`, items, searchText, pageSize), {found} = list;
    return items.length > 0 && h('div.card.flush.group', {key: 'held'},
      h('div.head', null, h('h2', null, w.chosen(chosen.size, items.length)), items.length > 1 && h('div.buttons', null,
        h('button', {type: 'button', onclick: choose(found, true)}, w.choose(found.length)),
        h('button', {type: 'button', onclick: choose(found, false)}, w.leave(found.length)))),
      list.draw(item => {
        const {path, kind} = item.hold, checked = chosen.has(path);
        return h('li.choice', {key: `${kind} ${path}`}, h('label', null,
          h('input', {type: 'checkbox', checked, onchange: choose([item], !checked)}), h('span.titled', null, fileName(path), h('span.tag.attention', null, kindName(kind)))));
      }));
  }

  return {
    name: () => `${w.title} · ${visible(bundle)}`,
    /** @param {AbortSignal} signal */
    async load(signal) {
      const first = !groups.data;
      await Promise.all([groups.load(signal), plan.load(signal)]);
      if (first) {
        for (const {hold} of matching(groups.data?.find(({name}) => name === group)?.items ?? [], searchText, q)) chosen.add(hold.path);
      }
      const still = new Set(held().map(({hold}) => hold.path));
      for (const path of chosen) if (!still.has(path)) chosen.delete(path);
    },
    draw: () => groups.data && [
      crumbs(bundle), title(w.title), h('p.faint', null, w.about), drawHeld(),
      h('div.card.form', {key: 'form'},
        labelled(w.paths, h('textarea', {rows: 2, ...typing(form, 'paths', plan.drop)}), w.pathsHelp),
        labelled(w.reason, h('input', {type: 'text', id: 'reason', ...typing(form, 'reason', plan.drop)}), w.reasonHelp),
        plan.button()),
      plan.draw(),
    ],
  };
}
