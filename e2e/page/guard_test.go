//go:build unix

package page_test

import (
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/wikisync/wikisync/internal/app/daemon/statuspage"
	"github.com/wikisync/wikisync/internal/service/socket"
	"github.com/wikisync/wikisync/internal/testkit"
	"github.com/wikisync/wikisync/internal/testkit/clitest"
)

const theFile = "?bundle=wiki&path=a.md&remote=origin"

func TestEveryRouteNeedsTheTokenAndThePagesOwnOrigin(t *testing.T) {
	inTurn(t)
	w := disputed(t, files{"a.md": "base\n"}, files{"a.md": "ours\n"}, files{"a.md": "theirs\n"})
	for _, route := range []string{
		"POST /page/session", "GET /page/overview", "GET /page/bundle", "GET /page/history", "GET /page/conflict",
		"GET /page/side", "POST /page/resolve", "POST /page/sync", "POST /page/restore", "POST /page/deletion-plan",
		"GET /page/words", "POST /page/restore-version", "GET /page/plan-file",
		"GET /page/outcome", "GET /page/disputed", "POST /page/carry", "POST /page/pause", "POST /page/resume",
	} {
		for header, want := range map[[2]string]int{
			{"Authorization", ""}:             http.StatusUnauthorized,
			{"Authorization", "Bearer "}:      http.StatusUnauthorized,
			{"Authorization", "Bearer wrong"}: http.StatusUnauthorized,
			{"Sec-Fetch-Site", "cross-site"}:  http.StatusForbidden,
			{"Sec-Fetch-Site", "same-site"}:   http.StatusForbidden,
			{"Origin", "http://other.test"}:   http.StatusForbidden,
			{"Host", "rebound.test"}:          http.StatusForbidden,
		} {
			status, _ := w.ask(route+theFile+"&side=local", "{}", header[:]...)
			equal(t, fmt.Sprint(route, header), status, want)
		}
	}
	for route, want := range map[string]int{
		"GET /page/side" + theFile + "&side=local":                 http.StatusOK,
		"GET /page/side" + theFile:                                 http.StatusBadRequest,
		"GET /page/conflict?bundle=wiki&remote=origin&path=../log": http.StatusBadRequest,
		"GET /page/conflict?bundle=wiki&remote=origin&path=b.md":   http.StatusNotFound,
		"GET /page/bundle?bundle=other":                            http.StatusNotFound,
		"GET /page/plan-file?bundle=wiki":                          http.StatusNotFound,
		"POST " + statuspage.LinkRoute:                             http.StatusNotFound,
		"GET /v1/status":                                           http.StatusUnauthorized,
	} {
		status, _ := w.ask(route, "")
		equal(t, route, status, want)
	}
	equal(t, "a link to no bundle", strings.Contains(w.Run("ui", "nosuch").Want(1).Stderr, `no bundle named "nosuch"`), true)
	const seen = `"if_local": "x", "if_remote": "y"`
	for body, want := range map[string]int{
		"": http.StatusBadRequest, `{"take": "local"}`: http.StatusBadRequest, `{"text": " \n", ` + seen + `}`: http.StatusBadRequest,
		`{"take": "local", ` + seen + `}`: http.StatusConflict,
	} {
		status, _ := w.ask("POST /page/resolve"+theFile, body)
		equal(t, body, status, want)
	}
	equal(t, "the folder's side", clitest.Read(t, w.dir, "a.md"), "ours\n")
	equal(t, "the remote's side", w.published("a.md"), "theirs\n")
	equal(t, "the token is logged", strings.Contains(clitest.Read(t, w.Home, "log"), w.token), false)

	response, err := http.Get(w.origin)
	testkit.Must(t, err)
	defer response.Body.Close()
	if policy := response.Header.Get("Content-Security-Policy"); !strings.Contains(policy, "default-src 'none'") || strings.Contains(policy, "unsafe") {
		t.Errorf("the policy is %q", policy)
	}
}

func TestUISaysHowToGetAPage(t *testing.T) {
	inTurn(t)
	h := newHost(t)
	if said := h.Run("ui").Want(1).Stderr; !strings.Contains(said, "wikisync daemon --listen 127.0.0.1:7878") {
		t.Errorf("with no daemon: %s", said)
	}
	h.start(onRequest)
	if said := h.Run("ui").Want(1).Stderr; !strings.Contains(said, `listen = "127.0.0.1:7878"`) || !strings.Contains(said, "config.toml") {
		t.Errorf("with no listener: %s", said)
	}
}

func TestTheConfiguredTokenIsNeverPrintedAndEndsItsLinks(t *testing.T) {
	inTurn(t)
	h := newHost(t, "FIRST=first-token", "SECOND=second-token")
	h.serve(anyPort + "token = 'env:FIRST'\n")
	var link statuspage.Link
	h.Run("ui", "--json").Want(0).Decode(&link)
	if !strings.HasPrefix(link.URL, h.origin) || link.Expires.IsZero() || strings.Contains(link.URL, "first-token") {
		t.Errorf("%+v", link)
	}
	h.configure(anyPort + "token = 'env:SECOND'\n")
	testkit.Eventually(t, "the old link is refused", func() bool {
		status, _ := h.ask("GET /page/overview", "")
		return status == http.StatusUnauthorized
	})
}

func TestASocketThatAGroupSharesHandsOutNoLink(t *testing.T) {
	inTurn(t)
	h := newHost(t)
	h.serve(anyPort + fmt.Sprintf("socket_group = '%d'\n", os.Getgid()))
	address := filepath.Join(h.Home, "wikisync.sock")
	if err := (socket.Client{Socket: address}).Ask(t.Context(), http.MethodPost, statuspage.LinkRoute, new(statuspage.Link)); err == nil || !strings.Contains(err.Error(), "own user") {
		t.Errorf("the shared socket answered: %v", err)
	}
	info, err := os.Stat(address + statuspage.OwnerSuffix)
	testkit.Must(t, err)
	equal(t, "the owner's socket", info.Mode().Perm(), 0o600)
}
