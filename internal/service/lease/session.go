package lease

import (
	"context"
	"errors"
	"sync"
	"sync/atomic"
	"time"

	pb "go.etcd.io/etcd/api/v3/etcdserverpb"
	"go.etcd.io/etcd/api/v3/v3rpc/rpctypes"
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

	// idle is the stream of the last renewal. It is kept, since etcd's client logs in for each new one, and that is a write.
	idle atomic.Pointer[stream]
}

// stream carries one renewal at a time.
type stream struct {
	pb.Lease_LeaseKeepAliveClient
	hangUp context.CancelFunc
}

// grant is etcd's answer to a request for a lease or for its renewal, and when that was sent.
type grant struct {
	id       etcd.LeaseID
	sent     moment
	raftTerm uint64
	lapsed   bool
}

func (c *client) begin(ctx context.Context) (*session, error) {
	granted, err := call(ctx, c, func(ctx context.Context) (grant, error) {
		sent := now()
		answer, err := c.Grant(ctx, int64(c.lease()/time.Second)) // etcd may grant more, never less
		if err != nil {
			return grant{}, err
		}
		return grant{id: answer.ID, sent: sent}, nil
	})
	if err != nil {
		return nil, err
	}
	s := &session{client: c, id: granted.id, proof: proof{usable: c.lease() - c.lease()/margins, sent: granted.sent}}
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
		renewed, err := call(ctx, s.client, s.renew)
		var read *etcd.GetResponse
		if err == nil {
			read, err = s.get(ctx, key, etcd.WithKeysOnly())
		}
		switch cancel(); {
		case err != nil:
			s.end(err)
		case renewed.lapsed || len(read.Kvs) == 0 || read.Kvs[0].CreateRevision != created:
			s.end(errLapsed())
		case read.Header.RaftTerm != renewed.raftTerm:
			// A leader that has been replaced still renews leases, unknown to the new one. Only the read needed a majority.
			pause = retryPause
		default:
			s.proof.renew(renewed.sent, now())
			pause = s.lease()/beats - now().since(renewed.sent)
			saw(read.Header.Revision)
		}
	}
}

// renew is one try. Several may be under way, each on a stream of its own.
func (s *session) renew(ctx context.Context) (_ grant, err error) {
	on := s.idle.Swap(nil)
	var lifetime context.Context
	if on == nil {
		on = &stream{}
		lifetime, on.hangUp = context.WithCancel(etcd.WithRequireLeader(s.ctx))
	}
	stop := context.AfterFunc(ctx, on.hangUp)
	defer func() {
		if !stop() || err != nil || !s.idle.CompareAndSwap(nil, on) {
			on.hangUp()
		}
	}()
	if lifetime != nil {
		if on.Lease_LeaseKeepAliveClient, err = pb.NewLeaseClient(s.ActiveConnection()).LeaseKeepAlive(lifetime); err != nil {
			return grant{}, err
		}
	}
	sent := now()
	if err := on.Send(&pb.LeaseKeepAliveRequest{ID: int64(s.id)}); err != nil {
		return grant{}, err
	}
	answer, err := on.Recv()
	return grant{id: s.id, sent: sent, raftTerm: answer.GetHeader().GetRaftTerm(), lapsed: answer.GetTTL() <= 0}, err
}

// revoke frees every key of a lease at once. Nothing may be using it. After an error the lease runs out by itself.
func (c *client) revoke(ctx context.Context, id etcd.LeaseID) error {
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), leaveTimeout)
	defer cancel()
	_, err := call(ctx, c, func(ctx context.Context) (*etcd.LeaseRevokeResponse, error) { return c.Revoke(ctx, id) })
	if errors.Is(err, rpctypes.ErrLeaseNotFound) {
		return nil
	}
	return err
}
