// Keeps a click from reaching a button that has only just come under the pointer, as the next row does during a double click.

import {screen} from './screen.js';

// settleTime is longer than a double click.
const settleTime = 700;

let pointer = {clientX: -1, clientY: -1};
/** @type {Element | null} */
let arrived = null;
let timer = 0;

const underPointer = () => document.elementFromPoint(pointer.clientX, pointer.clientY)?.closest('#view button');

addEventListener('pointermove', event => { pointer = event; });
addEventListener('pointerdown', event => { pointer = event; });
addEventListener('click', event => {
  const byKeyboard = event.detail === 0;
  if (byKeyboard || !(event.target instanceof Node) || !arrived?.contains(event.target)) return;
  event.preventDefault();
  event.stopPropagation();
}, {capture: true});

// keepSteady is called while a view is drawn, and looks again once the drawing is on the screen.
export function keepSteady() {
  const before = underPointer();
  queueMicrotask(() => {
    const after = underPointer();
    if (after && after !== before) {
      arrived = after;
      clearTimeout(timer);
      timer = setTimeout(() => {
        arrived = null;
        screen.redraw();
      }, settleTime);
    }
    arrived?.setAttribute('aria-disabled', 'true');
  });
}
