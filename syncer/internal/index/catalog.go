package index

import (
	"maps"
	"slices"
	"strings"

	"github.com/wikisync/wikisync/internal/base/bundlepath"
	"github.com/wikisync/wikisync/internal/format/okf"
	"github.com/wikisync/wikisync/internal/store/folder"
	"github.com/wikisync/wikisync/syncer/internal/decide"
	"github.com/wikisync/wikisync/syncer/internal/remote"
)

// View is what a pass has decided, as far as indexes depend on it.
type View struct {
	Remote *remote.State
	// Uploads are the local files that the pass publishes, and Deleting the paths that it removes.
	Uploads  map[string]*folder.Entry
	Deleting map[string]bool
	// Blocked is left alone. Held is what waits for a person.
	Blocked bundlepath.Set
	Held    map[string]decide.Finding
}

// catalog is the bundle as its indexes should show it: the paths that are
// published to some remote, or are about to be, and are not being deleted.
type catalog struct {
	*Indexer
	View
	// changed holds the paths that call for a repair, each with what it was before.
	changed map[string]*okf.Summary
	// touched holds the folders above them.
	touched map[string]bool
	// uploadsIn holds, by folder, the uploads and the subfolders that lead to them.
	uploadsIn map[string]map[string]bool
	// ownFirst orders the remotes so that the one in hand has the first word on a path.
	ownFirst      []*remote.State
	hasTombstones bool
	// incomplete: something could not be read or written, so the repair stays owed.
	incomplete bool
}

func newCatalog(x *Indexer, view View) *catalog {
	others := slices.DeleteFunc(slices.Clone(x.remotes.All), func(r *remote.State) bool { return r == view.Remote })
	c := &catalog{
		Indexer: x, View: view, changed: map[string]*okf.Summary{}, touched: map[string]bool{}, uploadsIn: map[string]map[string]bool{},
		ownFirst: slices.Insert(others, 0, view.Remote), hasTombstones: !x.tombstones.Empty(),
	}
	for path := range view.Uploads {
		for dir := range bundlepath.Above(path) {
			if c.uploadsIn[dir] == nil {
				c.uploadsIn[dir] = map[string]bool{}
			} else if c.uploadsIn[dir][path] {
				break
			}
			c.uploadsIn[dir][path], path = true, dir
		}
	}
	return c
}

func (c *catalog) touchAbove(path string) {
	for dir := range bundlepath.Above(path) {
		c.touched[dir] = true
	}
}

// entry says how path is shown, given whether some remote has a base for it.
func (c *catalog) entry(path string, synced bool) decide.Entry {
	page := decide.Page{Uploading: c.Uploads[path] != nil, Deleting: c.Deleting[path], Synced: synced}
	if !page.Uploading {
		// A stray edit of an index is never pulled, so a repair must not wait for it.
		stray := c.Remote.Settings.PushOnly && bundlepath.IsIndex(path) && c.Held[path].Reason == 0 && c.tree.Look(path).Present
		page.Unsettled = c.Remote.IsPending(path) && !stray
		page.OnRemote = page.Unsettled && c.Remote.Current(path) != nil
		page.Deleted = synced && c.hasTombstones && c.tombstones.Names(path) && !c.tree.Look(path).Present
	}
	return page.Entry()
}

// file is one path of the catalog.
type file struct {
	path    string
	entry   decide.Entry
	concept bool
}

func (c *catalog) file(path string, synced, concept bool) file {
	if upload := c.Uploads[path]; upload != nil {
		concept = upload.Concept
	}
	return file{path, c.entry(path, synced), concept}
}

// anyFile reports whether test holds for some file at or beneath path that is not unlisted.
func (c *catalog) anyFile(path string, test func(file) bool) bool {
	seen := map[string]bool{}
	try := func(path string, synced, concept bool) bool {
		if seen[path] {
			return false
		}
		seen[path] = true
		found := c.file(path, synced, concept)
		return found.entry != decide.Unlisted && test(found)
	}
	if c.anyUpload(path, try) {
		return true
	}
	for _, r := range c.ownFirst {
		for path, base := range r.Bases(path) {
			if try(path, true, base.Concept) {
				return true
			}
		}
	}
	for path := range c.Remote.Pending(path) {
		if try(path, false, false) {
			return true
		}
	}
	return false
}

func (c *catalog) anyUpload(path string, try func(path string, synced, concept bool) bool) bool {
	for child := range c.uploadsIn[path] {
		if c.anyUpload(child, try) {
			return true
		}
	}
	return c.Uploads[path] != nil && try(path, false, false)
}

func (c *catalog) exists(path string) bool { return c.anyFile(path, func(file) bool { return true }) }

func (c *catalog) hasConcepts(dir string) bool {
	return c.anyFile(dir, func(found file) bool { return found.concept && found.entry == decide.Listed })
}

func (c *catalog) children(dir string) []okf.Child {
	children := map[string]okf.Child{}
	// add takes a file in dir, or the first file beneath one of its subfolders.
	add := func(path string, synced, concept bool) {
		name, _, isDir := strings.Cut(strings.TrimPrefix(path[len(dir):], "/"), "/")
		if _, ok := children[name]; ok {
			return
		}
		found, childPath := c.file(path, synced, concept), bundlepath.Join(dir, name)
		shown := found.entry != decide.Unlisted
		if isDir = isDir || c.uploadsIn[childPath] != nil; isDir && (shown || c.exists(childPath)) {
			children[name] = okf.Child{Name: name, Dir: true, Touched: c.touched[childPath]}
		} else if shown {
			before, touched := c.changed[path]
			children[name] = okf.Child{Name: name, Concept: found.concept, Frozen: found.entry == decide.Frozen, Touched: touched, Before: before}
		}
	}
	for _, r := range c.ownFirst {
		for path, base := range r.BasesIn(dir) {
			add(path, true, base.Concept)
		}
	}
	for path := range c.Remote.PendingIn(dir) {
		add(path, false, false)
	}
	for path := range c.uploadsIn[dir] {
		add(path, false, false)
	}
	return slices.SortedFunc(maps.Values(children), compareChildren)
}

func compareChildren(a, b okf.Child) int { return strings.Compare(a.Name, b.Name) }

// awaitsScan reports whether the folder holds, at path, something that a later run will deal with.
func (c *catalog) awaitsScan(path string) bool {
	if path == "" || bundlepath.Check(path) != nil || c.Deleting[path] {
		return false
	}
	entry := c.tree.Look(path)
	c.incomplete = c.incomplete || entry.Unreadable()
	if entry.Obstacle != path {
		return entry.Exists() && !c.Remote.Ignores(entry) && !c.Held[path].Reason.IsDeletedCopy()
	}
	beneath, err := c.tree.Walk(c.ctx, path)
	for _, entry := range beneath {
		c.incomplete = c.incomplete || entry.Unreadable()
		if !entry.Ignored && !c.Deleting[entry.Path] && !c.Held[entry.Path].Reason.IsDeletedCopy() {
			return true
		}
	}
	return err != nil
}
