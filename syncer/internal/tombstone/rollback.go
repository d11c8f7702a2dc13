package tombstone

import (
	"bytes"
	"maps"
	"slices"
	"time"

	"github.com/wikisync/wikisync/internal/base/bundlepath"
	"github.com/wikisync/wikisync/internal/base/digest"
	"github.com/wikisync/wikisync/internal/format/deletion"
	"github.com/wikisync/wikisync/syncer/internal/local"
	"github.com/wikisync/wikisync/syncer/internal/remote"
)

// A rollback always has a record, even one that deletes nothing, and beside that a list of all its changes.

// RollbackOf returns the list of the record with that id. It is empty unless that is a rollback's.
func (b *Book) RollbackOf(id string) deletion.RollbackList {
	if path := deletion.RollbackListPath(id); b.tree.Look(path).Present {
		_, _ = b.Load(path) // ReadNew names a faulty one
	}
	return b.rollbacks[id]
}

// Rollbacks returns the folder's lists, oldest first.
func (b *Book) Rollbacks() (lists []deletion.RollbackList) {
	for _, path := range slices.Concat(b.records.Keys(), b.tree.Records()) {
		if bundlepath.Within(path, bundlepath.RollbacksDir) {
			b.RollbackOf(deletion.IDOf(path))
		}
	}
	for _, id := range slices.Sorted(maps.Keys(b.rollbacks)) {
		lists = append(lists, b.rollbacks[id])
	}
	return lists
}

// UndonePaths returns the paths at which a rollback has been undone, by an undo that has not been undone in turn.
func (b *Book) UndonePaths(id string) map[string]bool {
	undos := map[string][]deletion.RollbackList{}
	for _, list := range b.Rollbacks() {
		undos[list.Undoes] = append(undos[list.Undoes], list)
	}
	return undonePaths(id, undos)
}

func undonePaths(id string, undos map[string][]deletion.RollbackList) map[string]bool {
	paths, lists := map[string]bool{}, undos[id]
	delete(undos, id) // so that lists which undo each other come to an end
	for _, undo := range lists {
		redone := undonePaths(undo.ID, undos)
		for _, change := range undo.Changes {
			if !redone[change.Path] {
				paths[change.Path] = true
			}
		}
	}
	return paths
}

// RollbackList returns the write of a list. It is to be made before its record's.
func (b *Book) RollbackList(list deletion.RollbackList) *local.Write {
	return local.Replace(b.tree.Look(deletion.RollbackListPath(list.ID)), list.Encode(), "replaced by a rollback list")
}

// CancelsOut reports whether id is that of a rollback or of its undo, and a remote under review has had neither.
func (b *Book) CancelsOut(id string, on *remote.State) bool {
	lacks := func(id string) bool {
		path := deletion.RollbackListPath(id)
		return id != "" && b.RollbackOf(id).ID != "" && on.Current(path) == nil && !on.HasBase(path)
	}
	if on.Settings.ReviewBranch == "" || !lacks(id) {
		return false
	}
	// They pair off from the first, so the undo of an undo stands.
	lists, earlier := b.Rollbacks(), 0
	for at := b.RollbackOf(id).Undoes; lacks(at) && earlier < len(lists); at = b.RollbackOf(at).Undoes {
		earlier++
	}
	return earlier%2 == 1 || slices.ContainsFunc(lists, func(list deletion.RollbackList) bool { return list.Undoes == id && lacks(list.ID) })
}

// EntryInLog returns the write, if one is due, that gives the log an entry which names a record.
func (b *Book) EntryInLog(record deletion.Record, text string, remotes *remote.Set) ([]*local.Write, error) {
	log, ok, err := (&Sweep{book: b, remotes: remotes}).openLog()
	if !ok || bytes.Contains(log, []byte(record.ID)) {
		return nil, err
	}
	return b.addToLog(log, record.Time, text), nil
}

// LastUndid reports whether the latest rollback to change path was an undo, which found that content there.
func (b *Book) LastUndid(path string, hash digest.Hash) bool {
	for _, list := range slices.Backward(b.Rollbacks()) {
		if change, found := list.At(path); found {
			return list.Undoes != "" && change.Before.Hash == hash
		}
	}
	return false
}

// DeletedSince returns the content that the first record since a time deleted at path, revoked or not, or the zero Hash.
func (b *Book) DeletedSince(path string, since time.Time) digest.Hash {
	hashes := b.tombstone(path).Hashes
	for _, id := range slices.Sorted(maps.Keys(hashes)) {
		if record, _ := b.Load(deletion.RecordPath(id)); !record.Time.Before(since.Truncate(time.Second)) { // one that cannot be read has no time
			return hashes[id][0]
		}
	}
	return digest.Hash{}
}

// IsRolledBack reports whether a rollback that still holds deletes path.
func (b *Book) IsRolledBack(path string) bool {
	return slices.ContainsFunc(slices.Collect(maps.Keys(b.Active(path))), func(id string) bool { return b.RollbackOf(id).ID != "" })
}
