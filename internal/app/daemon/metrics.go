package daemon

import (
	"maps"
	"net/http"
	"os"
	"runtime"
	runtimemetrics "runtime/metrics"
	"slices"
	"time"

	"github.com/wikisync/wikisync/internal/app/daemon/metrics"
	"github.com/wikisync/wikisync/internal/service/socket"
	"github.com/wikisync/wikisync/syncer"
)

func (d *daemon) serveMetrics(w http.ResponseWriter, _ *http.Request) {
	var page metrics.Page
	d.measureBundles(&page)
	page.Gauge("wikisync_subscribers", "Open event streams.").Add(float64(d.hub.Subscribers()))
	page.Gauge("wikisync_config_ok", "Whether the config file on disk is the one in force.").Add(oneIf(d.configError.Load() == nil))
	if state := d.state.Load(); state.member != nil {
		problem, _ := state.clusterError()
		page.Gauge("wikisync_cluster_ok", "Whether the node holds a lease in etcd.").Add(oneIf(problem == nil))
	}
	page.Counter("wikisync_alert_failures_total", "Alert deliveries that failed or were dropped.").Add(float64(d.alerts.Failed()))
	page.Gauge("process_start_time_seconds", "When the daemon started.").Add(seconds(&d.started))
	page.Gauge("go_goroutines", "Goroutines that exist.").Add(float64(runtime.NumGoroutine()))
	heap := []runtimemetrics.Sample{{Name: "/gc/heap/live:bytes"}}
	runtimemetrics.Read(heap)
	page.Gauge("go_gc_heap_live_bytes", "Memory in use at the last garbage collection.").Add(float64(heap[0].Value.Uint64()))
	if open, err := os.ReadDir("/proc/self/fd"); err == nil {
		page.Gauge("process_open_fds", "Open file descriptors.").Add(float64(len(open)))
	}
	w.Header().Set("Content-Type", metrics.ContentType)
	_ = page.Write(w)
}

func (d *daemon) measureBundles(page *metrics.Page) {
	var (
		lastSuccess = page.Gauge("wikisync_last_success_timestamp_seconds", "When a run last succeeded; 0 if none has.")
		ready       = page.Gauge("wikisync_ready", "Whether the bundle has synced recently.")
		failures    = page.Gauge("wikisync_consecutive_failures", "Runs in a row that failed or were paused.")
		paused      = page.Gauge("wikisync_paused", "Whether the bundle is paused, by a person or by the state of its folder.")
		attention   = page.Gauge("wikisync_attention", "Items that need a person.")
		interval    = page.Gauge("wikisync_interval_seconds", "The real time between scheduled runs.")
		watching    = page.Gauge("wikisync_watching", "Whether file events cover the folder.")
		active      = page.Gauge("wikisync_active", "Whether this node of a fleet is the one that bridges the bundle.")
		runs        = page.Counter("wikisync_runs_total", "Runs, by the state that they ended in.")
		moved       = page.Counter("wikisync_files_total", "Files moved.")
		calls       = page.Counter("wikisync_api_calls_total", "Calls to remotes that ration them.")
		hooks       = page.Counter("wikisync_hook_failures_total", "Hooks that failed or timed out.")
		durations   = page.Histogram("wikisync_run_duration_seconds", "How long runs took.")
	)
	for _, b := range d.state.Load().bundles {
		status, totals, name := b.status(), b.health.copyTotals(), b.settings.Name
		lastSuccess.Add(seconds(status.LastSuccess), "bundle", name)
		ready.Add(oneIf(status.Ready), "bundle", name)
		paused.Add(oneIf(slices.ContainsFunc(status.Attention, isPause)), "bundle", name)
		failures.Add(float64(status.Failures), "bundle", name)
		interval.Add(status.IntervalSeconds, "bundle", name)
		watching.Add(oneIf(status.Watching), "bundle", name)
		if status.Role != "" {
			active.Add(oneIf(status.Role == socket.Active), "bundle", name)
		}
		calls.Add(float64(totals.calls), "bundle", name)
		hooks.Add(float64(totals.hookFailures), "bundle", name)
		durations.AddHistogram(totals.durations, "bundle", name)
		open := map[syncer.Kind]int{}
		for _, item := range status.Attention {
			open[item.Kind]++
		}
		addCounts(attention, name, "kind", open, syncer.KindConflict)
		addCounts(runs, name, "state", totals.runs, syncer.StateSynced, syncer.StateAttention, syncer.StateFailed)
		addCounts(moved, name, "action", totals.moved, syncer.ActionPush, syncer.ActionPull)
	}
}

// addCounts gives the usual labels a sample even at zero, so that their first rise shows as one.
func addCounts[Label ~string](family *metrics.Family, bundle, label string, counts map[Label]int, usual ...Label) {
	for _, value := range usual {
		counts[value] += 0
	}
	for _, value := range slices.Sorted(maps.Keys(counts)) {
		family.Add(float64(counts[value]), "bundle", bundle, label, string(value))
	}
}

func oneIf(set bool) float64 {
	if set {
		return 1
	}
	return 0
}

func seconds(moment *time.Time) float64 {
	if moment == nil {
		return 0
	}
	return float64(moment.UnixMilli()) / 1000
}
