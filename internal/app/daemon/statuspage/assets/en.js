// @ts-nocheck
// Every key here is in zh.js too.

const count = (n, one, many = `${one}s`) => `${n.toLocaleString('en')} ${n === 1 ? one : many}`;

export default {
  language: 'en', otherLanguage: {tag: 'zh', name: '中文'},
  live: 'Live', offline: 'Not connected', loading: 'Loading…', dismiss: 'Dismiss',
  retrying: 'Trying again…', slow: 'This is taking a while: it may be waiting for a remote, or for a run. It gives up within 15 seconds.',
  outdated: 'The daemon does not answer, so this may be out of date. Trying again…',
  signIn: {
    title: 'Sign in', how: 'Run this on the machine that syncs your wikis, and open the link that it prints.',
    or: 'Or paste that link here, or the token from the config file', submit: 'Sign in', refused: 'That link or token is wrong, or has expired.',
    ended: 'The daemon was restarted, or its token was replaced, so this tab is signed out.', dropped: 'What you last asked for was not done.',
    returns: 'Open a new link in any tab, and this one goes on where it was.',
    textKept: 'The text that you typed is kept. Open a new link in any tab, and this one goes on where it was.',
  },

  bundles: 'Bundles', bundle: 'Bundle', state: 'State', lastSuccess: 'Last success', nextRun: 'Next run',
  allWell: n => n === 1 ? 'Your bundle is in sync' : `All ${n} bundles are in sync`,
  needYou: (n, all) => `${n} of ${count(all, 'bundle')} ${n === 1 ? 'needs' : 'need'} you`,
  catchingUp: 'Catching up', awaitingReview: 'Waiting for review', noBundles: 'No bundles yet', addOne: 'Add one, and it appears here:',
  configError: 'The config file is not in force',
  states: {synced: 'In sync', pending: 'Catching up', attention: 'Needs attention', failed: 'Not syncing', paused: 'Paused', review: 'In review'},
  never: 'Never', justNow: 'Just now', soon: 'Any moment', running: 'Running…', whenResumed: 'Once resumed',
  waitingFor: remotes => `No answer yet from remote ${remotes.join(', ')}.`,
  syncNow: 'Sync now', syncing: 'Syncing…', working: 'Working…',
  synced: (name, n, held) => `${name}: ${n ? `synced ${count(n, 'change')}` : `nothing ${held ? 'else' : 'new'} to sync`}.${held ? ` ${count(held, 'item still needs', 'items still need')} you.` : ''}`,
  stillSyncing: name => `${name}: still syncing.`, about: (name, text) => `${name}: ${text}`,

  interval: 'Runs every', failingSince: 'Runs began to fail', watchProblem: 'Edits are noticed late',
  events: 'Feishu events', connected: 'Connected', onlyPolled: 'Not connected; polling',
  calls: 'Feishu calls in 24 h', callsOf: (used, budget) => `${used} of ${budget}`,
  budgetNote: 'The budget is this bundle’s share of poll_budget. It paces the checks for changes; edits and “Sync now” are never held back.',
  stretched: ' Runs are spaced out to stay within it.',
  attention: 'Needs attention', more: n => `and ${n.toLocaleString('en')} more`,
  kinds: {
    'conflict': 'Conflict',
    'emptied': 'Emptied',
    'destructive': 'Would destroy something',
    'missing-local': 'Missing here',
    'missing-remote': 'Missing on the remote',
    'resurrected': 'Deleted, but back',
    'unreadable': 'Unreadable', 'too-large': 'Too large', 'bad-name': 'Unusable name', 'duplicate': 'Duplicate name',
    'rejected': 'Refused by the remote', 'remote-rewritten': 'Remote history rewritten', 'paused': 'Paused',
    'rejected-proposal': 'Rejected in review',
  },

  conflict: {
    local: 'Local folder', remote: name => `Remote (${name})`, download: 'Download', nothing: '(nothing here)',
    noFile: 'No file', author: 'Last changed by ',
    intro: {conflict: 'Both sides changed this file. Look at the marked words, then choose what everyone should get.',
      destructive: 'Publishing the local text would destroy a comment, or a block that cannot be made again. Choose what everyone should get.',
      rejected: 'This change was proposed, and the review ended without it.',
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
      edit: ['Combine or edit', 'All that merges is merged. Choose where the two clash, then adjust the text.'],
    },
    afterRejection: {local: ['Offer it again', 'Propose the local version once more.'], remote: ['Give it up', 'Take the text of the main branch.']},
    keep: 'Keep', picks: {local: 'Local', remote: 'Remote', both: 'Both'}, result: 'Result',
    edited: 'You have edited the text, so the choices above no longer change it.', discard: 'Discard my edits',
    save: 'Save and sync', saved: 'Settled.', kept: 'What you replace is kept as a saved version.',
    gaveUp: 'Gave up the proposal. The file has the main branch’s text again.',
    narrowed: 'Both columns now include every change that merges, from either side. They differ only where the sides clash.',
    notSaved: why => `Nothing was saved.${why ? ` ${why}.` : ''}`,
    refusals: {
      'choose': 'Choose a version first.', 'empty': 'The text is empty. A file is deleted only through a plan.',
      'offline': 'The daemon did not answer your last Save. Your choice is still here; save again.',
      'signed-out': 'Nothing was saved, since this tab was signed out. Save again.',
    },
    news: {
      changed: 'The file changed while you were looking, so nothing was saved. This is how it is now.',
      carried: 'The file changed after you began to type, so nothing was saved. Those changes are now merged into your text: check it, then save.',
      clashed: 'The file changed after you began to type, so nothing was saved. Some changes clash with your text, which now has both versions of them: check it, then save.',
    },
    gone: 'This file is no longer in conflict.', yourText: 'Your earlier text, which was not saved',
    carry: 'Merge it into the result', forget: 'Discard it',
  },

  // troubles are why a run failed, and failures why a request did, where that differs.
  failures: {
    'offline': 'The daemon does not answer', 'not-found': 'That is no longer there', 'no-remote': 'The remote was not found',
    'refused': 'That cannot be done', 'error': 'That did not work',
  },
  troubles: {
    'unreachable': 'The remote cannot be reached', 'timeout': 'The remote took too long',
    'auth': 'The remote refused the credentials', 'quota': 'Feishu’s quota is used up', 'disk-full': 'The disk is full',
    'paused': 'Syncing is paused', 'folder': 'The folder is missing, or not fit to sync',
    'remote-rewritten': 'The remote’s history was rewritten', 'overdue': 'A run is overdue',
    'not-found': 'The remote was not found', 'contended': 'The remote is busy',
    'waiting': 'The remote has not answered yet', 'rejected': 'The remote refused a change',
    'not-offered': 'A change that was refused earlier was not offered again', 'error': 'The run failed',
  },
  next: 'Next: ',
};
