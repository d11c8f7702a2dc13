package wire

import (
	"cmp"
	"os"
	"path/filepath"

	"github.com/wikisync/wikisync/internal/fault"
)

// CreateBare makes an empty bare repository in a new or empty folder, with
// branch ("" means main) as its default. One that is already there is left as it is.
func CreateBare(dir, branch string) error {
	branch = cmp.Or(branch, "main")
	if err := checkBranch(branch); err != nil {
		return err
	}
	if err := os.MkdirAll(filepath.Join(dir, "refs", "heads"), 0o777); err != nil {
		return fault.New(fault.Usage, "cannot create %s: %w", dir, err)
	}
	if err := os.MkdirAll(filepath.Join(dir, "objects"), 0o777); err != nil {
		return err
	}
	if err := os.WriteFile(filepath.Join(dir, "config"), []byte("[core]\n\tbare = true\n"), 0o666); err != nil {
		return err
	}
	return os.WriteFile(filepath.Join(dir, "HEAD"), []byte("ref: refs/heads/"+branch+"\n"), 0o666)
}
