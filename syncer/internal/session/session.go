// Package session is what a Bundle keeps between runs: its connections, their locks, and the calls that a run has left.
package session

import (
	"context"
	"errors"
	"slices"

	"github.com/wikisync/wikisync/internal/base/fault"
	"github.com/wikisync/wikisync/internal/store/folder"
	"github.com/wikisync/wikisync/ledger"
	"github.com/wikisync/wikisync/syncer/internal/index"
	"github.com/wikisync/wikisync/syncer/internal/journal"
	"github.com/wikisync/wikisync/syncer/internal/publish"
	"github.com/wikisync/wikisync/syncer/internal/remote"
)

// Session is what a Bundle keeps between commands. One command has it at a time.
type Session struct {
	turn       chan struct{}    // holds a token while a command has the session
	generation int              // of the ledger after the last run
	peers      map[string]*Peer // by remote id
	Indexes    index.Cache
}

// Peer is what is known of one remote from earlier runs.
type Peer struct {
	Connection *remote.Connection
	Refused    *publish.Memory
	// Outcome is that of the latest pass that was not left.
	Outcome  *journal.Outcome
	Standing Standing
	// Resumable: the ledger has this command's listing, so a further run need not list again.
	Resumable bool
	Backoff   remote.Backoff
	// unlock is set while this process has the remote's lock.
	unlock func()
	// lockWait is set when another process had that lock. It ends when the lock is free.
	lockWait     context.Context
	stopLockWait context.CancelFunc
	// watched is the result of awaited that Options.Answered will hear of.
	watched <-chan struct{}
}

// New returns a session that no command has.
func New() *Session {
	return &Session{turn: make(chan struct{}, 1), peers: map[string]*Peer{}, Indexes: index.Cache{}}
}

// Close waits for the command under way, and disconnects.
func (s *Session) Close() error {
	s.turn <- struct{}{}
	defer s.Release()
	return s.Disconnect()
}

// Peer returns a blank one to a command that has no session.
func (s *Session) Peer(id string) *Peer {
	if s != nil && s.peers[id] != nil {
		return s.peers[id]
	}
	p := &Peer{Refused: publish.NewMemory(), Outcome: journal.NewOutcome()}
	if s != nil {
		s.peers[id] = p
	}
	return p
}

// Acquire waits until no other command has the session. It takes a free one even if ctx has ended.
func (s *Session) Acquire(ctx context.Context) bool {
	select {
	case s.turn <- struct{}{}:
	default:
		select {
		case s.turn <- struct{}{}:
		case <-ctx.Done():
			return false
		}
	}
	return true
}

// Release ends a command.
func (s *Session) Release() {
	s.UnlockIdle()
	<-s.turn
}

// UnlockIdle lets other processes have the remotes with which this one has no call.
func (s *Session) UnlockIdle() {
	for _, p := range s.peers {
		if p.unlock != nil && !p.Connection.HasCall() {
			p.unlock()
			p.unlock = nil
		}
	}
}

// awaited is closed when a remote that a run had to go without can be used again. It is nil for any other.
func (p *Peer) awaited() <-chan struct{} {
	if p.lockWait != nil {
		return p.lockWait.Done()
	}
	return p.Connection.LeftCall()
}

func (p *Peer) endLockWait() {
	if p.lockWait != nil {
		p.stopLockWait()
		p.lockWait = nil
	}
}

// EndCall gives up the call under way.
func (p *Peer) EndCall() {
	if p.Resumable = false; p.Connection != nil {
		p.Connection.Reset()
	}
}

// EndRuns forgets what a command kept from one run to the next. With keepWaiting,
// a remote that is still awaited is not reset, and answered hears when it can be used.
func (s *Session) EndRuns(keepWaiting bool, answered func()) {
	for _, p := range s.peers {
		p.Backoff.InThisCommand = false
		if done := p.awaited(); keepWaiting && done != nil {
			if done != p.watched {
				p.watched = done
				go func() { <-done; answered() }()
			}
			continue
		}
		p.Refused = publish.NewMemory()
		p.endLockWait()
		if p.EndCall(); fault.Is(p.Backoff.Failure, fault.Auth) { // a new connection reads the secret again
			_ = p.disconnect()
		}
	}
}

// LeftCalls returns the calls that go on without their run. Each channel is closed when its call ends.
func (s *Session) LeftCalls() (calls []<-chan struct{}) {
	if s == nil {
		return nil
	}
	for _, p := range s.peers {
		if done := p.Connection.LeftCall(); done != nil {
			calls = append(calls, done)
		}
	}
	return calls
}

// CancelerOfCalls returns a function by which any goroutine can end the calls that are now under way.
func (s *Session) CancelerOfCalls() func() {
	var cancels []func()
	for _, p := range s.peers {
		if p.Connection.HasCall() {
			cancels = append(cancels, p.Connection.Canceler())
		}
	}
	return func() {
		for _, cancel := range cancels {
			cancel()
		}
	}
}

// AwaitAny waits until some awaited remote can be used, and reports whether that was before ctx ended.
func (s *Session) AwaitAny(ctx context.Context) bool {
	waiting, stop := context.WithCancel(ctx)
	defer stop()
	for _, p := range s.peers {
		if done := p.awaited(); done != nil {
			go func() { <-done; stop() }()
		}
	}
	<-waiting.Done()
	return ctx.Err() == nil
}

// CatchUp drops what other processes have made void since the last run.
func (s *Session) CatchUp(book *ledger.Ledger) {
	written := book.Generation() != s.generation
	if written {
		clear(s.Indexes)
	}
	for _, p := range s.peers {
		// Nobody else has synced with a remote that has stayed locked.
		if written && (p.unlock == nil || book.IsNew()) {
			_ = p.disconnect()
		}
		if p.lockWait != nil && p.lockWait.Err() != nil {
			p.endLockWait()
		}
	}
}

// Ran notes the ledger as a run has left it.
func (s *Session) Ran(book *ledger.Ledger) { s.generation = book.Generation() }

// IsLocked reports whether this process has the remote's lock.
func (p *Peer) IsLocked() bool { return p.unlock != nil }

// TryLock takes the remote's lock if it is free.
func (p *Peer) TryLock(files *folder.Folder, id string) (err error) {
	if p.unlock == nil {
		p.unlock, err = files.TryLockRemote(id)
	}
	if p.unlock != nil {
		p.endLockWait()
	}
	return err
}

// AwaitLock starts to wait for a lock that another process has. The wait outlasts the command, for the daemon's sake.
func (p *Peer) AwaitLock(files *folder.Folder, id string, waiting func()) {
	if p.lockWait == nil {
		ctx, stop := context.WithCancel(context.Background())
		p.lockWait, p.stopLockWait = ctx, stop
		go func() { files.AwaitRemote(ctx, id, waiting); stop() }()
	}
}

// CloseAfterCalls closes a run's folder, once the calls that the run has left can no longer be reading from it.
func (s *Session) CloseAfterCalls(files *folder.Folder, earlier []<-chan struct{}) {
	calls := slices.DeleteFunc(s.LeftCalls(), func(done <-chan struct{}) bool { return slices.Contains(earlier, done) })
	if len(calls) == 0 {
		_ = files.Close()
		return
	}
	go func() {
		for _, done := range calls {
			<-done
		}
		_ = files.Close()
	}()
}

// Disconnect closes every connection.
func (s *Session) Disconnect() (err error) {
	for _, p := range s.peers {
		p.endLockWait()
		err = errors.Join(err, p.disconnect())
	}
	return err
}

func (p *Peer) disconnect() (err error) {
	if p.Connection != nil {
		err = p.Connection.Close()
	}
	p.Connection, p.Resumable, p.Standing = nil, false, Standing{}
	return err
}

// Forget ends any call to a remote, and drops all that is known of it.
func (s *Session) Forget(id string) {
	if s != nil && s.peers[id] != nil {
		p := s.peers[id]
		p.endLockWait()
		if _ = p.disconnect(); p.unlock != nil {
			p.unlock()
		}
		delete(s.peers, id)
	}
}
