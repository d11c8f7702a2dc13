package git

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"sync"
	"time"

	"github.com/wikisync/wikisync/backends"
	"github.com/wikisync/wikisync/backends/git/internal/object"
	"github.com/wikisync/wikisync/backends/git/internal/tree"
	"github.com/wikisync/wikisync/internal/base/fault"
	"github.com/wikisync/wikisync/internal/base/revision"
	"github.com/wikisync/wikisync/internal/base/wait"
)

var _ revision.Log = (*backend)(nil)

func (b *backend) Revisions(ctx context.Context, query revision.Query) (revisions []revision.Revision, from time.Time, err error) {
	defer b.enter()()
	after, err := parseCursor(query.After)
	if err != nil {
		return nil, from, err
	}
	if !b.at.known {
		b.at, _ = parseCursor(query.At)
	}
	if !b.at.known {
		return nil, from, fmt.Errorf("%s has not been listed", b.name)
	}
	_, err = b.deepening(ctx, after.known || !query.Since.IsZero(), func(view tree.View, deepest bool) (err error) {
		w := logWalk{view: view, scope: query.Scope(), since: query.Since, branch: b.at.branch, after: after.head, deepest: deepest}
		if revisions, from, err = w.run(ctx, b.at.head); err == nil && !after.known && !deepest {
			err = checkContent(view.Source, revisions)
		}
		return err
	})
	if errors.Is(err, object.ErrMissing) || errors.Is(err, object.ErrMalformed) {
		err = b.badData(err)
	}
	return revisions, from, err
}

// checkContent fails if a blob is missing, as one is that came back from history older than the cache.
func checkContent(src object.Source, revisions []revision.Revision) error {
	for _, r := range revisions {
		for _, file := range [...]*backends.File{r.Before, r.After} {
			if file == nil {
				continue
			}
			if _, err := src.Get(object.BlobType, blobOf(file), 0); errors.Is(err, object.ErrMissing) {
				return err
			}
		}
	}
	return nil
}

// logWalk follows the commits at which the branch itself has stood. What was merged
// counts where it was merged, under the names of those who wrote it.
type logWalk struct {
	view   tree.View
	scope  revision.Scope
	since  time.Time
	branch string
	// after is where the walk ends, and leadsBack holds it and the commits that descend from it.
	after     object.ID
	leadsBack map[object.ID]bool
	// deepest: what is missing will stay so.
	deepest bool
}

func (w *logWalk) run(ctx context.Context, head object.ID) (revisions []revision.Revision, from time.Time, err error) {
	if err := w.findWayBack(head); err != nil {
		return nil, from, err
	}
	if !w.after.IsZero() && !w.leadsBack[head] {
		return nil, time.Now(), nil // the history was rewritten
	}
	for id := head; id != w.after && from.IsZero(); wait.Moved(ctx) {
		commit, err := object.ReadCommit(w.view.Source, id)
		if err = cmp.Or(err, ctx.Err()); err != nil {
			return nil, from, err
		}
		when := time.Unix(commit.Time, 0)
		if when.Before(w.since.Truncate(time.Second)) {
			break
		}
		id = w.mainParent(commit)
		landed, err := w.landed(id, commit)
		if w.deepest && errors.Is(err, object.ErrMissing) {
			from = when
		} else if err != nil {
			return nil, from, err
		}
		for _, r := range slices.Backward(landed) {
			r.Time, r.First = when, len(commit.Parents) == 0
			revisions = append(revisions, r)
		}
	}
	slices.Reverse(revisions)
	return revisions, from, nil
}

func (w *logWalk) findWayBack(head object.ID) error {
	if w.after.IsZero() {
		return nil
	}
	span, err := object.Between(w.view.Source, []object.ID{head}, []object.ID{w.after})
	w.leadsBack = map[object.ID]bool{w.after: true}
	for _, commit := range span.Commits {
		w.leadsBack[commit.ID] = slices.ContainsFunc(commit.Parents, func(id object.ID) bool { return w.leadsBack[id] })
	}
	return err
}

// mergedBranch finds what a merge took in, in the subjects that git and wikisync write.
var mergedBranch = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`^Merge (?:remote-tracking branch '[^/]+/|branch '|)([^' ]+)`)
})

// mainParent is the first parent, unless the branch was merged into other work and then moved there, as after `git pull`.
func (w *logWalk) mainParent(commit object.Commit) object.ID {
	parents := slices.DeleteFunc(slices.Clone(commit.Parents), func(id object.ID) bool { return !w.after.IsZero() && !w.leadsBack[id] })
	if len(parents) == 0 {
		return object.ID{}
	}
	if len(parents) > 1 {
		_, subject, _ := object.ReadCredit(w.view.Source, commit.ID) // it has just been read
		if match := mergedBranch().FindStringSubmatch(subject); match != nil && match[1] == w.branch {
			return parents[1]
		}
	}
	return parents[0]
}

// landed returns what a commit brought to the branch.
func (w *logWalk) landed(parent object.ID, commit object.Commit) ([]revision.Revision, error) {
	changes, err := w.changes(parent, commit.ID)
	if err != nil || len(changes) == 0 || len(commit.Parents) < 2 {
		return changes, err
	}
	side, err := object.Between(w.view.Source, commit.Parents, []object.ID{parent})
	if err == nil && side.Broken && !w.deepest {
		err = object.ErrMissing
	}
	if err != nil {
		return nil, err
	}
	written := slices.DeleteFunc(side.Commits, func(c object.Commit) bool { return len(c.Parents) > 1 })
	merged, err := w.editsOf(written)
	// A branch may start before the cache does. A pull need not fetch that to name the only author.
	if errors.Is(err, object.ErrMissing) && !w.after.IsZero() && w.haveOneAuthor(written) {
		return changes, w.sign(changes, written[len(written)-1].ID)
	}
	var revisions []revision.Revision
	for _, change := range changes {
		revisions = append(revisions, credit(change, merged[change.Path])...)
	}
	return revisions, err
}

// editsOf returns by path what commits changed, none of which is a merge.
func (w *logWalk) editsOf(commits []object.Commit) (map[string][]revision.Revision, error) {
	edits := map[string][]revision.Revision{}
	for _, commit := range commits {
		changes, err := w.changes(cmp.Or(commit.Parents...), commit.ID)
		if err != nil && (!w.deepest || !errors.Is(err, object.ErrMissing)) {
			return nil, err
		}
		for _, change := range changes {
			edits[change.Path] = append(edits[change.Path], change)
		}
	}
	return edits, nil
}

func (w *logWalk) haveOneAuthor(commits []object.Commit) bool {
	authors := map[object.Person]bool{}
	for _, commit := range commits {
		author, _, _ := object.ReadCredit(w.view.Source, commit.ID) // it has just been read
		authors[author] = true
	}
	return len(authors) == 1
}

// credit divides what a merge did to a file among the edits that it brought in. Those that
// did not start from the branch's own text have no version of their own there, and count as the last one.
func credit(merge revision.Revision, edits []revision.Revision) (revisions []revision.Revision) {
	if len(edits) == 0 {
		return []revision.Revision{merge}
	}
	last, before := edits[len(edits)-1], merge.Before
	for _, edit := range edits[:len(edits)-1] {
		if revOf(edit.Before) == revOf(before) {
			revisions, before = append(revisions, edit), edit.After
		}
	}
	if last.Before, last.After = before, merge.After; revOf(last.Before) == revOf(last.After) {
		return revisions
	}
	return append(revisions, last)
}

// changes compares a commit with one of its parents, under its author's name.
func (w *logWalk) changes(parent, commit object.ID) ([]revision.Revision, error) {
	changes, err := w.view.Revisions(parent, commit, w.scope)
	if fault.Is(err, fault.Refused) { // the bundle's folder was no folder then, and so held no files
		return nil, nil
	}
	if err != nil || len(changes) == 0 {
		return nil, err
	}
	return changes, w.sign(changes, commit)
}

// sign gives changes a commit's id, author and subject.
func (w *logWalk) sign(changes []revision.Revision, commit object.ID) error {
	author, subject, err := object.ReadCredit(w.view.Source, commit)
	id := commit.String()
	for i := range changes {
		changes[i].ID, changes[i].Author, changes[i].Message = id, revision.Author(author), subject
	}
	return err
}
