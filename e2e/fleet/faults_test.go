//go:build unix

package fleet_test

import (
	"cmp"
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"sync/atomic"
	"syscall"
	"testing"
	"time"

	"github.com/wikisync/wikisync/internal/service/socket"
	"github.com/wikisync/wikisync/internal/testkit"
	"github.com/wikisync/wikisync/internal/testkit/clitest"
	"github.com/wikisync/wikisync/internal/testkit/drivetest"
	"github.com/wikisync/wikisync/internal/testkit/etcdtest"
)

const shortLease = 2 * time.Second

// world is nodes that bridge Git to Drive in one bundle, and to a Wiki in another.
type world struct {
	t       *testing.T
	random  *rand.Rand
	etcd    *etcdtest.Cluster
	feishu  *drivetest.Server
	witness *witness
	bridges []*bridge
	nodes   []*node
	links   map[*node]*etcdtest.Link
	// joined is when the first bridge had become a node.
	joined    time.Time
	takeovers []time.Duration
}

// fault is what a round does to an active node, or to etcd.
type fault struct {
	name string
	// lasts: it goes on until other nodes have taken over.
	lasts  bool
	strike func(w *world, victim *node) (mend func())
}

func ending(signal syscall.Signal) func(*world, *node) func() {
	return func(_ *world, victim *node) func() {
		victim.signal(signal)
		return victim.start
	}
}

func freezing(_ *world, victim *node) func() {
	victim.signal(syscall.SIGSTOP)
	return func() { victim.signal(syscall.SIGCONT) }
}

func cutting(cut func(*etcdtest.Link), fromFeishu bool) func(*world, *node) func() {
	return func(w *world, victim *node) func() {
		if cut(w.links[victim]); fromFeishu {
			w.witness.with(func() { w.witness.cutOff = victim.name })
		}
		ended := w.lapse(victim)
		return func() {
			ended()
			w.witness.with(func() { w.witness.cutOff = "" })
			w.links[victim].Mend()
		}
	}
}

// lapse tells the witness that nodes can renew no lease from now until ended.
func (w *world) lapse(nodes ...*node) (ended func()) {
	from := time.Now().Add(shortLease)
	return func() {
		for _, n := range nodes {
			w.witness.with(func() { w.witness.lapses = append(w.witness.lapses, lapse{from, time.Now(), n.name}) })
		}
	}
}

var (
	kill    = fault{"kill", true, ending(syscall.SIGKILL)}
	freeze  = fault{"freeze", true, freezing}
	silence = fault{"silence from etcd", true, cutting((*etcdtest.Link).Silence, false)}
	faults  = []fault{
		kill, kill, kill, freeze, freeze, silence, silence,
		{"cut from etcd", true, cutting((*etcdtest.Link).Refuse, false)},
		{"cut from etcd and Feishu", true, cutting((*etcdtest.Link).Refuse, true)},
		{"stop", true, ending(syscall.SIGTERM)},
		{"kill and restart", false, ending(syscall.SIGKILL)},
		{"brief freeze", false, freezing},
		{"brief cut and compaction", false, func(w *world, victim *node) func() {
			w.links[victim].Refuse()
			return func() {
				_ = w.etcd.Leader().Compact() // refused if nothing has changed since the last
				w.links[victim].Mend()
			}
		}},
		{"kill etcd's leader and a node", true, func(w *world, victim *node) func() {
			victim.signal(syscall.SIGKILL)
			leader := w.etcd.Leader()
			leader.Kill()
			return func() { leader.Start(); victim.start() }
		}},
		{"freeze etcd's leader", false, func(w *world, _ *node) func() {
			thaw, until := w.etcd.Leader().Freeze(), time.Now().Add(shortLease)
			return func() { time.Sleep(time.Until(until)); thaw() }
		}},
		{"kill all of etcd", false, func(w *world, _ *node) func() {
			for _, member := range w.etcd.Members {
				member.Kill()
			}
			ended, until := w.lapse(w.nodes...), time.Now().Add(3*shortLease/2)
			return func() {
				time.Sleep(time.Until(until))
				ended()
				for _, member := range w.etcd.Members {
					member.Start()
				}
			}
		}},
	}
)

func TestAKillAFreezeAndACut(t *testing.T) {
	t.Parallel()
	w := newWorld(t, 1, 2, 1)
	for i, fault := range []fault{kill, freeze, silence} {
		w.round(i+1, fault)
	}
	w.finish()
}

// TestManyFaults runs FLEET_ROUNDS rounds. FLEET_SEED picks the faults and the edits, but cannot fix their timing.
// The nodes' logs are kept in the folder FLEET_LOGS.
func TestManyFaults(t *testing.T) {
	if os.Getenv("FLEET_ROUNDS") == "" {
		t.Skip("set FLEET_ROUNDS")
	}
	rounds, err := strconv.Atoi(os.Getenv("FLEET_ROUNDS"))
	testkit.Must(t, err)
	seed, err := strconv.ParseUint(cmp.Or(os.Getenv("FLEET_SEED"), "1"), 10, 64)
	testkit.Must(t, err)
	w := newWorld(t, seed, 3, 3)
	defer func() {
		for _, n := range w.nodes {
			if dir := os.Getenv("FLEET_LOGS"); dir != "" {
				clitest.Write(t, dir, n.name+".log", n.log())
			}
		}
	}()
	var order []int
	for round := 1; round <= rounds; round++ {
		if len(order) == 0 {
			order = w.random.Perm(len(faults))
		}
		w.round(round, faults[order[0]])
		if order = order[1:]; round%10 == 0 {
			w.converge()
		}
	}
	w.finish()
}

// newWorld begins with one bridge, and makes it a fleet as the manual says.
func newWorld(t *testing.T, seed uint64, nodes, members int) *world {
	w := &world{t: t, random: rand.New(rand.NewPCG(seed, 0)), etcd: etcdtest.Start(t, members), links: map[*node]*etcdtest.Link{}}
	w.witness = newWitness(t, w.etcd)
	feishu := drivetest.New(t, drivetest.Options{SkipSeconds: true})
	w.feishu = feishu
	w.bridges = []*bridge{newBridge(t, "drive", driveFolder{feishu}, feishu.Remote()), newBridge(t, "wiki", wikiSpace{feishu.Wiki()}, feishu.Wiki().Remote())}
	for i := range nodes {
		n := newNode(t, fmt.Sprint("node", i+1), feishu.Env()...)
		w.nodes, w.links[n] = append(w.nodes, n), w.etcd.Link()
		parts := []string{"schedule = '@every 1s'\nquiet = '50ms'\npoll_budget = 100000000"}
		for _, b := range w.bridges {
			parts = append(parts, n.bundle(b.name, fmt.Sprintf("feishu_base_url = %q", w.witness.gateway(t, feishu.URL, n.name, b.name)), b.gitURL, b.remote))
		}
		if i == 0 {
			n.configure(parts...)
			n.Run("sync", "--all").Want(0)
			w.joined = time.Now()
		}
		n.configure(append(parts, n.cluster(shortLease, w.links[n].URLs...))...)
		n.start()
		for _, b := range w.bridges {
			testkit.Eventually(t, n.name+" has joined", func() bool { status := n.status(b.name); return status.Owner != "" && status.Ready })
		}
	}
	return w
}

// actives returns the active node of each bundle, once all have one that is not the victim.
func (w *world) actives(victim *node) (active []*node) {
	w.t.Helper()
	testkit.Eventually(w.t, "each bundle has an active node", func() bool {
		active = make([]*node, len(w.bridges))
		for _, n := range w.nodes {
			if n == victim {
				continue
			}
			for i, status := range n.statuses() {
				if len(status.Attention) > 0 {
					w.t.Fatalf("%s on %s needs a person: %+v", status.Bundle, n.name, status.Attention)
				} else if status.Role == socket.Active {
					active[i] = n
				}
			}
		}
		return !slices.Contains(active, nil)
	})
	return active
}

func (w *world) work(mayDelete bool) {
	for _, b := range w.bridges {
		b.work(w.random, mayDelete)
	}
}

// round strikes an active node, if it can just when Feishu has taken one of its writes and not yet answered.
func (w *world) round(number int, fault fault) {
	victim := w.actives(nil)[w.random.IntN(len(w.bridges))]
	var left atomic.Int64
	left.Store(1 + w.random.Int64N(3))
	writing, struck := make(chan struct{}), make(chan struct{})
	w.witness.with(func() {
		w.witness.onWrite = func(node string) {
			if node == victim.name && left.Add(-1) == 0 {
				close(writing)
				select {
				case <-struck:
				case <-w.t.Context().Done():
				}
			}
		}
	})
	w.work(number%4 == 0)
	when := "in a write"
	select {
	case <-writing:
	case <-time.After(1200 * time.Millisecond):
		when = "at rest"
	}
	began := time.Now()
	w.t.Logf("%s round %d: %s, %s %s", began.Format(time.TimeOnly+".000"), number, fault.name, victim.name, when)
	mend := fault.strike(w, victim)
	close(struck)
	if w.work(number%4 == 2); fault.lasts {
		w.actives(victim)
		testkit.Eventually(w.t, "the witness sees the takeover", func() bool {
			took, seen := w.witness.takeover(began, victim.name, len(w.bridges))
			if seen {
				w.takeovers = append(w.takeovers, took)
				w.t.Logf("taken over in %.1f leases", took.Seconds()/shortLease.Seconds())
			}
			return seen
		})
	}
	mend()
}

// converge waits until both remotes and every node hold exactly what people have left.
func (w *world) converge() {
	w.t.Helper()
	var wrong []string
	if !testkit.Poll(90*time.Second, func() bool {
		w.actives(nil)
		wrong = nil
		for _, b := range w.bridges {
			wrong = append(wrong, b.differences("Feishu", b.feishu.pages())...)
			for _, n := range w.nodes {
				wrong = append(wrong, b.differences(n.name, readPages(n.dir(b.name)))...)
			}
		}
		return len(wrong) == 0
	}) {
		w.t.Fatal(strings.Join(wrong, "\n"))
	}
	for _, b := range w.bridges {
		b.git.Run("sync").Want(0)
		if wrong := b.differences("Git", b.git.pages()); len(wrong) > 0 {
			w.t.Fatal(strings.Join(wrong, "\n"))
		}
	}
}

// readPages reads a folder that is changing.
func readPages(dir string) map[string]string {
	files := map[string]string{}
	paths, _ := filepath.Glob(filepath.Join(dir, "*"))
	for _, path := range paths {
		content, _ := os.ReadFile(path)
		files[filepath.Base(path)] = string(content)
	}
	return pagesOf(files)
}

func (w *world) finish() {
	w.converge()
	for _, n := range w.nodes {
		for _, b := range w.bridges {
			testkit.Eventually(w.t, n.name+" is ready", func() bool { return n.status(b.name).Ready })
			n.Run("sync", b.name).Want(0)
		}
		if strings.Contains(n.log(), "needs attention") {
			w.t.Errorf("%s needed a person at some time", n.name)
		}
	}
	w.converge()
	testkit.Eventually(w.t, "only the Wiki's active node is connected for events", func() bool { return w.feishu.Connections() == 1 })
	judged := w.witness.judge(w.t, w.joined)
	if judged == 0 {
		w.t.Error("the witness saw no write")
	}
	for _, b := range w.bridges {
		w.t.Logf("%s: %d marked edits, %d new pages, %d deletions", b.name, b.edited, b.made, len(b.deleted))
	}
	if slices.Sort(w.takeovers); len(w.takeovers) > 0 {
		leases := func(i int) float64 { return w.takeovers[i].Seconds() / shortLease.Seconds() }
		w.t.Logf("etcd %s; %d writes to Feishu; %d takeovers, in %.1f leases at the median and %.1f at worst",
			w.etcd.Leader().Version(), judged, len(w.takeovers), leases(len(w.takeovers)/2), leases(len(w.takeovers)-1))
	}
}
