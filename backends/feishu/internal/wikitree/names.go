package wikitree

import (
	"fmt"
	"regexp"
	"strings"
	"sync"
	"unicode"

	"golang.org/x/text/cases"

	"github.com/wikisync/wikisync/internal/base/bundlepath"
	"github.com/wikisync/wikisync/internal/base/digest"
	"github.com/wikisync/wikisync/internal/format/ignore"
	"github.com/wikisync/wikisync/internal/format/okf"
)

const (
	pageExt   = ".md"
	indexName = "index.md"
	untitled  = "Untitled"
	// maxName is the most bytes that disks allow in a name.
	maxName = 255
	maxStem = maxName - len(pageExt)
)

var (
	forbidden = strings.NewReplacer("/", "-", `\`, "-", ":", "-", "|", "-", `"`, "'", "<", "(", ">", ")", "*", "_", "?", "_")
	device    = sync.OnceValue(func() *regexp.Regexp {
		return regexp.MustCompile(`(?i)^(con|prn|aux|nul|conin\$|conout\$|(com|lpt)[0-9¹²³]) *(\.|$)`)
	})
	plainType = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`^[a-z]{3,12}$`) })
)

// Name returns what a title is called on disk, without ".md". Any disk holds it as
// a page and as a folder, and wikisync gives it no special meaning.
func Name(title string) string {
	name := bundlepath.Normal(forbidden.Replace(strings.Map(visible, title)))
	name = shorten(strings.TrimLeftFunc(name, isPadding), maxStem)
	words := strings.FieldsFunc(name, func(r rune) bool { return r < unicode.MaxASCII && !unicode.IsLetter(r) && !unicode.IsDigit(r) })
	for _, candidate := range []string{name, strings.ReplaceAll(name, ".", "_"), shorten(name, maxStem-1) + "_", shorten(strings.Join(words, " "), maxStem-1) + "_"} {
		if name != "" && isOrdinary(candidate) {
			return candidate
		}
	}
	return untitled
}

func visible(r rune) rune {
	switch {
	case unicode.IsSpace(r) && !unicode.Is(unicode.Zs, r):
		return ' '
	case unicode.IsControl(r) || unicode.Is(unicode.Bidi_Control, r) || r == '\u200b':
		return -1
	}
	return bundlepath.DropInvisible(r)
}

func isPadding(r rune) bool { return r == '.' || unicode.IsSpace(r) }

// shorten cuts name to at most limit bytes, between characters.
func shorten(name string, limit int) string {
	return strings.TrimRightFunc(strings.ToValidUTF8(name[:min(len(name), limit)], ""), isPadding)
}

func isOrdinary(stem string) bool {
	// In capitals too: on a disk that ignores case, agents.md is the file that agents obey.
	special := !okf.MayBeConcept(stem+pageExt) || !okf.MayBeConcept(strings.ToUpper(stem)+pageExt) || strings.EqualFold(stem, "GEMINI")
	return !special && !okf.Hidden(stem) && !device().MatchString(stem) && mayBeFolder(stem) && !ignore.Defaults().Ignores(stem+pageExt, false)
}

// mayBeFolder rules out a name that ends in .md, which another page's file could have.
func mayBeFolder(name string) bool {
	return bundlepath.Check(name) == nil && !bundlepath.IsMarkdown(name) && !bundlepath.IsRecord(name) && !ignore.Defaults().Ignores(name, true)
}

// folderOf names the folder for the children of the page stem.md.
func folderOf(stem string) string {
	if mayBeFolder(stem) {
		return stem
	}
	return Name(stem)
}

// twinName is the nth other name for a node. It depends on no other node.
func twinName(stem, token string, n int) string {
	tag := fmt.Sprintf(" (%.6s)", digest.Of(fmt.Appendf(nil, "%d %s", n, token)))
	return Name(shorten(stem, maxStem-len(tag)-1) + tag)
}

// fold is equal for names that some disk takes for one.
func fold(name string) string { return bundlepath.Normal(cases.Fold().String(name)) }

func splitPage(name string) (stem, ext string) {
	return name[:len(name)-len(pageExt)], name[len(name)-len(pageExt):]
}

// SameTitle allows for Feishu tidying a title that it is given.
func SameTitle(a, b string) bool {
	tidy := func(title string) string { return bundlepath.Normal(strings.Join(strings.Fields(title), " ")) }
	return a == b || tidy(a) == tidy(b)
}
