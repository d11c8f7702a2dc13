package settled

import "testing"

func TestCheck(t *testing.T) {
	const sound, broken = "---\ntype: Note\n---\nText.\n", "---\ntype: [Note\n---\nText.\n"
	for _, c := range []struct {
		path, content, side string
		ok                  bool
	}{
		{"p.md", sound, sound, true},
		{"p.md", "No frontmatter.\n", sound, true},
		{"p.md", "---\n\nNote: a page that opens with a rule.\n", sound, true},
		{"p.md", "---", sound, true},
		{"p.md", broken, broken, true},
		{"p.txt", broken, sound, true},
		{"p.md", broken, sound, false},
		{"P.MD", broken, "", false},
		{"p.md", "---\ntype: A\ntype: B\n---\n", sound, false},
		{"p.md", "---\ntype: Note\nText.\n", sound, false},
		{"p.md", "\ufeff---\r\ntype: Note\r\nText.\r\n", sound, false},
		{"p.md", "+++\ntitle = \n+++\n", sound, false},
		{"p.md", "+++\ntitle = 'a'\n", sound, false},
		{"p.md", "{\"title\": \n\nText.\n", sound, false},
		{"p.md", "Above it.\n" + sound, sound, false},
		{"p.md", "type: Note\n---\nText.\n", sound, false},
		{"p.txt", "<<<<<<< local\n", sound, false},
		{"p.txt", "<<<<<<< local\n", "<<<<<<< HEAD\n", true},
	} {
		if err := Check(c.path, []byte(c.content), []byte(sound), []byte(c.side)); (err == nil) != c.ok {
			t.Errorf("%s %q: %v", c.path, c.content, err)
		}
	}
}

func TestAStructuredFileStaysSound(t *testing.T) {
	for _, c := range []struct {
		path, content, side string
		ok                  bool
	}{
		{"a.json", `{"a": 2}`, `{"a": 1}`, true},
		{"a.json", `{"a": 1, "a": 2}`, `{"a": 1}`, false},
		{"a.json", `{"a": 2} // two`, `{"a": 1} // one`, true},
		{"A.YML", "a: 1\na: 2\n", "a: 1\n", false},
		{"a.toml", "a = \n", "a = 1\n", false},
		{"Makefile", "a: 1\na: 2\n", "a: 1\n", true},
	} {
		if err := Check(c.path, []byte(c.content), []byte(c.side), nil); (err == nil) != c.ok {
			t.Errorf("%s %q: %v", c.path, c.content, err)
		}
	}
}
