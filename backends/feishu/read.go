package feishu

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/wikisync/wikisync/backends"
	"github.com/wikisync/wikisync/backends/feishu/internal/feishuapi"
	"github.com/wikisync/wikisync/internal/base/stream"
)

// readAttempts bounds the pursuit of a file that keeps changing.
const readAttempts = 2

var _ stream.Backend = (*backend)(nil)

func (b *backend) Read(ctx context.Context, file backends.File, limit int64) ([]byte, backends.File, error) {
	var content stream.Buffer
	_, file, err := b.ReadStream(ctx, file, limit, &content)
	if err != nil {
		return nil, file, err
	}
	return content.Bytes(), file, nil
}

func (b *backend) ReadStream(ctx context.Context, file backends.File, limit int64, to stream.Sink) (_ []byte, _ backends.File, err error) {
	if file.Problem != nil {
		return nil, file, file.Problem
	}
	if file.Version == "" {
		file, err = b.readLatest(ctx, file, limit, newMeasure(to))
	} else {
		err = b.readVersion(ctx, parseVersion(file.Version), limit, to)
	}
	switch kind := feishuapi.KindOf(err); {
	case err == nil:
		b.failureScore = 0
	case errors.Is(err, feishuapi.ErrTooLarge):
		err = &backends.Problem{Path: file.Path, Kind: backends.TooLarge, Message: fmt.Sprintf("the file is over the limit of %d bytes", limit), Hint: "shrink it or take it out of the folder in Drive"}
	case kind == feishuapi.Gone:
		err = backends.ErrStale
	case kind == feishuapi.Denied:
		err = &backends.Problem{Path: file.Path, Kind: backends.Unreadable, Message: err.Error(), Hint: "in the file's permission settings in Drive, allow downloads"}
	case kind != feishuapi.Silent && b.canContinueAfter(err):
		err = problemOf(file.Path, backends.Unreadable, err)
	}
	return nil, file, err
}

// readLatest downloads once the second of the file's time is over, so that any
// later write shows in a listing. The first few files of a run are then checked
// for a write since the listing. For the rest such a write leaves newer bytes
// under an older Rev, which costs one more read next run and loses nothing: the
// Version is true to the bytes, and a Put on that Rev is stale.
func (b *backend) readLatest(ctx context.Context, file backends.File, limit int64, to *measure) (backends.File, error) {
	token, modified := parseRev(file.Rev)
	if token == "" {
		return file, backends.ErrStale
	}
	b.reads++
	for attempt := 1; ; attempt++ {
		if err := b.api.Clock.WaitOut(ctx, modified); err != nil {
			return file, err
		}
		started := time.Now()
		if err := b.api.DownloadTo(ctx, token, "", limit, to); err != nil {
			return file, err
		}
		now := modified
		if b.reads <= fewFiles {
			metas, err := b.api.Describe(ctx, []feishuapi.Entry{{Token: token, Type: feishuapi.TypeFile}})
			if err != nil {
				return file, err
			}
			now = max(now, int64(metas[token].Modified))
		}
		if now > modified && attempt < readAttempts {
			modified = now
			continue
		}
		file.Rev, file.Unsure = revOf(token, modified), now > modified || b.api.Clock.At(started) <= modified
		if file.Unsure {
			modified-- // the bytes may not be the last of their second
		}
		file.Version = to.version(token, modified).String()
		return file, nil
	}
}

func (b *backend) readVersion(ctx context.Context, v version, limit int64, to stream.Sink) error {
	switch {
	case v.token == "":
		return backends.ErrStale
	case v.id != "":
		return b.api.DownloadTo(ctx, v.token, v.id, limit, to)
	case v.size > limit:
		return feishuapi.ErrTooLarge
	}
	if same, err := b.readIfSame(ctx, v, "", to); same || err != nil {
		return err
	}
	revisions, err := b.revisions(ctx, v)
	if err != nil && !errors.Is(err, backends.ErrNoHistory) {
		return err
	}
	for _, i := range v.candidates(revisions) {
		if same, err := b.readIfSame(ctx, v, revisions[i].ID(), to); same || err != nil {
			return err
		}
	}
	return backends.ErrStale
}

// hasContent reports whether a revision, or the latest if id is empty, has v's content.
func (b *backend) hasContent(ctx context.Context, v version, id string) (bool, error) {
	return b.readIfSame(ctx, v, id, nil)
}

func (b *backend) readIfSame(ctx context.Context, v version, id string, to stream.Sink) (same bool, err error) {
	content := newMeasure(to)
	err = b.api.DownloadTo(ctx, v.token, id, v.size, content)
	if errors.Is(err, feishuapi.ErrTooLarge) || feishuapi.KindOf(err) == feishuapi.Gone {
		return false, nil
	}
	return err == nil && content.hash() == v.hash, err
}
