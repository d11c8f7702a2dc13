package sync_test

import (
	"os"
	"strings"
	"testing"
)

func TestRemovingEverythingIsHeld(t *testing.T) {
	onBoth(t, func(t *testing.T, r remote) {
		a := publish(t, r, handbook())
		writes := r.writes()
		a.remove("index.md", "log.md", "faq.md", "tables")
		a.try().holds("missing-local", pathsOf(handbook())...).did()
		summary := a.Run("sync").Want(2).Stdout
		mentions(t, summary, "tables/", "restore --held")
		never(t, summary, "orders.md")
		sameSet(t, "files back unasked", pathsOf(a.files()))

		a.ok("restore", "--held")
		sameFiles(t, "restored", agree(t, r, a), handbook())
		equal(t, "writes", r.writes(), writes)
	})
}

func TestRemoteThatComesBackEmptyIsHeld(t *testing.T) {
	onBoth(t, func(t *testing.T, r remote) {
		a := publish(t, r, handbook())
		r.remove("index.md", "log.md", "faq.md", "tables")
		writes := r.writes()
		for range 2 {
			a.try().holds("missing-remote", pathsOf(handbook())...).did()
		}
		sameFiles(t, "the folder", a.files(), handbook())
		equal(t, "writes", r.writes(), writes)

		a.ok("restore", "--held")
		sameFiles(t, "restored", settle(t, r, a), handbook())
	})
}

func TestDeletionOnBothSidesIsForgotten(t *testing.T) {
	onBoth(t, func(t *testing.T, r remote) {
		a := publish(t, r, handbook())
		a.remove("faq.md")
		a.try().holds("missing-local", "faq.md")
		r.remove("faq.md", "tables/users.md")
		a.try().holds("missing-remote", "tables/users.md")
		a.remove("tables/users.md")
		lacks(t, settle(t, r, a), "faq.md", "tables/users.md")
	})
}

func TestEditWinsOverDeletion(t *testing.T) {
	onBoth(t, func(t *testing.T, r remote) {
		a := publish(t, r, handbook())
		a.remove("faq.md")
		r.put(files{"faq.md": page("FAQ") + "Theirs.\n"})
		r.remove("tables/users.md")
		a.edit("tables/users.md", "First.", "Ours.")
		a.sync().did("pull faq.md", "push tables/users.md")
		agreed := agree(t, r, a)
		once(t, agreed["faq.md"]+agreed["tables/users.md"], "Theirs.", "Ours.")
	})
}

func TestMoveIsANewFileAndAHold(t *testing.T) {
	onBoth(t, func(t *testing.T, r remote) {
		a, b := pair(t, r)
		must(t, os.Rename(a.path("faq.md"), a.path("tables/faq.md")))
		equal(t, "moved_to", a.try().holds("missing-local", "faq.md").Attention[0].MovedTo, "tables/faq.md")
		equal(t, "the old place on the remote", r.files()["faq.md"], page("FAQ"))

		a.deletes("--held")
		agreed := settle(t, r, a, b)
		lacks(t, agreed, "faq.md")
		equal(t, "the new place", agreed["tables/faq.md"], page("FAQ"))
		once(t, agreed["tables/index.md"], "(faq.md)")
		never(t, agreed["index.md"], "(faq.md)")
	})
}

func TestTruncatedFilesAreHeld(t *testing.T) {
	onBoth(t, func(t *testing.T, r remote) {
		pulled := notes("notes", 20)
		r.put(pulled)
		a := join(t, r)
		writes := r.writes()
		for i, path := range pathsOf(pulled) {
			// A crash leaves no bytes, or NULs.
			a.writeKeepingTime(path, strings.Repeat("\x00", i%2*len(pulled[path])))
		}
		a.try().holds("emptied", pathsOf(pulled)...).did()
		equal(t, "writes", r.writes(), writes)

		a.ok("restore", "--held")
		sameFiles(t, "restored", agree(t, r, a), pulled)
	})
}

func (r replica) writeKeepingTime(path, content string) {
	info, err := os.Stat(r.path(path))
	must(r.t, err)
	r.write(path, content)
	must(r.t, os.Chtimes(r.path(path), info.ModTime(), info.ModTime()))
}

func TestPartialIndexIsRepairedAndTruncatedLogHeld(t *testing.T) {
	onBoth(t, func(t *testing.T, r remote) {
		a := publish(t, r, handbook())
		a.write("tables/index.md", "# Our tables\n\n* [Users](users.md) - About Users.\n")
		a.write("log.md", "# Log\n\n## 2026-01-03\n\n* Five\n")
		a.try().holds("emptied", "log.md")
		published := r.files()
		once(t, published["tables/index.md"], "# Our tables", "(orders.md)", "(users.md)")
		equal(t, "the local index", a.read("tables/index.md"), published["tables/index.md"])
		equal(t, "the remote log", published["log.md"], startingLog)

		a.ok("resolve", "log.md", "--take", "local")
		equal(t, "the log", settle(t, r, a)["log.md"], "# Log\n\n## 2026-01-03\n\n* Five\n")
	})
}

func TestFileEmptiedOnTheRemoteCanBeRestored(t *testing.T) {
	onBoth(t, func(t *testing.T, r remote) {
		a := publish(t, r, handbook())
		r.put(files{"faq.md": "\x00\x00\x00"})
		a.try()
		a.Run("restore", "faq.md").Want(0)
		equal(t, "the page", settle(t, r, a)["faq.md"], page("FAQ"))
	})
}
