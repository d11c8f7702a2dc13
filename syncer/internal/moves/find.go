// Package moves finds the pages that have moved, on either side, and takes the
// edits of an old path along to the new one. It removes nothing; a deletion record does that.
package moves

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"slices"

	"github.com/wikisync/wikisync/backends"
	"github.com/wikisync/wikisync/internal/base/bundlepath"
	"github.com/wikisync/wikisync/internal/format/deletion"
	"github.com/wikisync/wikisync/internal/store/rows"
	"github.com/wikisync/wikisync/syncer/internal/decide"
	"github.com/wikisync/wikisync/syncer/internal/draft"
	"github.com/wikisync/wikisync/syncer/internal/filter"
	"github.com/wikisync/wikisync/syncer/internal/remote"
	"github.com/wikisync/wikisync/syncer/internal/tombstone"
)

// maxChain bounds how often a page is followed from one move to the next.
const maxChain = 64

// Move is a page that has left the path of its View.
type Move struct {
	*remote.View
	// To is where the page now is.
	To string
	// Guess: it may as well be at another of the new paths, so nothing is done on it.
	Guess bool
	// Here and There say whether the folder and the remote still hold the page at the old path.
	Here, There bool
	// Record is the one that removes the old path, if one is due.
	Record tombstone.Due
	// Reverted: somebody has taken the text that it moves back to an earlier one, on a remote that has yet to get it.
	Reverted bool
}

// Reused reports whether a side has put another page at the old path.
func (m Move) Reused() bool { return m.Local.Present && !m.Here || m.Remote != nil && !m.There }

// Stage works on one remote during one pass, and adds to its plan.
type Stage struct {
	*draft.Plan
	// Follow is the setting moves=follow.
	Follow bool
	// Due is what the records that are not yet carried out say of each path.
	Due map[string]tombstone.Due
}

// Found is what became of the paths that a side has lost.
type Found struct {
	Moves []Move
	// Lost holds the paths whose page is nowhere.
	Lost []*remote.View
	// Forks holds, for a page that the sides moved differently, its old path and the two new ones.
	Forks [][3]string
}

// MayHaveMoved is a cheap look at whether a page can have left path.
func (s *Stage) MayHaveMoved(path string) bool {
	if bundlepath.IsRecord(path) {
		return false
	}
	base, row := s.Remote.Base(path), s.Remote.Row(path)
	if base == nil && row.MovedTo == "" {
		return false
	}
	local := s.Remotes.Tree.Look(path)
	if !local.Present || row.Entry == nil || s.Due[path].To != "" {
		return base != nil
	}
	if row.MovedTo != "" { // it is back, and its entry may have followed the move
		s.Indexer.Owe(s.Remote, path)
		s.Remote.NoteMove(path, "", false)
	}
	return base != nil && !row.Conflict && local.Hash != base.Hash && (row.Entry.Hash != base.Hash || local.Stamp.Size == 0)
}

// Find says where the pages of views went. candidates are all of the pass's, in order.
func (s *Stage) Find(views []*remote.View, candidates []string) (Found, error) {
	found, err := s.find(views, candidates)
	if err != nil {
		return found, err
	}
	if traced, err := s.trace(found.Lost); err != nil || !traced {
		return found, err
	}
	return s.find(views, candidates)
}

// Accept notes what follows from the moves found, drops those that the remote's direction rules out, and says what a person should know.
func (s *Stage) Accept(found *Found) (notes []string) {
	for _, fork := range found.Forks {
		notes = append(notes, fmt.Sprintf("%s was moved both to %s and to %s; both are kept, so merge them and delete one", fork[0], fork[1], fork[2]))
	}
	var seen []deletion.Move
	for _, move := range found.Moves {
		// Its text is safe at the new path, so an empty file at the old one is a new page. Not so a later text that another remote has.
		for _, on := range s.Remotes.All {
			if s.Follow && move.Local.Present && !move.Here && !move.Guess && !s.Rescues.InConflict(move.To) && remote.SideOf(on.Base(move.Path)).Hash == move.Base.Hash {
				on.Update(move.Path, func(row *rows.Open) { row.Approved = move.Local.Hash })
			}
		}
		if !move.Guess && (!s.Remote.Settings.PushOnly || !move.Here) {
			seen = append(seen, deletion.Move{From: move.Path, To: move.To})
		}
	}
	if s.Remote.Settings.PushOnly { // an edit on it is a stray, and stays where it is
		found.Moves = slices.DeleteFunc(found.Moves, Move.Edited)
	}
	return append(notes, filter.Revealed(seen, s.Remotes)...)
}

func (s *Stage) find(views []*remote.View, candidates []string) (found Found, err error) {
	if err := s.Recognize(views, candidates); err != nil {
		return found, err
	}
	var open []*remote.View
	for _, v := range views {
		if move, known := s.known(v); known {
			found.Moves = append(found.Moves, move)
			found.Forks = append(found.Forks, s.recordedFork(move)...)
		} else {
			open = append(open, v)
		}
	}
	taken := map[string]bool{}
	for _, move := range found.Moves {
		taken[move.To] = true
	}
	paths := slices.DeleteFunc(slices.Clone(candidates), func(path string) bool { return taken[path] || bundlepath.IsRecord(path) })
	here, err := s.pairInFolder(open, paths)
	if err != nil {
		return found, err
	}
	there, err := s.pairOnRemote(open, paths)
	if err != nil {
		return found, err
	}
	for _, v := range open {
		if local, theirs := here.Sure[v.Path], there.Sure[v.Path]; local != "" && theirs != "" && local != theirs {
			found.Forks = append(found.Forks, [3]string{v.Path, local, theirs})
		} else if move := s.observed(v, here, there); move.To != "" {
			found.Moves = append(found.Moves, move)
		} else if !v.Local.Present || v.Remote == nil {
			found.Lost = append(found.Lost, v)
		}
	}
	for i := range found.Moves {
		if move := &found.Moves[i]; move.editedThere() && s.isMadeAnew(move.View) {
			move.There = false
		}
		if move := found.Moves[i]; move.Edited() && s.mayHoldAnotherPage(move) {
			found.Moves[i].Here = move.Here && !s.isReplacedInFolder(move.View)
			found.Moves[i].There = move.There && !s.isReplacedOnRemote(move.View) && (move.Reverted || !s.isStaleOnRemote(move.View))
		}
	}
	found.Moves = s.withoutTied(found.Moves, candidates)
	for _, move := range found.Moves {
		// Noted before the new path syncs, after which nothing shows that it is new.
		if !move.Reused() && move.Here != move.There {
			s.Remote.NoteMove(move.Path, move.To, move.Guess)
		}
	}
	return found, nil
}

// isMadeAnew reports whether the remote lost the base's file before it got this one. That need not descend
// from the base, and carried as an edit it could undo later ones. Under review a merged proposal has no revision either.
func (s *Stage) isMadeAnew(v *remote.View) bool {
	if v.Base.File.Rev == "" {
		return !s.Proposes()
	}
	return s.Remote.CanMove() && !s.Remote.IsSameFile(v.Base, v.Remote)
}

// mayHoldAnotherPage reports whether a text at the old path that is unlike the base counts as a new page, which must not
// replace the moved one, and not as a rewrite. Only of a short page, at a path that no record has emptied, is nothing known by its words.
func (s *Stage) mayHoldAnotherPage(move Move) bool {
	base, _ := s.Remote.StoredBase(move.Path)
	return !decide.PhrasesOf(base).IsShort() || move.Record.ID == "" && s.Tombstones.Names(move.Path)
}

// recordedFork returns the fork, if two records take a page to different paths.
func (s *Stage) recordedFork(move Move) [][3]string {
	if len(s.Tombstones.Active(move.Path)) < 2 {
		return nil
	}
	to := slices.DeleteFunc(s.Tombstones.Destinations(move.Path), func(path string) bool { return !s.exists(path) || len(s.Tombstones.Active(path)) > 0 })
	if len(to) < 2 {
		return nil
	}
	return [][3]string{{move.Path, to[0], to[1]}}
}

// trace asks the remote's history where the edited pages among lost went, since one may have been
// rewritten after its move. It reports whether it has noted a move. A history that cannot be read shows none.
func (s *Stage) trace(lost []*remote.View) (traced bool, err error) {
	var paths []string
	for _, v := range lost {
		if v.Remote == nil && v.Local.Present && v.Local.Hash != v.Base.Hash && !s.Remote.Row(v.Path).Conflict && s.Due[v.Path].ID == "" {
			paths = append(paths, v.Path)
		}
	}
	if len(paths) == 0 || !s.Remote.KnowsDeleted() {
		return false, nil
	}
	deleted, err := s.Remote.AskDeleted(paths)
	if errors.Is(err, remote.ErrLeft) || s.Context.Err() != nil {
		return false, cmp.Or(err, s.Context.Err())
	}
	for _, path := range paths {
		if to := deleted[path].MovedTo; to != "" && s.Remote.Current(to) != nil && !s.Remotes.Tree.Look(to).Exists() {
			s.Remote.NoteMove(path, to, false)
			traced = true
		}
	}
	return traced, nil
}

// observed returns the move that the pairs of the folder and the remote show. It has no To if there is none.
func (s *Stage) observed(v *remote.View, here, there decide.Pairs) Move {
	move := Move{View: v, Record: s.Due[v.Path]}
	if to, sure := s.Remote.MovedTo(v.Path); to != "" && !sure && here.Sure[v.Path] == to && s.Remote.WouldCopy(v.Path, to) {
		delete(here.Sure, v.Path) // it is the only new path just because the others that fit have been published
	}
	switch local, theirs := here.Sure[v.Path], there.Sure[v.Path]; {
	case isNested(v.Path, cmp.Or(local, theirs)): // neither side can have the new path before it has lost the old
	case local != "" && (theirs != "" || s.isFreeOnRemote(local)):
		move.To, move.There = local, v.Remote != nil && theirs == ""
	case theirs != "" && s.isFreeInFolder(theirs):
		move.To, move.Here = theirs, v.Local.Present
	default:
		move.To, move.Guess = s.guess(v, cmp.Or(here.Guessed[v.Path], there.Guessed[v.Path])), true
		move.Here, move.There = v.Local.Present, v.Remote != nil
	}
	return move
}

// isStaleOnRemote reports whether the remote has gone back to a text that a record deleted. Carried as an edit, it would undo the later ones.
func (s *Stage) isStaleOnRemote(v *remote.View) bool {
	deleted := slices.Concat(slices.Collect(maps.Values(s.Tombstones.Active(v.Path)))...)
	return v.Remote.Hash != v.Base.Hash && slices.Contains(deleted, v.Remote.Hash)
}

// guess returns the guess of this pass, or else that of an earlier one.
func (s *Stage) guess(v *remote.View, fresh string) string {
	if v.Local.Present == (v.Remote != nil) {
		return ""
	}
	if earlier, _ := s.Remote.MovedTo(v.Path); fresh == "" && s.exists(earlier) {
		return earlier
	}
	return fresh
}

// known returns the move that a record or an earlier pass tells of.
func (s *Stage) known(v *remote.View) (Move, bool) {
	due := s.Due[v.Path]
	move := Move{View: v, To: s.destination(v.Path), Record: due, Here: v.Local.Present, There: v.Remote != nil}
	if move.To == "" {
		return move, false
	}
	if due.To == "" {
		return move, !move.Here || !move.There
	}
	move.Here = move.Here && due.OnFolder && (slices.Contains(due.Hashes, v.Local.Hash) || s.isKnownWhereRecorded(v.Path, due))
	// Whoever brings a record to a remote answers for the edits that the record does not know of.
	move.Reverted = move.There && due.Publisher && s.Remote.Current(due.Path) == nil && v.Remote.Hash != v.Base.Hash && s.Tombstones.Took(v.Path, v.Base.Hash)
	if move.There && !slices.Contains(due.Hashes, v.Remote.Hash) {
		if !move.Here && v.Local.Hash == v.Remote.Hash { // both have another page there by now
			return move, false
		}
		if move.There = due.Publisher && !s.Remote.HasBase(due.Path); !move.There {
			other := s.isReplacedOnRemote(v)
			move.There = due.Publisher && !other && !s.Remote.Can.Atomic
			return move, move.There || other
		}
	}
	return move, true
}

// isKnownWhereRecorded reports whether the folder's file descends from the one that a record moved. It does not if the remote from which the record came never had it.
func (s *Stage) isKnownWhereRecorded(path string, due tombstone.Due) bool {
	return !s.Remotes.Synced(due.Path) || s.Remotes.Any(func(on *remote.State) bool { return on.HasBase(due.Path) && on.HasBase(path) })
}

// destination follows a page through the moves that are not finished. It is "" if that ends nowhere.
func (s *Stage) destination(from string) string {
	at := from
	for range maxChain {
		next := s.Due[at].To
		if next == "" {
			next = s.notedMove(at)
		}
		if next == "" && at != from && !s.exists(at) { // a later move may be finished before an earlier one
			next, _ = s.Tombstones.MovedTo(at)
		}
		if next == "" || next == from {
			break
		}
		at = next
	}
	if at == from || !s.exists(at) {
		return ""
	}
	return at
}

// notedMove is a move that this remote has seen, or that another has seen in the folder.
func (s *Stage) notedMove(path string) string {
	inFolder := s.Remotes.Tree.Look(path).Present
	for _, on := range s.Remotes.All {
		lacking := !inFolder || on == s.Remote && on.Current(path) == nil
		if to, sure := on.MovedTo(path); sure && lacking && on.HasBase(path) {
			return to
		}
	}
	return ""
}

// exists reports whether some side has path, or may have.
func (s *Stage) exists(path string) bool {
	onRemote := func(on *remote.State) bool { return on.Current(path) != nil || on.Unknown(path) }
	return path != "" && (s.Remotes.Tree.Look(path).Exists() || s.Remotes.Any(onRemote))
}

// isFreeOnRemote reports whether the remote has no page of its own, unknown here, at a new path of the folder's.
func (s *Stage) isFreeOnRemote(path string) bool {
	return s.Remote.Current(path) == nil || s.Remote.HasBase(path)
}

func (s *Stage) isFreeInFolder(path string) bool {
	return !s.Remotes.Tree.Look(path).Exists() || s.Remote.HasBase(path)
}

// withoutTied drops the moves whose edit holds only at the old path: that of a link,
// of an index for a page that stays in its folder, of a listing for pages that the remote does not see, or the first text of a blank file that has another at the new path.
func (s *Stage) withoutTied(moves []Move, candidates []string) []Move {
	moved := map[string]bool{}
	for _, move := range moves {
		moved[move.Path] = true
	}
	return slices.DeleteFunc(moves, func(move Move) bool {
		if move.Here && s.Lens().HoldsHidden(move.Path) || move.Edited() && s.wasFilledIn(move) {
			return true
		}
		isLink := move.Base.File.Mode == backends.Link || move.Local.Mode == backends.Link
		if !bundlepath.IsIndex(move.Path) || !move.Edited() {
			return isLink && move.Edited()
		}
		dir := bundlepath.Dir(move.Path)
		others := slices.AppendSeq(slices.Clone(decide.Beneath(dir, candidates)), maps.Keys(maps.Collect(s.Remote.Bases(dir))))
		return slices.ContainsFunc(others, func(path string) bool { return !moved[path] && s.exists(path) })
	})
}

// wasFilledIn reports whether a blank file has been given a text at its new path, or shares only its blankness with that.
func (s *Stage) wasFilledIn(move Move) bool {
	if base, stored := s.Remote.StoredBase(move.Path); !stored || !decide.IsUnwritten(move.Path, base) {
		return false
	}
	v := s.Remote.View(move.To)
	unrelated := move.Record.To == "" && bundlepath.Dir(move.Path) != bundlepath.Dir(move.To) && bundlepath.Base(move.Path) != bundlepath.Base(move.To)
	return unrelated || v.Local.Present && v.Local.Hash != move.Base.Hash || v.Remote != nil && v.Remote.Hash != move.Base.Hash
}

func isNested(a, b string) bool {
	return b != "" && (bundlepath.Within(a, b) || bundlepath.Within(b, a))
}
