package conflict

import (
	"cmp"
	"slices"
	"strconv"
	"strings"

	"github.com/wikisync/wikisync/internal/format/okf"
)

// listing is an index as lines to merge. An entry's key is its target, so that
// rewording it does not move it. Blank lines belong to the line below.
type listing struct {
	head    string
	items   []item
	keys    []string
	entries map[string]item // by key
}

type item struct {
	okf.Block
	gap string // the blank lines above
	// isCopy: it is an entry with the very words of the first for its target.
	isCopy bool
}

func (it item) line() string { return strings.TrimRight(it.Text, " \t\n") }

func parseListing(dir, text string) *listing {
	index := okf.ParseIndex(dir, []byte(okf.Plain(text)))
	l := &listing{head: index.Head, entries: map[string]item{}}
	repeats := map[string]int{}
	blanks := 0
	for _, block := range index.Blocks {
		if block.Blank() {
			blanks++
			continue
		}
		it := item{Block: block, gap: strings.Repeat("\n", blanks)}
		key := it.line()
		if block.Entry != nil {
			key = entryKey(block.Entry.Target, repeats[block.Entry.Target])
			it.isCopy = l.entries[entryKey(block.Entry.Target, 0)].Text == it.Text
			repeats[block.Entry.Target]++
			l.entries[key] = it
		}
		l.items, l.keys, blanks = append(l.items, it), append(l.keys, key), 0
	}
	return l
}

// entryKey is never the key of a line of prose, since no text holds a NUL.
func entryKey(target string, repeat int) string {
	return "\x00" + target + "\x00" + strconv.Itoa(repeat)
}

// isRemoved reports whether one side has dropped an entry of base, and the other has no new words in it.
func isRemoved(base, x, y item) bool {
	return (x.Entry == nil) != (y.Entry == nil) && (sameWords(x.Text+y.Text, base.Text) || base.Entry != nil && (x.isCopy || y.isCopy))
}

// mergeIndex merges entries by target, and the lines around them three-way.
func mergeIndex(dir string, v versions) []byte {
	base, x, y := parseListing(dir, v.base), parseListing(dir, v.x), parseListing(dir, v.y)
	head := mergeHead(base.head, x.head, y.head)
	if side, found := v.completeSide(head == x.head && x.holds(y, base), head == y.head && y.holds(x, base)); found {
		return side
	}
	// An edit wins over a removal: with no line in the base, the entry counts as added.
	baseKeys := slices.Clone(base.keys)
	for i, key := range baseKeys {
		xe, ye, old := x.entries[key], y.entries[key], base.items[i]
		if (xe.Entry == nil) != (ye.Entry == nil) && !isRemoved(old, xe, ye) {
			baseKeys[i] = "\x00"
		}
	}
	var out strings.Builder
	out.WriteString(head)
	previous := origin{-1, -1, -1}
	for _, from := range placeEntries(joinHeadings(keepBoth(baseKeys, x.keys, y.keys), x, y), base, x, y) {
		it, key := either(from, x.items, y.items), either(from, x.keys, y.keys)
		if it.Entry != nil {
			it.Text = mergeEntry(base.entries[key].Entry, x.entries[key].Entry, y.entries[key].Entry)
		}
		if out.Len() > 0 {
			out.WriteString(gapBetween(previous, from, base, x, y))
		}
		out.WriteString(it.Text)
		previous = from
	}
	return v.save(out.String())
}

// holds reports whether l already has every change that other made to base.
func (l *listing) holds(other, base *listing) bool {
	has, wants, had := countBy(l.items, item.line), countBy(other.items, item.line), countBy(base.items, item.line)
	for line, n := range wants {
		if n > had[line] && has[line] < n {
			return false
		}
	}
	for line, n := range had {
		if wants[line] < n && has[line] > wants[line] {
			return false
		}
	}
	return sameOrder(other.keys, base.keys) || sameOrder(other.keys, l.keys)
}

// joinHeadings keeps once a heading that each side has added, if no other comes between the two.
func joinHeadings(lines []origin, x, y *listing) []origin {
	open := origin{-1, -1, -1}
	return slices.DeleteFunc(lines, func(from origin) bool {
		if either(from, x.items, y.items).Level == 0 {
			return false
		}
		oneEach := open.x >= 0 && open.y < 0 && from.x < 0 || open.y >= 0 && open.x < 0 && from.y < 0
		if oneEach && either(open, x.keys, y.keys) == either(from, x.keys, y.keys) {
			open.x, open.y = max(open.x, from.x), max(open.y, from.y)
			return true
		}
		open = from
		return false
	})
}

// placeEntries leaves each entry in one place, and drops those that one side
// removed while the other only moved them.
func placeEntries(lines []origin, base, x, y *listing) []origin {
	placed := map[string]bool{}
	return slices.DeleteFunc(lines, func(from origin) bool {
		key := either(from, x.keys, y.keys)
		xe, ye := x.entries[key], y.entries[key]
		if xe.Entry == nil && ye.Entry == nil {
			return false
		}
		drop := isRemoved(base.entries[key], xe, ye) || placed[key]
		placed[key] = true
		return drop
	})
}

// gapBetween returns the blank lines that part two merged lines: as on a side
// where they are neighbours, else none between entries and one elsewhere.
func gapBetween(above, below origin, base, x, y *listing) string {
	inX, inY := below.x >= 0 && below.x == above.x+1, below.y >= 0 && below.y == above.y+1
	first := above == origin{-1, -1, -1}
	inX, inY = inX && (first || above.x >= 0), inY && (first || above.y >= 0)
	switch {
	case inX && inY && below.base >= 0:
		return pick(base.items[below.base].gap, x.items[below.x].gap, y.items[below.y].gap)
	case inX:
		return x.items[below.x].gap
	case inY:
		return y.items[below.y].gap
	case first:
		return "\n"
	}
	upper, lower := either(above, x.items, y.items), either(below, x.items, y.items)
	if lower.Literal || upper.Entry != nil && lower.Entry != nil {
		return ""
	}
	return "\n"
}

// mergeEntry merges an entry field by field. It is nil in a version that lacks it.
func mergeEntry(base, x, y *okf.Entry) string {
	if x == nil || y == nil {
		return cmp.Or(x, y).String()
	}
	base = cmp.Or(base, &okf.Entry{})
	merged := *x
	// Of two new links the wikilink stands, since a person wrote it.
	if x.Bullet == base.Bullet && x.Link == base.Link || y.Link != base.Link && y.Name != "" && (x.Name == "" || len(y.Link) > len(x.Link)) {
		merged = *y
	}
	if x.Name == "" && y.Name == "" { // a wikilink's words are part of its Link
		merged.Title = pickLonger(base.Title, x.Title, y.Title)
	}
	merged.Tag = pickLonger(base.Tag, x.Tag, y.Tag)
	merged.Separator, merged.Description = x.Separator, pickLonger(base.Description, x.Description, y.Description)
	if merged.Description != x.Description {
		merged.Separator = y.Separator
	}
	merged.Notes = mergeComments(base.Notes, x.Notes, y.Notes)
	return merged.String()
}
