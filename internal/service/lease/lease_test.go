//go:build unix

package lease

import (
	"fmt"
	"log/slog"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	etcd "go.etcd.io/etcd/client/v3"

	"github.com/wikisync/wikisync/internal/base/bundlepath"
	"github.com/wikisync/wikisync/internal/base/fault"
	"github.com/wikisync/wikisync/internal/base/fleet"
	"github.com/wikisync/wikisync/internal/service/config"
	"github.com/wikisync/wikisync/internal/testkit"
	"github.com/wikisync/wikisync/internal/testkit/etcdtest"
)

// rig is a fleet under a prefix of its own.
type rig struct {
	*testing.T
	etcd *etcdtest.Cluster
	// lease is long, so that no lease runs out unless a test shortens it.
	lease time.Duration
}

type testNode struct {
	*Member
	link  *etcdtest.Link
	dir   string
	seats []*Seat
}

func (r rig) cluster(name string, urls ...string) config.Cluster {
	return config.Cluster{Etcd: urls, Name: name, Lease: config.Duration{Duration: r.lease}, Prefix: "/" + r.Name() + "/"}
}

func (r rig) folder() string {
	dir := r.TempDir()
	testkit.Must(r, os.Mkdir(filepath.Join(dir, bundlepath.StateDir), 0o777))
	return dir
}

func (r rig) join(name string, bundles ...string) *testNode {
	n := &testNode{link: r.etcd.Link(), dir: r.folder()}
	n.Member = Join(r.cluster(name, n.link.URLs...), slog.New(slog.DiscardHandler))
	r.Cleanup(func() { n.Leave(false) })
	for _, bundle := range bundles {
		n.seats = append(n.seats, n.Seat(bundle))
		testkit.Must(r, n.seats[len(n.seats)-1].Offer(n.dir, Fit))
	}
	return n
}

func (r rig) visitor(name, dir string) *Visitor {
	v := &Visitor{Cluster: r.cluster(name, r.etcd.Members[0].URL), Bundle: "a", Dir: dir}
	r.Cleanup(v.Release)
	return v
}

func (r rig) client() *client {
	c, err := dial(r.Context(), r.cluster("", r.etcd.Members[0].URL))
	testkit.Must(r, err)
	r.Cleanup(func() { _ = c.Close() })
	return c
}

func (r rig) term(seat fleet.Seat) (term fleet.Term) {
	r.Helper()
	testkit.Eventually(r, "a term", func() bool {
		term, _ = seat.Term(r.Context())
		return term != nil
	})
	return term
}

// never watches for longer than a node takes to act on a change.
func (r rig) never(what string, holds func() bool) {
	r.Helper()
	if testkit.Poll(r.lease/beats+300*time.Millisecond, holds) {
		r.Fatal(what)
	}
}

func (r rig) refused(seat fleet.Seat, why string) {
	r.Helper()
	if _, err := seat.Term(r.Context()); err == nil || !strings.Contains(err.Error(), why) {
		r.Fatalf("got %v, want %q", err, why)
	}
}

func isActive(seat *Seat) func() bool { return func() bool { return seat.Standing().Active } }

func TestOnEtcd(t *testing.T) {
	cluster := etcdtest.Start(t, 1)
	for name, test := range map[string]func(rig){
		"state": stateGoesToTheNextTermAlone, "giving": aBundleIsGivenAwayOnlyAtRest, "unfit": anUnfitNodeGivesWay, "cut": aNodeThatIsCutOffStopsFirst,
		"names": twoNodesWithOneName, "borrowing": aCommandBorrows, "taking": aCommandTakesAVacantBundle, "format": aNewerFormatIsRefused,
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			test(rig{t, cluster, 5 * time.Second})
		})
	}
}

func stateGoesToTheNextTermAlone(r rig) {
	one := r.join("one", "a", "ab")
	first := r.term(one.seats[0])
	want := map[string][]byte{"": {}, "\x00\xff/": []byte("odd")}
	for i := range pageSize + 1 {
		want[fmt.Sprint(i, strings.Repeat("p", i%2*i*2))] = fmt.Append(nil, i)
	}
	pairs := []fleet.Pair{{Key: "gone", Value: []byte("x")}, {Key: "gone"}, {Key: "0", Value: []byte("outdated")}}
	for key, value := range want {
		pairs = append(pairs, fleet.Pair{Key: key, Value: value})
	}
	testkit.Must(r, first.Store(r.Context(), pairs))
	testkit.Must(r, r.term(one.seats[1]).Store(r.Context(), []fleet.Pair{{Key: "another bundle's", Value: []byte("x")}}))

	// A process that has not noticed the end of its term.
	c := r.client()
	s, err := c.begin(r.Context())
	testkit.Must(r, err)
	unaware := &term{session: s, bundle: "a", held: first.(*term).held}
	one.Leave(true)
	next := r.term(r.join("two", "a").seats[0])
	if first.Check() == nil || next.ID() == first.ID() || unaware.Store(r.Context(), []fleet.Pair{{Key: "late", Value: []byte("x")}}) == nil || unaware.Check() == nil {
		r.Error("the first term goes on")
	}
	if got, err := next.Load(r.Context()); err != nil || !maps.EqualFunc(got, want, slices.Equal) {
		r.Errorf("loaded %d pairs, want %d: %v", len(got), len(want), err)
	}
}

func aBundleIsGivenAwayOnlyAtRest(r rig) {
	one := r.join("one", "a", "b")
	held := r.term(one.seats[0])
	r.term(one.seats[1])
	two := r.join("two", "a", "b")
	given := func() bool { return held.Check() != nil || two.seats[1].Standing().Active }
	one.seats[0].Run()(false, false)
	r.never("given away before a run has succeeded", given)
	one.seats[0].Run()(true, true)
	r.never("given away during a call", given)
	done := one.seats[0].Run()
	loan := &Loan{Seat: one.seats[0]}
	r.term(loan)
	done(true, false)
	r.never("given away during a loan", given)
	loan.Release()
	if taken := r.term(two.seats[0]); held.Check() == nil || taken.Nodes() != 2 || !one.seats[1].Standing().Active {
		r.Errorf("%d nodes are active, and the old term says %v", taken.Nodes(), held.Check())
	}
}

func anUnfitNodeGivesWay(r rig) {
	one := r.join("one", "a")
	r.term(one.seats[0])
	two := r.join("two", "a")
	testkit.Must(r, one.seats[0].Offer(one.dir, Paused))
	r.never("a pause moves the bridge", isActive(two.seats[0]))
	testkit.Must(r, one.seats[0].Offer(one.dir, Unfit))
	r.term(two.seats[0])
	two.seats[0].Close()
	testkit.Must(r, one.seats[0].Offer(one.dir, Fit))
	r.term(one.seats[0])
}

func aNodeThatIsCutOffStopsFirst(r rig) {
	r.lease = 2 * time.Second
	one := r.join("one", "a")
	first := r.term(one.seats[0])
	two := r.join("two", "a")
	one.link.Silence()
	if r.term(two.seats[0]); first.Check() == nil {
		r.Fatal("two nodes are active")
	}
	one.link.Mend()
	two.Leave(true)
	if again := r.term(one.seats[0]); again.ID() == first.ID() || first.Check() == nil {
		r.Error("the old term has come back")
	}
}

func twoNodesWithOneName(r rig) {
	first := r.join("one", "a")
	r.term(first.seats[0])
	second := r.join("one", "a")
	testkit.Eventually(r, "the name is refused", func() bool { return fault.Is(second.seats[0].Standing().Problem, fault.Refused) })
	r.refused(second.seats[0], `another daemon is in the fleet as "one"`)
	first.Leave(true)
	r.term(second.seats[0])
}

func aCommandBorrows(r rig) {
	one := r.join("one", "a")
	lent := r.term(one.seats[0])
	two := r.join("two", "a")
	r.refused(r.visitor("two", two.dir), "the node one is active")
	copied := r.TempDir()
	testkit.Must(r, os.CopyFS(copied, os.DirFS(one.dir)))
	r.refused(r.visitor("one", copied), "in another folder")

	command := r.visitor("one", one.dir)
	borrowed := r.term(command)
	for _, term := range []fleet.Term{lent, borrowed, lent} {
		testkit.Must(r, term.Store(r.Context(), []fleet.Pair{{Key: "k", Value: []byte("v")}}))
	}
	if borrowed.ID() != lent.ID() {
		r.Errorf("borrowed %s, want %s", borrowed.ID(), lent.ID())
	}
	one.Leave(true)
	r.never("a node took the bundle from under a command", isActive(two.seats[0]))
	testkit.Eventually(r, "the command notices", func() bool { return borrowed.Check() != nil })
	command.Release()
	r.term(two.seats[0])
}

func aCommandTakesAVacantBundle(r rig) {
	command := r.visitor("one", r.folder())
	taken := r.term(command)
	two := r.join("two", "a")
	r.never("a node took the bundle from under a command", isActive(two.seats[0]))
	command.Release()
	if r.term(two.seats[0]); taken.Check() == nil {
		r.Error("the command's term goes on")
	}
	silent := r.visitor("two", two.dir)
	silent.Cluster.Etcd = two.link.URLs
	two.link.Silence()
	r.refused(silent, "out of reach")
}

func aNewerFormatIsRefused(r rig) {
	one := r.join("one", "a")
	term, c := r.term(one.seats[0]), r.client()
	_, err := c.commit(r.Context(), nil, []etcd.Op{etcd.OpPut(c.keys.format(), "2")})
	testkit.Must(r, err)
	testkit.Eventually(r, "the node stands down", func() bool { return fault.Is(one.seats[0].Standing().Problem, fault.NewerFormat) })
	if r.refused(r.visitor("one", one.dir), "format 2"); term.Check() == nil {
		r.Error("the term goes on")
	}
}
