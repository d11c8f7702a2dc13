//go:build unix

package page_test

import (
	"fmt"
	"testing"

	"github.com/wikisync/wikisync/internal/testkit/clitest"
	"github.com/wikisync/wikisync/internal/testkit/drivetest"
	"github.com/wikisync/wikisync/syncer"
)

func TestAConflictIsSettledByKeyboard(t *testing.T) {
	inParallel(t)
	p := newTab(t, "en")
	w := disputed(t, files{"a.md": "at 9:00 daily\n"}, files{"a.md": "at 8:00 daily\n"}, files{"a.md": "at 7:00 daily\n"})
	p.open(w.link)
	p.sees("Conflict")
	p.tabTo("中文")
	p.tabTo("wiki")
	p.press("Enter")
	p.sees("Compare and settle")
	p.tabTo("Compare and settle")
	p.press("Enter")
	p.sees("Changed on both sides")
	equal(t, "what is marked", p.eval("[...document.querySelectorAll('mark')].map(e => e.textContent)"), "8,7")
	equal(t, "side by side", p.eval("(([a, b]) => a.top === b.top && a.right <= b.left)([...document.querySelectorAll('.cell')].map(e => e.getBoundingClientRect()))"), "true")
	p.tabTo("The local version")
	p.press("ArrowDown")
	p.tabTo("Save and sync")
	p.press("Enter")
	p.sees(settled, "Nothing needs you here.")
	w.agreesOn("a.md", "at 7:00 daily\n")
	var history syncer.History
	w.Run("history", "a.md", "--bundle", "wiki", "--json").Want(0).Decode(&history)
	w.Run("restore", "a.md", "--bundle", "wiki", "--version", history.Versions[0].ID).Want(0)
	equal(t, "the side that lost", clitest.Read(t, w.dir, "a.md"), "at 8:00 daily\n")
}

func TestABridgeIsSettledWithTheRemoteInDispute(t *testing.T) {
	inParallel(t)
	p, drive := newTab(t, "en"), drivetest.New(t, drivetest.Options{SkipSeconds: true})
	w := newHost(t, drive.Env()...).wiki("wiki", files{"a.md": "base\n", "b.md": "kept\n"})
	w.bridge(drive)
	w.publish(files{"a.md": "from Git\n"})
	drive.Put("a.md", "from Drive\n")
	drive.Remove("b.md")
	w.serve(onRequest + anyPort + "poll_budget = 300\n")
	p.open(w.link + "&bundle=wiki")
	p.sees("Missing on the remote")
	p.click("Restore: b.md")
	p.says("Restored b.md.", published)
	p.lacks("Missing on the remote")
	equal(t, "the restored file on Drive", drive.Files()["b.md"], "kept\n")
	p.click("Compare and settle")
	p.sees("Remote (drive)", "from Git", "from Drive")
	p.click("Combine or edit")
	p.click("Save and sync")
	p.sees(settled, "Nothing needs you here.")
	w.agreesOn("a.md", "from Git\nfrom Drive\n")
	equal(t, "the settled file on Drive", drive.Files()["a.md"], "from Git\nfrom Drive\n")
	p.sees(fmt.Sprintf("%d of 300", w.detail().Calls), "1 sent", "1 received")
}
