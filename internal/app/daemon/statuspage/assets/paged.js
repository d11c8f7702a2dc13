// A long list, searched and shown a page at a time.

import {h} from './dom.js';
import {screen} from './screen.js';
import {t, wording} from './words.js';

/** @param {number} n */
export const number = n => n.toLocaleString(t.language);

/** @type {(n: number, one: string) => string} */
export const counted = (n, one) => `${number(n)} ${one}${n === 1 ? '' : 's'}`;

const w = wording({
  search: 'Search by path', previous: 'Previous', next: 'Next', nothing: 'No path has those words.',
  /** @type {(from: number, to: number, all: number) => string} */
  range: (from, to, all) => `${number(from)}–${number(to)} of ${number(all)}`,
}, {
  search: '按路径搜索', previous: '上一页', next: '下一页', nothing: '没有包含这些文字的路径。',
  range: (from, to, all) => `第 ${number(from)}–${number(to)} 项，共 ${number(all)} 项`,
});

// searchFrom items on, a list has a search box.
const searchFrom = 8;

/** @type {Map<string, {query: string, page: number}>} Each list's place outlasts its view, so that Back finds it again. */
const places = new Map();

/** @param {string} text */
const folded = text => text.normalize('NFKC').toLowerCase();

/** @type {<T>(items: T[], textOf: (item: T) => string, query: string) => T[]} The items that have every word of a query. */
export function matching(items, textOf, query) {
  const words = folded(query).split(/\s+/).filter(Boolean);
  return words.length ? items.filter(item => words.every(word => folded(textOf(item)).includes(word))) : items;
}

/**
 * typing is the attributes of a field whose text lives in `state[name]`.
 * @template {string} Name
 * @param {Record<NoInfer<Name>, string>} state
 * @param {Name} name
 * @param {() => void} [then]
 */
export const typing = (state, name, then) => ({
  value: state[name],
  /** @param {{target: HTMLInputElement}} event */
  oninput({target}) {
    state[name] = target.value;
    then?.();
    screen.redraw();
  },
});

/**
 * paged returns the items that the search has found, and a way to draw the present page of them.
 * @template T
 * @param {string} id
 * @param {T[]} items
 * @param {(item: T) => string} textOf
 * @param {number} pageSize
 */
export function paged(id, items, textOf, pageSize) {
  const place = places.get(id) ?? {query: '', page: 0};
  places.set(id, place);
  const found = matching(items, textOf, place.query);
  const last = Math.max(0, Math.ceil(found.length / pageSize) - 1), page = Math.min(place.page, last);
  const shown = found.slice(page * pageSize, (page + 1) * pageSize);

  /** @type {(label: string, to: number) => unknown} */
  const turn = (label, to) => h('button', {
    'type': 'button', 'aria-disabled': (to < 0 || to > last) && 'true',
    /** @param {{target: Element}} event */
    onclick({target}) {
      const top = target.closest('.paged');
      place.page = Math.max(0, Math.min(to, last));
      screen.redraw();
      if (top && top.getBoundingClientRect().top < 0) top.scrollIntoView();
    },
  }, label);
  const pager = () => last > 0 && h('div.pager', null,
    turn(w.previous, page - 1), h('span.faint', null, w.range(page * pageSize + 1, page * pageSize + shown.length, found.length)), turn(w.next, page + 1));

  return {
    found, query: place.query.trim(),
    /** @param {(item: T) => unknown} row */
    draw: row => h('div.paged', {key: id},
      (items.length >= searchFrom || place.query) && h('div.tools', {key: 'top'},
        h('input', {'type': 'search', 'placeholder': w.search, 'aria-label': w.search, ...typing(place, 'query', () => { place.page = 0; })}), pager()),
      h('ul.rows.items', null, shown.length ? shown.map(row) : h('li.faint', null, w.nothing)),
      last > 0 && h('div.tools', {key: 'bottom'}, pager())),
  };
}

/** @param {string} id A list that has been settled starts afresh the next time. */
export const forgetPlace = id => places.delete(id);
