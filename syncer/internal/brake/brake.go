// Package brake holds the files that have lost their text, once too many have. Until
// then it lets them through, and remembers them. It owns the ledger's Losses table.
package brake

import (
	"slices"
	"time"

	"github.com/wikisync/wikisync/internal/base/bundlepath"
	"github.com/wikisync/wikisync/internal/base/digest"
	"github.com/wikisync/wikisync/internal/store/rows"
	"github.com/wikisync/wikisync/ledger"
	"github.com/wikisync/wikisync/syncer/internal/decide"
	"github.com/wikisync/wikisync/syncer/internal/history"
	"github.com/wikisync/wikisync/syncer/internal/journal"
	"github.com/wikisync/wikisync/syncer/internal/remote"
)

// window is how long a loss that was let through counts.
const window = 10 * time.Minute

// Brake is what a bundle remembers of its losses.
type Brake struct {
	ledger  *ledger.Ledger
	journal *journal.Journal
	remotes *remote.Set
	history *history.Book
	// lastLoss is the latest path that was found to lack its text, meant or not.
	lastLoss string
}

// New reads the losses from the ledger.
func New(book *ledger.Ledger, j *journal.Journal, remotes *remote.Set, edits *history.Book) *Brake {
	return &Brake{ledger: book, journal: j, remotes: remotes, history: edits}
}

// isMeant reports whether a side's change from base to content is exempt, whatever it loses. Every exemption is here.
func (b *Brake) isMeant(on *remote.State, path string, base, content digest.Hash, size int) bool {
	if row, known := b.ledger.Losses.Get(path); known && (row.Confirmed && row.Was == base && int64(size)*5 >= row.Planned || row.Was == content) {
		return true // a person or a plan has confirmed the loss, or this is the text coming back
	}
	// A command such as restore or resolve wrote it, or it has gone out already, for review.
	return on.Row(path).Approved == content || b.isProposed(on, path, content)
}

func (b *Brake) isProposed(on *remote.State, path string, content digest.Hash) bool {
	if on.Settings.ReviewBranch == "" {
		return false
	}
	proposal, ok := b.ledger.Remote(on.ID).Proposals.Get(path)
	return ok && proposal.State != rows.NotProposed && proposal.Text.Hash == content
}

// lostText reports whether content, which read returns, lacks the text of the path's base. It asks no remote for that base.
func (b *Brake) lostText(on *remote.State, path string, base, content digest.Hash, read func() ([]byte, error)) (bool, error) {
	if bundlepath.IsRecord(path) {
		return false, nil
	}
	before, kept := on.StoredBase(path)
	if !kept {
		return false, nil
	}
	now, err := read()
	if err != nil || !decide.LostText(before, now) {
		return false, err
	}
	b.lastLoss = path
	return !b.remotes.File(path).IsListing(before) && !b.isMeant(on, path, base, content, len(now)), nil
}

// heldPaths returns those that are held for some remote.
func (b *Brake) heldPaths() (held map[string]bool) {
	for path, row := range b.ledger.Losses.All() {
		if len(row.HeldFor) > 0 {
			if held == nil {
				held = map[string]bool{}
			}
			held[path] = true
		}
	}
	return held
}

// isOut reports whether a loss has been synced with some remote.
func (b *Brake) isOut(path string, row rows.Loss) bool {
	return row.Out || !row.Confirmed && b.remotes.Any(func(on *remote.State) bool {
		return remote.SideOf(on.Base(path)).Hash == row.Now || b.isProposed(on, path, row.Now)
	})
}

// madeAt returns when a loss that got out was made, which may be long before it was seen.
func (b *Brake) madeAt(path string, row rows.Loss) time.Time {
	if !row.Made.IsZero() {
		return row.Made
	} else if edit, known := b.history.EditOf(path, row.Now, ""); known {
		return edit.Time
	}
	return row.At
}

// release ends the holds of a path for the remotes that gone names. A loss that never got out is then forgotten.
func (b *Brake) release(path string, row rows.Loss, gone func(id string) bool) {
	row.HeldFor, row.Out = slices.DeleteFunc(row.HeldFor, gone), b.isOut(path, row)
	if len(row.HeldFor) > 0 || row.Out || row.Confirmed {
		b.ledger.Losses.Put(path, row)
	} else {
		b.ledger.Losses.Delete(path)
	}
}

// isSettled tells, without a pass over that remote, that nothing is left to hold: a command has chosen a side, or the text is back.
func (b *Brake) isSettled(id, path string) bool {
	on := b.remotes.ByID(id)
	if on == nil || !on.IsPending(path) {
		return true
	}
	v := on.View(path)
	if v.Base == nil || v.Remote == nil {
		return true
	}
	chosen := v.Local.Hash == v.Base.Hash || v.Local.Hash == on.Row(path).Approved
	return v.Local.Hash == v.Remote.Hash || chosen && v.Remote.Hash == v.Base.Hash
}

// review drops what no longer counts, and returns the losses that do. While a file is held, none lapses.
func (b *Brake) review(now time.Time) (losses map[string]rows.Loss, holding bool) {
	losses = map[string]rows.Loss{}
	for _, path := range b.ledger.Losses.Keys() {
		row, _ := b.ledger.Losses.Get(path)
		if row.Confirmed {
			if !b.remotes.SyncedAs(path, row.Was) {
				b.ledger.Losses.Delete(path)
			}
			continue
		}
		if len(row.HeldFor) > 0 {
			b.release(path, row, func(id string) bool { return b.isSettled(id, path) })
		}
		if row, kept := b.ledger.Losses.Get(path); kept {
			losses[path], holding = row, holding || len(row.HeldFor) > 0
		}
	}
	for path, row := range losses {
		if !holding && now.Sub(row.At).Abs() > window { // the clock may have been set back
			b.ledger.Losses.Delete(path)
			delete(losses, path)
		}
	}
	return losses, holding
}
