// @ts-nocheck
// The pieces that several views share.

import {post} from './api.js';
import {h} from './dom.js';
import {visible} from './format.js';
import {announce, resultSentence} from './outcome.js';
import {act, isBusy} from './screen.js';
import {t} from './words.js';

export const href = place => `#${new URLSearchParams(place)}`;
export const fileName = path => h('bdi.path', null, visible(path));
export function badge({state, paused, proposed, unsent_count}) {
  const name = paused ? 'paused' : state === 'pending' && proposed && !unsent_count ? 'review' : state;
  return h(`span.badge.${state}`, null, t.states[name]);
}

export const title = (...children) => h('h1', {tabindex: -1}, children);
export const command = text => h('pre.command', {tabindex: 0}, text);
export const kindName = kind => t.kinds[kind] ?? kind;

export const crumbs = (bundle = '') => h('nav.crumbs', null,
  h('a', {href: '#'}, t.bundles), bundle && h('a', {href: href({bundle})}, visible(bundle)));

// explanation is the daemon's own wording, which is English.
export const explanation = ({message, hint}) => [
  message && h('p', {lang: 'en'}, message),
  hint && h('p.faint', null, t.next, h('span', {lang: 'en'}, hint)),
];

export const trouble = failure => t.troubles[failure.code] ?? t.troubles.error;
export const headline = failure => t.failures[failure.code] ?? t.troubles[failure.code] ?? t.failures.error;

export const problem = (failure, heading = headline(failure), ...more) =>
  h('div.callout.failed', {key: heading}, h('strong', null, heading), explanation(failure), more);

// action is a button for slow work. While busy it stays focusable, which a disabled one would not.
export function action(id, label, work, {style = '', busy = t.working, about = ''} = {}) {
  return h(`button${style}`, {
    'key': id, 'type': 'button', 'aria-disabled': isBusy(id) && 'true', 'aria-label': about ? `${label}: ${visible(about)}` : null,
    'onclick': () => act(id, work),
  }, isBusy(id) ? busy : label);
}

function synced(bundle, {result, why, changes, attention}) {
  if (why?.code === 'waiting') return t.stillSyncing(bundle);
  if (result === 'waiting' && why) return t.about(bundle, trouble(why));
  return result === 'published' ? t.synced(bundle, changes, attention) : t.about(bundle, resultSentence(result));
}

export const announceRun = (bundle, outcome) => announce(bundle, outcome, () => synced(visible(bundle), outcome));

export const syncButton = (bundle, style = '') =>
  action(`sync ${bundle}`, t.syncNow, async () => announceRun(bundle, await post('sync', {bundle})), {style, busy: t.syncing, about: bundle});
