// Says what an action has achieved, for as long as that is true.

import {get, post} from './api.js';
import {h} from './dom.js';
import {tell} from './screen.js';
import {wording} from './words.js';

/**
 * @typedef {object} Outcome
 * @property {string} id
 * @property {'published' | 'proposed' | 'waiting' | 'unpublished'} result
 * @property {import('./view.js').Failure} [why]
 * @property {number} files How many the action changed.
 * @property {number} changes How many the run after it moved.
 * @property {number} attention How many items of the bundle need a person.
 */

const w = wording({
  said: {
    published: 'Saved and published.', proposed: 'Saved, and proposed for review.',
    waiting: 'Saved here, waiting to publish.', unpublished: 'Saved here, not published.',
  },
  tags: {published: 'Published', proposed: 'In review', waiting: 'Waiting to publish', unpublished: 'Saved here, not published'},
  /** @type {(done: string, result: string) => string} */
  both: (done, result) => `${done} ${result}`,
}, {
  said: {published: '已保存并发布。', proposed: '已保存，并已提交评审。', waiting: '已保存在本地，等待发布。', unpublished: '已保存在本地，未发布。'},
  tags: {published: '已发布', proposed: '评审中', waiting: '等待发布', unpublished: '已保存在本地，未发布'},
  both: (done, result) => done + result,
});

const tones = {published: 'synced', proposed: 'pending', waiting: 'attention', unpublished: 'failed'};

/** @param {Outcome['result']} result */
export const resultTag = result => h(`span.tag.${tones[result]}`, null, w.tags[result]);

/** @param {Outcome['result']} result */
export const resultSentence = result => w.said[result];

/**
 * announce shows an outcome, and follows it until it is published or proposed. It keeps the object up to date meanwhile.
 * @param {string} bundle
 * @param {Outcome} outcome
 * @param {(outcome: Outcome) => string} text
 */
export function announce(bundle, outcome, text) {
  tell({
    bundle,
    text: () => text(outcome),
    why: () => outcome.why,
    tone: () => tones[outcome.result],
    lasts: () => outcome.result === 'waiting' || outcome.result === 'unpublished',
    async holds() {
      Object.assign(outcome, {why: undefined}, await get('outcome', {bundle, id: outcome.id}));
      return true;
    },
  });
  return outcome;
}

/**
 * perform posts to a route that replies by change(), and announces the outcome. It throws a refusal.
 * @param {string} route
 * @param {{bundle: string} & Record<string, string | undefined>} query
 * @param {object} body
 * @param {(outcome: Outcome) => string} done A sentence on what was done in the folder, with no word on publishing.
 */
export const perform = async (route, query, body, done) =>
  announce(query.bundle, await post(route, query, body), outcome => w.both(done(outcome), w.said[outcome.result]));
