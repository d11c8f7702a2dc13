package syncer

import (
	"context"
	"maps"
	"slices"

	"github.com/wikisync/wikisync/internal/fault"
	"github.com/wikisync/wikisync/internal/names"
	"github.com/wikisync/wikisync/ledger"
)

const actionRestore Action = "restore"

var restorable = []Kind{KindMissingLocal, KindMissingRemote, KindEmptied, KindResurrected}

// Restore ends the holds at and beneath paths by bringing the files back; "" is
// the whole bundle. A file that is not held gets its newest saved version. The
// next run publishes the result. It returns the paths restored.
func (b *Bundle) Restore(ctx context.Context, paths []string) (restored []string, err error) {
	if paths, err = checkPaths(paths...); err != nil {
		return nil, err
	}
	err = b.use(ctx, anyFolder, func(r *run) error {
		err := r.restore(paths)
		restored = r.donePaths()
		return r.finish("restore", err)
	})
	return restored, err
}

// RestoreVersion brings back one saved version of path.
func (b *Bundle) RestoreVersion(ctx context.Context, path, id string) error {
	paths, err := checkPaths(path)
	if err != nil {
		return err
	}
	return b.use(ctx, anyFolder, func(r *run) error {
		loaded, err := r.ledger.Load(id)
		if err != nil {
			return err
		}
		if version, ok := loaded[id]; ok && version.Path == paths[0] {
			return r.finish("restore", r.bringBack([]ledger.Version{version}, nil))
		}
		return fault.New(fault.NotFound, "%s has no saved version %q", path, id).WithHint("see wikisync history %s", quote(path))
	})
}

func (r *run) donePaths() []string {
	paths := []string{}
	for _, change := range r.done.sorted() {
		paths = append(paths, change.Path)
	}
	return slices.Compact(paths)
}

func (r *run) restore(roots []string) error {
	var passes []*pass
	var err error
	if len(r.links) > 0 {
		if passes, err = r.inspectOnlineOrNot(); err != nil {
			return err
		}
	}
	held := pathSet{}
	for _, p := range passes {
		for _, path := range p.held(roots, restorable...) {
			for ; path != "" && !held[path]; path = names.Dir(path) {
				held[path] = true
			}
		}
	}
	versions, err := r.newestVersions(slices.DeleteFunc(slices.Clone(roots), func(root string) bool { return root == "" || held[root] }))
	if err != nil {
		return err
	}
	r.request.DryRun = false
	for _, p := range passes {
		if err := p.endHolds(p.held(roots, restorable...)); err != nil {
			return err
		}
	}
	return r.bringBack(versions, nil)
}

func (r *run) newestVersions(paths []string) ([]ledger.Version, error) {
	if len(paths) == 0 {
		return nil, nil
	}
	all, err := r.ledger.Versions(func(path string) bool { return slices.Contains(paths, path) })
	if err != nil {
		return nil, err
	}
	var ids []string
	for _, path := range paths {
		i := slices.IndexFunc(all, func(version ledger.Version) bool { return version.Path == path && version.Hash != r.look(path).Hash })
		if i < 0 {
			return nil, fault.New(fault.NotFound, "%s is not held and has no saved version", path).WithHint("see wikisync status and wikisync history")
		}
		ids = append(ids, all[i].ID)
	}
	loaded, err := r.ledger.Load(ids...)
	return slices.Collect(maps.Values(loaded)), err
}

func (p *pass) endHolds(paths []string) error {
	var versions []ledger.Version
	var kept []string
	size := 0
	for _, path := range paths {
		remote, local := p.link.open(path).Entry, p.look(path)
		kind := p.link.attention[path].Kind
		switch {
		case p.done[Change{Path: path}] != "" && remote != nil: // mended for another remote
		case remote != nil && (!local.Present || kind == KindEmptied):
			content, err := p.contentOf(p.link, remote)
			if err != nil {
				return asFault(path, err)
			}
			versions, size = append(versions, ledger.Version{Path: path, Mode: remote.File.Mode, Content: content}), size+len(content)
		default:
			// With no ancestor the folder's copy is new, and the next run publishes it.
			p.saveBase(p.link, path, "gone from "+p.link.Name)
			p.rebase(p.link, path, nil, nil)
			kept = append(kept, path)
		}
		if size >= chunkBytes {
			if err := p.bringBack(versions, nil); err != nil {
				return err
			}
			versions, size = nil, 0
		}
	}
	return p.bringBack(versions, kept)
}

// bringBack writes versions to the folder, and revokes any deletion of them or of the kept paths.
func (r *run) bringBack(versions []ledger.Version, kept []string) error {
	paths := slices.Clone(kept)
	for _, version := range versions {
		paths = append(paths, version.Path)
	}
	for _, l := range r.links {
		for _, path := range paths {
			r.oweRepair(l, path)
		}
	}
	if err := r.writeVersions(versions); err != nil {
		return err
	}
	for _, path := range kept {
		r.done.add(path, actionRestore, "")
	}
	if w := r.revocationOf(paths); w != nil {
		return r.installAllOrFail([]*write{w})
	}
	return nil
}

func (r *run) writeVersions(versions []ledger.Version) error {
	writes := make([]*write, len(versions))
	for i, version := range versions {
		local := r.look(version.Path)
		if err := writable(local); err != nil {
			return err
		}
		writes[i] = newWrite(local, version.Content, version.Mode, "replaced by a restore")
		writes[i].then = func() error {
			r.done.add(version.Path, actionRestore, "")
			r.approve(version.Path, writes[i].New.Hash)
			return nil
		}
	}
	return r.installAllOrFail(writes)
}
