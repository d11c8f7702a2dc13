package conflict

import (
	"strings"
	"testing"

	"github.com/wikisync/wikisync/internal/format/okf"
)

const (
	none    = "(no ancestor)"
	clashes = "(conflict)"
)

type mergeCase struct{ base, x, y, want string }

// checkMerges runs each case with either side as the local one.
func checkMerges(t *testing.T, path string, cases map[string]mergeCase) {
	t.Helper()
	for name, c := range cases {
		base := []byte(c.base)
		if c.base == none {
			base = nil
		}
		for _, sides := range [][2]string{{c.x, c.y}, {c.y, c.x}} {
			merged, ok := Merge(path, base, []byte(sides[0]), []byte(sides[1]))
			if !ok {
				merged = []byte(clashes)
			}
			if string(merged) != c.want {
				t.Errorf("%s:\n got %q\nwant %q", name, merged, c.want)
			}
		}
	}
}

func windows(text string) string { return okf.Layout{BOM: true, CRLF: true}.Apply(text) }

// withWindows adds each case again, with one side and then all three saved with a BOM and CRLF.
func withWindows(cases map[string]mergeCase) map[string]mergeCase {
	all := map[string]mergeCase{}
	for name, c := range cases {
		all[name] = c
		if c.base == none || c.want == c.y {
			continue
		}
		want := c.want
		if want != clashes {
			want = windows(want)
		}
		all[name+", one side from Windows"] = mergeCase{c.base, windows(c.x), c.y, want}
		all[name+", all from Windows"] = mergeCase{windows(c.base), windows(c.x), windows(c.y), want}
	}
	return all
}

func TestTextMerge(t *testing.T) {
	t.Parallel()
	checkMerges(t, "a.txt", withWindows(map[string]mergeCase{
		"apart":            {"a\nb\nc\n", "A\nb\nc\n", "a\nb\nC\n", "A\nb\nC\n"},
		"no final newline": {"a\nb\nc", "A\nb\nc", "a\nb\nc\nd", "A\nb\nc\nd"},
		"the same edit":    {"a\nb\nc\n", "A\nb\nC\n", "A\nb\nc\n", "A\nb\nC\n"},
		"one line":         {"a\nb\n", "x\nb\n", "y\nb\n", clashes},
		"touching lines":   {"a\nb\n", "A\nb\n", "a\nB\n", clashes},
		"only resaved":     {"a\nb\n", "a\nb\n", "a\nB\nc\n", "a\nB\nc\n"},
		"no ancestor":      {none, "a\n", "a\nb\n", clashes},
		"new and empty":    {none, "", "a\n", "a\n"},
		"new and blank":    {none, "\ufeff\r\n", "a\n", "a\n"},
		"binary":           {"a\n\x00\nc\n", "A\n\x00\nc\n", "a\n\x00\nC\n", clashes},
		"not UTF-8":        {"a\n\xe9\nc\n", "A\n\xe9\nc\n", "a\n\xe9\nC\n", "A\n\xe9\nC\n"},
	}))
	checkMerges(t, "a.txt", map[string]mergeCase{
		"mixed line ends": {"a\nb\r\nc\n", "A\nb\r\nc\n", "a\nb\r\nC\n", "A\nb\r\nC\n"},
		"resaved, edited": {"a\nb\n", windows("a\nb\n"), "a\nB\n", windows("a\nB\n")},
	})
	if got, ok := Merge("a.md", nil, []byte(windows("a\n")), []byte("a\n")); !ok || string(got) != "a\n" {
		t.Errorf("one text saved two ways: got %q, %v", got, ok)
	}
}

func TestFrontmatterMerge(t *testing.T) {
	t.Parallel()
	front := func(base, x, y, want string) mergeCase {
		if want != clashes {
			want = "---\n" + want + "\n---\nA\n\nB\n"
		}
		return mergeCase{"---\n" + base + "\n---\na\n\nb\n", "---\n" + x + "\n---\nA\n\nb\n", "---\n" + y + "\n---\na\n\nB\n", want}
	}
	const early, late = "generated: {by: z, at: 2026-01-02T09:00:00+08:00}", "generated:\n  by: a\n  at: '2026-01-02T02:00:00Z'"
	checkMerges(t, "a.md", withWindows(map[string]mergeCase{
		"later generated":    front("generated: {by: a, at: 2026-01-01T00:00:00Z}", early, late, late),
		"neighbouring keys":  front("a: 1\nb: 1", "a: 2\nb: 1", "a: 1\nb: 2", "a: 2\nb: 2"),
		"added and removed":  front("a: 1\nb: 1", "a: 1\nn: 1\nb: 1", "a: 1", "a: 1\nn: 1"),
		"one key two ways":   front("a: 1", "a: 2", "a: 3", clashes),
		"edited and removed": front("a: 1\nb: 1", "a: 2\nb: 1", "b: 1", clashes),
		"quoting and flow":   front("a: x\nb:\n  c: 1\n  d: 2", "a: \"x\"\nb: {d: 2, c: '1'}", "a: y\nb:\n  c: 3", "a: y\nb:\n  c: 3"),
		"tags":               front("tags: [a, b]", "tags: [a, b, c]", "tags: [b, d]", "tags: [b, c, d]"),
		"tags both new":      front("a: 1", "a: 1\ntags: x", "a: 1\ntags: [x, y]", "a: 1\ntags: [x, y]"),
		"verified": front("verified: {by: a, at: 2026-01-01}", "verified:\n- {by: a, at: 2026-01-01}\n- {by: b, at: 2026-01-02}",
			"verified:\n- {by: c, at: 2026-01-03}", "verified:\n  - {by: b, at: 2026-01-02}\n  - {by: c, at: 2026-01-03}"),
		"sources":            front("sources: []", "sources:\n- resource: a", "sources:\n- resource: b", "sources:\n  - resource: a\n  - resource: b"),
		"comments and order": front("# c\nz:   1 # z\na: 1", "a: 1\n# c\nz:   1 # z", "# c\nz:   1 # z\na: 2\n# end", "a: 2\n# c\nz:   1 # z\n# end"),
		"a new comment":      front("a: 1", "a: 1 # check", "a: 2", "# check\na: 2"),
		"broken, as text":    front("a: [\n\nb: 1\n\nc: 1", "a: [\n\nb: 2\n\nc: 1", "a: [\n\nb: 1\n\nc: 2", "a: [\n\nb: 2\n\nc: 2"),
		"broken, a conflict": front("a: [\nb: 1\nc: 1", "a: [\nb: 2\nc: 1", "a: [\nb: 1\nc: 2", clashes),
	}))
}

func TestMergedStampsKeepTheirTimes(t *testing.T) {
	t.Parallel()
	page := func(stamps string) []byte { return []byte("---\nverified: [" + stamps + "]\n---\n") }
	merged, ok := MergePage(page(""), page("{by: human:a, at: 2026-01-01T01:00:00Z}"), page("{by: b, at: 2026-01-01T02:00:00Z}"))
	meta, err := okf.ParseMeta(merged)
	if !ok || err != nil || len(meta.Verified) != 2 || meta.Verified[0].At.Hour()+meta.Verified[1].At.Hour() != 3 || strings.Contains(string(merged), "!") {
		t.Errorf("got %q, %v, %v", merged, ok, err)
	}
}

func TestLogMerge(t *testing.T) {
	t.Parallel()
	const d1, d2, d3 = "## 2026-01-01\n", "## 2026-01-02\n", "## 2026-01-03\n"
	const head = "---\ntype: Log\n---\n\n# History\n\n"
	checkMerges(t, "deep/Log.md", withWindows(map[string]mergeCase{
		"one heading":    {d1 + "* a\n", d2 + "* x\n\n" + d1 + "* a\n", d2 + "* y\n\n" + d1 + "* a\n", d2 + "* x\n* y\n\n" + d1 + "* a\n"},
		"oldest first":   {d1 + "* a\n", d1 + "* a\n\n" + d3 + "* x\n", d1 + "* a\n\n" + d2 + "* y", d1 + "* a\n\n" + d2 + "* y\n\n" + d3 + "* x\n"},
		"no direction":   {none, d1 + "\n- x\n", d2 + "\n- y\n", d2 + "\n- y\n\n" + d1 + "\n- x\n"},
		"repeats":        {d1 + "* a\n", d1 + "* a\n* a\n* a\n", d1 + "* y\n* a\n* a\n", d1 + "* a\n* y\n* a\n* a\n"},
		"removed stays":  {d1 + "* a\n", d1 + "* x\n", d1 + "* y\n* a\n", d1 + "* x\n* y\n* a\n"},
		"long entries":   {d1, d1 + "* x\n  more\n\n  * sub\n", d1 + "Text\nwrapped\n", d1 + "* x\n  more\n\n  * sub\n\nText\nwrapped\n"},
		"table rows":     {"| w |\n|---|\n", "| w |\n|---|\n| x |\n", "| w |\n|---|\n| y |\n", "| w |\n|---|\n| x |\n| y |\n"},
		"head survives":  {head + d1 + "* a\n", d2 + "* x\n", head + d1 + "* a\n* y\n", head + d2 + "* x\n\n" + d1 + "* a\n* y\n"},
		"doubled date":   {d1, d1 + "* a\n\n" + d1 + "* x\n", d1 + "* a\n* x\n* y\n", d1 + "* a\n* x\n* y\n"},
		"other spelling": {d1, d1 + "-   a  \n- x\n", "##  2026-01-01 \n* y\n* a\n", "##  2026-01-01 \n* y\n* a\n- x\n"},
		"holds all":      {none, d1 + "* a\n", "\n" + d1 + "\n\n* b\n* a", "\n" + d1 + "\n\n* b\n* a"},
		"a rule on top":  {none, "---\n* a\n---\n", "---\n* b\n---\n", "---\n* a\n---\n* b\n---\n"},
	}))
}

func TestALogMergeLeavesUntouchedSections(t *testing.T) {
	t.Parallel()
	const old = "# Log\n## 2026-01-01\n* a  \n\n\n* b\n* c\n\n\n## 2026-01-05\nText\n## 2026-01-03\n\n\n- d\n\n## 2026-01-05\n- e\n\n## 2026-01-06\n- f\n"
	const x, y, toml = "\n## 2026-01-09\n\n\nX\n", "\n## 2026-01-08 | y\nY\n", "+++\na = 1\n\nb = 1\n+++\n"
	swap := strings.NewReplacer("## 2026-01-03\n\n\n- d\n", "## 2026-01-06\n- f\n", "## 2026-01-06\n- f\n", "## 2026-01-03\n\n\n- d\n").Replace
	a2, b2 := strings.NewReplacer("a = 1", "a = 2").Replace, strings.NewReplacer("b = 1", "b = 2").Replace
	checkMerges(t, "log.md", withWindows(map[string]mergeCase{
		"both append":       {old, old + x, old + y, old + y + x},
		"both in the last":  {old, old + "- x\n", old + "- y\n", old + "- x\n- y\n"},
		"an old heading":    {old, old + "\n## 2026-01-01\n* x\n", old + y, old + "\n## 2026-01-01\n* x\n" + y},
		"other frontmatter": {toml + old, a2(toml) + old + x, b2(toml) + old + y, a2(b2(toml)) + "\n" + old + y + x},
	}))
	mixed := strings.Replace(old, "Text\n", "Text\r\n", 1)
	checkMerges(t, "log.md", map[string]mergeCase{"mixed line ends": {mixed, mixed + x, mixed + y, mixed + y + x}})
	got := string(mustMerge(t, "log.md", []byte(old), []byte(swap(old)+x), []byte(old+y)))
	if strings.Index(got, "01-06") > strings.Index(got, "01-03") {
		t.Errorf("one side's new order was undone: %q", got)
	}
}

func TestAMergeThatBreaksAStructuredFileConflicts(t *testing.T) {
	t.Parallel()
	// Each side adds a line, one at ^ and one at $.
	both := func(text, x, y string, merges bool) mergeCase {
		with := func(x, y string) string { return strings.NewReplacer("^", x, "$", y).Replace(text) }
		if merges {
			return mergeCase{with("", ""), with(x, ""), with("", y), with(x, y)}
		}
		return mergeCase{with("", ""), with(x, ""), with("", y), clashes}
	}
	const json, yaml, toml = "{\n^\"a\": [1],\n\"b\": 1,\n$\"c\": 1\n}\n", "k:\n^  a: 1\n  b: 1\n$", "^a = 1\nb = 1\n$"
	for _, c := range []struct{ path, text, line string }{
		{"a.json", json, "\"n\": 1,\n"}, {".prettierrc", json, "\"n\": 1,\n"}, {"a.canvas", json, "\"n\": 1,\n"},
		{"a.YML", yaml, "  n: 1\n"}, {"a.yaml", "z: 1\n---\n" + yaml, "  n: 1\n"}, {"a.toml", toml, "n = 1\n"},
		{"a.md", "+++\n" + toml + "+++\nText\n", "n = 1\n"}, {"a.md", json + "Text\n", "\"n\": 1,\n"}, {"a.mdx", "---\n" + yaml + "---\n", "  n: 1\n"},
		{".pages", yaml, "  n: 1\n"}, {"CITATION.cff", "---\n" + yaml, "  n: 1\n"}, {".clang-format", yaml, "  n: 1\n"},
	} {
		checkMerges(t, c.path, withWindows(map[string]mergeCase{
			c.path + ", one key":  both(c.text, c.line, c.line, false),
			c.path + ", two keys": both(c.text, c.line, strings.Replace(c.line, "n", "m", 1), true),
		}))
	}
	const gbk = "z: \xd6\xd0\x81\x85\n"
	for path, text := range map[string]string{"g.yml": gbk + yaml, "g.md": "---\n" + gbk + yaml + "---\n"} {
		checkMerges(t, path, map[string]mergeCase{
			"GBK, one key": both(text, "  n: 1\n", "  n: 2\n", false), "GBK, two keys": both(text, "  n: 1\n", "  m: 2\n", true),
		})
	}
	checkMerges(t, "chat.txt", map[string]mergeCase{"not YAML": both("^Ann: a\nBob: b\n$", "Cy: c\n", "Cy: d\n", true)})
	checkMerges(t, "NOTES", map[string]mergeCase{"prose": both("^one\ntwo\n$", "# c\n", "three # c\nfour\n", true)})
	checkMerges(t, "a.json", map[string]mergeCase{"never sound": both("// note\n"+json, "\"n\": 1,\n", "\"n\": 2,\n", true)})
	checkMerges(t, "a.yaml", map[string]mergeCase{"an alias left behind": {"a: &x 1\nb: 1\nc: 1\n", "b: 1\nc: 1\n", "a: &x 1\nb: 1\nc: *x\n", clashes}})
	canvas := func(node, edge string) string {
		return "{\"nodes\":[\n" + node + "{\"id\":\"a\"}\n],\n\"edges\":[\n" + edge + "]}\n"
	}
	const node, edge = "{\"id\":\"b\"},\n", "{\"fromNode\":\"a\",\"toNode\":\"b\"}\n"
	checkMerges(t, "a.canvas", map[string]mergeCase{"an edge to a removed card": {canvas(node, ""), canvas("", ""), canvas(node, edge), clashes}})
}

func TestIndexMerge(t *testing.T) {
	t.Parallel()
	const h, a, b, c = "# Metric\n\n", "* [A](a.md) - da\n", "* [B](b.md) - db\n", "* [C](c.md) - dc\n"
	checkMerges(t, "d/index.md", withWindows(map[string]mergeCase{
		"both add":          {h + a, h + a + b, h + a + c, h + a + b + c},
		"both add on top":   {h + c, h + a + c, h + b + c, h + a + b + c},
		"no ancestor":       {none, h + a + b, h + a + c, h + a + b + c},
		"added twice":       {h + a, h + b + a, h + a + "* [B](./b.md) - db\n" + c, h + "* [B](./b.md) - db\n" + a + c},
		"removed and added": {h + a + b, h + a, h + a + b + c, h + a + c},
		"edited, removed":   {h + a + b, h + "* [A](a.md) - new\n" + b, h + b + c, h + "* [A](a.md) - new\n" + b + c},
		"two fields":        {h + a, h + "* [N](a.md) - da\n", h + "* [A](a.md) - new\n", h + "* [N](a.md) - new\n"},
		"one field":         {h + a, h + "* [A](a.md) - z\n" + b, h + "* [A](a.md) - longer\n", h + "* [A](a.md) - longer\n" + b},
		"prose and entry":   {"Old\n" + a, "New\n" + a, "Old\n" + a + b, "New\n" + a + b},
		"prose clashes":     {h + "Old\n\n" + a, h + "Mine\n\n" + a, h + "Yours\n\n" + a, h + "Mine\n\nYours\n\n" + a},
		"new headings":      {h + a, h + a + "\n# X\n\n" + b, h + a + "\n# Y\n\n" + c, h + a + "\n# X\n\n" + b + "\n# Y\n\n" + c},
		"one new heading":   {h + a, h + a + "\n# X\n\n" + b, h + a + "\n# X\n\n" + c, h + a + "\n# X\n\n" + b + c},
		"one, after a drop": {h + a + b, h + a + "\n# X\n\n" + c, h + a + b + "\n# X\n\n" + c, h + a + "\n# X\n\n" + c},
		"two, after a drop": {h + a + b, h + a + "\n# X\n\n" + c, h + a + b + "\n# X\n\n* [D](d.md)\n", h + a + "\n# X\n\n" + c + "* [D](d.md)\n"},
		"heading and entry": {h + a, h + a + "\n# X\n\n" + b, h + a + c, h + a + c + "\n# X\n\n" + b},
		"holds all":         {h + a, h + a + b, h + "\n" + a + c + b + "\n", h + "\n" + a + c + b + "\n"},
		"version survives":  {h + a, "---\nokf_version: 1\n---\n" + h + a, h + a + b, "---\nokf_version: 1\n---\n" + h + a + b},
		"an ordinary page":  {"---\ntitle: T\n---\n" + a, "---\ntitle: T\n---\n" + a + b, "---\ntitle: T\n---\n" + a + c, clashes},
	}))
	if got, ok := MergePage([]byte(a), []byte(a+b), []byte(a+c)); ok {
		t.Errorf("as a page, got %q", got)
	}
}

func TestEmptied(t *testing.T) {
	t.Parallel()
	const log = "## 2026-01-01\n* a\n* b\n* c\n* d\n"
	for _, c := range []struct {
		path, base, now string
		want            bool
	}{
		{"a.md", "a", "", true},
		{"a.md", "a", "\x00\x00", true},
		{"a.md", "a", "\n", false},
		{"a.md", "", "\x00", false},
		{"a.bin", "\x00", "", false},
		{"a.md", log, "* a\n", false},
		{"d/log.md", log, "## 2026-01-01\n* a\n", true},
		{"log.md", log, "## 2026-01-01\n* a\n* b\n", false},
		{"log.md", log, strings.ToUpper(log), true},
		{"log.md", log, windows(strings.ReplaceAll(log, "*", "-")), false},
		{"log.md", "* tpyo\n", "* typo\n", false},
		{"log.md", "* a\n", "# Log\n", true},
	} {
		if got := Emptied(c.path, []byte(c.base), []byte(c.now)); got != c.want {
			t.Errorf("%+v: got %v", c, got)
		}
	}
}

func TestNoMergeMixesEncodings(t *testing.T) {
	t.Parallel()
	const gbk = "\xd6\xd0\xce\xc4"
	for _, path := range []string{"a.md", "a.txt", "index.md", "log.md"} {
		checkMerges(t, path, map[string]mergeCase{
			path + ", each its own":    {"a\n\nb\n", gbk + "\n\nb\n", "a\n\n退款\n", clashes},
			path + ", a BOM":           {"a\n\nb\n", gbk + "\n\nb\n", "\ufeffa\n\nB\n", clashes},
			path + ", ASCII fits":      {"a\n\nb\n", gbk + "\n\nb\n", "a\n\nB\n", gbk + "\n\nB\n"},
			path + ", converted":       {gbk + "\n\nb\n", "中文\n\nb\n", gbk + "\n\nB\n", "中文\n\nB\n"},
			path + ", converted alone": {"中文\n", gbk + "\n", "中文\n", gbk + "\n"},
		})
	}
	const day = "## 2026-01-01\n* "
	checkMerges(t, "log.md", map[string]mergeCase{
		"one side converted": {day + gbk + "\n", day + "中文\n", day + gbk + "\n* \xd0\xc2\n", clashes},
		"both in GBK":        {day + gbk + "\n", day + gbk + "\n* a\n", day + gbk + "\n* b\n", day + gbk + "\n* a\n* b\n"},
	})
}

func TestALogWithoutDatesMergesAsAPageWhereItCan(t *testing.T) {
	t.Parallel()
	page := func(limit, see string) string {
		return "---\ntitle: git log\n---\n# log\n\nThe limit is " + limit + ".\n\nMore.\n\nSee " + see + ".\n"
	}
	const entry = "\n## 2026-01-01\n\n* a\n"
	checkMerges(t, "cmd/log.md", withWindows(map[string]mergeCase{
		"reworded":        {page("10", "a"), page("20", "a"), page("10", "b"), page("20", "b")},
		"its first entry": {page("10", "a"), page("20", "a"), page("10", "a") + entry, page("20", "a") + entry},
		"both append":     {"* a\n", "* a\n* x\n", "* a\n* y\n", "* a\n* x\n* y\n"},
	}))
}
