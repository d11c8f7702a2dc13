package rollback

import (
	"errors"
	"maps"
	"slices"
	"time"

	"github.com/wikisync/wikisync/internal/base/bundlepath"
	"github.com/wikisync/wikisync/internal/base/fault"
	"github.com/wikisync/wikisync/internal/format/deletion"
	"github.com/wikisync/wikisync/syncer/internal/history"
	"github.com/wikisync/wikisync/syncer/internal/plans"
	"github.com/wikisync/wikisync/syncer/internal/remote"
)

const (
	// maxChain bounds how often a page is followed from one move to the next.
	maxChain = 64
	// maxSearched bounds how many of a remote's versions of one file are read to find a text.
	maxSearched = 8
)

// Undo returns the plan that reverses a rollback, keeping the edits made since. It has no entries if nothing is left to undo.
func (p Planner) Undo(list deletion.RollbackList) (plan deletion.Plan, notes []string, err error) {
	d := p.newDraft(false)
	d.undoing = true
	if err := d.reverse(p.pagesOf(list)); err != nil {
		return plan, nil, err
	}
	if !d.hasAllOf(list) {
		return plan, nil, fault.New(fault.Refused, "only a part of plan %s has been published so far", list.ID).
			WithHint("run wikisync sync on the replica that applied it and then undo again, or undo it there")
	}
	if paths := d.unpulled(); len(paths) > 0 {
		return plan, nil, fault.New(fault.Refused, "what plan %s did to %s may not have reached the folder, because of a conflict", list.ID, bundlepath.NameSome(paths)).
			WithHint("run wikisync sync, settle what it reports, and undo again")
	}
	if err := d.leaveUnreturned(list); err != nil {
		return plan, nil, err
	}
	if plan, err = d.plan(deletion.Rollback{Undoes: list.ID}); err != nil {
		return plan, nil, err
	}
	lost := slices.DeleteFunc(slices.Sorted(maps.Keys(d.left)), func(path string) bool { return d.left[path] != notKept })
	if len(lost) > 0 {
		return plan, nil, fault.New(fault.NotFound, "neither this replica nor its remotes have a copy of what the rollback replaced in %s", bundlepath.NameSome(lost)).
			WithHint("run the undo on the replica that applied the plan, or bring single files back with wikisync restore")
	}
	for _, left := range plan.Rollback.Left {
		notes = append(notes, left.Path+" is not undone: "+left.Why)
	}
	return p.Seal(plan, plans.Request{}), notes, nil
}

// hasAllOf reports whether the whole rollback has reached the folder, so that no late part can take what the undo counts on.
// Its record is published last. A filter may keep that away, and then the folder must have every change to reverse.
func (d *draft) hasAllOf(list deletion.RollbackList) bool {
	if d.Tree.Look(deletion.RecordPath(list.ID)).Present {
		return true
	}
	deletes := slices.ContainsFunc(list.Changes, func(change deletion.Change) bool { return change.After.Hash.IsZero() })
	return !deletes && !slices.ContainsFunc(d.outcomes, func(o outcome) bool { return !o.changes() && !bundlepath.IsLog(o.from.Path) })
}

// unpulled returns the pages whose conflict keeps a remote's change out of the folder. If that is the plan's, it would arrive after the undo.
func (d *draft) unpulled() (paths []string) {
	for _, o := range d.outcomes {
		path := o.from.Path
		waits := func(on remote.Surveyed) bool {
			return on.Outcome.Held[path].Reason.IsConflict() && remote.SideOf(on.Current(path)) != remote.SideOf(on.Base(path))
		}
		if slices.ContainsFunc(d.Sides, waits) {
			paths = append(paths, path)
		}
	}
	return paths
}

// pagesOf returns a rollback's changes as steps to reverse, but for those that have been undone.
func (p Planner) pagesOf(list deletion.RollbackList) (pages []page) {
	at := func(path string, form deletion.Form) file {
		return file{path, history.State{Hash: form.Hash, Mode: form.Mode}}
	}
	done, cameFrom := p.Tombstones.UndonePaths(list.ID), map[string]deletion.Change{}
	for _, move := range p.Tombstones.MovesOf(list.ID).Moves {
		from, left := list.At(move.From)
		if to, arrived := list.At(move.To); left && arrived && to.Before.Hash.IsZero() && p.whereNow(move.To).Exists() {
			cameFrom[move.To], done[move.From] = from, true
		}
	}
	for _, change := range list.Changes {
		if done[change.Path] {
			continue
		}
		s := step{before: at(change.Path, change.Before), after: at(change.Path, change.After), reversed: true}
		if from, moved := cameFrom[change.Path]; moved {
			s.before = at(from.Path, from.Before)
		}
		now := p.whereNow(change.Path)
		if !s.after.Exists() && (now.Path != change.Path || p.isOnItsWayOut(change.Path)) {
			now = file{Path: change.Path}
		}
		pages = append(pages, page{steps: []step{s}, now: now})
	}
	return pages
}

// whereNow follows a page through the moves that came after.
func (p Planner) whereNow(path string) file {
	for range maxChain {
		next, _ := p.Tombstones.MovedTo(path)
		if next == "" || p.Tree.Look(path).Exists() {
			break
		}
		path = next
	}
	return p.fileAt(path)
}

// searchPast looks for the texts that this replica never held among the versions that its remotes keep of those paths.
func (d *draft) searchPast(wanted []history.Text) error {
	lacking := map[string][]*history.Text{}
	for i, text := range wanted {
		if errors.Is(text.Err, history.ErrNotKept) {
			lacking[text.Path] = append(lacking[text.Path], &wanted[i])
		}
	}
	if len(lacking) == 0 {
		return nil
	}
	lines, err := d.History.Timelines(slices.Sorted(maps.Keys(lacking)), time.Time{})
	for _, line := range lines {
		for _, text := range lacking[line.Path] {
			for i := len(line.Edits) - 1; i >= max(0, len(line.Edits)-maxSearched) && err == nil && errors.Is(text.Err, history.ErrNotKept); i-- {
				candidate := []history.Text{{Path: line.Path, State: line.Edits[i].Before}}
				if state := &candidate[0].State; state.Exists() && (state.Hash.IsZero() || state.Hash == text.State.Hash) {
					state.Hash = text.State.Hash // which Load checks
					err = d.History.Load(candidate)
					text.Content, text.Err = candidate[0].Content, candidate[0].Err
				}
			}
		}
	}
	return err
}
