package clone

import (
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/wikisync/wikisync/backends/git/internal/object"
	"github.com/wikisync/wikisync/backends/git/internal/tree"
	"github.com/wikisync/wikisync/internal/base/bundlepath"
	"github.com/wikisync/wikisync/internal/base/stream"
	"github.com/wikisync/wikisync/internal/format/gitattr"
	"github.com/wikisync/wikisync/internal/store/gitdir"
)

// A file usually descends from the last commit that the branch shares with the
// remote. This file finds the exceptions. In doubt it picks the older ancestor:
// that can cost a conflict, while a newer one would undo somebody's change.

// Reset is a move of the branch that may have left the files as they were.
type Reset struct {
	// Fork is the last commit that the branch had both before and after, or zero.
	Fork, To object.ID
}

// Resets returns those since the branch was at previous or wikisync moved it, the latest first.
func (w *WorkingCopy) Resets(src object.Source, p Position, previous object.ID) (resets []Reset, err error) {
	moves, err := w.reflog(p.branchRef)
	for _, m := range moves {
		if m.to == previous || strings.HasPrefix(m.reason, "wikisync: ") {
			break
		}
		if !m.isReset() {
			continue
		}
		gained, err := object.Between(src, []object.ID{m.to}, []object.ID{m.from})
		if err != nil {
			return nil, err
		}
		if len(gained.Commits) > 0 {
			resets = append(resets, Reset{gained.Base, m.to})
		}
	}
	return resets, err
}

// CheckedOut reports whether git has had a blob in the work tree at a path of the
// bundle, and stages it still. For the zero ID, it reports whether the file is gone.
func (r *Repo) CheckedOut(view tree.View, path string, blob object.ID) bool {
	entry, err := r.Entry(path)
	if blob.IsZero() {
		_, err = os.Lstat(view.Clone.OnDisk(bundlepath.Join(r.Prefix, path)))
		return gitdir.Absent(err)
	}
	return err == nil && entry.Seen && entry.Staged().ID == blob
}

// PutBack returns the paths of the bundle at which wikisync staged a synced file,
// and git has since put back that of base, as `git stash` and `git reset --hard` do.
func (w *WorkingCopy) PutBack(view tree.View, base object.ID) (map[string]bool, error) {
	staged, err := w.loadStaged()
	if len(staged) == 0 || err != nil {
		return nil, err
	}
	index, err := w.index()
	if err != nil {
		return nil, err
	}
	intact := map[string]bool{} // a path may be listed with several contents
	for _, c := range staged {
		intact[c.Path] = intact[c.Path] || stagedAt(index, c.Path) == c.After
	}
	putBack, wasReset := map[string]bool{}, w.resetSinceStaging()
	for full, isIntact := range intact {
		if isIntact {
			continue
		}
		old, err := contentAt(view.Source, base, full)
		if err != nil {
			return nil, err
		}
		// Unstaging alone checks nothing out. Once a later edit is staged, only HEAD's log tells.
		path, _ := w.inBundle(full)
		if putBack[path] = wasReset; stagedAt(index, full) == old {
			putBack[path] = w.CheckedOut(view, path, old.ID)
		}
	}
	return putBack, nil
}

// Differs reports whether the bundle has a file at path that, but for line ends, is not that blob.
func (r *Repo) Differs(view tree.View, path string, blob object.ID) bool {
	name := view.Clone.OnDisk(bundlepath.Join(r.Prefix, path))
	info, err := os.Stat(name)
	if err != nil || !info.Mode().IsRegular() {
		return false
	}
	file := gitattr.Content(stream.Content{Size: info.Size(), Open: func() (io.ReadCloser, error) { return os.Open(name) }}.CopyTo)
	if id, err := object.HashBlob(info.Size(), file); err != nil || id == blob {
		return false
	}
	size, _ := file.WithLF().Size() // reading it again meets the same fault
	id, err := object.HashBlob(size, file.WithLF())
	return err == nil && id != blob
}

func (w *WorkingCopy) resetSinceStaging() bool {
	info, err := os.Stat(filepath.Join(w.stateDir, stagedFile))
	moves, _ := w.reflog("HEAD")
	return err == nil && slices.ContainsFunc(moves, func(m refMove) bool { return m.isReset() && m.when >= info.ModTime().Unix() })
}
