package syncer_test

import (
	"maps"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"sync"
	"syscall"
	"testing"

	"github.com/wikisync/wikisync/internal/base/fault"
	"github.com/wikisync/wikisync/internal/store/disk"
	"github.com/wikisync/wikisync/internal/testkit/memremote"
	"github.com/wikisync/wikisync/syncer"
)

// linkedWiki has curated indexes, and links of each direction.
func linkedWiki() map[string]string {
	return map[string]string{
		"index.md":         "# Handbook\n\n* [guides](guides/index.md) - How we work.\n* [tables](tables/index.md) - The warehouse.\n* [FAQ](faq.md) - Ask here first.\n",
		"faq.md":           concept("FAQ", "See [orders](tables/orders.md#keys) and [[tables/users]].\n\n`[code](tables/orders.md)`\n"),
		"guides/index.md":  "# Guides\n\n* [Setup](setup.md) - Start here.\n",
		"guides/setup.md":  concept("Setup", "Load [users](../tables/users.md).\n"),
		"tables/index.md":  "# Tables\n\n* [Sales](orders.md) - One row a sale, see [users](users.md).\n  Kept by finance.\n* [Users](users.md) - Each buyer.\n",
		"tables/orders.md": concept("Orders", lines("By [users](users.md), as in the [FAQ](../faq.md).", "last")),
		"tables/users.md":  concept("Users", "![plot](plot.png)\n"),
		"tables/plot.png":  "\x89PNG\x00",
	}
}

func (r *replica) mv(from, to string) syncer.MoveResult {
	r.t.Helper()
	result, err := r.Move(r.context(), syncer.MoveRequest{From: from, To: to})
	r.must(err)
	return result
}

func (r *replica) undoPlan(id string) {
	r.t.Helper()
	report, err := r.Undo(r.context(), id)
	if r.must(err); len(report.Attention) > 0 {
		r.t.Fatalf("the undo left %+v", report.Attention)
	}
}

// pagesOf leaves out what tells of a move.
func pagesOf(files map[string]string) map[string]string {
	delete(files, "log.md")
	return withoutRecords(files)
}

func wantMoved(want map[string]string, replicas ...*replica) {
	replicas[0].t.Helper()
	for _, r := range slices.Concat(replicas, replicas) {
		r.sync()
	}
	for _, r := range replicas {
		r.wantSettled()
		wantPages(r.t, "a folder", pagesOf(r.tree()), want)
	}
}

// changed returns files with moves made, and then each "path", "old", "new" replaced.
func changed(files, moves map[string]string, edits ...string) map[string]string {
	files = maps.Clone(files)
	for from, to := range moves {
		if to != "" {
			files[to] = files[from]
		}
		delete(files, from)
	}
	for edit := range slices.Chunk(edits, 3) {
		files[edit[0]] = strings.Replace(files[edit[0]], edit[1], edit[2], 1)
	}
	return files
}

const ordersEntry = "* [Sales](orders.md) - One row a sale, see [users](users.md).\n  Kept by finance.\n"

var moveStories = []struct {
	name, from, to string
	want           map[string]string
}{
	{"in place", "tables/orders", "tables/sales", changed(linkedWiki(), map[string]string{"tables/orders.md": "tables/sales.md"},
		"faq.md", "orders.md#", "sales.md#", "tables/index.md", "(orders.md)", "(sales.md)")},
	{"to another folder", "tables/orders.md", "guides", changed(linkedWiki(), map[string]string{"tables/orders.md": "guides/orders.md"},
		"faq.md", "tables/orders.md#", "guides/orders.md#", "guides/orders.md", "(users.md)", "(../tables/users.md)", "tables/index.md", ordersEntry, "",
		"guides/index.md", "* [Setup]", strings.Replace(ordersEntry, "(users", "(../tables/users", 1)+"* [Setup]")},
	{"out of a folder that is left empty", "guides/setup.md", "start/", changed(linkedWiki(), map[string]string{"guides/setup.md": "start/setup.md", "guides/index.md": ""},
		"start/index.md", "", "# Note\n\n* [Setup](setup.md) - Start here.\n", "index.md", "* [guides](guides/index.md) - How we work.\n", "* [start](start/index.md)\n")},
	{"a folder into another", "tables", "guides", changed(linkedWiki(), map[string]string{
		"tables/index.md": "guides/tables/index.md", "tables/orders.md": "guides/tables/orders.md", "tables/users.md": "guides/tables/users.md", "tables/plot.png": "guides/tables/plot.png",
	}, "faq.md", "(tables/orders.md#", "(guides/tables/orders.md#", "guides/setup.md", "../tables", "tables", "guides/tables/orders.md", "../faq", "../../faq",
		"index.md", "* [tables](tables/index.md) - The warehouse.\n", "", "guides/index.md", "* [Setup]", "* [tables](tables/index.md) - The warehouse.\n* [Setup]")},
}

func TestAMoveAndItsUndoOnAnotherReplica(t *testing.T) {
	for _, story := range moveStories {
		t.Run(story.name, func(t *testing.T) {
			onBothShapes(t, func(t *testing.T, remote *memremote.Remote) {
				a, b := pair(t, remote, linkedWiki())
				id := a.mv(story.from, story.to).Plan
				wantPages(t, "the folder, before any sync,", pagesOf(a.tree()), story.want)
				wantMoved(story.want, a, b)
				b.undoPlan(id)
				wantMoved(linkedWiki(), b, a)
				a.undoPlan(id)
				wantMoved(linkedWiki(), a, b)
			})
		})
	}
}

func TestAMoveIsUndoneBeforeItIsPublishedAndWithoutARemote(t *testing.T) {
	for _, story := range moveStories {
		t.Run(story.name, func(t *testing.T) {
			onBothShapes(t, func(t *testing.T, remote *memremote.Remote) {
				a, b := pair(t, remote, linkedWiki())
				a.undoPlan(a.mv(story.from, story.to).Plan)
				wantMoved(linkedWiki(), a, b)

				alone := &replica{t: t, Bundle: syncer.New(t.TempDir(), syncer.Options{})}
				for path, content := range linkedWiki() {
					alone.write(path, content)
				}
				id := alone.mv(story.from, story.to).Plan
				wantPages(t, "the folder", pagesOf(alone.tree()), story.want)
				alone.undoPlan(id)
				wantPages(t, "the folder", pagesOf(alone.tree()), linkedWiki())
			})
		})
	}
}

// killedAt runs work, and then puts the folder back as it was before the nth change of a file. It reports whether there were so many.
func (r *replica) killedAt(n int, work func()) (killed bool) {
	var guard sync.Mutex
	snapshot, outer := r.t.TempDir(), r.wrap
	hook := hooked(func(op, _ string) error {
		guard.Lock()
		defer guard.Unlock()
		if op == "read" || op == "list" {
			return nil
		}
		if n--; n == -1 {
			killed = true
			return os.CopyFS(snapshot, os.DirFS(r.Dir()))
		}
		return nil
	})
	if r.wrap = hook; outer != nil {
		r.wrap = func(real disk.Disk) disk.Disk { return hook(outer(real)) }
	}
	work()
	if r.wrap = outer; killed {
		r.must(r.Close())
		r.must(os.RemoveAll(r.Dir()))
		r.must(os.Rename(snapshot, r.Dir()))
		r.Bundle = syncer.New(r.Dir(), syncer.Options{Connect: r.connect})
	}
	return killed
}

var planID = regexp.MustCompile(`plan \d{8}-\d{6}-\w+`)

func wantEachKillMended(t *testing.T, wrap func(disk.Disk) disk.Disk, from, to string, want map[string]string) {
	finished := 0
	for n := 0; ; n++ {
		remote := memremote.NewGit()
		a, b := pair(t, remote, linkedWiki())
		if a.wrap = wrap; !a.killedAt(n, func() { a.mv(from, to) }) {
			break
		}
		records, _ := filepath.Glob(a.file(".wikisync-deletions/*.json"))
		a.sync()
		if a.wantSettled(); len(records) == 0 {
			if !maps.Equal(a.tree(), linkedWiki()) {
				t.Fatalf("a kill at step %d, before the record, left %q", n, a.tree())
			}
			continue
		}
		finished++
		if wantMoved(want, b); len(planID.FindAllString(b.read("log.md"), -1)) != 1 {
			t.Fatalf("a kill at step %d left the log\n%s", n, b.read("log.md"))
		}
	}
	if finished < 5 {
		t.Fatalf("only %d kills came after the record", finished)
	}
}

func TestOneSyncFinishesAMoveThatIsKilledAtAnyStep(t *testing.T) {
	for _, story := range moveStories {
		t.Run(story.name, func(t *testing.T) {
			t.Parallel()
			wantEachKillMended(t, nil, story.from, story.to, story.want)
		})
	}
}

func folding(real disk.Disk) disk.Disk { return foldingDisk{real} }

func TestAChangeOfCaseOnADiskThatIgnoresIt(t *testing.T) {
	for _, story := range []struct {
		from, to string
		want     map[string]string
	}{
		{"faq.md", "FAQ.md", changed(linkedWiki(), map[string]string{"faq.md": "FAQ.md"}, "index.md", "faq.md", "FAQ.md", "tables/orders.md", "faq.md", "FAQ.md")},
		{"guides", "Guides", changed(linkedWiki(), map[string]string{"guides/index.md": "Guides/index.md", "guides/setup.md": "Guides/setup.md"}, "index.md", "(guides/", "(Guides/")},
	} {
		t.Run(story.from, func(t *testing.T) {
			onBothShapes(t, func(t *testing.T, remote *memremote.Remote) {
				a, b := pair(t, remote, linkedWiki())
				a.wrap, b.wrap = folding, folding
				id := a.mv(story.from, story.to).Plan
				wantMoved(story.want, a, b)
				b.undoPlan(id)
				wantMoved(linkedWiki(), b, a)
			})
			wantEachKillMended(t, folding, story.from, story.to, story.want)
		})
	}
}

func TestEditsOnEverySideFollowAMoveAndItsUndo(t *testing.T) {
	onBothShapes(t, func(t *testing.T, remote *memremote.Remote) {
		a, b := pair(t, remote, map[string]string{"p.md": prose("tea", "first", "last"), "q.md": "[p](p.md)\n"})
		b.write("p.md", prose("tea", "first", "theirs"))
		b.sync()
		a.write("p.md", prose("tea", "mine", "last"))
		id := a.mv("p.md", "new/r.md").Plan
		a.mv("new", "newer")
		wantEverywhere(map[string]string{"newer/r.md": prose("tea", "mine", "theirs"), "q.md": "[p](newer/r.md)\n"}, a, b)

		b.write("newer/r.md", prose("tea", "mine", "later"))
		a.undoPlan(id)
		wantEverywhere(map[string]string{"p.md": prose("tea", "mine", "later"), "q.md": "[p](p.md)\n"}, b, a)
	})
}

func TestTwoPagesSwapNamesBeforeAnySync(t *testing.T) {
	onBothShapes(t, func(t *testing.T, remote *memremote.Remote) {
		tea, ink := prose("tea", "first", "last"), prose("ink", "one", "two")
		a, b := pair(t, remote, map[string]string{"p.md": tea, "q.md": ink, "r.md": "[tea](p.md) [ink](q.md)\n"})
		a.mv("p.md", "spare.md")
		a.mv("q.md", "p.md")
		a.mv("spare.md", "q.md")
		wantEverywhere(map[string]string{"p.md": ink, "q.md": tea, "r.md": "[tea](q.md) [ink](p.md)\n"}, a, b)
	})
}

func TestAFileWhoseNewPathCannotBeWrittenStays(t *testing.T) {
	onBothShapes(t, func(t *testing.T, remote *memremote.Remote) {
		a, b := pair(t, remote, map[string]string{"d/p.md": "tea\n", "d/q.md": "ink\n", "r.md": "[p](d/p.md) [q](d/q.md)\n"})
		a.wrap = hooked(func(op, name string) error {
			if op == "move" && name == "e/q.md" {
				return syscall.EACCES
			}
			return nil
		})
		if _, err := a.Move(a.context(), syncer.MoveRequest{From: "d", To: "e"}); err == nil || !strings.Contains(err.Error(), "d/q.md did not move") {
			t.Fatalf("the move ended with %v", err)
		}
		wantEverywhere(map[string]string{"e/p.md": "tea\n", "d/q.md": "ink\n", "r.md": "[p](e/p.md) [q](d/q.md)\n"}, a, b)
	})
}

func TestASaveInTheMidstOfAMoveIsKept(t *testing.T) {
	onBothShapes(t, func(t *testing.T, remote *memremote.Remote) {
		a, b := pair(t, remote, map[string]string{"p.md": prose("tea", "first", "last"), "r.md": "[p](p.md)\n"})
		var once sync.Once
		a.wrap = hooked(func(op, name string) error {
			if op == "move" && name == "q.md" {
				once.Do(func() {
					a.write("p.md", prose("tea", "saved", "last"))
					a.write("r.md", "[p](p.md) saved\n")
				})
			}
			return nil
		})
		a.mv("p.md", "q.md")
		wantEverywhere(map[string]string{"q.md": prose("tea", "saved", "last"), "r.md": "[p](q.md) saved\n"}, a, b)
	})
}

func TestAPageThatOnlyHasATeammatesNameMovesAside(t *testing.T) {
	onBothShapes(t, func(t *testing.T, remote *memremote.Remote) {
		alpha, beta := prose("alpha", "One.", "Two."), prose("beta", "Three.", "Four.")
		a, b := pair(t, remote, map[string]string{"alpha.md": alpha, "beta.md": beta})
		a.mv("alpha.md", "x.md")
		b.mv("beta.md", "x.md")
		a.sync()
		b.sync("conflict x.md")
		request := syncer.MoveRequest{From: "x.md", To: "y.md"}
		if _, err := b.Move(t.Context(), request); !strings.Contains(fault.Describe(err).Hint, "--no-links") {
			t.Fatalf("a move that would rewrite links gives %v", err)
		}
		request.NoLinks = true
		_, err := b.Move(t.Context(), request)
		b.must(err)
		wantMoved(map[string]string{"x.md": alpha, "y.md": beta}, b, a)
	})
}
