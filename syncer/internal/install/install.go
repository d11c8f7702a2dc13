// Package install makes the writes that the other stages return, and tells each stage what a write has changed for it.
package install

import (
	"cmp"
	"slices"

	"github.com/wikisync/wikisync/backends"
	"github.com/wikisync/wikisync/internal/base/bundlepath"
	"github.com/wikisync/wikisync/internal/store/folder"
	"github.com/wikisync/wikisync/syncer/internal/history"
	"github.com/wikisync/wikisync/syncer/internal/journal"
	"github.com/wikisync/wikisync/syncer/internal/local"
	"github.com/wikisync/wikisync/syncer/internal/remote"
	"github.com/wikisync/wikisync/syncer/internal/rescue"
	"github.com/wikisync/wikisync/syncer/internal/tombstone"
	"github.com/wikisync/wikisync/syncer/internal/wording"
)

// Attempts bounds the tries of a command under which another program keeps changing a file.
const Attempts = 5

// Installer is the one way in which a run changes the folder.
type Installer struct {
	Tree       *local.Tree
	Journal    *journal.Journal
	Remotes    *remote.Set
	Rescues    *rescue.Queue
	Tombstones *tombstone.Book
	History    *history.Book
	// Actor is the author of the records that it writes.
	Actor string
	// Changes gains each write that is made.
	Changes journal.ChangeSet
	// BeforeWrites, if set, may add to the commit that comes before writes.
	BeforeWrites func(writes []*local.Write)
}

// Install makes writes, a chunk at a time. One that fails by itself has its Err set.
func (in *Installer) Install(remoteName string, writes []*local.Write) error {
	for len(writes) > 0 {
		n, size := 0, 0
		for ; n < min(len(writes), journal.ChunkFiles) && size < journal.ChunkBytes; n++ {
			// A power cut must not take a displaced file back to older content, which would pass for an edit.
			if old := writes[n].Old; old.Present && !in.Remotes.SyncedAs(old.Path, old.Hash) {
				in.Tree.MarkForFlush(old)
			}
			size += writes[n].Size()
		}
		if in.BeforeWrites != nil {
			in.BeforeWrites(writes[:n])
		}
		made, err := in.Tree.Install(writes[:n])
		in.Tree.Disk().Batch(func() {
			for _, w := range made {
				in.Rescues.AddDisplaced(in.Tree.Record(w))
				if in.History.Wrote(w, remoteName); w.Source != nil {
					in.Remotes.ByID(w.Source.RemoteID).Agree(w.Old.Path, w.Source.Entry, w.Source.Content)
				}
				in.Changes.Add(remoteName, w.Old.Path, w.Action)
				err = cmp.Or(err, in.Journal.CommitIfDue())
			}
		})
		if err != nil {
			return err
		}
		writes = writes[n:]
	}
	return nil
}

// All is Install for a command, which fails unless every write is made.
func (in *Installer) All(writes ...*local.Write) error {
	// A record whose move list could not be written would pass for a plain deletion.
	if len(writes) > 1 && bundlepath.Within(writes[0].Old.Path, bundlepath.MovesDir) {
		if err := in.All(writes[0]); err != nil {
			return err
		}
		writes = writes[1:]
	}
	err := in.Install("", writes)
	if i := slices.IndexFunc(writes, func(w *local.Write) bool { return w.Err != nil }); i >= 0 && err == nil {
		err = wording.AsFault(writes[i].Old.Path, writes[i].Err)
	}
	in.Tombstones.ReadNew() // some may have been records
	return err
}

// Claim makes the files at paths wanted, whatever deleted or lost an earlier one there. It makes writes in the same step.
func (in *Installer) Claim(paths []string, id string, writes ...*local.Write) error {
	in.Reclaim(paths, id)
	return in.All(append(writes, in.Tombstones.Revocation(in.Actor, paths)...)...)
}

// Reclaim is the part of Claim that is for the remotes which have lost a file.
func (in *Installer) Reclaim(paths []string, id string) {
	for _, on := range in.Remotes.All {
		for _, path := range paths {
			// Where the remote has already lost it, the folder's copy is new, not held. A moved page's base has no revision from then on.
			base := on.Base(path)
			if to, _ := on.MovedTo(path); base != nil && (on.Current(path) == nil || to != "" && base.File.Rev == "" && on.Settings.ReviewBranch == "") {
				on.DropBase(path, tombstone.Reason(id))
			}
		}
	}
}

// Revoke ends every deletion of paths.
func (in *Installer) Revoke(paths []string) error {
	return in.All(in.Tombstones.Revocation(in.Actor, paths)...)
}

// CheckWritable refuses a path at which a command cannot put a file.
func CheckWritable(entry *folder.Entry) error {
	if entry.Problem != nil {
		return wording.AsFault(entry.Path, entry.Problem)
	}
	if entry.Obstacle != "" {
		return wording.AsFault(entry.Path, &backends.Problem{Message: entry.Obstacle + " is in the way", Hint: "rename it, then run the command again"})
	}
	return nil
}
