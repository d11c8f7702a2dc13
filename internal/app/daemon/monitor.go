package daemon

import (
	"fmt"
	"time"

	"github.com/wikisync/wikisync/internal/app/daemon/alert"
	"github.com/wikisync/wikisync/internal/service/bundles"
	"github.com/wikisync/wikisync/internal/service/socket"
	"github.com/wikisync/wikisync/syncer"
)

// saveSlack is how out of date the stored time of the last success may be after a kill.
const saveSlack = 15 * time.Minute

// wallClock leaves out the monotonic reading, which stands still while the machine sleeps.
func wallClock() time.Time { return time.Now().Round(0) }

// done tells everyone concerned how a run went.
func (b *bundle) done(report syncer.Report, took time.Duration) {
	report.Bundle = b.settings.Name
	n := b.health.add(wallClock(), report, took)
	b.health.activity.Ran(wallClock(), report, took)
	b.logRun(report, n, took)
	b.warnOfSecondBridge(report)
	if n.attention != nil {
		event := b.daemon.hub.Publish(socket.Event{Type: socket.Attention, Bundle: report.Bundle, Attention: n.attention})
		if len(n.fresh) > 0 {
			b.onAttention.Send(event)
			b.daemon.alerts.Send(alert.Alert{Type: alert.Attention, Bundle: report.Bundle, Attention: n.fresh})
		}
	}
	if n.recovered {
		b.daemon.alerts.Send(alert.Alert{Type: alert.Recovered, Bundle: report.Bundle, Since: n.since})
	}
	b.saveMemory(saveSlack)
}

// logRun is silent about an idle run, and about trouble that it has reported already.
func (b *bundle) logRun(report syncer.Report, n healthChange, took time.Duration) {
	switch {
	case n.trouble != nil:
		b.log.Warn("not syncing", "error", n.trouble.Message, "next", n.trouble.Hint)
	case len(report.Changes) > 0 && (report.Error != nil || len(report.Waiting) > 0):
		b.log.Info("synced in part", "changes", len(report.Changes), "waiting", report.Waiting, "failed", report.Error != nil)
	case len(report.Changes) > 0 || n.resumed || n.recovered:
		b.log.Info("synced", "changes", len(report.Changes), "took", took.Round(time.Millisecond))
	default:
		b.log.Debug("ran", "state", report.State, "took", took.Round(time.Millisecond))
	}
	if len(n.fresh) > 0 && !stopsAll(n.fresh[0]) {
		first := n.fresh[0]
		b.log.Warn("needs attention", "new", len(n.fresh), "kind", first.Kind, "path", first.Path, "next", first.Hint)
	}
}

// saveMemory stores the times of success and failure, unless those stored are out by no more than slack.
func (b *bundle) saveMemory(slack time.Duration) {
	lastSuccess, failingSince, due := b.health.unsaved(slack)
	if !due {
		return
	}
	memory, err := bundles.Recall(b.settings.Path)
	if memory.LastSuccess, memory.FailingSince = lastSuccess, failingSince; err == nil {
		err = memory.Save()
	}
	if err != nil {
		b.log.Warn("cannot store the time of the last success", "error", err)
	}
}

// checkHealth raises what no finished run would: trouble that has come to last, and a run that never ends.
func (b *bundle) checkHealth() {
	if why, since := b.health.alarm(wallClock(), b.task.Status()); why != nil {
		say := b.log.Error
		if why.Code == codeWaiting {
			say = b.log.Warn
		}
		say("has not synced for a long time", "since", since, "error", why.Message, "next", why.Hint)
		b.daemon.alerts.Send(alert.Alert{Type: alert.Failing, Bundle: b.settings.Name, Since: since, Error: why})
	}
	_, problem := b.folder.Watching()
	if problem != "" && problem != b.health.watchProblem {
		b.log.Warn("cannot watch the folder", "error", problem)
	}
	b.health.watchProblem = problem
}

func (b *bundle) status() socket.BundleStatus {
	task := b.task.Status()
	status := b.health.status(wallClock(), task)
	status.Path = b.settings.Path
	status.Settings, _ = b.chosen.Load().([]syncer.Setting)
	status.Watching, status.WatchProblem = b.folder.Watching()
	status.Events = b.events.list()
	b.addRole(&status.Health)
	if task.Stretched {
		status.IntervalHint = fmt.Sprintf("Feishu is polled every %s to stay within the app's daily budget; raise poll_budget in the config file if the tenant's plan allows",
			task.Interval.Round(time.Second))
	}
	return status
}
