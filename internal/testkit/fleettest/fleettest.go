// Package fleettest is a fleet in memory, in which a test chooses the active node and can stop it at an exact step.
package fleettest

import (
	"context"
	"errors"
	"maps"
	"strconv"
	"sync"

	"github.com/wikisync/wikisync/internal/base/fleet"
)

// Fleet is that of one bundle. Its zero value has no active node.
type Fleet struct {
	// Stored is what the nodes have stored, in so many Stores. Use them between runs.
	Stored map[string][]byte
	Stores int
	// Nodes is what each term says of them.
	Nodes int

	mu     sync.Mutex
	active *Seat
	term   int
}

// Seat is a fleet.Seat.
type Seat struct {
	Fleet *Fleet
	// Hook, if set, runs before each pair is stored, and after the last.
	Hook func(after bool) error
}

var errStandby = errors.New("another node is active")

// Elect starts a term. With nil no node is active.
func (f *Fleet) Elect(seat *Seat) {
	f.mu.Lock()
	defer f.mu.Unlock()
	f.active, f.term = seat, f.term+1
}

// Term implements fleet.Seat.
func (s *Seat) Term(context.Context) (fleet.Term, error) {
	s.Fleet.mu.Lock()
	defer s.Fleet.mu.Unlock()
	if s.Fleet.active != s {
		return nil, errStandby
	}
	return term{s, s.Fleet.term}, nil
}

type term struct {
	*Seat
	number int
}

func (t term) ID() string { return strconv.Itoa(t.number) }
func (t term) Nodes() int { return t.Fleet.Nodes }

func (t term) Check() error {
	t.Fleet.mu.Lock()
	defer t.Fleet.mu.Unlock()
	if t.Fleet.term != t.number {
		return errStandby
	}
	return nil
}

func (t term) Load(context.Context) (map[string][]byte, error) {
	return maps.Clone(t.Fleet.Stored), nil
}

func (t term) Store(_ context.Context, pairs []fleet.Pair) error {
	if t.Fleet.Stores++; t.Fleet.Stored == nil {
		t.Fleet.Stored = map[string][]byte{}
	}
	for _, pair := range pairs {
		if err := errors.Join(t.step(false), t.Check()); err != nil {
			return err
		}
		if t.Fleet.Stored[pair.Key] = pair.Value; pair.Value == nil {
			delete(t.Fleet.Stored, pair.Key)
		}
	}
	return t.step(true)
}

func (t term) step(after bool) error {
	if t.Hook == nil {
		return nil
	}
	return t.Hook(after)
}
