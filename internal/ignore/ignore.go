// Package ignore decides which new files stay unpublished, by the rules of
// gitignore(5). Matching is by byte and sensitive to case, as Git's is.
package ignore

import (
	"strings"

	"github.com/wikisync/wikisync/internal/names"
)

// Rules is a stack of ignore files. It is immutable, so goroutines may share
// it. The zero value ignores nothing.
type Rules struct {
	weaker   *Rules
	prefix   string // the file's folder with a final slash, or "" at the root
	patterns []pattern
}

// With returns r plus the patterns of an ignore file in dir ("" is the root),
// which win over r's. A malformed pattern matches nothing.
func (r *Rules) With(dir string, file []byte) *Rules {
	var patterns []pattern
	text := names.Normal(strings.TrimPrefix(string(file), "\ufeff"))
	for line := range strings.SplitSeq(text, "\n") {
		if p, ok := parsePattern(strings.TrimSuffix(line, "\r")); ok {
			patterns = append(patterns, p)
		}
	}
	if len(patterns) == 0 {
		return r
	}
	if dir != "" {
		dir += "/"
	}
	return &Rules{weaker: r, prefix: dir, patterns: patterns}
}

// Ignores judges this path alone. Whatever lies beneath an ignored folder is
// ignored too, which the caller ensures by not descending into it.
func (r *Rules) Ignores(path string, isDir bool) bool {
	name := names.Base(path)
	if name == "" {
		return false
	}
	first, last := name[0], name[len(name)-1]
	for ; r != nil; r = r.weaker {
		relative, ok := strings.CutPrefix(path, r.prefix)
		if !ok {
			continue
		}
		for i := len(r.patterns) - 1; i >= 0; i-- {
			p := &r.patterns[i]
			if p.last.has(last) && p.first.has(first) && p.matches(relative, name, isDir) {
				return !p.negated
			}
		}
	}
	return false
}
