package scheduler

import (
	"maps"
	"slices"
	"time"

	"github.com/wikisync/wikisync/internal/base/timetable"
	"github.com/wikisync/wikisync/internal/base/wait"
	"github.com/wikisync/wikisync/syncer"
)

const (
	maxJitter = 30 * time.Second
	// maxDelayFactor times the quiet period is the longest that unending edits put off a run.
	maxDelayFactor = 20
	// maxEdits paths are scanned one by one; for more, the whole folder is.
	maxEdits = 5000

	firstBackoff = time.Second
	// The longest back-off is backoffIntervals of the schedule, up to maxBackoff.
	backoffIntervals = 10
	maxBackoff       = 5 * time.Minute
	// pausedRecheck can be short because a paused run asks no remote.
	pausedRecheck = 5 * time.Second

	firstPushHold = 30 * time.Second
	maxPushHold   = 15 * time.Minute
	// clockSlip is how far the clock may go back before the plans are made anew.
	clockSlip = time.Minute
)

// agenda is every decision about one bundle's runs. It is told the time and does no I/O.
type agenda struct {
	table           timetable.Timetable
	quiet, fullScan time.Duration
	jitter          func(limit time.Duration) time.Duration
	minInterval     time.Duration

	slot      time.Time // the next scheduled run
	requested time.Time // when someone asked for a run, or zero
	woken     time.Time // when the remote was said to have changed, or zero

	edits              map[string]struct{}
	firstEdit, editDue time.Time

	seen, lastRun, lastFull time.Time
	joined                  bool // some run has succeeded
	skipped                 bool // the last run left a rewritten remote out, and so the edits that it was given

	failures int
	retry    time.Time // set while failing or paused
	barred   time.Time // the remote takes no calls before this
	revisit  time.Time // set while only some remotes fail; the others keep their schedule

	rejected   []syncer.Attention
	rejections int
	pushHold   time.Time
}

// observe notes the time, and replans if the clock has been set back.
func (a *agenda) observe(now time.Time, minInterval time.Duration) {
	if a.seen.Sub(now) > clockSlip {
		a.slot, a.lastRun, a.lastFull, a.barred, a.pushHold = now, now, time.Time{}, time.Time{}, time.Time{}
		for _, moment := range []*time.Time{&a.requested, &a.woken, &a.firstEdit, &a.editDue, &a.retry, &a.revisit} {
			*moment = earliest(*moment, now, !moment.IsZero())
		}
	}
	a.seen, a.minInterval = now, minInterval
}

func (a *agenda) edited(now time.Time, paths []string) {
	if len(paths) == 0 {
		return
	}
	if a.edits == nil {
		a.edits, a.firstEdit = map[string]struct{}{}, now
	}
	for _, path := range paths {
		if len(a.edits) <= maxEdits {
			a.edits[path] = struct{}{}
		}
	}
	a.editDue = earliest(now.Add(a.quiet), a.firstEdit.Add(maxDelayFactor*a.quiet), true)
}

func (a *agenda) nextPoll() time.Time { return wait.Later(a.slot, a.lastRun.Add(a.minInterval)) }

// due is when the next run should start.
func (a *agenda) due() time.Time {
	if !a.requested.IsZero() {
		return a.requested
	}
	due := a.retry
	if due.IsZero() {
		due = earliest(earliest(a.nextPoll(), a.revisit, !a.revisit.IsZero()), a.editDue, a.edits != nil)
	}
	return wait.Later(earliest(due, a.woken, !a.woken.IsZero()), a.barred)
}

// begin consumes the triggers that a run starting now will answer.
func (a *agenda) begin(now time.Time, watched bool) syncer.Request {
	requested, editsDue := !a.requested.IsZero(), a.edits != nil && !now.Before(a.editDue)
	skipFailing := !a.revisit.IsZero() && !requested && a.woken.IsZero()
	// A run that only retries a remote is no poll: it neither spends nor puts off the next one.
	onlyRetry := skipFailing && !editsDue && now.Before(a.nextPoll())
	scheduled := !now.Before(a.slot) && !onlyRetry
	if scheduled {
		a.slot = a.table.Next(now).Add(a.jitter(min(a.table.Interval(now)/10, maxJitter)))
	}
	a.requested, a.woken = time.Time{}, time.Time{}

	scanDue := scheduled && !now.Before(a.lastFull.Add(a.fullScan)) || !watched && (scheduled || !editsDue)
	request := syncer.Request{
		Quick: a.joined && !requested, SkipFailing: skipFailing, SkipRationed: onlyRetry,
		Scoped: !requested && !scanDue && !a.skipped && a.retry.IsZero() && len(a.edits) <= maxEdits,
		// An edit may be the very thing that the remote wants.
		PullOnly: now.Before(a.pushHold) && !requested && !editsDue,
	}
	if !request.Scoped {
		a.lastFull = now
	} else if editsDue {
		request.Paths = slices.Sorted(maps.Keys(a.edits))
	}
	if editsDue || !request.Scoped && !request.PullOnly {
		a.edits = nil
	}
	return request
}

// finish plans what follows a run, and returns its report with the refusals
// that still stand although this run did not try again.
func (a *agenda) finish(now time.Time, request syncer.Request, report syncer.Report) syncer.Report {
	if a.retry, a.barred, a.revisit = (time.Time{}), (time.Time{}), report.RetryAt; !request.SkipRationed {
		a.lastRun = now
	}
	a.skipped = len(ofKind(report, syncer.KindRemoteRewritten)) > 0
	switch {
	case report.Error != nil && a.revisit.IsZero():
		a.failures++
		limit := max(min(backoffIntervals*a.table.Interval(now), maxBackoff), a.minInterval)
		pause := doubled(firstBackoff, a.failures, limit)
		a.retry, a.barred = now.Add(pause+a.jitter(pause/5)), report.Error.RetryAt
	case len(ofKind(report, syncer.KindPaused)) > 0:
		a.failures, a.retry = 0, now.Add(min(pausedRecheck, a.table.Interval(now)))
	case request.PullOnly:
		a.failures = 0
		return a.withRejections(report)
	default:
		a.failures, a.joined = 0, true
		if a.rejected = ofKind(report, syncer.KindRejected); len(a.rejected) == 0 {
			a.rejections, a.pushHold = 0, time.Time{}
		} else {
			a.rejections++
			a.pushHold = now.Add(doubled(firstPushHold, a.rejections, maxPushHold))
		}
	}
	return report
}

func (a *agenda) withRejections(report syncer.Report) syncer.Report {
	waiting := map[string]bool{"": true}
	for _, change := range report.Pending {
		waiting[change.Path] = true
	}
	for _, item := range a.rejected {
		told := func(other syncer.Attention) bool { return other.Path == item.Path && other.Remote == item.Remote }
		if waiting[item.Path] && !slices.ContainsFunc(report.Attention, told) {
			report.Attention, report.State = append(report.Attention, item), syncer.StateAttention
		}
	}
	return report
}

func ofKind(report syncer.Report, kind syncer.Kind) []syncer.Attention {
	return slices.DeleteFunc(slices.Clone(report.Attention), func(item syncer.Attention) bool { return item.Kind != kind })
}

// doubled is first for the first time, twice that for the second, and so on up to limit.
func doubled(first time.Duration, times int, limit time.Duration) time.Duration {
	return min(first<<min(times-1, 20), limit)
}

// earliest returns the earlier moment, where b counts only if it applies.
func earliest(a, b time.Time, applies bool) time.Time {
	if applies && b.Before(a) {
		return b
	}
	return a
}
