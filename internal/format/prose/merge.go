// Package prose merges and compares Markdown by sentence, table cell and list item.
//
// Two sides may change different units. Within one unit only one of them may change what it says; the
// other's change must be cosmetic. So a merge holds no sentence that nobody wrote.
package prose

import (
	"strings"
	"sync"
	"unicode/utf8"

	"github.com/wikisync/wikisync/internal/format/diff3"
	"github.com/wikisync/wikisync/internal/format/okf"
)

// Limits, far above real use, past which a page merges by line.
const (
	maxBytes = 8 << 20
	// maxPrefix bounds the indent and the markers that start a line, and with them the nesting.
	maxPrefix = 400
)

// Merge merges by line, and where lines clash by sentence. The order of the sides does not matter.
func Merge(base, x, y string) (string, bool) {
	x, y = min(x, y), max(x, y)
	pages := sync.OnceValue(func() [3]*page { return [3]*page{parse(base), parse(x), parse(y)} })
	merged, ok := mergeLines(base, x, y)
	if !ok && readable(base, x, y) {
		merged, ok = mergeSections(pages(), sectionsOf(pages(), false), (*section).merge)
	}
	if ok && doublesParagraph(merged, x, y) && readable(base, x, y) {
		whole := section{to: [3]int{len(pages()[0].lines) - 1, len(pages()[1].lines) - 1, len(pages()[2].lines) - 1}}
		if once, ok := mergeSections(pages(), []section{whole}, (*section).mergeUnits); ok {
			return once, true
		}
	}
	return merged, ok
}

func mergeLines(base, x, y string) (string, bool) {
	if merged, ok := diff3.Merge(base, x, y); ok && !splicesSentence(merged, x, y) {
		return merged, true
	}
	return "", false
}

func mergeSections(pages [3]*page, sections []section, merge func(*section, [3]*page) bool) (string, bool) {
	for i := range sections {
		if !merge(&sections[i], pages) {
			return "", false
		}
	}
	merged, ok := assemble(sections, pages, 1)
	if !ok || bringsBack(pages, merged) {
		return "", false
	}
	return merged.text, true
}

func readable(texts ...string) bool {
	for _, text := range texts {
		if len(text) > maxBytes || !utf8.ValidString(text) || strings.Count(text, "\r") != strings.Count(text, "\r\n") {
			return false
		}
		for line := range strings.Lines(text) {
			if rest := strings.TrimLeft(line, linePrefix+"-+*.)0123456789"); len(line)-len(rest) > maxPrefix && strings.ContainsAny(line[:maxPrefix], linePrefix) {
				return false
			}
		}
	}
	return true
}

// section is the same stretch of the base and of both sides.
type section struct {
	from, to [3]int // lines
	merged   bool
	text     string
	units    []unit // of text, if it was merged by sentence
}

// sectionsOf cuts at the blank lines that neither side changed. Any blank line is like any other, so
// unless everywhere is set, only one beside an unchanged line of text counts.
func sectionsOf(pages [3]*page, everywhere bool) (sections []section) {
	base := okf.Lines(pages[0].text)
	inX, inY := keptLines(base, okf.Lines(pages[1].text)), keptLines(base, okf.Lines(pages[2].text))
	anchors := func(i, step int) bool {
		j := i + step
		return j >= 0 && j < len(base) && inX[j] == inX[i]+step && inY[j] == inY[i]+step && pages[0].lines[j].role != blankLine
	}
	var from [3]int
	for i := range base {
		at, blank := [3]int{i, inX[i], inY[i]}, true
		for v, p := range pages {
			blank = blank && at[v] >= 0 && p.lines[at[v]].role == blankLine
		}
		if blank && (everywhere || anchors(i, -1) || anchors(i, 1)) {
			after := [3]int{at[0] + 1, at[1] + 1, at[2] + 1}
			sections, from = append(sections, section{from: from, to: at}, section{from: at, to: after}), after
		}
	}
	return append(sections, section{from: from, to: [3]int{len(base), len(pages[1].lines) - 1, len(pages[2].lines) - 1}})
}

// keptLines returns where each line of base is in side, or a number far below 0.
func keptLines(base, side []string) []int {
	const gone = -10
	kept := make([]int, 0, len(base))
	for _, h := range append(diff3.Diff(base, side), diff3.Hunk{From: len(base), To: len(base), Start: len(side), End: len(side)}) {
		for len(kept) < h.From {
			kept = append(kept, len(kept)+h.Start-h.From)
		}
		for len(kept) < h.To {
			kept = append(kept, gone)
		}
	}
	return kept
}

func (s *section) textOf(pages [3]*page, v int) string {
	return pages[v].text[pages[v].lines[s.from[v]].from:pages[v].lines[s.to[v]].from]
}

func (s *section) merge(pages [3]*page) bool {
	base, x, y := s.textOf(pages, 0), s.textOf(pages, 1), s.textOf(pages, 2)
	if x == base || y == base || x == y {
		s.text, s.merged = pick(base, x, y), true
	} else if s.text, s.merged = mergeLines(base, x, y); !s.merged {
		return s.mergeUnits(pages)
	}
	return true
}

func (s *section) mergeUnits(pages [3]*page) bool {
	units := func(v int) []unit { return pages[v].units(s.from[v], s.to[v]) }
	if s.units, s.merged = mergeUnits(units(0), units(1), units(2)); s.merged {
		s.text, s.merged = strings.CutPrefix(join(s.units), "\n")
	}
	return s.merged
}

// assemble puts the sections together, with version v of those that clash, and checks that they read as they were merged.
func assemble(sections []section, pages [3]*page, v int) (*page, bool) {
	var out strings.Builder
	ends := make([]int, len(sections))
	for i, s := range sections {
		if !s.merged {
			s.text = s.textOf(pages, v)
		}
		out.WriteString(s.text)
		ends[i] = out.Len()
	}
	whole, to := parse(out.String()), 0
	for i, s := range sections {
		from := to
		for whole.lines[to].from < ends[i] {
			to++
		}
		if whole.lines[to].from != ends[i] || s.merged && s.units != nil && !readsAs(whole.units(from, to), s.units) {
			return nil, false
		}
	}
	return whole, true
}
