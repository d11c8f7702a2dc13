package lease

import (
	"fmt"
	"maps"
	"math/rand/v2"
	"slices"
	"testing"
	"time"

	"github.com/wikisync/wikisync/internal/base/fleet"
)

// settle lets nodes act on the plan one at a time, in any order, and returns how many bundles were given away.
func settle(t *testing.T, random *rand.Rand, nodes map[string]node, owners map[string]owner) (moves int) {
	names := slices.Sorted(maps.Keys(nodes))
	for range 200 {
		actor, settled := names[random.IntN(len(names))], true
		for bundle, to := range spread(nodes, owners, func(string) bool { return true }) {
			switch held, owned := owners[bundle]; {
			case held.Node == to:
				continue
			case !slices.Contains(nodes[to].Bundles, bundle):
				t.Fatalf("%s goes to %s, which lacks it", bundle, to)
			case !owned && to == actor:
				owners[bundle] = owner{Node: actor}
			case held.Node == actor:
				delete(owners, bundle)
				moves++
			}
			settled = false
		}
		if settled {
			return moves
		}
	}
	t.Fatalf("bundles go on moving among %v", nodes)
	return 0
}

func loads(owners map[string]owner) map[string]int {
	load := map[string]int{}
	for _, held := range owners {
		load[held.Node]++
	}
	return load
}

func TestANodeThatJoinsTakesItsShareAndNoMore(t *testing.T) {
	for seed := range uint64(20) {
		random := rand.New(rand.NewPCG(seed, 0))
		var all []string
		for i := range 1 + random.IntN(100) {
			all = append(all, fmt.Sprint("b", i))
		}
		nodes, owners := map[string]node{}, map[string]owner{}
		for n := 1; n <= 5; n++ {
			nodes[fmt.Sprint("n", random.IntN(1000), n)] = node{Bundles: all}
			moves, share := settle(t, random, nodes, owners), len(all)/n
			if most := slices.Max(slices.Collect(maps.Values(loads(owners)))); len(owners) != len(all) || most > (len(all)+n-1)/n || n > 1 && moves != share {
				t.Fatalf("seed %d: %d moves for a share of %d leave %v", seed, moves, share, loads(owners))
			}
		}
	}
}

func TestNodesWithDifferentBundlesComeToRest(t *testing.T) {
	for seed := range uint64(300) {
		random := rand.New(rand.NewPCG(seed, 1))
		nodes, owners := map[string]node{}, map[string]owner{}
		for n := range 4 {
			var some []string
			for i := range 12 {
				if random.IntN(2) == 0 {
					some = append(some, fmt.Sprint("b", i))
				}
			}
			nodes[fmt.Sprint("n", n)] = node{Bundles: some}
			settle(t, random, nodes, owners)
		}
		load := loads(owners)
		for name, n := range nodes {
			for _, bundle := range n.Bundles {
				if held, owned := owners[bundle]; !owned || load[held.Node] > load[name]+1 {
					t.Fatalf("seed %d: %s is with %q and not %s, at %v", seed, bundle, held.Node, name, load)
				}
			}
		}
	}
}

func TestAProofEndsForGoodByEitherClock(t *testing.T) {
	const s = time.Second
	for name, late := range map[string]moment{"the machine slept": {1 * s, 8 * s}, "the clock was set back": {8 * s, -time.Hour}} {
		p := proof{usable: 8 * s}
		if left := p.left(moment{3 * s, 3 * s}); left != 5*s {
			t.Errorf("%v left, want 5s", left)
		}
		if p.renew(moment{7 * s, 7 * s}, late); p.left(moment{7 * s, 7 * s}) != 0 {
			t.Errorf("%s, and a late answer renews the lease", name)
		}
	}
	p := proof{usable: 8 * s}
	if p.renew(moment{2 * s, 2 * s}, moment{7 * s, 7 * s}); p.left(moment{7 * s, 7 * s}) != 3*s {
		t.Error("a renewal does not count from when it was sent")
	}
}

func TestATransactionNamesAKeyOnce(t *testing.T) {
	if n := fitting([]fleet.Pair{{Key: "a"}, {Key: "b"}, {Key: "a"}}); n != 2 {
		t.Errorf("%d pairs fit, want 2", n)
	}
}
