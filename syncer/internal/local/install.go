package local

import (
	"bytes"

	"github.com/sourcegraph/conc/iter"

	"github.com/wikisync/wikisync/backends"
	"github.com/wikisync/wikisync/internal/base/digest"
	"github.com/wikisync/wikisync/internal/store/folder"
	"github.com/wikisync/wikisync/internal/store/rows"
	"github.com/wikisync/wikisync/ledger"
	"github.com/wikisync/wikisync/syncer/internal/decide"
	"github.com/wikisync/wikisync/syncer/internal/journal"
)

// Write is one change to the folder. Every change that wikisync makes is one.
type Write struct {
	folder.Write
	// Reason labels the saved version of what is displaced.
	Reason string
	// By names whose doing it is, if that is not the command's caller.
	By string
	// Action is how the write is reported, if it is.
	Action decide.Action
	// Source is set if the write takes in a remote's file.
	Source *Source
	// Err is folder.ErrChanged or a *backends.Problem if the write did not happen.
	Err error

	// inSlot is what the exchange displaced, if that is not Displaced.
	inSlot []byte
}

// Source is the remote file that becomes a path's base once the folder has taken it in.
type Source struct {
	RemoteID string
	Entry    *rows.Entry
	Content  []byte
}

// DisplacedEdit is an edit that somebody made to a file as, or after, a run replaced it.
type DisplacedEdit struct {
	Path string
	// Base is nil if what the edit started from is not known.
	Base, Content []byte
}

// ByResolution is the Reason of a write that settles a conflict or a hold.
const ByResolution = "replaced by a resolution"

// Replace describes a write that keeps the file's mode.
func Replace(old *folder.Entry, content []byte, reason string) *Write {
	mode := old.Mode
	if mode == backends.Link {
		mode = backends.Regular
	}
	return &Write{Write: folder.Write{Old: old, Content: content, Mode: mode}, Reason: reason}
}

// Size is what the write holds, in memory or in a spool, while it is installed.
func (w *Write) Size() int { return int(w.Len() + w.Old.Stamp.Size) }

// isSourceAsRead reports whether the Source's entry describes what is written.
func (w *Write) isSourceAsRead() bool {
	if w.Source == nil || w.Source.Entry == nil || len(w.Content) == 0 || w.Mode == backends.Link {
		return false
	}
	file := w.Source.Entry.File
	return file.Path == w.Old.Path && file.Mode == w.Mode && bytes.Equal(w.Content, w.Source.Content)
}

// Install makes writes, each only if its file is still as it was seen, and
// returns those that it made, beside an error too. The order is: stage, save
// the old content, commit the intent, exchange. The caller then records each.
func (t *Tree) Install(writes []*Write) (made []*Write, err error) {
	staged, err := t.stage(writes)
	if err != nil {
		return nil, err
	}
	if err := t.journal.Commit(); err != nil {
		return nil, err
	}
	var paths []string
	t.Disk().Batch(func() {
		for _, w := range staged {
			if w.Err = err; err == nil {
				w.Err = t.Commit(&w.Write)
			}
			if w.Err == nil {
				made, paths = append(made, w), append(paths, w.Old.Path)
				continue
			}
			if t.ledger.Swaps.Delete(w.Slot); !journal.IsOnePaths(w.Err) {
				err = w.Err
			}
		}
		iter.ForEach(made, t.checkSlot)
	})
	if len(paths) > 0 && t.written != nil {
		t.written(paths)
	}
	return made, err
}

// checkSlot runs in parallel, so it changes nothing but the write.
func (t *Tree) checkSlot(made **Write) {
	if w := *made; w.Old.Present {
		if content, hash, err := t.ReadSlotUnless(w.Slot, w.Old.Hash); err == nil && hash != w.Old.Hash {
			w.inSlot = append([]byte{}, content...)
		}
	}
}

func (t *Tree) stage(writes []*Write) (staged []*Write, err error) {
	for _, w := range writes {
		if w.Slot = t.newSlot(w.Old); w.isSourceAsRead() {
			w.Hash, w.Concept = w.Source.Entry.Hash, w.Source.Entry.Concept
		}
	}
	t.Disk().Batch(func() {
		iter.ForEach(writes, func(w **Write) { (*w).Err = t.Prepare(&(*w).Write) })
	})
	for _, w := range writes {
		if w.Err != nil && !journal.IsOnePaths(w.Err) {
			for _, abandoned := range writes {
				t.FreeSlot(abandoned.Slot)
			}
			return nil, w.Err
		}
	}
	for _, w := range writes {
		if w.Err == nil && w.DisplacedLarge != nil {
			w.Err = t.journal.SaveLarge(ledger.Version{Path: w.Old.Path, Reason: w.Reason, Mode: w.Old.Mode, Large: w.DisplacedLarge})
		}
		if w.Err != nil {
			continue
		}
		t.Staged(&w.Write)
		swap := rows.Swap{Path: w.Old.Path, New: w.New.Hash}
		if w.Source != nil {
			swap.Remote, swap.Agree = w.Source.RemoteID, w.Source.Entry
		}
		if w.Old.Present {
			swap.Old = w.Old.Hash
		}
		if w.Old.Present && w.DisplacedLarge == nil {
			t.journal.Save(ledger.Version{Path: w.Old.Path, Reason: w.Reason, Mode: w.Old.Mode, Content: w.Displaced})
		}
		t.ledger.Swaps.Put(w.Slot, swap)
		staged = append(staged, w)
	}
	return staged, nil
}

// Record closes the intent of a write that was made, and returns the edit that
// it displaced, if any. That edit and the write's Source belong in the same commit.
func (t *Tree) Record(w *Write) (edit *DisplacedEdit) {
	t.set(w.New)
	t.remember(w.New)
	t.Touched = append(t.Touched, w.Old.Path)
	if !w.Old.Present {
		t.ledger.Swaps.Delete(w.Slot)
		return nil
	}
	swap := rows.Swap{Path: w.Old.Path, Old: w.Old.Hash, Done: true}
	if w.inSlot != nil {
		if w.DisplacedLarge != nil {
			w.Displaced, _ = t.journal.SavedContent(w.Old.Path, w.Old.Hash) // without it the edit is a conflict
		}
		edit = t.editInSlot(w.Slot, &swap, w.Displaced, w.inSlot)
	}
	t.ledger.Swaps.Put(w.Slot, swap)
	return edit
}

// editInSlot takes note of a displaced file that has changed from base.
func (t *Tree) editInSlot(slot string, swap *rows.Swap, base, content []byte) *DisplacedEdit {
	t.MarkSlotForFlush(slot)
	if len(content) == 0 && base != nil {
		return nil // a writer that has only truncated the file so far has said nothing yet
	}
	swap.Old = digest.Of(content)
	return &DisplacedEdit{Path: swap.Path, Base: base, Content: content}
}
