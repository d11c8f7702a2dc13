package table

import (
	"bytes"
	"iter"

	"go.etcd.io/bbolt"
)

// Skim is Within for a table that every run reads whole. It checks each row as Within does, and
// allocates nothing: a key is good only until the next, and a value is what Codec.Skim makes of the row.
func (t Table[V]) Skim(path string) iter.Seq2[[]byte, V] {
	return func(yield func([]byte, V) bool) {
		s := skimmer[V]{table: t, prefix: []byte(keyMark + path)}
		if path != "" {
			if s.next() && len(s.stored) == len(s.prefix) && !yield(s.stored[len(keyMark):], s.value) {
				return
			}
			s.cursor, s.prefix = nil, append(s.prefix, '/')
		}
		for s.next() && yield(s.stored[len(keyMark):], s.value) {
			t.store.noteRead()
		}
	}
}

// skimmer goes through the rows whose stored keys start with prefix.
type skimmer[V any] struct {
	table          Table[V]
	cursor         *bbolt.Cursor
	prefix, stored []byte
	value          V
}

func (s *skimmer[V]) next() bool {
	defer blame()
	var data []byte
	if s.cursor != nil {
		s.stored, data = s.cursor.Next()
	} else if bucket := s.table.store.bucket(s.table.name); bucket != nil {
		s.cursor = bucket.Cursor()
		s.stored, data = s.cursor.Seek(s.prefix)
	}
	if s.stored == nil {
		return false
	}
	// Checked before the prefix is, since a damaged key must not pass for the end.
	var err error
	s.value, err = s.table.codec.Skim(checked(s.table.name, s.stored, data))
	must(err)
	return bytes.HasPrefix(s.stored, s.prefix)
}
