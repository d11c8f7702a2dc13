package tree

import (
	"cmp"
	"errors"
	"strings"

	"github.com/go-git/go-git/v5/plumbing/filemode"

	"github.com/wikisync/wikisync/backends"
	"github.com/wikisync/wikisync/backends/git/internal/object"
	"github.com/wikisync/wikisync/internal/base/bundlepath"
	"github.com/wikisync/wikisync/internal/format/gitattr"
	"github.com/wikisync/wikisync/internal/format/ignore"
)

// Root is one commit's tree, read as far as it is used, and open to edits.
type Root struct {
	view View
	top  *dir
	// entered counts the folders read since the last Trim.
	entered int
}

// maxEntered keeps memory from following the tree while every file of it is read.
const maxEntered = 64

// Trim forgets the folders that have been read, if they are many. The Root must have no edits.
func (r *Root) Trim() {
	if r.entered > maxEntered {
		r.top.subs, r.entered = map[string]*dir{}, 0
	}
}

// dir is a folder that has been read.
type dir struct {
	path   string // in the repository
	name   string // as the parent spells it
	id     object.ID
	parent *dir
	stored folder
	// edits override stored; the zero node removes an entry.
	edits map[string]node
	subs  map[string]*dir
	// attributes is the content of an attribute file among the edits.
	attributes []byte
	// rules and ignores are nil until they are needed.
	rules   *gitattr.Rules
	ignores *ignore.Rules
	dirty   bool
}

// Open starts on a commit's tree. The zero ID has an empty one.
func (v View) Open(commit object.ID) (*Root, error) {
	id, err := object.TreeOf(v.Source, commit)
	if err != nil {
		return nil, err
	}
	stored, err := v.folder(id)
	if err != nil {
		return nil, err
	}
	return &Root{view: v, top: &dir{id: id, stored: stored, edits: map[string]node{}, subs: map[string]*dir{}}}, nil
}

func (d *dir) find(key string) node {
	if n, edited := d.edits[key]; edited {
		return n
	}
	return d.stored.find(key)
}

// parentOf returns the folder that holds a bundle's path, or would. Where
// something else stands in the way it fails with a *backends.Problem.
func (r *Root) parentOf(path string) (*dir, error) {
	d := r.top
	for key := range strings.SplitSeq(bundlepath.Dir(bundlepath.Join(r.view.Subdir, path)), "/") {
		if key == "" {
			continue
		}
		sub := d.subs[key]
		if sub == nil || d.edits[key].exists() {
			var err error
			if sub, err = r.enter(d, key, path); err != nil {
				return nil, err
			}
		}
		d = sub
	}
	return d, nil
}

func (r *Root) enter(parent *dir, key, goal string) (*dir, error) {
	path, n := bundlepath.Join(parent.path, key), parent.find(key)
	if !n.exists() {
		n = node{key: key, Entry: object.Entry{Name: r.view.newName(path), Mode: filemode.Dir}}
	}
	if len(path) <= len(r.view.Subdir) {
		if !n.IsTree() || len(n.duplicates) > 0 {
			return nil, notAFolder(path)
		}
	} else if problem := r.folderProblem(path, n); problem != nil {
		problem.Message = problem.Path + " is in the way: " + problem.Message
		problem.Path = goal
		return nil, problem
	}
	stored, err := r.view.folder(n.ID)
	if err != nil {
		return nil, err
	}
	r.entered++
	parent.subs[key] = &dir{path: path, name: n.Name, id: n.ID, parent: parent, stored: stored, edits: map[string]node{}, subs: map[string]*dir{}}
	return parent.subs[key], nil
}

// folderProblem says why a node cannot hold files.
func (r *Root) folderProblem(path string, n node) *backends.Problem {
	if problem := r.view.problem(path, n, gitattr.Rules{}); problem != nil {
		return problem
	}
	if !n.IsTree() {
		return badName(r.view.inBundle(path), "it is a file in the repository")
	}
	return nil
}

func badName(path, message string) *backends.Problem {
	return &backends.Problem{Path: path, Kind: backends.BadName, Message: message, Hint: "rename one of them"}
}

func isAttributes(key string) bool { return isAliasOf(key, gitattr.FileName, "gitatt", "gi7d29") }

// rulesFor is parentOf, with that folder's attributes.
func (r *Root) rulesFor(path string) (d *dir, rules gitattr.Rules, err error) {
	if d, err = r.parentOf(path); err == nil {
		rules, err = r.rules(d)
	}
	return d, rules, err
}

func (r *Root) rules(d *dir) (gitattr.Rules, error) {
	if d == nil {
		return r.view.settings().Attributes, nil
	}
	if d.rules == nil {
		rules, err := r.rules(d.parent)
		if err != nil {
			return rules, err
		}
		if d.attributes != nil {
			rules = rules.With(d.path, d.attributes)
		} else if rules, err = r.view.rules(rules, d.path, d.find(gitattr.FileName).plainFile()); err != nil {
			return rules, err
		}
		d.rules = &rules
	}
	return *d.rules, nil
}

// Ignores reports whether the tree's own .gitignore files match a file at path.
func (r *Root) Ignores(path string) bool {
	d, err := r.parentOf(path)
	if err != nil {
		return false
	}
	for name, isDir := bundlepath.Join(r.view.Subdir, path), false; d != nil; d, name, isDir = d.parent, d.path, true {
		if r.ignoreRules(d).Ignores(name, isDir) {
			return true
		}
	}
	return false
}

func (r *Root) ignoreRules(d *dir) *ignore.Rules {
	if d == nil {
		return new(ignore.Rules)
	}
	if d.ignores == nil {
		var content []byte
		if id := d.find(".gitignore").plainFile(); !id.IsZero() {
			content, _ = r.view.Source.Get(object.BlobType, id, gitattr.MaxSize) // the folder's copy applies once it is pulled
		}
		d.ignores = r.ignoreRules(d.parent).With(d.path, content)
	}
	return d.ignores
}

// find returns the zero node where there is nothing at path.
func (r *Root) find(path string) node {
	if d, err := r.parentOf(path); err == nil {
		return d.find(bundlepath.Base(path))
	}
	return node{}
}

// Has reports whether there is a file or folder at path.
func (r *Root) Has(path string) bool { return r.find(path).exists() }

// Spelling returns the last element of path as the tree spells it.
func (r *Root) Spelling(path string) string { return cmp.Or(r.find(path).Name, bundlepath.Base(path)) }

// newName is the name that git would give a new entry, at a path in the repository.
func (v View) newName(path string) string {
	if v.Clone == nil {
		return bundlepath.Base(path)
	}
	return v.Clone.Spelling(path)
}

// File returns the file at path, or nil.
func (r *Root) File(path string) *backends.File {
	if n := r.find(path); n.Mode.IsFile() {
		return new(fileOf(path, n.Entry))
	}
	return nil
}

// Checkout returns what says how git would check out a file's blob.
func (r *Root) Checkout(path string) (gitattr.Endings, gitattr.Set, error) {
	_, rules, err := r.rulesFor(path)
	// A path that this tree has no room for takes the rules of the root.
	if _, blocked := errors.AsType[*backends.Problem](err); blocked {
		rules, err = r.rules(r.top)
	}
	path = bundlepath.Join(r.view.Subdir, path)
	set := rules.Of(path)
	// On checkout git falls back on the attribute files that were never committed.
	if err == nil && set == (gitattr.Set{}) && r.view.Clone != nil {
		set, _ = r.view.Clone.AttributesOf(path)
	}
	return r.view.settings().Endings, set, err
}
