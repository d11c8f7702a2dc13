package main

import (
	"cmp"

	"github.com/spf13/cobra"

	"github.com/wikisync/wikisync/syncer"
)

func (a *app) statusCommand() *cobra.Command {
	request := syncer.Request{Bind: true, DryRun: true}
	var all bool
	command := &cobra.Command{
		Use:     "status [NAME|DIR]",
		Short:   "Say what a sync would do, and what needs a person",
		Long:    "Compare the folder with its remotes. Neither side is changed.",
		Example: "  wikisync status\n  wikisync status handbook --offline --json",
		Args:    cobra.MaximumNArgs(1),
		RunE: func(command *cobra.Command, args []string) error {
			if all {
				return a.syncAll(command.Context(), request)
			}
			picked, err := a.pick(cmp.Or(args...), false)
			if err != nil {
				return a.finishReport(failedReport(cmp.Or(append(args, a.bundle)...), err), true)
			}
			return a.finishReport(a.syncOnce(command.Context(), picked, request), true)
		},
	}
	command.Flags().BoolVar(&request.Offline, "offline", false, "skip the network, and go by what was last seen of the remote")
	command.Flags().BoolVar(&all, "all", false, "report on every bundle in the config file")
	return command
}
