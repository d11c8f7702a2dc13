package prose

import (
	"slices"
	"strings"

	"github.com/wikisync/wikisync/internal/format/diff3"
)

// maxTrialBytes bounds the text that is merged on trial, to narrow one page by sentence. Past it, paragraphs clash whole.
const maxTrialBytes = 2 << 20

// Narrow gives each side those changes of the other that merge, so that they differ only where they clash.
func Narrow(base, x, y string) (string, string) {
	if x > y {
		y, x = Narrow(base, y, x)
		return x, y
	}
	if !readable(base, x, y) {
		return diff3.Narrow(base, x, y)
	}
	pages := [3]*page{parse(base), parse(x), parse(y)}
	xSections := sectionsOf(pages, true)
	ySections, budget := slices.Clone(xSections), maxTrialBytes
	for i := range xSections {
		s := &xSections[i]
		if s.merge(pages) {
			ySections[i] = *s
			continue
		}
		ours, theirs := s.withWhatMerges(pages, 1, &budget), s.withWhatMerges(pages, 2, &budget)
		if ours != theirs {
			*s, ySections[i] = section{merged: true, text: ours}, section{merged: true, text: theirs}
		}
	}
	xNarrow, xOK := assemble(xSections, pages, 1)
	yNarrow, yOK := assemble(ySections, pages, 2)
	if !xOK || !yOK || xNarrow.text == yNarrow.text { // the last: what clashes is the whole, as when both moved one sentence
		return x, y
	}
	return xNarrow.text, yNarrow.text
}

// withWhatMerges returns version v of a section, with each change of the other side that Merge takes by itself.
func (s *section) withWhatMerges(pages [3]*page, v int, budget *int) string {
	piecesOf := func(v int) []string { return pieces(pages[v].units(s.from[v], s.to[v])) }
	baseText, own := s.textOf(pages, 0), s.textOf(pages, v)
	base, other := piecesOf(0), piecesOf(3-v)
	mergeWith := func(changes ...diff3.Hunk) (string, bool) {
		var changed []string
		done := 0
		for _, h := range changes {
			changed, done = append(append(changed, base[done:h.From]...), other[h.Start:h.End]...), h.To
		}
		text, whole := strings.CutPrefix(strings.Join(append(changed, base[done:]...), ""), "\n")
		if !whole {
			return "", false
		}
		return Merge(baseText, own, text)
	}
	changes := oneByOne(diff3.Diff(base, other))
	cost := len(changes) * (len(baseText) + len(own))
	if cost > *budget {
		return own
	}
	*budget -= cost
	merged, ok := mergeWith(slices.DeleteFunc(changes, func(h diff3.Hunk) bool {
		_, merges := mergeWith(h)
		return !merges
	})...)
	if !ok {
		return own
	}
	return merged
}

// oneByOne splits the hunks that replace as many for as many.
func oneByOne(hunks []diff3.Hunk) (split []diff3.Hunk) {
	for _, h := range hunks {
		for ; h.To-h.From == h.End-h.Start && h.To-h.From > 1; h.From, h.Start = h.From+1, h.Start+1 {
			split = append(split, diff3.Hunk{From: h.From, To: h.From + 1, Start: h.Start, End: h.Start + 1})
		}
		split = append(split, h)
	}
	return split
}

// Units cuts each text into its sentences, rows and lines of code, or returns nil if one of them merges by line.
// A piece starts with the space before it, and the first with a line end, as if a line came before.
func Units(texts ...string) (cut [][]string) {
	if !readable(texts...) {
		return nil
	}
	for _, text := range texts {
		cut = append(cut, pieces(parse(text).allUnits()))
	}
	return cut
}

func pieces(units []unit) []string {
	all := make([]string, len(units))
	for i, u := range units {
		all[i] = u.gap + u.marker + u.text
	}
	return all
}
