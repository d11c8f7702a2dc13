package remote

import (
	"time"

	"github.com/wikisync/wikisync/backends"
	"github.com/wikisync/wikisync/internal/base/fault"
	"github.com/wikisync/wikisync/internal/base/wait"
)

// A remote that fails is skipped for a time that doubles from the first to the last.
const (
	firstRetry = time.Second
	lastRetry  = 5 * time.Minute
)

// Backoff keeps one remote's failures from costing the others their time.
type Backoff struct {
	// Failure is that of the latest pass. It stands until RetryAt, and while InThisCommand.
	Failure       error
	RetryAt       time.Time
	failures      int
	InThisCommand bool
}

// Note takes the result of a pass. meter is nil unless the remote rations its calls.
func (b *Backoff) Note(err error, meter backends.Meter) {
	if err == nil {
		*b = Backoff{}
		return
	}
	b.Failure, b.InThisCommand = err, true
	longest := lastRetry
	if paced, ok := meter.(interface{ PollInterval() time.Duration }); ok {
		longest = max(longest, paced.PollInterval())
	}
	pause := min(firstRetry<<min(b.failures, 20), longest)
	b.RetryAt = wait.Later(time.Now().Add(pause), fault.Describe(err).RetryAt)
	b.failures++
}

// Standing returns the failure for which a run passes the remote over, or nil. Only with maySkip does RetryAt count.
func (b *Backoff) Standing(maySkip bool) error {
	if resting := maySkip && time.Now().Before(b.RetryAt); resting || b.InThisCommand {
		return b.Failure
	}
	return nil
}

// WaitedTurn reports whether the backend, whose push has lost a race, has itself waited for
// its next turn and then looked at the remote. A Quick listing makes use of that look.
func (s *State) WaitedTurn() bool {
	backend, ok := s.idle().(interface{ WaitedTurn() bool })
	return ok && backend.WaitedTurn()
}
