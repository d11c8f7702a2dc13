package syncer_test

import (
	"strings"
	"testing"

	"github.com/wikisync/wikisync/internal/testkit/memremote"
)

func TestOnlyARacesSecondEntryLeavesAWikisIndex(t *testing.T) {
	t.Parallel()
	const (
		start, note = "# Start\n\nWords.\n\n", "# Note\n\n"
		p, n        = "* [P](p.md)\n", "* [N](n.md)\n"
		repaired    = start + note + n + p
	)
	page := func(title string) string { return "---\ntype: Note\ntitle: " + title + "\n---\n\nText.\n" }
	for name, c := range map[string]struct{ theirs, want string }{
		"a line twice in its section":      {start + note + n + p + p, repaired},
		"a repair's line below another":    {start + "* [New](n.md) - read it\n\n" + note + n + p, start + "* [New](n.md) - read it\n\n" + note + p},
		"somebody's line below a repair's": {theirs: repaired + "\n# Popular\n\n" + n},
		"a second link to an old page":     {theirs: start + p + "\n" + note + n + p},
		"a heading twice":                  {theirs: repaired + "\n" + note},
	} {
		t.Run(name, func(t *testing.T) {
			remote := memremote.NewWiki()
			a := newReplica(t, remote)
			a.write("index.md", start+note+p)
			a.write("p.md", page("P"))
			a.sync()
			a.write("n.md", page("N"))
			a.sync()
			if got := a.read("index.md"); got != start+note+p+n && got != repaired {
				t.Fatalf("the repair wrote %q", got)
			}
			remote.Put("index.md", c.theirs)
			if a.sync(); c.want == "" {
				c.want = c.theirs
			}
			if got := remote.Files()["index.md"]; got != c.want {
				t.Errorf("the wiki has %q, want %q", got, c.want)
			}
			a.wantSettled()
		})
	}
}

func TestAFirstPullListsANewPageOnlyAfterALostLedger(t *testing.T) {
	t.Parallel()
	const listing = "# Note\n\n* [P](p.md)\n"
	remote := memremote.NewGit()
	files := map[string]string{"index.md": listing, "p.md": concept("P", "One.")}
	a, _ := pair(t, remote, files)
	copied := newReplica(t, remote)
	for path, content := range a.tree() {
		copied.write(path, content)
	}
	remote.Put("n.md", concept("N", "Two."))
	writes := remote.Writes()
	if copied.sync(); remote.Writes() != writes {
		t.Errorf("a folder that joined has published %q", remote.Files()["index.md"])
	}
	a.remove(ledgerFile)
	if a.sync(); !strings.Contains(remote.Files()["index.md"], "(n.md)") {
		t.Errorf("after a lost ledger the index is %q", remote.Files()["index.md"])
	}
}
