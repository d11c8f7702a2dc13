// Package table gives typed, checksummed tables over bbolt.
//
// A damaged row must never read as an absent one, so no table call returns an
// error: it panics with Damage, which Catch turns back into an error at the top
// of the run.
package table

import (
	"bytes"
	"errors"
	"fmt"
	"os"
	"runtime"
	"strconv"
	"strings"
	"time"

	"go.etcd.io/bbolt"
	bolterrors "go.etcd.io/bbolt/errors"
)

const (
	// PageSize holds several wiki pages, so that little of it is wasted.
	PageSize = 16 << 10
	// mappedSize is address space only. Outgrowing a mapping makes bbolt copy every changed row.
	mappedSize = 1 << 30
	growthStep = 256 << 10
	// releaseFrom is the size below which a file's pages cost less to keep than to fault in again.
	releaseFrom = 1 << 20
	// releaseEvery is the rows after which the pages that have been read are given back.
	releaseEvery = 24_000
	// lockWait covers only a stray reader: the bundle's lock is already held.
	lockWait = 10 * time.Second
)

// ErrBusy means that another process has the file open.
var ErrBusy = bolterrors.ErrTimeout

// Damage means that the file cannot be trusted.
type Damage struct{ Cause error }

func (d Damage) Error() string { return "the ledger is damaged: " + d.Cause.Error() }

// Catch, deferred, stores a Damage panic in *err and lets any other go on.
func Catch(err *error) {
	switch cause := recover().(type) {
	case nil:
	case Damage:
		*err = cause
	default:
		panic(cause)
	}
}

// blame, deferred around a call into bbolt, labels its panics: they are how it
// reports a bad page. A fault from a truncated mapping arrives the same way.
func blame() {
	switch cause := recover().(type) {
	case nil:
	case Damage:
		panic(cause)
	default:
		damaged("%v", cause)
	}
}

func damaged(format string, args ...any) { panic(Damage{fmt.Errorf(format, args...)}) }

func must(err error) {
	if err != nil {
		panic(Damage{err})
	}
}

// Store is a file of tables with one write transaction always open.
type Store struct {
	db    *bbolt.DB
	file  *os.File
	tx    *bbolt.Tx
	dirty bool
	// handles holds the tables that this transaction has looked for.
	handles map[string]*handle
	// scratch is where a row is encoded, and uncommitted the memory that the rows put since the last Commit take.
	scratch     [512]byte
	uncommitted int
	// reads counts the rows read since the file's pages were last given back.
	reads int
	// added holds the rows that are new, for as long as those are the only changes. One
	// that is deleted again, as a path is that was looked at and is settled, calls for no commit.
	added map[rowName]bool
	// failed is the error of a Commit. Its changes are gone, so what later
	// changes assume may be false, and none is written.
	failed error
}

type rowName struct{ table, key string }

// maxAdded bounds Store.added.
const maxAdded = 1000

func (s *Store) notePut(table []byte, key string, isNew bool) {
	if s.dirty {
		return
	}
	row := rowName{string(table), key}
	if s.dirty = !isNew && !s.added[row] || len(s.added) >= maxAdded; s.added == nil {
		s.added = map[rowName]bool{}
	}
	s.added[row] = true
}

func (s *Store) noteDelete(table []byte, key string) {
	if row := (rowName{string(table), key}); !s.dirty {
		s.dirty = !s.added[row]
		delete(s.added, row)
	}
}

// handle is a table during one transaction.
type handle struct {
	// bucket is nil if the table has never had a row.
	bucket *bbolt.Bucket
	// stored is the key that was last used, and data its row, if any: a run asks about one path many times in a row.
	stored, data []byte
}

func (s *Store) handle(name []byte) *handle {
	h := s.handles[string(name)]
	if h == nil {
		h = &handle{bucket: s.tx.Bucket(name)}
		s.handles[string(name)] = h
	}
	return h
}

func (s *Store) bucket(name []byte) *bbolt.Bucket { return s.handle(name).bucket }

// at returns the table's handle, set to the row at key.
func (s *Store) at(name []byte, key string) *handle {
	h := s.handle(name)
	if len(h.stored) > 0 && string(h.stored[len(keyMark):]) == key {
		return h
	}
	s.noteRead()
	stored := append(append(h.stored[:0], keyMark...), key...)
	if h.stored, h.data = nil, nil; h.bucket != nil { // so that a lookup which panics is not remembered as a miss
		h.data = h.bucket.Get(stored)
	}
	h.stored = stored
	return h
}

// Open reads the tables in file, which may be empty. The caller still closes file, since bbolt does not if it panics.
func Open(file *os.File) (*Store, error) {
	defer blame()
	options := &bbolt.Options{
		PageSize: PageSize, Timeout: lockWait, FreelistType: bbolt.FreelistMapType, NoStatistics: true,
		OpenFile: func(string, int, os.FileMode) (*os.File, error) { return file, nil },
	}
	if strconv.IntSize == 64 && runtime.GOOS != "windows" { // there the file would grow to match
		options.InitialMmapSize = mappedSize
	}
	db, err := bbolt.Open(file.Name(), 0, options)
	if err != nil {
		return nil, err
	}
	db.AllocSize = growthStep
	store := &Store{db: db, file: file, handles: map[string]*handle{}}
	if store.tx, err = db.Begin(true); err != nil {
		return nil, errors.Join(err, db.Close())
	}
	if stat, err := file.Stat(); err == nil && stat.Size() < store.tx.Size() {
		store.Close()
		return nil, errors.New("the file is cut short")
	}
	return store, nil
}

// Commit makes the changes durable and starts the next transaction.
func (s *Store) Commit() error {
	defer blame()
	if !s.Dirty() || s.failed != nil {
		return s.failed
	}
	clear(s.handles)
	s.failed, s.dirty, s.added, s.uncommitted = s.tx.Commit(), false, nil, 0
	tx, err := s.db.Begin(true)
	if err != nil {
		return errors.Join(s.failed, err)
	}
	s.tx = tx
	s.release()
	return s.failed
}

func (s *Store) noteRead() {
	if s.reads++; s.reads >= releaseEvery {
		s.release()
	}
}

func (s *Store) release() {
	if s.reads = 0; s.tx.Size() >= releaseFrom {
		s.releasePages()
	}
}

// Dirty reports whether Commit has anything to write.
func (s *Store) Dirty() bool { return s.dirty || len(s.added) > 0 }

// Uncommitted is about the bytes of memory that Commit would free.
func (s *Store) Uncommitted() int { return s.uncommitted }

// Generation is the number of the open transaction.
func (s *Store) Generation() int { return s.tx.ID() }

// Drop removes the tables whose names start with prefix.
func (s *Store) Drop(prefix string) {
	defer blame()
	var names [][]byte
	must(s.tx.ForEach(func(name []byte, _ *bbolt.Bucket) error {
		if strings.HasPrefix(string(name), prefix) {
			names = append(names, bytes.Clone(name))
		}
		return nil
	}))
	clear(s.handles)
	for _, name := range names {
		must(s.tx.DeleteBucket(name))
		s.dirty = true
	}
}

// Close drops what was not committed.
func (s *Store) Close() {
	defer blame()
	_ = s.tx.Rollback()
	_ = s.db.Close()
}
