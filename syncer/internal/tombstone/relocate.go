package tombstone

import (
	"github.com/wikisync/wikisync/internal/format/deletion"
	"github.com/wikisync/wikisync/syncer/internal/local"
	"github.com/wikisync/wikisync/syncer/internal/remote"
)

// AheadOfRecord returns those of a waiting task's removals that are made at once: the old paths of documents which the
// remote is to move. It moves none that is still in the folder, and the record in turn waits for the move.
func (s *Sweep) AheadOfRecord(task Task, removals []*local.Write) (due []*local.Write) {
	if !s.pulls || !s.remote.KeepsDocuments() {
		return nil
	}
	to := map[string]string{}
	for _, move := range task.moves.Moves {
		to[move.From] = move.To
	}
	for _, w := range removals {
		if path := w.Old.Path; to[path] != "" && s.Moved[path] == w.Old.Hash && s.remote.WouldCopy(path, to[path]) {
			due = append(due, w)
		}
	}
	return due
}

// WarrantMove lets the replica that brings a record to the remote move one of its files, if
// the folder has taken in all of that file. One that is there already may have calls left to make.
func (s *Sweep) WarrantMove(task Task, v *remote.View, to string) (deletion.MoveWarrant, bool) {
	if !s.pushes || !task.OnRemote || !task.publisher || s.book.Active(v.Path)[task.ID] == nil || v.Base == nil || v.Local.Present {
		return deletion.MoveWarrant{}, false
	}
	file, there := v.Remote, s.remote.Current(to)
	if file == nil && s.remote.IsSameFile(v.Base, there) {
		file = v.Base
	} else if file == nil || there != nil || file.Hash != v.Base.Hash {
		return deletion.MoveWarrant{}, false
	}
	warrant, named := task.Warrant(file.File)
	return deletion.MoveWarrant{Warrant: warrant, To: to}, named
}
