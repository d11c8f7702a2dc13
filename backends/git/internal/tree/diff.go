package tree

import (
	"cmp"
	"slices"
	"strings"

	"github.com/wikisync/wikisync/backends"
	"github.com/wikisync/wikisync/backends/git/internal/object"
	"github.com/wikisync/wikisync/internal/base/bundlepath"
	"github.com/wikisync/wikisync/internal/base/fault"
	"github.com/wikisync/wikisync/internal/base/revision"
	"github.com/wikisync/wikisync/internal/format/gitattr"
)

// maxEntries stops a small repository whose trees repeat one another endlessly.
const maxEntries = 2_000_000

// Changes is what differs between two trees.
type Changes struct {
	Files []backends.File
	Gone  []string
}

// Diff compares two commits, reading only the folders that differ. From the
// zero ID it lists everything. Files are in the order of their paths.
func (v View) Diff(from, to object.ID) (Changes, error) {
	var changes Changes
	err := v.compare(from, to, revision.Scope{}, func(was, now backends.File) {
		if now.Rev != "" {
			changes.Files = append(changes.Files, now)
		} else {
			changes.Gone = append(changes.Gone, was.Path)
		}
	})
	slices.SortFunc(changes.Files, func(a, b backends.File) int { return strings.Compare(a.Path, b.Path) })
	return changes, err
}

// Revisions is Diff for the files in scope that can be read, each with what it replaced.
func (v View) Revisions(from, to object.ID, scope revision.Scope) (revisions []revision.Revision, err error) {
	readable := func(file backends.File) *backends.File {
		if file.Version == "" {
			return nil
		}
		return &file
	}
	err = v.compare(from, to, scope, func(was, now backends.File) {
		r := revision.Revision{Path: cmp.Or(was.Path, now.Path), Before: readable(was), After: readable(now)}
		if r.Before != r.After && scope.Covers(r.Path) {
			revisions = append(revisions, r)
		}
	})
	return revisions, err
}

func (v View) compare(from, to object.ID, scope revision.Scope, changed func(was, now backends.File)) error {
	before, err := object.TreeOf(v.Source, from)
	if err != nil {
		return err
	}
	after, err := object.TreeOf(v.Source, to)
	if err != nil {
		return err
	}
	d := differ{View: v, scope: scope, changed: changed}
	return d.walk("", side{before, v.settings().Attributes}, side{after, v.settings().Attributes}, false)
}

type differ struct {
	View
	scope revision.Scope
	// changed gets the zero File for a side that has none.
	changed func(was, now backends.File)
	visited int
}

// side is one version of a folder, with the attributes that it inherits.
type side struct {
	tree  object.ID
	rules gitattr.Rules
}

// walk compares a folder. rulesDiffer: attributes differ, so equal entries may not list alike.
func (d *differ) walk(dir string, from, to side, rulesDiffer bool) error {
	if from.tree == to.tree && (!rulesDiffer || to.tree.IsZero()) {
		return nil
	}
	olds, oldFile, err := d.open(dir, &from)
	if err != nil {
		return err
	}
	news, newFile, err := d.open(dir, &to)
	if err != nil {
		return err
	}
	rulesDiffer = rulesDiffer || oldFile != newFile
	if len(dir) < len(d.Subdir) {
		key, _, _ := strings.Cut(strings.TrimPrefix(d.Subdir[len(dir):], "/"), "/")
		next := news.find(key)
		if next.exists() && (!next.IsTree() || len(next.duplicates) > 0) {
			return notAFolder(bundlepath.Join(dir, key))
		}
		return d.walk(bundlepath.Join(dir, key), side{olds.find(key).Subtree(), from.rules}, side{next.Subtree(), to.rules}, rulesDiffer)
	}
	if d.visited += max(len(olds), len(news)); d.visited > maxEntries {
		return fault.New(fault.Unsupported, "the repository has more than %d files and folders", maxEntries).
			WithHint("sync a part of it with --subdir")
	}
	return object.Pair(olds, news, compareNodes, func(before, after node) error {
		if !rulesDiffer && before.Entry == after.Entry && slices.Equal(before.duplicates, after.duplicates) {
			return nil
		}
		path := bundlepath.Join(dir, cmp.Or(before.key, after.key))
		if !d.scope.Enters(d.inBundle(path)) {
			return nil
		}
		oldTree, newTree := d.report(path, before, after, from.rules, to.rules)
		return d.walk(path, side{oldTree, from.rules}, side{newTree, to.rules}, rulesDiffer)
	})
}

// open reads a folder and adds its attribute file, which it also returns, to the side's rules.
func (d *differ) open(dir string, s *side) (nodes folder, file object.ID, err error) {
	if nodes, err = d.folder(s.tree); err != nil {
		return nil, file, err
	}
	file = nodes.find(gitattr.FileName).plainFile()
	s.rules, err = d.rules(s.rules, dir, file)
	return nodes, file, err
}

// report notes what became of one name, and returns the folders to look into.
func (d *differ) report(path string, before, after node, oldRules, newRules gitattr.Rules) (oldTree, newTree object.ID) {
	was, wasListed := d.describe(path, before, oldRules)
	now, isListed := d.describe(path, after, newRules)
	if was.Rev != now.Rev {
		d.changed(was, now)
	}
	if !wasListed {
		oldTree = before.Subtree()
	}
	if !isListed {
		newTree = after.Subtree()
	}
	return oldTree, newTree
}

func notAFolder(path string) error {
	return fault.New(fault.Refused, "%s is not a plain folder in the repository", path).
		WithHint("choose another --subdir, or repair that path with git")
}
