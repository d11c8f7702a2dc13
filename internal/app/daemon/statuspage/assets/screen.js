// @ts-nocheck
// What is going on apart from any one view: work under way, and the latest notice.

import {get} from './api.js';

// noticeLife is how long a notice stays once it no longer lasts.
const noticeLife = 8000;
const busy = new Set();

// app.js supplies redraw, and refresh, which asks the daemon first.
export const screen = {notice: null, redraw() {}, async refresh() {}};

export const isBusy = id => busy.has(id);

// tell shows a notice, or nothing for null. Its parts are functions, since the facts and the language change, and each may be absent:
// text, why (a failure) and tone are drawn; holds asks the daemon, and ends the notice by false; lasts keeps it from fading.
// With a bundle, it is not shown over another.
export function tell(notice) {
  screen.notice = notice && {...notice, fades: performance.now() + noticeLife};
  screen.redraw();
}

// checkNotice ends a notice that is no longer true, or has been read. One that cannot be checked is not known to be true.
export async function checkNotice() {
  const {notice} = screen;
  if (!notice) return;
  if (notice.lasts?.()) notice.fades = performance.now() + noticeLife;
  const holds = await notice.holds?.().catch(() => false) ?? true;
  if (screen.notice === notice && (!holds || performance.now() > notice.fades)) screen.notice = null;
}

// tellFailure shows why a request failed, until the daemon answers again or the bundle recovers. Failing that, it fades.
export function tellFailure(failure, text) {
  let troubled = failure.code === 'offline' || Boolean(failure.troubled);
  tell({
    text, why: () => failure, tone: () => 'failed', lasts: () => troubled, refusal: true,
    async holds() {
      const overview = await get('overview', {}).catch(() => null);
      if (!overview) return true;
      const was = troubled;
      troubled = failure.code !== 'offline' && Boolean(overview.bundles.find(({name}) => name === failure.bundle)?.last_error);
      return troubled || !was;
    },
  });
}

export async function act(id, work) {
  if (busy.has(id)) return;
  busy.add(id);
  tell(null);
  try {
    await work();
  } catch (failure) {
    if (failure.code !== 'signed-out') tellFailure(failure);
  }
  await screen.refresh();
  busy.delete(id);
  screen.redraw();
}
