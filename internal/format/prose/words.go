package prose

import (
	"slices"
	"strings"

	"github.com/clipperhouse/uax29/v2/words"

	"github.com/wikisync/wikisync/internal/format/diff3"
	"github.com/wikisync/wikisync/internal/format/okf"
)

// Change is a run of changed lines, by word.
type Change struct {
	// Line is where it starts in the new text, counted from 1.
	Line int
	// Longest is the size in bytes of its longest line, or 0 if it only adds lines or only removes them.
	Longest int
	Edits   []Edit
}

// Edit is words that stay, and then words that others replace. Any of the three may be empty.
type Edit struct{ Kept, Removed, Added string }

// Compare returns the changes between two texts. A line that breaks at another space is no change of words.
func Compare(oldText, newText string) (changes []Change) {
	old, now := okf.Lines(okf.Plain(oldText)), okf.Lines(okf.Plain(newText))
	for _, h := range diff3.Diff(old, now) {
		removed, added := old[h.From:h.To], now[h.Start:h.End]
		change := Change{Line: h.Start + 1, Edits: compareWords(wordsIn(removed), wordsIn(added))}
		if len(removed) > 0 && len(added) > 0 {
			for _, line := range slices.Concat(removed, added) {
				change.Longest = max(change.Longest, len(line))
			}
		}
		changes = append(changes, change)
	}
	return changes
}

// Contrast cuts each of two texts into runs of words: in turn those that both have, and those that only it has.
func Contrast(x, y string) (xRuns, yRuns []string) {
	xWords, yWords := splitWords(x), splitWords(y)
	xDone, yDone := 0, 0
	for _, h := range diff3.Diff(xWords, yWords) {
		kept := strings.Join(xWords[xDone:h.From], "")
		xRuns, yRuns = append(xRuns, kept, strings.Join(xWords[h.From:h.To], "")), append(yRuns, kept, strings.Join(yWords[h.Start:h.End], ""))
		xDone, yDone = h.To, h.End
	}
	return append(xRuns, strings.Join(xWords[xDone:], "")), append(yRuns, strings.Join(yWords[yDone:], ""))
}

func wordsIn(lines []string) []string {
	return splitWords(strings.TrimSuffix(strings.Join(lines, ""), "\n"))
}

func splitWords(text string) (all []string) {
	for segments := words.FromString(text); segments.Next(); {
		all = append(all, segments.Value())
	}
	return all
}

func compareWords(old, now []string) (edits []Edit) {
	unwrapped := func(all []string) []string {
		all = slices.Clone(all)
		for i, word := range all {
			if word == "\n" {
				all[i] = " "
			}
		}
		return all
	}
	hunks, done := diff3.Diff(unwrapped(old), unwrapped(now)), 0
	for i := 0; i < len(hunks); i++ {
		h := hunks[i]
		// The space between two changed words is not worth showing as kept.
		for ; i+1 < len(hunks) && hunks[i+1].Start == h.End+1 && strings.TrimSpace(now[h.End]) == ""; i++ {
			h.To, h.End = hunks[i+1].To, hunks[i+1].End
		}
		edits = append(edits, Edit{strings.Join(now[done:h.Start], ""), strings.Join(old[h.From:h.To], ""), strings.Join(now[h.Start:h.End], "")})
		done = h.End
	}
	return append(edits, Edit{Kept: strings.Join(now[done:], "")})
}
