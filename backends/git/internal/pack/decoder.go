package pack

import (
	"bufio"
	"bytes"
	"cmp"
	"encoding/binary"
	"io"
	"os"

	"github.com/wikisync/wikisync/backends/git/internal/object"
)

const (
	maxChain = 10_000
	// maxRatio is the best that deflate can do; a size beyond it is damage.
	maxRatio = 1040
)

// maxBase is the size above which a delta's base is kept on disk rather than in memory.
var maxBase int64 = Large

// Decoder holds the buffers for reading any number of packs, one at a time.
// Its zero value is ready.
type Decoder struct {
	// Dir is where large bases are kept; empty is the system's folder for temporary files.
	Dir string

	packed   bufio.Reader
	zlib     Inflater
	inflated bufio.Reader
	output   bufio.Writer
	bases    baseCache
}

// Release removes the bases that are on disk.
func (d *Decoder) Release() {
	release(d.bases.young)
	release(d.bases.old)
	d.bases = baseCache{}
}

// body is a pack's bytes, with the means to find an object in them.
type body struct {
	file io.ReaderAt
	size int64
	find func(object.ID) (int64, error)
}

type position struct {
	body   *body
	offset int64
}

// entry is an object as a pack stores it: whole, or as a delta.
type entry struct {
	prefix
	// content is the object's bytes, or the delta's instructions. It is valid until the next open.
	content *bufio.Reader
}

// open starts to read an entry. The size that it gives is the object's, also for a delta.
func (d *Decoder) open(at position) (e entry, err error) {
	d.packed.Reset(io.NewSectionReader(at.body.file, at.offset, at.body.size-at.offset))
	if e.prefix, err = readPrefix(&d.packed, at.offset); err != nil {
		return e, err
	}
	if e.size/maxRatio > at.body.size-at.offset {
		return e, damaged("an object is larger than its pack")
	}
	stream, err := d.zlib.Open(&d.packed)
	if err != nil {
		return e, err
	}
	d.inflated.Reset(stream)
	if e.content = &d.inflated; !e.typ.IsDelta() {
		return e, nil
	}
	_, baseErr := binary.ReadUvarint(e.content) // the base's size
	size, err := binary.ReadUvarint(e.content)
	e.size = int64(min(size, object.NoLimit))
	return e, cmp.Or(baseErr, err)
}

// read returns the object at a position, with its deltas applied.
func (d *Decoder) read(at position, limit int64) (object.Type, []byte, error) {
	if hit, ok := d.bases.get(at); ok && hit.file == nil && int64(len(hit.data)) <= limit {
		return hit.typ, bytes.Clone(hit.data), nil
	}
	var made base
	err := d.send(at, min(limit, MaxInMemory), 0, made.inMemory)
	return made.typ, made.data, err
}

// send writes the object at a position to sink. depth counts the deltas that wait for it.
func (d *Decoder) send(at position, limit int64, depth int, sink Sink) error {
	e, err := d.open(at)
	switch {
	case err != nil:
		return err
	case e.size > limit:
		return object.ErrTooLarge
	case !e.typ.IsDelta():
		d.output.Reset(sink(e.typ, e.size))
		_, err = io.CopyN(&d.output, e.content, e.size)
		return cmp.Or(err, d.output.Flush())
	case depth == maxChain:
		return damaged("deltas nest more than %d deep", maxChain)
	}
	if e.baseOffset == 0 {
		if e.baseOffset, err = at.body.find(e.baseID); err != nil || e.baseOffset == 0 {
			return damaged("a delta has no base")
		}
	}
	from, err := d.loadBase(position{at.body, e.baseOffset}, depth+1)
	if err != nil {
		return err
	}
	if e, err = d.open(at); err != nil { // loading the base has used the buffers
		return err
	}
	d.output.Reset(sink(from.typ, e.size))
	return cmp.Or(applyDelta(&d.output, from.reader(), e), d.output.Flush())
}

// loadBase builds the object at a position: in memory, or if it is large in a file.
func (d *Decoder) loadBase(at position, depth int) (base, error) {
	made, cached := d.bases.get(at)
	if cached {
		return made, nil
	}
	var createErr error
	err := d.send(at, object.NoLimit, depth, func(typ object.Type, size int64) io.Writer {
		if size <= maxBase {
			return made.inMemory(typ, size)
		}
		made.typ = typ
		if made.file, createErr = os.CreateTemp(d.Dir, "tmp_wikisync_delta_"); createErr == nil {
			os.Remove(made.file.Name()) // now, where the system allows it, so that a kill leaves nothing
		}
		return made.file
	})
	if err = cmp.Or(createErr, err); err != nil {
		made.release()
		return base{}, err
	}
	d.bases.put(at, made)
	return made, nil
}
