package disk

import (
	"cmp"
	"errors"
	"io"
	"io/fs"
	"os"
	"path/filepath"

	"github.com/sourcegraph/conc/pool"
)

const (
	readAttempts = 4
	flushWorkers = 8
	// flushAllFrom is where one flush of the whole file system beats one per name.
	flushAllFrom = 48
)

// rooted is the real Disk.
type rooted struct {
	root *os.Root
	*batchFolders
}

func (d rooted) Root() *os.Root { return d.root }

func (d rooted) Close() error { return d.root.Close() }

func (d rooted) Mkdir(name string) error { return d.root.Mkdir(name, 0o777) }

func (d rooted) Resolves(name string) bool {
	_, err := d.root.Stat(name)
	return err == nil
}

func (d rooted) Lstat(name string) (Info, error) {
	root, name := d.locate(name)
	stat, err := root.Lstat(cmp.Or(name, "."))
	if err != nil {
		return Info{}, err
	}
	return describe(stat), nil
}

func describe(stat fs.FileInfo) Info {
	info := Info{
		Name: stat.Name(), Perm: stat.Mode().Perm(), Kind: Special,
		Stamp: Stamp{Size: stat.Size(), Mtime: stat.ModTime().UnixNano()},
	}
	switch stat.Mode().Type() {
	case 0:
		info.Kind = File
	case fs.ModeDir:
		info.Kind = Dir
	case fs.ModeSymlink:
		info.Kind = Link
	}
	addSystemInfo(&info, stat)
	return info
}

func (d rooted) Read(name string, limit int64) (content []byte, info Info, err error) {
	for range readAttempts {
		if content, info, err = d.readOnce(name, limit); !errors.Is(err, ErrBusy) {
			break
		}
	}
	return content, info, err
}

func (d rooted) readOnce(name string, limit int64) ([]byte, Info, error) {
	info, err := d.Lstat(name)
	switch {
	case err != nil:
		return nil, info, err
	case info.Kind == Link:
		target, err := d.root.Readlink(name)
		return []byte(filepath.ToSlash(target)), info, err
	case info.Kind != File:
		return nil, info, errNotAFile
	case info.Stamp.Size > limit:
		return nil, info, ErrTooLarge
	}
	root, base := d.locate(name)
	file, err := root.OpenFile(base, os.O_RDONLY|openNonblocking, 0)
	if err != nil {
		return nil, info, err
	}
	defer file.Close()
	content := make([]byte, info.Stamp.Size)
	if _, err := io.ReadFull(file, content); errors.Is(err, io.EOF) || errors.Is(err, io.ErrUnexpectedEOF) {
		return nil, info, ErrBusy
	} else if err != nil {
		return nil, info, err
	}
	// An equal stamp also proves that what was opened is not a link put there since.
	after, err := file.Stat()
	if err == nil && describe(after).Stamp != info.Stamp {
		err = ErrBusy
	}
	return content, info, err
}

func (d rooted) Create(name string, content []byte, attrs Attrs) error {
	if attrs.Link {
		return d.root.Symlink(filepath.FromSlash(string(content)), name)
	}
	perm := fs.FileMode(0o666)
	if attrs.Executable {
		perm = 0o777
	}
	if attrs.Like == nil {
		if done, err := d.createInBatch(name, content, perm); done {
			return err
		}
	}
	root, base := d.locate(name)
	file, err := root.OpenFile(base, os.O_WRONLY|os.O_CREATE|os.O_EXCL|openNonblocking, perm)
	if err != nil {
		return err
	}
	if like := attrs.Like; like != nil && like.Kind == File {
		// Both are refused on file systems without owners or modes, harmlessly.
		_ = file.Chown(int(like.UID), int(like.GID))
		_ = file.Chmod(withExecutable(like.Perm, attrs.Executable))
	}
	_, err = file.Write(content)
	if err = cmp.Or(err, file.Close()); err != nil {
		_ = d.root.Remove(name)
	}
	return err
}

func withExecutable(perm fs.FileMode, executable bool) fs.FileMode {
	switch {
	case executable == (perm&0o100 != 0):
		return perm
	case executable:
		return perm | perm&0o444>>2
	}
	return perm &^ 0o111
}

func (d rooted) Move(from, to string) error {
	if err := d.renameAtomically(from, to, false); !errors.Is(err, errors.ErrUnsupported) {
		return err
	}
	// Without kernel support a file created between this look and the rename is lost.
	if _, err := d.root.Lstat(to); !errors.Is(err, fs.ErrNotExist) {
		return cmp.Or(err, fs.ErrExist)
	}
	return d.root.Rename(from, to)
}

func (d rooted) Swap(from, to string) error {
	if err := d.renameAtomically(from, to, true); !errors.Is(err, errors.ErrUnsupported) {
		return err
	}
	// Without kernel support a hard link keeps the displaced file, and only a
	// save by rename between the link and our own rename is lost.
	kept := from + ".old"
	linked := d.root.Link(to, kept) == nil
	if err := d.root.Rename(from, to); err != nil {
		return err
	}
	if linked {
		_ = d.root.Rename(kept, from) // the swap has happened, whatever becomes of the old file
	}
	return nil
}

func (d rooted) Flush(names []string) error {
	if len(names) >= flushAllFrom {
		if err := d.flushAll(); !errors.Is(err, errors.ErrUnsupported) {
			return err
		}
	}
	flushes := pool.New().WithErrors().WithFirstError().WithMaxGoroutines(flushWorkers)
	for _, name := range names {
		flushes.Go(func() error { return d.flushOne(cmp.Or(name, ".")) })
	}
	return flushes.Wait()
}

func (d rooted) flushOne(name string) error {
	file, err := d.root.OpenFile(name, openToFlush, 0)
	if err != nil {
		// A name that is gone, or is a link, has no content of ours left to flush.
		if info, statErr := d.Lstat(name); statErr != nil || info.Kind == Link || cannotFlush(info, err) {
			err = nil
		}
		return err
	}
	defer file.Close()
	if err := file.Sync(); err != nil && !isUnsupported(err) {
		return err
	}
	return nil
}
