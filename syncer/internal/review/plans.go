package review

import (
	"maps"
	"slices"

	"github.com/wikisync/wikisync/internal/base/bundlepath"
	"github.com/wikisync/wikisync/internal/format/deletion"
	"github.com/wikisync/wikisync/internal/store/rows"
	"github.com/wikisync/wikisync/syncer/internal/decide"
	"github.com/wikisync/wikisync/syncer/internal/remote"
)

// recordOf returns the id of a plan that main lacks and that removes path, or "".
func (s *Stage) recordOf(path string) string {
	for _, id := range slices.Sorted(maps.Keys(s.Tombstones.Active(path))) {
		if s.Remote.Current(deletion.RecordPath(id)) == nil {
			return id
		}
	}
	return ""
}

func (s *Stage) stateOf(path string) rows.ProposalState {
	row, _ := s.Tables.Proposals.Get(path)
	return row.State
}

// rejectedPlans returns, for each path of a rejected plan or move, the id of that plan.
func (s *Stage) rejectedPlans() map[string]string {
	plans := map[string]string{}
	for path, row := range s.Tables.Proposals.All() {
		if row.State != rows.Rejected || row.Again || !bundlepath.Within(path, bundlepath.RecordsDir) {
			continue
		}
		record, _ := s.Tombstones.Load(path) // a faulty one has been named
		rollback := s.Tombstones.RollbackOf(record.ID)
		if len(record.Deletes)+len(rollback.Changes) == 0 || s.isCanceled(record.ID) {
			continue
		}
		plans[path], plans[deletion.MoveListPath(record.ID)], plans[deletion.RollbackListPath(record.ID)] = record.ID, record.ID, record.ID
		for _, change := range rollback.Changes {
			if !change.After.Hash.IsZero() && !s.isListing(change.Path) {
				plans[change.Path] = record.ID
			}
		}
		for _, file := range record.Deletes {
			if !s.Tombstones.Revoked(record.ID, file.Path) {
				plans[file.Path] = record.ID
			}
		}
		for _, move := range s.Tombstones.MovesOf(record.ID).Moves {
			plans[move.To] = record.ID
		}
	}
	return plans
}

// nameOutdatedParts names the files of a rejected plan that main has changed since, or never had. The plan still keeps them from syncing.
func (x *sending) nameOutdatedParts() {
	for path, id := range x.plans {
		v, deleted := x.Remote.View(path), x.Tombstones.Active(path)[id]
		if len(deleted) > 0 && v.Local.Present && v.Local.Hash == deleted[0] && (v.Remote == nil || remote.SideOf(v.Remote) != remote.SideOf(v.Base)) {
			x.outcome.Find(path, decide.Finding{Reason: decide.DeclinedPlan, Detail: id})
		}
	}
}

// isCanceled reports whether main has no need of a record that it lacks: the plan was undone,
// or it moved pages that were themselves only proposed, or it revokes only such records.
func (s *Stage) isCanceled(id string) bool {
	path := deletion.RecordPath(id)
	if s.Remote.Current(path) != nil || s.Remote.HasBase(path) || !s.Tombstones.IsValid(path) {
		return false
	} else if s.Tombstones.RollbackOf(id).ID != "" {
		return s.Tombstones.CancelsOut(id, s.Remote)
	}
	record, _ := s.Tombstones.Load(path)
	for _, revocation := range record.Revokes {
		if revoked, _ := s.Tombstones.Load(deletion.RecordPath(revocation.Record)); len(revoked.Revokes) > 0 || !s.isCanceled(revocation.Record) {
			return false
		}
	}
	isMove, known := len(s.Tombstones.MovesOf(id).Moves) > 0, s.stateOf(path) == rows.Canceled
	return !slices.ContainsFunc(record.Deletes, func(file deletion.File) bool {
		onlyProposed := (known || s.Tables.Proposals.Has(file.Path)) && s.Remote.Current(file.Path) == nil && !s.Remote.HasBase(file.Path)
		return !s.Tombstones.Revoked(id, file.Path) && (!isMove || !onlyProposed)
	})
}

// undoesRollback reports whether a wish puts back a page's text that a rollback under review took out. Such
// a withdrawal may not give way to the branch's text, whose merge would take that out after all.
func (x *sending) undoesRollback(w *wish) bool {
	if absent(w.text) || x.isListing(w.path) || x.Remote.Hides(w.path) {
		return false
	}
	return slices.ContainsFunc(x.Tombstones.Rollbacks(), func(list deletion.RollbackList) bool {
		change, found := list.At(w.path)
		return found && list.Undoes != "" && change.Before.Hash == w.row.Text.Hash && x.isCanceled(list.ID)
	})
}

// awaitMove returns a finding if a wish and the branch's text are an edit and a move of one page. Whichever came
// second waits for the request, since an edit follows its page only through main.
func (x *sending) awaitMove(w *wish, theirs rows.Text) (err error) {
	why := decide.Finding{Reason: decide.SkipMoving}
	if w.warrant != nil {
		why.Reason = decide.SkipMoveWaits
		why.Detail, _ = x.Tombstones.MovedTo(w.path)
	} else if absent(theirs) {
		why.Detail, err = x.movedOnBranch(w.path)
	}
	if why.Detail == "" {
		return err
	}
	w.row.Clash = nil
	x.put(w.path, w.row)
	return why
}

// movedOnBranch says where a move that is under review takes path, or returns "".
func (s *Stage) movedOnBranch(path string) (string, error) {
	for _, name := range slices.Sorted(maps.Keys(s.branch.Changes)) {
		if !bundlepath.Within(name, bundlepath.MovesDir) || s.Remote.Current(name) != nil {
			continue
		}
		text, err := s.download(s.branch.Changes[name].Now)
		if err != nil {
			return "", err
		}
		list, _ := deletion.ParseMoveList(name, text.Content) // a faulty one moves nothing
		if i := slices.IndexFunc(list.Moves, func(move deletion.Move) bool { return move.From == path }); i >= 0 {
			return list.Moves[i].To, nil
		}
	}
	return "", nil
}
