package lease

import (
	"context"
	"encoding/json"
	"strconv"
	"strings"

	etcd "go.etcd.io/etcd/client/v3"

	"github.com/wikisync/wikisync/internal/base/fault"
)

// format is the newest layout of keys and values that this release reads.
const format = 1

// keys names what is stored beneath a prefix. No name of a node or a bundle holds a slash.
type keys string

func (k keys) fleet() string              { return string(k) + "fleet/" }
func (k keys) format() string             { return k.fleet() + "format" }
func (k keys) node(name string) string    { return k.fleet() + "nodes/" + name }
func (k keys) owner(bundle string) string { return k.fleet() + "owners/" + bundle }

// guests is the prefix of the commands that are using a bundle's term.
func (k keys) guests(bundle string) string { return k.fleet() + "guests/" + bundle + "/" }

// serial is rewritten by each transaction that changes a bundle's state.
func (k keys) serial(bundle string) string { return string(k) + "state/" + bundle }
func (k keys) state(bundle string) string  { return k.serial(bundle) + "/" }

// node is the value of a node's key.
type node struct {
	// Bundles are those that it can take, in order.
	Bundles []string `json:"bundles"`

	lease   etcd.LeaseID
	written int64
}

// owner is the value of a bundle's owner key.
type owner struct {
	Node   string `json:"node"`
	Folder string `json:"folder"`
	// Command: it is no daemon, and leaves when it is done.
	Command bool `json:"command,omitempty"`

	lease   etcd.LeaseID
	created int64
}

// view is the whole fleet at one revision.
type view struct {
	revision  int64
	formatted bool
	nodes     map[string]node
	owners    map[string]owner
	visited   map[string]bool
}

func (c *client) look(ctx context.Context) (view, error) {
	answer, err := c.get(ctx, c.keys.fleet(), etcd.WithPrefix())
	if err != nil {
		return view{}, err
	}
	v := view{revision: answer.Header.Revision, nodes: map[string]node{}, owners: map[string]owner{}, visited: map[string]bool{}}
	for _, pair := range answer.Kvs { // in order of key, so the format comes first
		switch kind, name, _ := strings.Cut(strings.TrimPrefix(string(pair.Key), c.keys.fleet()), "/"); kind {
		case "format":
			var stored int
			if stored, err = strconv.Atoi(string(pair.Value)); stored > format {
				return view{}, fault.New(fault.NewerFormat, "the fleet in etcd has format %d, and this wikisync reads up to %d", stored, format).WithHint("upgrade wikisync on this node")
			}
			v.formatted = true
		case "nodes":
			n := node{lease: etcd.LeaseID(pair.Lease), written: pair.ModRevision}
			err = json.Unmarshal(pair.Value, &n)
			v.nodes[name] = n
		case "owners":
			o := owner{lease: etcd.LeaseID(pair.Lease), created: pair.CreateRevision}
			err = json.Unmarshal(pair.Value, &o)
			v.owners[name] = o
		case "guests":
			bundle, _, _ := strings.Cut(name, "/")
			v.visited[bundle] = true
		}
		if err != nil {
			return view{}, fault.New(fault.Damaged, "cannot read the key %q in etcd: %w", pair.Key, err).WithHint("remove that key, or set another prefix in [cluster]")
		}
	}
	return v, nil
}

// activeNodes counts the nodes that own a bundle.
func (v view) activeNodes() int {
	active := map[string]bool{}
	for _, o := range v.owners {
		active[o.Node] = true
	}
	return len(active)
}

func encode[Value node | owner](value Value) string {
	text, _ := json.Marshal(value) // strings and a bool
	return string(text)
}

func createdAt(key string, revision int64) etcd.Cmp {
	return etcd.Compare(etcd.CreateRevision(key), "=", revision)
}

// putNew writes a key unless it exists.
func putNew(key, value string, options ...etcd.OpOption) etcd.Op {
	return etcd.OpTxn([]etcd.Cmp{createdAt(key, 0)}, []etcd.Op{etcd.OpPut(key, value, options...)}, nil)
}

func (k keys) stamp() etcd.Op { return putNew(k.format(), strconv.Itoa(format)) }

// claim takes a bundle that has no owner, once no command is left that borrowed the last one's term.
func (k keys) claim(bundle string, as owner, lease etcd.LeaseID) etcd.Op {
	return etcd.OpTxn([]etcd.Cmp{createdAt(k.owner(bundle), 0), createdAt(k.guests(bundle), 0).WithPrefix()},
		[]etcd.Op{etcd.OpPut(k.owner(bundle), encode(as), etcd.WithLease(lease))}, nil)
}

func (k keys) release(bundle string, held owner) etcd.Op {
	return etcd.OpTxn([]etcd.Cmp{createdAt(k.owner(bundle), held.created)}, []etcd.Op{etcd.OpDelete(k.owner(bundle))}, nil)
}
