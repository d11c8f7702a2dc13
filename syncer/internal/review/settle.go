package review

import (
	"errors"
	"maps"
	"slices"

	"github.com/wikisync/wikisync/backends"
	"github.com/wikisync/wikisync/internal/base/bundlepath"
	"github.com/wikisync/wikisync/internal/base/digest"
	"github.com/wikisync/wikisync/internal/store/rows"
	"github.com/wikisync/wikisync/syncer/internal/decide"
	"github.com/wikisync/wikisync/syncer/internal/journal"
	"github.com/wikisync/wikisync/syncer/internal/remote"
)

// verdict is one proposal while it is judged.
type verdict struct {
	decide.Proposal
	path string
	row  rows.Proposal
	main rows.Text
	// follows is the result of onlyFollows. stands: main has the change even now. seen: it has had row.Seen.
	follows, stands, seen bool
}

// Settle finds out what has become of the proposals, before any path is decided. One whose review is
// over becomes the base, so that all that main has done to it is an ordinary remote change. It needs
// a fresh listing, and fails with backends.ErrStale if that is one no longer. It returns the accepted
// paths at which main may have other text than was proposed.
func (s *Stage) Settle() (overruled []string, err error) {
	before := s.Remote.Head().ReviewBranch
	if s.Any() {
		if err = s.read(before); err == nil {
			overruled, err = s.settleAll()
		}
	}
	if err != nil {
		return nil, err
	}
	if before != s.name() {
		s.leaveBranch()
	}
	if s.Remote.Joining && s.name() != "" && !s.Any() {
		err = s.recognize()
	}
	s.releaseListings()
	return overruled, err
}

// leaveBranch forgets what waits on the former review branch, so that it is sent anew.
func (s *Stage) leaveBranch() {
	for _, path := range s.Tables.Proposals.Keys() {
		if row, _ := s.Tables.Proposals.Get(path); s.name() == "" || row.State <= rows.Proposed {
			s.Tables.Proposals.Delete(path)
		}
	}
	s.branch = nil
	s.Remote.UpdateHead(func(head *rows.Head) { head.ReviewBranch, head.ReviewLink = s.name(), "" })
}

func (s *Stage) settleAll() (overruled []string, err error) {
	verdicts, err := s.judgeAll()
	if err != nil {
		return nil, err
	}
	pages := false
	for _, v := range verdicts {
		if v.Fate() == decide.Rejected && !v.follows {
			pages = true
		}
	}
	for _, v := range verdicts {
		fate := v.Fate()
		// Only a plan takes a file out of the folder, and only one that main has may remove any.
		dropped := absent(v.main) && absent(v.row.Base) && (!v.Held || bundlepath.IsRecord(v.path))
		switch {
		case fate == decide.Waiting:
			v.row.State = rows.Proposed
		case fate == decide.Accepted && !dropped && !s.lostItsRecord(v):
			s.Remote.RequestMerged = true
			if s.accept(v); !v.stands && !v.follows && !absent(v.row.Text) {
				overruled = append(overruled, v.path)
			}
			continue
		case v.row.State == rows.Proposed:
			v.row.State, v.row.Along = rows.Rejected, v.follows && (pages || fate == decide.Accepted)
			v.row.Commit, v.row.Clash, v.row.Seen = "", nil, digest.Hash{}
		}
		s.put(v.path, v.row)
	}
	if !s.anyRow(func(_ string, row rows.Proposal) bool { return row.State == rows.Proposed }) {
		s.Remote.UpdateHead(func(head *rows.Head) { head.ReviewLink = "" })
	}
	s.Remote.UpdateHead(func(head *rows.Head) { head.Reviewed = head.Cursor })
	return overruled, nil
}

// lostItsRecord reports whether a removal's request was merged without it and its record.
func (s *Stage) lostItsRecord(v *verdict) bool {
	return absent(v.row.Text) && !absent(v.main) && s.recordOf(v.path) != ""
}

func (s *Stage) anyRow(test func(string, rows.Proposal) bool) bool {
	for path, row := range s.Tables.Proposals.All() {
		if test(path, row) {
			return true
		}
	}
	return false
}

func (s *Stage) judgeAll() (verdicts []*verdict, err error) {
	quiet, err := s.isQuiet()
	if err != nil {
		return nil, err
	}
	var proven, likely int // the latest pushes of which main has taken something; anybody can write the same listing
	for _, path := range s.Tables.Proposals.Keys() {
		s.Remote.KeepPending(path)
		v, err := s.judge(path)
		if err != nil && (!journal.IsOnePaths(err) || errors.Is(err, backends.ErrStale)) {
			return nil, err
		} else if err != nil || v == nil {
			continue // the pass names what cannot be read
		}
		v.Quiet, verdicts = quiet, append(verdicts, v)
		if v.Fate() == decide.Accepted && v.row.State == rows.Proposed && (v.Merged || !v.follows) {
			if likely = max(likely, v.row.Push); v.provesMerge() {
				proven = max(proven, v.row.Push)
			}
		}
	}
	for _, v := range verdicts {
		newest := proven
		if v.follows { // a likelihood may cost entries that wikisync made, but nobody's text
			newest = likely
		}
		v.After = newest > 0 && v.row.State == rows.Proposed
		v.With = v.After && v.row.Push <= newest
	}
	return verdicts, nil
}

// provesMerge reports whether an accepted change speaks for the rest of its request. A likeness does not, nor a removal, which anybody can make, nor an empty file, which any text holds.
func (v *verdict) provesMerge() bool {
	return v.Merged || v.OnBranch && v.Reviewed || v.seen || v.Held && !absent(v.row.Text) && v.row.Text.Hash != digest.Of(nil)
}

// isQuiet reports whether merging the branch would change no page.
func (s *Stage) isQuiet() (bool, error) {
	for _, path := range slices.Sorted(maps.Keys(s.branch.Changes)) {
		change := s.branch.Changes[path]
		if revOf(change.Fork) == revOf(change.Now) || s.isListing(path) {
			continue
		}
		if found, err := s.offerAt(path); !found.reviewed || err != nil {
			if journal.IsOnePaths(err) {
				err = nil
			}
			return false, err
		}
	}
	return true, nil
}

// judge gathers what is known of one path by itself. It returns nil if nothing is proposed there.
func (s *Stage) judge(path string) (*verdict, error) {
	row, _ := s.Tables.Proposals.Get(path)
	main, err := s.main(path)
	if err != nil {
		return nil, err
	}
	history, err := s.mainSinceLastLook(path)
	if err == nil && row.Sending != nil {
		row, err = s.confirm(path, row, main, history)
	}
	if err == nil && row.State == rows.NotProposed && row.Earlier != nil {
		if err = s.takeEarlier(path, &row, history); err == nil {
			row.Earlier = nil
			s.put(path, row)
		}
	}
	if err != nil || row.State != rows.Proposed && row.State != rows.Rejected {
		return nil, err
	}
	had, err := s.findRevision(history, func(text rows.Text) bool { return s.holds(path, text, row.Base, row.Text) })
	if err != nil {
		return nil, err
	}
	v := &verdict{path: path, row: row, main: main, follows: s.onlyFollows(path, row), stands: s.holds(path, main, row.Base, row.Text)}
	v.Held, v.Merged = !absent(had) || v.stands, s.branch.Merged[row.Commit]
	if !v.Held && !v.Merged {
		if err := s.noteMain(v, history); err != nil {
			return nil, err
		}
	}
	found, err := s.offerAt(path)
	if err != nil {
		return nil, err
	}
	v.Reviewed, v.Offered = found.reviewed, !same(found.Text, main)
	own := v.Offered && s.holds(path, found.Text, v.row.Base, v.row.Text)
	v.OnBranch, v.Stalled = own || s.branch.Unmerged[row.Commit], own || found.clashes
	if !v.OnBranch && row.State == rows.Proposed { // the branch may have been rebased
		sent, err := s.findRevision(s.branch.Changes[path].OnBranch, func(text rows.Text) bool { return s.holds(path, text, v.row.Base, v.row.Text) })
		if v.OnBranch = !absent(sent); err != nil {
			return nil, err
		}
	}
	if v.OnBranch && v.Offered && !v.follows {
		v.row.Seen = found.Hash
	}
	return v, nil
}

// mainSinceLastLook returns main's revisions of path that no Settle has seen.
func (s *Stage) mainSinceLastLook(path string) ([]backends.File, error) {
	head := s.Remote.Head()
	if head.Reviewed == head.Cursor || head.Reviewed == "" {
		return nil, nil
	}
	request := backends.HistoryRequest{File: backends.File{Path: path}, Since: head.Reviewed}
	if base := s.Remote.Base(path); base != nil {
		request.After = base.File.Version
	}
	return s.Remote.HistoryOrNone(request)
}

// takeEarlier makes a superseded text the base, if the request was merged just before the latest push to it. That push then still waits.
func (s *Stage) takeEarlier(path string, row *rows.Proposal, history []backends.File) error {
	earlier, err := s.findRevision(history, func(text rows.Text) bool { return slices.Contains(row.Earlier, text.Hash) })
	if err == nil && !absent(earlier) && same(s.base(path), row.Base) {
		s.setBase(path, earlier)
		row.Base, row.Earlier = earlier, nil
	}
	return err
}

// noteMain looks at a change of main's that does not hold the proposal.
func (s *Stage) noteMain(v *verdict, history []backends.File) error {
	if err := s.takeEarlier(v.path, &v.row, history); err != nil {
		return err
	}
	news := !same(v.main, v.row.Base) && sideOf(v.main) != remote.SideOf(s.Remote.Base(v.path)) && !s.Remote.Row(v.path).Conflict
	if !news || v.row.State != rows.Proposed || absent(v.main) || absent(v.row.Text) || v.follows {
		return nil
	}
	seen, err := s.findRevision(history, func(text rows.Text) bool { return text.Hash == v.row.Seen })
	v.seen = !absent(seen) || v.main.Hash == v.row.Seen
	// The entries of a log resemble each other.
	v.Rewritten = v.seen || !s.isListing(v.path) && decide.ShowsTrace(v.main.Content, v.row.Base.Content, v.row.Text.Content)
	return err
}

// confirm finds out whether a push that got no answer has landed.
func (s *Stage) confirm(path string, row rows.Proposal, main rows.Text, history []backends.File) (rows.Proposal, error) {
	sending, change := *row.Sending, s.branch.Changes[path]
	// What the branch had before the push proves nothing, nor the text that it starts from, which a merge of main has brought.
	first := 0
	for i, file := range change.OnBranch {
		if sending.After != "" && file.Version == sending.After {
			first = i + 1
		}
	}
	onBranch := slices.DeleteFunc(slices.Clone(change.OnBranch[first:]), func(file backends.File) bool { return file.Rev == revOf(change.Fork) })
	found, err := s.findRevision(slices.Concat(history, onBranch), func(text rows.Text) bool { return text.Hash == sending.As })
	if err != nil {
		return row, err
	}
	removed := sending.As.IsZero() && (absent(main) || change.Fork != nil && change.Now == nil)
	if row.Sending = nil; removed || !absent(found) {
		row = proposed(row, sending, s.branch.Tip)
	}
	s.put(path, row)
	return row, nil
}

// maxEarlier bounds the superseded texts of one proposal that are remembered.
const maxEarlier = 8

// proposed returns the row of a change that the branch has at commit.
func proposed(before rows.Proposal, sent rows.Sending, commit string) rows.Proposal {
	row := rows.Proposal{State: rows.Proposed, Base: sent.Base, Text: sent.Text, Push: sent.Push, Commit: commit}
	if before.State == rows.Proposed && !absent(before.Text) {
		row.Earlier = append(slices.Clone(before.Earlier[max(0, len(before.Earlier)+1-maxEarlier):]), before.Text.Hash)
	}
	return row
}

func (s *Stage) accept(v *verdict) {
	row, ok := s.rebased(v.path, v.row)
	s.Tables.Proposals.Delete(v.path)
	if bundlepath.IsRecord(v.path) {
		s.Tables.Owed.Delete(v.path) // a file that the reviewer kept is not removed again
	}
	if ok && !absent(row.Text) && !same(row.Text, row.Base) {
		s.setBase(v.path, row.Text)
	}
}

// releaseListings lets the indexes and logs of a rejected request go back to main's, once its pages are dealt with.
func (s *Stage) releaseListings() {
	if s.anyRow(func(path string, row rows.Proposal) bool { return row.State == rows.Rejected && !row.Along }) {
		return
	}
	for _, path := range s.Tables.Proposals.Keys() {
		if row, _ := s.Tables.Proposals.Get(path); row.State == rows.Rejected && s.Remote.HasBase(path) {
			s.accept(&verdict{path: path, row: row})
		}
	}
}

// recognize takes the folder's files that the branch has for proposed, as after the loss of the ledger.
func (s *Stage) recognize() error {
	if err := s.read(s.name()); err != nil {
		return err
	}
	s.Tombstones.ReadNew()
	for _, path := range slices.Sorted(maps.Keys(s.branch.Changes)) {
		if err := s.recognizeAt(path); err != nil && !journal.IsOnePaths(err) {
			return err
		}
	}
	s.Remote.UpdateHead(func(head *rows.Head) { head.Reviewed = head.Cursor })
	return nil
}

func (s *Stage) recognizeAt(path string) error {
	change, local := s.branch.Changes[path], s.Remotes.Tree.Look(path)
	if s.Remote.HasBase(path) || !local.Present && !s.Tombstones.Names(path) {
		return nil
	}
	found, err := s.offerAt(path)
	if err != nil || found.reviewed {
		return err
	}
	base, text := change.Fork, found.Text
	switch {
	case change.Now == nil && base != nil && len(s.Tombstones.Active(path)) > 0:
		return s.Remote.BaseOnRemote(*base)
	case !local.Present:
		return nil
	case local.Hash == text.Hash && !found.clashes:
		base = s.mainFile(path)
	default:
		if text, err = s.findRevision(change.OnBranch, func(text rows.Text) bool { return text.Hash == local.Hash }); absent(text) || err != nil {
			return err
		}
	}
	if base != nil {
		if err := s.Remote.BaseOnRemote(*base); err != nil {
			return err
		}
	}
	if !same(text, s.base(path)) {
		s.put(path, rows.Proposal{State: rows.Proposed, Base: s.base(path), Text: text, Push: 1, Commit: s.branch.Tip})
	}
	return nil
}
