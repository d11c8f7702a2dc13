package statuspage

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/wikisync/wikisync/internal/base/deed"
	"github.com/wikisync/wikisync/syncer"
)

func TestAPlanOrAMoveIsOneEvent(t *testing.T) {
	at := func(seconds float64) time.Time {
		return time.Unix(1_800_000_000, 0).Add(time.Duration(seconds * float64(time.Second)))
	}
	// An edit with no deed came through a remote.
	gone := func(path string, seconds float64, did deed.Deed, plan string) syncer.Revision {
		edit := syncer.Revision{Path: path, Time: at(seconds), Author: "Ann", Did: did, Plan: plan}
		if did == "" {
			edit.Remote, edit.Message = "origin", "Tidy"
		}
		return edit
	}
	removed := func(path string, seconds float64, did deed.Deed, plan string) syncer.Revision {
		edit := gone(path, seconds, did, plan)
		edit.Removed = true
		return edit
	}
	added := func(path string, seconds float64, did deed.Deed, plan string) syncer.Revision {
		edit := gone(path, seconds, did, plan)
		edit.Version, edit.Added = "1", true
		return edit
	}
	deletes := syncer.AppliedPlan{ID: "P", Time: at(10), By: "bo", Reason: "Old", Deleted: []string{"a", "b"}}
	moves := syncer.AppliedPlan{ID: "M", Time: at(10), By: "bo", Deleted: []string{"a", "index.md"}, Moved: []syncer.Move{{From: "a", To: "b"}}}
	type (
		edits = []syncer.Revision
		plans = []syncer.AppliedPlan
	)
	for name, c := range map[string]struct {
		edits        edits
		plans        plans
		wanted, want string
	}{
		"only held": {edits: edits{removed("a", 9, deed.Saved, ""), removed("b", 1, "", "")}, want: "Ann saved: a(removed); Ann Tidy: b(removed)"},
		"one held, one not": {
			edits: edits{gone("b", 10.5, deed.Deleted, "P"), removed("a", 10.2, deed.Saved, "P")}, plans: plans{deletes},
			want: "Ann deletedOld: a b, wikisync undo P; Ann saved: a(removed)",
		},
		"a search for another file":     {plans: plans{deletes}, wanted: "z", want: ""},
		"a search for one of its files": {plans: plans{{ID: "P", Deleted: []string{"a", "z"}}}, wanted: "Z", want: " deleted: z a, wikisync undo P"},
		"a teammate's plan": {
			edits: edits{gone("a", 30, "", "P"), gone("b", 30, "", "P")}, plans: plans{deletes}, want: "Ann deletedOld: a b, wikisync undo P",
		},
		"undone, and removed again": {
			edits: edits{removed("a", 40, "", ""), added("a", 20, deed.Restored, "")},
			plans: plans{{ID: "U", Time: at(20), Revokes: []string{"P"}, Revoked: []string{"a", "b"}}, deletes},
			want:  "Ann Tidy: a(removed); Ann restored: a; bo deletedOld: a b",
		},
		"accepted from a remote": {
			edits: edits{gone("a", 5, "", "A")}, plans: plans{{ID: "A", Time: at(10), AcceptedFrom: "origin", Deleted: []string{"a"}}}, want: "Ann Tidy: a",
		},
		"a confirmed move": {edits: edits{gone("a", 5, deed.Saved, "M"), added("b", 1, deed.Saved, "M")}, plans: plans{moves}, want: "Ann moved: a>b, wikisync undo M"},
		"moved back within the second": {
			edits: edits{gone("b", 10.6, deed.Deleted, "B"), added("a", 10.5, deed.Moved, "B"), gone("a", 5, deed.Saved, "M"), added("b", 5, deed.Saved, "M")},
			plans: plans{moves, {ID: "B", Time: at(10), Deleted: []string{"b"}, Moved: []syncer.Move{{From: "b", To: "a"}}}},
			want:  "Ann moved: b>a, wikisync undo B; Ann moved: a>b, wikisync undo M",
		},
		"a command's move": {
			edits: edits{gone("a", 10.2, deed.Deleted, "M"), added("b", 10.1, deed.Moved, "M"), removed("b", 1, deed.Saved, "")}, plans: plans{moves},
			want: "Ann moved: a>b, wikisync undo M; Ann saved: b(removed)",
		},
	} {
		var got []string
		for _, e := range search(syncer.History{Edits: c.edits, Plans: c.plans}, c.wanted) {
			line := fmt.Sprintf("%s %s%s:", e.Author, e.Did, e.Message)
			for _, file := range e.Files {
				line += " " + strings.TrimPrefix(file.From+">"+file.Path, ">") + map[bool]string{true: "(removed)"}[file.Removed]
			}
			got = append(got, strings.TrimSuffix(line+", "+e.Undo, ", "))
		}
		if got := strings.Join(got, "; "); got != c.want {
			t.Errorf("%s: got %q, want %q", name, got, c.want)
		}
	}
}

func TestNoCommandIsNamedWhereThePageHasAButton(t *testing.T) {
	for item, want := range map[syncer.Attention]string{
		{Kind: syncer.KindConflict}: "", {Kind: syncer.KindDestructive}: "", {Kind: syncer.KindEmptied}: "", {Kind: syncer.KindMissingLocal}: "",
		{Kind: syncer.KindRejected, Review: true}: "", {Kind: syncer.KindRejected}: "run it", {Kind: syncer.KindUnreadable}: "run it",
	} {
		item.Hint = "run it"
		if told, listed := failureOf(item).Hint, grouped([]syncer.Attention{item})[0].Items[0].Hint; told != want || listed != want {
			t.Errorf("%s: the message has %q and the row %q", item.Kind, told, listed)
		}
	}
}
