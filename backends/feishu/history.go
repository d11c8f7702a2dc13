package feishu

import (
	"cmp"
	"context"
	"slices"
	"time"

	"github.com/wikisync/wikisync/backends"
	"github.com/wikisync/wikisync/backends/feishu/internal/feishuapi"
)

// fetchedHistory is a file's history back to after, as it stood at a server second.
type fetchedHistory struct {
	after     version
	revisions []feishuapi.Revision
	second    int64
	err       error
}

func (b *backend) History(ctx context.Context, req backends.HistoryRequest) ([]backends.File, error) {
	own := parseVersion(req.File.Version)
	token, _ := parseRev(req.File.Rev)
	if token = cmp.Or(own.token, token); token == "" {
		return nil, backends.ErrNoHistory
	}
	after := parseVersion(req.After)
	if after.token != token {
		after = version{token: token} // another file once had this path
	}
	known, ok := b.histories[req.File.Version]
	delete(b.histories, req.File.Version)
	if !ok || known.after != after {
		known = b.fetchHistory(ctx, after)
	}
	if known.err != nil {
		return nil, known.err
	}
	base, err := b.locate(ctx, after, known.revisions)
	if err != nil {
		return nil, err
	}
	if base < 0 {
		base = after.start(known.revisions) // it has expired: an earlier start passes nothing over
	}
	asked, err := b.locate(ctx, own, known.revisions)
	if err != nil {
		return nil, err
	}
	return known.files(base+1, req.File, asked), nil
}

// files describes the readable revisions from index first on. The one that the
// caller already knows keeps its description, since a Version has two forms.
func (a fetchedHistory) files(first int, known backends.File, knownAt int) (files []backends.File) {
	last := latest(a.revisions)
	for i := first; i <= last; i++ {
		r := a.revisions[i]
		file := backends.File{Path: known.Path, Rev: outdatedRev(a.after.token), Version: version{token: a.after.token, id: r.ID()}.String()}
		switch {
		case !r.IsContent() || r.Deleted:
			continue
		case i == knownAt:
			file = known
		case i == last:
			file.Rev, file.Unsure = revOf(a.after.token, r.Second()), r.Second() >= a.second
		}
		files = append(files, file)
	}
	return files
}

func (b *backend) fetchHistory(ctx context.Context, after version) fetchedHistory {
	started := time.Now()
	revisions, err := b.revisions(ctx, after)
	return fetchedHistory{after: after, revisions: revisions, second: b.api.Clock.At(started), err: err}
}

// revisions returns the history of v's file, at least back to v.
func (b *backend) revisions(ctx context.Context, v version) ([]feishuapi.Revision, error) {
	revisions, err := b.api.History(ctx, v.token, v.startsAt)
	if feishuapi.IsRefusal(err) || err == nil && latest(revisions) < 0 {
		b.historyWorked = time.Time{}
		return nil, b.classifyRefusal(ctx, v.token, err)
	}
	if err == nil {
		err = b.updateHistoryRecord(func(r *historyRecord) {
			r.Given, r.Ended = true, false
			delete(r.Refused, v.token)
		})
	}
	if err != nil {
		return nil, err
	}
	b.historyWorked = time.Now()
	return revisions, nil
}

// candidates returns the indexes of the revisions that may hold v's content.
func (v version) candidates(revisions []feishuapi.Revision) (indexes []int) {
	for i := max(v.start(revisions), 0); i < len(revisions); i++ {
		// Nothing empty is stored, so a size of 0 is one that Drive left out.
		if r := revisions[i]; r.IsContent() && !r.Deleted && (r.Size.Bytes == v.size || r.Size.Bytes == 0) {
			indexes = append(indexes, i)
		}
	}
	return indexes
}

// locate returns v's index in revisions, or -1.
func (b *backend) locate(ctx context.Context, v version, revisions []feishuapi.Revision) (int, error) {
	start, candidates := v.start(revisions), v.candidates(revisions)
	if v.hash.IsZero() || slices.Equal(candidates, []int{start}) {
		return start, nil
	}
	for _, i := range candidates {
		if same, err := b.hasContent(ctx, v, revisions[i].ID()); same || err != nil {
			return i, err
		}
	}
	return -1, nil
}
