package clitest

import (
	"io/fs"
	"os"
	"path/filepath"
	"runtime"
	"testing"

	"github.com/wikisync/wikisync/internal/names"
)

// Write saves a file under dir, making its folders.
func Write(t testing.TB, dir, path, content string) {
	t.Helper()
	file := filepath.Join(dir, filepath.FromSlash(path))
	if err := os.MkdirAll(filepath.Dir(file), 0o777); err != nil {
		t.Fatal(err)
	}
	if err := os.WriteFile(file, []byte(content), 0o666); err != nil {
		t.Fatal(err)
	}
}

// Read returns a file under dir, which must exist.
func Read(t testing.TB, dir, path string) string {
	t.Helper()
	content, err := os.ReadFile(filepath.Join(dir, filepath.FromSlash(path)))
	if err != nil {
		t.Fatal(err)
	}
	return string(content)
}

// Tree returns the regular files under dir by path, without those that never sync.
func Tree(t testing.TB, dir string) map[string]string {
	t.Helper()
	tree := map[string]string{}
	err := fs.WalkDir(os.DirFS(dir), ".", func(path string, entry fs.DirEntry, err error) error {
		switch {
		case err != nil:
			return err
		case names.Reserved(path) && entry.IsDir():
			return fs.SkipDir
		case !names.Reserved(path) && entry.Type().IsRegular():
			tree[path] = Read(t, dir, path)
		}
		return nil
	})
	if err != nil {
		t.Fatal(err)
	}
	return tree
}

// Samples names the real bundles that CopySample can copy.
func Samples() []string { return []string{"acme_retail", "ga4", "llm_wiki_made"} }

// CopySample copies a real bundle into dir. They are kept outside the
// repository, and the test is skipped without them.
func CopySample(t testing.TB, name, dir string) {
	t.Helper()
	_, here, _, _ := runtime.Caller(0)
	source := filepath.Join(filepath.Dir(here), "..", "..", "..", "..", "shared", "bundles", name)
	if _, err := os.Stat(source); err != nil {
		t.Skipf("the sample bundle %s is not on this machine", name)
	}
	if err := os.CopyFS(dir, os.DirFS(source)); err != nil {
		t.Fatal(err)
	}
	if name == "acme_retail" {
		Write(t, dir, "attesters/sql_equality.py", "print('listed by the index')\n")
	}
}
