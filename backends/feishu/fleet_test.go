package feishu_test

import (
	"bytes"
	"maps"
	"slices"
	"strconv"
	"strings"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/wikisync/wikisync/backends"
	"github.com/wikisync/wikisync/backends/feishu"
	"github.com/wikisync/wikisync/internal/base/fleet"
	"github.com/wikisync/wikisync/internal/testkit"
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
	config feishu.Config
	seats  [2]*fleettest.Seat
	nodes  [2]*syncer.Bundle
}

const tea = "# Tea\n\n* Boil the *secret* water.\n\nWait a while.\n\nPour it out.\n"

func newBridges(t *testing.T, wiki bool) *bridges {
	t.Parallel()
	return openBridges(t, wiki)
}

func openBridges(t *testing.T, wiki bool) *bridges {
	b := &bridges{t: t, git: memremote.NewGit(), server: driveWith(t, drivetest.Options{SkipSeconds: true}, nil)}
	if b.config = configFor(t, b.server); wiki {
		b.config.URL = b.server.Wiki().Remote()
	}
	for i := range b.nodes {
		b.seats[i] = &fleettest.Seat{Fleet: &b.Fleet}
		b.open(i, b.seats[i])
	}
	return b
}

// open gives a node an empty folder.
func (b *bridges) open(i int, seat fleet.Seat) {
	config := b.config
	node := syncer.New(b.t.TempDir(), syncer.Options{
		Fleet: seat, Remotes: []syncer.Remote{{Name: "git", URL: "git"}, {Name: "feishu", URL: b.config.URL}},
		Connect: func(remote syncer.Remote, _, stateDir string) (backends.Backend, backends.Deleter, error) {
			if own := config; remote.Name == "feishu" {
				own.StateDir = stateDir
				return feishu.Open(own)
			}
			backend, deleter := b.git.Connect()
			return backend, deleter, nil
		},
	})
	b.nodes[i] = node
	b.t.Cleanup(func() { _ = node.Close() })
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

func TestTwoBridgesThatMakeTwinsSaySo(t *testing.T) {
	for name, making := range map[string]drivetest.Endpoint{"drive": drivetest.Upload, "wiki": drivetest.CreateNode} {
		t.Run(name, func(t *testing.T) {
			b := newBridges(t, name == "wiki")
			var notes []string
			bridge := func(i int) {
				report, err := b.nodes[i].Sync(t.Context(), syncer.Request{Bind: true})
				if notes = append(notes, report.Notes...); err != nil || len(report.Attention) > 0 {
					t.Errorf("bridge %d: %+v, %v", i, report, err)
				}
			}
			b.git.Put("Tea.md", tea)
			b.git.Put("Old.md", "# Old\n\nIts record explains nothing.\n")
			for i := range b.nodes {
				b.config.AppID += "x" // one process makes an app's calls one at a time
				b.config.AppSecret = drivetest.SecretOf(b.config.AppID)
				b.open(i, fleet.Alone)
				bridge(i)
			}
			plan, err := b.nodes[0].Plan(t.Context(), syncer.PlanRequest{Paths: []string{"Old.md"}})
			testkit.Must(t, err)
			_, err = b.nodes[0].Apply(t.Context(), plan)
			testkit.Must(t, err)
			if bridge(1); len(notes) > 0 {
				t.Fatalf("before the twins the notes are %q", notes)
			}
			b.git.Put("Oil.md", "# Oil\n\nPress it.\n")
			var raced atomic.Bool
			b.server.Before(func(call drivetest.Call) *drivetest.Fault {
				if call.Endpoint == making && !raced.Swap(true) {
					bridge(1)
				}
				return nil
			})
			if bridge(0); !strings.Contains(strings.Join(notes, "\n"), "a second bridge") {
				t.Fatalf("the notes are %q", notes)
			}
		})
	}
}

// afterEachWrite ends the first node's term at each write to the Wiki that change leads to, in turn, and then calls check.
func afterEachWrite(t *testing.T, before, change, check func(*bridges)) {
	t.Parallel()
	for n, more := 1, true; more; n++ {
		more = false
		t.Run(strconv.Itoa(n), func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				b, writes := openBridges(t, true), 0
				before(b)
				b.takeOver(0)
				change(b)
				remove := b.server.Before(func(call drivetest.Call) *drivetest.Fault {
					if call.Endpoint.IsWikiWrite() {
						if writes++; writes == n {
							t.Log("the last write is", call.Endpoint, call.Path)
							b.Elect(nil)
						}
					}
					return nil
				})
				_, _ = b.nodes[0].Sync(t.Context(), syncer.Request{})
				if remove(); writes >= n {
					more = true
					check(b)
				}
			})
		})
	}
}

func (b *bridges) wantInGit(attention []syncer.Attention, want map[string]string) {
	b.t.Helper()
	if files := b.git.Files(); len(attention) > 0 || !maps.Equal(files, want) {
		b.t.Fatalf("Git holds %q, want %q; attention: %+v", files, want, attention)
	}
}

func TestASuccessorKnowsThatANewWikiPageLanded(t *testing.T) {
	const oil = "# Oil\n\nPress it.\n"
	before, create := func(b *bridges) { b.git.Put("Tea.md", tea) }, func(b *bridges) { b.git.Put("Oil.md", oil) }
	t.Run("edited", func(t *testing.T) {
		afterEachWrite(t, before, create, func(b *bridges) {
			want := map[string]string{"Tea.md": tea, "Oil.md": oil}
			if page := b.server.Wiki().Page("Oil"); page != nil {
				page.Replace("Press", "Pour")
				want["Oil.md"] = "# Oil\n\nPour it.\n"
			}
			b.wantInGit(b.takeOver(1), want)
		})
	})
	for name, leave := range map[string]func(*drivetest.Wiki){
		"deleted": func(w *drivetest.Wiki) { w.Page("Oil").Remove() },
		"moved":   func(w *drivetest.Wiki) { w.Page("Oil").MoveTo(w.Page("Tea")) },
	} {
		t.Run(name, func(t *testing.T) {
			b := newBridges(t, true)
			before(b)
			b.takeOver(0)
			create(b)
			b.dieAfterWrite(func(e drivetest.Endpoint) bool { return e == drivetest.MoveNode }, func() {})
			leave(b.server.Wiki())
			attention := b.takeOver(1)
			if b.server.Wiki().Page("Oil") != nil || len(attention) != 1 || attention[0].Kind != syncer.KindMissingRemote {
				t.Fatalf("the Wiki holds %q; attention: %+v", slices.Sorted(maps.Keys(b.server.Wiki().Texts())), attention)
			}
		})
	}
}

func TestASuccessorFinishesHalfAWikiEdit(t *testing.T) {
	edited := "# Tea\n\n* Heat the water.\n\n## Rest\n\n> Drink it.\n"
	afterEachWrite(t, func(b *bridges) { b.git.Put("Tea.md", tea) }, func(b *bridges) { b.git.Put("Tea.md", edited) }, func(b *bridges) {
		again := strings.NewReplacer("Heat", "Warm", "Rest", "Sit").Replace(edited)
		b.git.Put("Tea.md", again)
		if b.wantCalm(b.takeOver(1), again); b.server.Wiki().Page("Tea").Text() != "Warm the water.\nSit\nDrink it.\n" {
			b.t.Fatalf("the page holds %q", b.server.Wiki().Page("Tea").Text())
		}
	})
}

func TestASuccessorTakesNoEditForPartOfAnUpload(t *testing.T) {
	b := newBridges(t, true)
	b.git.Put("Tea.md", tea)
	b.takeOver(0)
	edited := strings.Replace(tea, "Boil", "Heat", 1) + "\nDrink it.\n"
	b.git.Put("Tea.md", edited)
	b.dieAfterWrite(drivetest.Endpoint.IsBlockWrite, func() {})
	b.server.Wiki().Page("Tea").Replace("a while", "an hour")
	b.wantCalm(b.takeOver(1), strings.Replace(edited, "a while", "an hour", 1))
}

func TestASuccessorKnowsThePicturesOfAnUpload(t *testing.T) {
	shown := tea + "\n![A pot](pot.png)\n"
	for name, trees := range map[string][2]map[string]string{
		"new page": {{"Oil.md": "oil\n"}, {"Oil.md": "oil\n", "Tea.md": shown, "pot.png": drivetest.PNG("pot")}},
		"added":    {{"Tea.md": tea}, {"Tea.md": shown, "pot.png": drivetest.PNG("pot")}},
		"shared":   {{"Oil.md": "![](pot.png)\n", "Tea.md": tea, "pot.png": drivetest.PNG("pot")}, {"Oil.md": "![](pot.png)\n", "Tea.md": shown, "pot.png": drivetest.PNG("pot")}},
		"replaced": {{"Tea.md": shown, "pot.png": drivetest.PNG("jug")}, {"Tea.md": shown, "pot.png": drivetest.PNG("pot")}},
	} {
		t.Run(name, func(t *testing.T) {
			afterEachWrite(t, func(b *bridges) { b.git.Replace(trees[0]) }, func(b *bridges) {
				for path, content := range trees[1] {
					b.git.Put(path, content)
				}
			}, func(b *bridges) {
				b.wantInGit(b.takeOver(1), trees[1])
				// A picture's block is made before its image is uploaded, and may stay empty.
				shows := slices.DeleteFunc(b.server.Wiki().Page("Tea").Images(), func(image string) bool { return image == "" })
				if !slices.Equal(shows, []string{trees[1]["pot.png"]}) {
					b.t.Fatalf("the page shows %q", shows)
				}
			})
		})
	}
}
