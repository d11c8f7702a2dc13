package git

import (
	"cmp"
	"context"
	"errors"
	"fmt"

	"github.com/wikisync/wikisync/backends"
	"github.com/wikisync/wikisync/backends/git/internal/object"
	"github.com/wikisync/wikisync/backends/git/internal/tree"
	"github.com/wikisync/wikisync/backends/git/internal/wire"
)

func (b *backend) List(ctx context.Context, req backends.ListRequest) (backends.Listing, error) {
	defer b.enter()()
	since, err := parseCursor(req.Since)
	if err != nil {
		return backends.Listing{}, err
	}
	b.release()
	previous := b.run
	b.run = run{since: since}
	// A clone's refs must be read before the head, and a branch that is new has more to look up.
	if winner := b.race.takeWinner(); req.Quick && b.clone == nil && since.exists() && since == previous.at && !winner.IsZero() {
		b.at = cursor{known: true, branch: since.branch, head: winner}
	}
	listing, err := b.list(ctx, req.AcceptRewrite)
	if err != nil {
		b.run = previous
		if errors.Is(err, object.ErrMissing) || errors.Is(err, object.ErrMalformed) {
			err = b.badData(err)
		}
		return backends.Listing{}, err
	}
	listing.Cursor, listing.Branch = b.at.String(), b.at.branch
	return listing, nil
}

func (b *backend) list(ctx context.Context, acceptRewrite bool) (listing backends.Listing, err error) {
	if err := b.lookUp(ctx); err != nil {
		return listing, err
	}
	if b.at.head.IsZero() {
		if err := b.startBranch(ctx, acceptRewrite); err != nil {
			return listing, err
		}
	}
	if listing.Rewritten, err = b.catchUp(ctx); err != nil {
		return listing, err
	}
	listing.Rewritten = listing.Rewritten || b.at.unborn() && b.since.exists()
	if b.clone != nil {
		if err := b.addCloneChanges(ctx, &listing); err != nil {
			return listing, err
		}
	}
	if listing.Rewritten && !acceptRewrite {
		return listing, fmt.Errorf("branch %s of %s: %w", b.at.branch, b.name, backends.ErrRewritten)
	}
	from := b.since.head
	if !b.since.known || b.since.relist || listing.Rewritten {
		from = object.ID{}
		listing.Full = true
	}
	changes, whole, err := b.changes(ctx, from, b.at.head)
	listing.Files, listing.Gone, listing.Full = changes.Files, changes.Gone, listing.Full || whole
	if b.at.unborn() && b.since.head.IsZero() && b.clone == nil {
		listing.Baseline = b.startingPoint(listing.Files)
	}
	return listing, err
}

// lookUp reads the remote's head, after the clone's refs: a tracking ref read
// later could be ahead of that head, and look like a rewrite.
func (b *backend) lookUp(ctx context.Context) (err error) {
	branch := cmp.Or(b.branch, b.since.branch)
	r := b.remote
	r.start, r.defaultBranch = object.ID{}, ""
	if b.clone == nil && r.repo != nil {
		if err := r.repo.Reload(); err != nil {
			return err
		}
	}
	if b.clone != nil {
		branch = cmp.Or(branch, b.clone.Branch)
		b.clone.Branch = branch
		if b.position, err = b.clone.Position(); err != nil {
			return err
		}
		if b.view.Clone, err = b.clone.Worktree(); err != nil {
			return err
		}
	}
	if !b.at.known {
		b.at.branch, b.at.head, err = b.readHead(ctx, branch)
	}
	b.at.known = true
	return err
}

// catchUp fetches the commits made since the cursor, if any lead from there.
func (b *backend) catchUp(ctx context.Context) (rewritten bool, err error) {
	head, last := b.at.head, b.since.head
	if head.IsZero() {
		return !last.IsZero(), nil
	}
	if head != last {
		if err := b.tidy(last); err != nil {
			return false, err
		}
	}
	switch {
	case b.clone != nil:
		err = b.fetchForClone(ctx)
	case b.since.known && last.IsZero():
		// The branch is new since the cursor, and History may be asked about any of it.
		var all object.Range
		if all, err = object.Between(b.view.Source, []object.ID{head}, nil); all.Broken {
			err = b.fetch(ctx, wire.FetchRequest{Want: head})
		}
	}
	if err != nil {
		return false, err
	}
	follows, err := b.descends(ctx, head, last, last)
	return !follows, err
}

// changes compares two commits, or lists the whole of the second if the first is lost.
func (b *backend) changes(ctx context.Context, from, to object.ID) (changes tree.Changes, whole bool, err error) {
	if from == to {
		return changes, false, nil
	}
	diff := func() (err error) {
		changes, err = b.view.Diff(from, to)
		return err
	}
	if b.hasCommit(from) {
		if err := b.fetchingMissing(ctx, diff); !errors.Is(err, object.ErrMissing) {
			return changes, false, err
		}
	}
	whole, from = !from.IsZero(), object.ID{}
	err = b.fetchingMissing(ctx, diff)
	return changes, whole, err
}
