// Package index keeps each folder's index.md in step with what is published. It
// owns the ledger's Repairs table: the changed paths whose indexes are yet to follow.
package index

import (
	"context"
	"errors"
	"io/fs"

	"github.com/wikisync/wikisync/internal/base/bundlepath"
	"github.com/wikisync/wikisync/internal/format/okf"
	"github.com/wikisync/wikisync/internal/store/rows"
	"github.com/wikisync/wikisync/ledger"
	"github.com/wikisync/wikisync/syncer/internal/journal"
	"github.com/wikisync/wikisync/syncer/internal/local"
	"github.com/wikisync/wikisync/syncer/internal/remote"
	"github.com/wikisync/wikisync/syncer/internal/tombstone"
)

// Name is that of a folder's index.
const Name = "index.md"

// Indexer plans the repairs of one run.
type Indexer struct {
	ctx        context.Context
	ledger     *ledger.Ledger
	journal    *journal.Journal
	tree       *local.Tree
	remotes    *remote.Set
	tombstones *tombstone.Book
	correct    Cache
}

// New reads the owed repairs from the ledger.
func New(ctx context.Context, book *ledger.Ledger, j *journal.Journal, remotes *remote.Set, tombstones *tombstone.Book, correct Cache) *Indexer {
	return &Indexer{ctx: ctx, ledger: book, journal: j, tree: remotes.Tree, remotes: remotes, tombstones: tombstones, correct: correct}
}

// NoteLostLedger marks the remotes of a folder that is bound and had no ledger: it has synced before, though they seem new.
// Even a dry run commits a new ledger, so that no folder is bound before it has one. The slots must have been recovered.
func (x *Indexer) NoteLostLedger() error {
	if !x.ledger.IsNew() {
		return nil
	}
	_, unbound := x.tree.Disk().Lstat(bundlepath.BindingFile)
	for _, on := range x.remotes.All {
		on.UpdateHead(func(head *rows.Head) { head.LostLedger = !errors.Is(unbound, fs.ErrNotExist) })
	}
	return x.journal.Commit()
}

// Owe notes, before the base of path changes, that the indexes above it must
// follow. The note is durable, so that a crash between the two cannot lose the repair.
func (x *Indexer) Owe(on *remote.State, path string) {
	if !x.ledger.Repairs.Has(path) {
		x.ledger.Repairs.Put(path, rows.Repair{Before: baseSummary(on, path)})
	}
}

// OweForRemoteChange is Owe for a change that the remote has made, if it is to a concept, takes
// a page away, or brings back an index that a record deleted and no repair has followed since.
func (x *Indexer) OweForRemoteChange(on *remote.State, v *remote.View) {
	pageGone := v.Remote == nil && !v.Local.Present && bundlepath.IsMarkdown(v.Path)
	indexBack := bundlepath.IsIndex(v.Path) && !v.Local.Present && x.tombstones.Names(v.Path)
	matters := pageGone || indexBack || v.Local.Concept || isConcept(v.Remote) || isConcept(v.Base)
	// A folder that joins takes the indexes as it finds them. To one that has only lost its ledger, a page that it lacks is news.
	asFound := on.Joining && (!on.Head().LostLedger || v.Local.Present)
	if matters && !asFound && !on.Settings.AcceptDeletions && !on.Settings.PullOnly && (v.Remote != nil || !x.IsReviewed(v.Path)) {
		x.Owe(on, v.Path)
	}
}

// OweForPulledIndex is Owe for an index that is about to replace the folder's, if it would drop a page that the remote has, or
// list one that a record has deleted. A server merges a request by line and late, which can do either. Other remotes' indexes are taken as they come.
func (x *Indexer) OweForPulledIndex(on *remote.State, path string, content []byte) {
	if !bundlepath.IsIndex(path) || on.Settings.ReviewBranch == "" || on.Joining || on.Settings.AcceptDeletions || on.Settings.PullOnly {
		return
	}
	current, _ := x.tree.Content(path) // without one, every entry is new
	ours, theirs := countEntries(path, current), countEntries(path, content)
	for target := range ours {
		if theirs[target] == 0 {
			x.oweForFirstConcept(on, target)
		}
	}
	for target := range theirs {
		if ours[target] == 0 && x.tombstones.NamesWithin(target) && !on.HasAny(target) {
			x.Owe(on, path)
		}
	}
}

func (x *Indexer) oweForFirstConcept(on *remote.State, within string) {
	for path, base := range on.Bases(within) {
		if base.Concept && on.Current(path) != nil {
			x.Owe(on, path)
			return
		}
	}
}

// OweForEdit is Owe for a local file that may be about to change.
func (x *Indexer) OweForEdit(path string) {
	if okf.MayBeConcept(path) && !x.ledger.Repairs.Has(path) {
		content, _ := x.tree.Content(path)
		x.ledger.Repairs.Put(path, rows.Repair{Before: summaryOf(path, content)})
	}
}

func isConcept(entry *rows.Entry) bool { return entry != nil && entry.Concept }

func baseSummary(on *remote.State, path string) *okf.Summary {
	if base := on.Base(path); isConcept(base) {
		content, _ := on.Nearby(path, base.Hash)
		return summaryOf(path, content)
	}
	return nil
}

func summaryOf(path string, content []byte) *okf.Summary {
	if summary, ok := okf.Summarize(path, content); ok {
		return &summary
	}
	return nil
}

// IsReviewed reports whether a path is as a remote with deletions=accept has left it.
// The indexes have had their review there with it, so that is no cause to repair them.
func (x *Indexer) IsReviewed(path string) bool {
	local := x.tree.Look(path)
	if x.WentWithItsEntry(path) && (!local.Present || x.remotes.SyncedAs(path, local.Hash)) {
		return true
	}
	return local.Present && x.remotes.Any(func(on *remote.State) bool {
		return on.Settings.AcceptDeletions && remote.SideOf(on.Base(path)).Hash == local.Hash
	})
}

// WentWithItsEntry reports whether the removal of path was made on a remote whose indexes are taken as they
// come. One that only has a review branch gets no record of its moves, but is offered their repairs.
func (x *Indexer) WentWithItsEntry(path string) bool {
	source := x.tombstones.Source(path)
	if on := x.remotes.Named(source); on != nil && on.Settings.ReviewBranch != "" {
		return on.Settings.AcceptDeletions || on.Settings.PullOnly
	}
	return source != ""
}
