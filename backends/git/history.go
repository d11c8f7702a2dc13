package git

import (
	"context"
	"errors"
	"slices"

	"github.com/wikisync/wikisync/backends"
	"github.com/wikisync/wikisync/backends/git/internal/object"
)

// history is every path's revisions between two commits, found in one walk
// because thousands of paths may be asked about in a row.
type history struct {
	since, head object.ID
	revisions   map[string][]backends.File
	err         error
}

func (b *backend) History(ctx context.Context, req backends.HistoryRequest) ([]backends.File, error) {
	defer b.enter()()
	since, err := parseCursor(req.Since)
	if err != nil {
		return nil, err
	}
	if h := b.history; h == nil || h.since != since.head || h.head != b.at.head {
		revisions, err := b.revisions(ctx, since.head)
		if errors.Is(err, object.ErrMissing) {
			err = backends.ErrNoHistory
		} else if err != nil {
			return nil, err
		}
		b.history = &history{since.head, b.at.head, revisions, err}
	}
	revisions := b.history.revisions[req.File.Path]
	if !since.known {
		revisions = revisions[slices.IndexFunc(revisions, func(f backends.File) bool { return f.Version == req.After })+1:]
	}
	return slices.Clone(revisions), b.history.err
}

// revisions follows the commits that descend from since. The others, on a
// branch merged later, count where they were merged.
func (b *backend) revisions(ctx context.Context, since object.ID) (map[string][]backends.File, error) {
	span, err := object.Between(b.view.Source, []object.ID{b.at.head}, []object.ID{since})
	if err != nil {
		return nil, err
	}
	revisions := map[string][]backends.File{}
	reached := map[object.ID]bool{since: true}
	for _, commit := range span.Commits {
		parents := commit.Parents
		if len(parents) == 0 {
			parents = []object.ID{{}}
		}
		for _, parent := range parents {
			if !reached[parent] {
				continue
			}
			reached[commit.ID] = true
			changes, err := b.view.Diff(parent, commit.ID)
			if err = errors.Join(err, ctx.Err()); err != nil {
				return nil, err
			}
			addRevisions(revisions, changes.Files)
		}
	}
	if !b.at.known || !reached[b.at.head] || since.IsZero() && span.Broken {
		return nil, object.ErrMissing
	}
	return revisions, nil
}

func addRevisions(revisions map[string][]backends.File, changed []backends.File) {
	for _, file := range changed {
		if known := revisions[file.Path]; file.Problem == nil && (len(known) == 0 || known[len(known)-1].Rev != file.Rev) {
			revisions[file.Path] = append(known, file)
		}
	}
}
