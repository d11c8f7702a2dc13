// @ts-nocheck
// Two versions of a text side by side, and the text that a choice for each difference makes. compare.go says what a block is.

import {h} from './dom.js';
import {t} from './words.js';

// context lines stay visible on either side of a difference.
const context = 3;

const textOf = (block, side) => block.same ?? (side === 'both' ? textOf(block, 'local') + textOf(block, 'remote') : block[side].join(''));

// combine takes from each difference the side that pickOf names for it.
export const combine = (blocks, pickOf) => blocks.map((block, i) => textOf(block, pickOf(block, i))).join('').slice(1);

// linesOf cuts runs of words at their line ends, and marks every second run. A block that starts a line has nothing on the one before.
function linesOf(runs, number) {
  const lines = [{number, parts: []}];
  runs.forEach((run, i) => run.split('\n').forEach((part, j) => {
    if (j > 0) lines.push({number: ++number, parts: []});
    if (part) lines.at(-1).parts.push(i % 2 ? h('mark', null, part) : part);
  }));
  return lines[0].parts.length ? lines : lines.slice(1);
}

function cell(side, label, lines) {
  return h(`div.cell.${side}`, {'data-label': label, 'role': label && 'group', 'aria-label': label},
    lines.length ? lines.map(({number, parts}) => h('div.line', {'data-number': number}, h('span', null, parts)))
      : h('div.line.nothing', null, h('span', null, t.conflict.nothing)));
}

// drawBlocks takes {labels, opened, open}, and while differences can be chosen, {pickOf, pick, locked}.
export function drawBlocks(blocks, options) {
  const at = {local: 0, remote: 0};
  return blocks.map((block, i) => {
    const lines = {};
    for (const side of ['local', 'remote']) {
      lines[side] = linesOf(block[side] ?? [block.same], at[side]);
      at[side] += textOf(block, side).split('\n').length - 1;
      if (i === blocks.length - 1 && lines[side].at(-1)?.parts.length === 0) lines[side].pop();
    }
    return block.same ? drawSame(lines, i, i === blocks.length - 1, options) : drawDifference(block, lines, i, options);
  });
}

function drawSame(lines, i, isLast, {opened, open}) {
  const part = (from, to) => to > from && h('div.pair.same', null, ['local', 'remote'].map(side => cell(side, null, lines[side].slice(from, to))));
  const total = lines.local.length, head = i === 0 ? 0 : context, tail = total - (isLast ? 0 : context);
  if (opened.has(i) || tail - head <= context) return part(0, total);
  return [part(0, head), h('button.fold', {key: i, type: 'button', onclick: () => open(i)}, t.conflict.unchanged(tail - head)), part(tail, total)];
}

function drawDifference(block, lines, i, {labels, pickOf, pick, locked}) {
  // The blank line above a paragraph is not what differs.
  const worded = side => lines[side].slice(Math.max(0, lines[side].findIndex(line => line.parts.length)));
  const chosen = pickOf && pickOf(block, i), ways = block.keys ? ['local', 'remote'] : ['local', 'remote', 'both'];
  const choice = way => h('label', null,
    h('input', {type: 'radio', name: `pick-${i}`, value: way, checked: chosen === way, disabled: locked, onchange: () => pick(i, way)}), t.conflict.picks[way]);
  return h('div.difference', {'key': i, 'data-keep': !locked && chosen},
    h('div.caption', null, h(block.by === 'both' ? 'strong.warning' : 'span.faint', null, t.conflict.by[block.by]),
      pickOf && h('div.picks', {'role': 'radiogroup', 'aria-label': t.conflict.keep}, h('span.faint', null, t.conflict.keep), ways.map(choice))),
    h('div.pair', null, cell('local', labels.local, worded('local')), cell('remote', labels.remote, worded('remote'))));
}
