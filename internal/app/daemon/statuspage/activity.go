package statuspage

import (
	"maps"
	"slices"
	"sync"
	"time"

	"github.com/wikisync/wikisync/syncer"
)

const (
	maxRuns = 20
	// maxRunChanges are named for each run; the rest are only counted.
	maxRunChanges = 20
	callWindow    = 24 * time.Hour
	callBucket    = 10 * time.Minute
)

// Activity remembers a bundle's latest runs, calls and previewed plans. The zero value is ready.
type Activity struct {
	mu    sync.Mutex
	runs  []run         // newest first
	calls map[int64]int // by the start of their bucket
	plans keptPlans
}

// run is one run, or the latest of Times in a row that moved nothing and ended alike.
type run struct {
	// ID stays the same while runs are added to it.
	ID      int                   `json:"id"`
	Time    time.Time             `json:"time"`
	Seconds float64               `json:"seconds"`
	Times   int                   `json:"times"`
	State   syncer.State          `json:"state"`
	Moved   map[syncer.Action]int `json:"moved"`
	Changes []syncer.Change       `json:"changes"`
	Calls   int                   `json:"calls"`
	Error   *syncer.Failure       `json:"error,omitempty"`
}

// Ran notes a finished run.
func (a *Activity) Ran(now time.Time, report syncer.Report, took time.Duration) {
	a.Called(now, report.Calls)
	latest := run{
		Time: now, Seconds: took.Seconds(), Times: 1, State: report.State, Calls: report.Calls, Error: whyNotSynced(report),
		Moved: map[syncer.Action]int{}, Changes: append([]syncer.Change{}, first(report.Changes, maxRunChanges)...),
	}
	for _, change := range report.Changes {
		latest.Moved[change.Action]++
	}
	a.mu.Lock()
	defer a.mu.Unlock()
	earlier := a.runs
	if len(earlier) > 0 {
		before := earlier[0]
		latest.ID = before.ID + 1
		sameError := latest.Error == before.Error || latest.Error != nil && before.Error != nil && latest.Error.Code == before.Error.Code
		if len(latest.Changes)+len(before.Changes) == 0 && latest.State == before.State && sameError {
			latest.ID, latest.Times, latest.Calls, earlier = before.ID, before.Times+1, before.Calls+latest.Calls, earlier[1:]
		}
	}
	a.runs = slices.Concat([]run{latest}, first(earlier, maxRuns-1))
}

// Called notes calls to a remote that rations them.
func (a *Activity) Called(now time.Time, calls int) {
	a.mu.Lock()
	defer a.mu.Unlock()
	if a.calls == nil {
		a.calls = map[int64]int{}
	}
	a.calls[now.Truncate(callBucket).Unix()] += calls
	maps.DeleteFunc(a.calls, func(start int64, _ int) bool { return !inWindow(start, now) })
}

func inWindow(start int64, now time.Time) bool { return now.Sub(time.Unix(start, 0)) < callWindow }

// recent returns runs that nothing will alter, and the calls of the last day.
func (a *Activity) recent(now time.Time) (runs []run, calls int) {
	a.mu.Lock()
	defer a.mu.Unlock()
	for start, count := range a.calls {
		if inWindow(start, now) {
			calls += count
		}
	}
	return a.runs, calls
}

func first[T any](items []T, n int) []T { return items[:min(len(items), n)] }
