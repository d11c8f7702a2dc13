package conflict

import (
	"slices"
	"strings"
	"testing"
)

// edits is a case in which each side replaces some words of base, given as pairs. Unless it clashes, the result has both edits.
func edits(base string, x, y []string, merges bool) mergeCase {
	apply := func(text string, pairs []string) string {
		for pair := range slices.Chunk(pairs, 2) {
			if !strings.Contains(text, pair[0]) {
				panic(pair[0] + " is not in " + text)
			}
			text = strings.Replace(text, pair[0], pair[1], 1)
		}
		return text
	}
	c := mergeCase{base, apply(base, x), apply(base, y), clashes}
	if merges {
		c.want = apply(c.x, y)
	}
	return c
}

func merging(base, xOld, xNew, yOld, yNew string) mergeCase {
	return edits(base, []string{xOld, xNew}, []string{yOld, yNew}, true)
}

func clashing(base, xOld, xNew, yOld, yNew string) mergeCase {
	return edits(base, []string{xOld, xNew}, []string{yOld, yNew}, false)
}

const threeSentences = "Refunds take 10 days. Ask Ann first. Keep the receipt.\n"

func TestSentencesMerge(t *testing.T) {
	t.Parallel()
	const s = threeSentences
	checkMerges(t, "a.md", withWindows(map[string]mergeCase{
		"neighbours":           merging(s, "10", "20", "Ann", "Bob"),
		"Chinese":              merging("退款需要十天。请先联系小安！保留收据。\n", "十天", "五天", "小安", "小波"),
		"Chinese, quoted":      merging("他说：“好。”“明天见。”我们走了。\n", "好", "行", "我们", "大家"),
		"wrapped":              merging("Refunds take\n10 days. Ask Ann\nfirst.\n", "10", "20", "Ann", "Bob"),
		"rewritten whole":      merging(s, "Refunds take 10 days", "No returns", "Ask Ann first", "Write to us"),
		"one becomes two":      merging(s, "Refunds take 10 days.", "No returns. Sorry.", "Ann", "Bob"),
		"added and edited":     merging(s, "days. ", "days. Be patient. ", "Ann", "Bob"),
		"added at both ends":   merging(s, "Refunds", "Hello. Refunds", "receipt.", "receipt. Bye."),
		"deleted and edited":   merging(s, "Ask Ann first. ", "", "receipt", "box"),
		"both delete":          merging(s, "Refunds take 10 days. ", "", " Keep the receipt.", ""),
		"split and edited":     merging(s, "days. ", "days.\n\n", "Ann", "Bob"),
		"joined and edited":    merging("One is here.\n\nTwo is there.\n", "\n\n", " ", "there", "near"),
		"after code":           merging("Run `a.b`. `c` stops it.\n", "a.b", "a.c", "stops", "ends"),
		"after bold":           merging("**Mind this.** Ask Ann.[^1] Go.\n", "this", "that", "Ann", "Bob"),
		"two prices":           merging("It costs $5. Tax is $2.\n", "5", "6", "2", "3"),
		"after an initial":     merging("Use plan A. The cost is low.\n", "Use", "Try", "low", "high"),
		"under frontmatter":    merging("---\ntitle: T\n---\n"+s, "10", "20", "Ann", "Bob"),
		"under TOML":           merging("+++\ntitle = 'T'\n+++\n"+s, "10", "20", "Ann", "Bob"),
		"heading and text":     merging("# Title\nSome text.\n", "Title", "Name", "Some", "More"),
		"beside a fence":       merging("Run it.\n```sh\nmake\n```\n", "it", "this", "sh\n", "bash\n"),
		"in an admonition":     merging("!!! note\n    "+s, "10", "20", "Ann", "Bob"),
		"link definitions":     merging("[a]: /one\n[b]: /two\n", "one", "1", "two", "2"),
		"the same, and more":   {s, "Refunds take 20 days. Ask Ann first. Keep the receipt.\n", "Refunds take 20 days. Phone us. Keep the receipt.\n", "Refunds take 20 days. Phone us. Keep the receipt.\n"},
		"the same new one":     {"One. Two.\n", "One. New. Two.\n", "One. New. Other words.\n", "One. New. Other words.\n"},
		"one sentence":         clashing("The limit is 10 a day.\n", "10", "20", "day", "week"),
		"one Chinese sentence": clashing("每天十次，超过收费。\n", "十", "五", "收费", "免费"),
		"one wrapped sentence": clashing("The limit is 10\nrequests for each\nuser in a day.\n", "10", "20", "day", "week"),
		"wrapped, to a colon":  clashing("The limit is 10\nrequests for each\nuser in a day:\n\n- x\n", "10", "20", "day", "week"),
		"wrapped, no stop":     clashing("- The limit is 10 of the larger\n  requests for each\n  user in a day\n", "10", "20", "day", "week"),
		"wrapped after e.g.":   clashing("Send 10 of them, e.g.\nrequests for each\nuser, in a day.\n", "10", "20", "day", "week"),
		"wrapped at commas":    clashing("吃十片，\n用水服下，\n每天一次\n", "十", "五", "天", "周"),
		"lines with colons":    merging("milk:\neggs:\nbread:\n", "milk", "tea", "bread", "rice"),
		"labelled lines":       merging("Owner: Ann\nDue date: May\n", "Ann", "Bob", "May", "June"),
		"bold labels":          merging("**Owner:** Ann  \n**Status**: draft\n", "Ann", "Bob", "draft", "done"),
		"Chinese labels":       merging("负责人：小安\n状态：草稿\n", "小安", "小波", "草稿", "完成"),
		"wrapped at a label":   clashing("Give 10 to\nBob: one a day.\n", "10", "20", "day", "week"),
		"apostrophes":          merging("It's Ann's. The boys' turn isn't over.\n", "Ann", "Bob", "over", "next"),
		"lines without stops":  merging("milk\neggs\nbread\n", "milk", "tea", "bread", "rice"),
		"deleted and reworded": clashing(s, "Ask Ann first. ", "", "Ann", "Bob"),
		"both add at a place":  clashing(s, "days. ", "days. Be patient. ", "days. ", "days. Or less. "),
		"one added twice":      clashing(s, "Refunds", "Hello. Refunds", "receipt.", "receipt. Hello."),
		"added to the deleted": clashing("# T\n\nOne.\n\nTwo.\n", "\nTwo.\n", "", "Two.", "Two. Three."),
		"two run into one":     clashing("One is here. Two is there.\n", "here.", "here,", "there", "near"),
		"moved and reworded":   {s, "Ask Ann first. Refunds take 10 days. Keep the receipt.\n", strings.Replace(s, "Ann", "Bob", 1), clashes},
		"passed and reworded":  {s, "Ask Ann first. Refunds take 10 days. Keep the receipt.\n", strings.Replace(s, "10", "20", 1), clashes},
		"moved and deleted":    {"One. Two. Three.\n\nMid.\n\nEnd.\n", "One. Three.\n\nMid.\n\nEnd. Two.\n", "Uno. Three.\n\nMid.\n\nEnd.\n", clashes},
		"moved two ways":       {"Top.\n\nA.\n\nOne. Two. Six.\n\nB.\n\nEnd.\n", "Top. Two.\n\nA.\n\nOne. Ten.\n\nB.\n\nEnd.\n", "Top.\n\nA.\n\nOne. Six.\n\nB.\n\nEnd. Two.\n", clashes},
	}))
	checkMerges(t, "a.md", map[string]mergeCase{
		"mixed line ends":  merging("Top.\r\n\n"+s+"End.\r\n", "10", "20", "Ann", "Bob"),
		"no last line end": merging("One is here. Two is there.", "here", "far", "there", "near"),
		"not UTF-8":        clashing("\xe9. "+s, "10", "20", "Ann", "Bob"),
	})
}

func TestNoSentenceEndsInside(t *testing.T) {
	t.Parallel()
	cases := map[string]mergeCase{}
	for _, middle := range []string{
		"Dr. Lee", "e.g. Paris", "the U.S. Army", "J. R. Tolkien", "No. 5 Street", "approx. Ten", "3.14", "v1.2.Beta", "a... Pause",
		"https://example.com/a.B?C=1!D", "[One. Two](a.md)", "[a](<One. Two.md>)", "![One? Two](a.png)", "[[One. Two]]", "`one. Two`", "``a `. B``",
		"$a. B$", "$$a. B$$", `\(a. B\)`, "(see it. Now)", `"Stop. Now"`, `"Why?" she said`, `<a title="One. Two">`, "{{ a. B }}",
		"[为什么？](a.md)中", "《谁？我！》中", "`甲。乙`", "（真的！）中", "Chapter\n12) and",
		"Yahoo! Japan", "n 10! 的值", "'Stop. Now'", "‘Don’t. Now’", "two tbsp. Oil",
	} {
		cases[middle] = clashing("Give 10 to "+middle+" each day.\n", "10", "20", "day", "week")
	}
	checkMerges(t, "a.md", cases)
}

func TestOnlyCosmeticsMergeWithinASentence(t *testing.T) {
	t.Parallel()
	const s = "The \"limit\" is 1,000 a day, see `a  b` and [it](a_b_c.md) in *.md or 2*3*4.\n"
	cases := map[string]mergeCase{
		"wrapping":         merging(s, "a day, ", "a day,\n", "see", "read"),
		"spacing":          merging(s, "The ", "The  ", "see", "read"),
		"quote style":      merging(s, `"limit"`, "“limit”", "see", "read"),
		"emphasis":         merging(s, "a day", "**a day**", "see", "read"),
		"around new words": merging(s, "day", "_day_", "day", "week"),
		"Chinese spacing":  merging("用Go写成，很快。\n", "Go", " Go ", "很快", "很小"),
		"unwrapped":        {"One two\nthree four.\n", "One two three four.\n", "One and\ntwo three four.\n", "One and two three four.\n"},
		"wrapped two ways": {"One two\nthree four.\n", "One\ntwo three four.\n", "One two three\nfive.\n", "One two three\nfive.\n"},
		"in a quoted item": {"> - One two. Three\n>   four.\n", "> - One\n>   two. Three four.\n", "> - One two. Three\n>   five.\n", "> - One\n>   two. Three five.\n"},
		"half an emphasis": {"Pay a day late.\n", "Pay *a day* late.\n", "Pay a late.\n", "Pay a late.\n"},
	}
	for old, changed := range map[string]string{
		"1,000": "1, 000", "is 1": "is -1", "a  b": "a b", "a_b_c": "abc", "*.md": ".md", "2*3*4": "234", "a day": "aday", "limit": "Limit", "day": "~~day~~", "4.": "4?",
	} {
		cases[changed] = clashing(s, old, changed, "see", "read")
	}
	checkMerges(t, "a.md", withWindows(cases))
}

func TestListItemsMerge(t *testing.T) {
	t.Parallel()
	const list, steps = "* milk\n* eggs\n* bread\n", "1. Open it\n2. Read it\n3. Shut it\n"
	checkMerges(t, "a.md", withWindows(map[string]mergeCase{
		"neighbours":           merging(list, "milk", "tea", "eggs", "ham"),
		"added and edited":     merging(list, "milk\n", "milk\n* jam\n", "eggs", "ham"),
		"deleted and edited":   merging(list, "* milk\n", "", "eggs", "ham"),
		"deleted and added":    merging(list, "* eggs\n", "", "* bread", "* jam\n* bread"),
		"indented and edited":  merging(list, "* eggs", "  * eggs", "eggs", "ham"),
		"two tasks":            merging("- [ ] one\n- [ ] two\n", "[ ] one", "[x] one", "[ ] two", "[x] two"),
		"numbered":             merging(steps, "Open", "Get", "Read", "Scan"),
		"numbered by hand":     merging("步骤：\n1、打开\n2、阅读\n", "打开", "取出", "阅读", "扫描"),
		"longer, and another":  {"- One.\n- Two.\n", "- One. More.\n- Two.\n", "- One.\n- New.\n- Two.\n", "- One. More.\n- New.\n- Two.\n"},
		"other bullets":        {list, "- milk\n- eggs\n- bread\n", "* milk\n* jam\n* ham\n* bread\n", "- milk\n- jam\n- ham\n- bread\n"},
		"wider bullets":        {"- One\n  two.\n", "-   One\n    two.\n", "- One\n  two\n  more.\n", "-   One\n    two\n    more.\n"},
		"ticked and reworded":  clashing("- [ ] Pay Ann\n", "[ ]", "[x]", "Ann", "Bob"),
		"both append":          clashing(list, "bread\n", "bread\n* jam\n", "bread\n", "bread\n* ham\n"),
		"under the deleted":    clashing(list, "* eggs\n", "", "eggs\n", "eggs\n  * six\n"),
		"under a deleted tree": clashing("* milk\n* eggs\n  * six\n* bread\n", "* eggs\n  * six\n", "", "six\n", "six\n  * ten\n"),
		"for a deleted child":  {"* eggs\n  * six\n* bread\n", "* eggs\n* bread\n", "* eggs\n  * six\n  * ten\n* bread\n", "* eggs\n  * ten\n* bread\n"},
		"a child and an item":  {list, list + "* jam\n", list + "  * rye\n", list + "  * rye\n* jam\n"},
		"a child and a parent": clashing("* milk\n  * cold\n", "milk\n", "milk\n* jam\n", "milk\n", "milk\n  * hot\n"),
		"renumbered, edited":   {steps, "1. Open it\n2. Wait\n3. Read it\n4. Shut it\n", strings.Replace(steps, "Shut it", "Redo 2", 1), clashes},
		"a number twice":       {steps, "1. Open it\n2. Wait\n3. Read it\n4. Shut it\n", steps + "4. Go\n", clashes},
	}))
}

func TestTableCellsMerge(t *testing.T) {
	t.Parallel()
	const table = "| Name | Qty | Note |\n|---|---|---|\n| tea | 1 | hot |\n| jam | 2 | red |\n"
	const wider = "| Name | Cost | Qty | Note |\n|---|---|---|---|\n| tea | 5 | 1 | hot |\n| jam | 6 | 2 | red |\n"
	const narrower = "| Name | Note |\n|---|---|\n| tea | hot |\n| jam | red |\n"
	const swapped = "| Name | Note | Qty |\n|---|---|---|\n| tea | hot | 1 |\n| jam | red | 2 |\n"
	const padded = "| Name | Qty | Note |\n| ---- | --- | ---- |\n| tea  | 1   | hot  |\n| jam  | 2   | red  |\n"
	nine := strings.NewReplacer("| 1 ", "| 9 ").Replace
	checkMerges(t, "a.md", withWindows(map[string]mergeCase{
		"two cells":           merging(table, "1", "9", "hot", "iced"),
		"two rows":            merging(table, "1", "9", "2", "8"),
		"name and cell":       merging(table, "tea", "chai", "hot", "iced"),
		"whole columns":       edits(table, []string{"1", "9", "2", "8"}, []string{"hot", "iced", "red", "blue"}, true),
		"a row and a cell":    merging(table, "hot |\n", "hot |\n| ham | 3 | raw |\n", "red", "blue"),
		"header and cell":     merging(table, "Qty", "Count", "| 1", "| 9"),
		"no outer pipes":      merging("a | b\n--|--\n1 | 2\n", "1", "9", "2", "8"),
		"an escaped pipe":     clashing("| a | b |\n|-|-|\n| 1 \\| 2 | c |\n", "1", "9", "2", "8"),
		"a pipe in code":      clashing("| a | b |\n|-|-|\n| `1 | 2` | c |\n", "1", "9", "2", "8"),
		"sentences of a cell": merging("| a |\n|-|\n| One here. Two there. |\n", "One", "Six", "Two", "Ten"),
		"padded":              {table, padded, nine(table), nine(padded)},
		"a new column":        {table, wider, nine(table), nine(wider)},
		"columns swapped":     {table, swapped, nine(table), nine(swapped)},
		"a column removed":    {table, narrower, strings.Replace(table, "hot", "iced", 1), strings.Replace(narrower, "hot", "iced", 1)},
		"its cell edited":     {table, narrower, nine(table), clashes},
		"a column and a row":  {table, wider, table + "| ham | 3 | raw |\n", clashes},
		"a swap and a row":    {table, swapped, table + "| ham | 3 | raw |\n", clashes},
		"two new columns":     {table, wider, strings.Replace(wider, "Cost", "Size", 1), clashes},
		"one cell":            clashing(table, "hot", "very hot", "hot", "hot now"),
		"deleted and edited":  clashing(table, "| tea | 1 | hot |\n", "", "hot", "iced"),
		"which row is it": {"| n | who | ok |\n|-|-|-|\n| 1 | ann | no |\n", "| n | who | ok |\n|-|-|-|\n| 1 | bob | no |\n| 2 | ann | no |\n",
			"| n | who | ok |\n|-|-|-|\n| 1 | ann | yes |\n", clashes},
	}))
}

func TestWhatIsNotProseMergesByLine(t *testing.T) {
	t.Parallel()
	const lines = "One is here. Two is there.\nSix is gone.\n"
	for _, c := range [][2]string{
		{"a.md", "```\n" + lines + "```\n"}, {"a.md", "~~~\n\n" + lines}, {"a.md", "- Item\n\n  ```\n  One is here. Two is there.\n  Six is gone.\n  ```\n"},
		{"a.md", "    One is here. Two is there.\n    Six is gone.\n"}, {"a.md", "$$\n\n" + lines + "\n$$\n"}, {"a.md", "\\begin{a}\n" + lines + "\\end{a}\n"},
		{"a.md", "<div>\n" + lines + "</div>\n"}, {"a.md", "<!--\n\n" + lines + "-->\n"}, {"a.md", "+++\na = '''" + lines + "'''\n+++\n"},
		{"a.json", lines}, {"a.yaml", lines}, {"a.csv", lines}, {"a.go", lines}, {"a.txt", lines},
	} {
		checkMerges(t, c[0], map[string]mergeCase{
			c[1] + ", one line":  clashing(c[1], "One", "Uno", "Two", "Dos"),
			c[1] + ", two lines": clashing(c[1], "One", "Uno", "Six", "Ten"),
		})
	}
	c := merging(threeSentences, "10", "20", "Ann", "Bob")
	for _, path := range []string{"a.md", "docs/index.md"} {
		head := "---\ntitle: T\n---\n"
		if merged, ok := (Rules{ByLine: true}).Merge(path, []byte(head+c.base), []byte(head+c.x), []byte(head+c.y)); ok {
			t.Errorf("%s by line: got %q", path, merged)
		}
	}
}

func TestNarrowLeavesOnlyWhatClashes(t *testing.T) {
	t.Parallel()
	page := func(status, owner, days, who, limit string) []byte {
		return []byte("---\nstatus: " + status + "\nowner: " + owner + "\n---\nIt takes " + days + ". Ask " + who + ".\n\nThe limit is " + limit + ".\n")
	}
	base, local, remote := page("a", "Ann", "10", "Ann", "1"), page("b", "Ann", "20", "Ann", "2"), []byte(windows(string(page("c", "Bob", "10", "Bob", "3"))))
	ours, theirs := Rules{}.Narrow("a.md", base, local, remote)
	if string(ours) != string(page("b", "Bob", "20", "Bob", "2")) || string(theirs) != windows(string(page("c", "Bob", "20", "Bob", "3"))) {
		t.Errorf("got %q and %q", ours, theirs)
	}
	if ours, _ = (Rules{ByLine: true}).Narrow("a.md", base, local, remote); string(ours) != string(page("b", "Bob", "20", "Ann", "2")) {
		t.Errorf("by line, got %q", ours)
	}
	for path, c := range map[string][5]string{ // base, the sides, and what they become
		"sentences.md": {"It is 1. Ask Ann. Go on.\n", "It is 2. Ask Bob. Go on.\n", "It is 1. Ask Cy. Stop now.\n", "It is 2. Ask Bob. Stop now.\n", "It is 2. Ask Cy. Stop now.\n"},
		"中文.md":        {"十天。找小安。\n", "五天。找小波。\n", "十天。找小陈。\n", "五天。找小波。\n", "五天。找小陈。\n"},
		"items.md":     {"- a one\n- b two\n", "- a uno\n- b dos\n", "- a one\n- b zwei\n", "- a uno\n- b dos\n", "- a uno\n- b zwei\n"},
		"lines.txt":    {"a\n-\nb\n", "A\n-\nx\n", "a\n-\ny\n", "A\n-\nx\n", "A\n-\ny\n"},
	} {
		if ours, theirs := (Rules{}).Narrow(path, []byte(c[0]), []byte(c[1]), []byte(c[2])); string(ours) != c[3] || string(theirs) != c[4] {
			t.Errorf("%s: got %q and %q", path, ours, theirs)
		}
	}
}
