package store

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/wikisync/wikisync/backends/git/internal/object"
	"github.com/wikisync/wikisync/backends/git/internal/pack"
	"github.com/wikisync/wikisync/internal/store/gitdir"
)

// maxAlternates bounds the folders that a clone may borrow objects from.
const maxAlternates = 32

// Repo is the object folder of a user's clone. Git may repack it at any moment.
// Nothing in it is ever removed, and a damaged object counts as missing.
type Repo struct {
	dir     string
	dirs    []string // dir and its alternates, once loaded
	packs   []*pack.Pack
	decoder pack.Decoder
	loose   looseReader
}

// NewRepo touches nothing until it is used.
func NewRepo(dir string) *Repo { return &Repo{dir: dir} }

// Release closes every file and frees every buffer. The Repo can be used again.
func (r *Repo) Release() {
	for _, p := range r.packs {
		p.Close()
	}
	r.decoder.Release()
	*r = Repo{dir: r.dir}
}

// scan looks for packs and reports whether any is new.
func (r *Repo) scan() (grew bool) {
	if r.dirs == nil {
		r.dirs = withAlternates(r.dir)
	}
	for _, dir := range r.dirs {
		files, _ := os.ReadDir(filepath.Join(dir, "pack"))
		for _, file := range files {
			path, isIndex := strings.CutSuffix(filepath.Join(dir, "pack", file.Name()), ".idx")
			if isIndex && !slices.ContainsFunc(r.packs, func(p *pack.Pack) bool { return p.Path == path }) {
				r.packs, grew = append(r.packs, &pack.Pack{Path: path}), true
			}
		}
	}
	return grew
}

func withAlternates(dir string) []string {
	dirs := []string{dir}
	for i := 0; i < len(dirs) && len(dirs) < maxAlternates; i++ {
		list, _ := os.ReadFile(filepath.Join(dirs[i], "info", "alternates"))
		for line := range strings.Lines(string(list)) {
			if line = strings.TrimSpace(line); line != "" && line[0] != '#' {
				dirs = append(dirs, gitdir.Resolve(dirs[i], line))
			}
		}
	}
	return dirs
}

// Get implements object.Source.
func (r *Repo) Get(typ object.Type, id object.ID, limit int64) ([]byte, error) {
	for {
		for _, p := range r.packs {
			if data, err := p.Get(&r.decoder, typ, id, limit); !absent(err) {
				return data, err
			}
		}
		for _, dir := range r.dirs {
			if data, err := r.loose.read(loosePath(dir, id), typ, id, limit); !absent(err) {
				return data, err
			}
		}
		if first := r.dirs == nil; !r.scan() && !first {
			return nil, object.ErrMissing
		}
	}
}

// Stored implements pack.Packed, for the packs found so far.
func (r *Repo) Stored(ref object.Ref) []byte { return pack.Stored(r.packs, ref) }

func absent(err error) bool {
	return errors.Is(err, object.ErrMissing) || errors.Is(err, fs.ErrNotExist) || errors.Is(err, pack.ErrDamaged)
}

// Layered reads from the first source that has an object.
type Layered []object.Source

// Get implements object.Source.
func (l Layered) Get(typ object.Type, id object.ID, limit int64) ([]byte, error) {
	for _, src := range l {
		if data, err := src.Get(typ, id, limit); !errors.Is(err, object.ErrMissing) {
			return data, err
		}
	}
	return nil, object.ErrMissing
}
