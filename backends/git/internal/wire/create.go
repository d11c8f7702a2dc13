package wire

import (
	"cmp"

	"github.com/wikisync/wikisync/backends/git/internal/wire/bare"
)

// CreateBare makes an empty bare repository in a new or empty folder, with
// branch ("" means main) as its default. One that is already there is left as it is.
func CreateBare(dir, branch string) error {
	branch = cmp.Or(branch, "main")
	if err := checkBranch(branch); err != nil {
		return err
	}
	return bare.Create(dir, branch)
}
