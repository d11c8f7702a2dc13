// Package review sends a pass's changes to a review branch, and finds out what became
// of them. A proposal changes no base until its review is over. It owns each remote's Proposals.
package review

import (
	"slices"

	"github.com/wikisync/wikisync/backends"
	"github.com/wikisync/wikisync/internal/base/bundlepath"
	"github.com/wikisync/wikisync/internal/base/digest"
	"github.com/wikisync/wikisync/internal/base/proposal"
	"github.com/wikisync/wikisync/internal/format/links"
	"github.com/wikisync/wikisync/internal/format/okf"
	"github.com/wikisync/wikisync/internal/store/folder"
	"github.com/wikisync/wikisync/internal/store/rows"
	"github.com/wikisync/wikisync/syncer/internal/decide"
	"github.com/wikisync/wikisync/syncer/internal/journal"
	"github.com/wikisync/wikisync/syncer/internal/publish"
	"github.com/wikisync/wikisync/syncer/internal/remote"
	"github.com/wikisync/wikisync/syncer/internal/tombstone"
)

// maxKeptText is the largest content that a proposal keeps. A larger file does not merge.
const maxKeptText = 32 << 20

// Stage works on one remote during one pass.
type Stage struct {
	*publish.Publisher
	Tombstones *tombstone.Book
	// Withdrawn lists the paths whose change Propose has taken off the branch.
	Withdrawn []string

	// branch is nil until the review branch has been read.
	branch *proposal.Branch
	texts  map[backends.File]rows.Text
	offers map[string]offer
}

// offer is what the review branch would make of a path, if it were merged now.
type offer struct {
	rows.Text
	// clashes: it does not merge with main, and Text is the branch's own.
	clashes bool
	// reviewed: main has had the branch's change.
	reviewed bool
}

// Any reports whether some change is proposed or rejected.
func (s *Stage) Any() bool { return !s.Tables.Proposals.Empty() }

func (s *Stage) name() string { return s.Remote.Settings.ReviewBranch }

func (s *Stage) read(name string) error {
	var commits []string
	for _, row := range s.Tables.Proposals.All() {
		commits = append(commits, row.Commit)
	}
	slices.Sort(commits)
	branch, err := s.Remote.ReadBranch(name, slices.Compact(commits))
	if err == nil {
		s.branch, s.texts, s.offers = &branch, map[backends.File]rows.Text{}, map[string]offer{}
	}
	return err
}

func textOf(path string, content []byte, mode backends.Mode) rows.Text {
	text := rows.Text{Hash: digest.Of(content), Mode: mode, Concept: folder.IsConcept(path, content, mode)}
	if len(content) <= maxKeptText && !okf.IsBinary(content) {
		text.Content = append([]byte{}, content...)
	}
	return text
}

func sideOf(text rows.Text) decide.Side { return decide.Side{Hash: text.Hash, Mode: text.Mode} }

func same(a, b rows.Text) bool { return sideOf(a) == sideOf(b) }

func absent(text rows.Text) bool { return text.Hash.IsZero() }

// download returns the zero Text for no file.
func (s *Stage) download(file *backends.File) (rows.Text, error) {
	if file == nil {
		return rows.Text{}, nil
	}
	if _, known := s.texts[*file]; !known {
		entry, content, err := s.Remote.Download(*file)
		if err != nil {
			return rows.Text{}, err
		}
		s.texts[*file] = textOf(file.Path, content, entry.File.Mode)
	}
	return s.texts[*file], nil
}

func (s *Stage) mainFile(path string) *backends.File {
	if entry := s.Remote.Current(path); entry != nil {
		return &entry.File
	}
	return nil
}

// main returns what main now has at path.
func (s *Stage) main(path string) (rows.Text, error) {
	if current := s.Remote.Current(path); current != nil && remote.SideOf(current) == remote.SideOf(s.Remote.Base(path)) {
		if base := s.base(path); base.Content != nil {
			return base, nil
		}
	}
	return s.download(s.mainFile(path))
}

// base returns what the folder and main last agreed on.
func (s *Stage) base(path string) rows.Text {
	entry := s.Remote.Base(path)
	if entry == nil {
		return rows.Text{}
	}
	content, _ := s.Remote.StoredBase(path)
	return rows.Text{Hash: entry.Hash, Mode: entry.File.Mode, Concept: entry.Concept, Content: content}
}

func (s *Stage) setBase(path string, text rows.Text) {
	s.Remote.SaveBase(path, s.Remote.ReplacedByPush())
	s.Remote.SetBase(path, &rows.Entry{File: backends.File{Path: path, Mode: text.Mode}, Hash: text.Hash, Concept: text.Concept}, text.Content)
}

func (s *Stage) merge(path string, base, ours, theirs rows.Text) (rows.Text, bool) {
	switch {
	case same(ours, theirs) || same(theirs, base):
		return ours, true
	case same(ours, base):
		return theirs, true
	case ours.Content == nil || theirs.Content == nil:
		return rows.Text{}, false
	}
	file, facts := s.Remotes.File(path), decide.Facts{Local: sideOf(ours), Remote: sideOf(theirs), Base: sideOf(base)}
	file.Unmergeable = s.Remotes.Tree.NeverMerges(path)
	merged, ok := file.MergeSides(facts, base.Content, ours.Content, theirs.Content)
	return textOf(path, merged, facts.MergedMode()), ok
}

// holds reports whether text has the whole change from base to changed.
func (s *Stage) holds(path string, text, base, changed rows.Text) bool {
	merged, ok := s.merge(path, base, changed, text)
	return ok && same(merged, text)
}

// findRevision returns the latest of files for which test holds, or the zero Text.
func (s *Stage) findRevision(files []backends.File, test func(rows.Text) bool) (rows.Text, error) {
	for _, file := range slices.Backward(files) {
		text, err := s.download(&file)
		if err != nil && !journal.IsOnePaths(err) || err == nil && test(text) {
			return text, err
		}
	}
	return rows.Text{}, nil
}

func (s *Stage) offerAt(path string) (offer, error) {
	if known, ok := s.offers[path]; ok {
		return known, nil
	}
	main, err := s.main(path)
	change := s.branch.Changes[path]
	if err != nil || revOf(change.Fork) == revOf(change.Now) {
		return offer{Text: main}, err
	}
	if s.isListing(path) {
		change = sinceSquash(change)
	}
	fork, err := s.download(change.Fork)
	if err != nil {
		return offer{}, err
	}
	now, err := s.download(change.Now)
	if err != nil {
		return offer{}, err
	}
	if bundlepath.IsIndex(path) && change.Fork != s.branch.Changes[path].Fork {
		now = s.withEntriesOfWithdrawn(path, fork, now)
	}
	// After a squash the histories do not show that the change was merged, and main may since have changed it again.
	had, err := s.findRevision(change.OnMain, func(text rows.Text) bool { return s.holds(path, text, fork, now) })
	found := offer{Text: main, reviewed: true}
	if absent(had) && !s.holds(path, main, fork, now) {
		merged, ok := s.merge(path, fork, now, main)
		if found = (offer{Text: merged}); !ok {
			found = offer{Text: now, clashes: true}
		}
	}
	if err == nil {
		s.offers[path] = found
	}
	return found, err
}

// sinceSquash starts a change at the latest revision that both branches have had. Listings always merge, so from
// an older start an entry that main took by a squash would pass for main's own, and win over the branch's later words.
func sinceSquash(change proposal.Change) proposal.Change {
	for _, file := range slices.Backward(change.OnBranch) {
		if i := slices.IndexFunc(change.OnMain, func(other backends.File) bool { return other.Rev == file.Rev }); i >= 0 && file.Rev != revOf(change.Now) {
			change.Fork, change.OnMain = &change.OnMain[i], change.OnMain[i+1:]
			break
		}
	}
	return change
}

// withEntriesOfWithdrawn gives the branch's index back the entries that it lost with new pages which were taken off
// the branch, and which main has got all the same. The request does not remove those pages, so it must not unlist them.
func (s *Stage) withEntriesOfWithdrawn(path string, before, now rows.Text) rows.Text {
	var pages []string
	kept := map[string]bool{}
	for page, change := range s.branch.Changes {
		if change.Fork == nil && change.Now == nil && s.mainFile(page) != nil {
			pages, kept[page] = append(pages, page), true
			for dir := range bundlepath.Above(page) {
				kept[dir] = dir != ""
			}
		}
	}
	if len(pages) == 0 || now.Content == nil {
		return now
	}
	if listed, ok := s.Indexer.WithEntriesBack(path, before.Content, now.Content, kept, links.NewResolver(bundlepath.Sorted(pages))); ok {
		return textOf(path, listed, now.Mode)
	}
	return now
}

func revOf(file *backends.File) string {
	if file == nil {
		return ""
	}
	return file.Rev
}

// rebased brings a proposal up to the base, as the folder's file has been. It
// fails if a person had to settle that, and then returns the proposal as it was.
func (s *Stage) rebased(path string, row rows.Proposal) (rows.Proposal, bool) {
	base := s.base(path)
	if same(base, row.Base) {
		return row, true
	}
	text, ok := s.merge(path, row.Base, row.Text, base)
	if ok {
		row.Base, row.Text = base, text
		s.put(path, row)
	}
	return row, ok
}

func (s *Stage) put(path string, row rows.Proposal) {
	if row.State == rows.NotProposed && row.Sending == nil && row.Clash == nil && row.Earlier == nil {
		s.Tables.Proposals.Delete(path)
		return
	}
	s.Tables.Proposals.Put(path, row)
}

// isListing reports whether path is an index or a log, and not a page of that name.
func (s *Stage) isListing(path string) bool {
	if bundlepath.IsLog(path) {
		content, _ := s.Remotes.Tree.Content(path)
		return s.Remotes.File(path).IsLog(content)
	}
	return bundlepath.IsIndex(path) && s.Remotes.File(path).InWiki
}
