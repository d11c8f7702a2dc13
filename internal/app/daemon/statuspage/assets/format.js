// @ts-nocheck
// Words times, sizes and names.

import {h} from './dom.js';
import {t} from './words.js';

// scaled picks the largest unit of which there are at least two.
function scaled(seconds) {
  const [unit, size] = [['day', 86400], ['hour', 3600], ['minute', 60]].find(([, size]) => Math.abs(seconds) >= 2 * size) ?? ['second', 1];
  return [seconds / size, unit];
}

// spaced sets a number apart from Chinese, as the page's own words do.
const spaced = text => text.replace(/(\d)(\p{Script=Han})/u, '$1 $2').replace('秒钟', '秒');

export function duration(seconds) {
  const [value, unit] = scaled(seconds);
  return spaced(value.toLocaleString(t.language, {style: 'unit', unit, unitDisplay: 'long', maximumFractionDigits: 1}));
}

export const exact = time => new Date(time).toLocaleString(t.language, {dateStyle: 'medium', timeStyle: 'medium'});

// relative goes by the daemon's clock, now, because the browser's may differ.
function relative(time, now, isClose, close) {
  const seconds = (new Date(time) - new Date(now)) / 1000;
  const [value, unit] = scaled(seconds);
  return h('time', {datetime: time, title: exact(time)}, isClose(seconds) ? close : spaced(new Intl.RelativeTimeFormat(t.language).format(Math.round(value), unit)));
}

export const ago = (time, now) => time ? relative(time, now, seconds => seconds > -10, t.justNow) : t.never;

export function nextRun(bundle, now) {
  if (bundle.paused) return t.whenResumed;
  return bundle.running ? t.running : relative(bundle.next_run, now, seconds => seconds < 2, t.soon);
}

export function size(bytes) {
  const power = Math.min(3, Math.floor(Math.log2(bytes || 1) / 10));
  return `${(bytes / 1024 ** power).toLocaleString(t.language, {maximumFractionDigits: 1})} ${['B', 'KiB', 'MiB', 'GiB'][power]}`;
}

// visible spells out the characters that could make one name pass for another.
export const visible = name => name.replace(/[\p{Cc}\p{Bidi_Control}]/gu, c => `\\u${c.codePointAt(0).toString(16).padStart(4, '0')}`);
