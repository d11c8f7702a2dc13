package tombstone

import (
	"maps"
	"slices"

	"github.com/wikisync/wikisync/backends"
	"github.com/wikisync/wikisync/internal/base/bundlepath"
	"github.com/wikisync/wikisync/internal/base/deed"
	"github.com/wikisync/wikisync/internal/base/digest"
	"github.com/wikisync/wikisync/internal/format/deletion"
	"github.com/wikisync/wikisync/internal/store/rows"
	"github.com/wikisync/wikisync/internal/store/table"
	"github.com/wikisync/wikisync/ledger"
	"github.com/wikisync/wikisync/syncer/internal/decide"
	"github.com/wikisync/wikisync/syncer/internal/journal"
	"github.com/wikisync/wikisync/syncer/internal/local"
	"github.com/wikisync/wikisync/syncer/internal/remote"
)

// A replica carries a record out on its folder once the record is on some
// remote, and on a remote when it is the one to publish the record there. Where
// record and removals are not one step, any replica finishes what is left over.

// Sweep is what the records remove in one pass over one remote.
type Sweep struct {
	// Warrants are the removals from the remote.
	Warrants []deletion.Warrant
	// Deleting holds the paths that go once this pass has published.
	Deleting map[string]bool
	// Moved holds the folder's files whose text, with that hash, is safe at their page's new path.
	Moved map[string]digest.Hash

	book          *Book
	remotes       *remote.Set
	remote        *remote.State
	owed          table.Table[bool]
	pulls, pushes bool
	warranted     map[string]bool
	// handed holds the records that Tasks has returned.
	handed map[string]bool
	// waiting holds the records that the folder may not carry out until they are published.
	waiting []Task
	// publishing holds the records that this pass brings to the remote.
	publishing []Task
	// unchecked holds the records with a remote file that this pass could not decide about.
	unchecked map[string]bool
}

// Task is one record that is not carried out everywhere yet.
type Task struct {
	deletion.Record
	// OnFolder and OnRemote say where it is due.
	OnFolder, OnRemote bool
	// Incomplete: it tells of moves, and the list of them cannot be read yet, or the command that makes them is not finished.
	Incomplete     bool
	own, publisher bool
	// accepted: its deletions were made on a remote.
	accepted bool
	moves    deletion.MoveList
}

// Due is what a Task says of one path.
type Due struct {
	// ID and Path are the record's.
	ID, Path string
	// To is where the page went, if the record says so.
	To string
	// Hashes lists the content that the record deletes, and then every other form that some record does.
	Hashes []digest.Hash
	// Publisher: this replica brings the record to the remote.
	OnFolder, Publisher bool
}

// Due returns what tasks say of each path that they still delete.
func (s *Sweep) Due(tasks []Task) map[string]Due {
	due := map[string]Due{}
	for _, task := range tasks {
		to := map[string]string{}
		for _, move := range task.moves.Moves {
			to[move.From] = move.To
		}
		for _, file := range task.Deletes {
			active := s.book.Active(file.Path)
			if active[task.ID] == nil || due[file.Path].To != "" {
				continue
			}
			hashes := slices.Concat(active[task.ID], slices.Concat(slices.Collect(maps.Values(active))...))
			onFolder := task.OnFolder && !slices.Contains(s.book.tombstone(file.Path).Vacated, task.ID)
			due[file.Path] = Due{ID: task.ID, Path: task.path(), To: to[file.Path], Hashes: hashes, OnFolder: onFolder, Publisher: task.publisher}
		}
	}
	return due
}

func (t Task) isMove() bool { return len(t.moves.Moves) > 0 && t.moves.How != deletion.Planned }

func (t Task) path() string { return deletion.RecordPath(t.ID) }

// Sweep starts a pass that may change the folder if pulls, and the remote if pushes.
func (b *Book) Sweep(remotes *remote.Set, on *remote.State, tables ledger.Remote, pulls, pushes bool) *Sweep {
	return &Sweep{
		Deleting: map[string]bool{}, book: b, remotes: remotes, remote: on, owed: tables.Owed, pulls: pulls, pushes: pushes,
		Moved: map[string]digest.Hash{}, handed: map[string]bool{}, warranted: map[string]bool{}, unchecked: map[string]bool{},
	}
}

// Tasks returns the records that are due, each once in a pass. uploading holds those that this pass publishes.
func (s *Sweep) Tasks(uploading map[string]bool) (tasks []Task, outcome *journal.Outcome) {
	outcome = s.book.ReadNew()
	for _, path := range s.book.records.Keys() {
		row, _ := s.book.records.Get(path)
		publisher, owed := s.owed.Get(path)
		publisher = publisher || uploading[path]
		mayBeUnfinished := row.Pending && !s.remote.Can.Atomic && s.remote.HasBase(path)
		owed = owed || publisher || mayBeUnfinished
		if !row.Pending && !owed || s.handed[path] || !bundlepath.Within(path, bundlepath.RecordsDir) {
			continue
		}
		if _, parsed := s.book.parsed[path]; !parsed && !s.book.IsValid(path) {
			continue
		}
		record, err := s.book.Load(path)
		mayDelete := err != nil || len(record.Deletes) > 0
		if owed && s.pushes && mayDelete {
			s.owed.Put(path, publisher)
		}
		if err != nil {
			s.unchecked[path] = true
			_ = outcome.Isolate(path, err) // Load fails only with a fault of that path
			continue
		}
		s.handed[path] = true
		moves, list := s.book.MovesOf(record.ID), deletion.MoveListPath(record.ID)
		listed := s.remotes.Any(func(on *remote.State) bool {
			return on.IsPending(list) && on.Current(list) != nil && !on.Settings.PushOnly
		})
		hasList := listed && !s.remotes.Synced(list) || s.book.tree.Look(list).Exists()
		tasks = append(tasks, Task{
			Record: record, OnFolder: row.Pending, OnRemote: owed, Incomplete: row.Unfinished || moves.ID == "" && hasList,
			own: row.Own, publisher: publisher, accepted: row.From != "", moves: moves,
		})
		if uploading[path] {
			s.publishing = append(s.publishing, tasks[len(tasks)-1])
		}
	}
	return tasks, outcome
}

// Removals returns the writes that take a record's files out of the folder. Unless
// now is set they must not be made yet; AfterPush returns the task again.
func (s *Sweep) Removals(task Task) (removals []*local.Write, now bool, outcome *journal.Outcome, err error) {
	// A deletion waits until it is published. Not so one that a remote has made, nor a move, which loses nothing, nor one that no remote takes.
	due := s.remotes.Synced(task.path()) && !s.awaitsReview(task) || task.accepted || task.isMove() || ReachesNone(deletion.Paths(task.Deletes), s.remotes)
	due = due || s.book.CancelsOut(task.ID, s.remote)
	outcome, now = journal.NewOutcome(), s.pulls && due
	if !now {
		s.waiting = append(s.waiting, task)
	}
	for _, file := range task.Deletes {
		if s.book.Active(file.Path)[task.ID] == nil {
			continue
		}
		remove, err := s.removesFromFolder(task, file)
		if err = outcome.Isolate(file.Path, err); err != nil {
			return nil, false, outcome, err
		} else if !remove {
			continue
		}
		if s.Deleting[file.Path] = !now; !s.pulls || !now && s.remote.Settings.ReviewBranch != "" && s.awaitsReview(task) {
			outcome.Pending.Add(file.Path, decide.Deleted)
		}
		w := local.Replace(s.book.tree.Look(file.Path), nil, Reason(task.ID))
		if w.Remove, w.Action = true, decide.Deleted; !task.own {
			w.By = task.By
		}
		removals = append(removals, w)
	}
	return removals, now, outcome, nil
}

// Removed notes how a task's removals went. A file that has changed stays for good; one that could not be moved is tried again.
func (s *Sweep) Removed(task Task, removals []*local.Write) {
	row, _ := s.book.records.Get(task.path())
	row.Pending = s.unchecked[task.path()] || slices.ContainsFunc(removals, func(w *local.Write) bool {
		_, lasting := journal.FindingOf(w.Err)
		return lasting
	})
	s.book.records.Put(task.path(), row)
	for _, w := range removals {
		if row.Pending && w.Err == nil {
			s.book.NoteRemoved(w.Old.Path)
		}
	}
}

// Reason labels the saved version of a file that a plan deleted.
func Reason(id string) string { return deed.DeletedBy + id }

func (s *Sweep) removesFromFolder(task Task, file deletion.File) (bool, error) {
	entry := s.book.tree.Look(file.Path)
	if moved, ok := s.Moved[file.Path]; ok || !entry.Present {
		return entry.Present && entry.Hash == moved, nil
	}
	if s.isBackAtSource(task, file.Path) {
		return false, nil
	}
	verdict := decide.FolderCopy{
		Matches: entry.Hash == file.Hash, Earlier: slices.Contains(file.Also, entry.Hash), Synced: s.remotes.Synced(file.Path), OwnPlan: task.own,
		FirstSync:     !s.remotes.Any(func(r *remote.State) bool { return r.Head().Joined }),
		KnownLeftover: s.book.tombstone(file.Path).Leftover == entry.Hash,
	}.Verdict()
	if verdict == decide.HoldAsLeftover {
		s.book.update(file.Path, func(stone *rows.Grave) { stone.Leftover = entry.Hash })
	}
	if verdict != decide.RemoveIfOutdated {
		return verdict == decide.Remove, nil
	}
	outdated, err := s.isOutdated(file)
	if outdated && !slices.Contains(s.book.Active(file.Path)[task.ID], entry.Hash) {
		s.book.update(file.Path, func(stone *rows.Grave) { stone.Hashes[task.ID] = append(stone.Hashes[task.ID], entry.Hash) })
	}
	return outdated, err
}

// isOutdated reports whether the folder's file is unedited, and merely missed the changes that led to the deleted content.
func (s *Sweep) isOutdated(file deletion.File) (bool, error) {
	v := s.remote.View(file.Path)
	isDeleted := func(hash digest.Hash) bool { return hash == file.Hash || slices.Contains(file.Also, hash) }
	switch {
	case v.Base == nil || v.Base.Hash != v.Local.Hash || s.remote.Unknown(file.Path):
		return false, nil
	case v.Remote != nil:
		err := s.remote.Identify(v)
		return err == nil && v.Remote.Hash == file.Hash, err
	case isDeleted(v.Local.Hash):
		return true, nil
	case !s.remote.Can.Atomic || !s.remote.Listed() || s.remote.Connection.ListedSince == "":
		return false, nil
	}
	history, err := s.remote.HistoryOrNone(backends.HistoryRequest{File: v.Base.File, After: v.Base.File.Version, Since: s.remote.Connection.ListedSince})
	if len(history) == 0 {
		return false, err
	}
	last, _, err := s.remote.Download(history[len(history)-1])
	return err == nil && isDeleted(last.Hash), err
}

// Warrant adds the removal of one of a record's files from the remote, if it is
// due, having checked and saved the file. It reports whether it did.
func (s *Sweep) Warrant(task Task, path string) (added bool, err error) {
	hashes, v := s.book.Active(path)[task.ID], s.remote.View(path)
	if hashes == nil || v.Remote == nil || s.warranted[path] || s.remote.Hides(path) {
		return false, nil
	}
	found := decide.RemoteCopy{
		KeptHere: v.Local.Present && !s.Deleting[path], Synced: v.Base != nil,
		NeverLeft: v.Base != nil && v.Base.File.Rev == v.Remote.File.Rev && !s.mayHaveMovedBack(path),
		Joining:   s.remote.Joining, OwnPlan: task.own, Publisher: task.publisher,
	}
	if !found.MayRemove() {
		return false, nil
	}
	unknown := v.Local.Problem != nil || s.remote.Unknown(path)
	if !unknown {
		added, err = s.warrant(task, v, hashes)
	}
	if unknown || err != nil {
		s.unchecked[task.path()] = true
	}
	return added, err
}

// mayHaveMovedBack reports whether a moved page is not at its new path, though nothing deleted it there. A file keeps its revision when it moves.
func (s *Sweep) mayHaveMovedBack(path string) bool {
	to, _ := s.book.MovedTo(path)
	return to != "" && !bundlepath.IsIndex(to) && s.remote.Current(to) == nil && !s.remote.Hides(to) && len(s.book.Active(to)) == 0
}

func (s *Sweep) warrant(task Task, v *remote.View, hashes []digest.Hash) (bool, error) {
	if err := s.remote.Identify(v); err != nil {
		return false, err
	}
	outdated := v.Base != nil && v.Base.Hash == v.Remote.Hash && slices.Contains(hashes, v.Remote.Hash)
	deleted := v.Remote.Hash == hashes[0] || outdated
	warrant, named := task.Warrant(v.Remote.File)
	if !named || !deleted {
		return false, nil
	}
	// What the folder holds too is saved when it is removed there.
	if s.pushes && v.Local.Hash != v.Remote.Hash {
		if err := s.remote.SaveCurrent(v, Reason(task.ID)); err != nil {
			return false, err
		}
	}
	s.remote.KeepPending(v.Path)
	s.Warrants, s.warranted[v.Path], s.Deleting[v.Path] = append(s.Warrants, warrant), true, true
	return true, nil
}

// Spare keeps a file in the folder for this pass, and its record due there.
func (s *Sweep) Spare(id, path string) {
	s.Moved[path] = digest.Hash{}
	s.Postpone(id)
}

// Postpone keeps a record owed to the remote, since this pass cannot finish it.
func (s *Sweep) Postpone(id string) { s.unchecked[deletion.RecordPath(id)] = true }

// AfterPush closes what the remote no longer owes, and returns the tasks that the folder may now carry out.
func (s *Sweep) AfterPush() (tasks []Task) {
	allGone := !slices.ContainsFunc(s.Warrants, func(w deletion.Warrant) bool { return s.remote.Current(w.Path()) != nil })
	for _, path := range s.owed.Keys() {
		if allGone && s.remote.HasBase(path) && !s.unchecked[path] {
			s.owed.Delete(path)
		}
	}
	return slices.DeleteFunc(slices.Clone(s.waiting), func(task Task) bool { return !s.remote.HasBase(task.path()) || s.awaitsReview(task) })
}

// awaitsReview reports whether a plan that was applied here has yet to pass some remote's review.
func (s *Sweep) awaitsReview(task Task) bool {
	return task.own && s.remotes.Any(func(on *remote.State) bool {
		return on.Settings.ReviewBranch != "" && !on.Settings.PullOnly && !on.HasBase(task.path()) && !s.book.StaysOff(task.path(), on)
	})
}
