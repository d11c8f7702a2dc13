package remote

import (
	"cmp"
	"slices"
	"strings"

	"github.com/wikisync/wikisync/backends"
	"github.com/wikisync/wikisync/internal/base/bundlepath"
	"github.com/wikisync/wikisync/internal/store/folder"
	"github.com/wikisync/wikisync/internal/store/rows"
	"github.com/wikisync/wikisync/syncer/internal/decide"
)

// Absorb makes every path that a listing shows to have changed pending, and
// moves the cursor. Both go in one commit, so a crash cannot drop a remote change.
func (s *State) Absorb(listing backends.Listing) {
	files, byPath := listing.Files, func(a, b backends.File) int { return strings.Compare(a.Path, b.Path) }
	if len(listing.Unknown) > 0 || !slices.IsSortedFunc(files, byPath) {
		files = slices.Clone(files)
		for _, unknown := range listing.Unknown {
			files = append(files, backends.File{Path: unknown.Path, Problem: &unknown})
		}
		slices.SortStableFunc(files, byPath)
	}
	gone := listing.Gone
	if listing.Full {
		gone = s.unlisted(files)
	}
	for _, path := range gone {
		if s.Current(rowKey(path)) != nil {
			s.SetCurrent(rowKey(path), nil)
		}
	}
	for _, file := range files {
		file = withNameChecked(file)
		if known := s.Current(file.Path); known == nil || !unchanged(known.File, file) {
			s.SetCurrent(file.Path, &rows.Entry{File: file})
		}
	}
	if !s.Connection.Listed {
		s.Connection.ListedSince = s.Head().Cursor
	}
	s.Connection.Listed, s.Connection.Unpublished = true, listing.Unpublished
	s.UpdateHead(func(head *rows.Head) { head.Cursor, head.Rewritten = listing.Cursor, false })
}

// Listed reports whether the remote has been looked at in this command.
func (s *State) Listed() bool { return !s.Offline && s.Connection.Listed }

func unchanged(known, listed backends.File) bool {
	sure := !known.Unsure && !listed.Unsure && known.Problem == nil && listed.Problem == nil
	return sure && known.Rev == listed.Rev && known.Mode == listed.Mode
}

// unlisted returns the known paths that a full, sorted listing shows to be gone. One
// beneath a path with a problem is unknown, not absent.
func (s *State) unlisted(files []backends.File) (gone []string) {
	unknown := bundlepath.Set{}
	for _, file := range files {
		if file.Problem != nil {
			unknown[file.Path] = true
		}
	}
	for _, path := range slices.Concat(s.SyncedPaths(), s.PendingPaths(), s.tables.Unseen.Keys()) {
		_, listed := slices.BinarySearchFunc(files, path, func(file backends.File, path string) int { return strings.Compare(rowKey(file.Path), path) })
		if !listed && !unknown.Covers(path) {
			gone = append(gone, path)
		}
	}
	return gone
}

// rowKey cuts a path that no folder could hold down to one that the ledger can.
func rowKey(path string) string { return path[:min(len(path), bundlepath.MaxLength+1)] }

// withNameChecked keeps a remote from naming anything outside the bundle, whatever its backend lets through.
func withNameChecked(file backends.File) backends.File {
	file.Path = rowKey(file.Path)
	if err := bundlepath.Check(file.Path); err != nil && file.Problem == nil {
		file.Problem = &backends.Problem{Path: file.Path, Kind: backends.BadName, Message: err.Error(), Hint: "rename or remove it on the remote"}
		if bundlepath.Reserved(file.Path) {
			file.Problem.Kind = backends.Skipped
		}
	}
	return file
}

// LocalChanges returns, in no order, the scanned paths in sight at which the folder differs from the base.
func (s *State) LocalChanges() (paths []string) {
	known := s.tree.Matcher()
	for _, root := range s.tree.Scope {
		for path, base := range s.tables.Agreed.Skim(root) {
			if entry := known.Match(path); entry == nil || base.File.Unsure || s.LocalSide(entry, &base) != SideOf(&base) {
				paths = append(paths, string(path))
			}
		}
	}
	for path, entry := range known.Unmatched() {
		if entry.Exists() && (!entry.Ignored || s.tracks(path)) {
			paths = append(paths, path)
		}
	}
	return slices.DeleteFunc(paths, s.LeavesOut)
}

// LocalSide describes a local file, leaving out a difference of mode that the disk or the remote cannot store.
func (s *State) LocalSide(local *folder.Entry, base *rows.Entry) decide.Side {
	side := decide.Side{Hash: local.Hash, Mode: local.Mode}
	switch {
	case !local.Present:
		return decide.Side{}
	case local.Mode == backends.Link:
	case !s.Can.Modes:
		side.Mode = backends.Regular
	case !s.tree.KeepsModes():
		side.Mode = s.tree.ModeAs(local, s.recordedMode(local.Path, base))
	}
	return side
}

// Ignores reports whether an ignore rule keeps a new local file from this remote.
func (s *State) Ignores(local *folder.Entry) bool {
	matches := local.Ignored
	if local.Present {
		matches = matches || s.tree.Ignores(local.Path)
	}
	return matches && !s.tracks(local.Path)
}

// Adopt gives a path the base that makes one side of a rewritten remote look like
// the only one to have changed. now is the remote's file, or nil.
func (s *State) Adopt(path string, now *backends.File, takeRemote bool) error {
	unaffected := now != nil && (now.Problem != nil || now.Rev == revOf(s.Base(path)))
	switch {
	case unaffected || !s.tree.Look(path).Present:
	case takeRemote:
		s.BaseOnLocal(path)
	case now != nil:
		return s.BaseOnRemote(*now)
	default:
		s.SetBase(path, nil, nil)
	}
	return nil
}

// AdoptAll adopts one side for every synced path. files is all that the remote now has.
func (s *State) AdoptAll(files []backends.File, takeRemote bool, checkpoint func() error) error {
	now := make(map[string]*backends.File, len(files))
	for i := range files {
		now[files[i].Path] = &files[i]
	}
	for _, path := range s.SyncedPaths() {
		if err := cmp.Or(s.Adopt(path, now[path], takeRemote), checkpoint()); err != nil {
			return err
		}
	}
	return nil
}

// Inherit gives each of paths that has no base the one side, if any, that unchanged names.
func (s *State) Inherit(paths []string, unchanged func(path, rev string) (local, remote bool)) error {
	for _, path := range paths {
		v := s.View(path)
		if v.Base != nil || v.Local.Problem != nil || v.Remote != nil && v.Remote.File.Problem != nil {
			continue
		}
		switch local, remote := unchanged(path, revOf(v.Remote)); {
		case local && v.Local.Present:
			s.BaseOnLocal(path)
		case remote && v.Remote != nil:
			if err := s.BaseOnRemote(v.Remote.File); err != nil {
				return err
			}
		}
	}
	return nil
}
