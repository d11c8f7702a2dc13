package history

import (
	"slices"
	"time"

	"github.com/wikisync/wikisync/internal/base/deed"
	"github.com/wikisync/wikisync/internal/store/rows"
)

// This file says what each listed edit was, and which plan it belongs to. A remote's
// edit names no plan, and a plan may complete a removal or a move that was made by hand.

// recordPrecision is what a record's time is cut to.
const recordPrecision = time.Second

// Plan is an applied plan or move.
type Plan struct {
	ID   string
	Time time.Time
	// Deleted includes the old paths of Moved.
	Deleted []string
	Moved   []Move
	// Adopts: it makes deletions of earlier removals, as a rollback and a deletion that is accepted from a remote do.
	Adopts bool
}

// Account is an Entry, with what it amounted to.
type Account struct {
	Entry
	Did deed.Deed
	// Plan is the one that made it, or completed it.
	Plan string
	// Removed: it took the file from one side only.
	Removed bool
}

func (a *Account) isRemoval() bool { return !a.After.Exists() }

func (a *Account) isAddition() bool { return !a.Before.Exists() }

func (a *Account) isByHand() bool {
	return a.Did == "" || a.Did == deed.Saved || a.Did == deed.Committed
}

func accountOf(entry Entry) Account {
	a := Account{Entry: entry}
	switch {
	case entry.Remote != "":
	case entry.Kind == rows.Written:
		a.Did, a.Plan = deed.Read(entry.Message)
	case entry.Kind == rows.Settled && entry.Message == deed.KeptLocal:
		a.Did = deed.Kept
	case entry.Kind == rows.Settled:
		a.Did = deed.Settled
	case entry.Message == "":
		a.Did = deed.Saved
	default:
		a.Did = deed.Committed
	}
	a.Removed = a.isRemoval() && (a.isByHand() || a.Did == deed.Kept || a.Did == deed.Tended)
	return a
}

// Accounts takes entries and plans newest first, and keeps that order.
func Accounts(entries []Entry, plans []Plan) []Account {
	accounts, byPath := make([]Account, len(entries)), map[string][]*Account{}
	for i, entry := range slices.Backward(entries) {
		accounts[i], byPath[entry.Path] = accountOf(entry), append(byPath[entry.Path], &accounts[i])
	}
	for _, plan := range slices.Backward(plans) {
		moved := map[string]bool{}
		for _, move := range plan.Moved {
			moved[move.From] = true
			plan.claim(byPath[move.From], (*Account).isRemoval, true)
			plan.claim(byPath[move.To], (*Account).isAddition, true)
		}
		for _, path := range plan.Deleted {
			if !moved[path] {
				plan.claim(byPath[path], (*Account).isRemoval, plan.Adopts)
			}
		}
	}
	return accounts
}

// claim marks the edit of that sort by which the plan reached a path, whose edits are oldest first.
func (p Plan) claim(edits []*Account, isSort func(*Account) bool, adopts bool) {
	if found, byPlan := p.find(edits, isSort); found != nil {
		found.Plan, found.Removed = p.ID, found.Removed && !byPlan && !adopts
	}
}

// find returns nil if no such edit is known. byPlan is false for one that was made before the plan, by hand.
func (p Plan) find(edits []*Account, isSort func(*Account) bool) (found *Account, byPlan bool) {
	if i := slices.IndexFunc(edits, func(e *Account) bool { return isSort(e) && e.Plan == p.ID }); i >= 0 {
		return edits[i], true
	}
	for _, e := range edits {
		isFree, isLater := isSort(e) && e.Plan == "" && e.isByHand(), !e.Time.Before(p.Time.Add(recordPrecision))
		switch {
		case isFree && e.Remote != "" && !e.Time.Before(p.Time) && (found == nil || !isLater):
			return e, true
		case isLater:
			return found, false
		case isFree:
			found = e
		case found != nil && e.isRemoval() != found.isRemoval() && e.Time.Before(p.Time): // that was taken back before the plan
			found = nil
		}
	}
	return found, false
}
