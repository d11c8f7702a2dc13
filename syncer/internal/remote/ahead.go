package remote

import (
	"cmp"
	"context"
	"slices"
	"strings"
	"time"

	"github.com/wikisync/wikisync/backends"
	"github.com/wikisync/wikisync/internal/base/digest"
	"github.com/wikisync/wikisync/internal/store/folder"
	"github.com/wikisync/wikisync/internal/store/rows"
	"github.com/wikisync/wikisync/syncer/internal/journal"
)

// This file reads a large pull's files in batches, each while the one before is installed. A batch is
// an ordinary call. It only saves time: a file that it lacks, for whatever reason, is read by itself.

const (
	// firstBatch is also the fewest files that are worth reading ahead. Each batch is twice the last, up to these limits.
	firstBatch    = 64
	maxBatchFiles = 1000
	maxBatchBytes = 2 << 20
	maxBatchTime  = 200 * time.Millisecond
	maxAheadSize  = 256 << 10
)

type readAhead struct {
	// paths are yet to be considered, and files yet to be read. call, if set, is reading the first of those.
	paths  []string
	wanted func(path string) bool
	files  []backends.File
	size   int
	call   *call
	ready  []readFile
	// err is why call was left.
	err error
}

// batchKey lets the next run, which starts at the same file, take up a batch that was left.
type batchKey struct{ first backends.File }

// readFile has no entry if the read failed, or it has been handed out.
type readFile struct {
	asked   backends.File
	entry   *rows.Entry
	content []byte
}

// ReadingAhead runs work, which is to identify the wanted ones of paths, in order.
func (s *State) ReadingAhead(paths []string, wanted func(path string) bool, work func() error) error {
	// Elsewhere a read costs a call, or may be out of date by the time it is used.
	if len(paths) < firstBatch || s.Offline || !s.Can.Atomic || s.Connection.Busy() || s.Meter() != nil || s.ahead != nil {
		return work()
	}
	a := &readAhead{paths: paths, wanted: wanted, size: firstBatch}
	if s.lineUp(a); len(a.files) < firstBatch {
		return work()
	}
	s.ahead = a
	defer func() { s.ahead = nil }()
	s.startBatch()
	err := work()
	s.awaitBatch()
	return cmp.Or(err, a.err)
}

// lineUp finds the files for the next batch.
func (s *State) lineUp(a *readAhead) {
	for ; len(a.paths) > 0 && len(a.files) < a.size; a.paths = a.paths[1:] {
		if path := a.paths[0]; a.wanted(path) {
			if row, _ := s.tables.Open.Get(path); row.Entry != nil && row.Entry.Hash.IsZero() && row.Entry.File.Problem == nil {
				a.files = append(a.files, row.Entry.File)
			}
		}
	}
}

func (s *State) startBatch() {
	a, c := s.ahead, s.Connection
	if s.lineUp(a); len(a.files) == 0 {
		return
	}
	key, files, limit := batchKey{a.files[0]}, slices.Clone(a.files), min(maxAheadSize, s.tree.MaxFileSize())
	if a.call = c.answers[key]; a.call == nil && c.call == nil {
		c.start(s.ctx, s.Patience, key, func(ctx context.Context) (any, error) { return readBatch(ctx, c.backend, files, limit) })
	}
	if a.call == nil && c.call.request == key {
		a.call = c.call
	}
	a.size = min(2*a.size, maxBatchFiles)
}

// readBatch reads the first of files, and as many more as the limits allow.
func readBatch(ctx context.Context, from backends.Backend, files []backends.File, limit int64) ([]readFile, error) {
	batch, size, began := make([]readFile, 0, len(files)), 0, time.Now()
	for _, file := range files {
		read := readFile{asked: file}
		content, got, err := from.Read(ctx, file, limit)
		if err == nil && len(content) > 0 {
			read.content, read.entry = content, &rows.Entry{File: got, Hash: digest.Of(content), Concept: folder.IsConcept(got.Path, content, got.Mode)}
		} else if _, onePaths := journal.FindingOf(err); err != nil && !onePaths {
			return batch, err
		}
		if batch, size = append(batch, read), size+len(content); size >= maxBatchBytes || time.Since(began) >= maxBatchTime {
			break
		}
	}
	return batch, nil
}

// awaitBatch waits until no batch has the backend. If that is left, the whole of ReadingAhead fails.
func (s *State) awaitBatch() {
	a := s.ahead
	if a == nil || a.call == nil || a.call != s.Connection.call || a.err != nil {
		return
	}
	_, a.err = s.Connection.finish(s.ctx, s.Patience)
}

// readEarlier returns what a batch has read of file, or a nil entry.
func (s *State) readEarlier(file backends.File) (*rows.Entry, []byte, error) {
	a := s.ahead
	if a == nil {
		return nil, nil, nil
	}
	for a.call != nil && file.Path >= a.files[0].Path {
		if s.awaitBatch(); a.err != nil {
			return nil, nil, a.err
		}
		done := a.call
		delete(s.Connection.answers, done.request)
		a.ready, _ = done.answer.([]readFile)
		if a.call = nil; done.err == nil && len(a.ready) > 0 {
			last := a.ready[len(a.ready)-1].asked.Path
			a.files = slices.DeleteFunc(a.files, func(next backends.File) bool { return next.Path <= last || next.Path < file.Path })
			s.startBatch()
		}
	}
	i, found := slices.BinarySearchFunc(a.ready, file.Path, func(read readFile, path string) int { return strings.Compare(read.asked.Path, path) })
	if !found || a.ready[i].asked != file {
		return nil, nil, nil
	}
	read := a.ready[i]
	a.ready[i] = readFile{asked: file}
	return read.entry, read.content, nil
}
