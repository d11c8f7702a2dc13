package feishu

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"math"
	"slices"
	"time"

	"github.com/wikisync/wikisync/backends"
	"github.com/wikisync/wikisync/backends/feishu/internal/feishuapi"
	"github.com/wikisync/wikisync/internal/base/bundlepath"
	"github.com/wikisync/wikisync/internal/base/fault"
	"github.com/wikisync/wikisync/internal/base/stream"
)

// confirmAll gives each upload its Result. Once the second of the last one is
// over it learns the files' times, and then that ours is the content under them.
func (w *writing) confirmAll(ctx context.Context, landed []*upload) error {
	if err := w.api.Clock.WaitOut(ctx, w.lastChange); err != nil {
		return err
	}
	started := time.Now()
	relisted, err := w.resolveTwins(ctx)
	if err != nil {
		return err
	}
	created := slices.DeleteFunc(slices.Clone(landed), func(up *upload) bool { return !up.isNew() })
	bulk := len(created) > fewFiles
	var wanted []feishuapi.Entry
	for _, up := range landed {
		if relisted[up.folder] == nil || bulk && up.isNew() {
			wanted = append(wanted, feishuapi.Entry{Token: up.content.token, Type: feishuapi.TypeFile})
		}
	}
	metas, err := w.api.Describe(ctx, wanted)
	if err != nil {
		return err
	}
	var failure error
	for _, up := range landed {
		file, err := w.confirm(ctx, up, observe(up, relisted[up.folder], metas), w.api.Clock.At(started))
		switch {
		case err == nil:
			w.results = append(w.results, backends.Result{File: file})
		case isStale(err):
			delete(w.tree.Folders, up.folder)
			w.refuse(up.path, backends.ErrStale)
		case w.canContinueAfter(err):
			failure = err
		default:
			return err
		}
	}
	return failure
}

// observe describes an upload's file from its folder's new listing, if there is
// one, and its metadata. A file that lost to an older twin counts as Gone.
func observe(up *upload, f *folder, metas map[string]feishuapi.Meta) feishuapi.Meta {
	meta := metas[up.content.token]
	if f == nil {
		return meta
	}
	twins, entry := f.named(bundlepath.Normal(up.name)), f.find(up.content.token)
	switch {
	case len(twins) > 0 && twins[0].Token != up.content.token && up.isNew():
		meta.State = feishuapi.Gone
	case entry == nil && up.isNew():
		meta.State = feishuapi.Unclear // the listing may lag
	case entry == nil:
		meta.State = feishuapi.Gone
	default:
		meta.State, meta.Name, meta.Modified = feishuapi.None, entry.Name, entry.Modified
	}
	return meta
}

// confirm describes what an upload wrote. seen dates from the server second given.
func (w *writing) confirm(ctx context.Context, up *upload, seen feishuapi.Meta, second int64) (backends.File, error) {
	if seen.State == feishuapi.Gone {
		return backends.File{}, backends.ErrStale
	}
	// Only the maker has touched a new file whose last editor is its owner, and
	// no other wikisync, which would first have waited out the file's second.
	ours := up.isNew() && seen.Owner != "" && seen.Editor == seen.Owner && int64(seen.Modified) <= up.sent
	if !ours {
		var err error
		if ours, err = w.isLatest(ctx, up); err != nil {
			return backends.File{}, err
		}
	}
	token := up.content.token
	file := backends.File{Path: up.path, Rev: revOf(token, int64(seen.Modified)), Version: up.version().String(), Unsure: int64(seen.Modified) >= second}
	if !ours || seen.State != feishuapi.None || seen.Name != up.name {
		file.Rev, file.Unsure = outdatedRev(token), true
		delete(w.tree.Folders, up.folder)
	} else if f := w.tree.Folders[up.folder]; f != nil && f.find(token) != nil {
		f.find(token).Modified = seen.Modified
	}
	return file, nil
}

// isLatest reports whether nobody has written since us. It keeps an overwrite's
// history for the History call that follows.
func (w *writing) isLatest(ctx context.Context, up *upload) (ours bool, err error) {
	history, own := w.awaitUploadInHistory(ctx, up)
	if !up.isNew() {
		defer func() { w.histories[up.version().String()] = history }()
	}
	switch {
	case errors.Is(history.err, backends.ErrNoHistory):
		up.id = "" // an id is of no use to a later comparison
		same, err := w.hasContent(ctx, up.content, "")
		if pathError("", err) != nil {
			return false, nil
		}
		return same, err
	case lacksHistory(history.err):
		return false, nil // the upload has landed, and History will say that its audit must wait
	case history.err != nil:
		return false, history.err
	case own < 0:
		// A history that lacks our revision may lack one that we replaced.
		history.err = fault.New(fault.Unreachable, "the history of %s does not show the upload yet", up.path).WithHint("sync again in a moment")
		return false, nil
	}
	up.id = history.revisions[own].ID()
	if name := undoneRename(up, history.revisions[:own]); name != "" {
		return false, cmp.Or(w.undoOverwrite(ctx, up, history.revisions, own, name), backends.ErrStale)
	}
	return own == latest(history.revisions), nil
}

// awaitUploadInHistory fetches the history until it shows the upload, and returns its index or -1.
func (w *writing) awaitUploadInHistory(ctx context.Context, up *upload) (history fetchedHistory, own int) {
	after := up.base
	after.token = up.content.token
	for attempt := 1; ; attempt++ {
		if history, own = w.fetchHistory(ctx, after), -1; history.err == nil {
			own, history.err = w.indexOf(ctx, up, history.revisions)
		}
		if own >= 0 || history.err != nil && !errors.Is(history.err, errHistoryRefused) || attempt == feishuapi.Attempts {
			return history, own
		}
		if history.err = w.api.Backoff(ctx, attempt); history.err != nil {
			return history, -1
		}
	}
}

func (w *writing) indexOf(ctx context.Context, up *upload, revisions []feishuapi.Revision) (int, error) {
	switch {
	case up.id != "":
		return up.version().start(revisions), nil
	case up.isNew():
		return slices.IndexFunc(revisions, feishuapi.Revision.IsContent), nil
	}
	for _, i := range slices.Backward(up.content.candidates(revisions)) {
		if same, err := w.hasContent(ctx, up.content, revisions[i].ID()); same || err != nil {
			return i, err
		}
	}
	return -1, nil
}

// undoneRename returns the name that somebody gave the file between our check
// and our upload, which set it back.
func undoneRename(up *upload, before []feishuapi.Revision) string {
	i := feishuapi.LastIndex(before, feishuapi.Revision.IsRename)
	if i < 0 || before[i].Second() < up.checked-1 || before[i].Name == up.name {
		return ""
	}
	return before[i].Name
}

// undoOverwrite restores the name, and the content too unless it has been edited since.
func (w *writing) undoOverwrite(ctx context.Context, up *upload, revisions []feishuapi.Revision, own int, name string) error {
	token, previous := up.content.token, latest(revisions[:own])
	var err error
	if own != latest(revisions) || previous < 0 {
		err = w.api.Rename(ctx, feishuapi.Entry{Token: token, Type: feishuapi.TypeFile}, name)
	} else {
		var data []byte
		if data, err = w.api.Download(ctx, token, revisions[previous].ID(), math.MaxInt32); err == nil {
			_, _, err = w.api.Upload(ctx, feishuapi.Upload{Folder: up.folder, Name: name, Replace: token, Content: stream.Bytes(data)})
		}
	}
	if err != nil {
		return fmt.Errorf("%s was renamed to %q during an upload, and cannot be put back: %w", up.path, name, err)
	}
	return nil
}
