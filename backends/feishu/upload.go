package feishu

import (
	"context"
	"errors"
	"time"

	"github.com/wikisync/wikisync/backends"
	"github.com/wikisync/wikisync/backends/feishu/internal/feishuapi"
	"github.com/wikisync/wikisync/internal/base/bundlepath"
	"github.com/wikisync/wikisync/internal/base/fault"
	"github.com/wikisync/wikisync/internal/base/stream"
)

// upload is one Put on its way. It keeps no content, so a batch need not fit in memory.
type upload struct {
	path string
	// folder is a token, and name is spelled as Drive has it.
	folder, name string
	// old is what an overwrite replaces, and base its version; both are zero for a new file.
	old  backends.File
	base version
	// checked is the server second at which base was last seen under its name.
	checked int64

	// content describes the bytes sent, and id is Drive's name for them, if it gave one.
	content version
	id      string
	// sent is a server second no earlier than the upload.
	sent int64
}

func (up *upload) isNew() bool { return up.base.token == "" }

// version names what was written.
func (up *upload) version() version {
	if up.id == "" {
		return up.content
	}
	return version{token: up.content.token, id: up.id}
}

// send uploads exactly once, if it can tell.
func (w *writing) send(ctx context.Context, up *upload, data stream.Content) error {
	content := newMeasure(nil)
	if err := data.CopyTo(content); err != nil {
		return loadFailure{err}
	}
	up.content = content.version(up.base.token, w.api.Clock.Now()-1)
	// Overwrites are noted too: a tenant that cannot overwrite makes a twin instead.
	n := &intent{Folder: up.folder, Name: bundlepath.Normal(up.name), Type: feishuapi.TypeFile, Size: up.content.size, Hash: up.content.hash, Replace: up.base.token}
	if err := w.logIntent(n); err != nil {
		return err
	}
	answered := false
	write := func() (version, error) {
		token, id, err := w.api.Upload(ctx, feishuapi.Upload{Folder: up.folder, Name: up.name, Replace: up.base.token, Content: data})
		w.noteOutcome(n, token, err)
		answered = err == nil
		return version{token: token, id: id}, err
	}
	look := func() (version, error) {
		if up.isNew() {
			return w.findCreated(ctx, n)
		}
		return w.findOverwritten(ctx, up)
	}
	result, err := writeOnce(ctx, w.api, write, look)
	if feishuapi.IsLocal(err) {
		return loadFailure{errors.Unwrap(err)}
	} else if err != nil {
		return err
	}
	up.content.token, up.id, up.sent = result.token, result.id, w.lastChange
	// The last call of an upload in blocks is known to leave the version out at times.
	unversioned := answered && result.id == "" && data.Size <= feishuapi.MaxSingleUpload
	if !up.isNew() && (result.token != up.base.token || unversioned) {
		w.noOverwrite = fault.New(fault.Unsupported, "%s: this tenant cannot overwrite a file in place, so %s cannot be updated safely", w.url, up.path).
			WithHint("ask Feishu or Lark support to enable overwriting by file token; until then use --pull-only")
		w.noOverwrite.RetryAt = time.Now().Add(time.Hour)
		return w.noOverwrite
	}
	return nil
}

func (w *writing) noteOutcome(n *intent, token string, err error) {
	refused := feishuapi.IsLocal(err) || feishuapi.KindOf(err) != feishuapi.None && !feishuapi.MayHaveLanded(err)
	n.made, n.unclear = token, n.unclear || err != nil && !refused
	if err == nil {
		w.lastChange = w.api.Clock.Replied
	} else if !refused {
		w.lastChange = w.api.Clock.Now()
	}
}

// findCreated looks for the file that a create with no clear answer made.
func (w *writing) findCreated(ctx context.Context, n *intent) (version, error) {
	f, err := w.relist(ctx, n.Folder)
	if err != nil {
		return version{}, err
	}
	found := f.named(n.Name)
	for _, entry := range found {
		if ours, err := w.madeBy(ctx, entry, n); err != nil {
			return version{}, err
		} else if ours {
			n.made = entry.Token
			return version{token: n.made}, nil
		}
	}
	if len(found) > 0 {
		return version{}, backends.ErrStale
	}
	return version{}, nil
}

// findOverwritten looks for the revision that an overwrite with no clear answer made.
func (w *writing) findOverwritten(ctx context.Context, up *upload) (version, error) {
	revisions, err := w.revisions(ctx, up.content)
	if errors.Is(err, backends.ErrNoHistory) {
		if same, err := w.hasContent(ctx, up.content, ""); same || err != nil {
			return version{token: up.base.token}, err
		}
		return version{}, w.compare(ctx, up.folder, up.old) // another attempt only if the file is still untouched
	}
	for _, i := range up.content.candidates(revisions) {
		r := revisions[i]
		if r.Second() <= up.content.from || r.ID() == up.base.id {
			continue
		}
		if same, err := w.hasContent(ctx, up.content, r.ID()); same || err != nil {
			return version{token: up.base.token, id: r.ID()}, err
		}
	}
	return version{}, err
}
