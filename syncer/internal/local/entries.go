package local

import (
	"iter"
	"maps"
	"slices"
	"strings"

	"github.com/wikisync/wikisync/internal/store/folder"
)

// entries holds what is known of each path. A scan's stay in order, so that they meet the ledger's rows without a lookup.
type entries struct {
	scanned []place
	others  map[string]*folder.Entry
}

// place is a scanned path. Its entry is nil while it is forgotten.
type place struct {
	path  string
	entry *folder.Entry
}

func entriesOf(sorted []*folder.Entry) entries {
	places := make([]place, len(sorted))
	for i, entry := range sorted {
		places[i] = place{entry.Path, entry}
	}
	// A name that is there in two spellings has the same problem twice.
	return entries{scanned: slices.CompactFunc(places, func(a, b place) bool { return a.path == b.path })}
}

func (e *entries) search(path string) (int, bool) {
	return slices.BinarySearchFunc(e.scanned, path, func(at place, path string) int { return strings.Compare(at.path, path) })
}

func (e *entries) get(path string) *folder.Entry {
	if i, ok := e.search(path); ok {
		return e.scanned[i].entry
	}
	return e.others[path]
}

// set forgets path if entry is nil.
func (e *entries) set(path string, entry *folder.Entry) {
	switch i, ok := e.search(path); {
	case ok:
		e.scanned[i].entry = entry
	case entry == nil:
		delete(e.others, path)
	case e.others == nil:
		e.others = map[string]*folder.Entry{path: entry}
	default:
		e.others[path] = entry
	}
}

func (e *entries) all(yield func(string, *folder.Entry) bool) {
	for _, at := range e.scanned {
		if at.entry != nil && !yield(at.path, at.entry) {
			return
		}
	}
	maps.All(e.others)(yield)
}

// Matcher pairs a table's rows with what has been scanned or looked at. It is quickest with paths in order.
type Matcher struct {
	entries       *entries
	next          int
	matched       []bool
	othersMatched map[*folder.Entry]bool
}

// Matcher has matched nothing yet. It is good until the next Scan.
func (t *Tree) Matcher() *Matcher {
	return &Matcher{entries: &t.entries, matched: make([]bool, len(t.entries.scanned)), othersMatched: map[*folder.Entry]bool{}}
}

// Match returns the entry at path, or nil.
func (m *Matcher) Match(path []byte) *folder.Entry {
	scanned, i := m.entries.scanned, m.next
	if ok := i < len(scanned) && scanned[i].path == string(path); !ok {
		if i, ok = m.entries.search(string(path)); !ok {
			entry := m.entries.others[string(path)]
			m.othersMatched[entry] = true
			return entry
		}
	}
	m.next, m.matched[i] = i+1, true
	return scanned[i].entry
}

// Unmatched yields, in no order, the entries that Match has not returned.
func (m *Matcher) Unmatched() iter.Seq2[string, *folder.Entry] {
	return func(yield func(string, *folder.Entry) bool) {
		for i, at := range m.entries.scanned {
			if !m.matched[i] && at.entry != nil && !yield(at.path, at.entry) {
				return
			}
		}
		for path, entry := range m.entries.others {
			if !m.othersMatched[entry] && !yield(path, entry) {
				return
			}
		}
	}
}
