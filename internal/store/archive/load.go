package archive

import (
	"cmp"
	"io"

	"github.com/wikisync/wikisync/internal/base/fault"
	"github.com/wikisync/wikisync/internal/base/stream"
)

// Load returns a version and its content. The entry is nil if id names none.
func (s *Store) Load(id ID) (*Entry, []byte, error) {
	r, err := s.open(id.Batch)
	if r == nil || r.role == expired {
		return nil, nil, err
	}
	entry, ok := s.entryIn(r, id)
	if !ok {
		return nil, nil, nil
	}
	content, culprit, err := s.content(r, entry, maxDepth)
	if culprit != "" {
		s.damaged[culprit], err = true, damage(entry, culprit)
	}
	if err != nil {
		return nil, nil, err
	}
	return &entry, content, nil
}

// Stream returns a large version, which it has read through and found sound. The content is nil
// if id names none, or one for Load. It is to be read while nothing else uses the store.
func (s *Store) Stream(id ID) (Entry, *stream.Content, error) {
	r, err := s.open(id.Batch)
	if r == nil || r.role == expired {
		return Entry{}, nil, err
	}
	entry, ok := s.entryIn(r, id)
	if !ok || entry.isDelta() || entry.Size <= stream.Threshold || !stream.Allows(entry.Path, entry.Mode) {
		return Entry{}, nil, nil
	}
	damaged := damage(entry, r.path())
	if !r.copyStored(io.Discard, entry) {
		s.damaged[r.path()] = true
		return Entry{}, nil, damaged
	}
	return entry, stream.Checked(entry.Size, entry.Hash, damaged, func() (io.ReadCloser, error) {
		r, err := s.open(id.Batch) // the first reader may have been closed since
		if r == nil || id.Position >= len(r.files) {
			return nil, cmp.Or(err, damaged)
		}
		return r.files[id.Position].Open()
	}), nil
}

func damage(entry Entry, culprit string) error {
	return fault.New(fault.Damaged, "the saved version %s of %s is damaged: it needs %s, which is missing or damaged", entry.ID, entry.Path, culprit).
		WithHint("pick another from wikisync history, or restore that archive from a backup")
}

func (s *Store) entryIn(r *reader, id ID) (entry Entry, ok bool) {
	exists := id.Position < len(r.files)
	if exists {
		entry, ok = r.entry(id.Position)
	}
	if exists && !ok || len(r.files) == 0 {
		s.damaged[r.path()] = true
	}
	return entry, ok
}

// content applies at most depth deltas. Where it meets damage, it names the archive at fault.
func (s *Store) content(r *reader, entry Entry, depth int) (content []byte, culprit string, err error) {
	stored, ok := r.stored(entry)
	switch {
	case !ok || entry.isDelta() && depth == 0:
		return nil, r.path(), nil
	case !entry.isDelta():
		return stored, "", nil
	}
	below, err := s.open(entry.base.Batch)
	if err != nil {
		return nil, "", err
	} else if below == nil {
		return nil, entry.base.Batch.path(base), nil
	}
	earlier, ok := s.entryIn(below, entry.base)
	if !ok {
		return nil, below.path(), nil
	}
	if content, culprit, err = s.content(below, earlier, depth-1); culprit != "" || err != nil {
		return nil, culprit, err
	}
	if content, ok = s.deltas.patch(content, stored, entry); !ok {
		return nil, r.path(), nil
	}
	return content, "", nil
}
