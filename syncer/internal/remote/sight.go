package remote

import (
	"maps"
	"slices"
	"strings"
	"sync"

	"github.com/wikisync/wikisync/internal/base/bundlepath"
	"github.com/wikisync/wikisync/internal/base/digest"
	"github.com/wikisync/wikisync/internal/format/ignore"
	"github.com/wikisync/wikisync/internal/format/links"
	"github.com/wikisync/wikisync/internal/format/okf"
	"github.com/wikisync/wikisync/internal/store/folder"
	"github.com/wikisync/wikisync/internal/store/rows"
)

// This file says what the settings include and exclude keep out of a remote's sight. Such a path is never
// pending. It keeps its base, and the remote's side of it waits in the Unseen table for a wider filter.

// changingFilter stands in the Head from the first pass with a new filter until one has gone through.
const changingFilter = "changing"

type sight struct {
	include, exclude string
	patterns         *ignore.Filter
	// walked is the whole folder, if the run has scanned only some of it.
	walked []*folder.Entry
	// What follows is worked out when asked for, and holds until the folder is written to.
	touched int
	folders map[string]bool
	stock   *Stock
}

// Stock is every file that the folder has, or that the ledger knows of.
type Stock struct {
	// ByName holds the paths by their last element in lower case.
	ByName map[string][]string
	// Folders holds all that lie above them.
	Folders map[string]bool
	// Resolver follows links among them.
	Resolver func() *links.Resolver
	present  []string
	// shown holds the folders above a page in the folder that is in sight, and excluded those above an excluded one.
	shown, excluded map[string]bool
}

// Filtered reports whether the remote has include or exclude patterns.
func (s *State) Filtered() bool { return s.Settings.Include != "" || s.Settings.Exclude != "" }

func (s *State) look() *sight {
	if include, exclude := s.Settings.Include, s.Settings.Exclude; s.sight == nil || s.sight.include != include || s.sight.exclude != exclude {
		s.sight = &sight{include: include, exclude: exclude, patterns: ignore.NewFilter(include, exclude)}
	}
	if s.sight.folders == nil || s.sight.touched != len(s.tree.Touched) {
		s.sight.touched, s.sight.folders, s.sight.stock = len(s.tree.Touched), map[string]bool{}, nil
	}
	return s.sight
}

// IsListingName reports whether path is named like an index or a log.
func IsListingName(path string) bool { return bundlepath.IsIndex(path) || bundlepath.IsLog(path) }

// Hides reports whether a file is out of the remote's sight. An index or a log goes with its folder, unless it is excluded itself.
func (s *State) Hides(path string) bool {
	if !s.Filtered() || bundlepath.IsRecord(path) {
		return false
	}
	patterns, dir := s.look().patterns, bundlepath.Dir(path)
	switch {
	case !IsListingName(path) || patterns.Excludes(path, false):
		return patterns.Hides(path)
	case len(s.Records.Active(path)) > 0 && s.HasBase(path) && s.Current(path) != nil && !s.Excludes(dir):
		return false // it is to go with the last page in sight
	case patterns.Includes(path, false):
		return s.HidesFolder(dir) && s.Stock().excluded[dir] && s.isListing(path)
	}
	return s.HidesFolder(dir) || !s.isListing(path)
}

// Sees is the opposite of Hides.
func (s *State) Sees(path string) bool { return !s.Hides(path) }

// Takes reports whether changes to path go to the remote.
func (s *State) Takes(path string) bool { return !s.Settings.PullOnly && s.Sees(path) }

// Excludes reports whether the exclude patterns match path, be it a file or a folder.
func (s *State) Excludes(path string) bool {
	return s.Filtered() && s.look().patterns.Excludes(path, true)
}

// HidesFolder reports whether the filter leaves no page in sight beneath dir, on either side.
func (s *State) HidesFolder(dir string) bool {
	if !s.Filtered() || dir == "" {
		return false
	}
	sight := s.look()
	hidden, known := sight.folders[dir]
	if !known {
		hidden = s.Excludes(dir) || !s.showsOnRemote(dir) && !s.Stock().shown[dir] && (s.Stock().excluded[dir] || !sight.patterns.Includes(dir, true))
		sight.folders[dir] = hidden
	}
	return hidden
}

func (s *State) showsOnRemote(dir string) bool {
	shows := func(path string) bool { return !IsListingName(path) && !s.Hides(path) && s.Current(path) != nil }
	for path := range s.Bases(dir) {
		if shows(path) {
			return true
		}
	}
	for path := range s.Pending(dir) {
		if shows(path) {
			return true
		}
	}
	return false
}

// isListing tells an index or a log from a page of that name. One that the folder lacks counts as a listing.
func (s *State) isListing(path string) bool {
	content, err := s.tree.Content(path)
	switch {
	case err != nil:
		return true
	case bundlepath.IsLog(path):
		return !okf.IsLogPage(content)
	}
	isEntry := func(block okf.Block) bool { return block.Entry != nil }
	return okf.IsListing(content) && (s.HasBase(path) || slices.ContainsFunc(okf.ParseIndex(bundlepath.Dir(path), content).Blocks, isEntry))
}

// Stock lists the bundle's files. It walks the folder at most once in a run.
func (s *State) Stock() *Stock {
	sight := s.look()
	if sight.stock != nil {
		return sight.stock
	}
	if sight.walked == nil && !slices.Contains(s.tree.Scope, "") {
		sight.walked, _ = s.tree.Walk(s.ctx, "") // it fails only with the run
	}
	stock := &Stock{ByName: map[string][]string{}, Folders: map[string]bool{}, shown: map[string]bool{}, excluded: map[string]bool{}}
	for path, entry := range s.tree.Entries() {
		if entry.Present && !entry.Ignored {
			stock.present = append(stock.present, path)
		}
	}
	for _, entry := range sight.walked {
		if entry.Present && !entry.Ignored && !s.tree.Has(entry.Path) {
			stock.present = append(stock.present, entry.Path)
		}
	}
	seen := map[string]bool{}
	for i, path := range slices.Concat(stock.present, s.SyncedPaths(), s.PendingPaths(), s.Records.Paths()) {
		if seen[path] {
			continue
		}
		name := strings.ToLower(bundlepath.Base(path))
		seen[path], stock.ByName[name] = true, append(stock.ByName[name], path)
		markAbove(stock.Folders, path)
		switch {
		case IsListingName(path):
		case sight.patterns.Excludes(path, false):
			markAbove(stock.excluded, path)
		case i < len(stock.present) && sight.patterns.Includes(path, false):
			markAbove(stock.shown, path)
		}
	}
	stock.Resolver = sync.OnceValue(func() *links.Resolver { return links.NewResolver(slices.Sorted(maps.Keys(seen))) })
	sight.stock = stock
	return stock
}

func markAbove(dirs map[string]bool, path string) {
	for dir := bundlepath.Dir(path); dir != "" && !dirs[dir]; dir = bundlepath.Dir(dir) {
		dirs[dir] = true
	}
}

// Within returns the folder's files beneath dir, in no order.
func (k *Stock) Within(dir string) (paths []string) {
	for _, path := range k.present {
		if bundlepath.Within(path, dir) {
			paths = append(paths, path)
		}
	}
	return paths
}

func (s *State) filterDigest() string {
	if !s.Filtered() {
		return ""
	}
	return digest.Of([]byte(s.Settings.Include + "\x00" + s.Settings.Exclude)).String()
}

// FilterChanged reports whether no pass has gone through the whole folder with the filter as it is now.
func (s *State) FilterChanged() bool { return s.Head().Filter != s.filterDigest() }

// ApplyFilter starts a pass. After a change of filter, all that was out of sight is pending again.
func (s *State) ApplyFilter() {
	if s.sight != nil {
		s.sight.folders = nil
	}
	if s.FilterChanged() {
		s.UpdateHead(func(head *rows.Head) { head.Filter = changingFilter })
		for _, path := range s.tables.Unseen.Keys() {
			s.KeepPending(path)
			s.tables.Unseen.Delete(path)
		}
	}
}

// KeepFilter notes that a pass has gone through the whole folder.
func (s *State) KeepFilter() { s.UpdateHead(func(head *rows.Head) { head.Filter = s.filterDigest() }) }

// LeavesOut is Hides for a path that may be a folder which one side cannot read.
func (s *State) LeavesOut(path string) bool {
	if !s.Filtered() {
		return false
	}
	if current := s.Current(path); s.tree.Has(path) && s.tree.Look(path).Problem != nil || current != nil && current.File.Problem != nil {
		return s.Excludes(path) || s.Hides(path) && s.HidesFolder(path)
	}
	return s.Hides(path)
}

// KeepsToItself reports whether the remote has a file or a folder at path, none of which is in sight.
func (s *State) KeepsToItself(path string) bool {
	if !s.Filtered() || !s.HasAny(path) {
		return false
	} else if s.Current(path) != nil {
		return s.Hides(path)
	}
	return s.HidesFolder(path)
}

// SetAside makes path no longer pending, and keeps what the remote has there. A
// file that the remote has lost meanwhile is new when it is next seen, and no deletion.
func (s *State) SetAside(path string) {
	row := s.Row(path)
	if row.Entry == nil && s.HasBase(path) {
		s.DropBase(path, "gone from "+s.Name)
	}
	s.ClearPending(path)
	if base := s.Base(path); row.Entry != nil && (base == nil || *base != *row.Entry) {
		s.tables.Unseen.Put(path, rows.Open{Entry: row.Entry, Late: row.Late, LateSince: row.LateSince})
	}
}

// LeftBehind returns, in order, the hidden files that the remote has, and that were synced once or are in the folder too.
func (s *State) LeftBehind() []string {
	if !s.Filtered() {
		return nil
	}
	inFolder := slices.DeleteFunc(s.tables.Unseen.Keys(), func(path string) bool { return !s.tree.Has(path) || !s.tree.Look(path).Present })
	paths := slices.DeleteFunc(append(s.SyncedPaths(), inFolder...), func(path string) bool {
		return !s.Hides(path) || s.Current(path) == nil || s.Current(path).File.Problem != nil
	})
	slices.Sort(paths)
	return slices.Compact(paths)
}
