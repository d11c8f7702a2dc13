package remote

import (
	"slices"

	"github.com/wikisync/wikisync/internal/base/bundlepath"
	"github.com/wikisync/wikisync/internal/base/digest"
	"github.com/wikisync/wikisync/internal/store/rows"
	"github.com/wikisync/wikisync/internal/store/worktree"
	"github.com/wikisync/wikisync/syncer/internal/decide"
	"github.com/wikisync/wikisync/syncer/internal/local"
)

// Set answers for all of a bundle's remotes together.
type Set struct {
	All  []*State
	Tree *local.Tree
	// MergeByLine is the setting merge=lines.
	MergeByLine bool
}

// ByID returns the remote with that id, or nil.
func (s *Set) ByID(id string) *State {
	if i := slices.IndexFunc(s.All, func(r *State) bool { return r.ID == id }); i >= 0 {
		return s.All[i]
	}
	return nil
}

// Named returns the remote of that name, or nil.
func (s *Set) Named(name string) *State {
	if i := slices.IndexFunc(s.All, func(r *State) bool { return r.Name == name }); i >= 0 && name != "" {
		return s.All[i]
	}
	return nil
}

// Any reports whether test holds for some remote.
func (s *Set) Any(test func(*State) bool) bool { return slices.ContainsFunc(s.All, test) }

// Synced reports whether path has a base with some remote.
func (s *Set) Synced(path string) bool {
	return s.Any(func(r *State) bool { return r.HasBase(path) })
}

// SyncedAs reports whether some remote has that content as the base of path.
func (s *Set) SyncedAs(path string, hash digest.Hash) bool {
	return s.Any(func(r *State) bool { return SideOf(r.Base(path)).Hash == hash })
}

// AnyJoining reports whether some remote has yet to see a run through to its end.
func (s *Set) AnyJoining() bool { return s.Any(func(r *State) bool { return !r.Head().Joined }) }

// Approve says that content at path was meant, so that it is not held as emptied.
func (s *Set) Approve(path string, content digest.Hash) {
	for _, r := range s.All {
		r.Update(path, func(row *rows.Open) { row.Approved = content })
	}
}

// File gathers what decides how path merges.
func (s *Set) File(path string) decide.File {
	if !bundlepath.IsIndex(path) && !bundlepath.IsLog(path) {
		return decide.File{Path: path, ByLine: s.MergeByLine}
	}
	return decide.File{Path: path, ByLine: s.MergeByLine, InWiki: s.HasConcepts(), Ignored: s.Tree.Ignores(path)}
}

// HasConcepts tells a wiki from a docs site.
func (s *Set) HasConcepts() bool {
	for _, entry := range s.Tree.Entries() {
		if entry.Present && entry.Concept {
			return true
		}
	}
	for _, r := range s.All {
		for _, base := range r.Bases("") {
			if base.Concept {
				return true
			}
		}
	}
	return false
}

// LostItsContent reports whether a synced file is missing or emptied, so that adding to it would publish the loss.
// One that cannot be read counts as such, so the answer is a reason to refuse, and never to replace it.
func (s *Set) LostItsContent(path string) bool {
	now, _ := s.Tree.Content(path)
	return s.IsLoss(path, now)
}

// IsLoss is LostItsContent for a file that has been read.
func (s *Set) IsLoss(path string, now []byte) bool {
	entry := s.Tree.Look(path)
	return s.Any(func(r *State) bool {
		base := r.Base(path)
		approved := entry.Present && r.Row(path).Approved == entry.Hash
		if base == nil || base.Hash == entry.Hash || approved {
			return false
		}
		if content, ok := r.StoredBase(path); ok {
			return s.File(path).Emptied(content, now)
		}
		return decide.IsBlank(now)
	})
}

// Withheld says why path goes to no remote, by git's rules in the folder or on any remote, or returns "".
func (s *Set) Withheld(path string) string {
	reason := s.Tree.Withholds(path)
	for _, r := range s.All {
		if tree, ok := r.idle().(worktree.Remote); ok && reason == "" {
			reason = tree.Withholds(r.Head().Cursor, path)
		}
	}
	return reason
}

// Private reports whether a file stays off the remotes, so that nothing published may name it.
func (s *Set) Private(path string) bool {
	if s.Withheld(path) != "" {
		return true
	}
	ignored := s.Tree.Ignores(path) && !s.Tree.Tracks(path)
	return ignored && (s.Tree.Untracked(path) != "" || !s.Synced(path))
}

// FoldersWithBadNames must be walked by every run: no other look can tell that such a name is still there.
func (s *Set) FoldersWithBadNames() (dirs []string) {
	for _, r := range s.All {
		for _, path := range r.PendingPaths() {
			if bundlepath.Check(path) != nil && r.Current(path) == nil {
				dirs = append(dirs, bundlepath.Dir(path))
			}
		}
	}
	return dirs
}
