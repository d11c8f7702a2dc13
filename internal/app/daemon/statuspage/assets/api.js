// @ts-nocheck
// Calls the daemon. The token lives in this tab's storage, and is sent only in a header.

// kept falls back to memory where a browser refuses storage.
export function kept(storage, key) {
  let value = null;
  try { value = window[storage].getItem(key); } catch { /* stays null */ }
  return {
    get: () => value,
    set(next) {
      value = next;
      try { window[storage].setItem(key, next); } catch { /* lasts until a reload */ }
    },
  };
}

// patience is for a reading. The daemon gives up on a remote sooner.
export const patience = 15_000;

const token = kept('sessionStorage', 'wikisync.token');

export const signedIn = () => Boolean(token.get());

// session says why this tab is signed out: its token has ended, and with that a change was dropped. app.js supplies resumed.
export const session = {ended: false, dropped: false, resumed() {}};

function keep(next) {
  token.set(next);
  session.ended = session.dropped = false;
}

// A link often opens in a new tab. That signs in again those whose token has ended, with what is typed in them.
const tabs = new BroadcastChannel('wikisync.token');
tabs.onmessage = ({data}) => {
  if (!signedIn() && !session.ended) return;
  keep(data);
  session.resumed();
};

// send reads a reply as JSON or as a blob. It throws a failure as the daemon words it: {code, message, hint}.
async function send(route, query, {as = 'json', bearer = token.get(), ...options}) {
  let response, content;
  try {
    response = await fetch(`page/${route}?${new URLSearchParams(query)}`, {...options, headers: {Authorization: `Bearer ${bearer}`}});
    content = await response[response.ok ? as : 'json']();
    if (response.ok) return content;
  } catch { /* no reply, or not the daemon's */ }
  if (!content?.error?.code) throw {code: 'offline', message: response && !response.ok ? `HTTP ${response.status} came from something in front of the daemon` : ''};
  if (response.status !== 401) throw {...content.error, bundle: query.bundle, troubled: response.headers.has('Wikisync-Troubled')};
  if (route !== 'session') {
    if (bearer === token.get()) token.set('');
    session.ended ||= !signedIn();
    session.dropped ||= !signedIn() && options.method === 'POST';
  }
  throw {code: 'signed-out'};
}

export const get = (route, query, signal = AbortSignal.timeout(patience)) => send(route, query, {signal});
export const getBytes = (route, query) => send(route, query, {as: 'blob'});
export const post = (route, query, body = {}) => send(route, query, {method: 'POST', body: JSON.stringify(body)});

// signIn trades a link's token, or the config file's, for the tab's own.
export async function signIn(given) {
  if (!/^[ -~]+$/.test(given)) throw {code: 'signed-out'};
  keep((await send('session', {}, {method: 'POST', bearer: given})).token);
  tabs.postMessage(token.get());
}
