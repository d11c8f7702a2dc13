// Follows the routes that answer only with what is new, and posts what names the state that they showed.

import {get} from './api.js';
import {perform} from './outcome.js';
import {tellFailure} from './screen.js';
import {wording} from './words.js';

const w = wording(
  {changed: 'That changed while you were looking, so nothing was done. This is how it is now.'},
  {changed: '查看期间情况已有变化，因此未做任何操作。页面已显示最新状态。'},
);

/**
 * @template T
 * @typedef {{data?: T, load: (signal: AbortSignal) => Promise<void>}} Live
 */

/**
 * live keeps `data` up to date with each load. An answer that a later one has overtaken is dropped.
 * @template T
 * @param {string} route
 * @param {() => Record<string, string>} query
 * @returns {Live<T>}
 */
export function live(route, query) {
  let have = '', asked = 0, answered = 0;
  /** @type {Live<T>} */
  const followed = {
    async load(signal) {
      const turn = ++asked, answer = await get(route, {...query(), have}, signal);
      if (turn < answered) return;
      answered = turn;
      if (answer.data) [have, followed.data] = [answer.stamp, answer.data];
    },
  };
  return followed;
}

/**
 * performIfSame is perform for a request that the daemon refuses once what it names has changed.
 * @param {Parameters<typeof perform>} request
 */
export async function performIfSame(...request) {
  try {
    await perform(...request);
  } catch (thrown) {
    const failure = /** @type {import('./view.js').Failure} */ (thrown);
    if (failure.code !== 'contended') throw failure;
    tellFailure(failure, () => w.changed);
  }
}
