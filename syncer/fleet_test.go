package syncer_test

import (
	"bytes"
	"errors"
	"fmt"
	"maps"
	"math/rand/v2"
	"os"
	"slices"
	"strconv"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/wikisync/wikisync/backends"
	"github.com/wikisync/wikisync/internal/base/fleet"
	"github.com/wikisync/wikisync/internal/testkit/fleettest"
	"github.com/wikisync/wikisync/internal/testkit/memremote"
	"github.com/wikisync/wikisync/syncer"
)

// team is three nodes and their remotes. e2e/fleet has real etcd; here a node can die at any exact step.
type team struct {
	fleettest.Fleet
	t          *testing.T
	git, drive *memremote.Remote
	nodes      []*node
	owner      *node
}

type node struct {
	*replica
	team *team
	seat *fleettest.Seat
	// step, if set, hears of each step with a remote or the store.
	step func(on string, step memremote.Step) error
}

func newTeam(t *testing.T, drive *memremote.Remote, files map[string]string) *team {
	m := &team{t: t, git: memremote.NewGit(), drive: drive}
	m.git.Replace(files)
	for range 3 {
		n := &node{replica: &replica{t: t, remote: m.git}, team: m}
		n.seat = &fleettest.Seat{Fleet: &m.Fleet, Hook: func(after bool) error { return n.hear("store", memremote.Step{After: after}) }}
		n.start(t.TempDir(), n.seat)
		m.nodes = append(m.nodes, n)
	}
	m.elect(m.nodes[0])
	for _, n := range m.nodes {
		n.sync()
	}
	return m
}

func (n *node) start(dir string, seat fleet.Seat) {
	n.Bundle = syncer.New(dir, syncer.Options{
		Fleet: seat, Remotes: []syncer.Remote{{Name: "git", URL: "git"}, {Name: "drive", URL: "drive"}},
		Connect: func(remote syncer.Remote, _, _ string) (backends.Backend, backends.Deleter, error) {
			on := map[string]*memremote.Remote{"git": n.team.git, "drive": n.team.drive}[remote.Name]
			backend, deleter := on.ConnectWith(func(step memremote.Step) error {
				if on == n.team.drive && step.Op == memremote.OpList {
					on.Advance(time.Second)
				}
				return n.hear(remote.Name, step)
			})
			return backend, deleter, nil
		},
	})
}

func (n *node) hear(on string, step memremote.Step) error {
	if n.step == nil {
		return nil
	}
	return n.step(on, step)
}

func (m *team) elect(n *node) {
	if m.owner = n; n == nil {
		m.Elect(nil)
	} else {
		m.Elect(n.seat)
	}
}

// syncUntil syncs, and kills the node at the first step for which dies holds. It reports whether there was one.
func (n *node) syncUntil(dies func(on string, step memremote.Step) bool) (died bool) {
	var guard sync.Mutex
	snapshot := n.t.TempDir()
	n.step = func(on string, step memremote.Step) error {
		guard.Lock()
		defer guard.Unlock()
		if !died && dies(on, step) {
			died = true
			n.must(os.CopyFS(snapshot, os.DirFS(n.Dir())))
			n.team.elect(nil)
		}
		if died {
			return errors.New("killed")
		}
		return nil
	}
	_, _ = n.try(syncer.Request{})
	n.must(n.Close())
	if n.step = nil; died {
		n.must(os.RemoveAll(n.Dir()))
		n.must(os.Rename(snapshot, n.Dir()))
		n.start(n.Dir(), n.seat)
	}
	return died
}

func afterPut(on string, step memremote.Step) bool {
	return on == "drive" && step.Op == memremote.OpPut && step.After
}

// wantEverywhere syncs the active node and then all, with no hold, and wants just these pages on every side.
func (m *team) wantEverywhere(want map[string]string) {
	m.t.Helper()
	m.owner.sync()
	for range 2 {
		for _, n := range m.nodes {
			n.sync()
		}
	}
	wantPages(m.t, "Git", m.git.Files(), want)
	wantPages(m.t, "Drive", m.drive.Files(), want)
	for i, n := range m.nodes {
		wantPages(m.t, fmt.Sprint("node ", i), n.tree(), want)
	}
	stores, writes := m.Stores, m.git.Writes()+m.drive.Writes()
	if report := m.owner.sync(); report.State != syncer.StateSynced || len(report.Notes) > 0 || m.Stores != stores || m.git.Writes()+m.drive.Writes() != writes {
		m.t.Fatalf("a further run was not idle: %+v", report)
	}
	for key := range m.Stored {
		if strings.HasPrefix(key, "unfinished/") {
			m.t.Fatalf("the fleet still has %s: %s", key, m.Stored[key])
		}
	}
}

func TestEditsOfAnOutageCrossWithoutAConflict(t *testing.T) {
	t.Parallel()
	for name, drive := range map[string]*memremote.Remote{"drive": memremote.NewDrive(), "wiki": memremote.NewWiki()} {
		t.Run(name, func(t *testing.T) {
			old := lines("secret", "5")
			m := newTeam(t, drive, map[string]string{"a.md": old, "b.md": old, "c.md": old, "gone.md": "to go\n"})
			m.git.Put("a.md", lines("git", "5"))
			m.drive.Put("b.md", lines("drive", "5"))
			m.git.Put("c.md", lines("git", "5"))
			m.drive.Put("c.md", lines("secret", "drive"))
			m.nodes[2].deleteNow("gone.md")
			if m.drive.Files()["gone.md"] == "" || m.drive.Files()["a.md"] != old {
				t.Fatal("a standby wrote to the bridged remote")
			}
			m.elect(m.nodes[1])
			m.wantEverywhere(map[string]string{"a.md": lines("git", "5"), "b.md": lines("drive", "5"), "c.md": lines("git", "drive")})
			for key, value := range m.Stored {
				if bytes.Contains(value, []byte("secret")) {
					t.Fatalf("%s holds text: %s", key, value)
				}
			}
		})
	}
}

func TestASuccessorUndoesNoDeletion(t *testing.T) {
	t.Parallel()
	m := newTeam(t, memremote.NewDrive(), map[string]string{"a.md": "a\n", "b.md": "b\n"})
	m.git.Remove("a.md")
	m.drive.Remove("b.md")
	fresh := m.nodes[1]
	fresh.start(t.TempDir(), fresh.seat)
	m.elect(fresh)
	fresh.sync("missing-local a.md", "missing-remote b.md")
	wantPages(t, "Git", m.git.Files(), map[string]string{"b.md": "b\n"})
	wantPages(t, "Drive", m.drive.Files(), map[string]string{"a.md": "a\n"})
}

// A daemon that starts reports what its ledger shows.
func TestANodeKilledInATakeoverShowsNothingOfAnEarlierTerm(t *testing.T) {
	t.Parallel()
	m := newTeam(t, memremote.NewDrive(), map[string]string{"a.md": "a\n"})
	m.git.Put("b.md", "b\n")
	m.elect(m.nodes[1])
	m.nodes[1].syncUntil(func(on string, _ memremote.Step) bool { return on == "drive" })
	if report, err := m.nodes[1].try(syncer.Request{Offline: true}); err != nil || len(report.Pending) > 0 || !strings.Contains(fmt.Sprint(report.Notes), "finish taking over") {
		t.Fatalf("got %+v, %v", report, err)
	}
}

func acceptingTeam(t *testing.T) (*team, map[string]string) {
	t.Parallel()
	files := map[string]string{"a.md": prose("tea", "1", "2"), "b.md": prose("oil", "1", "2")}
	m := newTeam(t, memremote.NewDrive(), files)
	for _, n := range m.nodes {
		n.set("git:deletions=accept")
	}
	m.git.Remove("a.md")
	return m, files
}

func TestAnAcceptedDeletionIsCarriedOnce(t *testing.T) {
	m, files := acceptingTeam(t)
	delete(files, "a.md")
	m.nodes[1].sync()
	for _, i := range []int{1, 2, 0} {
		m.elect(m.nodes[i])
		m.owner.sync()
	}
	if onDrive := m.drive.Files(); len(onDrive) != 2 || onDrive["a.md"] != "" {
		t.Fatalf("Drive holds %q, want b.md and one record", slices.Sorted(maps.Keys(onDrive)))
	}
	m.wantEverywhere(files)
}

func TestAPageThatCameBackSurvivesATakeover(t *testing.T) {
	for _, side := range []string{"git", "drive"} {
		t.Run(side, func(t *testing.T) {
			m, files := acceptingTeam(t)
			reader := newReplica(t, m.drive)
			reader.sync()
			m.wantEverywhere(map[string]string{"b.md": files["b.md"]})
			if reader.sync(); side == "git" {
				m.git.Put("a.md", files["a.md"])
			} else {
				_, err := reader.Restore(t.Context(), []string{"a.md"})
				reader.must(err)
				reader.sync()
			}
			m.elect(m.nodes[1])
			m.wantEverywhere(files)
		})
	}
}

func TestAConflictWithADeletionIsSettledOnce(t *testing.T) {
	for _, take := range []syncer.Side{syncer.SideRemote, syncer.SideLocal} {
		t.Run(string(take), func(t *testing.T) {
			m, files := acceptingTeam(t)
			files["a.md"] = prose("tea", "1", "edited")
			m.drive.Put("a.md", files["a.md"])
			m.nodes[0].sync("conflict a.md")
			m.elect(m.nodes[1])
			m.owner.sync("conflict a.md")
			m.owner.must(m.owner.Resolve(t.Context(), syncer.Resolution{Path: "a.md", Take: take, From: "git"}))
			if take == syncer.SideRemote {
				delete(files, "a.md")
			}
			m.wantEverywhere(files)
			m.elect(m.nodes[0])
			m.wantEverywhere(files)
		})
	}
}

func TestASuccessorAuditsTheDeadNodesUpload(t *testing.T) {
	t.Parallel()
	m := newTeam(t, memremote.NewDrive(), map[string]string{"a.md": lines("1", "5")})
	m.git.Put("a.md", lines("git", "5"))
	died := m.nodes[0].syncUntil(func(on string, step memremote.Step) bool {
		if on == "drive" && step.Op == memremote.OpPut && !step.After {
			m.drive.Put("a.md", lines("1", "raced"))
		}
		return afterPut(on, step)
	})
	if !died || m.drive.Files()["a.md"] != lines("git", "5") {
		t.Fatalf("the upload overwrote nothing: %q", m.drive.Files())
	}
	// The auditor dies too, with the edit only in its folder.
	m.elect(m.nodes[1])
	m.nodes[1].syncUntil(func(_ string, step memremote.Step) bool { return step.Op == memremote.OpPut })
	m.nodes = m.nodes[2:]
	m.elect(m.nodes[0])
	m.wantEverywhere(map[string]string{"a.md": lines("git", "raced")})
}

func TestANodeThatComesBackDoesNotBringAnEditThatWasTakenBack(t *testing.T) {
	t.Parallel()
	files := map[string]string{"a.md": lines("1", "5")}
	m := newTeam(t, memremote.NewDrive(), files)
	m.drive.Put("a.md", lines("mistake", "5"))
	m.nodes[0].syncUntil(func(on string, step memremote.Step) bool { return on == "git" && step.Op == memremote.OpPut })
	m.nodes[0].wantFile("a.md", lines("mistake", "5"))
	m.drive.Put("a.md", files["a.md"])
	m.elect(m.nodes[1])
	m.wantEverywhere(files)
	m.nodes[0].wantSaved("a.md", lines("mistake", "5"))
}

func TestAFolderRemembersItsFleetUntilItIsToldToLeave(t *testing.T) {
	t.Parallel()
	m := newTeam(t, memremote.NewDrive(), map[string]string{"a.md": "a\n"})
	n := m.nodes[1]
	n.start(n.Dir(), nil)
	n.write("b.md", "b\n")
	if report := n.sync(); m.git.Files()["b.md"] == "" || m.drive.Files()["b.md"] != "" || !strings.Contains(fmt.Sprint(report.Notes), "in a fleet") {
		t.Fatalf("Drive holds %q after %+v", m.drive.Files(), report)
	}
	n.start(n.Dir(), fleet.Alone)
	n.sync()
	wantPages(t, "Drive", m.drive.Files(), m.git.Files())
}

func TestANodeLeavesAFleetOfANewerFormatAlone(t *testing.T) {
	t.Parallel()
	m := newTeam(t, memremote.NewDrive(), map[string]string{"a.md": "a\n"})
	m.Stored["#head"] = []byte(`{"version": 2}`)
	m.git.Put("a.md", "b\n")
	m.elect(m.nodes[1])
	if report, err := m.nodes[1].try(syncer.Request{}); err == nil || report.Error.Code != "newer-format" || m.drive.Files()["a.md"] != "a\n" {
		t.Fatalf("Drive holds %q after %+v", m.drive.Files(), report)
	}
	m.nodes[1].wantFile("a.md", "b\n")
}

func TestABridgeSaysThatThereIsASecond(t *testing.T) {
	t.Parallel()
	git, drive := memremote.NewGit(), memremote.NewDrive()
	git.Put("a.md", "a\n")
	one, two := newBridge(t, git, drive), newBridge(t, git, drive)
	if notes := slices.Concat(one.sync().Notes, two.sync().Notes); len(notes) > 0 {
		t.Fatalf("joining is no sign: %q", notes)
	}
	git.Put("a.md", "b\n")
	if notes := one.sync().Notes; len(notes) > 0 {
		t.Fatalf("the bridge that carried the change says %q", notes)
	}
	if notes := fmt.Sprint(two.sync().Notes); !strings.Contains(notes, "a second bridge") || !strings.Contains(notes, "a.md") {
		t.Fatalf("the other says %q", notes)
	}
}

// Each side keeps replacing its own line of every page, so a base that is one edit too old gives a conflict, and one too new loses an edit.
func TestNodesDyingAtAnyStepLoseNothingAndCallNobody(t *testing.T) {
	t.Parallel()
	count, _ := strconv.Atoi(os.Getenv("WIKISYNC_FLEET_SEEDS"))
	for seed := range max(count, 6) {
		t.Run(strconv.Itoa(seed), func(t *testing.T) { dieAtRandom(t, uint64(seed)) })
	}
}

func dieAtRandom(t *testing.T, seed uint64) {
	dice := rand.New(rand.NewPCG(seed, 0))
	want := map[string]string{"a.md": lines("0", "0"), "b.md": lines("0", "0")}
	m := newTeam(t, memremote.NewDrive(), maps.Clone(want))
	edits := 0
	edit := func(onGit bool, path string) {
		on, line := m.drive, 4
		if onGit {
			on, line = m.git, 0
		}
		there, wanted := strings.Split(on.Files()[path], "\n"), strings.Split(want[path], "\n")
		if len(there) < len(wanted) || there[line] != wanted[line] {
			return // this side has yet to get the page, or to get back an edit that was overwritten
		}
		edits++
		there[line], wanted[line] = strconv.Itoa(edits), strconv.Itoa(edits)
		want[path] = strings.Join(wanted, "\n")
		on.Put(path, strings.Join(there, "\n"))
		t.Logf("git=%v %s %q", onGit, path, there)
	}
	anyPage := func() string { return slices.Sorted(maps.Keys(want))[dice.IntN(len(want))] }
	for round := range 10 {
		for range dice.IntN(4) {
			edit(dice.IntN(2) == 0, anyPage())
		}
		if path := fmt.Sprintf("new%d.md", round); dice.IntN(5) == 0 {
			want[path] = lines(path, "0")
			[]*memremote.Remote{m.git, m.drive}[dice.IntN(2)].Put(path, want[path])
			t.Log("made", path)
		}
		if m.owner == nil || dice.IntN(4) == 0 {
			m.elect(m.nodes[dice.IntN(3)])
		}
		if i := dice.IntN(5); i < 3 && m.nodes[i] != m.owner {
			t.Log("standby", i)
			m.nodes[i].sync()
		}
		left, races := dice.IntN(45), dice.IntN(4) == 0
		t.Log("active", slices.Index(m.nodes, m.owner))
		m.owner.syncUntil(func(on string, step memremote.Step) bool {
			if races && on == "drive" && step.Op == memremote.OpPut && !step.After {
				races = false
				edit(false, step.Path)
			}
			if left--; left < 0 {
				t.Logf("dies at %s %+v", on, step)
			}
			return left < 0
		})
		t.Logf("Git %q\nDrive %q\nnodes %q", m.git.Files(), m.drive.Files(), []map[string]string{m.nodes[0].tree(), m.nodes[1].tree(), m.nodes[2].tree()})
	}
	m.elect(m.nodes[dice.IntN(3)])
	t.Log("last", slices.Index(m.nodes, m.owner))
	m.wantEverywhere(want)
}
