package feishuapi

import (
	"bytes"
	"context"
	"errors"
	"io"
	"net/http"
	"time"
)

const (
	// maxEnvelope bounds every reply that is not a file.
	maxEnvelope = 8 << 20
	// slowestLink, in bytes a second, earns a large transfer more time.
	slowestLink = 32 << 10
)

var (
	errTaken   = errors.New("the reply was taken from the SDK")
	errTimeout = errors.New("no answer in time")
)

// exchange is one request and its reply. The SDK builds and signs the request,
// but never sees the reply: it would take errors for files and for success,
// hold any size in memory, and retry an upload with a spent reader.
type exchange struct {
	transport http.RoundTripper
	timeout   time.Duration
	// fileLimit is the size of the largest file wanted.
	fileLimit int64

	status int
	header http.Header
	body   []byte
	err    error
}

// Do implements the SDK's HttpClient.
func (x *exchange) Do(req *http.Request) (*http.Response, error) {
	ctx, cancel := context.WithCancelCause(req.Context())
	defer cancel(nil)
	deadline := time.Now().Add(x.timeout + allowance(req.ContentLength))
	timer := time.AfterFunc(time.Until(deadline), func() { cancel(errTimeout) })
	defer timer.Stop()

	x.err = x.fetch(req.WithContext(ctx), func(received int64) {
		timer.Reset(time.Until(deadline) + allowance(received))
	})
	if x.err != nil && ctx.Err() != nil {
		x.err = context.Cause(ctx)
	}
	return nil, errTaken
}

func allowance(size int64) time.Duration { return time.Duration(size/slowestLink) * time.Second }

func (x *exchange) fetch(req *http.Request, progress func(received int64)) error {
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
	limit, tooLarge := int64(maxEnvelope), errors.New("the reply is too large")
	if x.isFile() {
		limit, tooLarge = x.fileLimit, ErrTooLarge
	}
	var body bytes.Buffer
	for resp.ContentLength <= limit && int64(body.Len()) <= limit {
		n, err := body.ReadFrom(io.LimitReader(resp.Body, slowestLink))
		if err != nil || n == 0 {
			x.body = body.Bytes()
			return err
		}
		progress(int64(body.Len()))
	}
	return tooLarge
}

// isFile tells content from an error that came with HTTP 200. The body cannot:
// a real file may look just like an error.
func (x *exchange) isFile() bool {
	return x.fileLimit >= 0 && x.status == http.StatusOK && x.header.Get("Content-Disposition") != ""
}

// silence keeps the SDK from logging to stdout.
type silence struct{}

func (silence) Debug(context.Context, ...any) {}
func (silence) Info(context.Context, ...any)  {}
func (silence) Warn(context.Context, ...any)  {}
func (silence) Error(context.Context, ...any) {}
