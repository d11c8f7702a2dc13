// Package remote is a remote's side of a run: what the remote has, what it last
// had in common with the folder (the base), and the calls that find out. It owns
// that remote's Head, Agreed, Open, Unseen, Bases and Sides tables.
package remote

import (
	"context"
	"iter"
	"strings"

	"github.com/wikisync/wikisync/backends"
	"github.com/wikisync/wikisync/internal/base/bundlepath"
	"github.com/wikisync/wikisync/internal/base/digest"
	"github.com/wikisync/wikisync/internal/base/documents"
	"github.com/wikisync/wikisync/internal/base/stream"
	"github.com/wikisync/wikisync/internal/format/okf"
	"github.com/wikisync/wikisync/internal/format/settings"
	"github.com/wikisync/wikisync/internal/store/rows"
	"github.com/wikisync/wikisync/ledger"
	"github.com/wikisync/wikisync/syncer/internal/decide"
	"github.com/wikisync/wikisync/syncer/internal/journal"
	"github.com/wikisync/wikisync/syncer/internal/local"
)

const (
	// maxStoredSize is the largest content that the ledger keeps.
	maxStoredSize = stream.MaxText
	// indexRowBytes is what a commit holds for an index: they come last, each in a ledger page of its own.
	indexRowBytes = 48 << 10
)

// State is one remote during one run. A path is pending while the remote's side
// of it may differ from its base; every run looks at the pending paths.
type State struct {
	Name, ID string
	// Offline: this run makes no call.
	Offline bool
	// Joining: no pass with this remote had gone through to its end when the current one began.
	Joining bool
	// RequestMerged: this run has found that a proposal's review is over.
	RequestMerged bool
	// IsClone: the folder is a working copy of this remote.
	IsClone bool
	// Connection is nil if the remote could not be opened, or another run has it.
	Connection *Connection
	Can        backends.Capabilities
	Settings   settings.Remote
	Patience   Patience
	Records    Records

	// spare opens a second backend, for questions about the folder while the connection is busy or another run's.
	spare   func() (backends.Backend, error)
	ctx     context.Context
	tables  ledger.Remote
	tree    *local.Tree
	journal *journal.Journal
	sight   *sight
	ahead   *readAhead
	// documents is the backend, if it keeps pages as such.
	documents documents.Remote
	// head is the row of tables.Head, once it has been read.
	head *rows.Head
}

// Records is what the bundle's deletion records say.
type Records interface {
	// Paths lists those that they name.
	Paths() []string
	// Active returns, by record id, the contents that are deleted at path.
	Active(path string) map[string][]digest.Hash
	// LastUndid reports whether the latest rollback to change path was an undo, which found that content there.
	LastUndid(path string, hash digest.Hash) bool
}

// New returns the state of a remote that is not connected yet.
func New(ctx context.Context, name, id string, tables ledger.Remote, tree *local.Tree, j *journal.Journal) *State {
	return &State{Name: name, ID: id, Offline: true, ctx: ctx, tables: tables, tree: tree, journal: j}
}

// Attach gives the state its connection, which an offline run may lack.
func (s *State) Attach(connection *Connection, spare func() (backends.Backend, error), offline bool) (err error) {
	var backend backends.Backend
	if connection != nil {
		backend = connection.backend
	} else if backend, err = spare(); err != nil {
		return err
	}
	_, s.IsClone = backend.(backends.Checkout)
	s.documents, _ = backend.(documents.Remote)
	s.Connection, s.spare, s.Offline, s.Can = connection, spare, offline, backend.Capabilities()
	return nil
}

// Head is how far the ledger has followed the remote.
func (s *State) Head() rows.Head {
	if s.head == nil {
		head, _ := s.tables.Head.Get("")
		s.head = &head
	}
	return *s.head
}

// UpdateHead changes the Head.
func (s *State) UpdateHead(update func(*rows.Head)) {
	head := s.Head()
	if update(&head); head != *s.head {
		s.head = &head
		s.tables.Head.Put("", head)
	}
}

// Base returns what the folder and the remote last had in common at path, or nil.
func (s *State) Base(path string) *rows.Entry {
	if entry, ok := s.tables.Agreed.Get(path); ok {
		return &entry
	}
	return nil
}

// HasBase reports whether path is synced.
func (s *State) HasBase(path string) bool { return s.tables.Agreed.Has(path) }

// SyncedPaths returns, in order, the paths that have a base.
func (s *State) SyncedPaths() []string { return s.tables.Agreed.Keys() }

// Bases yields the bases at and beneath path.
func (s *State) Bases(path string) iter.Seq2[string, rows.Entry] { return s.tables.Agreed.Within(path) }

// BasesIn yields the bases directly in dir, and the first beneath each subfolder.
func (s *State) BasesIn(dir string) iter.Seq2[string, rows.Entry] {
	return s.tables.Agreed.Shallow(dir)
}

// Row returns the remote's side of path, pending or not.
func (s *State) Row(path string) rows.Open {
	if row, ok := s.tables.Open.Get(path); ok {
		return row
	}
	if row, ok := s.tables.Unseen.Get(path); ok {
		return row
	}
	return rows.Open{Entry: s.Base(path)}
}

// Current returns what the remote has at path, or nil.
func (s *State) Current(path string) *rows.Entry { return s.Row(path).Entry }

// IsPending reports whether path is pending.
func (s *State) IsPending(path string) bool { return s.tables.Open.Has(path) }

// PendingPaths returns the pending paths in order.
func (s *State) PendingPaths() []string { return s.tables.Open.Keys() }

// Pending yields the pending rows at and beneath path.
func (s *State) Pending(path string) iter.Seq2[string, rows.Open] { return s.tables.Open.Within(path) }

// PendingIn is to Pending as BasesIn is to Bases.
func (s *State) PendingIn(dir string) iter.Seq2[string, rows.Open] { return s.tables.Open.Shallow(dir) }

// Update changes the row of path, which makes it pending.
func (s *State) Update(path string, update func(*rows.Open)) {
	row := s.Row(path)
	update(&row)
	s.tables.Open.Put(path, row)
}

// KeepPending makes every run look at path until it is cleared, and returns its row.
func (s *State) KeepPending(path string) rows.Open {
	row := s.Row(path)
	s.tables.Open.Put(path, row)
	return row
}

// SetCurrent notes what the remote now has at path; nil is nothing.
func (s *State) SetCurrent(path string, entry *rows.Entry) {
	s.Update(path, func(row *rows.Open) { row.Entry = entry })
}

// SetConflict notes whether the two sides of path fail to merge.
func (s *State) SetConflict(path string, conflict bool) {
	s.Update(path, func(row *rows.Open) { row.Conflict = conflict })
}

// NoteMove keeps, until path is settled, where its page went; "" is nowhere.
func (s *State) NoteMove(path, to string, guess bool) {
	if guess {
		to = "/" + to
	}
	if s.Row(path).MovedTo != to {
		s.Update(path, func(row *rows.Open) { row.MovedTo = to })
	}
}

// MovedTo returns what NoteMove kept.
func (s *State) MovedTo(path string) (to string, sure bool) {
	to, guess := strings.CutPrefix(s.Row(path).MovedTo, "/")
	return to, to != "" && !guess
}

// ClearPending says that the remote has exactly the base at path.
func (s *State) ClearPending(path string) {
	s.tables.Open.Delete(path)
	s.tables.Unseen.Delete(path)
	s.tables.Sides.Delete(path)
}

// SetBase changes the base of path, and leaves what is known of the remote as it is.
func (s *State) SetBase(path string, entry *rows.Entry, content []byte) {
	s.KeepPending(path)
	s.putBase(path, entry, content)
}

// Agree says that the remote has entry at path, and that the folder has taken it in.
func (s *State) Agree(path string, entry *rows.Entry, content []byte) {
	s.putBase(path, entry, content)
	s.ClearPending(path)
}

// Overrule makes the remote's side of v, which has been read, the base, so that the folder's file is
// published over it. A base that neither side has any more is saved.
func (s *State) Overrule(v *View) {
	if v.Base.Hash != v.Local.Hash && v.Base.Hash != v.Remote.Hash {
		s.SaveBase(v.Path, "replaced on both sides")
	}
	s.SetBase(v.Path, v.Remote, v.Downloaded)
}

// RenewBase notes that the base's content stands under a new revision, which the next push must name.
func (s *State) RenewBase(v *View) {
	v.Base = v.Remote
	s.tables.Agreed.Put(v.Path, *v.Remote)
}

// DropBase makes path one that was never synced, having saved its base.
func (s *State) DropBase(path, reason string) {
	s.SaveBase(path, reason)
	s.SetBase(path, nil, nil)
}

func (s *State) putBase(path string, entry *rows.Entry, content []byte) {
	if entry == nil {
		s.tables.Agreed.Delete(path)
	} else {
		s.tables.Agreed.Put(path, *entry)
	}
	if entry == nil || content == nil || len(content) > maxStoredSize || okf.IsBinary(content) {
		s.tables.Bases.Delete(path)
		return
	}
	s.tables.Bases.Put(path, content)
	if s.journal.Grow(len(content)); bundlepath.IsIndex(path) {
		s.journal.Grow(indexRowBytes)
	}
}

// SaveBase keeps the base of path, which is about to be forgotten, as a saved version.
func (s *State) SaveBase(path, reason string) {
	if content, ok := s.StoredBase(path); ok {
		s.journal.Save(ledger.Version{Path: path, Reason: reason, Mode: s.Base(path).File.Mode, Content: content})
	}
}

// SaveCurrent keeps a remote file that is about to be replaced as a saved version, once.
func (s *State) SaveCurrent(v *View, reason string) error {
	if s.Row(v.Path).Saved == v.Remote.Hash {
		return nil
	}
	content, large, err := s.OpenRemote(v)
	if version := (ledger.Version{Path: v.Path, Reason: reason, Mode: v.Remote.File.Mode, Content: content, Large: large}); large != nil {
		err = s.journal.SaveLarge(version)
		s.Release(v.Path)
	} else if err == nil {
		s.journal.Save(version)
	}
	if err == nil {
		s.Update(v.Path, func(row *rows.Open) { row.Saved = v.Remote.Hash })
	}
	return err
}

// StoreCurrent keeps the remote's content in the ledger, so that a later run need not download it.
func (s *State) StoreCurrent(v *View) {
	if large := s.inSpool(v.Remote); v.Downloaded == nil && large != nil {
		if large.Size > maxStoredSize {
			return
		}
		v.Downloaded, _ = large.Bytes() // the hash of what is stored is checked when it is read
	}
	if len(v.Downloaded) <= maxStoredSize {
		s.tables.Sides.Put(v.Path, v.Downloaded)
		s.journal.Grow(len(v.Downloaded))
	}
}

// KeepsBase reports whether the ledger has the content of path's base.
func (s *State) KeepsBase(path string) bool { return s.tables.Bases.Has(path) }

// StoredBase returns the content of path's base, if the ledger has it.
func (s *State) StoredBase(path string) ([]byte, bool) {
	if base := s.Base(path); base != nil {
		return s.stored(path, base.Hash)
	}
	return nil, false
}

func (s *State) stored(path string, hash digest.Hash) ([]byte, bool) {
	if content, ok := s.tables.Bases.Get(path); ok && digest.Of(content) == hash {
		return content, true
	}
	if content, ok := s.tables.Sides.Get(path); ok && digest.Of(content) == hash {
		return content, true
	}
	return nil, false
}

// Nearby returns the content with that hash if the ledger or the folder has it at path.
func (s *State) Nearby(path string, hash digest.Hash) ([]byte, bool) {
	if content, ok := s.stored(path, hash); ok {
		return content, true
	}
	if local := s.tree.Look(path); local.Present && local.Hash == hash {
		content, err := s.tree.Read(local)
		return content, err == nil
	}
	return nil, false
}

// Unknown reports whether a problem at or above path hides the remote's side of it.
func (s *State) Unknown(path string) bool {
	for ; path != ""; path = bundlepath.Dir(path) {
		if entry := s.Current(path); entry != nil && entry.File.Problem != nil {
			return true
		}
	}
	return false
}

// HasAny reports whether the remote has a file at or beneath path.
func (s *State) HasAny(path string) bool {
	for file := range s.Bases(path) {
		if s.Current(file) != nil {
			return true
		}
	}
	for _, row := range s.Pending(path) {
		if row.Entry != nil {
			return true
		}
	}
	for file := range s.tables.Unseen.Within(path) {
		if s.Current(file) != nil {
			return true
		}
	}
	return false
}

// SideOf describes an entry for package decide.
func SideOf(entry *rows.Entry) decide.Side {
	if entry == nil {
		return decide.Side{}
	}
	return decide.Side{Hash: entry.Hash, Mode: entry.File.Mode}
}

// Incoming is the write after which the folder has taken in the remote's side of v.
func (s *State) Incoming(v *View, content []byte, mode backends.Mode, action decide.Action) *local.Write {
	w := local.Replace(v.Local, content, "replaced by a "+string(action)+" from "+s.Name)
	if s.Can.Modes || v.Local.Mode != backends.Executable {
		w.Mode = mode
	}
	w.Action, w.Source = action, &local.Source{RemoteID: s.ID, Entry: v.Remote, Content: v.Downloaded}
	return w
}

// Lacking returns the held paths at or beneath roots, and those that would be
// held as missing or emptied had the remote not changed them since.
func (s *State) Lacking(outcome *journal.Outcome, roots []string) []string {
	paths, wanted := outcome.HeldWithin(roots, decide.Reason.IsRestorable), bundlepath.SetOf(roots)
	for path, action := range outcome.Pending {
		if action == decide.Pulled && wanted.Covers(path) && s.HasBase(path) && s.tree.IsVacant(path) {
			paths = append(paths, path)
		}
	}
	return paths
}

// ReplacedByPush labels the saved version of a text that an upload has replaced.
func (s *State) ReplacedByPush() string { return "replaced by a push to " + s.Name }
