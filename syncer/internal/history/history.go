// Package history knows who changed each file, when and why. It owns the
// ledger's Edits and Moments tables, and each remote's Arrivals.
//
// A path's edits are stored in the order in which the folder took them in, so the
// After of the last is what the folder holds. A remote's edits wait among its
// Arrivals from the listing that shows them until then.
package history

import (
	"context"
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/wikisync/wikisync/internal/base/digest"
	"github.com/wikisync/wikisync/internal/base/revision"
	"github.com/wikisync/wikisync/internal/store/rows"
	"github.com/wikisync/wikisync/internal/store/table"
	"github.com/wikisync/wikisync/ledger"
	"github.com/wikisync/wikisync/syncer/internal/journal"
	"github.com/wikisync/wikisync/syncer/internal/local"
	"github.com/wikisync/wikisync/syncer/internal/remote"
)

type (
	// Edit is one change to one file.
	Edit = rows.Edit
	// State is a file before or after an Edit. Book.Load gets its content.
	State = rows.State
)

// The keys of the Moments table.
const (
	// reachKey has the time from which Edits lacks nothing.
	reachKey  = "reach"
	prunedKey = "pruned"
	// listedKey, with a remote's id, has a time at which that remote had no change that the ledger lacks.
	listedKey = "listed/"
)

const (
	pruneEvery = 24 * time.Hour
	// maxLookBack bounds a search among a path's latest edits.
	maxLookBack = 100
)

// Book is the history during one run.
type Book struct {
	ctx     context.Context
	ledger  *ledger.Ledger
	journal *journal.Journal
	tree    *local.Tree
	remotes *remote.Set
	// arrivalTables are by remote id.
	arrivalTables map[string]table.Table[Edit]

	began time.Time
	// joined: when the run began, the folder had been in sync with some remote.
	joined bool
	// user is the local identity, once it has been needed.
	user revision.Author
	// listed holds, by remote id, when this run's latest listing was asked for.
	listed map[string]time.Time
	// unpublished holds, by remote id, the cursor at which a clone had commits of its own.
	unpublished map[string]string
	// failure is why a remote did not tell of its past.
	failure error
}

// New credits a command's writes to revision.CauseOf(ctx), or else to the local identity.
// remotes must hold those that the folder is bound to.
func New(ctx context.Context, book *ledger.Ledger, j *journal.Journal, remotes *remote.Set) *Book {
	return &Book{
		ctx: ctx, ledger: book, journal: j, tree: remotes.Tree, remotes: remotes, began: time.Now(),
		listed: map[string]time.Time{}, unpublished: map[string]string{}, arrivalTables: map[string]table.Table[Edit]{},
		joined: remotes.Any(func(on *remote.State) bool { return on.Head().Joined }),
	}
}

// EditOf returns the edit that last gave path the content with that hash; a zero hash is its deletion. Of
// the edits in a merge it picks the latest that did not come through remoteName, and so is news to that remote.
func (b *Book) EditOf(path string, hash digest.Hash, remoteName string) (Edit, bool) {
	want, merged := State{Hash: hash}, false
	for _, edit := range latest(b.ledger.Edits, path, maxLookBack) {
		switch {
		case edit.Kind == rows.Joined:
			if edit.After.Same(want) {
				want, merged = edit.Before, true
			}
		case edit.After.Same(want), edit.After.Same(State{Hash: hash}), merged && edit.Remote != remoteName:
			return edit, true
		}
	}
	return Edit{}, false
}

// WroteLast reports whether the latest edit of path is one that wikisync made, and left that content; a zero hash is no file.
func (b *Book) WroteLast(path string, hash digest.Hash) bool {
	edits := latest(b.ledger.Edits, path, 1)
	return len(edits) > 0 && edits[0].Kind == rows.Written && edits[0].After.Hash == hash
}

// Arrivals returns, oldest first, a remote's edits of path that the folder has not taken in.
func (b *Book) Arrivals(from *remote.State, path string) []Edit {
	edits := latest(b.arrivals(from), path, math.MaxInt)
	slices.Reverse(edits)
	return edits
}

func (b *Book) arrivals(from *remote.State) table.Table[Edit] {
	if _, ok := b.arrivalTables[from.ID]; !ok {
		b.arrivalTables[from.ID] = b.ledger.Remote(from.ID).Arrivals
	}
	return b.arrivalTables[from.ID]
}

// Finish ends a run that commits. One that has changed nothing gets nothing to write.
func (b *Book) Finish(changed bool) {
	for _, from := range b.remotes.All {
		b.takeInAgreed(from)
		if cursor, ok := b.unpublished[from.ID]; ok {
			b.creditCommits(from, cursor)
		}
		if at, listed := b.listed[from.ID]; listed && changed {
			b.ledger.Moments.Put(listedKey+from.ID, at)
		}
	}
}

// Prune drops the edits older than keep. It looks once a day.
func (b *Book) Prune(now time.Time, keep time.Duration) {
	if pruned, _ := b.ledger.Moments.Get(prunedKey); now.Sub(pruned).Abs() < min(pruneEvery, keep) {
		return
	}
	reach, cutoff := b.reach(), now.Add(-keep)
	var expired []string
	for key, edit := range b.ledger.Edits.All() {
		if edit.Time.Before(cutoff) {
			expired = append(expired, key)
		}
	}
	for _, key := range expired {
		b.ledger.Edits.Delete(key)
	}
	b.ledger.Moments.Put(prunedKey, now)
	b.ledger.Moments.Put(reachKey, later(reach, cutoff))
}

// reach is the time from which the ledger has every edit.
func (b *Book) reach() time.Time {
	if reach, ok := b.ledger.Moments.Get(reachKey); ok {
		return reach
	}
	return b.began
}

// latest returns up to limit edits of path, newest first.
func latest(in table.Table[Edit], path string, limit int) (edits []Edit) {
	for _, edit := range in.Beneath(path + rows.EditsOf) {
		if isKept(edit) {
			continue
		}
		if edits = append(edits, edit); len(edits) == limit {
			break
		}
	}
	return edits
}

// add appends edits of one path. Keys count down, so that its newest edit is its first row.
func (b *Book) add(in table.Table[Edit], edits ...Edit) {
	prefix, number := edits[0].Path+rows.EditsOf, uint64(math.MaxUint32)
	for key := range in.Beneath(prefix) {
		number, _ = strconv.ParseUint(strings.TrimPrefix(key, prefix+"/"), 16, 32) // add wrote it
		break
	}
	for _, edit := range edits {
		number--
		in.Put(fmt.Sprintf("%s/%08x", prefix, number), edit)
	}
}

// drop removes the edits of path.
func drop(in table.Table[Edit], path string) {
	var keys []string
	for key := range in.Beneath(path + rows.EditsOf) {
		keys = append(keys, key)
	}
	for _, key := range keys {
		in.Delete(key)
	}
}
