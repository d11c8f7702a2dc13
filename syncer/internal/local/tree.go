// Package local is the folder's side of a run: it knows what each file holds,
// and replaces files so that neither a crash nor another writer loses anything.
// It owns the ledger's Scanned and Swaps tables, and the swap slots.
package local

import (
	"context"
	"iter"
	"maps"
	"slices"

	"github.com/wikisync/wikisync/backends"
	"github.com/wikisync/wikisync/internal/base/bundlepath"
	"github.com/wikisync/wikisync/internal/store/folder"
	"github.com/wikisync/wikisync/internal/store/rows"
	"github.com/wikisync/wikisync/ledger"
	"github.com/wikisync/wikisync/syncer/internal/decide"
	"github.com/wikisync/wikisync/syncer/internal/journal"
)

// Tree is the folder as one run has last seen it.
type Tree struct {
	*folder.Folder
	// Scope holds the roots of the last scan.
	Scope []string
	// Touched lists the paths written or forgotten so far. It only grows.
	Touched []string

	ledger  *ledger.Ledger
	journal *journal.Journal
	// written, if set, hears which paths have been written or removed.
	written func(paths []string)

	entries entries
	records map[string]bool
	slots   int
}

// New knows nothing of the folder until it is scanned or looked at.
func New(files *folder.Folder, book *ledger.Ledger, j *journal.Journal, written func([]string)) *Tree {
	return &Tree{Folder: files, ledger: book, journal: j, written: written, records: map[string]bool{}}
}

// Scan learns what lies at and beneath paths, or in the whole folder if there
// are none. It reads only the files whose stamp has changed.
func (t *Tree) Scan(ctx context.Context, paths []string) error {
	t.Scope = folder.Widen(paths)
	var found []*folder.Entry
	for _, root := range t.Scope {
		entries, err := t.Walk(ctx, root)
		if err != nil {
			return err
		}
		if found == nil {
			found = entries
		} else {
			found = append(found, entries...)
		}
	}
	if len(t.Scope) > 1 {
		slices.SortFunc(found, folder.ByPath)
	}
	t.entries = entriesOf(found)
	for _, entry := range found {
		t.noteRecord(entry)
	}
	var unwalked []string
	walked := t.Matcher()
	for _, root := range t.Scope {
		for path, row := range t.ledger.Scanned.Skim(root) {
			if entry := walked.Match(path); entry != nil {
				recall(entry, row)
			} else {
				unwalked = append(unwalked, string(path))
			}
		}
	}
	for _, path := range unwalked {
		t.Look(path)
	}
	found = slices.DeleteFunc(found, func(entry *folder.Entry) bool { return entry.Ignored || !unidentified(entry) })
	if err := t.Identify(ctx, found); err != nil {
		return err
	}
	for _, entry := range found {
		t.remember(entry)
	}
	return nil
}

// Look returns the identified entry at path.
func (t *Tree) Look(path string) *folder.Entry {
	entry := t.entries.get(path)
	if entry != nil && !unidentified(entry) {
		return entry
	}
	if entry == nil {
		entry = t.Folder.Look(path)
		t.set(entry)
	}
	if row, ok := t.ledger.Scanned.Get(path); ok {
		recall(entry, row)
	}
	if unidentified(entry) {
		t.IdentifyOne(entry)
	}
	t.remember(entry)
	return entry
}

// Content reads the file at path.
func (t *Tree) Content(path string) ([]byte, error) { return t.Read(t.Look(path)) }

// IsVacant reports whether path holds no file, or a blank one.
func (t *Tree) IsVacant(path string) bool {
	if large := t.Large(t.Look(path)); large != nil && large.SaysSomething() {
		return false
	}
	content, err := t.Content(path)
	if err != nil {
		return !t.Look(path).Exists()
	}
	return decide.IsBlank(content)
}

// Forget drops what is known of a path that has changed under the run.
func (t *Tree) Forget(path string) {
	t.entries.set(path, nil)
	t.ledger.Scanned.Delete(path)
	t.Touched = append(t.Touched, path)
}

// Has reports whether path has been scanned or looked at.
func (t *Tree) Has(path string) bool { return t.entries.get(path) != nil }

// Entries yields, in no order, all that has been scanned or looked at.
func (t *Tree) Entries() iter.Seq2[string, *folder.Entry] { return t.entries.all }

// Records returns, in order, the paths seen in the folder of deletion records.
func (t *Tree) Records() []string { return slices.Sorted(maps.Keys(t.records)) }

func (t *Tree) set(entry *folder.Entry) {
	t.entries.set(entry.Path, entry)
	t.noteRecord(entry)
}

func (t *Tree) noteRecord(entry *folder.Entry) {
	if bundlepath.IsRecord(entry.Path) && !entry.Ignored && bundlepath.Base(entry.Path) != ".gitignore" {
		t.records[entry.Path] = true
	}
}

func unidentified(entry *folder.Entry) bool { return entry.Present && entry.Hash.IsZero() }

func recall(entry *folder.Entry, row rows.Scanned) {
	if entry.Present && entry.Mode != backends.Link && entry.Stamp == row.Stamp {
		entry.Hash, entry.Concept, entry.Settled = row.Hash, row.Concept, true
	}
}

func (t *Tree) remember(entry *folder.Entry) {
	if entry.Present && entry.Settled {
		t.ledger.Scanned.Put(entry.Path, rows.Scanned{Stamp: entry.Stamp, Hash: entry.Hash, Concept: entry.Concept})
	} else {
		t.ledger.Scanned.Delete(entry.Path)
	}
}
