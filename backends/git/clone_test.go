package git_test

import (
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/wikisync/wikisync/backends"
	"github.com/wikisync/wikisync/backends/git"
	"github.com/wikisync/wikisync/internal/fault"
	"github.com/wikisync/wikisync/internal/testkit/gittest"
)

// user is a replica whose bundle is a clone.
type user struct {
	*replica
	repo repo
}

func (w *world) user(options ...string) user { return open(w.t, w.bare.clone(w.url, options...)) }

func open(t *testing.T, clone repo) user {
	t.Helper()
	url, branch, ok, err := git.Upstream(clone.dir)
	must(t, err)
	equal(t, "is a clone", ok, true)
	return user{connect(t, git.Config{URL: url, Branch: branch, BundleDir: clone.dir}), clone}
}

func (u user) checkout() backends.Checkout { return u.backend.(backends.Checkout) }

// pull writes what has changed into the folder.
func (u user) pull() backends.Listing {
	u.t.Helper()
	listing := u.list()
	u.repo.write(u.readAll(listing.Files))
	for _, path := range listing.Gone {
		must(u.t, os.Remove(u.repo.path(path)))
	}
	return listing
}

func (u user) edit(content files) {
	u.t.Helper()
	u.repo.write(content)
	u.write(content)
}

func (u user) advance() string {
	u.t.Helper()
	note, err := u.checkout().Advance(u.t.Context(), u.cursor)
	must(u.t, err)
	equal(u.t, "leftovers", strings.Join(u.leftovers(), " "), "")
	return note
}

// leftovers names wikisync's temporary files in .git.
func (u user) leftovers() (found []string) {
	must(u.t, filepath.WalkDir(u.repo.dir, func(path string, entry fs.DirEntry, err error) error {
		if err == nil && (strings.HasPrefix(entry.Name(), "tmp_") || strings.HasPrefix(entry.Name(), "wikisync")) {
			found = append(found, path)
		}
		return err
	}))
	return found
}

// settle advances and wants the clone level with the remote, with that status.
func (u user) settle(w *world, status string) {
	u.t.Helper()
	equal(u.t, "note", u.advance(), "")
	head := w.bare.head()
	equal(u.t, "HEAD and upstream", u.repo.git("rev-parse", "HEAD", "origin/main"), head+"\n"+head)
	equal(u.t, "status", u.repo.git("status", "--porcelain"), status)
	gittest.Fsck(u.t, u.repo.dir)
}

func (u user) baseline(listing backends.Listing) files {
	u.t.Helper()
	if listing.Baseline == nil {
		return nil
	}
	got := u.readAll(listing.Baseline.Files)
	for _, path := range listing.Baseline.Gone {
		got[path] = "gone"
	}
	return got
}

func pages(count int, text string) files {
	content := files{}
	for i := range count {
		content[fmt.Sprintf("d%d/p%d.md", i%7, i)] = fmt.Sprint(text, i)
	}
	return content
}

func TestCloneAdvances(t *testing.T) {
	for name, prepare := range map[string]func(*world) repo{
		"plain": func(w *world) repo { return w.bare.clone(w.url) },
		"packed refs, index v4, untracked cache": func(w *world) repo {
			r := w.bare.clone(w.url)
			r.git("gc", "--quiet")
			r.git("update-index", "--index-version", "4", "--untracked-cache")
			return r
		},
		"no index checksum": func(w *world) repo {
			r := w.bare.clone(w.url)
			index, err := os.ReadFile(r.path(".git/index"))
			must(t, err)
			clear(index[len(index)-20:])
			r.write(files{".git/index": string(index)})
			return r
		},
		"shallow": func(w *world) repo { return w.bare.clone(w.url, "--depth=1") },
		"partial": func(w *world) repo {
			w.bare.git("config", "uploadpack.allowFilter", "true")
			return w.bare.clone(w.url, "--filter=blob:none")
		},
		"borrowed objects": func(w *world) repo { return w.bare.clone(w.url, "--reference", w.mate.dir) },
		"other local name": func(w *world) repo {
			r := w.bare.clone(w.url)
			r.git("branch", "--move", "mine/wiki")
			return r
		},
		"linked worktree": func(w *world) repo {
			r := w.bare.clone(w.url)
			r.git("switch", "--quiet", "--detach")
			linked := repo{w.t, w.t.TempDir()}
			r.git("worktree", "add", "--quiet", linked.dir, "main")
			return linked
		},
	} {
		t.Run(name, func(t *testing.T) {
			w := newWorld(t, files{"p.md": "zero"})
			w.mate.publish(files{"p.md": "one", "gone.md": "gone", strings.Repeat("long", 50) + "/p.md": "x", "z.md": "z"})
			u := open(t, prepare(w))
			w.mate.git("rm", "--quiet", "gone.md")
			w.mate.commit(files{"p.md": "passing"})
			u.pull()
			w.mate.publish(files{"p.md": "two", "d/new.md": "new"})
			u.pull()
			u.edit(files{"d/ours.md": "ours"})
			u.settle(w, "")
			equal(t, "reflog", u.repo.git("rev-parse", "HEAD@{1}", "@{1}"), w.bare.git("rev-parse", "HEAD~3", "HEAD~3"))
			equal(t, "history", u.repo.git("show", "HEAD~2:p.md"), "passing")

			u.restart()
			equal(t, "baseline", u.list().Baseline, nil)
			u.edit(files{"p.md": "three"})
			u.settle(w, "")
		})
	}
}

func TestCloneTakesManyFilesAsAPack(t *testing.T) {
	w := newWorld(t, nil)
	u := w.user()
	equal(t, "baseline of an empty clone", u.pull().Baseline, nil)
	equal(t, "note", u.advance(), "")
	w.mate.commit(pages(150, "first"))
	w.mate.publish(pages(20, "second"))
	u.pull()
	u.settle(w, "")
	contains(t, "objects", u.repo.git("count-objects", "-v"), "count: 0\n")
	u.repo.git("gc", "--quiet")
	gittest.Fsck(t, u.repo.dir)
}

func TestBaseline(t *testing.T) {
	w := newWorld(t, files{"p.md": "one", "q.md": "one", "gone.md": "one"})
	u := w.user()
	requests := w.server.Requests()
	sameFiles(t, "the first baseline", u.baseline(u.pull()), files{"p.md": "one", "q.md": "one", "gone.md": "one"})
	equal(t, "requests", w.server.Requests()-requests, 1)

	// wikisync's own move brings nothing into the folder, and an idle run records nothing.
	u.edit(files{"p.md": "two"})
	u.settle(w, "")
	u.restart()
	cursor := u.cursor
	equal(t, "baseline after Advance", u.list().Baseline, nil)
	equal(t, "cursor", u.cursor, cursor)

	u.repo.git("reset", "--quiet", "--hard", "HEAD~")
	sameFiles(t, "the baseline after a reset", u.baseline(u.list()), files{"p.md": "one"})
	equal(t, "baseline once told", u.list().Baseline, nil)

	w.mate.git("pull", "--quiet")
	w.mate.git("rm", "--quiet", "gone.md")
	w.mate.publish(files{"q.md": "pulled"})
	u.repo.git("pull", "--quiet")
	u.repo.git("gc", "--quiet")
	w.mate.publish(files{"q.md": "later"})
	sameFiles(t, "the baseline after a pull", u.baseline(u.list()), files{"p.md": "two", "q.md": "pulled", "gone.md": "gone"})

	u.repo.commit(files{"p.md": "committed"})
	equal(t, "baseline after a commit", u.list().Baseline, nil)
}

func TestUnpushedCommits(t *testing.T) {
	w := newWorld(t, files{"p.md": "one", "held.md": "held"})
	u := w.user()
	u.pull()

	// Commits that extend the head and say it all go up unchanged.
	u.repo.commit(files{"p.md": "passing"})
	mine := u.repo.commit(files{"p.md": "two"})
	equal(t, "Unpublished", u.list().Unpublished, true)
	u.write(files{"p.md": "two"})
	equal(t, "head", w.bare.head(), mine)
	u.settle(w, "")

	// They stay out of an unsettled batch.
	u.repo.git("rm", "--quiet", "held.md")
	mine = u.repo.commit(files{"p.md": "three"})
	u.list()
	batch := u.batch(files{"p.md": "three"})
	batch.Unsettled = true
	_, err := u.send(batch)
	must(t, err)
	equal(t, "published", strings.Contains(w.bare.git("rev-list", "HEAD"), mine), false)
	contains(t, "note", u.advance(), "not published yet")
	equal(t, "HEAD", u.repo.head(), mine)

	// Then they are merged, with no Put, and the deletion does not spread.
	listing := u.list()
	equal(t, "Unpublished", listing.Unpublished, true)
	equal(t, "baseline", listing.Baseline, nil)
	u.write(nil)
	equal(t, "second parent", w.bare.git("rev-parse", "HEAD^2"), mine)
	listing = u.list()
	equal(t, "Unpublished", listing.Unpublished, false)
	equal(t, "baseline", listing.Baseline, nil)
	u.settle(w, " D held.md")
	w.join().expect(files{"p.md": "three", "held.md": "held"})
	gittest.Fsck(t, w.bare.dir)
}

func TestFirstCommitsGoToAnEmptyRemote(t *testing.T) {
	w := newWorld(t, nil)
	u := w.user()
	mine := u.repo.commit(files{"p.md": "one"})
	equal(t, "baseline", u.list().Baseline, nil)
	u.edit(files{"p.md": "one", "q.md": "uncommitted"})
	equal(t, "parents", w.bare.git("rev-parse", "HEAD^@"), mine)
	u.settle(w, "")
}

func TestCommitsThatAreNotPublished(t *testing.T) {
	for name, test := range map[string]struct {
		commit func(repo)
		note   string
	}{
		"unrelated": {func(r repo) { r.git("commit", "--quiet", "--amend", "--message", "Mine") }, "git reset origin/main"},
		"filtered":  {func(r repo) { r.commit(files{"a.png": "pointer"}) }, "a.png"},
	} {
		t.Run(name, func(t *testing.T) {
			w := newWorld(t, files{".gitattributes": "*.png filter=lfs\n"})
			u := w.user()
			test.commit(u.repo)
			equal(t, "Unpublished", u.list().Unpublished, false)
			u.edit(files{"p.md": "ours"})
			equal(t, "commits", w.commits(), "2")
			contains(t, "note", u.advance(), test.note)
		})
	}
}

func TestDroppedCommitsAreNeverRepublished(t *testing.T) {
	for name, before := range map[string]func(user, func()){
		"seen by a run": func(u user, rewrite func()) {
			u.pull()
			rewrite()
		},
		"before the first run": func(_ user, rewrite func()) { rewrite() },
		"fetched before the first run": func(u user, rewrite func()) {
			rewrite()
			u.repo.git("fetch", "--quiet")
		},
	} {
		t.Run(name, func(t *testing.T) {
			w := newWorld(t, files{"p.md": "one"})
			secret := w.mate.publish(files{"secret.md": "secret"})
			u := w.user()
			before(u, func() { w.bare.git("update-ref", "HEAD", "HEAD~") })
			u.repo.commit(files{"mine.md": "mine"})
			first := u.cursor == ""
			if listing := u.acceptRewrite(); first {
				sameFiles(t, "the baseline", u.baseline(listing), files{"p.md": "one", "secret.md": "secret"})
			}
			u.write(files{"mine.md": "mine"})
			contains(t, "note", u.advance(), "git reset origin/main")

			// Neither the cache nor the reflog is needed to remember.
			u.loseCache()
			u.repo.git("reflog", "expire", "--expire=all", "--all")
			listing := u.list()
			equal(t, "Unpublished", listing.Unpublished, false)
			equal(t, "baseline", listing.Baseline, nil)
			u.edit(files{"p.md": "two"})
			equal(t, "republished", strings.Contains(w.bare.git("rev-list", "HEAD"), secret), false)

			contains(t, "note", u.advance(), "git reset origin/main")
			u.repo.git("reset", "--quiet", "origin/main")
			u.list()
			u.edit(files{"p.md": "three"})
			u.settle(w, "?? secret.md")
		})
	}
}

func TestRewriteOfWhatOnlyGitSaw(t *testing.T) {
	w := newWorld(t, files{"p.md": "one"})
	u := w.user()
	u.pull()
	u.repo.publish(files{"p.md": "pushed, then dropped"})
	w.bare.git("update-ref", "HEAD", "HEAD~")
	sameFiles(t, "the baseline", u.baseline(u.acceptRewrite()), files{"p.md": "pushed, then dropped"})
}

func TestAdvanceKeepsWhatIsStaged(t *testing.T) {
	w := newWorld(t, files{"p.md": "one", "assumed.md": "one", "skipped.md": "one", "staged.md": "one"})
	u := w.user()
	u.pull()
	u.repo.write(files{"staged.md": "staged", "intended.md": "x", "synced.md": "x", "p.md": "draft", "dir": "file"})
	u.repo.git("add", "staged.md", "p.md", "dir")
	u.repo.git("add", "--intent-to-add", "intended.md", "synced.md")
	u.repo.git("update-index", "--assume-unchanged", "assumed.md")
	u.repo.git("update-index", "--skip-worktree", "skipped.md")
	must(t, os.Remove(u.repo.path("dir")))
	u.edit(files{"p.md": "final", "assumed.md": "two", "skipped.md": "two", "synced.md": "x", "dir/p.md": "x"})

	head := u.repo.head()
	contains(t, "note", u.advance(), `"dir"`)
	u.repo.git("rm", "--quiet", "--cached", "dir")
	contains(t, "note", u.advance(), `"p.md"`)
	equal(t, "HEAD", u.repo.head(), head)
	equal(t, "staged", u.repo.git("show", ":p.md"), "draft")

	u.repo.git("add", "p.md")
	u.settle(w, " A intended.md\nM  staged.md")
	equal(t, "flags", u.repo.git("ls-files", "-v", "assumed.md", "skipped.md"), "h assumed.md\nS skipped.md")
}

func TestAdvanceWaitsForGit(t *testing.T) {
	w := newWorld(t, files{"p.md": "one"})
	u := w.user()
	u.pull()
	u.edit(files{"p.md": "two"})
	head := u.repo.head()
	for _, lock := range []string{"refs/remotes/origin/main.lock", "index.lock", "HEAD.lock", "refs/heads/main.lock"} {
		u.repo.write(files{".git/" + lock: ""})
		contains(t, "note", u.advance(), filepath.FromSlash(lock))
		u.list()
		equal(t, "HEAD", u.repo.head(), head)
		must(t, os.Remove(u.repo.path(".git/"+lock)))
	}
	u.repo.git("update-index", "--split-index")
	contains(t, "note", u.advance(), "--no-split-index")
	u.repo.git("update-index", "--no-split-index")
	u.settle(w, "")

	// The user goes back after the listing: the folder is not what was compared.
	u.list()
	u.repo.git("reset", "--quiet", "--hard", "HEAD~")
	contains(t, "note", u.advance(), "during the run")
	equal(t, "HEAD", u.repo.head(), head)
}

func TestAdvanceAfterTheCacheIsLost(t *testing.T) {
	w := newWorld(t, files{"p.md": "one"})
	u := w.user()
	for _, text := range []string{"two", "three"} {
		w.mate.publish(files{"p.md": text})
		u.pull()
	}
	u.loseCache()
	contains(t, "note", u.advance(), "missing")
	u.list()
	u.settle(w, "")
}

// Each state is one that a kill can leave, made from the files of a finished move.
func TestKilledAdvanceIsFinishedOrCleared(t *testing.T) {
	const branch = "refs/heads/main"
	for name, state := range map[string]struct{ locked, written, committed []string }{
		"one lock taken":  {locked: []string{"index"}},
		"all locks taken": {locked: []string{"index", "HEAD", branch}},
		"all written":     {locked: []string{"index", "HEAD", branch}, written: []string{"index", branch}},
		"index replaced":  {[]string{"index", "HEAD", branch}, []string{"index", branch}, []string{"index"}},
		"both replaced":   {[]string{"index", "HEAD", branch}, []string{"index", branch}, []string{"index", branch}},
	} {
		t.Run(name, func(t *testing.T) {
			w := newWorld(t, files{"p.md": "one"})
			u := w.user()
			u.pull()
			u.edit(files{"p.md": "two"})
			u.repo.git("fetch", "--quiet")
			finished := w.bare.clone(w.url)
			for _, name := range state.locked {
				var content []byte
				if slices.Contains(state.written, name) {
					content, _ = os.ReadFile(finished.path(".git/" + name))
				}
				claim, target := ".git/wikisync-locks/"+strings.ReplaceAll(name, "/", "^"), u.repo.path(".git/"+name)
				u.repo.write(files{claim: string(content)})
				must(t, os.Link(u.repo.path(claim), target+".lock"))
				if slices.Contains(state.committed, name) {
					must(t, os.Rename(target+".lock", target))
				}
			}
			u.restart()
			equal(t, "baseline", u.list().Baseline, nil)
			equal(t, "moved", u.repo.head() == w.bare.head(), len(state.committed) > 0)
			u.repo.git("reset", "--quiet", "--soft", "HEAD") // git has its locks back
			equal(t, "staged", u.repo.git("diff", "--cached", "--name-only"), "")
			u.edit(files{"p.md": "three"})
			u.settle(w, "")
		})
	}
}

func TestPaused(t *testing.T) {
	w := newWorld(t, files{"p.md": "one"})
	u := w.user()
	u.repo.git("switch", "--quiet", "--create", "side")
	u.repo.commit(files{"p.md": "side"})
	u.repo.git("switch", "--quiet", "main")
	u.repo.write(files{"p.md": "stashed"})
	u.repo.git("stash", "--quiet")
	u.repo.commit(files{"p.md": "two"})
	u.repo.commit(files{"p.md": "three"})
	u.list()
	for _, test := range []struct{ start, reason, end string }{
		{"merge side", "merge", "merge --abort"},
		{"rebase side", "rebase", "rebase --abort"},
		{"rebase --apply side", "rebase", "rebase --abort"},
		{"cherry-pick side", "cherry-pick", "cherry-pick --abort"},
		{"revert HEAD~", "revert", "revert --abort"},
		{"bisect start", "bisect", "bisect reset"},
		{"stash pop", "p.md", "reset --hard"},
		{"switch --detach", "detached", "switch main"},
		{"switch side", "side", "switch main"},
		{"sparse-checkout init", "sparse", "sparse-checkout disable"},
	} {
		_ = gittest.Command(u.repo.dir, strings.Fields(test.start)...).Run() // most stop on a conflict
		reason, hint, err := u.checkout().Paused()
		must(t, err)
		contains(t, "reason after "+test.start, reason, test.reason)
		contains(t, "hint", hint, "git ")
		contains(t, "note", u.advance(), reason)
		u.repo.git(strings.Fields(test.end)...)
		reason, _, err = u.checkout().Paused()
		must(t, err)
		equal(t, "reason after "+test.end, reason, "")
	}

	// It is still a clone of the branch when the local branch has gone.
	u.repo.git("switch", "--quiet", "side")
	u.repo.git("branch", "-D", "main")
	u.restart()
	_, err := u.tryList(false)
	equal(t, "refused", fault.Is(err, fault.Refused), true)
}

func TestLineEnds(t *testing.T) {
	w := newWorld(t, nil)
	seed := files{
		".gitattributes": "*.sh eol=lf\n*.raw -text\n*.txt text\n",
		"p.md":           "a\nb\n", "run.sh": "a\n", "x.raw": "a\n", "x.txt": "a\n", "bin": "\x00\n", "stored.md": "a\r\nb\r\n",
	}
	w.mate.publish(seed)
	u := w.user("--config", "core.autocrlf=true")
	for path, text := range u.readAll(u.list().Files) {
		checkedOut, err := os.ReadFile(u.repo.path(path))
		must(t, err)
		equal(t, path, text, string(checkedOut))
	}
	head := w.bare.head()
	u.write(u.readAll(slices.Collect(maps.Values(u.known))))
	equal(t, "head after writing back what was read", w.bare.head(), head)

	edits := files{"p.md": "c\r\n", "run.sh": "c\r\n", "x.raw": "c\r\n", "bin": "\x00\r\n", "stored.md": "c\r\n", "new.md": "c\r\n", "lone.md": "c\r\n\rd"}
	u.edit(edits)
	u.repo.git("add", "--all")
	equal(t, "tree", w.bare.git("rev-parse", "HEAD^{tree}"), u.repo.git("write-tree"))
	u.settle(w, "")
}

func TestExcludesAndTracks(t *testing.T) {
	w := newWorld(t, files{decomposed + "/p.md": "one"})
	u := w.user()
	u.repo.write(files{".git/info/exclude": "# note\r\n\r\n!keep.tmp\r\n", ".git/mine": "*.tmp\n"})
	u.repo.git("config", "core.excludesFile", u.repo.path(".git/mine"))
	u.repo.commit(files{"committed.md": "x"})
	u.restart()
	patterns, err := u.checkout().Excludes()
	must(t, err)
	equal(t, "patterns", strings.Join(patterns, " "), "*.tmp !keep.tmp")
	u.list()
	for path, want := range map[string]bool{composed + "/p.md": true, "committed.md": true, "new.md": false, "committed.md/x": false, "no/p.md": false} {
		equal(t, "Tracks "+path, u.checkout().Tracks(path), want)
	}
}

func TestWhatCountsAsAClone(t *testing.T) {
	w := newWorld(t, files{"d/p.md": "one"})
	clone := w.bare.clone(w.url)
	for name, test := range map[string]struct {
		config git.Config
		want   bool
	}{
		"default branch":   {git.Config{URL: w.url, BundleDir: clone.dir}, true},
		"other spelling":   {git.Config{URL: strings.TrimSuffix(w.url, ".git") + "/", BundleDir: clone.dir}, true},
		"other repository": {git.Config{URL: w.url + "x", BundleDir: clone.dir}, false},
		"other branch":     {git.Config{URL: w.url, Branch: "wiki", BundleDir: clone.dir}, false},
		"subdir":           {git.Config{URL: w.url, Subdir: "d", BundleDir: clone.dir}, false},
		"not the root":     {git.Config{URL: w.url, BundleDir: clone.path("d")}, false},
	} {
		_, got := connect(t, test.config).backend.(backends.Checkout)
		equal(t, name, got, test.want)
	}
	_, _, ok, err := git.Upstream(clone.path("d"))
	equal(t, "a folder inside has an upstream", ok || err != nil, false)

	relative, err := filepath.Rel(clone.dir, w.bare.dir)
	must(t, err)
	clone.git("remote", "set-url", "origin", relative)
	url, _, _, err := git.Upstream(clone.dir)
	must(t, err)
	equal(t, "a relative URL", url, w.bare.dir)
}

func TestCredentialsStayInTheClone(t *testing.T) {
	w := newWorld(t, files{"p.md": "one"})
	url := gittest.ServeHTTP(t, filepath.Dir(w.bare.dir), gittest.WithAuth("me", "hunter2")).URL(w.bare.dir)
	u := open(t, w.bare.clone(strings.Replace(url, "://", "://me:hunter2@", 1)))
	equal(t, "URL", u.config.URL, url)
	u.pull()
	u.edit(files{"p.md": "two"})
	u.settle(w, "")
}

func TestNewerMemoryIsRefused(t *testing.T) {
	u := newWorld(t, files{"p.md": "one"}).user()
	repo{t, u.config.StateDir}.write(files{"moves": "format 2\n"})
	_, err := u.tryList(false)
	equal(t, "refused", fault.Is(err, fault.NewerFormat), true)
}
