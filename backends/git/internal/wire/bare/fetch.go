package bare

import (
	"bytes"
	"fmt"
	"slices"
	"strings"

	"github.com/wikisync/wikisync/backends/git/internal/object"
)

// Selection is the answer to a fetch.
type Selection struct {
	// Shallows is the fetcher's whole boundary once it has the objects.
	Shallows []object.ID
	objects  []object.Ref
}

// grafted shows some commits without their parents, which ends any walk there.
type grafted struct {
	object.Source
	roots map[object.ID]bool
}

func (g grafted) cut(commits []object.ID) {
	for _, id := range commits {
		g.roots[id] = true
	}
}

func (g grafted) Get(typ object.Type, id object.ID, limit int64) ([]byte, error) {
	data, err := g.Source.Get(typ, id, limit)
	if typ == object.CommitType && g.roots[id] {
		data = bytes.ReplaceAll(data, []byte("\nparent "), []byte("\nhidden "))
	}
	return data, err
}

// history is the repository's commits, ending where it is itself shallow.
func (r *Repository) history() (grafted, error) {
	g := grafted{r.objects, map[object.ID]bool{}}
	text, err := readFile(r.path("shallow"))
	for field := range strings.FieldsSeq(text) {
		if id, ok := object.ParseID(field); ok {
			g.roots[id] = true
		}
	}
	return g, err
}

// Select chooses what a fetcher lacks of want, at a cost that follows the change.
func (r *Repository) Select(want object.ID, haves, shallows []object.ID, depth int) (Selection, error) {
	own, err := r.history()
	if err != nil {
		return Selection{}, err
	}
	tips, boundary := []object.ID{want}, slices.Clone(shallows)
	if depth > 0 {
		if tips, boundary, err = deepen(own, want, shallows, depth); err != nil {
			return Selection{}, err
		}
	}
	view := grafted{own, map[object.ID]bool{}}
	view.cut(shallows)
	view.cut(boundary)
	lacking, err := object.Between(view, tips, slices.Concat(haves, shallows))
	if err != nil {
		return Selection{}, err
	}
	if lacking.Broken {
		return Selection{}, fmt.Errorf("%w in the history of %s", object.ErrMissing, want)
	}
	held := firstHeld(view, haves)
	for i, commit := range lacking.Commits {
		if own.roots[commit.ID] {
			boundary = append(boundary, commit.ID)
		}
		if len(commit.Parents) == 0 {
			lacking.Commits[i].Parents = held // any tree that the fetcher has will do to subtract
		}
	}
	objects, err := object.Introduced(view, lacking.Commits)
	return Selection{Shallows: boundary, objects: objects}, err
}

func firstHeld(src object.Source, haves []object.ID) []object.ID {
	for _, id := range haves {
		if _, err := object.ReadCommit(src, id); err == nil {
			return []object.ID{id}
		}
	}
	return nil
}

// deepen finds the boundary at a depth, and the tips that lead to all within
// it: want, and the parents of those shallow commits that it now passes.
func deepen(own grafted, want object.ID, shallows []object.ID, depth int) (tips, boundary []object.ID, err error) {
	tips = []object.ID{want}
	seen, passed := map[object.ID]bool{want: true}, map[object.ID]bool{}
	for level := []object.ID{want}; len(level) > 0; depth-- {
		var next []object.ID
		for _, id := range level {
			commit, err := object.ReadCommit(own, id)
			if err != nil {
				return nil, nil, err
			}
			if own.roots[id] || depth == 1 && len(commit.Parents) > 0 {
				boundary = append(boundary, id)
				continue
			}
			if slices.Contains(shallows, id) {
				passed[id], tips = true, append(tips, commit.Parents...)
			}
			for _, parent := range commit.Parents {
				if !seen[parent] {
					seen[parent], next = true, append(next, parent)
				}
			}
		}
		level = next
	}
	kept := slices.DeleteFunc(slices.Clone(shallows), func(id object.ID) bool { return passed[id] })
	return tips, append(boundary, kept...), nil
}
