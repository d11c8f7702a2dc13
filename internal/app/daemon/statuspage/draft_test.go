package statuspage

import (
	"testing"

	"github.com/wikisync/wikisync/conflict"
	"github.com/wikisync/wikisync/syncer"
)

func TestCombiningStartsFromOneOfEachKey(t *testing.T) {
	page := func(title, at, body string) []byte {
		return []byte("---\ntitle: " + title + "\ngenerated:\n  by: x\n  at: 2026-01-0" + at + "T00:00:00Z\n---\n" + body + "\n")
	}
	for name, base := range map[string][]byte{"edited": page("Old", "1", "Old."), "both new": nil, "new frontmatter": []byte("Old.\n")} {
		local, remote := conflict.Rules{}.Narrow("a.md", base, page("Ours", "2", "Ours."), page("Theirs", "3", "Theirs."))
		blocks := compare("a.md", base, local, remote)
		for i := range blocks {
			if blocks[i].Keys {
				blocks[i].Remote = nil // as the page does
			}
		}
		if got := withBoth(blocks); got != string(page("Ours", "3", "Ours.\nTheirs.")) {
			t.Errorf("%s: %q", name, got)
		}
	}
}

func TestADraftTakesInLaterChanges(t *testing.T) {
	old := draft{Text: "Typed.\n\nMiddle.\n\nEnd.\n", Local: "Ours.\n\nMiddle.\n\nEnd.\n", Remote: "Theirs.\n\nMiddle.\n\nEnd.\n"}
	for name, c := range map[string]struct {
		local, remote, want string
		clashed             bool
	}{
		"nothing":     {old.Local, old.Remote, old.Text, false},
		"a paragraph": {old.Local, old.Remote + "\nNew.\n", old.Text + "\nNew.\n", false},
		"both sides":  {"Ours.\r\n\r\nCentre.\r\n\r\nEnd.\r\n", "Theirs.\n\nMiddle.\n\nLast.\n", "Typed.\n\nCentre.\n\nLast.\n", false},
		"a removal":   {old.Local, "Theirs.\n\nMiddle.\n", "Typed.\n\nMiddle.\n", false},
		"a clash":     {old.Local, "Newer.\n\nMiddle.\n\nLast.\n", "Typed.\nNewer.\n\nMiddle.\n\nLast.\n", true},
	} {
		if got, clashed := old.carry(syncer.Difference{Path: "a.md", Local: []byte(c.local), Remote: []byte(c.remote)}); got != c.want || clashed != c.clashed {
			t.Errorf("%s: %q, clashed is %t", name, got, clashed)
		}
	}
}
