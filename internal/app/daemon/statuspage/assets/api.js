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
const patience = 15_000;

const token = kept('sessionStorage', 'wikisync.token');

export const signedIn = () => Boolean(token.get());

// send throws a failure as the daemon words it: {code, message, hint}.
async function send(route, query, options = {}, bearer = token.get()) {
  let response;
  try {
    response = await fetch(`page/${route}?${new URLSearchParams(query)}`, {...options, headers: {Authorization: `Bearer ${bearer}`}});
  } catch {
    throw {code: 'offline'};
  }
  if (response.ok) return response;
  if (response.status === 401) {
    if (bearer === token.get()) token.set('');
    throw {code: 'signed-out'};
  }
  throw {code: 'offline', ...(await response.json().catch(() => null))?.error, bundle: query.bundle};
}

export const get = async (route, query, signal = AbortSignal.timeout(patience)) => (await send(route, query, {signal})).json();
export const getBytes = async (route, query) => (await send(route, query)).blob();
export const post = async (route, query, body = {}) => (await send(route, query, {method: 'POST', body: JSON.stringify(body)})).json();

// signIn trades a link's token, or the config file's, for the tab's own.
export async function signIn(given) {
  if (!/^[ -~]+$/.test(given)) throw {code: 'signed-out'};
  token.set((await (await send('session', {}, {method: 'POST'}, given)).json()).token);
}
