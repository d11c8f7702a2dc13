package tombstone

import (
	"github.com/wikisync/wikisync/backends"
	"github.com/wikisync/wikisync/internal/store/rows"
	"github.com/wikisync/wikisync/syncer/internal/journal"
)

// Spared returns the files of a record that the remote has taken in without removing them, as when a reviewer
// keeps one. Only where a record and its removals are one step does that show a choice.
func (s *Sweep) Spared(task Task) (paths []string, err error) {
	if !s.remote.Can.Atomic || !task.OnFolder || task.OnRemote || s.remote.Current(task.path()) == nil {
		return nil, nil
	}
	for _, file := range task.Deletes {
		v := s.remote.View(file.Path)
		unchanged := v.Base != nil && v.Remote != nil && v.Base.File.Rev == v.Remote.File.Rev
		if !unchanged || !v.Local.Present || s.book.Active(file.Path)[task.ID] == nil || s.remote.Hides(file.Path) {
			continue
		}
		if back, err := s.mayHaveComeBack(v.Base.File); err != nil && !journal.IsOnePaths(err) {
			return nil, err
		} else if err == nil && !back {
			paths = append(paths, file.Path)
		}
	}
	return paths, nil
}

// mayHaveComeBack reports whether a stale copy may have been pushed after the removal. Under review that too was somebody's choice.
func (s *Sweep) mayHaveComeBack(file backends.File) (bool, error) {
	if s.remote.Settings.ReviewBranch != "" {
		return false, nil
	} else if !s.remote.Listed() || s.remote.Connection.ListedSince == "" {
		return true, nil
	}
	history, err := s.remote.HistoryOrNone(backends.HistoryRequest{File: file, After: file.Version, Since: s.remote.Connection.ListedSince})
	return len(history) > 0, err
}

// Overtaken returns the files that main has got since a record took them from the folder, if that
// is a rollback or its undo and the two cancel out. Main never gets the record, so it must not stand in their way.
func (s *Sweep) Overtaken(task Task) (paths []string) {
	if task.OnFolder || !s.book.CancelsOut(task.ID, s.remote) {
		return nil
	}
	for _, file := range task.Deletes {
		if s.remote.Current(file.Path) != nil && s.book.Active(file.Path)[task.ID] != nil {
			paths = append(paths, file.Path)
		}
	}
	return paths
}

// IsOwn reports whether the plan was applied on this replica.
func (t Task) IsOwn() bool { return t.own }

// RevokeHere ends a record's hold on paths for this replica alone.
func (b *Book) RevokeHere(id string, paths []string) {
	for _, path := range paths {
		b.update(path, func(stone *rows.Grave) { stone.Revoked = append(stone.Revoked, id) })
	}
}
