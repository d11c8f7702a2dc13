package syncer

import (
	"cmp"
	"context"
	"slices"

	"github.com/wikisync/wikisync/internal/base/fault"
	"github.com/wikisync/wikisync/syncer/internal/draft"
	"github.com/wikisync/wikisync/syncer/internal/filter"
	"github.com/wikisync/wikisync/syncer/internal/notify"
)

// Side is one of the two sides of a sync.
type Side string

// The sides.
const (
	SideLocal  Side = "local"
	SideRemote Side = "remote"
)

// Request shapes one run. The zero Request syncs everything, both ways.
type Request struct {
	// Scoped limits the scan of the folder to Paths, which are files or folders.
	// Remote changes and unsettled paths are handled all the same. After a run
	// that fails, ask for its Paths again.
	Scoped bool
	Paths  []string
	// Quick lets a rationed remote be polled instead of walked. With Scoped and no
	// Paths, it also takes the folder's side of each conflict to be as it was.
	Quick bool
	// Bind lets the run bind a folder that has no remotes to Options.Remotes.
	Bind bool
	// SkipFailing passes over a remote that has failed lately, and reports its failure again.
	SkipFailing bool
	// SkipRationed passes over a healthy remote that rations its calls, unless there is something to send it.
	SkipRationed bool

	// DryRun changes neither side. Offline is a dry run that asks no remote.
	DryRun, Offline    bool
	PullOnly, PushOnly bool
	// Adopt says which side stands where the two have no common history. From
	// limits it to the remote of that name.
	Adopt Side
	From  string
	// Message describes the change to a remote that keeps such descriptions.
	Message string
	// Suppose are settings that the run heeds as if they had been given to Set. They are not stored.
	Suppose []Setting
}

// modeFor narrows the request to one remote.
func (r Request) modeFor(to *target) draft.Mode {
	meant, chosen := r.From == "" || r.From == to.Name, to.state.Settings
	return draft.Mode{
		DryRun: r.DryRun, Scoped: r.Scoped, Quick: r.Quick, PullOnly: r.PullOnly || chosen.PullOnly, PushOnly: r.PushOnly || chosen.PushOnly,
		AdoptLocal: meant && r.Adopt == SideLocal, AdoptRemote: meant && r.Adopt == SideRemote,
	}
}

// Sync reconciles the folder with each remote. The Report is valid beside an
// error too: one remote failing does not stop the others.
func (b *Bundle) Sync(ctx context.Context, request Request) (Report, error) {
	need := boundFolder
	if request.Bind {
		need = mayBind
	}
	request.DryRun = request.DryRun || request.Offline
	how := online
	if request.Offline {
		how = offline
	}
	return b.reporting(ctx, need, how, func(c *command) error {
		c.mayLeave = b.options.Answered != nil && !request.DryRun
		return c.sync("sync", request, nil)
	})
}

// sync reconciles, calls after if that is set, and commits unless the run is dry. A paused bundle allows only a dry one.
func (c *command) sync(name string, request Request, after func(*run)) error {
	if request.DryRun {
		defer func() { c.report.addPause(c.pause.Read()) }()
		return c.syncNow(name, request, after)
	}
	paused, err := c.unlessPaused(func() error { return c.syncNow(name, request, after) })
	if paused != nil {
		c.report = Report{Skipped: []Skip{}}
		if c.report.addPause(paused); name != "sync" && !request.PullOnly {
			c.notes.Add("the " + name + " is saved here, and the first sync after wikisync resume finishes it")
		}
	}
	return err
}

// syncNow runs a second time if the first run has taken the bridge over from another node.
func (c *command) syncNow(name string, request Request, after func(*run)) error {
	tookOver := false
	work := func(r *run) error {
		if err := cmp.Or(r.checkRequest(request), r.suppose(request.Suppose)); err != nil {
			return err
		}
		generation := r.ledger.Generation()
		err := r.reconcile(request)
		if err == nil && !request.DryRun && !request.PushOnly && !slices.ContainsFunc(r.targets, (*target).fellShort) {
			tookOver, err = r.fleet.CatchUp()
		}
		r.notes.Add(r.fleet.Note())
		if name != "sync" && !request.PullOnly || request.Message != "" {
			r.notes.Add(filter.Unpublished(request.Paths, r.remotes))
		}
		if after != nil && r.firstLeft() == nil {
			after(r)
		}
		if !request.DryRun {
			r.tellEditors()
			err = r.finish(name, err)
		}
		if c.report = r.findings(request.DryRun); !request.DryRun {
			r.keepStanding(request, generation, c.report.Attention)
		}
		return err
	}
	if err := c.runUntilAnswered(!request.DryRun, work); err != nil || !tookOver {
		return err
	}
	return c.runUntilAnswered(true, work)
}

// fellShort reports whether the run has failed to go through the remote.
func (to *target) fellShort() bool { return to.err != nil || to.halted || !to.listed || to.passes == 0 }

func (r *run) tellEditors() {
	stage := notify.Stage{Ledger: r.ledger, Journal: r.journal, History: r.history, Notes: &r.notes}
	for _, to := range r.targets {
		side := notify.Side{State: to.state}
		if !to.fellShort() && r.ctx.Err() == nil {
			side.Outcome = to.outcome
		}
		stage.Sides = append(stage.Sides, side)
	}
	stage.Run()
}

func (r *run) checkRequest(request Request) error {
	switch {
	case request.PullOnly && request.PushOnly:
		return fault.New(fault.Usage, "a run cannot be both pull-only and push-only").WithHint("leave both out to sync both ways")
	case request.Adopt != "" && request.Adopt != SideLocal && request.Adopt != SideRemote:
		return fault.New(fault.Usage, "%q is not a side", request.Adopt).WithHint("use --adopt local or --adopt remote")
	case request.From != "":
		_, err := r.binding.Index(request.From)
		return err
	case request.Adopt == SideRemote && len(r.targets) > 1:
		return fault.New(fault.Usage, "the bundle has several remotes").WithHint("say which one to adopt with --from NAME")
	}
	return nil
}
