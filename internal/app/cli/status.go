package cli

import (
	"cmp"
	"context"
	"errors"
	"io/fs"
	"path/filepath"
	"time"

	"github.com/spf13/cobra"

	"github.com/wikisync/wikisync/internal/base/bundlepath"
	"github.com/wikisync/wikisync/internal/base/fault"
	"github.com/wikisync/wikisync/internal/service/bundles"
	"github.com/wikisync/wikisync/internal/service/socket"
	"github.com/wikisync/wikisync/syncer"
)

// daemonTimeout bounds what a stuck daemon can cost status.
const daemonTimeout = 3 * time.Second

// bundleStatus is a dry run's report, with what a daemon that serves the bundle knows.
type bundleStatus struct {
	syncer.Report
	*socket.Health
	// Daemon is "running", or "down" for one that was killed or does not answer.
	Daemon      string          `json:"daemon,omitempty"`
	ConfigError *syncer.Failure `json:"config_error,omitempty"`
}

func (a *app) statusCommand() *cobra.Command {
	request := syncer.Request{DryRun: true}
	var all bool
	command := &cobra.Command{
		Use:     "status [NAME|DIR]",
		Short:   "Say what a sync would do, and what needs a person",
		Long:    "Compare the folder with its remotes, and say how a daemon fares with it. Neither side is changed.",
		Example: "  wikisync status\n  wikisync status handbook --offline --json",
		Args:    cobra.MaximumNArgs(1),
		RunE: func(command *cobra.Command, args []string) error {
			if all {
				return forAll(a, func(picked bundles.Bundle) (bundleStatus, int) {
					status := a.statusOfOne(command.Context(), picked, request)
					return status, statusOfReport(status.Report)
				})
			}
			picked, err := a.pick(cmp.Or(args...), false)
			if err != nil {
				return a.finishReport(bundles.FailedReport(cmp.Or(append(args, a.bundle)...), err), true)
			}
			status := a.statusOfOne(command.Context(), picked, request)
			a.printJSON(status)
			return exitError(statusOfReport(status.Report))
		},
	}
	command.Flags().BoolVar(&request.Offline, "offline", false, "skip the network, and go by what was last seen of the remote")
	command.Flags().BoolVar(&all, "all", false, "report on every bundle in the config file")
	return command
}

// statusOfOne prints all but the JSON.
func (a *app) statusOfOne(ctx context.Context, picked bundles.Bundle, request syncer.Request) bundleStatus {
	var status bundleStatus
	if c, err := a.loadConfig(); err == nil {
		// A run under way gets a moment to end. A long one holds the bundle's lock, and is not waited for.
		for deadline := time.Now().Add(daemonTimeout); ; time.Sleep(daemonTimeout / 60) {
			status = bundleStatus{}
			if status.askDaemon(ctx, picked.Path, socket.SocketPath("", c.Socket)); !status.busy() || time.Now().After(deadline) {
				break
			}
		}
	}
	if status.busy() {
		status.Notes = append(status.Notes, "the daemon is in the middle of a run; this is what was known before it")
	} else {
		report := a.syncOnce(ctx, picked, request)
		report.Waiting = status.Waiting
		status.Report = report
	}
	// A remote that answers this command may have been refusing the daemon for hours.
	if health := status.Health; status.Error == nil && health != nil && !health.Ready && health.LastError != nil && len(status.Attention) == 0 {
		failure := *health.LastError
		failure.Message = "the daemon cannot sync it: " + failure.Message
		status.State, status.Error = syncer.StateFailed, &failure
	}
	if health := status.Health; status.Error == nil && health != nil && health.ClusterError != nil {
		failure := *health.ClusterError
		failure.Message = "the daemon cannot bridge it: " + failure.Message
		status.State, status.Error = syncer.StateFailed, &failure
	}
	if status.Daemon == "down" && status.Error == nil && len(status.Attention) == 0 {
		status.State, status.Error = syncer.StateFailed, syncer.FailureOf(fault.New(fault.Other, "nothing keeps it in sync, since its daemon is down").
			WithHint("start wikisync daemon; to do without one, remove %s", bundlepath.ShellWord(filepath.Join(picked.Path, bundlepath.StateDir, "daemon.json"))))
	}
	if !a.json {
		a.printReport(status.Report, true)
		a.printHealth(status)
	}
	a.printFailureOf(status.Report)
	return status
}

func (s *bundleStatus) busy() bool { return s.Health != nil && s.Running }

// askDaemon falls back on the usual socket, since a folder that is missing cannot name its daemon's.
func (s *bundleStatus) askDaemon(ctx context.Context, dir, usual string) {
	posted := socket.SocketOf(dir)
	address := cmp.Or(posted, usual)
	if posted == "" && !exists(address) {
		return
	}
	ctx, cancel := context.WithTimeout(ctx, daemonTimeout)
	defer cancel()
	known, err := socket.Client{Socket: address}.Status(ctx, dir)
	if len(known.Bundles) > 0 {
		s.Report = known.Bundles[0].Report
		s.Daemon, s.Health, s.ConfigError = "running", &known.Bundles[0].Health, known.ConfigError
	} else if err != nil && posted != "" && !errors.Is(err, fs.ErrPermission) {
		s.Daemon = "down"
	}
}

func (a *app) printHealth(status bundleStatus) {
	health := status.Health
	if health == nil {
		if status.Daemon != "" {
			a.sayIn(red, "  daemon: the one that served this bundle was killed or does not answer; start wikisync daemon")
		}
		return
	}
	last, next := "no success yet", "next run in "+max(time.Until(health.NextRun), 0).Round(time.Second).String()
	if health.LastSuccess != nil {
		last = "last success " + time.Since(*health.LastSuccess).Round(time.Second).String() + " ago"
	}
	if health.Running {
		next = "running now"
	}
	a.say("  daemon: %s, %s, every %s", last, next, time.Duration(health.IntervalSeconds*float64(time.Second)).Round(time.Second))
	if why := health.LastError; why != nil && status.Paused == nil {
		a.sayIn(red, "  daemon: not in sync for %s: %s", time.Since(health.FailingSince).Round(time.Second), why.Message)
		a.say("      next: %s", why.Hint)
	} else if len(status.Waiting) > 0 {
		a.sayIn(yellow, "  daemon: %s", socket.WaitingFor(status.Waiting))
	}
	switch {
	case health.Role == socket.Active:
		a.say("  fleet: active, as %s", health.Owner)
	case health.Owner != "":
		a.say("  fleet: standby; %s is active", health.Owner)
	case health.ClusterError != nil:
		a.sayIn(red, "  fleet: standby, without a lease")
	case health.Role == socket.Standby:
		a.sayIn(yellow, "  fleet: standby; no node is active")
	}
	if len(health.Settings) > 0 {
		a.say("  settings: %s", bundles.Describe(health.Settings))
	}
	for _, events := range health.Events {
		if events.Connected {
			a.say("  daemon: connected for the events of remote %s", events.Remote)
		} else {
			a.sayIn(yellow, "  daemon: remote %s is only polled (%s)", events.Remote, events.Problem)
		}
	}
	for _, note := range []string{health.IntervalHint, health.WatchProblem} {
		if note != "" {
			a.sayIn(yellow, "  daemon: %s", note)
		}
	}
	if why := status.ConfigError; why != nil {
		a.sayIn(red, "  daemon: the config file is not in force: %s; %s", why.Message, why.Hint)
	}
}
