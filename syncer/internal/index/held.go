package index

import (
	"bytes"

	"github.com/wikisync/wikisync/internal/base/bundlepath"
	"github.com/wikisync/wikisync/internal/base/documents"
	"github.com/wikisync/wikisync/internal/format/links"
	"github.com/wikisync/wikisync/syncer/internal/local"
	"github.com/wikisync/wikisync/syncer/internal/remote"
)

// The entry of a page that the brake holds stays with the page: each side keeps its own until a person has chosen.

// withEntriesOf returns the index at path with the entries that other has for pages, also those that it had dropped.
func (x *Indexer) withEntriesOf(path string, content, other []byte, pages map[string]bool) []byte {
	if len(pages) == 0 || !bundlepath.IsIndex(path) {
		return content
	}
	var beneath []string
	places := map[string]bool{}
	for page := range pages {
		if bundlepath.Within(page, bundlepath.Dir(path)) {
			beneath = append(beneath, page)
			for ; page != ""; page = bundlepath.Dir(page) {
				places[page] = true
			}
		}
	}
	if file := x.remotes.File(path); len(beneath) == 0 || !file.IsListing(content) || !file.IsListing(other) {
		return content
	}
	content = AsPublished(path, content, other, func(target string) bool { return pages[target] })
	if whole, ok := x.WithEntriesBack(path, other, content, places, links.NewResolver(beneath)); ok {
		return whole
	}
	return content
}

// HoldBack returns what a remote gets of an index, whose entries for pages stay as published.
func (x *Indexer) HoldBack(path string, content, published []byte, pages map[string]bool) []byte {
	sent := x.withEntriesOf(path, content, published, pages)
	if bytes.Equal(sent, content) {
		return content
	}
	ours, theirs := entriesOf(path, content), entriesOf(path, sent)
	for page := range pages {
		if ours[page] != theirs[page] {
			x.OweForEdit(page) // the folder's entry must follow if the text comes back
		}
	}
	return sent
}

// KeepEntries returns what is to replace the folder's file at path: if that is an index, with its own entries for pages.
func (x *Indexer) KeepEntries(path string, content []byte, pages map[string]bool) []byte {
	if len(pages) == 0 {
		return content
	}
	ours, _ := x.tree.Content(path) // without it there is nothing to keep
	return x.withEntriesOf(path, content, ours, pages)
}

// withoutHeldEdits leaves out the uploads that a remote of documents has held as destructive. They are offered again
// in the same write as the indexes, which would otherwise tell of them whatever the answer is.
func (x *Indexer) withoutHeldEdits(view View) View {
	if view.Remote.KeepsDocuments() {
		for path, refusal := range x.ledger.Remote(view.Remote.ID).Refusals.All() {
			if upload := view.Uploads[path]; upload != nil && refusal.Kind == documents.Destructive && !refusal.Allowed && refusal.Hash == upload.Hash && view.Remote.Current(path) != nil {
				delete(view.Uploads, path)
			}
		}
	}
	return view
}

// TakeEntries returns the writes that give the folder's indexes a remote's entries for pages.
func (x *Indexer) TakeEntries(from *remote.State, pages []string) (writes []*local.Write) {
	taken := bundlepath.SetOf(pages)
	for _, path := range Above(pages) {
		theirs, kept := from.StoredBase(path)
		ours, unread := x.tree.Content(path)
		if !kept || unread != nil {
			continue // a repair derives the entries
		}
		if content := x.withEntriesOf(path, ours, theirs, taken); !bytes.Equal(content, ours) {
			writes = append(writes, local.Replace(x.tree.Look(path), content, "replaced to list held files as the remote does"))
		}
	}
	return writes
}
