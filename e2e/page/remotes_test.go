//go:build unix

package page_test

import (
	"fmt"
	"io"
	"log"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/wikisync/wikisync/internal/testkit"
	"github.com/wikisync/wikisync/internal/testkit/clitest"
	"github.com/wikisync/wikisync/internal/testkit/drivetest"
	"github.com/wikisync/wikisync/internal/testkit/gittest"
)

// standing is the bundle's state, the code of its error, and what waits to be published.
func (w wiki) standing() string {
	shown := w.detail()
	return fmt.Sprint(shown.State, " ", shown.LastError.Code, " ", shown.Unsent.Paths)
}

func TestEachFailureOfAGitServerIsNamedAndClears(t *testing.T) {
	inTurn(t)
	w, server := newHost(t).wikiOverHTTP(files{"a.md": "first\n"})
	w.serve(onRequest + anyPort)
	w.edit(files{"a.md": "second\n"})
	var last outcome
	for status, code := range map[int]string{401: "auth", 403: "auth", 404: "not-found", 500: "unreachable", 503: "unreachable"} {
		server.Intercept(gittest.Status(status))
		last = w.sync()
		equal(t, fmt.Sprint("the outcome of HTTP ", status), last.Result+" "+last.Why.Code, "waiting "+code)
		becomes(t, fmt.Sprint("the bundle after HTTP ", status), w.standing, "failed "+code+" [a.md]")
	}
	server.Intercept(nil)
	w.sync()
	equal(t, "the earlier outcome", w.outcomeOf(last).Result, "published")
	equal(t, "the bundle", w.standing(), "synced  []")
	w.agreesOn("a.md", "second\n")
}

func TestABridgeTellsOfFeishusCallsAndOfItsQuota(t *testing.T) {
	inTurn(t)
	drive := drivetest.New(t, drivetest.Options{SkipSeconds: true})
	w := newHost(t, drive.Env()...).wiki("wiki", files{"a.md": "base\n"})
	w.bridge(drive)
	drive.ResetCounts()
	w.serve(onRequest + anyPort + "poll_budget = 300\n")
	w.edit(files{"a.md": "second\n"})
	equal(t, "the outcome", w.sync().Result, "published")
	shown := w.detail()
	equal(t, "the budget", shown.Budget, 300)
	equal(t, "the calls", shown.Calls, drive.Calls())

	drive.Before(func(drivetest.Call) *drivetest.Fault { return drivetest.MonthlyQuota() })
	w.edit(files{"a.md": "third\n"})
	refused := w.sync()
	equal(t, "the outcome", refused.Result+" "+refused.Why.Code, "waiting quota")
	equal(t, "the remote is named", strings.Contains(refused.Why.Message, "drive"), true)
	becomes(t, "the bundle", w.standing, "failed quota [a.md]")
	becomes(t, "the calls that are not counted, with those refused", func() int { return drive.Calls() - w.detail().Calls }, 0)
	w.agreesOn("a.md", "third\n")
	equal(t, "the file on Drive", drive.Files()["a.md"], "second\n")
}

func TestThePageWorksBehindATLSProxyAndOutlastsItsFailures(t *testing.T) {
	inParallel(t)
	p := newTab(t, "en")
	w := disputed(t, files{"a.md": "base\n"}, files{"a.md": "ours\n"}, files{"a.md": "theirs\n"})
	daemon, err := url.Parse(w.origin)
	testkit.Must(t, err)
	forward := http.StripPrefix("/wikisync", &httputil.ReverseProxy{Rewrite: func(r *httputil.ProxyRequest) { r.SetURL(daemon) }})
	var failWith atomic.Int32
	answer := make(chan struct{})
	proxy := httptest.NewUnstartedServer(http.HandlerFunc(func(reply http.ResponseWriter, r *http.Request) {
		if strings.HasSuffix(r.URL.Path, "/page/bundle") {
			select {
			case <-answer:
			case <-t.Context().Done():
			}
		}
		if status := int(failWith.Load()); status != 0 {
			http.Error(reply, "<html>the proxy's own page</html>", status)
		} else {
			forward.ServeHTTP(reply, r)
		}
	}))
	proxy.Config.ErrorLog = log.New(io.Discard, "", 0) // the browser first refuses each handshake
	proxy.EnableHTTP2 = true
	proxy.StartTLS()
	t.Cleanup(proxy.Close)
	p.do("Security.setIgnoreCertificateErrors", args{"ignore": true}) // the proxy's is self-signed
	p.open(proxy.URL + "/wikisync/#token=" + w.token + "&bundle=wiki")
	p.sees("This is taking a while")
	close(answer)
	p.click("Compare and settle")
	p.click("The local version")
	for status, words := range map[int32]string{502: "HTTP 502", 401: "HTTP 401", 200: "may be out of date"} {
		failWith.Store(status)
		p.sees("Not connected", words)
		failWith.Store(0)
		p.lacks("Not connected", words)
	}
	failWith.Store(504)
	p.click("Save and sync")
	p.sees("did not answer your last Save")
	equal(t, "the folder's side", clitest.Read(t, w.dir, "a.md"), "ours\n")
	failWith.Store(0)
	p.lacks("Not connected")
	p.click("Save and sync")
	p.says(settled)
	w.agreesOn("a.md", "ours\n")
	equal(t, "the address", p.eval("location.href"), proxy.URL+"/wikisync/#bundle=wiki")
}
