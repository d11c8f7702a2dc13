// Package publish sends a pass's changes to a remote, and finds out what became
// of each. An upload is noted before it is sent, and stays open until it is known
// whether it landed and what it replaced. It owns each remote's Pushes and Refusals.
package publish

import (
	"cmp"
	"errors"
	"io"
	"slices"
	"strings"
	"sync"

	"github.com/wikisync/wikisync/backends"
	"github.com/wikisync/wikisync/internal/base/bundlepath"
	"github.com/wikisync/wikisync/internal/base/digest"
	"github.com/wikisync/wikisync/internal/base/stream"
	"github.com/wikisync/wikisync/internal/format/deletion"
	"github.com/wikisync/wikisync/internal/format/gitattr"
	"github.com/wikisync/wikisync/internal/store/folder"
	"github.com/wikisync/wikisync/internal/store/rows"
	"github.com/wikisync/wikisync/ledger"
	"github.com/wikisync/wikisync/syncer/internal/decide"
	"github.com/wikisync/wikisync/syncer/internal/history"
	"github.com/wikisync/wikisync/syncer/internal/index"
	"github.com/wikisync/wikisync/syncer/internal/journal"
	"github.com/wikisync/wikisync/syncer/internal/remote"
	"github.com/wikisync/wikisync/syncer/internal/rescue"
)

// Publisher sends to one remote during one run.
type Publisher struct {
	Remote  *remote.State
	Tables  ledger.Remote
	Remotes *remote.Set
	Journal *journal.Journal
	Rescues *rescue.Queue
	Indexer *index.Indexer
	History *history.Book
	Memory  *Memory
	// Fleet is set on the active node of one.
	Fleet Fleet
}

// Upload is one file to publish: a local one or, if Local is nil, Content.
// An index or a log has both if a filter lets only Content through.
type Upload struct {
	Path    string
	Local   *folder.Entry
	Content []byte
	// Old is the remote file to replace.
	Old  *rows.Entry
	Mode backends.Mode
	// PutBack: it holds a teammate's edit that the folder's file lacks: one that an earlier upload replaced, or a stray.
	PutBack bool
	// Revokes: it is a record that does nothing else.
	Revokes bool
}

// Batch is what one pass publishes.
type Batch struct {
	Uploads  []*Upload
	Warrants []deletion.Warrant
	// Needed holds the uploads without which the records must not land: the new paths of moved pages.
	Needed map[string]bool
	// LacksNeeded: one of them cannot be sent, so the records wait.
	LacksNeeded bool
	// Held are the pages whose index entries stay as the remote has them.
	Held    map[string]bool
	Message string
	// Behind: the folder lacks some change of the remote's, so a clone's own commits stay out.
	Behind bool
	// Loaded is called, from any goroutine, as each file is read to be sent.
	Loaded func()
}

// sending is the work of one Publish or Recover.
type sending struct {
	*Publisher
	Batch
	outcome *journal.Outcome
	// loaded has, by path, the uploads that were read ahead.
	loaded map[string][]byte
}

// Publish sends a batch. The Outcome is valid beside an error too.
func (p *Publisher) Publish(batch Batch) (*journal.Outcome, error) {
	s := &sending{Publisher: p, Batch: batch, outcome: journal.NewOutcome()}
	slices.SortFunc(s.Uploads, compareUploads)
	if p.Remote.Can.Atomic {
		return s.outcome, s.sendAtomically()
	}
	deletions, rest := part{warrants: s.Warrants}, []*Upload(nil)
	for _, u := range s.Uploads {
		if bundlepath.IsRecord(u.Path) {
			deletions.uploads = append(deletions.uploads, u)
		} else {
			rest = append(rest, u)
		}
	}
	if !deletions.isEmpty() {
		if err := s.send(deletions); err != nil {
			return s.outcome, err
		}
	}
	size := backends.MeteredBatch
	if p.Remote.KeepsDocuments() { // a page needs the pages that it links to, and its images
		size = max(len(rest), 1)
	}
	for chunk := range slices.Chunk(s.outgoing(rest), size) {
		if err := s.send(part{uploads: chunk}); err != nil {
			return s.outcome, err
		}
	}
	return s.outcome, nil
}

// Postpone says what Publish would send.
func (p *Publisher) Postpone(batch Batch) *journal.Outcome {
	s := &sending{Publisher: p, Batch: batch, outcome: journal.NewOutcome()}
	for _, u := range s.outgoing(batch.Uploads) {
		s.outcome.Pending.Add(u.Path, decide.Pushed)
	}
	for _, warrant := range batch.Warrants {
		s.outcome.Pending.Add(warrant.Path(), decide.Deleted)
	}
	return s.outcome
}

// Outgoing returns a batch's uploads as Publish would send them.
func (p *Publisher) Outgoing(batch Batch) ([]*Upload, *journal.Outcome) {
	s := &sending{Publisher: p, Batch: batch, outcome: journal.NewOutcome()}
	return s.outgoing(batch.Uploads), s.outcome
}

// Rank orders paths, for deciding as for sending.
type Rank int

// Rules come first: deletion records say what a missing file means, and git's files what is
// published. Indexes and logs come last, since they depend on the pages.
const (
	Rules Rank = iota
	Pages
	Listings
)

// RankOf returns the rank of path.
func RankOf(path string) Rank {
	switch {
	case bundlepath.IsRecord(path) || bundlepath.Base(path) == ".gitignore" || bundlepath.Base(path) == gitattr.FileName:
		return Rules
	case bundlepath.IsIndex(path) || bundlepath.IsLog(path):
		return Listings
	}
	return Pages
}

func compareUploads(a, b *Upload) int {
	// A revocation goes before the record that it ends, which others would otherwise carry out meanwhile.
	if a.Revokes != b.Revokes {
		if a.Revokes {
			return -1
		}
		return 1
	}
	// A move list goes before its record, which would otherwise pass for a plain deletion.
	if bundlepath.IsRecord(a.Path) && bundlepath.IsRecord(b.Path) && bundlepath.Dir(a.Path) != bundlepath.Dir(b.Path) {
		return strings.Compare(b.Path, a.Path)
	}
	return cmp.Or(cmp.Compare(RankOf(a.Path), RankOf(b.Path)), strings.Compare(a.Path, b.Path))
}

// part is what is sent in one call.
type part struct {
	uploads  []*Upload
	warrants []deletion.Warrant
}

// sent is what a receipt is matched against, perhaps by a later run.
type sent struct {
	paths map[string]bool
	id    digest.Hash
}

// send publishes one part, having first committed what it is about to do.
func (s *sending) send(part part) error {
	batch, note := backends.Batch{Unsettled: s.Behind}, sent{make(map[string]bool, len(part.uploads)), s.identify(part)}
	if rejection := s.Memory.rejected[note.id]; rejection != nil {
		return rejection
	}
	since := s.Remote.Head().Cursor
	batch.Puts = make([]backends.Put, 0, len(part.uploads))
	var allowed []string
	large := map[string]stream.Content{}
	for _, u := range part.uploads {
		if err := s.saveReplaced(u); err != nil {
			if err = s.outcome.Isolate(u.Path, err); err != nil {
				return err
			}
			continue
		}
		put, intent := s.putFor(u, since)
		batch.Puts, note.paths[u.Path] = append(batch.Puts, put), true
		s.addIfLarge(u, large)
		s.Tables.Pushes.Put(u.Path, intent)
		if s.isAllowed(u.Path) && !u.PutBack {
			allowed = append(allowed, u.Path)
		} else if s.WasSkipped(u.Path) != nil {
			s.Tables.Refusals.Delete(u.Path) // if the answer is lost, it is offered again
		}
		if err := s.Journal.CommitIfDue(); err != nil {
			return err
		}
	}
	batch.Message = Describe(s.Message, batch.Puts, part.warrants)
	batch.Commits = s.Commits(Batch{Uploads: part.uploads, Needed: s.Needed, Message: s.Message}, batch.Puts, part.warrants)
	if err := s.commitIntents(); err != nil {
		return err
	}
	delivery, err := s.Remote.Deliver(note, batch, large, part.warrants, allowed...)
	if RefusesAuthors(batch.Commits, err) {
		batch.Commits = nil
		delivery, err = s.Remote.Deliver(note, batch, large, part.warrants)
	}
	return s.takeAnswer(delivery, err)
}

func (s *sending) putFor(u *Upload, since string) (backends.Put, rows.Push) {
	put := backends.Put{Path: u.Path, Mode: u.Mode}
	intent := rows.Push{New: rows.Entry{File: backends.File{Path: u.Path, Mode: u.Mode}, Hash: u.hash()}, Since: since, PutBack: u.PutBack}
	if u.Old != nil {
		put.Old, intent.Old = &u.Old.File, &u.Old.File
	}
	if u.Local == nil {
		if whole := s.Remotes.Tree.Look(u.Path); whole.Present && !u.PutBack { // of which this is a part
			s.Remotes.Tree.MarkForFlush(whole)
		}
		intent.New.Concept = folder.IsConcept(u.Path, u.Content, u.Mode)
		put.Load = func() ([]byte, error) { return u.Content, nil }
		return put, intent
	}
	s.Remotes.Tree.MarkForFlush(u.Local)
	intent.New.Concept = u.Local.Concept
	put.Load = func() ([]byte, error) {
		s.Loaded()
		if content, ok := s.loaded[u.Path]; ok {
			return content, nil
		}
		return s.Remotes.Tree.Read(u.Local)
	}
	return put, intent
}

// addIfLarge adds an upload to large if it need not be loaded.
func (s *sending) addIfLarge(u *Upload, large map[string]stream.Content) {
	if u.Local == nil {
		return
	}
	if content := s.Remotes.Tree.Large(u.Local); content != nil {
		loaded := sync.OnceFunc(s.Loaded)
		large[u.Path] = stream.Content{Size: content.Size, Hash: content.Hash, Open: func() (io.ReadCloser, error) {
			loaded()
			return content.Open()
		}}
	}
}

func (u *Upload) hash() digest.Hash {
	if u.Local != nil {
		return u.Local.Hash
	}
	return digest.Of(u.Content)
}

// saveReplaced saves remote content that the ledger does not hold. What it does hold is saved when the upload has landed.
func (s *sending) saveReplaced(u *Upload) error {
	if u.Old == nil || u.PutBack || s.Remote.KeepsBase(u.Path) {
		return nil
	}
	return s.Remote.SaveCurrent(&remote.View{Path: u.Path, Remote: u.Old}, s.Remote.ReplacedByPush())
}

// takeAnswer records what a delivery really did. It returns a *backends.Rejection as an error.
func (s *sending) takeAnswer(delivery remote.Delivery, err error) error {
	note, answered := delivery.Sent.(sent)
	if !answered {
		return err
	}
	rejection, rejected := errors.AsType[*backends.Rejection](err)
	stale := errors.Is(err, backends.ErrStale)
	if !rejected && !stale {
		s.Remote.Connection.Unpublished = false
		return cmp.Or(err, s.takeReceipt(delivery.Receipt, note.paths, err == nil))
	}
	for path := range note.paths {
		if s.Tables.Pushes.Delete(path); stale {
			s.outcome.Pending.Add(path, decide.Pushed)
		}
	}
	if rejected {
		s.Memory.rejected[note.id] = rejection
		return err
	}
	s.outcome.Stale, s.outcome.Raced = true, true
	return nil
}

// takeReceipt puts the remote's new state in the ledger whole, with its cursor, before anything that may commit.
func (s *sending) takeReceipt(receipt backends.Receipt, sent map[string]bool, reachable bool) error {
	// That commit is the peak of a large push's memory, so only the paths are kept across it.
	landed := make([]string, 0, len(receipt.Results))
	var removed []string
	defer func() {
		for _, path := range landed {
			s.outcome.Done.Add(path, decide.Pushed)
		}
	}()
	for _, result := range receipt.Results {
		path := result.File.Path
		intent, _ := s.Tables.Pushes.Get(path)
		switch {
		case result.Err != nil:
			s.drop(path, intent)
			if finding, lasting := journal.FindingOf(result.Err); lasting && sent[path] {
				result.Err = s.takeRefusal(path, intent, finding)
			}
			if err := s.outcome.Isolate(path, result.Err); err != nil {
				_ = s.outcome.Isolate(path, folder.Trouble(path, "publish", err))
			}
		case sent[path]:
			// An atomic remote's new state is proof enough, which spares a large push rewriting every intent.
			if intent.New.File = result.File; !s.Remote.Can.Atomic {
				s.Tables.Pushes.Put(path, intent)
			}
			s.Remote.SetCurrent(path, &intent.New)
			landed = append(landed, path)
		default:
			s.Remote.Agree(path, nil, nil)
			s.outcome.Done.Add(path, decide.Deleted)
			s.outcome.Again = s.outcome.Again || len(s.Memory.Refused) > 0 // the file that has gone may have been in their way
			clear(s.Memory.Refused)
			removed = append(removed, path)
		}
	}
	s.reviewListings(removed)
	if heard := reachable || len(receipt.Results) > 0; heard && receipt.Cursor != "" {
		s.Remote.UpdateHead(func(head *rows.Head) { head.Cursor = receipt.Cursor })
	}
	slices.Sort(landed)
	for _, path := range landed {
		if intent, _ := s.Tables.Pushes.Get(path); reachable || intent.Old == nil {
			if s.Remote.Can.Atomic {
				intent.New.File = s.Remote.Current(path).File
			}
			if err := cmp.Or(s.outcome.Isolate(path, s.auditLanded(intent)), s.Journal.CommitIfDue()); err != nil {
				return err
			}
		}
	}
	return nil
}
