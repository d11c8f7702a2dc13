package memremote

import (
	"bytes"
	"context"

	"github.com/wikisync/wikisync/backends"
	"github.com/wikisync/wikisync/internal/base/stream"
)

// offers holds the large files of a connection's next batch.
type offers map[string]stream.Content

func (o *offers) Offer(large map[string]stream.Content) { *o = large }

func (o offers) load(put backends.Put) ([]byte, error) {
	large, offered := o[put.Path]
	if !offered {
		return put.Load()
	}
	var content bytes.Buffer
	err := large.CopyTo(&content)
	return content.Bytes(), err
}

func (c *gitConn) ReadStream(ctx context.Context, file backends.File, limit int64, to stream.Sink) ([]byte, backends.File, error) {
	return readStream(ctx, c, file, limit, to)
}

func (c *driveConn) ReadStream(ctx context.Context, file backends.File, limit int64, to stream.Sink) ([]byte, backends.File, error) {
	return readStream(ctx, c, file, limit, to)
}

// ReadStream hides that of the Drive folder in which a wiki is kept: a page is never streamed.
func (c *wikiConn) ReadStream() {}

// readStream starts twice, as after a download that broke off.
func readStream(ctx context.Context, from backends.Backend, file backends.File, limit int64, to stream.Sink) ([]byte, backends.File, error) {
	content, file, err := from.Read(ctx, file, limit)
	if err != nil || int64(len(content)) <= stream.Threshold {
		return content, file, err
	}
	for _, attempt := range [][]byte{content[:len(content)/2], content} {
		if err = to.Start(); err == nil {
			_, err = to.Write(attempt)
		}
		if err != nil {
			break
		}
	}
	return nil, file, err
}
