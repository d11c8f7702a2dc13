// @ts-nocheck
// One bundle's recent runs, and its change history.

import {get} from './api.js';
import {h} from './dom.js';
import {ago, duration} from './format.js';
import {action, explanation, fileName, trouble} from './parts.js';
import {t} from './words.js';

const actionName = name => t.actions[name] ?? name;

export function runsSection(bundle) {
  let history;
  const loadHistory = async () => { history = await get('history', {bundle}); };
  return ({runs, now}) => [
    h('section', {key: 'runs'}, h('h2', null, t.runs), list(runs?.map(run => drawRun(run, now)), t.noRuns)),
    h('section', {key: 'history'},
      history && [h('h2', null, t.history), list(history.map(entry => drawEntry(entry, now)), t.noHistory)],
      action(`history ${bundle}`, t.showHistory, loadHistory, {style: '.quiet'})),
  ];
}

const list = (rows, otherwise) => h('ul.card.flush.rows.runs', null, rows?.length ? rows : h('li.faint', null, otherwise));

// row opens to show its details, if it has any.
function row(key, line, details) {
  return h('li', {key}, details ? h('details', null, h('summary.run', null, line), h('div.details', null, details)) : h('div.run', null, line));
}

function files(changes, total) {
  return h('ul.files', null,
    changes.map(change => h('li', null, h('span.faint', null, actionName(change.action)), fileName(change.path))),
    total > changes.length && h('li.faint', null, t.more(total - changes.length)));
}

function drawRun(run, now) {
  const moved = Object.entries(run.moved), total = moved.reduce((sum, [, n]) => sum + n, 0);
  const what = [run.error && trouble(run.error), ...moved.map(([name, n]) => t.moved(actionName(name), n))];
  const cost = [run.times > 1 && t.inARow(run.times), run.calls && t.callCount(run.calls), duration(Math.max(run.seconds, 0.1))];
  const joined = words => words.filter(Boolean).join(' · ');
  return row(run.id, [
    h(`span.dot.${run.state}`, {'role': 'img', 'aria-label': t.states[run.state], 'title': t.states[run.state]}),
    ago(run.time, now), h('span.what', null, joined(what) || t.noChanges), h('span.faint', null, joined(cost)),
  ], (total > 0 || run.error) && [run.error && explanation(run.error), total > 0 && files(run.changes, total)]);
}

function drawEntry(entry, now) {
  return row(entry.time, [ago(entry.time, now), h('span.what', null, t.fileCount(entry.total)), h('span.faint', {lang: 'en'}, entry.command)],
    files(entry.changes, entry.total));
}
