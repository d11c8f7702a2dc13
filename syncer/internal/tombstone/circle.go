package tombstone

import (
	"cmp"
	"slices"

	"github.com/wikisync/wikisync/internal/format/deletion"
	"github.com/wikisync/wikisync/syncer/internal/remote"
)

// Records that were written apart can each remove the path to which another moves a page. Carried out, they would leave it nowhere.

// Overruled returns the paths whose deletion must be revoked for the pages of a task's moves to stay somewhere.
func (s *Sweep) Overruled(task Task) (paths []string) {
	for _, move := range task.moves.Moves {
		switch {
		case task.Incomplete || s.book.Revoked(task.ID, move.From):
		case s.isRolledBack(task, move):
			paths = append(paths, move.From)
		default:
			if end := s.endOfCircle(move.From); end != "" {
				paths = append(paths, end)
			}
		}
	}
	slices.Sort(paths)
	return slices.Compact(paths)
}

// isRolledBack reports whether a rollback has taken a move back, and so deletes its new path, before it knew of the move's record.
func (s *Sweep) isRolledBack(task Task, move deletion.Move) bool {
	for id := range s.book.Active(move.To) {
		list := s.book.RollbackOf(id)
		row, _ := s.book.records.Get(deletion.RecordPath(id))
		if old, _ := list.At(move.From); !old.After.Hash.IsZero() || s.isUntold(task.ID) && list.ID != "" && !row.Own {
			return true
		}
	}
	return false
}

// isUntold reports whether a record was made here, and no remote has it yet.
func (s *Sweep) isUntold(id string) bool {
	row, _ := s.book.records.Get(deletion.RecordPath(id))
	return row.Own && !s.remotes.Synced(deletion.RecordPath(id))
}

// endOfCircle returns where the page of start stays, if the records lead it back there, or else "".
// The move that is published last wins, of those whose new path has the page on some side.
func (s *Sweep) endOfCircle(start string) string {
	type step struct{ to, id string }
	var steps []step
	for at := start; at != start || len(steps) == 0; {
		to, id := s.book.MovedTo(at)
		if to == "" || slices.ContainsFunc(steps, func(earlier step) bool { return earlier.to == to }) {
			return ""
		}
		steps, at = append(steps, step{to, id}), to
	}
	steps = slices.DeleteFunc(steps, func(move step) bool {
		return !s.book.tree.Look(move.to).Exists() && !s.remotes.Any(func(on *remote.State) bool { return on.Current(move.to) != nil })
	})
	if i := slices.IndexFunc(steps, func(move step) bool { return s.isUntold(move.id) }); i >= 0 {
		steps = slices.DeleteFunc(steps, func(move step) bool { return !s.isUntold(move.id) })
	} else if len(steps) == 0 {
		return ""
	}
	return slices.MaxFunc(steps, func(a, b step) int { return cmp.Compare(a.id, b.id) }).to
}
