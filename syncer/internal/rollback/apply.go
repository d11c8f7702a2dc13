package rollback

import (
	"errors"
	"fmt"
	"io/fs"
	"math"
	"slices"
	"strings"
	"time"

	"github.com/wikisync/wikisync/internal/base/bundlepath"
	"github.com/wikisync/wikisync/internal/base/deed"
	"github.com/wikisync/wikisync/internal/base/fault"
	"github.com/wikisync/wikisync/internal/format/deletion"
	"github.com/wikisync/wikisync/internal/format/okf"
	"github.com/wikisync/wikisync/internal/store/folder"
	"github.com/wikisync/wikisync/syncer/internal/decide"
	"github.com/wikisync/wikisync/syncer/internal/index"
	"github.com/wikisync/wikisync/syncer/internal/install"
	"github.com/wikisync/wikisync/syncer/internal/local"
	"github.com/wikisync/wikisync/syncer/internal/tombstone"
	"github.com/wikisync/wikisync/syncer/internal/wording"
)

// underWay holds the plan that is being carried out. Nothing is changed before it is there, and
// nothing is published until it has gone, so a rollback happens wholly or not at all.
const underWay = bundlepath.StateDir + "/rollback.json"

// Applier changes the folder as a rollback says. The next pass publishes that.
type Applier struct {
	*install.Installer
	Indexer *index.Indexer
}

// Apply carries out a plan that has been checked, and returns what a person should know of that.
func (a Applier) Apply(plan deletion.Plan) (notes []string, err error) {
	if err := a.Tree.WriteState(underWay, plan.Encode()); err != nil {
		return nil, err
	}
	return a.Finish(plan)
}

// Unfinished returns the plan that a run began and did not finish, if there is one.
func (a Applier) Unfinished() (plan deletion.Plan, found bool, err error) {
	content, _, err := a.Tree.Disk().Read(underWay, math.MaxInt32)
	if errors.Is(err, fs.ErrNotExist) {
		return plan, false, nil
	}
	if err == nil {
		plan, err = deletion.ParseOwnPlan(content)
	}
	if err == nil && plan.Rollback == nil {
		err = errors.New("it is no rollback")
	}
	if err != nil {
		return plan, false, fault.New(fault.Damaged, "the rollback that was cut short cannot be finished, since %s cannot be used: %w", underWay, err).
			WithHint("remove that file, run wikisync sync, and roll back what is left with a new plan")
	}
	return plan, true, nil
}

// Finish does what the folder lacks of a plan that has begun. It may be cut short anywhere.
func (a Applier) Finish(plan deletion.Plan) (notes []string, err error) {
	a.Tombstones.ReadNew()
	written, notes, err := a.write(plan)
	if err != nil {
		return notes, err
	}
	record, err := a.record(plan, written)
	if err != nil {
		return notes, err
	}
	listings, err := a.Indexer.Relist(written, nil)
	if err != nil {
		return notes, err
	}
	entry, _ := a.Tombstones.EntryInLog(record, wordEntry(plan, record), a.Remotes) // a log that cannot be read gets none
	listings = append(listings, entry...)
	for _, on := range a.Remotes.All {
		for _, w := range listings {
			on.KeepPending(w.Old.Path) // so that a run for the plan's paths publishes it too
		}
	}
	if err = a.Install("", listings); err == nil {
		err = a.Journal.Commit()
	}
	if err == nil {
		err = a.Tree.Disk().Remove(underWay)
	}
	if err != nil {
		return notes, err
	}
	return notes, a.Tree.Disk().Flush([]string{bundlepath.StateDir})
}

// write returns the paths that now have the plan's content. A file that somebody has changed since the check keeps their edit.
func (a Applier) write(plan deletion.Plan) (written, notes []string, err error) {
	var writes []*local.Write
	for _, entry := range plan.Entries {
		if entry.Put == nil {
			continue
		}
		old := a.Tree.Look(entry.Path)
		switch unwritable := install.CheckWritable(old); {
		case old.Present && old.Hash == entry.Put.Hash && old.Mode == entry.Put.Mode:
			written = append(written, entry.Path)
		case unwritable != nil:
			notes = append(notes, wordNotWritten(entry.Path, unwritable))
		case old.Present != entry.InFolder || old.Present && old.Hash != entry.Hash:
			notes = append(notes, wordNotWritten(entry.Path, folder.ErrChanged))
		default:
			w := local.Replace(old, entry.Put.Content(), "replaced by "+wordPlan(plan))
			w.Mode, w.Action, writes = entry.Put.Mode, decide.Restored, append(writes, w)
		}
		for _, on := range a.Remotes.All {
			a.Indexer.Owe(on, entry.Path)
		}
	}
	if err := a.Install("", writes); err != nil {
		return nil, notes, err
	}
	for _, w := range writes {
		if w.Err == nil {
			written = append(written, w.Old.Path)
		} else {
			notes = append(notes, wordNotWritten(w.Old.Path, w.Err))
			a.Tree.Forget(w.Old.Path)
		}
	}
	for _, path := range written {
		entry := a.Tree.Look(path)
		a.Tree.MarkForFlush(entry) // a run that died may not have
		a.Changes.Add("", path, decide.Restored)
		a.Remotes.Approve(path, entry.Hash)
	}
	a.Reclaim(written, plan.ID)
	return written, notes, nil
}

// record writes the lists and then the record, which deletes what was added and revokes the deletion of what is back.
func (a Applier) record(plan deletion.Plan, written []string) (deletion.Record, error) {
	if path := deletion.RecordPath(plan.ID); a.Tree.Look(path).Present {
		record, err := a.Tombstones.Load(path)
		return record, wording.AsFault(path, err)
	}
	deleting, landed := plan.Deleting(), bundlepath.SetOf(written)
	var unwritten []decide.Phrases
	for _, entry := range plan.Entries {
		if entry.Put != nil && !landed[entry.Path] {
			unwritten = append(unwritten, decide.PhrasesOf(entry.Put.Content()))
		}
	}
	// A page that could not go back to its old path stays at the new one, whether or not the plan calls that a move.
	deleting.Entries = slices.DeleteFunc(deleting.Entries, func(entry deletion.Entry) bool {
		if entry.MovedTo != "" || len(unwritten) == 0 {
			return entry.MovedTo != "" && !landed[entry.MovedTo]
		}
		return firstLike(a.Tree, entry.Path, unwritten) >= 0
	})
	var moves []deletion.Move
	for _, entry := range deleting.Entries {
		if entry.MovedTo != "" {
			moves = append(moves, deletion.Move{From: entry.Path, To: entry.MovedTo})
		}
	}
	record, err := tombstone.RecordOf(deleting, a.Actor, index.Above(deleting.Paths()), a.Journal, a.Remotes)
	if err != nil {
		return record, err
	}
	record = record.Revoking(a.Tombstones.Holding(written))
	own := a.Tombstones.Own(record)
	a.Tombstones.KeepReason(plan)
	if err := a.All(append(a.Tombstones.MoveList(plan.ID, deletion.Planned, moves), a.Tombstones.RollbackList(deletion.ListOf(plan)))...); err != nil {
		return record, err
	}
	return record, a.All(own)
}

func wordPlan(plan deletion.Plan) string {
	if plan.Rollback.Undoes != "" {
		return deed.UndoOf + plan.Rollback.Undoes
	}
	return deed.Rollback + plan.ID
}

func wordNotWritten(path string, cause error) string {
	if errors.Is(cause, folder.ErrChanged) {
		return path + " was edited while the plan was being applied, and is left as it is"
	}
	return "the plan could not write " + wording.AsFault(path, cause).Error()
}

// wordEntry names no path, so that it says the same to a remote with a filter.
func wordEntry(plan deletion.Plan, record deletion.Record) string {
	files, asked := fmt.Sprintf("%d files", len(plan.Entries)), plan.Rollback
	if len(plan.Entries) == 1 {
		files = "1 file"
	}
	what := "**Rollback**: Took " + files + " back to " + asked.To.Format(time.RFC3339)
	if asked.Undoes != "" {
		what = "**Undo**: Reversed rollback " + asked.Undoes + " in " + files
	} else if len(asked.Authors) > 0 {
		what = "**Rollback**: Reversed the edits by " + okf.Escape(strings.Join(asked.Authors, ", ")) + " since " + asked.To.Format(time.RFC3339) + " in " + files
	}
	return fmt.Sprintf("%s (plan %s, applied by %s)%s", what, record.ID, okf.Escape(record.By), tombstone.ReasonForLog(plan.Author, plan.Reason, record.By))
}
