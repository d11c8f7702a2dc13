package sim

import (
	"context"
	"encoding/json"
	"math/rand/v2"
	"slices"
	"strings"

	"github.com/wikisync/wikisync/syncer"
)

const rollbacksDir = ".wikisync-rollbacks"

// The number of a rollback says whose edits it reverses, since the history began: everybody's, or those of the other tool on a remote.
var rollbackAuthors = []string{"", "git", "drive"}

// rollbacks ends some histories with edits by several hands, a rollback and its undo. It draws from a source of
// its own, so that the rest of each history stays as it is.
func (g generator) rollbacks(seed uint64) (steps []step) {
	if seed%6 != 1 {
		return nil
	}
	g.Rand, g.kinds = rand.New(rand.NewPCG(seed, 2)), editKinds
	who, remote := g.pick(g.replicas), g.pick(g.remotes)
	for range 2 + g.IntN(3) {
		if hand := g.pick(append(g.some(remote+" "+who), g.pick(g.replicas), remote)); hand == remote {
			steps = append(steps, g.change("edit", remote))
		} else {
			steps = append(steps, step{who: hand, verb: "sync"}, g.change("edit", hand), step{who: hand, verb: "sync"})
		}
	}
	plan := step{who: who, verb: "rollback", n: min(g.IntN(3), 1) * slices.Index(rollbackAuthors, remote)}
	steps = append(steps, step{who: who, verb: "sync"}, plan)
	if g.IntN(4) == 0 {
		steps = append(steps, g.steps(g.pick(g.verbs), g.pick(g.replicas))...)
	}
	steps = append(steps, g.steps("apply", who)...)
	if g.IntN(2) == 0 {
		steps = slices.Concat(steps, g.steps(g.pick(g.verbs), g.pick(g.replicas)), []step{g.command(step{who: g.pick(g.replicas), verb: "undo"}, 0)})
	}
	return steps
}

func (r *replica) planRollback(s step) error {
	request := syncer.RollbackRequest{To: r.world.began, Author: rollbackAuthors[s.n%len(rollbackAuthors)]}
	return r.run(s, func(ctx context.Context) error {
		plan, err := r.bundle.Rollback(ctx, request)
		if err == nil {
			r.plan, r.planAuthor = plan, request.Author
			r.world.logf("%s plans %s", r.name, plan)
		}
		return err
	})
}

// consent notes what a person gives up by applying the replica's plan, if that is a rollback: the edits
// that it takes out and that were asked for. Anybody else's must stay, whatever the plan says.
func (r *replica) consent() (isRollback bool) {
	var plan struct {
		ID       string
		Rollback *struct{}
		Entries  []struct {
			Path, Hash string
			Put        *struct{ Text string }
		}
	}
	if must(json.Unmarshal(r.plan, &plan)); plan.Rollback == nil {
		return false
	}
	w, before, after := r.world, []*fate{}, []*fate{}
	for _, entry := range plan.Entries {
		before = append(before, w.fates(entry.Path, w.contents[entry.Hash])...)
		// A Drive tells nobody that a new file is an old one's text, so a rollback takes it for added.
		if entry.Put == nil && w.copiedOnDrive[entry.Path] && r.planAuthor != "git" {
			w.condemn(plan.ID, version{entry.Path, entry.Hash})
		}
		// The undo deletes what the plan brings back, wherever it is by then.
		if entry.Put == nil || strings.Trim(entry.Hash, "0") == "" {
			for _, home := range w.homes(entry.Path) {
				w.planned[home], w.dropped[home] = true, true
				for dir := parent(home); dir != ""; dir = parent(dir) {
					w.planned[dir+"/index.md"] = true
				}
			}
		}
		if entry.Put != nil {
			w.contents[hashOf(entry.Put.Text)] = entry.Put.Text
			w.mayEmpty[entry.Path] = w.mayEmpty[entry.Path] || (entry.Put.Text == "" || entry.Hash == hashOf("")) && w.wasEmpty[entry.Path] // the latter by its undo
			after = append(after, w.fates(entry.Path, entry.Put.Text)...)
		}
	}
	for _, f := range before {
		if asked := f.known > w.furnished && (r.planAuthor == "" || r.planAuthor == f.foreigner || r.planAuthor == f.blamed); asked && !slices.Contains(after, f) {
			f.plans, f.condemned = append(f.plans, plan.ID), true
			w.tally["a reversed edit"]++
		} else if r.planAuthor != "" && f.known > w.furnished {
			w.tally["an edit that a rollback keeps"]++
		}
	}
	for _, f := range after {
		f.replaced = f.replaced || !slices.Contains(before, f) // it had been given up, and the undo takes it out again
	}
	return true
}

// awaitsHeldPage reports whether name is the record, or a deletion, of a rollback that writes a page which the replica holds for a person to resolve.
func (r *replica) awaitsHeldPage(name string, local map[string]string) bool {
	for file, content := range local {
		var list struct {
			ID      string
			Changes []struct{ Path string }
		}
		if !within(file, rollbacksDir) || json.Unmarshal([]byte(content), &list) != nil {
			continue
		}
		record := recordsDir + "/" + list.ID + ".json"
		isPart := name == record || local[record] != "" && r.world.planned[name] && strings.Contains(local[record], `"`+name+`"`)
		if isPart && slices.ContainsFunc(r.report.Attention, func(a syncer.Attention) bool {
			resolvable := isDestructive(a) || a.Kind == syncer.KindConflict || a.Kind == syncer.KindEmptied
			return resolvable && slices.ContainsFunc(list.Changes, func(c struct{ Path string }) bool { return c.Path == a.Path })
		}) {
			return true
		}
	}
	return false
}

// cancelsOut reports whether a record or a list is that of a rollback which was undone, or of its undo.
func cancelsOut(id string, local map[string]string) bool {
	for name, content := range local {
		if within(name, rollbacksDir) && strings.Contains(content, `"undoes"`) && strings.Contains(content, id) {
			return true
		}
	}
	return false
}
