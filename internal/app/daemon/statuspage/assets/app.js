// @ts-nocheck
// Picks the view that the address names, and keeps it up to date.

import {get, patience, session, signedIn} from './api.js';
import {bundleView} from './bundle.js';
import {conflictView} from './conflict.js';
import {h, patch} from './dom.js';
import {fileViews} from './fileviews.js';
import {overview} from './overview.js';
import {crumbs, explanation, headline, href, problem} from './parts.js';
import {arrive, leave} from './place.js';
import {checkNotice, screen, tell} from './screen.js';
import {drawSignIn, trySignIn} from './signin.js';
import {switchLanguage, t} from './words.js';

const pollEvery = 1500;
// slowAfter is when a view that has not loaded says what may be keeping it.
const slowAfter = 2000;

// place is what the address names, and loads ends when the view's latest load has.
let place = {}, view = overview(), loads = Promise.resolve(), slow = false;
// failure is why the view's latest load failed.
let failure = null;

function drawBar() {
  const other = t.otherLanguage, offline = failure?.code === 'offline';
  return h('div', null,
    h('a.brand', {href: '#'}, h('img', {src: 'page/assets/icon.svg', alt: ''}), 'wikisync'),
    signedIn() && h('span.link-state', null, h(offline ? 'span.dot.failed' : 'span.dot.synced'), offline ? t.offline : t.live),
    h('button.quiet', {type: 'button', lang: other.tag, onclick() { switchLanguage(); screen.redraw(); }}, other.name));
}

function drawNotice({text, why, tone}) {
  const failure = why?.();
  return h(`div.toast.${tone?.() ?? 'plain'}`, null,
    h('div', null, h('strong', null, text?.() || headline(failure)), failure && explanation(failure)),
    h('button.quiet', {type: 'button', onclick: () => tell(null)}, t.dismiss));
}

function drawView() {
  if (!signedIn()) return [drawSignIn()];
  const content = view.draw(), wayBack = place.bundle && crumbs(place.path || place.view ? place.bundle : '');
  if (failure?.code === 'offline' && content) return [h('div.callout.failed', {key: 'outdated', role: 'alert'}, t.outdated, explanation(failure)), content];
  if (failure) return [wayBack, problem(failure, undefined, h('p.faint', null, t.retrying))];
  return content || [wayBack, h('p.faint', {role: 'status'}, slow ? t.slow : t.loading)];
}

screen.redraw = () => {
  const focused = document.activeElement;
  document.documentElement.lang = t.language;
  document.title = `${signedIn() ? view.name() : t.signIn.title} · wikisync`;
  patch(document.getElementById('bar'), [drawBar()]);
  patch(document.getElementById('notice'), [screen.notice && drawNotice(screen.notice)]);
  patch(document.getElementById('view'), drawView());
  // A row that moves loses the focus.
  if (focused?.isConnected && focused !== document.activeElement) focused.focus({preventScroll: true});
};

// refresh waits its turn, so that an older reply never replaces a newer one.
function refresh(load = signal => view.load(signal)) {
  const asked = view;
  loads = loads.then(async () => {
    const failed = signedIn() && asked === view ? await load(AbortSignal.timeout(patience)).then(() => null, why => why) : null;
    if (asked !== view) return;
    failure = failed;
    screen.redraw();
  }).catch(reportError);
  return loads;
}

screen.refresh = session.resumed = () => refresh();

function viewOf({bundle, path, remote = '', view: name}) {
  if (!bundle) return overview();
  if (Object.hasOwn(fileViews, name)) return fileViews[name](place);
  return path ? conflictView({bundle, path, remote}) : bundleView(bundle);
}

// follows says whether a notice goes along to a place. Over another file or bundle it would seem to speak of that.
const follows = (notice, {bundle, path, view: name}) => !notice.refusal && !path && !name && (!bundle || bundle === (notice.bundle ?? bundle));

async function navigate(event) {
  const {token, ...named} = Object.fromEntries(new URLSearchParams(location.hash.slice(1)));
  if (token !== undefined) {
    // A link that signs this tab in again leaves it where it was.
    const returns = session.ended && (!named.bundle || named.bundle === place.bundle), to = returns ? place : named;
    history.replaceState(null, '', to.bundle ? href(to) : location.pathname);
    await trySignIn(token);
    if (returns) return refresh().then(arrive);
  }
  leave();
  place = named;
  const opened = view = viewOf(place);
  [failure, slow, loads] = [null, false, Promise.resolve()];
  if (event && screen.notice && !follows(screen.notice, place)) screen.notice = null;
  screen.redraw();
  const timer = setTimeout(function saySlow() { slow ||= opened === view; screen.redraw(); }, slowAfter);
  await refresh();
  clearTimeout(timer);
  if (opened !== view) return;
  if (event) document.querySelector('h1')?.focus({preventScroll: true});
  arrive();
}

// poll leaves a still view as it is, once that has loaded, and only asks whether the daemon is there.
async function poll() {
  if (!document.hidden && signedIn()) {
    await Promise.all([checkNotice(), view.still && view.draw() ? refresh(signal => get('overview', {}, signal)) : refresh()]);
    screen.redraw();
  }
  setTimeout(poll, pollEvery);
}

addEventListener('hashchange', navigate);
setTimeout(poll, pollEvery);
navigate();
