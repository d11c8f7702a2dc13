// Package daemon keeps many bundles in sync unattended, and tells consumers,
// monitors and people what happens. docs/daemon.md is its manual.
package daemon

import (
	"context"
	"crypto/rand"
	"log/slog"
	"net"
	"os"
	"sync"
	"sync/atomic"
	"time"

	systemd "github.com/coreos/go-systemd/v22/daemon"

	"github.com/wikisync/wikisync/internal/app/daemon/alert"
	"github.com/wikisync/wikisync/internal/service/config"
	"github.com/wikisync/wikisync/internal/service/lease"
	"github.com/wikisync/wikisync/internal/service/socket"
	"github.com/wikisync/wikisync/internal/store/watch"
	"github.com/wikisync/wikisync/scheduler"
	"github.com/wikisync/wikisync/syncer"
)

const (
	// checkInterval is how often the config file is looked at, and each bundle's health.
	checkInterval = time.Second
	// sleepGap between two checks means that the machine slept, or its clock was set forward.
	sleepGap = time.Minute
	// stopTimeout bounds a stop. A run that outlasts it is abandoned, which is as safe as a kill.
	stopTimeout = 8 * time.Second
	// startTimeout is how long requests wait for the first look at the folders.
	startTimeout = 3 * time.Second
	maxHooks     = 32
)

// Options are what the command line decides.
type Options struct {
	ConfigFile string
	// Parse turns the file's content, nil if there is no file, into the config to run with.
	Parse func(content []byte) (*config.Config, error)
	// Reload asks for the config file to be read at once.
	Reload <-chan os.Signal
	Actor  string
	Log    *slog.Logger
}

// daemon is what all bundles and requests share.
type daemon struct {
	Options
	// server is as it was at the start: its socket, address and workers cannot be reloaded.
	server    config.Server
	started   time.Time
	hub       *socket.Hub
	pool      *scheduler.Scheduler
	watcher   *watch.Watcher
	alerts    *alert.Sender
	hookSlots chan struct{}
	// tcpAddress is nil if there is no TCP listener.
	tcpAddress *net.TCPAddr
	// madeToken opens the status page where the config names no token. It is never written anywhere.
	madeToken string

	state       atomic.Pointer[state]
	configError atomic.Pointer[syncer.Failure]
	// configContent is what the file held when last read. Only the main loop uses it.
	configContent []byte
	// outSince is when the node lost its lease, once an alert has said so. Only the main loop uses it.
	outSince time.Time
}

// state is one config in force. A reload replaces it whole.
type state struct {
	config               *config.Config
	token, webhookSecret string
	bundles              []*bundle
	byName               map[string]*bundle
	// member is nil outside a fleet.
	member *lease.Member
}

// Run serves until ctx ends.
func Run(ctx context.Context, options Options) error {
	d := &daemon{Options: options, started: time.Now(), hub: socket.NewHub(), hookSlots: make(chan struct{}, maxHooks), madeToken: rand.Text()}
	content, err := config.Read(d.ConfigFile)
	if err != nil {
		return err
	}
	first, err := d.prepare(content)
	if err != nil {
		return err
	}
	d.server, d.configContent = first.config.Server, content
	endpoints, err := d.listen(ctx)
	if err != nil {
		for _, e := range endpoints {
			_ = e.listener.Close()
		}
		return err
	}
	d.pool, d.watcher = scheduler.New(d.server.Workers), watch.New()
	d.alerts = alert.NewSender(func() config.Alert { return d.state.Load().config.Alert }, d.Log)
	d.state.Store(&state{config: first.config})
	go d.alerts.Run(ctx)
	d.apply(ctx, first)
	awaitAll(first.bundles, startTimeout, func(b *bundle) { b.folder.Flush(ctx) })
	for _, e := range endpoints {
		e.serve(e.listener)
	}
	d.Log.Info("started", "bundles", len(first.bundles), "socket", d.server.Socket, "listen", d.server.Listen)
	tellSystemd(systemd.SdNotifyReady)

	d.loop(ctx, endpoints)

	tellSystemd(systemd.SdNotifyStopping)
	// First, so that the bundles need not end their watches one by one.
	d.watcher.Close()
	last := d.state.Load()
	idle := awaitAll(last.bundles, stopTimeout, (*bundle).stop)
	if !idle {
		d.Log.Warn("a run did not stop in time; the next start finishes its work")
	}
	if last.member != nil {
		last.member.Leave(idle)
	}
	for _, e := range endpoints {
		_ = e.server.Close()
		e.serving.Wait()
	}
	d.Log.Info("stopped")
	return nil
}

func (d *daemon) loop(ctx context.Context, endpoints []*endpoint) {
	period := checkInterval
	watchdog, _ := systemd.SdWatchdogEnabled(false)
	if watchdog > 0 {
		period = min(checkInterval, watchdog/2)
	}
	tick := time.NewTicker(period)
	defer tick.Stop()
	for now := wallClock(); ; {
		select {
		case <-ctx.Done():
			return
		case <-d.Reload:
			d.reload(ctx, true)
		case <-tick.C:
			d.reload(ctx, false)
		}
		for _, e := range endpoints {
			e.reopen()
		}
		slept := wallClock().Sub(now) > sleepGap
		now = wallClock()
		for _, b := range d.state.Load().bundles {
			if slept {
				b.health.noteWake(now)
			}
			b.checkHealth()
		}
		d.checkFleet()
		// Sent after the round above, so that a deadlock in any bundle silences it.
		if watchdog > 0 {
			tellSystemd(systemd.SdNotifyWatchdog)
		}
	}
}

func tellSystemd(state string) { _, _ = systemd.SdNotify(false, state) }

// awaitAll does work for all bundles at once, and reports whether it ended within limit.
func awaitAll(bundles []*bundle, limit time.Duration, work func(*bundle)) bool {
	var workers sync.WaitGroup
	for _, b := range bundles {
		workers.Go(func() { work(b) })
	}
	done := make(chan struct{})
	go func() {
		workers.Wait()
		close(done)
	}()
	select {
	case <-done:
		return true
	case <-time.After(limit):
		return false
	}
}
