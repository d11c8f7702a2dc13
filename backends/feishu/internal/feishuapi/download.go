package feishuapi

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"slices"

	larkcore "github.com/larksuite/oapi-sdk-go/v3/core"
	larkdrive "github.com/larksuite/oapi-sdk-go/v3/service/drive/v1"

	"github.com/wikisync/wikisync/internal/base/stream"
)

// noLength stands for a length that nobody has stated.
const noLength = -1

// download receives a file of at most limit bytes.
type download struct {
	limit int64
	// part asks for the first byte alone, for the sake of the length that comes with it.
	part bool
	// image: no error comes under an image's content type, so that marks the file too.
	image bool
	// to takes the bytes, unless it is nil.
	to stream.Sink

	received int64
	// length is that of the whole file, as the reply's headers give it.
	length int64
}

// localError is a failure to keep or to get a file's bytes on this machine, which no other attempt would mend.
type localError struct{ error }

func (e localError) Unwrap() error { return e.error }

// IsLocal reports whether err is that of a download's Sink or an upload's Content. Nothing of such an upload has landed.
func IsLocal(err error) bool { return errors.As(err, new(localError)) }

func local(err error) error {
	if err == nil {
		return nil
	}
	return localError{err}
}

func (d *download) start() error {
	if d.received = 0; d.to == nil {
		return nil
	}
	return local(d.to.Start())
}

func (d *download) Write(p []byte) (int, error) {
	if d.received += int64(len(p)); d.to == nil {
		return len(p), nil
	}
	n, err := d.to.Write(p)
	return n, local(err)
}

func (d *download) options() []larkcore.RequestOptionFunc {
	// Only an uncompressed reply's Content-Length is the file's.
	header := http.Header{"Accept-Encoding": {"identity"}}
	if d.part {
		header.Set("Range", "bytes=0-0")
	}
	return []larkcore.RequestOptionFunc{larkcore.WithFileDownload(), larkcore.WithHeaders(header)}
}

// Download returns one version of a file, or the latest if version is empty.
func (c *Client) Download(ctx context.Context, token, version string, limit int64) ([]byte, error) {
	var file stream.Buffer
	if err := c.DownloadTo(ctx, token, version, limit, &file); err != nil {
		return nil, err
	}
	return file.Bytes(), nil
}

// DownloadTo is Download for a file of any size. What it writes counts only if it returns nil.
func (c *Client) DownloadTo(ctx context.Context, file, version string, limit int64, to stream.Sink) error {
	req := larkdrive.NewDownloadFileReqBuilder().FileToken(file)
	if version != "" {
		req.Version(version)
	}
	request := func(into *download) operation {
		return operation{what: "download a file", scope: downloadScope, transfer: true, file: into,
			send: typed(c.drive.File.Download, req.Build(), into.options()...)}
	}
	err := c.downloadWhole(ctx, limit, to, request, func(got download) (int64, error) { return c.lengthOf(ctx, file, version, request, got) })
	if IsMissing(err) {
		return c.whyMissing(ctx, request(&download{}), file, version, err)
	}
	return err
}

// downloadWhole accepts only bytes of the length that lengthOf proves: a reply
// that a proxy cut short can end as cleanly as a whole one.
func (c *Client) downloadWhole(ctx context.Context, limit int64, to stream.Sink, request func(into *download) operation, lengthOf func(got download) (int64, error)) error {
	for attempt := 1; ; attempt++ {
		got := download{limit: max(limit, 0), to: to}
		op := request(&got)
		if _, err := call[struct{}](ctx, c, op); err != nil {
			return err
		}
		length, err := lengthOf(got)
		switch {
		case err != nil:
			return err
		case length == got.received:
			return nil
		case attempt < Attempts:
		case length == noLength:
			return c.explain(op, &failure{kind: Unclear, words: fmt.Sprintf("%d bytes came, and nothing shows that they are the whole file", got.received)})
		default:
			return c.explain(op, &failure{kind: Unclear, words: fmt.Sprintf("%d bytes came of a file of %d", got.received, length)})
		}
		if err := c.Backoff(ctx, attempt); err != nil {
			return err
		}
	}
}

// statedLength returns the length in a reply's headers, or else in those of a request for
// the first byte. A length of 0 does not count: a gateway's empty reply has it too.
func (c *Client) statedLength(ctx context.Context, request func(into *download) operation, got download) (int64, error) {
	if got.length > 0 {
		return got.length, nil
	}
	first := download{limit: 1, part: true, length: noLength}
	if _, err := call[struct{}](ctx, c, request(&first)); err != nil && !errors.Is(err, ErrTooLarge) && !IsRefusal(err) && KindOf(err) != Unclear {
		return noLength, err
	}
	return first.length, nil
}

// lengthOf returns a file's length from the cheapest source that has it.
func (c *Client) lengthOf(ctx context.Context, file, version string, request func(into *download) operation, got download) (int64, error) {
	if known := c.lengths[versionKey{file, version}]; known > 0 {
		return known, nil
	}
	if length, err := c.statedLength(ctx, request, got); err != nil || length != noLength {
		return length, err
	}
	wanted := func(r Revision) bool { return r.IsContent() && (version == "" || r.ID() == version) }
	revisions, err := c.History(ctx, file, wanted)
	if err != nil && !IsRefusal(err) {
		return noLength, err
	}
	if i := LastIndex(revisions, wanted); i >= 0 && revisions[i].Size.Stated {
		return revisions[i].Size.Bytes, nil
	}
	return noLength, nil
}

// whyMissing finds out what a 404 means. Drive sends it with no code, and so may a proxy.
func (c *Client) whyMissing(ctx context.Context, op operation, file, version string, missing error) error {
	metas, err := c.Describe(ctx, []Entry{{Token: file, Type: TypeFile}})
	if err != nil {
		return err
	}
	if state := metas[file].State; state == Gone || state == Denied {
		return c.explain(op, &failure{kind: state, words: "the file is gone, or no longer shared"})
	}
	if version != "" {
		revisions, err := c.History(ctx, file, func(r Revision) bool { return r.IsContent() && r.ID() == version })
		if err != nil && !IsRefusal(err) {
			return err
		}
		kept := func(r Revision) bool { return r.IsContent() && r.ID() == version && !r.Deleted }
		if len(revisions) > 0 && !slices.ContainsFunc(revisions, kept) {
			return c.explain(op, &failure{kind: Gone, words: "that version is no longer kept"})
		}
	}
	return c.explain(op, &failure{kind: Unclear, words: failureOf(missing).words + ", though the file is there"})
}
