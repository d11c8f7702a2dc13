package clone

import (
	"bufio"
	"bytes"
	"encoding/binary"
	"errors"
	"io"
	"os"

	"github.com/go-git/go-git/v5/plumbing/filemode"

	"github.com/wikisync/wikisync/backends/git/internal/object"
	"github.com/wikisync/wikisync/backends/git/internal/pack"
)

// The layout of Git's index, versions 2 to 4. It is handled as bytes so that
// whatever wikisync does not change stays exactly as git wrote it.
const (
	indexFile      = "index"
	indexSignature = "DIRC"
	indexHeader    = 12
	checksumSize   = 20

	mtimeAt, modeAt, sizeAt, idAt, flagsAt, fixedSize = 8, 24, 36, 40, 60, 62

	// In the first byte of the flags, and of the extended flags after them.
	assumedBit, extendedBit, stageBits = 0x80, 0x40, 0x30
	intentBit                          = 0x20

	maxNameField = 0xfff
)

var errIndex = errors.New("the clone's index is damaged, or in a format that wikisync does not know")

// indexEntry is valid until the next is read.
type indexEntry struct {
	head []byte // everything before the name
	name []byte
}

func (e indexEntry) field(at int) uint32 { return binary.BigEndian.Uint32(e.head[at:]) }

// content is what is staged, which for a file only intended to be added is nothing.
func (e indexEntry) content() content {
	if len(e.head) > fixedSize && e.head[fixedSize]&intentBit != 0 {
		return content{}
	}
	return content{object.ID(e.head[idAt:flagsAt]), filemode.FileMode(e.field(modeAt))}
}

type indexReader struct {
	in            *bufio.Reader
	version, left uint32
	entry         indexEntry
	err           error
}

func newIndexReader(r io.Reader) *indexReader {
	x := &indexReader{in: bufio.NewReaderSize(r, 64<<10), err: errIndex}
	x.entry.head = make([]byte, fixedSize+2)
	if head, _ := x.in.Peek(indexHeader); len(head) == indexHeader && bytes.HasPrefix(head, []byte(indexSignature)) {
		x.version, x.left = binary.BigEndian.Uint32(head[4:]), binary.BigEndian.Uint32(head[8:])
	}
	if x.version >= 2 && x.version <= 4 {
		_, x.err = x.in.Discard(indexHeader)
	}
	return x
}

func (x *indexReader) next() bool {
	if x.err != nil || x.left == 0 {
		return false
	}
	if x.left--; x.read() != nil {
		x.err = errIndex
	}
	return x.err == nil
}

func (x *indexReader) read() error {
	e := &x.entry
	e.head = e.head[:fixedSize]
	if _, err := io.ReadFull(x.in, e.head); err != nil {
		return err
	}
	if e.head[flagsAt]&extendedBit != 0 {
		e.head = e.head[:fixedSize+2]
		if _, err := io.ReadFull(x.in, e.head[fixedSize:]); err != nil {
			return err
		}
	}
	shared := int64(0)
	if x.version == 4 {
		cut, err := pack.ReadOffset(x.in)
		if shared = int64(len(e.name)) - cut; err != nil || shared < 0 {
			return errIndex
		}
	}
	rest, err := x.in.ReadSlice(0)
	if err != nil {
		return err
	}
	if e.name = append(e.name[:shared], rest[:len(rest)-1]...); x.version != 4 {
		_, err = x.in.Discard(padding(*e) - 1)
	}
	return err
}

// padding counts the NULs after a name, before version 4.
func padding(e indexEntry) int { return 8 - (len(e.head)+len(e.name))%8 }

func firstUnmerged(path string) (string, error) {
	file, err := os.Open(path)
	if err != nil {
		return "", err
	}
	defer file.Close()
	x := newIndexReader(file)
	for x.next() {
		if x.entry.head[flagsAt]&stageBits != 0 {
			return string(x.entry.name), nil
		}
	}
	return "", x.err
}

type indexWriter struct {
	data           []byte
	version, count uint32
	previous       []byte
}

func (w *indexWriter) add(e indexEntry) {
	w.count++
	w.data = append(w.data, e.head...)
	if w.version != 4 {
		w.data = append(append(w.data, e.name...), make([]byte, padding(e))...)
		return
	}
	shared := 0
	for shared < min(len(e.name), len(w.previous)) && e.name[shared] == w.previous[shared] {
		shared++
	}
	w.data = appendOffset(w.data, len(w.previous)-shared, 0)
	w.data = append(append(w.data, e.name[shared:]...), 0)
	w.previous = append(w.previous[:0], e.name...)
}

// appendOffset is the reverse of pack.ReadOffset.
func appendOffset(data []byte, n int, more byte) []byte {
	if n >= 0x80 {
		data = appendOffset(data, n>>7-1, 0x80)
	}
	return append(data, byte(n&0x7f)|more)
}
