package sync_test

import (
	"encoding/json"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/wikisync/wikisync/internal/testkit/clitest"
	"github.com/wikisync/wikisync/internal/testkit/gittest"
)

// protectMain refuses every push to main, and answers one to a new branch as a forge does.
const protectMain = `#!/bin/sh
while read old new ref; do
	echo "$ref" >> pushes
	case "$ref $old" in
	refs/heads/main*) echo "Not allowed to push to protected branch main" >&2; exit 1;;
	*" 0000000"*) printf 'Create a pull request:\n\033[1m https://forge.example/wiki/pulls/new/review \033[0m\n' >&2;;
	esac
done
`

// forge is a remote with a protected main, and its reviewer.
type forge struct {
	*gitRemote
	review *gitRemote
}

func newForge(t *testing.T) (f forge, a, b replica) {
	t.Parallel()
	g := newGit(t)
	a, b = pair(t, g)
	f = protect(g)
	a.ok("set", "review_branch", "review")
	b.ok("set", "review_branch", "review")
	return f, a, b
}

func protect(g *gitRemote) forge {
	g.git("config", "receive.denyNonFastForwards", "true")
	clitest.Write(g.t, g.dir, "hooks/pre-receive", protectMain)
	must(g.t, os.Chmod(filepath.Join(g.dir, "hooks/pre-receive"), 0o755))
	return forge{g, &gitRemote{g.t, g.dir, "review", g.HTTPServer}}
}

// merge takes the request in by "merge", "squash" or "rebase".
func (f forge) merge(how string) {
	f.t.Helper()
	dir := f.t.TempDir()
	git := func(args ...string) { f.t.Helper(); gittest.Git(f.t, dir, args...) }
	git("clone", "--quiet", f.dir, ".")
	switch how {
	case "merge":
		git("merge", "--no-ff", "--no-edit", "origin/review")
	case "squash":
		git("merge", "--squash", "origin/review")
		git("commit", "-m", "Squash")
	case "rebase":
		git("reset", "--hard", "origin/review")
		git("-c", "committer.name=Reviewer", "rebase", "--force-rebase", "origin/main")
	}
	f.git("fetch", "--quiet", dir, "main:main")
}

func (f forge) close() { f.git("update-ref", "-d", "refs/heads/review") }

// request lists the files that the request shows.
func (f forge) request() []string {
	return strings.Fields(f.git("diff", "--name-only", "--no-renames", "main...review"))
}

func (g *gitRemote) change(path, old, with string) {
	g.put(files{path: edited(g.t, g.files()[path], old, with)})
}

func (r report) proposes(paths ...string) {
	r.t.Helper()
	var shown struct{ Reviews []struct{ Paths []string } }
	must(r.t, json.NewDecoder(strings.NewReader(r.output)).Decode(&shown))
	r.check(len(shown.Reviews) == 1, "one review")
	sameSet(r.t, "proposed in "+r.output, shown.Reviews[0].Paths, paths...)
}

// waits checks that a further run moves nothing.
func (f forge) waits(r replica) {
	f.t.Helper()
	tip := f.review.head()
	r.try().is("pending").did()
	equal(f.t, "the review branch", f.review.head(), tip)
}

func TestAProposalIsAgreedHoweverItIsMerged(t *testing.T) {
	t.Parallel()
	for _, how := range []string{"merge", "squash", "rebase"} {
		for _, branch := range []string{"kept", "deleted"} {
			t.Run(how+"/"+branch, func(t *testing.T) {
				f, a, b := newForge(t)
				main := f.head()
				a.edit("faq.md", "First.", "First, by A.")
				a.write("tables/new.md", page("New"))
				a.logs("Added [New](tables/new.md)")
				all := []string{"faq.md", "log.md", "tables/index.md", "tables/new.md"}
				a.try().is("pending").proposes(all...)
				equal(t, "main", f.head(), main)
				sameSet(t, "the request", f.request(), all...)
				a.report("status", "--offline").is("pending").proposes(all...)
				mentions(t, a.ok("status"), "waiting for review", "https://forge.example/wiki/pulls/new/review\n")
				b.sync().did()

				f.change("faq.md", "Third.", "Third, on main.")
				a.try().is("pending").proposes(all...)
				f.waits(a)
				f.merge(how)
				if branch == "deleted" {
					f.close()
				}
				a.sync()
				once(t, settle(t, f, a, b)["faq.md"], "First, by A.", "Third, on main.")

				f.change("faq.md", "First, by A.", "First, reworded.")
				a.edit("tables/users.md", "Second.", "Second, by A.")
				a.try().is("pending").proposes("tables/users.md")
				sameSet(t, "the next request", f.request(), "tables/users.md")
				f.merge("squash")
				once(t, settle(t, f, a, b)["faq.md"], "First, reworded.")
			})
		}
	}
}

func TestTheReviewerHasTheLastWord(t *testing.T) {
	t.Parallel()
	reword := func(on *gitRemote) { on.change("faq.md", "First, by A.", "First, reviewed.") }
	revert := func(on *gitRemote) { on.put(files{"faq.md": page("FAQ")}) }
	for name, story := range map[string]struct {
		review func(forge, replica)
		want   string
	}{
		"seen":             {func(f forge, a replica) { reword(f.review); f.waits(a); f.merge("squash"); f.close() }, "First, reviewed."},
		"unseen":           {func(f forge, _ replica) { reword(f.review); f.merge("squash"); f.close() }, "First, reviewed."},
		"unseen and kept":  {func(f forge, _ replica) { reword(f.review); f.merge("squash") }, "First, reviewed."},
		"afterwards":       {func(f forge, _ replica) { f.merge("squash"); reword(f.gitRemote) }, "First, reviewed."},
		"reverted":         {func(f forge, _ replica) { revert(f.review); f.merge("squash"); f.close() }, "First."},
		"reverted, seen":   {func(f forge, a replica) { revert(f.review); f.waits(a); f.merge("merge") }, "First."},
		"reverted on main": {func(f forge, _ replica) { f.merge("squash"); revert(f.gitRemote) }, "First."},
	} {
		t.Run(name, func(t *testing.T) {
			f, a, _ := newForge(t)
			a.edit("faq.md", "First.", "First, by A.")
			a.edit("tables/users.md", "First.", "First, by A.")
			a.try().is("pending")
			proposed := a.read("faq.md")
			story.review(f, a)
			a.sync()
			equal(t, "the page", agree(t, f, a)["faq.md"], edited(t, page("FAQ"), "First.", story.want))
			a.recovers("faq.md", proposed)
		})
	}
}

func TestLaterEditsGoOnTopOfTheReviewers(t *testing.T) {
	f, a, _ := newForge(t)
	a.edit("faq.md", "First.", "First, by A.")
	a.try().is("pending")
	f.review.change("faq.md", "First, by A.", "First, reviewed.")
	a.edit("faq.md", "Second.", "Second, by A.")
	a.try().is("pending")
	once(t, f.review.files()["faq.md"], "First, reviewed.", "Second, by A.")
	f.merge("squash")
	f.close()
	a.edit("faq.md", "Third.", "Third, by A.")
	a.try().is("pending").proposes("faq.md")
	once(t, a.read("faq.md"), "First, reviewed.", "Second, by A.", "Third, by A.")
	equal(t, "the proposed page", f.review.files()["faq.md"], a.read("faq.md"))

	a.write("faq.md", f.files()["faq.md"])
	a.sync()
	sameSet(t, "the request after a revert", f.request())
}

func TestAClosedRequestIsNamedAndNotSentAgain(t *testing.T) {
	f, a, b := newForge(t)
	a.edit("faq.md", "First.", "First, by A.")
	a.write("more/new.md", page("New"))
	a.logs("Added [New](more/new.md)")
	a.try().is("pending")
	f.close()
	mentions(t, a.try().holds("rejected", "faq.md", "more/new.md").output, "--take remote", "--take local")
	f.change("faq.md", "Third.", "Third, on main.")
	a.try().holds("rejected", "faq.md", "more/new.md")
	a.report("status", "--offline").holds("rejected", "faq.md", "more/new.md")
	once(t, a.read("faq.md"), "First, by A.", "Third, on main.")
	equal(t, "the review branch", f.review.head(), "")

	a.write("other.md", page("Other"))
	a.try().holds("rejected", "faq.md", "more/new.md")
	sameSet(t, "the request", f.request(), "other.md", "index.md")
	never(t, f.review.files()["index.md"], "more")
	f.merge("squash")
	f.close()

	a.ok("resolve", "faq.md", "--take", "remote")
	a.try().holds("rejected", "more/new.md")
	equal(t, "the review branch", f.review.head(), "")
	a.ok("resolve", "more/new.md", "--take", "local")
	a.try().is("pending")
	sameSet(t, "the request", f.request(), "more/new.md", "more/index.md", "index.md", "log.md")
	f.merge("merge")
	never(t, settle(t, f, a, b)["faq.md"], "by A")
}

func TestGivingUpARejectedPageTakesItsEntriesAlong(t *testing.T) {
	f, a, _ := newForge(t)
	a.write("new.md", page("New"))
	a.logs("Added [New](new.md)")
	a.try().is("pending")
	f.close()
	a.try().holds("rejected", "new.md")
	a.remove("new.md")
	a.sync()
	sameFiles(t, "the folder", a.files(), handbook())
	equal(t, "the review branch", f.review.head(), "")
}

func TestTwoReplicasProposeOnOneBranch(t *testing.T) {
	f, a, b := newForge(t)
	for name, r := range map[string]replica{"A": a, "B": b} {
		r.write(name+".md", page(name))
		r.logs("By " + name)
	}
	a.edit("faq.md", "First.", "First, by A.")
	b.edit("faq.md", "Third.", "Third, by B.")
	for _, result := range together(a, b) {
		result.Want(0)
	}
	f.waits(a)
	f.waits(b)
	b.edit("faq.md", "First.", "First, by B.")
	b.try().holds("conflict", "faq.md")
	once(t, f.review.files()["faq.md"], "First, by A.", "Third, by B.")
	b.ok("resolve", "faq.md", "--take", "remote")
	f.waits(b)
	f.merge("squash")
	f.close()
	tree := settle(t, f, a, b)
	once(t, tree["faq.md"]+tree["index.md"]+tree["log.md"], "First, by A.", "Third, by B.", "(A.md)", "(B.md)", "By A", "By B")
}

func TestAProposalIsNotSentTwice(t *testing.T) {
	f, a, _ := newForge(t)
	a.edit("faq.md", "First.", "First, by A.")
	equal(t, "killed", a.killedAt(f, afterUpload, "sync"), true)
	a.edit("faq.md", "First, by A.", "First, again.")
	a.write("new.md", page("New"))
	equal(t, "killed", a.killedAt(f, afterUpload, "sync"), true)
	f.waits(a)
	f.change("tables/users.md", "First.", "First, on main.")
	a.try().is("pending")
	a.remove(".wikisync/ledger.db")
	must(t, os.RemoveAll(a.path(".wikisync/remotes")))
	f.waits(a)
	f.merge("squash")
	once(t, settle(t, f, a)["faq.md"], "First, again.")
}

func TestAPlanWaitsForItsReview(t *testing.T) {
	f, a, b := newForge(t)
	made := a.plans("faq.md")
	a.report("apply", made.file).is("pending")
	lacks(t, f.review.files(), "faq.md")
	f.waits(a)
	equal(t, "the page", a.read("faq.md"), page("FAQ"))
	a.remove(".wikisync/ledger.db")
	f.waits(a)
	f.merge("squash")
	f.close()
	a.sync()
	lacks(t, settle(t, f, a, b), "faq.md")
}

func TestUndoCancelsAPlanThatMainLacks(t *testing.T) {
	t.Parallel()
	for _, request := range []string{"open", "closed"} {
		t.Run(request, func(t *testing.T) {
			f, a, _ := newForge(t)
			made := a.plans("faq.md")
			a.report("apply", made.file).is("pending")
			if request == "closed" {
				f.close()
				mentions(t, a.try().holds("rejected", "faq.md", ".wikisync-deletions/"+made.ID+".json").output, "wikisync undo "+made.ID)
			}
			a.report("undo", made.ID).is("synced")
			a.sync().did()
			if equal(t, "the index", a.read("index.md"), handbook()["index.md"]); request == "open" {
				sameSet(t, "the request", f.request())
			} else {
				equal(t, "the review branch", f.review.head(), "")
			}
		})
	}
}

func TestAMoveWaitsForItsReview(t *testing.T) {
	f, a, b := newForge(t)
	a.ok("set", "moves", "follow")
	a.ok("set", "deletions", "accept")
	must(t, os.Rename(a.path("faq.md"), a.path("help.md")))
	a.try().is("pending")
	f.waits(a)
	lacks(t, f.review.files(), "faq.md")
	f.merge("rebase")
	a.sync()
	tree := settle(t, f, a, b)
	lacks(t, tree, "faq.md")
	equal(t, "the page", tree["help.md"], page("FAQ"))
}

func TestAReviewBranchCanChangeOrBeTurnedOff(t *testing.T) {
	f, a, _ := newForge(t)
	a.edit("faq.md", "First.", "First, by A.")
	a.try().is("pending")
	a.ok("set", "review_branch", "other")
	a.try().is("pending")
	equal(t, "the other branch's page", f.git("show", "other:faq.md")+"\n", a.read("faq.md"))

	a.ok("set", "review_branch", "none")
	a.put(notes("notes", 20))
	must(t, os.Remove(filepath.Join(f.dir, "pushes")))
	mentions(t, a.try().is("attention").output, "wikisync set review_branch NAME")
	equal(t, "the pushes", clitest.Read(t, f.dir, "pushes"), "refs/heads/main\n")
	must(t, os.Remove(filepath.Join(f.dir, "hooks/pre-receive")))
	once(t, settle(t, f, a)["faq.md"], "First, by A.")
}

func TestAClonesBranchFollowsMainOnly(t *testing.T) {
	f, _, _ := newForge(t)
	c := newReplica(t)
	git := func(args ...string) string { return gittest.Git(t, c.Dir, args...) }
	git("clone", "--quiet", f.url(), ".")
	c.sync()
	c.ok("set", "review_branch", "review")
	c.edit("faq.md", "First.", "First, by C.")
	c.try().is("pending")
	f.change("tables/users.md", "First.", "First, on main.")
	c.edit("faq.md", "Third.", "Third, by C.")
	c.try().is("pending")
	f.waits(c)
	equal(t, "the clone's branch", git("rev-parse", "HEAD"), f.head())
	f.review.change("faq.md", "First, by C.", "First, reviewed.")
	f.merge("squash")
	c.sync()
	equal(t, "the clone's branch", git("rev-parse", "HEAD"), f.head())
	equal(t, "git status", git("status", "--porcelain"), "")
	gittest.Fsck(t, c.Dir)
}

func TestACloneUndoesAMoveThatHasJustBeenMerged(t *testing.T) {
	f, a, _ := newForge(t)
	c := newReplica(t)
	gittest.Git(t, c.Dir, "clone", "--quiet", f.url(), ".")
	c.sync()
	c.ok("set", "review_branch", "review")
	page := c.read("tables/users.md")
	_, advice, _ := strings.Cut(c.ok("mv", "tables/users.md", "people.md"), "wikisync undo ")
	f.merge("merge")
	c.report("undo", strings.Fields(advice)[0]).is("pending")
	f.merge("merge")
	c.sync()
	settle(t, f, a)
	equal(t, "the page", a.read("tables/users.md"), page)
}

func TestAReviewBranchKeepsWhatLiesOutsideTheSubdir(t *testing.T) {
	f, a, _ := newForge(t)
	part := newReplica(t)
	part.sync("--remote", f.url(), "--subdir", "tables", "--set", "review_branch=review")
	a.edit("faq.md", "First.", "First, by A.")
	a.try().is("pending")
	f.put(files{"README": "Outside.\n"})
	part.edit("users.md", "First.", "First, in part.")
	part.try().is("pending").proposes("users.md")
	sameSet(t, "the request", f.request(), "faq.md", "tables/users.md")
	f.git("merge-base", "--is-ancestor", "main", "review")
	f.merge("merge")
	part.sync()
	settle(t, f, a)
}

func TestABridgeProposesWhatComesFromDrive(t *testing.T) {
	f, _, _ := newForge(t)
	drive := newDrive(t)
	bridge := newReplica(t, drive)
	bridge.sync("--remote", f.url(), "--set", "review_branch=review")
	bridge.ok("remote", "add", "drive", drive.url())
	bridge.sync()
	drive.put(files{"faq.md": edited(t, page("FAQ"), "First.", "First, in Drive.")})
	bridge.try().is("pending").proposes("faq.md")
	bridge.report("apply", bridge.plans("tables/users.md").file).is("pending")
	f.waits(bridge)
	equal(t, "the page that the plan names", bridge.read("tables/users.md"), page("Users"))
	f.review.change("faq.md", "First, in Drive.", "First, reviewed.")
	f.merge("squash")
	f.close()
	bridge.sync()
	sameFiles(t, "Drive", drive.files(), agree(t, f, bridge))
	once(t, drive.files()["faq.md"], "First, reviewed.")
	lacks(t, f.files(), "tables/users.md")
}

func TestUndoCancelsARejectedMove(t *testing.T) {
	f, a, _ := newForge(t)
	a.ok("mv", "tables/users.md", "people.md")
	f.waits(a)
	f.close()
	closed := a.try().is("attention")
	hint := strings.Fields(closed.Attention[0].Hint)
	equal(t, "the way out", hint[1], "undo")
	a.report("undo", hint[2]).is("synced")
	a.sync().did()
	equal(t, "the review branch", f.review.head(), "")
	equal(t, "the page", a.read("tables/users.md"), page("Users"))
	lacks(t, a.files(), "people.md")
}

func TestAPlanThatTheReviewerDropsRemovesNothing(t *testing.T) {
	f, a, b := newForge(t)
	made := a.plans("faq.md")
	record := ".wikisync-deletions/" + made.ID + ".json"
	a.edit("tables/users.md", "First.", "First, by A.")
	a.report("apply", made.file).is("pending")
	a.try().is("pending")
	f.review.remove(record)
	f.review.put(files{"faq.md": page("FAQ")})
	f.merge("merge")
	a.try().holds("rejected", "faq.md", record)
	equal(t, "the page", a.read("faq.md"), page("FAQ"))
	a.ok("resolve", "faq.md", "--take", "local")
	a.try().is("pending")
	f.merge("squash")
	lacks(t, settle(t, f, a, b), "faq.md")
}

func TestARequestStaysMergeableWhenMainAddsToItsListings(t *testing.T) {
	f, a, b := newForge(t)
	mentions(t, a.ok("create", "new", "--type", "Note", "--title", "New", "--body", "Text."), "waiting for review")
	f.put(files{"other.md": page("Other"), "index.md": handbook()["index.md"] + "* [Other](other.md) - About Other.\n"})
	f.change("log.md", "# Log\n", "# Log\n\n## 2026-02-01\n\n* On main\n")
	a.try().is("pending")
	f.waits(a)
	f.merge("squash")
	tree := settle(t, f, a, b)
	once(t, tree["index.md"], "(new.md)", "(other.md)")
	once(t, tree["log.md"], "On main")
}

func TestAChangeThatMainContradictsIsAConflict(t *testing.T) {
	f, a, _ := newForge(t)
	a.edit("faq.md", "First.", "First, by A.")
	a.try().is("pending")
	f.change("faq.md", "First.", "First, on main.")
	a.try().holds("conflict", "faq.md")
	a.ok("resolve", "faq.md", "--take", "local")
	a.try().is("pending")
	f.merge("merge")
	once(t, settle(t, f, a)["faq.md"], "First, by A.")
}
