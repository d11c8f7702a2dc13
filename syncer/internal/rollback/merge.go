package rollback

import (
	"bytes"
	"regexp"
	"sync"

	"github.com/wikisync/wikisync/internal/format/okf"
	"github.com/wikisync/wikisync/syncer/internal/decide"
)

var datedKey = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`^\s*([^:=\n]+?)\s*[:=]\s*["']?\d{1,4}[-/.年]\d{1,2}[-/.月]\d{1,4}`)
})

// mergeBack returns now less the edit that turned before into after. A date in frontmatter that has
// been set again since stays as it is, or no edit of a page that is stamped at each save could be reversed.
func mergeBack(rules decide.File, after, now, before []byte) ([]byte, bool) {
	merged, ok := rules.Merge(after, now, before)
	if !ok {
		set, current, overwritten := dates(after), dates(now), map[string]bool{}
		for key, line := range current {
			overwritten[key] = !bytes.Equal(set[key], line)
		}
		merged, ok = rules.Merge(withoutDates(after, overwritten), now, withoutDates(before, overwritten))
	}
	return append([]byte{}, merged...), ok
}

// keepShared puts back into reversed what another writer's edit, from before to beside, had in common with the edit
// that was taken out of now. A wiki credits an upload that got no answer to whoever edits the page next.
func keepShared(rules decide.File, before, beside, now, reversed []byte) ([]byte, bool) {
	if before == nil || beside == nil || now == nil || reversed == nil {
		return nil, false
	}
	if all, ok := rules.Merge(before, now, beside); !ok || !bytes.Equal(all, now) {
		return nil, false
	}
	both, ok := rules.Merge(before, reversed, beside)
	return both, ok && len(both) > 0 && !bytes.Equal(both, reversed)
}

// dates returns, by key, the lines of frontmatter that give a date.
func dates(text []byte) map[string][]byte {
	lines := map[string][]byte{}
	for line := range bytes.Lines(text[:okf.HeadOf(text).Length]) {
		if match := datedKey().FindSubmatch(line); match != nil {
			lines[string(match[1])] = line
		}
	}
	return lines
}

func withoutDates(text []byte, keys map[string]bool) []byte {
	for key, line := range dates(text) {
		if keys[key] {
			text = bytes.Replace(text, line, nil, 1)
		}
	}
	return text
}
