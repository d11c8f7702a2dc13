package remote

import (
	"github.com/wikisync/wikisync/backends"
	"github.com/wikisync/wikisync/internal/base/bundlepath"
	"github.com/wikisync/wikisync/internal/base/workcopy"
	"github.com/wikisync/wikisync/internal/store/rows"
	"github.com/wikisync/wikisync/internal/store/worktree"
	"github.com/wikisync/wikisync/syncer/internal/decide"
	"github.com/wikisync/wikisync/syncer/internal/journal"
)

// This file is for a folder that is also a clone of the remote, in which git
// moves files and ancestors too.

// idle returns the connection's backend, or nil while it must be left alone.
func (s *State) idle() backends.Backend {
	if s.awaitBatch(); s.Connection == nil || s.Connection.Busy() {
		return nil
	}
	return s.Connection.backend
}

// forQuestions returns a backend for what needs neither the network nor its cache. Only a clone's is never nil.
func (s *State) forQuestions() (backends.Backend, error) {
	if backend := s.idle(); backend != nil || !s.IsClone {
		return backend, nil
	}
	return s.spare()
}

// Meter returns the backend's, if its calls are rationed.
func (s *State) Meter() backends.Meter {
	meter, _ := s.idle().(backends.Meter)
	return meter
}

// Paused says why the folder must not be synced now, or returns nil.
func (s *State) Paused() (*backends.Problem, error) {
	backend, err := s.forQuestions()
	if clone, ok := backend.(backends.Checkout); ok {
		var pause backends.Problem
		if pause.Message, pause.Hint, err = clone.Paused(); pause.Message != "" {
			return &pause, err
		}
	}
	return nil, err
}

// listedClone returns the clone if its history can be asked about, or nil.
func (s *State) listedClone() backends.Checkout {
	if clone, ok := s.idle().(backends.Checkout); ok && s.Listed() {
		return clone
	}
	return nil
}

// ApplyCloneRules gives the folder a clone's ignore patterns, and its spelling of new names.
func (s *State) ApplyCloneRules() error {
	backend, err := s.forQuestions()
	clone, ok := backend.(backends.Checkout)
	if !ok {
		return err
	}
	patterns, err := clone.Excludes()
	s.tree.Exclude(patterns)
	s.tree.SpellLike(s.spelling)
	return err
}

func (s *State) spelling(path string) string {
	if tree, ok := s.idle().(worktree.Remote); ok {
		return tree.Spelling(s.Head().Cursor, path)
	}
	return bundlepath.Base(path)
}

// Withheld says why git would not make a push as wikisync does, or has no Message.
func (s *State) Withheld() workcopy.Advice {
	if advisor, ok := s.idle().(workcopy.Advisor); ok {
		return advisor.Withheld()
	}
	return workcopy.Advice{}
}

// Advice returns the backend's notes on the run, and the default branch if its own has gone.
func (s *State) Advice() (notes []string, successor string) {
	if advisor, ok := s.idle().(workcopy.Advisor); ok {
		return advisor.Notes(), advisor.Successor()
	}
	return nil, ""
}

// tracks reports whether git has path, so that no ignore rule applies to it.
func (s *State) tracks(path string) bool {
	if clone := s.listedClone(); clone != nil && clone.Tracks(path) {
		return true
	}
	return s.IsClone && s.tree.Tracks(path)
}

// recordedMode is the mode of a file on a disk that cannot show it: what git has
// staged, unless that is only left over from a commit that the folder is ahead of.
func (s *State) recordedMode(path string, base *rows.Entry) backends.Mode {
	staged, tracked := s.tree.StagedMode(path)
	if base == nil || base.File.Mode == staged {
		return staged
	}
	if clone := s.listedClone(); tracked && clone != nil {
		if _, shared := clone.Committed(path); shared != nil && shared.Mode != staged {
			return staged
		}
	}
	return base.File.Mode
}

// MovedBases returns the paths whose base git has taken away, and the files that it has made bases.
// A held path keeps its base, or a `git pull` would hide the question. A conflict
// is one to git too, so the user has settled it, unless git left the file alone.
func (s *State) MovedBases(baseline *backends.Baseline) (gone []string, files []backends.File) {
	follower, canTell := s.idle().(workcopy.Follower)
	moves := func(path string) bool {
		settledWithGit := canTell && s.Row(path).Conflict && follower.Merged(path)
		return settledWithGit || !s.heldOrConflicted(path)
	}
	for _, path := range baseline.Gone {
		if s.HasBase(path) && moves(path) {
			gone = append(gone, path)
		}
	}
	for _, file := range baseline.Files {
		if withNameChecked(file).Problem == nil && revOf(s.Base(file.Path)) != file.Rev && moves(file.Path) {
			files = append(files, file)
		}
	}
	return gone, files
}

func revOf(entry *rows.Entry) string {
	if entry == nil {
		return ""
	}
	return entry.File.Rev
}

func (s *State) heldOrConflicted(path string) bool {
	row := s.Row(path)
	goneFromRemote := row.Entry == nil && s.HasBase(path)
	return row.Conflict || goneFromRemote
}

// BaseOnRemote makes a remote file the base. One that cannot be read changes nothing.
func (s *State) BaseOnRemote(file backends.File) error {
	entry, content, err := s.fetch(file)
	s.Release(file.Path)
	if err == nil {
		s.SetBase(file.Path, entry, content)
	} else if !journal.IsOnePaths(err) {
		return err
	}
	return nil
}

// BaseOnLocal makes the folder's file the base, so that only the remote seems to have changed.
func (s *State) BaseOnLocal(path string) {
	local := s.tree.Look(path)
	content, _ := s.tree.Read(local) // without it a later merge is a conflict, which is safe
	file := backends.File{Path: path, Mode: s.LocalSide(local, nil).Mode}
	s.SetBase(path, &rows.Entry{File: file, Hash: local.Hash, Concept: local.Concept}, content)
}

// NoticeRewind keeps `git reset --hard` or `git stash` from undoing what others
// wrote. While a clone's branch is behind the folder, those put back files that
// descend from its old commit, so the base goes back too. It reports whether the
// file is one that the user's commits never touched.
func (s *State) NoticeRewind(v *View, row rows.Open) (untouched bool, err error) {
	clone, hash := s.listedClone(), v.Local.Hash
	approved := v.Local.Present && hash == row.Approved
	if clone == nil || approved || hash == SideOf(v.Base).Hash || hash == SideOf(v.Remote).Hash {
		return false, nil
	}
	follower, stages := clone.(workcopy.Follower)
	if stages && follower.Staged(v.Path) {
		return false, nil // those commands would have put back the index too
	}
	own, shared := clone.Committed(v.Path)
	if !v.Local.Present {
		// Git removes a file that is staged and in no commit.
		if stages && own == nil && shared == nil && v.Base != nil && !clone.Tracks(v.Path) {
			s.DropBase(v.Path, "removed by Git")
			v.Base = nil
		}
		return false, nil
	}
	sharedRev := ""
	if shared != nil {
		sharedRev = shared.Rev
	}
	level := (shared == nil) == (v.Base == nil) && sharedRev == revOf(v.Base)
	if own == nil || level {
		return false, nil
	}
	if untouched = own.Rev == sharedRev; !untouched && s.heldOrConflicted(v.Path) {
		return false, nil
	}
	if committed, _, err := s.fetch(*own); err != nil || committed.Hash != hash {
		return false, err
	}
	if s.SaveBase(v.Path, "replaced by Git"); shared == nil {
		s.SetBase(v.Path, nil, nil)
	} else {
		err = s.BaseOnRemote(*shared)
	}
	v.Base = s.Base(v.Path)
	return untouched, err
}

// IsBehind reports whether the folder has yet to take in the remote's change to some file, after a pass with that outcome.
func (s *State) IsBehind(outcome *journal.Outcome) bool {
	for _, action := range outcome.Pending {
		if action == decide.Pulled || action == decide.Merged {
			return true
		}
	}
	for _, path := range s.PendingPaths() {
		if outcome.Held[path].Brake.Here { // the clone's own commits may have the loss
			return true
		}
		v := s.View(path)
		readable := v.Remote != nil && v.Remote.File.Problem == nil
		known := v.Base != nil || v.Local.Exists()
		if readable && known && SideOf(v.Remote) != SideOf(v.Base) {
			return true
		}
	}
	return len(outcome.HeldWithin([]string{""}, decide.Reason.IsConflict)) > 0
}

// AdvanceClone moves the clone's branch up to the remote. A branch never passes
// a change that the folder lacks, or the user's next commit would undo it.
func (s *State) AdvanceClone(behind func() bool) (note string, err error) {
	switch clone := s.listedClone().(type) {
	case workcopy.Follower:
		return clone.Follow(s.ctx, s.Head().Cursor, s.taken, s.Settings.ReviewBranch != "")
	case backends.Checkout:
		if !behind() {
			return clone.Advance(s.ctx, s.Head().Cursor)
		}
	}
	return "", nil
}

// taken returns the remote's revision from which the folder's file descends, or "".
// A change that no pass has looked at may be git putting back an older file.
func (s *State) taken(path string) string {
	base := s.Base(path)
	cutDown := s.Filtered() && (IsListingName(path) || bundlepath.IsRecord(path) || s.Hides(path))
	if base != nil && !cutDown && !s.IsPending(path) && s.tree.Look(path).Hash != base.Hash {
		return ""
	}
	return revOf(base)
}
