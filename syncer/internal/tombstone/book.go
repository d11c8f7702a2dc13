// Package tombstone reads deletion records, and says what they remove. It is the
// only source of a removal from the folder, or of a warrant for one from a remote.
// It owns the ledger's Records and Graves tables, and each remote's Owed.
package tombstone

import (
	"errors"
	"slices"
	"time"

	"github.com/wikisync/wikisync/internal/base/bundlepath"
	"github.com/wikisync/wikisync/internal/base/digest"
	"github.com/wikisync/wikisync/internal/format/deletion"
	"github.com/wikisync/wikisync/internal/store/rows"
	"github.com/wikisync/wikisync/internal/store/table"
	"github.com/wikisync/wikisync/ledger"
	"github.com/wikisync/wikisync/syncer/internal/decide"
	"github.com/wikisync/wikisync/syncer/internal/journal"
	"github.com/wikisync/wikisync/syncer/internal/local"
	"github.com/wikisync/wikisync/syncer/internal/remote"
)

// Book is the bundle's deletion records. A tombstone is what they say of one path.
type Book struct {
	records    table.Table[rows.Record]
	tombstones table.Table[rows.Grave]
	tree       *local.Tree
	parsed     map[string]deletion.Record       // by path
	lists      map[string]deletion.MoveList     // by id
	rollbacks  map[string]deletion.RollbackList // by id
}

// New reads the records' progress from the ledger.
func New(book *ledger.Ledger, tree *local.Tree) *Book {
	return &Book{
		records: book.Records, tombstones: book.Graves, tree: tree,
		parsed: map[string]deletion.Record{}, lists: map[string]deletion.MoveList{}, rollbacks: map[string]deletion.RollbackList{},
	}
}

// ReadNew takes the folder's new records into the ledger, and names the faulty ones.
func (b *Book) ReadNew() *journal.Outcome {
	outcome := journal.NewOutcome()
	for _, path := range b.tree.Records() {
		if b.tree.Look(path).Present && !b.IsValid(path) {
			_, err := b.Load(path)
			_ = outcome.Isolate(path, err) // Load fails only with a fault of that path
		}
	}
	return outcome
}

// IsValid reports whether the folder's file at path is a record that has been read.
func (b *Book) IsValid(path string) bool {
	row, ok := b.records.Get(path)
	return ok && row.Hash == b.tree.Look(path).Hash
}

// Load parses the record in the folder at path.
func (b *Book) Load(path string) (deletion.Record, error) {
	if record, ok := b.parsed[path]; ok {
		return record, nil
	}
	content, err := b.tree.Content(path)
	if err == nil {
		err = b.Learn(path, content)
	}
	return b.parsed[path], err
}

// Learn takes a record or a move list into the ledger.
func (b *Book) Learn(path string, content []byte) error {
	record, err := b.parse(path, content)
	if errors.Is(err, deletion.ErrNewerFormat) {
		return decide.Finding{Reason: decide.NewerRecord, Detail: err.Error()}
	} else if err != nil {
		return decide.Finding{Reason: decide.FaultyRecord, Detail: err.Error()}
	}
	b.parsed[path] = record
	row, _ := b.records.Get(path)
	if row.Hash.IsZero() || b.hasNews(record) {
		row.Pending = len(record.Deletes) > 0
		if name := SourceOf(record); name != "" {
			row.From = name
		}
		b.addTombstones(record)
	}
	row.Hash = digest.Of(content)
	b.records.Put(path, row)
	return nil
}

// parse returns, for a list, a record that says nothing.
func (b *Book) parse(path string, content []byte) (deletion.Record, error) {
	if bundlepath.Within(path, bundlepath.RollbacksDir) {
		list, err := deletion.ParseRollbackList(path, content)
		if err == nil {
			b.rollbacks[list.ID] = list
		}
		return deletion.Record{}, err
	}
	if !bundlepath.Within(path, bundlepath.MovesDir) {
		return deletion.ParseRecord(path, content)
	}
	list, err := deletion.ParseMoveList(path, content)
	if err == nil {
		b.lists[list.ID] = list
	}
	return deletion.Record{}, err
}

// MovesOf says where the files of a record went. It is empty if they were only deleted.
func (b *Book) MovesOf(id string) deletion.MoveList {
	if path := deletion.MoveListPath(id); b.tree.Look(path).Present {
		_, _ = b.Load(path) // ReadNew names a faulty one
	}
	return b.lists[id]
}

func (b *Book) addTombstones(record deletion.Record) {
	for _, file := range record.Deletes {
		b.update(file.Path, func(stone *rows.Grave) {
			if stone.Hashes == nil {
				stone.Hashes = map[string][]digest.Hash{}
			}
			stone.Hashes[record.ID] = append([]digest.Hash{file.Hash}, file.Also...)
		})
	}
	for _, revocation := range record.Revokes {
		for _, path := range revocation.Paths {
			b.update(path, func(stone *rows.Grave) { stone.Revoked = append(stone.Revoked, revocation.Record) })
		}
	}
}

func (b *Book) update(path string, change func(*rows.Grave)) {
	stone := b.tombstone(path)
	change(&stone)
	b.tombstones.Put(path, stone)
}

func (b *Book) tombstone(path string) rows.Grave {
	stone, _ := b.tombstones.Get(path)
	return stone
}

// Empty reports whether no record names any path.
func (b *Book) Empty() bool { return b.tombstones.Empty() }

// Names reports whether some record names path, revoked or not.
func (b *Book) Names(path string) bool { return b.tombstones.Has(path) }

// Paths returns every path that a record names.
func (b *Book) Paths() (paths []string) {
	for path := range b.tombstones.Within("") {
		paths = append(paths, path)
	}
	return paths
}

// NamesWithin is Names for path and all beneath it.
func (b *Book) NamesWithin(path string) bool {
	for range b.tombstones.Within(path) {
		return true
	}
	return false
}

// Revoked reports whether the record with that id no longer holds for path.
func (b *Book) Revoked(id, path string) bool { return slices.Contains(b.tombstone(path).Revoked, id) }

// Active returns, by record id, the contents that the unrevoked records delete at path.
func (b *Book) Active(path string) map[string][]digest.Hash {
	stone := b.tombstone(path)
	for _, id := range stone.Revoked {
		delete(stone.Hashes, id)
	}
	return stone.Hashes
}

// Took reports whether path had that content when some unrevoked record was written for it.
func (b *Book) Took(path string, hash digest.Hash) bool {
	for _, hashes := range b.Active(path) {
		if hashes[0] == hash {
			return true
		}
	}
	return false
}

// DeletedCopies says which sides of a path hold a copy of a deleted file.
func (b *Book) DeletedCopies(v *remote.View) (here, there bool) {
	active := b.Active(v.Path)
	if len(active) == 0 {
		return false, false
	}
	leftover := b.tombstone(v.Path).Leftover
	if here = v.Local.Present && v.Local.Hash == leftover; !here && !leftover.IsZero() {
		b.update(v.Path, func(stone *rows.Grave) { stone.Leftover = digest.Hash{} })
	}
	for _, hashes := range active {
		if v.Remote != nil && slices.Contains(hashes, v.Remote.Hash) {
			return here, true
		}
	}
	return here, false
}

// Own returns the write of the record of a plan that is applied on this replica.
func (b *Book) Own(record deletion.Record) *local.Write {
	b.records.Put(deletion.RecordPath(record.ID), rows.Record{Own: true})
	return b.write(record)
}

// MoveList returns the write, if there are moves, of the list for a record. It is to be made before the record's.
func (b *Book) MoveList(id string, how deletion.How, moves []deletion.Move) []*local.Write {
	if len(moves) == 0 {
		return nil
	}
	list := deletion.NewMoveList(id, how, moves)
	return []*local.Write{local.Replace(b.tree.Look(deletion.MoveListPath(id)), list.Encode(), "replaced by a move list")}
}

// Revocation returns the write, if one is needed, of a record that revokes every deletion of paths.
func (b *Book) Revocation(actor string, paths []string) []*local.Write {
	byRecord := b.Holding(paths)
	if len(byRecord) == 0 {
		return nil
	}
	return []*local.Write{b.write(deletion.NewRevocation(actor, time.Now(), byRecord))}
}

// Holding returns, by record id, those of paths that an unrevoked record deletes.
func (b *Book) Holding(paths []string) map[string][]string {
	byRecord := map[string][]string{}
	for _, path := range paths {
		for id := range b.Active(path) {
			byRecord[id] = append(byRecord[id], path)
		}
	}
	return byRecord
}

// NoteRemoved says that the file at path has left the folder, for the records that delete it.
func (b *Book) NoteRemoved(path string) {
	for id := range b.Active(path) {
		b.noteVacated(path, id)
	}
}

func (b *Book) noteVacated(path, id string) {
	b.update(path, func(stone *rows.Grave) { stone.Vacated = slices.Compact(append(stone.Vacated, id)) })
}

func (b *Book) write(record deletion.Record) *local.Write {
	for _, file := range record.Deletes {
		if !b.tree.Look(file.Path).Exists() {
			b.noteVacated(file.Path, record.ID)
		}
	}
	return local.Replace(b.tree.Look(deletion.RecordPath(record.ID)), record.Encode(), "replaced by a deletion record")
}
