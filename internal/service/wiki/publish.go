package wiki

import (
	"context"
	"slices"
	"strings"
	"time"

	"github.com/wikisync/wikisync/internal/base/bundlepath"
	"github.com/wikisync/wikisync/internal/base/fault"
	"github.com/wikisync/wikisync/internal/base/fleet"
	"github.com/wikisync/wikisync/internal/format/settings"
	"github.com/wikisync/wikisync/internal/service/socket"
	"github.com/wikisync/wikisync/syncer"
)

// publishTimeout bounds the sync after a write, and slowTimeout one with a remote that the daemon is waiting for.
const publishTimeout, slowTimeout = 20 * time.Second, 4 * time.Second

// timePerFile is added to publishTimeout, so that a large move is published too.
const timePerFile = 50 * time.Millisecond

// publish syncs paths, and returns why the files in subject have not reached every remote, or "". note is as in Written.
func (w *Wiki) publish(ctx context.Context, paths, subject []string, message string) (reason, note string) {
	report, reason := w.syncPaths(ctx, paths, message)
	if reason != "" {
		return reason, ""
	}
	if i := slices.IndexFunc(report.Notes, func(note string) bool { return strings.HasPrefix(note, fleet.StandbyNote) }); i >= 0 {
		note = report.Notes[i]
	}
	return w.whyLeft(ctx, report, subject), note
}

// syncPaths runs the sync of a write, and says why if that did not come to its end.
func (w *Wiki) syncPaths(ctx context.Context, paths []string, message string) (report syncer.Report, reason string) {
	limit, served := publishTimeout+time.Duration(len(paths))*timePerFile, socket.Served(ctx, w.Dir())
	if served.LastError != nil && served.Paused == nil {
		return report, withHint(served.LastError.Message, "the daemon keeps trying, and publishes to each remote that works")
	} else if len(served.Waiting) > 0 {
		limit = slowTimeout
	}
	ctx, cancel := context.WithTimeout(ctx, limit)
	defer cancel()
	if remotes, err := w.bundle.Remotes(ctx); err == nil && len(remotes) == 0 {
		return report, "the folder is not bound to a remote; wikisync sync binds it"
	}
	report, err := w.bundle.Sync(ctx, syncer.Request{
		Scoped: true, Paths: paths, Quick: true, Message: strings.ToUpper(message[:1]) + strings.TrimSpace(message[1:]),
	})
	w.Invalidate()
	if err != nil && ctx.Err() != nil {
		if len(report.Waiting) == 0 { // the daemon may have had the remotes all along
			report.Waiting = socket.Served(context.WithoutCancel(ctx), w.Dir()).Waiting
		}
		if len(report.Waiting) > 0 {
			return report, socket.WaitingFor(report.Waiting) + "; the next sync publishes it there"
		}
		return report, "the sync did not finish in time; the next one publishes it"
	}
	if err != nil {
		failure := syncer.FailureOf(err)
		return report, withHint(failure.Message, fault.Unattended(failure.Hint))
	}
	return report, ""
}

// whyLeft says what a finished sync has left unpublished of subject, or returns "".
func (w *Wiki) whyLeft(ctx context.Context, report syncer.Report, subject []string) string {
	if reason := whyUnpublished(report, subject); reason != "" {
		return reason
	}
	return w.ignored(ctx, subject, report.Changes)
}

func withHint(message, hint string) string { return strings.TrimSuffix(message+"; "+hint, "; ") }

// whyUnpublished returns what in a report keeps one of paths from a remote.
func whyUnpublished(report syncer.Report, paths []string) string {
	covers := func(dir string) bool {
		return slices.ContainsFunc(paths, func(path string) bool { return bundlepath.Within(path, dir) })
	}
	for _, item := range report.Attention {
		if item.Remote == "" && item.Path == "" {
			return withHint(item.Message, item.Hint)
		} else if covers(item.Path) {
			return withHint("remote "+item.Remote+": "+strings.TrimPrefix(item.Path+": ", ": ")+item.Message, item.Hint)
		}
	}
	for _, note := range report.Notes {
		if strings.HasPrefix(note, settings.NoRemoteGets) {
			return note
		}
	}
	for _, skip := range report.Skipped {
		if covers(skip.Path) && !strings.Contains(skip.Reason, settings.IsPullOnly) {
			return skip.Path + ": " + skip.Reason
		}
	}
	for _, review := range report.Reviews {
		if slices.ContainsFunc(review.Paths, covers) {
			return "it is " + review.String()
		}
	}
	for _, change := range report.Pending {
		if covers(change.Path) {
			return change.Path + " waits for the next sync with remote " + change.Remote
		}
	}
	return ""
}

// ignored names a path that a sync passed over in silence.
func (w *Wiki) ignored(ctx context.Context, paths []string, synced []syncer.Change) string {
	files, err := w.openFolder(ctx)
	if err != nil {
		return err.Error()
	}
	defer files.Close()
	for _, path := range paths {
		if files.Ignores(path) && !slices.ContainsFunc(synced, func(change syncer.Change) bool { return change.Path == path }) {
			return path + " matches an ignore rule; see .gitignore"
		}
	}
	return ""
}
