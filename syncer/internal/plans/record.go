package plans

import (
	"cmp"
	"errors"

	"github.com/wikisync/wikisync/internal/base/digest"
	"github.com/wikisync/wikisync/internal/base/fault"
	"github.com/wikisync/wikisync/internal/format/deletion"
	"github.com/wikisync/wikisync/syncer/internal/decide"
	"github.com/wikisync/wikisync/syncer/internal/index"
	"github.com/wikisync/wikisync/syncer/internal/local"
	"github.com/wikisync/wikisync/syncer/internal/tombstone"
	"github.com/wikisync/wikisync/syncer/internal/wording"
)

// Record refuses a stale plan, and otherwise returns the writes from which any later run carries it out.
func (s Survey) Record(plan deletion.Plan) ([]*local.Write, error) {
	if err := s.CheckFresh(plan); err != nil {
		return nil, err
	}
	record, err := tombstone.RecordOf(plan, s.Actor, index.Above(plan.Paths()), s.Journal, s.Remotes)
	if err != nil {
		return nil, err
	}
	writes := append(s.Tombstones.MoveList(record.ID, deletion.Planned, s.movesAmong(plan.Paths())), s.Tombstones.Own(record))
	s.Tombstones.KeepReason(plan)
	return writes, nil
}

// movesAmong returns the moves among paths, so that an edit on another replica can follow its page.
func (s Stage) movesAmong(paths []string) (moves []deletion.Move) {
	for _, path := range paths {
		for _, on := range s.Remotes.All {
			if to, sure := on.MovedTo(path); sure {
				moves = append(moves, deletion.Move{From: path, To: to})
				break
			}
		}
	}
	return moves
}

// HeldMoves returns the moves that are held as missing, and the content of their old paths. It fails if there are none.
func (s Survey) HeldMoves() (moves []deletion.Move, old map[string]digest.Hash, err error) {
	old = map[string]digest.Hash{}
	for _, on := range s.Sides {
		for _, path := range on.Missing() {
			_, chosen := old[path]
			if to, _ := on.MovedTo(path); to != "" && !chosen && on.HasBase(path) {
				moves, old[path] = append(moves, deletion.Move{From: path, To: to}), on.Base(path).Hash
			}
		}
	}
	if len(moves) == 0 {
		return nil, nil, fault.New(fault.NotFound, "no move is held").WithHint("see wikisync status; wikisync delete --held confirms deletions")
	}
	return moves, old, nil
}

// RecordMoves returns the id and the writes of the record that confirms HeldMoves. It adds to old the bare indexes that they leave alone.
func (s Survey) RecordMoves(moves []deletion.Move, old map[string]digest.Hash, indexes []string) (string, []*local.Write, error) {
	chosen := map[string]bool{}
	for _, move := range moves {
		chosen[move.From] = true
	}
	for _, path := range decide.IndexesLeftAlone(chosen, s.KnownPaths(), s.IsDerivedIndex) {
		content, _ := s.Tree.Content(path)
		if entry, why, err := s.EntryFor(path); err == nil && why == "" && decide.IsBare(content) {
			old[path] = entry.Hash
		}
	}
	record, err := tombstone.RecordOfMove(old, s.Actor, indexes, s.Journal, s.Remotes)
	if err != nil {
		return "", nil, err
	}
	return record.ID, append(s.Tombstones.MoveList(record.ID, deletion.Renamed, moves), s.Tombstones.Own(record)), nil
}

// ErrNoRecord means that no plan with some id has reached the folder.
var ErrNoRecord = errors.New("the folder has no such deletion record")

// Applied returns the record of the plan with that id.
func (s Stage) Applied(id string) (deletion.Record, error) {
	path := deletion.RecordPath(id)
	if !deletion.IsID(id) || !s.Tree.Look(path).Present {
		return deletion.Record{}, cmp.Or(s.checkNotWithdrawal(id), ErrNoRecord)
	}
	record, err := s.Tombstones.Load(path)
	return record, wording.AsFault(path, err)
}

// ReadLists fails if a list beside that record is there and cannot be used. The plan would pass for a plain deletion.
func (s Stage) ReadLists(id string) error {
	for _, path := range []string{deletion.MoveListPath(id), deletion.RollbackListPath(id)} {
		if !deletion.IsID(id) || !s.Tree.Look(path).Exists() {
			continue
		}
		if _, err := s.Tombstones.Load(path); err != nil {
			return wording.AsFault(path, err)
		}
	}
	return nil
}
