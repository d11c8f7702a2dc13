// @ts-nocheck
// The view of one bundle.

import {get} from './api.js';
import {attentionSection} from './attention.js';
import {h} from './dom.js';
import {fileLinks} from './fileviews.js';
import {ago, duration, nextRun, visible} from './format.js';
import {drawOutgoing} from './outgoing.js';
import {badge, crumbs, fileName, problem, syncButton, title, trouble} from './parts.js';
import {pauseControls} from './pause.js';
import {clusterProblem, roleFacts} from './role.js';
import {drawRuns} from './runs.js';
import {t} from './words.js';

export function bundleView(bundle) {
  let data;
  const attention = attentionSection(bundle), pause = pauseControls(bundle);
  return {
    name: () => visible(bundle),
    async load(signal) { [data] = await Promise.all([get('bundle', {bundle}, signal), attention.load(signal)]); },
    draw: () => data && [
      crumbs(),
      h('div.heading', null,
        h('div', null, h('div.titled', null, title(visible(bundle)), badge(data)), h('p.faint', null, fileName(data.path))),
        h('div.buttons', null, data.paused ? pause.resume() : [pause.ask(), syncButton(bundle, '.primary')])),
      pause.draw(data.paused),
      data.last_error && !data.paused && problem(data.last_error, trouble(data.last_error)),
      !data.last_error && data.waiting && h('div.callout.attention', {key: 'waiting'}, t.waitingFor(data.waiting.map(visible))),
      clusterProblem(data),
      data.watch_problem && problem({message: data.watch_problem}, t.watchProblem),
      facts(data), fileLinks(bundle), attention.draw({last_error: data.last_error ?? data.cluster_error}), drawOutgoing(data), drawRuns(data),
    ],
  };
}

function facts(data) {
  const fact = (name, ...value) => h('div', {key: name}, h('dt', null, name), h('dd', null, value));
  const number = n => n.toLocaleString(t.language);
  return h('section.card', {key: 'facts'},
    h('dl.facts', null,
      fact(t.lastSuccess, ago(data.last_success, data.now)),
      data.failing_since && !data.paused && fact(t.failingSince, ago(data.failing_since, data.now)),
      fact(t.nextRun, nextRun(data, data.now)),
      fact(t.interval, duration(data.interval_seconds)),
      roleFacts(data).map(pair => fact(...pair)),
      data.events && fact(t.events, data.events.every(e => e.connected) ? t.connected : t.onlyPolled),
      data.budget > 0 && fact(t.calls, t.callsOf(number(data.calls), number(data.budget)),
        h(data.calls > data.budget ? 'progress.over' : 'progress', {'max': data.budget, 'value': data.calls, 'aria-label': t.calls}))),
    data.budget > 0 && h('p.faint.footnote', null, t.budgetNote, data.interval_hint && t.stretched));
}
