package handover

import (
	"errors"
	"slices"

	"github.com/wikisync/wikisync/backends"
	"github.com/wikisync/wikisync/internal/base/bundlepath"
	"github.com/wikisync/wikisync/internal/base/digest"
	"github.com/wikisync/wikisync/internal/base/fleet"
	"github.com/wikisync/wikisync/internal/store/rows"
	"github.com/wikisync/wikisync/syncer/internal/decide"
	"github.com/wikisync/wikisync/syncer/internal/draft"
	"github.com/wikisync/wikisync/syncer/internal/journal"
)

// This file audits the uploads of an earlier term. Unlike a node's own, their content may be in no folder that is alive.

// inherited names one such upload.
type inherited struct {
	remoteID, path string
	hash           digest.Hash
}

// auditInherited makes a path wait until its uploads are audited.
func (s *Stage) auditInherited(p *draft.Plan, to side) error {
	for _, path := range to.tables.Unfinished.Keys() {
		work, _ := to.tables.Unfinished.Get(path)
		for i := len(work.Uploads) - 1; i >= 0; i-- {
			u := &work.Uploads[i]
			if !u.Inherited {
				continue
			}
			to.KeepPending(path)
			landed, err := s.audit(p, to, path, u)
			if err != nil {
				p.Blocked[path] = true
				p.Outcome.Pending.Add(path, decide.Pushed)
				if err = p.Isolate(path, err); err != nil {
					return err
				}
				break
			}
			// People may have built on what it brought back, which must not be rescued a second time.
			for j := 0; j < i && landed && u.Restores; j++ {
				work.Uploads[j].Inherited, work.Uploads[j].Overwrote = false, false
			}
			s.putUnfinished(to, path, work)
		}
	}
	return nil
}

// audit takes two passes if u overwrote an edit that does not merge yet: the file may have to take in what that was made from.
func (s *Stage) audit(p *draft.Plan, to side, path string, u *rows.Upload) (landed bool, err error) {
	if p.DryRun || to.Unknown(path) {
		return false, journal.ErrOffline
	}
	key := inherited{to.ID, path, u.Hash}
	found, isSecond := s.audits[key]
	if !isSecond {
		if found, err = s.examine(to, path, *u, p.Pushes()); err != nil {
			return false, err
		}
		if err := s.takeAncestor(to, path, *u, found); err != nil {
			return false, err
		}
		if u.Then = nil; s.clashes(path, found) {
			s.audits[key], p.Outcome.Again = found, true
			return found.Landed, nil
		}
	}
	for _, edit := range found.Overwritten {
		s.in.Rescues.Add(path, rows.Rescue{Base: found.Start, Edit: edit, Remote: to.ID})
	}
	u.Inherited, u.Trace, u.Overwrote = false, nil, len(found.Overwritten) > 0
	return found.Landed, nil
}

// takeAncestor moves the base as far as an upload has got.
func (s *Stage) takeAncestor(to side, path string, u rows.Upload, found fleet.Audit) error {
	switch {
	case u.Then == nil:
	case found.Landed:
		if u.Then.Bridged.Rev == "" {
			u.Then.Bridged = rows.Place{Rev: found.Rev, Unsure: true}
		}
		return s.advance(to, path, *u.Then, to.SetBase)
	case u.Then.Hash != u.Hash:
	case found.Partial != nil:
		// The first remote has all of the upload, and so this part of it. The rest then crosses as an edit on one side.
		part := rows.Ancestor{Hash: digest.Of(found.Partial), Concept: u.Then.Concept, Bridged: rows.Place{Rev: found.Rev, Unsure: true}}
		s.hand(to, path, part)
		to.SetBase(path, new(baseOf(path, part)), found.Partial)
	default:
		to.publisher.ExpectLate(pushOf(path, u))
	}
	return nil
}

func (s *Stage) examine(to side, path string, u rows.Upload, mayWrite bool) (found fleet.Audit, err error) {
	if u.Trace != nil {
		// An image has no revisions, so it has landed if it is there.
		if found, err = to.Audit(path, u.Trace, mayWrite); err != nil || bundlepath.IsMarkdown(path) {
			return found, err
		}
	}
	if current := to.Current(path); current != nil {
		found.Rev = current.File.Rev
	}
	push := pushOf(path, u)
	audit, err := to.publisher.Examine(push)
	if err != nil || audit == nil {
		return found, err
	}
	if found.Landed, found.Overwritten = audit.Landed != nil, audit.Replaced; found.Landed && u.Then != nil && u.Then.Hash == u.Hash {
		u.Then.Bridged = placeOf(audit.Landed.File)
	}
	if len(found.Overwritten) > 0 {
		if _, found.Start, err = to.Download(*push.Old); errors.Is(err, backends.ErrStale) {
			err = nil // the edit is then a conflict
		}
	}
	return found, err
}

func (s *Stage) clashes(path string, found fleet.Audit) bool {
	return slices.ContainsFunc(found.Overwritten, func(edit []byte) bool {
		current, _ := s.in.Tree.Content(path) // a file that cannot be read does not merge
		_, ok := s.in.Remotes.File(path).Merge(found.Start, current, edit)
		return !ok
	})
}
