package statuspage

import (
	"context"
	"errors"
	"net/http"
	"time"

	"github.com/wikisync/wikisync/internal/base/fault"
	"github.com/wikisync/wikisync/syncer"
)

// How long a change waits for the run before it and the one after, and a reading for the remote.
const lookWait, publishWait, readWait = 2 * time.Second, 5 * time.Second, 8 * time.Second

func serveSync(w http.ResponseWriter, r *http.Request, b Bundle) error {
	return replyOutcome(w, b, b.tracker.run(r.Context(), b, nil, publishWait))
}

// serveOutcome says how far an earlier action has got by now.
func serveOutcome(w http.ResponseWriter, r *http.Request, b Bundle) error {
	return replyOutcome(w, b, r.URL.Query().Get("id"))
}

func replyOutcome(w http.ResponseWriter, b Bundle, id string) error {
	achieved, known := b.tracker.outcome(id, b)
	if !known {
		return fault.New(fault.NotFound, "the daemon no longer follows that action").WithHint("see the bundle's page")
	}
	return reply(w, achieved)
}

// change does work, which returns the paths that it saved, between two runs: the first so that
// work is judged against the remote as it is now, the second to publish it. If the remote is slow
// or out of reach, work goes by what was last seen and a later run merges the rest.
func change(w http.ResponseWriter, r *http.Request, b Bundle, work func(context.Context, *syncer.Bundle) ([]string, error)) error {
	looking, stop := context.WithTimeout(r.Context(), lookWait)
	defer stop()
	patience := publishWait
	if _, err := b.Sync(looking); errors.Is(err, context.DeadlineExceeded) {
		patience = lookWait / 4 // the remote has just shown that it is slow
	} else if err != nil {
		return err
	}
	saved, err := read(b, func(engine *syncer.Bundle) ([]string, error) { return work(r.Context(), engine) })
	if err != nil {
		return err
	}
	return replyOutcome(w, b, b.tracker.run(r.Context(), b, append([]string{}, saved...), patience))
}

// promptly runs a reading that may need the remote, and gives up on a slow one. command does the same in a terminal.
func promptly(r *http.Request, command string, work func(context.Context) error) error {
	ctx, stop := context.WithTimeout(r.Context(), readWait)
	defer stop()
	if err := work(ctx); err == nil || ctx.Err() == nil {
		return err
	}
	return fault.New(fault.Timeout, "this needs the remote, which gave no complete answer in %s", readWait).
		WithHint("nothing was changed; try again later, or run %s, which waits longer", command)
}
