package store

import (
	"bufio"
	"cmp"
	"io"
	"os"
	"path/filepath"
	"strconv"
	"strings"

	"github.com/klauspost/compress/zlib"

	"github.com/wikisync/wikisync/backends/git/internal/object"
	"github.com/wikisync/wikisync/backends/git/internal/pack"
)

func loosePath(dir string, id object.ID) string {
	name := id.String()
	return filepath.Join(dir, name[:2], name[2:])
}

// looseReader reuses its buffers from one object to the next. For a page, go-git's
// objfile takes twice as long to read, and three times as long to write.
type looseReader struct {
	zlib          pack.Inflater
	packed, plain bufio.Reader
}

// open leaves l.plain at the content. The caller closes the file.
func (l *looseReader) open(path string, typ object.Type) (*os.File, int64, error) {
	file, err := os.Open(path)
	if err != nil {
		return nil, 0, err
	}
	l.packed.Reset(file)
	if stream, err := l.zlib.Open(&l.packed); err == nil {
		l.plain.Reset(stream)
		header, _ := l.plain.ReadSlice(0)
		if size, err := strconv.ParseUint(strings.TrimSuffix(strings.TrimPrefix(string(header), typ.String()+" "), "\x00"), 10, 63); err == nil {
			return file, int64(size), nil
		}
	}
	file.Close()
	return nil, 0, object.ErrMissing
}

func (l *looseReader) read(path string, typ object.Type, id object.ID, limit int64) ([]byte, error) {
	file, size, err := l.open(path, typ)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	if size > min(limit, pack.MaxInMemory) {
		return nil, pack.TooLarge(object.Ref{Type: typ, ID: id}, size, func(sink pack.Sink) error { return l.send(path, typ, sink) })
	}
	data := make([]byte, size)
	if _, err := io.ReadFull(&l.plain, data); err != nil || object.Hash(typ, data) != id {
		return nil, object.ErrMissing
	}
	return data, nil
}

func (l *looseReader) send(path string, typ object.Type, sink pack.Sink) error {
	file, size, err := l.open(path, typ)
	if err != nil {
		return err
	}
	defer file.Close()
	_, err = io.CopyN(sink(typ, size), &l.plain, size)
	return err
}

// writeLoose leaves the object, unflushed, in an open temporary file.
func writeLoose(dir string, z *zlib.Writer, src object.Source, ref object.Ref) (*os.File, error) {
	file, err := os.CreateTemp(dir, "tmp_obj_")
	if err != nil {
		return nil, err
	}
	out := bufio.NewWriter(file)
	z.Reset(out)
	err = pack.Stream(src, ref, func(typ object.Type, size int64) io.Writer {
		_, _ = z.Write(object.Header(typ, size)) // z keeps its first error
		return z
	})
	return file, cmp.Or(err, z.Close(), out.Flush())
}
