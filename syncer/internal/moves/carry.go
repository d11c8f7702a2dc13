package moves

import (
	"slices"

	"github.com/wikisync/wikisync/backends"
	"github.com/wikisync/wikisync/internal/base/bundlepath"
	"github.com/wikisync/wikisync/internal/base/digest"
	"github.com/wikisync/wikisync/internal/base/fleet"
	"github.com/wikisync/wikisync/internal/store/rows"
	"github.com/wikisync/wikisync/syncer/internal/decide"
	"github.com/wikisync/wikisync/syncer/internal/index"
	"github.com/wikisync/wikisync/syncer/internal/journal"
	"github.com/wikisync/wikisync/syncer/internal/remote"
)

// An edit follows its page as a rescue at the new path. The edit then becomes the base of
// the old path, in the same commit, so that it is neither carried twice nor synced there.

// Edited reports whether the old path holds an edit that the new one may lack.
func (m Move) Edited() bool { return m.editedHere() || m.editedThere() }

// The content that the record moved is no edit, though the base has gone on to a carried one of the remote's.
func (m Move) editedHere() bool {
	return m.Here && m.Local.Hash != m.Base.Hash && (!m.There || slices.Index(m.Record.Hashes, m.Local.Hash) != 0)
}

// An earlier text that is back on the remote is a copy of what the record deletes, and would undo the edits since.
func (m Move) editedThere() bool {
	return m.There && m.Remote.Hash != m.Base.Hash && (m.Reverted || !slices.Contains(m.Record.Hashes, m.Remote.Hash))
}

// edit is one that is about to be carried.
type edit struct {
	Move
	rescue rows.Rescue
	// arrived: the folder already has the page at the new path.
	arrived bool
}

// vacatedBy returns the paths at which the folder holds a page that is leaving.
func vacatedBy(moves []Move) map[string]bool {
	vacated := map[string]bool{}
	for _, move := range moves {
		vacated[move.Path] = move.Here && !move.Guess
	}
	return vacated
}

// Arrived returns the moves whose new path must take in the remote's changes before an edit is merged into it.
func (s *Stage) Arrived(moves []Move) []Move {
	vacated := vacatedBy(moves)
	return slices.DeleteFunc(slices.Clone(moves), func(move Move) bool {
		return s.Remote.Current(move.To) == nil || !s.Remotes.Tree.Look(move.To).Present || vacated[move.To] || !move.Here && !move.Edited()
	})
}

// Carry queues the edits of moves at their new paths, and may correct Here. It returns the old paths whose edit must wait for a later pass.
func (s *Stage) Carry(moves []Move) (waiting []string, err error) {
	ancestors, err := s.recordedAncestors(moves)
	if err != nil {
		return nil, err
	}
	for i, move := range moves {
		if old := ancestors[move.Path]; old != nil && !decide.Resembles(decide.PhrasesOf(old), decide.PhrasesOf(s.readLocal(move.View))) {
			moves[i].Here, ancestors[move.Path] = false, nil // another page was published at the path
		}
	}
	vacated := vacatedBy(moves)
	var edits []edit
	for _, move := range moves {
		unedited := !move.Edited() && ancestors[move.Path] == nil
		if (unedited || move.There && move.Edited()) && s.isEditedForAnother(move) {
			waiting = append(waiting, move.Path)
			continue
		} else if move.Guess || unedited {
			continue
		}
		switch e, err := s.readEdit(move, ancestors[move.Path], vacated[move.To]); {
		case journal.IsOnePaths(err):
			waiting = append(waiting, move.Path)
		case err != nil:
			return nil, err
		default:
			edits = append(edits, e)
		}
	}
	// Old paths first, since one may be another move's new path.
	for _, e := range edits {
		s.Remote.SaveBase(e.Path, "moved to "+e.To)
		if !e.rescue.Local {
			s.Remote.SetBase(e.Path, e.Remote, e.rescue.Edit)
		} else if !e.There {
			s.Remotes.Tree.MarkForFlush(e.Local) // or a power cut could take the file back, which would pass for a further edit
			s.Remote.BaseOnLocal(e.Path)
		}
	}
	for _, e := range edits {
		if bundlepath.IsIndex(e.Path) { // no repair at the new path would know of a page that left the old one
			e.rescue.Edit = index.AsPublished(e.Path, e.rescue.Edit, e.rescue.Base, func(target string) bool {
				name := bundlepath.Base(target)
				return target == bundlepath.Join(bundlepath.Dir(e.Path), name) && bundlepath.IsMarkdown(name) && !s.exists(bundlepath.Join(bundlepath.Dir(e.To), name))
			})
		}
		if !decide.IsBlank(e.rescue.Edit) { // a file that has lost its content is no edit
			s.queue(e)
		}
	}
	return waiting, nil
}

// isEditedForAnother reports whether the folder's file holds an edit that the pass of the remote on which the page moved has yet to carry.
func (s *Stage) isEditedForAnother(move Move) bool {
	if move.Guess || !move.Here || move.Record.ID == "" || slices.Contains(move.Record.Hashes, move.Local.Hash) {
		return false
	}
	return s.Remotes.Any(func(on *remote.State) bool {
		base := on.Base(move.Path)
		return base != nil && base.Hash != move.Local.Hash && on.Current(move.Path) == nil && !on.Settings.PushOnly && !on.Hides(move.Path)
	})
}

// readEdit reads the folder's edit or, if there is none, the remote's.
func (s *Stage) readEdit(move Move, ancestor []byte, targetVacated bool) (e edit, err error) {
	e = edit{Move: move, rescue: rows.Rescue{From: move.Path, Local: move.editedHere() || ancestor != nil, Base: ancestor}}
	target := s.Remotes.Tree.Look(move.To)
	e.arrived = target.Present && !targetVacated
	// A person must first say which stays.
	twoPages := e.arrived && (!s.Remote.HasBase(move.To) && s.Remote.Current(move.To) != nil || s.isContested(move.To))
	if twoPages || target.Problem != nil || s.Remote.Unknown(move.To) || !target.Present && s.Remote.Current(move.To) == nil {
		return e, journal.ErrOffline // the page is out of reach in this pass
	}
	if e.rescue.Local {
		e.rescue.Edit, err = s.Remotes.Tree.Read(move.Local)
	} else {
		e.rescue.Edit, err = s.Remote.RemoteContent(move.View)
	}
	if err == nil && ancestor == nil {
		e.rescue.Base, err = s.Remote.ContentIfKnown(move.Base)
	}
	return e, err
}

// isContested reports whether the folder and some remote are known to have two pages at path.
func (s *Stage) isContested(path string) bool {
	return s.Remotes.Any(func(on *remote.State) bool {
		return !on.HasBase(path) && on.Current(path) != nil && on.Row(path).Conflict
	})
}

// queue merges an edit into the page if that has arrived. Otherwise the edit
// is put at the new path with its base, and the page is merged into it as it is pulled.
func (s *Stage) queue(e edit) {
	s.Remote.KeepPending(e.To)
	if !e.arrived {
		hash := e.Base.Hash
		if e.rescue.Base != nil {
			hash = digest.Of(e.rescue.Base)
		}
		s.Remote.SetBase(e.To, &rows.Entry{File: backends.File{Path: e.To}, Hash: hash}, e.rescue.Base)
		e.rescue.Base, _ = s.Remotes.Tree.Content(e.To)
		e.rescue.Local = true
	}
	s.Rescues.Add(e.To, e.rescue)
}

// recordedAncestors finds the unedited files that descend from the content that their record
// moved. Such a file holds an edit that was published as the page was being moved.
func (s *Stage) recordedAncestors(moves []Move) (map[string][]byte, error) {
	var paths []string
	for _, move := range moves {
		// A base with no revision is an edit that has been carried, or, while the remote has the page, a merged proposal.
		carried := move.Base.File.Rev == "" && !move.There
		// A file in conflict descends from its base, though the other side's text may be among its saved versions.
		if move.Here && move.Record.ID != "" && !slices.Contains(move.Record.Hashes, move.Base.Hash) && !carried && !s.Remote.Row(move.Path).Conflict {
			paths = append(paths, move.Path)
		}
	}
	if len(paths) == 0 {
		return nil, nil
	}
	if err := s.Journal.Commit(); err != nil { // a proposal may have replaced that content as the base in this very pass
		return nil, err
	}
	saved, err := s.Journal.VersionsOf(paths...)
	ancestors := map[string][]byte{}
	for _, path := range paths {
		for _, on := range s.Remotes.All { // a text that is still a base need not have been saved
			if content, kept := on.StoredBase(path); kept && on.Base(path).Hash == s.Due[path].Hashes[0] {
				ancestors[path] = content
			}
		}
		for _, version := range saved[path] {
			if version.Hash == s.Due[path].Hashes[0] && version.Reason != fleet.GivenBack && ancestors[path] == nil && err == nil {
				ancestors[path], err = s.Journal.SavedContent(path, version.Hash)
			}
		}
	}
	return ancestors, err
}

// Inherit gives a page that both sides have moved to one path the base that it had, so that their edits merge.
func (s *Stage) Inherit(move Move) error {
	v := s.Remote.View(move.To)
	leftBoth, reachedBoth := !move.Here && move.Remote == nil, v.Local.Present && v.Remote != nil && !s.Remote.Unknown(move.To)
	if move.Guess || !leftBoth || !reachedBoth || v.Base != nil {
		return nil
	}
	if err := s.Identify(v); err != nil {
		return err
	}
	// With that base, another page of the same name would pass for an edit, and replace this one.
	content, _ := s.Remote.StoredBase(move.Path)
	isThePage := func(hash digest.Hash, read func(*remote.View) []byte) bool {
		return hash == move.Base.Hash || decide.Resembles(decide.PhrasesOf(content), decide.PhrasesOf(read(v)))
	}
	// A record that no remote has yet may be of a page that had the path before the folder pulled this one.
	vouched := move.Record.Publisher && (s.Remotes.Synced(move.Record.Path) || slices.Contains(s.Tombstones.Active(move.Path)[move.Record.ID], move.Base.Hash))
	if (vouched && !s.isContested(move.To) || isThePage(v.Local.Hash, s.readLocal)) && (s.Remote.IsSameFile(move.Base, v.Remote) || isThePage(v.Remote.Hash, s.readRemote)) {
		s.Indexer.OweForRemoteChange(s.Remote, v) // with a base, neither side will seem to have added it
		s.Remote.SetBase(move.To, &rows.Entry{File: backends.File{Path: move.To, Mode: move.Base.File.Mode}, Hash: move.Base.Hash}, content)
	}
	return nil
}
