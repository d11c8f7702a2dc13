package review

import (
	"cmp"
	"errors"
	"maps"
	"slices"

	"github.com/wikisync/wikisync/backends"
	"github.com/wikisync/wikisync/internal/base/bundlepath"
	"github.com/wikisync/wikisync/internal/base/proposal"
	"github.com/wikisync/wikisync/internal/base/revision"
	"github.com/wikisync/wikisync/internal/format/deletion"
	"github.com/wikisync/wikisync/internal/store/rows"
	"github.com/wikisync/wikisync/syncer/internal/decide"
	"github.com/wikisync/wikisync/syncer/internal/journal"
	"github.com/wikisync/wikisync/syncer/internal/publish"
)

// push sends the targets, having first committed what it is about to do.
func (x *sending) push() error {
	wishes := slices.DeleteFunc(slices.Clone(x.wishes), func(w *wish) bool { return w.target == nil })
	wishes, err := x.withoutFutileMerges(wishes)
	if err == nil {
		wishes, err = x.withoutUnseen(wishes)
	}
	if err != nil || len(wishes) == 0 {
		return err
	}
	push, warrants, err := x.draft(wishes)
	if err != nil {
		return err
	}
	number := x.nextPush() + 1 // after what the branch had already, whose merge says nothing of this push
	x.Remote.UpdateHead(func(head *rows.Head) { head.Pushes = number })
	for _, w := range wishes {
		if row := w.row; !w.withdraws() {
			row.Sending = &rows.Sending{Base: x.base(w.path), Text: w.text, As: w.target.Hash, Push: number}
			if revisions := x.branch.Changes[w.path].OnBranch; len(revisions) > 0 {
				row.Sending.After = revisions[len(revisions)-1].Version
			}
			x.put(w.path, row)
			x.flush(w)
		}
	}
	if err := x.Journal.Commit(); err != nil {
		return err
	}
	receipt, err := x.Remote.Propose(push, warrants)
	if publish.RefusesAuthors(push.Commits, err) {
		push.Commits = nil
		receipt, err = x.Remote.Propose(push, warrants)
	}
	rejection, refused := errors.AsType[*backends.Rejection](err)
	if _, unsent := errors.AsType[*backends.Problem](err); err != nil && !refused && !unsent {
		return err
	}
	failed := err != nil || x.takeFaults(receipt.Results)
	for _, w := range wishes {
		if x.put(w.path, w.row); refused {
			_ = x.outcome.Isolate(w.path, &backends.Problem{Kind: backends.Rejected, Message: "branch " + x.name() + ": " + rejection.Error()})
		} else if !failed && w.withdraws() {
			x.done(w, number, receipt.Tip)
			x.rememberWithdrawn(w)
			x.Withdrawn = append(x.Withdrawn, w.path)
		} else if !failed {
			x.done(w, number, receipt.Tip)
			x.outcome.Done.Add(w.path, decide.Pushed)
		}
	}
	if refused {
		return nil
	}
	x.Remote.UpdateHead(func(head *rows.Head) { head.ReviewLink = cmp.Or(receipt.Link, head.ReviewLink) })
	return err
}

// rememberWithdrawn keeps the texts of a withdrawn edit until the next look at main, which may have merged one during the push.
func (x *sending) rememberWithdrawn(w *wish) {
	if !absent(w.text) && !absent(w.row.Text) && (publish.RankOf(w.path) == publish.Pages || bundlepath.IsIndex(w.path)) {
		x.put(w.path, rows.Proposal{Base: w.text, Earlier: append(slices.Clone(w.row.Earlier), w.row.Text.Hash)})
	}
}

// withoutFutileMerges keeps back, while the branch can take no merge of main, the listings that are sent only for the sake
// of one, or that it has already. The branch would start where it did, so every run would merge and send them again.
func (x *sending) withoutFutileMerges(wishes []*wish) ([]*wish, error) {
	futile := func(w *wish) bool {
		if w.onlyMerges || w.upload == nil || !x.isListing(w.path) {
			return w.onlyMerges
		}
		now, err := x.download(x.branch.Changes[w.path].Now)
		return err == nil && same(now, *w.target)
	}
	if !slices.ContainsFunc(wishes, futile) {
		return wishes, nil
	}
	if _, whole, err := x.mergeOfMain(wishes); whole || err != nil {
		return wishes, err
	}
	return slices.DeleteFunc(wishes, futile), nil
}

// withoutUnseen keeps back, while the branch can take no merge of main, the pages that go back, in any part, to a text
// which main has had. The branch may have started from that text, and the request would then not show the change.
func (x *sending) withoutUnseen(wishes []*wish) ([]*wish, error) {
	var pages []string
	for _, w := range wishes {
		if w.upload != nil && publish.RankOf(w.path) == publish.Pages {
			pages = append(pages, w.path)
		}
	}
	if len(pages) == 0 || !x.Remote.NamesAuthors() {
		return wishes, nil
	}
	if _, whole, err := x.mergeOfMain(wishes); whole || err != nil {
		return wishes, err
	}
	past, err := x.Remote.Revisions(revision.Query{Within: pages}, x.Remote.Head().Cursor)
	earlier := map[string][]backends.File{}
	for _, r := range past.List {
		if r.Before != nil {
			earlier[r.Path] = append(earlier[r.Path], *r.Before)
		}
	}
	wishes = slices.DeleteFunc(wishes, func(w *wish) bool {
		starts := earlier[w.path]
		if fork := x.branch.Changes[w.path].Fork; fork != nil && starts != nil {
			starts = []backends.File{*fork}
		}
		main, unread := x.main(w.path)
		had, failure := x.findRevision(starts, func(start rows.Text) bool {
			merged, ok := x.merge(w.path, start, *w.target, main)
			return ok && !same(merged, *w.target)
		})
		err = cmp.Or(err, unread, failure)
		return !absent(had)
	})
	return wishes, err
}

// flush puts a proposed file on the disk before the ledger speaks of it. Lost in a power cut, it would pass for withdrawn.
func (x *sending) flush(w *wish) {
	if entry := x.Remotes.Tree.Look(w.path); w.upload != nil && entry.Present {
		x.Remotes.Tree.MarkForFlush(entry)
	}
}

// takeFaults names the files that could not be written. The others go in the next pass.
func (x *sending) takeFaults(results []backends.Result) (found bool) {
	for _, result := range results {
		if result.Err == nil {
			continue
		}
		if finding, lasting := journal.FindingOf(result.Err); lasting {
			x.Memory.Refused[result.File.Path] = finding
		}
		_ = x.outcome.Isolate(result.File.Path, result.Err) // any other fault is met again when the file is next read
		found, x.outcome.Again = true, true
	}
	return found
}

func (x *sending) draft(wishes []*wish) (push proposal.Push, warrants []deletion.Warrant, err error) {
	push = proposal.Push{Branch: x.name(), Tip: x.branch.Tip}
	for _, w := range wishes {
		switch {
		case w.warrant != nil && absent(*w.target): // or somebody has put a page there since the removal was proposed
			warrants = append(warrants, *w.warrant)
		case w.upload != nil && same(*w.target, w.text):
			push.Change.Puts = append(push.Change.Puts, x.putOf(w.path, w.text.Mode, func() ([]byte, error) { return x.contentOf(w.upload) }))
		default:
			x.edit(&push.Change, w.path, *w.target, x.base(w.path))
		}
	}
	push.Message = x.Message
	if len(push.Change.Puts)+len(warrants) == 0 {
		push.Message = cmp.Or(x.Message, "Withdraw proposed changes")
	}
	push.Message = publish.Describe(push.Message, push.Change.Puts, warrants)
	push.Commits = x.Commits(x.Batch, push.Change.Puts, warrants)
	push.Merge, _, err = x.mergeOfMain(wishes)
	return push, warrants, err
}

// mergeOfMain settles the files that both branches have changed, and reports whether that is all of them.
func (x *sending) mergeOfMain(wishes []*wish) (merge proposal.Edit, whole bool, _ error) {
	targeted := map[string]bool{}
	for _, w := range wishes {
		targeted[w.path] = true
	}
	whole = true
	for _, path := range slices.Sorted(maps.Keys(x.branch.Changes)) {
		change := x.branch.Changes[path]
		if revOf(change.Fork) == revOf(change.Now) || len(change.OnMain) == 0 && revOf(x.mainFile(path)) == revOf(change.Fork) {
			continue
		} else if x.Remote.Hides(path) {
			whole = whole && revOf(x.mainFile(path)) == revOf(change.Now)
			continue
		}
		found, err := x.offerAt(path)
		main, mainErr := x.main(path)
		switch err = cmp.Or(err, mainErr); {
		case err != nil && !journal.IsOnePaths(err):
			return merge, false, err
		case err == nil && !found.clashes:
			x.edit(&merge, path, found.Text, main)
		case err == nil && targeted[path]:
			x.edit(&merge, path, main, main)
		default:
			whole = false
		}
	}
	// Short of a whole merge the branch does not descend from main, and a removal that it took from there would be its own.
	if !whole {
		merge.AsMain = slices.DeleteFunc(merge.AsMain, func(path string) bool { return x.mainFile(path) == nil })
	}
	return merge, whole, nil
}

// edit gives path the text, unless that is a file whose content is not kept. The branch then keeps its own.
func (x *sending) edit(edit *proposal.Edit, path string, text, main rows.Text) {
	if same(text, main) {
		edit.AsMain = append(edit.AsMain, path)
	} else if text.Content != nil {
		edit.Puts = append(edit.Puts, x.putOf(path, text.Mode, func() ([]byte, error) { return text.Content, nil }))
	}
}

func (x *sending) putOf(path string, mode backends.Mode, load func() ([]byte, error)) backends.Put {
	return backends.Put{Path: path, Mode: mode, Old: x.mainFile(path), Load: load}
}
