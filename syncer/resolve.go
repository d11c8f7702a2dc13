package syncer

import (
	"cmp"
	"context"
	"errors"
	"slices"

	"github.com/wikisync/wikisync/backends"
	"github.com/wikisync/wikisync/internal/base/bundlepath"
	"github.com/wikisync/wikisync/internal/base/digest"
	"github.com/wikisync/wikisync/internal/base/fault"
	"github.com/wikisync/wikisync/internal/base/revision"
	"github.com/wikisync/wikisync/internal/format/deletion"
	"github.com/wikisync/wikisync/internal/format/settled"
	"github.com/wikisync/wikisync/syncer/internal/brake"
	"github.com/wikisync/wikisync/syncer/internal/decide"
	"github.com/wikisync/wikisync/syncer/internal/journal"
	"github.com/wikisync/wikisync/syncer/internal/local"
	"github.com/wikisync/wikisync/syncer/internal/remote"
	"github.com/wikisync/wikisync/syncer/internal/tombstone"
	"github.com/wikisync/wikisync/syncer/internal/wording"
)

// Resolution settles one conflict, emptied file or destructive edit.
type Resolution struct {
	Path string
	// Take names the side to keep. Without it, Content is the file's new content.
	Take    Side
	Content []byte
	// From names the remote, where the path is in conflict with several.
	From string
	// IfLocal and IfRemote, when set, are the hashes of the sides that the
	// person saw. The resolution is refused if either has changed since.
	IfLocal, IfRemote string
}

// Resolve settles a conflict, an emptied file or a destructive edit. The next run publishes the result.
func (b *Bundle) Resolve(ctx context.Context, resolution Resolution) error {
	paths, err := checkPaths(resolution.Path)
	if err != nil {
		return err
	}
	takesSide, givesContent := resolution.Take == SideLocal || resolution.Take == SideRemote, resolution.Take == "" && resolution.Content != nil
	if !takesSide && !givesContent {
		return fault.New(fault.Usage, "say how to settle %s", resolution.Path).WithHint("use --take local, --take remote, --with FILE or --edit")
	}
	resolution.Path = paths[0]
	// What the last run saw comes first: that is what the person has been shown,
	// and any later remote edit will be merged with their choice.
	known := false
	try := func(how reach, unlisted bool) error {
		return b.use(ctx, boundFolder, how, func(r *run) error {
			if resolution.Take == SideLocal && !revision.IsAgent(ctx) && r.waiveAudit(resolution.Path) {
				return r.finish("resolve", nil)
			}
			p, err := r.findDispute(resolution, unlisted)
			if err != nil {
				known = r.tree.Look(resolution.Path).Present || r.remotes.Synced(resolution.Path)
				return err
			}
			return r.finish("resolve", r.resolve(p, resolution))
		})
	}
	if err = try(offline, true); errors.Is(err, journal.ErrOffline) {
		err = try(online, true) // for content that the ledger lacks
	}
	if errors.Is(err, errNoDispute) && known { // no news from a remote can put any other path in dispute
		b.options.Log.Info("asking the remotes, since the last run found no conflict", "path", resolution.Path)
		err = try(online, false)
	}
	return err
}

// ResolveHeld settles every file that is held as emptied, by the brake or alone, and
// returns their paths. The next run publishes the result. It waits for a remote as Restore does.
func (b *Bundle) ResolveHeld(ctx context.Context, take Side) (resolved []string, err error) {
	if take != SideLocal && take != SideRemote {
		return nil, fault.New(fault.Usage, "say which side of the held files stands").WithHint("use --take local or --take remote")
	}
	return b.mend(ctx, boundFolder, "resolve", func(r *run) error {
		survey, err := r.surveyHolds()
		if err != nil {
			return err
		}
		return r.choice(take).TakeAll(survey.Sides)
	})
}

func (r *run) choice(take Side) brake.Choice {
	return brake.Choice{Brake: r.brake, Install: r.installer, Indexer: r.indexer, Remote: take == SideRemote}
}

var errNoDispute = errors.New("neither in conflict nor emptied")

// waiveAudit accepts an upload of path that cannot be audited, if there is one.
func (r *run) waiveAudit(path string) (waived bool) {
	for _, to := range r.targets {
		if !r.rescues.InConflict(path) && to.publisher.Waive(path) {
			r.changes.Add(to.Name, path, decide.Resolved)
			waived = true
		}
	}
	return waived
}

// findDispute returns the plan for the remote with which a path is in conflict or emptied.
func (r *run) findDispute(resolution Resolution, unlisted bool) (*pass, error) {
	path, from := resolution.Path, resolution.From
	if err := r.checkRequest(Request{From: from}); err != nil {
		return nil, err
	}
	plans, err := r.survey(Request{Scoped: true, Paths: []string{path}, Offline: unlisted})
	disputed := from == "" && slices.ContainsFunc(plans, func(p *pass) bool { return p.Outcome.Held[path].Reason.IsResolvable() })
	plans = slices.DeleteFunc(plans, func(p *pass) bool {
		resolvable := p.Outcome.Held[path].Reason.IsResolvable() || p.IsStrayEdit(path) && !disputed
		return !resolvable || cmp.Or(from, p.Name) != p.Name
	})
	switch {
	case err != nil:
		return nil, err
	case len(plans) == 0:
		return nil, fault.New(fault.NotFound, "%s is %w", path, errNoDispute).WithHint("see wikisync status")
	case len(plans) > 1 && plans[0].outcome.Held[path].Reason.IsConflict() && !r.rescues.Has(path):
		return nil, fault.New(fault.Usage, "%s is in conflict with several remotes", path).WithHint("pick one with --from NAME")
	}
	return plans[0], nil
}

// check refuses a resolution of other sides than these, an unsound text, and an agent's of anything but a conflict.
func (r Resolution) check(sides Difference, held decide.Reason, byAgent bool) error {
	seen := func(hash string, content []byte) bool { return hash == "" || hash == digest.Of(content).String() }
	switch {
	case !seen(r.IfLocal, sides.Local) || !seen(r.IfRemote, sides.Remote):
		return fault.New(fault.Refused, "%s has changed since it was shown", r.Path).WithHint("look at it again with wikisync diff %s", bundlepath.ShellWord(r.Path))
	case byAgent && !held.IsConflict() && held != decide.Contested:
		return fault.New(fault.Refused, "%s is held for a person to settle", r.Path).WithHint("see wikisync status")
	case r.Take == "":
		return settled.Check(r.Path, r.Content, sides.Local, sides.Remote)
	}
	return nil
}

func (r *run) resolve(p *pass, resolution Resolution) error {
	path := resolution.Path
	if r.takesSideOfLarge(p, resolution) {
		return wording.AsFault(path, r.resolveLarge(p, resolution))
	}
	sides, err := r.difference(p, path)
	if err != nil {
		return wording.AsFault(path, err)
	}
	held, byAgent := p.Outcome.Held[path], revision.IsAgent(r.ctx)
	if err := resolution.check(sides, held.Reason, byAgent); err != nil {
		return err
	}
	if held.Reason.IsOfReview() {
		return r.resolveProposal(p, resolution, sides.Remote)
	}
	if held.Reason == decide.Destructive && resolution.Take == SideLocal {
		p.publisher.Allow(path)
	}
	if held.Reason == decide.Emptied && resolution.Take != "" {
		return r.choice(resolution.Take).Take(remote.Surveyed{State: p.state, Outcome: p.Outcome}, []string{path})
	} else if held.Brake.There {
		p.state.SaveBase(path, local.ByResolution) // it may be all that has the text
	}
	entry, current := r.tree.Look(path), p.state.Current(path)
	if resolution.Take == SideRemote && held.Reason == decide.EditedAndDeleted {
		return r.acceptDeletion(p, path)
	}
	content, mode := resolution.Content, entry.Mode
	switch {
	case resolution.Take == SideLocal:
		content = sides.Local
	case resolution.Take == SideRemote:
		if content = sides.Remote; current != nil && p.state.Can.Modes {
			mode = current.File.Mode
		}
	case mode == backends.Link:
		mode = backends.Regular
	}
	if int64(len(content)) > r.tree.MaxFileSize() {
		return fault.New(fault.Usage, "the new content of %s is over the size limit", path).WithHint("raise --max-file-size, or shorten it")
	}
	if len(content) == 0 && !p.state.Can.EmptyFiles {
		return wording.CannotStoreEmpty(p.Name, path)
	}
	// Read before the write, which may displace an edit that the person has not seen.
	rescued := r.rescues.Of(path)
	r.indexer.Owe(p.state, path)
	if digest.Of(content) != entry.Hash || mode != entry.Mode {
		w := local.Replace(entry, content, local.ByResolution)
		w.Mode = mode
		if err := r.installer.All(w); err != nil {
			return err
		}
	}
	if r.tree.MarkForFlush(r.tree.Look(path)); len(rescued) > 0 {
		r.rescues.Drop(path, rescued[0].Edit)
	} else {
		p.state.SetBase(path, current, sides.Remote)
	}
	p.state.SetConflict(path, false)
	// The brake counts what an agent cuts, as it would in an update.
	if !byAgent || !decide.LostText(sides.Remote, content) && !decide.LostText(sides.Base, content) {
		r.remotes.Approve(path, digest.Of(content))
	}
	r.changes.Add(p.Name, path, decide.Resolved)
	return nil
}

// acceptDeletion writes the record by which the next run removes an edited file that a remote has deleted.
func (r *run) acceptDeletion(p *pass, path string) error {
	_, writes, err := r.tombstones.Observed(tombstone.AcceptedFrom(p.Name), []deletion.Move{{From: path}}, p.state, r.journal, r.remotes)
	if err != nil {
		return err
	}
	p.state.SetConflict(path, false)
	r.changes.Add(p.Name, path, decide.Resolved)
	return r.installer.All(writes...)
}
