package ledger

import (
	"slices"
	"time"
)

const (
	// runKey sorts by time.
	runKey     = "2006-01-02T15:04:05.000000000Z"
	pruneEvery = 24 * time.Hour
)

// Run is the record of one run that changed something.
type Run struct {
	Time    time.Time `json:"time"`
	Command string    `json:"command"`
	Changes []Change  `json:"changes"`
}

// Change is one file moved by a run.
type Change struct {
	Path string `json:"path"`
	// Action is push, pull, merge, index or delete; in a Run also restore, resolve or edit.
	Action string `json:"action"`
	Remote string `json:"remote"`
}

// AddRun records a run.
func (l *Ledger) AddRun(run Run) {
	when := run.Time.UTC()
	for l.runs.Has(when.Format(runKey)) {
		when = when.Add(time.Nanosecond)
	}
	l.runs.Put(when.Format(runKey), run)
}

// Runs returns up to limit recorded runs, newest first, with only the changes
// whose path is wanted.
func (l *Ledger) Runs(wanted func(path string) bool, limit int) []Run {
	runs := []Run{}
	for _, key := range slices.Backward(l.runs.Keys()) {
		run, _ := l.runs.Get(key)
		run.Changes = slices.DeleteFunc(run.Changes, func(change Change) bool { return !wanted(change.Path) })
		if len(run.Changes) > 0 {
			runs = append(runs, run)
		}
		if limit > 0 && len(runs) == limit {
			break
		}
	}
	return runs
}

// Prune drops the runs and saved versions older than keep. It looks once a day.
func (l *Ledger) Prune(now time.Time, keep time.Duration) error {
	stamp, _ := l.meta.Get("pruned")
	if last, err := time.Parse(runKey, string(stamp)); err == nil && now.Sub(last).Abs() < min(pruneEvery, keep) {
		return nil
	}
	l.meta.Put("pruned", []byte(now.UTC().Format(runKey)))
	cutoff := now.Add(-keep)
	for _, key := range l.runs.Keys() {
		if key < cutoff.UTC().Format(runKey) {
			l.runs.Delete(key)
		}
	}
	batches, err := l.batches()
	for _, batch := range batches {
		if when, _ := batchTime(batch); when.Before(cutoff) && err == nil {
			err = l.files.Remove(archivePath(batch))
		}
	}
	return err
}
