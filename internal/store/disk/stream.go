package disk

import (
	"bufio"
	"bytes"
	"cmp"
	"io"
	"os"
)

const writeBuffer = 64 << 10

// Only the real Disk streams. A wrapper sees a Read or a Create, so its faults and crashes reach large files too.

// OpenFile opens a regular file. A Read of it fails with ErrBusy at the end, unless the Info has stayed true.
func OpenFile(files Disk, name string, limit int64) (io.ReadCloser, Info, error) {
	d, isReal := files.(rooted)
	if !isReal {
		content, info, err := files.Read(name, limit)
		return io.NopCloser(bytes.NewReader(content)), info, err
	}
	info, err := d.Lstat(name)
	switch {
	case err != nil:
		return nil, info, err
	case info.Kind != File:
		return nil, info, errNotAFile
	case info.Stamp.Size > limit:
		return nil, info, ErrTooLarge
	}
	file, err := d.root.OpenFile(name, os.O_RDONLY|openNonblocking, 0)
	if err != nil {
		return nil, info, err
	}
	return &steadyFile{file, info.Stamp, info.Stamp.Size}, info, nil
}

type steadyFile struct {
	file  *os.File
	stamp Stamp
	left  int64
}

func (f *steadyFile) Close() error { return f.file.Close() }

func (f *steadyFile) Read(p []byte) (int, error) {
	if f.left > 0 {
		n, err := f.file.Read(p[:min(int64(len(p)), f.left)])
		if f.left -= int64(n); err == io.EOF {
			err = ErrBusy
		}
		return n, err
	}
	// An equal stamp also proves that what was opened is not a link put there since.
	after, err := f.file.Stat()
	if err == nil && describe(after).Stamp != f.stamp {
		err = ErrBusy
	}
	return 0, cmp.Or(err, io.EOF)
}

// CreateFrom is Create for a regular file whose content fill writes.
func CreateFrom(files Disk, name string, attrs Attrs, fill func(io.Writer) error) error {
	d, isReal := files.(rooted)
	if !isReal {
		var content bytes.Buffer
		if err := fill(&content); err != nil {
			return err
		}
		return files.Create(name, content.Bytes(), attrs)
	}
	file, err := d.createFile(name, attrs)
	if err != nil {
		return err
	}
	buffered := bufio.NewWriterSize(struct{ io.Writer }{file}, writeBuffer)
	if err = fill(buffered); err == nil {
		err = buffered.Flush()
	}
	if err = cmp.Or(err, file.Close()); err != nil {
		_ = d.root.Remove(name)
	}
	return err
}

func (d rooted) createFile(name string, attrs Attrs) (*os.File, error) {
	perm := os.FileMode(0o666)
	if attrs.Executable {
		perm = 0o777
	}
	file, err := d.root.OpenFile(name, os.O_WRONLY|os.O_CREATE|os.O_EXCL, perm)
	if like := attrs.Like; err == nil && like != nil && like.Kind == File {
		// Both are refused on file systems without owners or modes, harmlessly.
		_ = file.Chown(int(like.UID), int(like.GID))
		_ = file.Chmod(withExecutable(like.Perm, attrs.Executable))
	}
	return file, err
}
