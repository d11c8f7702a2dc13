package pack

import (
	"errors"
	"os"
	"path/filepath"

	"github.com/wikisync/wikisync/backends/git/internal/object"
)

// Draft is a complete pack under a temporary name.
type Draft struct {
	// Sum is the pack's checksum, by which Git names it.
	Sum object.ID

	file    *os.File
	objects []placed
}

// newDraft uses the prefix by which `git gc` knows a leftover.
func newDraft(dir string) (*Draft, error) {
	if err := os.MkdirAll(dir, 0o777); err != nil {
		return nil, err
	}
	file, err := os.CreateTemp(dir, "tmp_pack_")
	if err != nil {
		return nil, err
	}
	return &Draft{file: file}, nil
}

// Len counts the objects.
func (d *Draft) Len() int { return len(d.objects) }

// Discard removes whatever Install has not taken.
func (d *Draft) Discard() {
	d.file.Close()
	os.Remove(d.file.Name())
}

// Install indexes the pack and gives it a name in its folder. seal, if not
// nil, is applied to each file before it takes that name.
func (d *Draft) Install(name string, seal func(*os.File) error) (*Pack, error) {
	defer d.Discard()
	idx, err := os.Create(d.file.Name() + "_idx")
	if err != nil {
		return nil, err
	}
	defer os.Remove(idx.Name())
	err = writeIndex(idx, d.objects, d.Sum)
	if err == nil && seal != nil {
		err = errors.Join(seal(d.file), seal(idx))
	}
	if err = errors.Join(err, idx.Close(), d.file.Close()); err != nil {
		return nil, err
	}
	path := filepath.Join(filepath.Dir(idx.Name()), name)
	if err := os.Rename(d.file.Name(), path+".pack"); err != nil {
		return nil, err
	}
	return &Pack{Path: path}, os.Rename(idx.Name(), path+".idx")
}
