//go:build unix

// Package page_test uses the real daemon's status page in headless Chromium.
package page_test

import (
	"encoding/json"
	"flag"
	"fmt"
	"io"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/wikisync/wikisync/internal/testkit"
	"github.com/wikisync/wikisync/internal/testkit/clitest"
	"github.com/wikisync/wikisync/internal/testkit/drivetest"
	"github.com/wikisync/wikisync/internal/testkit/gittest"
)

func TestMain(m *testing.M) {
	_ = flag.Set("test.parallel", "100") // inTurn sets the limit
	clitest.Main(m)
}

var turns = make(chan struct{}, runtime.GOMAXPROCS(0)+1)

// inTurn runs a test beside a few others. One that mostly waits takes no turn, so that it starts at once and holds up nothing.
func inTurn(t *testing.T) {
	t.Parallel()
	turns <- struct{}{}
	t.Cleanup(func() { <-turns })
}

const (
	// patience only keeps a test that has failed from waiting forever.
	patience = time.Minute
	// onRequest are settings under which only the start and a request cause a run.
	onRequest = "schedule = '@every 24h'\nwatch = false\n"
	anyPort   = "listen = '127.0.0.1:0'\n"
	published = "Saved and published."
	settled   = "Settled. " + published
)

type files map[string]string

func equal[T comparable](t *testing.T, what string, got, want T) {
	t.Helper()
	if got != want {
		t.Errorf("%s: got %.300q, want %.300q", what, fmt.Sprint(got), fmt.Sprint(want))
	}
}

// becomes is equal for what the daemon finds by a look that it may cut short or put off.
func becomes[T comparable](t *testing.T, what string, read func() T, want T) {
	t.Helper()
	var got T
	testkit.Poll(patience, func() bool {
		got = read()
		return got == want
	})
	equal(t, what, got, want)
}

// host is a machine whose daemon serves the page.
type host struct {
	*clitest.User
	t       *testing.T
	bundles []string
	process *exec.Cmd
	// link is what wikisync ui printed: origin, and token in its fragment.
	link, origin, token string
}

func newHost(t *testing.T, env ...string) *host {
	h := &host{User: clitest.NewUser(t, env...), t: t}
	t.Cleanup(func() {
		if h.process != nil {
			_ = h.process.Wait() // it was killed when the test ended
		}
	})
	return h
}

func (h *host) register(name, url string) (dir string) {
	dir = filepath.Join(h.Home, name)
	h.bundles = append(h.bundles, fmt.Sprintf("[[bundle]]\nname = %q\npath = %q\n[[bundle.remote]]\nurl = %q\n", name, dir, url))
	return dir
}

func (h *host) configure(settings string) {
	clitest.Write(h.t, h.Home, ".config/wikisync/config.toml", settings+strings.Join(h.bundles, ""))
}

func (h *host) start(settings string) {
	h.configure(settings)
	log, err := os.Create(filepath.Join(h.Home, "log"))
	testkit.Must(h.t, err)
	defer log.Close()
	h.process = h.Command("daemon", "--verbose")
	h.process.Stderr = log
	testkit.Must(h.t, h.process.Start())
	testkit.Eventually(h.t, "the daemon has started", func() bool { return strings.Contains(clitest.Read(h.t, h.Home, "log"), "msg=started") })
}

func (h *host) getLink() {
	h.link = strings.TrimSpace(h.Run("ui").Want(0).Stdout)
	h.origin, h.token, _ = strings.Cut(h.link, "/#token=")
}

// serve starts the daemon, gets a link, and waits for each bundle's first run.
func (h *host) serve(settings string) {
	h.start(settings)
	h.getLink()
	testkit.Eventually(h.t, "every bundle has run", func() bool {
		var overview struct {
			Bundles []struct {
				Running, Ready bool
				Failures       int
			}
		}
		h.get("/page/overview", &overview)
		for _, b := range overview.Bundles {
			if b.Running || !b.Ready && b.Failures == 0 {
				return false
			}
		}
		return true
	})
}

func (h *host) stop() {
	testkit.Must(h.t, h.process.Process.Signal(syscall.SIGTERM))
	testkit.Must(h.t, h.process.Wait())
	h.process = nil
}

// ask sends the link's token, unless header has another.
func (h *host) ask(route, body string, header ...string) (int, string) {
	h.t.Helper()
	method, path, _ := strings.Cut(route, " ")
	request, err := http.NewRequest(method, h.origin+path, strings.NewReader(body))
	testkit.Must(h.t, err)
	request.Header.Set("Authorization", "Bearer "+h.token)
	for pair := range slices.Chunk(header, 2) {
		if request.Header.Set(pair[0], pair[1]); pair[0] == "Host" {
			request.Host = pair[1]
		}
	}
	response, err := (&http.Client{Timeout: patience, Transport: &http.Transport{DisableKeepAlives: true}}).Do(request)
	testkit.Must(h.t, err)
	defer response.Body.Close()
	content, err := io.ReadAll(response.Body)
	testkit.Must(h.t, err)
	return response.StatusCode, string(content)
}

func (h *host) get(route string, into any) {
	h.t.Helper()
	status, body := h.ask("GET "+route, "")
	if status != http.StatusOK || json.Unmarshal([]byte(body), into) != nil {
		h.t.Fatalf("%s: %d %s", route, status, body)
	}
}

// wiki is a bundle of the host's, on a Git remote that a teammate shares.
type wiki struct {
	*host
	dir, bare, teammate string
}

func (h *host) wiki(name string, base files) wiki {
	w := wiki{host: h, bare: gittest.NewBare(h.t), teammate: filepath.Join(h.Home, "teammate", name)}
	w.dir = h.register(name, w.bare)
	w.publish(base)
	h.Run("sync", w.dir, "--remote", w.bare).Want(0)
	return w
}

// wikiOverHTTP is the bundle "wiki". Only the host goes through the server.
func (h *host) wikiOverHTTP(base files) (wiki, *gittest.HTTPServer) {
	bare := gittest.NewBare(h.t)
	server := gittest.ServeHTTP(h.t, filepath.Dir(bare))
	w := wiki{host: h, dir: h.register("wiki", server.URL(bare)), bare: bare, teammate: filepath.Join(h.Home, "teammate")}
	w.publish(base)
	w.Run("sync", w.dir, "--remote", server.URL(bare)).Want(0)
	return w, server
}

// bridge gives the host's only bundle a second remote, "drive".
func (w wiki) bridge(drive *drivetest.Server) {
	w.Run("remote", "add", "drive", drive.Remote(), "--bundle", w.dir).Want(0)
	w.Run("sync", w.dir).Want(0)
	w.bundles[0] += fmt.Sprintf("[[bundle.remote]]\nname = 'drive'\nurl = %q\n", drive.Remote())
}

type failure struct{ Code, Message, Hint string }

type outcome struct {
	ID, Result string
	Why        failure
}

// sync does to the bundle "wiki" what Sync now does, and waits for the run.
func (w wiki) sync() (achieved outcome) {
	w.t.Helper()
	_, body := w.ask("POST /page/sync?bundle=wiki", "")
	testkit.Must(w.t, json.Unmarshal([]byte(body), &achieved))
	testkit.Eventually(w.t, "the run has ended", func() bool {
		achieved = w.outcomeOf(achieved)
		return achieved.Why.Code != "waiting"
	})
	return achieved
}

func (w wiki) outcomeOf(earlier outcome) (now outcome) {
	w.get("/page/outcome?bundle=wiki&id="+earlier.ID, &now)
	return now
}

// detail is what the view of the bundle "wiki" is drawn from.
func (w wiki) detail() (shown struct {
	State         string
	Kinds         map[string]int
	LastError     failure `json:"last_error"`
	Unsent        struct{ Paths []string }
	Calls, Budget int
	Runs          []struct {
		Times int
		Error failure
	}
},
) {
	w.get("/page/bundle?bundle=wiki", &shown)
	return shown
}

func (w wiki) edit(changes files) {
	for path, content := range changes {
		clitest.Write(w.t, w.dir, path, content)
	}
}

func (w wiki) remove(paths ...string) {
	for _, path := range paths {
		testkit.Must(w.t, os.Remove(filepath.Join(w.dir, path)))
	}
}

func (w wiki) publish(changes files) {
	for path, content := range changes {
		clitest.Write(w.t, w.teammate, path, content)
	}
	w.Run("sync", w.teammate, "--remote", w.bare).Want(0)
}

func (w wiki) published(path string) string {
	content, _ := gittest.Command(w.bare, "show", "main:"+path).Output()
	return string(content)
}

// agreesOn checks that the folder and the remote both hold content.
func (w wiki) agreesOn(path, content string) {
	w.t.Helper()
	equal(w.t, path+" in the folder", clitest.Read(w.t, w.dir, path), content)
	equal(w.t, path+" on the remote", w.published(path), content)
}

// disputed serves one bundle, "wiki", in which both sides have edited base.
func disputed(t *testing.T, base, local, remote files) wiki {
	w := newHost(t).wiki("wiki", base)
	w.edit(local)
	w.publish(remote)
	w.serve(onRequest + anyPort)
	return w
}
