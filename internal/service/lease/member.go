package lease

import (
	"cmp"
	"context"
	"log/slog"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	etcd "go.etcd.io/etcd/client/v3"

	"github.com/wikisync/wikisync/internal/base/fault"
	"github.com/wikisync/wikisync/internal/base/wait"
	"github.com/wikisync/wikisync/internal/service/config"
)

// Member is a daemon's place in a fleet. It holds one lease at a time, and joins again whenever that is lost.
type Member struct {
	cluster config.Cluster
	log     *slog.Logger
	poked   chan struct{}
	cancel  context.CancelFunc
	left    chan struct{}
	// idle: nothing uses a term any more, so the lease may be given back.
	idle atomic.Bool
	// last is the lease of the latest session, and logged the latest problem since. Only run uses them.
	last   etcd.LeaseID
	logged string

	mu    sync.Mutex
	seats map[string]*Seat
	// session is nil between leases. problem then says why, and since when.
	session *session
	problem error
	since   time.Time
	view    view
	// tenures outlive their terms until the owner key is gone, so that an ended term is never taken up again.
	tenures map[string]*tenure
}

// tenure is a term, and what decides whether its bundle may be given away.
type tenure struct {
	*term
	seat *Seat
	// synced: a run has succeeded in this term, so etcd holds what the folder knows.
	synced bool
	// surplus: the bundle should go to another node.
	surplus bool
	// announced: the seat has been told of the term's end.
	announced bool
}

// Join returns at once, and works in the background until Leave.
func Join(cluster config.Cluster, log *slog.Logger) *Member {
	ctx, cancel := context.WithCancel(context.Background())
	m := &Member{
		cluster: cluster, log: log, poked: make(chan struct{}, 1), cancel: cancel, left: make(chan struct{}),
		seats: map[string]*Seat{}, tenures: map[string]*tenure{}, since: time.Now(),
		problem: fault.New(fault.Unreachable, "etcd has not answered yet").WithHint("wait a moment; until then only the first remote syncs"),
	}
	go m.run(ctx)
	return m
}

// Leave ends every term. If the caller is idle, with no call to a remote under way, other nodes
// take over at once. Otherwise they do when the lease has run out.
func (m *Member) Leave(idle bool) {
	m.idle.Store(idle)
	m.cancel()
	<-m.left
}

// Problem says why the node holds no lease, and since when. It is nil while the node holds one.
func (m *Member) Problem() (since time.Time, problem error) {
	m.mu.Lock()
	defer m.mu.Unlock()
	return m.since, m.problem
}

func (m *Member) run(ctx context.Context) {
	defer close(m.left)
	for {
		err := m.attend(ctx)
		if ctx.Err() != nil {
			return
		}
		m.mu.Lock()
		m.problem = err
		m.mu.Unlock()
		if err.Error() != m.logged {
			m.logged = err.Error()
			m.log.Warn("not in the fleet, so bridging nothing", "error", err, "next", fault.Describe(err).Hint)
		}
		// Also the margin that requests on their way get, before the next session gives this one's lease back.
		if wait.For(ctx, m.cluster.Lease.Duration/margins) != nil {
			return
		}
	}
}

// attend is one session. It returns why that ended, or could not begin.
func (m *Member) attend(ctx context.Context) error {
	joining, cancel := context.WithTimeout(ctx, max(m.cluster.Lease.Duration/2, visitTimeout))
	defer cancel()
	c, err := dial(joining, m.cluster)
	if err != nil {
		return err
	}
	defer c.Close()
	s, created, err := m.register(joining, c)
	if err != nil {
		return err
	}
	defer context.AfterFunc(ctx, func() { s.end(errEnded()) })()
	var seen atomic.Int64
	var helpers sync.WaitGroup
	// The watch only saves time. What it misses shows in the revision that each renewal reads.
	helpers.Go(func() { m.watch(s) })
	helpers.Go(func() {
		s.keepAlive(c.keys.node(m.cluster.Name), created, func(revision int64) {
			if revision != seen.Load() {
				wait.Wake(m.poked)
			}
		})
	})
	m.serve(s, &seen)

	m.mu.Lock()
	if m.session != nil {
		m.problem, m.since = context.Cause(s.ctx), time.Now()
	}
	for _, t := range m.tenures {
		t.finish()
	}
	m.session, m.view, m.tenures = nil, view{}, map[string]*tenure{}
	m.mu.Unlock()
	if m.idle.Load() {
		_ = c.revoke(ctx, s.id)
	}
	helpers.Wait()
	return context.Cause(s.ctx)
}

// register takes the node's name. It never takes it from another process, which may be alive.
func (m *Member) register(ctx context.Context, c *client) (s *session, created int64, err error) {
	v, err := c.look(ctx)
	if err != nil {
		return nil, 0, err
	}
	taken := fault.New(fault.Refused, "another daemon is in the fleet as %q, or was until a moment ago", m.cluster.Name).
		WithHint("after a kill this passes within %s; otherwise give each node its own name in [cluster]", m.cluster.Lease)
	if holder, held := v.nodes[m.cluster.Name]; held && holder.lease != m.last {
		return nil, 0, taken
	} else if held {
		// Going on would forget that the lease is this node's, and leave its bundles without an owner until it ran out.
		if err := c.revoke(ctx, m.last); err != nil {
			return nil, 0, err
		}
	}
	if s, err = c.begin(ctx); err != nil {
		return nil, 0, err
	}
	m.last = s.id
	key := c.keys.node(m.cluster.Name)
	m.mu.Lock()
	record := encode(node{Bundles: m.offered()})
	m.mu.Unlock()
	answer, err := c.commit(ctx, nil, []etcd.Op{c.keys.stamp(), putNew(key, record, etcd.WithLease(s.id)), etcd.OpGet(key)})
	if err == nil {
		if found := answer.Responses[2].GetResponseRange().Kvs[0]; found.Lease == int64(s.id) {
			return s, found.CreateRevision, nil
		}
	}
	s.end(errEnded())
	return nil, 0, cmp.Or[error](err, taken)
}

func (m *Member) watch(s *session) {
	for s.ctx.Err() == nil {
		for range s.Watch(etcd.WithRequireLeader(s.ctx), s.keys.fleet(), etcd.WithPrefix(), etcd.WithCreatedNotify()) {
			wait.Wake(m.poked)
		}
		_ = wait.For(s.ctx, s.lease()/beats)
	}
}

// serve looks at the fleet after each change, and does this node's part, until the session ends.
func (m *Member) serve(s *session, seen *atomic.Int64) {
	// Bundles move only once the nodes have been the same for a beat, since one that starts offers its bundles bit by bit.
	var newest int64
	var calm time.Time
	for {
		v, err := s.look(s.ctx)
		if err != nil {
			s.end(err)
			return
		}
		seen.Store(v.revision)
		for _, n := range v.nodes {
			if n.written > newest {
				newest, calm = n.written, time.Now().Add(s.lease()/beats)
			}
		}
		var calmed <-chan time.Time
		if left := time.Until(calm); left > 0 {
			calmed = time.After(left)
		}
		// Each is a transaction of its own within one request, and those count double.
		for changes := range slices.Chunk(m.decide(s, v, calmed == nil), maxOperations/2) {
			if _, err := s.commit(s.ctx, nil, changes); err != nil {
				s.end(err)
				return
			}
			wait.Wake(m.poked)
		}
		_ = wait.For(s.ctx, retryPause) // so that changes in a burst share one look
		select {
		case <-m.poked:
		case <-calmed:
		case <-s.ctx.Done():
			return
		}
	}
}

// offered lists the bundles that the node can take. The caller holds mu.
func (m *Member) offered() []string {
	names := []string{}
	for name, seat := range m.seats {
		if seat.fitness == Fit {
			names = append(names, name)
		}
	}
	slices.Sort(names)
	return names
}

// decide brings the terms in line with a view, and returns the changes to ask of etcd.
func (m *Member) decide(s *session, v view, calm bool) (changes []etcd.Op) {
	m.mu.Lock()
	defer m.mu.Unlock()
	if m.session == nil {
		m.log.Info("joined the fleet", "node", m.cluster.Name)
		m.logged = ""
	}
	m.session, m.problem, m.view = s, nil, v
	s.active.Store(int64(v.activeNodes()))
	m.adopt(s, v)

	if !v.formatted {
		changes = append(changes, s.keys.stamp())
	}
	if key, offered := s.keys.node(m.cluster.Name), m.offered(); !slices.Equal(offered, v.nodes[m.cluster.Name].Bundles) {
		changes = append(changes, etcd.OpTxn([]etcd.Cmp{etcd.Compare(etcd.LeaseValue(key), "=", s.id)},
			[]etcd.Op{etcd.OpPut(key, encode(node{Bundles: offered}), etcd.WithLease(s.id))}, nil))
	}
	movable := func(bundle string) bool {
		t := m.tenures[bundle]
		return calm && !v.visited[bundle] && (t == nil || t.synced && t.seat.fitness == Fit)
	}
	for bundle, to := range spread(v.nodes, v.owners, movable) {
		held, owned := v.owners[bundle]
		t, seat := m.tenures[bundle], m.seats[bundle]
		if t != nil {
			t.surplus = to != m.cluster.Name
			t.yield()
		}
		switch {
		case owned && held.lease == s.id && (t == nil || t.announced):
			changes = append(changes, s.keys.release(bundle, held))
		case !owned && to == m.cluster.Name && !v.visited[bundle] && seat != nil && seat.fitness == Fit:
			changes = append(changes, s.keys.claim(bundle, owner{Node: to, Folder: seat.folder}, s.id))
		}
	}
	return changes
}

// adopt starts a term for each owner key of this session, and ends those whose key is gone. The caller holds mu.
func (m *Member) adopt(s *session, v view) {
	for bundle, t := range m.tenures {
		if v.owners[bundle] != t.held {
			t.finish()
			delete(m.tenures, bundle)
		}
	}
	for bundle, held := range v.owners {
		if held.lease != s.id || m.tenures[bundle] != nil {
			continue
		}
		t := &tenure{term: &term{session: s, bundle: bundle, held: held}, seat: m.seats[bundle]}
		if m.tenures[bundle] = t; t.seat != nil && t.seat.folder == held.Folder {
			wait.Wake(t.seat.changed)
		} else { // claimed for a seat that has gone since
			t.seat, t.announced = &Seat{}, true
			t.ended.Store(true)
		}
	}
}

// yield ends a term that should end, unless the bundle is in use. The caller holds mu.
func (t *tenure) yield() {
	unwanted := t.surplus || t.seat.fitness == Unfit || t.seat.folder != t.held.Folder || t.ended.Load()
	if unwanted && t.seat.users == 0 && !t.seat.calling {
		t.finish()
	}
}

func (t *tenure) finish() {
	if t.ended.Store(true); !t.announced {
		t.announced = true
		wait.Wake(t.seat.changed)
	}
}
