package moves

import (
	"maps"
	"slices"

	"github.com/wikisync/wikisync/backends"
	"github.com/wikisync/wikisync/internal/base/bundlepath"
	"github.com/wikisync/wikisync/internal/base/digest"
	"github.com/wikisync/wikisync/syncer/internal/decide"
	"github.com/wikisync/wikisync/syncer/internal/journal"
	"github.com/wikisync/wikisync/syncer/internal/remote"
)

// This file gathers, for one side, the paths that lost a page and those that gained one.
// A path whose page gave way to another, as in a chain or a swap, is both.

// neighbours is how many of a folder's other pages are tried as the template of a new one.
const neighbours = 16

// arrival is a page at a path that did not hold it.
type arrival struct {
	path string
	hash digest.Hash
	// read returns nil if the content cannot be had.
	read func() []byte
}

func (s *Stage) pairInFolder(views []*remote.View, paths []string) (decide.Pairs, error) {
	tree := s.Remotes.Tree
	gone := slices.DeleteFunc(slices.Clone(views), func(v *remote.View) bool {
		matters := v.Remote != nil && (v.Remote.Hash != v.Base.Hash || v.Local.Stamp.Size == 0)
		return v.Local.Present && (!matters || !s.isReplacedInFolder(v))
	})
	if len(gone) == 0 {
		return decide.NewPairs(), nil
	}
	// The remote's edit would bring the old path back, so the new one is looked for everywhere.
	if s.Scoped && slices.ContainsFunc(gone, func(v *remote.View) bool { return v.Remote != nil && v.Remote.Hash != v.Base.Hash }) {
		entries, err := tree.Walk(s.Context, "")
		if err != nil {
			return decide.Pairs{}, err
		}
		paths = slices.Clone(paths)
		for _, entry := range entries {
			if !s.Remote.HasBase(entry.Path) && !s.Remote.IsPending(entry.Path) && !bundlepath.IsRecord(entry.Path) {
				paths = append(paths, entry.Path)
			}
		}
		paths = slices.Compact(slices.Sorted(slices.Values(paths)))
	}
	var arrivals []arrival
	for _, path := range paths {
		v := s.Remote.View(path)
		if !v.Local.Present || v.Base != nil && !s.isReplacedInFolder(v) || v.Base == nil && !s.publishes(v) {
			continue
		}
		arrivals = append(arrivals, arrival{path, v.Local.Hash, func() []byte { return s.readLocal(v) }})
	}
	return s.pair(gone, arrivals), nil
}

// publishes reports whether a new file would go to the remote.
func (s *Stage) publishes(v *remote.View) bool {
	storable := (v.Local.Mode != backends.Link || s.Remote.Can.Modes) && (v.Local.Stamp.Size > 0 || s.Remote.Can.EmptyFiles)
	return storable && !v.Local.Dangling && !s.Remote.Ignores(v.Local) && !s.Remotes.Private(v.Path) && s.Remote.Sees(v.Path)
}

func (s *Stage) pairOnRemote(views []*remote.View, paths []string) (decide.Pairs, error) {
	gone := slices.DeleteFunc(slices.Clone(views), func(v *remote.View) bool {
		return v.Remote != nil && (!v.Local.Present || v.Local.Hash == v.Base.Hash || !s.isReplacedOnRemote(v))
	})
	if len(gone) == 0 {
		return decide.NewPairs(), nil
	}
	byRev := map[string]digest.Hash{}
	for _, v := range gone {
		byRev[v.Base.File.Rev] = v.Base.Hash
	}
	var arrivals []arrival
	for _, path := range paths {
		v := s.Remote.View(path)
		if v.Remote == nil || v.Remote.File.Problem != nil {
			continue
		}
		if hash, sameRev := byRev[v.Remote.File.Rev]; s.DryRun && sameRev && v.Base == nil {
			arrivals = append(arrivals, arrival{path, hash, func() []byte { return nil }})
			continue
		}
		if unread := v.Remote.Hash.IsZero(); unread && s.DryRun && s.Remote.Meter() != nil {
			continue
		}
		if err := s.Identify(v); journal.IsOnePaths(err) {
			continue // its visit names the fault
		} else if err != nil {
			return decide.Pairs{}, err
		}
		if v.Base == nil || s.isReplacedOnRemote(v) {
			v.Downloaded = nil
			arrivals = append(arrivals, arrival{path, v.Remote.Hash, func() []byte { return s.readRemote(v) }})
		}
	}
	same := s.sameDocuments(gone, arrivals)
	taken := bundlepath.SetOf(slices.Collect(maps.Values(same)))
	pairs := s.pair(
		slices.DeleteFunc(gone, func(v *remote.View) bool { return same[v.Path] != "" }),
		slices.DeleteFunc(arrivals, func(page arrival) bool { return taken[page.path] }))
	for from, to := range same {
		pairs.Add(from, to)
	}
	return pairs, nil
}

// sameDocuments returns the new path of each page that a remote of documents knows under another, whatever it says now.
func (s *Stage) sameDocuments(gone []*remote.View, arrivals []arrival) map[string]string {
	same := map[string]string{}
	if !s.Remote.KeepsDocuments() {
		return same
	}
	for _, page := range arrivals {
		now := s.Remote.Current(page.path)
		i := slices.IndexFunc(gone, func(v *remote.View) bool { return v.Path != page.path && s.Remote.IsSameFile(v.Base, now) })
		if i >= 0 && bundlepath.IsMarkdown(page.path) {
			same[gone[i].Path] = page.path
		}
	}
	return same
}

// Identify reads the remote's side ahead of its visit, which then need not read it again.
func (s *Stage) Identify(v *remote.View) error {
	if err := s.Remote.Identify(v); err != nil || v.Downloaded == nil || s.DryRun {
		return err
	}
	s.Remote.StoreCurrent(v)
	return s.Journal.CommitIfDue()
}

func (s *Stage) pair(gone []*remote.View, arrivals []arrival) decide.Pairs {
	pairs, from, to := decide.NewPairs(), map[digest.Hash][]string{}, map[digest.Hash][]string{}
	for _, v := range gone {
		from[v.Base.Hash] = append(from[v.Base.Hash], v.Path)
	}
	written := map[string]bool{}
	for _, page := range arrivals {
		to[page.hash], written[page.path] = append(to[page.hash], page.path), true
	}
	pairs.AddEqual(from, to)
	gone = slices.DeleteFunc(gone, func(v *remote.View) bool { return !pairs.IsGone(v.Path) })
	arrivals = slices.DeleteFunc(arrivals, func(page arrival) bool { return !pairs.IsNew(page.path) })
	if len(gone) == 0 || len(arrivals) == 0 {
		return pairs
	}
	var old, appeared []decide.Text
	var blank, listings, fresh []string
	for _, v := range gone {
		switch content, stored := s.Remote.StoredBase(v.Path); {
		case s.Remotes.File(v.Path).IsListing(content):
			listings = append(listings, v.Path)
		case stored && decide.IsUnwritten(v.Path, content):
			if !written[v.Path] { // or it has only been filled in
				blank = append(blank, v.Path)
			}
		default:
			old = append(old, decide.TextOf(v.Path, content))
		}
	}
	for _, page := range arrivals {
		if appeared = append(appeared, decide.TextOf(page.path, page.read())); !s.Remote.HasBase(page.path) {
			fresh = append(fresh, page.path)
		}
	}
	pairs.AddSimilar(old, appeared, s.neighboursOf(old))
	s.doubtGutted(pairs, old, arrivals)
	pairs.AddWithFolder(listings, fresh)
	// A page that has come from another remote was not typed into a blank file.
	pairs.AddNamed(blank, slices.DeleteFunc(fresh, func(path string) bool { return remote.IsListingName(path) || s.Remotes.Synced(path) }))
	return pairs
}

// doubtGutted makes a guess of each pair that is alike only in what is left of it, such as its frontmatter.
// The brake sees a new file at the new path, so following the move would take the text from everybody unasked.
func (s *Stage) doubtGutted(pairs decide.Pairs, old []decide.Text, arrivals []arrival) {
	if !s.Brake.IsOn() {
		return
	}
	cameFrom := map[string]string{}
	for _, text := range old {
		cameFrom[pairs.Sure[text.Path]] = text.Path
	}
	for _, page := range arrivals {
		if from := cameFrom[page.path]; from != "" {
			if before, _ := s.Remote.StoredBase(from); decide.LostText(before, page.read()) {
				delete(pairs.Sure, from)
				pairs.Guessed[from] = page.path
			}
		}
	}
}

// neighboursOf returns some pages that stayed, from the folders of gone, no more in all than there are of those, plus a few.
func (s *Stage) neighboursOf(gone []decide.Text) (stayed []decide.Text) {
	dirs, isGone := map[string]bool{}, map[string]bool{}
	for _, text := range gone {
		dirs[bundlepath.Dir(text.Path)], isGone[text.Path] = true, true
	}
	for _, dir := range slices.Sorted(maps.Keys(dirs)) {
		limit := min(len(stayed), len(gone)) + neighbours
		for path := range s.Remote.BasesIn(dir) {
			if len(stayed) >= limit {
				break
			}
			onBothSides := !isGone[path] && s.Remotes.Tree.Look(path).Present && s.Remote.Current(path) != nil
			if content, ok := s.Remote.StoredBase(path); ok && onBothSides {
				stayed = append(stayed, decide.TextOf(path, content))
			}
		}
	}
	return stayed
}

func (s *Stage) isReplacedInFolder(v *remote.View) bool {
	return v.Local.Hash != v.Base.Hash && s.isOtherPage(v, s.readLocal(v))
}

func (s *Stage) isReplacedOnRemote(v *remote.View) bool {
	return v.Remote.Hash != v.Base.Hash && s.isOtherPage(v, s.readRemote(v))
}

// isOtherPage reports whether a path's new text is too unlike its base to be an edit. Indexes and logs merge whatever they hold, and an empty file is only filled in.
func (s *Stage) isOtherPage(v *remote.View, content []byte) bool {
	if content == nil || remote.IsListingName(v.Path) || v.Base.Hash == digest.Of(nil) {
		return false
	}
	base, _ := s.Remote.StoredBase(v.Path)
	return !decide.Resembles(decide.PhrasesOf(base), decide.PhrasesOf(content))
}

func (s *Stage) readLocal(v *remote.View) []byte {
	if v.Local.Stamp.Size > decide.MaxCompared {
		return nil
	}
	content, _ := s.Remotes.Tree.Read(v.Local) // its visit names the fault
	return content
}

func (s *Stage) readRemote(v *remote.View) []byte {
	content := v.Downloaded
	if content == nil {
		content, _ = s.Remote.ContentForBase(v.Remote) // its visit meets the same fault
	}
	return content
}
