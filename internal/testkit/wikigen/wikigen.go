// Package wikigen writes an OKF bundle of any size for benchmarks. The same
// arguments give the same bytes on every machine.
package wikigen

import (
	"bytes"
	"cmp"
	"fmt"
	"os"
	"path/filepath"
)

const defaultPerFolder = 50

// Layout shapes a bundle. Its zero value is the one that Write and Path use.
type Layout struct {
	// PerFolder is the number of concepts in a folder; 0 means 50.
	PerFolder int
}

// Write fills dir with concepts, an index in each folder and a root log.
func Write(dir string, concepts int) error { return Layout{}.Write(dir, concepts) }

// Path returns the bundle path of concept i, counting from 0.
func Path(i int) string { return Layout{}.Path(i) }

// Path returns the bundle path of concept i, counting from 0.
func (l Layout) Path(i int) string { return l.folder(i) + "/" + fileName(i) }

// Write fills dir with concepts, an index in each folder and a root log.
func (l Layout) Write(dir string, concepts int) error {
	if concepts < 1 || l.PerFolder < 0 {
		return fmt.Errorf("cannot generate %d concepts, %d to a folder", concepts, l.PerFolder)
	}
	index := bytes.NewBufferString("# Subdirectories\n\n")
	log := bytes.NewBufferString("# Log\n\n## 2026-01-01\n\n")
	for first := 0; first < concepts; first += l.perFolder() {
		if err := l.writeFolder(dir, first, concepts); err != nil {
			return err
		}
		folder := l.folder(first)
		fmt.Fprintf(index, "* [%s](%[1]s/index.md) - Concepts from number %d on.\n", folder, first)
		fmt.Fprintf(log, "* **Creation**: Added [%s](%[1]s/index.md).\n", folder)
	}
	if err := writeFile(dir, "log.md", log.Bytes()); err != nil {
		return err
	}
	return writeFile(dir, "index.md", index.Bytes())
}

func (l Layout) writeFolder(dir string, first, concepts int) error {
	if err := os.MkdirAll(filepath.Join(dir, l.folder(first)), 0o755); err != nil {
		return err
	}
	index := bytes.NewBufferString("# " + conceptType + "\n\n")
	for i := first; i < min(first+l.perFolder(), concepts); i++ {
		if err := writeFile(dir, l.Path(i), l.page(i, concepts)); err != nil {
			return err
		}
		fmt.Fprintf(index, "* [%s](%s) - %s\n", title(i), fileName(i), description(i))
	}
	return writeFile(dir, l.folder(first)+"/index.md", index.Bytes())
}

func (l Layout) perFolder() int { return cmp.Or(l.PerFolder, defaultPerFolder) }

func (l Layout) folder(i int) string { return fmt.Sprintf("topic-%04d", i/l.perFolder()) }

func fileName(i int) string { return fmt.Sprintf("concept-%06d.md", i) }

func writeFile(dir, path string, content []byte) error {
	return os.WriteFile(filepath.Join(dir, filepath.FromSlash(path)), content, 0o644)
}
