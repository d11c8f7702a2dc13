package moves

import (
	"bytes"
	"cmp"
	"errors"
	"slices"

	"github.com/wikisync/wikisync/backends"
	"github.com/wikisync/wikisync/internal/base/bundlepath"
	"github.com/wikisync/wikisync/internal/base/fault"
	"github.com/wikisync/wikisync/internal/format/deletion"
	"github.com/wikisync/wikisync/internal/format/okf"
	"github.com/wikisync/wikisync/syncer/internal/index"
	"github.com/wikisync/wikisync/syncer/internal/journal"
	"github.com/wikisync/wikisync/syncer/internal/remote"
)

// This file finds the files from other remotes that this one's history shows deleted.
// Each gets the base that it would have, had the folder been here to see it go.

// Past is the remote's answer about Paths.
type Past struct {
	Paths   []string
	deleted map[string]deletion.Past
	failure error
}

// AskPast asks the remote's history about the candidates that may be such files.
func (s *Stage) AskPast(candidates []string) (past Past, err error) {
	if len(s.Remotes.All) < 2 || !s.Remote.KnowsDeleted() {
		return past, nil
	}
	movedTo := map[string]bool{}
	for _, record := range s.Due {
		movedTo[record.To] = true
	}
	paths := slices.DeleteFunc(slices.Clone(candidates), func(path string) bool { return movedTo[path] || !s.mayBeDeletedCopy(path) })
	if len(paths) == 0 || s.Lens().Readmits(paths) {
		return past, nil
	}
	deleted, failure := s.Remote.AskDeleted(paths)
	if errors.Is(failure, remote.ErrLeft) || s.Context.Err() != nil || fault.IsDiskFull(failure) {
		return past, cmp.Or(failure, s.Context.Err())
	}
	return Past{paths, deleted, failure}, nil
}

// Recall gives path its base, if the answer shows it deleted. A path that it fails on is put off.
func (s *Stage) Recall(path string, past Past) (deleted bool, err error) {
	if had, ok := past.deleted[path]; ok {
		deleted, err = s.recall(path, had)
	} else if past.failure != nil {
		// As a refused page it stays out of the indexes too, and is not asked about again in this command.
		s.Publisher.Memory.Refused[path], _ = journal.FindingOf(&backends.Problem{
			Path: path, Kind: backends.Unreadable, Hint: "sync again once the remote gives its history",
			Message: "not published, since the history that would show whether it was deleted cannot be read: " + past.failure.Error(),
		})
		err = s.Publisher.Memory.Refused[path]
	}
	if err != nil {
		s.Remote.KeepPending(path)
		s.PutOff[path] = true
		delete(s.Uploads, path)
	}
	return deleted, err
}

// RecallIndexes lets the derived index of a folder go with the last of its pages, whatever it has come to hold on the other remote.
func (s *Stage) RecallIndexes(paths, candidates []string) {
	if len(paths) == 0 {
		return
	}
	inUse := map[string]bool{}
	for _, path := range candidates {
		for dir := range bundlepath.Above(path) {
			inUse[dir] = inUse[dir] || !bundlepath.IsIndex(path) && !s.Remote.HasBase(path) && s.Remotes.Tree.Look(path).Present
		}
	}
	for _, path := range paths {
		dir := bundlepath.Dir(path)
		if !bundlepath.IsIndex(path) || dir == "" || inUse[dir] || s.Remote.HasAny(dir) || !s.Remote.DeletedBefore(dir) {
			continue
		}
		if content, _ := s.Remotes.Tree.Content(path); s.Remotes.File(path).IsListing(content) {
			s.Remote.BaseOnDeleted(path)
		}
	}
}

// mayBeDeletedCopy reports whether path is new to this remote, is known from another, and has not been asked back by a person.
func (s *Stage) mayBeDeletedCopy(path string) bool {
	if s.Remote.HasBase(path) || bundlepath.IsRecord(path) || !s.Remotes.Synced(path) {
		return false
	}
	row, local := s.Remote.Row(path), s.Remotes.Tree.Look(path)
	revoked := s.Tombstones.Names(path) && len(s.Tombstones.Active(path)) == 0
	to, _ := s.Tombstones.MovedTo(path)
	movedBack := to != "" && s.Remote.HasBase(to) && !s.Remotes.Tree.Look(to).Exists()
	_, refused := s.Publisher.Memory.Refused[path]
	return row.Entry == nil && !refused && local.Present && row.Approved != local.Hash && !revoked && !movedBack &&
		!s.Publisher.IsOpen(path) && !s.Remote.Unknown(path) && !s.Remote.Ignores(local)
}

func (s *Stage) recall(path string, past deletion.Past) (deleted bool, err error) {
	content, err := s.Remotes.Tree.Content(path)
	if err != nil || !hadInAnyForm(past, content) {
		return false, err
	}
	// An index that came with the file still lists it.
	for dir := range bundlepath.Above(path) {
		if v := s.Remote.View(bundlepath.Join(dir, index.Name)); v.Local.Present && v.Local.Hash != remote.SideOf(v.Remote).Hash {
			s.Indexer.Owe(s.Remote, path)
		}
	}
	s.Remote.BaseOnDeleted(path)
	if past.MovedTo != "" && s.Remote.Current(past.MovedTo) != nil {
		s.Remote.NoteMove(path, past.MovedTo, false)
	}
	delete(s.Uploads, path)
	return true, nil
}

func hadInAnyForm(past deletion.Past, content []byte) bool {
	if had := past.Had(content); had || okf.IsBinary(content) {
		return had
	}
	lf := bytes.ReplaceAll(content, []byte("\r\n"), []byte("\n"))
	return past.Had(lf) || past.Had(bytes.ReplaceAll(lf, []byte("\n"), []byte("\r\n")))
}
