package sync_test

import (
	"os"
	"strings"
	"testing"
)

func TestOneNameInTwoUnicodeForms(t *testing.T) {
	onBoth(t, func(t *testing.T, r remote) {
		const composed, decomposed = "caf\u00e9.md", "cafe\u0301.md"
		a, b := pair(t, r)
		a.write(decomposed, page("Coffee"))
		b.write(composed, page("Coffee"))
		a.sync()
		b.edit("faq.md", "First.", "Edited.")
		b.sync()
		b.edit(composed, "First.", "From B.")
		b.sync()
		a.sync()
		once(t, a.read(decomposed), "From B.")
		once(t, a.read("index.md"), "[Coffee]")

		writes := r.writes()
		for _, each := range []replica{a, b} {
			each.sync().did()
			equal(t, "files in the folder", len(each.files()), len(handbook())+1)
		}
		equal(t, "files on the remote", len(r.files()), len(handbook())+1)
		equal(t, "writes", r.writes(), writes)
	})
}

func TestFileHereAndFolderThere(t *testing.T) {
	onBoth(t, func(t *testing.T, r remote) {
		a := publish(t, r, files{"base.md": "Base.\n"})
		r.put(files{"x/page.md": "Theirs.\n", "y": "Theirs.\n", "in.md": "In.\n"})
		a.put(files{"x": "Ours.\n", "y/page.md": "Ours.\n", "out.md": "Out.\n"})
		for range 2 {
			var clashes []string
			outcome := a.try().is("attention")
			for _, item := range outcome.Attention {
				outcome.check(item.Kind == "bad-name" || item.Kind == "conflict", "bad-name or conflict")
				clashes = append(clashes, item.Path[:1])
			}
			sameSet(t, outcome.output+"clashes", clashes, "x", "y")
		}
		sameFiles(t, "the folder", a.files(), files{"base.md": "Base.\n", "in.md": "In.\n", "out.md": "Out.\n", "x": "Ours.\n", "y/page.md": "Ours.\n"})
		sameFiles(t, "the remote", r.files(), files{"base.md": "Base.\n", "in.md": "In.\n", "out.md": "Out.\n", "x/page.md": "Theirs.\n", "y": "Theirs.\n"})
	})
}

func TestOversizeFilesAreNamed(t *testing.T) {
	onBoth(t, func(t *testing.T, r remote) {
		big := strings.Repeat("x", 2000)
		r.put(files{"theirs.bin": big, "in.md": "In.\n"})
		a := newReplica(t, r)
		a.put(files{"ours.bin": big, "out.md": "Out.\n"})
		a.try("--remote", r.url(), "--max-file-size", "1KiB").holds("too-large", "ours.bin", "theirs.bin").did("pull in.md", "push out.md")

		a.write("huge.bin", "")
		must(t, os.Truncate(a.path("huge.bin"), 100<<20+1))
		a.try().holds("too-large", "huge.bin").did("pull theirs.bin", "push ours.bin")
	})
}

func TestIgnoreRulesKeepOnlyNewFilesBack(t *testing.T) {
	onBoth(t, func(t *testing.T, r remote) {
		a := publish(t, r, handbook())
		a.put(files{
			".gitignore": "draft*.md\nfaq.md\n", "draft.md": page("Draft"), "new.md": page("New"), ".env.local": "KEY=1\n",
			".backup/old.md": "x", "tables/.wiki-cloud.json": "{}", "tables/.Git/config": "x", ".obsidian/workspace.json": "{}",
		})
		a.edit("faq.md", "First.", "Edited.")
		a.sync().did("push .gitignore", "push faq.md", "push new.md", "index index.md")
		published := r.files()
		sameSet(t, "the remote", pathsOf(published), append(pathsOf(handbook()), ".gitignore", "new.md")...)
		never(t, published["index.md"], "draft")
	})
}

// wantNoIntruder checks that only the safe file of an odd remote was pulled.
func wantNoIntruder(t *testing.T, a replica) {
	t.Helper()
	for _, path := range []string{"../x", "x", ".git/config", ".wikisync/x", "sub/.GIT/config"} {
		if _, err := os.Lstat(a.path(path)); err == nil {
			t.Errorf("%s was written", path)
		}
	}
	sameFiles(t, "the folder", a.files(), files{"good.md": "Good.\n"})
}

func TestUnsafeNamesInGitAreNeverWritten(t *testing.T) {
	t.Parallel()
	g := newGit(t)
	for _, rule := range []string{"hasDotdot", "hasDotgit"} {
		g.git("config", "fsck."+rule, "ignore")
	}
	blob := g.feed("Good.\n", "hash-object", "-w", "--stdin")
	file := func(name string) string { return "100644 blob " + blob + "\t" + name + "\n" }
	folder := func(name, entries string) string {
		return "040000 tree " + g.feed(entries, "mktree") + "\t" + name + "\n"
	}
	root := g.feed(file("good.md")+folder("..", file("x"))+folder(".git", file("config"))+
		folder(".wikisync", file("x"))+folder("sub", folder(".GIT", file("config"))), "mktree")
	g.git("update-ref", "refs/heads/main", g.git("commit-tree", "-m", "Odd names", root))

	a := newReplica(t, g)
	a.try("--remote", g.url()).is("attention").did("pull good.md")
	wantNoIntruder(t, a)
}

func TestUnsafeNamesInDriveAreNeverWritten(t *testing.T) {
	t.Parallel()
	d := newDrive(t)
	d.put(files{"good.md": "Good.\n", ".git/config": "x", ".wikisync/x": "x", "sub/.GIT/config": "x"})
	d.Add("", "../x", "file", "x")
	a := newReplica(t, d)
	a.try("--remote", d.url()).is("attention").did("pull good.md")
	wantNoIntruder(t, a)
}

func TestFileThatBecomesAFolderAndBack(t *testing.T) {
	onBoth(t, func(t *testing.T, r remote) {
		a, b := publish(t, r, files{"x": "A file.\n"}), join(t, r)
		for _, path := range []string{"x/p.md", "x"} {
			a.remove("x")
			a.write(path, "Now at "+path)
			a.try().is("attention")
			a.deletes("--held")
			equal(t, path, settle(t, r, b, a)[path], "Now at "+path)
		}
	})
}

func TestAwkwardNamesSyncAndAreListedOnce(t *testing.T) {
	onBoth(t, func(t *testing.T, r remote) {
		a, b := pair(t, r)
		awkward := []string{"a b (1).md", "-x.md", "q#%.md", "[x].md", "it's.md"}
		for _, name := range awkward {
			a.write(name, page("Odd"))
		}
		a.sync()
		b.write("plain.md", page("Plain"))
		equal(t, "entries", strings.Count(settle(t, r, b, a)["index.md"], "[Odd]"), len(awkward))

		a.put(files{"two\nlines.md": "x", "good.txt": "Good.\n"})
		a.try().holds("bad-name", "two\nlines.md").did("push good.txt")
	})
}
