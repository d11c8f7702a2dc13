// @ts-nocheck
// The view of all bundles.

import {get} from './api.js';
import {h} from './dom.js';
import {ago, nextRun, visible} from './format.js';
import {outgoingCounts} from './outgoing.js';
import {badge, command, href, kindName, problem, syncButton, title, trouble} from './parts.js';
import {pausedBy} from './pause.js';
import {roleLine} from './role.js';
import {t} from './words.js';

const needsPerson = bundle => bundle.state === 'failed' || bundle.state === 'attention';

export function overview() {
  let data;
  return {
    name: () => data?.bundles.some(needsPerson) ? heading(data.bundles) : t.bundles,
    async load(signal) { data = await get('overview', {}, signal); },
    draw: () => data && [
      title(heading(data.bundles)),
      data.config_error && problem(data.config_error, t.configError),
      data.bundles.length ? table(data) : h('section.card', null, h('p', null, t.addOne), command('wikisync add NAME DIR')),
    ],
  };
}

function heading(bundles) {
  const waiting = bundles.filter(needsPerson).length;
  if (!bundles.length) return t.noBundles;
  if (waiting) return t.needYou(waiting, bundles.length);
  if (bundles.every(bundle => bundle.state === 'synced')) return t.allWell(bundles.length);
  return bundles.every(bundle => bundle.state === 'synced' || bundle.proposed) ? t.awaitingReview : t.catchingUp;
}

function table({bundles, now}) {
  const urgency = bundle => needsPerson(bundle) + (bundle.state === 'failed');
  const sorted = [...bundles].sort((a, b) => urgency(b) - urgency(a));
  return h('div.card.flush', null, h('table.bundles', null,
    h('thead', null, h('tr', null, [t.bundle, t.state, t.lastSuccess, t.nextRun].map(name => h('th', {scope: 'col'}, name)), h('td'))),
    h('tbody', null, sorted.map(bundle => h('tr', {key: bundle.name},
      h('th', {scope: 'row'}, h('a', {href: href({bundle: bundle.name})}, visible(bundle.name))),
      h('td.state', null, badge(bundle), h('span.faint', null, reason(bundle))),
      h('td', {'data-label': t.lastSuccess}, ago(bundle.last_success, now)),
      h('td', {'data-label': t.nextRun}, nextRun(bundle, now)),
      h('td.end', null, !bundle.paused && syncButton(bundle.name)))))));
}

function reason(bundle) {
  if (bundle.paused) return pausedBy(bundle.paused);
  const held = Object.entries(bundle.kinds).map(([kind, n]) => n > 1 ? `${kindName(kind)} × ${n}` : kindName(kind));
  const reasons = bundle.last_error ? [trouble(bundle.last_error)] : [...held, ...outgoingCounts(bundle), bundle.waiting && t.troubles.waiting];
  return [...reasons, roleLine(bundle)].filter(Boolean).join(' · ');
}
