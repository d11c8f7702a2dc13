//go:build unix

package page_test

import (
	"strings"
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

func TestCombiningKeepsTheOtherEditsAndTheLayout(t *testing.T) {
	inParallel(t)
	text := func(top, middle, bottom string) files {
		return files{"值班.md": "\ufeff" + strings.Join([]string{top, "", middle, "", bottom, ""}, "\r\n")}
	}
	p := newTab(t, "en")
	w := disputed(t, text("top", "middle", "bottom"), text("TOP", "我们", "bottom"), text("top", "他们", "BOTTOM"))
	p.open(w.link + "&bundle=wiki")
	p.click("Compare and settle")
	p.click("Combine or edit")
	p.until("result.value === %s", "TOP\n\n我们\n\n他们\n\nBOTTOM\n")
	p.click("Remote")
	p.write("result", "补充 🙂\n")
	p.click("Bundles") // a look at another view loses nothing
	p.sees("needs you")
	p.eval("history.back()")
	p.sees("Discard my edits")
	p.click("Save and sync")
	p.sees(settled)
	w.agreesOn("值班.md", text("TOP", "他们", "BOTTOM")["值班.md"]+"补充 🙂\r\n")
}

func TestFilesThatCannotBeShownAreDownloadedAndPicked(t *testing.T) {
	inParallel(t)
	version := func(word string) files {
		return files{"logo.png": "\x89PNG\x00" + word, "huge.csv": word + strings.Repeat("\nline", 30_000), "gbk.md": "\xd6\xd0\xce\xc4 " + word + "\n"}
	}
	p := newTab(t, "en")
	w := disputed(t, version("base"), version("ours"), version("theirs"))
	p.open(w.link + "&bundle=wiki")
	for path, why := range (files{"logo.png": "not a text file", "huge.csv": "too large", "gbk.md": "encoding"}) {
		p.click("Compare and settle: " + path)
		p.sees(why)
		equal(t, "editing is offered", p.eval("document.body.innerText.includes('Combine')"), "false")
		p.click("Download: Remote")
		equal(t, "the download", clitest.Read(t, "/", p.downloaded("remote-"+path)), version("theirs")[path])
		p.click("The local version")
		p.click("Save and sync")
		p.sees(settled, "Recent runs")
		w.agreesOn(path, version("ours")[path])
	}
}

func TestMarkupInPagesAndNamesStaysText(t *testing.T) {
	inParallel(t)
	const name, markup = `<img src=x onerror=alert(1)> &amp; #"%41.md`, `</textarea><script>alert(1)</script><b id="made">bold</b>`
	p := newTab(t, "en")
	w := disputed(t, files{name: "base\n"}, files{name: markup + "\n"}, files{name: "<i>theirs</i>\n", "a\u202egnp.md": "new\n"})
	madeNothing := func() {
		t.Helper()
		equal(t, "elements made from text", p.eval("document.querySelectorAll('main :is(img, script, b, i)').length"), "0")
	}
	p.open(w.link + "&bundle=wiki")
	p.sees(name)
	p.eval("document.querySelector('summary').click()")
	p.sees(`a\u202egnp.md`)
	madeNothing()
	p.click("Compare and settle")
	p.click("Combine or edit")
	p.sees(name, markup, "<i>theirs</i>")
	madeNothing()
	p.click("Save and sync")
	p.sees(settled)
	w.agreesOn(name, markup+"\n<i>theirs</i>\n")
}

func TestALongPageIsFoldedAroundItsDifference(t *testing.T) {
	inParallel(t)
	version := func(word string) files {
		return files{"long.md": "# the top\n" + strings.Repeat("- line\n", 999) + "- " + word + "\n", "torn.txt": strings.Repeat(word+"\nsame\n", 1500)}
	}
	p := newTab(t, "en")
	w := disputed(t, version("base"), version("ours"), version("theirs"))
	p.open(w.link + "&bundle=wiki")
	p.click("Compare and settle: long.md")
	p.click("Show 997 unchanged lines")
	p.sees("the top")
	equal(t, "the number of the line", p.eval("document.querySelector('.difference .remote .line').dataset.number"), "1001")

	var torn struct{ Obstacle string }
	w.get("/page/conflict?bundle=wiki&remote=origin&path=torn.txt", &torn)
	equal(t, "a file with too many differences", torn.Obstacle, "large")
}

func TestAnEmptiedFileIsEditedInTheRemotesLayout(t *testing.T) {
	inParallel(t)
	full := strings.Repeat("A line that matters.\r\n", 20)
	p := newTab(t, "en")
	w := disputed(t, files{"a.md": full}, files{"a.md": ""}, files{})
	p.open(w.link + "&bundle=wiki")
	p.sees("was emptied here", "Restore")
	p.click("Compare and settle")
	p.click("Combine or edit")
	p.click("Local")
	p.click("Save and sync")
	p.sees("The text is empty.")
	p.click("Remote")
	p.lacks("The text is empty.")
	p.write("result", "One more.\n")
	p.click("Save and sync")
	p.sees(settled)
	w.agreesOn("a.md", full+"One more.\r\n")
}

func TestABridgeIsSettledWithTheRemoteInDispute(t *testing.T) {
	inParallel(t)
	p, drive := newTab(t, "en"), drivetest.New(t, drivetest.Options{SkipSeconds: true})
	w := newHost(t, drive.Env()...).wiki("wiki", files{"a.md": "base\n", "b.md": "kept\n"})
	w.bridge(drive)
	w.publish(files{"a.md": "from Git\n"})
	drive.Put("a.md", "from Drive\n")
	drive.Remove("b.md")
	w.serve(onRequest + anyPort)
	p.open(w.link + "&bundle=wiki")
	p.sees("Missing on the remote")
	p.click("Restore: b.md")
	p.sees("Restored b.md.")
	equal(t, "the restored file on Drive", drive.Files()["b.md"], "kept\n")
	p.click("Compare and settle")
	p.sees("Remote (drive)", "from Git", "from Drive")
	p.click("Combine or edit")
	p.click("Save and sync")
	p.sees(settled, "Nothing needs you here.")
	w.agreesOn("a.md", "from Git\nfrom Drive\n")
	equal(t, "the settled file on Drive", drive.Files()["a.md"], "from Git\nfrom Drive\n")
}
