package sim

import (
	"cmp"
	"context"
	"encoding/json"
	"slices"
	"strings"

	"github.com/wikisync/wikisync/syncer"
)

// held stands for the paths of `delete --held`.
const held = "--held"

// The ways to resolve a conflict.
const (
	keepBoth = iota
	takeLocal
	takeRemote
)

// command runs wikisync. It may fail, as long as it loses nothing.
func (r *replica) command(s step) {
	var err error
	switch s.verb {
	case "sync", "scoped", "pull", "push", "dry":
		err = r.sync(s)
	case "plan":
		err = r.makePlan(s)
	case "rollback":
		err = r.planRollback(s)
	case "apply":
		err = r.apply(s)
	case "undo":
		err = r.undo(s)
	case "restore", "revert":
		err = r.restore(s)
	case "resolve":
		err = r.resolve(s)
	case "mv":
		err = r.mv(s)
	case "set":
		err = r.set(s)
	default:
		panic("no such step: " + s.String())
	}
	if err == nil {
		r.world.tally[s.verb]++
	}
}

func (r *replica) sync(s step) error {
	request := syncer.Request{Bind: true, PullOnly: s.verb == "pull", PushOnly: s.verb == "push", DryRun: s.verb == "dry"}
	if s.verb == "scoped" {
		request.Scoped, request.Paths = true, []string{s.path}
	}
	for path := range r.forgot {
		r.world.forgotten[path] = r.world.forgotten[path] || r.live[path] == nil
	}
	err := r.run(s, func(ctx context.Context) (err error) {
		r.report, err = r.bundle.Sync(ctx, request)
		for _, note := range r.report.Notes {
			r.world.logf("%s: %s", r.name, note)
		}
		for _, attention := range r.report.Attention {
			r.world.logf("%s: %s is %s with %s: %s", r.name, attention.Path, attention.Kind, attention.Remote, attention.Message)
			r.world.tally[string(attention.Kind)]++
			if attention.Kind == syncer.KindConflict && (isLog(attention.Path) || isIndex(attention.Path)) {
				r.world.failf("conflict", "%s reports a conflict in %s", r.name, attention.Path)
			}
		}
		return err
	})
	r.settled = err == nil && s.verb == "sync" && r.report.State == syncer.StateSynced
	if r.declined = nil; err == nil && s.verb == "sync" && len(s.inside) == 0 {
		r.noteReview()
		r.forgot = nil
	}
	r.sawHistory = r.sawHistory || r.settled && r.askedHistory
	return err
}

// set stores the setting in the step's path. A filter is the Drive's, and any other of a remote is Git's.
func (r *replica) set(s step) error {
	key, value, _ := strings.Cut(s.path, "=")
	setting, w := syncer.Setting{Key: key, Value: value}, r.world
	switch key {
	case "exclude":
		setting.Remote = "drive"
	case "deletions", "review_branch":
		setting.Remote = "git"
	case "direction":
		setting.Remote = r.remotes[0].name
	}
	w.follows, w.accepts = w.follows || value == "follow", w.accepts || value == "accept"
	err := r.run(s, func(ctx context.Context) error { return r.bundle.Set(ctx, setting) })
	w.filters = w.filters || key == "exclude" && err == nil
	r.proposes, r.mirrors = r.proposes || key == "review_branch" && err == nil, r.mirrors || value == "pull" && err == nil
	w.reviews = w.reviews || r.proposes
	return err
}

// mv moves a page or the subfolder, or confirms the held moves. It publishes nothing.
func (r *replica) mv(s step) error {
	w, request := r.world, syncer.MoveRequest{From: s.path, To: destination(s), Held: s.path == held}
	if !isContent(s.path) {
		request.To = "dir"
	}
	if w.follows = true; !r.mayWrite(request.To) {
		return errNothingToDo
	}
	request.Allow = func(result syncer.MoveResult) error {
		for _, move := range result.Moves {
			w.move(move.From, move.To)
		}
		return nil
	}
	return r.run(s, func(ctx context.Context) error {
		result, err := r.bundle.Move(ctx, request)
		if result.Plan != "" {
			w.applied = append(w.applied, result.Plan)
		}
		return err
	})
}

func (r *replica) mustSync() {
	r.world.logf("== %s sync", r.name)
	if err := r.sync(step{verb: "sync"}); err != nil {
		r.world.failf("stuck", "with nothing wrong, a run on %s fails: %v", r.name, err)
	}
}

func (r *replica) makePlan(s step) error {
	request := syncer.PlanRequest{Held: s.path == held}
	if !request.Held {
		request.Paths = []string{s.path}
	}
	return r.run(s, func(ctx context.Context) (err error) {
		r.plan, err = r.bundle.Plan(ctx, request)
		return err
	})
}

func (r *replica) apply(s step) error {
	var plan struct {
		ID      string
		Entries []struct{ Path, Hash string }
	}
	if err := json.Unmarshal(r.plan, &plan); err != nil {
		return err
	}
	if !slices.Contains(r.world.applied, plan.ID) {
		r.world.applied = append(r.world.applied, plan.ID)
	}
	for _, entry := range plan.Entries {
		r.world.named[plan.ID] = append(r.world.named[plan.ID], entry.Path)
	}
	if r.consent() {
		plan.Entries = nil
	}
	for _, entry := range plan.Entries {
		r.world.condemn(plan.ID, version{entry.Path, entry.Hash})
	}
	return r.run(s, func(ctx context.Context) error {
		_, err := r.bundle.Apply(ctx, r.plan)
		return err
	})
}

func (r *replica) undo(s step) error {
	w := r.world
	if len(w.applied) == 0 {
		return errNothingToDo
	}
	id := w.applied[len(w.applied)-1-s.n%len(w.applied)]
	for name := range w.kin { // a move is undone by moving back
		w.left[name] = w.left[name] || w.follows
	}
	before := r.files()
	err := r.run(s, func(ctx context.Context) error {
		_, err := r.bundle.Undo(ctx, id)
		return err
	})
	if err == nil {
		w.pardon(id, before, r.files())
	}
	return err
}

// restore ends every hold, or with a path goes back to its last saved version.
func (r *replica) restore(s step) error {
	r.world.mayEmpty[s.path] = true
	return r.run(s, func(ctx context.Context) error {
		_, err := r.bundle.Restore(ctx, []string{s.path})
		return err
	})
}

// disputes returns what `wikisync diff` shows of each conflict and emptied file.
func (r *replica) disputes() (found []syncer.Difference, err error) {
	err = r.run(step{verb: "diff"}, func(ctx context.Context) error {
		return r.bundle.Diff(ctx, "", true, func(d syncer.Difference) error {
			if d.Kind == syncer.KindConflict || d.Kind == syncer.KindEmptied {
				found = append(found, d)
			}
			return nil
		})
	})
	return found, err
}

// resolve settles the first conflict as a person would: having read both sides. Without one, it gives up a comment or offers a rejected change again.
func (r *replica) resolve(s step) error {
	disputes, _ := r.disputes()
	i := slices.IndexFunc(disputes, func(d syncer.Difference) bool { return d.Kind == syncer.KindConflict })
	if j := slices.IndexFunc(r.report.Attention, isDestructive); i < 0 && j >= 0 && r.second == nil {
		return r.giveUpComments(s, r.report.Attention[j].Path)
	}
	if j := slices.IndexFunc(r.report.Attention, isDeclined); i < 0 && j >= 0 {
		return r.offerAgain(r.report.Attention[j].Path)
	} else if i < 0 {
		return errNothingToDo
	}
	d := disputes[i]
	local, remote := string(d.Local), string(d.Remote)
	r.watchSpelling(d.Path, local, remote, "disputes")
	resolution := syncer.Resolution{Path: d.Path, From: d.RemoteName, IfLocal: hashOf(local), IfRemote: hashOf(remote)}
	result := local
	switch s.n {
	case takeLocal:
		resolution.Take = syncer.SideLocal
	case takeRemote:
		resolution.Take, result = syncer.SideRemote, remote
	case keepBoth:
		for _, marker := range markersIn(remote) {
			if !strings.Contains(local, marker) {
				result += "Kept " + marker + ".\n"
			}
		}
		resolution.Content = []byte(result)
	}
	r.world.logf("%s resolves %s: %v and %v", r.name, d.Path, markersIn(local), markersIn(remote))
	r.world.replace(d.Path, cmp.Or(local, remote), result)
	r.world.replace(d.Path, cmp.Or(remote, local), result)
	r.world.mayEmpty[d.Path] = r.world.mayEmpty[d.Path] || result == ""
	return r.run(s, func(ctx context.Context) error { return r.bundle.Resolve(ctx, resolution) })
}
