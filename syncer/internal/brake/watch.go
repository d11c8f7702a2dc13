package brake

import (
	"context"
	"maps"
	"slices"
	"time"

	"github.com/wikisync/wikisync/backends"
	"github.com/wikisync/wikisync/internal/base/bundlepath"
	"github.com/wikisync/wikisync/internal/store/rows"
	"github.com/wikisync/wikisync/syncer/internal/decide"
	"github.com/wikisync/wikisync/syncer/internal/local"
	"github.com/wikisync/wikisync/syncer/internal/remote"
)

// Watch is the brake during one pass. A file that has lost its text waits until
// the pass has seen every other, so that all are held or none is.
type Watch struct {
	*Brake
	on    *remote.State
	limit int
	// remembers: the ledger may have a loss, which an ordinary pass need not look for.
	remembers bool

	// lost holds the waiting files, and indexes what waits for them.
	lost    map[string]rows.Loss
	indexes []string
	// newsHere: one of them is in the folder, and was not known.
	newsHere bool

	decided bool
	// trip is set if the decision was to hold.
	trip *decide.Trip

	// Held has the paths that Decide left held for any remote, and Arriving those that lost their text on this one.
	Held, Arriving map[string]bool
}

// Watch begins a pass over a remote. A limit of 0 lets everything through, also what was held.
func (b *Brake) Watch(on *remote.State, limit int) *Watch {
	if limit == 0 {
		for _, path := range b.ledger.Losses.Keys() {
			b.ledger.Losses.Delete(path)
		}
	}
	return &Watch{Brake: b, on: on, limit: limit, remembers: !b.ledger.Losses.Empty(), lost: map[string]rows.Loss{}, Arriving: map[string]bool{}}
}

// IsOn reports whether the setting lets it hold anything.
func (w *Watch) IsOn() bool { return w.limit != 0 }

// SawLoss reports whether the path just screened has lost its text, so that the next Screen of the same sides may differ.
func (w *Watch) SawLoss(path string) bool { return w.lastLoss == path }

// Remembers reports whether an earlier loss at path needs its Screen.
func (w *Watch) Remembers(path string) bool { return w.remembers && w.ledger.Losses.Has(path) }

// Screen stops a path that must wait for Decide, or that is held; err is then the finding.
func (w *Watch) Screen(v *remote.View, f decide.Facts, verdict decide.Verdict) (stop bool, err error) {
	if w.limit == 0 {
		return false, nil
	}
	if v.Base == nil && bundlepath.Within(v.Path, bundlepath.RollbacksDir) {
		w.confirmPlanned(v)
	}
	here, there, err := w.judge(v, f, verdict)
	if err != nil {
		return true, err
	} else if !here && !there {
		return w.pass(v, f, verdict)
	}
	loss := rows.Loss{Was: f.Base.Hash, Now: f.Remote.Hash}
	if here {
		loss.Now = f.Local.Hash
	}
	if (!w.decided || w.trip != nil) && f.Remote.Hash != f.Base.Hash && v.Downloaded != nil {
		w.on.StoreCurrent(v)
	}
	if !w.decided {
		known, _ := w.ledger.Losses.Get(v.Path)
		w.lost[v.Path], w.newsHere = loss, w.newsHere || here && known.Now != loss.Now
		return true, nil
	}
	if w.remember(v.Path, loss); w.trip == nil {
		return false, nil
	}
	if w.on.SetConflict(v.Path, false); there {
		w.Arriving[v.Path] = true
	}
	return true, decide.Finding{Reason: decide.Emptied, Brake: decide.Braked{Here: here, There: there, Trip: w.trip}}
}

// judge says which sides have lost the text that the verdict would take to the other.
func (w *Watch) judge(v *remote.View, f decide.Facts, verdict decide.Verdict) (here, there bool, err error) {
	if f.Base.Absent() || f.Local.Absent() || f.Remote.Absent() || f.Base.Mode == backends.Link || f.Local.Hash == f.Remote.Hash {
		return false, false, nil
	}
	goes := verdict == decide.Push || verdict == decide.Merge || verdict == decide.HoldEmptied
	if goes && f.Local.Hash != f.Base.Hash && !w.on.Settings.PullOnly {
		here, err = w.lostText(w.on, v.Path, f.Base.Hash, f.Local.Hash, func() ([]byte, error) { return w.remotes.Tree.Read(v.Local) })
	}
	comes := verdict == decide.Pull || verdict == decide.Merge
	if comes && f.Remote.Hash != f.Base.Hash && !w.on.Settings.PushOnly && err == nil {
		there, err = w.lostText(w.on, v.Path, f.Base.Hash, f.Remote.Hash, func() ([]byte, error) { return w.on.RemoteContent(v) })
	}
	return here, there, err
}

// pass lets through a path at which this remote has no text to lose or to take away.
func (w *Watch) pass(v *remote.View, f decide.Facts, verdict decide.Verdict) (stop bool, err error) {
	if !w.decided && len(w.lost) > 0 && bundlepath.IsIndex(v.Path) {
		w.indexes = append(w.indexes, v.Path)
		return true, nil
	}
	if !w.remembers {
		return false, nil
	}
	row, known := w.ledger.Losses.Get(v.Path)
	if !known {
		return false, nil
	}
	heldForOthers := slices.ContainsFunc(row.HeldFor, func(id string) bool { return id != w.on.ID })
	if isBack := f.Local.Hash == row.Was || f.Remote.Hash == row.Was && verdict == decide.Pull; isBack && !heldForOthers {
		w.ledger.Losses.Delete(v.Path)
		return false, nil
	}
	w.release(v.Path, row, func(id string) bool { return id == w.on.ID })
	// A remote that lacks the file does not get what another is spared.
	if heldForOthers && verdict == decide.Push && f.Remote.Absent() && f.Local.Hash == row.Now {
		return true, decide.Finding{Reason: decide.SkipBraked, Detail: "the brake holds it for another remote"}
	}
	return false, nil
}

// remember keeps a loss, held if the brake has tripped. A file that loses its text twice counts once, from the first time.
func (w *Watch) remember(path string, loss rows.Loss) {
	row, known := w.ledger.Losses.Get(path)
	if !known || row.Confirmed {
		row = rows.Loss{At: time.Now().UTC(), Was: loss.Was, Now: loss.Now}
	}
	if row.Out = w.isOut(path, row); row.Out && row.Now != loss.Now {
		row.Made = w.madeAt(path, row)
	}
	if row.Now = loss.Now; w.trip != nil && !slices.Contains(row.HeldFor, w.on.ID) {
		row.HeldFor = append(row.HeldFor, w.on.ID)
	}
	w.ledger.Losses.Put(path, row)
	w.remembers = true
}

// Decide follows the last path's Screen, and returns the paths that are to be seen again. Where the scan was
// of some paths only, a new loss makes it count the rest of the folder too; so does a clone's unpublished commit.
func (w *Watch) Decide(ctx context.Context, sendsCommits bool) (again []string, err error) {
	if w.decided = true; w.limit == 0 {
		return nil, nil
	}
	var unscanned map[string]rows.Loss
	if !slices.Contains(w.remotes.Tree.Scope, "") && (w.newsHere || sendsCommits) {
		if unscanned, err = w.searchFolder(ctx); err != nil {
			return nil, err
		}
	}
	if !w.remembers && len(w.lost)+len(unscanned) == 0 {
		return nil, nil
	}
	losses, holding := w.review(time.Now())
	counted := maps.Clone(losses)
	maps.Copy(counted, w.lost)
	if maps.Copy(counted, unscanned); holding || len(counted) >= w.limit {
		w.trip = w.describe(losses)
		maps.Copy(w.lost, unscanned)
	}
	for _, waiting := range []map[string]rows.Loss{w.lost, unscanned} {
		for _, path := range slices.Sorted(maps.Keys(waiting)) {
			if w.remember(path, waiting[path]); w.trip != nil {
				w.on.KeepPending(path) // with its hold, should the pass get no further
			}
		}
	}
	w.Held = w.heldPaths()
	return append(slices.Sorted(maps.Keys(w.lost)), w.indexes...), nil
}

// searchFolder finds the losses beyond the scan. It has a tree of its own, so that the run's scope stays as it is.
func (w *Watch) searchFolder(ctx context.Context) (map[string]rows.Loss, error) {
	tree, found := local.New(w.remotes.Tree.Folder, w.ledger, w.journal, nil), map[string]rows.Loss{}
	if err := tree.Scan(ctx, nil); err != nil || w.on.Settings.PullOnly {
		return nil, err
	}
	for path, entry := range tree.Entries() {
		base := w.on.Base(path)
		if _, seen := w.lost[path]; seen || !entry.Present || base == nil || entry.Hash == base.Hash || w.on.LeavesOut(path) {
			continue
		}
		if current := w.on.Current(path); current == nil || current.Hash == entry.Hash {
			continue
		}
		// A file that cannot be read is named by the run that scans it.
		if lost, _ := w.lostText(w.on, path, base.Hash, entry.Hash, func() ([]byte, error) { return tree.Read(entry) }); lost {
			found[path] = rows.Loss{Was: base.Hash, Now: entry.Hash}
		}
	}
	return found, nil
}

func (w *Watch) describe(losses map[string]rows.Loss) *decide.Trip {
	trip := &decide.Trip{}
	for _, path := range slices.Sorted(maps.Keys(losses)) {
		if row := losses[path]; w.isOut(path, row) {
			trip.Escaped = append(trip.Escaped, path)
			if made := w.madeAt(path, row); trip.Since.IsZero() || made.Before(trip.Since) {
				trip.Since = made
			}
		}
	}
	return trip
}
