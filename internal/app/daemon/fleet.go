package daemon

import (
	"slices"
	"strings"
	"time"

	"github.com/wikisync/wikisync/internal/app/daemon/alert"
	"github.com/wikisync/wikisync/internal/service/lease"
	"github.com/wikisync/wikisync/internal/service/socket"
	"github.com/wikisync/wikisync/syncer"
)

// alarmLeases without a lease raise an alert. A node that was killed waits for one after its restart.
const alarmLeases = 2

// clusterError says why the node holds no lease. It is nil while it holds one, or is in no fleet.
func (s *state) clusterError() (why *syncer.Failure, since time.Time) {
	if s.member == nil {
		return nil, since
	}
	since, problem := s.member.Problem()
	if problem == nil {
		return nil, since
	}
	return syncer.FailureOf(problem), since
}

// checkFleet sends one alert for the node, however many bundles it has.
func (d *daemon) checkFleet() {
	s := d.state.Load()
	switch why, since := s.clusterError(); {
	case why == nil && !d.outSince.IsZero():
		d.alerts.Send(alert.Alert{Type: alert.Recovered, Since: d.outSince})
		d.outSince = time.Time{}
	case why != nil && d.outSince.IsZero() && time.Since(since) >= alarmLeases*s.config.Cluster.Lease.Duration:
		d.alerts.Send(alert.Alert{Type: alert.Failing, Since: since, Error: why})
		d.outSince = since
	}
}

// followSeat asks for a full run whenever a term begins or ends.
func (b *bundle) followSeat() {
	for {
		select {
		case <-b.ctx.Done():
			return
		case <-b.seat.Changed():
		}
		if b.seat.Standing().Active {
			b.log.Info("now active")
		} else {
			b.log.Info("now a standby")
		}
		go func() { _, _ = b.task.Run(b.ctx) }() // its report goes where every run's does
	}
}

// seated makes a run while the bundle cannot be given away, and then tells the fleet whether this node can bridge it.
func (b *bundle) seated(run func() (syncer.Report, error)) (report syncer.Report, err error) {
	if b.seat == nil {
		return run()
	}
	done, synced := b.seat.Run(), false
	defer func() { done(synced, len(report.Waiting) > 0) }()
	// Feishu sends each event to one of an app's connections, so a standby must keep none.
	active := b.seat.Standing().Active
	if b.wasActive && !active {
		_ = b.open.Close()
	}
	defer func() { b.wasActive = active || b.seat.Standing().Active }()

	report, err = run()
	trouble := troubleOf(report)
	synced = err == nil && trouble == nil && len(report.Waiting) == 0
	remotes, unread := b.open.Remotes(b.ctx)
	if unread == nil && len(remotes) > 0 {
		b.bridged.Store(len(remotes) > 1)
	}
	fitness := lease.Fit
	switch {
	case b.ctx.Err() != nil:
		return report, err
	case report.Paused != nil && b.bridged.Load():
		fitness = lease.Paused
	case !b.bridged.Load() || trouble != nil && trouble.Code == string(syncer.KindPaused):
		fitness = lease.Unfit
	case !synced: // a remote's trouble says nothing about this node
		return report, err
	}
	if unmarked := b.seat.Offer(b.settings.Path, fitness); err == nil {
		err = unmarked
	}
	return report, err
}

// addRole leaves a bundle with one remote as it is, since that needs no lease.
func (b *bundle) addRole(health *socket.Health) {
	if b.seat == nil || !b.bridged.Load() {
		return
	}
	standing := b.seat.Standing()
	if health.Role, health.Owner = socket.Standby, standing.Owner; standing.Active {
		health.Role = socket.Active
	}
	if standing.Problem != nil {
		health.Ready, health.ClusterError = false, syncer.FailureOf(standing.Problem)
	}
}

// warnOfSecondBridge tells once of a note that the engine repeats for an hour. A run that failed may have no notes.
func (b *bundle) warnOfSecondBridge(report syncer.Report) {
	i := slices.IndexFunc(report.Notes, func(note string) bool { return strings.HasPrefix(note, "a second bridge") })
	if i >= 0 && !b.warned {
		item := syncer.Attention{Kind: "second-bridge", Message: report.Notes[i], Hint: "see docs/fleet.md"}
		b.log.Warn(item.Message)
		b.daemon.alerts.Send(alert.Alert{Type: alert.Attention, Bundle: report.Bundle, Attention: []syncer.Attention{item}})
	}
	b.warned = i >= 0 || b.warned && troubleOf(report) != nil
}
