package index

import (
	"github.com/wikisync/wikisync/internal/base/bundlepath"
	"github.com/wikisync/wikisync/internal/base/digest"
	"github.com/wikisync/wikisync/internal/store/rows"
	"github.com/wikisync/wikisync/syncer/internal/history"
)

// While a page or a record waits for a person, two replicas may see its entry differently, and each would take back the other's repair for ever.

const (
	// maxRepeats is how often the same repair is made for the same cause.
	maxRepeats = 2
	// repeatsWithin is how many of an index's latest edits are searched for them.
	repeatsWithin = 24
)

// isContested reports whether a remote has taken back this very repair each time, and no page that calls for it has changed since.
func (r *Repair) isContested(path string, repaired []byte) bool {
	edits := history.Latest(r.ledger, path, repeatsWithin)
	if r.extent != AboveChanges || len(edits) == 0 || !cameFromRemote(edits[0]) {
		return false
	}
	before, after := r.tree.Look(path).Hash, digest.Of(repaired)
	var repeats []history.Edit
	for i, edit := range edits[1:] {
		if next := edits[i]; edit.Kind == rows.Written && edit.Before.Hash == before && edit.After.Hash == after && cameFromRemote(next) {
			repeats = append(repeats, edit)
		}
	}
	if len(repeats) < maxRepeats {
		return false
	}
	for page := range r.changed {
		if last := history.Latest(r.ledger, page, 1); !bundlepath.IsIndex(page) && len(last) > 0 && last[0].Time.After(repeats[maxRepeats-1].Time) {
			return false
		}
	}
	return true
}

func cameFromRemote(edit history.Edit) bool {
	return edit.Kind == rows.Pulled || edit.Kind == rows.Joined
}
