package feishuauth

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"io"
	"math/rand/v2"
	"net/http"
	"net/url"
	"strings"
	"time"
	"unicode"

	"github.com/wikisync/wikisync/internal/fault"
)

const (
	userTokenPath = "/open-apis/authen/v2/oauth/token"
	formType      = "application/x-www-form-urlencoded"
	maxReply      = 1 << 20
	attempts      = 3
)

// reply holds the fields of every token endpoint; their answers are flat.
type reply struct {
	Code        int    `json:"code"`
	Msg         string `json:"msg"`
	Description string `json:"error_description"`
	// Error is a string from the OAuth endpoints and an object from the gateway.
	Error json.RawMessage `json:"error"`

	TenantToken string `json:"tenant_access_token"`
	Expire      int    `json:"expire"`

	AccessToken  string `json:"access_token"`
	RefreshToken string `json:"refresh_token"`
	ExpiresIn    int    `json:"expires_in"`

	DeviceCode  string `json:"device_code"`
	UserCode    string `json:"user_code"`
	URI         string `json:"verification_uri"`
	CompleteURI string `json:"verification_uri_complete"`
	Interval    int    `json:"interval"`
}

func (r reply) oauthError() string {
	var name string
	if json.Unmarshal(r.Error, &name) != nil {
		return ""
	}
	return name
}

// refusal explains a reply that holds no token.
func (r reply) refusal(what string, secrets ...string) *fault.Error {
	words := Quote(cmp.Or(r.Description, r.Msg, r.oauthError(), "no reason given"), secrets...)
	return fault.New(fault.Auth, "%s: %s (code %d)", what, words, r.Code)
}

// Quote makes a server's words fit for a message: short, on one line, and free
// of the given secrets, which a server or a proxy may echo.
func Quote(words string, secrets ...string) string {
	for _, secret := range secrets {
		if secret != "" {
			words = strings.ReplaceAll(words, secret, "[hidden]")
		}
	}
	return fmt.Sprintf("%.400s", strings.Map(func(r rune) rune {
		if unicode.IsControl(r) {
			return ' '
		}
		return r
	}, words))
}

// request is a POST to a token endpoint.
type request struct {
	url, contentType, body string
	basicAuth              bool
}

func (a App) userTokenRequest(grant, field, value string) request {
	form := url.Values{"grant_type": {grant}, "client_id": {a.ID}, "client_secret": {a.Secret}, field: {value}}
	return request{url: a.API + userTokenPath, contentType: formType, body: form.Encode()}
}

// post tries again while the service is out of reach. A refusal is a reply.
func (a App) post(ctx context.Context, req request) (reply, error) {
	for attempt := 1; ; attempt++ {
		answer, err := a.postOnce(ctx, req)
		if err == nil {
			return answer, nil
		}
		if attempt == attempts || fault.Is(err, fault.Timeout) && ctx.Err() == nil {
			return reply{}, fault.New(fault.Unreachable, "cannot get a token from %s: %w", a.Brand, err).
				WithHint("check the network and run the command again")
		}
		pause := time.Duration(attempt) * 100 * time.Millisecond
		if err := Sleep(ctx, pause+rand.N(pause)); err != nil {
			return reply{}, err
		}
	}
}

func (a App) postOnce(ctx context.Context, req request) (answer reply, err error) {
	ctx, cancel := context.WithTimeout(ctx, a.Timeout)
	defer cancel()
	post, err := http.NewRequestWithContext(ctx, http.MethodPost, req.url, strings.NewReader(req.body))
	if err != nil {
		return reply{}, err
	}
	post.Close = true
	post.Header.Set("Content-Type", req.contentType)
	if req.basicAuth {
		post.SetBasicAuth(a.ID, a.Secret)
	}
	// The bare transport follows no redirect, which would carry the secret elsewhere.
	resp, err := http.DefaultTransport.RoundTrip(post)
	if err != nil {
		return reply{}, err
	}
	defer resp.Body.Close()
	busy := resp.StatusCode >= http.StatusInternalServerError || resp.StatusCode == http.StatusTooManyRequests
	if busy || json.NewDecoder(io.LimitReader(resp.Body, maxReply)).Decode(&answer) != nil {
		return reply{}, fmt.Errorf("no usable answer (HTTP %d)", resp.StatusCode)
	}
	return answer, nil
}

// Sleep waits for d, or until ctx ends.
func Sleep(ctx context.Context, d time.Duration) error {
	if d <= 0 {
		return ctx.Err()
	}
	select {
	case <-time.After(d):
		return nil
	case <-ctx.Done():
		return ctx.Err()
	}
}

func seconds(n int) time.Duration { return time.Duration(n) * time.Second }
