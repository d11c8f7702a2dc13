package syncer

import (
	"cmp"
	"context"
	"errors"
	"slices"

	"github.com/wikisync/wikisync/internal/base/fault"
	"github.com/wikisync/wikisync/internal/base/revision"
	"github.com/wikisync/wikisync/syncer/internal/brake"
	"github.com/wikisync/wikisync/syncer/internal/decide"
	"github.com/wikisync/wikisync/syncer/internal/journal"
	"github.com/wikisync/wikisync/syncer/internal/settle"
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
		return nil, fault.New(fault.NotFound, "%s is %w", path, errNoDispute).WithHint("%s", cmp.Or(r.fleet.Note(), "see wikisync status"))
	case len(plans) > 1 && plans[0].outcome.Held[path].Reason.IsConflict() && !r.rescues.Has(path):
		return nil, fault.New(fault.Usage, "%s is in conflict with several remotes", path).WithHint("pick one with --from NAME")
	}
	return plans[0], nil
}

func (r *run) resolve(p *pass, resolution Resolution) error {
	stage := settle.Stage{Plan: p.Plan, Review: p.review, Held: r.choice(resolution.Take), Hint: r.describe(p.target, resolution.Path).Hint}
	return stage.Settle(settle.Choice{
		Path: resolution.Path, Local: resolution.Take == SideLocal, Remote: resolution.Take == SideRemote,
		Content: resolution.Content, IfLocal: resolution.IfLocal, IfRemote: resolution.IfRemote,
	})
}
