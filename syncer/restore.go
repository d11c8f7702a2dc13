package syncer

import (
	"context"
	"errors"

	"github.com/wikisync/wikisync/internal/base/bundlepath"
	"github.com/wikisync/wikisync/syncer/internal/journal"
	"github.com/wikisync/wikisync/syncer/internal/plans"
	"github.com/wikisync/wikisync/syncer/internal/remote"
	"github.com/wikisync/wikisync/syncer/internal/restore"
)

// Restore ends the holds at and beneath paths by bringing the files back; "" is
// the whole bundle. A file that is gone from every side gets its newest saved
// version. The next run publishes the result. It returns the paths restored.
//
// It goes by what was last seen of a remote that fails or is slow to answer,
// and waits for a slow one only if that leaves nothing to restore.
func (b *Bundle) Restore(ctx context.Context, paths []string) (restored []string, err error) {
	if paths, err = checkPaths(paths...); err != nil {
		return nil, err
	}
	return b.mend(ctx, anyFolder, "restore", func(r *run) error { return r.restore(paths) })
}

// mend runs a command that ends holds, and returns the paths that it changed.
func (b *Bundle) mend(ctx context.Context, need need, name string, work func(*run) error) (paths []string, err error) {
	done := journal.ChangeSet{}
	try := func(how reach) error {
		return b.use(ctx, need, how, func(r *run) error {
			defer done.AddAll(r.changes)
			return r.finish(name, work(r))
		})
	}
	err = try(briefly)
	slow := errors.Is(err, remote.ErrLeft)
	if failed := errors.As(err, new(remoteError)); ctx.Err() != nil || !slow && !failed {
		return done.Paths(), err
	}
	b.options.Log.Warn("going by what was last seen of the remote", "error", err)
	err = try(offline)
	needsRemote := errors.Is(err, journal.ErrOffline) || slow && len(done.Paths()) == 0
	if needsRemote {
		if again := try(online); errors.Is(err, journal.ErrOffline) || !errors.As(again, new(remoteError)) {
			err = again
		}
	}
	return done.Paths(), err
}

// RestoreVersion brings back one saved version of path, or the text that the Version of a Revision names.
func (b *Bundle) RestoreVersion(ctx context.Context, path, id string) error {
	found, err := b.find(ctx, ShowRequest{Path: path, Version: id})
	if err != nil {
		return err
	}
	defer found.Spool.Close()
	return b.use(ctx, anyFolder, offline, func(r *run) error {
		return r.finish("restore", r.restorer().Version(ctx, bundlepath.Normal(path), found))
	})
}

func (r *run) restore(roots []string) error {
	if err := r.finishMoves(); err != nil {
		return err
	}
	if len(r.targets) == 0 {
		return r.restorer().Within(roots, nil)
	}
	survey, err := r.surveyHolds()
	if err != nil {
		return err
	}
	return r.restorer().Within(roots, survey.Sides)
}

// surveyHolds is the survey of a command that ends holds.
func (r *run) surveyHolds() (plans.Survey, error) {
	survey, err := r.surveyFor(Request{})
	if err == nil {
		err = restore.KeepSeen(r.ctx, survey.Sides)
	}
	return survey, err
}

func (r *run) restorer() *restore.Stage { return restore.New(r.installer, r.indexer) }
