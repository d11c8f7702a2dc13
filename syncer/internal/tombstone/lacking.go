package tombstone

import (
	"iter"
	"slices"

	"github.com/wikisync/wikisync/backends"
	"github.com/wikisync/wikisync/internal/base/bundlepath"
	"github.com/wikisync/wikisync/internal/format/deletion"
	"github.com/wikisync/wikisync/internal/store/rows"
	"github.com/wikisync/wikisync/syncer/internal/journal"
	"github.com/wikisync/wikisync/syncer/internal/remote"
)

// This file is for a remote that does not, or will not, have a record.

// NoticeReverts finds the records that a commit has taken away while bringing their files back.
// From then on they count as that remote's own, so its files are trusted and nothing is sent back.
func (s *Sweep) NoticeReverts(paths []string) {
	gone := slices.DeleteFunc(slices.Clone(paths), func(path string) bool {
		return !bundlepath.IsRecord(path) || !s.remote.HasBase(path) || s.remote.Current(path) != nil
	})
	reverted := slices.ContainsFunc(gone, func(path string) bool {
		content, _ := s.remote.StoredBase(path)
		record, _ := deletion.ParseRecord(path, content) // anything else deletes nothing
		return bundlepath.Within(path, bundlepath.RollbacksDir) ||
			slices.ContainsFunc(record.Deletes, func(file deletion.File) bool { return s.remote.Current(file.Path) != nil })
	})
	for i := 0; reverted && s.remote.Can.Atomic && i < len(gone); i++ {
		s.book.KeepOff(deletion.IDOf(gone[i]), s.remote.Name)
		s.remote.DropBase(gone[i], "reverted on "+s.remote.Name)
	}
}

// ReclaimRevoked makes the folder's file a new one where the remote has carried out a record, and has yet to get its
// revocation, which is among unsent. The undo came before the removal was seen, which is therefore nobody's further deletion.
func (s *Sweep) ReclaimRevoked(unsent iter.Seq[string]) {
	for path := range unsent {
		if !bundlepath.Within(path, bundlepath.RecordsDir) {
			continue
		}
		record, _ := s.book.Load(path) // a faulty one is not sent
		for _, revoked := range record.Revokes {
			movesAhead := s.remote.CanMove() && len(s.book.MovesOf(revoked.Record).Moves) > 0 // its files move before it is sent
			if s.remote.Current(deletion.RecordPath(revoked.Record)) == nil && !movesAhead {
				continue
			}
			for _, file := range revoked.Paths {
				if v := s.remote.View(file); s.hasLostBase(v, revoked.Record) && v.Local.Present && len(s.book.Active(file)) == 0 {
					s.remote.DropBase(file, Reason(revoked.Record))
				}
			}
		}
	}
}

// hasLostBase reports whether the file that was agreed on has left its path on the remote, whatever is there now. id is that of a record that removed it.
func (s *Sweep) hasLostBase(v *remote.View, id string) bool {
	switch {
	case v.Base == nil || s.remote.Unknown(v.Path):
		return false
	case v.Remote == nil || v.Base.File.Rev == "":
		return v.Remote == nil
	case s.remote.Can.Atomic: // it went in one step with the record
		return v.Remote.File.Rev != v.Base.File.Rev && slices.Index(s.book.tombstone(v.Path).Hashes[id], v.Base.Hash) == 0
	}
	return s.remote.CanMove() && !s.remote.IsSameFile(v.Base, v.Remote)
}

// DropRefusedNews gives up on the record of a move that was made on this remote, if the remote refuses it.
// It would only have saved other replicas from following the move themselves.
func (s *Sweep) DropRefusedNews(sent iter.Seq[string], outcome *journal.Outcome) {
	if len(s.Warrants) > 0 { // the records go as one, so what was refused may be another plan
		return
	}
	for path := range sent {
		if !bundlepath.Within(path, bundlepath.RecordsDir) || !outcome.Held[path].IsProblem(backends.Rejected) {
			continue
		}
		record, _ := s.book.Load(path)
		done := !slices.ContainsFunc(record.Deletes, func(file deletion.File) bool { return s.remote.Current(file.Path) != nil })
		if how := s.book.MovesOf(record.ID).How; done && (how == deletion.Observed || how == deletion.Renamed) {
			s.book.KeepOff(record.ID, s.remote.Name)
			for _, file := range []string{path, deletion.MoveListPath(record.ID)} {
				delete(outcome.Held, file)
				s.remote.ClearPending(file)
			}
		}
	}
}

// IsKept reports whether a pull-only remote has a file only because the record that deleted it cannot go there.
func (s *Sweep) IsKept(v *remote.View) bool {
	if !s.remote.Settings.PullOnly || v.Local.Present {
		return false
	}
	active := s.book.Active(v.Path)
	for id := range active {
		if s.remote.HasBase(deletion.RecordPath(id)) {
			return false
		}
	}
	return len(active) > 0
}

// RecallDeletion makes an edit of a page whose deletion was accepted from another remote a conflict with that one, and not a new page.
func (s *Sweep) RecallDeletion(v *remote.View) {
	if v.Base == nil || v.Local.Present {
		return
	}
	if from := s.remotes.Named(s.book.Source(v.Path)); from != nil && from != s.remote && from.Current(v.Path) == nil {
		content, _ := s.remote.StoredBase(v.Path)
		from.SetBase(v.Path, &rows.Entry{File: backends.File{Path: v.Path}, Hash: v.Base.Hash}, content)
	}
}

// IsForOtherRemotes reports whether path is a record that this remote lacks and is not to get.
func (s *Sweep) IsForOtherRemotes(path string) bool {
	return bundlepath.IsRecord(path) && !s.remote.HasBase(path) && s.book.StaysOff(path, s.remote)
}

// HasMovedAway reports whether a record takes a synced page elsewhere, so that nothing need be written at its path.
func (s *Sweep) HasMovedAway(v *remote.View) bool {
	to, _ := s.book.MovedTo(v.Path)
	return to != "" && v.Base != nil
}
