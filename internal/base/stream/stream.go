// Package stream is the part of the contract with a remote by which a large file
// is read and put without being held in memory. A backend may do without it.
package stream

import (
	"context"
	"io"

	"github.com/wikisync/wikisync/backends"
	"github.com/wikisync/wikisync/internal/base/digest"
)

// Threshold is the size in bytes above which content is streamed. Only tests change it, and not during a run.
var Threshold int64 = 4 << 20

// Backend is implemented by a backends.Backend that can stream.
type Backend interface {
	// ReadStream is Read, but may write the content to a Sink in place of returning
	// it. Once it has called Start, the content is what it writes after the last
	// call. That counts only if it returns no error, so checks may come at the end.
	ReadStream(ctx context.Context, file backends.File, limit int64, to Sink) ([]byte, backends.File, error)

	// Offer gives, by path, the content of some Puts of the batch that is sent
	// next, in whichever way. It replaces every earlier offer. Their Load still works.
	Offer(large map[string]Content)
}

// Sink takes a download of any size. An error from it is returned as it is, or wrapped.
type Sink interface {
	io.Writer
	// Start comes before the first Write of each attempt, and drops what was written before.
	Start() error
}

// Content is a file's content, which is read only while it is used.
type Content struct {
	Size int64
	Hash digest.Hash
	// Open may be called any number of times. Each reader gives the same Size
	// bytes, or fails before it has given the last of them, as when the file has
	// changed. Such an error, or that of Open, is treated like one of Put.Load.
	Open func() (io.ReadCloser, error)
}
