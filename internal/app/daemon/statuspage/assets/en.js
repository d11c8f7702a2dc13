// @ts-nocheck
// Every key here is in zh.js too.

const count = (n, one, many = `${one}s`) => `${n.toLocaleString('en')} ${n === 1 ? one : many}`;

export default {
  language: 'en', otherLanguage: {tag: 'zh', name: '中文'},
  live: 'Live', offline: 'Not connected', loading: 'Loading…', dismiss: 'Dismiss', retry: 'Try again',
  outdated: 'The daemon does not answer, so this may be out of date. Trying again…',
  signIn: {
    title: 'Sign in', how: 'Run this on the machine that syncs your wikis, and open the link that it prints.',
    or: 'Or enter the token from the config file', submit: 'Sign in', refused: 'That link or token is wrong, or has expired.',
  },

  bundles: 'Bundles', bundle: 'Bundle', state: 'State', lastSuccess: 'Last success', nextRun: 'Next run',
  allWell: n => n === 1 ? 'Your bundle is in sync' : `All ${n} bundles are in sync`,
  needYou: (n, all) => `${n} of ${count(all, 'bundle')} ${n === 1 ? 'needs' : 'need'} you`,
  catchingUp: 'Catching up', noBundles: 'No bundles yet', addOne: 'Add one, and it appears here:',
  configError: 'The config file is not in force',
  states: {synced: 'In sync', pending: 'Catching up', attention: 'Needs attention', failed: 'Not syncing'},
  never: 'Never', justNow: 'Just now', soon: 'Any moment', running: 'Running…',
  syncNow: 'Sync now', syncing: 'Syncing…', working: 'Working…',
  synced: (name, n, held) => `${name}: ${n ? `synced ${count(n, 'change')}` : `nothing ${held ? 'else' : 'new'} to sync`}.${held ? ` ${count(held, 'item still needs', 'items still need')} you.` : ''}`,
  stillSyncing: name => `${name}: still syncing.`, about: (name, text) => `${name}: ${text}`,

  interval: 'Runs every', failingSince: 'Runs began to fail', watchProblem: 'Edits are noticed late',
  events: 'Feishu events', connected: 'Connected', onlyPolled: 'Not connected; polling',
  calls: 'Feishu calls in 24 h', callsOf: (used, budget) => `${used} of ${budget}`,
  budgetNote: 'The budget is this bundle’s share of poll_budget. It paces the checks for changes; edits and “Sync now” are never held back.',
  stretched: ' Runs are spaced out to stay within it.',
  attention: 'Needs attention', nothingNeeded: 'Nothing needs you here.', more: n => `and ${n.toLocaleString('en')} more`,
  kinds: {
    'conflict': ['Conflict', 'Both sides changed this file in ways that do not merge. Nothing is lost.'],
    'emptied': ['Emptied', 'It has lost most of its content here. The remote keeps the full file.'],
    'destructive': ['Would destroy something'],
    'missing-local': ['Missing here', 'It is gone from the local folder. The remote keeps it.'],
    'missing-remote': ['Missing on the remote', 'It is gone from the remote. The local folder keeps it.'],
    'resurrected': ['Deleted, but back', 'A plan deleted it, but a copy has appeared. Restoring keeps that copy.'],
    'unreadable': ['Unreadable'], 'too-large': ['Too large'], 'bad-name': ['Unusable name'], 'duplicate': ['Duplicate name'],
    'rejected': ['Refused by the remote'], 'remote-rewritten': ['Remote history rewritten'], 'paused': ['Paused'],
  },
  movedTo: 'It seems to have moved to ', compare: 'Compare and settle', restore: 'Restore', restoreAll: 'Restore all held files',
  brakeOn: 'The brake is on',
  braked: 'It has lost most of its text on one side, and is held with the others.',
  restored: 'Restored.',
  heldNote: n => `${count(n, 'missing file is', 'missing files are')} held. Nothing is deleted until you apply a plan.`,
  plan: {
    download: 'Download deletion plan', title: n => `This plan would delete ${count(n, 'file')}`,
    breaks: 'breaks links in ', next: time => `Nothing has been deleted. To go ahead, put the file on the machine that syncs, and run this before ${time}:`,
  },
  runs: 'Recent runs', noRuns: 'No run has finished since the daemon started.', noChanges: 'No changes',
  inARow: n => `${n} runs in a row`, callCount: n => count(n, 'call'), fileCount: n => count(n, 'file'),
  actions: {push: 'sent', pull: 'received', merge: 'merged', index: 'indexed', delete: 'deleted', resolve: 'settled', restore: 'restored'},
  moved: (action, n) => `${n.toLocaleString('en')} ${action}`,
  history: 'Change history', showHistory: 'Show change history', noHistory: 'No changes are on record.',

  conflict: {
    local: 'Local folder', remote: name => `Remote (${name})`, download: 'Download', nothing: '(nothing here)',
    intro: {conflict: 'Both sides changed this file. Look at the marked lines, then choose what everyone should get.',
      destructive: 'Publishing the local text would destroy a comment, or a block that cannot be made again. Choose what everyone should get.',
      emptied: 'This file has lost most of its content on one side. Choose what everyone should get.'},
    by: {local: 'Changed only in the local folder', remote: 'Changed only on the remote', both: 'Changed on both sides'},
    unchanged: n => `Show ${count(n, 'unchanged line')}`, onlyLayout: 'The two differ only in line endings or a byte order mark.',
    obstacles: {
      binary: 'This is not a text file. Download both versions to compare them.',
      large: 'This file is too large to show here. Download both versions to compare them.',
      encoding: 'A browser would damage this file’s encoding or line endings. Download both versions to compare them.',
    },
    question: 'What should everyone get?',
    ways: {
      local: ['The local version', 'Keep the whole file as it is in the local folder.'],
      remote: ['The remote version', 'Keep the whole file as it is on the remote.'],
      edit: ['Combine or edit', 'Choose for each difference, then adjust the text.'],
    },
    keep: 'Keep', picks: {local: 'Local', remote: 'Remote', both: 'Both'}, result: 'Result',
    edited: 'You have edited the text, so the choices above no longer change it.', discard: 'Discard my edits',
    save: 'Save and sync', saved: 'Settled.', kept: 'What you replace is kept as a saved version.',
    chooseFirst: 'Choose a version first.', empty: 'The text is empty. A file is deleted only through a plan.',
    changed: 'The file changed while you were looking, so nothing was saved. This is how it is now; any text you typed is still below.',
    gone: 'This file is no longer in conflict.', yourText: 'Your text, which was not saved',
  },

  // troubles are why a run failed, and failures why a request did, where that differs.
  failures: {'offline': 'The daemon does not answer', 'not-found': 'That is no longer there', 'refused': 'That cannot be done yet', 'error': 'That did not work'},
  troubles: {
    'unreachable': 'The remote cannot be reached', 'timeout': 'The remote took too long',
    'auth': 'The remote refused the credentials', 'quota': 'Feishu’s quota is used up', 'disk-full': 'The disk is full',
    'paused': 'Syncing is paused', 'remote-rewritten': 'The remote’s history was rewritten', 'overdue': 'A run is overdue',
    'not-found': 'The remote was not found', 'contended': 'The remote is busy', 'error': 'The run failed',
  },
  next: 'Next: ',
};
