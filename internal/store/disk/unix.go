//go:build linux || darwin

package disk

import (
	"cmp"
	"errors"
	"io"
	"io/fs"
	"os"
	"path"
	"slices"
	"syscall"

	"golang.org/x/sys/unix"
)

// KeepsModes reports whether this system has links and an executable bit.
const KeepsModes = true

const (
	// openNonblocking keeps a FIFO put in a file's place from hanging the open.
	openNonblocking = unix.O_NONBLOCK
	openToFlush     = os.O_RDONLY | openNonblocking
)

func addSystemInfo(info *Info, stat fs.FileInfo) {
	if sys, ok := stat.Sys().(*syscall.Stat_t); ok {
		info.Stamp.Ctime, info.Stamp.Inode = changeTime(sys), sys.Ino
		info.UID, info.GID = sys.Uid, sys.Gid
	}
}

func (d rooted) openDir(dir string) (*os.File, error) {
	return d.root.OpenFile(cmp.Or(dir, "."), os.O_RDONLY|unix.O_DIRECTORY|openNonblocking, 0)
}

// List stats through the open folder, which is most of the cost of an idle run.
func (d rooted) List(dir string) ([]Info, error) {
	folder, err := d.openDir(dir)
	if err != nil {
		return nil, err
	}
	defer folder.Close()
	names, err := folder.Readdirnames(-1)
	if err != nil {
		return nil, err
	}
	// Files that were made in order lie in order in the kernel's memory, and the scan needs them sorted anyway.
	slices.Sort(names)
	fd := int(folder.Fd())
	infos := make([]Info, 0, len(names))
	for _, name := range names {
		var stat unix.Stat_t
		var err error = unix.EINTR
		for errors.Is(err, unix.EINTR) {
			err = unix.Fstatat(fd, name, &stat, unix.AT_SYMLINK_NOFOLLOW)
		}
		if errors.Is(err, fs.ErrNotExist) {
			continue
		}
		infos = append(infos, Info{
			Name: name, Err: err, Kind: kindOf(&stat), Perm: fs.FileMode(stat.Mode).Perm(), UID: stat.Uid, GID: stat.Gid,
			Stamp: Stamp{Size: stat.Size, Mtime: stat.Mtim.Nano(), Ctime: stat.Ctim.Nano(), Inode: stat.Ino},
		})
	}
	return infos, nil
}

func kindOf(stat *unix.Stat_t) Kind {
	switch stat.Mode & unix.S_IFMT {
	case unix.S_IFREG:
		return File
	case unix.S_IFDIR:
		return Dir
	case unix.S_IFLNK:
		return Link
	}
	return Special
}

// createInBatch makes a file in a folder that is kept open, without an os.File, which offers each to the poller.
func (d rooted) createInBatch(name string, content []byte, perm fs.FileMode) (done bool, err error) {
	dir, kept := keepOpen(d.batchFolders, &d.files, path.Dir(name), d.openDir)
	if !kept {
		return false, nil
	}
	dirFD, base := int(dir.Fd()), path.Base(name)
	fd, err := unix.Openat(dirFD, base, unix.O_WRONLY|unix.O_CREAT|unix.O_EXCL|unix.O_CLOEXEC, uint32(perm))
	if err != nil {
		return false, err // the usual way tries again, and words the error
	}
	for len(content) > 0 && (err == nil || errors.Is(err, unix.EINTR)) {
		var n int
		if n, err = unix.Write(fd, content); n == 0 && err == nil {
			err = io.ErrShortWrite
		}
		content = content[max(n, 0):]
	}
	if err = cmp.Or(err, unix.Close(fd)); err != nil {
		_ = unix.Unlinkat(dirFD, base, 0)
		return true, &fs.PathError{Op: "write", Path: name, Err: err}
	}
	return true, nil
}

// renameAtomically exchanges two names, or renames without replacing.
func (d rooted) renameAtomically(from, to string, exchange bool) error {
	var dirs [2]int
	for i, name := range [...]string{from, to} {
		dir, kept := keepOpen(d.batchFolders, &d.files, path.Dir(name), d.openDir)
		if !kept {
			var err error
			if dir, err = d.openDir(path.Dir(name)); err != nil {
				return err
			}
			defer dir.Close()
		}
		dirs[i] = int(dir.Fd())
	}
	var err error = unix.EINTR
	for errors.Is(err, unix.EINTR) {
		err = renameAt(dirs[0], path.Base(from), dirs[1], path.Base(to), exchange)
	}
	switch {
	case err == nil:
		return nil
	case isUnsupported(err):
		return errors.ErrUnsupported
	}
	return &os.LinkError{Op: "rename", Old: from, New: to, Err: err}
}

func isUnsupported(err error) bool {
	return errors.Is(err, errors.ErrUnsupported) || errors.Is(err, unix.EINVAL)
}

func cannotFlush(_ Info, err error) bool { return errors.Is(err, fs.ErrPermission) }
