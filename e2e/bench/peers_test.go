//go:build unix

package bench

import (
	"os"
	"os/exec"
	"path/filepath"
	"testing"

	"github.com/wikisync/wikisync/internal/testkit/clitest"
	"github.com/wikisync/wikisync/internal/testkit/gittest"
)

// gitLoop is the least that git can do: it commits and pushes only if something changed.
const gitLoop = `git add -A
if git diff --cached --quiet; then git pull -q --no-rebase
else git commit -qm sync && git pull -q --no-rebase && git push -q; fi`

// contender is one program with two copies, a and b, and a remote of its own.
type contender struct {
	name string
	user *clitest.User
	// The commands that publish a for the first time, make b, and sync a copy.
	firstPush, firstPull []string
	sync                 func(copy string) []string
}

func (c contender) dir(copy string) string { return filepath.Join(c.user.Home, copy) }

// gitRemote makes a repository, and returns its path and the URL for that transport.
func gitRemote(b *testing.B, transport string) (repository, url string) {
	repository = gittest.NewBare(b)
	gittest.Git(b, repository, "config", "gc.auto", "0")
	gittest.Git(b, repository, "config", "receive.autogc", "false")
	if transport == "http" {
		return repository, gittest.ServeHTTP(b, filepath.Dir(repository)).URL(repository)
	}
	return repository, repository
}

func newUser(b *testing.B) *clitest.User {
	user := clitest.NewUser(b)
	clitest.Write(b, user.Home, ".gitconfig", "[user]\nname = Bench\nemail = bench@example.com\n[gc]\nauto = 0\n[maintenance]\nauto = false\n")
	return user
}

func shell(script string, args ...string) []string {
	return append([]string{"sh", "-ec", script, "sh"}, args...)
}

func gitContender(b *testing.B, url string) contender {
	return contender{
		name: "git", user: newUser(b),
		firstPush: shell(`cd a; git init -qb main; git remote add origin "$1"; git add -A; git commit -qm first; git push -qu origin main`, url),
		// Without --no-local, a clone of a path only makes hard links.
		firstPull: []string{"git", "clone", "-q", "--no-local", url, "b"},
		sync:      func(copy string) []string { return shell("cd " + copy + "\n" + gitLoop) },
	}
}

func wikisyncContender(b *testing.B, url string) contender {
	return contender{
		name: "wikisync", user: newUser(b),
		firstPush: []string{clitest.Binary(), "sync", "a", "--remote", url},
		firstPull: []string{clitest.Binary(), "sync", "b", "--remote", url},
		sync:      func(copy string) []string { return []string{clitest.Binary(), "sync", copy} },
	}
}

// folderContenders returns the installed peers whose remote is a third folder.
func folderContenders(b *testing.B) (peers []contender) {
	if _, err := exec.LookPath("unison"); err == nil {
		sync := func(copy string) []string { return []string{"unison", "-batch", "-silent", copy, "hub"} }
		peers = append(peers, contender{"unison", newUser(b), sync("a"), shell("mkdir b; exec unison -batch -silent b hub"), sync})
	}
	if _, err := exec.LookPath("rclone"); err == nil {
		sync := func(copy string) []string { return []string{"rclone", "bisync", "-q", copy, "hub"} }
		peers = append(peers, contender{"rclone", newUser(b), append(sync("a"), "--resync"), shell("mkdir b; exec rclone bisync -q b hub --resync"), sync})
	}
	for _, peer := range peers {
		check(b, os.Mkdir(peer.dir("hub"), 0o777))
	}
	return peers
}
