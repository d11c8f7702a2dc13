package syncer

import (
	"errors"
	"fmt"
	"maps"
	"slices"

	"github.com/wikisync/wikisync/backends"
	"github.com/wikisync/wikisync/internal/base/bundlepath"
	"github.com/wikisync/wikisync/internal/base/fault"
	"github.com/wikisync/wikisync/syncer/internal/journal"
	"github.com/wikisync/wikisync/syncer/internal/publish"
)

// This file is the part of a run that is for a remote with a review branch.

// Review is the changes that wait on one remote's review branch. They are also among a Report's pending ones.
type Review struct {
	Remote string   `json:"remote"`
	Branch string   `json:"branch"`
	Paths  []string `json:"paths"`
	// Link is where the server said that the request can be opened, if it did.
	Link string `json:"link,omitempty"`
}

// String says that the changes wait, and where.
func (r Review) String() string {
	text := fmt.Sprintf("proposed on branch %s of remote %s, and waiting for review", r.Branch, r.Remote)
	if r.Link != "" {
		text += "; open the request at " + r.Link
	}
	return text
}

func (to *target) review() []Review {
	if len(to.outcome.Proposed) == 0 {
		return nil
	}
	head := to.state.Head()
	return []Review{{Remote: to.Name, Branch: head.ReviewBranch, Paths: slices.Sorted(maps.Keys(to.outcome.Proposed)), Link: head.ReviewLink}}
}

// settleProposals lists the remote again for as long as it moves between the listing and the look at the review branch.
func (p *pass) settleProposals() error {
	for tries := 0; !p.request.Offline && !p.halted; tries++ {
		overruled, err := p.review.Settle()
		if len(overruled) > 0 && !p.DryRun {
			p.r.notes.Add("the review changed what was proposed for " + bundlepath.NameSome(overruled) + "; wikisync history PATH lists the proposed text")
		}
		if !errors.Is(err, backends.ErrStale) {
			return err
		} else if tries == maxRaces {
			return fault.New(fault.Contended, "other writers got ahead %d times in a row", maxRaces).WithHint("run wikisync sync again")
		}
		p.listed = false
		if err := p.refresh(); err != nil {
			return err
		}
	}
	return nil
}

// tidyLog keeps the log from telling of what was given up under review.
func (p *pass) tidyLog() error {
	if !p.Proposes() || !p.Pushes() || !p.Pulls() {
		return nil
	}
	writes := p.review.TidyLog()
	if err := p.Write(writes...); err != nil {
		return err
	}
	return p.visits.Revisit(writes)
}

// deliver sends a batch to the review branch, if there is one.
func (p *pass) deliver(batch publish.Batch) (*journal.Outcome, error) {
	if p.Proposes() {
		outcome, err := p.review.Propose(batch, true)
		if withdrawn := p.review.Withdrawn; len(withdrawn) > 0 {
			p.r.notes.Add("withdrew " + bundlepath.NameSome(bundlepath.Sorted(withdrawn)) + " from branch " + p.state.Settings.ReviewBranch + " of remote " + p.Name)
		}
		return outcome, err
	}
	return p.publisher.Publish(batch)
}

// withhold says what deliver would send.
func (p *pass) withhold() (*journal.Outcome, error) {
	if p.Proposes() && p.state.Head().ReviewBranch == p.state.Settings.ReviewBranch {
		return p.review.Propose(p.Batch(), false)
	}
	return p.publisher.Postpone(p.Batch()), nil
}
