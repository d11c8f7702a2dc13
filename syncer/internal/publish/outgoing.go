package publish

import (
	"bytes"
	"slices"
	"strings"

	"github.com/wikisync/wikisync/internal/base/bundlepath"
	"github.com/wikisync/wikisync/internal/format/links"
	"github.com/wikisync/wikisync/internal/format/okf"
	"github.com/wikisync/wikisync/syncer/internal/decide"
	"github.com/wikisync/wikisync/syncer/internal/index"
	"github.com/wikisync/wikisync/syncer/internal/remote"
)

// An index or a log tells a remote only of what the remote has, so a page that it
// refuses, or that is ignored or withheld, shows in neither. The folder's own file
// keeps every entry, and goes whole once they can.

// outgoing returns uploads with each listing cut down, and without those that then change nothing.
func (s *sending) outgoing(uploads []*Upload) (kept []*Upload) {
	coming := placesOf(uploads)
	for path := range s.Memory.Skipped {
		markPlace(coming, path)
	}
	kept = slices.Clone(uploads)
	var listings []int
	for i, u := range uploads {
		if RankOf(u.Path) == Listings && u.Local != nil {
			listings = append(listings, i)
		}
	}
	// The deepest go first, since an index that is sent may be all that the remote gets of its folder.
	slices.SortStableFunc(listings, func(a, b int) int { return strings.Count(uploads[b].Path, "/") - strings.Count(uploads[a].Path, "/") })
	for _, i := range listings {
		if kept[i] = s.cutDown(uploads[i], coming); kept[i] != nil {
			markPlace(coming, kept[i].Path)
		}
	}
	return slices.DeleteFunc(kept, func(u *Upload) bool { return u == nil })
}

// placesOf returns the uploads other than indexes, and the folders above them.
func placesOf(uploads []*Upload) map[string]bool {
	places := make(map[string]bool, len(uploads))
	for _, u := range uploads {
		if !bundlepath.IsIndex(u.Path) {
			markPlace(places, u.Path)
		}
	}
	return places
}

func markPlace(places map[string]bool, path string) {
	for ; path != "" && !places[path]; path = bundlepath.Dir(path) {
		places[path] = true
	}
}

func (s *sending) cutDown(u *Upload, coming map[string]bool) *Upload {
	file, dir := s.Remotes.File(u.Path), bundlepath.Dir(u.Path)
	content, err := s.Remotes.Tree.Read(u.Local)
	if u.Content != nil {
		content, u = u.Content, &Upload{Path: u.Path, Mode: u.Mode, Old: u.Old, Content: u.Content, PutBack: u.PutBack}
	} else if err != nil {
		return u // sending it meets the same fault
	}
	published, _ := s.Remote.StoredBase(u.Path)
	if u.PutBack {
		published, _ = s.Remote.ContentIfKnown(u.Old) // without it every entry counts as new
	}
	lacks := func(target string) bool { return !coming[target] && s.staysBehind(target) }
	rest, why := content, decide.Finding{Reason: decide.SkipEntries}
	switch {
	case file.IsLog(content) && okf.IsUTF8(content):
		rest = logWithout(u.Path, content, published, lacks)
	case bundlepath.IsIndex(u.Path) && file.InWiki && file.MayBeIndex() && okf.IsListing(content):
		if refusal, waits := s.refusedRemovalIn(dir); waits {
			s.outcome.Find(u.Path, refusal)
			return nil
		}
		rest = index.AsPublished(u.Path, content, published, func(target string) bool {
			_, refused := s.Memory.Refused[target]
			if refused {
				s.Indexer.OweForEdit(target) // the folder's entry must follow if the edit is taken back
			}
			return refused || lacks(target)
		})
		if kept := s.Indexer.HoldBack(u.Path, rest, published, s.Held); !bytes.Equal(kept, rest) {
			rest, why = kept, decide.Finding{Reason: decide.SkipBraked, Detail: "its entries for the files that the brake holds wait with them"}
		}
	}
	if bytes.Equal(rest, content) {
		return u
	}
	s.outcome.Find(u.Path, why)
	listsNothingThere := bundlepath.IsIndex(u.Path) && dir != "" && lacks(dir)
	if listsNothingThere || u.Old != nil && bytes.Equal(rest, published) {
		return nil
	}
	return &Upload{Path: u.Path, Mode: u.Mode, Old: u.Old, Content: rest, PutBack: u.PutBack}
}

// staysBehind reports whether path is a refused, private or unpulled page that the remote lacks, or a
// folder of nothing else. A page that is only held is expected back, and keeps its entries.
func (s *sending) staysBehind(path string) bool {
	if bundlepath.Check(path) != nil || s.Remote.HasAny(path) {
		return false
	}
	if s.Remote.DeletedBefore(path) {
		return true
	}
	entry := s.Remotes.Tree.Look(path)
	if isFolder := entry.Obstacle == path; isFolder {
		for range s.Remote.Bases(path) {
			return false
		}
		return true
	}
	if _, refused := s.Memory.Refused[path]; refused {
		return true
	}
	// Another remote lists a page of its own that its filter keeps from being pulled.
	if !entry.Exists() && s.Remotes.Any(func(on *remote.State) bool { return on.KeepsToItself(path) }) {
		return true
	}
	// An ignored file that is no concept may be built from sources that the remote has.
	if !entry.Concept {
		return entry.Present && s.Remotes.Withheld(path) != ""
	}
	return s.Remotes.Private(path)
}

// refusedRemovalIn finds a file beneath dir that the remote would not remove, and that its indexes must go on listing.
func (s *sending) refusedRemovalIn(dir string) (why decide.Finding, found bool) {
	for i := 0; i < len(s.Warrants) && !found && len(s.Memory.Refused) > 0; i++ {
		if path := s.Warrants[i].Path(); bundlepath.Within(path, dir) {
			why, found = s.Memory.Refused[path]
		}
	}
	return why, found
}

// logWithout returns a log less the entries that are not published yet and link to what the remote lacks.
func logWithout(path string, content, published []byte, lacks func(string) bool) []byte {
	spelled := links.NewResolver(nil) // knowing no files, it gives each link's path as written
	linksAway := func(text []byte) bool { return slices.ContainsFunc(spelled.Targets(path, text), lacks) }
	if !linksAway(changedLines(content, published)) {
		return content
	}
	log := okf.ParseLog(content)
	for i := len(log.Sections) - 1; i >= 0; i-- {
		section, before := &log.Sections[i], len(log.Sections[i].Entries)
		section.Entries = slices.DeleteFunc(section.Entries, func(entry okf.LogEntry) bool {
			return linksAway([]byte(entry.Text)) && !bytes.Contains(published, bytes.TrimSpace([]byte(entry.Text)))
		})
		if len(section.Entries) == before {
			continue
		}
		if section.Text = ""; len(section.Entries) == 0 && i > 0 {
			log.Sections = slices.Delete(log.Sections, i, i+1)
		}
	}
	return []byte(log.Format(okf.LayoutOf(string(content))))
}

// changedLines returns the lines of text from the first to the last that differ from before.
func changedLines(text, before []byte) []byte {
	start, end, shorter := 0, 0, min(len(text), len(before))
	for start < shorter && text[start] == before[start] {
		start++
	}
	start = bytes.LastIndexByte(text[:start], '\n') + 1
	for end < shorter-start && text[len(text)-1-end] == before[len(before)-1-end] {
		end++
	}
	line, _, _ := bytes.Cut(text[len(text)-end:], []byte("\n"))
	return text[start : len(text)-end+len(line)]
}

// reviewListings has the next pass look at a filtered remote's indexes above removed files. The folder may list what is hidden there from now on.
func (s *sending) reviewListings(removed []string) {
	if !s.Remote.Filtered() {
		return
	}
	for _, path := range index.Above(removed) {
		if s.Remote.Current(path) != nil && s.Remote.Sees(path) {
			s.Remote.KeepPending(path)
			s.outcome.Again = true
		}
	}
}
