package lease

import (
	"cmp"
	"maps"
	"slices"
)

// spread returns the node that should own each bundle that has, or can have, one. Bundles without an owner go to the
// nodes with the fewest, the same way on every node. Then, if none was without, movable ones go from fuller nodes to emptier ones.
func spread(nodes map[string]node, owners map[string]owner, movable func(bundle string) bool) map[string]string {
	names := slices.Sorted(maps.Keys(nodes))
	load, takers, to := map[string]int{}, map[string][]string{}, map[string]string{}
	for _, name := range names {
		for _, bundle := range nodes[name].Bundles {
			takers[bundle] = append(takers[bundle], name)
		}
	}
	for bundle, o := range owners {
		to[bundle] = o.Node
		load[o.Node]++
	}
	byLoad := func(a, b string) int { return cmp.Compare(load[a], load[b]) }
	bundles := slices.SortedFunc(maps.Keys(takers), func(a, b string) int {
		return cmp.Or(cmp.Compare(len(takers[a]), len(takers[b])), cmp.Compare(a, b))
	})

	vacant := false
	offered := map[string][]string{}
	for _, bundle := range bundles {
		if o, owned := owners[bundle]; !owned {
			to[bundle], vacant = slices.MinFunc(takers[bundle], byLoad), true
			load[to[bundle]]++
		} else if !o.Command && movable(bundle) {
			offered[o.Node] = append(offered[o.Node], bundle)
		}
	}
	// The fullest node gives first, so that no bundle goes to a node that then has to give one.
	for !vacant && len(offered) > 0 {
		giver := slices.MaxFunc(slices.Sorted(maps.Keys(offered)), byLoad)
		bundle := offered[giver][0]
		if offered[giver] = offered[giver][1:]; len(offered[giver]) == 0 {
			delete(offered, giver)
		}
		if taker := slices.MinFunc(takers[bundle], byLoad); load[giver] > load[taker]+1 {
			to[bundle] = taker
			load[giver]--
			load[taker]++
		}
	}
	return to
}
