// Package removal deals with the files that a side has lost, before any page is decided. It puts
// in order what the stages moves and tombstone find: an edit follows its page before the old path goes.
package removal

import (
	"cmp"
	"maps"
	"slices"

	"github.com/wikisync/wikisync/internal/base/bundlepath"
	"github.com/wikisync/wikisync/internal/format/deletion"
	"github.com/wikisync/wikisync/syncer/internal/decide"
	"github.com/wikisync/wikisync/syncer/internal/moves"
	"github.com/wikisync/wikisync/syncer/internal/publish"
	"github.com/wikisync/wikisync/syncer/internal/remote"
	"github.com/wikisync/wikisync/syncer/internal/tombstone"
	"github.com/wikisync/wikisync/syncer/internal/visit"
)

// Stage works on one remote during one pass. It visits the paths that cannot wait for their turn.
type Stage struct{ *visit.Stage }

// Run deals with the lost files among paths. It returns, in order, the paths that it has written or removed, to be decided afresh.
func (s *Stage) Run(paths []string) (touched []string, err error) {
	before := len(s.Tree.Touched)
	if err := s.follow(paths); err != nil || len(s.Tree.Touched) == before {
		return nil, err
	}
	for _, path := range paths {
		if s.Tree.Has(path) && s.Tree.Look(path).Obstacle != "" { // what was in its way may have gone
			s.Tree.Forget(path)
		}
	}
	touched = bundlepath.Sorted(slices.Clone(s.Tree.Touched[before:]))
	for _, path := range touched {
		delete(s.Outcome.Held, path)
	}
	return touched, nil
}

// follow takes edits along to where their pages went, carries out the
// records that are due, and then writes and carries out those that the settings allow.
func (s *Stage) follow(paths []string) error {
	tasks, err := s.dueTasks()
	if err != nil {
		return err
	}
	if err := s.removeOrphans(); err != nil {
		return err
	}
	if err := s.keepSpared(tasks); err != nil {
		return err
	}
	if err := s.revokeOvertaken(tasks); err != nil {
		return err
	}
	s.Deletions.ReclaimRevoked(maps.Keys(s.Uploads))
	stage := &moves.Stage{Plan: s.Plan, Follow: s.Moves.Follow, Due: s.Deletions.Due(tasks)}
	stage.ForgetReversed()
	var spared []string
	if !s.DryRun {
		spared = s.Lens().SparedListings(stage.Due)
	}
	if err := s.recallHistory(stage, paths); err != nil {
		return err
	}
	found, err := s.findMoves(stage, paths)
	if err == nil {
		err = s.Revoke(stage.Outlived(paths, found))
	}
	if err == nil {
		err = s.visitNewPaths(found.Moves)
	}
	if err == nil {
		err = s.carryOut(tasks, found.Moves)
	}
	if err == nil { // only now does it show whether the remote still sees them
		err = s.Revoke(spared)
	}
	if err != nil {
		return err
	}
	followed, accepted := stage.Unrecorded(found)
	if err := s.record(s.Actor, followed); err != nil {
		return err
	}
	if err := s.record(tombstone.AcceptedFrom(s.Remote.Name), accepted); err != nil || len(followed)+len(accepted) == 0 {
		return err
	}
	if tasks, err = s.dueTasks(); err != nil {
		return err
	}
	due := s.Deletions.Due(tasks)
	for i, move := range found.Moves {
		found.Moves[i].Record = due[move.Path]
	}
	return s.carryOut(tasks, found.Moves)
}

func (s *Stage) dueTasks() ([]tombstone.Task, error) {
	tasks, outcome := s.Deletions.Tasks(bundlepath.SetOf(slices.Collect(maps.Keys(s.Uploads))))
	for _, task := range tasks {
		for i := 0; task.Incomplete && i < len(task.Deletes); i++ {
			s.PutOff[task.Deletes[i].Path] = true
		}
	}
	return tasks, s.Take(outcome, nil)
}

func (s *Stage) removeOrphans() error {
	if s.DryRun || !s.Pulls() {
		return nil
	}
	return s.WriteRecords(s.Tombstones.Orphans(s.Remotes))
}

// recallHistory keeps the files that this remote once deleted from being published again.
func (s *Stage) recallHistory(stage *moves.Stage, candidates []string) error {
	past, err := stage.AskPast(candidates)
	if err != nil {
		return err
	}
	for _, path := range past.Paths {
		deleted, err := stage.Recall(path, past)
		if deleted && publish.RankOf(path) == publish.Rules {
			err = s.Visit(path) // it has had its turn
		}
		if err = cmp.Or(s.Isolate(path, err), s.Checkpoint()); err != nil {
			return err
		}
	}
	stage.RecallIndexes(past.Paths, candidates)
	return nil
}

// findMoves pairs the paths that lost a page with those that gained one, and carries the edits over.
func (s *Stage) findMoves(stage *moves.Stage, paths []string) (found moves.Found, err error) {
	var views []*remote.View
	for _, path := range bundlepath.Sorted(slices.AppendSeq(slices.Clone(paths), maps.Keys(stage.Due))) {
		if !stage.MayHaveMoved(path) {
			continue
		}
		v, err := s.Observe(path, s.Remote.KeepPending(path))
		if v != nil && v.Base != nil && s.Withheld(v) == nil {
			views, err = append(views, v), stage.Identify(v)
		} else if err != nil && stage.Due[path].To != "" && !s.Blocked.Covers(path) {
			s.PutOff[path] = true // unread, it is among no moves, and nothing would wait for its new path
		}
		if err = cmp.Or(s.Isolate(path, err), s.Checkpoint()); err != nil {
			return found, err
		}
	}
	if len(views) == 0 {
		return found, nil
	}
	if found, err = stage.Find(views, paths); err != nil {
		return found, err
	}
	for _, move := range found.Moves {
		if err := s.Isolate(move.To, stage.Inherit(move)); err != nil {
			return found, err
		}
	}
	if s.Notes.Add(stage.Accept(&found)...); !s.Pulls() {
		stage.PostponeEdits(found.Moves)
		return found, nil
	}
	return found, s.carryEdits(stage, found.Moves)
}

// carryEdits merges the edits of old paths into the new ones.
func (s *Stage) carryEdits(stage *moves.Stage, found []moves.Move) error {
	if err := s.visitNewPaths(stage.Arrived(found)); err != nil {
		return err
	}
	waiting, err := stage.Carry(found)
	for _, path := range waiting {
		s.PutOff[path] = true
		s.Outcome.Pending.Add(path, decide.Merged)
	}
	for _, move := range found {
		if s.Rescues.Has(move.To) && err == nil {
			if move.Edited() && move.Record.To == "" {
				s.Notes.Add("the edit of " + move.Path + " has followed its page to " + move.To)
			}
			delete(s.Uploads, move.To)
			err = s.RescueAll(move.To)
		}
	}
	return err
}

// visitNewPaths decides about the new paths ahead of their turn, since the old ones go only if those land.
func (s *Stage) visitNewPaths(found []moves.Move) error {
	var paths []string
	for _, move := range found {
		// An index can wait for its repair, unless it has to go ahead of the record.
		goesAhead := !s.Remote.Can.Atomic && move.There && s.Remote.Current(move.To) == nil
		if !move.Guess && (goesAhead || !bundlepath.IsIndex(move.To)) {
			paths = append(paths, move.To)
		}
	}
	return s.visitEarly(bundlepath.Sorted(paths))
}

func (s *Stage) visitEarly(paths []string) error {
	// A new path can have the old one in its way, as after a change of case.
	paths = slices.DeleteFunc(slices.Clone(paths), func(path string) bool { return !s.Tree.Look(path).Writable() })
	return cmp.Or(s.VisitAll(paths, publish.Pages), s.VisitAll(paths, publish.Listings))
}

// carryOut removes what the records of tasks say, or adds that to the plan. A
// record goes to the remote only once the new paths of its pages have landed there.
func (s *Stage) carryOut(tasks []tombstone.Task, found []moves.Move) error {
	if err := s.relocate(tasks, found); err != nil {
		return err
	}
	s.awaitFolder(found)
	moved, early := s.Moves.Sort(found)
	s.Moved = append(s.Moved, moved...)
	for _, task := range tasks {
		forerunners := s.Moves.Forerunners(task)
		if err := s.visitEarly(forerunners); err != nil {
			return err
		}
		waits := s.Moves.Waits(task, forerunners, early)
		if task.OnFolder {
			if err := s.RemoveFromFolder(task); err != nil {
				return err
			}
		}
		if waits {
			s.Moves.Postpone(task)
		} else if err := s.removeFromRemote(task); err != nil {
			return err
		}
	}
	return nil
}

func (s *Stage) record(author string, gone []deletion.Move) error {
	for _, move := range gone {
		if v := s.Remote.View(move.From); move.To != "" && v.Remote == nil && v.Local.Present {
			s.Remote.BaseOnLocal(move.From) // which has no revision, so that no later file there passes for an edit of it
		}
	}
	for part := range slices.Chunk(gone, deletion.MaxEntries) {
		id, writes, err := s.Tombstones.Observed(author, part, s.Remote, s.Journal, s.Remotes)
		if err = cmp.Or(err, s.Context.Err()); err != nil {
			return err
		}
		if err := s.WriteRecords(writes); err != nil {
			return err
		}
		s.Notes.Add(moves.Recorded(id, part))
	}
	return nil
}

// Revoke writes the record which says that paths are wanted after all.
func (s *Stage) Revoke(paths []string) error {
	return s.WriteRecords(s.Tombstones.Revocation(s.Actor, paths))
}

// keepSpared revokes the deletions that the remote took in without making them. The plan's author, and a
// bridge, say so in a record, for the replicas that join later or see another remote.
func (s *Stage) keepSpared(tasks []tombstone.Task) error {
	for _, task := range tasks {
		spared, err := s.Deletions.Spared(task)
		if err != nil {
			return err
		} else if len(spared) == 0 {
			continue
		}
		s.Notes.Add("remote " + s.Remote.Name + " took plan " + task.ID + " and kept " + bundlepath.NameSome(spared) + ", which is therefore not deleted")
		if s.DryRun || !task.IsOwn() && len(s.Remotes.All) == 1 {
			s.Tombstones.RevokeHere(task.ID, spared)
			continue
		}
		if err := s.Revoke(spared); err != nil {
			return err
		}
		for i := 0; task.IsOwn() && i < len(spared); i++ {
			s.Indexer.Owe(s.Remote, spared[i])
		}
	}
	return nil
}

func (s *Stage) revokeOvertaken(tasks []tombstone.Task) error {
	for _, task := range tasks {
		if back := s.Deletions.Overruled(task); s.DryRun {
			s.Tombstones.RevokeHere(task.ID, back)
		} else if err := s.Revoke(back); err != nil {
			return err
		}
		paths := s.Deletions.Overtaken(task)
		if s.DryRun || len(s.Remotes.All) == 1 { // no other remote has had the record
			s.Tombstones.RevokeHere(task.ID, paths)
		} else if err := s.Revoke(paths); err != nil {
			return err
		}
	}
	return nil
}

func (s *Stage) removeFromRemote(task tombstone.Task) (err error) {
	for i := 0; task.OnRemote && i < len(task.Deletes) && err == nil; i++ {
		path := task.Deletes[i].Path
		added, failure := s.Deletions.Warrant(task, path)
		if added {
			s.oweForDeletion(path)
		}
		err = cmp.Or(s.Isolate(path, failure), s.Checkpoint())
	}
	return err
}

// RemoveFromFolder removes the folder's files that a record names, and logs that.
func (s *Stage) RemoveFromFolder(task tombstone.Task) error {
	removals, now, outcome, err := s.Deletions.Removals(task)
	if err = s.Take(outcome, err); err != nil {
		return err
	}
	for _, removal := range removals {
		s.oweForDeletion(removal.Old.Path)
	}
	if !now {
		removals = s.Deletions.AheadOfRecord(task, removals)
	}
	if err := s.Write(removals...); err != nil {
		return err
	}
	entry, err := s.Deletions.LogEntry(task)
	if err = cmp.Or(s.Isolate(tombstone.Log, err), s.Write(entry...)); err == nil && now {
		s.Deletions.Removed(task, removals)
	}
	return err
}

func (s *Stage) oweForDeletion(path string) {
	if !s.Remote.Joining && !s.DryRun && !s.Indexer.WentWithItsEntry(path) {
		s.Indexer.Owe(s.Remote, path)
	}
}
