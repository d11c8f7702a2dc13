// One bundle's recent runs.

import {h} from './dom.js';
import {ago, duration} from './format.js';
import {counted, number} from './paged.js';
import {explanation, fileName, trouble} from './parts.js';
import {t, wording} from './words.js';

/**
 * @typedef {object} Run
 * @property {number} id
 * @property {string} time
 * @property {number} seconds
 * @property {number} times How many runs in a row it stands for.
 * @property {keyof typeof t.states} state
 * @property {Record<string, number>} moved
 * @property {{action: string, path: string}[]} changes
 * @property {number} calls
 * @property {{code: string, message: string, hint: string}} [error]
 */

const w = wording({
  runs: 'Recent runs', noRuns: 'No run has finished since the daemon started.', noChanges: 'No changes', changed: 'changed',
  actions: {push: 'sent', pull: 'received', merge: 'merged', index: 'indexed', delete: 'deleted', resolve: 'settled', restore: 'restored', move: 'moved'},
  /** @type {(n: number) => string} */
  inARow: n => `${number(n)} runs in a row`,
  /** @type {(n: number) => string} */
  calls: n => counted(n, 'call'),
  /** @type {(action: string, n: number) => string} */
  moved: (action, n) => `${number(n)} ${action}`,
  /** @type {(n: number) => string} */
  more: n => `and ${number(n)} more`,
}, {
  runs: '最近运行', noRuns: '守护进程启动后还没有完成过运行。', noChanges: '无变更', changed: '修改',
  actions: {push: '推送', pull: '拉取', merge: '合并', index: '更新索引', delete: '删除', resolve: '解决冲突', restore: '恢复', move: '移动'},
  inARow: n => `连续 ${number(n)} 次`,
  calls: n => `${number(n)} 次调用`,
  moved: (action, n) => `${action} ${number(n)} 个`,
  more: n => `另有 ${number(n)} 项`,
});

/** @param {string} name */
const actionName = name => /** @type {Record<string, string>} */ (w.actions)[name] ?? w.changed;

/** @param {unknown[]} words */
const joined = words => words.filter(Boolean).join(' · ');

/** @param {{runs?: Run[], now: string}} status */
export const drawRuns = ({runs, now}) => h('section', {key: 'runs'}, h('h2', null, w.runs),
  h('ul.card.flush.rows.runs', null, runs?.length ? runs.map(run => drawRun(run, now)) : h('li.faint', null, w.noRuns)));

/** @type {(run: Run, now: string) => unknown} A run opens to show its error and its files, if it has any. */
function drawRun(run, now) {
  const moved = Object.entries(run.moved), total = moved.reduce((sum, [, n]) => sum + n, 0);
  const what = [run.error && trouble(run.error), ...moved.map(([name, n]) => w.moved(actionName(name), n))];
  const cost = [run.times > 1 && w.inARow(run.times), run.calls && w.calls(run.calls), duration(Math.max(run.seconds, 0.1))];
  const line = [
    h(`span.dot.${run.state}`, {'role': 'img', 'aria-label': t.states[run.state], 'title': t.states[run.state]}),
    ago(run.time, now), h('span.what', null, joined(what) || w.noChanges), h('span.faint', null, joined(cost)),
  ];
  if (!total && !run.error) return h('li', {key: run.id}, h('div.run', null, line));
  return h('li', {key: run.id}, h('details', null, h('summary.run', null, line), h('div.details', null,
    run.error && explanation(run.error),
    h('ul.files', null,
      run.changes.map(change => h('li', null, h('span.faint', null, actionName(change.action)), fileName(change.path))),
      total > run.changes.length && h('li.faint', null, w.more(total - run.changes.length))))));
}
