package daemon

import (
	"cmp"
	"maps"
	"slices"
	"sync"
	"time"

	"github.com/wikisync/wikisync/internal/app/daemon/metrics"
	"github.com/wikisync/wikisync/internal/app/daemon/statuspage"
	"github.com/wikisync/wikisync/internal/service/bundles"
	"github.com/wikisync/wikisync/internal/service/config"
	"github.com/wikisync/wikisync/internal/service/socket"
	"github.com/wikisync/wikisync/scheduler"
	"github.com/wikisync/wikisync/syncer"
)

// maxListed changes of the latest run are kept for status, so that a big first run is not held in memory.
const maxListed = 1000

// codeWaiting is the failure code of a bundle that is stale only because a remote is slow.
const codeWaiting = "waiting"

// health is how one bundle's runs have gone. It is told the time, and does no I/O after newHealth.
type health struct {
	mu                     sync.Mutex
	staleAfter, runTimeout time.Duration

	report                    syncer.Report
	lastSuccess, failingSince time.Time
	failures                  int
	lastError                 *syncer.Failure
	// waitingSince is when the first run began that left a remote answering, since the last success.
	waitingSince time.Time
	// recorded is what the ledger says needs a person. It stands in until a run has heard every remote.
	recorded []syncer.Attention
	// tried and synced: a run has ended, and one has succeeded, in this process.
	tried, synced bool
	// alarmed: the present trouble has been reported as lasting.
	alarmed  bool
	awake    time.Time // when the machine last woke from sleep
	saved    bundles.Memory
	totals   totals
	activity statuspage.Activity
	// watchProblem is the one last logged. Only the main loop uses it.
	watchProblem string
}

// totals only grow.
type totals struct {
	runs                map[syncer.State]int
	moved               map[syncer.Action]int
	calls, hookFailures int
	durations           metrics.Histogram
}

func newHealth(settings config.Bundle) *health {
	memory, _ := bundles.Recall(settings.Path)
	return &health{
		report: bundles.EmptyReport(settings.Name), lastSuccess: memory.LastSuccess, failingSince: memory.FailingSince, saved: memory,
		totals: totals{runs: map[syncer.State]int{}, moved: map[syncer.Action]int{}},
	}
}

func (h *health) setLimits(staleAfter, runTimeout time.Duration) {
	h.mu.Lock()
	defer h.mu.Unlock()
	h.staleAfter, h.runTimeout = staleAfter, runTimeout
}

func (h *health) hasSynced() bool {
	h.mu.Lock()
	defer h.mu.Unlock()
	return !h.lastSuccess.IsZero()
}

// noteWake keeps the time asleep from counting as a run that is stuck.
func (h *health) noteWake(now time.Time) {
	h.mu.Lock()
	defer h.mu.Unlock()
	h.awake = now
}

// recall calls read, unless a run has succeeded and so knows better.
func (h *health) recall(read func() []syncer.Attention) {
	h.mu.Lock()
	synced := h.synced
	if h.mu.Unlock(); !synced {
		recorded := read()
		h.mu.Lock()
		defer h.mu.Unlock()
		h.recorded = recorded
	}
}

// noticeResume ends a person's pause as the run that catches up begins, if resumed says so. A stale bundle is ready only after that run.
func (h *health) noticeResume(resumed func() bool) {
	h.mu.Lock()
	paused := h.report.Paused != nil
	if h.mu.Unlock(); paused && resumed() {
		h.mu.Lock()
		defer h.mu.Unlock()
		h.report.Attention = slices.DeleteFunc(slices.Clone(h.report.Attention), isPause)
		h.report.Paused, h.report.State, h.lastError, h.synced = nil, syncer.StatePending, nil, h.synced && !h.alarmed
	}
}

func (h *health) hookFailed() {
	h.mu.Lock()
	defer h.mu.Unlock()
	h.totals.hookFailures++
}

// healthChange is what a run has changed about a bundle's health.
type healthChange struct {
	// attention is all of it, or nil if it is as before; fresh is the part that is new.
	attention, fresh []syncer.Attention
	// trouble is set if the run did not sync, for another reason than the last one.
	trouble *syncer.Failure
	// resumed: trouble has ended. recovered: it had lasted.
	resumed, recovered bool
	since              time.Time
}

func (h *health) add(now time.Time, report syncer.Report, took time.Duration) (n healthChange) {
	h.mu.Lock()
	defer h.mu.Unlock()
	h.totals.runs[report.State]++
	h.totals.calls += report.Calls
	h.totals.durations.Observe(took.Seconds())
	for _, change := range report.Changes {
		h.totals.moved[change.Action]++
	}
	trouble := troubleOf(report)
	if trouble != nil {
		// What a troubled run had no chance to look at is still open.
		unseen := slices.DeleteFunc(absentFrom(h.report.Attention, report.Attention), isPause)
		report.Attention = append(slices.Clip(report.Attention), unseen...)
	}
	if n.fresh = absentFrom(report.Attention, h.report.Attention); len(n.fresh) > 0 || len(report.Attention) != len(h.report.Attention) {
		n.attention = report.Attention
	}
	// A file that joins the brake's hold is no new matter.
	if slices.ContainsFunc(h.report.Attention, isBraked) {
		n.fresh = slices.DeleteFunc(n.fresh, isBraked)
	}
	switch {
	case trouble == nil && len(report.Waiting) > 0:
		trouble = h.lastError // a run that is yet to go on has neither failed nor succeeded
		h.waitingSince = cmp.Or(h.waitingSince, now.Add(-took))
	case trouble == nil:
		n.since, n.resumed = h.failingSince, !h.failingSince.IsZero()
		n.recovered = h.alarmed || n.resumed && !h.tried && now.Sub(h.failingSince) >= h.staleAfter
		h.lastSuccess, h.failingSince, h.failures, h.synced, h.alarmed = now, time.Time{}, 0, true, false
		h.waitingSince, h.recorded = time.Time{}, nil
	default:
		h.failures, h.failingSince = h.failures+1, cmp.Or(h.failingSince, h.waitingSince, now)
		if h.lastError == nil || h.lastError.Message != trouble.Message {
			n.trouble = trouble
		}
	}
	report.Changes = slices.Clone(report.Changes[:min(len(report.Changes), maxListed)])
	h.report, h.lastError, h.tried = report, trouble, h.tried || len(report.Waiting) == 0 || trouble != nil
	return n
}

func isPause(item syncer.Attention) bool { return item.Kind == syncer.KindPaused }

func isBraked(item syncer.Attention) bool { return item.Brake }

func stopsAll(item syncer.Attention) bool {
	return isPause(item) || item.Kind == syncer.KindRemoteRewritten
}

// troubleOf says why a run did not sync, or returns nil. A fault of single files is no trouble.
func troubleOf(report syncer.Report) *syncer.Failure {
	if i := slices.IndexFunc(report.Attention, stopsAll); i >= 0 && report.Error == nil {
		item := report.Attention[i]
		return &syncer.Failure{Code: string(item.Kind), Message: item.Message, Hint: item.Hint}
	}
	return report.Error
}

// absentFrom returns the items that others lacks, whatever their wording.
func absentFrom(items, others []syncer.Attention) []syncer.Attention {
	if slices.Equal(items, others) { // as at each idle poll
		return nil
	}
	key := func(item syncer.Attention) [3]string { return [3]string{item.Path, string(item.Kind), item.Remote} }
	known := make(map[[3]string]bool, len(others))
	for _, item := range others {
		known[key(item)] = true
	}
	return slices.DeleteFunc(slices.Clone(items), func(item syncer.Attention) bool { return known[key(item)] })
}

// stale returns why, and since when, the bundle has gone too long without
// syncing: its runs fail or wait for a remote, or one is long overdue. The caller holds mu.
func (h *health) stale(now time.Time, task scheduler.Status) (why *syncer.Failure, since time.Time) {
	switch {
	case h.lastError != nil && now.Sub(h.failingSince) >= h.staleAfter:
		return h.lastError, h.failingSince
	case len(h.report.Waiting) > 0 && now.Sub(cmp.Or(h.waitingSince, now)) >= h.staleAfter:
		return &syncer.Failure{
			Code: codeWaiting, Message: socket.WaitingFor(h.report.Waiting), Hint: "a large transfer ends by itself; otherwise check the network and the server",
		}, h.waitingSince
	case min(now.Sub(task.Due), now.Sub(h.awake)) >= h.staleAfter+h.runTimeout:
		return &syncer.Failure{Code: "overdue", Message: "a run is stuck, or cannot start", Hint: "check the bundle's disk, then restart the daemon"}, task.Due
	}
	return nil, since
}

// alarm is like stale, but reports each period of trouble only once.
func (h *health) alarm(now time.Time, task scheduler.Status) (why *syncer.Failure, since time.Time) {
	h.mu.Lock()
	defer h.mu.Unlock()
	if why, since = h.stale(now, task); why == nil || h.alarmed || now.Sub(h.awake) < h.staleAfter {
		return nil, since
	}
	h.alarmed = true
	return why, since
}

func (h *health) status(now time.Time, task scheduler.Status) socket.BundleStatus {
	h.mu.Lock()
	defer h.mu.Unlock()
	why, since := h.stale(now, task)
	shown := socket.Health{
		NextRun: task.Due, Running: task.Running, Ready: h.synced && why == nil, IntervalSeconds: task.Interval.Seconds(),
		FailingSince: cmp.Or(h.failingSince, since), Failures: h.failures, LastError: cmp.Or(why, h.lastError),
	}
	report := h.report
	report.Attention = append(slices.Clip(report.Attention), absentFrom(h.recorded, report.Attention)...)
	if len(report.Attention) > 0 && report.Error == nil {
		report.State = syncer.StateAttention
	}
	if !h.lastSuccess.IsZero() {
		shown.LastSuccess = new(h.lastSuccess)
	}
	if task.Running {
		shown.NextRun = now.Add(task.Interval)
	}
	return socket.BundleStatus{Report: report, Health: shown}
}

func (h *health) copyTotals() totals {
	h.mu.Lock()
	defer h.mu.Unlock()
	copied := h.totals
	copied.runs, copied.moved = maps.Clone(copied.runs), maps.Clone(copied.moved)
	return copied
}

// unsaved returns the times to store, unless those stored are out by no more than slack.
func (h *health) unsaved(slack time.Duration) (lastSuccess, failingSince time.Time, due bool) {
	h.mu.Lock()
	defer h.mu.Unlock()
	if due = !h.failingSince.Equal(h.saved.FailingSince) || h.lastSuccess.Sub(h.saved.LastSuccess) > slack; due {
		h.saved.LastSuccess, h.saved.FailingSince = h.lastSuccess, h.failingSince
	}
	return h.lastSuccess, h.failingSince, due
}
