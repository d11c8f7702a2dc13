package syncer

import (
	"cmp"
	"crypto/rand"
	"errors"
	"runtime"
	"slices"
	"time"

	"github.com/wikisync/wikisync/internal/base/bundlepath"
	"github.com/wikisync/wikisync/internal/base/fault"
	"github.com/wikisync/wikisync/internal/base/wait"
	"github.com/wikisync/wikisync/syncer/internal/decide"
	"github.com/wikisync/wikisync/syncer/internal/remote"
)

const (
	// maxPasses bounds a run in which files or a rationed remote keep changing.
	maxPasses = 8
	// maxRaces bounds how often a run retries a push that others got ahead of.
	maxRaces     = 60
	firstBackoff = 20 * time.Millisecond
	maxBackoff   = time.Second
	// fairShare is how long one remote's call may keep the other remotes waiting.
	fairShare = 3 * time.Second
)

// reconcile makes passes over the remotes, in turn, until nothing moves.
func (r *run) reconcile(request Request) error {
	if paused, err := r.prepare(request); paused || err != nil {
		return err
	}
	if !request.DryRun {
		if err := r.finishMoves(); err != nil {
			return err
		}
	}
	for _, to := range r.targets {
		to.resting = to.resting && !to.state.FilterChanged() && !slices.ContainsFunc(to.state.LocalChanges(), func(path string) bool { return !to.state.IsPending(path) })
	}
	for to := r.nextTarget(nil); to != nil; to = r.nextTarget(nil) {
		to.state.Patience.Limit, to.resting = 0, false
		// A command that may leave is the daemon's, whose next run may have work for the others.
		othersHaveWork := r.nextTarget(to) != nil
		if (othersHaveWork || r.mayLeave) && len(r.targets) > 1 && !request.DryRun {
			to.state.Patience.Limit = fairShare
		}
		to.err = r.passOver(to, request)
		if fault.IsDiskFull(to.err) || r.journal.Err() != nil || r.ctx.Err() != nil {
			break
		}
	}
	var failures []error
	for _, to := range r.targets {
		if r.conclude(to, request); to.err != nil && !to.isLeft() {
			failures = append(failures, remoteError{to.Name, to.err})
		}
	}
	return cmp.Or(r.journal.Err(), errors.Join(failures...), r.ctx.Err())
}

// prepare connects and scans, unless the bundle is paused. The remotes are listed meanwhile.
func (r *run) prepare(request Request) (paused bool, err error) {
	if err := r.fleet.Check(); err != nil {
		return false, err
	}
	if paused, err := r.openUnlessPaused(); paused || err != nil {
		return paused, err
	}
	for _, to := range r.targets {
		if !request.DryRun {
			maySkip := request.SkipFailing && to.peer.Connection.LeftCall() == nil
			to.listed, to.err = to.peer.Resumable, cmp.Or(to.peer.Backoff.Standing(maySkip), to.err)
			to.resting = request.SkipRationed && !r.fleet.NeedsFullRun() && maySkip && !to.listed && to.peer.Backoff.Failure == nil && to.state.Meter() != nil && to.state.Head().Joined
		} else if advice := to.state.Withheld(); advice.Message != "" && !to.state.Settings.PullOnly {
			r.notes.Add(advice.Message + "; " + advice.Hint)
		}
		if to.err == nil && !to.listed && !to.resting && !request.Offline && runtime.GOMAXPROCS(0) > 1 {
			to.state.StartListing(to.listRequest(request))
		}
	}
	// A remote that has not been joined has never been offered the rest of the folder, nor has one with a new filter.
	if !request.Scoped || !request.DryRun && (r.remotes.AnyJoining() || r.fleet.NeedsFullRun() || r.remotes.Any((*remote.State).FilterChanged)) {
		r.indexer.ForgetCorrect()
		return false, r.tree.Scan(r.ctx, nil)
	}
	return false, r.tree.Scan(r.ctx, slices.Concat(request.Paths, r.remotes.FoldersWithBadNames(), []string{bundlepath.RecordsDir, bundlepath.MovesDir, bundlepath.RollbacksDir}))
}

func (r *run) openUnlessPaused() (paused bool, err error) {
	r.connect()
	if paused, err = r.checkPaused(); paused || err != nil {
		return paused, err
	}
	for _, to := range r.targets {
		err = cmp.Or(err, to.state.ApplyCloneRules())
	}
	return false, err
}

// checkPaused reports whether the folder is a clone in a state that must not be
// synced, such as the middle of a merge. That halts every remote.
func (r *run) checkPaused() (bool, error) {
	for _, to := range r.targets {
		pause, err := to.state.Paused()
		if err != nil {
			return false, err
		}
		if pause != nil {
			to.outcome.Held[""] = decide.Finding{Reason: decide.Paused, Problem: pause}
			for _, other := range r.targets {
				other.halted = true
			}
			return true, nil
		}
	}
	return false, nil
}

// nextTarget picks the remote that needs a pass and has had the fewest, or nil. It never picks except.
func (r *run) nextTarget(except *target) (next *target) {
	for _, to := range r.targets {
		news := !to.listed && !to.resting || to.outcome.Again || to.touchedSeen < len(r.tree.Touched) || to.rescuesSeen < r.rescues.Added
		wanted := to.passes == 0 && !to.resting || news && to.passes-to.races < maxPasses
		if able := to.err == nil && !to.halted && to != except; wanted && able && (next == nil || to.passes < next.passes) {
			next = to
		}
	}
	return next
}

func (r *run) passOver(to *target, request Request) error {
	if to.outcome.Raced && !to.listed && to.state.WaitedTurn() {
		again := to.listRequest(request)
		again.Quick = true
		to.state.StartListing(again)
	} else if !to.listed && to.passes > 0 {
		var dice [1]byte
		_, _ = rand.Read(dice[:]) // never fails
		if err := wait.For(r.ctx, min(firstBackoff<<min(to.passes, 10), maxBackoff)*time.Duration(dice[0])/256); err != nil {
			return err
		}
	}
	err := r.newPass(to, request).run()
	if to.outcome.Raced {
		to.races++
	}
	if err == nil && to.races >= maxRaces {
		return fault.New(fault.Contended, "other writers got ahead %d times in a row", maxRaces).WithHint("run wikisync sync again")
	}
	return err
}

func (to *target) isLeft() bool { return errors.Is(to.err, remote.ErrLeft) }

// firstLeft returns a remote that the run has had to go on without, or nil.
func (r *run) firstLeft() *target {
	if i := slices.IndexFunc(r.targets, (*target).isLeft); i >= 0 {
		return r.targets[i]
	}
	return nil
}

// conclude brings a clone's branch level with the run, and notes what a later run must know of the remote.
func (r *run) conclude(to *target, request Request) {
	notes, successor := to.state.Advice()
	r.notes.Add(append(notes, to.state.SecondBridge())...)
	if to.outcome.Held[""].Reason == decide.Rewritten {
		to.outcome.Held[""] = decide.Finding{Reason: decide.Rewritten, Detail: successor}
	}
	if request.DryRun || r.journal.Err() != nil {
		return
	}
	if !to.fellShort() && to.state.IsClone {
		var note string
		if to.err = r.journal.Commit(); to.err == nil {
			note, to.err = to.state.AdvanceClone(to.isBehind)
		}
		r.notes.Add(note)
	}
	// The next run may have another scope, so what this one found for the remote is kept in the ledger.
	if to.err != nil && to.state.Head().Joined {
		for _, path := range append(to.state.LocalChanges(), r.tree.Touched[to.touchedSeen:]...) {
			to.state.KeepPending(path)
		}
	}
	to.peer.Resumable = to.listed
	passedOver := to.passes == 0 && to.err != nil && errors.Is(to.err, to.peer.Backoff.Failure)
	if to.isLeft() || passedOver || to.resting {
		to.outcome = to.peer.Outcome // what it last needed still stands
	} else if r.ctx.Err() == nil && !to.halted {
		to.peer.Outcome = to.outcome
		to.peer.Backoff.Note(to.err, to.state.Meter())
	}
}

// isBehind reports whether the folder lacks some change of the remote's.
func (to *target) isBehind() bool { return to.state.IsBehind(to.outcome) }
