package editor

import (
	"bytes"
	"cmp"
	"context"
	"maps"
	"reflect"
	"slices"

	"github.com/wikisync/wikisync/backends/feishu/internal/block"
	"github.com/wikisync/wikisync/backends/feishu/internal/feishuapi"
	"github.com/wikisync/wikisync/internal/base/digest"
)

// Trace is enough of an edit to find it among a document's revisions. It holds none of its text.
type Trace struct {
	Revision int `json:"revision"`
	// Patches has the words that each block is to get, and Result those of the whole document.
	Patches map[string]digest.Hash `json:"patches,omitempty"`
	Result  digest.Hash            `json:"result"`
	// Deletes are the blocks that are to go.
	Deletes []string `json:"deletes,omitempty"`
	// Inserts has the words of each block that is to be made.
	Inserts []digest.Hash `json:"inserts,omitempty"`
	// Pictures has the tokens of those that it has put in, which only the auditor can know.
	Pictures []string `json:"-"`
}

func ownWords(b *block.Block) digest.Hash { return digest.Of([]byte(words(alone(b)))) }

func allWords(doc *block.Document) digest.Hash { return digest.Of([]byte(words(doc.Root.Children...))) }

// TraceOf describes edit, which was planned on doc.
func TraceOf(doc *block.Document, edit block.Edit) (Trace, error) {
	result, err := block.Apply(doc, edit)
	if err != nil {
		return Trace{}, err
	}
	t := Trace{Revision: doc.Revision, Patches: map[string]digest.Hash{}, Result: allWords(result), Deletes: slices.Clone(edit.Deletes)}
	stays := block.NewIndex(result.Root).Blocks
	for _, p := range edit.Patches {
		if b := stays[p.ID]; b != nil && p.Elements != nil {
			t.Patches[p.ID] = ownWords(b)
		}
	}
	had := block.NewIndex(doc.Root).Blocks
	for b := range result.Root.All() {
		if had[b.ID] == nil {
			t.Inserts = append(t.Inserts, ownWords(b))
		}
	}
	slices.SortFunc(t.Inserts, func(a, b digest.Hash) int { return bytes.Compare(a[:], b[:]) })
	t.Inserts = slices.Compact(t.Inserts)
	for _, r := range edit.Tables {
		t.Deletes = append(t.Deletes, r.Remove...)
	}
	return t, nil
}

// Audit is what the revisions show of an edit that was begun elsewhere.
type Audit struct {
	// Landed: some revision is exactly its result.
	Landed bool
	Start  *block.Document
	// Reached is the last revision up to which every step was the edit's, or nil if the first was not.
	Reached *block.Document
	// Overwritten holds each revision with somebody's change that the next one, as part of the edit, destroyed.
	Overwritten []*block.Document
}

// Audit goes through the revisions from the start of an edit towards now, until the edit can destroy no more.
func (e Editor) Audit(ctx context.Context, t Trace, now *block.Document) (audit Audit, err error) {
	if now.Revision <= t.Revision {
		return audit, nil
	}
	whole := t
	t.Patches, t.Deletes = maps.Clone(t.Patches), slices.Clone(t.Deletes)
	var last *block.Document
	for revision := t.Revision; revision <= min(now.Revision, t.Revision+maxScan) && !audit.Landed; revision++ {
		doc := now
		if revision < now.Revision {
			if doc, err = e.Client.Blocks(ctx, now.ID, revision); feishuapi.IsRefusal(err) {
				continue // Feishu skips numbers, and may keep old revisions to itself
			} else if err != nil {
				return audit, err
			}
		}
		if last == nil {
			audit.Start = doc
		} else if t.destroys(audit.Start, last, doc) {
			audit.Overwritten = append(audit.Overwritten, last)
		}
		if last != nil && last == cmp.Or(audit.Reached, audit.Start) && whole.explains(last, doc) {
			audit.Reached = doc
		}
		// An edit that changes no words cannot be told from none, and a merge deals with either.
		last, audit.Landed = doc, revision > t.Revision && allWords(doc) == t.Result && allWords(audit.Start) != t.Result
	}
	return audit, nil
}

// explains reports whether all that differs from before to after is part of the edit. In doubt it is not.
func (t Trace) explains(before, after *block.Document) bool {
	was, is := block.NewIndex(before.Root), block.NewIndex(after.Root)
	for id, b := range is.Blocks {
		old := was.Blocks[id]
		switch {
		case old == nil:
			if !slices.Contains(t.Inserts, ownWords(b)) {
				return false
			}
		case !slices.Equal(childrenIn(was, b), childrenIn(is, old)):
			return false
		case b == after.Root || b.Type == old.Type && reflect.DeepEqual(b.Text, old.Text) && reflect.DeepEqual(b.Image, old.Image):
		case b.Image != nil && b.Image.Token != "" && slices.Contains(t.Pictures, b.Image.Token):
		case ownWords(b) != t.Patches[id] || ownWords(b) == ownWords(old):
			return false
		}
	}
	for id := range was.Blocks {
		// What is beneath a block goes with it.
		if is.Blocks[id] == nil && is.Blocks[was.Parents[id].ID] != nil && !slices.Contains(t.Deletes, id) {
			return false
		}
	}
	return true
}

// childrenIn returns the ids of those children of parent that another revision has too.
func childrenIn(other block.Index, parent *block.Block) []string {
	return slices.DeleteFunc(ids(parent.Children), func(id string) bool { return other.Blocks[id] == nil })
}

// destroys reports whether the step from before to after is the edit's, and took away what start lacks.
// It strikes what the step did off the trace.
func (t *Trace) destroys(start, before, after *block.Document) (destroyed bool) {
	first, was, is := block.NewIndex(start.Root).Blocks, block.NewIndex(before.Root).Blocks, block.NewIndex(after.Root).Blocks
	changed := func(id string) bool {
		return words(alone(was[id])) != "" && (first[id] == nil || ownWords(first[id]) != ownWords(was[id]))
	}
	for id, wanted := range t.Patches {
		if was[id] != nil && is[id] != nil && ownWords(is[id]) == wanted && ownWords(was[id]) != wanted {
			destroyed = destroyed || changed(id)
			delete(t.Patches, id)
		}
	}
	// Blocks are deleted by position, so in a race any block may go in place of the one that was meant.
	for id := range was {
		destroyed = destroyed || len(t.Deletes) > 0 && is[id] == nil && changed(id)
	}
	t.Deletes = slices.DeleteFunc(t.Deletes, func(id string) bool { return is[id] == nil })
	return destroyed
}
