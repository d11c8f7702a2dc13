// A plan to read and download, for as long as it could be applied. The page never applies one.

import {get, getBytes, post} from './api.js';
import {download, h} from './dom.js';
import {exact, size, visible} from './format.js';
import {counted, number, paged} from './paged.js';
import {action, command, explanation, fileName} from './parts.js';
import {comparisons, drawPassages} from './passages.js';
import {screen, tellFailure} from './screen.js';
import {wording} from './words.js';

/**
 * @typedef {object} Entry
 * @property {string} path
 * @property {number} size
 * @property {boolean} in_folder
 * @property {string[]} [linked_by]
 * @property {keyof typeof w.actions} [action]
 * @property {string[]} [reverses]
 * @property {string[]} [keeps]
 * @property {string} [moved_to]
 *
 * @typedef {object} Plan
 * @property {string} id
 * @property {string} name
 * @property {string} command
 * @property {string} expires
 * @property {string} [reason]
 * @property {number} total_size
 * @property {Entry[]} entries
 * @property {Record<string, string>} causes
 * @property {{to: string, authors?: string[], left?: {path: string, why: string}[]}} [rollback]
 *
 * @typedef {{state: 'valid' | 'unchecked' | 'applied' | 'outdated', why?: import('./view.js').Failure}} Standing
 */

/** @type {Record<string, string>} By the causes in deletion/left.go. In English the daemon's own sentence is enough. */
const leftInChinese = {
  clashing: '这次修改与后来的修改冲突，需要手动处理。', changed: '它是新增的，但之后又被修改过，因此不删除。', deleted: '它后来已被删除。',
  unsettled: '它还有未同步的修改、冲突或暂缓事项。请先处理，再重新回滚。', tooOld: '没有那么早的记录。',
  notKept: '本地和远端都已没有早先的内容。', moved: '它是从别处移来的，且无法移回。', pathTaken: '它原来的路径已被另一个页面占用。',
  rewritten: '它被删除后又重新写入过。', maybeNotNew: '它像是新增的，但远端以前可能就有，因此不删除。',
  filtered: '所有远端的过滤规则都排除了它，因此不知道它早先的内容。',
};

const w = wording({
  preview: 'Preview the plan', download: 'Download the plan', again: 'Check again', notMade: 'No plan was made', nothingFound: 'Nothing fits that, so no plan was made',
  /** @type {(n: number, total: string) => string} */
  deletes: (n, total) => `This plan would delete ${counted(n, 'file')} (${total})`,
  /** @type {(n: number) => string} */
  changes: n => n ? `This plan would change ${counted(n, 'file')}` : 'Nothing can be rolled back',
  /** @type {(authors: string, time: string) => string} */
  since: (authors, time) => `It takes back ${authors ? `the edits by ${authors}` : 'everybody’s edits'} since ${time}.`,
  /** @type {(time: string) => string} */
  next: time => `Nothing has been changed. To go ahead, put the file on the machine that syncs, and run this before ${time}:`,
  reason: 'Reason: ', breaks: 'Breaks links in ', movesTo: 'Moves back to ', show: 'Show changes',
  actions: {'delete': 'Delete', 'put-back': 'Put back', 'reverse': 'Reverse edits', 'bring-back': 'Bring back'},
  /** @type {(names: string) => string} */
  reverses: names => `Takes back edits by ${names}`,
  /** @type {(names: string) => string} */
  keeps: names => `Keeps edits by ${names}`,
  /** @type {(n: number) => string} */
  left: n => `${counted(n, 'file')} would keep an edit that cannot be taken back`,
  /** @type {(cause: string) => string} */
  leftBecause: _ => '',
  states: {
    unchecked: 'It cannot be told now whether this plan still stands',
    applied: 'That plan has been applied.', outdated: 'That plan is out of date, so it is no longer shown. Preview a new one.',
  },
}, {
  preview: '预览计划', download: '下载计划', again: '重新检查', notMade: '未能生成计划', nothingFound: '没有符合条件的内容，因此未生成计划',
  deletes: (n, total) => `此计划将删除 ${number(n)} 个文件（${total}）`,
  changes: n => n ? `此计划将改动 ${number(n)} 个文件` : '没有可以回滚的内容',
  since: (authors, time) => `它会撤回${authors ? ` ${authors} ` : '所有人'}在 ${time} 之后的修改。`,
  next: time => `目前尚未改动任何内容。如要继续，请把计划文件放到负责同步的机器上，并在 ${time} 之前运行：`,
  reason: '原因：', breaks: '以下文件中的链接会失效：', movesTo: '移回 ', show: '查看改动',
  actions: {'delete': '删除', 'put-back': '还原', 'reverse': '撤回部分修改', 'bring-back': '找回'},
  reverses: names => `撤回 ${names} 的修改`,
  keeps: names => `保留 ${names} 的修改`,
  left: n => `${number(n)} 个文件有无法撤回的修改，将保持原样`,
  leftBecause: cause => leftInChinese[cause] ?? '',
  states: {
    unchecked: '目前无法确认此计划是否仍然有效',
    applied: '该计划已执行。', outdated: '该计划已过时，因此不再显示。请重新预览。',
  },
});

const pageSize = 50;

/** @param {string[] | undefined} list */
const names = list => visible(list?.join(', ') ?? '');

/** @param {string} text */
export const linesOf = text => text.split('\n').map(line => line.trim()).filter(Boolean);

/** @type {(label: string, control: unknown, help?: string) => unknown} */
export const labelled = (label, control, help) => h('label.labelled', {key: label}, h('strong', null, label), control, help && h('span.faint', null, help));

/**
 * planSection previews what `route` makes of a form. The form calls `drop` when it changes, so a plan never stands under other choices.
 * @param {string} bundle
 * @param {string} route
 * @param {() => object} request
 */
export function planSection(bundle, route, request) {
  /** @type {Plan | null} */
  let plan = null;
  /** @type {Standing} */
  let standing = {state: 'valid'};
  let edits = 0;
  const compare = comparisons('plan-words');

  function drop() {
    [plan, standing] = [null, {state: 'valid'}];
    edits++;
  }

  async function make() {
    drop();
    const asked = edits;
    try {
      const made = await post(route, {bundle}, request());
      if (asked !== edits) return;
      plan = made;
      screen.redraw();
      document.querySelector('.proposal')?.scrollIntoView();
    } catch (thrown) {
      const failure = /** @type {import('./view.js').Failure} */ (thrown);
      if (failure.code === 'signed-out' || failure.code === 'offline') throw failure;
      tellFailure(failure, () => failure.code === 'not-found' ? w.nothingFound : w.notMade);
    }
  }

  /** @type {(signal?: AbortSignal, more?: object) => Promise<void>} */
  async function check(signal, more) {
    const asked = plan;
    if (!asked?.entries.length) return;
    const now = await get('plan', {bundle, id: asked.id, ...more}, signal);
    if (asked !== plan) return;
    standing = now;
    if (standing.state === 'applied' || standing.state === 'outdated') plan = null;
  }

  /** @type {(id: string, entry: Entry) => unknown} */
  function drawEntry(id, entry) {
    const changes = entry.action && compare({bundle, id, path: entry.path});
    const people = [entry.reverses && w.reverses(names(entry.reverses)), entry.keeps && w.keeps(names(entry.keeps))].filter(Boolean);
    return h('li', {key: entry.path},
      h('div.what', null,
        h('div.titled', null, fileName(entry.path),
          entry.action ? h(entry.action === 'delete' ? 'span.tag.failed' : 'span.tag.pending', null, w.actions[entry.action]) : h('span.faint', null, size(entry.size))),
        people.length > 0 && h('p.faint', null, people.join(' · ')),
        entry.moved_to && h('p.faint', null, w.movesTo, fileName(entry.moved_to)),
        names(entry.linked_by) && h('p.warning', null, w.breaks, fileName(entry.linked_by?.join(', ')))),
      h('div.buttons', null, changes?.button(w.show, entry.path)),
      changes?.diff && h('div.opened', null, drawPassages(changes.diff)));
  }

  /** @param {Plan} shown */
  function drawNext({id, name, expires, command: line}) {
    if (standing.state === 'unchecked') {
      return h('div.callout.attention', null, h('strong', null, w.states.unchecked), standing.why && explanation({message: standing.why.message, hint: ''}),
        action(`check ${id}`, w.again, () => check(undefined, {again: ''})));
    }
    return [
      h('p', null, w.next(exact(expires))), command(line),
      h('div.buttons', null, action(`download ${id}`, w.download, async () => download(name, await getBytes('plan-file', {bundle, id})), {style: '.primary'})),
    ];
  }

  /** @param {Plan} shown */
  function drawPlan(shown) {
    const {id, entries, rollback, reason} = shown, left = rollback?.left ?? [];
    return h('section.groups.proposal', {key: id},
      h('div.card.flush.group', null,
        h('div.head', {role: 'status'},
          h('h2', null, rollback ? w.changes(entries.length) : w.deletes(entries.length, size(shown.total_size))),
          rollback && entries.length > 0 && h('p', null, w.since(names(rollback.authors), exact(rollback.to))),
          entries.length > 0 && left.length > 0 && h('p.warning', null, w.left(left.length)),
          reason && h('p', null, w.reason, h('q', null, visible(reason))),
          entries.length > 0 && drawNext(shown)),
        entries.length > 0 && paged(`plan ${id}`, entries, entry => entry.path, pageSize).draw(entry => drawEntry(id, entry))),
      left.length > 0 && h('div.card.flush.group', null, h('div.head', null, h('h3', null, w.left(left.length))),
        paged(`left ${id}`, left, ({path}) => path, pageSize).draw(({path, why}) =>
          h('li', {key: path}, h('div.what', null, fileName(path), h('p', null, w.leftBecause(shown.causes[path] ?? '')), h('p.faint', {lang: 'en'}, why))))));
  }

  return {
    drop, load: check,
    button: () => h('div.buttons', {key: 'preview'}, action(`${route} ${bundle}`, w.preview, make, {style: plan ? '' : '.primary'})),
    draw() {
      if (plan) return drawPlan(plan);
      const {state, why} = standing;
      return (state === 'applied' || state === 'outdated') && h(state === 'applied' ? 'div.callout.synced' : 'div.callout.attention', {key: state, role: 'status'},
        h('strong', null, w.states[state]), why && explanation({message: why.message, hint: ''}));
    },
  };
}
