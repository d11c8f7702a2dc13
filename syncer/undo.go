package syncer

import (
	"cmp"
	"context"
	"errors"

	"github.com/wikisync/wikisync/internal/base/fault"
	"github.com/wikisync/wikisync/internal/format/deletion"
	"github.com/wikisync/wikisync/syncer/internal/journal"
	"github.com/wikisync/wikisync/syncer/internal/plans"
)

// Undo reverses the applied plan with that id, and syncs so that the files return everywhere. Deleted
// files come from this replica's saved versions. Moved ones move back as they now are, also in a folder that is not bound.
// A move that a run only inferred, and whose new path differs from the old, is undone as a deletion: both files are kept.
// A rollback is reversed as it reverses edits, keeping those made since.
func (b *Bundle) Undo(ctx context.Context, id string) (Report, error) {
	return b.reporting(ctx, anyFolder, online, func(c *command) error {
		bound := false
		err := c.run(func(r *run) error {
			bound = len(r.targets) > 0
			return r.undo(id, !bound)
		})
		if errors.Is(err, plans.ErrNoRecord) && deletion.IsID(id) && bound {
			if err = c.sync("undo", Request{PullOnly: true}, nil); err == nil {
				err = c.run(func(r *run) error { return r.undo(id, true) })
			}
		}
		if errors.Is(err, plans.ErrNoRecord) {
			return fault.New(fault.NotFound, "no plan %q has been applied to this bundle", id).WithHint("see wikisync history")
		} else if err != nil || !bound {
			c.report.State = StatePending
			return err
		}
		c.done = journal.ChangeSet{}
		return c.sync("undo", Request{Message: "Undo plan " + id}, nil)
	})
}

// undo asks for a pull, by plans.ErrNoRecord, also before it reverses a rollback that others may have built on.
func (r *run) undo(id string, pulled bool) error {
	if err := r.finishRollback(); err != nil {
		return err
	}
	if err := r.planner().ReadLists(id); err != nil {
		return err
	}
	if deletion.IsID(id) && r.tombstones.RollbackOf(id).ID != "" {
		if !pulled && r.remotes.Synced(deletion.RollbackListPath(id)) {
			return plans.ErrNoRecord
		}
		return r.undoRollback(r.tombstones.RollbackOf(id))
	}
	record, err := r.planner().Applied(id)
	if err != nil {
		return err
	}
	if list := r.tombstones.MovesOf(id); len(list.Moves) > 0 && list.How != deletion.Planned {
		return r.finish("undo", r.moveBack(record))
	}
	reversal, err := r.restorer().Reversal(record)
	if err != nil {
		return err
	}
	if reversal.IsEmpty() {
		r.notes.Add(plans.NothingToUndo(id))
		return nil
	}
	err = r.restorer().Reverse(reversal)
	return cmp.Or(err, r.journal.Commit())
}

// moveBack makes the inverse move, under a record of its own, and brings back what the record deleted besides.
func (r *run) moveBack(record deletion.Record) error {
	if err := r.prepareMove(false); err != nil {
		return err
	}
	mover := r.mover()
	work, err := mover.StartUndo(record)
	if err != nil || work == nil {
		return err
	}
	id, err := r.makeMove(work, "")
	if err == nil {
		err = mover.EndUndo(work.Job, id)
	}
	return err
}
