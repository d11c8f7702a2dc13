package backendtest

import (
	"errors"
	"slices"
	"testing"

	"github.com/wikisync/wikisync/backends"
)

func testStaleOverwrite(t *testing.T, remote Remote) {
	them := join(t, remote)
	them.write(contents{"p.md": "base"})
	us := join(t, remote)
	_, base := us.read(us.file("p.md"))
	us.files["p.md"] = base
	since := us.cursor
	them.write(contents{"p.md": "theirs"})
	out := us.tryWrite(us.put("other.md", "other"), us.put("p.md", "ours"))

	if us.backend.Capabilities().Atomic {
		expectStale(t, out.err)
		us.list()
		us.expect(contents{"p.md": "theirs"})
		us.write(contents{"p.md": "merged"})
		join(t, remote).expect(contents{"p.md": "merged"})
		return
	}
	out.mustLand(t, "other.md")
	if err := out.of("p.md"); err != nil {
		expectStale(t, err)
		join(t, remote).expect(contents{"p.md": "theirs", "other.md": "other"})
		return
	}
	revisions, err := us.history(backends.HistoryRequest{File: us.file("p.md"), After: base.Version, Since: since})
	if errors.Is(err, backends.ErrNoHistory) && base.Rev == them.file("p.md").Rev {
		t.Skip("with no history, an edit that keeps Rev cannot be seen")
	}
	if want := []string{"theirs", "ours"}; err != nil || !slices.Equal(revisions, want) {
		t.Fatalf("an unseen edit was replaced, and History = %q, %v, want %q", revisions, err, want)
	}
}

func testRacingCreate(t *testing.T, remote Remote) {
	them, us := join(t, remote), join(t, remote)
	them.write(contents{"d/p.md": "theirs"})
	expectStale(t, us.tryWrite(us.put("d/p.md", "ours")).of("d/p.md"))
	us.list()
	us.expect(contents{"d/p.md": "theirs"})
}

// Content that was replaced or removed is served as it was, refused as stale,
// or served afresh with a description to match.
func testStaleRead(t *testing.T, remote Remote) {
	them := join(t, remote)
	them.write(contents{"edited.md": "old", "gone.md": "old"})
	us := join(t, remote)
	them.tryDelete([]backends.Put{them.put("edited.md", "new")}, them.file("gone.md")).mustLand(t, "edited.md", "gone.md")
	for path, listed := range us.files {
		content, current, err := us.backend.Read(t.Context(), listed, noLimit)
		switch {
		case err != nil:
			expectStale(t, err)
		case string(content) == "old":
		case path != "edited.md" || string(content) != "new" || listed.Version != "":
			t.Errorf("Read(%+v) = %q", listed, content)
		case current.Rev == listed.Rev && !listed.Unsure:
			t.Errorf("new content came with the old description %+v", current)
		}
	}
}

func testHistory(t *testing.T, remote Remote) {
	them := join(t, remote)
	them.write(contents{"p.md": "one"})
	us := join(t, remote)
	_, first := us.read(us.file("p.md"))
	since := us.cursor
	them.write(contents{"p.md": "two", "other.md": "other"})
	second, secondCursor := them.file("p.md"), them.cursor
	them.write(contents{"p.md": "one"}) // content that comes back is a revision too
	us.list()
	_, last := us.read(us.file("p.md"))

	for _, test := range []struct {
		after, since string
		want         []string
	}{
		{"", "", []string{"one", "two", "one"}},
		{first.Version, since, []string{"two", "one"}},
		{second.Version, secondCursor, []string{"one"}},
		{last.Version, us.cursor, nil},
	} {
		got, err := us.history(backends.HistoryRequest{File: us.file("p.md"), After: test.after, Since: test.since})
		if errors.Is(err, backends.ErrNoHistory) {
			t.Skip("the remote gives no history")
		}
		if err != nil || !slices.Equal(got, test.want) {
			t.Errorf("History after %q = %q, %v, want %q", test.after, got, err, test.want)
		}
	}
}

// history returns the content of each revision.
func (r *replica) history(req backends.HistoryRequest) ([]string, error) {
	r.t.Helper()
	revisions, err := r.backend.History(r.t.Context(), req)
	var texts []string
	for _, revision := range revisions {
		text, read := r.read(revision)
		if revision.Path != req.File.Path || revision.Version == "" || read.Version != revision.Version {
			r.t.Fatalf("revision %+v of %q reads as %+v", revision, req.File.Path, read)
		}
		texts = append(texts, text)
	}
	return texts, err
}
