// One file's history: what each edit changed, and restoring the text from after or before it.

import {h} from './dom.js';
import {drawCause, timeline} from './events.js';
import {exact, visible} from './format.js';
import {performIfSame} from './live.js';
import {action, crumbs, fileName, href, title} from './parts.js';
import {comparisons, drawPassages} from './passages.js';
import {screen} from './screen.js';
import {keepSteady} from './steady.js';
import {wording} from './words.js';

/** @typedef {import('./events.js').Timeline & {exists: boolean, content?: string}} FileTimeline */

const w = wording({
  about: 'The history of this file, newest first.', gone: 'The local folder has no such file now.', all: 'All changes',
  changes: 'Show changes', deleted: 'Deleted the file', named: 'Its name then: ',
  removedHere: 'Removed from the local folder. Only a plan deletes a file from the remote.',
  removedThere: 'Removed on the remote. Only a plan deletes a file from the local folder.',
  after: 'Restore this version', before: 'Restore the version before it', already: 'The file is already this version.',
  would: 'Restoring makes these changes to the file as it is now. What it replaces is kept as a saved version.', restore: 'Restore now', cancel: 'Cancel',
  /** @type {(path: string) => string} */
  restored: path => `Restored an earlier version of ${path}.`,
}, {
  about: '这个文件的历史，最新的在前。', gone: '本地文件夹中现在没有这个文件。', all: '全部变更',
  changes: '查看改动', deleted: '删除了文件', named: '当时的名称：',
  removedHere: '已从本地文件夹移除。只有删除计划才会删除远端的文件。',
  removedThere: '已在远端移除。只有删除计划才会删除本地文件夹中的文件。',
  after: '恢复此版本', before: '恢复此前的内容', already: '文件现在就是这份内容。',
  would: '恢复会对当前文件做以下改动。被替换的内容会留作历史版本。', restore: '立即恢复', cancel: '取消',
  restored: path => `已恢复 ${path} 的早先版本。`,
});

/** @param {import('./view.js').Place} place */
export function versionsView({bundle, path = '', edit}) {
  /** @type {ReturnType<typeof timeline<FileTimeline>>} */
  const {past, draw} = timeline('versions', {bundle, path});
  const compare = comparisons('words');
  let opening = true;

  /** @param {import('./events.js').Version} file */
  const changesOf = ({before, after}) => compare({bundle, path, from: before, to: after});

  /** @type {(version: string, label: string, edited: string, about: string) => {button: unknown, preview: unknown}} */
  function restoring(version, label, edited, about) {
    const content = past.data?.content;
    if (!content) return {button: null, preview: null};
    const {diff, open, close} = compare({bundle, path, from: 'now', to: version, content, edited});
    const id = `${version} ${edited}`, nothing = diff?.same && past.data?.exists;
    const restore = () => performIfSame('restore-version', {bundle, path}, {version, content}, () => w.restored(visible(path))).finally(close);
    return {
      button: !diff && action(`preview ${id}`, label, open, {about}),
      preview: diff && h('div.question', {key: id, role: 'group'},
        h('strong', null, label), h('p', null, nothing ? w.already : w.would), !nothing && drawPassages(diff),
        h('div.buttons', null, !nothing && action(`restore ${id}`, w.restore, restore, {style: '.primary'}), action(`cancel ${id}`, w.cancel, close))),
    };
  }

  /** @type {(event: import('./events.js').HistoryEvent, file: import('./events.js').Version) => unknown} */
  function drawEdit(event, file) {
    const changes = changesOf(file), about = exact(event.time);
    const offers = [
      file.after && restoring(file.after, w.after, file.before, about),
      changes.diff && !changes.diff.made && restoring(file.before, w.before, file.before, about),
    ].filter(offer => typeof offer === 'object');
    return h('li', {key: `${file.path} ${file.before} ${event.plan}`}, drawCause(event),
      h('div.buttons', null, file.before && changes.button(w.changes, about)),
      h('div.opened', null,
        file.from ? h('p.faint', null, fileName(file.from), ' → ', fileName(file.to)) : [
          file.path !== path && h('p.faint', null, w.named, fileName(file.path)),
          !file.after && h('p.warning', null, !file.removed ? w.deleted : event.remote ? w.removedThere : w.removedHere)],
        changes.diff && drawPassages(changes.diff),
        h('div.buttons', null, offers.map(offer => offer.button)), offers.map(offer => offer.preview)));
  }

  return {
    name: () => visible(path),
    /** @param {AbortSignal} signal */
    async load(signal) {
      await past.load(signal);
      if (!opening) return;
      opening = false;
      const files = past.data?.events.flatMap(event => event.files) ?? [], wanted = files.find(file => file.before === edit) ?? files[0];
      // Not awaited: an old text may have to come from a slow remote.
      if (wanted?.before) changesOf(wanted).open().then(() => screen.redraw(), () => {});
    },
    draw() {
      keepSteady();
      return past.data && [
        crumbs(bundle),
        h('div.heading', null, h('div', null, h('div.titled', null, title(fileName(path))), h('p.faint', null, past.data.exists ? w.about : w.gone)),
          h('a.button', {href: href({bundle, view: 'history'})}, w.all)),
        draw(past.data, event => event.files.map(file => drawEdit(event, file))),
      ];
    },
  };
}
