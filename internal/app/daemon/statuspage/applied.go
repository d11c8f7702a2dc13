package statuspage

import (
	"cmp"
	"slices"
	"strings"
	"time"

	"github.com/wikisync/wikisync/internal/base/bundlepath"
	"github.com/wikisync/wikisync/syncer"
)

// This file makes one event of each plan and move. Their edits cannot: a file that was
// gone already has none by the plan, and a move is a removal and an addition.

// recordPrecision is what a record's time is cut to.
const recordPrecision = time.Second

// edit is a revision, with what the plans say of it.
type edit struct {
	syncer.Revision
	// planned: a plan made it, or took it over. inPlan: it is shown in that plan's event alone.
	planned, inPlan bool
}

// editsByPath has the edits of each path, oldest first.
type editsByPath map[string][]*edit

func isRemoval(e *edit) bool { return e.Version == "" }

func isAddition(e *edit) bool { return e.Added }

// of returns the edit of that sort by which a plan reached path, if any is known. byPlan is false for one that was made before it, by hand.
func (all editsByPath) of(plan syncer.AppliedPlan, path string, isSort func(*edit) bool) (found *edit, byPlan bool) {
	edits := all[path]
	if i := slices.IndexFunc(edits, func(e *edit) bool { return isSort(e) && !e.planned && strings.HasSuffix(e.Message, " plan "+plan.ID) }); i >= 0 {
		return edits[i], true
	}
	for _, e := range edits {
		isFree, isLater := isSort(e) && !e.planned && (e.Remote != "" || e.Message == ""), !e.Time.Before(plan.Time.Add(recordPrecision))
		switch {
		case isFree && e.Remote != "" && !e.Time.Before(plan.Time) && (found == nil || !isLater):
			return e, true
		case isLater:
			return found, false
		case isFree:
			found = e
		case found != nil && isRemoval(e) != isRemoval(found) && e.Time.Before(plan.Time): // that was taken back before the plan
			found = nil
		}
	}
	return found, false
}

// withPlans returns the events of the plans, and the edits that are in none of them, each newest first.
func withPlans(past syncer.History) (events []event, others []edit) {
	byPath, revoked := editsByPath{}, map[[2]string]bool{}
	edits := make([]edit, len(past.Edits))
	for i, made := range slices.Backward(past.Edits) {
		edits[i].Revision, byPath[made.Path] = made, append(byPath[made.Path], &edits[i])
	}
	for _, plan := range past.Plans {
		for _, id := range plan.Revokes {
			for _, path := range plan.Revoked {
				revoked[[2]string{id, path}] = true
			}
		}
	}
	for _, plan := range slices.Backward(past.Plans) {
		if made, ok := eventOfPlan(plan, byPath); ok {
			if slices.ContainsFunc(plan.Deleted, func(path string) bool { return !revoked[[2]string{plan.ID, path}] }) {
				made.Undo = "wikisync undo " + plan.ID
			}
			events = append(events, made)
		}
	}
	slices.Reverse(events)
	return events, slices.DeleteFunc(edits, func(e edit) bool { return e.inPlan })
}

// eventOfPlan marks the plan's edits. It gives no event for a rollback or for deletions that a remote made: their edits tell more.
func eventOfPlan(plan syncer.AppliedPlan, edits editsByPath) (made event, ok bool) {
	ok = len(plan.RolledBack) == 0 && (len(plan.Moved) > 0 || len(plan.Deleted) > 0 && !strings.HasPrefix(plan.By, "accepted from "))
	made = event{cause: cause{Did: "moved", Message: plan.Reason}, Plan: plan.ID, Time: plan.Time}
	var authors []string
	take := func(e *edit) {
		if e.planned, e.inPlan = true, ok; !slices.Contains(authors, e.Author) {
			authors = append(authors, e.Author)
		}
	}
	add := func(file version, e *edit) {
		if e != nil {
			file.After, file.Before = e.Version, versionOf(*e).Before
			made.Time = slices.MaxFunc([]time.Time{made.Time, e.Time}, time.Time.Compare)
		}
		made.Files = append(made.Files, file)
	}
	moved := map[string]bool{}
	for _, move := range plan.Moved {
		moved[move.From] = true
		removal, _ := edits.of(plan, move.From, isRemoval)
		addition, _ := edits.of(plan, move.To, isAddition)
		shown, path := addition, move.To
		if addition == nil && removal != nil {
			shown, path = removal, move.From
		}
		if add(version{Path: path, From: move.From, To: move.To}, shown); shown != nil {
			take(shown)
		}
		if removal != nil {
			removal.planned, removal.inPlan = true, ok
		}
	}
	for _, path := range plan.Deleted {
		if moved[path] {
			continue
		}
		removal, byPlan := edits.of(plan, path, isRemoval)
		if removal != nil && (byPlan || !ok) {
			take(removal)
		}
		// An index goes with the last page of its folder.
		if len(plan.Moved) == 0 || !bundlepath.IsIndex(path) {
			add(version{Path: path}, removal)
			made.Did = "deleted"
		}
	}
	if made.Author, made.Total = plan.By, len(made.Files); len(authors) == 1 {
		made.Author = cmp.Or(authors[0], plan.By)
	}
	return made, ok
}
