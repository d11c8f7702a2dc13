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

// looseReader reuses its buffers from one object to the next.
type looseReader struct {
	zlib          pack.Inflater
	packed, plain bufio.Reader
}

func (l *looseReader) read(path string, typ object.Type, id object.ID, limit int64) ([]byte, error) {
	file, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	l.packed.Reset(file)
	stream, err := l.zlib.Open(&l.packed)
	if err != nil {
		return nil, object.ErrMissing
	}
	l.plain.Reset(stream)
	header, _ := l.plain.ReadSlice(0)
	size, err := strconv.ParseUint(strings.TrimSuffix(strings.TrimPrefix(string(header), typ.String()+" "), "\x00"), 10, 63)
	if err != nil {
		return nil, object.ErrMissing
	}
	if int64(size) > min(limit, pack.MaxInMemory) {
		return nil, object.ErrTooLarge
	}
	data := make([]byte, size)
	if _, err := io.ReadFull(&l.plain, data); err != nil || object.Hash(typ, data) != id {
		return nil, object.ErrMissing
	}
	return data, nil
}

// writeLoose leaves the object, unflushed, in an open temporary file.
func writeLoose(dir string, z *zlib.Writer, typ object.Type, data []byte) (*os.File, error) {
	file, err := os.CreateTemp(dir, "tmp_obj_")
	if err != nil {
		return nil, err
	}
	out := bufio.NewWriter(file)
	z.Reset(out)
	_, headerErr := z.Write(object.Header(typ, int64(len(data))))
	_, dataErr := z.Write(data)
	return file, cmp.Or(headerErr, dataErr, z.Close(), out.Flush())
}
