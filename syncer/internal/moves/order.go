package moves

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/wikisync/wikisync/backends"
	"github.com/wikisync/wikisync/internal/base/bundlepath"
	"github.com/wikisync/wikisync/internal/format/deletion"
	"github.com/wikisync/wikisync/syncer/internal/decide"
	"github.com/wikisync/wikisync/syncer/internal/publish"
	"github.com/wikisync/wikisync/syncer/internal/remote"
	"github.com/wikisync/wikisync/syncer/internal/tombstone"
)

// This file keeps the order of a move: the edit first, then the new path, and last the record.

// PostponeEdits keeps a pass that may not write to the folder from syncing an edit at its page's old path.
func (s *Stage) PostponeEdits(found []Move) {
	for _, move := range found {
		if move.Guess || !move.Edited() {
			continue
		}
		s.PutOff[move.Path] = true
		s.Outcome.Pending.Add(move.To, decide.Merged)
		if move.Here != move.There && !move.Reused() && move.Record.ID == "" {
			s.Outcome.Find(move.Path, s.Missing(move.Path, move.Here))
		}
	}
}

// Missing is the finding for a path that only one side has.
func (s *Stage) Missing(path string, inFolder bool) decide.Finding {
	finding := decide.Finding{Reason: decide.MissingLocal}
	if finding.Detail, finding.Sure = s.Remote.MovedTo(path); inFolder {
		finding.Reason, finding.TooMany = decide.MissingRemote, s.Remote.Head().TooManyGone
	}
	finding.Unpublished = bundlepath.IsMarkdown(finding.Detail) && s.Remotes.Any(func(on *remote.State) bool { return on.WouldCopy(path, finding.Detail) })
	return finding
}

// hasLanded reports whether the remote has a moved page whole, or gets it in one step with the record.
func (s *Stage) hasLanded(path string) bool {
	switch {
	case s.Remote.Hides(path):
		return true
	case s.Remote.Unknown(path) || s.isContested(path):
		return false
	case s.Remote.HasBase(path) && !s.Remote.IsPending(path):
		return true
	}
	if bundlepath.IsIndex(path) { // it may be sent only in part, or not at all
		_, refused := s.Publisher.Memory.Refused[path]
		stopped := refused || s.Outcome.Held[path].Reason != 0 || s.Remotes.Tree.Look(path).Problem != nil
		return s.Remote.Current(path) != nil || !stopped && (s.Remote.Can.Atomic || s.Uploads[path] == nil)
	}
	return s.Remote.Can.Atomic && s.Uploads[path] != nil
}

// Sort notes what the recorded moves allow and need. It returns those that the remote is
// yet to see, and the old paths that may not leave it yet.
func (s *Stage) Sort(found []Move) (moved []deletion.Move, early map[string]bool) {
	early = map[string]bool{}
	for _, move := range found {
		if move.Record.ID == "" || move.Guess {
			continue
		}
		if move.Here && !s.PutOff[move.Path] {
			s.Deletions.Moved[move.Path] = move.Local.Hash
		}
		if !move.There {
			continue
		}
		s.Needed[move.To] = true
		moved = append(moved, deletion.Move{From: move.Path, To: move.To})
		// An edited file leaves the folder first, unless that in turn waits for the record.
		early[move.Path] = !s.hasLanded(move.To) || move.Here && move.Edited() && s.Tombstones.MovesOf(move.Record.ID).How != deletion.Planned
		s.Outcome.Again = s.Outcome.Again || s.Pushes() && !s.Remote.Can.Atomic && s.Uploads[move.To] != nil
		if _, skipped := s.Outcome.Skipped[move.To]; skipped && early[move.Path] && !move.Local.Present && !s.Remote.Settings.PullOnly {
			s.Outcome.Find(move.Path, decide.Finding{Reason: decide.MissingLocal}) // no pass will publish the new path
		}
	}
	return moved, early
}

// Postpone keeps a record, and the removals that it warrants, for a later pass.
func (s *Stage) Postpone(task tombstone.Task) {
	s.Deletions.Postpone(task.ID)
	for _, path := range []string{deletion.RecordPath(task.ID), deletion.MoveListPath(task.ID)} {
		if s.Uploads[path] != nil {
			delete(s.Uploads, path)
			s.PutOff[path] = true
			s.Outcome.Pending.Add(path, decide.Pushed)
		}
	}
	for _, file := range task.Deletes {
		if v := s.Remote.View(file.Path); task.OnRemote && v.Remote != nil && !v.Local.Present && !s.Tombstones.Revoked(task.ID, file.Path) {
			s.Deletions.Deleting[file.Path] = true
		}
		if s.Deletions.Deleting[file.Path] {
			s.Remote.KeepPending(file.Path)
			s.Outcome.Pending.Add(file.Path, decide.Deleted)
		}
	}
}

// Subject returns the subject of a commit whose removals are all moves that the remote may know of, or "".
func (s *Stage) Subject(moved []deletion.Move) string {
	moved = slices.DeleteFunc(slices.Clone(moved), func(move deletion.Move) bool { return s.Uploads[move.To] == nil })
	slices.SortFunc(moved, func(a, b deletion.Move) int { return cmp.Compare(a.From, b.From) })
	switch moved = slices.Compact(moved); {
	case len(moved) == 0 || len(moved) != len(s.Deletions.Warrants):
		return ""
	case len(moved) == 1:
		return "Move " + moved[0].From + " to " + moved[0].To
	}
	return fmt.Sprintf("Move %d files", len(moved))
}

// Forerunners returns, in order, the paths that must reach the remote before a record does: the new path of each of its
// moves, whether or not this pass has found that move, and what a rollback writes, since its record tells an undo that all of it is out.
func (s *Stage) Forerunners(task tombstone.Task) (paths []string) {
	if !task.OnRemote {
		return nil
	}
	for _, move := range s.Tombstones.MovesOf(task.ID).Moves {
		if !s.mayRemove(task, move.From) {
			continue
		}
		to := s.lastPath(move.To)
		// Only its visit shows whether an index that the remote lacks is to be sent.
		mayBeDue := bundlepath.IsIndex(to) && s.Remote.Current(to) == nil && !s.Remote.Hides(to)
		if (s.Remotes.Tree.Look(to).Exists() || s.isOnItsWay(to)) && (mayBeDue || !s.hasLanded(to)) {
			paths = append(paths, to)
		}
	}
	if s.Proposes() || s.Uploads[deletion.RecordPath(task.ID)] == nil {
		return bundlepath.Sorted(paths)
	}
	for _, change := range s.Tombstones.RollbackOf(task.ID).Changes {
		unsent := !change.After.Hash.IsZero() && remote.SideOf(s.Remote.Base(change.Path)).Hash != change.After.Hash
		stays := s.Remotes.Tree.Look(change.Path).Present && len(s.Tombstones.Active(change.Path)) == 0
		if unsent && stays && (!s.Remote.Can.Atomic || publish.RankOf(change.Path) != publish.Listings) {
			paths = append(paths, change.Path)
		}
	}
	return bundlepath.Sorted(paths)
}

// mayRemove reports whether the remote has, or may have, a file at path that a task takes away.
func (s *Stage) mayRemove(task tombstone.Task, path string) bool {
	v := s.Remote.View(path)
	isAnother := v.Remote != nil && v.Local.Present && !task.OnFolder && !s.Deletions.Deleting[path]
	return (v.Remote != nil || s.Remote.Unknown(path)) && !isAnother && !s.Tombstones.Revoked(task.ID, path)
}

// isOnItsWay reports whether the folder has yet to pull path from another remote.
func (s *Stage) isOnItsWay(path string) bool {
	return !s.Remotes.Tree.Look(path).Exists() && s.Remote.Current(path) == nil && len(s.Tombstones.Active(path)) == 0 && s.Remotes.Any(func(on *remote.State) bool {
		return on.Current(path) != nil && !on.HasBase(path) && !on.Settings.PushOnly && on.Sees(path)
	})
}

// lastPath follows a page that has left path through its later moves, until the folder or the remote has it.
func (s *Stage) lastPath(path string) string {
	for seen := (map[string]bool{}); !seen[path] && !s.Remotes.Tree.Look(path).Exists() && s.Remote.Current(path) == nil; {
		seen[path] = true
		if next, _ := s.Tombstones.MovedTo(path); next != "" {
			path = next
		}
	}
	return path
}

// Waits reports whether a record is too early for the remote, once its forerunners have been visited. It spares the files whose edit has yet to follow them.
func (s *Stage) Waits(task tombstone.Task, forerunners []string, early map[string]bool) bool {
	waits := !s.Remote.Can.Atomic && slices.ContainsFunc(forerunners, func(path string) bool { return s.Uploads[path] != nil })
	s.Outcome.Again = s.Outcome.Again || waits && s.Pushes()
	for _, path := range forerunners {
		// An old path waits for whatever holds the new one. A rollback waits for what a later pass may send, also once a
		// person has resolved it: a page that landed after the record could land after the undo.
		held := s.Outcome.Held[path]
		_, putOff := s.Outcome.Pending[path]
		delayed := held.Reason.IsResolvable() || held.IsProblem(backends.Rejected) || held.IsProblem(backends.Unreadable) || putOff && s.Uploads[path] == nil
		outOfReach := held.Reason != 0 || s.Remote.Unknown(path) || s.Blocked.Covers(path) || s.Remotes.Tree.Look(path).Unreadable() || s.isOnItsWay(path) || s.isContested(path)
		s.Needed[path], waits = true, waits || delayed || outOfReach && len(s.Tombstones.MovesOf(task.ID).Moves) > 0
	}
	for _, file := range task.Deletes {
		if s.PutOff[file.Path] {
			s.Deletions.Spare(task.ID, file.Path)
		}
		waits = waits || s.PutOff[file.Path] || early[file.Path]
	}
	return waits
}
