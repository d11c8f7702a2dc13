package ignore

import (
	"strings"

	"github.com/wikisync/wikisync/internal/base/bundlepath"
)

// Glob is one pattern of an ignore or attribute file.
type Glob struct {
	// segments has a glob for each element of a path, or anyDepth. The last is never anyDepth.
	segments []string
	needle   string // text that every matching name contains
	bytes    uint64 // bytesOf all that every matching name contains
	// first and last are the bytes with which every matching name starts and ends, or 0.
	first, last byte
	negated     bool
	dirOnly     bool
	anchored    bool // matched against the whole path, not the name
}

// anyDepth is the segment that matches any number of elements.
const anyDepth = "**"

// ParseGlob reports false for a pattern that can match nothing. With folds, it
// is for paths that have been through Fold.
func ParseGlob(text string, folds bool) (g Glob, ok bool) {
	if folds {
		text = foldGlob(text)
	}
	text, g.dirOnly = strings.CutSuffix(text, "/")
	g.anchored = strings.Contains(text, "/")
	if g.segments, ok = parseSegments(strings.TrimPrefix(text, "/")); !ok {
		return g, false
	}
	name, run := g.segments[len(g.segments)-1], ""
	for rest := name; rest != ""; {
		first, atStart := rest[:1], len(rest) == len(name)
		if _, rest, _ = matchByte(rest, 0); strings.ContainsAny(first, `*?[\`) {
			run = ""
		} else if run += first; len(run) > len(g.needle) {
			g.needle = run
		}
		if g.bytes |= bytesOf(run); atStart && run != "" {
			g.first = run[0]
		}
	}
	if run != "" {
		g.last = run[len(run)-1]
	}
	return g, true
}

// bytesOf sets a bit for each byte of text. A name that lacks one of a pattern's
// bits cannot match, which rules out most patterns in one step.
func bytesOf(text string) (bits uint64) {
	for _, b := range []byte(text) {
		bits |= 1 << (b % 64)
	}
	return bits
}

// trimSpaces drops the trailing spaces that no backslash protects.
func trimSpaces(line string) string {
	end := 0
	for i := 0; i < len(line); i++ {
		switch line[i] {
		case ' ':
			continue
		case '\\':
			i++
		}
		end = min(i+1, len(line))
	}
	return line[:end]
}

// parseSegments splits glob at each slash, escaped or not, outside brackets.
func parseSegments(glob string) (segments []string, ok bool) {
	for {
		rest, ok := glob, false
		for rest != "" && rest[0] != '/' && !strings.HasPrefix(rest, `\/`) {
			_, rest, ok = matchByte(rest, 0)
		}
		switch text := glob[:len(glob)-len(rest)]; {
		case !ok:
			return nil, false
		case len(text) < 2 || strings.Trim(text, "*") != "":
			segments = append(segments, text)
		case strings.HasPrefix(rest, "/"):
			segments = append(segments, anyDepth)
		default: // at the end or before an escaped slash, ** needs at least one element
			segments = append(segments, anyDepth, "*")
		}
		if rest == "" {
			return segments, true
		}
		_, glob, _ = strings.Cut(rest, "/")
	}
}

// Matches takes a path from the folder of the pattern.
func (g *Glob) Matches(path string, isDir bool) bool {
	name := bundlepath.Base(path)
	if g.dirOnly && !isDir || !strings.Contains(name, g.needle) || !matchName(g.segments[len(g.segments)-1], name) {
		return false
	}
	return !g.anchored || matchPath(g.segments, path)
}

// matchPath only ever retries the latest anyDepth segment, which is enough and
// bounds the work by the product of the two lengths.
func matchPath(segments []string, path string) bool {
	next, retry, retryPath := 0, -1, ""
	for path != "" {
		name, rest, _ := strings.Cut(path, "/")
		switch {
		case next < len(segments) && segments[next] == anyDepth:
			next++
			retry, retryPath = next, path
		case next < len(segments) && matchName(segments[next], name):
			next, path = next+1, rest
		case retry >= 0:
			_, retryPath, _ = strings.Cut(retryPath, "/")
			next, path = retry, retryPath
		default:
			return false
		}
	}
	return next == len(segments)
}

// Fold lowers the ASCII letters, the only ones whose case Git ever ignores.
func Fold(text string) string {
	folded := []byte(text)
	for i, b := range folded {
		if 'A' <= b && b <= 'Z' {
			folded[i] += 'a' - 'A'
		}
	}
	return string(folded)
}

func foldGlob(text string) string { return strings.ReplaceAll(Fold(text), "[:upper:]", "[:lower:]") }
