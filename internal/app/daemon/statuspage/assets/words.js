// @ts-nocheck
// Picks the language.

import {kept} from './api.js';
import en from './en.js';
import zh from './zh.js';

const chosen = kept('localStorage', 'wikisync.language');
const preferred = navigator.languages.map(tag => tag.toLowerCase().split('-')[0]).find(tag => tag === 'zh' || tag === 'en');

export let t = (chosen.get() ?? preferred) === 'zh' ? zh : en;

export function switchLanguage() {
  chosen.set(t === zh ? 'en' : 'zh');
  t = t === zh ? en : zh;
}

/**
 * wording gives a file words of its own. They are read like those of t, at the time of drawing.
 * @template {object} T
 * @param {T} english
 * @param {NoInfer<T>} chinese
 * @returns {T}
 */
export const wording = (english, chinese) => new Proxy(english, {get: (_, key) => (t === zh ? chinese : english)[key]});
