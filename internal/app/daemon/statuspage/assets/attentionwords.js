// The words of attention.js.

import {counted, number} from './paged.js';
import {wording} from './words.js';

/** @type {(title: (n: number) => string, about: string) => {title: (n: number) => string, about: string}} */
const group = (title, about) => ({title, about});

/** @typedef {(files: string) => string} About */
/** @type {(one: string, many: About, done: About) => {one: string, many: About, done: About}} The labels for one file and for many, and what it did. */
const way = (one, many, done) => ({one, many, done});

/** @type {(n: number, one: string, many: string) => string} */
const files = (n, one, many) => `${counted(n, 'file')} ${n === 1 ? one : many}`;

export const w = wording({
  groups: {
    'brake-local': group(n => `The brake is on: ${counted(n, 'file')} lost most of the text here`,
      'The loss is not published, and the remote keeps the text. Other files go on syncing.'),
    'brake-remote': group(n => `The brake is on: ${counted(n, 'file')} lost most of the text on the remote`,
      'The loss is not pulled, and the local folder keeps the text. Other files go on syncing.'),
    'brake-both': group(n => `The brake is on: ${counted(n, 'file')} lost most of the text on both sides`,
      'Restoring brings back the text that the two sides last had in common.'),
    'conflict': group(n => `${files(n, 'needs', 'need')} a decision`, 'The two sides cannot be merged without you. Nothing is lost.'),
    'emptied': group(n => `${files(n, 'was', 'were')} emptied here`, 'The loss is not published, and the remote keeps the full file.'),
    'other': group(n => `${counted(n, 'thing')} cannot sync`, 'Each says why, and what to do.'),
    'moved': group(n => `${files(n, 'seems', 'seem')} to have moved`,
      'The old path is held until you decide. Confirming removes it everywhere; moving back removes the new one. No link is changed.'),
    'resurrected': group(n => `${counted(n, 'deleted file')} came back`, 'A plan deleted these, but a copy has appeared. It is held, and does not spread.'),
    'missing': group(n => `${counted(n, 'missing file')} ${n === 1 ? 'is' : 'are'} held`, 'The other side keeps each. Nothing is deleted until you apply a plan.'),
  },
  ways: {
    restore: way('Restore', these => `Restore ${these}`, these => `Restored ${these}.`),
    republish: way('Bring back for everyone', these => `Bring back ${these}`, these => `Brought back ${these}.`),
    confirm: way('Confirm the move', these => `Confirm ${these}`, these => `Confirmed the move of ${these}.`),
    moveBack: way('Move back', these => `Move back ${these}`, these => `Moved ${these} back.`),
    keepBoth: way('Keep both', these => `Keep both of ${these}`, these => `Restored ${these}, and kept the new path.`),
    publishLoss: way('Publish the loss', these => `Publish the loss in ${these}`, these => `The local side of ${these} stands.`),
    acceptLoss: way('Accept the loss', these => `Accept the remote’s loss in ${these}`, these => `The remote’s side of ${these} stands.`),
  },
  /** @type {(n: number) => string} */
  files: n => counted(n, 'file'),
  /** @type {(n: number) => string} */
  all: n => ['this file', 'both'][n - 1] ?? `all ${number(n)}`,
  /** @type {(n: number) => string} */
  found: n => `the ${number(n)} found`,
  /** @type {(files: string, local: boolean) => string} */
  sure: (these, local) => local
    ? `Publish ${these} as they now are in the local folder? The lost text then goes from the remote too.`
    : `Take ${these} as they now are on the remote? The lost text then goes from the local folder too, and is kept as a saved version.`,
  rejected: 'The review ended without this change. It stays in the folder, and is not offered again by itself.',
  yes: 'Yes, the loss was meant', cancel: 'Cancel',
  /** @type {(n: number) => string} */
  escaped: n => `Before it tripped, the loss in ${counted(n, 'more file')} got out. `,
  rollBackEscaped: 'Plan a rollback of those',
  /** @type {(n: number) => string} */
  onlyFirst: n => `The first ${number(n)} are listed here, and the buttons act on those alone.`,
  /** @type {(name: string) => string} */
  byHere: name => `Changed here by ${name}`,
  /** @type {(name: string, remote: string) => string} */
  byThere: (name, remote) => `Changed on ${remote} by ${name}`,
  /** @type {(here: boolean) => string} */
  movedOn: here => here ? 'Moved here' : 'Moved on the remote',
  /** @type {(these: string) => string} */
  planDeletion: these => these ? `Plan to delete ${these}` : 'Plan a deletion',
  whatWasLost: 'What was lost', compare: 'Compare and settle', nothingNeeded: 'Nothing needs you here.',
}, {
  groups: {
    'brake-local': group(n => `已触发刹车：${number(n)} 个文件在本地丢失了大部分文字`, '这些改动没有发布，远端仍保留原文。其他文件照常同步。'),
    'brake-remote': group(n => `已触发刹车：${number(n)} 个文件在远端丢失了大部分文字`, '这些改动没有拉取，本地文件夹仍保留原文。其他文件照常同步。'),
    'brake-both': group(n => `已触发刹车：${number(n)} 个文件在两端都丢失了大部分文字`, '恢复会找回两端最后一次一致时的文字。'),
    'conflict': group(n => `${number(n)} 个文件需要你来决定`, '两边的内容无法自动合并。内容均未丢失。'),
    'emptied': group(n => `${number(n)} 个文件在本地被清空`, '这些改动没有发布，远端仍保留完整文件。'),
    'other': group(n => `${number(n)} 项无法同步`, '每一项都注明了原因和处理办法。'),
    'moved': group(n => `${number(n)} 个文件似乎已移动`, '在你决定之前，旧路径暂缓处理。确认移动会在各处移除旧路径，移回则移除新路径。链接不会改动。'),
    'resurrected': group(n => `${number(n)} 个已删除的文件重新出现`, '这些文件已按计划删除，但又出现了副本。副本已暂缓处理，不会扩散。'),
    'missing': group(n => `${number(n)} 个缺失的文件已暂缓处理`, '另一端仍保留这些文件。执行删除计划之前，不会删除任何内容。'),
  },
  ways: {
    restore: way('恢复', these => `恢复${these}`, these => `已恢复 ${these}。`),
    republish: way('为所有人找回', these => `找回${these}`, these => `已找回 ${these}。`),
    confirm: way('确认移动', these => `确认移动${these}`, these => `已确认移动 ${these}。`),
    moveBack: way('移回', these => `移回${these}`, these => `已移回 ${these}。`),
    keepBoth: way('两个都保留', these => `保留${these}的新旧路径`, these => `已恢复 ${these}，新路径也保留。`),
    publishLoss: way('发布删减', these => `发布${these}的删减`, these => `已采用本地版本：${these}。`),
    acceptLoss: way('接受删减', these => `接受远端对${these}的删减`, these => `已采用远端版本：${these}。`),
  },
  files: n => `${number(n)} 个文件`,
  all: n => n === 1 ? '这个文件' : `全部 ${number(n)} 个`,
  found: n => `找到的 ${number(n)} 个`,
  sure: (these, local) => local
    ? `按本地文件夹的现状发布这 ${these}？丢失的文字也会从远端消失。`
    : `按远端的现状接受这 ${these}？丢失的文字也会从本地文件夹消失，但会留作历史版本。`,
  rejected: '评审已结束，这项修改未被采纳。它仍保留在本地文件夹中，不会自动再次提交。',
  yes: '确定，删减是有意的', cancel: '取消',
  escaped: n => `刹车触发之前，另有 ${number(n)} 个文件的删减已经同步出去。`,
  rollBackEscaped: '为它们制定回滚计划',
  onlyFirst: n => `这里只列出前 ${number(n)} 项，按钮也只作用于这些文件。`,
  byHere: name => `本地修改者：${name}`,
  byThere: (name, remote) => `${remote} 上的修改者：${name}`,
  movedOn: here => here ? '在本地移动' : '在远端移动',
  planDeletion: these => these ? `为${these}制定删除计划` : '制定删除计划',
  whatWasLost: '丢失了什么', compare: '对比并解决', nothingNeeded: '没有需要处理的事项。',
});
