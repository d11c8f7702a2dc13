// @ts-nocheck
// The view that settles one conflict or emptied file.

import {get, getBytes} from './api.js';
import {download, h} from './dom.js';
import {size, visible} from './format.js';
import {perform} from './outcome.js';
import {action, crumbs, fileName, href, title} from './parts.js';
import {screen, tell} from './screen.js';
import {combine, drawBlocks} from './sides.js';
import {t} from './words.js';

// drafts holds typed text by file, so that it outlasts a look at another view, or signing in again.
const drafts = new Map();

addEventListener('beforeunload', event => drafts.size && event.preventDefault());

export function conflictView(place) {
  const id = href(place), picks = new Map(), opened = new Set();
  let data, way = drafts.has(id) ? 'edit' : null, changed = false, gone = false;

  const blocks = () => way === 'edit' && data.narrowed || data.blocks;
  const text = () => drafts.get(id) ?? combine(blocks(), picks);
  const andRedraw = change => (...args) => { change(...args); screen.redraw(); };

  async function fetchSides() {
    try {
      data = await get('conflict', place);
    } catch (failure) {
      if (failure.code !== 'not-found') throw failure;
      gone = true;
    }
    picks.clear();
    opened.clear();
  }

  async function save() {
    if (!way) return tell({text: () => t.conflict.chooseFirst});
    if (way === 'edit' && !text().trim()) return tell({text: () => t.conflict.empty});
    const choice = way === 'edit' ? {text: text()} : {take: way};
    try {
      await perform('resolve', place, {...choice, if_local: data.local.hash, if_remote: data.remote.hash}, () => t.conflict.saved);
    } catch (failure) {
      if (failure.code !== 'contended' && failure.code !== 'not-found') throw failure;
      await fetchSides();
      changed = true;
      if (way !== 'edit' || data.obstacle) way = null;
      return scrollTo(0, 0);
    }
    drafts.delete(id);
    if (location.hash === id) location.replace(href({bundle: place.bundle}));
  }

  function type(event) {
    const isFirst = !drafts.has(id);
    drafts.set(id, event.target.value);
    if (isFirst) screen.redraw();
  }

  function sides() {
    const labels = {local: t.conflict.local, remote: t.conflict.remote(visible(place.remote))};
    const head = side => h(`div.${side}`, null, h('strong', null, labels[side]), h('span.faint', null, size(data[side].size)),
      action(`${side} ${id}`, t.conflict.download, async () => download(`${side}-${place.path.split('/').pop()}`, await getBytes('side', {...place, side})),
        {style: '.quiet', about: labels[side]}));
    const note = data.obstacle ? t.conflict.obstacles[data.obstacle] : data.blocks.every(block => block.same) && t.conflict.onlyLayout;
    return h('div.card.flush.sides', {key: 'sides'},
      h('div.pair.heads', null, head('local'), head('remote')),
      note && h('p.note', null, note),
      drawBlocks(blocks(), {
        labels, opened, open: andRedraw(i => opened.add(i)),
        picks: way === 'edit' && picks, pick: andRedraw((i, side) => picks.set(i, side)), locked: drafts.has(id),
      }));
  }

  function ways() {
    const option = name => h(`label.way.${name}`, null,
      h('input', {type: 'radio', name: 'way', value: name, checked: way === name, onchange: andRedraw(() => { way = name; opened.clear(); })}),
      h('span', null, h('strong', null, t.conflict.ways[name][0]), h('span.faint', null, t.conflict.ways[name][1])));
    return h('fieldset', null, h('legend', null, t.conflict.question), h('div.ways', null, option('local'), option('remote'), !data.obstacle && option('edit')));
  }

  const editor = label => h('section', {key: 'editor'},
    h('h2', null, h('label', {for: 'result'}, label)),
    h('textarea', {id: 'result', rows: 16, spellcheck: 'false', value: text(), oninput: type}),
    drafts.has(id) && h('p.faint', null, !gone && t.conflict.edited, ' ',
      h('button.quiet', {type: 'button', onclick: andRedraw(() => drafts.delete(id))}, t.conflict.discard)));

  function body() {
    const unsaved = drafts.has(id) && editor(t.conflict.yourText);
    if (gone) return [h('div.callout', {role: 'alert'}, t.conflict.gone), unsaved];
    return [
      h('p.faint', null, t.conflict.intro[data.kind]),
      changed && h('div.callout.attention', {key: 'changed', role: 'alert'}, t.conflict.changed),
      ways(), sides(), data.obstacle ? unsaved : way === 'edit' && editor(t.conflict.result),
      h('div.finish', {key: 'finish'}, action(`save ${id}`, t.conflict.save, save, {style: '.primary'}), h('span.faint', null, t.conflict.kept)),
    ];
  }

  return {
    name: () => visible(place.path),
    // What a person is reading must not shift under them, so it is loaded once.
    still: true,
    async load() { if (!data && !gone) await fetchSides(); },
    draw: () => (data || gone) && [crumbs(place.bundle), title(fileName(place.path)), body()],
  };
}
