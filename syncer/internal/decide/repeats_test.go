package decide

import "testing"

func TestLogWithoutRepeats(t *testing.T) {
	const (
		old  = "## 2026-01-01\n\n* Deployed.\n"
		day  = "## 2026-01-02\n\n"
		sent = day + "* Ours.\n\n" + old
	)
	for name, c := range map[string]struct{ pulled, want string }{
		"a section that both added": {day + "* Theirs.\n\n" + sent, day + "* Theirs.\n* Ours.\n\n" + old},
		"an entry that both added":  {day + "* Ours.\n* Theirs.\n* Ours.\n\n" + old, day + "* Ours.\n* Theirs.\n\n" + old},
		"an older entry, repeated":  {sent + "* Deployed.\n", sent + "* Deployed.\n"},
		"an older day, repeated":    {sent + "\n" + old, sent + "\n" + old},
		"the entry on another day":  {sent + "* Ours.\n", sent + "* Ours.\n"},
	} {
		if got := string(LogWithoutRepeats([]byte(c.pulled), []byte(old), []byte(sent))); got != c.want {
			t.Errorf("%s: got %q, want %q", name, got, c.want)
		}
	}
}
