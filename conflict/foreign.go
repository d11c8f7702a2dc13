package conflict

import (
	"regexp"
	"slices"
	"strings"
	"sync"

	"github.com/wikisync/wikisync/internal/format/okf"
	"github.com/wikisync/wikisync/internal/format/sound"
)

// foreignPage is a page with TOML or JSON frontmatter. That merges by line, so only the lines of its keys are found.
type foreignPage struct {
	lines  []string
	keys   []string // in order; one in a TOML table has the table's name before it
	fields map[string]foreignField
}

type foreignField struct {
	line int
	// written is what follows the key on its line, and value is that without quotes or a comment.
	written, value string
}

var (
	foreignKey = sync.OnceValue(func() *regexp.Regexp {
		return regexp.MustCompile(`^\s*(?:"([^"]+)"\s*[=:]|([\w.-]+)\s*=)\s*(["']?([^"'#\r\n]*).*)`)
	})
	tomlTable = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`^\s*\[+([\w.-]+)\]`) })
)

func parseForeign(text string) foreignPage {
	page := foreignPage{lines: okf.Lines(text), fields: map[string]foreignField{}}
	head := okf.HeadOf([]byte(text))
	if head.Syntax == okf.YAML || head.Length > okf.MaxFrontmatterBytes || !sound.Frontmatter([]byte(text)) {
		return page
	}
	table, inString := "", false
	for i, line := range okf.Lines(text[:head.Length]) {
		if name := tomlTable().FindStringSubmatch(line); name != nil && !inString {
			table = name[1] + "."
		} else if match := foreignKey().FindStringSubmatch(line); match != nil && !inString {
			key := table + match[1] + match[2]
			field := foreignField{i, strings.TrimRight(match[3], ", \t\r"), strings.TrimRight(match[4], ", \t")}
			if _, repeated := page.fields[key]; repeated {
				field = foreignField{value: "?"} // in a list of tables, or in two objects: no telling which is which
			} else {
				page.keys = append(page.keys, key)
			}
			page.fields[key] = field
		}
		inString = inString != ((strings.Count(line, `"""`)+strings.Count(line, "'''"))%2 == 1)
	}
	return page
}

// settleStamps gives all three versions the later of each stamp that both sides advanced, so that its line no longer clashes.
func settleStamps(baseText, xText, yText string) (string, string, string) {
	base, x, y := parseForeign(baseText), parseForeign(xText), parseForeign(yText)
	for _, key := range x.keys {
		was, old := base.fields[key]
		yIsLater, ok := laterStamp(key, was.value, x.fields[key].value, y.fields[key].value)
		if !ok {
			continue
		}
		later, earlier := x, y
		if yIsLater {
			later, earlier = y, x
		}
		line := ""
		if old {
			line = later.lines[later.fields[key].line]
			base.lines[was.line] = line
		}
		earlier.lines[earlier.fields[key].line] = line
	}
	return strings.Join(base.lines, ""), strings.Join(x.lines, ""), strings.Join(y.lines, "")
}

// settleKeys also gives all three versions each key of one line that only one side changed, so that it does not clash with its neighbours.
func (r Rules) settleKeys(baseText, xText, yText string) (string, string, string) {
	baseText, xText, yText = settleStamps(baseText, xText, yText)
	if r.ByLine {
		return baseText, xText, yText
	}
	base, x, y := parseForeign(baseText), parseForeign(xText), parseForeign(yText)
	for _, key := range base.keys {
		b, xf, yf := base.fields[key], x.fields[key], y.fields[key]
		if !b.isOneLine() || !xf.isOneLine() || !yf.isOneLine() {
			continue
		}
		if was, ours, theirs := &base.lines[b.line], &x.lines[xf.line], &y.lines[yf.line]; *ours == *was || *theirs == *was {
			line := pick(*was, *ours, *theirs)
			*was, *ours, *theirs = line, line, line
		}
	}
	return strings.Join(base.lines, ""), strings.Join(x.lines, ""), strings.Join(y.lines, "")
}

// isOneLine reports whether the key is there, once, and its value ends on its line.
func (f foreignField) isOneLine() bool {
	count := func(a, b string) int { return strings.Count(f.written, a) + strings.Count(f.written, b) }
	return f.written != "" && count(`"""`, "'''") == 0 && count("[", "{") == count("]", "}")
}

// clashingForeignKeys returns the keys that the sides changed in two ways.
func clashingForeignKeys(baseText, xText, yText string) []string {
	base, x, y := parseForeign(baseText), parseForeign(xText), parseForeign(yText)
	if len(x.keys) == 0 || len(y.keys) == 0 {
		return nil
	}
	onlyInY := slices.DeleteFunc(y.keys, func(key string) bool {
		_, inX := x.fields[key]
		return inX
	})
	return slices.DeleteFunc(append(x.keys, onlyInY...), func(key string) bool {
		was, ours, theirs := base.fields[key].written, x.fields[key].written, y.fields[key].written
		return ours == was || theirs == was || ours == theirs
	})
}
