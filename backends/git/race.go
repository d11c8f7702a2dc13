package git

import (
	"context"
	"math/rand/v2"
	"strings"
	"time"

	"github.com/wikisync/wikisync/backends/git/internal/object"
	"github.com/wikisync/wikisync/internal/base/wait"
)

// An attempt to push lasts from reading the head to the server's answer, and of those that overlap
// only one lands. So a writer that has lost waits a random time, counted in attempts. The second
// wait is the longest, since two losses show a crowd. Later ones shrink, so that whoever has
// waited longest tries most often.
var spreads = [...]time.Duration{8, 16, 12, 8}

const (
	shortestAttempt, longestAttempt = 5 * time.Millisecond, 2 * time.Second
	// freshFor is how long the head that was read after a lost race may stand for a Quick listing's.
	freshFor = time.Second
)

// race is what the backend knows of its contest with other writers.
type race struct {
	// began is when the head was last asked for, and roundTrip how long that took.
	began     time.Time
	roundTrip time.Duration
	// losses counts the pushes lost in a row.
	losses int
	// winner is the head that was found, at the time lost, after waiting a turn.
	winner object.ID
	lost   time.Time
}

// longestWait goes by the round trip where an attempt took much longer, as for a large pack.
func (r *race) longestWait(attempt time.Duration) time.Duration {
	attempt = min(attempt, 4*r.roundTrip+100*time.Millisecond, longestAttempt)
	return spreads[min(r.losses, len(spreads)-1)] * max(attempt, shortestAttempt)
}

func (r *race) waitTurn(ctx context.Context) error {
	pause := rand.N(r.longestWait(time.Since(r.began)))
	r.losses++
	return wait.For(ctx, pause)
}

// readHead is the start of an attempt.
func (b *backend) readHead(ctx context.Context, branch string) (string, object.ID, error) {
	b.race.began = time.Now()
	defer func() { b.race.roundTrip = time.Since(b.race.began) }()
	return b.remote.Head(ctx, branch)
}

// WaitedTurn reports whether the latest push lost a race and has already waited for its next
// turn. A Quick listing that follows at once then costs no request.
func (b *backend) WaitedTurn() bool {
	defer b.enter()()
	return !b.race.winner.IsZero()
}

// takeWinner returns that head, once, or the zero ID.
func (r *race) takeWinner() object.ID {
	winner := r.winner
	if r.winner = (object.ID{}); time.Since(r.lost) > freshFor {
		return object.ID{}
	}
	return winner
}

func mentionsLock(reason string) bool {
	return strings.Contains(reason, "failed to update ref") || strings.Contains(reason, " lock") || strings.Contains(reason, ".lock")
}

// mentionsRace knows the words of git, old and new, and of a local remote. A refusal in
// other words is still found to be a lost race, at the cost of one more request.
func mentionsRace(reason string) bool {
	return mentionsLock(reason) || strings.Contains(reason, " is at ") || strings.Contains(reason, "incorrect old value")
}
