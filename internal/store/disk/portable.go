//go:build !linux && !darwin

package disk

import (
	"cmp"
	"errors"
	"io/fs"
	"os"
	"path"
	"runtime"
)

// KeepsModes reports whether this system has links and an executable bit.
const KeepsModes = runtime.GOOS != "windows"

const (
	openNonblocking = 0
	// Windows flushes only through a handle that can write.
	openToFlush = os.O_RDWR
)

func addSystemInfo(info *Info, _ fs.FileInfo) { info.UID, info.GID = ^uint32(0), ^uint32(0) }

func (d rooted) List(dir string) ([]Info, error) {
	entries, err := fs.ReadDir(d.root.FS(), cmp.Or(dir, "."))
	if err != nil {
		return nil, err
	}
	infos := make([]Info, 0, len(entries))
	for _, entry := range entries {
		info, err := d.Lstat(path.Join(dir, entry.Name()))
		if !errors.Is(err, fs.ErrNotExist) {
			info.Name, info.Err = entry.Name(), err
			infos = append(infos, info)
		}
	}
	return infos, nil
}

func (rooted) createInBatch(string, []byte, fs.FileMode) (bool, error) { return false, nil }

func (rooted) renameAtomically(string, string, bool) error { return errors.ErrUnsupported }

func (rooted) flushAll() error { return errors.ErrUnsupported }

func (rooted) HasWriter(string) bool { return false }

func isUnsupported(err error) bool { return errors.Is(err, errors.ErrUnsupported) }

func cannotFlush(info Info, err error) bool {
	return info.Kind == Dir || errors.Is(err, fs.ErrPermission)
}
