package feishuapi

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"strconv"
	"strings"
	"time"

	"github.com/wikisync/wikisync/internal/fault"
)

// ErrTooLarge means that a download is over the caller's limit.
var ErrTooLarge = errors.New("the file is over the size limit")

// Kind sorts failures by what a caller can do about them.
type Kind int

// The kinds of failure. With all but Unclear and Silent the call had no effect.
const (
	None     Kind = iota // not a failure of a Drive call
	Unclear              // a server error, or an answer that makes no sense
	Silent               // no answer
	Gone                 // the file or folder does not exist
	Denied               // no right on this file or folder
	Scope                // the app or the login lacks a scope
	BadName              // the name is refused
	TooLarge             // over the edition's size cap
	Crowded              // a limit on children, depth or nodes
	Invalid              // any other refusal of this request

	storageFull
	garbled
	busy
	throttled
	monthlyQuota
	badToken
	badApp
)

// failure is the Cause of the *fault.Error that a failed call returns.
type failure struct {
	kind  Kind
	code  int
	words string
	// reset is how long the gateway asks us to wait.
	reset    time.Duration
	timedOut bool
}

func (f *failure) Error() string { return f.words }

// KindOf says how a call failed.
func KindOf(err error) Kind {
	if f, ok := errors.AsType[*failure](err); ok {
		return f.kind
	}
	return None
}

// MayHaveLanded reports whether a failed write may have taken effect.
func MayHaveLanded(err error) bool { return KindOf(err) == Unclear || KindOf(err) == Silent }

func kindOfReply(status, code int) Kind {
	switch code {
	case 99991403:
		return monthlyQuota
	case 99991400:
		return throttled
	case 1061045:
		return busy
	case 99991661, 99991663, 99991664, 99991665, 99991668, 99991671, 99991677, 1061005:
		return badToken
	case 99991672, 99991676, 99991679, 1061073:
		return Scope
	case 99991662, 99991673, 99991401, 10014:
		return badApp
	case 1061003, 1061007, 1065200, 1061041, 1061044, 981003:
		return Gone
	case 1061004, 1062501, 1062502, 1062524, 1062535, 981004:
		return Denied
	case 1061008, 1061109:
		return BadName
	case 1061043:
		return TooLarge
	case 1062505, 1062506, 1062507:
		return Crowded
	case 1061061, 1061101:
		return storageFull
	case 1062008, 1062009:
		return garbled
	case 1061001, 1061022, 1064230:
		return Unclear
	}
	switch {
	case status == http.StatusTooManyRequests:
		return throttled
	case status == http.StatusUnauthorized:
		return badToken
	case status == http.StatusForbidden:
		return Denied
	case status == http.StatusNotFound:
		return Invalid // without Drive's code it may be a proxy's, and proves nothing gone
	case status/100 == 4 && code != 0:
		return Invalid
	}
	return Unclear
}

// judge decodes a successful reply into out, or says what went wrong.
func (c *Client) judge(x *exchange, out any) *failure {
	if x.err != nil {
		return &failure{kind: Silent, words: c.tokens.Quote(x.err.Error()), timedOut: errors.Is(x.err, errTimeout)}
	}
	if x.isFile() {
		return nil
	}
	var envelope struct {
		Code *int            `json:"code"`
		Msg  string          `json:"msg"`
		Data json.RawMessage `json:"data"`
	}
	code := 0
	if json.Unmarshal(x.body, &envelope) == nil && envelope.Code != nil {
		code = *envelope.Code
		if code == 0 && x.status == http.StatusOK && x.fileLimit < 0 && decodes(envelope.Data, out) {
			return nil
		}
	}
	f := &failure{kind: kindOfReply(x.status, code), code: code, words: fmt.Sprintf("an answer that makes no sense (HTTP %d)", x.status)}
	if code != 0 {
		f.words = fmt.Sprintf("%s (code %d)", c.tokens.Quote(cmp.Or(envelope.Msg, "refused")), code)
	}
	var landed uploadReply
	if json.Unmarshal(envelope.Data, &landed) == nil && landed.Token != "" {
		f.kind = Unclear // an error code can come with the token of a file that was stored
	}
	if wait, err := strconv.ParseUint(x.header.Get("X-Ogw-Ratelimit-Reset"), 10, 22); err == nil {
		f.reset = time.Duration(wait) * time.Second
	}
	return f
}

// payload is the data of a reply, which knows whether it is whole.
type payload interface{ complete() bool }

func decodes(data json.RawMessage, out any) bool {
	reply, wanted := out.(payload)
	return !wanted || json.Unmarshal(data, out) == nil && reply.complete()
}

// explain gives a failure its code and remedy.
func (c *Client) explain(op operation, f *failure) *fault.Error {
	describe := func(code fault.Code) *fault.Error {
		return fault.New(code, "%s could not %s: %w", c.app.Brand, op.what, f)
	}
	switch f.kind {
	case Scope:
		hint := fmt.Sprintf("add the scope %s at %s/app/%s/auth and publish a new version of the app", op.scope, c.app.API, c.tokens.AppID())
		if c.tokens.IsUser() {
			hint += ", then run wikisync login again"
		}
		return describe(fault.Auth).WithHint("%s", hint)
	case badToken:
		return describe(fault.Auth).WithHint("check FEISHU_APP_ID and FEISHU_APP_SECRET, or run wikisync login again")
	case badApp:
		return describe(fault.Auth).WithHint("at %s/app, check that the app is enabled and that its IP allow-list has this machine", c.app.API)
	case Denied:
		return describe(fault.Auth).WithHint("%s", c.SharingHint())
	case Gone:
		return describe(fault.NotFound).WithHint("restore it from Drive's recycle bin, or check the folder's link")
	case storageFull:
		return describe(fault.Refused).WithHint("free some space in Drive, then run the command again")
	case BadName, TooLarge, Crowded, Invalid:
		return describe(fault.Refused).WithHint("look the code up at %s/document", c.app.API)
	}
	if f.timedOut {
		return describe(fault.Timeout).WithHint("check the network, then run the command again")
	}
	return describe(fault.Unreachable).WithHint("check the network and the service's status, then run the command again")
}

// SharingHint says how to give this client's identity a folder.
func (c *Client) SharingHint() string {
	if c.tokens.IsUser() {
		return "ask the folder's owner to share it with you, with the right to manage it"
	}
	return "enable the app's bot, add the bot to a group chat, and share the folder with that group, with the right to manage it"
}

// IsUser reports whether the last call was made in a person's name.
func (c *Client) IsUser() bool { return c.tokens.IsUser() }

// quotaStop turns a lasting refusal into the error that ends all calls for a while.
func quotaStop(brand string, f *failure, now time.Time) *fault.Error {
	china := now.In(time.FixedZone("", 8*60*60))
	// The daily limit has the code of mere contention and no stated reset, so it is tried hourly.
	until, limit := now.Add(time.Hour), "the app's daily limit of transfers seems used up"
	hint := []string{"nothing is lost, and sync resumes by itself"}
	switch f.kind {
	case throttled:
		limit = "the app is over its rate limit"
	case monthlyQuota:
		limit = "the tenant's monthly quota of API calls is used up"
		hint = append(hint, "after raising the quota, run the command again or restart the daemon")
		if china.Day() > 1 { // on the 1st the reset may be only hours late
			until = time.Date(china.Year(), china.Month()+1, 1, 0, 0, 0, 0, china.Location())
		}
	}
	if f.reset > 0 {
		until = now.Add(f.reset)
	}
	stop := fault.New(fault.Quota, "%s: %s (code %d); no calls until %s", brand, limit, f.code, until.UTC().Format(time.RFC3339))
	stop.Hint, stop.RetryAt = strings.Join(hint, "; "), until.Round(0)
	return stop
}
