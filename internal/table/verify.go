package table

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"runtime/debug"

	"go.etcd.io/bbolt"
)

// Verify reads every row and page of a file that nobody else has open, and counts the rows.
func Verify(name string) (rows int, err error) {
	defer debug.SetPanicOnFault(debug.SetPanicOnFault(true))
	defer Catch(&err)
	store, err := Open(name, &bbolt.Options{OpenFile: func(name string, flag int, perm fs.FileMode) (*os.File, error) {
		return os.OpenFile(name, flag&^os.O_CREATE, perm)
	}})
	if err != nil {
		return 0, err
	}
	defer store.Close()
	defer blame()
	opaque := Codec[struct{}]{Decode: func(string, []byte) (struct{}, error) { return struct{}{}, nil }}
	must(store.tx.ForEach(func(name []byte, bucket *bbolt.Bucket) error {
		if bucket == nil {
			return errors.New("a table has lost its rows")
		}
		for range New(store, string(name), opaque).All() {
			rows++
		}
		return nil
	}))
	store.checkExtents()
	// Last, since it runs in a goroutine of its own, where a wild page number would end the program.
	var first error
	for flaw := range store.tx.Check() {
		first = cmp.Or(first, flaw)
	}
	must(first)
	return rows, nil
}

// checkExtents comes before bbolt's own check, which would count up to a wild length page by page.
func (s *Store) checkExtents() {
	pages := int(s.tx.Size()) / s.db.Info().PageSize
	for id := 0; id < pages; id++ {
		page, err := s.tx.Page(id)
		must(err)
		if page.Type == "free" {
			continue
		}
		if id += page.OverflowCount; id >= pages {
			must(fmt.Errorf("page %d runs past the end of the file", page.ID))
		}
	}
}
