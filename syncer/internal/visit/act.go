package visit

import (
	"bytes"

	"github.com/wikisync/wikisync/backends"
	"github.com/wikisync/wikisync/internal/base/bundlepath"
	"github.com/wikisync/wikisync/internal/base/digest"
	"github.com/wikisync/wikisync/internal/base/stream"
	"github.com/wikisync/wikisync/internal/format/okf"
	"github.com/wikisync/wikisync/syncer/internal/decide"
	"github.com/wikisync/wikisync/syncer/internal/plans"
	"github.com/wikisync/wikisync/syncer/internal/publish"
	"github.com/wikisync/wikisync/syncer/internal/remote"
)

// This file carries out a verdict: it adds an upload to the plan, or queues a write.

func (s *Stage) act(v *remote.View, f decide.Facts, verdict decide.Verdict) error {
	if isNew := v.Base == nil && (verdict == decide.Push || verdict == decide.Pull); isNew && !s.Remote.Joining && s.Tombstones.Names(v.Path) {
		s.Notes.Add(s.Moves.Fork(v, verdict == decide.Pull)...)
	}
	switch verdict {
	case decide.Leave:
		if f.Local.Absent() && okf.MayBeConcept(v.Path) && !s.Indexer.IsReviewed(v.Path) {
			s.Indexer.Owe(s.Remote, v.Path) // it was listed when it was written, and went before it was published
		}
		if v.Local.Mode == backends.Regular && v.Local.Present && s.Remote.Filtered() && bundlepath.IsIndex(v.Path) && !s.Remote.Settings.PullOnly {
			return s.upload(v) // the remote may since have lost a hidden page that it lists
		}
		s.Remote.ClearPending(v.Path)
		return nil
	case decide.Converged:
		content, _, err := s.Remote.OpenRemote(v)
		if err == nil {
			s.noticeSecondBridge(v)
			s.Tree.MarkForFlush(v.Local)
			s.agree(v, content, "replaced on both sides")
		}
		return err
	case decide.Forget:
		s.agree(v, nil, "gone from both sides")
		return nil
	case decide.Push:
		if deleted := v.Base != nil && v.Remote == nil; deleted && s.Remote.Settings.AcceptDeletions && publish.RankOf(v.Path) == publish.Pages {
			s.Remote.SetConflict(v.Path, true)
			return decide.Finding{Reason: decide.EditedAndDeleted}
		}
		return s.upload(v)
	case decide.Pull:
		return s.pull(v)
	case decide.Merge:
		return s.merge(v, f)
	case decide.HoldMissingLocal, decide.HoldEmptied:
		if err := s.Withheld(v); err != nil {
			return err
		}
	}
	if s.Deletions.IsKept(v) {
		return decide.Finding{Reason: decide.SkipKept}
	}
	if verdict == decide.HoldMissingLocal || verdict == decide.HoldMissingRemote {
		return s.Moves.Missing(v.Path, v.Local.Present)
	}
	return decide.Hold(verdict, f)
}

func (s *Stage) agree(v *remote.View, content []byte, reason string) {
	s.Indexer.OweForRemoteChange(s.Remote, v)
	s.Remote.SaveBase(v.Path, reason)
	s.Remote.Agree(v.Path, v.Remote, content)
}

func (s *Stage) upload(v *remote.View) error { return s.uploadAs(v, nil) }

// uploadAs sends merged, if there is any, in place of the folder's file.
func (s *Stage) uploadAs(v *remote.View, merged []byte) error {
	if why, refused := s.Publisher.Memory.Refused[v.Path]; refused {
		return why
	}
	switch can := s.Remote.Can; {
	case v.Local.Mode == backends.Link && !can.Modes:
		return decide.Finding{Reason: decide.SkipLink}
	case v.Local.Dangling && v.Base == nil:
		return decide.Finding{Reason: decide.SkipDangling}
	case v.Local.Hash == digest.Of(nil) && !can.EmptyFiles:
		return decide.Finding{Reason: decide.SkipEmpty}
	case v.Base == nil && v.Remote == nil && plans.IsOwnFile(s.Tree, v.Local, s.BundleID):
		return decide.Finding{Reason: decide.SkipPlan}
	case bundlepath.IsRecord(v.Path) && !s.Tombstones.IsValid(v.Path):
		return nil // it has been named as faulty
	case s.Deletions.IsForOtherRemotes(v.Path):
		s.Remote.ClearPending(v.Path)
		return nil
	}
	if err := s.Withheld(v); err != nil {
		return err
	}
	upload := &publish.Upload{Path: v.Path, Local: v.Local, Mode: s.Remote.LocalSide(v.Local, v.Base).Mode, Old: v.Remote, Content: merged, PutBack: merged != nil}
	if err := s.turnedDown(v, upload); err != nil {
		return err
	}
	if bundlepath.IsRecord(v.Path) {
		record, _ := s.Tombstones.Load(v.Path) // it is valid
		upload.Revokes = len(record.Revokes) > 0 && len(record.Deletes) == 0
	}
	news, err := s.Lens().CutDown(upload)
	if news {
		s.Uploads[v.Path] = upload
	} else if err == nil && remote.SideOf(v.Remote) == remote.SideOf(v.Base) {
		s.Remote.ClearPending(v.Path)
	}
	return err
}

// Withheld returns the skip of a local change that git would not add.
func (s *Stage) Withheld(v *remote.View) error {
	reason := s.Remotes.Withheld(v.Path)
	if reason == "" && v.Local.Present {
		reason = s.Tree.Untracked(v.Path)
	}
	if reason != "" {
		return decide.Finding{Reason: decide.SkipWithheld, Detail: reason}
	}
	// Somebody has stopped tracking it, which a clone's index may not show yet.
	if v.Base != nil && v.Remote == nil && s.Tree.Ignores(v.Path) {
		return decide.Finding{Reason: decide.SkipUntracked}
	}
	return nil
}

func (s *Stage) pull(v *remote.View) error {
	// A dry run says what a record that it has not pulled would delete.
	previews := s.DryRun && bundlepath.IsRecord(v.Path) && !s.Remote.Settings.PushOnly
	if !s.Pulls() {
		if s.postponePull(v); !previews {
			return nil
		}
	}
	content, large, err := s.Remote.OpenRemote(v)
	if err == nil && large == nil {
		content, err = s.Lens().Incoming(v)
	}
	if err == nil && previews {
		return s.Tombstones.Learn(v.Path, content)
	} else if err == nil {
		s.Deletions.RecallDeletion(v)
		s.keepApartFromOthers(v, content)
		s.takeIn(v, content, large, v.Remote.File.Mode, decide.Pulled)
	}
	return err
}

// keepApartFromOthers makes a new page a conflict with an unlike one that the folder has lost at that path, and another remote keeps. It would pass for an edit of that.
func (s *Stage) keepApartFromOthers(v *remote.View, content []byte) {
	if v.Base != nil || v.Local.Present || publish.RankOf(v.Path) != publish.Pages || len(s.Tombstones.Active(v.Path)) > 0 {
		return
	}
	for _, on := range s.Remotes.All {
		if on.HasBase(v.Path) && on.Current(v.Path) != nil {
			base, _ := on.StoredBase(v.Path)
			// A short page that returns after a move or an undo is not known by its words.
			theirs := decide.PhrasesOf(base)
			if mayBeBack := theirs.IsShort() && s.Tombstones.Names(v.Path); !mayBeBack && !decide.Resembles(theirs, decide.PhrasesOf(content)) {
				on.DropBase(v.Path, "replaced by another page on "+s.Remote.Name)
			}
		}
	}
}

// areBinary reports whether both sides are large and binary, and so conflict without being loaded.
func (s *Stage) areBinary(v *remote.View, f decide.Facts) (bool, error) {
	ours := s.Tree.Large(v.Local)
	if ours == nil || !f.AllDiffer() || !ours.IsBinary() {
		return false, nil
	}
	_, theirs, err := s.Remote.OpenRemote(v)
	return theirs != nil && theirs.IsBinary(), err
}

func (s *Stage) merge(v *remote.View, f decide.Facts) error {
	if binary, err := s.areBinary(v, f); err != nil {
		return err
	} else if binary {
		return s.clash(v, f, "")
	}
	theirs, err := s.Remote.RemoteContent(v)
	if err != nil {
		return err
	}
	ours, err := s.Tree.Read(v.Local)
	if err != nil {
		return err
	}
	base, err := s.Remote.ContentIfKnown(v.Base)
	if err != nil {
		return err
	}
	file := s.Remotes.File(v.Path)
	// An ignored file that has never synced is private, and a merge would publish it.
	private := v.Base == nil && s.Remote.Ignores(v.Local)
	if v.Base == nil && !private {
		if same, err := s.Remote.AdoptSpelling(v, ours); err != nil {
			return err
		} else if same {
			return s.act(v, f, decide.Converged)
		}
	}
	file.Unmergeable = private || s.Tree.NeverMerges(v.Path)
	merged, ok := file.MergeSides(f, base, ours, theirs)
	if lens := s.Lens(); lens.Cuts(v.Path, ours) && lens.Cuts(v.Path, theirs) && !file.Unmergeable {
		merged, ok = lens.Merge(file, base, ours, theirs)
	}
	// A remote that is only pushed to gives nothing to a merge, and its edit is not replaced unseen.
	pushOnly := s.Remote.Settings.PushOnly
	if strays := pushOnly && !bytes.Equal(merged, ours); ok && strays && s.mergesOnRemote(v, file, ours) {
		return s.keepStrayEntries(v, merged, theirs)
	} else if !ok || strays {
		return s.failedMerge(v, f, base, file.Clash(base, ours, theirs))
	}
	if s.Remote.SetConflict(v.Path, false); pushOnly {
		return s.uploadOver(v)
	} else if !s.Pulls() {
		s.Outcome.Pending.Add(v.Path, decide.Merged)
		return nil
	}
	if bundlepath.IsIndex(v.Path) {
		s.Indexer.Owe(s.Remote, v.Path)
	}
	if bytes.Equal(merged, ours) && f.MergedMode() == f.Local.Mode {
		s.Tree.MarkForFlush(v.Local)
		s.Changes.Add(s.Remote.Name, v.Path, decide.Merged)
		return s.uploadOver(v)
	}
	s.Remote.StoreCurrent(v) // the base to come, should the run die between the write and the ledger
	s.takeIn(v, merged, nil, f.MergedMode(), decide.Merged)
	return nil
}

func (s *Stage) conflict(v *remote.View, detail string) error {
	switch {
	case v.Base == nil && s.AdoptRemote:
		return s.pull(v)
	case v.Base == nil && s.AdoptLocal:
		return s.uploadOver(v)
	case s.Adopts():
		s.Notes.Add("--adopt settles only files with no common history; settle the others with wikisync resolve")
	}
	s.Remote.StoreCurrent(v)
	s.Remote.SetConflict(v.Path, true)
	return s.conflictFinding(v, detail)
}

func (s *Stage) conflictFinding(v *remote.View, detail string) error {
	reason := decide.Conflict
	if v.Base == nil {
		reason = decide.NoAncestor
	}
	if s.Remote.Settings.PushOnly {
		return decide.Finding{Reason: reason, Detail: "nothing is merged in from a remote with direction=push"}
	}
	return decide.Finding{Reason: reason, Detail: detail}
}

// uploadOver publishes a local file that already has all that it needs of the remote's.
func (s *Stage) uploadOver(v *remote.View) error {
	s.Remote.SetBase(v.Path, v.Remote, v.Downloaded)
	v.Base = v.Remote
	return s.upload(v)
}

// takeIn queues the write after which the folder has taken in the remote's side.
func (s *Stage) takeIn(v *remote.View, content []byte, large *stream.Content, mode backends.Mode, action decide.Action) {
	s.Indexer.OweForRemoteChange(s.Remote, v)
	s.Indexer.OweForPulledIndex(s.Remote, v.Path, content)
	if rest := s.Indexer.WithoutDoubles(s.Remote, v.Path, content); len(rest) < len(content) {
		s.Remote.StoreCurrent(v)
		content, action = rest, decide.Merged // so that this pass publishes it
	}
	w := s.Remote.Incoming(v, s.Indexer.KeepEntries(v.Path, content, s.Brake.Arriving), mode, action)
	w.Large = large
	s.writes, s.writeBytes = append(s.writes, w), s.writeBytes+w.Size()
}

// postponePull notes a change of the remote's that this pass does not take in. A one-way request leaves it
// pending. A one-way remote never gives it, so it is a stray: named as skipped, and left as it is.
func (s *Stage) postponePull(v *remote.View) {
	switch {
	case !s.Remote.Settings.PushOnly:
		s.Outcome.Pending.Add(v.Path, decide.Pulled)
	case v.Local.Present:
		s.Outcome.Find(v.Path, decide.Finding{Reason: decide.SkipRemoteEdit})
	default:
		s.Outcome.Find(v.Path, decide.Finding{Reason: decide.SkipRemoteFile})
	}
}

// mergesOnRemote reports whether a file that both sides have changed is a listing, whose merge a push-only remote can be sent.
func (s *Stage) mergesOnRemote(v *remote.View, file decide.File, ours []byte) bool {
	return file.IsListing(ours) && !s.Proposes() && (v.Base != nil || !s.Adopts())
}

// keepStrayEntries sends the folder's changes to a listing along with the remote's, which the
// folder does not take. Once the remote has both, the folder's file is the base, and the rest a stray.
func (s *Stage) keepStrayEntries(v *remote.View, merged, theirs []byte) error {
	s.Remote.SetConflict(v.Path, false)
	s.Remote.StoreCurrent(v)
	if lens := s.Lens(); lens.Cuts(v.Path, merged) {
		merged = lens.Outgoing(v.Path, merged, theirs)
	}
	if !bytes.Equal(merged, theirs) {
		return s.uploadAs(v, merged)
	}
	s.Remote.BaseOnLocal(v.Path)
	s.postponePull(v)
	return nil
}
