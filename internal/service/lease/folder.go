package lease

import (
	"crypto/rand"
	"errors"
	"io/fs"
	"os"
	"path/filepath"

	"github.com/wikisync/wikisync/internal/base/bundlepath"
	"github.com/wikisync/wikisync/internal/base/digest"
	"github.com/wikisync/wikisync/internal/base/fault"
)

// markFile holds random text. Machines may share a name and a path by mistake, and must still not share a term.
const markFile = bundlepath.StateDir + "/fleet-mark"

// folderID tells a bound folder from every other, its copies included.
func folderID(dir string) (string, error) {
	file := filepath.Join(dir, markFile)
	mark, err := os.ReadFile(file)
	if errors.Is(err, fs.ErrNotExist) {
		mark = []byte(rand.Text())
		err = os.WriteFile(file, mark, 0o666)
	}
	if err == nil {
		dir, err = filepath.EvalSymlinks(dir)
	}
	if err != nil {
		return "", fault.New(fault.Other, "cannot mark the folder for the fleet: %w", err).WithHint("let this user write to %s", filepath.Dir(file))
	}
	host, _ := os.Hostname()
	return digest.Of([]byte(host + "\x00" + dir + "\x00" + string(mark))).String()[:24], nil
}
