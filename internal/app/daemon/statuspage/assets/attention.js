// @ts-nocheck
// What needs a person in one bundle, and the ways to clear it.

import {post} from './api.js';
import {download, h} from './dom.js';
import {exact, size, visible} from './format.js';
import {perform} from './outcome.js';
import {action, command, explanation, fileName, href, kindName, problem} from './parts.js';
import {t} from './words.js';

const disputed = ['conflict', 'emptied', 'destructive'];
const missing = ['missing-local', 'missing-remote'];
const restorable = [...missing, 'emptied', 'resurrected'];
const maxPlanEntries = 50;

export function attentionSection(bundle) {
  let plan;

  const restore = what => async () => {
    await perform('restore', {bundle}, what, () => t.restored);
    plan = null;
  };

  async function makePlan() {
    plan = await post('plan', {bundle});
    download(plan.name, plan.content);
    plan = {...JSON.parse(plan.content), command: plan.command};
  }

  function item(entry) {
    const {kind, path, remote} = entry, about = entry.brake ? t.braked : t.kinds[kind]?.[1];
    return h('li', {key: JSON.stringify([kind, path, remote])},
      h('div', null,
        h('div.titled', null, path && fileName(path), h('span.tag', null, kindName(kind)), remote && h('span.faint', null, visible(remote))),
        about ? h('p.faint', null, about) : explanation(entry),
        entry.moved_to && h('p.faint', null, t.movedTo, fileName(entry.moved_to))),
      h('div.buttons', null,
        disputed.includes(kind) && h('a.button', {'href': href({bundle, path, remote}), 'aria-label': `${t.compare}: ${visible(path)}`}, t.compare),
        restorable.includes(kind) && action(`restore ${bundle} ${path}`, t.restore, restore({path}), {about: path})));
  }

  return data => {
    if (data.last_error && !data.attention.length) return null;
    const total = kinds => kinds.reduce((sum, kind) => sum + (data.kinds[kind] ?? 0), 0);
    const unlisted = total(Object.keys(data.kinds)) - data.attention.length;
    const braked = data.attention.find(entry => entry.brake);
    return h('section', {key: 'attention'}, h('h2', null, t.attention),
      braked && problem(braked, t.brakeOn, action(`restore braked ${bundle}`, t.restoreAll, restore({all: true}))), h('div.card.flush', null,
      h('ul.rows.attention', null,
        data.attention.length ? data.attention.map(item) : h('li.faint', null, t.nothingNeeded),
        unlisted > 0 && h('li.faint', null, t.more(unlisted))),
      total(missing) > 0 && h('div.held', {key: 'held'},
        h('p', null, t.heldNote(total(missing))),
        h('div.buttons', null,
          total(restorable) > 1 && action(`restore all ${bundle}`, t.restoreAll, restore({all: true})),
          action(`plan ${bundle}`, t.plan.download, makePlan))),
      total(missing) > 0 && plan && drawPlan(plan)));
  };
}

function drawPlan({entries, expires, command: line}) {
  return h('div.plan', {key: 'plan', role: 'status'},
    h('strong', null, t.plan.title(entries.length)),
    h('ul.files', null,
      entries.slice(0, maxPlanEntries).map(entry => h('li', null, fileName(entry.path), h('span.faint', null, size(entry.size)),
        entry.linked_by?.length > 0 && h('span.warning', null, t.plan.breaks, fileName(entry.linked_by.join(', '))))),
      entries.length > maxPlanEntries && h('li.faint', null, t.more(entries.length - maxPlanEntries))),
    h('p', null, t.plan.next(exact(expires))), command(line));
}
