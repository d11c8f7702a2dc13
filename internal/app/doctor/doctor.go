// Package doctor finds what would keep bundles from syncing, and says how to mend
// it. It changes no bundle and no remote. docs/commands.md lists the checks.
package doctor

import (
	"cmp"
	"context"
	"os"
	"path/filepath"
	"slices"

	"github.com/sourcegraph/conc/iter"

	"github.com/wikisync/wikisync/internal/base/fault"
	"github.com/wikisync/wikisync/internal/base/fleet"
	"github.com/wikisync/wikisync/internal/service/bundles"
	"github.com/wikisync/wikisync/internal/service/config"
	"github.com/wikisync/wikisync/internal/service/lease"
	"github.com/wikisync/wikisync/internal/service/socket"
)

// parallelBundles bundles are examined, so that silent remotes do not add up their timeouts.
const parallelBundles = 8

// Options are what the command line decides.
type Options struct {
	// ConfigFile must exist if ConfigNamed.
	ConfigFile  string
	ConfigNamed bool
	// Choose returns the bundles to examine.
	Choose func(*config.Config) ([]bundles.Bundle, error)
	// Socket overrides the config file's.
	Socket  string
	Offline bool
}

// examined is one bundle's findings, and what it asks of the machine.
type examined struct {
	checks []Check
	// watched is zero for a bundle that is not watched.
	watched folderSize
}

// Run makes every check. It fails only if it could not go through them.
func Run(ctx context.Context, options Options) (Report, error) {
	c, err := config.Load(options.ConfigFile)
	if _, absent := os.Stat(options.ConfigFile); options.ConfigNamed && os.IsNotExist(absent) {
		err = fault.New(fault.NoBundle, "there is no config file at %s", options.ConfigFile).WithHint("correct the path, or create it with wikisync add NAME DIR")
	}
	if err != nil {
		return summarize([]Check{configCheck.failWith(err)}), nil
	}
	chosen, err := options.Choose(c)
	if err != nil {
		return Report{}, err
	}
	scratch, err := os.MkdirTemp("", "wikisync-doctor-")
	if err != nil {
		return Report{}, fault.New(fault.Other, "cannot make a temporary folder: %w", err).WithHint("set TMPDIR to a writable folder")
	}
	defer os.RemoveAll(scratch)

	daemons := &daemons{ctx: ctx, socket: socket.SocketPath(options.Socket, c.Socket)}
	ofCluster, survey := checkCluster(ctx, c.Cluster, options.Offline)
	results := iter.Mapper[bundles.Bundle, examined]{MaxGoroutines: parallelBundles}.Map(chosen, func(b *bundles.Bundle) examined {
		return examine(ctx, *b, scratch, daemons, survey, options.Offline)
	})
	var watched folderSize
	var ofBundles []Check
	for _, result := range results {
		watched.files, watched.dirs = watched.files+result.watched.files, watched.dirs+result.watched.dirs
		ofBundles = append(ofBundles, result.checks...)
	}
	checks := slices.Concat(checkConfig(c, len(chosen)), checkSocket(daemons, c.Server), []Check{checkWatches(watched)}, ofCluster, ofBundles)
	return summarize(checks), ctx.Err()
}

func examine(ctx context.Context, b bundles.Bundle, scratch string, daemons *daemons, survey *lease.Survey, offline bool) (result examined) {
	checks := checkSettings(b.Settings)
	binding, err := bindingOf(ctx, b)
	ofFolder, size := checkFolder(ctx, b, binding.Bound, err)
	checks = append(append(checks, ofFolder...), checkDisk(b.Path, size.bytes))
	if binding.Bound {
		checks = slices.Concat(checks, []Check{checkRows(ctx, b.Path, scratch)}, checkVersions(ctx, b.Path))
	}
	ofSettings, chosen := checkChosen(ctx, b, binding.Remotes)
	checks = append(checks, ofSettings...)
	for _, remote := range binding.Remotes {
		for _, check := range checkRemote(ctx, b, remote, chosen[remote.Name], scratch, offline) {
			check.Remote = remote.Name
			checks = append(checks, check)
		}
	}
	if len(binding.Remotes) > 1 {
		if first := binding.Remotes[0].Name; b.Cluster != nil && chosen[first].PushOnly {
			checks = append(checks, clusterCheck.failWith(fleet.PushOnlyFirst(first)))
		}
		checks = append(checks, checkOwner(survey, b.Bundle)...)
	}
	result.checks = slices.Concat(checks, checkServed(daemons, b.Bundle))
	for i := range result.checks {
		result.checks[i].Bundle = cmp.Or(b.Name, filepath.Base(b.Path))
	}
	if b.Watches() {
		result.watched = size
	}
	return result
}
