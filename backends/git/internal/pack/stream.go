package pack

import (
	"bufio"
	"crypto/sha1"
	"errors"
	"io"

	"github.com/klauspost/compress/zlib"

	"github.com/wikisync/wikisync/backends/git/internal/object"
)

// Large is the size above which an object is copied in pieces.
const Large = 8 << 20

// Sink is told an object's type and size, and returns where its content goes.
type Sink func(typ object.Type, size int64) io.Writer

// Oversized is the object.ErrTooLarge of a pack or a loose file.
type Oversized struct {
	Size int64
	// Send writes the object without holding it in memory. Damage shows only at
	// the end, so after an error the sink's content must be dropped.
	Send func(Sink) error
}

// To is Send for a caller that knows the object's type and size.
func (o *Oversized) To(w io.Writer) error {
	return o.Send(func(object.Type, int64) io.Writer { return w })
}

func (*Oversized) Error() string { return object.ErrTooLarge.Error() }
func (*Oversized) Unwrap() error { return object.ErrTooLarge }

// Stream sends an object of any size from a source to a sink.
func Stream(src object.Source, ref object.Ref, sink Sink) error {
	data, err := src.Get(ref.Type, ref.ID, Large)
	if large, ok := errors.AsType[*Oversized](err); ok {
		return large.Send(sink)
	}
	if err == nil {
		_, err = sink(ref.Type, int64(len(data))).Write(data)
	}
	return err
}

// Write streams objects to w as one pack, and needs no room on disk.
func Write(w io.Writer, src object.Source, refs []object.Ref) error {
	sum := sha1.New()
	out := bufio.NewWriterSize(io.MultiWriter(w, sum), 256<<10)
	z, _ := zlib.NewWriterLevel(nil, zlib.BestSpeed) // the level is valid
	_, _ = out.Write(header(len(refs)))              // out keeps its first error
	for _, ref := range refs {
		var err error
		if entry := storedIn(src, ref, len(refs)); entry != nil {
			_, err = out.Write(entry)
		} else {
			err = writeEntry(out, z, func(sink Sink) error { return Stream(src, ref, sink) })
		}
		if err != nil {
			return err
		}
	}
	if err := out.Flush(); err != nil {
		return err
	}
	_, err := w.Write(sum.Sum(nil))
	return err
}

// TooLarge returns the error for an object that produce can write. Its Send fails
// with ErrDamaged unless that is the object named.
func TooLarge(ref object.Ref, size int64, produce func(Sink) error) error {
	return &Oversized{size, func(sink Sink) error {
		var out watchedWriter
		got, err := hashOf(func(hash Sink) error {
			return produce(func(_ object.Type, size int64) io.Writer {
				out.to = sink(ref.Type, size)
				return io.MultiWriter(hash(ref.Type, size), &out)
			})
		})
		switch {
		case out.err != nil:
			return out.err
		case err != nil:
			return damaged("object %s: %w", ref.ID, err)
		case got != ref.ID:
			return damaged("object %s has the wrong hash", ref.ID)
		}
		return nil
	}}
}

type watchedWriter struct {
	to  io.Writer
	err error
}

func (w *watchedWriter) Write(p []byte) (n int, err error) {
	n, w.err = w.to.Write(p)
	return n, w.err
}

func hashOf(produce func(Sink) error) (id object.ID, err error) {
	sum := sha1.New()
	err = produce(func(typ object.Type, size int64) io.Writer {
		sum.Write(object.Header(typ, size))
		return sum
	})
	sum.Sum(id[:0])
	return id, err
}
