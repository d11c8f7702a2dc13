package syncer

import (
	"cmp"
	"context"
	"errors"
	"math"
	"time"

	"github.com/wikisync/wikisync/internal/base/bundlepath"
	"github.com/wikisync/wikisync/internal/base/fault"
	"github.com/wikisync/wikisync/internal/store/folder"
	"github.com/wikisync/wikisync/ledger"
	"github.com/wikisync/wikisync/syncer/internal/handover"
	"github.com/wikisync/wikisync/syncer/internal/journal"
	"github.com/wikisync/wikisync/syncer/internal/pause"
	"github.com/wikisync/wikisync/syncer/internal/remote"
	"github.com/wikisync/wikisync/syncer/internal/session"
)

// reach is how long a command waits for its remotes.
type reach = time.Duration

const (
	offline reach = 0 // it never waits for a remote, nor for a run that does
	glance  reach = time.Second
	briefly reach = 2 * time.Second // then it fails with remote.ErrLeft
	online  reach = math.MaxInt64
)

// need says what a command needs of the folder.
type need int

const (
	anyFolder      need = iota
	boundFolder         // one with remotes of its own
	mayBind             // or one that Options.Remotes can bind
	brokenSettings      // any folder, even one whose stored settings are not valid
)

// command is one call of a Bundle's method. It does its work in one run or, if
// that leaves a remote answering in order to let go of the bundle, in several.
type command struct {
	ctx    context.Context
	bundle *Bundle
	need   need
	reach  reach
	// remotes counts those that the folder had at the start.
	remotes int
	// inReach ends when the command has waited as long as reach allows.
	inReach context.Context
	// session is the Bundle's, or nil while an offline command finds it in use.
	session *session.Session
	pause   pause.Switch

	done  journal.ChangeSet
	notes journal.Notes
	calls int
	// report has the findings of the latest sync: what needs attention, was skipped or is still pending.
	report Report
	// mayLeave: the command may end while a remote is still answering.
	mayLeave bool
}

// use runs work as a command.
func (b *Bundle) use(ctx context.Context, need need, reach reach, work func(*run) error) error {
	return b.command(ctx, need, reach, func(c *command) error { return c.run(work) })
}

func (b *Bundle) command(ctx context.Context, need need, reach reach, steps func(*command) error) error {
	files, err := folder.Open(ctx, b.dir, b.options.MaxFileSize)
	if err != nil {
		return err
	}
	defer files.Close()
	// Looked at before locking too, so that nothing is created in a folder that is not a bundle.
	bound, err := b.loadBinding(files, need)
	if err != nil {
		return err
	}
	c := &command{ctx: ctx, bundle: b, need: need, reach: reach, remotes: len(bound.Remotes), done: journal.ChangeSet{}, pause: pause.Switch{Dir: b.dir, Files: files}}
	var stop context.CancelFunc
	c.inReach, stop = context.WithTimeout(ctx, reach)
	defer stop()
	switch {
	case b.session.Acquire(c.inReach):
		c.session = b.session
		defer b.session.Release()
	case ctx.Err() != nil || reach != offline:
		return cmp.Or(ctx.Err(), remote.ErrLeft)
	}
	return steps(c)
}

func (b *Bundle) sayWaiting() { b.options.Log.Info("waiting for another run on this bundle to finish") }

// run calls work with the bundle and, unless the command is offline, all its remotes locked.
func (c *command) run(work func(*run) error) error { return c.runUntilAnswered(false, work) }

// runUntilAnswered calls work with the bundle locked, and again each time that a remote which
// it left can be used. With partial, work can do its part with some remotes while others are left.
func (c *command) runUntilAnswered(partial bool, work func(*run) error) error {
	keepWaiting := false
	if c.reach != offline {
		defer func() { c.session.EndRuns(keepWaiting, c.bundle.options.Answered) }()
	}
	for first := true; ; first = false {
		left := false
		err := c.runOnce(func(r *run) error {
			// A later run starts nothing new without all the remotes, or two commands could swap them for ever.
			err := remote.ErrLeft
			if r.firstLeft() == nil || partial && (first || len(c.session.LeftCalls()) > 0) {
				err = work(r)
			}
			awaited := r.firstLeft()
			left = errors.Is(err, remote.ErrLeft) || r.journal.Err() == nil && awaited != nil
			// Work that needs all the remotes waits for one at a time, so that it keeps no other locked meanwhile.
			for _, to := range r.targets {
				if !partial && awaited != nil && to != awaited && to.peer.Connection.HasCall() {
					to.peer.EndCall()
				}
			}
			return err
		})
		if keepWaiting = left && c.mayLeave; !left || keepWaiting {
			return err
		}
		if c.session.UnlockIdle(); !c.session.AwaitAny(c.inReach) {
			return cmp.Or(c.ctx.Err(), err)
		}
	}
}

// runOnce calls work a second time, with a fresh run, if the ledger turns out to be damaged.
func (c *command) runOnce(work func(*run) error) error {
	b := c.bundle
	files, err := folder.Open(c.ctx, b.dir, b.options.MaxFileSize)
	if err != nil {
		return err
	}
	defer c.session.CloseAfterCalls(files, c.session.LeftCalls())
	// Asked before locking, since the answer may take a call.
	offer := handover.Ask(c.ctx, b.options.Fleet, c.remotes, c.reach == offline)
	unlock, err := files.Lock(c.ctx, b.sayWaiting)
	if err != nil {
		return err
	}
	defer unlock()
	bound, err := b.loadBinding(files, c.need)
	if err != nil {
		return err
	}
	rebuilt := func(cause error) {
		b.options.Log.Warn("rebuilding the ledger by comparing content", "cause", cause)
		c.notes.Add("the ledger was damaged; it was set aside and rebuilt by comparing content")
	}
	return ledger.Use(files.Disk(), rebuilt, func(book *ledger.Ledger) error {
		if c.session != nil {
			c.session.CatchUp(book)
			defer c.session.Ran(book)
		}
		r, err := newRun(c, files, book, bound, offer)
		if err != nil {
			return err
		}
		defer r.end()
		if err := cmp.Or(r.lockRemotes(), r.loadSettings(), r.recoverWrites()); err != nil {
			return err
		}
		err = work(r)
		if damaged := book.Damaged(); len(damaged) > 0 && fault.Is(err, fault.NotFound) {
			return fault.New(fault.Damaged, "%w, unless it is in a damaged archive: %s", err, bundlepath.NameSome(damaged)).
				WithHint("restore that archive from a backup, or try another replica")
		}
		return err
	})
}
