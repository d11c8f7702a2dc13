// Package rescue brings back the edits that lost a race. Two races cannot be
// prevented, only noticed: a program writes to a local file as a run replaces it,
// or an upload lands on top of a teammate's. The edit that lost is merged into
// the folder, or else becomes a conflict. It owns the ledger's Rescues table.
package rescue

import (
	"bytes"
	"slices"

	"github.com/wikisync/wikisync/backends"
	"github.com/wikisync/wikisync/internal/base/deed"
	"github.com/wikisync/wikisync/internal/base/digest"
	"github.com/wikisync/wikisync/internal/store/rows"
	"github.com/wikisync/wikisync/internal/store/table"
	"github.com/wikisync/wikisync/ledger"
	"github.com/wikisync/wikisync/syncer/internal/decide"
	"github.com/wikisync/wikisync/syncer/internal/journal"
	"github.com/wikisync/wikisync/syncer/internal/local"
	"github.com/wikisync/wikisync/syncer/internal/remote"
)

// Queue is the edits that wait to be brought back, by path.
type Queue struct {
	table.Table[[]rows.Rescue]
	// Added counts the edits that this run has queued.
	Added   int
	journal *journal.Journal
	remotes *remote.Set
}

// New reads the queue from the ledger.
func New(book *ledger.Ledger, j *journal.Journal, remotes *remote.Set) *Queue {
	return &Queue{Table: book.Rescues, journal: j, remotes: remotes}
}

// Of returns the waiting edits of path, oldest first.
func (q *Queue) Of(path string) []rows.Rescue {
	edits, _ := q.Get(path)
	return edits
}

// InConflict reports whether path waits for a resolution, of a rescued edit or with some remote.
func (q *Queue) InConflict(path string) bool {
	return q.Has(path) || q.remotes.Any(func(on *remote.State) bool { return on.Row(path).Conflict })
}

// Add queues an edit, and keeps it as a saved version too.
func (q *Queue) Add(path string, edit rows.Rescue) {
	edits := q.Of(path)
	if !slices.ContainsFunc(edits, func(known rows.Rescue) bool { return bytes.Equal(known.Edit, edit.Edit) }) {
		q.Put(path, append(edits, edit))
		reason := "overwritten in a race"
		if edit.From != "" {
			reason = "edited at " + edit.From + " as it moved"
		}
		q.journal.Save(ledger.Version{Path: path, Reason: reason, Content: edit.Edit})
		q.Added++
	}
}

// AddDisplaced queues an edit that was made in this folder. It may be nil.
func (q *Queue) AddDisplaced(edit *local.DisplacedEdit) {
	if edit != nil {
		q.Add(edit.Path, rows.Rescue{Base: edit.Base, Edit: edit.Content, Local: true})
	}
}

// Drop takes an edit off the queue.
func (q *Queue) Drop(path string, edit []byte) {
	if rest := slices.DeleteFunc(q.Of(path), func(known rows.Rescue) bool { return bytes.Equal(known.Edit, edit) }); len(rest) > 0 {
		q.Put(path, rest)
	} else {
		q.Delete(path)
	}
}

// Merge returns the write that brings an edit into the folder, after which the
// caller drops the edit. There is none if the folder has the edit already, or if
// it is a teammate's that does not merge; that is a clash.
func (q *Queue) Merge(path string, edit rows.Rescue) (write *local.Write, clash bool, err error) {
	tree := q.remotes.Tree
	current, merged, ok, err := q.try(path, edit)
	switch {
	case err != nil:
		return nil, false, err
	case !ok && !edit.Local && tree.Look(path).Present:
		return nil, true, nil
	case !ok:
		// The edit is this folder's own, or the folder has no other text, so it takes the local side of the conflict.
		q.Add(path, rows.Rescue{Base: edit.Base, Edit: current, From: edit.From})
		merged = edit.Edit
	}
	entry := tree.Look(path)
	if entry.Present && bytes.Equal(merged, current) {
		tree.MarkForFlush(entry)
		q.Drop(path, edit.Edit)
		return nil, false, nil
	}
	write = local.Replace(entry, merged, "replaced by a "+deed.MergeRescue)
	write.Action = decide.Merged
	return write, false, nil
}

func (q *Queue) try(path string, edit rows.Rescue) (current, merged []byte, ok bool, err error) {
	entry, file := q.remotes.Tree.Look(path), q.remotes.File(path)
	if entry.Present {
		current, err = q.remotes.Tree.Read(entry)
	} else if current = q.lastSynced(path); current == nil || edit.From != "" {
		return nil, edit.Edit, true, nil
	}
	if err != nil || bytes.Equal(current, edit.Edit) {
		return current, current, err == nil, err
	}
	merged, ok = file.Merge(edit.Base, current, edit.Edit)
	if !file.Emptied(edit.Base, current) {
		return current, merged, ok && entry.Mode != backends.Link, nil
	}
	if !ok {
		merged = edit.Edit // as for a deletion, the edit wins
	}
	return current, merged, true, nil
}

// lastSynced returns the text of a file that the folder has lost and a remote keeps. An edit that is put at its path passes for a change of that.
func (q *Queue) lastSynced(path string) []byte {
	for _, on := range q.remotes.All {
		if content, kept := on.StoredBase(path); kept && on.Current(path) != nil {
			return content
		}
	}
	return nil
}

// Clashes reports whether some waiting edit of path does not merge.
func (q *Queue) Clashes(path string) bool {
	return slices.ContainsFunc(q.Of(path), func(edit rows.Rescue) bool {
		_, _, ok, err := q.try(path, edit)
		return !ok && err == nil
	})
}

// PutBackOver returns the remote's file if a clashing edit may go back in its
// place: it is the upload that replaced the edit, so nobody has built on it.
func PutBackOver(from *remote.State, path string, edit rows.Rescue) (*rows.Entry, error) {
	current := from.Current(path)
	if edit.Remote != from.ID || current == nil || from.Unknown(path) {
		return nil, nil
	}
	if current.Hash.IsZero() {
		var err error
		if current, _, err = from.Download(current.File); err != nil {
			return nil, err
		}
	}
	if current.Hash != edit.Upload {
		return nil, nil
	}
	return current, nil
}

// PutBackLanded leaves an ordinary conflict: the base is again what both edits
// started from. If a person has settled it meanwhile, the base is the edit that they saw.
func (q *Queue) PutBackLanded(on *remote.State, landed *rows.Entry, content []byte) {
	path := landed.File.Path
	for _, edit := range q.Of(path) {
		if digest.Of(edit.Edit) == landed.Hash && edit.Before != nil {
			on.SetBase(path, edit.Before, edit.Base)
			q.Drop(path, edit.Edit)
			return
		}
	}
	on.SetBase(path, landed, content)
}
