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

// maxUploads bounds those that are kept for one path.
const maxUploads = 8

// Announce commits, and stores in the fleet what has changed. With nothing new it makes no call.
func (s *Stage) Announce() error { return s.announce(s.ctx) }

// Finish announces the end of a run, also of a canceled one, so that a node which stops hands over all that it knows.
func (s *Stage) Finish() error {
	if idle := s.ledger.Generation() == s.generation && s.ledger.Outbox.Empty(); s.role != active || idle {
		return nil
	}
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

func (s *Stage) noteAncestors(to side) {
	var differing []string
	for path, base := range to.Bases("") {
		if handed, _ := to.tables.Handed.Get(path); handed != base {
			differing = append(differing, path)
		}
	}
	differing = append(differing, slices.DeleteFunc(to.tables.Handed.Keys(), to.HasBase)...)
	for _, path := range differing {
		handed, has := to.tables.Handed.Get(path)
		ancestor, known := ancestorOf(s.first.Base(path), to.Base(path), s.local(path), to.Can.Modes)
		if !known {
			ancestor, known = s.reachedByUpload(to, path)
		}
		switch key := keyOf(ancestorKeys, to.ID, path); {
		case !known || ancestor == nil && !has:
		case ancestor == nil:
			to.tables.Handed.Delete(path)
			s.ledger.Outbox.Put(key, nil)
		// The same content is stored again only if that forgets neither of its places.
		case ancestor.Hash != handed.Hash || baseOf(path, *ancestor) != handed && ancestor.First.Rev != "" && ancestor.Bridged.Version != "":
			to.tables.Handed.Put(path, baseOf(path, *ancestor))
			s.ledger.Outbox.Put(key, encode(ancestor))
		}
	}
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
		now := rows.Unfinished{Uploads: s.unfinishedUploads(to, path, before.Uploads)}
		if handed, _ := to.tables.Handed.Get(path); len(now.Uploads) > 0 {
			now.After = handed.Hash
		}
		if owed, ok := to.tables.Owed.Get(path); ok {
			now.Owed = &owed
		}
		if !bytes.Equal(encode(before), encode(now)) {
			s.putUnfinished(to, path, before, now)
		}
	}
}

// unfinishedUploads returns the open uploads of path, the first remote's first, and then those of before that are not done with.
func (s *Stage) unfinishedUploads(to side, path string, before []rows.Upload) (uploads []rows.Upload) {
	first, bridged, local := s.first.Base(path), to.Base(path), s.local(path)
	handed, _ := to.tables.Handed.Get(path)
	// leadsTo works out what an upload leads to. Once the folder has changed that may no longer be known, and the last answer stands.
	leadsTo := func(u rows.Upload, first, bridged *rows.Entry, last func(rows.Upload) *rows.Ancestor) *rows.Ancestor {
		ancestor, known := ancestorOf(first, bridged, local, to.Can.Modes)
		same := func(old rows.Upload) bool {
			return old.ToFirst == u.ToFirst && old.Hash == u.Hash && old.Since == u.Since
		}
		if i := slices.IndexFunc(before, same); !known && i >= 0 {
			ancestor = last(before[i])
		}
		if ancestor != nil && ancestor.Hash == handed.Hash {
			return nil
		}
		return ancestor
	}
	then := func(u rows.Upload) *rows.Ancestor { return u.Then }
	toFirst, firstIsOpen := s.first.tables.Pushes.Get(path)
	toBridged, bridgedIsOpen := to.tables.Pushes.Get(path)
	if firstIsOpen = firstIsOpen && !toFirst.PutBack; firstIsOpen {
		u := uploadOf(toFirst)
		u.ToFirst = true
		if u.Then = leadsTo(u, &toFirst.New, bridged, then); u.Then != nil || bridgedIsOpen {
			uploads = append(uploads, u)
		}
	}
	restored := slices.IndexFunc(before, func(u rows.Upload) bool { return u.Restores && !u.Inherited && u.Hash == remote.SideOf(bridged).Hash })
	for i, u := range before {
		if u.Inherited {
			uploads = append(uploads, u)
		} else if u.Overwrote && i >= restored && !s.hasAll(to, path) {
			u.Then, u.Both = nil, nil
			uploads = append(uploads, u)
		}
	}
	if bridgedIsOpen {
		u := uploadOf(toBridged)
		isInherited := func(u rows.Upload) bool { return u.Inherited }
		if !toBridged.PutBack {
			u.Restores = !s.in.Rescues.Has(path) && !slices.ContainsFunc(uploads, isInherited)
			u.Then = leadsTo(u, first, &toBridged.New, then)
		}
		if !toBridged.PutBack && firstIsOpen {
			u.Both = leadsTo(u, &toFirst.New, &toBridged.New, func(u rows.Upload) *rows.Ancestor { return u.Both })
		}
		uploads = append(uploads, u)
	}
	return uploads[max(len(uploads)-maxUploads, 0):]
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

func (s *Stage) putUnfinished(to side, path string, before, now rows.Unfinished) {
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
			s.putUnfinished(to, path, rows.Unfinished{}, work)
		}
	}
}
