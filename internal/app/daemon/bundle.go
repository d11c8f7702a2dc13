package daemon

import (
	"cmp"
	"context"
	"log/slog"
	"path/filepath"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/wikisync/wikisync/internal/app/daemon/exechook"
	"github.com/wikisync/wikisync/internal/base/timetable"
	"github.com/wikisync/wikisync/internal/service/bundles"
	"github.com/wikisync/wikisync/internal/service/config"
	"github.com/wikisync/wikisync/internal/service/lease"
	"github.com/wikisync/wikisync/internal/service/socket"
	"github.com/wikisync/wikisync/internal/store/watch"
	"github.com/wikisync/wikisync/scheduler"
	"github.com/wikisync/wikisync/syncer"
)

const (
	defaultFullScan    = 10 * time.Minute
	defaultRunTimeout  = 15 * time.Minute
	defaultHookTimeout = time.Minute
	// longestPoll is the most time between looks at a folder that sends no events.
	longestPoll = 5 * time.Second
	// By default a bundle is stale after staleIntervals of its schedule, within these bounds.
	staleIntervals = 5
	minStaleAfter  = 5 * time.Second
	maxStaleAfter  = 15 * time.Minute
)

// bundle joins the parts that serve one configured folder.
type bundle struct {
	daemon   *daemon
	settings config.Bundle
	log      *slog.Logger
	// ctx ends when the bundle stops.
	ctx     context.Context
	cancel  context.CancelFunc
	workers sync.WaitGroup
	// wired is closed once every field is set.
	wired chan struct{}

	task   *scheduler.Task
	folder *watch.Folder
	open   *bundles.Opened // only runs use it, one at a time
	edits  edits
	health *health
	events listening
	// seat is nil outside a fleet. bridged: the folder had several remotes when last seen.
	seat    *lease.Seat
	bridged atomic.Bool
	// chosen holds the settings that are not the default, so that a status needs no disk.
	chosen                atomic.Value
	onChange, onAttention *exechook.Hook
	// servedBefore: consumers may hold content from before this bundle started.
	servedBefore bool
	// Only runs use these.
	addressWritten, wasActive, warned bool
	stopLedgerWatch                   func()
}

// startBundle takes over the health of previous, if that served the same folder.
func (d *daemon) startBundle(ctx context.Context, settings config.Bundle, previous *bundle, seat *lease.Seat) (*bundle, error) {
	zone, err := settings.Zone()
	if err != nil {
		return nil, err
	}
	table, err := timetable.Parse(settings.Schedule, zone)
	if err != nil {
		return nil, err
	}
	interval := table.Interval(time.Now())
	fullScan, runTimeout := cmp.Or(settings.FullScan.Duration, defaultFullScan), cmp.Or(settings.RunTimeout.Duration, defaultRunTimeout)

	b := &bundle{daemon: d, settings: settings, seat: seat, log: d.Log.With("bundle", settings.Name), wired: make(chan struct{}), stopLedgerWatch: func() {}}
	b.ctx, b.cancel = context.WithCancel(ctx)
	if previous != nil && previous.settings.Path == settings.Path {
		b.health = previous.health
		b.bridged.Store(previous.bridged.Load())
	} else {
		b.health = newHealth(settings)
	}
	b.health.setLimits(cmp.Or(settings.StaleAfter.Duration, min(max(staleIntervals*interval, minStaleAfter), maxStaleAfter)), runTimeout)
	b.servedBefore = b.health.hasSynced()
	b.onChange, b.onAttention = b.newHook(settings.OnChange), b.newHook(settings.OnAttention)
	toSync := b.toOpen(b.wrote)
	toSync.Answered = func() { b.task.Wake() }
	if settings.Listens() {
		toSync.Announced, toSync.Listening = func() { b.task.Wake() }, b.events.note
	}
	if seat != nil {
		toSync.Seat = seat
	}
	b.open = toSync.Open()
	b.folder = d.watcher.Folder(watch.Options{
		Dir: settings.Path, Events: settings.Watches(), Poll: min(interval, longestPoll, fullScan), FullScan: fullScan,
		Began: b.began, Changed: b.changed,
	})
	b.task, err = d.pool.Start(b.ctx, scheduler.Job{
		Sync: b.sync, Done: b.done, MinInterval: b.open.PollInterval,
		Schedule: settings.Schedule, Zone: zone, Quiet: settings.Quiet.Duration, FullScan: fullScan, Deadline: runTimeout,
		Watched: func() bool { watching, _ := b.folder.Watching(); return watching },
	})
	if err != nil {
		b.cancel()
		return nil, err
	}
	close(b.wired)
	if seat != nil {
		b.workers.Go(b.followSeat)
	}
	b.workers.Go(func() { b.folder.Run(b.ctx) })
	b.workers.Go(func() { b.onChange.Run(b.ctx, b.health.hookFailed) })
	b.workers.Go(func() { b.onAttention.Run(b.ctx, b.health.hookFailed) })
	return b, nil
}

func (b *bundle) toOpen(changed func(paths []string)) bundles.Bundle {
	toOpen := bundles.Bundle{Bundle: b.settings, Log: b.log, Actor: b.daemon.Actor, Changed: changed}
	if b.seat != nil {
		toOpen.Seat = &lease.Loan{Seat: b.seat}
	}
	return toOpen
}

func (b *bundle) newHook(args []string) *exechook.Hook {
	dir := filepath.Dir(b.daemon.ConfigFile)
	return exechook.New(exechook.Command{
		Args: args, Dir: dir, Env: []string{"WIKISYNC_BUNDLE=" + b.settings.Path, "WIKISYNC_SOCKET=" + b.daemon.server.Socket},
		Timeout: cmp.Or(b.settings.HookTimeout.Duration, defaultHookTimeout), Slots: b.daemon.hookSlots, Log: b.log,
	})
}

func (b *bundle) stop() {
	b.cancel()
	b.task.Wait()
	socket.RemoveAddress(b.settings.Path, b.daemon.server.Socket)
	b.workers.Wait()
	_ = b.open.Close()
	b.saveMemory(0)
}

// sync is one run, between two looks at the folder: the first so that no change
// goes unreported, the second so that the run's own are reported before it ends.
func (b *bundle) sync(ctx context.Context, request syncer.Request) (syncer.Report, error) {
	<-b.wired
	b.stopLedgerWatch()
	b.writeAddress()
	b.folder.Flush(ctx)
	b.health.noticeResume(func() bool {
		paused, err := b.open.Paused(ctx)
		return paused == nil && err == nil
	})
	b.health.recall(func() []syncer.Attention {
		var known syncer.Report // a failure here is left for the run to report
		_ = b.use(func(engine *syncer.Bundle) (err error) {
			known, err = engine.Sync(ctx, syncer.Request{Offline: true, Scoped: true})
			return err
		})
		return slices.DeleteFunc(known.Attention, isPause) // the run tells of that, for as long as it lasts
	})
	request = b.edits.begin(request)
	defer func() {
		b.folder.Flush(b.ctx)
		b.publishLater(b.edits.end())
	}()
	report, err := b.seated(func() (syncer.Report, error) { return b.syncOrPause(ctx, request) })
	inForce, _ := b.open.Settings(b.ctx) // the run has met any fault
	b.chosen.Store(bundles.NotDefault(inForce))
	if err == nil && len(report.Attention) > 0 && b.settings.Watches() {
		b.stopLedgerWatch = b.wakeOnLedgerWrite()
	}
	// What it pushed may have sent no event.
	for _, change := range report.Changes {
		b.folder.Suspect([]string{change.Path})
	}
	b.writeAddress()
	return report, err
}

// syncOrPause keeps the remotes connected between runs, and pauses where a command would fail.
func (b *bundle) syncOrPause(ctx context.Context, request syncer.Request) (syncer.Report, error) {
	stayConnected := false
	defer func() {
		if !stayConnected { // also after a panic
			_ = b.open.Close()
		}
	}()
	report, err := b.open.Sync(ctx, request)
	// A pause is rechecked every few seconds, so a remote's refusal is not one: that would use up a quota.
	// It disconnects, since open files would keep a disk from being unmounted.
	if bundles.IsFolderProblem(err) {
		why := syncer.FailureOf(err)
		report.State, report.Error = syncer.StateAttention, nil
		report.Attention = append(report.Attention, syncer.Attention{Kind: syncer.KindPaused, Message: why.Message, Hint: why.Hint})
		return report, nil
	}
	stayConnected = true
	return report, err
}

// writeAddress lets commands find this daemon. What they changed until now, they could not tell it.
func (b *bundle) writeAddress() {
	if b.ctx.Err() != nil || socket.SocketOf(b.settings.Path) != "" && b.addressWritten {
		return
	}
	if b.addressWritten = socket.WriteAddress(b.settings.Path, b.daemon.server.Socket) == nil; b.addressWritten && !b.settings.Watches() {
		b.folder.Suspect(nil)
	}
}
