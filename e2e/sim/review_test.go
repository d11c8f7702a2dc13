package sim

import (
	"context"
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/wikisync/wikisync/syncer"
)

// branchName is the review branch that all who propose share.
const branchName = "review"

// The number of a merge is the sum of these.
const (
	bySquash  = 1
	andDelete = 2
)

// branch is the review branch at the last look. Without one, files is nil.
type branch struct {
	files   map[string]string
	commits []string
}

// review carries out s if it is something that a reviewer does.
func (w *world) review(git *remote, s step) bool {
	old, exists := w.branch.files[s.path]
	switch s.verb {
	case "merge":
		w.merge(git, s.n)
	case "drop":
		w.drop(git)
	case "amend":
		if exists && old != "" {
			content := w.edited("reviewer", s.path, old, s.n)
			w.replace(s.path, old, content)
			if f := w.edits[fmt.Sprintf("%s%03d", markerPrefix, w.markers)]; f != nil {
				f.byReviewer = true
			}
			git.PutOnBranch(branchName, s.path, content)
			w.tally["amend"]++
		}
	case "strike": // takes one page's change out of the request
		onMain, isOld := git.files[s.path]
		if !exists || old == onMain {
			break
		}
		if w.replace(s.path, old, onMain); isOld {
			git.PutOnBranch(branchName, s.path, onMain)
		} else {
			git.RemoveOnBranch(branchName, s.path)
		}
		w.tally["strike"]++
	default:
		return false
	}
	w.watchRemote(git, "")
	return true
}

func (w *world) merge(git *remote, how int) bool {
	take, name := git.MergeBranch, "merge"
	if how&bySquash != 0 {
		take, name = git.SquashBranch, "squash"
	}
	if !take(branchName) {
		return false
	}
	w.taken = w.branch.commits
	if w.tally[name]++; how&andDelete != 0 {
		git.DeleteBranch(branchName)
	}
	return true
}

// drop deletes the branch unmerged. That gives up what the reviewer wrote, and the
// entries of its indexes and logs, but no edit of a page that somebody proposed.
func (w *world) drop(git *remote) {
	var pages []string
	for path, content := range w.branch.files {
		if isPage(path) && content != git.files[path] {
			pages = append(pages, path)
		}
	}
	for path, content := range w.branch.files {
		for _, f := range w.fates(path, content) {
			if !f.merged {
				f.replaced, f.dropped = f.replaced || f.byReviewer || !isPage(path), pages
			}
		}
	}
	if git.DeleteBranch(branchName); pages != nil {
		w.tally["drop"]++
	}
}

// mayPassForMerged reports whether an edit's request was dropped while main changed
// one of its pages. Git does not tell that from a squash with a reviewer's changes.
func (w *witness) mayPassForMerged(f *fate) bool {
	return slices.ContainsFunc(f.dropped, func(page string) bool { return w.mainChanged[page] > 0 && w.mainChanged[page] >= f.known })
}

// watchBranch looks at the review branch, which the replica of that name, or else a reviewer, may have changed.
func (w *world) watchBranch(git *remote, by string) {
	old, now := w.branch, branch{git.BranchFiles(branchName), git.BranchCommits(branchName)}
	if w.branch = now; slices.Equal(old.commits, now.commits) {
		return
	}
	var fork map[string]string // main's files, as far as the branch has taken them
	for _, id := range git.commits {
		if slices.Contains(now.commits, id) {
			fork = git.filesAt[id]
		}
	}
	if old.files == nil {
		old.files = fork
	}
	for _, path := range slices.Sorted(maps.Keys(now.files)) {
		content := now.files[path]
		if before, existed := old.files[path]; existed && before == content {
			continue
		}
		w.logf("the branch now has %s %s", path, summary{path, content})
		w.contents[hashOf(content)] = content
		for _, f := range w.fates(path, content) {
			f.published, f.dropped = true, nil
		}
		if by != "" && content != fork[path] {
			w.watchProposed(w.replica(by), path, content)
		}
	}
	if by == "" {
		return
	}
	if slices.ContainsFunc(old.commits, func(id string) bool { return !slices.Contains(now.commits, id) }) {
		w.failf("rewound", "%s moved the review branch from %v to %v", by, old.commits, now.commits)
	}
	if maps.Equal(old.files, now.files) && slices.Contains(old.commits, git.commits[len(git.commits)-1]) {
		w.failf("resent", "%s pushed what the review branch had", by)
	}
	for _, path := range slices.Sorted(maps.Keys(old.files)) {
		if _, kept := now.files[path]; !kept && fork[path] != "" && !w.mayRemove(path) && !w.passesForMove(path, now.files) {
			w.failf("deleted", "%s removed %s from the review branch without a plan", by, path)
		}
	}
}

func (w *world) watchProposed(r *replica, path, content string) {
	w.watchEcho(r.name, path, content)
	if declined, ok := r.declined[path]; ok && declined == content {
		w.failf("resent", "%s offers %s again, which it knew to be rejected", r.name, path)
	}
}

// noteReview takes in what a whole run has said of its proposals.
func (r *replica) noteReview() {
	r.declined = map[string]string{}
	files := r.files()
	for _, a := range r.report.Attention {
		if isDeclined(a) && isPage(a.Path) {
			r.declined[a.Path] = files[a.Path]
			r.world.tally["declined"]++
		}
	}
}

func isDeclined(a syncer.Attention) bool {
	return a.Kind == syncer.KindRejected && strings.Contains(a.Hint, "offers it again")
}

// awaitsMerge reports whether a hint's advice is to wait for the reviewer.
func awaitsMerge(a syncer.Attention) bool {
	return strings.HasPrefix(a.Hint, "wait until the request is merged")
}

func (r *replica) offerAgain(path string) error {
	return r.run(step{verb: "resolve"}, func(ctx context.Context) error {
		return r.bundle.Resolve(ctx, syncer.Resolution{Path: path, From: "git", Take: syncer.SideLocal, IfRemote: hashOf(r.world.remote("git").files[path])})
	})
}

// finishReview merges the request, or closes one that does not merge, and says whether there was any.
func (w *world) finishReview(round int) bool {
	if w.branch.files == nil {
		return false
	}
	if !slices.Equal(w.branch.commits, w.taken) { // or it is only left over from a request that was merged
		w.do(step{who: "git", verb: "merge", n: andDelete + (w.markers+round)%2})
	}
	if w.branch.files != nil {
		w.do(step{who: "git", verb: "drop"})
	}
	return true
}

// waits reports whether the replica says that path is pending, and a request is open for it to wait on.
func (r *replica) waits(path string) bool {
	return r.proposes && r.world.branch.files != nil && slices.ContainsFunc(r.report.Pending, func(c syncer.Change) bool { return c.Path == path })
}

// isCanceled reports whether a record is one that main may never need: it is revoked, or revokes, or moves a page that main lacks.
func isCanceled(id string, local, main map[string]string) bool {
	own := recordsDir + "/" + id + ".json"
	for name, content := range local {
		if within(name, recordsDir) && strings.Contains(content, `"revokes"`) && (name == own || strings.Contains(content, id)) {
			return true
		}
	}
	var record struct{ Deletes []struct{ Path string } }
	must(json.Unmarshal([]byte(local[own]), &record))
	return local[movesDir+"/"+id+".json"] != "" && !slices.ContainsFunc(record.Deletes, func(file struct{ Path string }) bool { return main[file.Path] != "" })
}
