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
	// fill suits rows that mostly arrive in order.
	fill = 0.9
)

// Codec stores a V. Decode gets the row's key and must not keep data.
type Codec[V any] struct {
	Append func(data []byte, value V) []byte
	Decode func(key string, data []byte) (V, error)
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
	stored := []byte(keyMark + key)
	data := t.raw(stored)
	if data == nil {
		return value, false
	}
	return t.decode(key, stored, data), true
}

// Has reports whether there is a row at key.
func (t Table[V]) Has(key string) bool {
	defer blame()
	return t.raw([]byte(keyMark+key)) != nil
}

func (t Table[V]) raw(stored []byte) []byte {
	if bucket := t.store.bucket(t.name); bucket != nil {
		return bucket.Get(stored)
	}
	return nil
}

// Put sets the row at key. Setting it to what it holds is no change.
func (t Table[V]) Put(key string, value V) {
	defer blame()
	stored := []byte(keyMark + key)
	data := t.codec.Append(nil, value)
	data = binary.BigEndian.AppendUint32(data, checksum(stored, data))
	bucket := t.store.ensureBucket(t.name)
	if old := bucket.Get(stored); !bytes.Equal(old, data) {
		bucket.FillPercent = fill
		t.store.notePut(t.name, key, old == nil)
		must(bucket.Put(stored, data))
	}
}

// Delete removes the row at key, if there is one.
func (t Table[V]) Delete(key string) {
	defer blame()
	if stored := []byte(keyMark + key); t.raw(stored) != nil {
		t.store.noteDelete(t.name, key)
		must(t.store.bucket(t.name).Delete(stored))
	}
}

// All yields every row in key order.
func (t Table[V]) All() iter.Seq2[string, V] { return t.Within("") }

// Backward yields every row, the last key first.
func (t Table[V]) Backward() iter.Seq2[string, V] {
	return func(yield func(string, V) bool) {
		var cursor *bbolt.Cursor
		key, value, ok := t.step(func() (stored, data []byte) {
			bucket := t.store.bucket(t.name)
			if bucket == nil {
				return nil, nil
			}
			cursor = bucket.Cursor()
			return cursor.Last()
		})
		for ok && yield(key, value) {
			key, value, ok = t.step(cursor.Prev)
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

// Shallow yields the rows directly in dir and, for each subfolder, its first
// row only. Its cost follows the size of dir, not of the tree beneath.
func (t Table[V]) Shallow(dir string) iter.Seq2[string, V] {
	return func(yield func(string, V) bool) { t.walk(strings.TrimPrefix(dir+"/", "/"), true, yield) }
}

// walk yields the rows whose keys start with prefix.
func (t Table[V]) walk(prefix string, shallow bool, yield func(string, V) bool) {
	var cursor *bbolt.Cursor
	seek := func(key string) (string, V, bool) {
		return t.step(func() (stored, data []byte) {
			bucket := t.store.bucket(t.name)
			if bucket == nil {
				return nil, nil
			}
			cursor = bucket.Cursor()
			return cursor.Seek([]byte(keyMark + key))
		})
	}
	for key, value, ok := seek(prefix); ok && strings.HasPrefix(key, prefix) && yield(key, value); {
		if folder, _, nested := strings.Cut(key[len(prefix):], "/"); shallow && nested {
			key, value, ok = seek(prefix + folder + string('/'+1))
		} else {
			key, value, ok = t.step(cursor.Next)
		}
	}
}

// step keeps a cursor's move inside blame, and the caller's loop body outside it.
func (t Table[V]) step(move func() (stored, data []byte)) (key string, value V, ok bool) {
	defer blame()
	stored, data := move()
	if stored == nil {
		return "", value, false
	}
	key = keyOf(stored)
	return key, t.decode(key, stored, data), true
}

func keyOf(stored []byte) string {
	if len(stored) > bbolt.MaxKeySize {
		damaged("a key has %d bytes", len(stored))
	}
	return string(stored[len(keyMark):])
}

func (t Table[V]) decode(key string, stored, data []byte) V {
	end := len(data) - checksumSize
	if end < 0 || binary.BigEndian.Uint32(data[end:]) != checksum(stored, data[:end]) {
		damaged("row %q of %s fails its checksum", key, t.name)
	}
	value, err := t.codec.Decode(key, data[:end])
	must(err)
	return value
}

func checksum(key, data []byte) uint32 {
	castagnoli := crc32.MakeTable(crc32.Castagnoli)
	return crc32.Update(crc32.Checksum(key, castagnoli), castagnoli, data)
}
