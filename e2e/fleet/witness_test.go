//go:build unix

package fleet_test

import (
	"context"
	"fmt"
	"io"
	"log"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/wikisync/wikisync/internal/base/wait"
	"github.com/wikisync/wikisync/internal/testkit"
	"github.com/wikisync/wikisync/internal/testkit/etcdtest"
)

// witness sees each node's writes on their way to the emulator, and reads in etcd who owns each bundle.
type witness struct {
	mu       sync.Mutex
	writes   []write
	readings []reading
	// lapses are times in which a node cannot have held a lease.
	lapses []lapse
	// cutOff is the node that cannot reach Feishu.
	cutOff string
	// onWrite runs once a write has taken effect, ahead of its reply.
	onWrite func(node string)
}

type write struct {
	at                    time.Time
	node, bundle, request string
}

type reading struct {
	from, to time.Time
	owners   map[string]string
}

func (r reading) names(w write) bool {
	return strings.Contains(r.owners[w.bundle], fmt.Sprintf(`"node":%q`, w.node))
}

type lapse struct {
	from, to time.Time
	node     string
}

func (w *witness) with(change func()) {
	w.mu.Lock()
	defer w.mu.Unlock()
	change()
}

func newWitness(t *testing.T, etcd *etcdtest.Cluster) *witness {
	w := &witness{}
	ctx, cancel := context.WithCancel(t.Context())
	var readers sync.WaitGroup
	t.Cleanup(func() { cancel(); readers.Wait() })
	for _, member := range etcd.Members {
		readers.Go(func() {
			for wait.For(ctx, time.Duration(len(etcd.Members))*60*time.Millisecond) == nil {
				from := time.Now()
				if owners, err := member.Read(etcdtest.Prefix + "fleet/owners/"); err == nil {
					w.with(func() { w.readings = append(w.readings, reading{from, time.Now(), owners}) })
				}
			}
		})
	}
	return w
}

// isWrite leaves out a query that is posted.
func isWrite(r *http.Request) bool {
	return r.Method != http.MethodGet && !strings.HasSuffix(r.URL.Path, "/batch_query") &&
		slices.ContainsFunc([]string{"drive", "docx", "wiki"}, func(api string) bool { return strings.HasPrefix(r.URL.Path, "/open-apis/"+api+"/") })
}

// gateway returns the address at which one node's bundle reaches the emulator.
func (w *witness) gateway(t *testing.T, emulator, node, bundle string) string {
	target, err := url.Parse(emulator)
	testkit.Must(t, err)
	proxy := httputil.NewSingleHostReverseProxy(target)
	proxy.ErrorLog = log.New(io.Discard, "", 0)
	proxy.ModifyResponse = func(response *http.Response) error {
		var hook func(string)
		if w.with(func() { hook = w.onWrite }); hook != nil && isWrite(response.Request) {
			hook(node)
		}
		return nil
	}
	server := httptest.NewServer(http.HandlerFunc(func(reply http.ResponseWriter, r *http.Request) {
		w.with(func() {
			if w.cutOff == node {
				panic(http.ErrAbortHandler)
			} else if isWrite(r) {
				w.writes = append(w.writes, write{time.Now(), node, bundle, r.Method + " " + r.URL.Path})
			}
		})
		proxy.ServeHTTP(reply, r)
	}))
	t.Cleanup(func() { server.CloseClientConnections(); server.Close() })
	return server.URL
}

// takeover returns how long after a time etcd was first seen to name an owner other than node for each of some bundles.
func (w *witness) takeover(since time.Time, node string, bundles int) (took time.Duration, seen bool) {
	w.mu.Lock()
	defer w.mu.Unlock()
	for _, r := range w.readings {
		if r.from.After(since) && len(r.owners) == bundles && !strings.Contains(fmt.Sprint(r.owners), node) {
			return r.to.Sub(since), true
		}
	}
	return 0, false
}

// judge fails for each write since a time by a node that etcd did not name just before or just after it, or that
// had been out of touch with etcd for a whole lease. It returns how many writes it judged.
func (w *witness) judge(t *testing.T, since time.Time) (judged int) {
	w.mu.Lock()
	defer w.mu.Unlock()
	for _, write := range w.writes {
		if write.at.Before(since) {
			continue
		}
		var before, after reading
		for _, r := range w.readings {
			if r.to.Before(write.at) && r.from.After(before.from) {
				before = r
			} else if r.from.After(write.at) && (after.to.IsZero() || r.to.Before(after.to)) {
				after = r
			}
		}
		lapsed := slices.ContainsFunc(w.lapses, func(l lapse) bool { return l.node == write.node && write.at.After(l.from) && write.at.Before(l.to) })
		if judged++; lapsed || !before.names(write) && !after.names(write) {
			t.Errorf("%s: %s sent %s for %s without a lease; the owners were %v, then %v", write.at.Format(time.StampMilli), write.node, write.request, write.bundle, before.owners, after.owners)
		}
	}
	return judged
}
