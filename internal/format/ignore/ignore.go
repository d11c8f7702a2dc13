// Package ignore decides which new files stay unpublished, by the rules of
// gitignore(5). Matching is by byte, as Git's is.
package ignore

import (
	"strings"

	"github.com/wikisync/wikisync/internal/base/bundlepath"
)

// Rules is a stack of ignore files. It is immutable, so goroutines may share
// it. The zero value ignores nothing.
type Rules struct {
	weaker *Rules
	prefix string // the file's folder with a final slash, or "" at the root
	below  string // for a file above the root, the way from there to the root, with a final slash
	folds  bool   // case is ignored, here and in the files added later
	sieves []sieve
}

// FoldingCase returns r, but with the files that are added to it matched as under core.ignoreCase.
func (r *Rules) FoldingCase() *Rules { return &Rules{weaker: r, folds: true} }

// With returns r plus the patterns of an ignore file in dir ("" is the root),
// which win over r's. A malformed pattern matches nothing.
func (r *Rules) With(dir string, file []byte) *Rules { return r.with(dir, "", file) }

// WithAbove is With for a file in a folder that holds the root at the path below.
func (r *Rules) WithAbove(below string, file []byte) *Rules { return r.with("", below, file) }

func (r *Rules) with(dir, below string, file []byte) *Rules {
	var patterns []Glob
	text := bundlepath.Normal(strings.TrimPrefix(string(file), "\ufeff"))
	if r.folds {
		text, dir, below = foldGlob(text), Fold(dir), Fold(below)
	}
	for line := range strings.SplitSeq(text, "\n") {
		pattern, negated := strings.CutPrefix(trimSpaces(strings.TrimSuffix(line, "\r")), "!")
		if g, ok := ParseGlob(pattern, false); ok && !strings.HasPrefix(line, "#") {
			g.negated = negated
			patterns = append(patterns, g)
		}
	}
	if len(patterns) == 0 {
		return r
	}
	return &Rules{weaker: r, prefix: bundlepath.Join(dir, ""), below: bundlepath.Join(below, ""), folds: r.folds, sieves: sievesOf(patterns)}
}

// Ignores judges this path alone. Whatever lies beneath an ignored folder is
// ignored too, which the caller ensures by not descending into it.
func (r *Rules) Ignores(path string, isDir bool) bool {
	for ; r != nil && bundlepath.Base(path) != ""; r = r.weaker {
		subject := path
		if r.folds {
			subject = Fold(path)
		}
		relative, within := strings.CutPrefix(subject, r.prefix)
		if !within {
			continue
		}
		name := bundlepath.Base(subject)
		relative = r.below + relative
		for i := len(r.sieves) - 1; i >= 0; i-- {
			if g := r.sieves[i].lastMatch(relative, name, isDir); g != nil {
				return !g.negated
			}
		}
	}
	return false
}
