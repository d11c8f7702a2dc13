package bare

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"syscall"

	"github.com/wikisync/wikisync/backends/git/internal/store"
)

const tempPrefix = "tmp_wikisync_"

// absent also covers a path that runs through a file, or names a folder, as refs may.
func absent(err error) bool {
	return errors.Is(err, fs.ErrNotExist) || errors.Is(err, syscall.ENOTDIR) || errors.Is(err, syscall.EISDIR)
}

// readFile takes an absent file for an empty one.
func readFile(path string) (string, error) {
	data, err := os.ReadFile(path)
	if absent(err) {
		return "", nil
	}
	return string(data), err
}

// readDir takes an absent folder for an empty one.
func readDir(path string) ([]fs.DirEntry, error) {
	entries, err := os.ReadDir(path)
	if absent(err) {
		return nil, nil
	}
	return entries, err
}

// fill writes a new file durably and closes it. It leaves nothing if it fails.
func fill(file *os.File, data []byte, mode fs.FileMode) error {
	_, err := file.Write(data)
	if err == nil {
		_ = file.Chmod(mode) // some file systems have no modes
		err = file.Sync()
	}
	if err = errors.Join(err, file.Close()); err != nil {
		_ = os.Remove(file.Name())
	}
	return err
}

func createFile(path string, data []byte, mode fs.FileMode) error {
	file, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_EXCL, mode)
	if err != nil {
		return err
	}
	return fill(file, data, mode)
}

func replaceFile(path string, data []byte, mode fs.FileMode) error {
	file, err := os.CreateTemp(filepath.Dir(path), tempPrefix)
	if err != nil {
		return err
	}
	if err := fill(file, data, mode); err != nil {
		return err
	}
	if err = os.Rename(file.Name(), path); err != nil {
		_ = os.Remove(file.Name())
	}
	return err
}

// makeDirs durably creates a folder inside the repository, and those above it.
func (r *Repository) makeDirs(path string) error {
	err := os.Mkdir(path, r.mode)
	if errors.Is(err, fs.ErrNotExist) && len(filepath.Dir(path)) > len(r.dir) {
		if err = r.makeDirs(filepath.Dir(path)); err == nil {
			err = os.Mkdir(path, r.mode)
		}
	}
	if errors.Is(err, fs.ErrExist) {
		return nil
	}
	if err != nil {
		return err
	}
	_ = os.Chmod(path, r.mode) // as in fill
	store.FlushDirs(filepath.Dir(path))
	return nil
}
