package syncer

import (
	"cmp"
	"context"
	"maps"
	"slices"
	"time"

	"github.com/wikisync/wikisync/internal/base/fault"
	"github.com/wikisync/wikisync/internal/base/loss"
	"github.com/wikisync/wikisync/syncer/internal/decide"
	"github.com/wikisync/wikisync/syncer/internal/journal"
	"github.com/wikisync/wikisync/syncer/internal/wording"
)

// Report says what a run did, or in a dry run would do, and what needs a person.
type Report struct {
	Bundle    string      `json:"bundle"`
	State     State       `json:"state"`
	Changes   []Change    `json:"changes"`
	Attention []Attention `json:"attention"`
	Skipped   []Skip      `json:"skipped"`
	// Pending is what a real run left for later.
	Pending []Change `json:"pending,omitempty"`
	// Reviews says which of the pending changes are proposed.
	Reviews []Review `json:"reviews,omitempty"`
	Notes   []string `json:"notes,omitempty"`
	// Calls counts the requests made to remotes that ration them.
	Calls int      `json:"calls"`
	Error *Failure `json:"error,omitempty"`
	// Waiting names the remotes that are still answering; see Options.Answered.
	Waiting []string `json:"waiting,omitempty"`
	// Paused is set while a person has paused the bundle. Attention then tells of it too.
	Paused *Pause `json:"paused,omitempty"`
	// RetryAt is set if only some remotes failed. It is when the first of them should be tried again.
	RetryAt time.Time `json:"-"`
	// Refused is set if this very run offered a change that a remote refused. Attention also has the refusals of earlier runs.
	Refused bool `json:"-"`
}

// State sums up a Report.
type State string

// The states, from best to worst.
const (
	StateSynced    State = "synced"
	StatePending   State = "pending"
	StateAttention State = "attention"
	StateFailed    State = "failed"
)

// Change is one file that moves.
type Change struct {
	Path   string `json:"path"`
	Action Action `json:"action"`
	Remote string `json:"remote"`
}

// Action says how a file moves.
type Action string

// The actions.
const (
	ActionPush   Action = "push"
	ActionPull   Action = "pull"
	ActionMerge  Action = "merge"
	ActionIndex  Action = "index"
	ActionDelete Action = "delete"
	// ActionRestore writes earlier content to the folder.
	ActionRestore Action = "restore"
)

// Attention is something that waits for a person. Hint is the way to clear it.
type Attention struct {
	Path    string `json:"path,omitempty"`
	Kind    Kind   `json:"kind"`
	Remote  string `json:"remote"`
	Message string `json:"message"`
	Hint    string `json:"hint"`
	MovedTo string `json:"moved_to,omitempty"`
	// Brake is set on each emptied file that the brake holds. Together they are one matter.
	Brake bool `json:"brake,omitempty"`
	// Loss has the facts that Message and Hint give of such a file.
	Loss loss.Loss `json:"-"`
	// Review is set if the matter is a proposal: one that was rejected, or that clashes with the review branch.
	Review bool `json:"review,omitempty"`
	// LocalAuthor and RemoteAuthor last changed the file on each side since the two agreed, where that is known.
	LocalAuthor  string `json:"local_author,omitempty"`
	RemoteAuthor string `json:"remote_author,omitempty"`
}

// Kind sorts what needs attention.
type Kind string

// The kinds of Attention. The last two have no path.
const (
	KindConflict        Kind = "conflict"
	KindMissingLocal    Kind = "missing-local"
	KindMissingRemote   Kind = "missing-remote"
	KindEmptied         Kind = "emptied"
	KindResurrected     Kind = "resurrected"
	KindUnreadable      Kind = "unreadable"
	KindTooLarge        Kind = "too-large"
	KindBadName         Kind = "bad-name"
	KindDuplicate       Kind = "duplicate"
	KindRejected        Kind = "rejected"
	KindDestructive     Kind = "destructive"
	KindRemoteRewritten Kind = "remote-rewritten"
	KindPaused          Kind = "paused"
)

// Skip is a path that does not sync and needs nobody.
type Skip struct {
	Path   string `json:"path"`
	Reason string `json:"reason"`
}

// Failure is why a run, or its part with one remote, stopped.
type Failure struct {
	Code    string `json:"code"`
	Message string `json:"message"`
	Hint    string `json:"hint"`
	// RetryAt, when set, is the earliest moment at which another run can work.
	RetryAt time.Time `json:"retry_at,omitzero"`
}

// FailureOf describes any error that this package returns.
func FailureOf(err error) *Failure {
	described := fault.Describe(err)
	return &Failure{string(described.Code), described.Message, described.Hint, described.RetryAt}
}

func changesOf(set journal.ChangeSet) []Change {
	sorted := set.Sorted()
	changes := make([]Change, len(sorted))
	for i, change := range sorted {
		changes[i] = Change{change.Path, Action(change.Action), change.Remote}
	}
	return changes
}

// findings reports what the latest pass over each remote left as it was.
func (r *run) findings(dry bool) Report {
	report := Report{State: StateSynced, Attention: []Attention{}, Skipped: []Skip{}}
	pending, skipped, working := journal.ChangeSet{}, map[string]string{}, false
	for _, to := range r.targets {
		pending[to.Name], report.Reviews = to.outcome.Pending, append(report.Reviews, to.review()...)
		report.Attention = append(report.Attention, r.attention(to)...)
		report.Refused = report.Refused || to.passes > 0 && to.publisher.Memory.TurnedAway
		for path, finding := range to.outcome.Skipped {
			skipped[path] = wording.Describe(path, finding, wording.Remote{Name: to.Name}).Message
		}
		switch {
		case to.isLeft():
			working, report.Waiting = true, append(report.Waiting, to.Name)
		case to.err == nil:
			working = working || to.passes > 0 || to.resting
		case report.RetryAt.IsZero() || to.peer.Backoff.RetryAt.Before(report.RetryAt):
			report.RetryAt = to.peer.Backoff.RetryAt
		}
	}
	if !working {
		report.RetryAt = time.Time{}
	}
	slices.SortStableFunc(report.Attention, func(a, b Attention) int { return cmp.Compare(a.Path, b.Path) })
	for _, path := range slices.Sorted(maps.Keys(skipped)) {
		report.Skipped = append(report.Skipped, Skip{path, skipped[path]})
	}
	changes := changesOf(pending)
	if dry {
		report.Changes = changes
	} else if len(changes) > 0 {
		report.Pending = changes
	}
	if len(report.Attention) > 0 {
		report.State = StateAttention
	} else if len(changes)+len(report.Waiting) > 0 {
		report.State = StatePending
	}
	return report
}

// describe words what holds path on a remote, or returns nothing.
func (r *run) describe(to *target, path string) Attention {
	finding, held := to.outcome.Held[path]
	if !held {
		return Attention{}
	}
	said := wording.Describe(path, finding, wording.Remote{Name: to.Name, URL: to.URL, OneOfSeveral: len(r.targets) > 1})
	return Attention{
		Path: path, Kind: Kind(said.Kind), Remote: to.Name, Message: said.Message, Hint: said.Hint, MovedTo: said.MovedTo,
		Brake: finding.Brake.Trip != nil, Loss: said.Loss, Review: finding.Reason.IsOfReview(),
	}
}

// attention describes all that is held on a remote, with the people on both sides. What the brake holds names them all alike.
func (r *run) attention(to *target) (items []Attention) {
	var brakedHere, brakedThere []string
	items = r.standingAttention(to)
	stood := len(items) > 0
	for path, finding := range to.outcome.Held {
		if stood && mayStand(finding) {
			continue
		}
		item := r.describe(to, path)
		if finding.Reason.IsConflict() || finding.Reason.IsRestorable() || finding.Reason == decide.Contested {
			here, there := r.history.Sides(to.state, path)
			if item.LocalAuthor, item.RemoteAuthor = cmp.Or(here...), cmp.Or(there...); item.Brake {
				brakedHere, brakedThere = append(brakedHere, item.LocalAuthor), append(brakedThere, item.RemoteAuthor)
			} else {
				item.Message = wording.WithPeople(item.Message, here, there, to.Name)
			}
		}
		items = append(items, item)
	}
	brakedHere, brakedThere = wording.Busiest(brakedHere), wording.Busiest(brakedThere)
	for i, item := range items {
		if item.Brake {
			items[i].Message = wording.WithPeople(item.Message, brakedHere, brakedThere, to.Name)
		}
	}
	return items
}

// reporting runs a command, and reports on it whether or not it fails.
func (b *Bundle) reporting(ctx context.Context, need need, how reach, steps func(*command) error) (Report, error) {
	report := Report{Changes: []Change{}, Attention: []Attention{}, Skipped: []Skip{}}
	err := b.command(ctx, need, how, func(c *command) error {
		c.report = Report{Attention: []Attention{}, Skipped: []Skip{}}
		err := steps(c)
		if report = c.report; report.Changes == nil {
			report.Changes = changesOf(c.done)
		}
		report.Notes, report.Calls = c.notes, c.calls
		return err
	})
	if report.Bundle = b.Name(); err != nil {
		report.State, report.Error = StateFailed, FailureOf(err)
	}
	return report, err
}
