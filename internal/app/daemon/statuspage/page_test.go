package statuspage

import (
	"math/rand/v2"
	"net"
	"reflect"
	"strings"
	"testing"
	"time"

	"github.com/wikisync/wikisync/internal/format/okf"
	"github.com/wikisync/wikisync/syncer"
)

func TestLinksExpireAndDependOnTheSecret(t *testing.T) {
	now := time.Unix(1_800_000_000, 0)
	link := NewLink(&net.TCPAddr{IP: net.IPv6unspecified, Port: 7878}, "secret", now)
	address, token, _ := strings.Cut(link.URL, "#token=")
	if address != "http://127.0.0.1:7878/" || strings.Contains(link.URL, "secret") {
		t.Fatal(link.URL)
	}
	for name, c := range map[string]struct {
		secret, token string
		after         time.Duration
		want          bool
	}{
		"a fresh link":       {"secret", token, LinkLife - time.Second, true},
		"an old link":        {"secret", token, LinkLife, false},
		"a prolonged link":   {"secret", "19" + token[2:], 0, false},
		"a replaced secret":  {"other", token, 0, false},
		"a session":          {"secret", sessionToken("secret"), 1000 * time.Hour, true},
		"an ended session":   {"other", sessionToken("secret"), 0, false},
		"the daemon's token": {"secret", "secret", 0, true},
		"nothing":            {"secret", "", 0, false},
	} {
		if got := admits(c.secret, c.token, now.Add(c.after)); got != c.want {
			t.Errorf("%s: admitted is %t", name, got)
		}
	}
}

func TestCompareSaysWhoChangedWhat(t *testing.T) {
	got := compare("a.md", []byte("One. Two. It is three. Four. Five.\n"), []byte("\ufeffUno. Two. It is here. Four. Five.\r\n"), []byte("One. Two. It is there. Four.\n"))
	want := []block{
		{Local: []string{"\n", "Uno", "."}, Remote: []string{"\n", "One", "."}, By: "local"}, {Same: " Two."},
		{Local: []string{" It is ", "here", "."}, Remote: []string{" It is ", "there", "."}, By: "both"}, {Same: " Four."},
		{Local: []string{"", " Five.", ""}, Remote: []string{"", "", ""}, By: "remote"}, {Same: "\n"},
	}
	if !reflect.DeepEqual(got, want) {
		t.Errorf("got %#v", got)
	}
	if got := compare("a.txt", nil, []byte("a\n"), []byte("a\nb\n")); got[1].By != "both" {
		t.Errorf("with no common history: %#v", got)
	}
}

func TestTextSurvivesComparingAndSaving(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	text := func() []byte {
		made := []string{"", "\ufeff"}[random.IntN(2)]
		for range random.IntN(12) {
			made += []string{"a", "- B. C. ", "", "页。页", "---", "  > x  ", "```", "|a|b|"}[random.IntN(8)] + []string{"\n", "\r\n"}[random.IntN(2)]
		}
		return []byte(made + []string{"", "end"}[random.IntN(2)])
	}
	for range 1000 {
		base, local, remote := text(), text(), text()
		var left, right []string
		for _, b := range compare([]string{"a.md", "a.txt"}[random.IntN(2)], base, local, remote) {
			left, right = append(append(left, b.Same), b.Local...), append(append(right, b.Same), b.Remote...)
		}
		theirs := okf.Plain(string(remote))
		if saved := savedLike(local, strings.Join(left, "")[1:]); string(saved) != string(local) || strings.Join(right, "")[1:] != theirs {
			t.Fatalf("%q and %q came back as %q and %q", local, remote, saved, right)
		}
		if saved := savedLike(local, theirs); okf.Plain(string(saved)) != theirs {
			t.Fatalf("%q saved like %q is %q", theirs, local, saved)
		}
	}
}

func TestNewLinesTakeTheUsualLineEnd(t *testing.T) {
	if got := string(savedLike([]byte("\ufeffa\r\nb\nc\r\n"), "new\na\nb\nC\n")); got != "\ufeffnew\r\na\r\nb\nC\r\n" {
		t.Errorf("%q", got)
	}
}

func TestObstacles(t *testing.T) {
	for content, want := range map[string]string{
		"": "", "\ufeff页\r\n": "", "a\x00": "binary", "\xd6\xd0\xce\xc4": "encoding", "a\rb": "encoding",
		strings.Repeat("a", maxTextSize): "", strings.Repeat("a", maxTextSize+1): "large", strings.Repeat("\n", maxTextLines+1): "large",
	} {
		if got := obstacle([]byte("fine\n"), []byte(content)); got != want {
			t.Errorf("%.20q: %q, want %q", content, got, want)
		}
	}
}

func TestActivityFoldsIdleRunsAndForgetsOldCalls(t *testing.T) {
	var a Activity
	start := time.Unix(1_800_000_000, 0)
	busy := syncer.Report{State: syncer.StateSynced, Calls: 7, Changes: make([]syncer.Change, maxRunChanges+5)}
	a.Ran(start, busy, 0)
	for hour := range 23 {
		a.Ran(start.Add(time.Duration(hour+1)*time.Hour), syncer.Report{State: syncer.StateSynced, Calls: 1}, 0)
	}
	runs, calls := a.recent(start.Add(23 * time.Hour))
	if len(runs) != 2 || runs[0].Times != 23 || len(runs[1].Changes) != maxRunChanges || runs[1].Moved[""] != maxRunChanges+5 || calls != 30 {
		t.Errorf("%d calls in %+v", calls, runs)
	}
	if _, calls := a.recent(start.Add(24 * time.Hour)); calls != 23 {
		t.Errorf("a day later: %d calls", calls)
	}
	for range 2 * maxRuns {
		a.Ran(start, busy, 0)
	}
	if runs, _ := a.recent(start); len(runs) != maxRuns {
		t.Errorf("%d runs are kept", len(runs))
	}
}
