package lease

import (
	"cmp"
	"context"
	"fmt"
	"sync"
	"sync/atomic"

	etcd "go.etcd.io/etcd/client/v3"

	"github.com/wikisync/wikisync/internal/base/fault"
	"github.com/wikisync/wikisync/internal/base/fleet"
)

const (
	// By default etcd takes 128 operations and 1.5 MiB in a transaction.
	maxOperations = 120
	maxBytes      = 512 << 10
	pageSize      = 2000
)

// term is a fleet.Term: the life of one owner key, as far as a session can prove it.
type term struct {
	session *session
	bundle  string
	held    owner
	ended   atomic.Bool

	storing sync.Mutex
	// serial is the revision of the bundle's serial key, as last seen.
	serial int64
}

func errEnded() error {
	return fault.New(fault.Unreachable, "this node is no longer the bundle's active one").WithHint("wikisync status names the node that is")
}

func (t *term) ID() string { return fmt.Sprintf("%x-%d", int64(t.held.lease), t.held.created) }

func (t *term) Nodes() int { return max(int(t.session.active.Load()), 1) }

func (t *term) Check() error {
	if t.ended.Load() {
		return errEnded()
	}
	return t.session.check()
}

// during returns a context that also ends with the session.
func (t *term) during(ctx context.Context) (context.Context, func()) {
	ctx, cancel := context.WithCancel(ctx)
	stop := context.AfterFunc(t.session.ctx, cancel)
	return ctx, func() { stop(); cancel() }
}

// Load needs no snapshot, and so minds no compaction: only this term can write.
func (t *term) Load(ctx context.Context) (map[string][]byte, error) {
	ctx, done := t.during(ctx)
	defer done()
	stored, prefix := map[string][]byte{}, t.session.keys.state(t.bundle)
	for from := prefix; ; {
		page, err := t.session.get(ctx, from, etcd.WithRange(etcd.GetPrefixRangeEnd(prefix)), etcd.WithLimit(pageSize))
		if err = cmp.Or(t.Check(), err); err != nil {
			return nil, err
		}
		for _, pair := range page.Kvs {
			stored[string(pair.Key[len(prefix):])] = append([]byte{}, pair.Value...)
		}
		if !page.More {
			return stored, nil
		}
		from = string(page.Kvs[len(page.Kvs)-1].Key) + "\x00"
	}
}

func (t *term) Store(ctx context.Context, pairs []fleet.Pair) error {
	ctx, done := t.during(ctx)
	defer done()
	t.storing.Lock()
	defer t.storing.Unlock()
	for len(pairs) > 0 {
		n := fitting(pairs)
		if err := t.write(ctx, pairs[:n]); err != nil {
			return err
		}
		pairs = pairs[n:]
	}
	return nil
}

// fitting returns how many of the first pairs go in one transaction, which may name a key only once.
func fitting(pairs []fleet.Pair) int {
	seen, size := map[string]bool{}, 0
	for i, pair := range pairs {
		if size += len(pair.Key) + len(pair.Value); i > 0 && (i == maxOperations || size > maxBytes || seen[pair.Key]) {
			return i
		}
		seen[pair.Key] = true
	}
	return len(pairs)
}

// write is fenced twice: by the owner key against other terms, and by the
// serial key against a try of this term's own that timed out and arrives late.
func (t *term) write(ctx context.Context, pairs []fleet.Pair) error {
	k := t.session.keys
	owner, serial := k.owner(t.bundle), k.serial(t.bundle)
	changes := []etcd.Op{etcd.OpPut(serial, "")}
	for _, pair := range pairs {
		if key := k.state(t.bundle) + pair.Key; pair.Value == nil {
			changes = append(changes, etcd.OpDelete(key))
		} else {
			changes = append(changes, etcd.OpPut(key, string(pair.Value)))
		}
	}
	for t.Check() == nil {
		fences := []etcd.Cmp{createdAt(owner, t.held.created), etcd.Compare(etcd.ModRevision(serial), "=", t.serial)}
		answer, err := t.session.commit(ctx, fences, changes, etcd.OpGet(owner), etcd.OpGet(serial))
		if err != nil {
			return cmp.Or(t.Check(), err)
		}
		if answer.Succeeded {
			t.serial = answer.Header.Revision
			return nil
		}
		if found := answer.Responses[0].GetResponseRange().Kvs; len(found) == 0 || found[0].CreateRevision != t.held.created {
			t.ended.Store(true)
		}
		t.serial = 0
		for _, found := range answer.Responses[1].GetResponseRange().Kvs {
			t.serial = found.ModRevision
		}
	}
	return t.Check()
}
