package publish

import (
	"bytes"
	"errors"
	"slices"

	"github.com/wikisync/wikisync/backends"
	"github.com/wikisync/wikisync/internal/base/digest"
	"github.com/wikisync/wikisync/internal/store/rows"
	"github.com/wikisync/wikisync/syncer/internal/decide"
	"github.com/wikisync/wikisync/syncer/internal/journal"
	"github.com/wikisync/wikisync/syncer/internal/remote"
)

// maxUnacknowledged bounds the uploads of one path that are remembered as still able to land.
const maxUnacknowledged = 8

// IsOpen reports whether the last upload of path has yet to be audited.
func (p *Publisher) IsOpen(path string) bool { return p.Tables.Pushes.Has(path) }

// Resume takes the answer to the batch that an earlier run left under way, if there is one.
func (p *Publisher) Resume() (*journal.Outcome, error) {
	s := &sending{Publisher: p, outcome: journal.NewOutcome()}
	err := s.takeAnswer(p.Remote.LeftDelivery())
	if _, rejected := errors.AsType[*backends.Rejection](err); rejected {
		err = nil // it is remembered, and met again when the batch is next offered
	}
	return s.outcome, err
}

// Recover audits the uploads of a run that died or lost its connection. It needs a fresh listing.
func (p *Publisher) Recover(dry bool) (*journal.Outcome, error) {
	s := &sending{Publisher: p, outcome: journal.NewOutcome()}
	for _, path := range p.Tables.Pushes.Keys() {
		intent, _ := p.Tables.Pushes.Get(path)
		p.Remote.KeepPending(path)
		err := s.outcome.Isolate(path, s.recover(path, intent))
		if err == nil && !dry {
			err = p.Journal.CommitIfDue()
		}
		if err != nil {
			return s.outcome, err
		}
	}
	return s.outcome, nil
}

// Waive lets the next run close an upload of path without the remote's history, if that is refused.
func (p *Publisher) Waive(path string) bool {
	if !p.IsOpen(path) || !p.Remote.Head().GaveHistory {
		return false
	}
	p.Remote.UpdateHead(func(head *rows.Head) { head.GaveHistory = false })
	return true
}

// mayHaveReplacedAnEdit holds on a remote without conditional writes.
func (p *Publisher) mayHaveReplacedAnEdit(intent rows.Push) bool {
	return !p.Remote.Can.Atomic && intent.Old != nil
}

// auditLanded closes an upload that the remote has just acknowledged.
func (s *sending) auditLanded(intent rows.Push) error {
	path := intent.New.File.Path
	if s.mayHaveReplacedAnEdit(intent) {
		history, err := s.historySince(intent, intent.New.File)
		if err != nil && !errors.Is(err, backends.ErrNoHistory) {
			return err
		}
		ours := placeIn(history, intent)
		if err == nil && ours < 0 {
			s.outcome.Pending.Add(path, decide.Pushed) // the history lags; the next run asks again
			return nil
		}
		if ours > 0 {
			audit, err := s.searchHistory(intent, history)
			if err != nil {
				return err
			}
			return s.conclude(path, intent, audit)
		}
	}
	return s.close(path, intent, &Audit{Landed: &intent.New})
}

// Audit is what became of an upload.
type Audit struct {
	// Landed is nil if it is not on the remote.
	Landed *rows.Entry
	// Replaced holds the edits that it directly replaced. Anything earlier is the concern of whoever replaced it.
	Replaced [][]byte
	// afterBase is the Version that follows the one which it was to replace.
	afterBase string
}

func (s *sending) recover(path string, intent rows.Push) error {
	audit, err := s.Examine(intent)
	if audit == nil {
		return err
	}
	return s.conclude(path, intent, audit)
}

// Examine looks for an upload on a remote that has just been listed. It returns nil if the remote hides the path.
func (p *Publisher) Examine(intent rows.Push) (*Audit, error) {
	path := intent.New.File.Path
	v, acknowledged := p.Remote.View(path), intent.New.File.Rev != ""
	unseenEdits := p.mayHaveReplacedAnEdit(intent)
	nothingLanded := v.Remote == nil
	if p.Remote.Can.Atomic {
		nothingLanded = p.Remote.Head().Cursor == intent.Since
	} else if acknowledged && p.Remote.CanMove() && !p.Remote.IsSameFile(&intent.New, v.Remote) {
		nothingLanded = true // in the file that has the path now
	}
	switch {
	case acknowledged && !unseenEdits:
		return &Audit{Landed: &intent.New}, nil
	case p.Remote.Unknown(path):
		return nil, nil
	case nothingLanded:
		return p.searchHistory(intent, nil)
	}
	if err := p.Remote.Identify(v); err != nil {
		return nil, err
	}
	isOurs := remote.SideOf(v.Remote) == remote.SideOf(&intent.New)
	if isOurs && !unseenEdits {
		return &Audit{Landed: v.Remote}, nil
	}
	file := backends.File{Path: path}
	if v.Remote != nil {
		file = v.Remote.File
	}
	history, err := p.historySince(intent, file)
	if errors.Is(err, backends.ErrNoHistory) && isOurs {
		return &Audit{Landed: v.Remote}, nil
	} else if err != nil && !errors.Is(err, backends.ErrNoHistory) {
		return nil, err
	}
	return p.searchHistory(intent, history)
}

func (p *Publisher) historySince(intent rows.Push, file backends.File) ([]backends.File, error) {
	request := backends.HistoryRequest{File: file, Since: intent.Since}
	if intent.Old != nil {
		if request.After = intent.Old.Version; request.After == "" {
			return nil, backends.ErrNoHistory // without a starting point every old version would look like a lost edit
		}
	}
	history, err := p.Remote.History(request)
	if err == nil && !p.Remote.Can.Atomic {
		p.Remote.UpdateHead(func(head *rows.Head) { head.GaveHistory = true })
	}
	// A backend that counts on the history compares nothing before it overwrites.
	if errors.Is(err, backends.ErrNoHistory) && p.mayHaveReplacedAnEdit(intent) && p.Remote.Head().GaveHistory {
		return nil, decide.Finding{Reason: decide.Unaudited}
	}
	return history, err
}

// placeIn returns the index of an acknowledged upload's revision, or -1. A later run may be told of it under another Version.
func placeIn(history []backends.File, intent rows.Push) int {
	return slices.IndexFunc(history, func(file backends.File) bool { return file.Version == intent.New.File.Version })
}

// searchHistory finds the upload among the revisions by its content. It may be any that has it, up to the one that was acknowledged.
func (p *Publisher) searchHistory(intent rows.Push, history []backends.File) (*Audit, error) {
	audit, acknowledged := &Audit{}, intent.New.File.Rev != ""
	if len(history) > 0 {
		audit.afterBase = history[0].Version
	}
	if ours := placeIn(history, intent); acknowledged && ours >= 0 {
		history = history[:ours+1]
	}
	var previous []byte
	for _, file := range history {
		entry, content, err := p.Remote.DownloadUnless(file, intent.New.Hash)
		switch {
		case errors.Is(err, backends.ErrStale):
			previous = nil // the remote has dropped that revision
		case err != nil:
			return nil, err
		case entry.Hash != intent.New.Hash:
			previous = content
		default:
			if previous != nil && p.mayHaveReplacedAnEdit(intent) && (acknowledged || audit.Landed == nil || !p.wasBroughtBack(entry, previous)) {
				audit.Replaced = append(audit.Replaced, previous)
			}
			audit.Landed, previous = entry, nil
		}
	}
	if acknowledged {
		audit.Landed = &intent.New
	}
	return audit, nil
}

// wasBroughtBack reports whether an upload's content has returned over previous by somebody else's hand: by an undo,
// or by the writer of previous, who had overwritten it unseen and put it back.
func (p *Publisher) wasBroughtBack(upload *rows.Entry, previous []byte) bool {
	path := upload.File.Path
	if p.Remote.Records.LastUndid(path, digest.Of(previous)) {
		return true
	}
	base, kept := p.Remote.StoredBase(path)
	sent, known := p.Remote.Nearby(path, upload.Hash)
	if !kept || !known || RankOf(path) == Listings { // a listing is never put back
		return false
	}
	merged, ok := p.Remotes.File(path).Merge(base, sent, previous)
	return ok && !bytes.Equal(merged, previous)
}

func (s *sending) conclude(path string, intent rows.Push, audit *Audit) error {
	if audit.Landed != nil {
		return s.close(path, intent, audit)
	}
	s.drop(path, intent)
	s.ExpectLate(intent)
	return nil
}

// drop forgets an upload that did not land, though an index that lists it may have.
func (s *sending) drop(path string, intent rows.Push) {
	if s.Tables.Pushes.Delete(path); intent.New.Concept {
		s.Indexer.Owe(s.Remote, path)
	}
}

// close makes an upload that landed the base, and queues the edits that it replaced for rescue.
func (s *sending) close(path string, intent rows.Push, audit *Audit) error {
	before, landed, replaced := s.Remote.Base(path), audit.Landed, audit.Replaced
	content, err := s.Remote.ContentForBase(landed)
	var base []byte
	if len(replaced) > 0 && err == nil {
		base, err = s.Remote.ContentIfKnown(before)
	}
	if base != nil && err == nil && !intent.PutBack && !s.Remote.KeepsDocuments() {
		replaced, err = s.withBaseChange(audit, base)
	}
	if err != nil {
		return err
	}
	for _, edit := range replaced {
		lost := rows.Rescue{Base: base, Edit: edit}
		if !intent.PutBack && before != nil {
			lost.Remote, lost.Before, lost.Upload = s.Remote.ID, before, landed.Hash
		}
		if s.Rescues.Add(path, lost); s.Fleet != nil {
			s.Fleet.Overwrote(s.Remote, path, intent.New.Hash)
		}
	}
	if s.Tables.Pushes.Delete(path); intent.PutBack {
		if keepsStray := s.Remote.Settings.PushOnly && RankOf(path) == Listings; !keepsStray { // as the base, the stray would look removed here
			s.Rescues.PutBackLanded(s.Remote, landed, content)
		}
		s.outcome.Again = true
		return nil
	}
	s.Remote.SaveBase(path, s.Remote.ReplacedByPush())
	if current := s.Remote.Current(path); current != nil && current.File == landed.File && s.Remotes.Tree.Look(path).Hash == landed.Hash {
		s.Remote.Agree(path, landed, content)
	} else {
		s.Remote.SetBase(path, landed, content)
	}
	return nil
}

// withBaseChange returns the replaced edits with the change that made the base, where they lack all of it. Their writer may
// have overwritten the base unseen, and rescued as they are they would take that change out again. A plain revert is meant.
func (s *sending) withBaseChange(audit *Audit, base []byte) ([][]byte, error) {
	file, edits := audit.Landed.File, slices.Clone(audit.Replaced)
	history, err := s.Remote.HistoryOrNone(backends.HistoryRequest{File: file})
	baseAt := slices.IndexFunc(history, func(version backends.File) bool { return version.Version == audit.afterBase }) - 1
	if baseAt < 1 {
		return edits, err
	}
	_, earlier, err := s.Remote.Download(history[baseAt-1])
	if errors.Is(err, backends.ErrStale) { // the remote has dropped that revision
		return edits, nil
	} else if err != nil {
		return nil, err
	}
	next, _, err := s.Remote.Download(history[baseAt+1])
	if err != nil && !errors.Is(err, backends.ErrStale) {
		return nil, err
	} else if err == nil && next.Hash == digest.Of(earlier) { // the edits were made on top of a revert
		return edits, nil
	}
	for i, edit := range edits {
		edits[i] = s.Remotes.File(file.Path).WithUnseenChange(earlier, base, edit)
	}
	return edits, nil
}

// ExpectLate remembers an upload that was not found. A server may finish
// one whose client has died, and the folder's later edits must not conflict with it.
func (p *Publisher) ExpectLate(intent rows.Push) {
	path := intent.New.File.Path
	if intent.PutBack || slices.Contains(p.Remote.Row(path).Late, intent.New.Hash) {
		return
	}
	p.Remote.Update(path, func(row *rows.Open) {
		if len(row.Late) == 0 {
			row.LateSince = intent.Since
		}
		row.Late = append(row.Late[max(0, len(row.Late)+1-maxUnacknowledged):], intent.New.Hash)
	})
}

// RecognizeUnacknowledged makes such an upload the base, once the remote has changed and if it has landed.
func (p *Publisher) RecognizeUnacknowledged(v *remote.View, row rows.Open) error {
	if len(row.Late) == 0 || remote.SideOf(v.Remote) == remote.SideOf(v.Base) {
		return nil
	}
	landed, content, err := p.findUnacknowledged(v, row)
	if err != nil {
		return err
	}
	if landed != nil {
		p.Indexer.OweForRemoteChange(p.Remote, v)
		p.Remote.SaveBase(v.Path, p.Remote.ReplacedByPush())
		p.Remote.SetBase(v.Path, landed, content)
		v.Base = landed
	}
	p.Remote.Update(v.Path, func(row *rows.Open) { row.Late, row.LateSince = nil, "" })
	return nil
}

func (p *Publisher) findUnacknowledged(v *remote.View, row rows.Open) (*rows.Entry, []byte, error) {
	switch {
	case v.Remote != nil && slices.Contains(row.Late, v.Remote.Hash):
		content, _, err := p.Remote.OpenRemote(v)
		return v.Remote, content, err
	case v.Remote == nil || !p.Remote.Can.Atomic:
		return nil, nil, nil // only on an atomic remote does a later version build on an earlier one
	case !p.Remote.Listed():
		return nil, nil, journal.ErrOffline
	}
	history, err := p.Remote.HistoryOrNone(backends.HistoryRequest{File: v.Remote.File, Since: row.LateSince})
	for _, file := range slices.Backward(history) {
		entry, content, err := p.Remote.Download(file)
		if errors.Is(err, backends.ErrStale) {
			continue
		}
		if err != nil || slices.Contains(row.Late, entry.Hash) {
			return entry, content, err
		}
	}
	return nil, nil, err
}
