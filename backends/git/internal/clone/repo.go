// Package clone reads a user's Git clone and moves it forward beside the git
// program: under Git's own locks, and never by force.
package clone

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"syscall"

	"github.com/wikisync/wikisync/backends/git/internal/attr"
	"github.com/wikisync/wikisync/backends/git/internal/tree"
	"github.com/wikisync/wikisync/internal/gitconfig"
)

// Repo is the Git directory of a working copy.
type Repo struct {
	Config *gitconfig.Config

	root string
	// gitDir has HEAD and the index. commonDir, which differs in a linked
	// worktree, has the refs and objects.
	gitDir, commonDir string
}

// Find returns the clone whose root is dir, or nil.
func Find(dir string) (*Repo, error) {
	root, err := filepath.Abs(dir)
	if err != nil {
		return nil, err
	}
	r := &Repo{root: root, gitDir: filepath.Join(root, ".git")}
	pointer, err := readOptional(r.gitDir)
	if err != nil {
		return nil, err
	}
	if target, linked := strings.CutPrefix(string(pointer), "gitdir:"); linked {
		r.gitDir = gitconfig.Resolve(root, strings.TrimSpace(target))
	}
	if head, err := readOptional(filepath.Join(r.gitDir, "HEAD")); head == nil {
		return nil, err
	}
	common, err := readOptional(filepath.Join(r.gitDir, "commondir"))
	if err != nil {
		return nil, err
	}
	r.commonDir = gitconfig.Resolve(r.gitDir, strings.TrimSpace(string(common)))
	return r, r.reload()
}

func (r *Repo) reload() error {
	config, err := gitconfig.Load(r.gitDir)
	if err == nil {
		r.Config = config
	}
	return err
}

// readOptional returns nil where there is no file.
func readOptional(path string) ([]byte, error) {
	info, err := os.Stat(path)
	if errors.Is(err, fs.ErrNotExist) || errors.Is(err, syscall.ENOTDIR) || err == nil && !info.Mode().IsRegular() {
		return nil, nil
	}
	data, err := os.ReadFile(path)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	}
	return data, err
}

// Trusted applies git's rule for a clone that belongs to another user: its
// settings could run programs, and files added to it would lock its owner out.
func (r *Repo) Trusted(user *gitconfig.Config) bool {
	info, err := os.Stat(r.gitDir)
	return err == nil && owned(info) || slices.ContainsFunc(user.All("safe.directory"), func(dir string) bool {
		return dir == "*" || filepath.Clean(gitconfig.ExpandHome(dir)) == r.root
	})
}

// userFile reads a file that a setting names, or else its default.
func (r *Repo) userFile(setting, name string) ([]byte, error) {
	if path := r.Config.Get(setting); path != "" {
		return readOptional(gitconfig.Resolve(r.root, gitconfig.ExpandHome(path)))
	}
	dir := cmp.Or(os.Getenv("XDG_CONFIG_HOME"), filepath.Join(gitconfig.Home(), ".config"))
	return readOptional(filepath.Join(dir, "git", name))
}

// Excludes returns the ignore patterns kept outside the tree, weakest first.
func (r *Repo) Excludes() ([]string, error) {
	user, userErr := r.userFile("core.excludesFile", "ignore")
	own, ownErr := readOptional(filepath.Join(r.commonDir, "info", "exclude"))
	if err := errors.Join(userErr, ownErr); err != nil {
		return nil, fmt.Errorf("read the clone's ignore patterns: %w", err)
	}
	var patterns []string
	for _, file := range [][]byte{user, own} {
		for line := range bytes.Lines(bytes.TrimPrefix(file, []byte("\ufeff"))) {
			if line = bytes.TrimRight(line, "\r\n"); len(line) > 0 && line[0] != '#' {
				patterns = append(patterns, string(line))
			}
		}
	}
	return patterns, nil
}

// Conversion returns what git does to files between this working copy and a commit.
func (r *Repo) Conversion() (*tree.Conversion, error) {
	user, userErr := r.userFile("core.attributesFile", "attributes")
	own, ownErr := readOptional(filepath.Join(r.commonDir, "info", "attributes"))
	if err := errors.Join(userErr, ownErr); err != nil {
		return nil, fmt.Errorf("read the clone's attributes: %w", err)
	}
	c := &tree.Conversion{Rules: attr.Rules{}.With("", user).Under(own)}
	switch eol := strings.ToLower(r.Config.Get("core.eol")); {
	case strings.EqualFold(r.Config.Get("core.autocrlf"), "input"):
		c.Endings.Auto = true
	case r.Config.Bool("core.autocrlf"):
		c.Endings = attr.Endings{Auto: true, CRLF: true}
	default:
		c.Endings.CRLF = eol == "crlf" || eol != "lf" && nativeCRLF
	}
	return c, nil
}
