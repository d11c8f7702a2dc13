package decide

import (
	"regexp"
	"strings"
	"sync"
)

// word matches one Han or kana character, since those scripts have no spaces, or a run of other letters and digits.
var word = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`[\p{Han}\p{Hiragana}\p{Katakana}]|(?:[^\P{L}\p{Han}\p{Hiragana}\p{Katakana}]|\p{N})+`)
})

// ShowsTrace reports whether text has gained, since base, more than half of the wording that changed adds,
// or a third of it in whole lines. The lines that any two new pages share, as in frontmatter, make the second test too weak for those.
func ShowsTrace(text, base, changed []byte) bool {
	before, after, now := pairsOf(string(base)), pairsOf(string(changed)), pairsOf(string(text))
	var added, gained, inLines int
	for pair, count := range after {
		if count -= before[pair]; count > 0 {
			added, gained = added+count, gained+min(count, max(0, now[pair]-before[pair]))
		}
	}
	old, kept := linesOf(base), linesOf(text)
	for line := range linesOf(changed) {
		if kept[line] && !old[line] && !strings.HasPrefix(line, "#") {
			for pair := range pairsOf(line) {
				inLines += min(1, max(0, after[pair]-before[pair]))
			}
		}
	}
	return 2*gained > added || len(base) > 0 && inLines > 0 && 3*inLines >= added
}

// pairsOf counts each word along with the one before it in its line. Single words recur by chance.
func pairsOf(text string) map[[2]string]int {
	pairs := map[[2]string]int{}
	for line := range strings.Lines(strings.ToLower(text)) {
		previous := ""
		for _, next := range word().FindAllString(line, -1) {
			pairs[[2]string{previous, next}]++
			previous = next
		}
	}
	return pairs
}

func linesOf(text []byte) map[string]bool {
	lines := map[string]bool{}
	for line := range strings.Lines(string(text)) {
		lines[strings.TrimSpace(line)] = true
	}
	return lines
}
