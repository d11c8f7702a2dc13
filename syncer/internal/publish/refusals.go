package publish

import (
	"regexp"
	"slices"
	"strings"
	"sync"

	"github.com/wikisync/wikisync/backends"
	"github.com/wikisync/wikisync/internal/base/digest"
	"github.com/wikisync/wikisync/internal/store/rows"
	"github.com/wikisync/wikisync/syncer/internal/decide"
	"github.com/wikisync/wikisync/syncer/internal/journal"
)

// Memory is what a remote has refused during one command.
type Memory struct {
	// Refused, with any index entry for it, stays out of later batches, since one failed file holds back every removal.
	Refused map[string]decide.Finding
	// Skipped are the files for which a remote of documents has no place. Indexes and logs still tell of them.
	Skipped map[string]bool
	// TurnedAway is set if the latest pass offered a change, and was refused.
	TurnedAway bool
	// rejected holds the answers to whole parts.
	rejected map[digest.Hash]*backends.Rejection
}

// NewMemory knows of no refusal.
func NewMemory() *Memory {
	return &Memory{Refused: map[string]decide.Finding{}, Skipped: map[string]bool{}, rejected: map[digest.Hash]*backends.Rejection{}}
}

func refusal(rejection *backends.Rejection) decide.Finding {
	problem := &backends.Problem{Kind: backends.Rejected, Message: rejection.Error()}
	problem.Hint = "change the file or the remote's rules, then run wikisync sync; if the branch is protected, use wikisync set review_branch NAME"
	if protection().MatchString(rejection.Reason) {
		problem.Hint = "the branch is protected: send changes for review with wikisync set review_branch NAME, or change the remote's rules; then run wikisync sync"
	}
	return decide.Finding{Reason: decide.Reported, Problem: problem}
}

var (
	protection = sync.OnceValue(func() *regexp.Regexp {
		return regexp.MustCompile(`(?i)protected branch|is protected|branch protection|(pull|merge) request`)
	})
	ofSomeFile = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`(?i)\b(files?|paths?|size|large|secrets?)\b`) })
)

// isOfBranch reports whether a refusal is plainly of the branch, so that no part of the batch would fare better.
func isOfBranch(rejection *backends.Rejection, whole part) bool {
	return protection().MatchString(rejection.Reason) && !ofSomeFile().MatchString(rejection.Reason) &&
		!slices.ContainsFunc(whole.uploads, func(u *Upload) bool { return strings.Contains(rejection.Reason, u.Path) })
}

// refuse names the files of a part. alone says that the part was sent by itself.
func (s *sending) refuse(part part, rejection *backends.Rejection, alone bool) {
	var paths []string
	for _, u := range part.uploads {
		paths = append(paths, u.Path)
	}
	for _, warrant := range part.warrants {
		paths = append(paths, warrant.Path())
	}
	for _, path := range paths {
		s.outcome.Find(path, refusal(rejection))
		if s.Memory.Refused[path] = refusal(rejection); alone {
			row, _ := s.Tables.Refusals.Get(path)
			row.Hash, row.Alone = s.hashAt(path), true
			s.Tables.Refusals.Put(path, row)
		}
	}
}

func (p *Publisher) wasRefusedAlone(path string) bool {
	row, _ := p.Tables.Refusals.Get(path)
	return row.Alone && row.Hash == p.hashAt(path)
}

func (p *Publisher) hashAt(path string) digest.Hash {
	if path == "" {
		return digest.Hash{}
	}
	return p.Remotes.Tree.Look(path).Hash
}

// Remember keeps a pass's refusals in the ledger. Only a push shows them, and status makes none.
func (p *Publisher) Remember(outcome *journal.Outcome) {
	p.Memory.TurnedAway = false
	for _, path := range p.Tables.Refusals.Keys() {
		row, _ := p.Tables.Refusals.Get(path)
		stands := row.Kind != "" && p.Remote.IsPending(path) && row.Hash == p.hashAt(path)
		if !stands && !outcome.Held[path].IsProblem(backends.Rejected) {
			p.Tables.Refusals.Delete(path)
		}
	}
	for path, held := range outcome.Held {
		if held.IsProblem(backends.Rejected) {
			p.Memory.TurnedAway = true
			p.Tables.Refusals.Put(path, rows.Refusal{Hash: p.hashAt(path), Message: held.Problem.Message, Hint: held.Problem.Hint, Alone: p.wasRefusedAlone(path)})
		}
	}
}

// Recall adds to the outcome of a pass that did not push the refused changes that still wait as they were.
func (p *Publisher) Recall(outcome *journal.Outcome) {
	p.Memory.TurnedAway = false
	for _, path := range p.Tables.Refusals.Keys() {
		row, _ := p.Tables.Refusals.Get(path)
		waiting := outcome.Pending[path] != ""
		if path == "" {
			waiting = p.Remote.Listed() && p.Remote.Connection.Unpublished
		}
		if waiting && row.Kind == "" && p.hashAt(path) == row.Hash {
			_ = outcome.Isolate(path, &backends.Problem{Kind: backends.Rejected, Message: row.Message, Hint: row.Hint})
		}
	}
}
