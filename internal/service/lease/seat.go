package lease

import (
	"cmp"
	"context"
	"sync"

	"github.com/wikisync/wikisync/internal/base/fault"
	"github.com/wikisync/wikisync/internal/base/fleet"
	"github.com/wikisync/wikisync/internal/base/wait"
)

// Fitness is whether a node can bridge a bundle.
type Fitness int

const (
	// Unfit is a folder that is missing, unbound or has one remote. It gives up its term.
	Unfit Fitness = iota
	// Paused keeps a term, so that pausing the active node stops the bridge, but takes none.
	Paused
	// Fit takes its share.
	Fit
)

// Seat is a Member's fleet.Seat for one bundle. The member's lock guards it.
type Seat struct {
	member  *Member
	bundle  string
	changed chan struct{}

	fitness Fitness
	folder  string
	users   int
	// calling: the last run left a call to a remote under way.
	calling bool
}

// Seat returns a seat that is Unfit until Offer. It replaces any other of that name, whose term lasts until its Close.
func (m *Member) Seat(bundle string) *Seat {
	m.mu.Lock()
	defer m.mu.Unlock()
	m.seats[bundle] = &Seat{member: m, bundle: bundle, changed: make(chan struct{}, 1)}
	return m.seats[bundle]
}

// Changed is ready once a term has begun or ended.
func (s *Seat) Changed() <-chan struct{} { return s.changed }

// tenure returns the seat's, if it has not been seen to end. The caller holds the lock.
func (s *Seat) tenure() *tenure {
	if t := s.member.tenures[s.bundle]; t != nil && t.seat == s && !t.announced {
		return t
	}
	return nil
}

// Offer says how fit the folder at dir is. After an error it is Unfit.
func (s *Seat) Offer(dir string, fitness Fitness) (err error) {
	var folder string
	if fitness != Unfit {
		if folder, err = folderID(dir); err != nil {
			fitness = Unfit
		}
	}
	s.member.mu.Lock()
	defer s.member.mu.Unlock()
	if s.fitness != fitness || s.folder != folder {
		s.fitness, s.folder = fitness, folder
		wait.Wake(s.member.poked)
	}
	return err
}

// use keeps the bundle from being given away until done is called.
func (s *Seat) use() (done func()) {
	s.member.mu.Lock()
	defer s.member.mu.Unlock()
	s.users++
	return func() {
		s.member.mu.Lock()
		defer s.member.mu.Unlock()
		s.users--
		if t := s.tenure(); t != nil {
			if t.yield(); t.announced {
				wait.Wake(s.member.poked)
			}
		}
	}
}

// Run is use for a run of the daemon. done hears whether it synced every remote, and whether it left a call under way.
func (s *Seat) Run() (done func(synced, calling bool)) {
	unuse := s.use()
	s.member.mu.Lock()
	defer s.member.mu.Unlock()
	during := s.tenure()
	return func(synced, calling bool) {
		defer unuse()
		s.member.mu.Lock()
		defer s.member.mu.Unlock()
		if s.calling = calling; synced && during != nil && !during.synced {
			during.synced = true
			wait.Wake(s.member.poked)
		}
	}
}

// Close gives up the seat and its term. No call to a remote may be under way.
func (s *Seat) Close() {
	m := s.member
	m.mu.Lock()
	defer m.mu.Unlock()
	if t := s.tenure(); t != nil {
		t.finish()
	}
	if m.seats[s.bundle] == s {
		delete(m.seats, s.bundle)
	}
	wait.Wake(m.poked)
}

// Standing is where a node stands with a bundle.
type Standing struct {
	Active bool
	// Owner is the active node, if one is known.
	Owner string
	// Problem is why the node holds no lease.
	Problem error
}

// Standing makes no call.
func (s *Seat) Standing() Standing {
	standing, _ := s.standing()
	return standing
}

func (s *Seat) standing() (Standing, *tenure) {
	m := s.member
	m.mu.Lock()
	defer m.mu.Unlock()
	standing, t := Standing{Problem: m.problem}, s.tenure()
	if m.session != nil {
		standing.Problem = m.session.check()
	}
	standing.Active = t != nil && t.Check() == nil
	if held := m.view.owners[s.bundle]; standing.Active || standing.Problem == nil && held.lease != m.session.id {
		standing.Owner = held.Node
	}
	return standing, t
}

// Term makes no call.
func (s *Seat) Term(context.Context) (fleet.Term, error) {
	standing, t := s.standing()
	if standing.Active {
		return t.term, nil
	}
	return nil, cmp.Or(standing.Problem, errStandby(standing.Owner))
}

// Loan is a Seat for work beside the runs. It keeps the bundle from being given away from its first Term until Release.
type Loan struct {
	Seat *Seat

	mu   sync.Mutex
	done func()
}

// Term makes no call.
func (l *Loan) Term(ctx context.Context) (fleet.Term, error) {
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.done == nil {
		l.done = l.Seat.use()
	}
	return l.Seat.Term(ctx)
}

// Release ends the loan. It can be used again.
func (l *Loan) Release() {
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.done != nil {
		l.done()
		l.done = nil
	}
}

func errStandby(owner string) error {
	if owner == "" {
		return fault.New(fault.Refused, "no node is active yet").WithHint("try again in a moment")
	}
	return fault.New(fault.Refused, "the node %s is active", owner).WithHint("run it on %s, in the folder that its daemon syncs", owner)
}
