package syncer

import (
	"cmp"
	"errors"
	"maps"
	"slices"

	"github.com/wikisync/wikisync/backends"
	"github.com/wikisync/wikisync/internal/base/bundlepath"
	"github.com/wikisync/wikisync/internal/store/rows"
	"github.com/wikisync/wikisync/syncer/internal/decide"
	"github.com/wikisync/wikisync/syncer/internal/draft"
	"github.com/wikisync/wikisync/syncer/internal/index"
	"github.com/wikisync/wikisync/syncer/internal/journal"
	"github.com/wikisync/wikisync/syncer/internal/moves"
	"github.com/wikisync/wikisync/syncer/internal/publish"
	"github.com/wikisync/wikisync/syncer/internal/removal"
	"github.com/wikisync/wikisync/syncer/internal/review"
	"github.com/wikisync/wikisync/syncer/internal/visit"
)

// pass is one round between the folder and one remote. Its request never changes.
type pass struct {
	r       *run
	request Request
	*target
	*draft.Plan

	visits   *visit.Stage
	removals removal.Stage
	review   *review.Stage
}

func (r *run) newPass(to *target, request Request) *pass {
	to.passes++
	to.outcome, to.rescuesSeen, to.state.Joining = journal.NewOutcome(), r.rescues.Added, !to.state.Head().Joined
	to.state.ApplyFilter()
	mode, chosen := request.modeFor(to), r.settings.Bundle()
	mode.TakingOver = r.fleet.NeedsFullRun()
	// Records are carried out on the folder whichever way the remote goes.
	writesFolder := !request.DryRun && !request.PushOnly
	plan := &draft.Plan{
		Mode: mode, Installer: r.installer, Context: r.ctx, Remote: to.state, Publisher: to.publisher, Indexer: r.indexer,
		Outcome: to.outcome, Notes: &r.notes, Progress: r.bundle.options.Progress,
		Uploads: map[string]*publish.Upload{}, Blocked: bundlepath.Set{}, PutOff: map[string]bool{}, Needed: map[string]bool{},
		Brake:     r.brake.Watch(to.state, chosen.Brake),
		Deletions: r.tombstones.Sweep(r.remotes, to.state, to.publisher.Tables, writesFolder, mode.Pushes()),
	}
	visits := &visit.Stage{Plan: plan, Moves: &moves.Stage{Plan: plan, Follow: chosen.FollowMoves}, BundleID: r.binding.ID, Clashes: r.ledger.Clashes(to.state.ID)}
	return &pass{
		r: r, request: request, target: to, Plan: plan,
		visits: visits, removals: removal.Stage{Stage: visits}, review: &review.Stage{Publisher: to.publisher, Tombstones: r.tombstones},
	}
}

// run takes in the remote's changes and then publishes the folder's. A dry run only says what it would write.
func (p *pass) run() error {
	defer p.dropStaleListing()
	if err := p.survey(); err != nil || p.halted {
		return err
	}
	// What the listing lacks would be published as new. A remote that is never up to date still gets its changes.
	if p.noticeOutdated(); p.outdated && p.passes <= maxPasses/2 {
		return nil
	}
	p.removals.AwaitHeldMoves()
	p.visits.OfferSkipped()
	if err := p.repairIndexes(); err != nil {
		return err
	}
	if err := p.tidyLog(); err != nil {
		return err
	}
	if err := p.publish(); err != nil {
		return err
	}
	p.conclude()
	p.noticeOutdated()
	return nil
}

// noticeOutdated has the remote listed again if it says so.
func (p *pass) noticeOutdated() {
	p.outdated = p.state.Outdated()
	p.listed = p.listed && !p.outdated
}

// survey decides about every path that may differ, pulling and merging as it goes.
func (p *pass) survey() error {
	if err := p.refresh(); err != nil || p.halted {
		return err
	}
	if err := p.recover(); err != nil {
		return err
	}
	if err := p.settleProposals(); err != nil || p.halted {
		return err
	}
	paths := p.candidates()
	p.Deletions.NoticeReverts(paths)
	if err := p.visits.VisitAll(paths, publish.Rules); err != nil {
		return err
	}
	touched, err := p.removals.Run(paths)
	if err != nil {
		return err
	}
	if err := p.visits.VisitAll(touched, publish.Rules); err != nil {
		return err
	}
	paths = bundlepath.Sorted(append(paths, touched...))
	if err := p.visits.VisitAll(paths, publish.Pages); err != nil {
		return err
	}
	if err := p.visits.VisitAll(paths, publish.Listings); err != nil {
		return err
	}
	waited, err := p.Brake.Decide(p.r.ctx, p.Pushes() && p.state.Connection.Unpublished && !p.Proposes())
	if err != nil {
		return err
	}
	// A record that was put off may have waited only for one of these.
	p.Outcome.Again = p.Outcome.Again || len(waited) > 0 && len(p.PutOff) > 0 && len(p.Brake.Held) == 0 && p.Pushes()
	return p.visits.VisitByRank(waited)
}

// refresh brings the ledger's picture of the remote up to date.
func (p *pass) refresh() error {
	if !p.request.Offline {
		err := p.Take(p.publisher.Resume())
		if p.dropStaleListing(); err != nil || p.listed {
			return err
		}
		p.Outcome.Stale = false
		listing, err := p.state.List(p.listRequest(p.request), p.DryRun)
		if err == nil {
			return p.absorb(listing)
		} else if !errors.Is(err, backends.ErrRewritten) {
			return err
		}
		p.state.UpdateHead(func(head *rows.Head) { head.Rewritten = true })
	}
	p.listed, p.halted = true, p.state.Head().Rewritten
	if p.halted {
		p.Outcome.Find("", decide.Finding{Reason: decide.Rewritten})
	}
	return nil
}

// dropStaleListing has the remote listed again if a stage has found that it changed.
func (to *target) dropStaleListing() { to.listed = to.listed && !to.outcome.Stale }

func (to *target) listRequest(request Request) backends.ListRequest {
	mode := request.modeFor(to)
	quick := request.Quick && to.passes <= 1 || to.outdated
	return backends.ListRequest{Since: to.state.Head().Cursor, Quick: quick, AcceptRewrite: mode.Adopts(), Finish: mode.Pushes()}
}

// absorb takes in a listing. The cursor moves last: the steps before it may commit,
// and a run that dies among them must get the same listing again.
func (p *pass) absorb(listing backends.Listing) (err error) {
	if !p.DryRun {
		err = p.r.binding.NoteAnswer(p.stored(), listing.Branch)
	}
	if err == nil {
		err = p.r.history.Hear(p.state, listing)
	}
	if err == nil && listing.Baseline != nil {
		err = p.followClone(listing.Baseline)
	}
	if err == nil && listing.Rewritten {
		err = p.state.AdoptAll(listing.Files, p.AdoptRemote, p.Checkpoint)
	}
	p.listed = err == nil
	if p.listed {
		p.state.Absorb(listing)
	}
	return err
}

// followClone takes over the bases that a clone's own history has moved.
func (p *pass) followClone(baseline *backends.Baseline) error {
	gone, files := p.state.MovedBases(baseline)
	for _, path := range gone {
		if p.state.Settings.AcceptDeletions && !p.r.tree.Look(path).Exists() {
			continue // with its base, the deletion is accepted for the other remotes
		}
		if bundlepath.IsMarkdown(path) {
			p.r.indexer.Owe(p.state, path)
		}
		p.state.DropBase(path, "removed by Git")
	}
	for _, file := range files {
		if err := cmp.Or(p.state.BaseOnRemote(file), p.Checkpoint()); err != nil {
			return err
		}
	}
	return nil
}

// recover audits the uploads that an earlier run left open, and brings back the edits that lost a race.
func (p *pass) recover() error {
	if !p.request.Offline && !p.publisher.Tables.Pushes.Empty() {
		// An audit must know of the undos since.
		if err := p.visits.VisitAll(decide.Beneath(bundlepath.RollbacksDir, p.state.PendingPaths()), publish.Rules); err != nil {
			return err
		}
		if err := p.Take(p.publisher.Recover(p.DryRun)); err != nil {
			return err
		}
	}
	if err := p.r.fleet.Recover(p.Plan); err != nil || p.DryRun {
		return err
	}
	for _, path := range p.r.rescues.Keys() {
		p.state.KeepPending(path)
		if err := p.visits.RescueAll(path); err != nil {
			return err
		}
	}
	return nil
}

// candidates returns, in order, the paths at which the two sides may differ.
func (p *pass) candidates() []string {
	_ = p.Take(p.r.tombstones.ReadNew(), nil)
	paths := slices.Concat(p.state.PendingPaths(), p.r.tree.Touched[p.touchedSeen:], p.r.rescues.Keys())
	if p.passes == 1 {
		paths = append(paths, slices.DeleteFunc(p.state.LocalChanges(), p.Deletions.IsForOtherRemotes)...)
	}
	if p.state.Filtered() {
		paths = p.Lens().WithListings(slices.DeleteFunc(paths, p.visits.SetsAside))
	}
	paths = p.withoutStanding(bundlepath.Sorted(paths))
	p.announce(paths)
	return paths
}

// announce sizes the progress bar, and says what a long run on a rationed remote will cost.
func (p *pass) announce(candidates []string) {
	p.Total = len(candidates)
	if p.passes > 1 || p.peer.Resumable {
		return
	}
	estimate := p.state.Estimate(candidates)
	p.r.notes.Add(estimate)
	if estimate != "" && !p.DryRun {
		p.r.bundle.options.Log.Info(estimate)
	}
}

// repairIndexes rewrites the indexes above what has changed, and adds them to the plan.
func (p *pass) repairIndexes() error {
	if p.PullOnly {
		return nil // the repair stays owed until a run can publish it
	}
	repair := p.r.indexer.Plan(p.IndexView(), index.AboveChanges)
	if _ = p.Take(repair.Outcome, nil); p.DryRun {
		for _, w := range repair.Writes {
			p.Outcome.Pending.Add(w.Old.Path, decide.Indexed)
		}
		return nil
	}
	if err := p.Write(repair.Writes...); err != nil {
		return err
	}
	repair.Finish(p.Scoped)
	return p.visits.Revisit(repair.Writes)
}

// publish sends the plan, and then removes from the folder what had to wait for that.
func (p *pass) publish() error {
	p.DropBlocked()
	if p.state.Settings.PullOnly {
		p.nameStrays()
		return nil
	}
	if !p.Pushes() {
		return p.Take(p.withhold())
	}
	hasChanges, hasCommits := len(p.Uploads)+len(p.Deletions.Warrants) > 0 || p.review.Any(), p.state.Connection.Unpublished && !p.Proposes()
	behind := (hasChanges || hasCommits) && p.state.IsClone && (p.keepsCommits() || p.isBehind())
	if hasChanges || hasCommits && !behind {
		// A merge begun since the scan may have left conflict markers in the folder.
		if paused, err := p.r.checkPaused(); paused || err != nil {
			return err
		}
		if advice := p.state.Withheld(); advice.Message != "" {
			refusal := &backends.Problem{Kind: backends.Rejected, Message: advice.Message, Hint: advice.Hint}
			return p.Take(p.publisher.Postpone(p.Batch()), p.Isolate("", refusal))
		}
		if err := p.send(behind); err != nil {
			return err
		}
		p.Deletions.DropRefusedNews(maps.Keys(p.Uploads), p.Outcome)
	}
	for _, task := range p.Deletions.AfterPush() {
		if err := p.removals.RemoveFromFolder(task); err != nil {
			return err
		}
		p.Outcome.Again = true
	}
	return nil
}

// keepsCommits reports whether a clone's own commits stay out, as they may hold any file.
func (p *pass) keepsCommits() bool {
	keeps := p.state.IsClone && p.state.Filtered()
	if keeps && p.state.Connection.Unpublished {
		p.r.notes.Add("the clone's own commits are not sent to remote " + p.Name + ", which has a filter; their changes to the files in sight are")
	}
	return keeps
}

// nameStrays says what a pull-only remote would be sent.
func (p *pass) nameStrays() {
	unsent := p.publisher.Postpone(p.Batch())
	maps.Copy(p.Outcome.Skipped, unsent.Skipped)
	for path := range unsent.Pending {
		reason := decide.SkipLocalEdit
		if upload := p.Uploads[path]; upload == nil {
			reason = decide.SkipKept
		} else if upload.Old == nil {
			reason = decide.SkipLocalFile
		}
		p.Outcome.Find(path, decide.Finding{Reason: reason})
	}
}

func (p *pass) send(behind bool) error {
	// A page at a deleted path goes with the record that tells the other replicas that it is wanted.
	if !p.r.tombstones.Empty() {
		if err := p.removals.Revoke(slices.Collect(maps.Keys(p.Uploads))); err != nil {
			return err
		}
	}
	batch := p.Batch()
	batch.Behind, batch.Loaded = behind, p.Advance
	// The message of a run for some paths is about them.
	if p.request.Message != "" && !slices.ContainsFunc(p.request.Paths, p.Lens().StaysOff) && !p.Lens().Mentions("", p.request.Message) {
		batch.Message = p.request.Message
	}
	batch.Message = p.Deletions.WithReasons(cmp.Or(batch.Message, p.visits.Moves.Subject(p.Moved)), p.Lens().StaysOff)
	return p.Take(p.deliver(batch))
}

// conclude keeps what a pass that went through to its end has learnt.
func (p *pass) conclude() {
	if p.stands == nil {
		p.visits.ForgetClashes()
	}
	if p.touchedSeen = len(p.r.tree.Touched); p.Pushes() {
		p.publisher.Remember(p.Outcome)
	} else if !p.state.Settings.PullOnly {
		p.publisher.Recall(p.Outcome)
	}
	p.r.notes.Add(p.Lens().LeftBehind(p.state.FilterChanged() || p.refiltered, p.Outcome))
	if p.state.FilterChanged() && !p.DryRun {
		p.refiltered = true
		p.state.KeepFilter()
	}
	if nothingLeft := len(p.Outcome.Pending) == 0 && !p.DryRun; p.goesEveryWay() || nothingLeft {
		p.state.UpdateHead(func(head *rows.Head) { head.Joined = true })
	}
}

// goesEveryWay reports whether the pass does all that its remote allows.
func (p *pass) goesEveryWay() bool {
	return (p.Pulls() || p.state.Settings.PushOnly) && (p.Pushes() || p.state.Settings.PullOnly) && !p.DryRun
}
