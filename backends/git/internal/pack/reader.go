package pack

import (
	"cmp"
	"errors"
	"io"
	"os"

	"github.com/wikisync/wikisync/backends/git/internal/object"
)

// Pack is a pack on disk. Its files are opened at first use.
type Pack struct {
	// Path lacks the ending, ".pack" or ".idx".
	Path string

	files []*os.File
	index *index
	body  *body
}

// Has reports whether the index lists an object.
func (p *Pack) Has(id object.ID) bool {
	offset, _ := p.find(id) // a pack that cannot be read lists nothing
	return offset != 0
}

// Get returns an object after checking its hash. It fails with
// object.ErrMissing, object.ErrTooLarge, ErrDamaged, or because a file would not open.
func (p *Pack) Get(d *Decoder, typ object.Type, id object.ID, limit int64) ([]byte, error) {
	offset, err := p.find(id)
	if err != nil || offset == 0 {
		return nil, cmp.Or(err, object.ErrMissing)
	}
	at := position{p.body, offset}
	found, data, err := d.read(at, limit)
	switch {
	case errors.Is(err, object.ErrTooLarge):
		e, _ := d.open(at) // as read has just done
		return nil, TooLarge(object.Ref{Type: typ, ID: id}, e.size, func(sink Sink) error { return d.send(at, object.NoLimit, 0, sink) })
	case err != nil:
		return nil, damaged("object %s: %w", id, err)
	case object.Hash(found, data) != id:
		return nil, damaged("object %s has the wrong hash", id)
	case found != typ:
		return nil, object.ErrMissing
	}
	return data, nil
}

func (p *Pack) find(id object.ID) (int64, error) {
	if err := p.open(); err != nil {
		return 0, err
	}
	offset, err := p.index.find(id)
	if err != nil {
		return 0, damaged("its index: %w", err)
	}
	return offset, nil
}

func (p *Pack) open() error {
	if p.index != nil {
		return nil
	}
	indexFile, indexSize, indexErr := p.openFile(".idx")
	file, size, err := p.openFile(".pack")
	if err = cmp.Or(indexErr, err); err == nil {
		p.index, err = readIndex(indexFile, indexSize)
	}
	p.body = &body{file: file, size: size, find: p.find}
	if err != nil {
		p.Close()
	}
	return err
}

func (p *Pack) openFile(ending string) (*os.File, int64, error) {
	file, err := os.Open(p.Path + ending)
	if err != nil {
		return nil, 0, err
	}
	p.files = append(p.files, file)
	size, err := file.Seek(0, io.SeekEnd)
	return file, size, err
}

// Close releases the files. The Pack can be used again.
func (p *Pack) Close() {
	for _, file := range p.files {
		file.Close()
	}
	p.files, p.index, p.body = nil, nil, nil
}

// Remove deletes the pack, index first so that no reader finds half of it.
func (p *Pack) Remove() {
	p.Close()
	os.Remove(p.Path + ".idx")
	os.Remove(p.Path + ".pack")
}

// Size is the length of the pack file, or zero if it has none.
func (p *Pack) Size() int64 {
	info, err := os.Stat(p.Path + ".pack")
	if err != nil {
		return 0
	}
	return info.Size()
}
