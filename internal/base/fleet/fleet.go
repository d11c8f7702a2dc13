// Package fleet is the contract between the engine and what chooses, among several nodes, the one that bridges a bundle.
package fleet

import (
	"context"
	"errors"

	"github.com/wikisync/wikisync/internal/base/fault"
)

// Seat is one node's place in the fleet of one bundle.
type Seat interface {
	// Term returns the term in which the node is active. Otherwise its error, which says why, makes the node a standby.
	// The engine asks before each run that uses the remotes, and only if the bundle has several.
	Term(ctx context.Context) (Term, error)
}

// Term is one unbroken time for which a node is active. Its methods are safe from any goroutine.
type Term interface {
	// ID is the same in every process of the node, and differs from that of every other term.
	ID() string
	// Check fails, for good, once another node may be active. It makes no call.
	Check() error
	// Nodes is how many nodes share the rate and the budget of a remote. It makes no call.
	Nodes() int
	// Load returns all that the bundle's active nodes have stored.
	Load(ctx context.Context) (map[string][]byte, error)
	// Store writes pairs in order, each only while the term lasts. After an error, any first few may have been written.
	Store(ctx context.Context, pairs []Pair) error
}

// Pair is something for the next active node. A nil Value removes the key.
type Pair struct {
	Key   string
	Value []byte
}

// StandbyNote starts the note of a run that leaves the bridged remotes to another node.
const StandbyNote = "only remote "

// GivenBack is the reason of a saved version that a standby left for the active node to bring. The file does not descend from it.
const GivenBack = "left for the active node to bring"

// PushOnlyFirst refuses a first remote from which a standby would get nothing.
func PushOnlyFirst(name string) error {
	return fault.New(fault.Usage, "the first remote of a bundle in a fleet, here %s, cannot have direction=push", name).
		WithHint("make a remote that every node can pull from the first, or take the bundle out of the fleet")
}

// Alone is the Seat of a bundle that is known to be in no fleet. A folder that was in one leaves it.
var Alone Seat = alone{}

type alone struct{}

func (alone) Term(context.Context) (Term, error) { return nil, errors.ErrUnsupported }
