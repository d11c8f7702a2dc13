package conflict

import (
	"bytes"
	"cmp"
	"slices"
	"strings"

	"github.com/wikisync/wikisync/internal/okf"
)

// mergeLog returns the union of two logs.
func mergeLog(v versions) []byte {
	base, x, y := parseLog(v.base), parseLog(v.x), parseLog(v.y)
	merged := &okf.Log{
		Frontmatter: mergeHead(base.Frontmatter, x.Frontmatter, y.Frontmatter),
		Title:       mergeTitle(base.Title, x.Title, y.Title),
	}
	isX := merged.Frontmatter == x.Frontmatter && sameWords(merged.Title, x.Title)
	isY := merged.Frontmatter == y.Frontmatter && sameWords(merged.Title, y.Title)
	xKeys, xSections := sectionsByDate(x)
	yKeys, ySections := sectionsByDate(y)
	for _, from := range weave(xKeys, yKeys) {
		section := either(from, xSections, ySections)
		if from.x >= 0 && from.y >= 0 {
			xs, ys := xSections[from.x], ySections[from.y]
			section.Entries = unionEntries(xs.Entries, ys.Entries)
			section.Airy = xs.Airy || len(xs.Entries) == 0 && ys.Airy
		}
		isX = isX && from.x >= 0 && len(section.Entries) == len(xSections[from.x].Entries)
		isY = isY && from.y >= 0 && len(section.Entries) == len(ySections[from.y].Entries)
		merged.Sections = append(merged.Sections, section)
	}
	if side, found := v.whole(isX, isY); found {
		return side
	}
	oldestFirst := base.Direction()+x.Direction()+y.Direction() > 0
	slices.SortStableFunc(merged.Sections[1:], func(a, b okf.LogSection) int {
		if oldestFirst {
			return cmp.Compare(a.Date, b.Date)
		}
		return cmp.Compare(b.Date, a.Date)
	})
	return v.save(merged.String())
}

func parseLog(text string) *okf.Log {
	plain := okf.Plain(text)
	if !strings.HasSuffix(plain, "\n") {
		plain += "\n"
	}
	return okf.ParseLog([]byte(plain))
}

// mergeTitle never drops the title. Of two new ones, the longer stands.
func mergeTitle(base, x, y string) string {
	if x == "" || y == "" {
		return x + y
	}
	return pickLonger(base, x, y)
}

// pickLonger returns the side that changed a phrase, or if both did the one that says more.
func pickLonger(base, x, y string) string {
	if sameWords(base, x) || !sameWords(base, y) && cmp.Or(cmp.Compare(len(y), len(x)), cmp.Compare(y, x)) > 0 {
		return y
	}
	return x
}

func sameWords(a, b string) bool { return a == b || slices.Equal(strings.Fields(a), strings.Fields(b)) }

// sectionsByDate joins the sections that repeat a heading.
func sectionsByDate(log *okf.Log) (keys []string, sections []okf.LogSection) {
	at := map[string]int{}
	for _, section := range log.Sections {
		key := section.Date + section.Label
		if i, repeated := at[key]; repeated {
			sections[i].Entries = append(sections[i].Entries, section.Entries...)
			continue
		}
		at[key], keys, sections = len(keys), append(keys, key), append(sections, section)
	}
	return keys, sections
}

// occurrence tells repeats of a key apart.
type occurrence struct {
	key    string
	repeat int
}

// occurrences counts from the bottom, since new entries go on top.
func occurrences(entries []okf.LogEntry) []occurrence {
	seen := make(map[string]int, len(entries))
	keys := make([]occurrence, len(entries))
	for i, entry := range slices.Backward(entries) {
		key := entry.Key()
		keys[i] = occurrence{key, seen[key]}
		seen[key]++
	}
	return keys
}

func unionEntries(x, y []okf.LogEntry) []okf.LogEntry {
	if slices.EqualFunc(x, y, func(a, b okf.LogEntry) bool { return a.Text == b.Text }) {
		return x
	}
	return mapped(weave(occurrences(x), occurrences(y)), func(from origin) okf.LogEntry { return either(from, x, y) })
}

// lostMostEntries reports whether over half of base's entries are not in now.
// Rewording the only entry is an edit.
func lostMostEntries(base, now []byte) bool {
	if bytes.HasPrefix(now, base) {
		return false
	}
	before, after := okf.LogEntries(base), okf.LogEntries(now)
	kept, lost := positions(occurrences(after)), 0
	for _, entry := range occurrences(before) {
		if _, found := kept[entry]; !found {
			lost++
		}
	}
	return 2*lost > len(before) && (lost > 1 || len(after) == 0)
}
