// Typed results, which outlast a look at another view, or signing in again.

import {post} from './api.js';
import {combine} from './sides.js';

/**
 * @typedef {{hash: string}} Side
 * @typedef {{base: string, local: Side, remote: Side, blocks: unknown[], obstacle?: string}} Dispute
 * @typedef {{text: string, against: Dispute}} Draft A text is the result only of the sides that it was typed against.
 */

/** @type {Map<string, Draft>} By the address of the file's view. */
export const drafts = new Map();

addEventListener('beforeunload', event => drafts.size && event.preventDefault());

/** @type {(a: Dispute, b: Dispute) => boolean} */
export const sameSides = (a, b) => a.local.hash === b.local.hash && a.remote.hash === b.remote.hash;

/**
 * carry has the daemon merge into a draft what the sides have changed since.
 * @param {object} place
 * @param {Draft} draft
 * @returns {Promise<Dispute & {text: string, clashed: boolean}>}
 */
export const carry = (place, {text, against}) =>
  post('carry', place, {text, local: combine(against.blocks, () => 'local'), remote: combine(against.blocks, () => 'remote')});
