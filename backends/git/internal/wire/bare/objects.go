package bare

import (
	"bufio"
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"github.com/klauspost/compress/zlib"

	"github.com/wikisync/wikisync/backends/git/internal/object"
	"github.com/wikisync/wikisync/backends/git/internal/pack"
)

const maxAlternates = 32

// objects reads a repository's objects while git may be repacking them.
type objects struct {
	ctx      context.Context
	dirs     []string
	packs    []*pack.Pack
	incoming *pack.Pack // a push that is not yet accepted
	decoder  pack.Decoder
	inflater io.ReadCloser
}

// withAlternates adds dir and the object folders that it borrows from.
func withAlternates(dirs []string, dir string) []string {
	if slices.Contains(dirs, dir) || len(dirs) > maxAlternates {
		return dirs
	}
	dirs = append(dirs, dir)
	text, _ := readFile(filepath.Join(dir, "info", "alternates")) // if it fails, objects are reported missing
	for line := range strings.Lines(text) {
		if line = strings.TrimSpace(line); line == "" || line[0] == '#' {
			continue
		}
		if !filepath.IsAbs(line) {
			line = filepath.Join(dir, line)
		}
		dirs = withAlternates(dirs, line)
	}
	return dirs
}

func loosePath(dir string, id object.ID) string {
	name := id.String()
	return filepath.Join(dir, name[:2], name[2:])
}

// Get implements object.Source.
func (o *objects) Get(typ object.Type, id object.ID, limit int64) (data []byte, err error) {
	if o.incoming != nil {
		if data, err := o.incoming.Get(&o.decoder, typ, id, limit); !errors.Is(err, object.ErrMissing) {
			return data, err
		}
	}
	err = o.search(id, func(p *pack.Pack) (err error) {
		data, err = p.Get(&o.decoder, typ, id, limit)
		return err
	}, func(path string) (err error) {
		data, err = o.readLoose(path, typ, id, limit)
		return err
	})
	return data, err
}

// check fails with object.ErrMissing unless the repository holds an object.
func (o *objects) check(id object.ID) error {
	return o.search(id, func(p *pack.Pack) error {
		found, err := p.Has(id)
		if err == nil && !found {
			return object.ErrMissing
		}
		return err
	}, func(path string) error {
		info, err := os.Stat(path)
		if err == nil && info.Size() == 0 { // what a crash leaves
			return object.ErrMissing
		}
		return err
	})
}

// search tries each place, then lists the packs afresh and tries again, since
// git removes an object from one place only after putting it in another.
func (o *objects) search(id object.ID, inPack func(*pack.Pack) error, inFile func(path string) error) error {
	found := func(err error) bool { return !errors.Is(err, object.ErrMissing) && !absent(err) }
	for range 3 {
		if err := o.ctx.Err(); err != nil {
			return err
		}
		for _, p := range o.packs {
			if err := inPack(p); found(err) {
				return err
			}
		}
		for _, dir := range o.dirs {
			if err := inFile(loosePath(dir, id)); found(err) {
				return err
			}
		}
		if err := o.listPacks(); err != nil {
			return err
		}
	}
	return fmt.Errorf("%w: %s", object.ErrMissing, id)
}

func (o *objects) listPacks() error {
	for _, dir := range o.dirs {
		entries, err := readDir(filepath.Join(dir, "pack"))
		if err != nil {
			return err
		}
		for _, entry := range entries {
			path, isIndex := strings.CutSuffix(filepath.Join(dir, "pack", entry.Name()), ".idx")
			if isIndex && entry.Name()[0] != '.' && !slices.ContainsFunc(o.packs, func(p *pack.Pack) bool { return p.Path == path }) && exists(path+".pack") {
				o.packs = append(o.packs, &pack.Pack{Path: path})
			}
		}
	}
	return nil
}

func (o *objects) readLoose(path string, typ object.Type, id object.ID, limit int64) ([]byte, error) {
	compressed, err := os.ReadFile(path)
	if err != nil {
		return nil, err
	}
	if len(compressed) == 0 {
		return nil, object.ErrMissing
	}
	data, err := o.inflate(compressed, typ, limit)
	if err == nil && object.Hash(typ, data) != id {
		err = errors.New("it has the wrong hash")
	}
	if err != nil {
		return nil, fmt.Errorf("object %s: %w", id, err)
	}
	return data, nil
}

func (o *objects) inflate(compressed []byte, typ object.Type, limit int64) (data []byte, err error) {
	if o.inflater == nil {
		o.inflater, err = zlib.NewReader(bytes.NewReader(compressed))
	} else {
		err = o.inflater.(zlib.Resetter).Reset(bytes.NewReader(compressed), nil)
	}
	if err != nil {
		o.inflater = nil
		return nil, err
	}
	r := bufio.NewReaderSize(o.inflater, 64)
	header, err := r.ReadSlice(0)
	if err != nil {
		return nil, err
	}
	kind, digits, _ := strings.Cut(string(header[:len(header)-1]), " ")
	size, err := strconv.ParseUint(digits, 10, 63)
	switch {
	case err != nil:
		return nil, err
	case kind != typ.String():
		return nil, object.ErrMissing
	case int64(size) > min(limit, pack.MaxInMemory):
		return nil, object.ErrTooLarge
	}
	data = make([]byte, size)
	_, err = io.ReadFull(r, data)
	return data, err
}

func (o *objects) close() {
	for _, p := range o.packs {
		p.Close()
	}
}
