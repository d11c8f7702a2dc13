package pack

import (
	"bufio"
	"bytes"
	"cmp"
	"crypto/sha1"
	"errors"
	"hash/crc32"
	"io"

	"github.com/klauspost/compress/zlib"
	"github.com/sourcegraph/conc"

	"github.com/wikisync/wikisync/backends/git/internal/object"
)

const (
	level = 3
	// batchBytes of small objects are compressed while the caller makes the next.
	batchBytes = 128 << 10
)

// Writer streams objects into a new pack. It makes no deltas: searching for
// them costs far more than it saves on pages.
type Writer struct {
	dir   string
	seen  map[object.ID]bool
	batch []plain
	held  int // bytes in batch

	// The fields below are the compressor's until it has been waited for.
	compressor conc.WaitGroup
	draft      *Draft // made on first use
	out        *bufio.Writer
	zlib       *zlib.Writer
	size       int64
	// err is the first failure to write, after which the pack is of no use.
	err error
}

// plain is an object that waits to be compressed.
type plain struct {
	object.Ref
	data []byte
}

func (p plain) send(sink Sink) error {
	_, err := sink(p.Type, int64(len(p.data))).Write(p.data)
	return err
}

// NewWriter starts a pack in dir. End it with Finish or Discard.
func NewWriter(dir string) *Writer {
	return &Writer{dir: dir, seen: map[object.ID]bool{}, size: headerSize}
}

func (w *Writer) open() error {
	if w.draft != nil || w.err != nil {
		return w.err
	}
	if w.draft, w.err = newDraft(w.dir); w.err == nil {
		w.out = bufio.NewWriterSize(io.NewOffsetWriter(w.draft.file, headerSize), 64<<10)
		w.zlib, _ = zlib.NewWriterLevel(nil, level) // the level is valid
	}
	return w.err
}

// Add puts an object in the pack, once. It does not keep data.
func (w *Writer) Add(typ object.Type, id object.ID, data []byte) error {
	o := plain{object.Ref{Type: typ, ID: id}, data}
	if w.seen[id] {
		return nil
	} else if len(data) > batchBytes {
		return w.addLarge(id, o.send)
	}
	o.data = bytes.Clone(data)
	w.seen[id], w.batch = true, append(w.batch, o)
	if w.held += len(data); w.held < batchBytes {
		return nil
	}
	return w.compressBatch()
}

// compressBatch waits for the batch before, and starts on this one.
func (w *Writer) compressBatch() error {
	w.compressor.Wait()
	if err := w.open(); err != nil {
		return err
	}
	batch := w.batch
	w.batch, w.held = nil, 0
	w.compressor.Go(func() {
		for i := 0; i < len(batch) && w.err == nil; i++ {
			w.err = w.write(batch[i].ID, batch[i].send)
		}
	})
	return nil
}

// Copy adds objects from a source. It stops at one that is missing, which leaves the pack usable.
func (w *Writer) Copy(src object.Source, refs ...object.Ref) error {
	for _, ref := range refs {
		if w.seen[ref.ID] {
			continue
		}
		if entry := storedIn(src, ref, len(refs)); entry != nil {
			if err := w.addEntry(ref.ID, entry); err != nil {
				return err
			}
			continue
		}
		data, err := src.Get(ref.Type, ref.ID, Large)
		if large, ok := errors.AsType[*Oversized](err); ok {
			err = w.addLarge(ref.ID, large.Send)
		} else if err == nil {
			err = w.Add(ref.Type, ref.ID, data)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

func (w *Writer) addEntry(id object.ID, entry []byte) error {
	if w.compressor.Wait(); w.open() == nil {
		_, w.err = w.out.Write(entry)
		w.draft.objects = append(w.draft.objects, placed{id: id, crc: crc32.ChecksumIEEE(entry), offset: w.size})
		w.seen[id], w.size = true, w.size+int64(len(entry))
	}
	return w.err
}

func (w *Writer) addLarge(id object.ID, produce func(Sink) error) error {
	w.compressor.Wait()
	err := w.open()
	if err == nil {
		err = w.write(id, produce)
	}
	w.seen[id] = err == nil
	return err
}

// AddBlob puts in the pack the size bytes that content writes, unless they turn out
// to be the blob known. If content fails, that is contentErr, and the pack is as it was.
func (w *Writer) AddBlob(size int64, content func(io.Writer) error, known object.ID) (id object.ID, contentErr, err error) {
	if w.compressor.Wait(); w.open() != nil {
		return id, nil, w.err
	}
	var written tally
	id, contentErr = hashOf(func(hash Sink) error {
		return writeEntry(io.MultiWriter(w.out, &written), w.zlib, func(sink Sink) error {
			return content(io.MultiWriter(hash(object.BlobType, size), sink(object.BlobType, size)))
		})
	})
	if w.err = w.out.Flush(); w.err != nil {
		return id, nil, w.err
	}
	if contentErr != nil || id == known || w.seen[id] {
		w.out.Reset(io.NewOffsetWriter(w.draft.file, w.size))
		w.err = w.draft.file.Truncate(w.size)
		return id, contentErr, w.err
	}
	w.draft.objects = append(w.draft.objects, placed{id: id, crc: written.crc, offset: w.size})
	w.seen[id], w.size = true, w.size+written.size
	return id, nil, nil
}

func (w *Writer) write(id object.ID, produce func(Sink) error) error {
	var written tally
	err := writeEntry(io.MultiWriter(w.out, &written), w.zlib, produce)
	if written.size == 0 {
		return err
	}
	w.err = err
	w.draft.objects = append(w.draft.objects, placed{id: id, crc: written.crc, offset: w.size})
	w.size += written.size
	return w.err
}

// tally measures an entry for the index.
type tally struct {
	size int64
	crc  uint32
}

func (t *tally) Write(p []byte) (int, error) {
	t.size += int64(len(p))
	t.crc = crc32.Update(t.crc, crc32.IEEETable, p)
	return len(p), nil
}

// Finish completes the pack. The header comes last, since it counts the objects.
func (w *Writer) Finish() (*Draft, error) {
	_ = w.compressBatch() // its error is w.err
	if w.compressor.Wait(); w.err != nil {
		return nil, w.err
	}
	file, sum := w.draft.file, sha1.New()
	_, err := file.WriteAt(header(w.draft.Len()), 0)
	if err := cmp.Or(err, w.out.Flush()); err != nil {
		return nil, err
	}
	if _, err := io.Copy(sum, io.NewSectionReader(file, 0, w.size)); err != nil {
		return nil, err
	}
	_, err = file.WriteAt(sum.Sum(w.draft.Sum[:0]), w.size)
	return w.draft, err
}

// Discard removes the pack, unless it has been installed.
func (w *Writer) Discard() {
	if w.compressor.Wait(); w.draft != nil {
		w.draft.Discard()
	}
}

// writeEntry compresses an object into out, which must keep its first error as a bufio.Writer does.
func writeEntry(out io.Writer, z *zlib.Writer, produce func(Sink) error) error {
	z.Reset(out)
	err := produce(func(typ object.Type, size int64) io.Writer {
		_, _ = out.Write(appendPrefix(nil, typ, size))
		return z
	})
	if err != nil {
		return err
	}
	return z.Close()
}
