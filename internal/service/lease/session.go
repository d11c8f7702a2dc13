package lease

import (
	"context"
	"sync"
	"sync/atomic"
	"time"

	pb "go.etcd.io/etcd/api/v3/etcdserverpb"
	etcd "go.etcd.io/etcd/client/v3"

	"github.com/wikisync/wikisync/internal/base/fault"
	"github.com/wikisync/wikisync/internal/base/wait"
)

const (
	// beats is how many times a lease is renewed within its length.
	beats = 5
	// One part in margins of a lease is not used: it is left for clocks that drift and for requests on their way.
	margins = 5
	// leaveTimeout bounds giving a lease back. One that is not given back runs out.
	leaveTimeout = 1500 * time.Millisecond
)

func errLapsed() error {
	return fault.New(fault.Unreachable, "this node could not renew its lease in time, so another may be active").
		WithHint("it joins again by itself; if this recurs, check etcd and the network, or raise lease in [cluster]")
}

// moment is a reading of two clocks. The monotonic one stands still while the machine sleeps, and the wall clock can be set back.
type moment struct{ steady, wall time.Duration }

var epoch = time.Now()

func now() moment {
	t := time.Now()
	return moment{t.Sub(epoch), time.Duration(t.UnixNano())}
}

func (m moment) since(earlier moment) time.Duration {
	return max(m.steady-earlier.steady, m.wall-earlier.wall)
}

// proof is how long a lease is sure to last.
type proof struct {
	mu     sync.Mutex
	usable time.Duration
	// sent is when the last renewal that succeeded was sent, which is before etcd began to count.
	sent   moment
	lapsed bool
}

// left is zero for good once the time has been seen to run out.
func (p *proof) left(at moment) time.Duration {
	p.mu.Lock()
	defer p.mu.Unlock()
	left := p.usable - at.since(p.sent)
	if p.lapsed = p.lapsed || left <= 0; p.lapsed {
		return 0
	}
	return left
}

func (p *proof) renew(sent, answered moment) {
	if p.left(answered) > 0 {
		p.mu.Lock()
		defer p.mu.Unlock()
		p.sent = sent
	}
}

// session is one etcd lease, from its grant until it can no longer be proven.
type session struct {
	*client
	id    etcd.LeaseID
	proof proof
	// ctx ends with the session, and its cause says why.
	ctx context.Context
	end context.CancelCauseFunc
	// active is how many nodes owned a bundle at the last look.
	active atomic.Int64

	// Only keepAlive uses these. The stream is kept, since etcd's client logs in for each new one, and that is a write.
	stream pb.Lease_LeaseKeepAliveClient
	hangUp context.CancelFunc
}

func (c *client) begin(ctx context.Context) (*session, error) {
	s := &session{client: c, proof: proof{usable: c.lease() - c.lease()/margins}}
	err := c.call(ctx, func(ctx context.Context) error {
		s.proof.sent = now()
		granted, err := c.Grant(ctx, int64(c.lease()/time.Second)) // etcd may grant more, never less
		if err == nil {
			s.id = granted.ID
		}
		return err
	})
	if err != nil {
		return nil, err
	}
	s.ctx, s.end = context.WithCancelCause(context.WithoutCancel(ctx))
	return s, nil
}

func (s *session) check() error {
	if s.proof.left(now()) == 0 {
		s.end(errLapsed())
	}
	return context.Cause(s.ctx)
}

// keepAlive renews the lease for as long as it can, and key is still the one created at that revision.
// saw hears etcd's revision each time.
func (s *session) keepAlive(key string, created int64, saw func(revision int64)) {
	for pause := s.lease() / beats; wait.For(s.ctx, pause) == nil; {
		ctx, cancel := context.WithTimeout(s.ctx, s.proof.left(now()))
		sent, renewed, err := s.ping(ctx)
		var read *etcd.GetResponse
		if err == nil {
			read, err = s.get(ctx, key, etcd.WithKeysOnly())
		}
		switch cancel(); {
		case err != nil:
			s.end(err)
		case renewed.TTL <= 0 || len(read.Kvs) == 0 || read.Kvs[0].CreateRevision != created:
			s.end(errLapsed())
		case read.Header.RaftTerm != renewed.Header.RaftTerm:
			// A leader that has been replaced still renews leases, unknown to the new one. Only the read needed a majority.
			pause = retryPause
		default:
			s.proof.renew(sent, now())
			pause = s.lease()/beats - now().since(sent)
			saw(read.Header.Revision)
		}
	}
}

func (s *session) ping(ctx context.Context) (sent moment, answer *pb.LeaseKeepAliveResponse, err error) {
	err = s.call(ctx, func(ctx context.Context) (err error) {
		var lifetime context.Context
		if s.stream == nil {
			lifetime, s.hangUp = context.WithCancel(etcd.WithRequireLeader(s.ctx))
		}
		stop := context.AfterFunc(ctx, s.hangUp)
		if s.stream == nil {
			s.stream, err = pb.NewLeaseClient(s.ActiveConnection()).LeaseKeepAlive(lifetime)
		}
		if sent = now(); err == nil {
			err = s.stream.Send(&pb.LeaseKeepAliveRequest{ID: int64(s.id)})
		}
		if err == nil {
			answer, err = s.stream.Recv()
		}
		if !stop() || err != nil {
			s.hangUp()
			s.stream = nil
		}
		return err
	})
	return sent, answer, err
}

// revoke frees every key of a lease at once. Nothing may be using it.
func (c *client) revoke(ctx context.Context, id etcd.LeaseID) {
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), leaveTimeout)
	defer cancel()
	_ = c.call(ctx, func(ctx context.Context) error {
		_, err := c.Revoke(ctx, id)
		return err
	})
}
