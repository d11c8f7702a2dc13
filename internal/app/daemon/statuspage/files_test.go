package statuspage

import (
	"fmt"
	"reflect"
	"testing"
	"time"

	"github.com/wikisync/wikisync/internal/base/deed"
	"github.com/wikisync/wikisync/syncer"
)

func TestAttentionIsGroupedByHowItIsSettled(t *testing.T) {
	attention := []syncer.Attention{{Kind: syncer.KindPaused}}
	for _, remote := range []string{"drive", "origin"} {
		for i := range maxInGroup + 1 {
			attention = append(attention, syncer.Attention{Path: fmt.Sprint(i), Kind: syncer.KindMissingLocal, Remote: remote})
		}
		attention = append(attention, syncer.Attention{Path: "z.md", Kind: syncer.KindConflict, Remote: remote})
	}
	var got []string
	for _, g := range grouped(attention) {
		got = append(got, fmt.Sprint(g.Name, " ", len(g.Items), g.Total, g.Items[0].Remotes))
	}
	if want := []string{"conflict 2 2 [drive]", "missing 10000 10001 [drive origin]"}; !reflect.DeepEqual(got, want) {
		t.Errorf("got %q, want %q", got, want)
	}
}

func TestEditsOfOneCauseAreOneEvent(t *testing.T) {
	now := time.Now()
	var got []string
	for _, e := range search(syncer.History{Edits: []syncer.Revision{
		{Path: "a", Time: now, Message: "update", Did: deed.Updated}, {Path: "b", Time: now, Message: "update", Did: deed.Updated},
		{Path: "a", Time: now, Message: "update", Did: deed.Updated},
		{Path: "c", Time: now.Add(-time.Minute), Message: "update", Did: deed.Updated},
		{Path: "d", Time: now.Add(-time.Minute), Message: "update", Remote: "origin"},
		{Path: "e", Time: now.Add(-time.Minute), Message: "resolution", Did: deed.Settled},
	}}, "") {
		got = append(got, fmt.Sprintf("%d %s/%s", e.Total, e.Did, e.Message))
	}
	if want := []string{"2 updated/", "1 updated/", "1 updated/", "1 /update", "1 settled/"}; !reflect.DeepEqual(got, want) {
		t.Errorf("got %q, want %q", got, want)
	}
}
