package tree

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"

	"github.com/go-git/go-git/v5/plumbing/filemode"

	"github.com/wikisync/wikisync/backends"
	"github.com/wikisync/wikisync/backends/git/internal/object"
	"github.com/wikisync/wikisync/backends/git/internal/pack"
	"github.com/wikisync/wikisync/internal/base/bundlepath"
	"github.com/wikisync/wikisync/internal/base/stream"
	"github.com/wikisync/wikisync/internal/format/gitattr"
)

// maxPrevious bounds the replaced blob that is read for its line ends. One that is
// larger, and over twice the new file's size, counts as having no CRLF.
const maxPrevious = 8 << 20

// Put writes one file. A fault of that file alone is in the Result, and leaves
// the tree as it was. large, unless it is zero, gives the content in place of put.Load.
func (r *Root) Put(put backends.Put, large stream.Content, sink *pack.Writer) (backends.Result, error) {
	result := backends.Result{File: backends.File{Path: put.Path}}
	d, n, set, err := r.checkPut(put)
	if _, own := errors.AsType[*backends.Problem](err); own || errors.Is(err, backends.ErrStale) {
		result.Err = err
		return result, nil
	} else if err != nil {
		return result, err
	}
	var data []byte
	if large.Open != nil && put.Mode != backends.Link && !isAttributes(bundlepath.Base(put.Path)) {
		n, result.Err, err = r.storeLarge(d, n, set, large, sink)
	} else if data, result.Err = load(put); result.Err == nil {
		n, err = r.store(d, n, set, data, sink)
	}
	if result.Err == nil {
		result.File = fileOf(put.Path, n.Entry)
	}
	if errors.Is(err, gitattr.ErrIrreversible) {
		result.Err, err = &backends.Problem{
			Path: put.Path, Kind: backends.Rejected, Message: err.Error(),
			Hint: "save it with the line ends that git checks out, or set core.safecrlf to warn",
		}, nil
	}
	return result, err
}

func (r *Root) store(d *dir, n node, set gitattr.Set, data []byte, sink *pack.Writer) (_ node, err error) {
	old := d.find(n.key)
	if n.Mode != filemode.Symlink {
		if data, err = r.clean(set, old.ID, data); err != nil {
			return n, err
		}
	}
	n.ID = object.Hash(object.BlobType, data)
	if n.ID != old.ID {
		err = sink.Add(object.BlobType, n.ID, data)
	}
	if n.Entry != old.Entry {
		d.edit(n.key, n, data)
	}
	return n, err
}

// checkPut finds where a file goes, the node that it will be, and its attributes.
func (r *Root) checkPut(put backends.Put) (d *dir, n node, set gitattr.Set, err error) {
	if err := bundlepath.Check(put.Path); err != nil {
		return nil, n, set, &backends.Problem{Path: put.Path, Kind: backends.BadName, Message: err.Error(), Hint: "rename it"}
	}
	path := bundlepath.Normal(put.Path)
	d, rules, err := r.rulesFor(path)
	if err != nil {
		return nil, n, set, err
	}
	key := bundlepath.Base(path)
	full, old := bundlepath.Join(d.path, key), d.find(key)
	n = node{key: key, Entry: object.Entry{Name: r.view.newName(full), Mode: cmp.Or(modes[put.Mode].git, filemode.Regular)}}
	if problem := cmp.Or(r.view.problem(full, old, rules), r.view.problem(full, n, rules)); problem != nil {
		return nil, n, set, problem
	}
	if put.Mode != backends.Link {
		set = rules.Of(full)
		if set.Transform() == "" && r.view.Clone != nil {
			if set, err = r.view.Clone.AttributesOf(full); err != nil {
				return nil, n, set, &backends.Problem{Path: put.Path, Kind: backends.Skipped, Message: err.Error()}
			}
		}
		if set.Transform() != "" {
			return nil, n, set, transformed(put.Path, set)
		}
	}
	if sub := d.subs[key]; old.IsTree() || sub != nil && sub.dirty {
		return nil, n, set, badName(put.Path, "it is a folder in the repository")
	}
	if old.exists() != (put.Old != nil) || old.exists() && fileOf(path, old.Entry).Rev != put.Old.Rev {
		return nil, n, set, backends.ErrStale
	}
	n.Name = cmp.Or(old.Name, n.Name)
	return d, n, set, nil
}

// Withholds says why a file at path would be skipped, or returns "".
func (r *Root) Withholds(path string) string {
	_, _, _, err := r.checkPut(backends.Put{Path: path})
	if problem, ok := errors.AsType[*backends.Problem](err); ok && problem.Kind == backends.Skipped {
		return problem.Message
	}
	return ""
}

// load returns a Put's content, unless `git fsck` would object to it.
func load(put backends.Put) ([]byte, error) {
	data, err := put.Load()
	if err != nil || !isAttributes(bundlepath.Base(put.Path)) {
		return data, err
	}
	sound := len(data) < gitattr.MaxSize && put.Mode != backends.Link
	for line := range bytes.Lines(data) {
		sound = sound && len(line) < gitattr.MaxLine
	}
	if sound {
		return data, nil
	}
	return nil, &backends.Problem{
		Path: put.Path, Kind: backends.Rejected, Message: "Git would not accept it as an attribute file",
		Hint: fmt.Sprintf("make it a plain file under 100 MiB, with lines shorter than %d bytes", gitattr.MaxLine),
	}
}

func (r *Root) clean(set gitattr.Set, previous object.ID, data []byte) ([]byte, error) {
	return r.view.settings().Endings.Clean(set, data, func() ([]byte, error) {
		var old bytes.Buffer
		err := r.previous(previous, int64(len(data)))(&old)
		return old.Bytes(), err
	})
}

// Remove takes out one file, unless it differs from its description.
func (r *Root) Remove(file backends.File) (backends.Result, error) {
	result := backends.Result{File: file}
	d, rules, err := r.rulesFor(file.Path)
	if problem, own := errors.AsType[*backends.Problem](err); own {
		if problem.Kind != backends.BadName {
			result.Err = problem
		}
		return result, nil
	} else if err != nil {
		return result, err
	}
	n := d.find(bundlepath.Base(file.Path))
	switch now, listed := r.view.describe(bundlepath.Join(d.path, n.key), n, rules); {
	case !listed:
	case now.Problem != nil:
		result.Err = now.Problem
	case now.Rev != file.Rev:
		result.Err = backends.ErrStale
	default:
		d.edit(n.key, node{}, nil)
	}
	return result, nil
}

// Adopt gives path what it has in another tree, whose objects it does not write.
// A path that has no room here stays as it is.
func (r *Root) Adopt(from *Root, path string) error {
	d, err := r.parentOf(path)
	if _, blocked := errors.AsType[*backends.Problem](err); blocked {
		return nil
	} else if err != nil {
		return err
	}
	key := bundlepath.Base(path)
	old, n := d.find(key), from.find(path)
	if sub := d.subs[key]; n.Entry != old.Entry && !n.IsTree() && !old.IsTree() && (sub == nil || !sub.dirty) {
		d.edit(key, n, nil)
	}
	return nil
}

func (d *dir) edit(key string, n node, content []byte) {
	d.edits[key] = n
	if key == gitattr.FileName {
		d.attributes = append([]byte{}, content...)
		d.forgetRules()
	}
	for ; d != nil && !d.dirty; d = d.parent {
		d.dirty = true
	}
}

func (d *dir) forgetRules() {
	d.rules = nil
	for _, sub := range d.subs {
		sub.forgetRules()
	}
}

// Finish writes the edited folders. It returns the root tree, and whether that is new.
func (r *Root) Finish(sink *pack.Writer) (id object.ID, changed bool, err error) {
	if !r.top.dirty {
		return r.top.id, false, nil
	}
	id, err = r.top.write(sink)
	return id, id != r.top.id, err
}

// write returns the zero ID for a folder left empty, which only the root may be.
func (d *dir) write(sink *pack.Writer) (object.ID, error) {
	entries := make([]object.Entry, 0, len(d.stored)+len(d.edits))
	for _, n := range d.stored {
		_, edited := d.edits[n.key]
		if sub := d.subs[n.key]; !edited && (sub == nil || !sub.dirty) {
			entries = append(append(entries, n.Entry), n.duplicates...)
		}
	}
	for _, n := range d.edits {
		if n.exists() {
			entries = append(entries, n.Entry)
		}
	}
	for _, sub := range d.subs {
		if !sub.dirty {
			continue
		}
		id, err := sub.write(sink)
		if err != nil {
			return id, err
		}
		if !id.IsZero() {
			entries = append(entries, object.Entry{Name: sub.name, ID: id, Mode: filemode.Dir})
		}
	}
	if len(entries) == 0 && d.parent != nil {
		return object.ID{}, nil
	}
	data := object.EncodeTree(entries)
	id := object.Hash(object.TreeType, data)
	return id, sink.Add(object.TreeType, id, data)
}
