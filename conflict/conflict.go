// Package conflict merges two edits of a file, and repairs indexes. It does no
// I/O, and its results depend on nothing but its arguments.
package conflict

import (
	"bytes"
	"cmp"
	"unicode/utf8"

	"github.com/wikisync/wikisync/internal/base/bundlepath"
	"github.com/wikisync/wikisync/internal/format/diff3"
	"github.com/wikisync/wikisync/internal/format/okf"
	"github.com/wikisync/wikisync/internal/format/sound"
)

// Rules say how finely a page merges. The zero value is the default.
type Rules struct {
	// ByLine: lines that clash are a conflict, and are not merged again by sentence.
	ByLine bool
}

// Merge is [Rules.Merge] with the default rules.
func Merge(path string, base, local, remote []byte) (merged []byte, ok bool) {
	return Rules{}.Merge(path, base, local, remote)
}

// MergePage is [Rules.MergePage] with the default rules.
func MergePage(base, local, remote []byte) (merged []byte, ok bool) {
	return Rules{}.MergePage(base, local, remote)
}

// Merge combines two edits of the file at path, or reports that they conflict.
// A nil base means that they have no common ancestor. Logs and listings merge
// unless their encodings differ; binary files never do, nor edits that together break a structured file.
func (r Rules) Merge(path string, base, local, remote []byte) (merged []byte, ok bool) {
	text := !okf.IsBinary(local) && !okf.IsBinary(remote)
	switch {
	case bytes.Equal(local, remote):
		return remote, true
	case text && bundlepath.IsLog(path):
		return r.mergeLog(base, local, remote)
	case text && bundlepath.IsIndex(path) && okf.IsListing(local) && okf.IsListing(remote):
		return mergeIndex(bundlepath.Dir(path), versionsOf(base, local, remote)), true
	case bundlepath.IsMarkdown(path):
		return r.MergePage(base, local, remote)
	}
	return mergeSoundly(path, diff3.Merge, base, local, remote)
}

// MergePage merges a Markdown page whatever its name: frontmatter by key, and the body by line and by sentence.
func (r Rules) MergePage(base, local, remote []byte) (merged []byte, ok bool) {
	return mergeSoundly("page.md", r.mergePage, base, local, remote)
}

// mergeSoundly makes a conflict of a merge that breaks the encoding or structure of the file with that name.
func mergeSoundly(name string, merge func(base, x, y string) (string, bool), base, local, remote []byte) ([]byte, bool) {
	merged, ok := mergeWith(merge, base, local, remote)
	if !ok || mixesEncodings(merged, local, remote) || sound.Breaks(name, merged, local, remote) {
		return nil, false
	}
	return merged, true
}

// mixesEncodings reports whether merged joins a side in UTF-8 with bytes in another encoding. ASCII fits any.
func mixesEncodings(merged, local, remote []byte) bool {
	if utf8.Valid(merged) || bytes.Equal(merged, local) || bytes.Equal(merged, remote) {
		return false
	}
	needsUTF8 := func(side []byte) bool { return utf8.Valid(side) && utf8.RuneCount(side) < len(side) }
	return needsUTF8(local) || needsUTF8(remote)
}

// Emptied reports whether a file has lost so much since base that the change amounts to a deletion.
func Emptied(path string, base, now []byte) bool {
	isEmpty := func(content []byte) bool { return len(bytes.TrimLeft(content, "\x00")) == 0 }
	if isEmpty(base) {
		return false
	}
	return isEmpty(now) || bundlepath.IsLog(path) && lostMostEntries(base, now)
}

// RepairIndex brings a listing in line with its folder, and returns a correct
// one byte for byte. agreed is the index as last synced, or nil. With a nil
// index it writes a new one, or returns nil if there is nothing to list; agreed
// is then the parent's index, whose style it follows.
func RepairIndex(index, agreed []byte, folder okf.IndexFolder) []byte {
	return okf.RepairIndex(index, agreed, folder)
}

// mergeWith settles what needs no merge, and hides BOMs and a switch of line ends from merge.
func mergeWith(merge func(base, x, y string) (string, bool), base, local, remote []byte) ([]byte, bool) {
	switch {
	case bytes.Equal(local, remote), base != nil && bytes.Equal(base, local):
		return remote, true
	case base != nil && bytes.Equal(base, remote):
		return local, true
	case base == nil && isBlank(local):
		return remote, true
	case base == nil && isBlank(remote):
		return local, true
	case okf.IsBinary(base), okf.IsBinary(local), okf.IsBinary(remote):
		return nil, false
	}
	v := versionsOf(base, local, remote)
	if base == nil {
		if okf.Plain(v.x) != okf.Plain(v.y) {
			return nil, false
		}
		return remote, true
	}
	// While nobody has switched, lines keep their own ends, even mixed ones.
	if layout := okf.LayoutOf(v.base); layout == okf.LayoutOf(v.x) && layout == okf.LayoutOf(v.y) {
		if merged, ok := merge(v.base, v.x, v.y); ok {
			return []byte(merged), true
		}
	}
	merged, ok := merge(okf.Plain(v.base), okf.Plain(v.x), okf.Plain(v.y))
	if !ok {
		return nil, false
	}
	return v.save(merged), true
}

// isBlank reports whether a file says nothing, as one that an editor has only just made.
func isBlank(content []byte) bool { return len(bytes.TrimLeft(content, "\ufeff \t\r\n")) == 0 }

// versions are the inputs of a merge. The sides x and y are ordered by their
// text, so that two replicas get the same result whichever side each calls local.
type versions struct {
	base, x, y string
	remoteIsX  bool
}

func versionsOf(base, local, remote []byte) versions {
	v := versions{base: string(base), x: string(local), y: string(remote)}
	if cmp.Or(cmp.Compare(okf.Plain(v.x), okf.Plain(v.y)), cmp.Compare(v.x, v.y)) > 0 {
		v.x, v.y, v.remoteIsX = v.y, v.x, true
	}
	if okf.IsBinary(base) {
		v.base = ""
	}
	return v
}

// save gives a plain result its layout.
func (v versions) save(plain string) []byte { return []byte(v.layout().Apply(plain)) }

// layout is the BOM and line ends of the side that changed them.
func (v versions) layout() okf.Layout {
	base, x, y := okf.LayoutOf(v.base), okf.LayoutOf(v.x), okf.LayoutOf(v.y)
	return okf.Layout{BOM: pick(base.BOM, x.BOM, y.BOM), CRLF: pick(base.CRLF, x.CRLF, y.CRLF)}
}

// completeSide returns a side that already has every change, if one does. If both do, it
// prefers the remote, which leaves nothing to push, unless the remote is just the base.
func (v versions) completeSide(xHoldsAll, yHoldsAll bool) ([]byte, bool) {
	if xHoldsAll && yHoldsAll {
		xHoldsAll = v.y == v.base || v.x != v.base && v.remoteIsX
	}
	switch {
	case xHoldsAll:
		return []byte(v.x), true
	case yHoldsAll:
		return []byte(v.y), true
	}
	return nil, false
}

// pick returns the side that changed, and x if both did.
func pick[T comparable](base, x, y T) T {
	if x == base {
		return y
	}
	return x
}
