package sync_test

import (
	"os"
	"strings"
	"testing"
)

type remoteList struct {
	Remotes []struct {
		Name string `json:"name"`
		URL  string `json:"url"`
	} `json:"remotes"`
}

func (l remoteList) lines() (lines []string) {
	for _, r := range l.Remotes {
		lines = append(lines, r.Name+" "+r.URL)
	}
	return lines
}

// diverged returns a replica with one page to push, one to pull and one to merge.
func diverged(t *testing.T, r remote) replica {
	a := publish(t, r, handbook())
	r.put(files{"faq.md": edited(t, page("FAQ"), "First.", "Theirs."), "tables/users.md": page("Users") + "Theirs.\n"})
	a.edit("faq.md", "Third.", "Ours.")
	a.edit("tables/orders.md", "Third.", "Ours.")
	return a
}

func TestStatusAndDryRunChangeNeitherSide(t *testing.T) {
	onBoth(t, func(t *testing.T, r remote) {
		a := diverged(t, r)
		local, writes := a.files(), r.writes()
		bringBack := takeDown(r)
		a.report("status", "--offline").is("pending").did("push faq.md", "push tables/orders.md")
		bringBack()

		changes := []string{"merge faq.md", "push tables/orders.md", "pull tables/users.md"}
		status := a.report("status").is("pending").did(changes...)
		equal(t, "the bundle and the remote", status.Bundle+" "+status.Changes[0].Remote, "handbook origin")
		a.try("--dry-run").is("pending").did(changes...)
		mentions(t, a.ok("status"), "faq.md", "tables/orders.md", "tables/users.md")
		mentions(t, a.ok("diff"), "+Ours.", "+Theirs.", "-Third.")
		never(t, a.ok("diff", "tables/orders.md"), "Theirs.", "faq.md")
		sameFiles(t, "the folder", a.files(), local)
		equal(t, "writes", r.writes(), writes)

		a.sync().did(changes...)
		a.report("status").is("synced").did()
		equal(t, "the diff", a.ok("diff"), "")
	})
}

func TestPullOnly(t *testing.T) {
	onBoth(t, func(t *testing.T, r remote) {
		a := diverged(t, r)
		writes := r.writes()
		a.try("--pull-only")
		equal(t, "writes", r.writes(), writes)
		once(t, a.read("tables/users.md"), "Theirs.")
		once(t, settle(t, r, a)["faq.md"], "Theirs.", "Ours.")
	})
}

func TestPushOnly(t *testing.T) {
	onBoth(t, func(t *testing.T, r remote) {
		a := diverged(t, r)
		local := a.files()
		a.try("--push-only")
		sameFiles(t, "the folder", a.files(), local)
		published := r.files()
		once(t, published["tables/orders.md"], "Ours.")
		once(t, published["faq.md"], "Theirs.")
		once(t, settle(t, r, a)["faq.md"], "Theirs.", "Ours.")
	})
}

func TestAdoptPicksASideAndSavesTheOther(t *testing.T) {
	t.Parallel()
	for side, loser := range map[string]string{"local": "remote", "remote": "local"} {
		t.Run(side, func(t *testing.T) {
			onBoth(t, func(t *testing.T, r remote) {
				r.put(files{"p.md": "remote", "in.md": "In.\n"})
				a := newReplica(t, r)
				a.put(files{"p.md": "local", "out.md": "Out.\n"})
				a.sync("--remote", r.url(), "--adopt", side)
				sameFiles(t, "adopted", agree(t, r, a), files{"p.md": side, "in.md": "In.\n", "out.md": "Out.\n"})
				a.recovers("p.md", loser)
			})
		})
	}
}

func TestResolve(t *testing.T) {
	onBoth(t, func(t *testing.T, r remote) {
		paths := []string{"d/edit.md", "d/local.md", "d/remote.md", "d/with.md"}
		all := func(content string) files {
			return files{paths[0]: content, paths[1]: content, paths[2]: content, paths[3]: content}
		}
		a := publish(t, r, all("Base.\n"))
		a.put(all("Ours.\n"))
		r.put(all("Theirs.\n"))
		mentions(t, a.try().holds("conflict", paths...).Attention[0].Hint, "wikisync resolve d/edit.md")
		diffs := ask[struct {
			Diffs []struct {
				Local  string `json:"local_diff"`
				Remote string `json:"remote_diff"`
			} `json:"diffs"`
		}](a, "diff", "d/edit.md").Diffs
		equal(t, "diffs", len(diffs), 1)
		mentions(t, diffs[0].Local, "-Base.\n+Ours.")
		mentions(t, diffs[0].Remote, "-Base.\n+Theirs.")

		a.write("../merged.md", "Both.\n")
		a.in(a.path("d")).ok("resolve", "local.md", "--take", "local")
		a.in(a.Home).ok("resolve", "d/remote.md", "--take", "remote", "-b", "handbook")
		a.ok("resolve", a.path("d/with.md"), "--with", "../merged.md")
		editing := a.with("TMPDIR=" + t.TempDir())
		editing.with("EDITOR=true").refuses(1, "resolve", "d/edit.md", "--edit")
		equal(t, "after leaving the markers in", a.read("d/edit.md"), "Ours.\n")
		editing.with(`EDITOR=f() { kept=$(grep '^[OT]' "$1"); echo "$kept" >"$1"; }; f`).ok("resolve", "d/edit.md", "--edit")
		sameFiles(t, "the remote before the next run", r.files(), all("Theirs.\n"))

		sameFiles(t, "resolved", settle(t, r, a), files{paths[0]: "Ours.\nTheirs.\n", paths[1]: "Ours.\n", paths[2]: "Theirs.\n", paths[3]: "Both.\n"})
		a.refuses(1, "resolve", "d/local.md", "--take", "remote")
		a.recovers("d/local.md", "Theirs.\n")
		a.recovers("d/remote.md", "Ours.\n")
	})
}

func TestResolutionDoesNotBuryALaterEdit(t *testing.T) {
	onBoth(t, func(t *testing.T, r remote) {
		a := publish(t, r, files{"p.md": "Base.\n"})
		a.write("p.md", "Ours.\n")
		r.put(files{"p.md": "Theirs.\n"})
		a.try().holds("conflict", "p.md")
		a.ok("resolve", "p.md", "--take", "local")
		r.put(files{"p.md": "Theirs, again.\n"})
		a.try().holds("conflict", "p.md")
		equal(t, "the remote", r.files()["p.md"], "Theirs, again.\n")
	})
}

func TestHistoryAndRestore(t *testing.T) {
	onBoth(t, func(t *testing.T, r remote) {
		a := publish(t, r, files{"d/p.md": "One.\n", "other.md": "One.\n"})
		for _, text := range []string{"Two.\n", "Three.\n"} {
			r.put(files{"d/p.md": text, "other.md": text})
			a.sync()
		}
		a.sync().did()
		equal(t, "runs that changed something", len(ask[history](a, "history").Runs), 3)
		inner := a.in(a.path("d"))
		versions := ask[history](inner, "history", "p.md").Versions
		equal(t, "versions", len(versions), 2)
		equal(t, "the path", versions[0].Path, "d/p.md")
		equal(t, "a reason, and the newest first", versions[0].Reason != "" && versions[0].Time.After(versions[1].Time), true)

		a.write("d/p.md", "Never synced.\n")
		inner.refuses(1, "restore", "p.md", "--version", "nonsense")
		inner.ok("restore", "p.md", "--version", versions[1].ID)
		a.sync().did("push d/p.md")
		equal(t, "the remote", r.files()["d/p.md"], "One.\n")
		a.recovers("d/p.md", "Never synced.\n")
	})
}

func TestIndexCommand(t *testing.T) {
	t.Parallel()
	a := newReplica(t)
	a.put(handbook())
	indexes := func(flags ...string) (paths []string) {
		for _, change := range ask[report](a, append([]string{"index"}, flags...)...).Changes {
			paths = append(paths, change.Path)
		}
		return paths
	}
	sameSet(t, "repaired when correct", indexes())
	a.write("tables/new.md", page("New"))
	a.remove("tables/users.md")
	sameSet(t, "repaired", indexes(), "tables/index.md")
	equal(t, "the index", a.read("tables/index.md"), "# Tables\n\n* [New](new.md) - About New.\n* [Orders](orders.md) - One row for each sale.\n")

	sameSet(t, "rebuilt", indexes("--rebuild"), "index.md", "tables/index.md")
	once(t, a.read("tables/index.md"), "[Orders](orders.md) - About Orders.", "(new.md)")
	sameSet(t, "rebuilt again", indexes("--rebuild"))
}

func TestRemoteCommands(t *testing.T) {
	t.Parallel()
	first, second := newGit(t), newGit(t)
	a := publish(t, first, handbook())
	sameSet(t, "remotes", ask[remoteList](a, "remote", "list").lines(), "origin "+first.url())
	a.try("--remote", second.url()).is("failed")
	equal(t, "commits where the folder is not bound", second.writes(), 0)
	for _, args := range []string{"add origin " + second.url(), "add twice " + first.url(), "add ../x " + second.url(), "remove nobody", "set-url nobody " + second.url()} {
		a.refuses(1, strings.Fields("remote "+args)...)
	}

	// A new ledger: the empty remote is filled, not taken to have lost everything.
	a.ok("remote", "set-url", "origin", second.url())
	sameFiles(t, "the second remote", settle(t, second, a), handbook())

	sameSet(t, "remotes", ask[remoteList](a, "remote", "add", "old", first.url()).lines(), "origin "+second.url(), "old "+first.url())
	sameSet(t, "remotes", ask[remoteList](a, "remote", "remove", "origin").lines(), "old "+first.url())
	a.write("out.txt", "Out.\n")
	equal(t, "the remote", a.sync().did("push out.txt").Changes[0].Remote, "old")
	lacks(t, second.files(), "out.txt")
}

func TestPickingTheBundle(t *testing.T) {
	t.Parallel()
	g := newGit(t)
	a := publish(t, g, handbook())
	home := a.in(a.Home)
	home.try().failed("no-bundle")
	home.sync("handbook")
	home.sync("--bundle", a.Dir)
	home.with("WIKISYNC_BUNDLE=" + a.Dir).sync()
	home.with("WIKISYNC_BUNDLE=missing").sync("-b", "handbook")

	home.try("missing").failed("no-bundle")
	home.report("status", "missing").failed("no-bundle")
	_, err := os.Stat(home.path("missing"))
	equal(t, "the missing folder is still missing", os.IsNotExist(err), true)

	// A copy brings the ledger that matches it.
	must(t, os.CopyFS(home.path("copy"), os.DirFS(a.Dir)))
	a.edit("faq.md", "First.", "Ours.")
	a.sync()
	home.sync("copy").did("pull faq.md")
}

func TestWrongUsageIsJSONToo(t *testing.T) {
	t.Parallel()
	g := newGit(t)
	a := publish(t, g, handbook())
	a.write("out.txt", "Out.\n")
	for _, line := range []string{
		"frobnicate", "sync --frobnicate", "sync one two", "sync --pull-only --push-only", "sync --adopt both", "sync --branch x",
		"sync --max-file-size lots", "status --timeout soon", "remote add only-a-name", "remote frobnicate", "diff ../outside",
		"resolve faq.md", "resolve faq.md --take both", "resolve faq.md --take local --edit", "restore", "restore --held faq.md",
		"history a b", "index extra", "delete faq.md", "delete tables --plan faq.md", "apply", "undo", "version extra",
	} {
		equal(t, line, a.refuses(1, strings.Fields(line)...).Code, "usage")
	}
	for _, line := range []string{"apply nothing.json", "undo nothing.json", "undo 20260101-000000-0000000000", "restore nothing.md"} {
		equal(t, line, a.refuses(1, strings.Fields(line)...).Code, "not-found")
	}
	equal(t, "commits", g.writes(), 1)

	plain := a.Run("sync", "--frobnicate").Want(1)
	equal(t, "standard output", plain.Stdout, "")
	mentions(t, plain.Stderr, "--frobnicate")
	never(t, plain.Stderr, "\x1b")
}

func TestVersion(t *testing.T) {
	t.Parallel()
	a := newReplica(t)
	version := ask[struct {
		Version string `json:"version"`
	}](a, "version").Version
	equal(t, "there is a version", version != "", true)
	mentions(t, a.ok("version"), version)
}
