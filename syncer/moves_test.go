package syncer_test

import (
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/wikisync/wikisync/backends"
	"github.com/wikisync/wikisync/internal/base/bundlepath"
	"github.com/wikisync/wikisync/internal/testkit/memremote"
	"github.com/wikisync/wikisync/syncer"
)

// prose is a page with words of its own, whose first and last paragraphs can be edited apart.
func prose(subject, first, last string) string {
	middle := strings.ReplaceAll("The X guide tells how X is ordered.\n\nAsk the X team before X changes.\n\nEach X has one X owner and one X deputy.", "X", subject)
	return first + "\n\n" + middle + "\n\n" + last + "\n"
}

func (r *replica) move(from, to string) {
	r.t.Helper()
	r.must(os.MkdirAll(filepath.Dir(r.file(to)), 0o755))
	r.must(os.Rename(r.file(from), r.file(to)))
}

// set stores settings, each as "key=value" or "remote:key=value".
func (r *replica) set(settings ...string) *replica {
	r.t.Helper()
	for _, text := range settings {
		key, value, _ := strings.Cut(text, "=")
		remote, name, ofRemote := strings.Cut(key, ":")
		if !ofRemote {
			remote, name = "", key
		}
		r.must(r.Set(r.context(), syncer.Setting{Key: name, Value: value, Remote: remote}))
	}
	return r
}

// newBridge syncs one folder with both remotes, named git and drive.
func newBridge(t *testing.T, git, drive *memremote.Remote) *replica {
	return &replica{t: t, remote: git, Bundle: syncer.New(t.TempDir(), syncer.Options{
		Remotes: []syncer.Remote{{Name: "git", URL: "git"}, {Name: "drive", URL: "drive"}},
		Connect: func(remote syncer.Remote, _, _ string) (backends.Backend, backends.Deleter, error) {
			backend, deleter := map[string]*memremote.Remote{"git": git, "drive": drive}[remote.Name].Connect()
			return backend, deleter, nil
		},
	})}
}

func withoutRecords(files map[string]string) map[string]string {
	maps.DeleteFunc(files, func(path, _ string) bool { return bundlepath.IsRecord(path) })
	return files
}

func wantPages(t *testing.T, side string, got, want map[string]string) {
	t.Helper()
	if got = withoutRecords(got); !maps.Equal(got, want) {
		t.Fatalf("%s holds\n%q\nwant\n%q", side, got, want)
	}
}

// wantEverywhere syncs the replicas in turn, with no hold at any time, and wants just these pages on every side.
func wantEverywhere(want map[string]string, replicas ...*replica) {
	replicas[0].t.Helper()
	for _, r := range slices.Concat(replicas, replicas) {
		r.sync()
	}
	for _, r := range replicas {
		wantPages(r.t, "a folder", r.tree(), want)
		wantPages(r.t, "the remote", r.remote.Files(), want)
		writes := r.remote.Writes()
		if report := r.sync(); len(report.Changes) > 0 || report.State != syncer.StateSynced || r.remote.Writes() != writes {
			r.t.Fatalf("a further run was not idle: %+v", report)
		}
	}
}

func moveOn(remote *memremote.Remote, from, to string) {
	remote.Put(to, remote.Files()[from])
	remote.Remove(from)
}

func TestAnEditFollowsAHeldMoveInTheFolder(t *testing.T) {
	onBothShapes(t, func(t *testing.T, remote *memremote.Remote) {
		a, b := pair(t, remote, map[string]string{"p.md": prose("tea", "first", "last")})
		b.write("p.md", prose("tea", "first", "theirs"))
		b.sync()
		a.move("p.md", "new/q.md")
		a.write("new/q.md", prose("tea", "mine", "last"))
		if held := a.run(syncer.Request{DryRun: true}, "missing-local p.md").Attention[0]; held.MovedTo != "new/q.md" {
			t.Fatalf("a dry run says %+v", held)
		}
		a.sync("missing-local p.md")
		wantPages(t, "the folder", a.tree(), map[string]string{"new/q.md": prose("tea", "mine", "theirs")})

		b.write("p.md", prose("tea", "first", "theirs again"))
		b.sync()
		a.sync("missing-local p.md")
		b.write("p.md", prose("tea", "first", "a third time"))
		a.must(a.applyHeld())
		wantEverywhere(map[string]string{"new/q.md": prose("tea", "mine", "a third time")}, b, a)
	})
}

func (r *replica) applyHeld() error {
	plan, err := r.Plan(r.context(), syncer.PlanRequest{Held: true})
	if err == nil {
		_, err = r.Apply(r.context(), plan)
	}
	return err
}

func TestAnEditFollowsAHeldMoveOnTheRemote(t *testing.T) {
	onBothShapes(t, func(t *testing.T, remote *memremote.Remote) {
		a, _ := pair(t, remote, map[string]string{"p.md": prose("tea", "first", "last")})
		remote.Put("q.md", prose("tea", "theirs", "last"))
		remote.Remove("p.md")
		for _, last := range []string{"mine", "mine again"} {
			a.write("p.md", prose("tea", "first", last))
			a.sync("missing-remote p.md")
			wantPages(t, "the remote", remote.Files(), map[string]string{"q.md": prose("tea", "theirs", last)})
		}
	})
}

func TestARunForOtherPathsStillFindsWhereAnEditedPageWent(t *testing.T) {
	onBothShapes(t, func(t *testing.T, remote *memremote.Remote) {
		a, _ := pair(t, remote, map[string]string{"p.md": prose("tea", "first", "last")})
		a.move("p.md", "q.md")
		a.write("draft.md", "not yet\n")
		remote.Put("p.md", prose("tea", "first", "theirs"))
		a.run(syncer.Request{Scoped: true}, "missing-local p.md")
		if files := remote.Files(); files["q.md"] != prose("tea", "first", "theirs") || files["draft.md"] != "" {
			t.Fatalf("the remote holds %q", files)
		}
	})
}

// moveStory makes moves in turn, and then writes written, on one side. It makes edits on the other.
type moveStory struct {
	start          map[string]string
	moves          [][2]string
	written, edits map[string]string
	want           map[string]string
}

func (s moveStory) play(t *testing.T, remote *memremote.Remote, order string) {
	a, b := pair(t, remote, s.start)
	a.set("moves=follow")
	move, write, replicas := a.move, a.write, []*replica{a, b}
	if order == "moved on the remote" {
		move, write = func(from, to string) { moveOn(remote, from, to) }, remote.Put
		b.set("moves=follow")
	}
	for _, names := range s.moves {
		move(names[0], names[1])
	}
	for path, content := range s.written {
		write(path, content)
	}
	for path, content := range s.edits {
		b.write(path, content)
	}
	if order != "the move first" {
		slices.Reverse(replicas)
	}
	wantEverywhere(s.want, replicas...)
}

func TestFollowedMoves(t *testing.T) {
	tea, oil, ink := prose("tea", "first", "last"), prose("oil", "one", "two"), prose("ink", "up", "down")
	teaEdited, oilEdited := prose("tea", "first", "edited"), prose("oil", "one", "edited")
	type files = map[string]string
	for name, test := range map[string]moveStory{
		"a rename":         {files{"a.md": tea}, [][2]string{{"a.md", "b.md"}}, nil, nil, files{"b.md": tea}},
		"a change of case": {files{"a.md": tea}, [][2]string{{"a.md", "A.md"}}, nil, files{"a.md": teaEdited}, files{"A.md": teaEdited}},
		"edited on both sides": {files{"a.md": tea}, [][2]string{{"a.md", "x/b.md"}}, files{"x/b.md": prose("tea", "new", "last")},
			files{"a.md": teaEdited}, files{"x/b.md": prose("tea", "new", "edited")}},
		"an image": {files{"a.png": "\x00a"}, [][2]string{{"a.png", "b.png"}}, nil, files{"a.png": "\x00b"}, files{"b.png": "\x00b"}},
		"a new page is named": {files{"Untitled.md": "\n", "c.md": ink}, [][2]string{{"Untitled.md", "Tea.md"}}, files{"Tea.md": tea}, nil,
			files{"Tea.md": tea, "c.md": ink}},
		"a begun page is named": {files{"Untitled.md": "first\n"}, [][2]string{{"Untitled.md", "Tea.md"}}, files{"Tea.md": tea}, nil, files{"Tea.md": tea}},
		"a new page is titled":  {files{"Untitled.md": "# Untitled\n"}, [][2]string{{"Untitled.md", "Tea.md"}}, files{"Tea.md": "# Tea\n"}, nil, files{"Tea.md": "# Tea\n"}},
		"twins keep their names": {files{"x/1/a.md": tea, "x/2/a.md": tea}, [][2]string{{"x/1/a.md", "y/1/a.md"}, {"x/2/a.md", "y/2/a.md"}}, nil,
			files{"x/2/a.md": teaEdited}, files{"y/1/a.md": tea, "y/2/a.md": teaEdited}},
		"a chain": {files{"a.md": tea, "b.md": oil}, [][2]string{{"b.md", "c.md"}, {"a.md", "b.md"}}, nil,
			files{"a.md": teaEdited, "b.md": oilEdited}, files{"b.md": teaEdited, "c.md": oilEdited}},
		"a swap": {files{"a.md": tea, "b.md": oil}, [][2]string{{"a.md", "t"}, {"b.md", "a.md"}, {"t", "b.md"}}, nil,
			files{"a.md": teaEdited, "b.md": oilEdited}, files{"b.md": teaEdited, "a.md": oilEdited}},
		"a new page at the old path": {files{"a.md": tea}, [][2]string{{"a.md", "b.md"}}, files{"a.md": oil},
			files{"a.md": teaEdited}, files{"a.md": oil, "b.md": teaEdited}},
	} {
		t.Run(name, func(t *testing.T) {
			for _, order := range []string{"the move first", "the edit first", "moved on the remote"} {
				t.Run(order, func(t *testing.T) {
					onBothShapes(t, func(t *testing.T, remote *memremote.Remote) { test.play(t, remote, order) })
				})
			}
		})
	}
}

func TestAPageMovesThereAndBack(t *testing.T) {
	onBothShapes(t, func(t *testing.T, remote *memremote.Remote) {
		page := prose("tea", "first", "last")
		a, b := pair(t, remote, map[string]string{"a.md": page})
		late := newReplica(t, remote)
		late.sync()
		a.set("moves=follow")
		for _, names := range [][2]string{{"a.md", "b.md"}, {"b.md", "a.md"}, {"a.md", "c.md"}, {"c.md", "b.md"}} {
			moveOn(remote, names[0], names[1])
			wantEverywhere(map[string]string{names[1]: page}, a, b)
		}
		late.write("a.md", prose("tea", "first", "late"))
		wantEverywhere(map[string]string{"b.md": prose("tea", "first", "late")}, late, a, b, newReplica(t, remote))
	})
}

func TestWhatIsNoMove(t *testing.T) {
	tea := prose("tea", "first", "last")
	form := func(name string) string { return concept(name, prose("form", "first", "last")) }
	for name, test := range map[string]struct {
		start, written map[string]string
		held           []string
	}{
		"another page":                {map[string]string{"a.md": tea}, map[string]string{"b.md": prose("oil", "one", "two")}, []string{"a.md"}},
		"one more from the template":  {map[string]string{"a.md": form("a"), "c.md": form("c")}, map[string]string{"b.md": form("b")}, []string{"a.md"}},
		"a short form filled in anew": {map[string]string{"a.md": "# Ann\n\nSupport engineer with VPN and wiki access.\n"}, map[string]string{"b.md": "# Bob\n\nSupport engineer with VPN and wiki access.\n"}, []string{"a.md"}},
		"twins with new names":        {map[string]string{"a.md": tea, "b.md": tea}, map[string]string{"c.md": tea, "d.md": tea}, []string{"a.md", "b.md"}},
		"an ignored new path":         {map[string]string{"a.md": tea, ".gitignore": "old/\n"}, map[string]string{"old/a.md": tea}, []string{"a.md"}},
	} {
		t.Run(name, func(t *testing.T) {
			onBothShapes(t, func(t *testing.T, remote *memremote.Remote) {
				a, _ := pair(t, remote, test.start)
				a.set("moves=follow")
				var attention []string
				for _, path := range test.held {
					a.remove(path)
					attention = append(attention, "missing-local "+path)
				}
				for path, content := range test.written {
					a.write(path, content)
				}
				a.sync(attention...)
				if a.sync(attention...); remote.Files()["a.md"] != test.start["a.md"] {
					t.Fatalf("the remote holds %q", remote.Files())
				}
			})
		})
	}
}

func TestBothSidesMoveOnePage(t *testing.T) {
	onBothShapes(t, func(t *testing.T, remote *memremote.Remote) {
		a, _ := pair(t, remote, map[string]string{"a.md": prose("tea", "first", "last"), "b.md": prose("oil", "first", "last")})
		a.set("moves=follow").remove("a.md")
		a.remove("b.md")
		remote.Remove("a.md")
		remote.Remove("b.md")
		a.write("same.md", prose("tea", "mine", "last"))
		remote.Put("same.md", prose("tea", "first", "theirs"))
		a.write("mine.md", prose("oil", "mine", "last"))
		remote.Put("theirs.md", prose("oil", "first", "theirs"))
		if notes := a.sync().Notes; len(notes) != 1 || !strings.Contains(notes[0], "both to mine.md and to theirs.md") {
			t.Fatalf("the notes are %q", notes)
		}
		wantEverywhere(map[string]string{
			"same.md": prose("tea", "mine", "theirs"), "mine.md": prose("oil", "mine", "last"), "theirs.md": prose("oil", "first", "theirs"),
		}, a)
	})
}

func TestAnEditThatClashesWithAMovedPageIsAConflictThere(t *testing.T) {
	onBothShapes(t, func(t *testing.T, remote *memremote.Remote) {
		a, b := pair(t, remote, map[string]string{"a.md": prose("tea", "first", "last")})
		a.set("moves=follow").remove("a.md")
		a.write("b.md", prose("tea", "mine", "last"))
		remote.Put("a.md", prose("tea", "theirs", "last"))
		a.sync("conflict b.md")
		wantPages(t, "the remote", remote.Files(), map[string]string{"a.md": prose("tea", "theirs", "last")})
		a.must(a.Resolve(a.context(), syncer.Resolution{Path: "b.md", Take: syncer.SideRemote}))
		wantEverywhere(map[string]string{"b.md": prose("tea", "theirs", "last")}, a, b)
	})
}

func TestAnOldPathStaysUntilTheNewOneHasLanded(t *testing.T) {
	t.Parallel()
	remote, page := memremote.NewGit(), prose("tea", "first", "last")
	a, b := pair(t, remote, map[string]string{"a.md": page})
	remote.Reject(func(paths []string) *backends.Rejection {
		if slices.Contains(paths, "secret.md") {
			return &backends.Rejection{Reason: "no secrets"}
		}
		return nil
	})
	a.set("moves=follow").move("a.md", "secret.md")
	a.write("other.md", "other\n")
	_, err := a.try(syncer.Request{})
	a.must(err)
	if files := remote.Files(); !maps.Equal(files, map[string]string{"a.md": page, "other.md": "other\n"}) {
		t.Fatalf("the remote holds %q", files)
	}
	a.move("secret.md", "b.md")
	wantEverywhere(map[string]string{"b.md": page, "other.md": "other\n"}, a, b)
	if messages := remote.Messages(); !strings.HasPrefix(messages[len(messages)-1], "Move a.md to b.md\n") {
		t.Fatalf("the commits say %q", messages)
	}
}

func TestAMoveCrossesABridgeWithTheEditsOfTheFarSide(t *testing.T) {
	t.Parallel()
	for _, movedOn := range []string{"git", "drive"} {
		git, drive := memremote.NewGit(), memremote.NewDrive()
		near, far := git, drive
		if movedOn == "drive" {
			near, far = drive, git
		}
		git.Put("a.md", prose("tea", "first", "last"))
		bridge, reader := newBridge(t, git, drive).set("moves=follow"), newReplica(t, far)
		bridge.sync()
		reader.sync()
		moveOn(near, "a.md", "b.md")
		far.Put("a.md", prose("tea", "first", "far"))
		wantEverywhere(map[string]string{"b.md": prose("tea", "first", "far")}, bridge, reader)
	}
}

func TestTheNextUntitledPageIsNoEmptiedOne(t *testing.T) {
	t.Parallel()
	a, b := pair(t, memremote.NewGit(), map[string]string{"Untitled.md": "Sell hats.\n"})
	a.set("moves=follow").move("Untitled.md", "Hats.md")
	a.write("Untitled.md", "")
	wantEverywhere(map[string]string{"Hats.md": "Sell hats.\n", "Untitled.md": ""}, a, b)
}

func TestAProtectedBranchNeedNotTakeTheRecordOfItsOwnMove(t *testing.T) {
	t.Parallel()
	remote, page := memremote.NewGit(), prose("tea", "first", "last")
	a, _ := pair(t, remote, map[string]string{"a.md": page})
	remote.Reject(func([]string) *backends.Rejection { return &backends.Rejection{Reason: "no"} })
	moveOn(remote, "a.md", "b.md")
	wantEverywhere(map[string]string{"b.md": page}, a.set("moves=follow"))
}

func TestAnEditWaitsWhileTwoPagesClaimItsNewPath(t *testing.T) {
	onBothShapes(t, func(t *testing.T, remote *memremote.Remote) {
		a, b := pair(t, remote, map[string]string{"x.md": prose("tea", "first", "last"), "z.md": prose("ink", "1", "2")})
		a.set("moves=follow").move("x.md", "y.md")
		a.move("z.md", "w.md")
		a.sync()
		b.write("y.md", "Another page.\n")
		b.write("x.md", prose("tea", "first", "edited"))
		b.sync("conflict y.md")
		b.wantFile("y.md", "Another page.\n")
		b.must(b.Resolve(b.context(), syncer.Resolution{Path: "y.md", Take: syncer.SideRemote}))
		wantEverywhere(map[string]string{"y.md": prose("tea", "first", "edited"), "w.md": prose("ink", "1", "2")}, b, a)
	})
}

func TestAForkOfAMovedPageIsNamed(t *testing.T) {
	onBothShapes(t, func(t *testing.T, remote *memremote.Remote) {
		a, b := pair(t, remote, map[string]string{"x.md": prose("tea", "first", "last")})
		for r, to := range map[*replica]string{a: "a.md", b: "b.md"} {
			_, err := r.Move(r.context(), syncer.MoveRequest{From: "x.md", To: to})
			r.must(err)
		}
		a.sync()
		if notes := b.sync().Notes; len(notes) != 1 || !strings.Contains(notes[0], "both to a.md and to b.md") {
			t.Fatalf("after two moves, the notes are %q", notes)
		}
		remote.Put("x.md", prose("tea", "first", "stale"))
		if notes := a.sync().Notes; len(notes) == 0 || !strings.Contains(notes[0], "x.md is back") {
			t.Fatalf("with the page back, the notes are %q", notes)
		}
	})
}

func TestTheFirstTextOfABlankFileDoesNotFollowItToAnUnrelatedOne(t *testing.T) {
	t.Parallel()
	remote := memremote.NewGit()
	a, b := pair(t, remote, map[string]string{"Untitled.md": ""})
	moveOn(remote, "Untitled.md", "lists/todo.md")
	a.write("Untitled.md", "My notes.\n")
	wantEverywhere(map[string]string{"Untitled.md": "My notes.\n", "lists/todo.md": ""}, a, b)
}
