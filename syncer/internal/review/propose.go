package review

import (
	"cmp"
	"errors"
	"maps"
	"slices"

	"github.com/wikisync/wikisync/backends"
	"github.com/wikisync/wikisync/internal/base/bundlepath"
	"github.com/wikisync/wikisync/internal/format/deletion"
	"github.com/wikisync/wikisync/internal/store/rows"
	"github.com/wikisync/wikisync/syncer/internal/decide"
	"github.com/wikisync/wikisync/syncer/internal/journal"
	"github.com/wikisync/wikisync/syncer/internal/publish"
	"github.com/wikisync/wikisync/syncer/internal/remote"
)

// wish is what the folder wants main to have at one path.
type wish struct {
	path string
	row  rows.Proposal
	text rows.Text
	// It is an upload, a removal, or else the taking back of a proposal.
	upload  *publish.Upload
	warrant *deletion.Warrant
	// target is what the branch is to have, if that is a change.
	target *rows.Text
	// onlyMerges: the branch has the change, and target is that merged with main's.
	onlyMerges bool
}

func (w *wish) withdraws() bool { return w.upload == nil && w.warrant == nil }

func (w *wish) action() decide.Action {
	if w.warrant != nil {
		return decide.Deleted
	}
	return decide.Pushed
}

func (w *wish) contested() decide.Finding {
	if w.warrant != nil {
		return decide.Finding{Reason: decide.Contested, Detail: "removal"}
	}
	return decide.Finding{Reason: decide.Contested}
}

// sending is the work of one Propose.
type sending struct {
	*Stage
	publish.Batch
	outcome *journal.Outcome
	wishes  []*wish
	// plans is the result of rejectedPlans. keptOff holds the paths, and keptOffIDs the plans, that no listing may tell of.
	plans               map[string]string
	keptOff, keptOffIDs map[string]bool
}

// Propose sends what the review branch lacks of a batch, or with send unset only says what
// waits. The Outcome is valid beside an error too.
func (s *Stage) Propose(batch publish.Batch, send bool) (*journal.Outcome, error) {
	x := &sending{Stage: s, Batch: batch, outcome: journal.NewOutcome(), plans: s.rejectedPlans(), keptOff: map[string]bool{}, keptOffIDs: map[string]bool{}}
	err := x.propose(send)
	if errors.Is(err, backends.ErrStale) {
		x.outcome.Stale, x.outcome.Raced, err = true, true, nil
	}
	for _, w := range x.wishes {
		if _, held := x.outcome.Held[w.path]; !held && (!w.withdraws() || s.stateOf(w.path) != rows.NotProposed) {
			x.outcome.Pending.Add(w.path, w.action())
		}
	}
	return x.outcome, x.outcome.Isolate("", err)
}

func (x *sending) propose(send bool) error {
	slices.SortFunc(x.Uploads, func(a, b *publish.Upload) int { return cmp.Compare(a.Path, b.Path) })
	for _, u := range x.Uploads {
		// An edit outlives a removal on main, and is from then on proposed as a new file.
		if send && u.Old == nil && x.Remote.HasBase(u.Path) {
			x.Remote.DropBase(u.Path, "removed from "+x.Remote.Name)
		}
	}
	hadRejected := x.anyRejectedPage()
	pages, listings := x.sortOut()
	if err := x.wishFor(pages); err != nil {
		return err
	}
	if err := x.wishForRemovals(); err != nil {
		return err
	}
	x.nameOutdatedParts()
	if send && x.branch == nil && len(x.wishes)+len(listings) > 0 {
		if err := x.read(x.name()); err != nil {
			return err
		}
		x.Remote.UpdateHead(func(head *rows.Head) { head.Reviewed = head.Cursor })
	}
	if err := x.aimAll(x.wishes); err != nil {
		return err
	}
	x.keepPlansWhole()
	count := len(x.wishes)
	if err := x.wishFor(x.listings(listings)); err != nil {
		return err
	}
	x.wishForWithdrawals()
	if err := x.aimAll(x.wishes[count:]); err != nil || !send {
		return err
	}
	x.outcome.Again = hadRejected && !x.anyRejectedPage() // the listings can now go back
	return x.push()
}

func (x *sending) anyRejectedPage() bool {
	return x.anyRow(func(_ string, row rows.Proposal) bool { return row.State == rows.Rejected && !row.Along })
}

// sortOut leaves out the records of canceled plans.
func (x *sending) sortOut() (pages, listings []*publish.Upload) {
	for _, u := range x.Uploads {
		switch id := deletion.IDOf(u.Path); {
		case bundlepath.IsRecord(u.Path) && x.isCanceled(id):
			x.keptOffIDs[id] = true
			if x.Remote.ClearPending(u.Path); x.stateOf(u.Path) != rows.Proposed {
				x.put(u.Path, rows.Proposal{State: rows.Canceled})
			}
		case publish.RankOf(u.Path) == publish.Listings:
			listings = append(listings, u)
		default:
			pages = append(pages, u)
		}
	}
	return pages, listings
}

func (x *sending) wishFor(uploads []*publish.Upload) error {
	for _, u := range uploads {
		content, err := x.contentOf(u)
		if err == nil {
			x.add(&wish{path: u.Path, upload: u, text: textOf(u.Path, content, u.Mode)})
		} else if err = x.outcome.Isolate(u.Path, err); err != nil {
			return err
		}
	}
	return nil
}

func (x *sending) contentOf(u *publish.Upload) ([]byte, error) {
	if u.Local == nil || u.Content != nil {
		return u.Content, nil
	}
	return x.Remotes.Tree.Read(u.Local)
}

func (x *sending) wishForRemovals() error {
	for i, warrant := range x.Warrants {
		// A path that has left the folder is not pulled, so its base may be a text that main has left behind. The warrant is for main's text.
		if v := x.Remote.View(warrant.Path()); !v.Local.Present && v.Base != nil && v.Base.Hash != v.Remote.Hash {
			content, err := x.Remote.RemoteContent(v)
			if err == nil {
				x.Remote.SaveBase(v.Path, "replaced on both sides")
				x.Remote.SetBase(v.Path, v.Remote, content)
			} else if err = x.outcome.Isolate(v.Path, err); err != nil {
				return err
			}
		}
		x.add(&wish{path: warrant.Path(), warrant: &x.Warrants[i]})
	}
	return nil
}

func (x *sending) rowAt(path string) rows.Proposal {
	row, _ := x.Tables.Proposals.Get(path)
	// A file that is as it was rejected has not been brought up to the base.
	if row.State == rows.Proposed || row.State == rows.Rejected && (absent(row.Text) || x.Remotes.Tree.Look(path).Hash != row.Text.Hash) {
		row, _ = x.rebased(path, row)
	}
	return row
}

// add takes a wish, unless it has been rejected as it is.
func (x *sending) add(w *wish) {
	w.row = x.rowAt(w.path)
	plan := x.plans[w.path]
	rejected := w.row.State == rows.Rejected && same(w.row.Text, w.text) && !w.row.Along && !w.row.Again
	if w.warrant != nil {
		rejected = plan != "" // a new plan is a new proposal
	}
	if !rejected {
		x.wishes = append(x.wishes, w)
		return
	}
	if w.row.Clash != nil { // that of a later edit, which has been taken back
		w.row.Clash = nil
		x.put(w.path, w.row)
	}
	x.keptOff[w.path], x.keptOffIDs[plan] = true, plan != ""
	switch {
	case plan == "" && absent(w.row.Base):
		x.outcome.Find(w.path, decide.Finding{Reason: decide.DeclinedNew})
	case plan == "":
		x.outcome.Find(w.path, decide.Finding{Reason: decide.Declined})
	case !bundlepath.IsRecord(w.path) || bundlepath.Within(w.path, bundlepath.RecordsDir):
		x.outcome.Find(w.path, decide.Finding{Reason: decide.DeclinedPlan, Detail: plan})
	}
}

// wishForWithdrawals finds the proposals that the folder no longer stands by.
func (x *sending) wishForWithdrawals() {
	wished := maps.Clone(x.keptOff)
	for _, w := range x.wishes {
		wished[w.path] = true
	}
	for _, path := range x.Tables.Proposals.Keys() {
		if wished[path] || x.stateOf(path) == rows.Canceled && !x.Remote.HasBase(path) {
			continue
		}
		row, v := x.rowAt(path), x.Remote.View(path)
		asMain := v.Local.Problem == nil && x.Remote.LocalSide(v.Local, v.Base) == remote.SideOf(v.Remote) && (v.Remote == nil || !v.Remote.Hash.IsZero())
		if absent(row.Text) && row.State != rows.NotProposed {
			asMain = x.recordOf(path) == "" || remote.SideOf(v.Remote) != sideOf(row.Base)
		}
		// The filter now hides the file, or all that a listing added.
		asMain = asMain || x.Remote.Hides(path) || x.Remote.Filtered() && x.isListing(path) && !x.Remote.IsPending(path)
		switch canceled := bundlepath.IsRecord(path) && x.keptOffIDs[deletion.IDOf(path)]; {
		case !asMain && !canceled:
		case row.State == rows.Proposed:
			x.wishes = append(x.wishes, &wish{path: path, row: row, text: x.base(path)})
		default:
			x.Tables.Proposals.Delete(path)
		}
	}
}

func (x *sending) aimAll(wishes []*wish) error {
	for _, w := range wishes {
		if err := x.outcome.Isolate(w.path, x.aim(w)); err != nil {
			return err
		}
		if x.isStopped(w) && w.row.State != rows.Proposed {
			x.keptOff[w.path] = true
		}
	}
	return nil
}

// aim works out what the branch must have for a wish: the folder's change since it last proposed, on top of what is there.
func (x *sending) aim(w *wish) error {
	isProposed := w.row.State == rows.Proposed
	open := w.row.Clash != nil && !w.row.Clash.Settled
	clashed := open && w.row.Clash.Local == w.text.Hash
	if isProposed && !w.withdraws() && same(w.row.Text, w.text) && (x.branch == nil && !clashed || same(w.row.Base, x.base(w.path))) {
		x.outcome.Proposed[w.path] = true
		return x.keepMergeable(w)
	}
	if x.branch == nil {
		if clashed {
			return w.contested()
		}
		return nil
	}
	found, err := x.offerAt(w.path)
	if err != nil {
		return err
	}
	target, ok, err := x.onTop(w, found)
	if err != nil {
		return err
	}
	if !ok && !w.withdraws() && x.isListing(w.path) { // an edit outlives its removal, whichever came first
		if absent(found.Text) {
			target, ok = w.text, true
		} else if absent(w.text) && !found.clashes {
			target, ok = found.Text, true
		}
	}
	if !ok && !w.withdraws() && !found.clashes {
		if err := x.awaitMove(w, found.Text); err != nil {
			return err
		}
	}
	switch {
	case !ok && (!w.withdraws() || x.undoesRollback(w)):
		w.row.Clash = &rows.Clash{Local: w.text.Hash, Theirs: found.Text}
		x.put(w.path, w.row)
		return w.contested()
	case ok && (found.clashes || !same(target, found.Text)):
		if w.target = &target; open { // the branch has changed since, and the push may yet be held back
			w.row.Clash = nil
			x.put(w.path, w.row)
		}
	default: // the branch has it already, or what is there is now somebody else's
		x.flush(w)
		x.done(w, x.nextPush(), x.branch.Tip)
	}
	return nil
}

// onTop merges the folder's change into what the branch offers.
func (x *sending) onTop(w *wish, found offer) (target rows.Text, ok bool, err error) {
	// from is what the change starts from, and known the text of main's that from has taken in.
	known := x.base(w.path)
	from := known
	switch clash := w.row.Clash; {
	case clash != nil && clash.Settled && same(found.Text, known): // the reviewer has taken the proposal out
	case clash != nil && clash.Settled:
		from = clash.Theirs
	case w.row.State == rows.Proposed:
		from, known = w.row.Text, w.row.Base
	}
	target, ok = x.merge(w.path, from, w.text, found.Text)
	if !ok || !found.clashes || same(target, w.text) || absent(from) || x.isListing(w.path) {
		return target, ok, nil
	}
	// A text that clashes with main lacks main's changes, and would seem to take back those that from has.
	fork, err := x.download(x.branch.Changes[w.path].Fork)
	if err != nil {
		return target, false, err
	}
	theirs, ok := x.merge(w.path, fork, found.Text, known)
	if ok {
		target, ok = x.merge(w.path, from, w.text, theirs)
	}
	return target, ok, nil
}

// isStopped reports whether a wish cannot be proposed for now.
func (x *sending) isStopped(w *wish) bool {
	skipped := x.outcome.Skipped[w.path].Reason
	return x.outcome.Held[w.path].Reason != 0 || skipped == decide.SkipMoving || skipped == decide.SkipMoveWaits
}

// keepPlansWhole holds back the records and removals while a part of them cannot be proposed.
func (x *sending) keepPlansWhole() {
	isPart := func(w *wish) bool { return w.warrant != nil || bundlepath.IsRecord(w.path) || x.Needed[w.path] }
	if !x.LacksNeeded && !slices.ContainsFunc(x.wishes, func(w *wish) bool { return isPart(w) && x.isStopped(w) }) {
		return
	}
	for _, w := range x.wishes {
		if isPart(w) && w.target != nil {
			w.target, x.keptOff[w.path] = nil, true
			x.keptOffIDs[deletion.IDOf(w.path)] = bundlepath.IsRecord(w.path)
		}
	}
}

func (x *sending) nextPush() int { return x.Remote.Head().Pushes + 1 }

// done notes that the branch, at commit, is as a wish wants it.
func (x *sending) done(w *wish, push int, commit string) {
	switch {
	case !w.withdraws():
		x.put(w.path, proposed(w.row, rows.Sending{Base: x.base(w.path), Text: w.text, Push: push}, commit))
		x.outcome.Proposed[w.path] = true
	case bundlepath.IsRecord(w.path) && x.keptOffIDs[deletion.IDOf(w.path)]:
		x.put(w.path, rows.Proposal{State: rows.Canceled})
		x.wishes = slices.DeleteFunc(slices.Clone(x.wishes), func(other *wish) bool { return other == w })
	default:
		x.Tables.Proposals.Delete(w.path)
	}
}
