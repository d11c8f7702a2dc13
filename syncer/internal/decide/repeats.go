package decide

import (
	"slices"

	"github.com/wikisync/wikisync/internal/format/okf"
)

// logItem is a section of a log or, with a key, one of its entries.
type logItem struct{ date, label, key string }

func itemsOf(log []byte) map[logItem]int {
	counts := map[logItem]int{}
	for _, section := range okf.ParseLog(log).Sections {
		counts[logItem{section.Date, section.Label, ""}]++
		for _, entry := range section.Entries {
			counts[logItem{section.Date, section.Label, entry.Key()}]++
		}
	}
	return counts
}

// LogWithoutRepeats returns a log that has only once each section and entry which the upload from before to sent had added.
// A remote that patches around a racing edit keeps both of two that were added at the same moment.
func LogWithoutRepeats(content, before, sent []byte) []byte {
	had, has := itemsOf(before), itemsOf(sent)
	seen := map[logItem]bool{}
	repeats := func(item logItem) bool {
		again := seen[item] && had[item] == 0 && has[item] == 1
		seen[item] = true
		return again
	}
	log, changed := okf.ParseLog(content), false
	var sections []okf.LogSection
	for _, section := range log.Sections {
		count := len(section.Entries)
		section.Entries = slices.DeleteFunc(section.Entries, func(entry okf.LogEntry) bool { return repeats(logItem{section.Date, section.Label, entry.Key()}) })
		if len(section.Entries) < count {
			section.Text, changed = "", true
		}
		if !repeats(logItem{section.Date, section.Label, ""}) {
			sections = append(sections, section)
			continue
		}
		first := &sections[slices.IndexFunc(sections, func(other okf.LogSection) bool { return other.Date == section.Date && other.Label == section.Label })]
		first.Entries, first.Text, changed = append(first.Entries, section.Entries...), "", true
	}
	if log.Sections = sections; !changed {
		return content
	}
	return []byte(log.Format(okf.LayoutOf(string(content))))
}
