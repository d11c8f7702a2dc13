package statuspage

import (
	"cmp"
	"slices"
	"time"

	"github.com/wikisync/wikisync/internal/base/bundlepath"
	"github.com/wikisync/wikisync/internal/base/deed"
	"github.com/wikisync/wikisync/syncer"
)

// This file makes one event of each plan and move. Their edits cannot: a file that was
// gone already has none by the plan, and a move is a removal and an addition.

// step is what a plan did to one path: it removed the file, or else added it.
type step struct {
	plan, path string
	removes    bool
}

// withPlans returns the events of the plans, and the edits that are in none of them, each newest first.
func withPlans(past syncer.History) (events []event, others []syncer.Revision) {
	steps, revoked, shown := map[step]*syncer.Revision{}, map[[2]string]bool{}, map[*syncer.Revision]bool{}
	for i, e := range past.Edits {
		if e.Plan != "" && (e.Version == "" || e.Added) {
			steps[step{e.Plan, e.Path, e.Version == ""}] = &past.Edits[i]
		}
	}
	for _, plan := range past.Plans {
		for _, id := range plan.Revokes {
			for _, path := range plan.Revoked {
				revoked[[2]string{id, path}] = true
			}
		}
	}
	for _, plan := range past.Plans {
		// Of a rollback, and of deletions that a remote made, the edits tell more.
		if len(plan.RolledBack) > 0 || len(plan.Moved) == 0 && (len(plan.Deleted) == 0 || plan.AcceptedFrom != "") {
			continue
		}
		made := eventOfPlan(plan, steps, shown)
		if slices.ContainsFunc(plan.Deleted, func(path string) bool { return !revoked[[2]string{plan.ID, path}] }) {
			made.Undo = "wikisync undo " + plan.ID
		}
		events = append(events, made)
	}
	for i, e := range past.Edits {
		if !shown[&past.Edits[i]] {
			others = append(others, e)
		}
	}
	return events, others
}

// eventOfPlan adds to shown the edits that the event stands for. A removal by hand that came before a deletion plan keeps its own event.
func eventOfPlan(plan syncer.AppliedPlan, steps map[step]*syncer.Revision, shown map[*syncer.Revision]bool) event {
	made := event{cause: cause{Did: deed.Moved, Message: plan.Reason}, Plan: plan.ID, Time: plan.Time}
	var authors []string
	take := func(e *syncer.Revision) {
		if e == nil || e.Removed {
			return
		}
		if shown[e] = true; !slices.Contains(authors, e.Author) {
			authors = append(authors, e.Author)
		}
	}
	add := func(file version, e *syncer.Revision) {
		if e != nil {
			file.After, file.Before = e.Version, versionOf(*e).Before
			made.Time = slices.MaxFunc([]time.Time{made.Time, e.Time}, time.Time.Compare)
		}
		made.Files = append(made.Files, file)
	}
	moved := map[string]bool{}
	for _, move := range plan.Moved {
		removal, addition := steps[step{plan.ID, move.From, true}], steps[step{plan.ID, move.To, false}]
		file, e := version{Path: move.To, From: move.From, To: move.To}, cmp.Or(addition, removal)
		if e != nil {
			file.Path = e.Path
		}
		add(file, e)
		take(e)
		moved[move.From], shown[removal] = true, true
	}
	for _, path := range plan.Deleted {
		if moved[path] {
			continue
		}
		removal := steps[step{plan.ID, path, true}]
		take(removal)
		// An index goes with the last page of its folder.
		if len(plan.Moved) == 0 || !bundlepath.IsIndex(path) {
			add(version{Path: path}, removal)
			made.Did = deed.Deleted
		}
	}
	if made.Author, made.Total = plan.By, len(made.Files); len(authors) == 1 {
		made.Author = cmp.Or(authors[0], plan.By)
	}
	return made
}
