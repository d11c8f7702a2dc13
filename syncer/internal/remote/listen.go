package remote

import (
	"context"

	"github.com/wikisync/wikisync/backends"
	"github.com/wikisync/wikisync/internal/base/documents"
)

// Listen passes on what the backend announces, if it does, until the connection is closed. state then hears context.Canceled.
// Of ctx it keeps only the values.
func (c *Connection) Listen(ctx context.Context, changed func(), state func(error)) {
	announcer, ok := c.backend.(documents.Announcer)
	if !ok {
		return
	}
	ctx, cancel := context.WithCancel(context.WithoutCancel(ctx))
	ended := make(chan struct{})
	c.stopListening = func() { cancel(); <-ended }
	go func() {
		defer close(ended)
		announcer.Listen(ctx, changed, state)
		state(ctx.Err())
	}()
}

// CanTell reports whether a connected remote can write to its editors.
func (s *State) CanTell() bool {
	_, can := s.idle().(documents.Messenger)
	return can
}

// Tell has such a remote send a message. The answer to a call that is left goes unread.
func (s *State) Tell(authorEmail, path, text, key string) error {
	_, err := ask(s, &key, func(ctx context.Context, b backends.Backend) (struct{}, error) {
		return struct{}{}, b.(documents.Messenger).Tell(ctx, authorEmail, path, text, key)
	})
	return err
}
