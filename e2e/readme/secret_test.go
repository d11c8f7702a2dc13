//go:build unix

package readme_test

import (
	"bytes"
	"compress/flate"
	"io"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/wikisync/wikisync/internal/testkit"
	"github.com/wikisync/wikisync/internal/testkit/clitest"
	"github.com/wikisync/wikisync/internal/testkit/gittest"
)

// holds finds text as it is, or deflated as in a zip archive or a Git pack.
func holds(name string, content, text []byte) bool {
	if ext := filepath.Ext(name); ext == ".zip" || ext == ".pack" {
		for start := range content {
			if plain, _ := io.ReadAll(flate.NewReader(bytes.NewReader(content[start:]))); bytes.Contains(plain, text) {
				return true
			}
		}
	}
	return bytes.Contains(content, text)
}

// copiesOf names the files beneath dir that hold text.
func copiesOf(t *testing.T, dir, text string) (names []string) {
	testkit.Must(t, filepath.WalkDir(dir, func(name string, entry fs.DirEntry, err error) error {
		if err != nil || !entry.Type().IsRegular() {
			return err
		}
		content, err := os.ReadFile(name)
		if holds(name, content, []byte(text)) {
			names = append(names, name)
		}
		return err
	}))
	return names
}

func TestTheRecipeClearsASecretFromAReplica(t *testing.T) {
	const secret, other = "hunter2xyzzy", "An earlier text of another page."
	user, remote := clitest.NewUser(t), gittest.NewBare(t)
	dir := filepath.Join(user.Home, "wiki")
	publish := func(path, text string) {
		clitest.Write(t, dir, path, text+"\n")
		user.Run("sync", dir, "--remote", remote).Want(0)
	}
	publish("faq.md", other)
	publish("faq.md", "A later one.")
	publish("guides/opening.md", "The key is "+secret)
	user.In(dir).Run("get", "guides/opening").Want(0)
	publish("guides/opening.md", "The key is in the vault.")
	before := strings.Join(copiesOf(t, user.Home, secret), "\n")
	for _, place := range []string{"/versions/", "/remotes/", "/served/"} {
		if !strings.Contains(before, place) {
			t.Errorf("the search finds no copy under %s, only:\n%s", place, before)
		}
	}
	gittest.Git(t, remote, "update-ref", "HEAD", gittest.Git(t, remote, "commit-tree", "-m", "Start again", "HEAD^{tree}"))

	recipe := commands(t, "docs/recipes.md")
	step := recipe[slices.IndexFunc(recipe, func(line string) bool { return strings.HasPrefix(line, "grep ") }):]
	shell := exec.CommandContext(t.Context(), "/bin/sh", "-ec", strings.Join(step, "\n"))
	shell.Dir, shell.Env, shell.Stderr = dir, user.Env, t.Output()
	testkit.Must(t, shell.Run())

	user.Run("sync", dir).Want(0)
	if left := copiesOf(t, user.Home, secret); len(left) > 0 {
		t.Errorf("the secret is still in %q", left)
	}
	if len(copiesOf(t, filepath.Join(dir, ".wikisync/versions"), other)) == 0 {
		t.Error("another page's saved version went too")
	}
}
