package stream

import (
	"bytes"
	"io"
)

// Buffer is a Sink in memory.
type Buffer struct{ bytes.Buffer }

// Start implements Sink.
func (b *Buffer) Start() error {
	b.Reset()
	return nil
}

// Bytes is Content that is in memory.
func Bytes(data []byte) Content {
	return Content{Size: int64(len(data)), Open: func() (io.ReadCloser, error) { return io.NopCloser(bytes.NewReader(data)), nil }}
}

// CopyTo writes exactly Size bytes, or fails.
func (c Content) CopyTo(w io.Writer) error {
	r, err := c.Open()
	if err != nil {
		return err
	}
	defer r.Close()
	n, err := io.Copy(w, r)
	if err == nil && n != c.Size {
		return io.ErrUnexpectedEOF
	}
	return err
}
