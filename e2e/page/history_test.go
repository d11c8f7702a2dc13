//go:build unix

package page_test

import (
	"encoding/json"
	"fmt"
	"net/http"
	"net/url"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/wikisync/wikisync/internal/testkit"
	"github.com/wikisync/wikisync/internal/testkit/clitest"
)

// words returns a route's word diff as git would print it.
func (w wiki) words(route, query string) (text string) {
	w.t.Helper()
	var diff struct {
		Obstacle string
		Passages []struct{ Edits [][3]string }
	}
	w.get("/page/"+route+"?bundle=wiki&"+query, &diff)
	for _, passage := range diff.Passages {
		for _, edit := range passage.Edits {
			text += edit[0] + "[-" + edit[1] + "-]{+" + edit[2] + "+}"
		}
	}
	return diff.Obstacle + strings.NewReplacer("[--]", "", "{++}", "").Replace(text)
}

type fileHistory struct {
	Content string
	Events  []struct {
		Author, Did, Message string
		Files                []struct{ After, Before string }
	}
}

func (w wiki) historyOf(path string) fileHistory {
	w.t.Helper()
	var answer struct{ Data fileHistory }
	w.get("/page/versions?bundle=wiki&path="+url.QueryEscape(path), &answer)
	return answer.Data
}

// changes returns the rows of the bundle's history that a search finds, newest first.
func (w wiki) changes(search string) string {
	w.t.Helper()
	var answer struct {
		Data struct {
			Events []struct {
				Did, Message, Undo string
				Files              []struct {
					Path, From string
					Removed    bool
				}
			}
		}
	}
	w.get("/page/history?bundle=wiki&q="+url.QueryEscape(search), &answer)
	var rows []string
	for _, event := range answer.Data.Events {
		row := strings.TrimSpace(event.Did+" "+event.Message) + ":"
		for _, file := range event.Files {
			if row += " " + strings.TrimPrefix(file.From+">"+file.Path, ">"); file.Removed {
				row += " (removed)"
			}
		}
		if strings.HasPrefix(event.Undo, "wikisync undo ") && strings.HasSuffix(event.Undo, " --bundle "+w.dir) {
			row += " (undo)"
		}
		rows = append(rows, row)
	}
	return strings.Join(rows, "; ")
}

// editsOf returns each edit of a file with its own change, newest first.
func (w wiki) editsOf(path string) (edits []string) {
	w.t.Helper()
	for _, event := range w.historyOf(path).Events {
		query := url.Values{"path": {path}, "from": {event.Files[0].Before}, "to": {event.Files[0].After}}
		edits = append(edits, event.Did+event.Message+": "+w.words("words", query.Encode()))
	}
	return edits
}

func TestAFilesHistoryShowsEachEditAndRestoresIt(t *testing.T) {
	inTurn(t)
	const base = "Refunds take 30 days.\n\n每周一上午交接班。\n"
	w := newHost(t).wiki("wiki", files{"faq.md": base, "logo.png": "\x00one", "empty.md": ""})
	w.serve(onRequest + anyPort)
	w.asTeammate("Ann Lee", "Move the shift", func(dir string) { clitest.Write(t, dir, "faq.md", strings.Replace(base, "一", "二", 1)) })
	w.edit(files{"faq.md": strings.Replace(base, "30", "14", 1), "logo.png": "\x00two"})
	w.sync()
	const merged = "Refunds take 14 days.\n\n每周二上午交接班。\n"
	w.agreesOn("faq.md", merged)

	// Neither side of the merge is credited with the other's change.
	edits := strings.Join(w.editsOf("faq.md"), "\n") + "\n"
	for _, want := range []string{"saved: Refunds take [-30-]{+14+} days.\n", "Move the shift: 每周[-一-]{+二+}上午交接班。\n"} {
		equal(t, want+" in "+edits, strings.Contains(edits, want), true)
	}
	equal(t, "a picture", w.editsOf("logo.png")[0], "saved: binary")

	shown := w.historyOf("faq.md")
	request := args{"version": shown.Events[0].Files[0].Before, "content": shown.Content}
	w.asTeammate("Bo", "Add a line", func(dir string) { clitest.Write(t, dir, "faq.md", merged+"More.\n") })
	w.sync()
	w.send("restore-version?path=faq.md", request, http.StatusConflict, "changed after they were shown")
	w.agreesOn("faq.md", merged+"More.\n")
	w.send("restore-version?path=faq.md", args{"version": request["version"]}, http.StatusBadRequest, "which text was shown")
	w.send("restore-version?path=../faq.md", request, http.StatusBadRequest, "cannot be used")
	shown = w.historyOf("faq.md")
	request["content"] = shown.Content
	w.send("restore-version?path=faq.md", args{"version": shown.Events[len(shown.Events)-1].Files[0].Before, "content": shown.Content}, http.StatusNotFound, "did not exist")
	w.achieves("restore-version?path=faq.md", request, "published")
	w.agreesOn("faq.md", base)
	equal(t, "the latest edit", w.historyOf("faq.md").Events[0].Did, "restored")

	// Keeping the local side is listed after the edit that it drops, though it writes nothing and the remote is away.
	w.edit(files{"faq.md": "ours\n"})
	w.asTeammate("Bo", "Rewrite", func(dir string) { clitest.Write(t, dir, "faq.md", "theirs\n") })
	w.sync()
	testkit.Must(t, os.Rename(w.bare, w.bare+".away"))
	w.Run("resolve", "faq.md", "--take", "local", "--bundle", "wiki")
	testkit.Must(t, os.Rename(w.bare+".away", w.bare))
	w.sync()
	w.agreesOn("faq.md", "ours\n")
	equal(t, "the choice", w.editsOf("faq.md")[0], "kept: [-theirs-]{+ours+}")
	equal(t, "the command lists it", strings.Contains(w.Run("history", "faq.md", "--bundle", "wiki").Stdout, "(here): resolution: kept the local version"), true)

	empty := w.historyOf("empty.md")
	w.achieves("restore-version?path=empty.md", args{"version": empty.Events[0].Files[0].After, "content": empty.Content}, "published")

	var first, second struct {
		Stamp string
		Data  json.RawMessage
	}
	w.get("/page/history?bundle=wiki", &first)
	w.get("/page/history?bundle=wiki&have="+first.Stamp, &second)
	equal(t, "the history is read again though nothing has happened", string(second.Data), "")
}

type previewed struct {
	ID, Reason string
	Entries    []struct{ Path, Action string }
}

func (w wiki) preview(route string, request args) (plan previewed) {
	w.t.Helper()
	testkit.Must(w.t, json.Unmarshal([]byte(w.send(route, request, http.StatusOK, "")), &plan))
	return plan
}

func (w wiki) planIs(plan previewed, want string) {
	w.t.Helper()
	var got struct{ State string }
	w.get("/page/plan?bundle=wiki&id="+plan.ID, &got)
	equal(w.t, "the plan", got.State, want)
	status, _ := w.ask("GET /page/plan-file?bundle=wiki&id="+plan.ID, "")
	equal(w.t, "a plan that is "+want+" can be downloaded", status == http.StatusOK, want == "valid")
}

func TestAPlanStandsOnlyWhileItCouldBeApplied(t *testing.T) {
	inTurn(t)
	pages := essays("a.md", "b.md", "c.md", "kept.md", "guides/x.md", "guides/y.md", "faq.md")
	w := newHost(t).wiki("wiki", pages)
	w.remove("a.md", "b.md", "c.md")
	w.serve(onRequest + anyPort)
	apply := func(plan previewed) {
		_, content := w.ask("GET /page/plan-file?bundle=wiki&id="+plan.ID, "")
		clitest.Write(t, w.Home, "plan.json", content)
		w.In(w.dir).Run("apply", filepath.Join(w.Home, "plan.json"))
	}

	both := w.preview("deletion-plan", args{"held": []string{"b.md", "c.md"}})
	part := w.preview("deletion-plan", args{"held": []string{"a.md"}, "paths": []string{"./kept.md"}, "reason": "Replaced"})
	equal(t, "the part", fmt.Sprint(part.Entries, part.Reason), "[{a.md } {kept.md }]Replaced")
	w.send("deletion-plan", args{"held": []string{"faq.md"}}, http.StatusNotFound, "no file that is held")
	w.send("deletion-plan", args{}, http.StatusBadRequest, "no paths")
	w.settleHolds("restore", "published", w.holdsOnly("missing: a.md b.md c.md")["missing"].holds()[1])
	w.planIs(both, "outdated")
	w.remove("b.md")
	w.sync()
	w.planIs(both, "outdated")

	testkit.Must(t, os.Rename(w.bare, w.bare+".away"))
	w.sync()
	w.planIs(part, "unchecked")
	testkit.Must(t, os.Rename(w.bare+".away", w.bare))
	w.sync()
	w.planIs(part, "valid")
	w.agreesOn("kept.md", pages["kept.md"])
	apply(part)
	w.planIs(part, "applied")
	w.lacks("a.md", "kept.md")
	equal(t, "the plan's row", w.changes("a.md"), "deleted Replaced: a.md kept.md (undo); saved: a.md (removed)")
	equal(t, "the file that was not held", w.changes("kept.md"), "deleted Replaced: kept.md a.md (undo)")
	equal(t, "a file that is only held", w.changes("c.md"), "saved: c.md (removed)")
	for path, want := range (files{"c.md": `removed +c.md by .* \(here, on that side only\)`, "kept.md": `deleted +kept.md by .* \(here\): deleted by plan`}) {
		listed := w.Run("history", path, "--bundle", "wiki").Stdout
		equal(t, want+" in "+listed, regexp.MustCompile(want).MatchString(listed), true)
	}
	w.In(w.dir).Run("undo", part.ID)
	w.agreesOn("a.md", pages["a.md"])
	equal(t, "the plan once it is undone", w.changes("Replaced"), "deleted Replaced: a.md kept.md")

	tidy := func(name string, paths ...string) {
		w.asTeammate(name, "Tidy", func(dir string) {
			for _, path := range paths {
				clitest.Write(t, dir, path, pages[path]+name+"\n")
			}
		})
		w.sync()
	}
	tidy("Ann", "guides/y.md")
	tidy("Tidy Agent", "guides/x.md", "faq.md")
	var past struct {
		Data struct {
			Events []struct{ Author, Since string }
		}
	}
	w.get("/page/history?bundle=wiki&q=ANN", &past)
	request := args{"to": past.Data.Events[0].Since, "author": " tidy agent", "paths": []string{"guides/"}}
	rollback := w.preview("rollback-plan", request)
	equal(t, "the rollback", fmt.Sprint(rollback.Entries), "[{guides/x.md put-back}]")
	equal(t, "its change", w.words("plan-words", "path=guides/x.md&id="+rollback.ID), "[-Tidy Agent-]")
	w.send("rollback-plan", args{"to": "yesterday-ish"}, http.StatusBadRequest, "yesterday-ish")
	w.send("rollback-plan", args{"to": request["to"], "author": "Nobody"}, http.StatusNotFound, "Tidy Agent")
	w.agreesOn("guides/x.md", pages["guides/x.md"]+"Tidy Agent\n")
	apply(rollback)
	w.planIs(rollback, "applied")
	w.agreesOn("guides/x.md", pages["guides/x.md"])
	equal(t, "the latest edit", w.historyOf("guides/x.md").Events[0].Did, "rolledBack")

	w.edit(files{"faq.md": "Not synced yet.\n"})
	w.send("rollback-plan", args{"to": request["to"], "paths": []string{"faq.md"}}, http.StatusOK, `"causes":{"faq.md":"unsettled"}`)
}
