package memremote

import (
	"context"
	"maps"
	"path"
	"slices"
	"strings"
	"time"

	"github.com/wikisync/wikisync/backends"
	"github.com/wikisync/wikisync/internal/base/bundlepath"
	"github.com/wikisync/wikisync/internal/base/digest"
	"github.com/wikisync/wikisync/internal/base/documents"
	"github.com/wikisync/wikisync/internal/base/revision"
)

// machine is what a replica keeps of a wiki between connections.
type machine struct {
	// spellings has the text of each page whose spelling is the replica's own.
	spellings map[*driveFile]string
	writes    map[*driveFile]lastWrite
	// texts has, by Version, all that the replica has been told of.
	texts map[string]string
}

// lastWrite is a replica's latest Put of a page: the Version that it replaced, and those since.
type lastWrite struct {
	after string
	since []backends.File
}

type wikiConn struct {
	*driveConn
	*machine
	allowed map[string]bool
}

var _ documents.Remote = (*wikiConn)(nil)

func openWiki(drive *driveConn) *wikiConn {
	c := &wikiConn{drive, &machine{map[*driveFile]string{}, map[*driveFile]lastWrite{}, map[string]string{}}, map[string]bool{}}
	c.listed = c.current
	c.remote.locked(func() {
		if known := c.store.machines[c.name]; known != nil && c.name != "" {
			c.machine = known
		}
		c.store.machines[c.name] = c.machine
	})
	return c
}

func (*wikiConn) Capabilities() backends.Capabilities { return backends.Capabilities{EmptyFiles: true} }

func (*wikiConn) Outdated() bool { return false }

func (c *wikiConn) Allow(path string) { c.allowed[path] = true }

func isImage(name string) bool { return path.Ext(name) == ".png" }

func (*wikiConn) Declines(path string) *backends.Problem {
	if bundlepath.IsRecord(path) || bundlepath.IsMarkdown(path) || isImage(path) {
		return nil
	}
	return problem(path, backends.Skipped, "the remote holds only pages and their images")
}

// describe names a text by its hash, so two replicas may have two names for one document.
func (c *wikiConn) describe(f *driveFile, text string) backends.File {
	rev := f.id + "@" + digest.Of([]byte(text)).String()
	c.texts[rev] = text
	return backends.File{Path: f.path, Rev: rev, Version: rev}
}

func (c *wikiConn) current(f *driveFile) backends.File {
	file := c.describe(f, spellLike(f.text(), c.spellings[f]))
	if w := c.writes[f]; w.after == file.Version && len(w.since) == 1 {
		delete(c.writes, f) // it was taken back, and must not pass for a later one that starts where it did
	}
	return file
}

// unchanged returns the document that file describes, or nil if it is gone or reads otherwise.
func (c *wikiConn) unchanged(file backends.File) *driveFile {
	if f := c.store.find(file.Path, file.Rev); f != nil && c.current(f).Rev == file.Rev {
		return f
	}
	return nil
}

// Adopt goes by the text that was read, whatever has been edited since.
func (c *wikiConn) Adopt(ctx context.Context, file backends.File, content []byte) (_ backends.File, same bool, _ error) {
	c.remote.locked(func() {
		f := c.store.find(file.Path, file.Rev)
		if same = ctx.Err() == nil && f != nil && bundlepath.IsMarkdown(f.path) && Spelled(c.texts[file.Rev]) == Spelled(string(content)); same {
			c.spellings[f] = string(content)
			file = c.describe(f, string(content))
		}
	})
	return file, same, ctx.Err()
}

func (c *wikiConn) Read(ctx context.Context, file backends.File, limit int64) ([]byte, backends.File, error) {
	return read(ctx, c.link, file.Path, limit, func() (reading, error) {
		if f := c.store.find(file.Path, file.Rev); f != nil && file.Version == "" {
			file = c.current(f)
		}
		if text, ok := c.texts[file.Version]; ok {
			return reading{text, file}, nil
		}
		return reading{}, backends.ErrStale
	})
}

// History is no step. It knows only the replica's last Put, what that overwrote, and the file itself.
func (c *wikiConn) History(_ context.Context, req backends.HistoryRequest) (files []backends.File, _ error) {
	if req.After == "" {
		return nil, backends.ErrNoHistory
	}
	last := req.After
	c.remote.locked(func() {
		for _, w := range c.writes {
			if w.after == req.After {
				files, last = slices.Clone(w.since), w.since[len(w.since)-1].Version
			}
		}
	})
	if req.File.Version != "" && req.File.Version != last {
		files = append(files, req.File)
	}
	return files, nil
}

// Revisions knows the last edit of each page, and cannot read what that replaced.
func (c *wikiConn) Revisions(ctx context.Context, query revision.Query) ([]revision.Revision, time.Time, error) {
	return c.revisions(ctx, query, func() (revisions []revision.Revision) {
		for _, path := range slices.Sorted(maps.Keys(c.store.paths)) {
			f := c.store.paths[path][0]
			last := f.versions[f.latest()]
			r := revision.Revision{Path: path, ID: f.version(f.latest()), Time: last.time, Author: last.author, After: new(c.current(f))}
			if f.latest() > 0 {
				r.Before = &backends.File{Path: path, Rev: f.id + "@", Version: f.id + "@"}
			}
			revisions = append(revisions, r)
		}
		slices.SortStableFunc(revisions, func(a, b revision.Revision) int { return a.Time.Compare(b.Time) })
		return revisions
	})
}

func (c *wikiConn) Write(ctx context.Context, batch backends.Batch) (backends.Receipt, error) {
	return c.publish(ctx, batch, nil)
}

func (c *wikiConn) publish(ctx context.Context, batch backends.Batch, removals []backends.File) (backends.Receipt, error) {
	defer clear(c.allowed)
	results, err := edit(ctx, c, nil, batch.Puts, removals)
	return backends.Receipt{Cursor: driveCursor, Results: results}, err
}

// put checks the page before its step, so whatever a hook does there is a race.
func (c *wikiConn) put(ctx context.Context, put backends.Put, content string) (_ backends.File, err error) {
	var f *driveFile
	var old string
	c.remote.locked(func() {
		if f, err = c.check(put, content); f != nil {
			old = f.text()
		}
	})
	if err != nil {
		return backends.File{}, err
	}
	return ask(ctx, c.link, OpPut, put.Path, func() (backends.File, error) {
		if f == nil {
			return c.add(put.Path, content)
		} else if c.store.find(put.Path, f.id) == nil {
			return backends.File{}, backends.ErrStale
		}
		return c.replace(f, put.Old.Version, old, content), nil
	})
}

// check returns the document that put replaces, if any. An image must come after a page that names it.
func (c *wikiConn) check(put backends.Put, content string) (*driveFile, error) {
	shows := func(text string) bool { return strings.Contains(text, put.Path) }
	switch declined := c.Declines(put.Path); {
	case declined != nil:
		return nil, declined
	case put.Mode == backends.Link || isImage(put.Path) && !slices.ContainsFunc(slices.Collect(maps.Values(c.store.files())), shows):
		return nil, problem(put.Path, backends.Skipped, "the remote stores no link, and no image that no page shows")
	case put.Old == nil:
		return nil, nil
	}
	f := c.unchanged(*put.Old)
	if f == nil {
		return nil, backends.ErrStale
	} else if len(f.commentsIn(content)) < len(f.comments) && !c.allowed[put.Path] {
		return nil, problem(put.Path, documents.Destructive, "publishing it would destroy a comment")
	}
	return f, nil
}

func (c *wikiConn) add(path, content string) (backends.File, error) {
	if len(c.store.paths[path]) > 0 {
		return backends.File{}, backends.ErrStale
	} else if err := checkPlace(c.store.paths, path); err != nil {
		return backends.File{}, err
	}
	c.remote.writes++
	return c.current(c.store.create(path, content)), nil
}

// replace patches f, which held old when it was checked. The lines that stay keep their author's spelling.
func (c *wikiConn) replace(f *driveFile, after, old, content string) backends.File {
	published, own := content, c.spellings[f]
	if own != "" {
		published, c.spellings[f] = spellLike(content, old), content
	}
	patched, overwritten := patch(old, published, f.text())
	c.store.overwrite(f, patched)
	c.remote.writes++
	file, w := c.describe(f, content), lastWrite{after: after}
	if overwritten != old {
		w.since = append(w.since, c.describe(f, spellLike(overwritten, own)))
	}
	w.since = append(w.since, file)
	c.writes[f] = w
	return file
}

func (c *wikiConn) remove(ctx context.Context, file backends.File) error {
	return c.step(ctx, OpRemove, file.Path, func() error {
		if f := c.unchanged(file); f != nil {
			c.store.drop(f)
			c.remote.writes++
		} else if len(c.store.paths[file.Path]) > 0 {
			return backends.ErrStale
		}
		return nil
	})
}
