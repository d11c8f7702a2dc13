package okf

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"slices"
	"sort"
	"strings"
	"unicode/utf8"

	"go.yaml.in/yaml/v3"
)

// Limits on frontmatter, far above real use. Values are counted with aliases expanded.
const (
	MaxFrontmatterBytes  = 256 << 10
	MaxFrontmatterDepth  = 32
	MaxFrontmatterValues = 50_000

	maxExpandedBytes = 4 * MaxFrontmatterBytes
)

// ErrNoFrontmatter is returned for a page that does not start with a closed "---" block.
var ErrNoFrontmatter = errors.New("the page has no frontmatter")

var (
	errFrontmatterSize  = fmt.Errorf("the frontmatter is larger than %d KiB", MaxFrontmatterBytes>>10)
	errFrontmatterDepth = fmt.Errorf("the frontmatter nests more than %d levels deep", MaxFrontmatterDepth)
)

// Parts are the pieces of a page with frontmatter, which add up to its bytes.
type Parts struct{ Open, YAML, Close, Body []byte }

// Split cuts a concept at its frontmatter fences, which are plain "---" lines, the
// first at the very top. Without them, all of it is Body. HeadOf takes looser forms too.
func Split(content []byte) (parts Parts, found bool) {
	first, _, _ := bytes.Cut(content, []byte("\n"))
	if !isFence(bytes.TrimPrefix(first, []byte(bom)), "---") {
		return Parts{Body: content}, false
	}
	return cutFenced(content, "---")
}

// cutFenced takes the first line of text as an opening fence, and cuts at the first of closers below it.
func cutFenced(text []byte, closers ...string) (parts Parts, closed bool) {
	start := bytes.IndexByte(text, '\n') + 1
	at := start
	for line := range bytes.Lines(text[start:]) {
		if start > 0 && isFence(line, closers...) {
			return Parts{text[:start], text[start:at], line, text[at+len(line):]}, true
		}
		at += len(line)
	}
	return Parts{Body: text}, false
}

func isFence(line []byte, fences ...string) bool {
	line = bytes.TrimRight(line, " \t\r\n")
	return slices.ContainsFunc(fences, func(fence string) bool { return string(line) == fence })
}

// parseMapping returns the top-level mapping of frontmatter that is within the limits.
func parseMapping(source []byte) (*yaml.Node, error) {
	if len(source) > MaxFrontmatterBytes {
		return nil, errFrontmatterSize
	}
	var document yaml.Node
	if err := yaml.Unmarshal(source, &document); err != nil {
		return nil, fmt.Errorf("the frontmatter is not valid YAML: %s", describeYAMLError(source))
	}
	if len(document.Content) == 0 {
		return &yaml.Node{Kind: yaml.MappingNode}, nil
	}
	mapping := document.Content[0]
	if mapping.Kind != yaml.MappingNode {
		return nil, errors.New("the frontmatter is not a set of keys and values" + falseColonHint(source))
	}
	if err := new(expansion).measure(mapping, 0); err != nil {
		return nil, err
	}
	seen := map[string]bool{}
	for key := range pairs(mapping) {
		if seen[key.Value] {
			return nil, fmt.Errorf("the frontmatter has the key %q twice, again in line %d", key.Value, key.Line+1)
		}
		seen[key.Value] = true
	}
	return mapping, nil
}

// describeYAMLError names the line at fault. The parser gives only the start of the
// enclosing block, so this looks for the shortest prefix that fails in the same way.
func describeYAMLError(source []byte) string {
	lines := Lines("\n" + string(source)) // one for the fence, to count as the file does
	errorUpTo := func(line int) string {
		return fmt.Sprint(yaml.Unmarshal([]byte(strings.Join(lines[:line+1], "")), new(yaml.Node)))
	}
	whole := errorUpTo(len(lines) - 1)
	at := sort.Search(len(lines)-1, func(line int) bool { return errorUpTo(line) == whole })
	cause := strings.TrimPrefix(whole, "yaml: ")
	if strings.HasPrefix(cause, "line ") {
		_, cause, _ = strings.Cut(cause, ": ")
	}
	advice := ""
	if _, value, _ := strings.Cut(lines[at], ": "); strings.HasPrefix(lines[at], "\t") {
		advice = "; indent with spaces, not tabs"
	} else if strings.ContainsAny(value, ":[{*@`") && !strings.Contains(cause, "control") {
		advice = "; a value with marks such as : [ * or @ needs quotes around it"
	}
	return fmt.Sprintf("yaml: line %d, %.60q: %s%s", at+1, trimEnd(lines[at]), cause, cmp.Or(falseColonHint(source), advice))
}

// falseColonHint names the first key that is followed by something that only looks like ": ".
func falseColonHint(source []byte) string {
	for i, line := range Lines(string(source)) {
		rest := strings.TrimLeftFunc(line, func(r rune) bool { return r < utf8.RuneSelf && (isLetter(byte(r)) || r == '_' || r == ' ') })
		for _, typed := range [...][2]string{{":\u00a0", "a no-break space"}, {":\u3000", "a full-width space"}, {"：", "a full-width colon"}} {
			if rest != line && strings.HasPrefix(rest, typed[0]) {
				return fmt.Sprintf("; line %d has %s where a key needs a plain colon and space", i+2, typed[1])
			}
		}
	}
	return ""
}

// expansion is the size of a value once its aliases are written out.
type expansion struct{ values, bytes int }

func (e *expansion) measure(node *yaml.Node, depth int) error {
	node = resolve(node)
	e.values++
	e.bytes += len(node.Value)
	switch {
	case depth > MaxFrontmatterDepth:
		return errFrontmatterDepth
	case e.values > MaxFrontmatterValues || e.bytes > maxExpandedBytes:
		return fmt.Errorf("the frontmatter expands to more than %d values or %d KiB", MaxFrontmatterValues, maxExpandedBytes>>10)
	}
	for _, child := range node.Content {
		if err := e.measure(child, depth+1); err != nil {
			return err
		}
	}
	return nil
}

// Page is a page whose frontmatter is cut into top-level keys. Its strings add up to its bytes.
type Page struct {
	Open        string
	Fields      []Field
	Tail        string // comments and blank lines after the last key
	Close, Body string
}

// Field is one top-level key of frontmatter.
type Field struct {
	Key   string
	Lead  string // comments and blank lines above the key
	Text  string // the lines of the key and its value
	Value *yaml.Node
}

// ParsePage cuts a page into keys. It refuses valid YAML whose keys do not each start a line.
func ParsePage(content []byte) (*Page, error) {
	parts, found := Split(content)
	if !found {
		return nil, ErrNoFrontmatter
	}
	mapping, err := parseMapping(parts.YAML)
	if err != nil {
		return nil, err
	}
	source := string(parts.YAML)
	if mapping.Style&yaml.FlowStyle != 0 || strings.ContainsAny(Plain(source), "\r\u0085\u2028\u2029") {
		return nil, errors.New("the frontmatter does not have one key to a line")
	}
	page := &Page{Open: string(parts.Open), Close: string(parts.Close), Body: string(parts.Body)}
	lines := Lines(source)
	var starts []int
	for key, value := range pairs(mapping) {
		starts = append(starts, min(key.Line-1, len(lines)))
		page.Fields = append(page.Fields, Field{Key: key.Value, Value: value})
	}
	starts = append(starts, len(lines))
	page.Tail = strings.Join(lines[:starts[0]], "")
	for i := range page.Fields {
		own := lines[starts[i]:starts[i+1]]
		end := len(own)
		for end > 1 && (isBlank(own[end-1]) || own[end-1][0] == '#') {
			end--
		}
		page.Fields[i].Lead, page.Fields[i].Text = page.Tail, strings.Join(own[:end], "")
		page.Tail = strings.Join(own[end:], "")
	}
	return page, nil
}

// Bytes returns the page, or an error if its fields no longer read back as
// their values, as when an anchor was replaced under its alias.
func (p *Page) Bytes() ([]byte, error) {
	var out bytes.Buffer
	out.WriteString(p.Open)
	for _, field := range p.Fields {
		out.WriteString(field.Lead + field.Text)
	}
	out.WriteString(p.Tail + p.Close + p.Body)
	again, err := ParsePage(out.Bytes())
	if err != nil {
		return nil, err
	}
	same := func(a, b Field) bool { return a.Key == b.Key && Canonical(a.Value) == Canonical(b.Value) }
	if !slices.EqualFunc(p.Fields, again.Fields, same) {
		return nil, errors.New("the frontmatter cannot be edited without changing other keys")
	}
	return out.Bytes(), nil
}

// Set gives key a value, in its place or after the last key. All other keys keep their bytes.
func (p *Page) Set(key string, value any) error {
	var node yaml.Node
	if err := node.Encode(value); err != nil {
		return fmt.Errorf("encode %s: %w", key, err)
	}
	at := slices.IndexFunc(p.Fields, func(f Field) bool { return strings.EqualFold(f.Key, key) })
	if at >= 0 {
		key = p.Fields[at].Key
	}
	field, err := p.NewField(key, &node)
	if err != nil {
		return err
	}
	if at < 0 {
		p.Fields = append(p.Fields, field)
		return nil
	}
	if old := p.Fields[at]; Canonical(old.Value) != Canonical(&node) {
		field.Lead = old.Lead
		field.KeepComments(old.Comments())
		p.Fields[at] = field
	}
	return nil
}

// NewField writes a key with the page's line ends.
func (p *Page) NewField(key string, value *yaml.Node) (Field, error) {
	var out strings.Builder
	encoder := yaml.NewEncoder(&out)
	encoder.SetIndent(2)
	err := encoder.Encode(&yaml.Node{Kind: yaml.MappingNode, Content: []*yaml.Node{stringNode(key), bare(value)}})
	if err = errors.Join(err, encoder.Close()); err != nil {
		return Field{}, fmt.Errorf("encode %s: %w", key, err)
	}
	return Field{Key: key, Text: withLineEnds(out.String(), p.Open), Value: value}, nil
}

// Comments returns the comments among the field's own lines.
func (f Field) Comments() []string {
	var document yaml.Node
	if !strings.Contains(f.Text, "#") || yaml.Unmarshal([]byte(Plain(f.Text)), &document) != nil {
		return nil
	}
	return commentsIn(&document)
}

// KeepComments puts each comment that the field lacks on a line above it.
func (f *Field) KeepComments(comments []string) {
	for _, comment := range comments {
		if !strings.Contains(f.Lead, comment) && !strings.Contains(f.Text, comment) {
			f.Lead += withLineEnds(comment+"\n", f.Text)
		}
	}
}
