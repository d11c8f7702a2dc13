// Package settled says whether a text may stand in the place of a conflict, whoever wrote it.
package settled

import (
	"errors"
	"slices"
	"strings"

	"github.com/wikisync/wikisync/internal/base/bundlepath"
	"github.com/wikisync/wikisync/internal/base/fault"
	"github.com/wikisync/wikisync/internal/format/diff3"
	"github.com/wikisync/wikisync/internal/format/okf"
	"github.com/wikisync/wikisync/internal/format/sound"
)

// Check refuses conflict markers, broken frontmatter and a broken structured file, unless one of the sides has the same fault.
func Check(path string, content []byte, sides ...[]byte) error {
	if diff3.HasMarkers(content) && !slices.ContainsFunc(sides, diff3.HasMarkers) {
		return fault.New(fault.Refused, "the new content of %s still has conflict markers", path).WithHint("take them out, then try again")
	}
	sides = slices.DeleteFunc(slices.Clone(sides), func(side []byte) bool { return len(side) == 0 })
	if format := sound.FormatOf(path); format != "" && len(sides) > 0 && sound.Breaks(path, content, sides...) {
		return fault.New(fault.Refused, "the new content of %s is not sound %s: it does not parse, or repeats a key", path, format).WithHint("correct that, then try again")
	}
	if !bundlepath.IsMarkdown(path) || slices.ContainsFunc(sides, func(side []byte) bool { return okf.CheckFront(side) != nil }) {
		return nil
	}
	err := okf.CheckFront(content)
	if err == nil && slices.ContainsFunc(sides, func(side []byte) bool { return displaces(content, side) }) {
		err = errors.New("the page does not begin with it, so it is read as text")
	}
	if err != nil {
		return fault.New(fault.Refused, "the new content of %s breaks its frontmatter: %w", path, err).WithHint("correct that, then try again")
	}
	return nil
}

// displaces reports whether content has no frontmatter, but still has the first key of side's and the fence below it.
func displaces(content, side []byte) bool {
	head := okf.HeadOf(side)
	if !head.Closed() || okf.HeadOf(content).Closed() {
		return false
	}
	linesOf := func(text []byte) []string { return strings.Split(strings.TrimSpace(okf.Plain(string(text))), "\n") }
	was, lines := linesOf(side[:head.Length]), linesOf(content)
	if len(was) < 3 {
		return false
	}
	key := slices.Index(lines, was[1])
	return key >= 0 && slices.Contains(lines[key:], was[len(was)-1])
}
