package review

import (
	"bytes"
	"cmp"
	"maps"
	"slices"

	"github.com/wikisync/wikisync/internal/base/bundlepath"
	"github.com/wikisync/wikisync/internal/format/diff3"
	"github.com/wikisync/wikisync/internal/format/links"
	"github.com/wikisync/wikisync/internal/format/okf"
	"github.com/wikisync/wikisync/internal/store/rows"
	"github.com/wikisync/wikisync/syncer/internal/decide"
	"github.com/wikisync/wikisync/syncer/internal/index"
	"github.com/wikisync/wikisync/syncer/internal/publish"
)

// listings returns the indexes and logs, without what they say of pages and plans that are not proposed.
func (x *sending) listings(listings []*publish.Upload) (kept []*publish.Upload) {
	batch, withPage := publish.Batch{Uploads: listings, Warrants: x.Warrants}, false
	for _, w := range x.wishes {
		if withPage = withPage || w.target != nil; w.upload != nil && !x.keptOff[w.path] {
			batch.Uploads = append(batch.Uploads, w.upload)
		}
	}
	uploads, outcome := x.Outgoing(batch)
	x.outcome.Add(outcome)
	// An index lists a folder only if that has something on the branch, so the deepest go first.
	slices.SortStableFunc(uploads, func(a, b *publish.Upload) int {
		return cmp.Compare(len(bundlepath.Dir(b.Path)), len(bundlepath.Dir(a.Path)))
	})
	for _, u := range uploads {
		if publish.RankOf(u.Path) != publish.Listings {
			continue
		}
		row := x.rowAt(u.Path)
		content, err := x.contentOf(u)
		if err != nil || !x.isListing(u.Path) {
			kept = append(kept, u) // wishFor meets any fault again
			continue
		}
		if x.staysRejected(u.Path, row, content) {
			x.add(&wish{path: u.Path, text: row.Text})
			continue
		}
		rest, base := x.cutDown(u.Path, content), x.base(u.Path)
		listsNothing := absent(base) && (row.Along || !bytes.Equal(rest, content)) && len(links.NewResolver(nil).Targets(u.Path, rest)) == 0 &&
			len(x.written(u.Path, nil, rest)) == 0
		emptyLog := absent(base) && bundlepath.IsLog(u.Path) && len(okf.LogEntries(content)) == 0
		asMain := listsNothing || emptyLog || u.Old != nil && sameWords(rest, base.Content) && !bytes.Equal(rest, content)
		switch {
		case asMain && row.State == rows.Proposed:
			x.wishes = append(x.wishes, &wish{path: u.Path, row: row, text: base})
			x.outcome.Find(u.Path, decide.Finding{Reason: decide.SkipEntries})
		case asMain || row.Along && !withPage && !x.isWrittenOn(u.Path, row, content) && (x.anyRejectedPage() || same(row.Text, textOf(u.Path, content, u.Mode))):
			x.keptOff[u.Path] = true
			x.outcome.Find(u.Path, decide.Finding{Reason: decide.SkipEntries})
		default:
			kept = append(kept, &publish.Upload{Path: u.Path, Mode: u.Mode, Old: u.Old, Content: rest})
		}
	}
	return kept
}

func (x *sending) cutDown(path string, content []byte) []byte {
	if len(x.keptOff)+len(x.keptOffIDs) == 0 {
		return content
	}
	published := x.base(path).Content
	if bundlepath.IsLog(path) {
		return x.logWithout(path, content, published)
	}
	for _, warrant := range x.Warrants {
		if x.keptOff[warrant.Path()] && bundlepath.Within(warrant.Path(), bundlepath.Dir(path)) && published != nil {
			if listed, ok := x.Indexer.WithEntriesBack(path, published, content, x.keptOff, links.NewResolver(slices.Collect(maps.Keys(x.keptOff)))); ok {
				content = listed
			}
			break
		}
	}
	return index.AsPublished(path, content, published, x.isKeptOff)
}

// isKeptOff also holds for a folder that main lacks, and in which no page is proposed.
func (x *sending) isKeptOff(target string) bool {
	if x.keptOff[target] || x.Remote.HasAny(target) {
		return x.keptOff[target]
	}
	within := func(path string) bool { return bundlepath.Within(path, target) }
	return slices.ContainsFunc(slices.Collect(maps.Keys(x.keptOff)), within) &&
		!slices.ContainsFunc(x.wishes, func(w *wish) bool { return within(w.path) && !x.keptOff[w.path] })
}

func (x *sending) logWithout(path string, content, published []byte) []byte {
	return withoutEntries(content, func(entry okf.LogEntry) bool {
		text := bytes.TrimSpace([]byte(entry.Text))
		tells := slices.ContainsFunc(links.NewResolver(nil).Targets(path, text), x.isKeptOff)
		for id, off := range x.keptOffIDs {
			tells = tells || off && bytes.Contains(text, []byte(id))
		}
		return tells && !bytes.Contains(published, text)
	})
}

// keepMergeable sends a listing again if main has added to it at the same place, or the same entry.
// A server, which merges by line, would call that a conflict, or keep both.
func (x *sending) keepMergeable(w *wish) error {
	if x.branch == nil || len(x.branch.Changes[w.path].OnMain) == 0 || !x.isListing(w.path) {
		return nil
	}
	change := x.branch.Changes[w.path]
	fork, forkErr := x.download(change.Fork)
	now, nowErr := x.download(change.Now)
	found, err := x.offerAt(w.path)
	if err = cmp.Or(forkErr, nowErr, err); err != nil || found.reviewed || same(found.Text, now) {
		return err
	}
	byLine, clean := diff3.Merge(string(fork.Content), string(now.Content), string(w.row.Base.Content))
	if !clean || bundlepath.IsIndex(w.path) && index.Doubles(w.path, []byte(byLine), found.Content) {
		w.target, w.onlyMerges = &found.Text, true
	}
	return nil
}
