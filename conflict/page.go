package conflict

import (
	"cmp"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"

	"github.com/wikisync/wikisync/internal/format/diff3"
	"github.com/wikisync/wikisync/internal/format/okf"
	"github.com/wikisync/wikisync/internal/format/prose"
	"github.com/wikisync/wikisync/internal/format/sound"
)

// mergePage merges frontmatter by key, and the body as text. A page whose
// frontmatter cannot be read by key is text throughout.
func (r Rules) mergePage(base, x, y string) (string, bool) {
	if x == base || y == base || x == y {
		return pick(base, x, y), true
	}
	basePage, xPage, yPage := parsePage(base), parsePage(x), parsePage(y)
	if basePage == nil || xPage == nil || yPage == nil {
		return r.mergeText(r.settleKeys(base, x, y))
	}
	page, clashing := mergeFrontmatter(basePage, xPage, yPage)
	if len(clashing) > 0 {
		return "", false
	}
	body, ok := r.mergeText(basePage.Body, xPage.Body, yPage.Body)
	if !ok {
		return "", false
	}
	if page.Body = body; body != "" && !strings.HasSuffix(page.Close, "\n") {
		page.Close = max(xPage.Close, yPage.Close)
	}
	merged, err := page.Bytes()
	if err != nil {
		return r.mergeText(base, x, y)
	}
	return string(merged), true
}

func (r Rules) mergeText(base, x, y string) (string, bool) {
	if r.ByLine {
		return diff3.Merge(base, x, y)
	}
	return prose.Merge(base, x, y)
}

func parsePage(text string) *okf.Page {
	page, _ := okf.ParsePage([]byte(text)) // whatever the reason, it is then merged as text
	return page
}

// mergeFrontmatter returns a page without a body. A key that clashes has x's value.
func mergeFrontmatter(base, x, y *okf.Page) (page *okf.Page, clashing []string) {
	page = &okf.Page{Open: pick(base.Open, x.Open, y.Open), Close: pick(base.Close, x.Close, y.Close)}
	baseFields, xFields, yFields := fieldsByKey(base), fieldsByKey(x), fieldsByKey(y)
	lead := ""
	for _, key := range keyOrder(base, x, y) {
		b, xf, yf := baseFields[key], xFields[key], yFields[key]
		lead += mergeComments(b.Lead, xf.Lead, yf.Lead)
		field, ok := mergeField(page, b, xf, yf)
		if !ok {
			clashing = append(clashing, key)
		}
		if field.Text != "" {
			field.Lead, lead = lead, ""
			field.KeepComments(newComments(b, xf, yf))
			page.Fields = append(page.Fields, field)
		}
	}
	page.Tail = lead + mergeComments(base.Tail, x.Tail, y.Tail)
	return page, clashing
}

func fieldsByKey(page *okf.Page) map[string]okf.Field {
	fields := make(map[string]okf.Field, len(page.Fields))
	for _, field := range page.Fields {
		fields[field.Key] = field
	}
	return fields
}

// keyOrder follows the side that reordered the keys, if one did.
func keyOrder(base, x, y *okf.Page) []string {
	key := func(f okf.Field) string { return f.Key }
	xKeys, yKeys := mapped(x.Fields, key), mapped(y.Fields, key)
	return mapped(mergeOrder(mapped(base.Fields, key), xKeys, yKeys), func(from origin) string { return either(from, xKeys, yKeys) })
}

func mapped[T, U any](items []T, convert func(T) U) []U {
	out := make([]U, len(items))
	for i, item := range items {
		out[i] = convert(item)
	}
	return out
}

// newComments returns those that either side added among a key's own lines.
func newComments(base, x, y okf.Field) []string {
	return slices.DeleteFunc(append(x.Comments(), y.Comments()...), func(comment string) bool {
		return strings.Contains(base.Text, comment)
	})
}

// mergeField merges one key. A field with no text is an absent key.
func mergeField(page *okf.Page, base, x, y okf.Field) (okf.Field, bool) {
	baseValue, xValue, yValue := okf.Canonical(base.Value), okf.Canonical(x.Value), okf.Canonical(y.Value)
	switch {
	case xValue == yValue && x.Text == base.Text, xValue != yValue && xValue == baseValue:
		return y, true
	case xValue == yValue, yValue == baseValue:
		return x, true
	}
	switch strings.ToLower(cmp.Or(x.Key, y.Key)) {
	case "generated":
		if cmp.Or(okf.StampOf(x.Value).At.Compare(okf.StampOf(y.Value).At), cmp.Compare(xValue, yValue)) < 0 {
			return y, true
		}
		return x, true
	case "tags", "verified", "sources":
		return mergeSet(page, base, x, y)
	}
	yIsLater, ok := laterValue(x.Key, base.Value, x.Value, y.Value)
	if yIsLater {
		return y, true
	}
	return x, ok
}

// mergeSet keeps the members that neither side removed, and those that either added.
func mergeSet(page *okf.Page, base, x, y okf.Field) (okf.Field, bool) {
	key := cmp.Or(x.Key, y.Key)
	baseKeys, _ := members(base)
	xKeys, xMembers := members(x)
	yKeys, yMembers := members(y)
	inBase := positions(baseKeys)
	list := &yaml.Node{Kind: yaml.SequenceNode}
	isX, isY := true, true
	for _, from := range interleave(xKeys, yKeys) {
		_, old := inBase[either(from, xKeys, yKeys)]
		kept := !old || from.x >= 0 && from.y >= 0
		if kept {
			list.Content = append(list.Content, either(from, xMembers, yMembers))
		}
		isX, isY = isX && kept == (from.x >= 0), isY && kept == (from.y >= 0)
	}
	switch {
	case isX:
		return x, true
	case isY:
		return y, true
	}
	if model := cmp.Or(x.Value, y.Value); model.Kind == yaml.ScalarNode || model.Style&yaml.FlowStyle != 0 {
		list.Style = yaml.FlowStyle
	}
	field, err := page.NewField(key, list)
	return field, err == nil
}

// members returns the distinct members of a set, and their canonical forms.
func members(field okf.Field) (keys []string, nodes []*yaml.Node) {
	seen := map[string]bool{}
	for _, node := range okf.Members(field.Key, field.Value) {
		if key := okf.Canonical(node); !seen[key] {
			seen[key], keys, nodes = true, append(keys, key), append(nodes, node)
		}
	}
	return keys, nodes
}

// mergeHead merges the frontmatter of a log or an index, which may not conflict and is never dropped.
func mergeHead(base, x, y string) string {
	if x == "" || y == "" {
		return x + y
	}
	if x == base || y == base || x == y {
		return pick(base, x, y)
	}
	if xPage, yPage := parsePage(x), parsePage(y); xPage != nil && yPage != nil {
		page, _ := mergeFrontmatter(cmp.Or(parsePage(base), &okf.Page{}), xPage, yPage)
		if merged, err := page.Bytes(); err == nil {
			return string(merged)
		}
	}
	if merged, ok := diff3.Merge(base, x, y); ok && sound.Frontmatter([]byte(merged)) {
		return merged
	}
	return min(x, y)
}
