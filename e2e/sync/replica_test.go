package sync_test

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/wikisync/wikisync/internal/testkit/clitest"
)

// replica is a user standing in a folder of their own.
type replica struct {
	t *testing.T
	*clitest.User
}

// newReplica can reach the remotes, but is bound to none yet.
func newReplica(t *testing.T, remotes ...remote) replica {
	user := clitest.NewUser(t)
	for _, r := range remotes {
		user = user.With(r.env()...)
	}
	dir := filepath.Join(user.Home, "handbook")
	must(t, os.Mkdir(dir, 0o777))
	return replica{t, user.In(dir)}
}

// join returns a new replica that is in sync with the remote.
func join(t *testing.T, r remote) replica {
	t.Helper()
	joined := newReplica(t, r)
	joined.sync("--remote", r.url())
	return joined
}

// publish returns a new replica that has pushed tree.
func publish(t *testing.T, r remote, tree files) replica {
	t.Helper()
	first := newReplica(t, r)
	first.put(tree)
	first.sync("--remote", r.url())
	return first
}

// pair returns two replicas of the handbook.
func pair(t *testing.T, r remote) (a, b replica) {
	t.Helper()
	return publish(t, r, handbook()), join(t, r)
}

func (r replica) with(env ...string) replica { return replica{r.t, r.With(env...)} }
func (r replica) in(dir string) replica      { return replica{r.t, r.In(dir)} }
func (r replica) path(name string) string    { return filepath.Join(r.Dir, filepath.FromSlash(name)) }
func (r replica) files() files               { return clitest.Tree(r.t, r.Dir) }
func (r replica) write(path, content string) { clitest.Write(r.t, r.Dir, path, content) }

func (r replica) read(path string) string {
	r.t.Helper()
	return clitest.Read(r.t, r.Dir, path)
}

func (r replica) put(tree files) {
	for path, content := range tree {
		r.write(path, content)
	}
}

func (r replica) remove(paths ...string) {
	for _, path := range paths {
		must(r.t, os.RemoveAll(r.path(path)))
	}
}

func (r replica) edit(path, old, with string) {
	r.t.Helper()
	r.write(path, edited(r.t, r.read(path), old, with))
}

func edited(t *testing.T, text, old, with string) string {
	t.Helper()
	mentions(t, text, old)
	return strings.Replace(text, old, with, 1)
}

// logs adds an entry to the root log, under the newest date of startingLog.
func (r replica) logs(entry string) { r.edit("log.md", "* Four", "* "+entry+"\n* Four") }

// report runs a command that answers with a report, whatever its state.
func (r replica) report(args ...string) report {
	r.t.Helper()
	return reportOf(r.t, r.Run(slices.Concat(args, []string{"--json"})...))
}

func (r replica) try(flags ...string) report {
	r.t.Helper()
	return r.report(append([]string{"sync"}, flags...)...)
}

// sync must end in the state synced.
func (r replica) sync(flags ...string) report {
	r.t.Helper()
	return r.try(flags...).is("synced")
}

// ok runs a command that must succeed, and returns what it printed.
func (r replica) ok(args ...string) string {
	r.t.Helper()
	return r.Run(args...).Want(0).Stdout
}

// ask runs a command that must succeed, and decodes its JSON.
func ask[T any](r replica, args ...string) (answer T) {
	r.t.Helper()
	r.Run(slices.Concat(args, []string{"--json"})...).Want(0).Decode(&answer)
	return answer
}

// refuses runs a command that must end with that status and a whole error in JSON.
func (r replica) refuses(status int, args ...string) failure {
	r.t.Helper()
	var answer struct {
		Error *failure `json:"error"`
	}
	result := r.Run(slices.Concat(args, []string{"--json"})...).Want(status)
	if result.Decode(&answer); !answer.Error.complete() {
		r.t.Fatalf("wikisync %q gave no code, message and hint:\n%s", args, result.Stdout)
	}
	return *answer.Error
}

// recovers restores the saved versions of path until one has that content.
func (r replica) recovers(path, content string) {
	r.t.Helper()
	for _, version := range ask[history](r, "history", path).Versions {
		if r.ok("restore", path, "--version", version.ID); r.read(path) == content {
			return
		}
	}
	r.t.Fatalf("no saved version of %s is:\n%s", path, content)
}

// killedAt runs a command and kills it outright at the first step that matches. It says whether one did.
func (r replica) killedAt(server remote, matches func(step) bool, args ...string) (killed bool) {
	r.t.Helper()
	var guard sync.Mutex
	command := r.Command(args...)
	guard.Lock()
	stop := server.intercept(func(s step) bool {
		guard.Lock()
		defer guard.Unlock()
		if !killed && matches(s) {
			killed = command.Process.Kill() == nil
		}
		return killed
	})
	defer stop()
	err := command.Start()
	guard.Unlock()
	must(r.t, err)
	_ = command.Wait() // the caller judges by the files
	guard.Lock()
	defer guard.Unlock()
	return killed
}

// together starts a sync in every replica at once.
func together(replicas ...replica) []clitest.Result {
	results := make([]clitest.Result, len(replicas))
	var running sync.WaitGroup
	for i, r := range replicas {
		running.Go(func() { results[i] = r.Run("sync", "--json") })
	}
	running.Wait()
	return results
}

// settle syncs the replicas in turn, there and back. They must then agree with
// the remote, and a further run must write nothing. It returns the files.
func settle(t *testing.T, r remote, replicas ...replica) files {
	t.Helper()
	for _, each := range slices.Concat(replicas, replicas[:len(replicas)-1]) {
		each.sync()
	}
	return agree(t, r, replicas...)
}

// agree checks that the replicas have settled already.
func agree(t *testing.T, r remote, replicas ...replica) files {
	t.Helper()
	agreed, writes := r.files(), r.writes()
	for _, each := range replicas {
		each.sync().did()
		sameFiles(t, "a replica against the remote", each.files(), agreed)
	}
	equal(t, "writes to the remote after idle runs", r.writes(), writes)
	return agreed
}
