package wiki

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"maps"
	"slices"

	"github.com/wikisync/wikisync/backends"
	"github.com/wikisync/wikisync/backends/feishu/internal/block"
	"github.com/wikisync/wikisync/backends/feishu/internal/editor"
	"github.com/wikisync/wikisync/backends/feishu/internal/feishuapi"
	"github.com/wikisync/wikisync/backends/feishu/internal/markdown"
	"github.com/wikisync/wikisync/backends/feishu/internal/wikidata"
	"github.com/wikisync/wikisync/backends/feishu/internal/wikitree"
	"github.com/wikisync/wikisync/internal/base/digest"
	"github.com/wikisync/wikisync/internal/base/fleet"
)

// trace is what another node of a fleet needs to audit a Put, whose journal it does not have.
type trace struct {
	Node string `json:"node"`
	// Edit is nil for an image, and for a new page, which is whole before anybody sees it.
	Edit *editor.Trace `json:"edit,omitempty"`
	// From is the hash of the page's text before the edit, and Source that of the text which it stores in the page's entry, if it stores one.
	From   digest.Hash `json:"from,omitzero"`
	Source digest.Hash `json:"source,omitzero"`
	// Images is the job's.
	Images map[string]digest.Hash `json:"images,omitempty"`
}

// traceJob leaves the trace of an edit or, if the page only gets new images, one for each of those.
func (w *writing) traceJob(ctx context.Context, p *page, edit block.Edit, j *job) error {
	if j.Upkeep || j.Empties {
		for path, hash := range j.Images {
			if w.arriving.images[path] != hash {
				continue
			}
			if err := fleet.LeaveTrace(ctx, path, hash, func() ([]byte, error) { return json.Marshal(trace{Node: j.Node, Images: j.Images}) }); err != nil {
				return err
			}
		}
		return nil
	}
	return fleet.LeaveTrace(ctx, j.Path, digest.Of(j.Text), func() ([]byte, error) {
		steps, err := editor.TraceOf(p.doc, edit)
		if err != nil {
			return nil, err
		}
		t := trace{Node: j.Node, Edit: &steps, From: digest.Of(p.text), Images: j.Images}
		if j.Entry != nil {
			t.Source = digest.Of(j.Entry.Source.Text)
		}
		return json.Marshal(t)
	})
}

func traceNewPage(ctx context.Context, path, node string, text []byte) error {
	return fleet.LeaveTrace(ctx, path, digest.Of(text), func() ([]byte, error) { return json.Marshal(trace{Node: node}) })
}

var _ fleet.Auditor = (*Backend)(nil)

// Audit follows the node, wherever that is now. It knows nothing of one whose path another has taken.
func (b *Backend) Audit(ctx context.Context, path string, stored []byte, mayWrite bool) (audit fleet.Audit, err error) {
	var t trace
	if err := json.Unmarshal(stored, &t); err != nil {
		return audit, err
	}
	if err := b.ready(ctx); err != nil {
		return audit, err
	}
	item, there := b.tree.Of(t.Node), b.tree.At(path)
	if item != nil && b.obstacle(item) == nil && len(t.Images) > 0 && mayWrite {
		if err := b.namePictures(ctx, item, t.Images); err != nil {
			return audit, b.pageError(path, backends.Unreadable, err)
		}
		item = b.tree.Of(t.Node)
	}
	switch {
	case isImageName(path): // the listing shows whether it landed
	case there != nil && there.Token != t.Node && b.isShown(there):
	case item != nil && b.obstacle(item) != nil:
		err = b.obstacle(item)
	case item != nil && t.Edit != nil:
		audit, err = b.auditEdit(ctx, path, item, t)
	case item != nil:
		audit.Landed = true
	case t.Edit == nil: // people can only have taken it out of the wiki once it had arrived
		var where whereabouts
		where, err = (&walk{b, maps.Clone(b.outline.Nodes), map[string]whereabouts{}}).locate(ctx, t.Node)
		audit.Landed = where == outside
	}
	audit.Rev = unreadRev(&node{Node: feishuapi.Node{Token: t.Node}})
	return audit, b.pageError(path, backends.Unreadable, err)
}

// namePictures gives their entries to the pictures that a job put in a page, which would otherwise pass for some that people added.
func (b *Backend) namePictures(ctx context.Context, item *wikitree.Item, images map[string]digest.Hash) error {
	doc, err := b.api.Document(ctx, b.outline.Nodes[item.Token].Document)
	if err != nil {
		return err
	}
	media := map[string]string{}
	for each := range doc.Root.All() {
		if each.Image == nil || each.Image.Token == "" || b.names().published[each.Image.Token] != "" {
			continue
		}
		data, err := b.api.DownloadImage(ctx, each.Image.Token, maxPicture)
		if err != nil && !errors.Is(err, feishuapi.ErrTooLarge) && !feishuapi.IsRefusal(err) {
			return err
		}
		for _, path := range slices.Sorted(maps.Keys(images)) {
			if err == nil && images[path] == digest.Of(data) {
				media[each.Image.Token] = path
			}
		}
	}
	if len(media) == 0 {
		return nil
	}
	for token := range media { // a read of the page may have taken it for such a picture already
		delete(b.pictures, token)
		if err := b.downloads.remove(token); err != nil {
			return err
		}
	}
	return b.store(ctx, wikidata.Change{Set: b.imageEntries(media, images)})
}

// auditEdit reads the page's revisions since the edit began.
func (b *Backend) auditEdit(ctx context.Context, path string, item *wikitree.Item, t trace) (audit fleet.Audit, _ error) {
	p, err := b.open(ctx, item, true)
	if err != nil {
		return audit, err
	}
	for token, shown := range p.names.shown {
		if _, isOurs := t.Images[shown]; isOurs {
			t.Edit.Pictures = append(t.Edit.Pictures, token)
		}
	}
	found, err := editor.Editor{Client: b.api}.Audit(ctx, *t.Edit, p.doc)
	if err != nil {
		return audit, err
	}
	entry, _, _ := b.data.Get(pageKey(t.Node)) // the page has just been read with it
	audit.Landed = found.Landed && (t.Source.IsZero() || t.Source == digest.Of(entry.Page.Source.Text))
	if len(found.Overwritten) == 0 && (audit.Landed || found.Reached == nil) {
		return audit, nil
	}
	var texts [][]byte
	for _, doc := range append([]*block.Document{found.Start, cmp.Or(found.Reached, found.Start)}, found.Overwritten...) {
		names, err := b.namesFor(ctx, path, doc, p.source)
		if err != nil {
			return audit, err
		}
		text, err := markdown.Pull(p.ownSource(), doc, names)
		if err != nil {
			b.log.WarnContext(ctx, "an earlier revision cannot be read; if an edit in Feishu was overwritten, the page's history there has it", "page", path, "error", err)
			return audit, nil
		}
		texts = append(texts, text)
	}
	audit.Start, audit.Overwritten = texts[0], texts[2:]
	// If the start now reads otherwise, somebody has changed the title or the entry, and the text would hold that edit too.
	if !audit.Landed && found.Reached != nil && digest.Of(audit.Start) == t.From {
		audit.Partial = texts[1]
	}
	return audit, nil
}
