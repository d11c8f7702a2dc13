package archive

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"maps"
	"math/rand/v2"
	"os"
	"slices"
	"strings"
	"time"

	"github.com/wikisync/wikisync/internal/base/bundlepath"
)

// The index is never flushed, and a failure to write it is ignored: whatever it lacks is read from the archives.
//
// It notices what is done behind its back by modification times. A time of now could be
// left unchanged by a second write, so the folder and each new archive are given one in the past.
const (
	indexFile = bundlepath.StateDir + "/versions.index"
	// settled is more than a tick of the coarsest file times.
	settled = 3 * time.Second
)

type index struct {
	records []record // oldest first
	dirTime int64
	// byPath is built by the second FindPaths: for one, a scan is cheaper.
	byPath  map[string][]place
	scanned bool
	// damaged are the records that were so when the index was read. Every search looks at them again.
	damaged []*record
}

// dirTime is the modification time of the archives' folder, or 0 if there is none.
func (s *Store) dirTime() int64 {
	info, err := s.files.Root().Stat(versionsDir)
	if err != nil {
		return 0
	}
	return info.ModTime().UnixNano()
}

// backdate gives name a time in the past that it is unlikely to have had, and returns that; 0 if it did not take.
func (s *Store) backdate(name string) int64 {
	past := time.Now().Add(-settled - rand.N(time.Second)).Truncate(time.Microsecond)
	_ = s.files.Root().Chtimes(name, time.Time{}, past)
	if info, err := s.files.Root().Stat(name); err != nil || !info.ModTime().Equal(past) {
		return 0
	}
	return past.UnixNano()
}

// addToIndex appends a new archive, without reading the index. before is the folder's time from before it was written.
func (s *Store) addToIndex(batch Batch, size int64, entries []Entry, before int64) {
	r := record{batch: batch, size: size, mtime: s.backdate(batch.path(plain))}
	for _, entry := range entries {
		r.add(entry)
	}
	if file, err := s.files.Root().OpenFile(indexFile, os.O_WRONLY|os.O_CREATE|os.O_APPEND, 0o666); err == nil {
		_, _ = file.Write(appendRecord(nil, &r, before, s.backdate(versionsDir)))
		_ = file.Close()
	}
}

func (s *Store) writeIndex() {
	var data []byte
	for i := range s.index.records {
		var after int64 // only the last record vouches for the folder, so a cut index does not
		if i == len(s.index.records)-1 && !s.vanished {
			after = s.index.dirTime
		}
		data = appendRecord(data, &s.index.records[i], 0, after)
	}
	_ = s.files.Root().WriteFile(indexFile, data, 0o666)
}

// loadIndex makes s.index hold a record for every archive.
func (s *Store) loadIndex() error {
	if s.index != nil {
		return nil
	}
	data, _ := s.files.Root().ReadFile(indexFile)
	records, dirTime := decodeRecords(data)
	if dirTime == 0 || dirTime != s.dirTime() {
		return s.rebuildIndex(records)
	}
	if byBatch := func(a, b record) int { return cmp.Compare(a.batch, b.batch) }; !slices.IsSortedFunc(records, byBatch) {
		slices.SortFunc(records, byBatch) // the clock was set back
	}
	s.index = &index{records: records, dirTime: dirTime}
	for i := range records {
		if records[i].damaged {
			s.index.damaged = append(s.index.damaged, &records[i])
		}
	}
	return nil
}

// rebuildIndex looks at every archive, and reads those that known does not describe.
func (s *Store) rebuildIndex(known []record) error {
	s.index = nil
	fresh := &index{dirTime: s.backdate(versionsDir)}
	batches, err := s.batches()
	if errors.Is(err, fs.ErrNotExist) {
		s.index = fresh
		return nil
	} else if err != nil {
		return fmt.Errorf("list the saved versions: %w", err)
	}
	byBatch := make(map[Batch]record, len(known))
	for _, r := range known {
		byBatch[r.batch] = r
	}
	for _, batch := range batches {
		r := byBatch[batch]
		r.batch, r.checked = batch, false
		if _, err := s.check(&r); err != nil {
			return err
		}
		fresh.records = append(fresh.records, r)
	}
	s.index = fresh
	s.writeIndex()
	return nil
}

// batches lists the archives, oldest first.
func (s *Store) batches() ([]Batch, error) {
	dir, err := s.files.Root().Open(versionsDir)
	if err != nil {
		return nil, err
	}
	defer dir.Close()
	names, err := dir.Readdirnames(-1)
	batches := map[Batch]bool{}
	for _, name := range names {
		stem, _, _ := strings.Cut(name, ".")
		if batch, ok := parseBatch(stem); ok && slices.Contains(suffixes[:], name[len(stem):]) {
			batches[batch] = true
		}
	}
	return slices.Sorted(maps.Keys(batches)), err
}

// check makes r true of its archive. One that is not as it was is read through, so damage anywhere in it is found.
func (s *Store) check(r *record) (changed bool, err error) {
	if r.checked {
		return false, nil
	}
	role, info, err := s.locate(r.batch)
	switch {
	case err != nil:
		return false, err
	case info == nil:
		*r, changed, s.vanished = record{batch: r.batch}, true, true
	case info.Size() != r.size || info.ModTime().UnixNano() != r.mtime || r.mtime == 0:
		if *r, err = s.describe(r.batch, info); err != nil {
			return false, err
		}
		changed = true
	}
	if r.role, r.checked = role, true; r.damaged {
		s.damaged[r.batch.path(role)] = true
	}
	return changed, nil
}

func (s *Store) describe(batch Batch, info fs.FileInfo) (record, error) {
	s.closeReaders()
	r := record{batch: batch, size: info.Size()}
	if time.Since(info.ModTime()).Abs() >= settled {
		r.mtime = info.ModTime().UnixNano()
	}
	archive, err := s.open(batch)
	if archive == nil {
		return record{batch: batch}, err
	}
	r.damaged = len(archive.files) == 0
	for position := range archive.files {
		entry, readable := archive.entry(position)
		if readable {
			entry.Damaged = !archive.copyStored(io.Discard, entry)
			r.add(entry)
		}
		r.damaged = r.damaged || !readable || entry.Damaged
	}
	return r, nil
}
