package decide

import (
	"bytes"
	"fmt"
	"strings"

	"github.com/wikisync/wikisync/backends"
	"github.com/wikisync/wikisync/conflict"
	"github.com/wikisync/wikisync/internal/base/bundlepath"
	"github.com/wikisync/wikisync/internal/format/okf"
)

// File is a path, and what decides how it merges. The names index.md and log.md
// are reserved in a wiki, but a site or a vault may give them to ordinary pages.
type File struct {
	Path string
	// InWiki: the bundle has concepts. Ignored: an ignore rule matches the path.
	// Both matter only for those two names.
	InWiki, Ignored bool
	// Unmergeable: two different contents are a conflict, whatever they are.
	Unmergeable bool
	// ByLine: lines that clash are not merged again by sentence.
	ByLine bool
}

// MergeSides merges the contents of a path whose verdict is Merge.
func (f File) MergeSides(facts Facts, base, local, remote []byte) (merged []byte, ok bool) {
	switch {
	case facts.Local.Mode == backends.Link || facts.Remote.Mode == backends.Link:
		return nil, false
	case facts.Local.Hash == facts.Remote.Hash || facts.Remote.Hash == facts.Base.Hash:
		return local, true
	case facts.Local.Hash == facts.Base.Hash:
		return remote, true
	case bundlepath.IsRecord(f.Path) || f.Unmergeable:
		return nil, false
	}
	return f.Merge(base, local, remote)
}

// Merge combines two edits of the file. Every merge of a run goes through it.
func (f File) Merge(base, local, remote []byte) (merged []byte, ok bool) {
	rules := conflict.Rules{ByLine: f.ByLine}
	pageNamedIndex := bundlepath.IsIndex(f.Path) && (!f.InWiki || !f.MayBeIndex())
	pageNamedLog := bundlepath.IsLog(f.Path) && !f.mergesAsLog(base, local, remote)
	if pageNamedIndex || pageNamedLog {
		return rules.MergePage(base, local, remote)
	}
	return rules.Merge(f.Path, base, local, remote)
}

// Narrow gives each side of a conflict the other's changes that merge.
func (f File) Narrow(base, local, remote []byte) (ours, theirs []byte) {
	if f.Unmergeable || f.IsListing(local) {
		return local, remote
	}
	return conflict.Rules{ByLine: f.ByLine}.Narrow(f.Path, base, local, remote)
}

// maxNamedKeys bounds what a conflict's message lists.
const maxNamedKeys = 5

// Clash words which keys of the frontmatter keep two edits from merging, or returns "".
func (f File) Clash(base, local, remote []byte) string {
	keys := conflict.ClashingKeys(f.Path, base, local, remote)
	if len(keys) == 0 || f.Unmergeable {
		return ""
	}
	var names []string
	for _, key := range keys[:min(len(keys), maxNamedKeys)] {
		names = append(names, fmt.Sprintf("%.60q", key))
	}
	if len(keys) > maxNamedKeys {
		names = append(names, fmt.Sprint(len(keys)-maxNamedKeys, " more"))
	}
	if last := len(names) - 1; last > 0 {
		return "they disagree on the frontmatter keys " + strings.Join(names[:last], ", ") + " and " + names[last]
	}
	return "they disagree on the frontmatter key " + names[0]
}

// mergesAsLog does not let one side's new date turn a page into a log.
func (f File) mergesAsLog(base, local, remote []byte) bool {
	switch {
	case len(base) == 0:
		return f.IsLog(local) || f.IsLog(remote)
	case f.IsLog(base):
		return true
	}
	return f.IsLog(local) && f.IsLog(remote)
}

// IsLog reports whether the file, with that content, is a log and not a page of that name.
func (f File) IsLog(content []byte) bool {
	alwaysLog := f.InWiki && !okf.Hidden(f.Path)
	return bundlepath.IsLog(f.Path) && (alwaysLog || okf.ParseLog(content).Dated())
}

// IsListing reports whether the file, with that content, is an index or a log and not a page of that name.
func (f File) IsListing(content []byte) bool {
	return f.IsLog(content) || bundlepath.IsIndex(f.Path) && f.InWiki && f.MayBeIndex() && okf.IsListing(content)
}

// MayBeIndex reports whether an index at this path would be wikisync's to write.
func (f File) MayBeIndex() bool { return !okf.Hidden(f.Path) && !f.Ignored }

// Emptied reports whether the file has lost so much since base that the change amounts to a deletion.
func (f File) Emptied(base, now []byte) bool {
	return conflict.Emptied(f.Path, base, now) && (IsBlank(now) || f.IsLog(base))
}

// IsBlank reports whether content is nothing, or the NULs that a power cut leaves.
func IsBlank(content []byte) bool { return len(bytes.TrimLeft(content, "\x00")) == 0 }
