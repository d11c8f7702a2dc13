package wiki

import (
	"context"
	"encoding/json"

	"github.com/wikisync/wikisync/backends"
	"github.com/wikisync/wikisync/backends/feishu/internal/block"
	"github.com/wikisync/wikisync/backends/feishu/internal/editor"
	"github.com/wikisync/wikisync/backends/feishu/internal/markdown"
	"github.com/wikisync/wikisync/internal/base/digest"
	"github.com/wikisync/wikisync/internal/base/fleet"
)

// trace is what another node of a fleet needs to audit a job, whose journal it does not have.
type trace struct {
	Node string       `json:"node"`
	Edit editor.Trace `json:"edit"`
	// Source is the hash of the text that the job stores in the page's entry, if it stores one.
	Source digest.Hash `json:"source,omitzero"`
}

func traceOf(doc *block.Document, edit block.Edit, j *job) ([]byte, error) {
	t := trace{Node: j.Node}
	var err error
	if t.Edit, err = editor.TraceOf(doc, edit); err != nil {
		return nil, err
	}
	if j.Entry != nil {
		t.Source = digest.Of(j.Entry.Source.Text)
	}
	return json.Marshal(t)
}

var _ fleet.Auditor = (*Backend)(nil)

// Audit reads the page's revisions since the job began. It knows nothing of a node that has been replaced.
func (b *Backend) Audit(ctx context.Context, file backends.File, stored []byte) (audit fleet.Audit, _ error) {
	var t trace
	if err := json.Unmarshal(stored, &t); err != nil {
		return audit, err
	}
	if err := b.ready(ctx); err != nil {
		return audit, err
	}
	p, err := b.openFile(ctx, file, true)
	if err != nil || p.item.Token != t.Node {
		return audit, b.pageError(file.Path, backends.Unreadable, err)
	}
	found, err := editor.Editor{Client: b.api}.Audit(ctx, t.Edit, p.doc)
	if err != nil {
		return audit, b.pageError(file.Path, backends.Unreadable, err)
	}
	audit.Landed = found.Landed && (t.Source.IsZero() || t.Source == digest.Of(p.source.Text))
	if len(found.Overwritten) == 0 {
		return audit, nil
	}
	var texts [][]byte
	for _, doc := range append(found.Overwritten, found.Start) {
		names, err := b.namesFor(ctx, file.Path, doc, p.source)
		if err != nil {
			return audit, b.pageError(file.Path, backends.Unreadable, err)
		}
		text, err := markdown.Pull(p.ownSource(), doc, names)
		if err != nil {
			b.log.WarnContext(ctx, "an edit in Feishu was overwritten and cannot be read; the page's history there has it", "page", file.Path, "error", err)
			return audit, nil
		}
		texts = append(texts, text)
	}
	audit.Overwritten, audit.Start = texts[:len(texts)-1], texts[len(texts)-1]
	return audit, nil
}
