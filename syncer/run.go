package syncer

import (
	"cmp"
	"fmt"
	"sync"
	"time"

	"github.com/wikisync/wikisync/backends"
	"github.com/wikisync/wikisync/internal/base/fault"
	"github.com/wikisync/wikisync/internal/store/folder"
	"github.com/wikisync/wikisync/ledger"
	"github.com/wikisync/wikisync/syncer/internal/binding"
	"github.com/wikisync/wikisync/syncer/internal/brake"
	"github.com/wikisync/wikisync/syncer/internal/handover"
	"github.com/wikisync/wikisync/syncer/internal/history"
	"github.com/wikisync/wikisync/syncer/internal/index"
	"github.com/wikisync/wikisync/syncer/internal/install"
	"github.com/wikisync/wikisync/syncer/internal/journal"
	"github.com/wikisync/wikisync/syncer/internal/local"
	"github.com/wikisync/wikisync/syncer/internal/publish"
	"github.com/wikisync/wikisync/syncer/internal/remote"
	"github.com/wikisync/wikisync/syncer/internal/rescue"
	"github.com/wikisync/wikisync/syncer/internal/session"
	"github.com/wikisync/wikisync/syncer/internal/tombstone"
)

// run is one use of the bundle, from taking its lock to dropping it. It holds the stages.
type run struct {
	*command
	ledger   *ledger.Ledger
	binding  binding.Binding
	settings binding.Settings
	targets  []*target

	journal    *journal.Journal
	tree       *local.Tree
	remotes    *remote.Set
	tombstones *tombstone.Book
	rescues    *rescue.Queue
	indexer    *index.Indexer
	installer  *install.Installer
	history    *history.Book
	brake      *brake.Brake
	fleet      *handover.Stage

	changes journal.ChangeSet
	spares  []backends.Backend
}

// target is one remote during one run.
type target struct {
	Remote
	peer      *session.Peer
	state     *remote.State
	publisher *publish.Publisher

	// outcome is that of the latest pass, and err why it stopped.
	outcome   *journal.Outcome
	err       error
	connected bool
	// stands has the conflicts that the latest pass did not visit.
	stands []session.Conflict
	// halted: a person must act before anything syncs.
	halted bool
	// resting: it gets no pass until there is something to send it.
	resting bool
	// listed: the ledger has the remote as it now is.
	listed bool
	// outdated: the backend itself knows what the latest listing lacks.
	outdated bool
	// refiltered: this run has applied a new filter.
	refiltered    bool
	passes, races int
	// How many of the touched paths and of the rescued edits the passes have covered.
	touchedSeen, rescuesSeen int
}

func newRun(c *command, files *folder.Folder, book *ledger.Ledger, bound binding.Binding, offer handover.Offer) (r *run, err error) {
	r = &run{command: c, ledger: book, binding: bound, journal: journal.New(book, files), changes: journal.ChangeSet{}}
	if r.fleet, err = handover.Begin(c.ctx, offer, book, &r.binding); err != nil {
		return nil, err
	}
	r.tree = local.New(files, book, r.journal, c.bundle.options.Changed)
	r.remotes = &remote.Set{Tree: r.tree}
	r.tombstones = tombstone.New(book, r.tree)
	r.rescues = rescue.New(book, r.journal, r.remotes)
	r.installer = &install.Installer{
		Tree: r.tree, Journal: r.journal, Remotes: r.remotes, Rescues: r.rescues, Tombstones: r.tombstones, Actor: c.bundle.options.Actor, Changes: r.changes,
	}
	indexes := index.Cache{}
	if c.session != nil {
		indexes = c.session.Indexes
	}
	r.indexer = index.New(c.ctx, book, r.journal, r.remotes, r.tombstones, indexes)
	for _, place := range r.fleet.Outdated() {
		c.session.Forget(place.ID())
	}
	used, _ := r.fleet.Remotes()
	var publishers []*publish.Publisher
	for _, place := range used {
		publishers = append(publishers, r.addTarget(Remote(place)).publisher)
	}
	r.fleet.Attach(r.installer, publishers)
	r.history = history.New(c.ctx, book, r.journal, r.remotes)
	r.installer.History = r.history
	r.brake = brake.New(book, r.journal, r.remotes, r.history)
	for _, to := range r.targets {
		to.publisher.History = r.history
	}
	return r, nil
}

func (r *run) addTarget(place Remote) *target {
	id := place.stored().ID()
	to, tables := &target{Remote: place, peer: r.session.Peer(id), outcome: journal.NewOutcome()}, r.ledger.Remote(id)
	to.state = remote.New(r.fleet.Context(id), place.Name, id, tables, r.tree, r.journal)
	to.state.Records = r.tombstones
	to.publisher = &publish.Publisher{
		Remote: to.state, Tables: tables, Remotes: r.remotes, Journal: r.journal, Rescues: r.rescues, Indexer: r.indexer, Memory: to.peer.Refused,
	}
	if r.reach == offline {
		to.publisher.Memory = publish.NewMemory()
	}
	r.targets, r.remotes.All = append(r.targets, to), append(r.remotes.All, to.state)
	return to
}

// lockRemotes takes the remotes that are free. One that another process has counts as left, unless the run is offline.
func (r *run) lockRemotes() error {
	for _, to := range r.targets {
		if r.session != nil {
			if err := to.peer.TryLock(r.tree.Folder, to.state.ID); err != nil {
				return fmt.Errorf("lock remote %s: %w", to.Name, err)
			}
		}
		if !to.peer.IsLocked() && r.reach != offline {
			to.err = remote.ErrLeft
			to.peer.AwaitLock(r.tree.Folder, to.state.ID, r.bundle.sayWaiting)
		}
	}
	return nil
}

// connect opens the backends, which uses no network.
func (r *run) connect() {
	for _, to := range r.targets {
		if to.URL == "" || to.connected {
			continue
		}
		to.connected = true
		spare := sync.OnceValues(func() (backends.Backend, error) {
			backend, _, err := r.bundle.connect(to.Remote)
			if err == nil {
				r.spares = append(r.spares, backend)
			}
			return backend, err
		})
		var connection *remote.Connection
		var err error
		if to.peer.IsLocked() {
			if to.peer.Connection == nil {
				to.peer.Connection, err = remote.Connect(r.bundle.connect(to.Remote))
				if err == nil && !to.state.Settings.PushOnly {
					r.bundle.listen(r.fleet.Context(to.state.ID), to.Name, to.peer.Connection)
				}
			}
			connection = to.peer.Connection
		}
		if err == nil {
			err = to.state.Attach(connection, spare, r.reach == offline || connection == nil)
		}
		to.err = cmp.Or(to.err, err)
		to.state.Patience = remote.Patience{Wanted: r.tree.LockIsWanted, Outlive: r.mayLeave}
		if r.reach != online {
			to.state.Patience.Limit = r.reach
		}
	}
}

// recoverWrites finishes the ledger's account of the last run's writes, and takes up what they displaced.
func (r *run) recoverWrites() error {
	found, err := r.tree.Recover()
	for _, swap := range found.Made {
		if swap.New.IsZero() {
			r.tombstones.NoteRemoved(swap.Path)
		}
		if from := r.remotes.ByID(swap.Remote); from != nil && swap.Agree != nil {
			content, _ := from.ContentForBase(swap.Agree) // no remote is connected yet
			from.SetBase(swap.Path, swap.Agree, content)
		}
	}
	for _, edit := range found.Edits {
		r.rescues.AddDisplaced(edit)
	}
	if found.Untraced {
		r.notes.Add("files that were being replaced when the ledger was lost are saved; see wikisync history " + local.UntracedDir)
	}
	if err != nil {
		return err
	}
	return r.indexer.NoteLostLedger()
}

// finish records and commits what a run did, also when it failed part way with cause.
func (r *run) finish(command string, cause error) error {
	r.journal.AddRun(command, r.changes)
	if !r.repeatsIdleRun() {
		r.history.Finish(len(r.changes) > 0)
	}
	err := r.settings.Damage()
	if err == nil {
		r.history.Prune(time.Now(), r.settings.Bundle().Keep)
		err = r.ledger.Prune(time.Now(), r.settings.Bundle().Keep)
	}
	if err != nil {
		r.notes.Add("saved versions were not pruned: " + err.Error() + "; " + fault.Describe(err).Hint)
	}
	if err = r.journal.Commit(); err == nil {
		err = cmp.Or(r.tree.SweepSlots(), r.fleet.Finish())
	}
	return cmp.Or(err, cause)
}

// end hands what the run did to its command.
func (r *run) end() {
	r.done.AddAll(r.changes)
	for _, to := range r.targets {
		if to.peer.Connection != nil && r.reach != offline {
			r.calls += to.peer.Connection.NewCalls()
		}
	}
	for _, spare := range r.spares {
		_ = spare.Close()
	}
}
