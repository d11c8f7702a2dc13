// Package store keeps Git objects: a private cache of a remote, and the object
// folder of a user's clone.
package store

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"github.com/wikisync/wikisync/backends/git/internal/object"
	"github.com/wikisync/wikisync/backends/git/internal/pack"
)

// Cache is a folder of packs that may be lost or damaged at any moment, so
// nothing in it is flushed. A pack that fails a check is dropped, after which
// its objects are merely missing. One process uses it at a time.
type Cache struct {
	dir     string
	loaded  bool
	packs   []*pack.Pack // oldest first
	serial  int
	decoder pack.Decoder
}

// NewCache touches nothing until it is used.
func NewCache(dir string) *Cache { return &Cache{dir: dir, decoder: pack.Decoder{Dir: dir}} }

// Release closes every file and frees every buffer. The Cache can be used again.
func (c *Cache) Release() {
	for _, p := range c.packs {
		p.Close()
	}
	c.decoder.Release()
	*c = *NewCache(c.dir)
}

// Clear removes every object.
func (c *Cache) Clear() error {
	c.Release()
	return os.RemoveAll(c.dir)
}

// load also removes what a killed run left half made.
func (c *Cache) load() error {
	if c.loaded {
		return nil
	}
	files, err := os.ReadDir(c.dir)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	for len(files) > 0 {
		name, isIndex := strings.CutSuffix(files[0].Name(), ".idx")
		if !isIndex || len(files) < 2 || files[1].Name() != name+".pack" {
			os.RemoveAll(filepath.Join(c.dir, files[0].Name()))
			files = files[1:]
			continue
		}
		serial, _ := strconv.Atoi(strings.TrimSuffix(name, snapshotMark))
		c.serial = max(c.serial, serial)
		c.packs = append(c.packs, &pack.Pack{Path: filepath.Join(c.dir, name)})
		files = files[2:]
	}
	c.loaded = true
	return nil
}

// Get implements object.Source.
func (c *Cache) Get(typ object.Type, id object.ID, limit int64) ([]byte, error) {
	if err := c.load(); err != nil {
		return nil, err
	}
	for i := len(c.packs) - 1; i >= 0; i-- {
		data, err := c.packs[i].Get(&c.decoder, typ, id, limit)
		switch large, isLarge := errors.AsType[*pack.Oversized](err); {
		case isLarge:
			return nil, c.dropIfDamaged(c.packs[i], large)
		case errors.Is(err, pack.ErrDamaged) || errors.Is(err, fs.ErrNotExist):
			c.Drop(c.packs[i])
		case !errors.Is(err, object.ErrMissing):
			return data, err
		}
	}
	return nil, object.ErrMissing
}

// Stored implements pack.Packed, for the packs found so far.
func (c *Cache) Stored(ref object.Ref) []byte { return pack.Stored(c.packs, ref) }

// dropIfDamaged extends the check of Get to an object that is sent in pieces.
func (c *Cache) dropIfDamaged(p *pack.Pack, large *pack.Oversized) error {
	return &pack.Oversized{Size: large.Size, Send: func(sink pack.Sink) error {
		err := large.Send(sink)
		if errors.Is(err, pack.ErrDamaged) {
			c.Drop(p)
		}
		return err
	}}
}

// Receive adds a fetched pack. A snapshot is one that holds a whole tree.
func (c *Cache) Receive(r io.Reader, snapshot bool) error {
	if err := c.load(); err != nil {
		return err
	}
	draft, err := pack.Receive(c.dir, r)
	if err != nil {
		return err
	}
	if draft.Len() == 0 {
		draft.Discard()
		return nil
	}
	_, err = c.install(draft, snapshot || len(c.packs) == 0)
	return err
}

// NewWriter starts a pack for Add.
func (c *Cache) NewWriter() (*pack.Writer, error) {
	return pack.NewWriter(c.dir), c.load()
}

// Add completes a pack and keeps it.
func (c *Cache) Add(w *pack.Writer) (*pack.Pack, error) {
	draft, err := w.Finish()
	if err != nil {
		return nil, err
	}
	return c.install(draft, len(c.packs) == 0)
}

func (c *Cache) install(draft *pack.Draft, snapshot bool) (*pack.Pack, error) {
	c.serial++
	name := fmt.Sprintf("%010d", c.serial)
	if snapshot {
		name += snapshotMark
	}
	p, err := draft.Install(name, nil)
	if err != nil {
		return nil, err
	}
	c.packs = append(c.packs, p)
	return p, nil
}

// Drop removes packs.
func (c *Cache) Drop(packs ...*pack.Pack) {
	for _, p := range packs {
		p.Remove()
	}
	c.packs = slices.DeleteFunc(c.packs, func(p *pack.Pack) bool { return slices.Contains(packs, p) })
}
