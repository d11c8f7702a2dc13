// @ts-nocheck
// The view without a token.

import {signIn} from './api.js';
import {h} from './dom.js';
import {command, title} from './parts.js';
import {screen, tell, tellFailure} from './screen.js';
import {t} from './words.js';

export async function trySignIn(token) {
  try {
    await signIn(token);
    tell(null);
  } catch (failure) {
    tellFailure(failure, () => failure.code === 'signed-out' && t.signIn.refused);
  }
}

async function submit(event) {
  event.preventDefault();
  await trySignIn(event.target.elements.token.value.trim());
  await screen.refresh();
}

export const drawSignIn = () => h('section.card.narrow', {key: 'sign in'},
  title(t.signIn.title), h('p', null, t.signIn.how), command('wikisync ui'),
  h('form', {onsubmit: submit},
    h('label.faint', {for: 'token'}, t.signIn.or),
    h('div.field', null, h('input', {id: 'token', type: 'password', autocomplete: 'off', required: true}), h('button.primary', null, t.signIn.submit))));
