package memremote

import (
	"cmp"
	"context"
	"maps"
	"slices"

	"github.com/wikisync/wikisync/backends"
)

type gitConn struct {
	link
	offers
	store *gitStore
	seen  *commit // the head at the latest List or Write
}

func (c *gitConn) Capabilities() backends.Capabilities {
	return backends.Capabilities{Atomic: true, Modes: true, EmptyFiles: true}
}

func (c *gitConn) List(ctx context.Context, req backends.ListRequest) (backends.Listing, error) {
	var head *commit
	listing, err := ask(ctx, c.link, OpList, "", func() (backends.Listing, error) {
		head = c.store.head
		return c.store.list(req)
	})
	if err == nil {
		c.seen = head
	}
	return listing, err
}

func (g *gitStore) list(req backends.ListRequest) (backends.Listing, error) {
	since := g.commits[req.Since]
	listing := backends.Listing{Cursor: g.head.id}
	if !g.head.descendsFrom(since) {
		since, listing.Full, listing.Rewritten = g.root, true, req.Since != ""
	}
	if listing.Rewritten && !req.AcceptRewrite {
		return backends.Listing{}, backends.ErrRewritten
	}
	for _, path := range g.head.tree.changesSince(since.tree) {
		if id, ok := g.head.tree[path]; ok {
			listing.Files = append(listing.Files, g.describe(path, id))
		} else {
			listing.Gone = append(listing.Gone, path)
		}
	}
	return listing, nil
}

func (c *gitConn) Read(ctx context.Context, file backends.File, limit int64) ([]byte, backends.File, error) {
	return read(ctx, c.link, file.Path, limit, func() (reading, error) {
		id := cmp.Or(file.Version, file.Rev)
		found, ok := c.store.blobs[id]
		if !ok {
			return reading{}, backends.ErrStale
		}
		return reading{found.content, c.store.describe(file.Path, id)}, nil
	})
}

func (c *gitConn) History(ctx context.Context, req backends.HistoryRequest) ([]backends.File, error) {
	path := req.File.Path
	return ask(ctx, c.link, OpHistory, path, func() (revisions []backends.File, _ error) {
		head, since := cmp.Or(c.seen, c.store.head), c.store.commits[req.Since]
		// Content can come back, so After alone is only the second best mark.
		exact := head.descendsFrom(since)
		for at := head; at.parent != nil; at = at.parent {
			id := at.tree[path]
			if exact && at == since || !exact && req.After != "" && id == req.After {
				break
			}
			if id != "" && id != at.parent.tree[path] {
				revisions = append(revisions, c.store.describe(path, id))
			}
		}
		slices.Reverse(revisions)
		return revisions, nil
	})
}

func (c *gitConn) Write(ctx context.Context, batch backends.Batch) (backends.Receipt, error) {
	return c.publish(ctx, batch, nil)
}

func (c *gitConn) publish(ctx context.Context, batch backends.Batch, removals []backends.File) (backends.Receipt, error) {
	base := cmp.Or(c.seen, c.store.root)
	draft := &gitDraft{conn: c, tree: maps.Clone(base.tree)}
	results, err := edit(ctx, draft, c.offers, batch.Puts, removals)
	if err != nil {
		return backends.Receipt{Cursor: base.id}, err
	}
	head, err := ask(ctx, c.link, OpCommit, "", func() (*commit, error) { return draft.land(base, batch) })
	if err != nil {
		return backends.Receipt{Cursor: base.id}, err
	}
	c.seen = head
	return backends.Receipt{Cursor: head.id, Results: results}, nil
}

// gitDraft is a commit in the making.
type gitDraft struct {
	conn  *gitConn
	tree  tree
	edits int
}

func (d *gitDraft) put(ctx context.Context, put backends.Put, content string) (backends.File, error) {
	return ask(ctx, d.conn.link, OpPut, put.Path, func() (backends.File, error) {
		var expected string
		if put.Old != nil {
			expected = put.Old.Rev
		} else if err := checkPlace(d.tree, put.Path); err != nil {
			return backends.File{}, err
		}
		if d.tree[put.Path] != expected {
			return backends.File{}, backends.ErrStale
		}
		d.tree[put.Path] = d.conn.store.keep(content, put.Mode)
		d.edits++
		return d.conn.store.describe(put.Path, d.tree[put.Path]), nil
	})
}

func (d *gitDraft) remove(ctx context.Context, file backends.File) error {
	return d.conn.step(ctx, OpRemove, file.Path, func() error {
		id, ok := d.tree[file.Path]
		if !ok {
			return nil
		}
		if id != file.Rev {
			return backends.ErrStale
		}
		delete(d.tree, file.Path)
		d.edits++
		return nil
	})
}

// land moves the branch from base, and returns the new head.
func (d *gitDraft) land(base *commit, batch backends.Batch) (*commit, error) {
	g := d.conn.store
	if g.head != base {
		return nil, backends.ErrStale
	}
	if changed := d.tree.changesSince(base.tree); len(changed) > 0 {
		if g.judge != nil {
			if rejection := g.judge(changed); rejection != nil {
				return nil, rejection
			}
		}
		g.commitEach(d.tree, batch.Message, batch.Commits)
	}
	d.conn.remote.writes += d.edits
	return g.head, nil
}
