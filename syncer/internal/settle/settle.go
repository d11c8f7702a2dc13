// Package settle reads the sides of a path that is in dispute, and carries out a person's choice between them.
package settle

import (
	"github.com/wikisync/wikisync/backends"
	"github.com/wikisync/wikisync/internal/base/bundlepath"
	"github.com/wikisync/wikisync/internal/base/digest"
	"github.com/wikisync/wikisync/internal/base/fault"
	"github.com/wikisync/wikisync/internal/base/revision"
	"github.com/wikisync/wikisync/internal/format/deletion"
	"github.com/wikisync/wikisync/internal/format/diff3"
	"github.com/wikisync/wikisync/internal/format/settled"
	"github.com/wikisync/wikisync/internal/store/rows"
	"github.com/wikisync/wikisync/syncer/internal/brake"
	"github.com/wikisync/wikisync/syncer/internal/decide"
	"github.com/wikisync/wikisync/syncer/internal/draft"
	"github.com/wikisync/wikisync/syncer/internal/local"
	"github.com/wikisync/wikisync/syncer/internal/remote"
	"github.com/wikisync/wikisync/syncer/internal/review"
	"github.com/wikisync/wikisync/syncer/internal/tombstone"
	"github.com/wikisync/wikisync/syncer/internal/wording"
)

// Stage works on what a survey found with one remote.
type Stage struct {
	*draft.Plan
	Review *review.Stage
	// Held settles an emptied file the same way, and Hint is the next step that the report gave. Only Settle needs them.
	Held brake.Choice
	Hint string
}

// Sides are the texts of one path. A side that has no file is nil.
type Sides struct{ Base, Local, Remote []byte }

// Choice is a syncer.Resolution.
type Choice struct {
	Path string
	// Local or Remote takes that side. With neither, Content is the file's new content.
	Local, Remote     bool
	Content           []byte
	IfLocal, IfRemote string
}

func (c Choice) takesSide() bool { return c.Local || c.Remote }

// check refuses a resolution of other sides than these, an unsound text, and an agent's of anything but a conflict.
func (c Choice) check(sides Sides, held decide.Reason, byAgent bool) error {
	seen := func(hash string, content []byte) bool { return hash == "" || hash == digest.Of(content).String() }
	switch {
	case !seen(c.IfLocal, sides.Local) || !seen(c.IfRemote, sides.Remote):
		return fault.New(fault.Refused, "%s has changed since it was shown", c.Path).WithHint("look at it again with wikisync diff %s", bundlepath.ShellWord(c.Path))
	case byAgent && !held.IsConflict() && held != decide.Contested:
		return fault.New(fault.Refused, "%s is held for a person to settle", c.Path).WithHint("see wikisync status")
	case !c.takesSide():
		return settled.Check(c.Path, c.Content, sides.Local, sides.Remote)
	}
	return nil
}

// Sides reads the texts of an unsettled path.
func (s Stage) Sides(path string) (d Sides, err error) {
	v := s.Remote.View(path)
	if v.Local.Present {
		if d.Local, err = s.Tree.Read(v.Local); err != nil {
			return d, err
		}
	}
	if rescued := s.Rescues.Of(path); len(rescued) > 0 {
		d.Base, d.Remote = rescued[0].Base, rescued[0].Edit
		return d, nil
	}
	if s.Outcome.Held[path].Reason == decide.Contested {
		d.Base, d.Remote = s.Review.Dispute(path)
		return d, nil
	}
	if d.Base, err = s.Remote.ContentIfKnown(v.Base); err != nil || v.Remote == nil {
		return d, err
	}
	if err = s.Remote.Identify(v); err == nil {
		d.Remote, err = s.Remote.RemoteContent(v)
	}
	return d, err
}

// Settle carries out a choice in the folder and the ledger. The next run publishes the result.
func (s Stage) Settle(choice Choice) error {
	path := choice.Path
	if s.takesSideOfLarge(choice) {
		return wording.AsFault(path, s.settleLarge(choice))
	}
	sides, err := s.Sides(path)
	if err != nil {
		return wording.AsFault(path, err)
	}
	held, byAgent := s.Outcome.Held[path], revision.IsAgent(s.Context)
	if err := choice.check(sides, held.Reason, byAgent); err != nil {
		return err
	}
	if held.Reason.IsOfReview() {
		return s.settleProposal(choice, sides.Remote)
	}
	if held.Reason == decide.Destructive && choice.Local {
		s.Publisher.Allow(path)
	}
	if held.Reason == decide.Emptied && choice.takesSide() {
		return s.Held.Take(remote.Surveyed{State: s.Remote, Outcome: s.Outcome}, []string{path})
	} else if held.Brake.There {
		s.Remote.SaveBase(path, local.ByResolution) // it may be all that has the text
	}
	entry, current := s.Tree.Look(path), s.Remote.Current(path)
	if choice.Remote && held.Reason == decide.EditedAndDeleted {
		return s.acceptDeletion(path)
	}
	content, mode := choice.Content, entry.Mode
	switch {
	case choice.Local:
		content = sides.Local
	case choice.Remote:
		if content = sides.Remote; current != nil && s.Remote.Can.Modes {
			mode = current.File.Mode
		}
	case mode == backends.Link:
		mode = backends.Regular
	}
	if int64(len(content)) > s.Tree.MaxFileSize() {
		return fault.New(fault.Usage, "the new content of %s is over the size limit", path).WithHint("raise --max-file-size, or shorten it")
	}
	if len(content) == 0 && !s.Remote.Can.EmptyFiles {
		return wording.CannotStoreEmpty(s.Remote.Name, path)
	}
	result := verdict{Choice: choice, hash: digest.Of(content), theirs: current, theirText: sides.Remote, rescued: s.Rescues.Of(path)}
	if len(result.rescued) > 0 {
		result.theirs = &rows.Entry{Hash: digest.Of(sides.Remote)}
	}
	if result.hash != entry.Hash || mode != entry.Mode {
		result.write = local.Replace(entry, content, local.ByResolution)
		result.write.Mode = mode
	}
	// The brake counts what an agent cuts, as it would in an update.
	result.mayBrake = byAgent && (decide.LostText(sides.Remote, content) || decide.LostText(sides.Base, content))
	return s.carryOut(result)
}

// verdict is a Choice, worked out.
type verdict struct {
	Choice
	// write is nil if the folder already has the content with that hash.
	write *local.Write
	hash  digest.Hash
	// theirs is the other side, which becomes the base unless it was rescued.
	theirs    *rows.Entry
	theirText []byte
	// rescued is read before the write, which may displace an edit that the person has not seen.
	rescued  []rows.Rescue
	mayBrake bool
}

func (s Stage) carryOut(v verdict) error {
	s.Indexer.Owe(s.Remote, v.Path)
	if v.write != nil {
		if err := s.All(v.write); err != nil {
			return err
		}
	} else if !v.Remote {
		s.History.Kept(s.Remote, v.Path, v.theirs)
	}
	if s.Tree.MarkForFlush(s.Tree.Look(v.Path)); len(v.rescued) > 0 {
		s.Rescues.Drop(v.Path, v.rescued[0].Edit)
	} else {
		s.Remote.SetBase(v.Path, v.theirs, v.theirText)
	}
	if s.Remote.SetConflict(v.Path, false); !v.mayBrake {
		s.Remotes.Approve(v.Path, v.hash)
	}
	s.Changes.Add(s.Remote.Name, v.Path, decide.Resolved)
	return nil
}

// acceptDeletion writes the record by which the next run removes an edited file that a remote has deleted.
func (s Stage) acceptDeletion(path string) error {
	_, writes, err := s.Tombstones.Observed(tombstone.AcceptedFrom(s.Remote.Name), []deletion.Move{{From: path}}, s.Remote, s.Journal, s.Remotes)
	if err != nil {
		return err
	}
	s.Remote.SetConflict(path, false)
	s.Changes.Add(s.Remote.Name, path, decide.Resolved)
	return s.All(writes...)
}

// settleProposal settles a path that was rejected, or that clashes with the review branch. theirs is the other side.
func (s Stage) settleProposal(choice Choice, theirs []byte) error {
	path, content := choice.Path, choice.Content
	finding, entry := s.Outcome.Held[path], s.Tree.Look(path)
	if choice.Remote {
		content = theirs
	}
	switch {
	case choice.Local:
	case content == nil || !entry.Present || finding.Reason == decide.DeclinedPlan:
		return fault.New(fault.Refused, "%s has no other text that can be taken", path).WithHint("%s", s.Hint)
	case !choice.takesSide() && diff3.HasMarkers(content):
		return fault.New(fault.Refused, "the new content of %s still has conflict markers", path).WithHint("take them out, then run the command again")
	default:
		s.Indexer.OweForEdit(path)
		if err := s.All(local.Replace(entry, content, local.ByResolution)); err != nil {
			return err
		}
	}
	// A rejected file that has changed is no longer held, and its listings are dealt with as after an edit.
	if choice.Local || finding.Reason == decide.Contested {
		s.Review.Reopen(path)
	}
	s.Changes.Add(s.Remote.Name, path, decide.Resolved)
	return nil
}

// takesSideOfLarge reports whether a person picks a side of a plain conflict, of which no text need be compared.
func (s Stage) takesSideOfLarge(choice Choice) bool {
	path := choice.Path
	reason, bySight := s.Outcome.Held[path].Reason, choice.IfLocal+choice.IfRemote != ""
	plain := reason == decide.Conflict || reason == decide.NoAncestor
	return plain && choice.takesSide() && !bySight && !revision.IsAgent(s.Context) && s.Tree.Opaque(s.Tree.Look(path)) != nil
}

func (s Stage) settleLarge(choice Choice) error {
	v := s.Remote.View(choice.Path)
	result := verdict{Choice: choice, hash: v.Local.Hash}
	if choice.Remote {
		content, large, err := s.Remote.OpenRemote(v)
		if err != nil {
			return err
		}
		result.write, result.hash = local.Replace(v.Local, content, local.ByResolution), v.Remote.Hash
		if result.write.Large = large; s.Remote.Can.Modes {
			result.write.Mode = v.Remote.File.Mode
		}
	}
	result.theirs, result.theirText = v.Remote, v.Downloaded
	return s.carryOut(result)
}
