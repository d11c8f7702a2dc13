package feishu

import (
	"cmp"
	"context"
	"time"

	"github.com/wikisync/wikisync/backends"
	"github.com/wikisync/wikisync/backends/feishu/internal/feishuapi"
	"github.com/wikisync/wikisync/internal/base/bundlepath"
	"github.com/wikisync/wikisync/internal/base/stream"
	"github.com/wikisync/wikisync/internal/base/wait"
)

const (
	// freshFor is how long a folder's listing vouches for the files to be
	// replaced or removed in it: that they are there, and under that name.
	freshFor = 3 * time.Second
	// historyTrust is how long Drive is expected to go on giving histories.
	historyTrust = time.Hour
)

// writing is the state of one Write or Delete.
type writing struct {
	*backend
	started time.Time
	places  map[string]place
	// refusedFolders holds the refusal of each folder, by token, that takes no new files.
	refusedFolders map[string]error
	// trashed holds what we have removed, which Drive may go on listing for a while.
	trashed map[string]bool
	// intents are the calls whose folders have yet to be checked.
	intents []*intent
	// lastChange is a server second no earlier than our last change.
	lastChange int64
	results    []backends.Result
}

func (b *backend) Offer(large map[string]stream.Content) { b.offered = large }

func (b *backend) Write(ctx context.Context, batch backends.Batch) (backends.Receipt, error) {
	return b.change(ctx, func(w *writing) error { return w.putAll(ctx, batch.Puts) })
}

// change runs work with no cache on disk, so that a crash leaves none that is behind the ledger.
func (b *backend) change(ctx context.Context, work func(*writing) error) (backends.Receipt, error) {
	b.failureScore, b.histories = 0, map[string]fetchedHistory{}
	intents, err := b.loadIntents()
	if err = cmp.Or(ctx.Err(), err); err != nil {
		return backends.Receipt{}, err
	}
	if err := b.dropTree(); err != nil {
		return backends.Receipt{}, err
	}
	w := &writing{backend: b, started: time.Now(), places: map[string]place{}, refusedFolders: map[string]error{}, trashed: map[string]bool{}, intents: intents}
	if _, err = w.resolveTwins(ctx); err == nil {
		err = w.finishArrivals(ctx)
	}
	if err == nil {
		err = work(w)
	}
	if err == nil {
		b.saveTree(ctx)
	}
	return backends.Receipt{Results: w.results}, err
}

func (w *writing) refuse(path string, err error) {
	w.results = append(w.results, backends.Result{File: backends.File{Path: path}, Err: err})
}

// putAll uploads in order, then checks what landed. A Put that fails without a
// clear reason gets no Result and fails the Write, but not before the others had their turn.
func (w *writing) putAll(ctx context.Context, puts []backends.Put) error {
	if err := w.makeFolders(ctx, puts); err != nil {
		return err
	}
	var landed []*upload
	var failure error
	for _, put := range puts {
		up, err := w.put(ctx, put)
		if own := pathError(put.Path, err); own != nil {
			w.refuse(put.Path, own)
		} else if err != nil {
			if failure = err; !w.canContinueAfter(err) {
				break
			}
		} else {
			landed, w.failureScore = append(landed, up), 0
		}
	}
	return cmp.Or(failure, w.confirmAll(ctx, landed))
}

// loadFailure carries the error of Put.Load to that Put's Result.
type loadFailure struct{ error }

func (w *writing) put(ctx context.Context, put backends.Put) (*upload, error) {
	if err := checkPut(put); err != nil {
		return nil, err
	}
	folder, err := w.folderAt(ctx, bundlepath.Dir(put.Path))
	if err != nil {
		return nil, err
	}
	data, offered := w.offered[put.Path]
	if !offered {
		small, err := put.Load()
		if err != nil {
			return nil, loadFailure{err}
		}
		data = stream.Bytes(small)
	}
	if data.Size == 0 {
		return nil, &backends.Problem{Kind: backends.Skipped, Message: "Drive cannot store an empty file"}
	}
	up := &upload{path: put.Path, folder: folder, name: bundlepath.Base(put.Path)}
	if put.Old == nil {
		return up, w.create(ctx, up, data)
	}
	return up, w.overwrite(ctx, up, *put.Old, data)
}

func (w *writing) create(ctx context.Context, up *upload, data stream.Content) error {
	f, err := w.listedAfter(ctx, up.folder, time.Time{})
	if err = cmp.Or(err, w.refusedFolders[up.folder]); err != nil {
		return err
	}
	if taken := f.named(up.name); len(taken) > 0 && taken[0].Type == feishuapi.TypeFolder {
		return clash(up.path)
	} else if len(taken) > 0 {
		return backends.ErrStale
	}
	err = w.send(ctx, up, data)
	if kind := feishuapi.KindOf(err); kind == feishuapi.Crowded || kind == feishuapi.Denied || kind == feishuapi.Gone {
		w.refusedFolders[up.folder] = err
	}
	return err
}

func (w *writing) overwrite(ctx context.Context, up *upload, old backends.File, data stream.Content) error {
	if w.noOverwrite != nil && time.Now().Before(w.noOverwrite.RetryAt) {
		return w.noOverwrite
	}
	f, err := w.listedAfter(ctx, up.folder, w.freshSince())
	if err != nil {
		return err
	}
	found := f.named(up.name)
	if len(found) == 0 || revOf(found[0].Token, int64(found[0].Modified)) != old.Rev {
		return backends.ErrStale
	}
	up.old, up.name, up.checked = old, found[0].Name, f.second
	if up.base = parseVersion(old.Version); up.base.token != found[0].Token {
		up.base = version{token: found[0].Token}
	}
	// With a history, an edit that slips in is found afterwards. Without, this is the last chance.
	if time.Since(w.historyWorked) > historyTrust {
		if _, err = w.revisions(ctx, up.base); lacksHistory(err) {
			err = w.compare(ctx, up.folder, old)
		}
		if err != nil {
			return err
		}
	}
	// The audit of this upload waits its full time, whatever was refused before.
	if err := w.forgetRefusals(up.base.token); err != nil {
		return err
	}
	return w.send(ctx, up, data)
}

func (w *writing) freshSince() time.Time { return wait.Later(w.started, time.Now().Add(-freshFor)) }

// compare fails with ErrStale unless file is still what its description says.
// It needs no history.
func (w *writing) compare(ctx context.Context, folder string, file backends.File) error {
	if v := parseVersion(file.Version); !v.hash.IsZero() {
		if same, err := w.hasContent(ctx, v, ""); same || err != nil {
			return err
		}
		return backends.ErrStale
	}
	f, err := w.relist(ctx, folder)
	if err != nil {
		return err
	}
	token, modified := parseRev(file.Rev)
	if entry := f.find(token); entry == nil || int64(entry.Modified) != modified || file.Unsure {
		return backends.ErrStale
	}
	return nil
}
