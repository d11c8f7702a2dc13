package restore

import (
	"cmp"
	"slices"

	"github.com/wikisync/wikisync/internal/base/bundlepath"
	"github.com/wikisync/wikisync/internal/base/fault"
	"github.com/wikisync/wikisync/internal/format/deletion"
	"github.com/wikisync/wikisync/ledger"
	"github.com/wikisync/wikisync/syncer/internal/local"
)

// Reversal is what the undo of a record brings back.
type Reversal struct {
	record deletion.Record
	// found come from saved versions, and kept are still in the folder or on a remote.
	found []ledger.Version
	kept  []string
	// relist: the indexes get their entries back, and the log tells of the undo.
	relist bool
}

// IsEmpty reports whether nothing is left to bring back.
func (r Reversal) IsEmpty() bool { return len(r.found)+len(r.kept) == 0 }

// Reversal finds the files that a record still deletes. It fails if one is nowhere.
func (s *Stage) Reversal(record deletion.Record) (Reversal, error) {
	found, kept, lost, err := s.tombstones.Reversal(record, s.journal, s.remotes)
	return Reversal{record, found, kept, true}, cmp.Or(err, refuseLost(lost))
}

// ReversalOfUnmoved is Reversal for what a move deleted besides. The move back writes a lost index anew.
func (s *Stage) ReversalOfUnmoved(record deletion.Record) (Reversal, error) {
	found, kept, lost, err := s.tombstones.Reversal(record, s.journal, s.remotes)
	hasPages := slices.ContainsFunc(record.Deletes, func(file deletion.File) bool { return !bundlepath.IsIndex(file.Path) })
	return Reversal{record, found, kept, hasPages}, cmp.Or(err, refuseLost(slices.DeleteFunc(lost, bundlepath.IsIndex)))
}

func refuseLost(paths []string) error {
	if len(paths) == 0 {
		return nil
	}
	return fault.New(fault.NotFound, "this replica has no saved copy of %s", bundlepath.NameSome(paths)).
		WithHint("run the undo on the replica that applied the plan, or bring single files back with wikisync restore")
}

// Reverse brings the files back, and revokes their deletion.
func (s *Stage) Reverse(r Reversal) (err error) {
	var writes []*local.Write
	if r.relist {
		if writes, err = s.indexer.Relist(deletion.Paths(r.record.Deletes), r.record.Indexes); err != nil {
			return err
		}
	}
	if err := s.journal.StreamInChunks(r.found, s.writeVersions); err != nil {
		return err
	}
	if r.relist {
		writes = append(writes, s.tombstones.UndoLogEntry(r.record, s.install.Actor)...)
	}
	return s.install.Claim(append(pathsOf(r.found), r.kept...), r.record.ID, writes...)
}
