package archive

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"maps"
	"slices"
	"time"

	"github.com/wikisync/wikisync/backends"
	"github.com/wikisync/wikisync/internal/base/bundlepath"
	"github.com/wikisync/wikisync/internal/base/digest"
	"github.com/wikisync/wikisync/internal/base/stream"
	"github.com/wikisync/wikisync/internal/store/disk"
)

const unfinished = versionsDir + "/unfinished"

// File is content to save.
type File struct {
	Path, Reason string
	Mode         backends.Mode
	Content      []byte
	// Large, if set, stands for Content. It is stored whole.
	Large *stream.Content
}

// Save durably stores files as one batch.
func (s *Store) Save(files []File, now time.Time) error {
	if len(files) == 0 {
		return nil
	}
	if err := s.save(files, now); err != nil {
		return fmt.Errorf("save %s before replacing it: %w", files[0].Path, err)
	}
	return nil
}

func (s *Store) save(files []File, now time.Time) error {
	entries, stored, chains := make([]Entry, len(files)), make([]io.WriterTo, len(files)), map[string]Chain{}
	for i, file := range files {
		entries[i] = Entry{Path: file.Path, Reason: file.Reason, Mode: file.Mode, Hash: digest.Of(file.Content), Size: int64(len(file.Content))}
		content := file.Content
		if mayChain(file.Path, len(content)) {
			chains[file.Path], _ = s.chains.Get(file.Path)
			entries[i].base, content = s.shrink(entries[i], content, chains[file.Path])
		}
		if stored[i] = inMemory(content); file.Large != nil {
			entries[i].Hash, entries[i].Size, stored[i] = file.Large.Hash, file.Large.Size, file.Large
		}
	}
	var size int64
	var sizes []int
	fill := func(archive io.Writer) (err error) {
		size, sizes, err = pack(archive, entries, stored, now)
		return err
	}
	s.index = nil
	before := s.dirTime()
	batch, err := s.write(fill, entries, now)
	if err != nil {
		return err
	}
	for i := range entries {
		if entries[i].ID = (ID{batch, i}); mayChain(entries[i].Path, len(files[i].Content)) {
			s.chains.Put(entries[i].Path, chains[entries[i].Path].after(entries[i], sizes[i]))
		}
	}
	s.addToIndex(batch, size, entries, before)
	return nil
}

// shrink returns a delta and its base, or else content as it is. A base that
// cannot be read, or that needs an expired archive, only makes the version whole.
func (s *Store) shrink(entry Entry, content []byte, chain Chain) (ID, []byte) {
	needed := chain.needed()
	if len(needed) == 0 {
		return ID{}, content
	}
	if first, _ := s.open(needed[0].Batch); first == nil || first.role == expired {
		return ID{}, content
	}
	against, earlier, _ := s.Load(needed[len(needed)-1])
	if against == nil {
		return ID{}, content
	}
	delta, err := s.deltas.diff(earlier, content)
	// A delta that takes over half of the content, or of the chain's room, is not worth depending on another archive.
	if err != nil || len(delta) > min(len(content), max(chain.Room, 2*entryCost))/2 {
		return ID{}, content
	}
	// The delta is about to be the only copy.
	if _, ok := s.deltas.patch(earlier, delta, entry); !ok {
		return ID{}, content
	}
	return against.ID, delta
}

// write gives an archive its name only when it is whole, so one that does not open is damaged.
func (s *Store) write(fill func(io.Writer) error, entries []Entry, now time.Time) (Batch, error) {
	toFlush := []string{unfinished}
	if s.files.Mkdir(versionsDir) == nil {
		toFlush = append(toFlush, bundlepath.StateDir)
	}
	err := disk.CreateFrom(s.files, unfinished, disk.Attrs{}, fill)
	if errors.Is(err, fs.ErrExist) && s.files.Remove(unfinished) == nil {
		err = disk.CreateFrom(s.files, unfinished, disk.Attrs{}, fill)
	}
	if err == nil {
		err = s.files.Flush(toFlush)
	}
	if err == nil {
		err = s.nameBases(entries)
	}
	for batch := Batch(now.UnixMicro()); err == nil; batch++ {
		var taken fs.FileInfo
		if _, taken, err = s.locate(batch); taken != nil || err != nil {
			continue
		}
		if err = s.files.Move(unfinished, batch.path(plain)); err == nil {
			return batch, s.files.Flush([]string{versionsDir})
		} else if errors.Is(err, fs.ErrExist) {
			err = nil
		}
	}
	return 0, err
}

func (s *Store) nameBases(entries []Entry) error {
	bases := map[Batch]bool{}
	for _, entry := range entries {
		if entry.isDelta() {
			bases[entry.base.Batch] = true
		}
	}
	for _, batch := range slices.Sorted(maps.Keys(bases)) {
		role, _, err := s.locate(batch)
		if role == plain && err == nil {
			err = s.rename(batch, plain, base)
		}
		if err != nil {
			return err
		}
	}
	return nil
}
