package relocate

import (
	"cmp"
	"maps"
	"slices"
	"strings"

	"github.com/wikisync/wikisync/internal/base/bundlepath"
	"github.com/wikisync/wikisync/internal/format/deletion"
	"github.com/wikisync/wikisync/internal/format/links"
	"github.com/wikisync/wikisync/internal/format/okf"
	"github.com/wikisync/wikisync/syncer/internal/decide"
	"github.com/wikisync/wikisync/syncer/internal/index"
)

// This file takes an index's entry along to the folder that its page moves to.

// folderOf returns where dir goes if it moves as the file beneath it does, or "".
func (w *Work) folderOf(dir, file string) string {
	if to, found := strings.CutSuffix(w.to[file], file[len(dir):]); found {
		return to
	}
	return ""
}

// movesWhole reports whether the job amounts to renaming the folder from.
func (w *Work) movesWhole(from, to string) bool {
	return from != "" && to != "" && len(decide.Beneath(to, w.before)) == 0 &&
		!slices.ContainsFunc(decide.Beneath(from, w.before), func(file string) bool { return w.to[file] != to+file[len(from):] })
}

// crossings returns the files and the whole folders that change their parent, by the old parent and the new.
func (w *Work) crossings() map[deletion.Move]map[string]string {
	found, whole := map[deletion.Move]map[string]string{}, map[deletion.Move]bool{}
	parentsOf := func(move deletion.Move) deletion.Move {
		return deletion.Move{From: bundlepath.Dir(move.From), To: bundlepath.Dir(move.To)}
	}
	for _, move := range w.Moves {
		for ; bundlepath.Base(move.From) == bundlepath.Base(move.To); move = parentsOf(move) {
			parents := parentsOf(move)
			if _, known := whole[parents]; !known {
				whole[parents] = w.movesWhole(parents.From, parents.To)
			}
			if !whole[parents] {
				break
			}
		}
		if parents := parentsOf(move); parents.From != parents.To {
			if found[parents] == nil {
				found[parents] = map[string]string{}
			}
			found[parents][move.From] = move.To
		}
	}
	return found
}

// takeEntries marks the entries that leave an index, and returns them by the index that gets them.
// One that no index can take stays, and leads to the new path.
func (w *Work) takeEntries() (map[string][]okf.Arrival, error) {
	arrivals, leaving := map[string][]okf.Arrival{}, map[string]map[string]bool{}
	for parents, moved := range w.crossings() {
		from, to := bundlepath.Join(parents.From, index.Name), bundlepath.Join(parents.To, index.Name)
		if w.to[from] != "" || !w.mayList(from) || w.Old[from].IsZero() && w.whyHeld(from) != "" || w.whyHeld(to) != "" {
			continue
		}
		source, err := w.original(from)
		if err != nil {
			return nil, err
		}
		if leaving[from] == nil {
			leaving[from] = map[string]bool{}
		}
		if entries := w.entriesFor(moved, source, from, to, leaving[from]); len(entries) > 0 {
			arrivals[to] = append(arrivals[to], entries...)
		}
	}
	for _, p := range w.pages {
		p.leaving = leaving[p.from]
	}
	return arrivals, nil
}

// entriesFor returns the entries that go from one index to another, and adds their old targets to leaving.
func (w *Work) entriesFor(moved map[string]string, source []byte, from, to string, leaving map[string]bool) (arrivals []okf.Arrival) {
	if len(source) == 0 || !okf.IsListing(source) {
		return nil
	}
	withIndex := maps.Clone(w.to)
	withIndex[from] = to
	relinker, isListing := links.NewRelinker(w.before, withIndex), w.listing(to) != nil
	mayStart := !isListing && w.modelFor(to) != nil
	for _, block := range okf.ParseIndex(bundlepath.Dir(from), source).Blocks {
		old := okf.Lists(block.Entry, moved)
		if old == "" {
			continue
		}
		summary, isConcept := w.summary(old)
		if isListing || mayStart && (isConcept || block.Entry.Folder) {
			text := relinker.Rewrite(from, []byte(strings.TrimLeft(block.Text, " \t")))
			arrivals, leaving[old] = append(arrivals, okf.Arrival{Path: moved[old], Type: summary.Type, Text: string(text)}), true
		}
	}
	return arrivals
}

func (w *Work) summary(old string) (okf.Summary, bool) {
	if !okf.MayBeConcept(w.to[old]) {
		return okf.Summary{}, false
	}
	content, err := w.tree.Content(old)
	if err != nil {
		content, _ = w.tree.Content(w.to[old]) // a page that cannot be read is listed as no concept
	}
	return okf.Summarize(w.to[old], content)
}

// original returns an index as it was when the move began or, failing that, as it is.
func (w *Work) original(file string) (content []byte, err error) {
	if hash := cmp.Or(w.indexes[file], w.Old[file]); !hash.IsZero() && hash != w.tree.Look(file).Hash {
		content, err = w.journal.SavedContent(file, hash)
	}
	if content == nil {
		content = w.listing(file)
	}
	return content, err
}

// modelFor returns the listing whose style a folder's first index takes, or nil if it gets none.
func (w *Work) modelFor(file string) []byte {
	isNewPath := slices.ContainsFunc(w.Moves, func(move deletion.Move) bool { return move.To == file })
	if entry := w.tree.Look(file); entry.Present || !entry.Writable() || !w.mayList(file) || isNewPath || w.remotes.Private(file) {
		return nil
	}
	for dir := range bundlepath.Above(bundlepath.Dir(file)) {
		if above := bundlepath.Join(dir, index.Name); w.tree.Look(above).Exists() {
			return w.listing(above)
		}
	}
	return nil
}

// giveEntries adds arrivals to their indexes, which have been relinked.
func (w *Work) giveEntries(arrivals map[string][]okf.Arrival) {
	for _, file := range slices.Sorted(maps.Keys(arrivals)) {
		if current := w.listing(file); current != nil {
			w.addEntries(file, unlisted(file, current, arrivals[file]))
		} else {
			content := okf.WithEntries(bundlepath.Dir(file), nil, w.modelFor(file), arrivals[file])
			w.pages = append(w.pages, &page{from: file, to: file, entry: w.tree.Look(file), content: content})
		}
	}
}

// relistFolders gives the folders that an undo brings back the entries that they had.
func (w *Work) relistFolders() {
	_, arriving := w.Paths()
	slices.Sort(arriving)
	isPage := func(file string) bool { return !bundlepath.IsIndex(file) }
	for file, earlier := range w.earlier {
		var returning []okf.Arrival
		for _, block := range okf.ParseIndex(bundlepath.Dir(file), earlier).Blocks {
			if entry := block.Entry; entry != nil && entry.Folder && len(decide.Beneath(entry.Target, arriving)) > 0 && !slices.ContainsFunc(decide.Beneath(entry.Target, w.before), isPage) {
				returning = append(returning, okf.Arrival{Path: entry.Target, Text: block.Text})
			}
		}
		w.addEntries(file, returning)
	}
}

// staying returns a derived index that does not move, and its content as it is to be written.
func (w *Work) staying(file string) (*page, []byte) {
	at, current := slices.IndexFunc(w.pages, func(p *page) bool { return p.from == file && p.to == file }), w.listing(file)
	switch {
	case at < 0 || current == nil:
		return nil, nil
	case w.pages[at].content != nil:
		current = w.pages[at].content
	}
	return w.pages[at], current
}

func (w *Work) addEntries(file string, arrivals []okf.Arrival) {
	p, content := w.staying(file)
	// An entry that led to another folder may lead to the page by now.
	if arrivals = unlisted(file, content, arrivals); p != nil && len(arrivals) > 0 {
		p.content = okf.WithEntries(bundlepath.Dir(file), content, w.earlier[file], arrivals)
	}
}

// unlisted returns the arrivals that an index has no entry for.
func unlisted(file string, content []byte, arrivals []okf.Arrival) []okf.Arrival {
	lacking := map[string]bool{}
	for _, arrival := range arrivals {
		lacking[arrival.Path] = true
	}
	for _, block := range okf.ParseIndex(bundlepath.Dir(file), content).Blocks {
		delete(lacking, okf.Lists(block.Entry, lacking))
	}
	return slices.DeleteFunc(arrivals, func(arrival okf.Arrival) bool { return !lacking[arrival.Path] })
}

// RenamesInPlace reports whether each folder keeps its pages, so that the indexes need no more than their new links.
func (w *Work) RenamesInPlace() bool {
	return len(w.crossings()) == 0 && !slices.ContainsFunc(w.Moves, func(move deletion.Move) bool { return okf.MayBeConcept(move.From) != okf.MayBeConcept(move.To) })
}

// withoutRepeats drops an entry that has come to repeat an earlier one, as when a folder moves into one that is listed.
func withoutRepeats(dir string, content []byte) []byte {
	index, seen := okf.ParseIndex(dir, content), map[string]bool{}
	result := []byte(index.Head)
	for _, block := range index.Blocks {
		entry := block.Entry
		saysNoMore := entry != nil && entry.Folder && seen[entry.Target] && strings.TrimSpace(entry.Description+entry.Notes) == ""
		if entry == nil || !seen[block.Text] && !saysNoMore {
			result = append(result, block.Text...)
		}
		if seen[block.Text] = true; entry != nil {
			seen[entry.Target] = true
		}
	}
	return result
}
