package doctor

import (
	"cmp"
	"context"
	"slices"
	"sync"
	"time"

	"github.com/wikisync/wikisync/internal/config"
	"github.com/wikisync/wikisync/internal/fault"
	"github.com/wikisync/wikisync/internal/notify"
)

const (
	daemonCheck subject = "daemon"

	daemonPatience = 10 * time.Second
)

// daemons asks each socket for its status once.
type daemons struct {
	ctx context.Context
	// socket is the configured one. A bundle may be served at another.
	socket  string
	answers sync.Map
}

func newDaemons(ctx context.Context, socket string) *daemons {
	return &daemons{ctx: ctx, socket: socket}
}

func (d *daemons) ask(socket string) (notify.Status, error) {
	answer, _ := d.answers.LoadOrStore(socket, sync.OnceValues(func() (notify.Status, error) {
		ctx, cancel := context.WithTimeout(d.ctx, daemonPatience)
		defer cancel()
		return notify.Client{Socket: socket}.Status(ctx, "")
	}))
	return answer.(func() (notify.Status, error))()
}

// checkServed gives the daemon's own view, which may differ: it has its own
// user, variables and sandbox. With no daemon there is no finding.
func checkServed(d *daemons, b config.Bundle) []Check {
	socket := cmp.Or(notify.SocketOf(b.Path), d.socket)
	status, err := d.ask(socket)
	if err != nil {
		if socket == d.socket {
			return nil // checkSocket tells of it
		}
		return []Check{daemonCheck.attention("the daemon that served it is silent: %v", err).next("start it again; if it is another user's, run doctor as that user")}
	}
	i := slices.IndexFunc(status.Bundles, func(served notify.BundleStatus) bool { return config.SameFolder(served.Path, b.Path) })
	switch {
	case i >= 0:
		return judgeServed(status.Bundles[i])
	case b.Name != "":
		return []Check{daemonCheck.attention("the daemon at %s does not serve it", socket).next("start that daemon with this config file, and without naming bundles")}
	}
	return nil
}

func judgeServed(served notify.BundleStatus) (findings []Check) {
	if why := cmp.Or(served.Error, served.LastError); why != nil && (served.Error != nil || served.Failures > 0) {
		findings = append(findings, daemonCheck.fail(fault.Code(why.Code), "its last run failed: %s", why.Message).next("%s", why.Hint))
	}
	if len(served.Attention) > 0 {
		first := served.Attention[0]
		findings = append(findings, daemonCheck.attention("%s: %s%s", cmp.Or(first.Path, string(first.Kind)), first.Message, others(len(served.Attention))).
			next("%s", cmp.Or(first.Hint, "see wikisync status")))
	}
	if served.WatchProblem != "" {
		findings = append(findings, daemonCheck.attention("%s", served.WatchProblem).next("do that, or set watch = false on this bundle"))
	}
	if served.LastSuccess == nil {
		return orElse(findings, daemonCheck.unknown("its first run has not ended yet"))
	}
	last := served.LastSuccess.Local().Format(time.DateTime)
	if !served.Ready {
		return orElse(findings, daemonCheck.attention("it has not synced since %s", last).next("read the daemon's log; a run may be hanging"))
	}
	return orElse(findings, daemonCheck.ok("last synced at %s", last))
}
