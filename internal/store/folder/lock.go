package folder

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"time"

	"github.com/gofrs/flock"

	"github.com/wikisync/wikisync/internal/base/bundlepath"
)

// The kernel holds these locks, so they die with their process.
const (
	// bundleLock covers the folder and the ledger. Nobody keeps it while waiting long for a remote.
	bundleLock = "lock"
	// wantedLock is shared by those who wait for bundleLock, so that its holder can tell.
	wantedLock = "lock.wanted"
	// remoteLock and a remote's id name the lock on that remote and its cache. Nobody waits for it with bundleLock held.
	remoteLock = "lock.remote."

	lockPoll       = 10 * time.Millisecond
	noticeableWait = time.Second
	// slowPoll is for a remote that has been busy for noticeableWait, and may be for minutes.
	slowPoll = 100 * time.Millisecond
)

func (f *Folder) lockFile(name string, options ...flock.Option) *flock.Flock {
	return flock.New(filepath.Join(f.dir, bundlepath.StateDir, name), append(options, flock.SetPermissions(0o666))...)
}

// Lock takes the lock on the folder and the ledger. It calls waiting if that takes long.
func (f *Folder) Lock(ctx context.Context, waiting func()) (unlock func(), err error) {
	if err := f.EnsureDir(bundlepath.StateDir); err != nil {
		return nil, err
	}
	lock := f.lockFile(bundleLock)
	locked, err := lock.TryLock()
	if err == nil && !locked {
		defer f.want(ctx)()
		err = awaitLock(ctx, lock, waiting)
	}
	if err != nil {
		return nil, fmt.Errorf("lock %s: %w", f.dir, err)
	}
	if err := f.furnishState(); err != nil {
		_ = lock.Close()
		return nil, err
	}
	return func() { _ = lock.Close() }, nil
}

// TryLockRemote takes the right to use a remote. unlock is nil if another process has it.
func (f *Folder) TryLockRemote(id string) (unlock func(), err error) {
	lock := f.lockFile(remoteLock + id)
	if locked, err := lock.TryLock(); !locked {
		return nil, err
	}
	return func() { _ = lock.Close() }, nil
}

// AwaitRemote returns when TryLockRemote is worth another try, or ctx ends. It works on a closed Folder too.
func (f *Folder) AwaitRemote(ctx context.Context, id string, waiting func()) {
	lock := f.lockFile(remoteLock + id)
	defer lock.Close()
	soon, cancel := context.WithTimeout(ctx, noticeableWait)
	defer cancel()
	if locked, _ := lock.TryLockContext(soon, lockPoll); !locked && soon.Err() != nil && ctx.Err() == nil {
		waiting()
		_, _ = lock.TryLockContext(ctx, slowPoll)
	}
}

func awaitLock(ctx context.Context, lock *flock.Flock, waiting func()) error {
	defer time.AfterFunc(noticeableWait, waiting).Stop()
	_, err := lock.TryLockContext(ctx, lockPoll)
	return err
}

// want shows that the bundle's lock is being waited for. Failing to only makes the wait longer.
func (f *Folder) want(ctx context.Context, options ...flock.Option) (done func()) {
	sign := f.lockFile(wantedLock, options...)
	_, _ = sign.TryRLockContext(ctx, time.Millisecond)
	return func() { _ = sign.Close() }
}

// LockIsWanted reports whether another command is waiting for Lock.
func (f *Folder) LockIsWanted() bool {
	sign := f.lockFile(wantedLock)
	defer sign.Close()
	free, err := sign.TryLock()
	return err == nil && !free
}

// HoldStill waits for a run to let go and keeps the next one waiting. Unlike Lock it creates nothing.
func (f *Folder) HoldStill(ctx context.Context) (release func(), err error) {
	defer f.want(ctx, flock.SetFlag(os.O_RDONLY))()
	lock := f.lockFile(bundleLock, flock.SetFlag(os.O_RDONLY))
	if _, err := lock.TryRLockContext(ctx, lockPoll); err != nil && !errors.Is(err, fs.ErrNotExist) {
		return nil, err
	}
	return func() { _ = lock.Close() }, nil
}
