package statuspage

import (
	"context"
	"net/http"
	"time"

	"github.com/wikisync/wikisync/internal/base/fault"
	"github.com/wikisync/wikisync/syncer"
)

// lostSide says where a file that the brake holds has lost its text: local, remote or both.
func lostSide(a syncer.Attention) string {
	switch {
	case a.Loss.Here && a.Loss.There:
		return "both"
	case a.Loss.There:
		return string(syncer.SideRemote)
	}
	return string(syncer.SideLocal)
}

// escaped is the losses that got out before the brake tripped, and the rollback that takes them back. Many go without their paths.
type escaped struct {
	Count int       `json:"count"`
	Paths []string  `json:"paths"`
	Since time.Time `json:"since"`
}

func escapedOf(a syncer.Attention) *escaped {
	if a.Loss.Escaped == 0 {
		return nil
	}
	return &escaped{a.Loss.Escaped, a.Loss.RollbackPaths(), a.Loss.Before}
}

// serveLoss shows what one side of an emptied file has done to the text that both last had.
func serveLoss(w http.ResponseWriter, r *http.Request, b Bundle) error {
	query := r.URL.Query()
	path := query.Get("path")
	var shown *wordDiff
	err := consult(r, b, "wikisync diff", func(ctx context.Context, engine *syncer.Bundle) (err error) {
		for _, offline := range []bool{true, false} {
			err = engine.Diff(ctx, path, offline, func(d syncer.Difference) error {
				if d.Path != path || d.RemoteName != query.Get("remote") || d.Kind != syncer.KindEmptied {
					return nil
				}
				was, now := d.Base, d.Local
				if query.Get("side") == string(syncer.SideRemote) {
					now = d.Remote
				} else if was == nil {
					was = d.Remote
				}
				shown = new(diffWords(was, now))
				return nil
			})
			if err != nil || shown != nil {
				return err
			}
		}
		return fault.New(fault.NotFound, "%s is no longer held", path).WithHint("nothing needs to be done")
	})
	if err != nil {
		return err
	}
	return reply(w, shown)
}
