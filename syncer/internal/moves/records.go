package moves

import (
	"fmt"
	"maps"
	"slices"

	"github.com/wikisync/wikisync/internal/base/bundlepath"
	"github.com/wikisync/wikisync/internal/format/deletion"
	"github.com/wikisync/wikisync/internal/store/rows"
	"github.com/wikisync/wikisync/syncer/internal/decide"
	"github.com/wikisync/wikisync/syncer/internal/remote"
)

// This file says which records a run writes by itself, under moves=follow and deletions=accept, and which it revokes.

// Outlived returns the paths of which a record no longer tells the truth: the page is back
// from the remote that deleted it, or has moved back, or was lost before its move was published.
func (s *Stage) Outlived(paths []string, found Found) (back []string) {
	if s.Tombstones.Empty() || s.DryRun {
		return nil
	}
	for _, path := range paths {
		if s.Tombstones.Source(path) == s.Remote.Name && !s.Remote.HasBase(path) && s.Remote.Current(path) != nil {
			back = append(back, path)
		}
	}
	for _, move := range found.Moves {
		if !move.Guess && move.Remote == nil && s.Remote.Current(move.To) != nil && s.Follow {
			back = append(back, move.To)
		}
		if record := move.Record; move.Guess && record.To != "" && !s.Remotes.Synced(record.Path) {
			back = append(back, move.Path)
		}
	}
	for _, v := range found.Lost {
		if record := s.Due[v.Path]; record.To != "" && v.Remote != nil && !s.Remotes.Synced(record.Path) && !s.Tombstones.Names(record.To) {
			back = append(back, v.Path)
		}
	}
	return back
}

// ForgetReversed makes a page's old path new to the folder, if a record takes the page
// back there before the first move was finished. The base that is left would pass for a move by hand.
func (s *Stage) ForgetReversed() {
	for _, path := range slices.Sorted(maps.Keys(s.Due)) {
		back := s.Due[path].To
		if to, sure := s.Remote.MovedTo(back); sure && to == path && s.Remote.Current(back) != nil && !s.Remotes.Tree.Look(back).Exists() {
			s.Remote.NoteMove(back, "", false)
			s.Remote.DropBase(back, "moved to "+path)
		}
	}
}

// Unrecorded returns what no record has taken, as far as the settings let one be written:
// the moves to follow, and the remote's moves and deletions to accept.
func (s *Stage) Unrecorded(found Found) (followed, accepted []deletion.Move) {
	by := map[decide.Observed][]deletion.Move{}
	for _, v := range found.Lost {
		verdict := s.describeGone(Move{View: v}).Verdict()
		by[verdict] = append(by[verdict], deletion.Move{From: v.Path})
	}
	for _, move := range found.Moves {
		verdict := s.describeGone(move).Verdict()
		if verdict == decide.AcceptDeletion {
			move.To = "" // it was only a guess
		}
		by[verdict] = append(by[verdict], deletion.Move{From: move.Path, To: move.To})
	}
	followed, accepted = by[decide.FollowMove], by[decide.AcceptMove]
	if !s.PushOnly {
		tooMany := decide.TooManyGone(len(by[decide.AcceptDeletion]), s.Remote.Head().TooManyGone, s.Remote.Settings.MaxDeletions)
		if s.Remote.UpdateHead(func(head *rows.Head) { head.TooManyGone = tooMany }); tooMany == 0 {
			accepted = append(accepted, by[decide.AcceptDeletion]...)
		}
	}
	if s.DryRun {
		for _, gone := range slices.Concat(followed, accepted) {
			s.Deletions.Deleting[gone.From] = true
			delete(s.Outcome.Held, gone.From)
			s.Outcome.Pending.Add(gone.From, decide.Deleted)
		}
		return nil, nil
	}
	return followed, accepted
}

// describeGone describes a path that a side has lost, as it is now that the due records are carried out.
func (s *Stage) describeGone(move Move) decide.Gone {
	path, moved, chosen := move.Path, move.To != "", s.Remote.Settings
	v, waits := s.Remote.View(path), s.PutOff[path]
	if v.Base == nil || s.Deletions.Deleting[path] || moved && move.Reused() || waits && !s.DryRun || !decide.MayBePlanned(path) {
		return decide.Gone{}
	}
	if moved && v.Remote != nil && s.Tombstones.IsRolledBack(move.To) { // its record would be overruled, until the page has been published again
		return decide.Gone{}
	}
	if moved && move.Guess { // a blank file may go on a guess, since nothing goes with it
		content, stored := s.Remote.StoredBase(path)
		moved = stored && decide.IsUnwritten(path, content)
	}
	edited := v.Local.Present && v.Local.Hash != v.Base.Hash || v.Remote != nil && v.Remote.Hash != v.Base.Hash
	onAnother := s.Remotes.Any(func(on *remote.State) bool { return on.HasBase(path) && on.Current(path) != nil && on.Sees(path) })
	return decide.Gone{
		InFolder:    v.Local.Present,
		OnRemote:    v.Remote != nil,
		Elsewhere:   onAnother && len(s.Tombstones.Active(path)) == 0,
		Edited:      edited && !waits, // a dry run counts on carrying it
		Moved:       moved,
		Recorded:    move.Record.To != "" && move.Record.Publisher,
		Pulls:       !s.PushOnly,
		Pushes:      !s.PullOnly,
		Follow:      s.Follow,
		Accept:      chosen.AcceptDeletions,
		NoWriteBack: chosen.AcceptDeletions || chosen.PullOnly || chosen.ReviewBranch != "",
	}
}

// Fork tells of a new file that is a moved page over again, as an editor's stale buffer or the first release writes it.
func (s *Stage) Fork(v *remote.View, pulled bool) (notes []string) {
	for _, to := range s.Tombstones.Destinations(v.Path) {
		moved, err := s.Remotes.Tree.Content(to)
		if err != nil || len(s.Tombstones.Active(to)) > 0 || s.Remote.HasBase(to) && s.Remote.Current(to) == nil {
			continue
		}
		var content []byte // its visit names any fault
		if pulled {
			content, _ = s.Remote.RemoteContent(v)
		} else {
			content, _ = s.Remotes.Tree.Read(v.Local)
		}
		if decide.Resembles(decide.PhrasesOf(moved), decide.PhrasesOf(content)) {
			notes = append(notes, v.Path+" is back, though its page moved to "+to+"; both are kept, so merge them and delete one")
		}
	}
	return notes
}

// Recorded says that a record was written for gone.
func Recorded(id string, gone []deletion.Move) string {
	steps := make([]string, len(gone))
	for i, file := range gone {
		if steps[i] = file.From + " was deleted"; file.To != "" {
			steps[i] = file.From + " moved to " + file.To
		}
	}
	return fmt.Sprintf("%s; that is now plan %s, which wikisync undo %[2]s reverses", bundlepath.NameSome(steps), id)
}
