// Package handover lets the nodes of a fleet take turns as one bridge.
//
// Every node syncs with the first remote, so a successor's folder has all that the first remote has. What it
// lacks is, for each path, an ancestor: content from which that remote and the bridged one both descend. The
// active node stores those, and its unfinished uploads, before each write. It owns the ledger's Member,
// Outbox and Carried tables, and each remote's Handed and Unfinished.
package handover

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/wikisync/wikisync/internal/base/fault"
	"github.com/wikisync/wikisync/internal/base/fleet"
	"github.com/wikisync/wikisync/internal/store/rows"
	"github.com/wikisync/wikisync/ledger"
	"github.com/wikisync/wikisync/syncer/internal/binding"
	"github.com/wikisync/wikisync/syncer/internal/install"
	"github.com/wikisync/wikisync/syncer/internal/publish"
	"github.com/wikisync/wikisync/syncer/internal/remote"
)

// patience bounds the wait for the fleet's store, during which the bundle stays locked.
const patience = 30 * time.Second

// Offer is what a node's Seat said before a run.
type Offer struct {
	// Seat is nil if the run cannot ask.
	Seat    fleet.Seat
	Offline bool
	term    fleet.Term
	refusal error
}

// Ask asks seat, if a run with that many remotes needs to know.
func Ask(ctx context.Context, seat fleet.Seat, remotes int, offline bool) Offer {
	offer := Offer{Seat: seat, Offline: offline}
	if remotes < 2 {
		offer.Seat = fleet.Alone
	} else if seat != nil && seat != fleet.Alone && !offline {
		offer.term, offer.refusal = seat.Term(ctx)
	}
	return offer
}

type role int

const (
	alone     role = iota // in no fleet
	active                // in a term, with a ledger that is up to date
	successor             // in a term, but another folder has bridged since this one
	standby
	bystander // in a fleet that the run cannot ask
	offline   // active when it last asked
)

// Stage is a folder's part in a fleet during one run. Its methods do nothing for a folder that is in none.
type Stage struct {
	ctx     context.Context
	ledger  *ledger.Ledger
	binding *binding.Binding
	role    role
	term    fleet.Term
	// why says what keeps the run from the bridged remotes, or is empty.
	why string
	// failure is why a node that has a term is a standby.
	failure error
	// outdated: a connection to a bridged remote would be of an earlier term.
	outdated bool
	// generation is the ledger's at the start.
	generation int
	// scanned: this pass has compared every base with what the fleet has.
	scanned bool
	// stored is what a successor found in the fleet.
	stored map[string][]byte
	// audits has those of inherited uploads whose overwritten edits wait for the next pass.
	audits map[inherited]fleet.Audit

	in      *install.Installer
	first   side
	bridged []side
}

// side is one remote. Only one that the run uses has a publisher.
type side struct {
	*remote.State
	tables    ledger.Remote
	publisher *publish.Publisher
}

// Begin decides which of the folder's remotes the run uses.
func Begin(ctx context.Context, offer Offer, book *ledger.Ledger, bound *binding.Binding) (*Stage, error) {
	s := &Stage{ctx: ctx, ledger: book, binding: bound, term: offer.term, generation: book.Generation()}
	member, isMember := book.Member.Get("")
	switch {
	case offer.Seat == fleet.Alone:
		if isMember {
			s.leave()
		}
	case !isMember && (offer.Seat == nil || offer.Offline):
	case offer.Offline && !member.Standby && !member.Behind:
		s.role = offline
	case offer.Offline || offer.Seat == nil:
		s.role, s.why = bystander, "this folder is in a fleet, and the command was not given its config file"
		if offer.Offline {
			s.why = "this node is a standby"
		}
		if offer.Offline && !member.Standby { // what the ledger has of the bridged remotes may be of an earlier term
			s.why = "this node has yet to finish taking over"
		}
	case offer.refusal != nil:
		s.role, s.why = standby, offer.refusal.Error()
	case member.Term == s.term.ID():
		s.role = active
	default:
		if err := s.startTerm(member); err != nil {
			return nil, err
		}
	}
	if s.role != alone && !offer.Offline {
		s.outdated = s.role != active || member.Term != s.term.ID()
		s.update(func(m *rows.Member) {
			m.Behind = m.Behind || s.role != active
			if s.role != bystander {
				m.Standby = s.role != active
			}
		})
	}
	return s, nil
}

// startTerm goes on from the folder's own ledger, unless the fleet knows better.
func (s *Stage) startTerm(member rows.Member) error {
	ctx, stop := context.WithTimeout(s.ctx, patience)
	defer stop()
	stored, err := s.term.Load(ctx)
	if err != nil {
		s.failure = fmt.Errorf("read what the last active node knew: %w", err)
	}
	head, err := decodeHead(stored[headKey])
	if s.failure = cmp.Or(s.failure, err); s.failure != nil {
		s.role, s.why = standby, "this node cannot take over"
		return nil
	}
	if first := s.binding.Remotes[0]; slices.Contains(head.Bridged, first.ID()) {
		return fault.New(fault.Refused, "%s is this node's first remote, and a bridged one to the rest of the fleet", first).
			WithHint("give every node the same first remote: wikisync remote remove, and then add, puts one last")
	}
	if head.Mark != "" && !slices.Contains(member.Marks[:], head.Mark) {
		s.role, s.stored, s.why = successor, stored, "this node takes over once a sync with the first remote has gone through"
		return nil
	}
	if head.Mark == "" { // the fleet is new, or has lost its data
		s.storeAgain()
	}
	s.role = active
	s.update(func(m *rows.Member) { m.Term, m.Behind = s.term.ID(), true })
	return nil
}

// leave makes the folder a bridge of its own. Its bases are older than the fleet's at worst.
func (s *Stage) leave() {
	s.ledger.Member.Delete("")
	empty(s.ledger.Outbox)
	empty(s.ledger.Carried)
	for _, place := range s.binding.Remotes {
		tables := s.ledger.Remote(place.ID())
		empty(tables.Handed)
		empty(tables.Unfinished)
	}
}

func empty(table interface {
	Keys() []string
	Delete(key string)
},
) {
	for _, key := range table.Keys() {
		table.Delete(key)
	}
}

func (s *Stage) member() rows.Member {
	member, _ := s.ledger.Member.Get("")
	return member
}

func (s *Stage) update(change func(*rows.Member)) {
	member := s.member()
	change(&member)
	s.ledger.Member.Put("", member)
}

// Remotes returns those that the run uses, and those that it leaves out.
func (s *Stage) Remotes() (used, left []binding.Remote) {
	if s.why != "" {
		return s.binding.Remotes[:1], s.binding.Remotes[1:]
	}
	return s.binding.Remotes, nil
}

// Outdated returns the remotes whose connections and calls must end before the run.
func (s *Stage) Outdated() []binding.Remote {
	if !s.outdated {
		return nil
	}
	return s.binding.Remotes[1:]
}

// Context is for the calls to a remote. Those to a bridged one end with the term.
func (s *Stage) Context(remoteID string) context.Context {
	if s.role != active || remoteID == s.binding.Remotes[0].ID() {
		return s.ctx
	}
	return fleet.During(s.ctx, s.term, remoteID)
}

// Attach gives the stage the run's others. publishers are those of the remotes that it uses.
func (s *Stage) Attach(in *install.Installer, publishers []*publish.Publisher) {
	if s.role == alone {
		return
	}
	var sides []side
	for _, p := range publishers {
		sides = append(sides, side{p.Remote, p.Tables, p})
		if s.role == active {
			p.Fleet = s
		}
	}
	_, left := s.Remotes()
	for _, place := range left {
		tables := s.ledger.Remote(place.ID())
		sides = append(sides, side{State: remote.New(s.ctx, place.Name, place.ID(), tables, in.Tree, in.Journal), tables: tables})
	}
	s.in, s.first, s.bridged, s.audits = in, sides[0], sides[1:], map[inherited]fleet.Audit{}
	in.BeforeWrites = s.noteCarried
}

// Check refuses a first remote from which a standby would get nothing.
func (s *Stage) Check() error {
	if s.role != alone && s.first.Settings.PushOnly {
		return fleet.PushOnlyFirst(s.first.Name)
	}
	return nil
}

// NeedsFullRun reports whether a run must look at the whole folder, and at every remote that it uses.
func (s *Stage) NeedsFullRun() bool {
	return s.role == successor || s.role == active && s.member().Behind
}

// CatchUp follows a run that has taken in all of each remote that it uses. After a takeover, the next run is active.
func (s *Stage) CatchUp() (tookOver bool, err error) {
	switch s.role {
	case active:
		s.update(func(m *rows.Member) { m.Behind = false })
	case successor:
		return true, s.takeOver()
	}
	return false, s.failure
}

// Note says which remotes the run leaves out and why, or is empty.
func (s *Stage) Note() string {
	if s.why == "" {
		return ""
	}
	return fleet.StandbyNote + s.binding.Remotes[0].Name + " is used here: " + s.why
}
