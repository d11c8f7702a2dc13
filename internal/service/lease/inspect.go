package lease

import (
	"context"
	"maps"
	"slices"

	"github.com/sourcegraph/conc/iter"
	etcd "go.etcd.io/etcd/client/v3"

	"github.com/wikisync/wikisync/internal/service/config"
)

// Survey is what etcd says of a fleet.
type Survey struct {
	Nodes []string
	// Owners has each bundle's active node, and Takers how many nodes could be that.
	Owners map[string]string
	Takers map[string]int
	// Silent are the addresses of etcd that did not answer, though another did.
	Silent []string
}

// Inspect changes nothing. Its error is why a daemon could not join.
func Inspect(ctx context.Context, cluster config.Cluster) (Survey, error) {
	ctx, cancel := context.WithTimeout(ctx, 2*visitTimeout)
	defer cancel()
	c, err := dial(ctx, cluster)
	if err != nil {
		return Survey{}, err
	}
	defer c.Close()
	v, err := c.look(ctx)
	if err != nil {
		return Survey{}, err
	}
	// etcd checks the right to write both branches, and this one is not taken.
	if _, err := c.commit(ctx, nil, nil, etcd.OpPut(c.keys.format(), ""), etcd.OpPut(c.keys.serial(""), "")); err != nil {
		return Survey{}, err
	}
	survey := Survey{Nodes: slices.Sorted(maps.Keys(v.nodes)), Owners: map[string]string{}, Takers: map[string]int{}}
	for bundle, held := range v.owners {
		survey.Owners[bundle] = held.Node
	}
	for _, n := range v.nodes {
		for _, bundle := range n.Bundles {
			survey.Takers[bundle]++
		}
	}
	for i, err := range (iter.Mapper[string, error]{MaxGoroutines: len(cluster.Etcd)}).Map(cluster.Etcd, func(address *string) error {
		alone := cluster
		alone.Etcd = []string{*address}
		c, err := dial(ctx, alone)
		if err == nil {
			defer c.Close()
			_, err = c.get(ctx, c.keys.format())
		}
		return err
	}) {
		if err != nil {
			survey.Silent = append(survey.Silent, cluster.Etcd[i])
		}
	}
	return survey, nil
}
