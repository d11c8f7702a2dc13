package table

import (
	"bytes"
	"encoding/binary"
	"encoding/json"
	"hash/crc32"
	"iter"
	"strings"

	"go.etcd.io/bbolt"
)

const (
	// keyMark starts every stored key, since bbolt refuses an empty one.
	keyMark      = "/"
	checksumSize = 4
	// orderedFill suits rows that mostly arrive in order. Others would leave each page that is split off nearly empty.
	orderedFill   = 0.9
	scatteredFill = 0.5
	// rowOverhead is what bbolt holds for an uncommitted row, beside its key and content.
	rowOverhead = 80
)

// Codec stores a V. Decode gets the row's key and must not keep data.
type Codec[V any] struct {
	Append func(data []byte, value V) []byte
	Decode func(key string, data []byte) (V, error)
	// Skim decodes as much of a row as takes no allocation. Only Table.Skim needs it.
	Skim func(data []byte) (V, error)
	// Scattered: rows mostly arrive a few at a time, between others.
	Scattered bool
}

// JSON is the Codec for rows that are few.
func JSON[V any]() Codec[V] {
	return Codec[V]{
		Append: func(data []byte, value V) []byte {
			encoded, err := json.Marshal(value)
			must(err)
			return append(data, encoded...)
		},
		Decode: func(_ string, data []byte) (value V, err error) {
			err = json.Unmarshal(data, &value)
			return value, err
		},
	}
}

// Bytes is the Codec for content.
func Bytes() Codec[[]byte] {
	return Codec[[]byte]{
		Append: func(data, value []byte) []byte {
			return append(append(make([]byte, 0, len(data)+len(value)+checksumSize), data...), value...)
		},
		Decode: func(_ string, data []byte) ([]byte, error) { return bytes.Clone(data), nil },
	}
}

// Table maps bundle paths, or other strings, to values. Putting many rows is
// fastest in key order. A table must not be changed while it is iterated.
type Table[V any] struct {
	store *Store
	name  []byte
	codec Codec[V]
}

// New names a table, which comes to exist with its first row.
func New[V any](store *Store, name string, codec Codec[V]) Table[V] {
	return Table[V]{store, []byte(name), codec}
}

// Get returns the row at key.
func (t Table[V]) Get(key string) (value V, ok bool) {
	defer blame()
	h := t.store.at(t.name, key)
	if h.data == nil {
		return value, false
	}
	return t.decode(key, h.stored, h.data), true
}

// Has reports whether there is a row at key.
func (t Table[V]) Has(key string) bool {
	defer blame()
	return t.store.at(t.name, key).data != nil
}

// Put sets the row at key. Setting it to what it holds is no change.
func (t Table[V]) Put(key string, value V) {
	defer blame()
	s := t.store
	h := s.at(t.name, key)
	data := t.codec.Append(s.scratch[:0], value)
	data = binary.BigEndian.AppendUint32(data, checksum(h.stored, data))
	if bytes.Equal(h.data, data) {
		return
	}
	if &data[0] == &s.scratch[0] {
		data = bytes.Clone(data)
	}
	if h.bucket == nil {
		var err error
		h.bucket, err = s.tx.CreateBucket(t.name)
		must(err)
	}
	if h.bucket.FillPercent = orderedFill; t.codec.Scattered {
		h.bucket.FillPercent = scatteredFill
	}
	s.notePut(t.name, key, h.data == nil)
	must(h.bucket.Put(h.stored, data))
	s.uncommitted += rowOverhead + len(key) + len(data)
	h.data = data
}

// Delete removes the row at key, if there is one.
func (t Table[V]) Delete(key string) {
	defer blame()
	if h := t.store.at(t.name, key); h.data != nil {
		t.store.noteDelete(t.name, key)
		must(h.bucket.Delete(h.stored))
		h.data = nil
	}
}

// All yields every row in key order.
func (t Table[V]) All() iter.Seq2[string, V] { return t.Within("") }

// Backward yields every row, the last key first.
func (t Table[V]) Backward() iter.Seq2[string, V] {
	return func(yield func(string, V) bool) {
		var cursor *bbolt.Cursor
		key, value, ok := t.step("", func() (stored, data []byte) {
			bucket := t.store.bucket(t.name)
			if bucket == nil {
				return nil, nil
			}
			cursor = bucket.Cursor()
			return cursor.Last()
		})
		for ok && yield(key, value) {
			key, value, ok = t.step("", cursor.Prev)
		}
	}
}

// Keys returns every key in order. The table may be changed while they are used.
func (t Table[V]) Keys() []string {
	defer blame()
	var keys []string
	if bucket := t.store.bucket(t.name); bucket != nil {
		cursor := bucket.Cursor()
		for stored, _ := cursor.First(); stored != nil; stored, _ = cursor.Next() {
			keys = append(keys, keyOf(stored))
		}
	}
	return keys
}

// Empty reports whether the table has no row.
func (t Table[V]) Empty() bool {
	defer blame()
	var first []byte
	if bucket := t.store.bucket(t.name); bucket != nil {
		first, _ = bucket.Cursor().First()
	}
	return first == nil
}

// Within yields the row at path and all beneath it, in key order.
func (t Table[V]) Within(path string) iter.Seq2[string, V] {
	return func(yield func(string, V) bool) {
		if path == "" {
			t.walk("", false, yield)
		} else if value, ok := t.Get(path); !ok || yield(path, value) {
			t.walk(path+"/", false, yield)
		}
	}
}

// Beneath is Within less the row at dir itself, which must not be "".
func (t Table[V]) Beneath(dir string) iter.Seq2[string, V] {
	return func(yield func(string, V) bool) { t.walk(dir+"/", false, yield) }
}

// Shallow yields the rows directly in dir and, for each subfolder, its first
// row only. Its cost follows the size of dir, not of the tree beneath.
func (t Table[V]) Shallow(dir string) iter.Seq2[string, V] {
	return func(yield func(string, V) bool) { t.walk(strings.TrimPrefix(dir+"/", "/"), true, yield) }
}

// walk yields the rows whose keys start with prefix.
func (t Table[V]) walk(prefix string, shallow bool, yield func(string, V) bool) {
	var cursor *bbolt.Cursor
	seek := func(key string) (string, V, bool) {
		return t.step(prefix, func() (stored, data []byte) {
			bucket := t.store.bucket(t.name)
			if bucket == nil {
				return nil, nil
			}
			cursor = bucket.Cursor()
			return cursor.Seek([]byte(keyMark + key))
		})
	}
	for key, value, ok := seek(prefix); ok && yield(key, value); {
		if folder, _, nested := strings.Cut(key[len(prefix):], "/"); shallow && nested {
			key, value, ok = seek(prefix + folder + string('/'+1))
		} else {
			key, value, ok = t.step(prefix, cursor.Next)
		}
	}
}

// step keeps a cursor's move inside blame, and the caller's loop body outside it. It ends at a key without the prefix.
func (t Table[V]) step(prefix string, move func() (stored, data []byte)) (key string, value V, ok bool) {
	defer blame()
	stored, data := move()
	if stored == nil {
		return "", value, false
	}
	if key = keyOf(stored); !strings.HasPrefix(key, prefix) {
		checked(t.name, stored, data) // a damaged key must not pass for the end
		return "", value, false
	}
	return key, t.decode(key, stored, data), true
}

func keyOf(stored []byte) string {
	if len(stored) > bbolt.MaxKeySize {
		damaged("a key has %d bytes", len(stored))
	}
	return string(stored[len(keyMark):])
}

func (t Table[V]) decode(key string, stored, data []byte) V {
	value, err := t.codec.Decode(key, checked(t.name, stored, data))
	must(err)
	return value
}

// checked returns a row without its checksum.
func checked(table, stored, data []byte) []byte {
	end := len(data) - checksumSize
	if end < 0 || len(stored) > bbolt.MaxKeySize || binary.BigEndian.Uint32(data[end:]) != checksum(stored, data[:end]) {
		damaged("row %q of %s fails its checksum", keyOf(stored), table)
	}
	return data[:end]
}

func checksum(key, data []byte) uint32 {
	castagnoli := crc32.MakeTable(crc32.Castagnoli)
	return crc32.Update(crc32.Checksum(key, castagnoli), castagnoli, data)
}
