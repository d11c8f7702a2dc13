package remote

import (
	"context"
	"errors"
	"sync/atomic"
	"time"

	"github.com/sourcegraph/conc/panics"

	"github.com/wikisync/wikisync/backends"
	"github.com/wikisync/wikisync/internal/base/wait"
	"github.com/wikisync/wikisync/internal/format/deletion"
)

// A run need not wait for a slow remote. It may leave a call under way, end as
// after any failed call, and let go of the bundle. The call goes on, and the run
// that follows gets its answer in place of asking again.

// ErrLeft means that a call was left under way, by this process or by another that has the remote's lock.
var ErrLeft = errors.New("no complete answer has come yet")

const (
	// checkEvery is how often a waiting run asks whether it should leave.
	checkEvery = 100 * time.Millisecond
	// maxAnswers bounds the answers that are kept for a later run.
	maxAnswers = 64
)

// Patience says when a run leaves a call.
type Patience struct {
	// Limit, if not zero, is the age of a call from which it is left.
	Limit time.Duration
	// Wanted reports whether another command is waiting for the bundle.
	Wanted func() bool
	// Outlive lets a call that is still moving go on after the run's deadline.
	Outlive bool
}

// Connection is a backend, and its one call at a time. It may serve many runs.
type Connection struct {
	backend backends.Backend
	remover deletion.Remover
	call    *call
	answers map[any]*call       // to the calls that were left, by request
	spools  map[string]*spooled // by path
	counted int
	// stopListening is set by Listen.
	stopListening func()

	// Listed: the backend has been listed in this command, so a run that was left need not list again.
	Listed bool
	// ListedSince is the cursor with which the command began.
	ListedSince string
	// LastListed is a time at which the remote had nothing that its latest listing lacks.
	LastListed time.Time
	// Unpublished: a clone has commits of its own to publish.
	Unpublished bool
}

type call struct {
	request any
	began   time.Time
	cancel  context.CancelFunc
	done    chan struct{}
	left    bool
	// movingUntil is set by wait.Watch. Once it is before the last deadline that the call outlived, the call hangs.
	// It lies apart because an idle connection may keep the context, which must not keep the answer.
	movingUntil  *atomic.Int64
	lastDeadline int64

	answer any
	err    error
	panic  *panics.Recovered
}

// Connect takes the results of opening a backend, and locks deleter away behind warrants.
func Connect(backend backends.Backend, deleter backends.Deleter, err error) (*Connection, error) {
	if err != nil {
		return nil, err
	}
	return &Connection{backend: backend, remover: deletion.NewRemover(deleter), answers: map[any]*call{}, spools: map[string]*spooled{}}, nil
}

// LeftCall is nil unless a run has left a call whose answer nobody has taken up. It is closed when that call ends.
func (c *Connection) LeftCall() <-chan struct{} {
	if c == nil || c.call == nil || !c.call.left {
		return nil
	}
	return c.call.done
}

// HasCall reports whether a call has been started whose answer nobody has taken up.
func (c *Connection) HasCall() bool { return c != nil && c.call != nil }

// Canceler returns what cancels the call that HasCall reports.
func (c *Connection) Canceler() func() { return c.call.cancel }

// Busy reports whether a call is under way, in which case the backend must be left alone.
func (c *Connection) Busy() bool {
	if c.call == nil {
		return false
	}
	select {
	case <-c.call.done:
		return false
	default:
		return true
	}
}

// NewCalls counts the requests to a rationed remote since it was last asked.
func (c *Connection) NewCalls() (calls int) {
	if meter, ok := c.backend.(backends.Meter); ok && !c.Busy() {
		calls, c.counted = meter.Calls()-c.counted, meter.Calls()
	}
	return calls
}

// Reset ends any call, and forgets all that was kept for a later run.
func (c *Connection) Reset() {
	if c.call != nil {
		c.call.cancel()
		<-c.call.done
	}
	c.call, c.Listed = nil, false
	for path := range c.spools {
		c.release(path)
	}
	clear(c.answers)
}

// Close ends any call and releases the backend.
func (c *Connection) Close() error {
	if c.Reset(); c.stopListening != nil {
		c.stopListening()
	}
	return c.backend.Close()
}

func (c *Connection) start(ctx context.Context, patience Patience, request any, do func(context.Context) (any, error)) {
	if patience.Outlive {
		ctx = context.WithoutCancel(ctx)
	}
	ctx, cancel := context.WithCancel(ctx)
	started := &call{request: request, began: time.Now(), cancel: cancel, done: make(chan struct{}), movingUntil: new(atomic.Int64)}
	c.call = started
	go func() {
		defer close(started.done)
		started.panic = panics.Try(func() { started.answer, started.err = do(wait.Watch(ctx, started.movingUntil)) })
	}()
}

// finish waits for the call under way, and returns it. The answer to one that was left is kept.
func (c *Connection) finish(ctx context.Context, patience Patience) (*call, error) {
	current := c.call
	if err := current.await(ctx, patience); err != nil {
		current.left = true
		return nil, err
	}
	if c.call = nil; current.panic != nil {
		panic(current.panic)
	}
	if current.left {
		if len(c.answers) >= maxAnswers {
			clear(c.answers)
		}
		c.answers[current.request] = current
	}
	return current, nil
}

func (c *call) await(ctx context.Context, patience Patience) error {
	tick := time.NewTicker(checkEvery)
	defer tick.Stop()
	for {
		select {
		case <-c.done:
			c.cancel()
			return nil
		case <-ctx.Done():
			if patience.Outlive && errors.Is(ctx.Err(), context.DeadlineExceeded) && c.movingUntil.Load() > c.lastDeadline {
				c.lastDeadline = time.Now().UnixNano()
				return ErrLeft
			}
			c.cancel()
			if <-c.done; errors.Is(c.err, context.Canceled) {
				c.err = ctx.Err()
			}
			return nil
		case <-tick.C:
			tooOld := patience.Limit > 0 && time.Since(c.began) >= patience.Limit
			if tooOld || patience.Wanted() {
				return ErrLeft
			}
		}
	}
}

// ask returns the answer to a request, from an earlier call if one was left for it.
func (c *Connection) ask(ctx context.Context, patience Patience, request any, do func(context.Context) (any, error)) (any, error) {
	if c.call != nil && c.call.request != request {
		if _, err := c.finish(ctx, patience); err != nil {
			return nil, err
		}
	}
	answered, kept := c.answers[request]
	if !kept {
		if c.call == nil {
			c.start(ctx, patience, request, do)
		}
		var err error
		if answered, err = c.finish(ctx, patience); err != nil {
			return nil, err
		}
	}
	if answered.err != nil {
		delete(c.answers, request)
	}
	return answered.answer, answered.err
}
