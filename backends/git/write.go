package git

import (
	"cmp"
	"context"
	"errors"
	"os"
	"slices"
	"strings"
	"sync"

	"github.com/wikisync/wikisync/backends"
	"github.com/wikisync/wikisync/backends/git/internal/object"
	"github.com/wikisync/wikisync/backends/git/internal/pack"
	"github.com/wikisync/wikisync/backends/git/internal/tree"
	"github.com/wikisync/wikisync/internal/base/bundlepath"
	"github.com/wikisync/wikisync/internal/format/gitattr"
	"github.com/wikisync/wikisync/internal/store/gitconfig"
)

// deleter holds its backend in a field, so that neither can be asserted to be the other.
type deleter struct{ backend *backend }

func (d deleter) Delete(ctx context.Context, batch backends.Batch, removals []backends.File) (backends.Receipt, error) {
	return d.backend.write(ctx, batch, removals)
}

func (b *backend) Write(ctx context.Context, batch backends.Batch) (backends.Receipt, error) {
	return b.write(ctx, batch, nil)
}

func (b *backend) write(ctx context.Context, batch backends.Batch, removals []backends.File) (backends.Receipt, error) {
	defer b.enter()()
	results, err := b.publish(ctx, batch, removals)
	if errors.Is(err, object.ErrMissing) {
		err = backends.ErrStale
	}
	return backends.Receipt{Cursor: b.at.String(), Results: results}, err
}

func (b *backend) publish(ctx context.Context, batch backends.Batch, removals []backends.File) ([]backends.Result, error) {
	if !b.at.known || ctx.Err() != nil {
		return nil, cmp.Or(ctx.Err(), backends.ErrStale)
	}
	if err := b.tidy(b.since.head, b.at.head); err != nil {
		return nil, err
	}
	w, err := b.cache.NewWriter()
	if err != nil {
		return nil, err
	}
	defer w.Discard()
	root, results, err := b.edit(ctx, w, batch.Puts, removals, func() (*tree.Root, error) { return b.view.Open(b.at.head) })
	if err != nil {
		return nil, err
	}
	top, changed, err := root.Finish(w)
	if err != nil {
		return nil, err
	}
	unpushed := b.relation.Unpushed
	if batch.Unsettled {
		unpushed = nil
	}
	if !changed && len(unpushed) == 0 {
		return results, nil
	}
	commit, err := b.commit(ctx, w, root, top, unpushed, batch)
	if err == nil {
		err = b.push(ctx, w, commit)
	}
	if err != nil {
		return nil, err
	}
	b.at.head, b.trees = commit, nil
	b.at.relist = b.at.relist || slices.ContainsFunc(results, func(r backends.Result) bool { return r.Err == nil && isAttributes(r.File.Path) })
	if len(unpushed) > 0 {
		b.relation.Unpushed = nil
		b.at.base, b.at.moves = b.position.Head, b.position.Moves.Count
	}
	return results, nil
}

func isAttributes(path string) bool { return bundlepath.Base(path) == gitattr.FileName }

// edit applies a batch to the tree that open returns, with a Result for each Put and then each removal.
func (b *backend) edit(ctx context.Context, w *pack.Writer, puts []backends.Put, removals []backends.File, open func() (*tree.Root, error)) (root *tree.Root, results []backends.Result, err error) {
	step := func(do func() error) {
		if err = cmp.Or(err, ctx.Err()); err == nil {
			err = b.fetchingMissing(ctx, do)
		}
	}
	step(func() (err error) {
		if b.clone != nil { // the run may have pulled attributes since it listed
			b.view.Clone, err = b.clone.Worktree()
		}
		return err
	})
	step(func() (err error) {
		root, err = open()
		return err
	})
	results = make([]backends.Result, len(puts), len(puts)+len(removals))
	// Attribute files go first, because they say how the others are stored.
	for _, first := range [...]bool{true, false} {
		for i, put := range puts {
			if isAttributes(put.Path) != first {
				continue
			}
			put.Load = sync.OnceValues(put.Load)
			step(func() (err error) {
				results[i], err = root.Put(put, b.offered[put.Path], w)
				return err
			})
		}
	}
	failed := anyFailed(results)
	for _, file := range removals {
		result := backends.Result{File: file, Err: backends.ErrStale}
		if !failed {
			step(func() (err error) {
				result, err = root.Remove(file)
				return err
			})
		}
		results = append(results, result)
	}
	return root, results, err
}

// commit returns the branch's next head, whose tree is top, with everything that it needs in w.
func (b *backend) commit(ctx context.Context, w *pack.Writer, root *tree.Root, top object.ID, unpushed []object.Commit, batch backends.Batch) (_ object.ID, err error) {
	c, commits := &chain{backend: b, pack: w, head: b.at.head}, orOwn(batch.Commits, batch.Message)
	var merged []object.ID
	if len(unpushed) > 0 {
		refs, err := object.Introduced(b.view.Source, unpushed)
		if err == nil {
			err = w.Copy(b.view.Source, refs...)
		}
		if err != nil {
			return object.ID{}, err
		}
		if tip := unpushed[len(unpushed)-1].ID; b.relation.Base == b.at.head {
			c.head = tip
		} else if merged = []object.ID{tip}; commits[len(commits)-1].Author != "" {
			commits = append(slices.Clip(commits), backends.Commit{Message: "Merge local commits"})
		}
	}
	if c.top, err = object.TreeOf(b.view.Source, c.head); err == nil {
		err = c.approach(ctx, nil, root, commits[:len(commits)-1])
	}
	if err == nil {
		err = c.add(top, commits[len(commits)-1], merged...)
	}
	return c.head, err
}

// person finds the user's identity where git would, for the role "author" or "committer".
func person(settings *gitconfig.Config, role string) object.Person {
	find := func(field string) string {
		value := cmp.Or(os.Getenv(strings.ToUpper("GIT_"+role+"_"+field)), settings.Get(role+"."+field), settings.Get("user."+field))
		return strings.Trim(value, "<> \t\r\n")
	}
	return object.Person{Name: cmp.Or(find("name"), "wikisync"), Email: cmp.Or(find("email"), os.Getenv("EMAIL"), "wikisync@localhost")}
}
