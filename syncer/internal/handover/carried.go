package handover

import (
	"bytes"
	"slices"

	"github.com/wikisync/wikisync/internal/base/bundlepath"
	"github.com/wikisync/wikisync/internal/base/digest"
	"github.com/wikisync/wikisync/internal/base/fleet"
	"github.com/wikisync/wikisync/internal/format/deletion"
	"github.com/wikisync/wikisync/internal/store/rows"
	"github.com/wikisync/wikisync/syncer/internal/decide"
	"github.com/wikisync/wikisync/syncer/internal/draft"
	"github.com/wikisync/wikisync/syncer/internal/local"
	"github.com/wikisync/wikisync/syncer/internal/publish"
	"github.com/wikisync/wikisync/syncer/internal/remote"
)

// A file is carried while it holds a bridged remote's edit that the first remote lacks, and no work of the folder's
// own. A node that has lost its term must not publish it as such work: its successor brings that edit
// itself, and people may have built on it or taken it back since.

// noteCarried hears of writes before they are made, so it keeps the content on both sides of each.
func (s *Stage) noteCarried(writes []*local.Write) {
	for _, w := range writes {
		path := w.Old.Path
		// Records and listings come out the same whoever brings them.
		if w.Source == nil && !s.isRescue(w) || publish.RankOf(path) == publish.Listings || bundlepath.IsRecord(path) || s.first.Hides(path) {
			continue
		}
		was, _ := s.ledger.Carried.Get(path)
		wasCarried := w.Old.Present && slices.Contains(was, w.Old.Hash)
		isFirsts := s.local(path) == remote.SideOf(s.first.Base(path)).Hash || !w.Old.Present && s.in.Tombstones.Source(path) == s.first.Name
		if wasCarried || isFirsts && (w.Source == nil || w.Source.RemoteID != s.first.ID) {
			s.ledger.Carried.Put(path, []digest.Hash{w.Old.Hash, hashAfter(w)})
		}
	}
}

func hashAfter(w *local.Write) digest.Hash {
	switch {
	case w.Large != nil:
		return w.Large.Hash
	case w.Source != nil && w.Source.Entry != nil && len(w.Content) > 0 && bytes.Equal(w.Content, w.Source.Content):
		return w.Source.Entry.Hash
	}
	return digest.Of(w.Content)
}

// isRescue reports whether w brings back an edit from a bridged remote: one that an upload overwrote, or that follows its page.
func (s *Stage) isRescue(w *local.Write) bool {
	edits := s.in.Rescues.Of(w.Old.Path)
	return w.Action == decide.Merged && len(edits) > 0 && !slices.ContainsFunc(edits, func(edit rows.Rescue) bool { return !s.isBridgeds(edit) })
}

func (s *Stage) isBridgeds(edit rows.Rescue) bool {
	if edit.From != "" && !edit.Local { // it has become the base of the old path
		hash := digest.Of(edit.Edit)
		return slices.ContainsFunc(s.bridged, func(to side) bool { return remote.SideOf(to.Base(edit.From)).Hash == hash })
	}
	return edit.Remote != "" && edit.Remote != s.first.ID
}

// hasLeft reports whether a page has gone from the folder and the first remote. A later base
// with a bridged remote is then an edit that is on its way to the page's new path.
func (s *Stage) hasLeft(path string) bool { return s.local(path).IsZero() && !s.first.HasBase(path) }

// rewind takes a base back to what the fleet has.
func (s *Stage) rewind(to side, path string) {
	var before *rows.Entry
	if handed, ok := to.tables.Handed.Get(path); ok {
		before = &handed
	}
	text, _ := s.first.Nearby(path, remote.SideOf(before).Hash)
	if text == nil && before != nil {
		text, _ = s.in.Journal.SavedContent(path, before.Hash) // without it a merge is a conflict, which is safe
	}
	to.SetBase(path, before, text)
	to.Update(path, forgetLate)
}

// disown leaves the uploads of path, and the edits that they overwrote, to whichever node is next active.
func (s *Stage) disown(path string) {
	for _, to := range s.bridged {
		work, _ := to.tables.Unfinished.Get(path)
		for i := range work.Uploads {
			work.Uploads[i].Inherited = !work.Uploads[i].ToFirst
		}
		if to.tables.Pushes.Delete(path); len(work.Uploads) > 0 {
			to.tables.Unfinished.Put(path, work)
		}
	}
	for _, edit := range s.in.Rescues.Of(path) {
		if s.isBridgeds(edit) {
			s.in.Rescues.Drop(path, edit.Edit)
		}
	}
}

// forgetCarried drops the files that have reached the first remote, or have been edited here.
func (s *Stage) forgetCarried() {
	for _, path := range s.ledger.Carried.Keys() {
		hashes, _ := s.ledger.Carried.Get(path)
		if now := s.local(path); now.IsZero() || !slices.Contains(hashes, now) || now == remote.SideOf(s.first.Base(path)).Hash {
			s.ledger.Carried.Delete(path)
		}
	}
}

// giveBack returns each carried file to what the first remote has. One that it cannot waits for the active node.
func (s *Stage) giveBack(p *draft.Plan) error {
	s.forgetCarried()
	for _, path := range s.in.Rescues.Keys() {
		if s.role != bystander && p.Pulls() && s.isFoundAgain(path) {
			s.disown(path)
		}
	}
	if s.role != bystander && p.Pulls() && !s.ledger.Carried.Empty() {
		for _, to := range s.bridged {
			for _, path := range s.mayHaveNewAncestors(to) {
				if s.hasLeft(path) && to.tables.Handed.Has(path) {
					s.rewind(to, path)
				}
			}
		}
	}
	for _, path := range s.ledger.Carried.Keys() {
		if s.first.publisher.IsOpen(path) || s.first.tables.Proposals.Has(path) {
			continue
		}
		given := false
		if s.role != bystander && p.Pulls() {
			var err error
			given, err = s.giveBackFile(p, path)
			if err = p.Isolate(path, err); err != nil {
				return err
			}
		}
		if s.first.KeepPending(path); !given {
			p.Blocked[path] = true
			p.Outcome.Pending.Add(path, decide.Pushed)
		}
	}
	return nil
}

func (s *Stage) giveBackFile(p *draft.Plan, path string) (bool, error) {
	base := s.first.Base(path)
	if base == nil && s.first.Current(path) == nil && !s.in.Tombstones.Names(path) {
		if deleted, err := s.isInNewRecord(path); !deleted {
			return false, err // only a plan deletes
		}
	}
	var content []byte
	if base != nil {
		var err error
		if content, err = s.first.ContentIfKnown(base); err != nil || content == nil {
			return false, err
		}
	}
	// The edit is no longer taken in, and the ledger must say so before the folder does.
	for _, to := range s.bridged {
		s.rewind(to, path)
	}
	s.disown(path)
	if s.first.Update(path, forgetLate); base == nil && s.first.Current(path) != nil {
		s.first.BaseOnLocal(path)
		return true, nil
	}
	w := local.Replace(s.in.Tree.Look(path), content, fleet.GivenBack)
	if w.Action = decide.Pulled; base == nil { // the page has come to the first remote, and a record has taken it away
		w.Remove, w.Action = true, decide.Deleted
	}
	err := p.Write(w)
	return err == nil && w.Err == nil, err
}

// isInNewRecord reports whether a record that the pass is about to pull deletes path.
func (s *Stage) isInNewRecord(path string) (bool, error) {
	for _, name := range s.first.PendingPaths() {
		if bundlepath.Dir(name) != bundlepath.RecordsDir || s.first.HasBase(name) || s.first.Current(name) == nil {
			continue
		}
		content, err := s.first.RemoteContent(s.first.View(name))
		if err != nil {
			return false, err
		}
		if record, _ := deletion.ParseRecord(name, content); slices.Contains(deletion.Paths(record.Deletes), path) { // a faulty one deletes nothing
			return true, nil
		}
	}
	return false, nil
}

// forgetLate keeps an unanswered upload from becoming the base of a file that no longer holds it.
func forgetLate(row *rows.Open) { row.Late, row.LateSince = nil, "" }

// isFoundAgain reports whether the fleet still has an upload of path, by whose audit a successor rescues what it overwrote.
func (s *Stage) isFoundAgain(path string) bool {
	return slices.ContainsFunc(s.bridged, func(to side) bool { return to.tables.Unfinished.Has(path) })
}
