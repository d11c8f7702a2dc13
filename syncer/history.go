package syncer

import (
	"cmp"
	"context"
	"errors"
	"io"
	"slices"
	"time"

	"github.com/wikisync/wikisync/internal/base/bundlepath"
	"github.com/wikisync/wikisync/internal/base/deed"
	"github.com/wikisync/wikisync/internal/base/fault"
	"github.com/wikisync/wikisync/internal/format/deletion"
	"github.com/wikisync/wikisync/ledger"
	"github.com/wikisync/wikisync/syncer/internal/history"
	"github.com/wikisync/wikisync/syncer/internal/journal"
	"github.com/wikisync/wikisync/syncer/internal/tombstone"
)

// History is what has happened to a bundle, each list newest first.
type History struct {
	Edits []Revision `json:"edits"`
	// EditsFrom is set if Edits, short of its limit, may lack those before that time.
	EditsFrom time.Time        `json:"edits_from,omitzero"`
	Versions  []ledger.Version `json:"versions"`
	Runs      []ledger.Run     `json:"runs"`
	Plans     []AppliedPlan    `json:"plans"`
	// Damaged lists the archives of saved versions that cannot be read, so Versions may lack some.
	Damaged []string `json:"damaged,omitempty"`
}

// Revision is one edit of one file.
type Revision struct {
	Path string `json:"path"`
	// Time is when it counts as made, and Dated what its remote says, if that cannot be when it arrived there.
	Time  time.Time `json:"time"`
	Dated time.Time `json:"dated,omitzero"`
	// Author is a name, or empty if none is known.
	Author  string `json:"author"`
	Email   string `json:"email,omitempty"`
	Message string `json:"message"`
	// Remote is the one that it came through, or empty if it was made in this folder.
	Remote string `json:"remote"`
	// Version names the text that it left, for Show. It is empty if it left no file.
	Version string `json:"version"`
	// Added: there was no file before it.
	Added bool `json:"added,omitempty"`
	// Waiting: it is on the remote, and the folder has not taken it in.
	Waiting bool `json:"waiting,omitempty"`
	// Removed: it took the file from one side only, which deletes nothing elsewhere.
	Removed bool `json:"removed,omitempty"`
	// Plan is the ID of the plan or move that made it, or that later completed it.
	Plan string `json:"plan,omitempty"`
	// Did sorts an edit that was made in this folder.
	Did deed.Deed `json:"-"`
}

// AppliedPlan is one entry of the audit trail of deletions and moves.
type AppliedPlan struct {
	ID   string    `json:"id"`
	Time time.Time `json:"time"`
	By   string    `json:"by"`
	// AcceptedFrom names the remote that made its deletions, if nobody applied it.
	AcceptedFrom string `json:"accepted_from,omitempty"`
	// Reason is known only to the replica that applied it.
	Reason string `json:"reason,omitempty"`
	// Deleted lists the paths that a plan took, and Revoked those that came back.
	Deleted []string `json:"deleted,omitempty"`
	Revoked []string `json:"revoked,omitempty"`
	// Moved says where those of Deleted went that were moved.
	Moved []Move `json:"moved,omitempty"`
	// Revokes lists the plans that Revoked belonged to.
	Revokes []string `json:"revokes,omitempty"`
	// RolledBack lists the paths that a rollback wrote or deleted. Undoes is the rollback that it reversed, if it is an undo.
	RolledBack []string `json:"rolled_back,omitempty"`
	Undoes     string   `json:"undoes,omitempty"`
}

// History tells what happened at and beneath path; "" is the whole bundle. A limit above 0 bounds each list.
// For the edits of a path from before the ledger's, it gives the remotes with commits one second.
func (b *Bundle) History(ctx context.Context, path string, limit int) (History, error) {
	return b.history(ctx, path, limit, glance)
}

// FullHistory is History with all the edits that the remotes know of, however long they take to tell.
func (b *Bundle) FullHistory(ctx context.Context, path string, limit int) (History, error) {
	return b.history(ctx, path, limit, online)
}

func (b *Bundle) history(ctx context.Context, path string, limit int, how reach) (past History, err error) {
	paths, err := checkPaths(path)
	if err != nil {
		return past, err
	}
	var moves []history.Move
	var plans []AppliedPlan
	listEdits := func(r *run) error {
		r.connectUnlessOffline()
		entries, from, err := r.history.List(paths[0], moves, how == online)
		if err == nil {
			past.setEdits(history.Accounts(entries, trailOf(plans)), from, limit)
		}
		return cmp.Or(err, r.failure())
	}
	err = b.use(ctx, anyFolder, offline, func(r *run) (err error) {
		wanted := func(path string) bool { return bundlepath.Within(path, paths[0]) }
		past.Runs = r.ledger.Runs(wanted, limit)
		if past.Versions, err = r.ledger.Versions(wanted); err == nil {
			past.Damaged = r.ledger.Damaged()
			plans, moves, err = r.appliedPlans()
			past.Plans = plansAbout(plans, wanted)
		}
		return cmp.Or(err, listEdits(r))
	})
	past.Versions, past.Plans = firstOf(past.Versions, limit), firstOf(past.Plans, limit)
	if err == nil && how == online {
		err = b.use(ctx, anyFolder, online, listEdits)
	} else if err == nil && paths[0] != "" && !past.EditsFrom.IsZero() {
		_ = b.use(ctx, anyFolder, glance, listEdits) // EditsFrom says what is missing
	}
	return past, cmp.Or(err, ctx.Err())
}

func (h *History) setEdits(entries []history.Account, from time.Time, limit int) {
	if h.Edits, h.EditsFrom = []Revision{}, from.UTC(); limit > 0 && len(entries) >= limit {
		h.EditsFrom = time.Time{}
	}
	for _, e := range firstOf(entries, limit) {
		h.Edits = append(h.Edits, Revision{
			Path: e.Path, Time: e.Time.UTC(), Dated: e.Dated.UTC(), Author: e.Author.Name, Email: e.Author.Email,
			Message: e.Message, Remote: e.Remote, Version: history.Version(e.Edit), Added: !e.Before.Exists(), Waiting: e.Waiting,
			Removed: e.Removed, Plan: e.Plan, Did: e.Did,
		})
	}
}

func firstOf[T any](items []T, limit int) []T {
	if limit <= 0 {
		return items
	}
	return items[:min(limit, len(items))]
}

// appliedPlans returns all plans and their moves, each newest first.
func (r *run) appliedPlans() (plans []AppliedPlan, moves []history.Move, err error) {
	entries, err := r.tree.Walk(r.ctx, bundlepath.RecordsDir)
	for _, entry := range entries {
		record, err := r.tombstones.Load(entry.Path)
		if err != nil {
			continue // status names a faulty record
		}
		plan := AppliedPlan{ID: record.ID, Time: record.Time, By: record.By, Deleted: deletion.Paths(record.Deletes)}
		plan.AcceptedFrom, plan.Reason = tombstone.SourceOf(record), r.tombstones.ReasonOf(record.ID)
		for _, move := range r.tombstones.MovesOf(record.ID).Moves {
			moves, plan.Moved = append(moves, history.Move{From: move.From, To: move.To, Time: record.Time}), append(plan.Moved, Move(move))
		}
		for _, revocation := range record.Revokes {
			plan.Revokes, plan.Revoked = append(plan.Revokes, revocation.Record), append(plan.Revoked, revocation.Paths...)
		}
		rollback := r.tombstones.RollbackOf(record.ID)
		plan.RolledBack, plan.Undoes = rollback.Paths(), rollback.Undoes
		plans = append(plans, plan)
	}
	slices.SortFunc(plans, func(a, b AppliedPlan) int {
		return cmp.Or(b.Time.Compare(a.Time), cmp.Compare(len(b.Revokes), len(a.Revokes)), cmp.Compare(b.ID, a.ID))
	})
	slices.SortStableFunc(moves, func(a, b history.Move) int { return b.Time.Compare(a.Time) })
	return plans, moves, err
}

// plansAbout returns the plans that concern a wanted path, without their other paths.
func plansAbout(all []AppliedPlan, wanted func(string) bool) []AppliedPlan {
	only := func(paths []string) []string {
		return slices.DeleteFunc(slices.Clone(paths), func(path string) bool { return !wanted(path) })
	}
	plans := []AppliedPlan{}
	for _, plan := range all {
		plan.Deleted, plan.Revoked, plan.RolledBack = only(plan.Deleted), only(plan.Revoked), only(plan.RolledBack)
		plan.Moved = slices.DeleteFunc(slices.Clone(plan.Moved), func(move Move) bool { return !wanted(move.From) && !wanted(move.To) })
		if len(plan.Deleted)+len(plan.Moved)+len(plan.Revoked)+len(plan.RolledBack) > 0 {
			plans = append(plans, plan)
		}
	}
	return plans
}

func trailOf(plans []AppliedPlan) []history.Plan {
	trail := make([]history.Plan, len(plans))
	for i, plan := range plans {
		trail[i] = history.Plan{ID: plan.ID, Time: plan.Time, Deleted: plan.Deleted, Adopts: plan.AcceptedFrom != "" || len(plan.RolledBack) > 0}
		for _, move := range plan.Moved {
			trail[i].Moved = append(trail[i].Moved, history.Move{From: move.From, To: move.To})
		}
	}
	return trail
}

// ShowRequest picks an earlier text of a file, by At or by Version.
type ShowRequest struct {
	Path string
	At   time.Time
	// Version is that of a Revision, or the ID of a saved version.
	Version string
	// Offline asks no remote.
	Offline bool
}

// Show returns an earlier text of a file, and the path that it had then. It asks a remote only for what the folder has not kept.
func (b *Bundle) Show(ctx context.Context, request ShowRequest) (path string, content []byte, err error) {
	found, err := b.find(ctx, request)
	if err == nil && found.Large != nil {
		defer found.Spool.Close()
		found.Content, err = found.Large.Bytes()
	}
	return found.Path, found.Content, err
}

// ShowTo is Show for a file of any size: it writes the text to w. Nothing is written unless all of it has been checked.
func (b *Bundle) ShowTo(ctx context.Context, request ShowRequest, w io.Writer) error {
	found, err := b.find(ctx, request)
	if err != nil {
		return err
	}
	defer found.Spool.Close()
	if found.Large != nil {
		_, err = found.Large.WriteTo(w)
	} else {
		_, err = w.Write(found.Content)
	}
	return err
}

func (b *Bundle) find(ctx context.Context, request ShowRequest) (found history.Found, err error) {
	paths, err := checkPaths(request.Path)
	if err != nil {
		return found, err
	}
	if paths[0] == "" || request.At.IsZero() == (request.Version == "") {
		return found, fault.New(fault.Usage, "name one file, and either a time or a version").WithHint("see wikisync history")
	}
	show := func(r *run) error {
		_, moves, err := r.appliedPlans()
		if r.connectUnlessOffline(); err == nil && request.Version != "" {
			found, err = r.history.TextNamed(paths[0], request.Version, moves)
		} else if err == nil {
			found, err = r.history.TextAt(paths[0], request.At, moves)
		}
		if errors.Is(err, journal.ErrOffline) && r.failure() != nil {
			return r.failure()
		}
		return err
	}
	if err = b.use(ctx, anyFolder, offline, show); (found.Unsure || errors.Is(err, journal.ErrOffline)) && !request.Offline {
		err = b.use(ctx, anyFolder, online, show)
	}
	if errors.Is(err, journal.ErrOffline) {
		err = fault.New(fault.NotFound, "the folder has not kept that text of %s", paths[0]).WithHint("leave out --offline, to ask the remotes")
	}
	return found, err
}

func (r *run) connectUnlessOffline() {
	if r.reach != offline {
		r.connect()
	}
}
