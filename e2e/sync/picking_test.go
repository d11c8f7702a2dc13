package sync_test

import (
	"path/filepath"
	"strings"
	"testing"
)

func TestAFailedBindCapturesNoLaterCommand(t *testing.T) {
	t.Parallel()
	g, outer := newGit(t), newReplica(t)
	outer.put(files{"private.txt": "Mine.\n", "log.md": startingLog, "wiki/page.md": "Ours.\n"})
	outer.refuses(1, "sync", "--remote", filepath.Join(outer.Home, "nope.git"))
	outer.in(outer.path("wiki")).sync("--remote", g.url())
	sameFiles(t, "the remote", g.files(), files{"page.md": "Ours.\n"})
}

func TestALookAtACloneOfCodeDoesNotMakeItTheBundle(t *testing.T) {
	t.Parallel()
	code, wiki, a := newGit(t), newGit(t), newReplica(t)
	code.put(files{"src/main.c": "int x;\n"})
	a.git("clone", "--quiet", code.url(), ".")
	a.write("secret.txt", "Mine.\n")
	a.report("status")
	a.ok("add", "wiki", filepath.Join(a.Home, "wiki"), "--remote", wiki.url())
	a.ok("use", "wiki")
	equal(t, "the bundle", a.in(a.path("src")).sync().Bundle, "wiki")
	lacks(t, code.files(), "secret.txt")
}

func TestAFolderInsideABundleNamesIt(t *testing.T) {
	t.Parallel()
	a := publish(t, newGit(t), handbook())
	mentions(t, a.refuses(1, "sync", "tables").Hint, a.Dir)
}

func TestARemoteInsideItsBundleIsRefused(t *testing.T) {
	t.Parallel()
	a := newReplica(t)
	a.refuses(1, "sync", "--remote", "wiki.git", "--create-remote")
	sameFiles(t, "the folder", a.files(), files{})
}

func TestHintsRunWhereTheyArePrinted(t *testing.T) {
	t.Parallel()
	a := publish(t, newGit(t), handbook())
	for dir, args := range map[string][]string{a.Dir: {"sync"}, a.path("tables"): {"sync"}, a.Home: {"sync", "handbook"}} {
		a.remove("tables/orders.md")
		_, hint, _ := strings.Cut(a.in(dir).Run(args...).Want(2).Stdout, "next: wikisync ")
		hint, _, _ = strings.Cut(hint, ",")
		a.in(dir).ok(strings.Fields(hint)...)
		equal(t, "the page after "+hint, a.read("tables/orders.md"), page("Orders"))
	}
}

func TestTheBranchInUseMayBeNamedLater(t *testing.T) {
	t.Parallel()
	g := newGit(t)
	a, b := pair(t, g)
	for _, each := range []replica{a, b} {
		each.sync("--remote", g.url(), "--branch", "main")
		mentions(t, each.refuses(1, "sync", "--remote", g.url(), "--branch", "other").Message, "branch main", "branch other")
	}
}
