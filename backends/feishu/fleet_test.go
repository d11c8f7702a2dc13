package feishu_test

import (
	"bytes"
	"maps"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/wikisync/wikisync/backends"
	"github.com/wikisync/wikisync/backends/feishu"
	"github.com/wikisync/wikisync/internal/testkit/drivetest"
	"github.com/wikisync/wikisync/internal/testkit/fleettest"
	"github.com/wikisync/wikisync/internal/testkit/memremote"
	"github.com/wikisync/wikisync/syncer"
)

// bridges is two nodes between a Git remote in memory and the emulator.
type bridges struct {
	fleettest.Fleet
	t      *testing.T
	git    *memremote.Remote
	server *drivetest.Server
	seats  [2]*fleettest.Seat
	nodes  [2]*syncer.Bundle
}

const tea = "# Tea\n\n* Boil the *secret* water.\n\nWait a while.\n\nPour it out.\n"

func newBridges(t *testing.T, wiki bool) *bridges {
	t.Parallel()
	b := &bridges{t: t, git: memremote.NewGit(), server: driveWith(t, drivetest.Options{SkipSeconds: true}, nil)}
	config := configFor(t, b.server)
	if wiki {
		config.URL = b.server.Wiki().Remote()
	}
	for i := range b.nodes {
		b.seats[i] = &fleettest.Seat{Fleet: &b.Fleet}
		b.nodes[i] = syncer.New(t.TempDir(), syncer.Options{
			Fleet: b.seats[i], Remotes: []syncer.Remote{{Name: "git", URL: "git"}, {Name: "feishu", URL: config.URL}},
			Connect: func(remote syncer.Remote, _, stateDir string) (backends.Backend, backends.Deleter, error) {
				if own := config; remote.Name == "feishu" {
					own.StateDir = stateDir
					return feishu.Open(own)
				}
				backend, deleter := b.git.Connect()
				return backend, deleter, nil
			},
		})
		t.Cleanup(func() { _ = b.nodes[i].Close() })
	}
	return b
}

// takeOver makes a node active, and returns what then needs attention.
func (b *bridges) takeOver(i int) []syncer.Attention {
	b.t.Helper()
	b.Elect(b.seats[i])
	report, err := b.nodes[i].Sync(b.t.Context(), syncer.Request{Bind: true})
	if err != nil {
		b.t.Fatal(err)
	}
	return report.Attention
}

// dieAfterWrite runs the first node until its first write has landed, just after race.
func (b *bridges) dieAfterWrite(isWrite func(drivetest.Endpoint) bool, race func()) {
	b.t.Helper()
	var dead atomic.Bool
	defer b.server.Before(func(call drivetest.Call) *drivetest.Fault {
		if dead.Load() {
			b.t.Errorf("a node whose term had ended called %v", call.Endpoint)
		} else if isWrite(call.Endpoint) {
			race()
			dead.Store(true)
			b.Elect(nil)
		}
		return nil
	})()
	if _, _ = b.nodes[0].Sync(b.t.Context(), syncer.Request{}); !dead.Load() {
		b.t.Fatal("nothing was written")
	}
	for key, value := range b.Stored {
		if bytes.Contains(value, []byte("secret")) || bytes.Contains(value, []byte("while")) {
			b.t.Fatalf("%s holds text: %s", key, value)
		}
	}
}

func (b *bridges) wantCalm(attention []syncer.Attention, want string) {
	b.t.Helper()
	if files := b.git.Files(); len(attention) > 0 || !maps.Equal(files, map[string]string{"Tea.md": want}) {
		b.t.Fatalf("Git holds %q, want %q; attention: %+v", files, want, attention)
	}
}

func TestASuccessorRescuesWhatADriveUploadOverwrote(t *testing.T) {
	b := newBridges(t, false)
	b.git.Put("Tea.md", tea)
	b.takeOver(0)
	b.git.Put("Tea.md", strings.Replace(tea, "Boil", "Heat", 1))
	b.dieAfterWrite(func(e drivetest.Endpoint) bool { return e == drivetest.Upload }, func() { b.server.Put("Tea.md", strings.Replace(tea, "Pour", "Tip", 1)) })
	want := strings.NewReplacer("Boil", "Heat", "Pour", "Tip").Replace(tea)
	if b.wantCalm(b.takeOver(1), want); b.server.Files()["Tea.md"] != want {
		t.Fatalf("Drive holds %q", b.server.Files())
	}
}

func TestASuccessorRescuesWhatAWikiEditOverwrote(t *testing.T) {
	for name, ours := range map[string]string{"a patch": "Wait a while.\n\nPour it out. Drink.\n", "a deletion": "Pour it out.\n"} {
		t.Run(name, func(t *testing.T) {
			b := newBridges(t, true)
			b.git.Put("Tea.md", tea)
			b.takeOver(0)
			page, edited := b.server.Wiki().Page("Tea"), strings.Replace(tea, "Wait a while.\n\nPour it out.\n", ours, 1)
			b.git.Put("Tea.md", edited)
			if name == "a patch" {
				b.dieAfterWrite(drivetest.Endpoint.IsBlockWrite, func() { page.Replace("Pour", "Look. Pour") })
				b.wantCalm(b.takeOver(1), strings.Replace(edited, "Pour", "Look. Pour", 1))
				if !strings.Contains(page.Text(), "Look. Pour it out. Drink.") {
					t.Fatalf("the page holds %q", page.Text())
				}
				return
			}
			b.dieAfterWrite(drivetest.Endpoint.IsBlockWrite, func() { page.Replace("a while", "an hour") })
			attention := b.takeOver(1)
			var sides syncer.Difference
			err := b.nodes[1].Diff(t.Context(), "Tea.md", false, func(d syncer.Difference) error { sides = d; return nil })
			if len(attention) == 0 || attention[0].Kind != syncer.KindConflict || err != nil || !bytes.Contains(sides.Remote, []byte("an hour")) {
				t.Fatalf("attention is %+v, and the other side %q, %v", attention, sides.Remote, err)
			}
		})
	}
}

func TestASuccessorKnowsThatAWikiEditLanded(t *testing.T) {
	b := newBridges(t, true)
	b.git.Put("Tea.md", tea)
	b.takeOver(0)
	b.git.Put("Tea.md", strings.Replace(tea, "a while", "an hour", 1))
	b.dieAfterWrite(drivetest.Endpoint.IsBlockWrite, func() {})
	b.server.Wiki().Page("Tea").Replace("an hour", "a day")
	b.wantCalm(b.takeOver(1), strings.Replace(tea, "a while", "a day", 1))
}

func TestASuccessorKeepsTheFleetsSpelling(t *testing.T) {
	b := newBridges(t, true)
	b.server.Wiki().Root.Add("Tea", "Boil the water.")
	spelled := "# Tea\n\nBoil\nthe water.\n"
	b.git.Put("Tea.md", spelled)
	b.wantCalm(b.takeOver(0), spelled)
	b.wantCalm(b.takeOver(1), spelled)
}

func TestNodesShareTheBudget(t *testing.T) {
	b := newBridges(t, false)
	watcher := open(t, configFor(t, b.server)).Backend.(interface{ PollInterval() time.Duration })
	b.takeOver(0)
	alone := watcher.PollInterval()
	b.Nodes = 3
	if b.takeOver(0); (watcher.PollInterval() - 3*alone).Abs() > time.Second {
		t.Fatalf("one node polls every %v, and each of three every %v", alone, watcher.PollInterval())
	}
}
