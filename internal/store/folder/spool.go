package folder

import (
	"crypto/rand"
	"crypto/sha256"
	"fmt"
	"hash"
	"io"
	"os"

	"github.com/wikisync/wikisync/internal/base/bundlepath"
	"github.com/wikisync/wikisync/internal/base/digest"
	"github.com/wikisync/wikisync/internal/base/stream"
)

// Spool is a stream.Sink that holds small content in memory, and the rest in a file on the bundle's
// disk. That file has no name, so it outlasts the run and its lock, and a kill leaves nothing to clear away.
type Spool struct {
	root *os.Root
	path string

	started bool
	small   []byte
	file    *os.File
	size    int64
	sum     hash.Hash
}

// NewSpool returns an empty one for the content of path. It does no I/O.
func (f *Folder) NewSpool(path string) *Spool { return &Spool{root: f.disk.Root(), path: path} }

// Start drops what was written.
func (s *Spool) Start() error {
	s.Close()
	*s = Spool{root: s.root, path: s.path, started: true, small: []byte{}}
	return nil
}

// Started reports whether Start was called.
func (s *Spool) Started() bool { return s.started }

func (s *Spool) Write(p []byte) (int, error) {
	var err error
	if s.size += int64(len(p)); s.size <= stream.Threshold {
		s.small = append(s.small, p...)
		return len(p), nil
	} else if s.file == nil {
		err = s.spill()
	}
	if err == nil {
		s.sum.Write(p)
		_, err = s.file.Write(p)
	}
	if err != nil {
		return 0, writeError(s.path, err)
	}
	return len(p), nil
}

func (s *Spool) spill() (err error) {
	name := bundlepath.StateDir + "/spool." + rand.Text()
	if s.file, err = s.root.OpenFile(name, os.O_RDWR|os.O_CREATE|os.O_EXCL, 0o600); err != nil {
		return err
	}
	s.sum = sha256.New()
	s.sum.Write(s.small)
	if err = s.root.Remove(name); err == nil {
		_, err = s.file.Write(s.small)
	}
	s.small = nil
	return err
}

// Content returns what was written, in one form or the other. The stream works until Close.
func (s *Spool) Content() (small []byte, large *stream.Content) {
	if s.file == nil {
		return s.small, nil
	}
	file, size := s.file, s.size
	wrong := fmt.Errorf("the temporary copy of %s does not read back as it was written", s.path)
	return nil, stream.Checked(size, digest.Hash(s.sum.Sum(nil)), wrong, func() (io.ReadCloser, error) {
		return io.NopCloser(io.NewSectionReader(file, 0, size)), nil
	})
}

// Close gives the space back. It does nothing to a nil Spool.
func (s *Spool) Close() {
	if s != nil && s.file != nil {
		_ = s.file.Close() // nothing in it is wanted any more
	}
}
