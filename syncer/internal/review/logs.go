package review

import (
	"bytes"
	"regexp"
	"slices"
	"sync"

	"github.com/wikisync/wikisync/internal/base/bundlepath"
	"github.com/wikisync/wikisync/internal/format/links"
	"github.com/wikisync/wikisync/internal/format/okf"
	"github.com/wikisync/wikisync/internal/store/rows"
	"github.com/wikisync/wikisync/syncer/internal/local"
	"github.com/wikisync/wikisync/syncer/internal/remote"
	"github.com/wikisync/wikisync/syncer/internal/tombstone"
)

// An entry that wikisync makes for a page or a plan shares the fate of that. Any other is somebody's writing.
var (
	pageEntry = sync.OnceValue(func() *regexp.Regexp {
		return regexp.MustCompile(`^\*\*(?:(?:Creation|Update|Ingest)\*\*: (?:Added|Updated|Refreshed) \[.*\]\(\S+\)|Deprecation\*\*: Deprecated \d+ concepts? in .*)$`)
	})
	planEntry = sync.OnceValue(func() *regexp.Regexp {
		return regexp.MustCompile(`^\*\*(?:Deletion|Move|Rollback|Undo)\*\*: .*?\bplan (\d{8}-\d{6}-[0-9a-f]+)(?:, applied| \(undone) by `)
	})
)

// written returns the keys of the entries that somebody has added to a log since base, but for those that announce a proposed new page.
func (s *Stage) written(path string, base, content []byte) (keys []string) {
	if !bundlepath.IsLog(path) {
		return nil
	}
	known := keysOf(base)
	isNewPage := func(target string) bool {
		row, _ := s.Tables.Proposals.Get(target)
		return absent(row.Base) && !absent(row.Text)
	}
	for _, entry := range okf.LogEntries(content) {
		key := entry.Key()
		announces := path == tombstone.Log && slices.ContainsFunc(targetsOf(path, key), isNewPage)
		if !known[key] && !announces && !pageEntry().MatchString(key) && !planEntry().MatchString(key) {
			keys = append(keys, key)
		}
	}
	return keys
}

func keysOf(log []byte) map[string]bool {
	keys := map[string]bool{}
	for _, entry := range okf.LogEntries(log) {
		keys[entry.Key()] = true
	}
	return keys
}

func targetsOf(path, text string) []string { return links.NewResolver(nil).Targets(path, []byte(text)) }

// onlyFollows reports whether a proposal is of an index or a log, and says nothing but what the pages and plans do.
func (s *Stage) onlyFollows(path string, row rows.Proposal) bool {
	return s.isListing(path) && len(s.written(path, row.Base.Content, row.Text.Content)) == 0
}

// staysRejected reports whether a log was rejected for what somebody wrote, and only wikisync has added to it since.
func (s *Stage) staysRejected(path string, row rows.Proposal, content []byte) bool {
	if row.State != rows.Rejected || row.Along || row.Again {
		return false
	}
	rejected := s.written(path, row.Base.Content, row.Text.Content)
	return len(rejected) > 0 && slices.Equal(rejected, s.written(path, row.Base.Content, content))
}

// isWrittenOn reports whether somebody has added to a log since it was proposed.
func (s *Stage) isWrittenOn(path string, row rows.Proposal, content []byte) bool {
	return len(s.written(path, row.Text.Content, content)) > 0
}

// TidyLog returns the write, if one is due, that drops wikisync's entries for pages and plans that were given up before any remote had the entry.
func (s *Stage) TidyLog() []*local.Write {
	file, base := s.Remotes.Tree.Look(tombstone.Log), s.base(tombstone.Log)
	if !file.Present || !file.Writable() || file.Hash == base.Hash || !absent(base) && base.Content == nil {
		return nil
	}
	content, err := s.Remotes.Tree.Read(file)
	if err != nil || !okf.IsUTF8(content) || !s.isListing(tombstone.Log) {
		return nil
	}
	known := keysOf(base.Content)
	rest := withoutEntries(content, func(entry okf.LogEntry) bool {
		return !known[entry.Key()] && s.isGivenUp(entry.Key()) && !s.Remotes.Any(func(on *remote.State) bool {
			published, _ := on.StoredBase(tombstone.Log)
			return bytes.Contains(published, []byte(entry.Words()))
		})
	})
	if bytes.Equal(rest, content) {
		return nil
	}
	if base.Content != nil && sameWords(rest, base.Content) {
		rest = base.Content
	}
	return []*local.Write{local.Replace(file, rest, "replaced when a proposal was given up")}
}

func (s *Stage) isGivenUp(entry string) bool {
	if plan := planEntry().FindStringSubmatch(entry); plan != nil {
		return s.isCanceled(plan[1])
	}
	targets := targetsOf(tombstone.Log, entry)
	return pageEntry().MatchString(entry) && len(targets) == 1 && bundlepath.Check(targets[0]) == nil &&
		!s.Remotes.Tree.Look(targets[0]).Exists() && !s.Remotes.Synced(targets[0]) && s.Remote.Current(targets[0]) == nil
}

func sameWords(a, b []byte) bool {
	return slices.EqualFunc(bytes.Fields(a), bytes.Fields(b), bytes.Equal)
}

func withoutEntries(content []byte, leftOut func(okf.LogEntry) bool) []byte {
	log, cut := okf.ParseLog(content), false
	for i := len(log.Sections) - 1; i >= 0; i-- {
		if section := &log.Sections[i]; slices.ContainsFunc(section.Entries, leftOut) {
			section.Entries, section.Text, cut = slices.DeleteFunc(section.Entries, leftOut), "", true
			if len(section.Entries) == 0 && i > 0 {
				log.Sections = slices.Delete(log.Sections, i, i+1)
			}
		}
	}
	if !cut {
		return content
	}
	return []byte(log.Format(okf.LayoutOf(string(content))))
}
