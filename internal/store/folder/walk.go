package folder

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"slices"
	"strings"

	"github.com/sourcegraph/conc/iter"

	"github.com/wikisync/wikisync/internal/base/bundlepath"
	"github.com/wikisync/wikisync/internal/format/ignore"
	"github.com/wikisync/wikisync/internal/store/disk"
)

// visit is a folder to be listed.
type visit struct {
	path, name string
	rules      *ignore.Rules // inherited
	listed
}

type listed struct {
	entries []*Entry
	below   []*visit
	stubs   map[string]bool
	err     error
}

// Widen turns changed paths into the sorted, disjoint roots that a walk must
// cover. A changed ignore file stands for its folder; no paths mean everything.
func Widen(paths []string) []string {
	wanted := bundlepath.Set{}
	for _, path := range paths {
		if path = bundlepath.Normal(path); bundlepath.Base(path) == ignoreFile {
			path = bundlepath.Dir(path)
		}
		if !bundlepath.Reserved(path) {
			wanted[path] = true
		}
	}
	if len(paths) == 0 || wanted[""] {
		return []string{""}
	}
	return slices.DeleteFunc(slices.Sorted(maps.Keys(wanted)), func(path string) bool { return wanted.Covers(bundlepath.Dir(path)) })
}

// Walk finds, in order of path, what lies at and beneath root, without reading
// content. It enters an ignored folder only for what git tracks there, so a path
// that it leaves out may still exist: only Look says that a file is absent.
func (f *Folder) Walk(ctx context.Context, root string) ([]*Entry, error) {
	name, miss := f.findDir(root)
	if miss != nil {
		if entry := f.Look(root); entry.Exists() {
			return []*Entry{withNameChecked(entry)}, nil
		}
		return nil, nil
	}
	rules := f.rulesAbove(root)
	if rules == nil && root != "" && !bundlepath.IsRecord(root) && !f.tracksBeneath(root) {
		return nil, nil
	}
	top, total := &visit{path: root, name: name, rules: rules}, 0
	for level := []*visit{top}; len(level) > 0; {
		if err := ctx.Err(); err != nil {
			return nil, err
		}
		dirs := level
		iter.ForEach(dirs, func(dir **visit) {
			(*dir).listed = f.list(*dir)
			slices.SortFunc((*dir).entries, ByPath)
		})
		level = nil
		for _, dir := range dirs {
			if dir.err != nil {
				return nil, dir.err
			}
			f.stubs[dir.name] = dir.stubs
			total, level = total+len(dir.entries), append(level, dir.below...)
		}
	}
	entries := top.appendTo(make([]*Entry, 0, total))
	slices.SortFunc(entries, ByPath) // only the entry of a folder with a problem can be out of place
	return entries, nil
}

// ByPath orders entries as the ledger orders its rows.
func ByPath(a, b *Entry) int { return strings.Compare(a.Path, b.Path) }

// appendTo adds a folder's sorted entries, and those of each subfolder in their place among them.
func (v *visit) appendTo(all []*Entry) []*Entry {
	slices.SortFunc(v.below, func(a, b *visit) int { return strings.Compare(a.path+"/", b.path+"/") })
	own := v.entries
	for _, dir := range v.below {
		n, _ := slices.BinarySearchFunc(own, &Entry{Path: dir.path + "/"}, ByPath)
		all, own = dir.appendTo(append(all, own[:n]...)), own[n:]
	}
	return append(all, own...)
}

// list reads one folder. It runs in parallel, so it changes nothing in f.
func (f *Folder) list(dir *visit) (result listed) {
	infos, err := f.disk.List(dir.name)
	switch {
	case err != nil && dir.path == "":
		return listed{err: fmt.Errorf("list %s: %w", f.dir, disk.Cause(err))}
	case errors.Is(err, fs.ErrNotExist):
		return result
	case err != nil:
		return listed{entries: []*Entry{{Path: dir.path, Problem: Trouble(dir.path, "list", err)}}}
	}
	if slices.ContainsFunc(infos, func(info disk.Info) bool { return info.Name == ".git" }) {
		if problem := f.foreign(dir.path, dir.name); problem != nil {
			return listed{entries: []*Entry{{Path: dir.path, Problem: problem}}}
		}
	}
	rules, rulesErr := dir.rules, error(nil)
	if slices.ContainsFunc(infos, func(info disk.Info) bool { return info.Name == ignoreFile }) {
		rules, rulesErr = f.withIgnoreFile(rules, dir.path, dir.name)
	}
	odd := spellingsOf(infos, false)
	result.entries = make([]*Entry, 0, len(infos))
	result.stubs = stubsAmong(infos)
	for name := range result.stubs {
		path := bundlepath.Join(dir.path, name)
		result.entries = append(result.entries, &Entry{Path: path, Problem: inTheCloud(path), Ignored: ignores(rules, path, false)})
	}
	// One block keeps the entries together, for the passes over them in order.
	block := make([]Entry, len(infos))
	for i, info := range infos {
		if bundlepath.Reserved(info.Name) {
			continue
		}
		name := bundlepath.Join(dir.name, info.Name)
		path := name
		if len(odd) > 0 || dir.name != dir.path {
			path = bundlepath.Join(dir.path, bundlepath.Normal(info.Name))
		}
		entry := &block[i]
		*entry = f.entryFor(path, name, info)
		entry.Ignored = ignores(rules, path, info.Kind == disk.Dir)
		switch {
		case info.Name == ignoreFile && rulesErr != nil:
			entry = &Entry{Path: path, Problem: Trouble(path, "read", rulesErr)}
		case len(odd[bundlepath.Base(path)]) > 1:
			entry = &Entry{Path: path, Problem: duplicate(path), Ignored: entry.Ignored}
		case info.Kind == disk.Dir && entry.Ignored:
			if f.tracksBeneath(path) {
				result.below = append(result.below, &visit{path: path, name: name})
			}
			continue
		case info.Kind == disk.Dir && bundlepath.Check(path) == nil:
			result.below = append(result.below, &visit{path: path, name: name, rules: rules})
			continue
		}
		result.entries = append(result.entries, withNameChecked(entry))
	}
	return result
}

func withNameChecked(entry *Entry) *Entry {
	if err := bundlepath.Check(entry.Path); err != nil {
		return &Entry{Path: entry.Path, Problem: badName(entry.Path, err.Error()), Ignored: entry.Ignored}
	}
	return entry
}
