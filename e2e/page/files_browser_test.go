//go:build unix

package page_test

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/wikisync/wikisync/internal/testkit"
	"github.com/wikisync/wikisync/internal/testkit/clitest"
)

// search replaces the text of the first search box.
func (p *tab) search(text string) {
	p.t.Helper()
	p.until("(e => (e.focus(), e.select(), true))(document.querySelector('[type=search]'))")
	p.do("Input.insertText", args{"text": text})
}

func TestOneAccidentAmongManyDeletions(t *testing.T) {
	inParallel(t)
	pages := files{"faq.md": "---\ntype: Note\n---\nSee [it](old/499.md).\n", "late.md": "late\n", "old/250 <b>keep.md": "keep\n"}
	gone := []string{"old/250 <b>keep.md"}
	for i := range 500 {
		gone = append(gone, fmt.Sprintf("old/%03d.md", i))
		pages[gone[i+1]] = fmt.Sprintln("page", i)
	}
	p, w := newTab(t, "en"), newHost(t).wiki("wiki", pages)
	w.remove(gone...)
	w.serve(onRequest + anyPort)
	p.resize(360, 740)
	p.open(w.link + "&bundle=wiki")
	p.sees("501 missing files are held", "1–20 of 501")
	equal(t, "the buttons are within two screens",
		p.eval("[...document.querySelectorAll('.head .buttons > *')].map(e => e.getBoundingClientRect().bottom + scrollY < 2 * innerHeight)"), "true,true")

	// The second click of a double click comes as soon as the next row is under the pointer.
	p.eval(`new MutationObserver((_, observer) => {
		const button = document.querySelector('[aria-label="Restore: old/001.md"]');
		if (document.querySelector('[aria-label="Restore: old/000.md"]')) return;
		observer.disconnect();
		queueMicrotask(() => {
			window.slid = button === document.elementFromPoint(pressed.clientX, pressed.clientY);
			button.dispatchEvent(new MouseEvent('click', {bubbles: true, cancelable: true, detail: 1}));
		});
	}).observe(document.body, {childList: true, subtree: true}), addEventListener('pointerdown', e => { window.pressed = e })`)
	p.click("Restore: old/000.md")
	p.sees("Restored old/000.md.", "500 missing files are held")
	equal(t, "the next row slid under the pointer", p.eval("slid"), "true")
	p.until("!document.querySelector('.items [aria-disabled]')")
	p.sees("500 missing files are held")

	p.click("Next")
	p.sees("21–40 of 500", "old/021.md")
	p.search("KEEP")
	p.click("Restore the 1 found")
	p.sees("Restored old/250 <b>keep.md.", published, "499 missing files are held")
	w.agreesOn("old/250 <b>keep.md", "keep\n")

	p.click("Plan a deletion")
	p.sees("499 of 499 held files chosen")
	p.click("old/001.md")
	p.write("reason", "Replaced by the <i>new</i> guide")
	p.click("Preview the plan")
	p.sees("This plan would delete 498 files", "Replaced by the <i>new</i> guide")
	for range 9 {
		p.eval("document.querySelector('.proposal .pager button:last-child').click()")
	}
	p.sees("451–498 of 498", "Breaks links in faq.md")
	p.click("Download the plan")
	p.downloaded("wikisync-plan-*.json")
	equal(t, "a file before the plan is applied", w.published("old/499.md"), "page 499\n")
	shell := w.In(p.downloads).With("PROGRAM=" + clitest.Binary()).Command()
	shell.Path, shell.Args = "/bin/sh", []string{"sh", "-c", `wikisync() { "$PROGRAM" "$@"; }; ` + p.eval("document.querySelector('.command').textContent")}
	out, _ := shell.CombinedOutput() // old/001.md still needs a person
	equal(t, "the file after "+string(out), w.published("old/499.md"), "")

	w.remove("late.md")
	w.sync()
	p.sees("That plan has been applied.", "0 of 2 held files chosen", "late.md")
	equal(t, "the old plan is shown", p.eval("document.querySelector('.proposal') !== null"), "false")
}

func TestEventsAreUnderstoodAndTakenBackInChinese(t *testing.T) { eventsAreUnderstood(t, 1) }

func TestEventsAreUnderstoodAndTakenBackInEnglish(t *testing.T) {
	if *screenshots == "" {
		t.Skip("the English views are only drawn for pictures here")
	}
	eventsAreUnderstood(t, 0)
}

func eventsAreUnderstood(t *testing.T, language int) {
	inParallel(t)
	say := func(both ...string) string { return both[language] }
	s := scenes[language]
	pages := essays("guides/setup.md", "guides/tea.md", "notes/old-name.md", "notes/lost.md")
	pages[s.page] = s.base
	p, w := newTab(t, s.language), newHost(t).wiki("wiki", pages)
	w.In(w.dir).Run("set", "brake", "2").Want(0)
	w.serve(onRequest + anyPort)

	p.open(w.link + "&bundle=wiki")
	p.click(say("Change history", "变更历史"))
	p.sees(say("No changes are on record", "没有变更记录"))
	w.asTeammate("Ann Lee", "<img src=x> Move the shift", func(dir string) {
		clitest.Write(t, dir, s.page, strings.NewReplacer(s.remote...).Replace(s.base))
	})
	w.sync()
	p.sees("Ann Lee", "<img src=x> Move the shift", s.page)

	p.click(say("Roll back", "回滚"))
	p.click(say("Preview the plan", "预览计划"))
	p.click(say("Show changes", "查看改动"))
	p.until("document.querySelector('.passages ins')?.innerText === %s", say("Monday", "一上"))
	p.look("rollback." + s.language)
	p.eval("history.back()")

	p.click(s.page)
	p.until("document.querySelector('.passages ins')?.innerText === %s", say("Tuesday", "二下"))
	p.click(say("Restore the version before it", "恢复此前的内容"))
	p.sees(say("Restore now", "立即恢复"))
	p.look("versions." + s.language)
	p.click(say("Restore now", "立即恢复"))
	p.sees(say(published, "已保存并发布。"))
	w.agreesOn(s.page, s.base)
	p.click(say("All changes", "全部变更"))
	p.until("[...document.querySelectorAll('.items .what p')].map(e => e.innerText)[0] === %s", say("Restored", "恢复"))
	p.look("history." + s.language)

	w.edit(files{"guides/setup.md": "TODO\n", "guides/tea.md": "TODO\n"})
	w.rename("notes/old-name.md", "notes/new-name.md")
	testkit.Must(t, os.Remove(filepath.Join(w.dir, "notes/lost.md")))
	w.sync()
	p.open(w.origin + "/#bundle=wiki")
	p.click(say("What was lost", "丢失了什么"))
	p.until("document.querySelector('.passages ins')?.innerText === 'TODO'")
	p.look("held." + s.language)
	p.click(say("Publish the loss in both", "发布全部 2 个"))
	equal(t, "a loss before it is confirmed", w.published("guides/tea.md"), pages["guides/tea.md"])
	p.look("question." + s.language)
	p.click(say("Yes, the loss", "确定"))
	p.sees(say("The local side of 2 files stands.", "已采用本地版本"), say(published, "已保存并发布。"))
	w.agreesOn("guides/tea.md", "TODO\n")

	p.click(say("Plan a deletion", "制定删除计划"))
	p.click(say("Preview the plan", "预览计划"))
	p.sees("wikisync apply")
	p.look("deletion." + s.language)
}
