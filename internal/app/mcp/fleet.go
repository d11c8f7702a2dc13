package mcp

import (
	"context"
	"sync"

	sdk "github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/wikisync/wikisync/internal/service/bundles"
	"github.com/wikisync/wikisync/internal/service/config"
)

// terms gives a fleet's terms back between tool calls, so that an idle session keeps no bundle from a daemon.
type terms struct {
	mu    sync.Mutex
	calls int
	// holders are the bundle in use, last, and those that a call under way may still be using.
	holders []*bundles.Opened
}

func (t *terms) add(bundle *bundles.Opened) {
	t.mu.Lock()
	defer t.mu.Unlock()
	t.holders = append(t.holders, bundle)
}

func (t *terms) count(calls int) {
	t.mu.Lock()
	defer t.mu.Unlock()
	if t.calls += calls; t.calls == 0 && len(t.holders) > 0 {
		for _, bundle := range t.holders {
			bundle.Release()
		}
		t.holders = t.holders[len(t.holders)-1:]
	}
}

func (t *terms) releasing(next sdk.MethodHandler) sdk.MethodHandler {
	return func(ctx context.Context, method string, request sdk.Request) (sdk.Result, error) {
		if method == "tools/call" {
			t.count(1)
			defer t.count(-1)
		}
		return next(ctx, method, request)
	}
}

// equip allows for a session that began before the config file got its [cluster].
func (s *server) equip(configured config.Bundle) bundles.Bundle {
	bundle := s.Equip(configured)
	bundle.MayBeOutdated = true
	return bundle
}
