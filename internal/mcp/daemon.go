package mcp

import (
	"context"
	"time"

	"github.com/wikisync/wikisync/internal/notify"
	"github.com/wikisync/wikisync/internal/wiki"
)

// followDaemon feeds w the events of whichever daemon serves dir, for as long as ctx lasts.
func followDaemon(ctx context.Context, dir string, w *wiki.Wiki, changed func()) {
	for {
		if socket := notify.SocketOf(dir); socket != "" {
			follow(ctx, notify.Client{Socket: socket}, dir, w, changed)
		}
		select {
		case <-ctx.Done():
			return
		case <-time.After(pollEvery):
		}
	}
}

// follow returns when the stream ends; w then checks the folder for itself again.
func follow(ctx context.Context, client notify.Client, dir string, w *wiki.Wiki, changed func()) {
	status, err := client.Status(ctx, dir)
	if err != nil || len(status.Bundles) != 1 {
		return
	}
	served := status.Bundles[0]
	defer w.SetFlowing(false)
	_ = client.Follow(ctx, notify.Subscription{
		Bundle: served.Bundle,
		Lost:   func(err error) error { return err },
		Handle: func(event notify.Event) error {
			switch event.Type {
			case notify.Hello:
				w.SetFlowing(served.Watching) // a daemon that does not watch hears of edits late
			case notify.Invalidate:
				w.Invalidate(event.Paths)
			case notify.Reset:
				w.Reset()
			}
			changed()
			return nil
		},
	})
}
