// Pausing a bundle, and resuming it.

import {kept, post} from './api.js';
import {h} from './dom.js';
import {exact, visible} from './format.js';
import {action, announceRun} from './parts.js';
import {act, isBusy, screen} from './screen.js';
import {t, wording} from './words.js';

/** @typedef {{by: string, time?: string, reason: string}} Pause */

const w = wording({
  ask: 'Pause…', pause: 'Pause syncing', cancel: 'Cancel', resume: 'Resume', who: 'Your name', why: 'Why',
  effect: 'Nothing is pulled or published until somebody resumes, also after a restart.',
  /** @type {(by: string, time: string) => string} */
  pausedBy: (by, time) => `Paused by ${by} on ${time}`,
  unknown: 'Paused; it is not known by whom', reason: 'Reason: ',
}, {
  ask: '暂停…', pause: '暂停同步', cancel: '取消', resume: '继续同步', who: '你的名字', why: '原因',
  effect: '在有人继续同步之前，不会拉取或发布任何内容，重启后也是如此。',
  pausedBy: (by, time) => `${by} 于 ${time} 暂停了同步`,
  unknown: '同步已暂停，暂停者未知', reason: '原因：',
});

const name = kept('localStorage', 'wikisync.name');

/** @param {Pause} pause */
export const pausedBy = ({by, time}) => time ? w.pausedBy(visible(by), exact(time)) : w.unknown;

/** @param {string} bundle */
export function pauseControls(bundle) {
  const id = `pause ${bundle}`;
  let asking = false, reason = '';

  /** @param {boolean} open */
  function ask(open) {
    asking = open;
    screen.redraw();
    document.getElementById('pause-by')?.focus();
  }

  /** @param {Event} event */
  function submit(event) {
    event.preventDefault();
    act(id, async () => {
      await post('pause', {bundle}, {by: name.get() ?? '', reason});
      [asking, reason] = [false, ''];
    });
  }

  /** @type {(id: string, label: string, value: string, set: (value: string) => void) => unknown} */
  const field = (id, label, value, set) => h('div', null, h('label.faint', {for: id}, label),
    h('input', {id, type: 'text', value, oninput: (/** @type {{target: HTMLInputElement}} */ event) => set(event.target.value)}));

  const form = () => h('form.card.pausing', {key: 'pausing', onsubmit: submit},
    field('pause-by', w.who, name.get() ?? '', name.set), field('pause-reason', w.why, reason, typed => { reason = typed; }),
    h('p.faint', null, w.effect),
    h('div.buttons', null,
      h('button.primary', {'aria-disabled': isBusy(id) && 'true'}, isBusy(id) ? t.working : w.pause),
      h('button', {type: 'button', onclick: () => ask(false)}, w.cancel)));

  /** @param {Pause} pause */
  const notice = pause => h('div.callout.attention', {key: 'paused'},
    h('strong', null, pausedBy(pause)), pause.reason && h('p', null, w.reason, h('bdi', null, visible(pause.reason))), h('p.faint', null, w.effect));

  return {
    ask: () => h('button', {'key': id, 'type': 'button', 'aria-expanded': String(asking), 'onclick': () => ask(!asking)}, w.ask),
    resume: () => action(`resume ${bundle}`, w.resume, async () => announceRun(bundle, await post('resume', {bundle})), {style: '.primary'}),
    /** @param {Pause} [pause] */
    draw: pause => pause ? notice(pause) : asking && form(),
  };
}
