package doctor

import (
	"cmp"
	"context"
	"slices"
	"sync"
	"time"

	"github.com/wikisync/wikisync/internal/base/fault"
	"github.com/wikisync/wikisync/internal/service/config"
	"github.com/wikisync/wikisync/internal/service/socket"
)

const daemonTimeout = 10 * time.Second

// daemons asks each socket for its status once.
type daemons struct {
	ctx context.Context
	// socket is the configured one. A bundle may be served at another.
	socket  string
	answers sync.Map
}

func (d *daemons) ask(address string) (socket.Status, error) {
	answer, _ := d.answers.LoadOrStore(address, sync.OnceValues(func() (socket.Status, error) {
		ctx, cancel := context.WithTimeout(d.ctx, daemonTimeout)
		defer cancel()
		return socket.Client{Socket: address}.Status(ctx, "")
	}))
	return answer.(func() (socket.Status, error))()
}

// checkServed gives the daemon's own view, which may differ: it has its own
// user, variables and sandbox. With no daemon there is no finding.
func checkServed(d *daemons, b config.Bundle) (findings []Check) {
	address := cmp.Or(socket.SocketOf(b.Path), d.socket)
	status, err := d.ask(address)
	if err != nil {
		if address == d.socket {
			return nil // checkSocket tells of it
		}
		return []Check{daemonCheck.attention("the daemon that served it is silent: %v", err).next("start it again; if it is another user's, run doctor as that user")}
	}
	i := slices.IndexFunc(status.Bundles, func(served socket.BundleStatus) bool { return config.SameFolder(served.Path, b.Path) })
	switch {
	case i < 0 && b.Name == "":
		return nil
	case i < 0:
		return []Check{daemonCheck.attention("the daemon at %s does not serve it", address).next("start that daemon with this config file, and without naming bundles")}
	}
	served := status.Bundles[i]
	if why := cmp.Or(served.Error, served.LastError); why != nil && (served.Error != nil || served.Failures > 0) {
		findings = append(findings, daemonCheck.fail(fault.Code(why.Code), "its last run failed: %s", why.Message).next("%s", why.Hint))
	}
	if why := served.ClusterError; why != nil {
		findings = append(findings, daemonCheck.fail(fault.Code(why.Code), "it bridges nothing: %s", why.Message).next("%s", why.Hint))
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
