//go:build unix

package page_test

import (
	"encoding/json"
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/wikisync/wikisync/internal/base/seen"
	"github.com/wikisync/wikisync/internal/testkit"
	"github.com/wikisync/wikisync/internal/testkit/clitest"
	"github.com/wikisync/wikisync/internal/testkit/gittest"
)

// heldGroup is one group of what needs attention.
type heldGroup struct {
	Name  string
	Items []struct {
		Hold    seen.Hold
		Remotes []string
	}
	Escaped struct {
		Count int
		Paths []string
		Since string
	}
}

func (g heldGroup) holds() (holds []seen.Hold) {
	for _, item := range g.Items {
		holds = append(holds, item.Hold)
	}
	return holds
}

// held returns the groups by name, and all of them as one line.
func (w wiki) held() (groups map[string]heldGroup, line string) {
	w.t.Helper()
	var answer struct{ Data []heldGroup }
	w.get("/page/attention?bundle=wiki", &answer)
	groups = map[string]heldGroup{}
	for _, g := range answer.Data {
		groups[g.Name], line = g, line+" "+g.Name+":"
		for _, hold := range g.holds() {
			line += " " + hold.Path
		}
	}
	return groups, strings.TrimSpace(line)
}

func (w wiki) holdsOnly(want string) map[string]heldGroup {
	w.t.Helper()
	groups, line := w.held()
	equal(w.t, "what needs attention", line, want)
	return groups
}

// send posts a request to a route of the bundle, and checks the status and some words of the reply.
func (w wiki) send(route string, request any, status int, words string) string {
	w.t.Helper()
	body, err := json.Marshal(request)
	testkit.Must(w.t, err)
	route, query, _ := strings.Cut(route, "?")
	got, reply := w.ask("POST /page/"+route+"?bundle=wiki&"+query, string(body))
	if got != status || !strings.Contains(reply, words) {
		w.t.Fatalf("%s: got %d %.500s, want %d and %s", route, got, reply, status, words)
	}
	return reply
}

func (w wiki) settleHolds(route, result string, holds ...seen.Hold) {
	w.t.Helper()
	w.achieves(route, args{"holds": holds}, result)
}

// achieves waits for the run after an action, and checks how far that got.
func (w wiki) achieves(route string, request any, result string) {
	w.t.Helper()
	var achieved outcome
	testkit.Must(w.t, json.Unmarshal([]byte(w.send(route, request, http.StatusOK, "")), &achieved))
	testkit.Eventually(w.t, "the run has ended", func() bool {
		achieved = w.outcomeOf(achieved)
		return achieved.Why.Code != "waiting"
	})
	equal(w.t, route, achieved.Result, result)
}

func (w wiki) refusesHolds(route string, holds ...seen.Hold) {
	w.t.Helper()
	w.send(route, args{"holds": holds}, http.StatusConflict, "changed after they were shown")
}

func (w wiki) lacks(paths ...string) {
	w.t.Helper()
	for _, path := range paths {
		if _, err := os.Stat(filepath.Join(w.dir, path)); err == nil || w.published(path) != "" {
			w.t.Errorf("%s is in the folder or on the remote", path)
		}
	}
}

func (w wiki) rename(from, to string) {
	testkit.Must(w.t, os.Rename(filepath.Join(w.dir, from), filepath.Join(w.dir, to)))
}

// asTeammate pushes what a script does to a plain clone.
func (w wiki) asTeammate(name, message string, work func(dir string)) {
	dir := filepath.Join(w.t.TempDir(), "clone")
	gittest.Git(w.t, w.Home, "clone", "-q", w.bare, dir)
	work(dir)
	gittest.Git(w.t, dir, "add", "-A")
	gittest.Git(w.t, dir, "commit", "-qm", message, "--author", name+" <someone@example.com>")
	gittest.Git(w.t, dir, "push", "-q")
}

// essays are pages that have nothing in common, and enough words for the brake.
func essays(paths ...string) files {
	pages := files{}
	for _, path := range paths {
		for i := range 30 {
			pages[path] += fmt.Sprintf("%s%d ", strings.Map(func(r rune) rune { return max(r, 'a') }, path), i)
		}
		pages[path] += "\n"
	}
	return pages
}

func TestRestoreActsOnExactlyWhatItNames(t *testing.T) {
	inTurn(t)
	pages := essays("a.md", "b.md", "c.md", "d.md", "moved.md", "emptied.md", "deleted.md", "late.md")
	w := newHost(t).wiki("wiki", pages)
	plan := filepath.Join(w.Home, "plan.json")
	w.In(w.dir).Run("delete", "deleted.md", "--plan", plan).Want(0)
	w.In(w.dir).Run("apply", plan).Want(0)
	w.asTeammate("Ann", "Copy it back", func(dir string) { clitest.Write(t, dir, "deleted.md", pages["deleted.md"]) })
	w.remove("a.md", "b.md")
	w.rename("moved.md", "new.md")
	w.edit(files{"emptied.md": ""})
	w.serve(onRequest + anyPort)
	const others = "emptied: emptied.md moved: moved.md resurrected: deleted.md"
	shown := w.holdsOnly(others + " missing: a.md b.md")

	w.remove("c.md", "late.md")
	w.settleHolds("restore", "published", shown["missing"].holds()...)
	w.agreesOn("b.md", pages["b.md"])
	later := w.holdsOnly(others + " missing: c.md late.md")["missing"].holds()
	w.refusesHolds("restore", shown["missing"].holds()...)

	// A file that a plan has taken since stays deleted, and the request does nothing for the other either.
	w.In(w.dir).Run("delete", "late.md", "--plan", plan+"2").Want(0)
	w.In(w.dir).Run("apply", plan+"2")
	w.refusesHolds("restore", later...)
	w.lacks("late.md")
	w.send("restore", args{"holds": []seen.Hold{}}, http.StatusBadRequest, "names no held file")
	w.send("keep-local", args{"holds": later[:1]}, http.StatusBadRequest, "only through a plan")
	w.send("confirm-moves", args{"holds": later[:1]}, http.StatusBadRequest, "has not moved")
	w.holdsOnly(others + " missing: c.md")

	w.asTeammate("Ann", "Remove", func(dir string) { gittest.Git(t, dir, "rm", "-q", "d.md") })
	w.sync()
	groups := w.holdsOnly(others + " missing: c.md d.md")
	accept := w.refusePushes()
	w.settleHolds("restore", "unpublished", groups["missing"].holds()[1])
	w.settleHolds("restore", "unpublished", shown["resurrected"].holds()...)
	accept()

	testkit.Must(t, os.Rename(w.bare, w.bare+".away"))
	w.settleHolds("restore", "waiting", shown["emptied"].holds()...)
	becomes(t, "the emptied and the missing files while the remote is away", func() [2]int {
		groups, _ := w.held()
		return [2]int{len(groups["emptied"].Items), len(groups["missing"].Items)}
	}, [2]int{0, 1})
	equal(t, "the emptied file", clitest.Read(t, w.dir, "emptied.md"), pages["emptied.md"])
}

func TestHeldMovesAreConfirmedOrMovedBack(t *testing.T) {
	inTurn(t)
	pages := essays("a.md", "b.md", "c.md", "d.md", "e.md")
	w := newHost(t).wiki("wiki", pages)
	w.asTeammate("Ann", "Rename", func(dir string) { gittest.Git(t, dir, "mv", "d.md", "d2.md") })
	for _, name := range []string{"a", "b", "c", "e"} {
		w.rename(name+".md", name+"2.md")
	}
	w.serve(onRequest + anyPort)
	moves := w.holdsOnly("moved: a.md b.md c.md d.md e.md")["moved"].holds()

	elsewhere := moves[0]
	elsewhere.MovedTo = "b2.md"
	w.refusesHolds("confirm-moves", elsewhere)
	w.settleHolds("confirm-moves", "published", moves[0])
	w.lacks("a.md")
	w.agreesOn("a2.md", pages["a.md"])
	w.holdsOnly("moved: b.md c.md d.md e.md")

	w.edit(files{"b2.md": pages["b.md"] + "An edit.\n"})
	w.settleHolds("move-back", "published", moves[1])
	w.agreesOn("b.md", pages["b.md"]+"An edit.\n")
	w.settleHolds("move-back", "published", moves[3])
	w.agreesOn("d.md", pages["d.md"])
	w.lacks("b2.md", "d2.md")
	equal(t, "a confirmed move", w.changes("a2.md"), "moved: a.md>a2.md (undo)")
	equal(t, "a move and its way back", w.changes("b.md"), "moved: b2.md>b.md (undo); moved: b.md>b2.md")
	equal(t, "a teammate's move and its way back", w.changes("d.md"), "moved: d2.md>d.md (undo); moved: d.md>d2.md")

	w.settleHolds("restore", "published", moves[2])
	w.agreesOn("c.md", pages["c.md"])
	w.agreesOn("c2.md", pages["c.md"])

	w.In(w.dir).Run("pause").Want(0)
	w.settleHolds("move-back", "waiting", moves[4])
	w.In(w.dir).Run("resume").Want(0)
	w.sync()
	w.agreesOn("e.md", pages["e.md"])
	w.lacks("e2.md")
	w.holdsOnly("")
}

func TestTheBrakeIsSettledEitherWay(t *testing.T) {
	inTurn(t)
	pages := essays("it's out.md", "a.md", "b.md", "c.md", "d.md", "x.md", "y.md")
	w := newHost(t).wiki("wiki", pages)
	w.In(w.dir).Run("set", "brake", "3").Want(0)
	w.serve(onRequest + anyPort)
	w.edit(files{"it's out.md": "gone\n"})
	w.sync()
	w.edit(files{"a.md": "gone\n", "b.md": "gone\n", "c.md": "gone\n"})
	w.asTeammate("Tidy", "Tidy up", func(dir string) {
		clitest.Write(t, dir, "x.md", "tidy\n")
		clitest.Write(t, dir, "y.md", "tidy\n")
	})
	w.sync()
	shown := w.holdsOnly("brake-local: a.md b.md c.md brake-remote: x.md y.md")
	here, there, escaped := shown["brake-local"].holds(), shown["brake-remote"].holds(), shown["brake-local"].Escaped
	equal(t, "what got out", fmt.Sprintf("%d %q", escaped.Count, escaped.Paths), `1 ["it's out.md"]`)
	w.send("rollback-plan", args{"to": escaped.Since, "paths": escaped.Paths}, http.StatusOK, `"action":"put-back"`)
	equal(t, "the loss here", w.words("loss", "path=a.md&remote=origin&side=local"), "[-"+strings.TrimSuffix(pages["a.md"], "\n")+"-]{+gone+}")
	equal(t, "the loss there", w.words("loss", "path=x.md&remote=origin&side=remote"), "[-"+strings.TrimSuffix(pages["x.md"], "\n")+"-]{+tidy+}")

	// The writer goes on: what it does next was not seen, and so is neither published nor replaced.
	w.edit(files{"c.md": "worse\n", "d.md": "gone\n"})
	w.refusesHolds("keep-local", here...)
	w.refusesHolds("restore", here...)
	equal(t, "a loss that was refused", w.published("a.md"), pages["a.md"])
	w.settleHolds("keep-local", "published", here[0])
	w.agreesOn("a.md", "gone\n")
	w.settleHolds("restore", "published", here[1], there[0])
	w.agreesOn("b.md", pages["b.md"])
	w.agreesOn("x.md", pages["x.md"])
	w.settleHolds("keep-remote", "published", there[1])
	w.agreesOn("y.md", "tidy\n")
	w.holdsOnly("brake-local: c.md d.md")

	w.asTeammate("Tidy", "Tidy again", func(dir string) { clitest.Write(t, dir, "x.md", "tidy\n") })
	w.sync()
	w.settleHolds("keep-local", "published", w.holdsOnly("brake-local: c.md d.md brake-remote: x.md")["brake-remote"].holds()...)
	equal(t, "the latest edit of a file whose loss was dropped", w.historyOf("x.md").Events[0].Did, "kept")
}
