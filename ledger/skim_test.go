package ledger

import (
	"slices"
	"testing"

	"github.com/wikisync/wikisync/internal/store/rows"
)

func TestSkimYieldsWhatWithinDoes(t *testing.T) {
	err := opener(t)(func(l *Ledger) error {
		for i, path := range []string{"a", "a-b", "a.md", "a/b", "a/b/c", "a0", "b/c", "gone"} {
			l.Scanned.Put(path, rows.Scanned{Concept: i%2 == 0})
		}
		l.Scanned.Delete("gone")
		for root, want := range map[string][]string{"": l.Scanned.Keys(), "a": {"a", "a/b", "a/b/c"}, "b": {"b/c"}, "a.": nil, "gone": nil} {
			var got []string
			for path, row := range l.Scanned.Skim(root) {
				if stored, _ := l.Scanned.Get(string(path)); row == stored {
					got = append(got, string(path))
				}
			}
			if !slices.Equal(got, want) {
				t.Errorf("within %q: got %q, want %q", root, got, want)
			}
		}
		return nil
	})
	if err != nil {
		t.Fatal(err)
	}
}
