//go:build unix

package page_test

import (
	"path/filepath"
	"strings"
	"testing"

	"github.com/wikisync/wikisync/internal/testkit/clitest"
)

func TestTwoUpdatesCombineBySentenceIntoASoundPage(t *testing.T) {
	inParallel(t)
	p := newTab(t, "en")
	w := newHost(t).wiki("wiki", files{"a.md": "---\ntype: Note\ntitle: Leave\n---\nIt takes 10 days. The limit is 1. Ask Ann.\n"})
	w.Run("update", "a.md", "--bundle", w.teammate, "--body", "It takes 10 days. The limit is 3. Ask Bob.\n").Want(0)
	w.Run("update", "a.md", "--bundle", w.dir, "--body", "It takes 20 days. The limit is 2. Ask Ann.\n")
	w.serve(onRequest + anyPort)
	p.open(w.link + "&bundle=wiki")
	p.click("Compare and settle")
	p.click("Combine or edit")
	p.until("result.value.endsWith(%s)", "\nIt takes 20 days. The limit is 2. The limit is 3. Ask Bob.\n")
	equal(t, "what clashes", p.eval("[...document.querySelectorAll('.difference .line')].map(e => e.innerText.trim())"), "The limit is 2.,The limit is 3.")

	p.eval("(result.value = result.value.replace('title:', 'type: Again\\ntitle:'), result.dispatchEvent(new Event('input')))")
	broken := p.eval("result.value")
	p.click("Save and sync")
	p.sees("Nothing was saved.", "breaks its frontmatter")
	p.look("refused.en")
	clitest.Write(t, w.Home, "broken.md", broken)
	refused := w.Run("resolve", "a.md", "--bundle", "wiki", "--with", filepath.Join(w.Home, "broken.md")).Want(1)
	equal(t, "the command says why", strings.Contains(refused.Stderr, "breaks its frontmatter"), true)

	p.click("Discard my edits")
	p.lacks("Nothing was saved.")
	p.click("Remote")
	p.click("Save and sync")
	p.sees(settled)
	page := w.published("a.md")
	if strings.Count(page, "generated:") != 1 || !strings.HasSuffix(page, "\nIt takes 20 days. The limit is 3. Ask Bob.\n") {
		t.Errorf("published %q", page)
	}
	equal(t, "the page is listed", strings.Contains(w.Run("list", "--bundle", "wiki").Want(0).Stdout, "Leave"), true)
}

func TestTypedTextFollowsItsConflictAndNoOther(t *testing.T) {
	inParallel(t)
	const rest = "\nThe middle.\n\nThe end.\n"
	p := newTab(t, "en")
	w := disputed(t, files{"a.md": "base\n" + rest}, files{"a.md": "ours\n" + rest}, files{"a.md": "theirs\n" + rest})
	p.open(w.link + "&bundle=wiki")
	p.click("Compare and settle")
	p.click("Combine or edit")
	p.write("result", "\nStale.\n")
	p.click("wiki")
	p.sees("Recent runs")

	w.Run("resolve", "a.md", "--take", "remote", "--bundle", "wiki").Want(0)
	w.edit(files{"a.md": "ours again\n" + rest})
	w.publish(files{"a.md": "theirs again\n" + rest})
	w.sync()
	p.click("Compare and settle")
	p.sees("theirs again", "Your earlier text, which was not saved")
	equal(t, "choices made for the person", p.eval("document.querySelectorAll(':checked').length"), "0")
	p.look("earlier.en")
	p.click("Combine or edit")
	p.until("result.value === %s", "ours again\ntheirs again\n"+rest)

	p.write("result", "\nTyped.\n")
	longer := strings.Replace(rest, "middle.\n", "middle.\n\nA teammate's paragraph.\n", 1)
	w.publish(files{"a.md": "theirs again\n" + longer})
	w.sync()
	p.click("Save and sync")
	p.sees("nothing was saved", "merged into your text")
	p.look("carried.en")
	equal(t, "the folder's side", clitest.Read(t, w.dir, "a.md"), "ours again\n"+rest)
	p.click("Save and sync")
	p.sees(settled)
	w.agreesOn("a.md", "ours again\ntheirs again\n"+longer+"\nTyped.\n")
}

func TestARestartIsExplainedAndLosesNoText(t *testing.T) {
	inParallel(t)
	p := newTab(t, "en")
	w := disputed(t, files{"a.md": "base\n"}, files{"a.md": "ours\n"}, files{"a.md": "theirs\n"})
	p.open(w.link + "&bundle=wiki")
	p.click("Compare and settle")
	p.click("Combine or edit")
	p.write("result", "typed\n")
	restart := func() { w.serve(onRequest + "listen = '" + strings.TrimPrefix(w.origin, "http://") + "'\n") }

	w.stop()
	p.click("Save and sync")
	p.sees("Not connected", "did not answer your last Save")
	// The Save must be the first to find out. Once a poll has seen the tab hidden, none is under way.
	p.eval("Object.defineProperty(document, 'hidden', {get: () => window.resting = true, configurable: true})")
	p.until("window.resting && !document.querySelector('button[aria-disabled]')")
	restart()
	p.click("Save and sync")
	p.sees("The daemon was restarted", "What you last asked for was not done.", "The text that you typed is kept.")
	p.look("signed-out.en")
	p.eval("delete document.hidden")
	p.open(w.link)
	p.sees("Nothing was saved, since this tab was signed out.")

	w.stop()
	restart()
	p.sees("The daemon was restarted")
	p.lacks("What you last asked for")
	p.beside().open(w.link)
	p.until("result.value === %s", "ours\ntheirs\ntyped\n")

	w.Run("resolve", "a.md", "--take", "remote", "--bundle", "wiki").Want(0)
	w.sync()
	p.sees("no longer in conflict", "Your earlier text, which was not saved")
	equal(t, "the typed text", p.eval("earlier.value"), "ours\ntheirs\ntyped\n")
}
