package syncer

import (
	"bytes"
	"context"
	"maps"
	"slices"

	"github.com/wikisync/wikisync/internal/base/bundlepath"
	"github.com/wikisync/wikisync/syncer/internal/decide"
	"github.com/wikisync/wikisync/syncer/internal/journal"
	"github.com/wikisync/wikisync/syncer/internal/settle"
)

// Difference is the three sides of one unsettled path. A side that has no file is nil.
type Difference struct {
	Path       string
	RemoteName string
	// Action is the pending change, or Kind the reason why there is none.
	Action              Action
	Kind                Kind
	Base, Local, Remote []byte

	file decide.File
}

// Narrowed returns the two sides, each with those changes of the other that merge. What then differs is for a person to settle.
func (d Difference) Narrowed() (local, remote []byte) {
	return d.rules().Narrow(d.Base, d.Local, d.Remote)
}

// Merged returns what a run would make of these three sides of the file, or false if they conflict.
func (d Difference) Merged() (merged []byte, ok bool) {
	if d.file.Unmergeable && !bytes.Equal(d.Base, d.Remote) {
		return nil, false
	}
	return d.rules().Merge(d.Base, d.Local, d.Remote)
}

func (d Difference) rules() decide.File {
	file := d.file
	file.Path = d.Path
	return file
}

// Diff calls show for each pending change, conflict and hold at or beneath
// path; "" is the whole bundle. It changes neither side. With offlineOnly it goes
// by the last run, and leaves out what only the remote could show.
func (b *Bundle) Diff(ctx context.Context, path string, offlineOnly bool, show func(Difference) error) error {
	paths, err := checkPaths(path)
	if err != nil {
		return err
	}
	how := online
	if offlineOnly {
		how = offline
	}
	shown := map[Change]bool{} // by a run that then had to wait for a remote
	return b.use(ctx, mayBind, how, func(r *run) error {
		plans, err := r.survey(Request{Scoped: path != "", Paths: paths})
		for _, p := range plans {
			actions := unsettledWithin(p, paths[0])
			for _, path := range slices.Sorted(maps.Keys(actions)) {
				if key := (Change{Path: path, Remote: p.Name}); err == nil && !shown[key] {
					err = r.showDifference(p, path, actions[path], show)
					shown[key] = err == nil
				}
			}
		}
		return err
	})
}

// unsettledWithin returns the pending changes at and beneath root, and the holds with no action.
func unsettledWithin(p *pass, root string) journal.Changes {
	actions := journal.Changes{}
	for path := range p.Uploads {
		actions[path] = decide.Pushed
	}
	maps.Copy(actions, p.Outcome.Pending)
	for path := range p.Outcome.Skipped {
		if p.IsStrayEdit(path) {
			actions[path] = decide.Pulled
		}
	}
	for path, held := range p.Outcome.Held {
		if held.Reason.IsResolvable() || held.Reason.IsMissing() {
			actions[path] = ""
		}
	}
	maps.DeleteFunc(actions, func(path string, _ decide.Action) bool { return !bundlepath.Within(path, root) })
	return actions
}

func (r *run) showDifference(p *pass, path string, action decide.Action, show func(Difference) error) error {
	sides, err := settle.Stage{Plan: p.Plan, Review: p.review}.Sides(path)
	if journal.IsOnePaths(err) {
		r.bundle.options.Log.Warn("cannot show this file", "path", path, "error", err)
		return nil
	} else if err != nil {
		return err
	}
	d := Difference{Path: path, RemoteName: p.Name, Base: sides.Base, Local: sides.Local, Remote: sides.Remote}
	d.Action, d.Kind = Action(action), r.describe(p.target, path).Kind
	if d.Kind != "" {
		d.file = r.remotes.File(path)
		d.file.Unmergeable = r.tree.NeverMerges(path)
	}
	return show(d)
}
