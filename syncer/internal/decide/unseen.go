package decide

import (
	"bytes"
	"regexp"
	"sync"
)

// On a remote without conditional writes, an edit may have replaced a text that its writer never saw.

var date = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`\d{4}-\d\d-\d\d`) })

// WithUnseenChange adds the change from earlier to base to an edit that has nothing of it, or none of the lines that it added.
// A plain revert is meant, and so is an edit that has all of the change's words in other places.
func (f File) WithUnseenChange(earlier, base, edit []byte) []byte {
	both, ok := f.Merge(earlier, base, edit)
	if !ok || bytes.Equal(edit, earlier) || keepsNewWords(edit, earlier, base) {
		return edit
	}
	old, kept := linesOf(earlier), linesOf(edit)
	added, shared := 0, 0
	for line := range linesOf(base) {
		if old[line] {
			continue
		}
		if added++; kept[line] {
			shared++
		}
	}
	if without, _ := f.Merge(base, edit, earlier); added > 0 && shared == 0 || bytes.Equal(without, edit) {
		return both
	}
	return edit
}

// keepsNewWords reports whether changed has words that base lacks, and text has them all. A line with a date may be a stamp, and does not count.
func keepsNewWords(text, base, changed []byte) bool {
	old, kept, found := wordsOf(base), wordsOf(text), false
	for next := range wordsOf(changed) {
		if !old[next] && !kept[next] {
			return false
		}
		found = found || !old[next]
	}
	return found
}

func wordsOf(text []byte) map[string]bool {
	words := map[string]bool{}
	for line := range bytes.Lines(text) {
		if !date().Match(line) {
			for _, next := range word().FindAll(line, -1) {
				words[string(next)] = true
			}
		}
	}
	return words
}
