//go:build unix

package kill_test

import (
	"encoding/json"
	"fmt"
	"maps"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/wikisync/wikisync/internal/testkit/clitest"
	"github.com/wikisync/wikisync/internal/testkit/gittest"
)

const (
	sharedPages = 4
	slots       = 200
	logHeading  = "## 2026-01-01\n\n"
)

// team is two replicas of one remote, and a record of all that was written to
// them. Each writes its own paragraph of a page, so every edit must merge.
type team struct {
	t        *testing.T
	dice     *rand.Rand
	user     *clitest.User
	remote   remote
	replicas [2]string
	window   time.Duration

	markers int
	written map[string][]string // markers by path
	planned map[string][]string // paths by plan id
}

func page(title string) string {
	return "---\ntype: Note\ntitle: " + title + "\n---\n\nWriter 0:\n\nSome words.\n\nWriter 1:\n"
}

func newTeam(t *testing.T, remote remote, dice *rand.Rand) *team {
	m := &team{
		t: t, dice: dice, user: clitest.NewUser(t, remote.env...), remote: remote, replicas: [2]string{t.TempDir(), t.TempDir()},
		written: map[string][]string{}, planned: map[string][]string{},
	}
	clitest.Write(t, m.replicas[0], "index.md", "# Home\n")
	clitest.Write(t, m.replicas[0], "log.md", "# Log\n\n"+logHeading)
	shared := page("Shared")
	for slot := range slots {
		shared += fmt.Sprintf("\nSlot %d:\n", slot)
	}
	for i := range sharedPages {
		clitest.Write(t, m.replicas[0], fmt.Sprintf("shared/%d.md", i), shared)
	}
	started := time.Now()
	m.sync(0).Want(0)
	m.window = time.Since(started)
	if remote.cloned {
		gittest.Git(t, m.replicas[1], "clone", "--quiet", remote.url, ".")
	}
	return m
}

func (m *team) sync(who int) clitest.Result {
	return m.user.Run("sync", m.replicas[who], "--remote", m.remote.url, "--json")
}

func (m *team) mark(path string) string {
	m.markers++
	marker := fmt.Sprintf("mark-%04d", m.markers)
	m.written[path] = append(m.written[path], marker)
	return marker
}

// work adds a page, and edits the log and some pages if the replica has them yet.
func (m *team) work(who int) {
	insert := func(path, after, format string) {
		if content, err := os.ReadFile(filepath.Join(m.replicas[who], path)); err == nil {
			clitest.Write(m.t, m.replicas[who], path, strings.Replace(string(content), after, after+fmt.Sprintf(format, m.mark(path)), 1))
		}
	}
	insert("log.md", logHeading, "* %s\n")
	for range 2 {
		line := fmt.Sprintf("Writer %d:", who)
		if m.remote.overwrites {
			line = fmt.Sprintf("Slot %d:", m.markers%slots)
		}
		insert(fmt.Sprintf("shared/%d.md", m.dice.IntN(sharedPages)), line, " %s")
	}
	if m.dice.IntN(2) == 0 {
		path := fmt.Sprintf("topic%d/%04d.md", m.dice.IntN(3), m.markers)
		clitest.Write(m.t, m.replicas[who], path, page("New")+m.mark(path)+"\n")
	}
}

// planDeletion publishes a folder, plans to delete it, and returns the command that applies the plan.
func (m *team) planDeletion(who int) []string {
	dir := fmt.Sprintf("doomed%d", len(m.planned))
	for _, path := range []string{dir + "/a.md", dir + "/b.md"} {
		clitest.Write(m.t, m.replicas[who], path, page("Doomed")+m.mark(path)+"\n")
	}
	m.sync(who).Want(0)
	m.sync(1 - who).Want(0)
	file := filepath.Join(m.user.Home, dir+".json")
	m.user.Run("delete", dir, "--plan", file, "-b", m.replicas[who]).Want(0)
	var plan struct{ ID string }
	if err := json.Unmarshal([]byte(clitest.Read(m.t, m.user.Home, dir+".json")), &plan); err != nil {
		m.t.Fatal(err)
	}
	m.planned[plan.ID] = []string{dir + "/a.md", dir + "/b.md"}
	return []string{"apply", file, "-b", m.replicas[who]}
}

// check lets plain runs settle the replicas, and compares every side with what was written.
func (m *team) check() {
	m.t.Helper()
	for turn, idle := 0, 0; idle < len(m.replicas); turn++ {
		var report struct {
			State   string
			Changes []struct{ Path string }
		}
		m.sync(turn % 2).Want(0).Decode(&report)
		if idle++; len(report.Changes) > 0 || report.State != "synced" {
			idle = 0
		}
		if turn > 10 {
			m.t.Fatalf("the replicas do not settle: %+v", report)
		}
	}
	files := m.remote.files()
	maps.DeleteFunc(files, func(path, _ string) bool { return strings.Contains(path, ".wikisync-twin-") })
	for _, dir := range m.replicas {
		if local := clitest.Tree(m.t, dir); !maps.Equal(local, files) {
			m.t.Fatalf("%s and the remote differ:\n%q\n%q", dir, local, files)
		}
	}
	if m.remote.cloned {
		gittest.Fsck(m.t, m.replicas[1])
		if status := gittest.Git(m.t, m.replicas[1], "status", "--porcelain"); status != "" {
			m.t.Fatalf("the clone is not clean:\n%s", status)
		}
	}
	m.checkContent(files)
}

// checkContent wants each plan carried out wholly or not at all, and every other edit there once.
func (m *team) checkContent(files map[string]string) {
	m.t.Helper()
	var deleted []string
	for id, paths := range m.planned {
		entries := 0
		if _, committed := files[".wikisync-deletions/"+id+".json"]; committed {
			deleted, entries = append(deleted, paths...), 1
		}
		if got := strings.Count(files["log.md"], id); got != entries {
			m.t.Fatalf("the log names plan %s %d times, want %d", id, got, entries)
		}
	}
	for path, markers := range m.written {
		want := 1
		if slices.Contains(deleted, path) {
			want = 0
		}
		for _, marker := range markers {
			if got := strings.Count(files[path], marker); got != want {
				m.t.Fatalf("%s holds %s %d times, want %d:\n%s", path, marker, got, want, files[path])
			}
		}
		if dir, name := filepath.Split(path); dir != "" && strings.Count(files[dir+"index.md"], "]("+name+")") != want {
			m.t.Fatalf("%sindex.md should list %s %d times:\n%s", dir, name, want, files[dir+"index.md"])
		}
	}
}
