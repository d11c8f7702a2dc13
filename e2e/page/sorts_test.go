//go:build unix

package page_test

import (
	"strings"
	"testing"

	"github.com/wikisync/wikisync/internal/testkit/clitest"
)

const (
	markupName = `<img src=x onerror=alert(1)> &amp; #"%41.md`
	markup     = `</textarea><script>alert(1)</script><b id="made">bold</b>`
)

var fullText = strings.Repeat("A line that matters.\r\n", 20)

func windowsText(top, middle, bottom string) string {
	return "\ufeff" + strings.Join([]string{top, "", middle, "", bottom, ""}, "\r\n")
}

func oddFiles(word string) files {
	return files{
		"logo.png": "\x89PNG\x00" + word, "huge.csv": word + strings.Repeat("\nline", 30_000), "gbk.md": "\xd6\xd0\xce\xc4 " + word + "\n",
		"long.md": "# the top\n" + strings.Repeat("- line\n", 999) + "- " + word + "\n", "torn.txt": strings.Repeat(word+"\nsame\n", 1500),
	}
}

// The steps share a daemon and a page, which cost more than any of them. Each begins and ends at the bundle's view.
func TestEachSortOfFileIsSettled(t *testing.T) {
	inParallel(t)
	base, local, remote := oddFiles("base"), oddFiles("ours"), oddFiles("theirs")
	base["值班.md"], local["值班.md"], remote["值班.md"] = windowsText("top", "middle", "bottom"), windowsText("TOP", "我们", "bottom"), windowsText("top", "他们", "BOTTOM")
	base[markupName], local[markupName], remote[markupName], remote["a\u202egnp.md"] = "base\n", markup+"\n", "<i>theirs</i>\n", "new\n"
	base["emptied.md"], local["emptied.md"] = fullText, ""
	p, w := newTab(t, "en"), disputed(t, base, local, remote)
	p.open(w.link + "&bundle=wiki")
	markupStaysText(t, p, w)
	oddFilesAreDownloadedAndPicked(t, p, w)
	aLongPageIsFolded(t, p, w)
	combiningKeepsTheOtherEditsAndTheLayout(p, w)
	anEmptiedFileGetsTheRemotesLayout(p, w)
}

// compare opens a file's sides, over which the message about the last file must not stay.
func (p *tab) compare(path string) {
	p.t.Helper()
	p.click("Compare and settle: " + path)
	p.sees("What should everyone get?")
	equal(p.t, "the message over "+path, p.eval("document.getElementById('notice').innerText"), "")
}

func (p *tab) save() {
	p.t.Helper()
	p.click("Save and sync")
	p.sees(settled, "Recent runs")
}

func markupStaysText(t *testing.T, p *tab, w wiki) {
	madeNothing := func() {
		t.Helper()
		equal(t, "elements made from text", p.eval("document.querySelectorAll('main :is(img, script, b, i)').length"), "0")
	}
	p.sees(markupName)
	p.until("(document.querySelector('summary').click(), true)")
	p.sees(`a\u202egnp.md`)
	madeNothing()
	p.compare(markupName)
	p.click("Combine or edit")
	p.sees(markupName, markup, "<i>theirs</i>")
	madeNothing()
	p.save()
	w.agreesOn(markupName, markup+"\n<i>theirs</i>\n")
}

func oddFilesAreDownloadedAndPicked(t *testing.T, p *tab, w wiki) {
	for path, why := range (files{"logo.png": "not a text file", "huge.csv": "too large", "gbk.md": "encoding"}) {
		p.compare(path)
		p.sees(why)
		equal(t, "editing is offered", p.eval("document.body.innerText.includes('Combine')"), "false")
		p.click("Download: Remote")
		equal(t, "the download", clitest.Read(t, "/", p.downloaded("remote-"+path)), oddFiles("theirs")[path])
		p.click("The local version")
		p.save()
		w.agreesOn(path, oddFiles("ours")[path])
	}
}

func aLongPageIsFolded(t *testing.T, p *tab, w wiki) {
	p.compare("long.md")
	p.click("Show 997 unchanged lines")
	p.sees("the top")
	equal(t, "the number of the line", p.eval("document.querySelector('.difference .remote .line').dataset.number"), "1001")
	p.eval("history.back()")

	var torn struct{ Obstacle string }
	w.get("/page/conflict?bundle=wiki&remote=origin&path=torn.txt", &torn)
	equal(t, "a file with too many differences", torn.Obstacle, "large")
}

func combiningKeepsTheOtherEditsAndTheLayout(p *tab, w wiki) {
	const note = "Both columns now include every change that merges"
	p.compare("值班.md")
	p.lacks(note)
	p.click("Combine or edit")
	p.sees(note)
	p.until("result.value === %s", "TOP\n\n我们\n\n他们\n\nBOTTOM\n")
	p.click("Remote")
	p.write("result", "补充 🙂\n")
	p.click("Bundles") // a look at another view loses nothing
	p.sees("needs you")
	p.eval("history.back()")
	p.sees("Discard my edits")
	p.save()
	w.agreesOn("值班.md", windowsText("TOP", "他们", "BOTTOM")+"补充 🙂\r\n")
}

func anEmptiedFileGetsTheRemotesLayout(p *tab, w wiki) {
	p.sees("was emptied here", "Restore")
	p.compare("emptied.md")
	p.click("Combine or edit")
	p.click("Local")
	p.click("Save and sync")
	p.sees("The text is empty.")
	p.click("Remote")
	p.lacks("The text is empty.")
	p.write("result", "One more.\n")
	p.save()
	w.agreesOn("emptied.md", fullText+"One more.\r\n")
}
