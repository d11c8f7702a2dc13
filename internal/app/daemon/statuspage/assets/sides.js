// @ts-nocheck
// Two versions of a text side by side, and the text that a choice for each difference makes.

import {h} from './dom.js';
import {t} from './words.js';

// context lines stay visible on either side of a difference.
const context = 3;

// pickOf keeps a change that only one side made, and both sides of the others: at first nothing is lost.
const pickOf = (block, picks, i) => picks.get(i) ?? block.by;

export function combine(blocks, picks) {
  const lines = blocks.flatMap((block, i) => {
    const {same, local = [], remote = []} = block;
    return same ?? {local, remote, both: [...local, ...remote]}[pickOf(block, picks, i)];
  });
  return lines.map((line, i) => i < lines.length - 1 && !line.endsWith('\n') ? `${line}\n` : line).join('');
}

// words keeps a Latin word or a number whole; in Chinese each character stands alone.
const words = line => line.match(/[\p{Script=Latin}\d]+|.\p{M}*/gsu) ?? [];

// marked highlights what lies between the start and the end that two lines share.
function marked(line, other) {
  if (other === undefined) return line;
  const a = words(line), b = words(other), shortest = Math.min(a.length, b.length);
  let start = 0, end = 0;
  while (start < shortest && a[start] === b[start]) start++;
  while (start + end < shortest && a.at(-1 - end) === b.at(-1 - end)) end++;
  if (start + end === 0 || start + end === a.length) return line;
  return [a.slice(0, start).join(''), h('mark', null, a.slice(start, a.length - end).join('')), a.slice(a.length - end).join('')];
}

function cell(side, label, lines, number, others = []) {
  const bare = line => line?.replace(/\n$/, '');
  return h(`div.cell.${side}`, {'data-label': label, 'role': label && 'group', 'aria-label': label},
    lines.length ? lines.map((line, i) => h('div.line', {'data-number': number + i}, h('span', null, marked(bare(line), bare(others[i])))))
      : h('div.line.nothing', null, h('span', null, t.conflict.nothing)));
}

// drawBlocks takes {labels, opened, open}, and while differences can be chosen, {picks, pick, locked}.
export function drawBlocks(blocks, options) {
  const at = {local: 1, remote: 1};
  return blocks.map((block, i) => {
    const start = {...at};
    at.local += (block.same ?? block.local ?? []).length;
    at.remote += (block.same ?? block.remote ?? []).length;
    return block.same ? drawSame(block.same, i, i === blocks.length - 1, start, options) : drawDifference(block, i, start, options);
  });
}

function drawSame(lines, i, isLast, start, {opened, open}) {
  const part = (from, to) => to > from &&
    h('div.pair.same', null, ['local', 'remote'].map(side => cell(side, null, lines.slice(from, to), start[side] + from)));
  const head = i === 0 ? 0 : context, tail = lines.length - (isLast ? 0 : context);
  if (opened.has(i) || tail - head <= context) return part(0, lines.length);
  return [part(0, head), h('button.fold', {key: i, type: 'button', onclick: () => open(i)}, t.conflict.unchanged(tail - head)), part(tail, lines.length)];
}

function drawDifference(block, i, start, {labels, picks, pick, locked}) {
  const {local = [], remote = []} = block, chosen = picks && pickOf(block, picks, i);
  const choice = way => h('label', null,
    h('input', {type: 'radio', name: `pick-${i}`, value: way, checked: chosen === way, disabled: locked, onchange: () => pick(i, way)}), t.conflict.picks[way]);
  return h('div.difference', {'key': i, 'data-keep': !locked && chosen},
    h('div.caption', null, h(block.by === 'both' ? 'strong.warning' : 'span.faint', null, t.conflict.by[block.by]),
      picks && h('div.picks', {'role': 'radiogroup', 'aria-label': t.conflict.keep}, h('span.faint', null, t.conflict.keep), ['local', 'remote', 'both'].map(choice))),
    h('div.pair', null, cell('local', labels.local, local, start.local, remote), cell('remote', labels.remote, remote, start.remote, local)));
}
