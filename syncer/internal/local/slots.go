package local

import (
	"errors"
	"fmt"
	"io/fs"
	"slices"
	"strings"

	"github.com/sourcegraph/conc/iter"

	"github.com/wikisync/wikisync/internal/base/digest"
	"github.com/wikisync/wikisync/internal/store/folder"
	"github.com/wikisync/wikisync/internal/store/rows"
	"github.com/wikisync/wikisync/ledger"
)

// Recovery is what the slots tell of earlier runs. It belongs in the next commit.
type Recovery struct {
	// Made lists the writes that happened, and were not recorded.
	Made []rows.Swap
	// Edits were written to displaced files since they were last looked at.
	Edits []*DisplacedEdit
	// Untraced: files that a lost ledger knew were saved under UntracedDir.
	Untraced bool
}

// UntracedDir is the made-up folder of saved versions whose path is not known.
const UntracedDir = "recovered"

// Recover looks at the slots that earlier runs have left.
func (t *Tree) Recover() (found Recovery, err error) {
	if t.ledger.IsNew() {
		if found.Untraced, err = t.adoptSlots(); err != nil {
			return found, err
		}
	}
	if err := t.SweepSlots(); err != nil {
		return found, err
	}
	var slots []slotState
	for name, swap := range t.ledger.Swaps.All() {
		slots = append(slots, slotState{name: name, swap: swap})
	}
	t.Disk().Batch(func() {
		iter.ForEach(slots, t.inspect)
		for i := 0; i < len(slots) && err == nil; i++ {
			err = t.recoverSlot(slots[i], &found)
		}
	})
	return found, err
}

// slotState is what a slot holds. Its content is kept only if it may be an edit.
type slotState struct {
	name      string
	swap      rows.Swap
	stillOpen bool
	hash      digest.Hash
	content   []byte
	err       error
}

// inspect runs in parallel, so it changes nothing but s.
func (t *Tree) inspect(s *slotState) {
	s.stillOpen = t.SlotHasWriter(s.name)
	s.content, s.hash, s.err = t.ReadSlotUnless(s.name, s.swap.Old, s.swap.New)
}

func (t *Tree) recoverSlot(s slotState, found *Recovery) error {
	slot, swap, hash, empty := s.name, s.swap, s.hash, errors.Is(s.err, fs.ErrNotExist)
	if s.err != nil && !empty {
		return fmt.Errorf("read the displaced copy of %s: %w", swap.Path, s.err)
	}
	if !swap.Done && !happened(swap, empty, hash) {
		t.ledger.Swaps.Delete(slot)
		return nil
	}
	if !swap.Done {
		t.MarkForFlush(t.Look(swap.Path))
		t.Touched, found.Made = append(t.Touched, swap.Path), append(found.Made, swap)
	}
	if !empty && hash != swap.Old {
		base, err := t.journal.SavedContent(swap.Path, swap.Old)
		if err != nil {
			return err
		}
		if edit := t.editInSlot(slot, &swap, base, s.content); edit != nil {
			found.Edits = append(found.Edits, edit)
		}
	}
	if s.stillOpen {
		t.ledger.Swaps.Put(slot, rows.Swap{Path: swap.Path, Old: swap.Old, Done: true})
	} else {
		t.ledger.Swaps.Delete(slot)
	}
	return nil
}

// happened tells from a slot whether its write was made.
func happened(swap rows.Swap, slotEmpty bool, slotHash digest.Hash) bool {
	if swap.New.IsZero() {
		return !slotEmpty // a removal fills the slot
	}
	return slotEmpty || slotHash != swap.New
}

// SweepSlots frees the slots that the ledger does not know. Call it only with nothing uncommitted.
func (t *Tree) SweepSlots() error {
	slots, err := t.Slots()
	if err != nil {
		return fmt.Errorf("list the files that were being written: %w", err)
	}
	slots = slices.DeleteFunc(slots, t.ledger.Swaps.Has)
	t.Disk().Batch(func() { iter.ForEach(slots, func(slot *string) { t.FreeSlot(*slot) }) })
	return nil
}

// newSlot names the slot for a write over old. The name ends in the inode of
// the displaced file and a tag for it, by which it is known again if the ledger is lost.
func (t *Tree) newSlot(old *folder.Entry) string {
	for {
		t.slots++
		slot := fmt.Sprintf("%d-%07d", t.ledger.Generation(), t.slots)
		if !old.Present {
			return slot
		}
		// A rebuilt ledger counts its generations anew, so an adopted slot may have this name.
		if slot += inodeMark(old.Stamp.Inode) + slotTag(old.Path, old.Hash); !t.ledger.Swaps.Has(slot) {
			return slot
		}
	}
}

func inodeMark(inode uint64) string { return fmt.Sprintf("-i%x.", inode) }

func slotTag(path string, content digest.Hash) string {
	return digest.Of([]byte(path + "\x00" + content.String())).String()[:16]
}

// adoptSlots tells a new ledger of the displaced files that a lost one was
// watching, and saves those that cannot be traced to a path.
func (t *Tree) adoptSlots() (someUntraced bool, err error) {
	slots, err := t.Slots()
	if err != nil || len(slots) == 0 {
		return false, err
	}
	versions, err := t.ledger.Versions(func(string) bool { return true })
	if err != nil {
		return false, err
	}
	byTag, saved := map[string]ledger.Version{}, map[digest.Hash]bool{}
	for _, version := range versions {
		byTag[slotTag(version.Path, version.Hash)], saved[version.Hash] = version, true
	}
	var untraced []ledger.Version
	for _, slot := range slots {
		_, tag, _ := strings.Cut(slot, ".")
		// While the folder has the old content, the slot holds a file that never went in, unless it is the old file itself.
		inode := t.SlotInode(slot)
		if old, ok := byTag[tag]; ok && (t.Look(old.Path).Hash != old.Hash || inode != 0 && strings.Contains(slot, inodeMark(inode))) {
			t.ledger.Swaps.Put(slot, rows.Swap{Path: old.Path, Old: old.Hash, Done: true})
			continue
		}
		content, err := t.ReadSlot(slot)
		if err != nil {
			return false, fmt.Errorf("read the displaced file %s: %w", slot, err)
		}
		if len(content) > 0 && !saved[digest.Of(content)] {
			untraced = append(untraced, ledger.Version{Path: UntracedDir + "/" + slot, Reason: "found when the ledger was rebuilt", Content: content})
		}
	}
	return len(untraced) > 0, t.ledger.Save(untraced)
}
