// @ts-nocheck
// The view without a token.

import {session, signedIn, signIn} from './api.js';
import {h} from './dom.js';
import {drafts} from './drafts.js';
import {command, problem, title} from './parts.js';
import {screen} from './screen.js';
import {t} from './words.js';

// refusal is why the latest try did not sign in.
let refusal = null;

export async function trySignIn(token) {
  refusal = await signIn(token).then(() => null, why => signedIn() ? null : why);
}

async function submit(event) {
  event.preventDefault();
  const given = event.target.elements.token.value.trim();
  await trySignIn(given.match(/#token=([^&]+)/)?.[1] ?? given);
  await screen.refresh();
}

export const drawSignIn = () => h('section.card.narrow', {key: 'sign in'},
  title(t.signIn.title),
  session.ended && h('div.callout.attention', {role: 'alert'},
    h('strong', null, t.signIn.ended), session.dropped && h('p', null, t.signIn.dropped), h('p', null, drafts.size ? t.signIn.textKept : t.signIn.returns)),
  h('p', null, t.signIn.how), command('wikisync ui'),
  h('form', {onsubmit: submit},
    h('label.faint', {for: 'token'}, t.signIn.or),
    h('div.field', null, h('input', {id: 'token', type: 'password', autocomplete: 'off', required: true}), h('button.primary', null, t.signIn.submit))),
  refusal && problem(refusal, refusal.code === 'signed-out' ? t.signIn.refused : undefined));
