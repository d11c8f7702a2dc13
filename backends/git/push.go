package git

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"time"

	"github.com/wikisync/wikisync/backends"
	"github.com/wikisync/wikisync/backends/git/internal/object"
	"github.com/wikisync/wikisync/backends/git/internal/pack"
	"github.com/wikisync/wikisync/backends/git/internal/wire"
	"github.com/wikisync/wikisync/internal/base/wait"
)

// push moves the branch from the listed head to commit. A pack that does not land is not kept.
func (b *backend) push(ctx context.Context, w *pack.Writer, commit object.ID) error {
	p, err := b.cache.Add(w)
	if err != nil {
		return err
	}
	if err = b.send(ctx, p, commit); err != nil {
		b.cache.Drop(p)
	}
	if !errors.Is(err, backends.ErrStale) {
		b.race.losses = 0
	}
	return err
}

func (b *backend) send(ctx context.Context, p *pack.Pack, commit object.ID) error {
	// A server checks only the old value, so not forcing is up to this test.
	if forward, _, err := object.Descends(b.view.Source, commit, b.at.head); !forward {
		return cmp.Or(err, backends.ErrStale)
	}
	file, err := os.Open(p.Path + ".pack")
	if err != nil {
		return err
	}
	defer file.Close()
	err = b.remote.Push(ctx, wire.PushRequest{Branch: b.at.branch, Old: b.at.head, New: commit, Pack: file, PackSize: p.Size()})
	if err == nil || ctx.Err() != nil {
		return err
	}
	return b.outcome(ctx, commit, err)
}

// outcome reads the head again to learn what became of a push that failed:
// it landed after all, it lost a race, or it was refused. After what looks like
// a lost race it waits its turn first, so that what it reads serves the next attempt too.
func (b *backend) outcome(ctx context.Context, commit object.ID, failure error) error {
	refusal, refused := errors.AsType[*wire.Refusal](failure)
	raced := refused && mentionsRace(refusal.Reason)
	if raced {
		if err := b.race.waitTurn(ctx); err != nil {
			return err
		}
	}
	head, err := b.headAfter(ctx, refused && mentionsLock(refusal.Reason))
	switch {
	case err != nil && refused:
		return err
	case err != nil || head == b.at.head && !refused:
		return failure
	case head == b.at.head:
		return b.rejection(refusal.Reason)
	case head == commit:
		return nil
	case head.IsZero():
		return backends.ErrStale
	}
	landed, err := b.descends(ctx, head, commit, b.at.head)
	if err != nil || landed {
		return err
	}
	if raced {
		b.race.winner, b.race.lost = head, time.Now()
	}
	return backends.ErrStale
}

// headAfter reads the head. If the branch was locked, it gives the holder a moment to move it.
func (b *backend) headAfter(ctx context.Context, locked bool) (object.ID, error) {
	for delay := 20 * time.Millisecond; ; delay *= 3 {
		_, head, err := b.readHead(ctx, b.at.branch)
		if err != nil || head != b.at.head || !locked || delay > time.Second {
			return head, err
		}
		if err := wait.For(ctx, delay); err != nil {
			return head, err
		}
	}
}

func (b *backend) rejection(reason string) error {
	if n := len(b.relation.Unpushed); n > 0 {
		reason += fmt.Sprintf(" (the cause may lie in the clone's unpushed commits, of which there are %d)", n)
	}
	return &backends.Rejection{Reason: reason}
}
