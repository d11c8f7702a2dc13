// @ts-nocheck
// The view of all bundles.

import {get} from './api.js';
import {h} from './dom.js';
import {ago, nextRun, visible} from './format.js';
import {badge, command, href, kindName, problem, syncButton, title, trouble} from './parts.js';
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
  return bundles.every(bundle => bundle.state === 'synced') ? t.allWell(bundles.length) : t.catchingUp;
}

function table({bundles, now}) {
  const urgency = bundle => needsPerson(bundle) + (bundle.state === 'failed');
  const sorted = [...bundles].sort((a, b) => urgency(b) - urgency(a));
  return h('div.card.flush', null, h('table.bundles', null,
    h('thead', null, h('tr', null, [t.bundle, t.state, t.lastSuccess, t.nextRun].map(name => h('th', {scope: 'col'}, name)), h('td'))),
    h('tbody', null, sorted.map(bundle => h('tr', {key: bundle.name},
      h('th', {scope: 'row'}, h('a', {href: href({bundle: bundle.name})}, visible(bundle.name))),
      h('td.state', null, badge(bundle.state), h('span.faint', null, reason(bundle))),
      h('td', {'data-label': t.lastSuccess}, ago(bundle.last_success, now)),
      h('td', {'data-label': t.nextRun}, nextRun(bundle, now)),
      h('td.end', null, syncButton(bundle.name)))))));
}

function reason(bundle) {
  if (bundle.last_error) return trouble(bundle.last_error);
  return Object.entries(bundle.kinds).map(([kind, n]) => n > 1 ? `${kindName(kind)} × ${n}` : kindName(kind)).join(' · ');
}
