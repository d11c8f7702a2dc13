// Package feishuapi makes Drive and Wiki calls that can be trusted: one at a time and
// within the app's rate, tried again where that is safe, and never reporting a
// failure as success.
package feishuapi

import (
	"cmp"
	"context"
	"errors"
	"log/slog"
	"math/rand/v2"
	"net/http"
	"os"
	"strconv"
	"strings"
	"sync/atomic"
	"time"

	larkcore "github.com/larksuite/oapi-sdk-go/v3/core"
	larkdocx "github.com/larksuite/oapi-sdk-go/v3/service/docx/v1"
	larkdrive "github.com/larksuite/oapi-sdk-go/v3/service/drive/v1"
	larkwiki "github.com/larksuite/oapi-sdk-go/v3/service/wiki/v2"

	"github.com/wikisync/wikisync/backends/feishu/internal/feishuauth"
	"github.com/wikisync/wikisync/internal/base/fault"
	"github.com/wikisync/wikisync/internal/base/fleet"
	"github.com/wikisync/wikisync/internal/base/wait"
)

const (
	defaultRate = 5
	// Attempts is how often a call with an unclear outcome is made.
	Attempts = 4
	// busyAttempts is how often a call is made that the server turns away for now.
	busyAttempts = 10
	// maxPause is the longest wait that a call sits through.
	maxPause = time.Minute
)

// Client calls Feishu for one remote, from one goroutine at a time.
type Client struct {
	Clock Clock

	app feishuauth.App
	// tokens are those of the chosen identity, and appTokens the app's own.
	tokens, appTokens *feishuauth.Source
	limiter           *limiter
	pace              *pace
	rate              int
	budget            int
	log               *slog.Logger
	calls             atomic.Int64
	// The services build requests with sdk, whose HttpClient is set anew for each.
	sdk   *larkcore.Config
	drive *larkdrive.V1
	wiki  *larkwiki.V2
	docx  *larkdocx.V1
	// lengths holds what the last history said.
	lengths map[versionKey]int64
}

// New uses no network. budget is the app's allowance of idle calls a day.
func New(app feishuauth.App, identity string, budget int, log *slog.Logger) (*Client, error) {
	setting := cmp.Or(strings.TrimSpace(os.Getenv("WIKISYNC_FEISHU_RATE")), strconv.Itoa(defaultRate))
	rate, err := strconv.Atoi(setting)
	if err != nil || rate < 1 {
		return nil, fault.New(fault.Usage, "WIKISYNC_FEISHU_RATE is %q", setting).WithHint("unset it, or give a whole number of calls a second, 1 or more")
	}
	tokens, err := feishuauth.NewSource(app, identity)
	if err != nil {
		return nil, err
	}
	c := &Client{app: app, tokens: tokens, appTokens: tokens.OfApp(), limiter: limiterOf(app.API, tokens.AppID()), rate: rate, budget: budget, log: log}
	c.pace = c.limiter.pace
	silent := larkcore.NewDefaultLogger(larkcore.LogLevelError + 1) // or the SDK logs to stdout
	c.sdk = &larkcore.Config{BaseUrl: app.API, AppType: larkcore.AppTypeSelfBuilt, Logger: silent, Serializable: &larkcore.DefaultSerialization{}}
	c.drive, c.wiki, c.docx = larkdrive.New(c.sdk), larkwiki.New(c.sdk), larkdocx.New(c.sdk)
	c.limiter.join(c, budget)
	return c, nil
}

// Close gives up this client's share of the budget.
func (c *Client) Close() { c.limiter.leave(c) }

// UsePrivateSchedule keeps this client out of the schedule that processes share on disk.
func (c *Client) UsePrivateSchedule() { c.pace = &pace{} }

// Calls counts the requests made, failed ones too.
func (c *Client) Calls() int { return int(c.calls.Load()) }

// Rate is the limit in calls a second.
func (c *Client) Rate() int { return c.rate }

// MovesPerMinute is the limit on putting entries in other folders.
func (c *Client) MovesPerMinute() int { return movesPerRate * c.rate }

// DailyShare is this client's part of the app's budget, in calls a day.
func (c *Client) DailyShare() float64 { return c.limiter.share(c.budget) }

// operation describes one call.
type operation struct {
	what, scope string
	// folder is the token of the folder that the call names, if any. Drive takes an empty one for the caller's whole space.
	folder *string
	// once: repeating the call after an unclear outcome could do it twice.
	once bool
	// asApp: the call is the app's even under a login, which therefore needs no scope for it.
	asApp bool
	// transfer: the call is under Drive's limit of 5 a second and 10,000 a day. A move has another besides.
	transfer, move bool
	// wiki: the call is about a wiki, and so are its hints.
	wiki bool
	// limit is that of the call's own route, if it is lower than the app's.
	limit routeLimit
	// file is set for a download.
	file *download
	// upload is the file of a request that send builds with standIn.
	upload []byte
	send   sender
}

func (c *Client) tokensFor(op operation) *feishuauth.Source {
	if op.asApp && c.tokens.IsUser() {
		return c.appTokens
	}
	return c.tokens
}

// quote keeps both tokens out of a server's words.
func (c *Client) quote(words string) string { return c.tokens.Quote(words, c.appTokens) }

// sender makes one attempt at a request.
type sender func(ctx context.Context, token larkcore.RequestOptionFunc) error

// typed sends req through a method of the SDK. The request must hold no reader, which an attempt would use up.
func typed[Req, Resp any](method func(context.Context, Req, ...larkcore.RequestOptionFunc) (Resp, error), req Req, options ...larkcore.RequestOptionFunc) sender {
	return func(ctx context.Context, token larkcore.RequestOptionFunc) error {
		_, err := method(ctx, req, append(options, token)...)
		return err
	}
}

// untyped sends a request for which the SDK has no method.
func (c *Client) untyped(req larkcore.ApiReq) sender {
	req.SupportedAccessTokenTypes = []larkcore.AccessTokenType{larkcore.AccessTokenTypeTenant, larkcore.AccessTokenTypeUser}
	return func(ctx context.Context, token larkcore.RequestOptionFunc) error {
		_, err := larkcore.Request(ctx, &req, c.sdk, token)
		return err
	}
}

// call carries out op and returns the data of its reply.
func call[T any](ctx context.Context, c *Client, op operation) (T, error) {
	if op.folder != nil && *op.folder == "" {
		return *new(T), fault.New(fault.Usage, "the folder token is empty").WithHint("give the remote as feishu:FOLDER_TOKEN")
	}
	tries := map[Kind]int{}
	for {
		var data T
		f, err := c.attempt(ctx, op, &data, tries[busy]+1 >= busyAttempts)
		if f == nil {
			return data, err
		}
		tries[f.kind]++
		if tries[f.kind] >= op.maxAttempts(f) {
			return *new(T), c.explain(op, f)
		}
		switch {
		case f.kind == badToken:
			c.tokensFor(op).Reject()
		case op.transfer && (f.kind == busy || f.kind == throttled):
			c.pace.holdOff(max(f.reset, c.pause(tries[f.kind])))
		default:
			if err := c.Backoff(ctx, tries[f.kind]); err != nil {
				return *new(T), err
			}
		}
	}
}

// maxAttempts is how many attempts may end in this failure.
func (op operation) maxAttempts(f *failure) int {
	switch {
	case f.kind == busy || f.kind == throttled:
		return busyAttempts
	case f.kind == badToken || f.kind == garbled:
		return 3
	case op.once || f.timedOut || op.wiki && f.oversize || f.code == codeWikiInternal || f.kind != Unclear && f.kind != Silent:
		return 1
	}
	return Attempts
}

// Backoff waits, with jitter, before the attempt that follows the nth.
func (c *Client) Backoff(ctx context.Context, n int) error {
	return wait.For(ctx, c.pause(n))
}

func (c *Client) pause(n int) time.Duration {
	pause := max(time.Second/time.Duration(c.rate), 10*time.Millisecond) << min(n-1, 5)
	return pause/2 + rand.N(pause)
}

// attempt makes one request. It returns a failure that may be retried, or an error that is final.
func (c *Client) attempt(ctx context.Context, op operation, data any, lastChance bool) (f *failure, err error) {
	if op.transfer { // outside the limiter, so that listings go on meanwhile
		if err := wait.For(ctx, c.pace.wait(c.rate, op.move)); err != nil {
			return nil, err
		}
	}
	token, err := c.tokensFor(op).Token(ctx)
	if err != nil {
		return nil, err
	}
	signed := larkcore.WithTenantAccessToken(token)
	if c.tokensFor(op).IsUser() {
		signed = larkcore.WithUserAccessToken(token)
	}
	waitErr := c.limiter.pass(ctx, c.rate, op, func() {
		switch f, err = c.send(ctx, op, signed, data); {
		case f == nil && err == nil && op.transfer:
			c.pace.count(1)
		case f == nil:
		case f.kind == monthlyQuota || (f.kind == busy || f.kind == throttled) && f.reset > maxPause:
			c.limiter.quota = quotaStop(c.app.Brand, f, time.Now())
			f, err = nil, c.limiter.quota
		case f.kind == busy && op.transfer && lastChance && c.pace.count(0)*max(fleet.Nodes(ctx), 1) >= dailyTransfers:
			// The daily limit has the code of mere contention, so only our own count proves it.
			c.limiter.dailyQuota = quotaStop(c.app.Brand, f, time.Now())
			f, err = nil, c.limiter.dailyQuota
		case f.kind == throttled && !op.transfer:
			c.limiter.paused = time.Now().Add(f.reset)
		}
	})
	return f, cmp.Or(waitErr, err)
}

func (c *Client) send(ctx context.Context, op operation, signed larkcore.RequestOptionFunc, data any) (*failure, error) {
	if err := fleet.Check(ctx); err != nil {
		return nil, err
	}
	x := &exchange{transport: c.limiter.transport, timeout: c.app.Timeout, file: op.file, upload: op.upload}
	c.sdk.AppId, c.sdk.HttpClient = c.tokens.AppID(), x
	started := time.Now()
	if err := op.send(ctx, signed); !errors.Is(err, errReplyCaptured) {
		return nil, fault.New(fault.Other, "cannot build the request to %s: %w", op.what, err)
	}
	c.calls.Add(1)
	if date, err := http.ParseTime(x.header.Get("Date")); err == nil {
		c.Clock.observe(date, started)
	}
	if x.err != nil && (ctx.Err() != nil || errors.Is(x.err, ErrTooLarge) || IsLocal(x.err)) {
		return nil, cmp.Or(ctx.Err(), x.err)
	}
	f := c.decodeReply(x, data)
	outcome := "ok"
	if f != nil {
		outcome = f.words
	}
	c.log.DebugContext(ctx, "drive call", "to", op.what, "outcome", outcome, "took", time.Since(started),
		"log_id", c.tokens.Quote(x.header.Get("X-Tt-Logid")))
	return f, nil
}
