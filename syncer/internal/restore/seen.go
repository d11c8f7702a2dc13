package restore

import (
	"context"
	"maps"
	"slices"

	"github.com/wikisync/wikisync/internal/base/bundlepath"
	"github.com/wikisync/wikisync/internal/base/digest"
	"github.com/wikisync/wikisync/internal/base/seen"
	"github.com/wikisync/wikisync/syncer/internal/decide"
	"github.com/wikisync/wikisync/syncer/internal/remote"
	"github.com/wikisync/wikisync/syncer/internal/wording"
)

// KeepSeen takes out of surveyed the holds that seen.Holds does not name, and fails if one that it names has changed.
// A file that is held alike for several remotes is one matter, so naming one of them names all.
func KeepSeen(ctx context.Context, surveyed []remote.Surveyed) error {
	holds, limited := seen.Holds(ctx)
	if !limited {
		return nil
	}
	var changed []string
	named := map[seen.Hold]bool{}
	for _, hold := range holds {
		same, err := isAsSeen(hold, surveyed)
		if err != nil {
			return wording.AsFault(hold.Path, err)
		}
		if named[seen.Hold{Path: hold.Path, Kind: hold.Kind}] = true; !same {
			changed = append(changed, hold.Path)
		}
	}
	if len(changed) > 0 {
		return seen.Changed(bundlepath.Sorted(changed)...)
	}
	for i, on := range surveyed {
		outcome := *on.Outcome // the run keeps its own whole
		outcome.Held = maps.Clone(outcome.Held)
		maps.DeleteFunc(outcome.Held, func(path string, held decide.Finding) bool {
			return held.Reason.IsRestorable() && !named[seen.Hold{Path: path, Kind: string(wording.KindOf(held))}]
		})
		surveyed[i].Outcome = &outcome
	}
	return nil
}

func isAsSeen(hold seen.Hold, surveyed []remote.Surveyed) (bool, error) {
	i := slices.IndexFunc(surveyed, func(on remote.Surveyed) bool { return on.Name == hold.Remote })
	if i < 0 {
		return false, nil
	}
	on := surveyed[i]
	held := on.Outcome.Held[hold.Path]
	if words := wording.Describe(hold.Path, held, wording.Remote{}); !held.Reason.IsRestorable() || string(words.Kind) != hold.Kind || words.MovedTo != hold.MovedTo {
		return false, nil
	}
	if hold.Here.IsZero() && hold.There.IsZero() {
		return true, nil
	}
	v := on.View(hold.Path)
	if v.Remote == nil || v.Local.Hash != hold.Here {
		return false, nil
	}
	there, err := on.RemoteContent(v)
	return digest.Of(there) == hold.There, err
}
