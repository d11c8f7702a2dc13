package sync_test

import "testing"

func TestRestoreNeverRollsAPageBackUnasked(t *testing.T) {
	onBoth(t, func(t *testing.T, r remote) {
		a, b := pair(t, r)
		a.edit("faq.md", "First.", "Newer.")
		settle(t, r, a, b)
		a.remove("faq.md")
		a.try().holds("missing-local", "faq.md")
		b.edit("faq.md", "Third.", "Newest.")
		b.sync()
		a.ok("restore", "faq.md")
		mentions(t, a.refuses(1, "restore", "faq.md").Hint, "--version")
		once(t, settle(t, r, a, b)["faq.md"], "Newer.", "Newest.")
	})
}

func TestRestoreWorksWhileTheRemoteRefuses(t *testing.T) {
	onBoth(t, func(t *testing.T, r remote) {
		a := publish(t, r, handbook())
		a.remove("faq.md")
		defer takeDown(r)()
		a.ok("restore", "--held", "--timeout", "1s")
		sameFiles(t, "the folder", a.files(), handbook())
	})
}

func TestRestoreOfADeletedFolderBringsItsCuratedEntryBack(t *testing.T) {
	onBoth(t, func(t *testing.T, r remote) {
		a := publish(t, r, handbook())
		a.deletes("tables")
		a.ok("restore", "tables")
		agreed := settle(t, r, a)
		for _, path := range []string{"index.md", "tables/index.md", "tables/orders.md"} {
			equal(t, path, agreed[path], handbook()[path])
		}
	})
}

func TestUndoElsewhereKeepsCuratedEntriesOfAnIndexItNeverHad(t *testing.T) {
	onBoth(t, func(t *testing.T, r remote) {
		a, b := pair(t, r)
		a.write("tables/new.md", page("New"))
		a.sync()
		deleted := a.deletes("tables/orders.md")
		b.sync()
		b.ok("undo", deleted.ID)
		once(t, settle(t, r, a, b)["tables/index.md"], "* [Orders](orders.md) - One row for each sale.\n* [Users]", "(new.md)")
	})
}
