// Package visit takes each path of a pass down the line: observe, decide, merge, install.
// It makes the writes to the folder, and leaves the uploads and findings in the plan.
package visit

import (
	"cmp"
	"slices"

	"github.com/wikisync/wikisync/backends"
	"github.com/wikisync/wikisync/internal/base/bundlepath"
	"github.com/wikisync/wikisync/internal/base/digest"
	"github.com/wikisync/wikisync/internal/format/deletion"
	"github.com/wikisync/wikisync/internal/store/rows"
	"github.com/wikisync/wikisync/internal/store/table"
	"github.com/wikisync/wikisync/syncer/internal/decide"
	"github.com/wikisync/wikisync/syncer/internal/draft"
	"github.com/wikisync/wikisync/syncer/internal/journal"
	"github.com/wikisync/wikisync/syncer/internal/local"
	"github.com/wikisync/wikisync/syncer/internal/moves"
	"github.com/wikisync/wikisync/syncer/internal/publish"
	"github.com/wikisync/wikisync/syncer/internal/remote"
	"github.com/wikisync/wikisync/syncer/internal/rescue"
	"github.com/wikisync/wikisync/syncer/internal/tombstone"
)

// Stage works on one remote during one pass.
type Stage struct {
	*draft.Plan
	// Moves goes by what has been noted of moves, and by no record that is due.
	Moves *moves.Stage
	// BundleID marks the folder's own plans and records.
	BundleID string
	// Clashes has what the open conflicts depend on.
	Clashes table.Table[[]byte]

	// writes wait to be installed as one chunk.
	writes     []*local.Write
	writeBytes int
	// skipped are the uploads that the remote had no place for when they were last offered.
	skipped []*publish.Upload
	// origins is that of Tombstones, once it has been needed.
	origins map[string]string
}

// VisitByRank visits paths of every rank, in the order in which they are published.
func (s *Stage) VisitByRank(paths []string) error {
	return cmp.Or(s.VisitAll(paths, publish.Rules), s.VisitAll(paths, publish.Pages), s.VisitAll(paths, publish.Listings))
}

// VisitAll visits the paths of one rank, and installs their writes a chunk at a time.
func (s *Stage) VisitAll(paths []string, rank publish.Rank) error {
	pulled := func(path string) bool { return s.Pulls() && publish.RankOf(path) == rank }
	return s.Remote.ReadingAhead(paths, pulled, func() error { return s.visitAll(paths, rank) })
}

func (s *Stage) visitAll(paths []string, rank publish.Rank) error {
	chunkFiles := journal.ChunkFiles
	if s.Remote.Meter() != nil {
		chunkFiles = backends.MeteredBatch
	}
	for _, path := range paths {
		if publish.RankOf(path) != rank {
			continue
		}
		err := s.Isolate(path, s.Visit(path))
		if full := len(s.writes) >= chunkFiles || s.writeBytes >= journal.ChunkBytes; full && err == nil {
			err = s.installChunk()
		}
		if err = cmp.Or(err, s.Checkpoint()); err != nil {
			_ = s.installChunk() // what was downloaded need not be downloaded again
			return err
		}
	}
	return s.installChunk()
}

func (s *Stage) installChunk() error {
	writes := s.writes
	s.writes, s.writeBytes = nil, 0
	if err := s.Write(writes...); err != nil {
		return err
	}
	for _, w := range writes {
		s.Remote.Release(w.Old.Path)
	}
	return s.Revisit(writes)
}

// Revisit visits what has been written here, other than a pull: it is now an ordinary local change.
func (s *Stage) Revisit(writes []*local.Write) error {
	for _, w := range writes {
		if w.Err == nil && w.Action != decide.Pulled {
			delete(s.Uploads, w.Old.Path)
			if err := s.Isolate(w.Old.Path, s.Visit(w.Old.Path)); err != nil {
				return err
			}
		}
	}
	return nil
}

// Visit decides about one path. The path stays pending unless that settles it.
func (s *Stage) Visit(path string) error {
	row := s.Remote.KeepPending(path)
	v, err := s.Observe(path, row)
	if v == nil {
		return err
	}
	if done, err := s.visitRecord(v); done {
		return err
	}
	s.History.Notice(v.Local)
	facts := s.factsOf(v)
	if row.Conflict && decide.Classify(facts) == decide.Merge && !s.Brake.Remembers(path) {
		if detail, known := s.knownClash(v, row.Approved); known {
			s.Advance()
			s.Remote.Release(path)
			return s.conflictFinding(v, detail)
		}
	}
	if facts, err = s.withEmptied(v, row, facts); err != nil {
		return err
	}
	verdict := decide.Classify(facts)
	if row.Conflict && verdict != decide.Merge {
		s.Remote.SetConflict(path, false)
	}
	if v.Remote != nil && facts.Remote == facts.Base {
		s.Remote.RenewBase(v)
	}
	if stop, err := s.Brake.Screen(v, facts, verdict); stop {
		return err
	}
	if verdict != decide.Push {
		s.Advance()
	}
	queued := len(s.writes)
	if err = s.act(v, facts, verdict); len(s.writes) == queued && s.Uploads[path] == nil {
		s.Remote.Release(path)
	}
	return err
}

// Observe returns the sides of a path, or nil if it cannot or need not be decided.
func (s *Stage) Observe(path string, row rows.Open) (*remote.View, error) {
	switch {
	case s.SetsAside(path) || s.Blocked.Covers(path) || s.Deletions.Deleting[path] || s.PutOff[path]:
		return nil, nil
	case row.Entry != nil && row.Entry.File.Problem != nil:
		s.Blocked[path] = true
		return nil, row.Entry.File.Problem
	case row.Entry == nil && !s.Remote.HasBase(path) && bundlepath.Check(path) != nil && !s.Tree.Has(path):
		s.Remote.ClearPending(path) // an impossible name that has gone from the remote
		return nil, nil
	}
	v := &remote.View{Path: path, Local: s.Tree.Look(path), Base: s.Remote.Base(path), Remote: row.Entry}
	if stop, err := s.screen(v); stop {
		return nil, err
	}
	// A wiki has no history to show that a rollback's unanswered upload landed, but its undo does.
	if slices.Contains(row.Late, v.Local.Hash) && s.Tombstones.LastUndid(path, v.Local.Hash) {
		s.Remote.BaseOnLocal(path)
		v.Base = s.Remote.Base(path)
	}
	err := s.Remote.Identify(v)
	if err == nil {
		err = s.Publisher.RecognizeUnacknowledged(v, row)
	}
	if err == nil && !s.Adopts() && s.Remote.IsClone && !s.History.WroteLast(path, v.Local.Hash) {
		var putBack bool
		if putBack, err = s.Remote.NoticeRewind(v, row); putBack {
			s.Notes.Add("files that git had put back to the clone's older commit were not taken for edits; " +
				"to publish such a text, use wikisync restore PATH --version ID")
		}
	}
	if err != nil {
		return nil, err
	}
	return v, nil
}

// screen stops the paths for which the remote need not be read.
func (s *Stage) screen(v *remote.View) (stop bool, err error) {
	onlyRemote := v.Base == nil && !v.Local.Present && v.Remote != nil
	switch {
	case v.Base == nil && v.Remote == nil && s.Remote.Ignores(v.Local):
		s.Remote.ClearPending(v.Path)
	case v.Local.Problem != nil:
		s.Blocked[v.Local.Problem.Path] = v.Local.Problem.Kind != backends.Skipped
		return true, v.Local.Problem
	case s.Rescues.Has(v.Path):
		if s.Rescues.Clashes(v.Path) {
			return true, decide.Finding{Reason: decide.RaceConflict, Detail: s.Rescues.Of(v.Path)[0].From}
		}
		s.Outcome.Pending.Add(v.Path, decide.Merged)
	case s.Publisher.IsOpen(v.Path):
		s.Outcome.Pending.Add(v.Path, decide.Pushed)
	case v.Local.Obstacle != "" && v.Remote != nil && remote.SideOf(v.Remote) != remote.SideOf(v.Base) && !s.Deletions.HasMovedAway(v):
		s.Blocked[v.Local.Obstacle] = true
		s.Outcome.Find(v.Local.Obstacle, decide.Finding{Reason: decide.NameTaken, Detail: v.Path})
	case onlyRemote && !s.downloadsNew(v.Path):
		s.postponePull(v)
	default:
		return false, nil
	}
	return true, nil
}

// downloadsNew reports whether this pass reads a new remote file. A dry run reads what bears on deletions.
func (s *Stage) downloadsNew(path string) bool {
	if s.Remote.Settings.PushOnly {
		return bundlepath.IsRecord(path)
	}
	if s.DryRun {
		return bundlepath.IsRecord(path) || s.Tombstones.Names(path)
	}
	return s.Pulls()
}

func (s *Stage) factsOf(v *remote.View) decide.Facts {
	f := decide.Facts{Local: s.Remote.LocalSide(v.Local, v.Base), Remote: remote.SideOf(v.Remote), Base: remote.SideOf(v.Base)}
	f.LocalDeleted, f.RemoteDeleted = s.Tombstones.DeletedCopies(v)
	f.RemoteDeleted = f.RemoteDeleted && s.Tombstones.Source(v.Path) != s.Remote.Name // who deleted it there may bring it back
	return f
}

// withEmptied adds the facts for which the folder's file must be read.
func (s *Stage) withEmptied(v *remote.View, row rows.Open, f decide.Facts) (decide.Facts, error) {
	edited := !f.Local.Absent() && !f.Base.Absent() && f.Local.Hash != f.Base.Hash
	// An empty page that is meant still yields to a text that the remote has got since.
	meant := row.Approved == f.Local.Hash && (f.Remote == f.Base || f.Remote.Absent() || remote.IsListingName(v.Path))
	// A concept is neither blank nor a log, so it need not be read again.
	if !edited || f.Local == f.Remote || meant || v.Local.Concept {
		return f, nil
	}
	if large := s.Tree.Large(v.Local); large != nil && large.SaysSomething() {
		return f, nil
	}
	content, err := s.Tree.Read(v.Local)
	namedLog := bundlepath.IsLog(v.Path)
	if mayBeEmptied := namedLog || decide.IsBlank(content); err != nil || !mayBeEmptied {
		return f, err
	}
	base, err := s.Remote.ContentIfKnown(v.Base)
	file := s.Remotes.File(v.Path)
	if f.IsLog, f.Emptied = file.IsLog(base), file.Emptied(base, content); base == nil {
		f.Emptied = decide.IsBlank(content)
	}
	return f, err
}

// SetsAside takes a path that is out of sight off the pass. An edit that cannot be merged into it still needs a person.
func (s *Stage) SetsAside(path string) bool {
	hidden := s.Remote.LeavesOut(path) && !s.Rescues.Has(path)
	if hidden {
		s.Remote.SetAside(path)
	}
	return hidden
}

// visitRecord deals with a record of which the two sides have, or are to have, different parts.
func (s *Stage) visitRecord(v *remote.View) (done bool, err error) {
	if !bundlepath.IsRecord(v.Path) || v.Remote == nil || v.Local.Hash == v.Remote.Hash {
		return false, nil
	}
	theirs, err := s.Remote.RemoteContent(v)
	if err != nil {
		return true, err
	}
	record, _ := deletion.ParseRecord(v.Path, theirs) // a faulty one is named once it is in the folder
	by := tombstone.Withdrawer(record)
	if own := by == s.BundleID; by != "" && !v.Local.Present && (own || len(s.Remotes.All) > 1) {
		s.Remote.SetBase(v.Path, nil, nil)
		if s.Remote.SetAside(v.Path); !own || s.DryRun {
			return true, nil
		}
		return true, s.WriteRecords(s.Tombstones.Readmission(s.Actor, record, s.Remote))
	}
	switch content, joined := s.Lens().RecordInSight(v, theirs); {
	case content == nil && (v.Base == nil || v.Local.Present):
		s.Remote.SetAside(v.Path)
	case !joined:
		return false, nil
	case digest.Of(content) == v.Local.Hash:
		s.Remote.Agree(v.Path, v.Remote, theirs)
	default:
		return true, s.pull(v)
	}
	return true, nil
}

// WriteRecords writes deletion records to the folder, and adds them to the plan.
func (s *Stage) WriteRecords(writes []*local.Write) error {
	if len(writes) == 0 {
		return nil
	}
	if err := s.All(writes...); err != nil {
		return err
	}
	return s.Revisit(writes)
}

// RescueAll brings back the edits of path that lost a race.
func (s *Stage) RescueAll(path string) error {
	for _, edit := range s.Rescues.Of(path) {
		if err := s.Isolate(path, s.rescue(path, edit)); err != nil {
			return err
		}
	}
	return nil
}

func (s *Stage) rescue(path string, edit rows.Rescue) error {
	if !s.Tree.Look(path).Writable() || s.Publisher.IsOpen(path) {
		return nil
	}
	if to := s.movedWith(path, edit); to != "" {
		s.Rescues.Drop(path, edit.Edit)
		s.Rescues.Add(to, rows.Rescue{Base: edit.Base, Edit: edit.Edit, Local: edit.Local, From: path})
		s.Remote.KeepPending(to)
		return s.RescueAll(to)
	}
	write, clash, err := s.Rescues.Merge(path, edit)
	if write != nil {
		if err = s.Write(write); err == nil && write.Err == nil {
			s.Rescues.Drop(path, edit.Edit)
		}
	} else if clash && s.Uploads[path] == nil {
		var over *rows.Entry
		if over, err = rescue.PutBackOver(s.Remote, path, edit); over != nil {
			s.Uploads[path] = &publish.Upload{Path: path, Old: over, Content: edit.Edit, PutBack: true}
		}
	}
	return err
}

// movedWith returns where a record has taken the page of an edit that was made here, or "". Back
// at the old path the edit would lose its base, and then be carried over whatever the page has gained since.
func (s *Stage) movedWith(path string, edit rows.Rescue) string {
	if !edit.Local || edit.From != "" || s.Tree.Look(path).Present {
		return ""
	}
	to, _ := s.Tombstones.MovedTo(path)
	if to == "" {
		return ""
	}
	if page, err := s.Tree.Content(to); err != nil || !decide.Resembles(decide.PhrasesOf(edit.Base), decide.PhrasesOf(page)) {
		return ""
	}
	return to
}
