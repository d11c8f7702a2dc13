package statuspage

import (
	"cmp"
	"context"
	"net/http"
	"slices"

	"github.com/wikisync/wikisync/internal/base/digest"
	"github.com/wikisync/wikisync/internal/base/seen"
	"github.com/wikisync/wikisync/syncer"
)

// maxInGroup are listed, and the rest only counted. A request that names them all fits in maxBody.
const maxInGroup = 10_000

// groupOrder puts first what is most pressing.
var groupOrder = []string{"brake-local", "brake-remote", "brake-both", "conflict", "emptied", "other", "moved", "resurrected", "missing"}

// group is the items that are settled in the same ways.
type group struct {
	Name  string `json:"name"`
	Total int    `json:"total"`
	Items []item `json:"items"`
	// Escaped is set if some losses got out before the brake tripped.
	Escaped *escaped `json:"escaped,omitempty"`
}

type item struct {
	// Hold is what an action sends back.
	Hold seen.Hold `json:"hold"`
	// Remotes are all for which the file is held alike.
	Remotes      []string `json:"remotes"`
	LocalAuthor  string   `json:"local_author,omitempty"`
	RemoteAuthor string   `json:"remote_author,omitempty"`
	// Message and Hint are left out where the page has words of its own.
	Message string `json:"message,omitempty"`
	Hint    string `json:"hint,omitempty"`
	// Review: it is a proposal that was rejected.
	Review bool `json:"review,omitempty"`
	// Sizes are those of an emptied file.
	Sizes *sizes `json:"sizes,omitempty"`
}

type sizes struct {
	Base   int `json:"base"`
	Local  int `json:"local"`
	Remote int `json:"remote"`
}

// groupName is "" for a pause, which the page shows by itself.
func groupName(a syncer.Attention) string {
	switch a.Kind {
	case syncer.KindPaused:
		return ""
	case syncer.KindConflict, syncer.KindDestructive:
		return "conflict"
	case syncer.KindMissingLocal, syncer.KindMissingRemote:
		if a.MovedTo != "" {
			return "moved"
		}
		return "missing"
	case syncer.KindEmptied, syncer.KindResurrected:
		if a.Brake {
			return "brake-" + lostSide(a)
		}
		return string(a.Kind)
	}
	return "other"
}

func grouped(attention []syncer.Attention) []group {
	members := map[string][]syncer.Attention{}
	for _, a := range attention {
		members[groupName(a)] = append(members[groupName(a)], a)
	}
	groups := []group{}
	for _, name := range groupOrder {
		if len(members[name]) > 0 {
			groups = append(groups, groupOf(name, members[name]))
		}
	}
	return groups
}

func groupOf(name string, members []syncer.Attention) group {
	slices.SortStableFunc(members, func(a, b syncer.Attention) int {
		return cmp.Or(cmp.Compare(a.Path, b.Path), cmp.Compare(a.Kind, b.Kind))
	})
	// A conflict is settled with each remote, and a hold with all at once.
	isHold := name != "conflict" && name != "other"
	var items []item
	for i, a := range members {
		if isHold && i > 0 && a.Path == members[i-1].Path && a.Kind == members[i-1].Kind {
			items[len(items)-1].Remotes = append(items[len(items)-1].Remotes, a.Remote)
			continue
		}
		listed := item{
			Hold:    seen.Hold{Path: a.Path, Kind: string(a.Kind), Remote: a.Remote, MovedTo: a.MovedTo},
			Remotes: []string{a.Remote}, LocalAuthor: a.LocalAuthor, RemoteAuthor: a.RemoteAuthor, Review: isRejectedProposal(a),
		}
		if !isHold && a.Kind != syncer.KindConflict && !listed.Review {
			listed.Message, listed.Hint = a.Message, hintOf(a)
		}
		items = append(items, listed)
	}
	return group{name, len(items), first(items, maxInGroup), escapedOf(members[0])}
}

func serveAttention(w http.ResponseWriter, r *http.Request, b Bundle) error {
	groups := grouped(b.Status().Attention)
	facts, emptied := []any{groups}, map[[2]string]*item{}
	for _, g := range groups {
		for i, listed := range g.Items {
			if listed.Hold.Kind == string(syncer.KindEmptied) {
				emptied[[2]string{listed.Hold.Path, listed.Hold.Remote}] = &g.Items[i]
			}
		}
	}
	if len(emptied) == 0 {
		return replyIfNew(w, r, facts, func() ([]group, error) { return groups, nil })
	}
	return replyIfNew(w, r, append(facts, ledgerWritten(b)), func() ([]group, error) {
		measure(r.Context(), b, emptied)
		return groups, nil
	})
}

// measure adds their sides to emptied items, by path and remote. Those that the folder cannot tell of are listed without.
func measure(ctx context.Context, b Bundle, emptied map[[2]string]*item) {
	ctx, stop := context.WithTimeout(ctx, readWait)
	defer stop()
	_ = b.Use(func(engine *syncer.Bundle) error {
		return engine.Diff(ctx, "", true, func(d syncer.Difference) error {
			if listed := emptied[[2]string{d.Path, d.RemoteName}]; listed != nil {
				listed.Hold.Here, listed.Hold.There = digest.Of(d.Local), digest.Of(d.Remote)
				listed.Sizes = &sizes{len(d.Base), len(d.Local), len(d.Remote)}
			}
			return nil
		})
	})
}
