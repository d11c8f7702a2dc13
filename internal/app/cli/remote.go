package cli

import (
	"context"
	"slices"

	"github.com/spf13/cobra"

	"github.com/wikisync/wikisync/internal/base/bundlepath"
	"github.com/wikisync/wikisync/internal/base/fault"
	"github.com/wikisync/wikisync/internal/format/settings"
	"github.com/wikisync/wikisync/internal/service/bundles"
	"github.com/wikisync/wikisync/syncer"
)

// remoteChange alters a bundle's remotes, given those that it has.
type remoteChange func(ctx context.Context, picked bundles.Bundle, current []syncer.Remote, args []string) error

// listedRemote is a remote with its settings that are not the default.
type listedRemote struct {
	syncer.Remote
	Settings []syncer.Setting `json:"settings,omitempty"`
}

func (a *app) remoteCommand() *cobra.Command {
	command := &cobra.Command{
		Use:     "remote",
		Short:   "List or change a bundle's remotes",
		Example: "  wikisync remote add drive feishu:fldcnXXXXXXXX\n  wikisync remote add wiki https://example.feishu.cn/wiki/wikcnXXXXXXXX\n  wikisync remote set-url origin git@example.com:team/wiki.git",
		Args:    cobra.NoArgs,
		RunE:    a.runRemote(nil),
	}
	var added, moved remoteFlags
	var set setFlags
	var chosen []syncer.Setting
	add := &cobra.Command{
		Use: "add NAME URL", Short: "Sync with one more remote", Args: cobra.ExactArgs(2),
		PreRunE: func(_ *cobra.Command, args []string) (err error) {
			added.Name, added.URL = args[0], args[1]
			chosen, err = set.read(added.Remote)
			return err
		},
		RunE: a.runRemote(func(ctx context.Context, picked bundles.Bundle, current []syncer.Remote, args []string) error {
			if slices.ContainsFunc(current, func(remote syncer.Remote) bool { return remote.Name == args[0] }) {
				return usage("pick another name, or use wikisync remote set-url", "there is already a remote named %s", args[0])
			}
			if err := bundlepath.CheckRemote(args[0]); err != nil { // before a remote is created for it
				return err
			}
			remote, err := picked.Accept(ctx, added.Remote, added.create)
			if err != nil {
				return err
			}
			bundle := picked.Open()
			defer bundle.Close()
			if err = bundle.AddRemoteWith(ctx, remote, forRemote(chosen, remote.Name)); err == nil {
				a.warnOverridden(ctx, picked, chosen)
			}
			return err
		}),
	}
	added.addTo(add)
	set.addTo(add)
	setURL := &cobra.Command{
		Use: "set-url NAME URL", Short: "Point a remote elsewhere, which starts a new ledger for it", Args: cobra.ExactArgs(2),
		Long: "Point a remote elsewhere. The next sync compares content, as a first one does.\n" +
			"A Git remote keeps its branch and subdir unless they are given.",
	}
	setURL.RunE = a.runRemote(func(ctx context.Context, picked bundles.Bundle, current []syncer.Remote, args []string) error {
		moved.Name, moved.URL = args[0], args[1]
		i := slices.IndexFunc(current, func(remote syncer.Remote) bool { return remote.Name == moved.Name })
		if i < 0 { // before a remote is created for it
			return fault.New(fault.NotFound, "there is no remote named %q", moved.Name).WithHint("see wikisync remote list")
		}
		if bundles.KindOf(moved.URL).HasBranches {
			if !setURL.Flags().Changed("branch") {
				moved.Branch = current[i].Branch
			}
			if !setURL.Flags().Changed("subdir") {
				moved.Subdir = current[i].Subdir
			}
		}
		remote, err := picked.Accept(ctx, moved.Remote, moved.create)
		if err != nil {
			return err
		}
		bundle := picked.Open()
		defer bundle.Close()
		return bundle.SetRemote(ctx, remote)
	})
	moved.addTo(setURL)
	remove := &cobra.Command{
		Use: "remove NAME", Aliases: []string{"rm"}, Short: "Stop syncing with a remote; no file goes", Args: cobra.ExactArgs(1),
		RunE: a.runRemote(func(ctx context.Context, picked bundles.Bundle, _ []syncer.Remote, args []string) error {
			bundle := picked.Open()
			defer bundle.Close()
			return bundle.RemoveRemote(ctx, args[0])
		}),
	}
	command.AddCommand(add, setURL, remove, &cobra.Command{Use: "list", Short: "List the remotes", Args: cobra.NoArgs, RunE: a.runRemote(nil)})
	return command
}

// runRemote makes a change, if there is one, and prints the remotes that result.
func (a *app) runRemote(change remoteChange) func(*cobra.Command, []string) error {
	return func(command *cobra.Command, args []string) error {
		ctx := command.Context()
		picked, err := a.pick("", command.Name() == "add")
		if err != nil {
			return err
		}
		bundle := picked.Open()
		remotes, err := bundle.Remotes(ctx)
		if err == nil && len(remotes) == 0 {
			remotes, err = adoptUpstream(ctx, bundle, command.Name(), args)
		}
		if err == nil && change != nil {
			if err = change(ctx, picked, remotes, args); err == nil {
				remotes, err = bundle.Remotes(ctx)
			}
		}
		inForce, _ := picked.InForce(ctx) // damaged settings must not hide the remotes
		listed := []listedRemote{}
		for _, remote := range remotes {
			others := func(setting syncer.Setting) bool { return setting.Remote != remote.Name }
			listed = append(listed, listedRemote{remote, slices.DeleteFunc(bundles.NotDefault(inForce), others)})
		}
		return a.finish(err, struct {
			Remotes []listedRemote `json:"remotes"`
		}{listed}, func() {
			for _, remote := range listed {
				line := remote.Name + "\t" + remote.String()
				for _, setting := range remote.Settings {
					line += "\t" + setting.Key + "=" + settings.Typed(setting.Value)
				}
				a.say("%s", line)
			}
			if len(remotes) == 0 {
				a.say("%s has no remotes; add one with wikisync remote add NAME URL", bundle.Name())
			}
		})
	}
}

// adoptUpstream returns the remote that a clone has by default. Before a change
// it is stored, or adding a second remote would silently take its place.
func adoptUpstream(ctx context.Context, bundle *bundles.Opened, verb string, args []string) ([]syncer.Remote, error) {
	upstream, err := bundles.Upstream(bundle.Dir())
	switch {
	case len(upstream) == 0 || len(args) == 0:
		return upstream, err
	case verb == "add" && args[0] == upstream[0].Name:
		return nil, nil
	}
	return upstream, bundle.AddRemote(ctx, upstream[0])
}
