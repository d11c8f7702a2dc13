package history

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/wikisync/wikisync/internal/store/rows"
)

func at(seconds float64) time.Time {
	return time.Unix(1_800_000_000, 0).Add(time.Duration(seconds * float64(time.Second)))
}

// The messages are spelled out, since ledgers have them.
func TestEachStoredMessageIsReadBack(t *testing.T) {
	for kind, messages := range map[rows.EditKind]map[string]string{
		rows.Typed:   {"": "saved", "update": "committed", "deleted by plan P": "committed"},
		rows.Settled: {"resolution": "settled", "resolve a.md as agent:x": "settled", "resolution: kept the local version": "kept"},
		rows.Written: {
			"restore": "restored", "create": "created", "update": "updated", "edit": "updated", "add to": "updated", "deprecate": "deprecated", "ingest": "ingested",
			"deleted by plan P": "deletedP", "moved here by plan P": "movedP", "relinked by plan P": "relinkedP", "rollback plan P": "rolledBackP",
			"the undo of plan P": "undone", "merge from origin": "merged", "merge with an overwritten edit": "merged", "index repair": "tended", "": "tended",
		},
	} {
		for message, want := range messages {
			if a := accountOf(Entry{Edit: Edit{Kind: kind, Message: message}}); string(a.Did)+a.Plan != want {
				t.Errorf("%q of kind %d: got %s%s, want %s", message, kind, a.Did, a.Plan, want)
			}
		}
	}
}

func TestARemovalIsADeletionOnlyByAPlan(t *testing.T) {
	file := State{Rev: "1"}
	gone := func(path string, seconds float64, kind rows.EditKind, message string) Entry {
		edit := Edit{Path: path, Time: at(seconds), Kind: kind, Message: message, Before: file}
		if kind == rows.Pulled {
			edit.Remote = "origin"
		}
		return Entry{Edit: edit}
	}
	added := func(path string, seconds float64, kind rows.EditKind, message string) Entry {
		entry := gone(path, seconds, kind, message)
		entry.Before, entry.After = State{}, file
		return entry
	}
	deletes := Plan{ID: "P", Time: at(10), Deleted: []string{"a", "b"}}
	moves := Plan{ID: "M", Time: at(10), Deleted: []string{"a"}, Moved: []Move{{From: "a", To: "b"}}}
	for name, c := range map[string]struct {
		entries []Entry
		plans   []Plan
		want    string
	}{
		"only held":         {[]Entry{gone("a", 9, rows.Typed, ""), gone("b", 1, rows.Pulled, "Tidy")}, nil, "a:removed b:removed"},
		"a clone's commit":  {[]Entry{gone("a", 9, rows.Typed, "Tidy")}, nil, "a:removed"},
		"one held, one not": {[]Entry{gone("b", 10.5, rows.Written, "deleted by plan P"), gone("a", 10.2, rows.Typed, "")}, []Plan{deletes}, "b:P a:Premoved"},
		"a teammate's plan": {[]Entry{gone("a", 30, rows.Pulled, "Delete"), gone("b", 30, rows.Pulled, "Delete")}, []Plan{deletes}, "a:P b:P"},
		"undone, and removed again": {
			[]Entry{gone("a", 40, rows.Pulled, "Tidy"), added("a", 20, rows.Written, "restore")}, []Plan{{ID: "U", Time: at(20)}, deletes}, "a:removed a:",
		},
		"restored before the plan": {[]Entry{added("a", 6, rows.Written, "restore"), gone("a", 5, rows.Typed, "")}, []Plan{deletes}, "a: a:removed"},
		"accepted from a remote":   {[]Entry{gone("a", 5, rows.Pulled, "Tidy")}, []Plan{{ID: "A", Time: at(10), Deleted: []string{"a"}, Adopts: true}}, "a:A"},
		"a confirmed move":         {[]Entry{gone("a", 5, rows.Typed, ""), added("b", 1, rows.Typed, "")}, []Plan{moves}, "a:M b:M"},
		"moved back within the second": {
			[]Entry{
				gone("b", 10.6, rows.Written, "deleted by plan B"), added("a", 10.5, rows.Written, "moved here by plan B"),
				gone("a", 5, rows.Typed, ""), added("b", 5, rows.Typed, ""),
			},
			[]Plan{moves, {ID: "B", Time: at(10), Deleted: []string{"b"}, Moved: []Move{{From: "b", To: "a"}}}},
			"b:B a:B a:M b:M",
		},
		"a command's move": {
			[]Entry{gone("a", 10.2, rows.Written, "deleted by plan M"), added("b", 10.1, rows.Written, "moved here by plan M"), gone("b", 1, rows.Typed, "")},
			[]Plan{moves},
			"a:M b:M b:removed",
		},
	} {
		var got []string
		for _, a := range Accounts(c.entries, c.plans) {
			got = append(got, fmt.Sprintf("%s:%s%s", a.Path, a.Plan, map[bool]string{true: "removed"}[a.Removed]))
		}
		if got := strings.Join(got, " "); got != c.want {
			t.Errorf("%s: got %q, want %q", name, got, c.want)
		}
	}
}
