package lease

import (
	"context"
	"strconv"
	"sync"
	"time"

	etcd "go.etcd.io/etcd/client/v3"

	"github.com/wikisync/wikisync/internal/base/fault"
	"github.com/wikisync/wikisync/internal/base/fleet"
	"github.com/wikisync/wikisync/internal/service/config"
)

// visitTimeout is how long a command waits for etcd before it acts as a standby.
const visitTimeout = 2 * time.Second

// Visitor is a command's fleet.Seat. In the active node's own folder it borrows that node's term,
// and where no node is active it takes one, until Release. It dials only when it is asked for a term.
type Visitor struct {
	Cluster     config.Cluster
	Bundle, Dir string

	mu   sync.Mutex
	term *term
}

// Term returns the same term for as long as that lasts.
func (v *Visitor) Term(ctx context.Context) (fleet.Term, error) {
	v.mu.Lock()
	defer v.mu.Unlock()
	if v.term != nil && v.term.Check() == nil {
		return v.term, nil
	}
	v.leave()
	folder, err := folderID(v.Dir)
	if err != nil {
		return nil, err
	}
	ctx, cancel := context.WithTimeout(ctx, visitTimeout)
	defer cancel()
	c, err := dial(ctx, v.Cluster)
	if err != nil {
		return nil, err
	}
	if v.term, err = c.visit(ctx, v.Bundle, owner{Node: v.Cluster.Name, Folder: folder, Command: true}); err != nil {
		_ = c.Close()
		return nil, err
	}
	return v.term, nil
}

// visit has a lease of its own even when it borrows. A guest key on that lease keeps every
// other node from taking the bundle, so the term is safe to use though its daemon stops meanwhile.
func (c *client) visit(ctx context.Context, bundle string, as owner) (*term, error) {
	refusal := func(held owner) error {
		switch {
		case held.Node != as.Node:
			return errStandby(held.Node)
		case held.Folder != as.Folder:
			return fault.New(fault.Refused, "the node %s is active, in another folder", held.Node).WithHint("run it in the folder that the daemon of %s syncs", held.Node)
		}
		return nil
	}
	seen, err := c.look(ctx)
	if held, owned := seen.owners[bundle]; owned {
		err = refusal(held)
	}
	if err != nil {
		return nil, err
	}
	s, err := c.begin(ctx)
	if err != nil {
		return nil, err
	}
	key, enter := c.keys.owner(bundle), c.keys.claim(bundle, as, s.id)
	lent, borrows := seen.owners[bundle]
	if borrows {
		guest := c.keys.guests(bundle) + strconv.FormatInt(int64(s.id), 16)
		enter = etcd.OpTxn([]etcd.Cmp{createdAt(key, lent.created)}, []etcd.Op{etcd.OpPut(guest, "", etcd.WithLease(s.id))}, nil)
	}
	if _, err = c.commit(ctx, nil, []etcd.Op{c.keys.stamp(), enter}); err == nil {
		seen, err = c.look(ctx)
	}
	held := seen.owners[bundle]
	if entered := held.lease == s.id || borrows && held == lent; err == nil && !entered {
		err = errStandby(held.Node)
	}
	if err != nil {
		s.end(err)
		_ = c.revoke(ctx, s.id)
		return nil, err
	}
	s.active.Store(int64(seen.activeNodes()))
	go s.keepAlive(key, held.created, func(int64) {})
	return &term{session: s, bundle: bundle, held: held}, nil
}

// Release gives up any term. No call to a remote may be under way. The Visitor can be used again.
func (v *Visitor) Release() {
	v.mu.Lock()
	defer v.mu.Unlock()
	v.leave()
}

func (v *Visitor) leave() {
	if v.term != nil {
		s := v.term.session
		s.end(errEnded())
		_ = s.revoke(s.ctx, s.id)
		_, v.term = s.Close(), nil
	}
}
