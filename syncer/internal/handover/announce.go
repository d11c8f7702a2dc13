package handover

import (
	"bytes"
	"context"
	"crypto/rand"
	"fmt"
	"slices"

	"github.com/wikisync/wikisync/internal/base/bundlepath"
	"github.com/wikisync/wikisync/internal/base/digest"
	"github.com/wikisync/wikisync/internal/base/fleet"
	"github.com/wikisync/wikisync/internal/store/rows"
	"github.com/wikisync/wikisync/syncer/internal/remote"
)

// This file is the active node's part: it keeps the fleet told of what a successor would need.

// Announce commits, and stores in the fleet what has changed. With nothing new it makes no call.
func (s *Stage) Announce() error { return s.announce(s.ctx) }

// Finish announces the end of a run, also of a canceled one, so that a node which stops hands over all that it knows.
func (s *Stage) Finish() error {
	if idle := s.ledger.Generation() == s.generation && s.ledger.Outbox.Empty(); s.role != active || idle {
		return nil
	}
	s.scanned = false
	if err := s.announce(context.WithoutCancel(s.ctx)); err != nil {
		return err
	}
	return s.in.Journal.Commit()
}

func (s *Stage) announce(ctx context.Context) error {
	outbox, isRetry := s.ledger.Outbox, s.ledger.Outbox.Has(headKey)
	s.forgetCarried()
	for _, to := range s.bridged {
		s.noteAncestors(to)
		s.noteUnfinished(to)
	}
	s.scanned = true
	// A retry keeps its mark, since the fleet may have either that or the one before.
	if isNew := !outbox.Empty() || s.member().Marks[1] == ""; isNew && !isRetry {
		s.update(func(m *rows.Member) { m.Marks = [2]string{m.Marks[1], rand.Text()} })
		outbox.Put(headKey, encode(s.head()))
	}
	if err := s.in.Journal.Commit(); err != nil || outbox.Empty() {
		return err
	}
	var pairs []fleet.Pair
	for key, value := range outbox.All() {
		if len(value) == 0 {
			value = nil
		}
		pairs = append(pairs, fleet.Pair{Key: key, Value: value})
	}
	ctx, stop := context.WithTimeout(ctx, patience)
	defer stop()
	if err := s.term.Store(ctx, pairs); err != nil {
		return fmt.Errorf("tell the fleet: %w", err)
	}
	empty(outbox)
	return nil
}

func (s *Stage) head() head {
	h := head{Version: format, Mark: s.member().Marks[1]}
	for _, to := range s.bridged {
		if h.Bridged = append(h.Bridged, to.ID); to.Head().Joined {
			h.Joined = append(h.Joined, to.ID)
		}
	}
	return h
}

// storeAgain queues all that the ledger has handed over before.
func (s *Stage) storeAgain() {
	s.update(func(m *rows.Member) { m.Marks = [2]string{} })
	empty(s.ledger.Outbox)
	for _, place := range s.binding.Remotes[1:] {
		id := place.ID()
		tables := s.ledger.Remote(id)
		for path, base := range tables.Handed.All() {
			ancestor := rows.Ancestor{Hash: base.Hash, Mode: base.File.Mode, Concept: base.Concept, Bridged: placeOf(base.File)}
			s.ledger.Outbox.Put(keyOf(ancestorKeys, id, path), encode(ancestor))
		}
		for path, work := range tables.Unfinished.All() {
			s.ledger.Outbox.Put(keyOf(unfinishedKeys, id, path), encode(work))
		}
	}
}

func (s *Stage) local(path string) digest.Hash {
	if entry := s.in.Tree.Look(path); entry.Present {
		return entry.Hash
	}
	return digest.Hash{}
}

// mayHaveNewAncestors scans once in a pass. Between its batches only the uploads' bases change, and those of what a record deletes.
func (s *Stage) mayHaveNewAncestors(to side) (paths []string) {
	if sent := to.tables.Unfinished.Keys(); s.scanned && !slices.ContainsFunc(sent, bundlepath.IsRecord) {
		return sent
	}
	for path, base := range to.Bases("") {
		if handed, _ := to.tables.Handed.Get(path); handed != base {
			paths = append(paths, path)
		}
	}
	return append(paths, slices.DeleteFunc(to.tables.Handed.Keys(), to.HasBase)...)
}

func (s *Stage) noteAncestors(to side) {
	carrying := !s.ledger.Carried.Empty() || len(s.in.Rescues.Keys()) > 0
	for _, path := range s.mayHaveNewAncestors(to) {
		handed, has := to.tables.Handed.Get(path)
		ancestor, known := ancestorOf(s.first.Base(path), to.Base(path), s.local(path), to.Can.Modes)
		if !known {
			ancestor, known = s.reachedByUpload(to, path)
		}
		switch {
		case !known || ancestor == nil && !has:
		case ancestor != nil && has && carrying && s.hasLeft(path):
		case ancestor == nil:
			to.tables.Handed.Delete(path)
			s.ledger.Outbox.Put(keyOf(ancestorKeys, to.ID, path), nil)
		// The same content is stored again only if that forgets neither of its places.
		case ancestor.Hash != handed.Hash || baseOf(path, *ancestor) != handed && ancestor.First.Rev != "" && ancestor.Bridged.Version != "":
			s.hand(to, path, *ancestor)
		}
	}
}

// hand queues an ancestor for the fleet.
func (s *Stage) hand(to side, path string, ancestor rows.Ancestor) {
	to.tables.Handed.Put(path, baseOf(path, ancestor))
	s.ledger.Outbox.Put(keyOf(ancestorKeys, to.ID, path), encode(ancestor))
}

// reachedByUpload returns what an upload that has become a base was to lead to. The folder has changed since.
func (s *Stage) reachedByUpload(to side, path string) (_ *rows.Ancestor, known bool) {
	work, _ := to.tables.Unfinished.Get(path)
	for _, u := range slices.Backward(work.Uploads) {
		base := to.Base(path)
		if u.ToFirst {
			base = s.first.Base(path)
		}
		if u.Then != nil && !u.Inherited && remote.SideOf(base).Hash == u.Hash {
			if u.Then.Bridged.Rev == "" && !u.ToFirst {
				u.Then.Bridged = laterPlace(base)
			}
			return u.Then, true
		}
	}
	return nil, false
}

func (s *Stage) noteUnfinished(to side) {
	paths := slices.Concat(to.tables.Unfinished.Keys(), to.tables.Pushes.Keys(), to.tables.Owed.Keys(), s.first.tables.Pushes.Keys())
	for _, path := range bundlepath.Sorted(paths) {
		before, _ := to.tables.Unfinished.Get(path)
		state := s.stateOf(to, path, before.Uploads)
		now := rows.Unfinished{Uploads: state.unfinished()}
		if len(now.Uploads) > 0 {
			now.After = state.handed
		}
		if owed, ok := to.tables.Owed.Get(path); ok {
			now.Owed = &owed
		}
		if !bytes.Equal(encode(before), encode(now)) {
			s.putUnfinished(to, path, now)
		}
	}
}

func (s *Stage) stateOf(to side, path string, before []rows.Upload) pathState {
	handed, _ := to.tables.Handed.Get(path)
	state := pathState{
		first: s.first.Base(path), bridged: to.Base(path), local: s.local(path), handed: handed.Hash, modes: to.Can.Modes,
		before: before, rescuing: s.in.Rescues.Has(path), hasAll: s.hasAll(to, path),
	}
	if push, open := s.first.tables.Pushes.Get(path); open && !push.PutBack {
		state.toFirst = &push
	}
	if push, open := to.tables.Pushes.Get(path); open {
		state.toBridged = &push
	}
	return state
}

// hasAll reports whether the bridged remote has every edit of path that was rescued, or a person must decide.
func (s *Stage) hasAll(to side, path string) bool {
	if s.in.Rescues.Has(path) || to.tables.Pushes.Has(path) {
		return false
	} else if to.Filtered() && remote.IsListingName(path) { // it never gets the folder's text
		return !to.IsPending(path)
	}
	return to.Row(path).Conflict || s.local(path) == remote.SideOf(to.Base(path)).Hash
}

func (s *Stage) putUnfinished(to side, path string, now rows.Unfinished) {
	before, _ := to.tables.Unfinished.Get(path)
	key := keyOf(unfinishedKeys, to.ID, path)
	if len(now.Uploads) == 0 && now.Owed == nil {
		to.tables.Unfinished.Delete(path)
		s.ledger.Outbox.Put(key, nil)
	} else {
		to.tables.Unfinished.Put(path, now)
		s.ledger.Outbox.Put(key, encode(now))
	}
	for _, u := range before.Uploads {
		kept := slices.ContainsFunc(now.Uploads, func(other rows.Upload) bool { return other.Hash == u.Hash && !other.ToFirst })
		if !kept && !u.ToFirst && to.KeepsDocuments() {
			s.ledger.Outbox.Put(fleet.TraceKey(to.ID, path, u.Hash), nil)
		}
	}
}

// Overwrote notes that the audit of an upload found an edit to rescue.
func (s *Stage) Overwrote(on *remote.State, path string, upload digest.Hash) {
	for _, to := range s.bridged {
		work, _ := to.tables.Unfinished.Get(path)
		i := slices.IndexFunc(work.Uploads, func(u rows.Upload) bool { return u.Hash == upload && !u.ToFirst && !u.Inherited })
		if to.State == on && i >= 0 {
			work.Uploads[i].Overwrote = true
			s.putUnfinished(to, path, work)
		}
	}
}
