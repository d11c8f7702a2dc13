package doctor

import (
	"context"
	"slices"
	"strings"

	"github.com/wikisync/wikisync/internal/service/config"
	"github.com/wikisync/wikisync/internal/service/lease"
)

// checkCluster returns a survey only if etcd answered.
func checkCluster(ctx context.Context, cluster *config.Cluster, offline bool) ([]Check, *lease.Survey) {
	if cluster == nil {
		return nil, nil
	}
	findings := slices.Concat(checkPrivate("cluster.key", cluster.Key), checkPrivate("cluster.password", cluster.Password))
	if err := lease.CheckSecrets(*cluster); err != nil {
		return append(findings, clusterCheck.failWith(err)), nil
	}
	if offline {
		return append(findings, clusterCheck.unknown("etcd was not contacted")), nil
	}
	survey, err := lease.Inspect(ctx, *cluster)
	if err != nil {
		return append(findings, clusterCheck.failWith(err)), nil
	}
	if len(survey.Silent) > 0 {
		findings = append(findings, clusterCheck.attention("etcd does not answer at %s", strings.Join(survey.Silent, ", ")).next("start that member, or correct etcd in [cluster]"))
	}
	if !slices.Contains(survey.Nodes, cluster.Name) {
		return append(findings, clusterCheck.unknown("etcd answers, and no daemon has joined as %s", cluster.Name)), &survey
	}
	return append(findings, clusterCheck.ok("etcd answers, and the nodes are %s", strings.Join(survey.Nodes, ", "))), &survey
}

// checkOwner is about a bundle with several remotes.
func checkOwner(survey *lease.Survey, b config.Bundle) []Check {
	switch {
	case survey == nil:
		return nil
	case b.Cluster == nil:
		return []Check{clusterCheck.attention("the config file does not list it, so it is in no fleet").next("register it with wikisync add NAME DIR, under the name that the other nodes use")}
	case survey.Owners[b.Name] == "":
		return []Check{clusterCheck.attention("no node is active, so only its first remote syncs").next("start wikisync daemon, and see wikisync status")}
	case survey.Takers[b.Name] < 2:
		return []Check{clusterCheck.attention("%s is active, and no other node could take over", survey.Owners[b.Name]).
			next("start another node, and there give the bundle the name %q and the same remotes", b.Name)}
	}
	return []Check{clusterCheck.ok("%s is active", survey.Owners[b.Name])}
}
