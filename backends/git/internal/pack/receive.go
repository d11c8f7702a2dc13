package pack

import (
	"bufio"
	"bytes"
	"cmp"
	"errors"
	"io"
	"path/filepath"

	"github.com/wikisync/wikisync/backends/git/internal/object"
)

// Receive stores a self-contained pack in dir, hashing every object in it.
func Receive(dir string, r io.Reader) (*Draft, error) {
	draft, err := newDraft(dir)
	if err != nil {
		return nil, err
	}
	in := &receiver{draft: draft, source: r, onOffset: map[int64][]int{}, onID: map[object.ID][]int{}}
	if err = in.scan(); err == nil {
		err = in.resolve()
	}
	if err != nil || in.failure != nil {
		draft.Discard()
		return nil, cmp.Or(in.failure, damaged("%w", err))
	}
	return draft, nil
}

// receiver is one pack on its way in.
type receiver struct {
	draft   *Draft
	source  io.Reader
	size    int64
	failure error // of the source itself
	zlib    Inflater
	scratch [32 << 10]byte

	// The deltas that wait for a base, as places in draft.objects.
	onOffset map[int64][]int
	onID     map[object.ID][]int
}

// Read copies what it reads to the draft.
func (in *receiver) Read(buf []byte) (int, error) {
	n, err := in.source.Read(buf)
	in.size += int64(n)
	if _, writeErr := in.draft.file.Write(buf[:n]); writeErr != nil {
		err = writeErr
	}
	if err != nil && !errors.Is(err, io.EOF) && in.failure == nil {
		in.failure = err
	}
	return n, err
}

func (in *receiver) scan() error {
	r := bufio.NewReaderSize(in, 64<<10)
	count, err := readHeader(r)
	if err != nil {
		return err
	}
	for i := range count {
		offset := in.size - int64(r.Buffered())
		p, id, err := in.next(r, offset)
		switch {
		case err != nil:
			return err
		case p.baseOffset != 0:
			in.onOffset[p.baseOffset] = append(in.onOffset[p.baseOffset], i)
		case p.typ.IsDelta():
			in.onID[p.baseID] = append(in.onID[p.baseID], i)
		}
		in.draft.objects = append(in.draft.objects, placed{id: id, offset: offset})
	}
	end := in.size - int64(r.Buffered())
	// The objects' own hashes vouch for them, so the checksum is only a name.
	if _, err = io.ReadFull(r, in.draft.Sum[:]); err != nil {
		return err
	}
	return in.addChecksums(end)
}

// addChecksums reads the entries again, since one that is being inflated does not show where it ends.
func (in *receiver) addChecksums(end int64) error {
	r, objects := bufio.NewReaderSize(io.NewSectionReader(in.draft.file, headerSize, end), 64<<10), in.draft.objects
	for i := range objects {
		next := end
		if i+1 < len(objects) {
			next = objects[i+1].offset
		}
		var entry tally
		if _, err := io.CopyBuffer(&entry, io.LimitReader(r, next-objects[i].offset), in.scratch[:]); err != nil {
			return err
		}
		objects[i].crc = entry.crc
	}
	return nil
}

// next passes over one object and returns its ID, unless it is a delta.
func (in *receiver) next(r *bufio.Reader, offset int64) (prefix, object.ID, error) {
	p, err := readPrefix(r, offset)
	if err != nil {
		return p, object.ID{}, err
	}
	stream, err := in.zlib.Open(r)
	if err != nil {
		return p, object.ID{}, err
	}
	id, err := hashOf(func(sink Sink) error {
		n, err := io.CopyBuffer(sink(p.typ, p.size), io.LimitReader(stream, p.size+1), in.scratch[:])
		if err == nil && n != p.size {
			return errors.New("an object has the wrong size")
		}
		return err
	})
	if p.typ.IsDelta() {
		id = object.ID{}
	}
	return p, id, err
}

// resolve names the deltas depth first, so that each base is still cached.
func (in *receiver) resolve() error {
	objects := in.draft.objects
	offsets := map[object.ID]int64{}
	pack := &body{file: in.draft.file, size: in.size, find: func(id object.ID) (int64, error) { return offsets[id], nil }}
	decoder := Decoder{Dir: filepath.Dir(in.draft.file.Name())}
	defer decoder.Release()
	var ready []int
	release := func(base placed) {
		ready = append(ready, in.onOffset[base.offset]...)
		delete(in.onOffset, base.offset)
		if waiting, ok := in.onID[base.id]; ok {
			ready, offsets[base.id] = append(ready, waiting...), base.offset
			delete(in.onID, base.id)
		}
	}
	for i := range objects {
		if !objects[i].id.IsZero() {
			release(objects[i])
		}
		for len(ready) > 0 {
			delta := &objects[ready[len(ready)-1]]
			ready = ready[:len(ready)-1]
			var err error
			if delta.id, err = decoder.hash(position{pack, delta.offset}); err != nil {
				return err
			}
			release(*delta)
		}
	}
	if len(in.onOffset)+len(in.onID) > 0 {
		return errors.New("a delta has no base")
	}
	return nil
}

// hash returns the ID of a delta's result, which it caches for the deltas that build on it.
func (d *Decoder) hash(at position) (object.ID, error) {
	typ, data, err := d.read(at, maxBase)
	if errors.Is(err, object.ErrTooLarge) {
		return hashOf(func(sink Sink) error { return d.send(at, object.NoLimit, 0, sink) })
	}
	d.bases.put(at, base{typ: typ, data: data})
	return object.Hash(typ, data), err
}

// Join makes one pack of several, keeping their deltas.
func Join(dir string, packs []*Pack) (*Draft, error) {
	parts, count := []io.Reader{nil}, 0
	for _, p := range packs {
		if err := p.open(); err != nil {
			return nil, err
		}
		held, err := readHeader(io.NewSectionReader(p.body.file, 0, headerSize))
		if err != nil {
			return nil, damaged("%w", err)
		}
		count += held
		parts = append(parts, io.NewSectionReader(p.body.file, headerSize, max(p.body.size-headerSize-trailerSize, 0)))
	}
	parts[0] = bytes.NewReader(header(count))
	return Receive(dir, io.MultiReader(append(parts, bytes.NewReader(make([]byte, trailerSize)))...))
}
