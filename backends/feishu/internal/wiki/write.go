package wiki

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"slices"

	"github.com/wikisync/wikisync/backends"
	"github.com/wikisync/wikisync/backends/feishu/internal/feishuapi"
	"github.com/wikisync/wikisync/backends/feishu/internal/markdown"
	"github.com/wikisync/wikisync/backends/feishu/internal/wikidata"
	"github.com/wikisync/wikisync/internal/base/bundlepath"
	"github.com/wikisync/wikisync/internal/base/digest"
	"github.com/wikisync/wikisync/internal/format/links"
)

// arrivals is what the Write under way adds, by path: the nodes of its new pages, and the hashes of its images.
type arrivals struct {
	pages  map[string]string
	images map[string]digest.Hash
}

// writing is one Write, Delete or Move.
type writing struct {
	*Backend
	results map[string]backends.Result
	// unclear is the first failure that may have left a page changed.
	unclear error
	// media has, by token, the path of each picture that has been put in.
	media map[string]string
	// staging and archive are the tokens of those nodes, once they have been needed.
	staging, archive string
	// blank is the revision of a new document, once one has been seen to have no blocks.
	blank int
}

func (b *Backend) begin() *writing {
	b.hints.setWriting(true, b.Calls())
	b.arriving, b.catalog = arrivals{map[string]string{}, map[string]digest.Hash{}}, nil
	return &writing{Backend: b, results: map[string]backends.Result{}, media: map[string]string{}}
}

func (w *writing) end() {
	w.arriving, w.catalog = arrivals{}, nil
	clear(w.allowed)
	w.hints.setWriting(false, w.Calls())
}

// draft is a Put with its content.
type draft struct {
	backends.Put
	content []byte
	images  []links.Link
}

// Allow lets the next Put of path destroy comments and blocks.
func (b *Backend) Allow(path string) { b.allowed[path] = true }

// Write publishes records, then new pages, then edits. Images go with the pages that show them.
func (b *Backend) Write(ctx context.Context, batch backends.Batch) (backends.Receipt, error) {
	if err := b.ready(ctx); err != nil {
		return backends.Receipt{}, err
	}
	w := b.begin()
	defer w.end()
	err := w.write(ctx, batch.Puts)
	return w.receipt(batch.Puts, nil), cmp.Or(err, w.unclear)
}

func (w *writing) receipt(puts []backends.Put, removals []backends.File) (receipt backends.Receipt) {
	for _, put := range puts {
		if result, ok := w.results[put.Path]; ok {
			receipt.Results = append(receipt.Results, result)
		}
	}
	for _, file := range removals {
		if result, ok := w.results[file.Path]; ok {
			receipt.Results = append(receipt.Results, result)
		}
	}
	return receipt
}

func (w *writing) landed(file backends.File) {
	w.results[file.Path], w.told[file.Path] = backends.Result{File: file}, file.Rev
}

func (w *writing) refuse(path string, why error) {
	w.results[path] = backends.Result{File: backends.File{Path: path}, Err: why}
}

// isolate makes a failure the Result of path if it is that path's alone, and otherwise returns it.
func (w *writing) isolate(path string, err error) error {
	if unfinished, ok := errors.AsType[unfinishedError](err); ok {
		if w.unclear = cmp.Or(w.unclear, unfinished.error); w.isOnePages(err) {
			return nil
		}
		return unfinished.error
	}
	if err = w.writeError(path, err); isOnePaths(err) {
		w.refuse(path, err)
		return nil
	}
	return err
}

// writeError is pageError for a change. Silence is no refusal: the page is tried again, and the write fails once the others are done.
func (w *writing) writeError(path string, err error) error {
	own := w.pageError(path, backends.Rejected, err)
	if feishuapi.KindOf(err) == feishuapi.Silent && isOnePaths(own) {
		w.unclear = cmp.Or(w.unclear, err)
		return backends.ErrStale
	}
	return own
}

func (w *writing) write(ctx context.Context, puts []backends.Put) error {
	if err := w.storeCarried(ctx); err != nil {
		return err
	}
	records, pages, images := w.sort(puts)
	images, err := w.loadImages(images, pages)
	if err != nil {
		return err
	}
	created := slices.DeleteFunc(slices.Clone(pages), func(d *draft) bool { return d.Old != nil })
	if len(records)+len(created)+len(images) > 0 {
		if err := w.catchUp(ctx); err != nil {
			return err
		}
		images = w.withoutStale(images)
		if err := w.putRecords(ctx, w.withoutStale(records)); err != nil {
			return err
		}
	}
	if len(created)+len(images) > 0 {
		w.outline.Relink = true
		if err := w.save(); err != nil {
			return err
		}
	}
	if err := w.create(ctx, created); err != nil {
		return err
	}
	for _, d := range pages {
		if d.Old != nil {
			if err := w.isolate(d.Path, w.replace(ctx, d)); err != nil {
				return err
			}
		}
	}
	if err := w.putImages(ctx, images); err != nil {
		return err
	}
	w.clearSpool()
	return nil
}

// sort loads the records and the pages, and refuses what needs no call to be refused.
func (w *writing) sort(puts []backends.Put) (records, pages, images []*draft) {
	for _, put := range puts {
		d := &draft{Put: put}
		switch err := w.check(d); {
		case err != nil:
			w.refuse(put.Path, err)
		case bundlepath.IsRecord(put.Path):
			records = append(records, d)
		case isImageName(put.Path):
			images = append(images, d)
		default:
			pages = append(pages, d)
		}
	}
	return records, pages, images
}

func (w *writing) check(d *draft) (err error) {
	if problem := w.Declines(d.Path); problem != nil {
		return problem
	} else if d.Mode == backends.Link {
		return &backends.Problem{Path: d.Path, Kind: backends.Skipped, Message: "a Feishu wiki cannot store a link"}
	} else if err := bundlepath.Check(d.Path); err != nil {
		return &backends.Problem{Path: d.Path, Kind: backends.BadName, Message: err.Error(), Hint: "rename it"}
	} else if isImageName(d.Path) {
		return nil
	}
	if d.content, err = d.Load(); err != nil {
		return err
	}
	// Compression adds little, so only a large file can be over the limit.
	if len(d.content) > 1<<20 {
		if err := (wikidata.Entry{Key: fileKey(d.Path), File: d.content}).Check(); err != nil {
			return &backends.Problem{Path: d.Path, Kind: backends.TooLarge, Message: err.Error(), Hint: "split it, or exclude it from this remote"}
		}
	}
	if !bundlepath.IsRecord(d.Path) {
		if _, d.images, err = markdown.References(d.content); err != nil {
			return unfit(d.Path, err)
		}
	}
	return nil
}

// withoutStale leaves out the images and records that are no longer as their Puts expect.
func (w *writing) withoutStale(drafts []*draft) []*draft {
	revs := revsOf(w.listing())
	return slices.DeleteFunc(drafts, func(d *draft) bool {
		stale := revs[d.Path] != cmp.Or(d.Old, &backends.File{}).Rev
		if stale {
			w.refuse(d.Path, backends.ErrStale)
			delete(w.arriving.images, d.Path)
		}
		return stale
	})
}

func (w *writing) putRecords(ctx context.Context, records []*draft) error {
	if len(records) == 0 {
		return nil
	}
	var change wikidata.Change
	for _, d := range records {
		change.Set = append(change.Set, wikidata.Entry{Key: fileKey(d.Path), File: d.content})
	}
	if err := w.store(ctx, change); err != nil {
		return err
	}
	for _, d := range records {
		if entry, _, err := w.data.Get(fileKey(d.Path)); err != nil || !bytes.Equal(entry.File, d.content) {
			w.refuse(d.Path, backends.ErrStale)
		} else {
			w.landed(fileOf(d.Path, recordOwner, digest.Of(d.content)))
		}
	}
	return nil
}

// replace publishes an edit of a page.
func (w *writing) replace(ctx context.Context, d *draft) error {
	p, err := w.openUnchanged(ctx, *d.Old)
	if err != nil {
		return err
	}
	return w.put(ctx, p, d.content, request{After: p.file().Version})
}

// put is publish for a Put.
func (w *writing) put(ctx context.Context, p *page, text []byte, r request) error {
	err := w.publish(ctx, p, text, r)
	if err == nil {
		w.landed(fileOf(p.item.Path, p.item.Token, digest.Of(text)))
	}
	return err
}

// unfinishedError is a failure after which the page may be changed in part, so that its Put has no Result.
type unfinishedError struct{ error }

func (e unfinishedError) Unwrap() error { return e.error }

// unclearIfSo marks a failure of a call that may have landed.
func unclearIfSo(err error) error {
	if feishuapi.MayHaveLanded(err) {
		return unfinishedError{err}
	}
	return err
}
