package memremote

import (
	"cmp"
	"context"
	"errors"
	"maps"
	"slices"

	"github.com/wikisync/wikisync/backends"
	"github.com/wikisync/wikisync/internal/base/bundlepath"
)

// driveCursor says nothing, because every listing is Full.
const driveCursor = "drive"

type driveConn struct {
	link
	offers
	store *driveStore
	// listed describes a file that has been listed or moved.
	listed func(*driveFile) backends.File
}

func (c *driveConn) Capabilities() backends.Capabilities { return backends.Capabilities{} }

func (c *driveConn) List(ctx context.Context, _ backends.ListRequest) (backends.Listing, error) {
	return ask(ctx, c.link, OpList, "", c.list)
}

func (c *driveConn) list() (backends.Listing, error) {
	d := c.store
	if slices.Contains(d.unlisted, "") {
		return backends.Listing{}, errors.New("the remote folder could not be listed")
	}
	listing := backends.Listing{Cursor: driveCursor, Full: true}
	for _, dir := range d.unlisted {
		listing.Unknown = append(listing.Unknown, *problem(dir, backends.Unreadable, "the folder could not be listed"))
	}
	paths := slices.Sorted(maps.Keys(d.paths))
	folders := map[string]bool{}
	for _, path := range paths {
		for dir := bundlepath.Dir(path); dir != ""; dir = bundlepath.Dir(dir) {
			folders[dir] = true
		}
	}
	for _, path := range paths {
		if d.hidden(path) {
			continue
		}
		twins := d.paths[path]
		file := c.listed(twins[0])
		if len(twins) > 1 || folders[path] {
			file.Problem = problem(path, backends.Duplicate, "the remote has more than one item of this name")
		}
		listing.Files = append(listing.Files, file)
	}
	return listing, nil
}

// hidden reports whether a folder above path fails to list or has a file's name.
func (d *driveStore) hidden(path string) bool {
	for dir := bundlepath.Dir(path); dir != ""; dir = bundlepath.Dir(dir) {
		if len(d.paths[dir]) > 0 || slices.Contains(d.unlisted, dir) {
			return true
		}
	}
	return false
}

func (c *driveConn) Read(ctx context.Context, file backends.File, limit int64) ([]byte, backends.File, error) {
	return read(ctx, c.link, file.Path, limit, func() (reading, error) {
		f := c.store.find(file.Path, cmp.Or(file.Version, file.Rev))
		if f == nil {
			return reading{}, backends.ErrStale
		}
		n := f.latest()
		if file.Version != "" {
			n = f.index(file.Version)
		}
		if n < 0 || n != f.latest() && !c.store.history {
			return reading{}, backends.ErrStale
		}
		return reading{f.versions[n].content, c.store.describe(f, n)}, nil
	})
}

func (c *driveConn) History(ctx context.Context, req backends.HistoryRequest) ([]backends.File, error) {
	return ask(ctx, c.link, OpHistory, req.File.Path, func() (revisions []backends.File, _ error) {
		if !c.store.history {
			return nil, backends.ErrNoHistory
		}
		f := c.store.find(req.File.Path, req.File.Rev)
		if f == nil {
			return nil, backends.ErrStale
		}
		for n := f.index(req.After) + 1; n <= f.latest(); n++ {
			revisions = append(revisions, c.store.describe(f, n))
		}
		return revisions, nil
	})
}

func (c *driveConn) Write(ctx context.Context, batch backends.Batch) (backends.Receipt, error) {
	return c.publish(ctx, batch, nil)
}

func (c *driveConn) publish(ctx context.Context, batch backends.Batch, removals []backends.File) (backends.Receipt, error) {
	results, err := edit(ctx, c, c.offers, batch.Puts, removals)
	return backends.Receipt{Cursor: driveCursor, Results: results}, err
}

func (c *driveConn) put(ctx context.Context, put backends.Put, content string) (backends.File, error) {
	switch {
	case content == "" || put.Mode == backends.Link:
		return backends.File{}, problem(put.Path, backends.Skipped, "the remote stores no link and no empty file")
	case put.Old == nil:
		return c.create(ctx, put.Path, content)
	}
	return ask(ctx, c.link, OpPut, put.Path, func() (backends.File, error) {
		f := c.store.find(put.Path, put.Old.Rev)
		if f == nil || !c.store.history && f.rev(f.latest()) != put.Old.Rev {
			return backends.File{}, backends.ErrStale
		}
		c.store.overwrite(f, content)
		c.remote.writes++
		return c.store.describe(f, f.latest()), nil
	})
}

func (c *driveConn) create(ctx context.Context, path, content string) (backends.File, error) {
	var made *driveFile
	var younger bool
	file, err := ask(ctx, c.link, OpPut, path, func() (backends.File, error) {
		if err := checkPlace(c.store.paths, path); err != nil {
			return backends.File{}, err
		}
		younger = len(c.store.paths[path]) > 0
		made = c.store.create(path, content)
		c.remote.writes++
		return c.store.describe(made, 0), nil
	})
	if err != nil || !younger {
		return file, err
	}
	err = c.step(ctx, OpAside, path, func() error {
		c.store.drop(made)
		return nil
	})
	if err != nil {
		return backends.File{}, lostReply{err}
	}
	return backends.File{}, backends.ErrStale
}

func (c *driveConn) remove(ctx context.Context, file backends.File) error {
	return c.step(ctx, OpRemove, file.Path, func() error {
		if len(c.store.paths[file.Path]) == 0 {
			return nil
		}
		f := c.store.find(file.Path, file.Rev)
		if f == nil || f.rev(f.latest()) != file.Rev {
			return backends.ErrStale
		}
		if c.store.history && file.Version != "" && file.Version != f.version(f.latest()) {
			return backends.ErrStale
		}
		c.store.drop(f)
		c.remote.writes++
		return nil
	})
}
