package tombstone

import (
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/wikisync/wikisync/internal/base/bundlepath"
	"github.com/wikisync/wikisync/internal/base/digest"
	"github.com/wikisync/wikisync/internal/format/deletion"
	"github.com/wikisync/wikisync/internal/store/rows"
	"github.com/wikisync/wikisync/syncer/internal/journal"
	"github.com/wikisync/wikisync/syncer/internal/local"
	"github.com/wikisync/wikisync/syncer/internal/remote"
)

// This file has the records that a run writes by itself, for a move or a deletion that somebody made by other means.

// acceptedFrom, with a remote's name, is the author of a record whose deletions were made on that remote.
const acceptedFrom = "accepted from "

// AcceptedFrom is the author of a record that is never sent to that remote.
func AcceptedFrom(remoteName string) string { return acceptedFrom + remoteName }

// SourceOf reads the name of the remote back from a record's author. It is "" if somebody applied the record.
func SourceOf(record deletion.Record) string {
	if name, accepted := strings.CutPrefix(record.By, acceptedFrom); accepted {
		return name
	}
	return ""
}

// Observed returns the id of a new record that removes the old paths of gone, and the
// writes of its files. A path with no To was deleted. The content is the folder's, or else on's.
func (b *Book) Observed(by string, gone []deletion.Move, on *remote.State, j *journal.Journal, remotes *remote.Set) (string, []*local.Write, error) {
	var plan deletion.Plan
	for _, move := range gone {
		v := on.View(move.From)
		hash := v.Local.Hash
		if !v.Local.Present {
			hash = remote.SideOf(v.Base).Hash
		}
		plan.Entries = append(plan.Entries, deletion.Entry{Path: move.From, Hash: hash})
	}
	slices.SortFunc(plan.Entries, func(x, y deletion.Entry) int { return strings.Compare(x.Path, y.Path) })
	if err := j.Commit(); err != nil { // so that the record lists the versions saved so far
		return "", nil, err
	}
	record, err := RecordOf(plan.Seal(time.Now(), 0), by, nil, j, remotes)
	moves := slices.DeleteFunc(slices.Clone(gone), func(move deletion.Move) bool { return move.To == "" })
	writes := append(b.MoveList(record.ID, deletion.Observed, moves), b.write(record))
	if on.IsClone && by == AcceptedFrom(on.Name) {
		writes = append(b.hideFromGit(writes), writes...)
	}
	return record.ID, writes, err
}

// hideFromGit keeps files that are not for a clone's own remote out of its status, and so out of its commits.
func (b *Book) hideFromGit(files []*local.Write) (writes []*local.Write) {
	for _, file := range files {
		if rules := b.tree.Look(bundlepath.Join(bundlepath.Dir(file.Old.Path), ".gitignore")); !rules.Exists() {
			writes = append(writes, local.Replace(rules, []byte("*\n"), "replaced by an ignore rule"))
		}
	}
	return writes
}

// basesOf returns the contents that the remotes last agreed on at path.
func basesOf(path string, remotes *remote.Set) (hashes []digest.Hash) {
	for _, on := range remotes.All {
		if base := on.Base(path); base != nil && !slices.Contains(hashes, base.Hash) {
			hashes = append(hashes, base.Hash)
		}
	}
	return hashes
}

// Source names the remote from which the deletion of path was accepted, or is "".
func (b *Book) Source(path string) string {
	for id := range b.Active(path) {
		if row, _ := b.records.Get(deletion.RecordPath(id)); row.From != "" {
			return row.From
		}
	}
	return ""
}

// KeepOff makes the record with that id count as accepted from a remote.
func (b *Book) KeepOff(id, remoteName string) {
	if row, known := b.records.Get(deletion.RecordPath(id)); known {
		row.From = remoteName
		b.records.Put(deletion.RecordPath(id), row)
	}
}

// Destinations returns, in order, the paths to which any record, revoked or not, moved a page from path.
// An observed move that was revoked may never have been one, and does not count.
func (b *Book) Destinations(path string) (paths []string) {
	for id := range b.tombstone(path).Hashes {
		if b.MovesOf(id).How == deletion.Observed && b.Revoked(id, path) {
			continue
		}
		list := b.MovesOf(id).Moves
		if i, found := slices.BinarySearchFunc(list, path, func(move deletion.Move, from string) int { return strings.Compare(move.From, from) }); found {
			paths = append(paths, list[i].To)
		}
	}
	slices.Sort(paths)
	return slices.Compact(paths)
}

// Origins returns, by new path, one from which some record says that a page moved there, even if that is in doubt.
func (b *Book) Origins() map[string]string {
	origins, seen := map[string]string{}, map[string]bool{}
	for _, path := range b.Paths() {
		for _, id := range slices.Sorted(maps.Keys(b.tombstone(path).Hashes)) {
			if seen[id] {
				continue
			}
			seen[id] = true
			for _, move := range b.MovesOf(id).Moves {
				origins[move.To] = move.From
			}
		}
	}
	return origins
}

// StaysOff reports whether a record or a move list is not for a remote: it tells of
// what was done there, or revokes only such records, or is a move list without its record, or is barred.
func (b *Book) StaysOff(path string, on *remote.State) bool {
	cameFrom := func(id string) bool {
		row, known := b.records.Get(deletion.RecordPath(id))
		// A rollback's list goes ahead of its record, so that its pages pass the brake.
		orphan := !known && !bundlepath.Within(path, bundlepath.RollbacksDir)
		return on.Current(deletion.RecordPath(id)) == nil && (orphan || isNotFor(row, on))
	}
	if cameFrom(deletion.IDOf(path)) || b.isBarred(path, on) {
		return true
	}
	record, _ := b.Load(path)
	forOthers := slices.ContainsFunc(record.Revokes, func(revoked deletion.Revocation) bool {
		row, _ := b.records.Get(deletion.RecordPath(revoked.Record))
		return !isNotFor(row, on) || !cameFrom(revoked.Record)
	})
	return len(record.Revokes) > 0 && len(record.Deletes) == 0 && !forOthers
}

func isNotFor(row rows.Record, on *remote.State) bool {
	return row.From == on.Name || slices.Contains(row.DoneOn, on.Name)
}

// KeepOffIfDone is for a node that takes over a bridge to so many remotes. Every node writes its own record of a deletion
// that it accepts from source. One that an earlier node has carried must not be carried again: the page may have been restored since.
func (b *Book) KeepOffIfDone(source, on *remote.State, bridged int) {
	for _, path := range b.records.Keys() {
		row, _ := b.records.Get(path)
		if row.From != source.Name || isNotFor(row, on) || on.HasBase(path) || on.Current(path) != nil {
			continue
		}
		record, _ := b.Load(path) // a faulty one deletes nothing
		paths := deletion.Paths(record.Deletes)
		isDue := func(file string) bool { return on.HasBase(file) && b.Active(file)[record.ID] != nil }
		isBack := func(file string) bool { return !on.HasBase(file) && on.Current(file) != nil }
		if len(paths) == 0 || slices.ContainsFunc(paths, isDue) && !slices.ContainsFunc(paths, isBack) {
			continue
		}
		row.DoneOn = append(row.DoneOn, on.Name)
		if b.records.Put(path, row); len(row.DoneOn) >= bridged {
			b.RevokeHere(record.ID, paths)
		}
	}
}

// isBackAtSource reports whether the remote from which a task's deletions were accepted has path again.
func (s *Sweep) isBackAtSource(task Task, path string) bool {
	row, _ := s.book.records.Get(task.path())
	source := s.remotes.Named(row.From)
	return source != nil && source != s.remote && source.Settings.AcceptDeletions && source.HasBase(path) && source.Current(path) != nil
}

// Orphans returns the removals of the move lists that a killed run wrote without their records.
// A list that a remote has is no such one, since it is published ahead of its record.
func (b *Book) Orphans(remotes *remote.Set) (removals []*local.Write) {
	for _, path := range b.tree.Records() {
		record := deletion.RecordPath(deletion.IDOf(path))
		if !bundlepath.Within(path, bundlepath.MovesDir) || b.records.Has(record) || b.tree.Look(record).Exists() || !b.IsValid(path) {
			continue
		}
		if !remotes.Any(func(on *remote.State) bool { return on.HasBase(path) || on.Current(path) != nil || !on.Head().Joined }) {
			removals = append(removals, b.Orphan(deletion.IDOf(path))...)
		}
	}
	return removals
}
