package statuspage

import (
	"bytes"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/wikisync/wikisync/internal/base/bundlepath"
	"github.com/wikisync/wikisync/internal/format/diff3"
	"github.com/wikisync/wikisync/internal/format/okf"
	"github.com/wikisync/wikisync/internal/format/prose"
)

// Beyond these a side is not shown, and can only be downloaded or picked whole.
const (
	maxTextSize  = 1 << 20
	maxTextLines = 20_000
	// maxBlocks is about a thousand differences.
	maxBlocks = 2000
)

// obstacle says why these contents cannot pass through a browser's text box unharmed, or returns "".
func obstacle(contents ...[]byte) string {
	for _, content := range contents {
		switch {
		case okf.IsBinary(content):
			return "binary"
		case len(content) > maxTextSize || bytes.Count(content, []byte("\n")) > maxTextLines:
			return "large"
		case !utf8.Valid(content) || strings.Contains(okf.Plain(string(content)), "\r"):
			return "encoding"
		}
	}
	return ""
}

// block is a stretch of text that is the same on both sides, or is not. It starts with the space that
// precedes it, so that one side's can follow the other's. A side's blocks add up to a line end and its text.
type block struct {
	Same string `json:"same,omitempty"`
	// Local and Remote alternate between words that both have, and words that only that side has.
	Local  []string `json:"local,omitempty"`
	Remote []string `json:"remote,omitempty"`
	// By is the side that made the difference: local, remote or both.
	By string `json:"by,omitempty"`
	// Keys: it is frontmatter of both sides, where keeping both would repeat a key.
	Keys bool `json:"keys,omitempty"`
}

// compare lines up two sides, a page by sentence. A nil base, which is no common history, makes every difference that of both.
func compare(path string, base, localContent, remoteContent []byte) []block {
	if obstacle(base) != "" {
		base = nil
	}
	cut := cutUp(path, base, localContent, remoteContent)
	local, remote := cut[1], cut[2]
	var localEdits, remoteEdits []diff3.Hunk
	if base != nil {
		localEdits, remoteEdits = diff3.Diff(cut[0], local), diff3.Diff(cut[0], remote)
	}
	localKeys, remoteKeys := headLines(path, localContent), headLines(path, remoteContent)
	blocks, done := []block{}, 0
	for _, h := range diff3.Diff(local, remote) {
		if h.From > done {
			blocks = append(blocks, block{Same: strings.Join(local[done:h.From], "")})
		}
		b := block{By: "both", Keys: h.From < min(h.To, localKeys) && h.Start < min(h.End, remoteKeys)}
		switch here, there := touches(localEdits, h.From, h.To), touches(remoteEdits, h.Start, h.End); {
		case here && !there:
			b.By = "local"
		case there && !here:
			b.By = "remote"
		}
		b.Local, b.Remote = prose.Contrast(strings.Join(local[h.From:h.To], ""), strings.Join(remote[h.Start:h.End], ""))
		blocks, done = append(blocks, b), h.To
	}
	if done < len(local) {
		blocks = append(blocks, block{Same: strings.Join(local[done:], "")})
	}
	return blocks
}

// cutUp cuts each content into the pieces that blocks are made of.
func cutUp(path string, contents ...[]byte) (cut [][]string) {
	var texts []string
	for _, content := range contents {
		texts = append(texts, okf.Plain(string(content)))
	}
	if bundlepath.IsMarkdown(path) {
		if cut = prose.Units(texts...); cut != nil {
			return cut
		}
	}
	for _, text := range texts {
		lines := strings.Split(text, "\n")
		for i := range lines {
			lines[i] = "\n" + lines[i]
		}
		cut = append(cut, lines)
	}
	return cut
}

// headLines counts the lines of a page's frontmatter, each of which is a piece.
func headLines(path string, content []byte) int {
	if head := okf.HeadOf(content); head.Closed() && bundlepath.IsMarkdown(path) {
		return bytes.Count(content[:head.Length], []byte("\n"))
	}
	return 0
}

// touches reports whether any edit wrote within the pieces [from, to), or removed some at their edge.
func touches(edits []diff3.Hunk, from, to int) bool {
	i, _ := slices.BinarySearchFunc(edits, from, func(h diff3.Hunk, from int) int { return h.End - from })
	return i < len(edits) && edits[i].Start <= to
}

// withBoth returns the text of blocks with both sides of each difference.
func withBoth(blocks []block) string {
	var parts []string
	for _, b := range blocks {
		parts = append(append(append(parts, b.Same), b.Local...), b.Remote...)
	}
	return strings.TrimPrefix(strings.Join(parts, ""), "\n")
}

// savedLike gives a text box's text the BOM and line ends of original. A line
// that was not edited keeps its own end, even where the file mixes them.
func savedLike(original []byte, edited string) []byte {
	layout := okf.LayoutOf(string(original))
	raw, lines := okf.Lines(strings.TrimPrefix(string(original), "\ufeff")), okf.Lines(okf.Plain(edited))
	var saved []string
	done := 0
	for _, h := range diff3.Diff(okf.Lines(okf.Plain(string(original))), lines) {
		saved = append(append(saved, raw[done:h.From]...), okf.Layout{CRLF: layout.CRLF}.Apply(strings.Join(lines[h.Start:h.End], "")))
		done = h.To
	}
	return []byte(okf.Layout{BOM: layout.BOM}.Apply(strings.Join(append(saved, raw[done:]...), "")))
}
