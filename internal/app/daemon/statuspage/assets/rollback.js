// Chooses what a rollback plan takes back.

import {h} from './dom.js';
import {exact, visible} from './format.js';
import {live} from './live.js';
import {typing} from './paged.js';
import {crumbs, title} from './parts.js';
import {labelled, linesOf, planSection} from './plan.js';
import {wording} from './words.js';

const w = wording({
  title: 'Plan a rollback', about: 'A rollback takes back the edits made since some time. Here you read and download its plan; this page never applies it.',
  to: 'Go back to', time: 'Date and time', timeHelp: 'In this browser’s time zone.', custom: 'Another time…',
  ages: {'15m': '15 minutes ago', '1h': '1 hour ago', '6h': '6 hours ago', '1d': '1 day ago', '1w': '1 week ago'},
  /** @type {(time: string) => string} */
  before: time => `Just before ${time}`,
  author: 'Only the edits by', authorHelp: 'Optional. Everybody else’s edits are then kept.',
  paths: 'Only these paths', pathsHelp: 'Optional. One file, folder or pattern a line; with none, the whole bundle.',
  reason: 'Reason', reasonHelp: 'Optional. It goes in the log and the commit.',
}, {
  title: '制定回滚计划', about: '回滚会撤回某个时间之后的修改。你可以在这里查看并下载计划；本页面不会执行它。',
  to: '回滚到', time: '日期和时间', timeHelp: '按此浏览器的时区。', custom: '其他时间…',
  ages: {'15m': '15 分钟前', '1h': '1 小时前', '6h': '6 小时前', '1d': '1 天前', '1w': '1 周前'},
  before: time => `${time} 之前`,
  author: '只撤回此人的修改', authorHelp: '可选。其他人的修改会保留。',
  paths: '只限这些路径', pathsHelp: '可选。每行一个文件、文件夹或通配模式；留空则为整个知识库。',
  reason: '原因', reasonHelp: '可选。它会写入日志和提交说明。',
});

/** @param {import('./view.js').Place} place Its `to` has more digits than a field for dates keeps, so it is a choice of its own. */
export function rollbackView({bundle, to = '', author = '', paths = ''}) {
  const given = Number.isNaN(Date.parse(to)) ? '' : to;
  const form = {to: given || '1h', time: '', author, paths, reason: ''};
  /** @type {import('./live.js').Live<import('./events.js').Timeline>} */
  const past = live('history', () => ({bundle}));
  const plan = planSection(bundle, 'rollback-plan', () => ({
    to: form.to === 'custom' ? new Date(form.time).toJSON() ?? '' : form.to, author: form.author, paths: linesOf(form.paths), reason: form.reason,
  }));

  /** @param {keyof typeof form} name */
  const field = name => ({id: name, ...typing(form, name, plan.drop)});
  const times = () => [...(given ? [[given, w.before(exact(given))]] : []), ...Object.entries(w.ages), ['custom', w.custom]];

  return {
    name: () => `${w.title} · ${visible(bundle)}`,
    /** @param {AbortSignal} signal */
    async load(signal) { await Promise.all([past.load(signal), plan.load(signal)]); },
    draw: () => past.data && [
      crumbs(bundle), title(w.title), h('p.faint', null, w.about),
      h('div.card.form', {key: 'form'},
        labelled(w.to, h('select', field('to'), times().map(([value, label]) => h('option', {value}, label)))),
        form.to === 'custom' && labelled(w.time, h('input', {type: 'datetime-local', step: 1, ...field('time')}), w.timeHelp),
        labelled(w.author, h('input', {type: 'text', list: 'authors', autocomplete: 'off', ...field('author')}), w.authorHelp),
        h('datalist', {id: 'authors'}, past.data.authors.map(value => h('option', {value}))),
        labelled(w.paths, h('textarea', {rows: 3, ...field('paths')}), w.pathsHelp),
        labelled(w.reason, h('input', {type: 'text', ...field('reason')}), w.reasonHelp),
        plan.button()),
      plan.draw(),
    ],
  };
}
