package conflict

import (
	"github.com/wikisync/wikisync/internal/base/bundlepath"
	"github.com/wikisync/wikisync/internal/format/diff3"
	"github.com/wikisync/wikisync/internal/format/okf"
	"github.com/wikisync/wikisync/internal/format/prose"
)

// ClashingKeys returns the keys of a page's frontmatter that two edits changed in ways that do not merge.
func ClashingKeys(path string, base, local, remote []byte) []string {
	if !isEditedPage(path, base, local, remote) {
		return nil
	}
	v := versionsOf(base, local, remote)
	baseText, x, y := okf.Plain(v.base), okf.Plain(v.x), okf.Plain(v.y)
	if basePage, xPage, yPage := parsePage(baseText), parsePage(x), parsePage(y); xPage != nil && yPage != nil {
		if basePage == nil {
			basePage = &okf.Page{}
		}
		_, clashing := mergeFrontmatter(basePage, xPage, yPage)
		return clashing
	}
	return clashingForeignKeys(settleStamps(baseText, x, y))
}

func isEditedPage(path string, base, local, remote []byte) bool {
	return bundlepath.IsMarkdown(path) && base != nil && local != nil && remote != nil &&
		!okf.IsBinary(base) && !okf.IsBinary(local) && !okf.IsBinary(remote)
}

// Narrow gives each side of a conflict those changes of the other that merge, so that a person is
// left with what clashes. A page is narrowed by key and by sentence, and other text by line.
// With a nil base, only the keys of a page are.
func (r Rules) Narrow(path string, base, local, remote []byte) (ours, theirs []byte) {
	if local == nil || remote == nil || okf.IsBinary(base) || okf.IsBinary(local) || okf.IsBinary(remote) || okf.IsUTF8(local) != okf.IsUTF8(remote) {
		return local, remote
	}
	narrow := diff3.Narrow
	if bundlepath.IsMarkdown(path) {
		narrow = r.narrowPage
	}
	x, y := narrow(okf.Plain(string(base)), okf.Plain(string(local)), okf.Plain(string(remote)))
	if x == y { // so they conflict for another reason
		return local, remote
	}
	return savedAs(local, x), savedAs(remote, y)
}

func savedAs(original []byte, plain string) []byte {
	if plain == okf.Plain(string(original)) {
		return original
	}
	return []byte(okf.LayoutOf(string(original)).Apply(plain))
}

func (r Rules) narrowPage(base, x, y string) (string, string) {
	basePage, xPage, yPage := parsePage(base), parsePage(x), parsePage(y)
	if basePage == nil && okf.HeadOf([]byte(base)).Length == 0 {
		basePage = &okf.Page{Body: base}
	}
	if basePage == nil || xPage == nil || yPage == nil {
		return r.narrowText(r.settleKeys(base, x, y))
	}
	// Merged in one order, so that the two differ in the keys that clash and in no other.
	head, clashing := mergeFrontmatter(basePage, xPage, yPage)
	xBody, yBody := r.narrowText(basePage.Body, xPage.Body, yPage.Body)
	theirHead := *head
	if len(clashing) > 0 {
		swapped, _ := mergeFrontmatter(basePage, withValuesOf(yPage, xPage, clashing), yPage)
		theirHead = *swapped
	}
	head.Body, theirHead.Body = xBody, yBody
	ours, ourErr := head.Bytes()
	theirs, theirErr := theirHead.Bytes()
	if ourErr != nil || theirErr != nil {
		return x, y
	}
	return string(ours), string(theirs)
}

// withValuesOf returns a copy of page in which those keys are as from has them.
func withValuesOf(from, page *okf.Page, keys []string) *okf.Page {
	changed, fields, listed := *page, fieldsByKey(from), positions(keys)
	changed.Fields = nil
	for _, field := range page.Fields {
		if _, replaced := listed[field.Key]; replaced {
			field = fields[field.Key]
		}
		if field.Text != "" {
			changed.Fields = append(changed.Fields, field)
		}
	}
	own := fieldsByKey(page)
	for _, key := range keys {
		if own[key].Text == "" {
			changed.Fields = append(changed.Fields, fields[key])
		}
	}
	return &changed
}

func (r Rules) narrowText(base, x, y string) (string, string) {
	if merged, ok := r.mergeText(base, x, y); ok {
		return merged, merged
	} else if base == "" { // no common text: nothing can be told to merge
		return x, y
	} else if r.ByLine {
		return diff3.Narrow(base, x, y)
	}
	return prose.Narrow(base, x, y)
}
