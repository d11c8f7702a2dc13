package memremote

import (
	"cmp"
	"context"
	"maps"
	"slices"

	"github.com/wikisync/wikisync/backends"
	"github.com/wikisync/wikisync/conflict"
	"github.com/wikisync/wikisync/internal/base/bundlepath"
	"github.com/wikisync/wikisync/internal/base/proposal"
	"github.com/wikisync/wikisync/internal/format/diff3"
)

// BranchFiles returns the content of every path on a review branch, or nil if there is no such branch.
func (r *Remote) BranchFiles(name string) (files map[string]string) {
	r.withGit(func(g *gitStore) {
		if g.branches[name] != nil {
			g.onBranch(name, func() { files = g.files() })
		}
	})
	return files
}

// BranchCommits returns the id of each commit that a review branch descends from, oldest first.
func (r *Remote) BranchCommits(name string) (ids []string) {
	r.withGit(func(g *gitStore) {
		for _, c := range slices.SortedFunc(maps.Keys(g.branches[name].history()), byAge) {
			ids = append(ids, c.id)
		}
	})
	return ids
}

// PutOnBranch commits a file to a review branch, if there is one, as a reviewer would.
func (r *Remote) PutOnBranch(name, path, content string) {
	r.withGit(func(g *gitStore) { g.onBranch(name, func() { g.put(path, content) }) })
}

// RemoveOnBranch is PutOnBranch for a removal.
func (r *Remote) RemoveOnBranch(name, path string) {
	r.withGit(func(g *gitStore) { g.onBranch(name, func() { g.remove(path) }) })
}

// DeleteBranch deletes a review branch, merged or not.
func (r *Remote) DeleteBranch(name string) { r.withGit(func(g *gitStore) { delete(g.branches, name) }) }

// MergeBranch merges a review branch into the main one, and keeps it. If there is none, or they clash, it does nothing and returns false.
func (r *Remote) MergeBranch(name string) bool { return r.takeBranch(name, false) }

// SquashBranch is MergeBranch with a commit that does not descend from the branch.
func (r *Remote) SquashBranch(name string) bool { return r.takeBranch(name, true) }

func (r *Remote) takeBranch(name string, squash bool) (ok bool) {
	r.withGit(func(g *gitStore) {
		tip := g.branches[name]
		if tip == nil {
			return
		}
		fork := g.fork(tip)
		next, clashes := mergeTrees(fork.tree, g.head.tree, tip.tree)
		for _, path := range clashes {
			base, ours, theirs := g.blobs[fork.tree[path]], g.blobs[next[path]], g.blobs[tip.tree[path]]
			merged, clean := mergeFile(path, base.content, ours.content, theirs.content)
			if !clean || next[path] == "" || tip.tree[path] == "" {
				return
			}
			next[path] = g.keep(merged, ours.mode)
		}
		g.commit(g.head, next, "Merge "+name)
		if ok = true; !squash {
			g.head.merged = tip
		}
	})
	return ok
}

// mergeFile takes an index by line, as git does. Where that fails, the reviewer settles it by entry.
func mergeFile(path, base, ours, theirs string) (string, bool) {
	if merged, clean := diff3.Merge(base, ours, theirs); clean && bundlepath.IsIndex(path) {
		return merged, true
	}
	merged, clean := conflict.Rules{ByLine: true}.Merge(path, []byte(base), []byte(ours), []byte(theirs))
	return string(merged), clean
}

// onBranch runs do, if the branch exists, with it in the place of the main one.
func (g *gitStore) onBranch(name string, do func()) {
	if main := g.head; g.branches[name] != nil {
		g.head = g.branches[name]
		do()
		g.branches[name], g.head = g.head, main
	}
}

// mergeTrees keeps ours at the paths that clash.
func mergeTrees(fork, ours, theirs tree) (merged tree, clashes []string) {
	merged = maps.Clone(ours)
	for _, path := range theirs.changesSince(fork) {
		if ours[path] == fork[path] {
			merged.take(theirs, path)
		} else if ours[path] != theirs[path] {
			clashes = append(clashes, path)
		}
	}
	return merged, clashes
}

func (t tree) take(from tree, path string) {
	if t[path] = from[path]; from[path] == "" {
		delete(t, path)
	}
}

// history returns c and all that it descends from, by either parent.
func (c *commit) history() map[*commit]bool {
	all := map[*commit]bool{}
	for queue := []*commit{c}; len(queue) > 0; queue = queue[1:] {
		if at := queue[0]; at != nil && !all[at] {
			all[at], queue = true, append(queue, at.parent, at.merged)
		}
	}
	return all
}

func byAge(a, b *commit) int {
	return cmp.Or(cmp.Compare(len(a.id), len(b.id)), cmp.Compare(a.id, b.id))
}

// fork returns the latest commit that tip shares with the main branch.
func (g *gitStore) fork(tip *commit) *commit {
	shared, onMain := tip.history(), g.head.history()
	maps.DeleteFunc(shared, func(c *commit, _ bool) bool { return !onMain[c] })
	return slices.MaxFunc(slices.Collect(maps.Keys(shared)), byAge)
}

// revisionsBeyond returns each path's revisions in the commits that head has and other lacks.
func (g *gitStore) revisionsBeyond(head, other *commit) map[string][]backends.File {
	revisions, shared := map[string][]backends.File{}, other.history()
	for _, c := range slices.SortedFunc(maps.Keys(head.history()), byAge) {
		if shared[c] {
			continue
		}
		for _, path := range c.tree.changesSince(c.parent.tree) {
			if revisions[path] = slices.Clip(revisions[path]); c.tree[path] != "" {
				revisions[path] = append(revisions[path], g.describe(path, c.tree[path]))
			}
		}
	}
	return revisions
}

func (g *gitStore) fileIn(c *commit, path string) *backends.File {
	if c.tree[path] == "" {
		return nil
	}
	return new(g.describe(path, c.tree[path]))
}

func (c *gitConn) ReadBranch(ctx context.Context, name string, commits []string) (proposal.Branch, error) {
	return ask(ctx, c.link, OpList, name, func() (proposal.Branch, error) {
		g, tip := c.store, c.store.branches[name]
		branch := proposal.Branch{Changes: map[string]proposal.Change{}, Merged: map[string]bool{}, Unmerged: map[string]bool{}}
		if g.head != c.seen {
			return branch, backends.ErrStale
		}
		onMain, onBranch := g.head.history(), tip.history()
		for _, id := range commits {
			branch.Merged[id], branch.Unmerged[id] = onMain[g.commits[id]], onBranch[g.commits[id]] && !onMain[g.commits[id]]
		}
		if tip == nil {
			return branch, nil
		}
		fork := g.fork(tip)
		since := g.revisionsBeyond(g.head, fork)
		for path, revisions := range g.revisionsBeyond(tip, g.head) {
			branch.Changes[path] = proposal.Change{Fork: g.fileIn(fork, path), Now: g.fileIn(tip, path), OnBranch: revisions, OnMain: since[path]}
		}
		branch.Tip = tip.id
		return branch, nil
	})
}

func (d deleter) Propose(ctx context.Context, push proposal.Push, removals []backends.File) (receipt proposal.Receipt, err error) {
	c, ok := d.conn.(*gitConn)
	if !ok {
		panic("memremote: not a Git remote")
	}
	// Each edit is made on the main branch's files, and its paths are then taken from there.
	edited := [2]*gitDraft{{conn: c, tree: maps.Clone(c.seen.tree)}, {conn: c, tree: maps.Clone(c.seen.tree)}}
	merged, err := edit(ctx, edited[0], c.offers, push.Merge.Puts, nil)
	if err != nil {
		return receipt, err
	}
	changed, err := edit(ctx, edited[1], c.offers, push.Change.Puts, removals)
	if receipt.Results = slices.Concat(merged, changed); err != nil || slices.ContainsFunc(receipt.Results, func(r backends.Result) bool { return r.Err != nil }) {
		return receipt, err
	}
	receipt.Tip, err = ask(ctx, c.link, OpCommit, "", func() (string, error) {
		g, main := c.store, c.store.head
		if g.branches[push.Branch] != g.commits[push.Tip] {
			return "", backends.ErrStale
		}
		g.head = c.seen
		defer func() { g.head = main }()
		g.head = g.mergeMain(g.branches[push.Branch], edited[0].tree, pathsOf(push.Merge.AsMain, merged))
		next := maps.Clone(g.head.tree)
		for _, path := range pathsOf(push.Change.AsMain, changed) {
			next.take(edited[1].tree, path)
		}
		g.commitEach(next, push.Message, push.Commits)
		g.branches[push.Branch] = g.head
		c.remote.writes += len(changed) + len(push.Change.AsMain)
		return g.head.id, nil
	})
	return receipt, err
}

func pathsOf(paths []string, results []backends.Result) []string {
	for _, result := range results {
		paths = append(slices.Clip(paths), result.File.Path)
	}
	return paths
}

// mergeMain returns tip with the main branch merged in, as far as that is clean once paths are taken from settled.
func (g *gitStore) mergeMain(tip *commit, settled tree, paths []string) *commit {
	main := g.head
	if tip == nil || main.history()[tip] {
		return main
	}
	next, clashes := mergeTrees(g.fork(tip).tree, tip.tree, main.tree)
	if slices.ContainsFunc(clashes, func(path string) bool { return !slices.Contains(paths, path) }) {
		next, main = maps.Clone(tip.tree), nil
	}
	for _, path := range paths {
		next.take(settled, path)
	}
	g.commit(tip, next, "Merge the main branch")
	g.head.merged = main
	return g.head
}
