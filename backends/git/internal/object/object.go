// Package object holds Git's object formats and the walks over them.
package object

import (
	"crypto/sha1"
	"encoding/hex"
	"errors"
	"io"
	"math"
	"strconv"
	"strings"

	"github.com/go-git/go-git/v5/plumbing"
)

// ID names an object. The zero ID stands for no commit, and for an empty tree.
type ID = plumbing.Hash

// Type is the kind of an object.
type Type = plumbing.ObjectType

// The types that a bundle is made of.
const (
	CommitType = plumbing.CommitObject
	TreeType   = plumbing.TreeObject
	BlobType   = plumbing.BlobObject
)

// NoLimit lets Source.Get return an object of any size.
const NoLimit = math.MaxInt64

var (
	// ErrMissing means that there is no sound copy of an object at hand.
	ErrMissing = errors.New("a Git object is missing")
	// ErrTooLarge means that an object is over the limit asked for.
	ErrTooLarge = errors.New("a Git object is too large")
	// ErrMalformed means that an object has the right hash but breaks its format.
	ErrMalformed = errors.New("a Git object is malformed")
)

// Source gives the verified content of objects, which the caller then owns.
type Source interface {
	Get(typ Type, id ID, limit int64) ([]byte, error)
}

// Header returns what precedes an object's content when it is hashed or stored loose.
func Header(typ Type, size int64) []byte {
	header := append(append(make([]byte, 0, 32), typ.String()...), ' ')
	return append(strconv.AppendInt(header, size, 10), 0)
}

// Hash returns the ID of an object.
func Hash(typ Type, data []byte) (id ID) {
	sum := sha1.New()
	sum.Write(Header(typ, int64(len(data))))
	sum.Write(data)
	sum.Sum(id[:0])
	return id
}

// HashBlob returns the ID of the size bytes that content writes.
func HashBlob(size int64, content func(io.Writer) error) (id ID, err error) {
	sum := sha1.New()
	sum.Write(Header(BlobType, size))
	err = content(sum)
	sum.Sum(id[:0])
	return id, err
}

// ParseID reads forty hexadecimal digits.
func ParseID(text string) (id ID, ok bool) {
	if len(text) != hex.EncodedLen(len(id)) {
		return id, false
	}
	_, err := hex.Decode(id[:], []byte(text))
	return id, err == nil
}

// ParseIDs returns the words of a text that are IDs.
func ParseIDs(text string) (ids []ID) {
	for word := range strings.FieldsSeq(text) {
		if id, ok := ParseID(word); ok {
			ids = append(ids, id)
		}
	}
	return ids
}
