package rollback

import (
	"maps"
	"slices"
	"time"

	"github.com/wikisync/wikisync/internal/base/revision"
	"github.com/wikisync/wikisync/syncer/internal/history"
)

// This file joins the edits of paths into the lives of pages. It is pure.

// file is a page at one point of its life.
type file struct {
	Path string
	history.State
}

// step is one edit of a page. It is a move if its paths differ.
type step struct {
	before, after file
	time          time.Time
	author        revision.Author
	// mayBeInherited: it came from a remote without commits, where a file that moves takes its editors along.
	mayBeInherited bool
	// undivided: it may stand for the edits of several people, and has the name of the last.
	undivided bool
	// reversed: the rollback is to take it back.
	reversed bool
}

// page is what has happened to one page, oldest first, under whatever paths.
type page struct {
	steps []step
	now   file
}

func (p page) isConcerned() bool {
	return slices.ContainsFunc(p.steps, func(s step) bool { return s.reversed })
}

// seemsNew reports whether the page was added, and not deleted since.
func (p page) seemsNew() bool {
	return len(p.steps) > 0 && !p.steps[0].before.Exists() && !slices.ContainsFunc(p.steps, func(s step) bool { return !s.after.Exists() })
}

// paths returns those that the page has had, in order of name.
func (p page) paths() []string {
	paths := []string{p.now.Path}
	for _, s := range p.steps {
		paths = append(paths, s.before.Path)
	}
	slices.Sort(paths)
	return slices.Compact(paths)
}

// place is one step among those of a path.
type place struct {
	path  string
	index int
}

// followMoves joins byPath, in which a move is a deletion and an addition, into pages.
// movedTo gives the paths to which a page is known to have gone from some path.
func followMoves(byPath map[string]page, movedTo map[string][]string) (pages []page) {
	arrival, arrived := pairMoves(byPath, movedTo), map[place]bool{}
	for _, at := range arrival {
		arrived[at] = true
	}
	// follow ends where the page is now, or where another takes the path that it has vacated.
	follow := func(at place) (p page) {
		for ; at.index < len(byPath[at.path].steps); at.index++ {
			s := byPath[at.path].steps[at.index]
			if arrived[at] {
				p.now = file{Path: at.path}
				return p
			}
			if to, moved := arrival[at]; moved {
				added := byPath[to.path].steps[to.index]
				// A record may have removed the old path in another name than that of whoever added the new.
				if s.after = (file{to.path, s.before.State}); !added.mayBeInherited {
					s.author = added.author
				} else {
					added.author = revision.Author{} // what it changes may have been written at the old path, by anybody
				}
				p.steps, added.before = append(p.steps, s), s.after
				if at, s = to, added; sameHash(s.before, s.after) {
					continue
				}
			}
			p.steps = append(p.steps, s)
		}
		p.now = byPath[at.path].now
		return p
	}
	for _, path := range slices.Sorted(maps.Keys(byPath)) {
		for i := range byPath[path].steps {
			_, vacated := arrival[place{path, i - 1}]
			if at := (place{path, i}); (i == 0 || vacated) && !arrived[at] {
				pages = append(pages, follow(at))
			}
		}
	}
	return pages
}

// pairMoves finds, for each deletion that was a move, the addition that is nearest to it in time.
func pairMoves(byPath map[string]page, movedTo map[string][]string) map[place]place {
	arrival, taken := map[place]place{}, map[place]bool{}
	for _, from := range slices.Sorted(maps.Keys(movedTo)) {
		for i, gone := range byPath[from].steps {
			if gone.after.Exists() || !gone.before.Exists() {
				continue
			}
			var nearest place
			var distance time.Duration
			for _, to := range movedTo[from] {
				for j, added := range byPath[to].steps {
					apart := added.time.Sub(gone.time).Abs()
					if at := (place{to, j}); !added.before.Exists() && added.after.Exists() && !taken[at] && (nearest.path == "" || apart < distance) {
						nearest, distance = at, apart
					}
				}
			}
			if nearest.path != "" {
				arrival[place{from, i}], taken[nearest] = nearest, true
			}
		}
	}
	return arrival
}
