// Package filter keeps the pages that a remote may not see out of the text that it does get:
// indexes, logs and commit messages. remote.State.Hides says which pages those are.
package filter

import (
	"net/url"
	"path"
	"regexp"
	"slices"
	"strings"
	"sync"
	"unicode"
	"unicode/utf8"

	"github.com/wikisync/wikisync/internal/base/bundlepath"
	"github.com/wikisync/wikisync/internal/format/deletion"
	"github.com/wikisync/wikisync/internal/format/links"
	"github.com/wikisync/wikisync/internal/format/okf"
	"github.com/wikisync/wikisync/syncer/internal/publish"
	"github.com/wikisync/wikisync/syncer/internal/remote"
	"github.com/wikisync/wikisync/syncer/internal/tombstone"
)

// maxName is the longest name that a file system gives a file.
const maxName = 255

var (
	definition = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`(?m)^[ \t>]*(\[[^\[\]]+\]):[ \t]*(?:\r?\n)?.*$`) })
	extension  = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`\.[A-Za-z0-9]+`) })
	pathLike   = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`[\pL\pN_.-]*[./][\pL\pN_./-]*`) })
	planID     = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`\d{8}-\d{6}-[0-9a-f]{10}`) })
	address    = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`[a-z]+://[^\s)>]*`) })
)

// Lens shows text as one remote may see it, during one pass.
type Lens struct {
	Remote  *remote.State
	Remotes *remote.Set
	Records *tombstone.Book
	// Deleting holds the paths that go once the pass has published.
	Deleting map[string]bool
	// Uploads are those that the pass has decided on so far.
	Uploads map[string]*publish.Upload
}

// Mentions reports whether text, in a file of the folder dir, links to something out of sight, or names its path or a plan that took it.
func (l Lens) Mentions(dir, text string) bool {
	if !l.Remote.Filtered() || !strings.ContainsAny(text, "[./-") {
		return false
	}
	// What is said of a plan, such as its reason, may be about any of its pages.
	for _, id := range planID().FindAllString(text, -1) {
		record, _ := l.Records.Load(deletion.RecordPath(id)) // one that cannot be read names nothing
		if slices.ContainsFunc(record.Deletes, func(file deletion.File) bool { return !remote.IsListingName(file.Path) && l.Remote.Hides(file.Path) }) {
			return true
		}
	}
	// The first line keeps the text from reading as frontmatter.
	for _, link := range links.Find([]byte("\n" + strings.TrimSpace(text))) {
		target := l.Remote.Stock().Resolver().Resolve(bundlepath.Join(dir, "log.md"), link)
		// A wikilink that leads nowhere may be to a hidden page that has gone, or is yet to be written.
		if !target.Found && link.Kind == links.Wiki || !target.Outside() && l.hidesTarget(target.Path) {
			return true
		}
	}
	return l.namesPath(dir, text)
}

// mentionsIn is Mentions for the pieces of one file, whose reference links are defined elsewhere in it.
func (l Lens) mentionsIn(file string, content []byte) func(text string) bool {
	var labels []string
	dir := bundlepath.Dir(file)
	for _, match := range definition().FindAllSubmatch(content, -1) {
		if l.Mentions(dir, string(match[0])) {
			labels = append(labels, strings.ToLower(unwrap(string(match[1]))))
		}
	}
	return func(text string) bool {
		// On one line a wrapped name is whole, and a link in code is a link.
		line := unwrap(text)
		return l.Mentions(dir, text) || strings.Contains(strings.TrimSpace(text), "\n") && l.Mentions(dir, strings.Trim(line, "`~")) ||
			slices.ContainsFunc(labels, func(label string) bool { return strings.Contains(strings.ToLower(line), label) })
	}
}

// unwrap returns text on one line, without the marks of a quotation.
func unwrap(text string) string {
	return strings.Join(slices.DeleteFunc(strings.Fields(text), func(word string) bool { return word == ">" }), " ")
}

// hidesTarget judges where a link leads: to a folder, or to a file, perhaps without its ".md".
func (l Lens) hidesTarget(target string) bool {
	if bundlepath.IsIndex(target) && !l.Remotes.Tree.Look(target).Present {
		return l.Remote.HidesFolder(bundlepath.Dir(target))
	}
	if bundlepath.IsMarkdown(target) {
		return l.Remote.Hides(target)
	}
	if found := l.filesAt(target + ".md"); len(found) > 0 {
		return slices.ContainsFunc(found, l.Remote.Hides)
	}
	if target == "" || l.Remote.Stock().Folders[target] {
		return l.Remote.HidesFolder(target)
	}
	return l.Remote.Hides(target) || l.Remote.Excludes(target)
}

// filesAt returns the known files at a path, in any case.
func (l Lens) filesAt(at string) []string {
	named := l.Remote.Stock().ByName[strings.ToLower(bundlepath.Base(at))]
	return slices.DeleteFunc(slices.Clone(named), func(file string) bool { return !strings.EqualFold(file, at) })
}

// namesPath looks for the names of known files, which may hold spaces, and then for other words that are paths.
func (l Lens) namesPath(dir, text string) bool {
	text = okf.Unescape(address().ReplaceAllString(text, ""))
	if decoded, err := url.PathUnescape(text); err == nil {
		text = decoded
	}
	text = bundlepath.Normal(text)
	known := map[int]bool{}
	for _, at := range extension().FindAllStringIndex(text, -1) {
		files := l.filesNamedAtEnd(dir, text[:at[1]])
		if known[at[1]] = len(files) > 0; known[at[1]] && !slices.ContainsFunc(files, func(file string) bool { return !l.Remote.Hides(file) }) {
			return true
		}
	}
	for _, at := range pathLike().FindAllStringIndex(text, -1) {
		word := l.withSpaces(strings.TrimRight(text[at[0]:at[1]], "."), text[at[0]:])
		if strings.ContainsAny(word, "./") && !known[at[0]+len(word)] && (l.hidesWord("", word) || dir != "" && l.hidesWord(dir, word)) {
			return true
		}
	}
	return false
}

// withSpaces returns the longest start of text that is a known folder, or a page without its ".md", or else its first word.
func (l Lens) withSpaces(word, text string) string {
	if !strings.Contains(word, "/") {
		return word
	}
	for end := min(len(text), len(word)+maxName); end > len(word); end-- {
		if end < len(text) && !strings.ContainsRune(" \r\n.,;:)`", rune(text[end])) {
			continue
		}
		if at := strings.Trim(text[:end], "/"); l.Remote.Stock().Folders[at] || len(l.filesAt(at+".md")) > 0 {
			return text[:end]
		}
	}
	return word
}

// hidesWord takes a word for a path only where a pattern excludes it, or there is such a page or folder.
func (l Lens) hidesWord(dir, word string) bool {
	target := strings.Trim(path.Join(dir, word), "/")
	if bundlepath.Check(target) != nil {
		return false
	}
	unlisted := dir == "" && bundlepath.IsMarkdown(target) && strings.Contains(target, "/") && !strings.HasPrefix(word, ".")
	if unlisted || l.Remote.Stock().Folders[target] || len(l.filesAt(target+".md")) > 0 {
		return l.hidesTarget(target)
	}
	return l.Remote.Excludes(target)
}

// filesNamedAtEnd returns the known files of whose path the end of text spells the most.
func (l Lens) filesNamedAtEnd(dir, text string) (files []string) {
	text = strings.ToLower(text[max(0, len(text)-bundlepath.MaxLength):])
	startsWord := func(at int) bool {
		before, _ := utf8.DecodeLastRuneInString(text[:at])
		return before > unicode.MaxASCII || !unicode.IsLetter(before) && !unicode.IsDigit(before) && before != '-' && before != '_'
	}
	longest := 0
	for at := len(text) - 1; at >= max(0, len(text)-maxName) && text[at] != '/'; at-- {
		if !startsWord(at) {
			continue
		}
		for _, file := range l.Remote.Stock().ByName[text[at:]] {
			spelt := 0
			for rest, more := strings.ToLower(file), true; more && spelt == 0; _, rest, more = strings.Cut(rest, "/") {
				if strings.HasSuffix(text, rest) {
					spelt = 2 * len(rest)
				}
				if spelt > 0 && (strings.EqualFold(file, rest) || strings.EqualFold(file, bundlepath.Join(dir, rest))) {
					spelt++ // a whole path beats the end of another
				}
			}
			if spelt > longest {
				longest, files = spelt, nil
			}
			if spelt == longest {
				files = append(files, file)
			}
		}
	}
	return files
}
