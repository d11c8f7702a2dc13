//go:build unix

package bench

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"testing"

	"github.com/wikisync/wikisync/internal/testkit/clitest"
	"github.com/wikisync/wikisync/internal/testkit/gittest"
	"github.com/wikisync/wikisync/internal/testkit/wikigen"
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

// llmWiki returns a maker of llm-wiki's command lines, or nil if it is not installed.
func llmWiki(b *testing.B) func(args ...string) []string {
	dir, err := filepath.Abs("../interop")
	check(b, err)
	node, err := exec.LookPath("node")
	if _, absent := os.Stat(filepath.Join(dir, "node_modules/@sidleo3/llm-wiki-core")); err != nil || absent != nil {
		fmt.Println("llm-wiki is left out: it needs Node.js, and npm install in e2e/interop")
		return nil
	}
	return func(args ...string) []string { return append([]string{node, filepath.Join(dir, "peer.mjs")}, args...) }
}

// BenchmarkOneShotBesideLLMWiki stops at 1,000 concepts and a few rounds, since llm-wiki's
// sync takes seconds there and grows with the square of the bundle.
func BenchmarkOneShotBesideLLMWiki(b *testing.B) {
	size := min(1000, slices.Min(sizes(b)))
	theirs := llmWiki(b)
	if theirs == nil {
		b.SkipNow()
	}
	_, url := gitRemote(b, "http")
	peer := contender{name: "llm-wiki", user: newUser(b)}
	peer.firstPush, peer.firstPull = theirs("init", peer.dir("a"), url), theirs("clone", peer.dir("b"), url)
	peer.sync = func(copy string) []string { return theirs("sync", peer.dir(copy)) }
	contenders, measured := append(lineUp(b, "http", size), peer), results{}
	for _, c := range contenders {
		check(b, wikigen.Write(c.dir("a"), size))
		measured.add(firstPush, c.name, measure(b, c.user, c.firstPush...))
		measured.add(firstPull, c.name, measure(b, c.user, c.firstPull...))
	}
	everyday(b, contenders, measured, 3, wikigen.Path)
	measured.print(fmt.Sprintf("%d concepts, http remote, beside llm-wiki", size), 0, contenders, firstPush, firstPull, noOp, onePush, onePull)
}
