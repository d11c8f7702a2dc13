package cli

import (
	"cmp"
	"context"
	"net/http"
	"net/url"
	"os"
	"slices"
	"time"

	"github.com/spf13/cobra"

	"github.com/wikisync/wikisync/internal/app/daemon/statuspage"
	"github.com/wikisync/wikisync/internal/base/fault"
	"github.com/wikisync/wikisync/internal/service/socket"
)

// uiTimeout bounds the wait for a daemon that is stuck.
const uiTimeout = 30 * time.Second

func (a *app) uiCommand() *cobra.Command {
	var address string
	command := &cobra.Command{
		Use:   "ui [NAME|DIR]",
		Short: "Print a link to the daemon's status page",
		Long: "Print a link that opens the status page, signed in, at the list of bundles or at the one named.\n" +
			"The link works for ten minutes, for anyone who has it. The daemon needs a TCP listener.",
		Example: "  wikisync daemon --listen 127.0.0.1:7878 &\n  wikisync ui",
		Args:    cobra.MaximumNArgs(1),
		RunE: func(command *cobra.Command, args []string) error {
			ctx, cancel := context.WithTimeout(command.Context(), uiTimeout)
			defer cancel()
			link, err := a.findPage(ctx, address, cmp.Or(append(args, a.bundle)...))
			if fault.Is(err, fault.Unreachable) {
				return fault.New(fault.Unreachable, "%w", err).
					WithHint("start it with wikisync daemon --listen 127.0.0.1:7878; if it is running, name its socket with --socket")
			}
			return a.finish(err, link, func() {
				a.say("%s", link.URL)
				if isTerminal(os.Stdout) {
					a.sayIn(faint, "Open it before %s. Until then, anyone who has it can read and change your wikis.", link.Expires.Local().Format(time.TimeOnly))
				}
			})
		},
	}
	command.Flags().StringVar(&address, "socket", "", socketHelp)
	return command
}

func (a *app) findPage(ctx context.Context, address, word string) (link statuspage.Link, err error) {
	client, bundle, err := a.findDaemon(ctx, address, word)
	if err != nil {
		return link, err
	}
	if err := checkServed(ctx, client, bundle); err != nil {
		return link, err
	}
	err = client.Ask(ctx, http.MethodPost, statuspage.LinkRoute, &link)
	owners := socket.Client{Socket: client.Socket + statuspage.OwnerSuffix}
	if fault.Is(err, fault.Refused) && owners.Ask(ctx, http.MethodPost, statuspage.LinkRoute, &link) == nil {
		err = nil
	}
	if bundle != "" {
		link.URL += "&bundle=" + url.QueryEscape(bundle)
	}
	return link, err
}

// checkServed refuses a bundle that the daemon does not have. "" is all of them.
func checkServed(ctx context.Context, client socket.Client, bundle string) error {
	if bundle == "" {
		return nil
	}
	status, err := client.Status(ctx, "")
	if err != nil || slices.ContainsFunc(status.Bundles, func(b socket.BundleStatus) bool { return b.Bundle == bundle }) {
		return err
	}
	return fault.New(fault.NotFound, "the daemon has no bundle named %q", bundle).WithHint("see wikisync dirs, or run wikisync ui for all of them")
}
