package statuspage

import (
	"context"
	"crypto/rand"
	"slices"
	"sync"
	"time"

	"github.com/wikisync/wikisync/internal/service/socket"
	"github.com/wikisync/wikisync/syncer"
)

const (
	// maxActions are followed in each bundle.
	maxActions = 500
	// A look at the folder gets folderWait, and is not repeated until restFactor times its cost, or longestRest, has passed.
	folderWait  = 2 * time.Second
	restFactor  = 10
	longestRest = 5 * time.Second
)

// tracker follows what the page has done in one bundle until it is published, and
// looks at the folder while the daemon's latest run cannot tell how things stand.
type tracker struct {
	mu      sync.Mutex
	actions []*action // newest last

	looking   sync.Mutex
	look      *syncer.Report
	lookUntil time.Time
	// lookedAt is the ledger's stamp at the time.
	lookedAt [2]int64
}

// action is one thing that a person did. It has nil paths if that was to ask for a run.
type action struct {
	id    string
	paths []string
	// ended is when the first run after saved did, having moved changes.
	saved, ended time.Time
	changes      int
}

// run asks for the run that publishes paths, waits for it while patience lasts, and returns the ID of its outcome.
func (t *tracker) run(ctx context.Context, b Bundle, paths []string, patience time.Duration) (id string) {
	a, ended := &action{id: rand.Text(), paths: paths, saved: time.Now()}, make(chan struct{})
	t.looking.Lock()
	t.look, t.lookUntil = nil, time.Time{}
	t.looking.Unlock()
	t.mu.Lock()
	t.actions = append(t.actions[max(0, len(t.actions)-maxActions+1):], a)
	t.mu.Unlock()
	go func() {
		defer close(ended)
		report, _ := b.Sync(context.WithoutCancel(ctx)) // it fails only when the bundle stops
		t.mu.Lock()
		defer t.mu.Unlock()
		a.changes, a.ended = len(report.Changes), time.Now()
	}()
	select {
	case <-ended:
	case <-time.After(patience):
	}
	return a.id
}

// outcome returns false for an action that is forgotten.
func (t *tracker) outcome(id string, b Bundle) (outcome, bool) {
	t.mu.Lock()
	i := slices.IndexFunc(t.actions, func(a *action) bool { return a.id == id })
	if i < 0 {
		t.mu.Unlock()
		return outcome{}, false
	}
	a := *t.actions[i]
	t.mu.Unlock()
	status := b.runStatus() // read after the action, so that it is no older than the run
	result, why := judge(a.paths, !a.ended.IsZero(), status)
	return outcome{id, result, why, len(a.paths), a.changes, len(status.Attention)}, true
}

// unconfirmed returns the paths that were saved since a run last reached every remote.
func (t *tracker) unconfirmed(status socket.BundleStatus) (paths []string) {
	t.mu.Lock()
	defer t.mu.Unlock()
	for _, a := range t.actions {
		if a.ended.IsZero() || status.LastSuccess == nil || status.LastSuccess.Before(a.saved) {
			paths = append(paths, a.paths...)
		}
	}
	return paths
}

// correct brings a status up to date with what has been done in the folder since a run last reached every remote.
func (t *tracker) correct(ctx context.Context, b Bundle, status socket.BundleStatus) socket.BundleStatus {
	switch saved := t.unconfirmed(status); {
	case status.LastError != nil || len(status.Waiting) > 0:
		return corrected(status, t.lookAtFolder(ctx, b, status.Running), saved)
	case len(saved) > 0:
		return corrected(status, nil, saved)
	}
	return status
}

// lookAtFolder returns what a run would do if the remotes were as last seen, or nil if that cannot be told.
// A run leaves its remote for whoever wants the folder, so one that is under way is disturbed only for news in the ledger.
func (t *tracker) lookAtFolder(ctx context.Context, b Bundle, running bool) *syncer.Report {
	t.looking.Lock()
	defer t.looking.Unlock()
	began, stamp := time.Now(), ledgerWritten(b)
	if began.Before(t.lookUntil) || running && t.look != nil && stamp == t.lookedAt {
		return t.look
	}
	ctx, stop := context.WithTimeout(context.WithoutCancel(ctx), folderWait)
	defer stop()
	report, err := read(b, func(engine *syncer.Bundle) (syncer.Report, error) {
		return engine.Sync(ctx, syncer.Request{DryRun: true, Offline: true})
	})
	t.look, t.lookedAt, t.lookUntil = &report, stamp, time.Now().Add(min(restFactor*time.Since(began), longestRest))
	if err != nil {
		t.look = nil
	}
	return t.look
}
