package gitattr

import (
	"bytes"
	"io"
)

// Content writes the same bytes, of any length, each time that it is called.
type Content func(io.Writer) error

// Bytes is Content that is in memory.
func Bytes(data []byte) Content {
	return func(w io.Writer) error {
		_, err := w.Write(data)
		return err
	}
}

// Size reads the content to its end.
func (c Content) Size() (int64, error) {
	var n length
	err := c(&n)
	return int64(n), err
}

type length int64

func (n *length) Write(p []byte) (int, error) {
	*n += length(len(p))
	return len(p), nil
}

// WithLF returns the content with each line ending in LF.
func (c Content) WithLF() Content { return c.withEnds(lf) }

// WithCRLF returns the content with each line ending in CRLF.
func (c Content) WithCRLF() Content { return c.withEnds(crlf) }

func (c Content) withEnds(end string) Content {
	return func(w io.Writer) error {
		converter := &converter{to: w, end: end}
		if err := c(converter); err != nil {
			return err
		}
		return Bytes(converter.held)(w)
	}
}

func withEnds(text []byte, end string) []byte {
	if text = bytes.ReplaceAll(text, []byte(crlf), []byte(lf)); end == lf {
		return text
	}
	return bytes.ReplaceAll(text, []byte(lf), []byte(end))
}

// converter holds back a final CR, since the next piece may start with its LF.
type converter struct {
	to   io.Writer
	end  string
	held []byte
}

func (c *converter) Write(p []byte) (int, error) {
	text, endsInCR := bytes.CutSuffix(append(c.held, p...), []byte(cr))
	if c.held = nil; endsInCR {
		c.held = []byte(cr)
	}
	_, err := c.to.Write(withEnds(text, c.end))
	return len(p), err
}

// counts is what git's guess goes by.
type counts struct {
	crlf, cr, nul, printable, other int64
	last                            byte
}

func (c Content) count() (n counts, err error) {
	err = c(&n)
	return n, err
}

func (c *counts) Write(p []byte) (int, error) {
	const escape, del = 0x1b, 0x7f
	for _, b := range p {
		switch {
		case b >= ' ' && b != del || b == '\b' || b == '\t' || b == '\f' || b == escape:
			c.printable++
		case b == 0:
			c.nul++
		case b == '\r':
			c.cr++
		case b != '\n':
			c.other++
		case c.last == '\r':
			c.crlf++
		}
		c.last = b
	}
	return len(p), nil
}

// isBinary is git's guess: a NUL, a lone CR, or too many control characters.
func (c *counts) isBinary() bool {
	const endOfFile = 0x1a
	other := c.other
	if c.last == endOfFile {
		other--
	}
	return c.nul > 0 || c.cr > c.crlf || c.printable>>7 < other
}
