// @ts-nocheck
// Picks the view that the address names, and keeps it up to date.

import {signedIn} from './api.js';
import {bundleView} from './bundle.js';
import {conflictView} from './conflict.js';
import {h, patch} from './dom.js';
import {fileViews} from './fileviews.js';
import {overview} from './overview.js';
import {action, crumbs, explanation, headline, href, problem} from './parts.js';
import {checkNotice, screen, tell} from './screen.js';
import {drawSignIn, trySignIn} from './signin.js';
import {switchLanguage, t} from './words.js';

const pollEvery = 1500;
const pollPatience = 10_000;

let view = overview();
// failure is why the view's latest load failed.
let failure = null;

function drawBar() {
  const other = t.otherLanguage, offline = failure?.code === 'offline';
  return h('div', null,
    h('a.brand', {href: '#'}, h('img', {src: 'page/assets/icon.svg', alt: ''}), 'wikisync'),
    signedIn() && !view.still && h('span.link-state', null, h(offline ? 'span.dot.failed' : 'span.dot.synced'), offline ? t.offline : t.live),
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
  const content = view.draw();
  if (failure?.code === 'offline' && content) return [h('div.callout.failed', {key: 'outdated', role: 'alert'}, t.outdated), content];
  if (failure) return [crumbs(), problem(failure, undefined, view.still && action('retry', t.retry, () => {}))];
  return content || [h('p.faint', null, t.loading)];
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

screen.refresh = async () => {
  const asked = view;
  const failed = signedIn() ? await asked.load(AbortSignal.timeout(pollPatience)).then(() => null, why => why) : null;
  if (asked !== view) return;
  failure = failed;
  screen.redraw();
};

async function navigate(event) {
  const {token, ...place} = Object.fromEntries(new URLSearchParams(location.hash.slice(1)));
  const {bundle, path, remote = ''} = place;
  if (token !== undefined) {
    history.replaceState(null, '', bundle ? href({bundle}) : location.pathname);
    await trySignIn(token);
  }
  if (!bundle) view = overview();
  else if (Object.hasOwn(fileViews, place.view)) view = fileViews[place.view](place);
  else view = path ? conflictView({bundle, path, remote}) : bundleView(bundle);
  failure = null;
  if (event && screen.notice?.refusal) screen.notice = null;
  screen.redraw();
  await screen.refresh();
  if (event) document.querySelector('h1')?.focus();
}

async function poll() {
  if (!document.hidden && signedIn()) {
    await Promise.all([checkNotice(), view.still || screen.refresh()]);
    screen.redraw();
  }
  setTimeout(poll, pollEvery);
}

addEventListener('hashchange', navigate);
await navigate();
setTimeout(poll, pollEvery);
