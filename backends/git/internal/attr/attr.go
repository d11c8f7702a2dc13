// Package attr reads the Git attributes that decide how a file's bytes differ
// between a repository and a working copy, and converts line ends by them.
package attr

import (
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/bmatcuk/doublestar/v4"
	"golang.org/x/text/unicode/norm"
)

// FileName is the file that gives attributes to its folder and those beneath.
const FileName = ".gitattributes"

// The states of an attribute, besides a value and "" for unspecified.
const (
	set   = "\x00set"
	unset = "\x00unset"
)

// Set is the attributes of one path.
type Set struct{ text, eol, filter, encoding, ident string }

// Filter names the program that stores the file's real content, such as "lfs".
func (s Set) Filter() string {
	if s.filter == set || s.filter == unset {
		return ""
	}
	return s.filter
}

// Rewritten reports whether git changes more than line ends on checkout.
func (s Set) Rewritten() bool {
	return s.ident == set || s.encoding != "" && s.encoding != unset && !strings.EqualFold(s.encoding, "utf-8")
}

type assignment struct{ name, value string }

type rule struct {
	dir, pattern string // dir is empty or ends in a slash
	anchored     bool
	assignments  []assignment
}

// Rules is an immutable stack of attribute files. Its zero value is empty.
type Rules struct {
	rules, top []rule
	macros     map[string][]assignment
}

// With adds the attribute file of a folder, which outranks those so far.
func (r Rules) With(dir string, content []byte) Rules {
	added := r.parse(dir, content)
	r.rules = append(slices.Clip(r.rules), added...)
	return r
}

// Under adds a file that outranks even those added later.
func (r Rules) Under(content []byte) Rules {
	added := r.parse("", content)
	r.top = added
	return r
}

func (r *Rules) parse(dir string, content []byte) (rules []rule) {
	if dir != "" {
		dir += "/"
	}
	for line := range strings.Lines(norm.NFC.String(strings.TrimPrefix(string(content), "\ufeff"))) {
		pattern, rest := cutPattern(strings.TrimSpace(line))
		assignments := r.expand(strings.Fields(rest))
		if name, isMacro := strings.CutPrefix(pattern, "[attr]"); isMacro {
			if dir == "" {
				r.define(name, assignments)
			}
		} else if len(assignments) > 0 && pattern != "" && pattern[0] != '#' && pattern[0] != '!' {
			rules = append(rules, rule{dir, glob(pattern), strings.Contains(pattern, "/"), assignments})
		}
	}
	return rules
}

func (r *Rules) define(name string, assignments []assignment) {
	macros := map[string][]assignment{}
	maps.Copy(macros, r.macros)
	macros[name] = assignments
	r.macros = macros
}

func cutPattern(line string) (pattern, rest string) {
	if quoted, err := strconv.QuotedPrefix(line); err == nil && line[0] == '"' {
		pattern, _ = strconv.Unquote(quoted) // QuotedPrefix has checked it
		return pattern, line[len(quoted):]
	}
	if end := strings.IndexAny(line, " \t"); end >= 0 {
		return line[:end], line[end:]
	}
	return line, ""
}

// glob respells a pattern for doublestar, which has braces and lacks classes.
func glob(pattern string) string {
	if strings.HasSuffix(pattern, "/**") {
		pattern += "/*"
	}
	return strings.NewReplacer(`\\`, `\\`, `\{`, `\{`, `\}`, `\}`, "{", `\{`, "}", `\}`,
		"[:space:]", " \t", "[:digit:]", "0-9", "[:alpha:]", "a-zA-Z", "[:alnum:]", "a-zA-Z0-9",
		"[:upper:]", "A-Z", "[:lower:]", "a-z").Replace(strings.TrimPrefix(pattern, "/"))
}

// expand keeps the last word on each attribute that matters here, with macros applied.
func (r *Rules) expand(words []string) (assignments []assignment) {
	add := func(more ...assignment) {
		for _, a := range more {
			assignments = append(slices.DeleteFunc(assignments, func(old assignment) bool { return old.name == a.name }), a)
		}
	}
	for _, word := range words {
		name, value, valued := strings.Cut(word, "=")
		switch {
		case word[0] == '-':
			name, value = name[1:], unset
		case word[0] == '!':
			name, value = name[1:], ""
		case word == "binary":
			name, value = "text", unset
		case !valued:
			value = set
			add(r.macros[name]...)
		}
		if name == "crlf" {
			name = "text"
		}
		if new(Set).field(name) != nil {
			add(assignment{name, value})
		}
	}
	return assignments
}

func (s *Set) field(name string) *string {
	switch name {
	case "text":
		return &s.text
	case "eol":
		return &s.eol
	case "filter":
		return &s.filter
	case "working-tree-encoding":
		return &s.encoding
	case "ident":
		return &s.ident
	}
	return nil
}

// Of returns the attributes of a path from the repository's root.
func (r Rules) Of(path string) (s Set) {
	for _, rules := range [...][]rule{r.rules, r.top} {
		for _, rule := range rules {
			if rule.matches(path) {
				for _, a := range rule.assignments {
					*s.field(a.name) = a.value
				}
			}
		}
	}
	return s
}

func (r rule) matches(path string) bool {
	path, within := strings.CutPrefix(path, r.dir)
	if !r.anchored {
		path = path[strings.LastIndexByte(path, '/')+1:]
	}
	matched, _ := doublestar.Match(r.pattern, path) // as in git, a bad pattern matches nothing
	return within && matched
}
