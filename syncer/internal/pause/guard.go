package pause

import (
	"context"
	"fmt"
	"time"

	"github.com/wikisync/wikisync/internal/base/bundlepath"
	"github.com/wikisync/wikisync/syncer/internal/session"
)

// Guard runs work unless the bundle is paused, and cancels it if it comes to be. It
// returns the note in either case. Set waits for work, and for the calls that it leaves under way.
func (s Switch) Guard(ctx context.Context, of *session.Session, work func(context.Context) error) (*Note, error) {
	for {
		if note := s.Read(); note != nil {
			of.EndRuns(false, nil)
			return note, nil
		}
		if stopped, err := s.guardOnce(ctx, of, work); !stopped || ctx.Err() != nil {
			return nil, err
		}
	}
}

func (s Switch) guardOnce(ctx context.Context, of *session.Session, work func(context.Context) error) (stopped bool, err error) {
	if err := s.Files.EnsureDir(bundlepath.StateDir); err != nil {
		return false, err
	}
	lock := s.lock()
	if _, err := lock.TryRLockContext(ctx, time.Millisecond); err != nil {
		return false, fmt.Errorf("lock %s: %w", s.Dir, err)
	}
	defer func() {
		calls, cancel := of.LeftCalls(), of.CancelerOfCalls()
		if len(calls) == 0 {
			_ = lock.Close()
			return
		}
		go func() {
			for _, done := range calls {
				s.watch(done, cancel)
				<-done
			}
			_ = lock.Close()
		}()
	}()
	// Looked at with the lock held: either Set waits for this sync, or this sync sees the note.
	if s.isSet() {
		return true, nil
	}
	working, cancel := context.WithCancel(ctx)
	defer cancel()
	go s.watch(working.Done(), cancel)
	err = work(working)
	return working.Err() != nil, err
}

// watch returns when done is closed, or else calls stop once the bundle is paused.
func (s Switch) watch(done <-chan struct{}, stop func()) {
	began, tick := time.Now(), time.NewTimer(checkEvery)
	defer tick.Stop()
	for {
		select {
		case <-done:
			return
		case <-tick.C:
			if s.isSet() {
				stop()
				return
			}
			tick.Reset(min(max(time.Since(began)/10, checkEvery), checkAtLeast))
		}
	}
}
