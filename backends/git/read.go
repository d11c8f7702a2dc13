package git

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"

	"github.com/wikisync/wikisync/backends"
	"github.com/wikisync/wikisync/backends/git/internal/object"
	"github.com/wikisync/wikisync/backends/git/internal/pack"
	"github.com/wikisync/wikisync/backends/git/internal/tree"
	"github.com/wikisync/wikisync/internal/base/stream"
	"github.com/wikisync/wikisync/internal/format/gitattr"
)

var _ stream.Backend = (*backend)(nil)

func (b *backend) Read(ctx context.Context, file backends.File, limit int64) ([]byte, backends.File, error) {
	return b.ReadStream(ctx, file, limit, nil)
}

// ReadStream returns the bytes of any file if to is nil.
func (b *backend) ReadStream(ctx context.Context, file backends.File, limit int64, to stream.Sink) ([]byte, backends.File, error) {
	defer b.enter()()
	if file.Problem != nil {
		return nil, file, file.Problem
	}
	id, current, ok := tree.ParseRevision(file.Path, cmp.Or(file.Version, file.Rev))
	if !ok {
		return nil, file, backends.ErrStale
	}
	var data []byte
	err := b.fetchingMissing(ctx, func() (err error) {
		data, err = b.checkOut(id, current, limit, to)
		return err
	})
	switch {
	case errors.Is(err, object.ErrMissing):
		return nil, file, backends.ErrStale
	case errors.Is(err, object.ErrTooLarge) || int64(len(data)) > limit:
		return nil, file, &backends.Problem{
			Path: file.Path, Kind: backends.TooLarge, Message: fmt.Sprintf("the remote's file is over the limit of %d bytes", limit),
			Hint: "raise the size limit, or take the file out of the repository",
		}
	case err != nil:
		return nil, file, err
	}
	return data, current, nil
}

// checkOut gives a blob the line ends that git would.
func (b *backend) checkOut(id object.ID, file backends.File, limit int64, to stream.Sink) ([]byte, error) {
	inMemory := limit
	if to != nil {
		inMemory = min(limit, stream.Threshold)
	}
	data, err := b.deepView().Source.Get(object.BlobType, id, inMemory)
	large, isLarge := errors.AsType[*pack.Oversized](err)
	if err != nil && (!isLarge || to == nil || large.Size > limit) {
		return nil, err
	}
	endings, set, err := b.endingsOf(file)
	if err != nil || !isLarge {
		return endings.Smudge(set, data), err
	}
	content := gitattr.Content(large.To)
	adds, err := endings.AddsCR(set, content)
	if adds {
		content = content.WithCRLF()
	}
	if err == nil {
		err = to.Start()
	}
	if err == nil {
		err = content(&limited{to, limit})
	}
	if errors.Is(err, pack.ErrDamaged) {
		err = object.ErrMissing // so it is fetched again
	}
	return nil, err
}

func (b *backend) endingsOf(file backends.File) (endings gitattr.Endings, set gitattr.Set, err error) {
	if file.Mode == backends.Link {
		return endings, set, nil
	}
	root, err := b.treeAt(b.at.head)
	if err != nil {
		return endings, set, err
	}
	root.Trim()
	return root.Checkout(file.Path)
}

// limited refuses a file that new line ends take over the limit.
type limited struct {
	to   io.Writer
	room int64
}

func (l *limited) Write(p []byte) (int, error) {
	if l.room -= int64(len(p)); l.room < 0 {
		return 0, object.ErrTooLarge
	}
	return l.to.Write(p)
}
