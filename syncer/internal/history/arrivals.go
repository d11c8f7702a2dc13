package history

import (
	"errors"
	"slices"
	"time"

	"github.com/wikisync/wikisync/backends"
	"github.com/wikisync/wikisync/internal/base/bundlepath"
	"github.com/wikisync/wikisync/internal/base/revision"
	"github.com/wikisync/wikisync/internal/store/folder"
	"github.com/wikisync/wikisync/internal/store/rows"
	"github.com/wikisync/wikisync/syncer/internal/remote"
)

// This file records what happens on the remotes.

// Hear asks who made the changes that a listing shows, before it is absorbed. It
// fails only with remote.ErrLeft: where a name cannot be had, the edit goes without.
func (b *Book) Hear(from *remote.State, listing backends.Listing) error {
	stored, _ := b.ledger.Moments.Get(listedKey + from.ID)
	lastLook, head := later(stored, from.Connection.LastListed), from.Head()
	query := revision.Query{After: head.Cursor}
	isNews := listing.Cursor != head.Cursor
	if !from.Can.Atomic {
		query.Within, query.Latest = changedPaths(from, listing), true
		isNews = len(query.Within) > 0
	}
	if isNews && head.Joined && !listing.Rewritten && from.NamesAuthors() {
		got, err := from.Revisions(query, listing.Cursor)
		var earlier remote.Revisions
		if paths := b.toBeCommitted(from, got.List); err == nil && len(paths) > 0 {
			earlier, err = from.Revisions(revision.Query{Within: paths}, listing.Cursor)
		}
		if errors.Is(err, remote.ErrLeft) {
			return err
		} else if err == nil {
			b.await(from, got.List, earlier.List, lastLook)
		}
	}
	if listing.Unpublished {
		b.unpublished[from.ID] = listing.Cursor
	}
	// News counts as seen only with the ledger's commit, which a dry run does not make.
	if b.listed[from.ID] = b.began; !isNews {
		from.Connection.LastListed = b.began
	}
	return nil
}

func changedPaths(from *remote.State, listing backends.Listing) (paths []string) {
	for _, file := range listing.Files {
		if known := from.Current(file.Path); file.Problem == nil && !bundlepath.IsRecord(file.Path) && (known == nil || known.File.Rev != file.Rev) && !from.Hides(file.Path) {
			paths = append(paths, file.Path)
		}
	}
	return paths
}

// toBeCommitted returns the files whose last editor a bridge is about to name in a commit. Who else edited them can be asked only now.
func (b *Book) toBeCommitted(from *remote.State, latest []revision.Revision) (paths []string) {
	for _, r := range latest {
		commits := func(on *remote.State) bool { return on.Can.Atomic && on.Takes(r.Path) }
		if !from.Can.Atomic && r.Author != (revision.Author{}) && b.remotes.Any(commits) {
			paths = append(paths, r.Path)
		}
	}
	return paths
}

// await stores revisions as arrivals, each divided into those of versions that it stands for.
func (b *Book) await(from *remote.State, revisions, versions []revision.Revision, lastLook time.Time) {
	paths, byPath := editsByPath(from, revisions)
	_, versionsOf := editsByPath(from, versions)
	found := time.Now()
	for _, path := range paths {
		edits, known := byPath[path], stateOn(from, from.Current(path))
		if !from.Can.Atomic && edits[0].After.Same(known) {
			continue // only its listing has changed
		}
		if edits[0].Before.Same(known) || !from.Can.Atomic {
			edits[0].Before = known // which has the hash
		}
		// A listing may have shown a later version of the same second, which was no news then.
		if waiting := b.Arrivals(from, path); !from.Can.Atomic && len(waiting) > 0 && waiting[len(waiting)-1].After.Same(known) {
			edits[0].Before = waiting[len(waiting)-1].After
		}
		settleTimes(edits, lastLook, found)
		if !from.Can.Atomic {
			edits[0].Earliest = later(lastLook, b.reach())
			edits = append(versionsIn(edits[0], versionsOf[path]), edits[1:]...)
		}
		b.add(b.arrivals(from), edits...)
	}
}

// editsByPath sorts revisions by path, leaving out those of no concern to the folder.
func editsByPath(from *remote.State, revisions []revision.Revision) (paths []string, byPath map[string][]Edit) {
	state := func(file *backends.File) State {
		if file == nil {
			return State{}
		}
		return stateOn(from, &rows.Entry{File: *file})
	}
	byPath = map[string][]Edit{}
	for _, r := range revisions {
		if bundlepath.Check(r.Path) != nil || bundlepath.IsRecord(r.Path) || from.Hides(r.Path) {
			continue
		}
		if byPath[r.Path] == nil {
			paths = append(paths, r.Path)
		}
		byPath[r.Path] = append(byPath[r.Path], cleaned(Edit{
			Path: r.Path, Kind: rows.Pulled, Time: dateOf(r), Author: r.Author, Message: r.Message,
			Remote: from.Name, Revision: r.ID, Before: state(r.Before), After: state(r.After),
		}))
	}
	slices.Sort(paths)
	return paths, byPath
}

// through returns how many of arrivals lead to state.
func through(arrivals []Edit, state State) int {
	for i, edit := range slices.Backward(arrivals) {
		if edit.After.Same(state) {
			return i + 1
		}
	}
	return 0
}

func (b *Book) arrivesAt(from *remote.State, path string, state State) bool {
	return through(b.Arrivals(from, path), state) > 0
}

// takeInBrought takes in the arrivals that lead to what a file holds, as after `git pull`, and reports whether there are any.
func (b *Book) takeInBrought(from *remote.State, file *folder.Entry) bool {
	now := stateOf(file)
	for _, entry := range []*rows.Entry{from.Current(file.Path), from.Base(file.Path)} {
		if theirs := stateOn(from, entry); theirs.Same(now) && b.arrivesAt(from, file.Path, theirs) {
			last, _ := b.last(file.Path, now)
			b.takeIn(from, file.Path, theirs, last.After, now, nil)
			return true
		}
	}
	return false
}

// takeInAgreed takes in the arrivals that have become a base without a write to the folder.
func (b *Book) takeInAgreed(from *remote.State) {
	var paths []string
	for _, edit := range b.arrivals(from).All() {
		// Those of an open conflict wait for long, and every run comes by them.
		if !from.IsPending(edit.Path) || edit.After.Same(stateOn(from, from.Base(edit.Path))) {
			paths = append(paths, edit.Path)
		}
	}
	for _, path := range slices.Compact(paths) {
		base := stateOn(from, from.Base(path))
		arrivals := b.Arrivals(from, path)
		switch n := through(arrivals, base); {
		case n > 0 && (n == len(arrivals) || !arrivals[0].Before.Same(base)):
			last, _ := b.last(path, base)
			b.takeIn(from, path, base, last.After, b.holds(path, last, base), nil)
		case !from.IsPending(path):
			drop(b.arrivals(from), path) // they lead to nothing that the folder will get
		}
	}
}

// holds is what the folder is known to have at path, whose base has become base.
func (b *Book) holds(path string, last Edit, base State) State {
	if last.Path == "" && stateOf(b.tree.Look(path)).Same(base) {
		return base
	}
	return last.After
}

// takeIn makes edits of the arrivals that lead to theirs, by which the folder's file went from before to after.
func (b *Book) takeIn(from *remote.State, path string, theirs, before, after State, content []byte) {
	arrivals := b.Arrivals(from, path)
	n := through(arrivals, theirs)
	if n == 0 { // the remote has not said who made the last of it
		unnamed := Edit{Path: path, Kind: rows.Pulled, Time: time.Now(), Remote: from.Name, Before: stateOn(from, from.Base(path))}
		if len(arrivals) > 0 {
			unnamed.Before = arrivals[len(arrivals)-1].After
		}
		arrivals, n = append(arrivals, unnamed), len(arrivals)+1
	}
	edits := arrivals[:n]
	edits[n-1].After = theirs
	if drop(b.arrivals(from), path); n < len(arrivals) {
		arrivals[n].Before = theirs
		b.add(b.arrivals(from), arrivals[n:]...)
	}
	recent := latest(b.ledger.Edits, path, maxLookBack)
	notBefore := b.reach()
	if len(recent) > 0 {
		notBefore = recent[0].Time
	}
	if isRecorded(recent, edits[0].Before, theirs) {
		edits = nil
	}
	// A file that returns to one remote is no addition if the folder and another remote had it all along.
	hadIt := func(on *remote.State) bool { return on != from && stateOn(on, on.Base(path)).Same(before) }
	if len(recent) == 0 && before.Exists() && !edits[0].Before.Exists() && b.remotes.Any(hadIt) {
		if edits[0].Before = before; edits[0].After.Same(before) {
			edits = edits[1:]
		}
	}
	linear := len(edits) > 0 && edits[0].Before.Same(before)
	for i := range edits {
		if notBefore = later(notBefore, edits[i].Time); linear {
			edits[i].Time = notBefore
		}
	}
	if len(edits) == 0 && !before.Same(after) || len(edits) > 0 && (!linear || !theirs.Same(after)) {
		edits = append(edits, Edit{Path: path, Kind: rows.Joined, Time: notBefore, Remote: from.Name, Before: before, After: after})
	}
	derived := b.isDerived(path, content)
	for _, edit := range edits {
		edit.Derived = derived
		b.add(b.ledger.Edits, edit)
	}
}

// isRecorded reports whether the change from before to after is among recent edits, which are newest
// first: it has come through another remote too, or is an upload that got no answer.
func isRecorded(recent []Edit, before, after State) bool {
	for _, edit := range recent {
		switch {
		case edit.After.Same(before):
			return false
		case edit.After.Same(after) && edit.Kind != rows.Settled: // to choose a side is not to make it
			return true
		case edit.Before.Same(before) && edit.Kind != rows.Joined:
			return false
		}
	}
	return false
}
