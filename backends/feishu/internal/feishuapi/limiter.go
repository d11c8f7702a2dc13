package feishuapi

import (
	"context"
	"net/http"
	"sync"
	"sync/atomic"
	"time"

	"github.com/wikisync/wikisync/backends/feishu/internal/feishuauth"
	"github.com/wikisync/wikisync/internal/base/fault"
	"github.com/wikisync/wikisync/internal/base/fleet"
	"github.com/wikisync/wikisync/internal/base/wait"
)

// limiter is what all clients of one app share: Feishu counts calls by app.
type limiter struct {
	transport *http.Transport
	pace      *pace
	// turn admits one call at a time, in order of arrival, and guards the fields below it.
	turn chan struct{}
	// finished holds, by limit, the end of each recent call. Counting from a
	// call's end keeps to the rate whenever the server counted that call.
	finished map[string][]time.Time
	paused   time.Time
	// quota stops all calls, and dailyQuota only transfers.
	quota, dailyQuota *fault.Error

	mu      sync.Mutex
	budgets map[*Client]int
	// nodes is how many of a fleet shared the app at the last call.
	nodes atomic.Int64
}

// limiters is process-wide because the limits are: bundles know nothing of each other.
var limiters sync.Map

func limiterOf(api, appID string) *limiter {
	fresh := &limiter{
		transport: feishuauth.NewTransport(),
		pace:      newPace(api, appID),
		turn:      make(chan struct{}, 1),
		finished:  map[string][]time.Time{},
		budgets:   map[*Client]int{},
	}
	shared, _ := limiters.LoadOrStore(api+" "+appID, fresh)
	return shared.(*limiter)
}

// routeLimit allows so many calls in a span of time to the routes that share its name.
type routeLimit struct {
	name  string
	calls int
	span  time.Duration
}

// These give Feishu's published figures at the default rate, and scale them with it.
func wikiLimit(route string, rate int) routeLimit {
	return routeLimit{route, 100 * rate / defaultRate, time.Minute}
}
func readLimit(rate int) routeLimit { return routeLimit{"document reads", rate, time.Second} }
func writeLimit(rate int) routeLimit {
	return routeLimit{"document writes", max(3*rate/defaultRate, 1), time.Second}
}

// delay is how long a call must wait to keep within l.
func (g *limiter) delay(l routeLimit) time.Duration {
	// A node's share is the same calls in a longer time, or fewer if they divide.
	if nodes := int(g.nodes.Load()); nodes > 1 {
		calls := max(l.calls/nodes, 1)
		l.calls, l.span = calls, max(l.span, l.span*time.Duration(calls*nodes)/time.Duration(l.calls))
	}
	recent := g.finished[l.name]
	for len(recent) > 0 && time.Since(recent[0]) > l.span {
		recent = recent[1:]
	}
	if g.finished[l.name] = recent; len(recent) < l.calls {
		return 0
	}
	return time.Until(recent[len(recent)-l.calls].Add(l.span))
}

// pass runs call when its turn has come and the rates allow. It gives
// up its turn while its own route is full, so that other routes go on.
func (g *limiter) pass(ctx context.Context, rate int, op operation, call func()) error {
	for {
		delay, err := g.takeTurn(ctx, rate, op, call)
		if delay <= 0 {
			return err
		}
		if err := wait.For(ctx, delay); err != nil {
			return err
		}
	}
}

// takeTurn runs call, or says how long its route stays full.
func (g *limiter) takeTurn(ctx context.Context, rate int, op operation, call func()) (time.Duration, error) {
	select {
	case g.turn <- struct{}{}:
		defer func() { <-g.turn }()
	case <-ctx.Done():
		return 0, ctx.Err()
	}
	if g.quota != nil && time.Now().Before(g.quota.RetryAt) {
		return 0, g.quota
	}
	if op.transfer && g.dailyQuota != nil && time.Now().Before(g.dailyQuota.RetryAt) {
		return 0, g.dailyQuota
	}
	if nodes := fleet.Nodes(ctx); nodes > 0 {
		g.nodes.Store(int64(nodes))
	}
	limits := []routeLimit{{"all", rate, time.Second}}
	if op.limit.calls > 0 {
		if delay := g.delay(op.limit); delay > 0 {
			return delay, nil
		}
		limits = append(limits, op.limit)
	}
	if err := wait.For(ctx, max(time.Until(g.paused), g.delay(limits[0]))); err != nil {
		return 0, err
	}
	call()
	for _, l := range limits {
		g.finished[l.name] = append(g.finished[l.name], time.Now())
	}
	return 0, nil
}

func (g *limiter) join(c *Client, budget int) {
	g.mu.Lock()
	defer g.mu.Unlock()
	g.budgets[c] = budget
}

func (g *limiter) leave(c *Client) {
	g.mu.Lock()
	defer g.mu.Unlock()
	delete(g.budgets, c)
	if len(g.budgets) == 0 {
		g.nodes.Store(0)
		g.transport.CloseIdleConnections()
	}
}

// share divides the smallest budget that any open client names among them all.
func (g *limiter) share(budget int) float64 {
	g.mu.Lock()
	defer g.mu.Unlock()
	for _, other := range g.budgets {
		budget = min(budget, other)
	}
	return float64(budget) / float64(max(len(g.budgets), 1)) / float64(max(g.nodes.Load(), 1))
}
