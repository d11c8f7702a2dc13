package feishuapi

import (
	"bytes"
	"compress/gzip"
	"context"
	"crypto/rand"
	"errors"
	"io"
	"net/http"
	"strconv"
	"strings"
	"time"

	"github.com/wikisync/wikisync/internal/base/fleet"
	"github.com/wikisync/wikisync/internal/base/wait"
)

const (
	// maxEnvelope bounds every reply that is not a file.
	maxEnvelope = 8 << 20
	// progressBytes of a reply start the timeout afresh.
	progressBytes = 32 << 10
)

var (
	errReplyCaptured = errors.New("the reply was taken from the SDK")
	errOversize      = errors.New("the reply is too large")
	errTimeout       = errors.New("no answer in time")
)

// exchange is one request and its reply. The SDK builds and signs the request,
// but never sees the reply: it would take errors for files and for success,
// hold any size in memory, and retry an upload with a spent reader.
type exchange struct {
	transport http.RoundTripper
	timeout   time.Duration
	// file is set for a download.
	file *download
	// upload is what the request's standIn stands for.
	upload []byte

	status int
	header http.Header
	body   []byte
	// length is the body's, if the reply states it.
	length int64
	err    error
}

// Do implements the SDK's HttpClient.
func (x *exchange) Do(req *http.Request) (*http.Response, error) {
	ctx, cancel := context.WithCancelCause(req.Context())
	defer cancel(nil)
	timer := time.AfterFunc(x.timeout, func() { cancel(errTimeout) })
	defer timer.Stop()
	if req = req.WithContext(ctx); x.upload != nil {
		fillIn(req, x.upload)
	}
	if req.ContentLength > 0 {
		req.Body = &sentBody{ReadCloser: req.Body, ctx: ctx, sent: func(total int64) { timer.Reset(wait.Sent(ctx, total, x.timeout)) }}
	}
	x.err = x.fetch(req, func() {
		timer.Reset(x.timeout)
		wait.Moved(ctx)
	})
	if x.err != nil && ctx.Err() != nil {
		x.err = context.Cause(ctx)
	}
	return nil, errReplyCaptured
}

// sentBody is a request's body, which says how much of it has been taken for sending.
type sentBody struct {
	io.ReadCloser
	ctx   context.Context
	total int64
	sent  func(total int64)
}

func (u *sentBody) Read(p []byte) (int, error) {
	// The server acts only on a whole body, so this is the last moment at which a node that was frozen can stop.
	if err := fleet.Check(u.ctx); err != nil {
		return 0, err
	}
	n, err := u.ReadCloser.Read(p)
	u.total += int64(n)
	u.sent(u.total)
	return n, err
}

func (x *exchange) fetch(req *http.Request, progress func()) error {
	client := http.Client{Transport: x.transport}
	if req.Method != http.MethodGet {
		// Following would turn a write into a GET, or repeat it.
		client.CheckRedirect = func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse }
	}
	resp, err := client.Do(req)
	if err != nil {
		return errors.Unwrap(err) // without the URL, which may be a signed one
	}
	defer resp.Body.Close()
	x.status, x.header = resp.StatusCode, resp.Header
	limit, tooLarge := int64(maxEnvelope), errOversize
	if x.isFile() {
		limit, tooLarge = x.file.limit, ErrTooLarge
	}
	source := io.Reader(resp.Body)
	if x.length = resp.ContentLength; !isPlain(resp.Header) {
		if source, err = gzip.NewReader(source); err != nil {
			return err
		}
		x.length = noLength
	}
	var envelope bytes.Buffer
	to := io.Writer(&envelope)
	if x.isFile() {
		if to, err = x.file, x.file.start(); err != nil {
			return err
		}
	}
	piece := make([]byte, 8<<10)
	for total := int64(0); x.length <= limit && total <= limit; progress() {
		n, err := io.CopyBuffer(to, io.LimitReader(source, progressBytes), piece)
		if total += n; err != nil || n == 0 {
			x.body = envelope.Bytes()
			return err
		}
	}
	return tooLarge
}

// standIn takes the place of a file's bytes while the SDK builds a request, since that would copy them several times.
var standIn = []byte(rand.Text())

// fillIn puts the file into its request.
func fillIn(req *http.Request, file []byte) {
	form, _ := io.ReadAll(req.Body) // it is in memory
	before, after, _ := bytes.Cut(form, standIn)
	req.ContentLength = int64(len(before) + len(file) + len(after))
	req.GetBody = func() (io.ReadCloser, error) {
		return io.NopCloser(io.MultiReader(bytes.NewReader(before), bytes.NewReader(file), bytes.NewReader(after))), nil
	}
	req.Body, _ = req.GetBody()
}

func isPlain(header http.Header) bool {
	encoding := header.Get("Content-Encoding")
	return encoding == "" || strings.EqualFold(encoding, "identity")
}

// deliver hands over the file, or for a part its length, and reports whether the reply held that.
func (x *exchange) deliver() bool {
	if x.file != nil && x.file.part && isPlain(x.header) {
		_, total, _ := strings.Cut(x.header.Get("Content-Range"), "/")
		if length, err := strconv.ParseUint(total, 10, 63); err == nil {
			x.file.length = int64(length)
			return true
		}
	}
	if x.isFile() && !x.file.part {
		x.file.length = x.length
	}
	return x.isFile()
}

// isFile tells content from an error that came with HTTP 200. The body cannot:
// a real file may look just like an error.
func (x *exchange) isFile() bool {
	if x.file == nil || x.status != http.StatusOK {
		return false
	}
	kind := x.header.Get("Content-Type")
	return x.header.Get("Content-Disposition") != "" || x.file.image && (strings.HasPrefix(kind, "image/") || kind == "application/octet-stream")
}
