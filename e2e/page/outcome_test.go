//go:build unix

package page_test

import (
	"os"
	"strings"
	"testing"

	"github.com/wikisync/wikisync/internal/testkit"
	"github.com/wikisync/wikisync/internal/testkit/gittest"
)

func TestNeitherARefusalNorAPauseIsCalledPublished(t *testing.T) {
	inParallel(t)
	p := newTab(t, "en")
	w := disputed(t, files{"a.md": "base\n"}, files{"a.md": "ours\n"}, files{"a.md": "theirs\n"})
	accept := w.refusePushes()
	p.open(w.link + "&bundle=wiki")
	p.click("Compare and settle")
	p.click("The local version")
	p.click("Save and sync")
	p.says("Settled. Saved here, not published.", "frozen for the release")
	p.click("Sync now")
	p.says("wiki: Saved here, not published.", "frozen for the release")
	equal(t, "the remote's file", w.published("a.md"), "theirs\n")

	accept()
	w.sync()
	p.sees("In sync")
	p.lacks("not published")
	w.agreesOn("a.md", "ours\n")

	p.click("Pause…")
	p.write("pause-by", "小安")
	p.write("pause-reason", "checking <b>the agent</b>")
	p.look("pausing.en")
	p.press("Enter")
	p.sees("Paused by 小安 (status page) on ", "Reason: checking <b>the agent</b>", "Once resumed")
	w.edit(files{"a.md": "second\n"})
	p.sees("Waiting to publish")
	p.look("paused.en")
	equal(t, "the command names them", strings.Contains(w.Run("sync", w.dir).Want(2).Stdout, "paused by 小安"), true)
	equal(t, "the remote's file", w.published("a.md"), "ours\n")
	p.click("Resume")
	p.says("wiki: synced 1 change.")
	p.lacks("Paused by")
	w.agreesOn("a.md", "second\n")
}

func TestWhatIsSettledDuringAnOutageWaitsAndIsThenPublished(t *testing.T) {
	inParallel(t)
	version := func(word string) files {
		return files{"a.md": word + "\n", "b.md": word + "\n", "c.png": "\x00" + word}
	}
	p := newTab(t, "en")
	w := disputed(t, version("base"), version("ours"), version("theirs"))
	testkit.Must(t, os.Rename(w.bare, w.bare+".away"))
	p.open(w.link + "&bundle=wiki")
	p.click("Compare and settle: a.md")
	p.click("Combine or edit")
	p.click("Save and sync")
	p.says("Settled. Saved here, waiting to publish.")
	w.Run("resolve", "b.md", "--take", "local", "--bundle", "wiki")
	const rows = "[...document.querySelectorAll(%s)].map(e => e.innerText.replace(/\\s+/g, ' ')).join() === %s"
	p.until(rows, ".outgoing li", "a.md Waiting to publish,b.md Waiting to publish")
	becomes(t, "the conflicts that are left", func() int { return w.detail().Kinds["conflict"] }, 1)
	p.look("outage.en")

	testkit.Must(t, os.Rename(w.bare+".away", w.bare))
	w.sync()
	p.says(settled)
	p.lacks("Waiting to publish", "Not syncing")
	w.agreesOn("a.md", "ours\ntheirs\n")

	// A refusal that the outage caused ends with it.
	testkit.Must(t, os.Rename(w.bare, w.bare+".away"))
	w.sync()
	p.open(w.origin + "/#bundle=wiki&view=rollback&to=2020-01-01T00:00:00Z")
	p.click("Preview the plan")
	p.says("No plan was made", "no Git repository")
	testkit.Must(t, os.Rename(w.bare+".away", w.bare))
	w.sync()
	p.until("document.querySelector('.toast') === null")
}

func TestProposalsAreShownAndARejectedOneIsOfferedAgain(t *testing.T) {
	inParallel(t)
	p, w := newTab(t, "en"), newHost(t).wiki("wiki", files{"a.md": "first\n"})
	w.Run("set", "review_branch", "updates", "--bundle", w.dir).Want(0)
	w.edit(files{"a.md": "proposed\n"})
	w.serve(onRequest + anyPort)
	p.open(w.link)
	p.sees("Waiting for review", "1 in review")
	p.click("wiki")
	p.sees("Proposals in review", "On branch updates of remote origin")
	p.look("review.en")

	gittest.Git(t, w.bare, "branch", "-D", "updates")
	w.sync()
	p.lacks("Proposals in review")
	equal(t, "rejected proposals", w.detail().Kinds["rejected-proposal"], 1)
	p.open(w.origin + "/#bundle=wiki&path=a.md&remote=origin")
	p.sees("the review ended without it", "Give it up")
	p.click("Offer it again")
	p.look("rejected.en")
	p.click("Save and sync")
	p.says("Saved, and proposed for review.")
	p.sees("Proposals in review")
	equal(t, "the branch's text", strings.TrimSpace(gittest.Git(t, w.bare, "show", "updates:a.md")), "proposed")
	equal(t, "main's text", w.published("a.md"), "first\n")

	gittest.Git(t, w.bare, "branch", "-D", "updates")
	w.sync()
	p.open(w.origin + "/#bundle=wiki&path=a.md&remote=origin")
	p.click("Give it up")
	p.click("Save and sync")
	p.says("Gave up the proposal.")
	p.lacks("published")
	w.agreesOn("a.md", "first\n")
}
