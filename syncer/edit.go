package syncer

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"strings"

	"github.com/wikisync/wikisync/backends"
	"github.com/wikisync/wikisync/internal/base/bundlepath"
	"github.com/wikisync/wikisync/internal/base/deed"
	"github.com/wikisync/wikisync/internal/base/digest"
	"github.com/wikisync/wikisync/internal/base/fault"
	"github.com/wikisync/wikisync/internal/store/folder"
	"github.com/wikisync/wikisync/syncer/internal/decide"
	"github.com/wikisync/wikisync/syncer/internal/index"
	"github.com/wikisync/wikisync/syncer/internal/install"
	"github.com/wikisync/wikisync/syncer/internal/local"
	"github.com/wikisync/wikisync/syncer/internal/remote"
	"github.com/wikisync/wikisync/syncer/internal/wording"
)

// Editor reads and writes files inside one Edit.
type Editor struct {
	run    *run
	writes map[string][]byte
	order  []string
}

// Edit runs change with the bundle locked, then makes its writes as safely as a
// sync makes its own, and repairs the indexes above them. change runs again if
// another program alters one of those files first, so it must only use its
// Editor. The folder need not be bound. Edit returns the paths that it wrote.
func (b *Bundle) Edit(ctx context.Context, change func(*Editor) error) (written []string, err error) {
	err = b.use(ctx, anyFolder, offline, func(r *run) error {
		err := r.edit(change)
		if written = r.changes.Paths(); len(written) == 0 {
			return err
		}
		if err == nil {
			err = r.repairOffline(Request{Scoped: true, Paths: r.scopeOfEdit(written)}, index.AboveEdits)
		}
		written = r.changes.Paths()
		return r.finish("edit", err)
	})
	return written, err
}

// scopeOfEdit returns what must be scanned to repair the indexes above paths. Where
// no ledger knows their neighbours, that is their whole top-level folders.
func (r *run) scopeOfEdit(paths []string) []string {
	if len(r.targets) > 0 && r.targets[0].state.Head().Joined {
		return paths
	}
	scope := []string{index.Name}
	for _, path := range paths {
		top, _, _ := strings.Cut(path, "/")
		scope = append(scope, top)
	}
	return scope
}

func (r *run) edit(change func(*Editor) error) error {
	if paused, err := r.openUnlessPaused(); paused || err != nil {
		return cmp.Or(err, r.haltedError())
	}
	if err := r.finishMoves(); err != nil {
		return err
	}
	for attempt := 1; ; attempt++ {
		editor := &Editor{run: r, writes: map[string][]byte{}}
		err := change(editor)
		if err == nil {
			err = r.installer.All(editor.pending()...)
		}
		if !errors.Is(err, folder.ErrChanged) || len(r.changes) > 0 || attempt == install.Attempts {
			return err
		}
		for path := range r.tree.Entries() {
			r.tree.Forget(path)
		}
	}
}

// Private reports whether a file stays off the remotes, as one that git
// encrypts or ignores does. No other file should be made to name it.
func (e *Editor) Private(path string) bool { return e.run.remotes.Private(bundlepath.Normal(path)) }

// Read returns a file's content, or nil if there is no such file.
func (e *Editor) Read(path string) ([]byte, error) {
	entry, err := e.entry(path)
	if err != nil {
		return nil, err
	}
	if content, ok := e.writes[entry.Path]; ok || !entry.Present {
		return content, nil
	}
	content, err := e.run.tree.Read(entry)
	return content, wording.AsFault(path, err)
}

// Write sets a file's content. It refuses a file that is in conflict or held as emptied or missing.
func (e *Editor) Write(path string, content []byte) error {
	entry, err := e.entry(path)
	if err != nil {
		return err
	}
	if int64(len(content)) > e.run.tree.MaxFileSize() {
		return fault.New(fault.Usage, "%s would be over the size limit of %d bytes", path, e.run.tree.MaxFileSize()).WithHint("split it")
	}
	if e.run.rescues.InConflict(entry.Path) {
		return fault.New(fault.Refused, "%s is in conflict", path).WithHint("settle it first: wikisync resolve %s --take local|remote", bundlepath.ShellWord(path))
	}
	if bundlepath.IsLog(path) && e.run.remotes.LostItsContent(entry.Path) {
		return fault.New(fault.Refused, "%s has lost its entries", path).WithHint("bring them back first: wikisync restore %s", bundlepath.ShellWord(path))
	}
	// A write to a missing or emptied file would replace text on a remote unseen.
	onARemote := e.run.remotes.Any(func(on *remote.State) bool { return on.HasBase(entry.Path) && on.Current(entry.Path) != nil })
	if onARemote && len(e.run.tombstones.Active(entry.Path)) == 0 && e.run.remotes.LostItsContent(entry.Path) {
		return fault.New(fault.Refused, "%s has gone from the folder or lost its content, and a remote still has it", path).
			WithHint("bring it back with wikisync restore %s, or delete it with wikisync delete", bundlepath.ShellWord(path))
	}
	if _, ok := e.writes[entry.Path]; !ok {
		e.order = append(e.order, entry.Path)
	}
	e.writes[entry.Path] = slices.Clone(content)
	return nil
}

func (e *Editor) entry(path string) (*folder.Entry, error) {
	paths, err := checkPaths(path)
	if err == nil && (path == "" || bundlepath.IsRecord(paths[0])) {
		err = fault.New(fault.Usage, "%q is reserved", path).WithHint("use another path")
	}
	if err != nil {
		return nil, err
	}
	entry := e.run.tree.Look(paths[0])
	if entry.Present && entry.Mode == backends.Link {
		return nil, fault.New(fault.Usage, "%s is a link", path).WithHint("use the file that it leads to")
	}
	return entry, install.CheckWritable(entry)
}

func (e *Editor) pending() (writes []*local.Write) {
	for _, path := range e.order {
		if old := e.run.tree.Look(path); !old.Present || old.Hash != digest.Of(e.writes[path]) {
			e.run.indexer.OweForEdit(path)
			w := local.Replace(old, e.writes[path], "replaced by an "+deed.Edit)
			w.Action, writes = decide.Edited, append(writes, w)
		}
	}
	return writes
}
