// What needs a person in one bundle, in groups that are settled alike.

import {w} from './attentionwords.js';
import {h} from './dom.js';
import {size, visible} from './format.js';
import {live, performIfSame} from './live.js';
import {forgetPlace, paged} from './paged.js';
import {action, explanation, fileName, href, kindName} from './parts.js';
import {comparisons, drawPassages} from './passages.js';
import {screen} from './screen.js';
import {keepSteady} from './steady.js';
import {t} from './words.js';

/**
 * @typedef {object} Item
 * @property {{path: string, kind: string, remote: string, moved_to?: string, here?: string, there?: string}} hold What an action sends back.
 * @property {string[]} remotes
 * @property {string} [local_author]
 * @property {string} [remote_author]
 * @property {string} [message]
 * @property {string} [hint]
 * @property {boolean} [review] It is a proposal that was rejected.
 * @property {{base: number, local: number, remote: number}} [sizes]
 *
 * @typedef {object} Group
 * @property {keyof typeof w.groups} name
 * @property {number} total
 * @property {Item[]} items
 * @property {{count: number, paths: string[], since: string}} [escaped]
 *
 * @typedef {keyof typeof w.ways} Way
 */

const pageSize = 20;

/** @type {Record<Way, string>} */
const routes = {
  restore: 'restore', republish: 'restore', keepBoth: 'restore', confirm: 'confirm-moves', moveBack: 'move-back',
  publishLoss: 'keep-local', acceptLoss: 'keep-remote',
};

/** @type {Record<Group['name'], {each: Way[], all: Way[]}>} The ways to settle one item of a group, and many at once. */
const ways = {
  'brake-local': {each: ['restore'], all: ['restore', 'publishLoss']},
  'brake-remote': {each: ['restore'], all: ['restore', 'acceptLoss']},
  'brake-both': {each: ['restore'], all: ['restore', 'publishLoss', 'acceptLoss']},
  'conflict': {each: [], all: []},
  'emptied': {each: ['restore'], all: ['restore']},
  'other': {each: [], all: []},
  'moved': {each: ['confirm', 'moveBack', 'keepBoth'], all: ['confirm', 'moveBack']},
  'resurrected': {each: ['republish'], all: ['republish']},
  'missing': {each: ['restore'], all: ['restore']},
};

/** @param {Way} way One that spreads a loss is asked about first. */
const spreadsLoss = way => way === 'publishLoss' || way === 'acceptLoss';

/** @param {Group} group */
export const isPlannable = ({name}) => name === 'missing' || name === 'resurrected';

/** @param {Item} item */
export const searchText = ({hold}) => `${hold.path} ${hold.moved_to ?? ''}`;

/**
 * @param {string} bundle
 * @returns {import('./live.js').Live<Group[]>}
 */
export const liveGroups = bundle => live('attention', () => ({bundle}));

/** @param {string} bundle */
export function attentionSection(bundle) {
  const groups = liveGroups(bundle), losses = comparisons('loss');
  /** @type {{group: string, way: Way, items: Item[]} | null} The items are those that were shown when it was asked. */
  let question = null;

  /** @type {(way: Way, items: Item[]) => () => Promise<void>} */
  const settle = (way, items) => () =>
    performIfSame(routes[way], {bundle}, {holds: items.map(item => item.hold)},
      () => w.ways[way].done(items.length === 1 ? visible(items[0]?.hold.path) : w.files(items.length)));

  /** @type {(asked: typeof question) => () => void} */
  const ask = asked => () => {
    question = asked;
    screen.redraw();
  };

  /** @type {(group: Group, item: Item) => unknown} */
  function drawItem(group, item) {
    const {path, kind, remote, moved_to, here = '', there = ''} = item.hold;
    const side = group.name === 'brake-remote' ? 'remote' : 'local';
    const loss = kind === 'emptied' ? losses({bundle, path, remote, side, here, there}) : null;
    const comparable = group.name === 'conflict' || kind === 'emptied' || item.review;
    const facts = [
      item.sizes && `${size(item.sizes.base || item.sizes.remote)} → ${size(item.sizes[side])}`,
      item.local_author && w.byHere(visible(item.local_author)), item.remote_author && w.byThere(visible(item.remote_author), visible(remote)),
    ].filter(Boolean);
    return h('li', {key: JSON.stringify([path, kind, remote, moved_to])},
      h('div.what', null,
        h('div.titled', null,
          path && h('a', {href: href({bundle, view: 'versions', path})}, fileName(path)), moved_to && h('span', null, '→ ', fileName(moved_to)),
          kind !== 'emptied' && h('span.tag.attention', null, moved_to ? w.movedOn(kind === 'missing-local') : kindName(item.review ? 'rejected-proposal' : kind)),
          h('span.faint', null, visible(item.remotes.join(', ')))),
        facts.length > 0 && h('p.faint', null, facts.join(' · ')),
        item.review ? h('p.faint', null, w.rejected) : explanation({message: item.message, hint: item.hint})),
      h('div.buttons', null,
        loss?.button(w.whatWasLost, path),
        comparable && h('a.button', {'href': href({bundle, path, remote}), 'aria-label': `${w.compare}: ${visible(path)}`}, w.compare),
        ways[group.name].each.map(way => action(`${way} ${bundle} ${path}`, w.ways[way].one, settle(way, [item]), {about: path}))),
      loss?.diff && h('div.opened', null, drawPassages(loss.diff)));
  }

  /** @type {(group: Group, items: Item[], query: string) => unknown} */
  function drawWays(group, items, query) {
    const found = query && items.length ? w.found(items.length) : '', all = found || items.length > 1;
    const id = `${bundle} ${group.name}`;
    if (question?.group === group.name) {
      const {way, items: asked} = question;
      return h('div.question', {key: 'question', role: 'alert'}, h('p', null, w.sure(w.files(asked.length), way === 'publishLoss')), h('div.buttons', null,
        action(`${way} ${id}`, w.yes, () => settle(way, asked)().finally(ask(null))), h('button', {type: 'button', onclick: ask(null)}, w.cancel)));
    }
    // The key makes a button that would act on other files another button.
    return h('div.buttons', {key: items.map(searchText).join('\n')},
      ways[group.name].all.map(way => {
        const label = w.ways[way].many(found || w.all(items.length));
        if (!spreadsLoss(way)) return all && action(`${way} ${id}`, label, settle(way, items));
        return items.length > 0 && h('button', {type: 'button', onclick: ask({group: group.name, way, items})}, label);
      }),
      isPlannable(group) && h('a.button', {href: href({bundle, view: 'delete', group: group.name, q: found && query})}, w.planDeletion(found)));
  }

  /** @param {Group} group */
  function drawGroup(group) {
    const list = paged(`${bundle} ${group.name}`, group.items, searchText, pageSize), {escaped} = group;
    return h(group.name.startsWith('brake') ? 'div.card.flush.group.failed' : 'div.card.flush.group', {key: group.name},
      h('div.head', null,
        h('h3', null, w.groups[group.name].title(group.total)), h('p.faint', null, w.groups[group.name].about),
        group.total > group.items.length && h('p.warning', null, w.onlyFirst(group.items.length)),
        escaped && h('p', null, w.escaped(escaped.count),
          h('a', {href: href({bundle, view: 'rollback', to: escaped.since, paths: escaped.paths.join('\n')})}, w.rollBackEscaped)),
        drawWays(group, list.found, list.query)),
      list.draw(item => drawItem(group, item)));
  }

  return {
    /** @param {AbortSignal} signal */
    async load(signal) {
      await groups.load(signal);
      for (const name of Object.keys(ways)) {
        if (groups.data?.some(group => group.name === name)) continue;
        forgetPlace(`${bundle} ${name}`);
        if (question?.group === name) question = null;
      }
    },
    /** @param {{last_error?: unknown}} status */
    draw({last_error}) {
      keepSteady();
      if (!groups.data || last_error && !groups.data.length) return null;
      return h('section.groups', {key: 'attention'}, h('h2', null, t.attention),
        groups.data.length ? groups.data.map(drawGroup) : h('p.card.faint', null, w.nothingNeeded));
    },
  };
}
