package stream

import (
	"bytes"
	"crypto/sha256"
	"errors"
	"hash"
	"io"

	"github.com/wikisync/wikisync/backends"
	"github.com/wikisync/wikisync/internal/base/bundlepath"
	"github.com/wikisync/wikisync/internal/base/digest"
)

// MaxText is the largest text that is kept as the base of a merge.
const MaxText = 32 << 20

const blockSize = 64 << 10

// Allows reports whether a file can sync unread. Pages and records are parsed, whatever their size.
func Allows(path string, mode backends.Mode) bool {
	return mode != backends.Link && !bundlepath.IsMarkdown(path) && !bundlepath.IsRecord(path)
}

// Checked returns content whose readers fail with wrong unless open gives exactly the bytes with that size and hash.
func Checked(size int64, sum digest.Hash, wrong error, open func() (io.ReadCloser, error)) *Content {
	return &Content{Size: size, Hash: sum, Open: func() (io.ReadCloser, error) {
		source, err := open()
		if err != nil {
			return nil, err
		}
		return &checked{ReadCloser: source, left: size, want: sum, got: sha256.New(), wrong: wrong}, nil
	}}
}

type checked struct {
	io.ReadCloser
	left       int64
	want       digest.Hash
	got        hash.Hash
	wrong, end error
}

// Read keeps back the last bytes of wrong content, so that a caller who reads Size bytes and no more fails too.
func (c *checked) Read(p []byte) (int, error) {
	if c.end != nil {
		return 0, c.end
	}
	n, err := io.ReadFull(c.ReadCloser, p[:min(int64(len(p)), c.left)])
	c.got.Write(p[:n])
	if c.left -= int64(n); err == nil && c.left == 0 {
		var beyond int64
		if beyond, err = io.Copy(io.Discard, io.LimitReader(c.ReadCloser, 1)); err == nil && (beyond > 0 || digest.Hash(c.got.Sum(nil)) != c.want) {
			err = c.wrong
		}
		c.end = io.EOF
	}
	if errors.Is(err, io.EOF) || errors.Is(err, io.ErrUnexpectedEOF) {
		err = c.wrong
	}
	if err != nil {
		c.end = err
		return 0, err
	}
	return n, nil
}

// WriteTo copies the content to w.
func (c *Content) WriteTo(w io.Writer) (int64, error) {
	r, err := c.Open()
	if err != nil {
		return 0, err
	}
	defer r.Close()
	return io.Copy(w, r)
}

// Bytes reads the content into memory.
func (c *Content) Bytes() ([]byte, error) {
	whole := bytes.NewBuffer(make([]byte, 0, c.Size+bytes.MinRead))
	if _, err := c.WriteTo(whole); err != nil {
		return nil, err
	}
	return whole.Bytes(), nil
}

// IsBinary reports whether a NUL can be read from the content.
func (c *Content) IsBinary() bool {
	return c.anyBlock(func(block []byte) bool { return bytes.IndexByte(block, 0) >= 0 })
}

// SaysSomething reports whether anything but NULs can be read from the content.
func (c *Content) SaysSomething() bool {
	return c.anyBlock(func(block []byte) bool { return len(bytes.TrimLeft(block, "\x00")) > 0 })
}

// IsOpaque reports whether the content is no text that would be kept as a base. Such text is held in memory.
func (c *Content) IsOpaque() bool { return c.Size > MaxText || c.IsBinary() }

func (c *Content) anyBlock(test func([]byte) bool) bool {
	r, err := c.Open()
	if err != nil {
		return false
	}
	defer r.Close()
	for block, n := make([]byte, blockSize), 0; err == nil; {
		if n, err = r.Read(block); test(block[:n]) {
			return true
		}
	}
	return false
}
