package editor

import (
	"context"
	"maps"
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
	// Overwritten holds each revision with somebody's change that the next one, as part of the edit, destroyed.
	Overwritten []*block.Document
}

// Audit goes through the revisions from the start of an edit towards now, until the edit can destroy no more.
func (e Editor) Audit(ctx context.Context, t Trace, now *block.Document) (audit Audit, err error) {
	if now.Revision <= t.Revision {
		return audit, nil
	}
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
		// An edit that changes no words cannot be told from none, and a merge deals with either.
		last, audit.Landed = doc, revision > t.Revision && allWords(doc) == t.Result && allWords(audit.Start) != t.Result
	}
	return audit, nil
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
