package index

import (
	"bytes"
	"slices"
	"strings"

	"github.com/wikisync/wikisync/internal/base/bundlepath"
	"github.com/wikisync/wikisync/internal/format/okf"
	"github.com/wikisync/wikisync/ledger"
	"github.com/wikisync/wikisync/syncer/internal/decide"
	"github.com/wikisync/wikisync/syncer/internal/remote"
)

// A remote of documents patches an index around a racing edit, and so keeps both of two entries that a merge would have made one.
// So does a Git server that merges a request by line.

const (
	// byRepair labels the saved version of an index that a repair replaced.
	byRepair = "replaced by an index repair"
	// maxRecalled is how many of a file's latest changes are searched for the repair that raced, or the page that it listed.
	maxRecalled = 4
)

// placedEntry is the target of an entry, and the text of the heading above it.
type placedEntry struct{ heading, target string }

// WithoutDoubles returns what is to replace the index or log at path, less the second entries that such a race has brought. One goes
// if it repeats a line of its own section, or if it says nothing of its own and this replica has just added it. After a review, any
// replica may have, and the removal is reviewed in turn. So nobody's words go.
func (x *Indexer) WithoutDoubles(from *remote.State, path string, content []byte) []byte {
	if bundlepath.IsLog(path) && from.KeepsDocuments() && !from.Settings.PullOnly {
		return x.logWithoutRepeats(from, path, content)
	}
	mayDouble := from.KeepsDocuments() && (!from.Joining || from.HasBase(path)) || from.RequestMerged && from.Settings.ReviewBranch != ""
	if !mayDouble || from.Settings.PullOnly || !bundlepath.IsIndex(path) || !x.remotes.File(path).IsListing(content) {
		return content
	}
	surplus := map[string]int{}
	for target, count := range countEntries(path, content) {
		if count > 1 {
			surplus[target] = count
		}
	}
	if len(surplus) == 0 {
		return content
	}
	ours, err := x.tree.Content(path)
	if err != nil {
		return content
	}
	had := countEntries(path, ours)
	for target := range surplus {
		surplus[target] -= max(had[target], 1)
	}
	own, headings := x.latelyAdded(from, path, ours)
	return withoutSurplus(path, content, surplus, headings, func(heading string, block okf.Block) bool {
		saysNoMore := bytes.Count(content, []byte(block.Text)) > 1 || x.isDerived(from, block.Entry)
		return (own[placedEntry{heading, block.Entry.Target}] || from.RequestMerged) && saysNoMore
	})
}

// logWithoutRepeats mends what the last upload of a log has doubled.
func (x *Indexer) logWithoutRepeats(from *remote.State, path string, content []byte) []byte {
	sent, _ := from.StoredBase(path)
	// Most logs repeat nothing, and are spared the search among the saved versions.
	if sent == nil || !x.remotes.File(path).IsLog(content) || bytes.Equal(decide.LogWithoutRepeats(content, nil, sent), content) {
		return content
	}
	if before := x.beforeUpload(from, path); before != nil {
		return decide.LogWithoutRepeats(content, before, sent)
	}
	return content
}

// beforeUpload returns the text that the last upload of path replaced, if nothing has been pulled since.
func (x *Indexer) beforeUpload(from *remote.State, path string) []byte {
	_ = x.journal.Commit()                 // the upload may be this run's; a failure is met again at the next commit
	saved, _ := x.journal.VersionsOf(path) // what cannot be read shows no upload
	for _, version := range saved[path] {
		if version.Reason == from.ReplacedByPush() {
			before, _ := x.journal.SavedContent(path, version.Hash)
			return before
		} else if wasRewrittenByRun(version) {
			break
		}
	}
	return nil
}

// Doubles reports whether an index repeats an entry more often than the wanted one does.
func Doubles(path string, content, wanted []byte) bool {
	allowed := countEntries(path, wanted)
	for target, count := range countEntries(path, content) {
		if count > max(allowed[target], 1) {
			return true
		}
	}
	return false
}

func countEntries(path string, content []byte) map[string]int {
	counts := map[string]int{}
	for _, block := range okf.ParseIndex(bundlepath.Dir(path), content).Blocks {
		if block.Entry != nil {
			counts[block.Entry.Target]++
		}
	}
	return counts
}

// latelyAdded returns the entries and the headings that an index's last upload added, or a repair among its latest changes, which led to current.
func (x *Indexer) latelyAdded(from *remote.State, path string, current []byte) (entries map[placedEntry]bool, headings map[string]bool) {
	entries, headings = map[placedEntry]bool{}, map[string]bool{}
	note := func(before, after []byte) {
		listed, heading := countEntries(path, before), ""
		for _, block := range okf.ParseIndex(bundlepath.Dir(path), after).Blocks {
			if block.Level > 0 {
				heading = block.Text
				headings[heading] = headings[heading] || !strings.Contains(string(before), heading)
			} else if block.Entry != nil && listed[block.Entry.Target] == 0 {
				entries[placedEntry{heading, block.Entry.Target}] = true
			}
		}
	}
	if before := x.beforeUpload(from, path); before != nil {
		sent, _ := from.StoredBase(path)
		note(before, sent)
	}
	saved, _ := x.journal.VersionsOf(path) // what cannot be read shows no repair
	after, versions := current, slices.DeleteFunc(saved[path], func(version ledger.Version) bool { return !wasRewrittenByRun(version) })
	for _, version := range versions[:min(len(versions), maxRecalled)] {
		loaded, _ := x.ledger.Load(version.ID)
		before := loaded[version.ID].Content
		if before == nil {
			break
		}
		if version.Reason == byRepair {
			note(before, after)
		}
		after = before
	}
	return entries, headings
}

// wasRewrittenByRun tells the folder's earlier texts from those of a remote, which are saved too.
func wasRewrittenByRun(version ledger.Version) bool {
	by := strings.TrimPrefix(version.Reason, "replaced by a ")
	return version.Reason == byRepair || strings.HasPrefix(by, string(decide.Pulled)) || strings.HasPrefix(by, string(decide.Merged))
}

// isDerived reports whether a repair could have written an entry for its page as that is, or lately was.
func (x *Indexer) isDerived(from *remote.State, entry *okf.Entry) bool {
	if entry.Folder || bundlepath.Check(entry.Target) != nil {
		return entry.IsDerived(okf.Summary{})
	}
	describes := func(content []byte) bool {
		page, _ := okf.Summarize(entry.Target, content)
		return entry.IsDerived(page)
	}
	content, err := x.tree.Content(entry.Target)
	if err != nil { // as when it has been edited since the scan
		content, _ = from.StoredBase(entry.Target)
	}
	if describes(content) {
		return true
	}
	saved, _ := x.journal.VersionsOf(entry.Target) // what cannot be read describes nothing
	versions := saved[entry.Target]
	return slices.ContainsFunc(versions[:min(len(versions), maxRecalled)], func(version ledger.Version) bool {
		loaded, _ := x.ledger.Load(version.ID)
		return loaded[version.ID].Content != nil && describes(loaded[version.ID].Content)
	})
}

// withoutSurplus never drops the first entry of a target, so replicas that act at once do not drop both.
// One of ownHeadings goes with the last entry under it.
func withoutSurplus(path string, content []byte, surplus map[string]int, ownHeadings map[string]bool, mayGo func(heading string, block okf.Block) bool) []byte {
	index := okf.ParseIndex(bundlepath.Dir(path), content)
	rest, heading, dropped := []byte(index.Head), "", false
	listed, inSection := map[string]bool{}, map[string]bool{}
	var emptied []string
	for _, block := range index.Blocks {
		if block.Level > 0 {
			heading = block.Text
			clear(inSection)
		}
		if entry := block.Entry; entry != nil {
			if listed[entry.Target] && surplus[entry.Target] > 0 && (inSection[block.Text] || mayGo(heading, block)) {
				if surplus[entry.Target], dropped = surplus[entry.Target]-1, true; ownHeadings[heading] {
					emptied = append(emptied, okf.Unescape(strings.Trim(heading, "# \r\n")))
				}
				continue
			}
			listed[entry.Target], inSection[block.Text] = true, true
		}
		rest = append(rest, block.Text...)
	}
	if !dropped {
		return content
	}
	return okf.WithoutEmptyTypes(rest, emptied)
}
