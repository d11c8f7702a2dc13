//go:build unix

package page_test

import (
	"path/filepath"
	"strings"
	"testing"

	"github.com/wikisync/wikisync/internal/testkit/drivetest"
	"github.com/wikisync/wikisync/internal/testkit/gittest"
)

func TestHoldsAndHistoryOnABridge(t *testing.T) {
	inTurn(t)
	drive := drivetest.New(t, drivetest.Options{SkipSeconds: true})
	pages := essays("a.md", "b.md", "c.md", "d.md", "e.md")
	w := newHost(t, drive.Env()...).wiki("wiki", pages)
	w.bridge(drive)
	w.serve(onRequest + anyPort)
	drive.Put("d.md", pages["d.md"]+"From Drive.\n")
	w.remove("a.md")
	w.rename("c.md", "c2.md")
	w.asTeammate("Ann", "Remove", func(dir string) { gittest.Git(t, dir, "rm", "-q", "b.md") })
	w.sync()
	shown := w.holdsOnly("moved: c.md missing: a.md b.md")
	equal(t, "the remotes of one row", len(shown["missing"].Items[0].Remotes), 2)
	w.settleHolds("restore", "published", shown["missing"].holds()...)
	w.settleHolds("move-back", "published", shown["moved"].holds()...)
	w.holdsOnly("")
	w.lacks("c2.md")
	for _, path := range []string{"a.md", "b.md", "c.md"} {
		w.agreesOn(path, pages[path])
		equal(t, path+" on Drive", drive.Files()[path], pages[path])
	}
	equal(t, "an edit on Drive", w.editsOf("d.md")[0], ": {+From Drive.+}")
	equal(t, "the move back", w.historyOf("c.md").Events[0].Did, "moved")

	// A page that a plan deleted comes back from its history.
	plan := filepath.Join(w.Home, "plan.json")
	w.In(w.dir).Run("delete", "e.md", "--plan", plan).Want(0)
	w.In(w.dir).Run("apply", plan).Want(0)
	past := w.historyOf("e.md")
	equal(t, "the deletion", w.editsOf("e.md")[0], "deleted: [-"+strings.TrimSuffix(pages["e.md"], "\n")+"-]")
	w.achieves("restore-version?path=e.md", args{"version": past.Events[0].Files[0].Before, "content": past.Content}, "published")
	w.agreesOn("e.md", pages["e.md"])
	equal(t, "e.md on Drive", drive.Files()["e.md"], pages["e.md"])
}
