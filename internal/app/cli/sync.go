package cli

import (
	"cmp"
	"context"
	"fmt"
	"os"

	"github.com/spf13/cobra"

	"github.com/wikisync/wikisync/internal/base/fault"
	"github.com/wikisync/wikisync/internal/service/bundles"
	"github.com/wikisync/wikisync/syncer"
)

// remoteFlags describe a remote on the command line.
type remoteFlags struct {
	syncer.Remote
	create bool
}

func (f *remoteFlags) addTo(command *cobra.Command) {
	command.Flags().StringVar(&f.Branch, "branch", "", "the Git branch (default: the remote's own)")
	command.Flags().StringVar(&f.Subdir, "subdir", "", "the bundle's `FOLDER` inside the Git repository")
	command.Flags().BoolVar(&f.create, "create-remote", false, "first create the remote: a local bare repository, or feishu:new/NAME")
}

func (a *app) syncCommand() *cobra.Command {
	var (
		request syncer.Request
		remote  = remoteFlags{Remote: syncer.Remote{Name: "origin"}}
		all     bool
		set     setFlags
	)
	command := &cobra.Command{
		Use:   "sync [NAME|DIR]",
		Short: "Sync a bundle once",
		Long: "Pull, merge and push once. An ordinary deletion is held, never spread; see wikisync delete.\n" +
			"With --remote the folder is first created and bound. In a Git clone no flags are needed.",
		Example: "  wikisync sync ~/wiki --remote https://example.com/team/wiki.git\n" +
			"  wikisync sync ~/wiki --remote feishu:new/Handbook --create-remote\n" +
			"  wikisync sync -m 'Rework the onboarding pages'",
		Args: cobra.MaximumNArgs(1),
		RunE: func(command *cobra.Command, args []string) error {
			switch {
			case remote.URL == "" && command.Flags().Changed("remote"):
				return usage("give it a URL, or leave it out", "--remote is empty")
			case request.From != "" && request.Adopt == "":
				return usage("add --adopt local|remote, or leave it out", "--from only says which remote --adopt is about")
			case remote.URL == "" && (remote.Branch != "" || remote.Subdir != "" || remote.create):
				return usage("add --remote URL", "--branch, --subdir and --create-remote describe a remote, but none was given")
			case remote.create && request.DryRun:
				return usage("leave one of them out", "--dry-run cannot create a remote")
			case all && (len(args) > 0 || remote.URL != "" || request.Adopt != "" || len(set) > 0):
				return usage("name one bundle instead", "--all cannot be used with a bundle, --remote, --set or --adopt")
			case all:
				return forAll(a, func(picked bundles.Bundle) (syncer.Report, int) {
					report := a.syncOnce(command.Context(), picked, request)
					if !a.json {
						a.printReport(report, request.DryRun)
					}
					a.printFailureOf(report)
					return report, statusOfReport(report)
				})
			}
			var picked bundles.Bundle
			chosen, err := set.read(remote.Remote)
			if err == nil {
				picked, err = a.pickForSync(command.Context(), args, &remote, chosen)
			}
			if err == nil {
				err = a.storeBeforeSync(command.Context(), picked, chosen, &request)
			}
			if err != nil {
				return a.finishReport(bundles.FailedReport(cmp.Or(append(args, a.bundle)...), err), false)
			}
			return a.finishReport(a.syncOnce(command.Context(), picked, request), request.DryRun)
		},
	}
	flags := command.Flags()
	flags.StringVar(&remote.URL, "remote", "", "bind the folder to this `URL`: anything Git takes, feishu:TOKEN, feishu-wiki:SPACE[/NODE], the same with lark, or the link of a Drive folder or a wiki page")
	remote.addTo(command)
	set.addTo(command)
	flags.BoolVar(&all, "all", false, "sync every bundle in the config file")
	flags.BoolVarP(&request.DryRun, "dry-run", "n", false, "only say what would be done")
	flags.BoolVar(&request.PullOnly, "pull-only", false, "change nothing on the remote")
	flags.BoolVar(&request.PushOnly, "push-only", false, "take nothing from the remote")
	flags.StringVar((*string)(&request.Adopt), "adopt", "", "where the sides share no history, let `local|remote` stand")
	flags.StringVar(&request.From, "from", "", "the remote, by `NAME`, that --adopt is about")
	flags.StringVarP(&request.Message, "message", "m", "", "the commit `MESSAGE`")
	return command
}

func (a *app) pickForSync(ctx context.Context, args []string, remote *remoteFlags, chosen []syncer.Setting) (bundles.Bundle, error) {
	named := cmp.Or(args...)
	if remote.URL != "" && cmp.Or(named, a.bundle, os.Getenv("WIKISYNC_BUNDLE")) == "" {
		// The folder to bind is this one, never the active bundle somewhere else.
		named = cmp.Or(boundAbove("."), ".")
	}
	picked, err := a.pick(named, false)
	if err != nil || remote.URL == "" {
		return picked, err
	}
	if !bundles.IsNew(remote.URL) {
		if _, err := bundles.Clean(remote.Remote); err != nil {
			return picked, err
		}
	}
	if err := os.MkdirAll(picked.Path, 0o777); err != nil {
		return picked, fmt.Errorf("create the folder: %w", err)
	}
	bundle := picked.Open()
	defer bundle.Close()
	bound, err := bundle.Remotes(ctx)
	switch {
	case err != nil:
		return picked, err
	case len(bound) > 0 && bundles.IsNew(remote.URL):
		return picked, usage("run wikisync sync without --remote, or wikisync remote add", "%s is already bound to %s", bundle.Dir(), bound[0])
	}
	remote.create = remote.create && len(bound) == 0
	prepared, err := picked.Accept(ctx, remote.Remote, remote.create)
	if err == nil && remote.create {
		// Bound at once: nothing else remembers the token of a folder that has just been made.
		a.log.Info("created the remote", "url", prepared.URL)
		err = bundle.AddRemoteWith(ctx, prepared, chosen)
	}
	picked.Given = []syncer.Remote{prepared}
	return picked, err
}

func (a *app) syncOnce(ctx context.Context, picked bundles.Bundle, request syncer.Request) syncer.Report {
	picked.Progress = a.progress()
	bundle := picked.Open()
	defer bundle.Close()
	defer a.clearProgress()
	report, err := bundle.Sync(ctx, request) // the report holds the error
	if !fault.Is(err, fault.NoBundle) || len(picked.Remotes) > 0 {
		return report
	}
	if outer := boundAbove(picked.Path); outer == "" {
		report.Error.Hint = cmp.Or(bundles.BindHint(picked.Path), report.Error.Hint)
	} else if outer != picked.Path {
		report.Error.Hint = "it lies inside the bundle " + outer + "; name that one"
	}
	return report
}

// printFailureOf names the bundle, for output that is about several.
func (a *app) printFailureOf(report syncer.Report) {
	if report.Error != nil {
		a.printFailure(&syncer.Failure{Message: report.Bundle + ": " + report.Error.Message, Hint: report.Error.Hint})
	}
}
