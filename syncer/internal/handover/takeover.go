package handover

import (
	"cmp"
	"maps"
	"slices"

	"github.com/wikisync/wikisync/internal/base/bundlepath"
	"github.com/wikisync/wikisync/internal/base/fleet"
	"github.com/wikisync/wikisync/internal/format/deletion"
	"github.com/wikisync/wikisync/internal/store/rows"
	"github.com/wikisync/wikisync/syncer/internal/draft"
	"github.com/wikisync/wikisync/syncer/internal/journal"
	"github.com/wikisync/wikisync/syncer/internal/remote"
)

// This file is a successor's part.

// takeOver makes the fleet's ancestors the bases. The folder must have just taken
// in all of the first remote: before that, what it lacks would pass for edits.
func (s *Stage) takeOver() error {
	// Without its marks, a folder that dies half way starts again.
	s.ledger.Member.Put("", rows.Member{Standby: true, Behind: true})
	empty(s.ledger.Outbox)
	last, _ := decodeHead(s.stored[headKey]) // Begin has read it
	_, left := s.Remotes()
	for i, to := range s.bridged {
		// The backend's notes are of unfinished writes that others have since built on.
		if err := s.binding.RemoveCache(left[i]); err != nil {
			return err
		}
		empty(to.tables.Handed)
		empty(to.tables.Unfinished)
		empty(to.tables.Pushes)
		empty(to.tables.Owed)
		to.UpdateHead(func(head *rows.Head) {
			head.Cursor, head.Joined = "", head.Joined || slices.Contains(last.Joined, to.ID)
		})
		for _, key := range slices.Sorted(maps.Keys(s.stored)) {
			if err := cmp.Or(s.takeKey(to, key), s.in.Journal.CommitIfDue(), s.ctx.Err()); err != nil {
				return err
			}
		}
		// What this folder once agreed on, and has been deleted or moved since, the fleet has done with.
		for _, path := range slices.DeleteFunc(to.SyncedPaths(), to.tables.Handed.Has) {
			if !s.in.Tree.Look(path).Exists() || s.in.Tombstones.Names(path) {
				to.Agree(path, nil, nil)
			}
		}
	}
	s.ledger.Member.Put("", rows.Member{Term: s.term.ID(), Behind: true})
	s.why = ""
	return s.in.Journal.Commit()
}

func (s *Stage) takeKey(to side, key string) error {
	if path, ok := pathOf(key, ancestorKeys, to.ID); ok && bundlepath.Check(path) == nil {
		var ancestor rows.Ancestor
		if err := decode(key, s.stored[key], &ancestor); err != nil {
			return err
		}
		to.tables.Handed.Put(path, baseOf(path, ancestor))
		return s.rebase(to, path, ancestor, to.Agree)
	}
	if path, ok := pathOf(key, unfinishedKeys, to.ID); ok && bundlepath.Check(path) == nil {
		return s.takeUnfinished(to, path, key)
	}
	return nil
}

func (s *Stage) takeUnfinished(to side, path, key string) error {
	var work rows.Unfinished
	if err := decode(key, s.stored[key], &work); err != nil {
		return err
	}
	if work.Owed != nil {
		to.tables.Owed.Put(path, *work.Owed)
	}
	handed, _ := to.tables.Handed.Get(path)
	firstHasIt := false
	for i := range work.Uploads {
		u := &work.Uploads[i]
		if work.After != handed.Hash {
			u.Then, u.Both = nil, nil
		}
		if u.ToFirst {
			var err error
			if firstHasIt, err = s.takeUploadToFirst(to, path, *u); err != nil && !journal.IsOnePaths(err) {
				return err
			}
			continue
		}
		if firstHasIt && !u.Inherited {
			u.Then = u.Both
		}
		u.Inherited, u.Both, u.Trace = true, nil, s.stored[fleet.TraceKey(to.ID, path, u.Hash)]
	}
	to.tables.Unfinished.Put(path, work)
	return nil
}

func (s *Stage) takeUploadToFirst(to side, path string, u rows.Upload) (landed bool, _ error) {
	audit, err := s.first.publisher.Examine(pushOf(path, u))
	if landed = audit != nil && audit.Landed != nil; !landed || u.Then == nil {
		return landed, err
	}
	if audit.Landed.Hash == u.Then.Hash {
		u.Then.First = placeOf(audit.Landed.File)
	}
	return true, s.advance(to, path, *u.Then, to.Agree)
}

type baseSetter func(path string, entry *rows.Entry, content []byte)

// advance is rebase with an ancestor that the fleet does not have yet.
func (s *Stage) advance(to side, path string, ancestor rows.Ancestor, set baseSetter) error {
	s.hand(to, path, ancestor)
	return s.rebase(to, path, ancestor, set)
}

// rebase makes an ancestor the base, unless the folder has a later text of the bridged remote's that the first one lacks.
func (s *Stage) rebase(to side, path string, ancestor rows.Ancestor, set baseSetter) error {
	local := s.local(path)
	if own := to.Base(path); own != nil && own.Hash == local && local != remote.SideOf(s.first.Base(path)).Hash {
		return nil
	}
	content, err := s.textOf(to, path, ancestor)
	if err == nil {
		set(path, new(baseOf(path, ancestor)), content)
	}
	return err
}

// textOf returns nil if only the bridged remote may have the text, which a merge then asks for.
func (s *Stage) textOf(to side, path string, ancestor rows.Ancestor) ([]byte, error) {
	defer s.first.Release(path)
	content, err := s.first.ContentForBase(&rows.Entry{File: fileAt(path, ancestor.Mode, ancestor.First), Hash: ancestor.Hash})
	if content != nil || err != nil || s.in.Tree.Opaque(s.in.Tree.Look(path)) != nil {
		return content, err
	}
	if content, ok := to.Nearby(path, ancestor.Hash); ok {
		return content, nil
	}
	content, _ = s.in.Journal.SavedContent(path, ancestor.Hash) // a damaged archive is only one place less
	return content, nil
}

// Recover is the stage's part in a pass, after the remote is listed and before any path is decided.
func (s *Stage) Recover(p *draft.Plan) error {
	s.scanned = false
	switch i := slices.IndexFunc(s.bridged, func(to side) bool { return to.State == p.Remote }); {
	case s.role == alone:
		return nil
	case i >= 0:
		to, takesOver := s.bridged[i], s.NeedsFullRun() && p.Remote.Listed()
		if takesOver {
			s.in.Tombstones.KeepOffIfDone(s.first.State, p.Remote, len(s.bridged))
		}
		// An audit may give a page its base, and change how it reads.
		if err := s.auditInherited(p, to); err != nil {
			return err
		}
		if takesOver && to.CanMove() {
			s.followOwnMoves(to)
		}
		return s.keepSpellings(p, to)
	case s.role != active && s.role != offline:
		return s.giveBack(p)
	}
	return nil
}

// followOwnMoves gives a page its base where an earlier node moved it without telling the fleet, if a later record
// moves or deletes it there. Otherwise the records show the move by themselves.
func (s *Stage) followOwnMoves(to side) {
	isNews := func(id string) bool { return to.Current(deletion.RecordPath(id)) == nil }
	for _, path := range to.PendingPaths() {
		base := to.Base(path)
		if base == nil || to.Current(path) != nil {
			continue
		}
		for _, next := range s.laterPaths(path) {
			leaves := slices.ContainsFunc(slices.Collect(maps.Keys(s.in.Tombstones.Active(next))), isNews)
			if now := to.Current(next); leaves && now != nil && !to.HasBase(next) && to.IsSameFile(base, now) {
				text, _ := to.StoredBase(path)
				base.File.Path = next
				to.SetBase(next, base, text)
				to.SetBase(path, nil, nil)
			}
		}
	}
}

// laterPaths returns those to which the records, one after another, have moved a page.
func (s *Stage) laterPaths(path string) []string {
	paths := []string{path}
	for i := 0; i < len(paths); i++ {
		for _, next := range s.in.Tombstones.Destinations(paths[i]) {
			if !slices.Contains(paths, next) {
				paths = append(paths, next)
			}
		}
	}
	return paths[1:]
}

// keepSpellings tells a remote of documents how the fleet spells each page, which only the last active node knew.
func (s *Stage) keepSpellings(p *draft.Plan, to side) error {
	if !to.KeepsDocuments() || !s.NeedsFullRun() {
		return nil
	}
	for _, path := range to.PendingPaths() {
		v := to.View(path)
		base, known := to.StoredBase(path)
		if !known || v.Remote == nil || v.Remote.File.Problem != nil {
			continue
		}
		err := to.Identify(v)
		if err == nil && v.Remote.Hash != v.Base.Hash {
			_, err = to.AdoptSpelling(v, base)
		}
		if err = cmp.Or(p.Isolate(path, err), p.Checkpoint()); err != nil {
			return err
		}
	}
	return nil
}
