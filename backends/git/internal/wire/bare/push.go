package bare

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/sourcegraph/conc/pool"

	"github.com/wikisync/wikisync/backends/git/internal/object"
	"github.com/wikisync/wikisync/backends/git/internal/pack"
)

const (
	// minPackObjects is where git, too, stops storing a push loose.
	minPackObjects = 100
	// syncWorkers lets the disk serve several flushes with one commit of its journal.
	syncWorkers = 8
)

// Update moves a branch from Old, which is zero for a new branch, to New.
type Update struct {
	Branch   string
	Old, New object.ID
	// Patience is the longest wait for another writer.
	Patience time.Duration
}

// Push makes the objects that u needs durable, then moves the branch forward.
// It fails with a Refusal if the branch has moved, or would lose or lack anything.
func (r *Repository) Push(u Update, incoming io.Reader) error {
	if err := r.checkOld(u); err != nil {
		return err
	}
	holding, err := os.MkdirTemp(r.path("objects"), "tmp_objdir-incoming-") // named as git's own, for `git gc`
	if err != nil {
		return err
	}
	defer os.RemoveAll(holding)
	draft, err := pack.Receive(holding, incoming)
	if errors.Is(err, pack.ErrDamaged) {
		return Refusal("unpack failed: " + err.Error())
	}
	if err != nil {
		return err
	}
	if r.objects.incoming, err = draft.Install("incoming", nil); err != nil {
		return err
	}
	defer r.objects.incoming.Close()
	fresh, err := r.admit(u)
	if errors.Is(err, object.ErrMissing) {
		return Refusal("missing necessary objects: " + err.Error())
	}
	if err != nil {
		return err
	}
	if err := r.store(fresh); err != nil {
		return err
	}
	return r.swap(u)
}

func (r *Repository) checkOld(u Update) error {
	current, err := r.Branch(u.Branch)
	if err == nil && current != u.Old {
		return Refusal(fmt.Sprintf("branch %s is at %s, not at %s", u.Branch, current, u.Old))
	}
	if err != nil || !u.Old.IsZero() {
		return err
	}
	heads, err := r.Branches()
	for name := range heads {
		if strings.HasPrefix(name, u.Branch+"/") || strings.HasPrefix(u.Branch, name+"/") {
			return Refusal(fmt.Sprintf("branch %s cannot exist beside branch %s", u.Branch, name))
		}
	}
	return err
}

// admit checks that an update is whole and goes forward, and lists what to keep of its pack.
func (r *Repository) admit(u Update) ([]object.Ref, error) {
	history, err := r.history()
	if err != nil {
		return nil, err
	}
	known := []object.ID{u.Old}
	if u.Old.IsZero() {
		heads, err := r.Branches()
		if err != nil {
			return nil, err
		}
		known = slices.Collect(maps.Values(heads))
	}
	added, err := object.Between(history, []object.ID{u.New}, known)
	if err != nil {
		return nil, err
	}
	if added.Broken {
		return nil, object.ErrMissing
	}
	extends := func(c object.Commit) bool { return slices.Contains(c.Parents, u.Old) }
	if !u.Old.IsZero() && u.New != u.Old && !slices.ContainsFunc(added.Commits, extends) {
		return nil, Refusal("non-fast-forward")
	}
	needed, err := object.Introduced(history, added.Commits)
	if err != nil {
		return nil, err
	}
	var fresh []object.Ref
	for _, ref := range needed {
		sent, err := r.objects.incoming.Has(ref.ID)
		if sent {
			fresh = append(fresh, ref)
		} else if err == nil {
			err = r.objects.check(ref.ID)
		}
		if err != nil {
			return nil, err
		}
	}
	return fresh, nil
}

// store asks more of a push the more packs there are before it may add one,
// because nothing here merges packs and each slows every reader.
func (r *Repository) store(refs []object.Ref) error {
	if len(refs) >= minPackObjects {
		if err := r.objects.listPacks(); err != nil {
			return err
		}
	}
	if packs := len(r.objects.packs); len(refs) < minPackObjects+packs*packs {
		return r.storeLoose(refs)
	}
	dir := r.path("objects/pack")
	if err := r.makeDirs(dir); err != nil {
		return err
	}
	w := pack.NewWriter(dir)
	defer w.Discard()
	for _, ref := range refs {
		if err := w.Copy(r.objects, ref); err != nil {
			return err
		}
	}
	draft, err := w.Finish()
	if err != nil {
		return err
	}
	if _, err := draft.Install("pack-"+draft.Sum.String(), func(f *os.File) error { return seal(f, r.mode&0o444) }); err != nil {
		return err
	}
	return syncDir(dir)
}

func (r *Repository) storeLoose(refs []object.Ref) error {
	var z compressors
	writers := pool.New().WithMaxGoroutines(syncWorkers).WithErrors().WithFirstError()
	for _, ref := range refs {
		data, err := r.objects.Get(ref.Type, ref.ID, object.NoLimit)
		if err != nil {
			return errors.Join(err, writers.Wait())
		}
		var compressed bytes.Buffer
		z.deflate(&compressed, object.Header(ref.Type, int64(len(data))), data)
		writers.Go(func() error { return r.writeLoose(loosePath(r.path("objects"), ref.ID), compressed.Bytes()) })
	}
	return writers.Wait()
}

// writeLoose replaces any file there, which may be damaged or about to be pruned for its age.
func (r *Repository) writeLoose(path string, compressed []byte) (err error) {
	for range 3 { // `git gc` removes a folder that it finds empty
		if err = r.makeDirs(filepath.Dir(path)); err == nil {
			err = replaceFile(path, compressed, r.mode&0o444)
		}
		if err == nil {
			err = syncDir(filepath.Dir(path))
		}
		if !absent(err) {
			break
		}
	}
	return err
}
