// @ts-nocheck
// The view that settles one conflict, emptied file or rejected proposal.

import {get, getBytes, post} from './api.js';
import {download, h} from './dom.js';
import {carry, drafts, sameSides} from './drafts.js';
import {size, visible} from './format.js';
import {perform} from './outcome.js';
import {action, crumbs, fileName, headline, href, problem, title} from './parts.js';
import {screen, tell} from './screen.js';
import {combine, drawBlocks} from './sides.js';
import {t} from './words.js';

export function conflictView(place) {
  const id = href(place), picks = new Map(), opened = new Set();
  // listed is the daemon's latest word on the file, news how the sides changed under the person, and refusal why their last Save saved nothing.
  let data, listed, way, news, refusal, gone = false, saving = false;

  const draft = () => !gone && drafts.has(id) && sameSides(drafts.get(id).against, data) ? drafts.get(id) : null;
  const blocks = () => way === 'edit' && data.narrowed || data.blocks;
  // The daemon has merged all that merges. Of the rest nothing is dropped at first, where both can stand.
  const pickOf = (block, i) => picks.get(i) ?? (block.keys || data.kind === 'destructive' ? 'local' : 'both');
  const text = () => draft()?.text ?? combine(blocks(), pickOf);
  const andRedraw = change => (...args) => { refusal = null; change(...args); screen.redraw(); };

  function adopt(sides) {
    data = sides;
    gone = false;
    picks.clear();
    opened.clear();
    way = draft() ? 'edit' : null;
  }

  async function carryDraft() {
    const carried = await carry(place, drafts.get(id));
    if (!carried.obstacle) drafts.set(id, {text: carried.text, against: carried});
    adopt(carried);
    news = carried.obstacle ? 'changed' : carried.clashed ? 'clashed' : 'carried';
  }

  // look fetches the sides. Text that is being typed follows them, unless this is another conflict by now.
  async function look(signal) {
    try {
      const sides = await get('conflict', place, signal);
      if (data && !gone && sameSides(data, sides)) return;
      if (data && draft() && data.base === sides.base) return await carryDraft();
      news = data && 'changed';
      adopt(sides);
    } catch (failure) {
      if (failure.code !== 'not-found') throw failure;
      gone = true;
    }
  }

  async function save() {
    if (!way) return void (refusal = {code: 'choose'});
    if (way === 'edit' && !text().trim()) return void (refusal = {code: 'empty'});
    const choice = {...way === 'edit' ? {text: text()} : {take: way}, if_local: data.local.hash, if_remote: data.remote.hash};
    [saving, refusal, news] = [true, null, null];
    // Whoever has gone on to another view meanwhile is told which file it was.
    let left = false;
    const named = sentence => left ? t.about(visible(place.path), sentence) : sentence;
    try {
      // Giving up a proposal leaves nothing to publish.
      if (data.kind === 'rejected' && way === 'remote') await post('resolve', place, choice).then(() => tell({text: () => named(t.conflict.gaveUp)}));
      else await perform('resolve', place, choice, () => named(t.conflict.saved));
    } catch (failure) {
      if (failure.code === 'contended' || failure.code === 'not-found') await look().finally(() => { saving = false; });
      saving = false;
      return news || gone ? scrollTo(0, 0) : void (refusal = failure);
    }
    drafts.delete(id);
    left = location.hash !== id;
    if (!left) location.replace(href({bundle: place.bundle}));
  }

  const type = event => {
    const changesView = !draft() || refusal;
    drafts.set(id, {text: event.target.value, against: data});
    refusal = null;
    if (changesView) screen.redraw();
  };

  function sides() {
    const labels = {local: t.conflict.local, remote: t.conflict.remote(visible(place.remote))};
    const head = side => h(`div.${side}`, null,
      h('div', null, h('strong', null, labels[side]), h('span.faint', null, data[side].absent ? t.conflict.noFile : size(data[side].size)),
        data[side].author && h('p.faint.author', null, t.conflict.author, h('bdi', null, visible(data[side].author)))),
      !data[side].absent && action(`${side} ${id}`, t.conflict.download,
        async () => download(`${side}-${place.path.split('/').pop()}`, await getBytes('side', {...place, side})), {style: '.quiet', about: labels[side]}));
    const note = data.obstacle ? t.conflict.obstacles[data.obstacle] : data.blocks.every(block => block.same) && t.conflict.onlyLayout;
    return h('div.card.flush.sides', {key: 'sides'},
      h('div.pair.heads', null, head('local'), head('remote')),
      note && h('p.note', null, note),
      blocks() === data.narrowed && h('p.note', null, t.conflict.narrowed),
      drawBlocks(blocks(), {
        labels, opened, open: andRedraw(i => opened.add(i)),
        pickOf: way === 'edit' && pickOf, pick: andRedraw((i, side) => picks.set(i, side)), locked: Boolean(draft()),
      }));
  }

  function ways() {
    const rejected = data.kind === 'rejected', words = rejected ? t.conflict.afterRejection : t.conflict.ways;
    const names = rejected ? ['local', !data.remote.absent && !data.local.absent && 'remote'] : ['local', 'remote', !data.obstacle && 'edit'];
    const option = name => name && h(`label.way.${name}`, null,
      h('input', {type: 'radio', name: 'way', value: name, checked: way === name, onchange: andRedraw(() => { way = name; opened.clear(); })}),
      h('span', null, h('strong', null, words[name][0]), h('span.faint', null, words[name][1])));
    return h('fieldset', null, h('legend', null, t.conflict.question), h('div.ways', null, names.map(option)));
  }

  const discard = label => h('button.quiet', {type: 'button', onclick: andRedraw(() => { drafts.delete(id); news = null; })}, label);

  const editor = () => h('section', {key: 'editor'},
    h('h2', null, h('label', {for: 'result'}, t.conflict.result)),
    h('textarea', {id: 'result', rows: 16, spellcheck: 'false', value: text(), oninput: type}),
    draft() && h('p.faint', null, t.conflict.edited, ' ', discard(t.conflict.discard)));

  // earlier shows a text that was typed against other sides. It is never saved as it is.
  const earlier = () => drafts.has(id) && !draft() && h('section', {key: 'earlier'},
    h('h2', null, h('label', {for: 'earlier'}, t.conflict.yourText)),
    h('textarea', {id: 'earlier', rows: 6, readonly: true, value: drafts.get(id).text}),
    h('div.buttons', null, !gone && !data.obstacle && action(`carry ${id}`, t.conflict.carry, carryDraft, {style: '.quiet'}), discard(t.conflict.forget)));

  function whyNotSaved() {
    const own = t.conflict.refusals[refusal.code];
    return problem(own ? {} : refusal, own ?? t.conflict.notSaved(refusal.code !== 'refused' && headline(refusal)));
  }

  function body() {
    if (gone) return [h('div.callout', {role: 'alert'}, t.conflict.gone), earlier()];
    return [
      h('p.faint', null, t.conflict.intro[data.kind]),
      news && h('div.callout.attention', {key: 'news', role: 'alert'}, t.conflict.news[news]),
      ways(), sides(), way === 'edit' && editor(),
      refusal && h('div', {key: 'refusal', role: 'alert'}, whyNotSaved()),
      h('div.finish', {key: 'finish'}, action(`save ${id}`, t.conflict.save, save, {style: '.primary'}), h('span.faint', null, t.conflict.kept)),
      earlier(),
    ];
  }

  return {
    name: () => visible(place.path),
    // What a person is reading must not shift under them. So the sides are fetched again only when the file comes into dispute or leaves it, and on a Save.
    async load(signal) {
      const {kind} = await get('disputed', place, signal);
      if (saving || kind === listed) return;
      await look(signal);
      listed = kind;
    },
    draw: () => (data || gone) && [crumbs(place.bundle), title(fileName(place.path)), body()],
  };
}
