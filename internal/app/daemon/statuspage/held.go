package statuspage

import (
	"context"
	"net/http"
	"slices"

	"github.com/wikisync/wikisync/internal/base/fault"
	"github.com/wikisync/wikisync/internal/base/seen"
	"github.com/wikisync/wikisync/syncer"
)

// settlement ends holds, and returns the paths to publish. The request's context limits the engine to those holds.
type settlement func(r *http.Request, b Bundle, engine *syncer.Bundle, holds []seen.Hold) ([]string, error)

// settling acts on exactly the holds that the request names, or on none if one of them has changed.
func settling(settle settlement) func(http.ResponseWriter, *http.Request, Bundle) error {
	return func(w http.ResponseWriter, r *http.Request, b Bundle) error {
		var asked struct {
			Holds []seen.Hold `json:"holds"`
		}
		if err := decode(w, r, &asked); err != nil {
			return err
		}
		if len(asked.Holds) == 0 {
			return fault.New(fault.Usage, "the request names no held file").WithHint("reload the page")
		}
		return change(w, r, b, func(ctx context.Context, engine *syncer.Bundle) ([]string, error) {
			return settle(r.WithContext(seen.WithHolds(ctx, asked.Holds)), b, engine, asked.Holds)
		})
	}
}

func restore(r *http.Request, _ Bundle, engine *syncer.Bundle, holds []seen.Hold) ([]string, error) {
	var paths []string
	for _, hold := range holds {
		paths = append(paths, hold.Path)
	}
	return engine.Restore(r.Context(), paths)
}

func letStand(side syncer.Side) settlement {
	return func(r *http.Request, _ Bundle, engine *syncer.Bundle, holds []seen.Hold) ([]string, error) {
		if slices.ContainsFunc(holds, func(hold seen.Hold) bool { return hold.Kind != string(syncer.KindEmptied) }) {
			return nil, fault.New(fault.Usage, "only the loss of an emptied file can be let stand").WithHint("a file is deleted only through a plan")
		}
		return engine.ResolveHeld(r.Context(), side)
	}
}

func confirmMoves(r *http.Request, _ Bundle, engine *syncer.Bundle, holds []seen.Hold) ([]string, error) {
	confirmed, err := recordMoves(r, engine, holds)
	return confirmed.Paths, err
}

func recordMoves(r *http.Request, engine *syncer.Bundle, holds []seen.Hold) (confirmed syncer.MoveResult, err error) {
	if slices.ContainsFunc(holds, func(hold seen.Hold) bool { return hold.MovedTo == "" }) {
		return confirmed, fault.New(fault.Usage, "the request names a file that has not moved").WithHint("reload the page")
	}
	err = promptly(r, "wikisync mv --held", func(ctx context.Context) (err error) {
		confirmed, err = engine.Move(ctx, syncer.MoveRequest{Held: true})
		return err
	})
	return confirmed, err
}

// moveBack confirms held moves and undoes that, since only a recorded move can take the new path off every replica.
func moveBack(r *http.Request, b Bundle, engine *syncer.Bundle, holds []seen.Hold) ([]string, error) {
	// The old path of a move that a remote made is still in the folder, until a run has carried the move out.
	needsRun := slices.ContainsFunc(holds, func(hold seen.Hold) bool { return hold.Kind == string(syncer.KindMissingRemote) })
	if why := b.runStatus().LastError; needsRun && why != nil {
		return nil, fault.New(fault.Refused, "a move that was made on a remote can go back only while the bundle syncs: %s", why.Message).WithHint("%s", why.Hint)
	}
	confirmed, err := recordMoves(r, engine, holds)
	if err != nil {
		return nil, err
	}
	// From here on, a browser that goes away must not leave the move confirmed.
	lasting := context.WithoutCancel(r.Context())
	ctx, stop := context.WithTimeout(lasting, 2*readWait)
	defer stop()
	if needsRun {
		_, _ = b.Sync(ctx) // if it has not got that far, the undo says so
	}
	// An undo also fails if it has moved the pages, and then cannot publish that.
	if _, err = engine.Undo(ctx, confirmed.Plan); err != nil {
		if left, unread := current(lasting, engine, holds[0].MovedTo); left != nil || unread != nil {
			return nil, fault.New(fault.Refused, "the move is confirmed, but could not be moved back: %w", err).WithHint("run wikisync undo %s", confirmed.Plan)
		}
	}
	return confirmed.Paths, nil
}
