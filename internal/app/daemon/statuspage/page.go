// Package statuspage is the status page: its embedded files, and the routes that only
// those files call. docs/page.md is its manual.
package statuspage

import (
	"context"
	"embed"
	"encoding/json"
	"io/fs"
	"net/http"
	"sync"

	"github.com/wikisync/wikisync/internal/base/fault"
	"github.com/wikisync/wikisync/internal/service/socket"
	"github.com/wikisync/wikisync/syncer"
)

//go:embed assets
var embedded embed.FS

// policy allows only the page's own files, and no way to turn a string into markup.
const policy = "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; connect-src 'self'; " +
	"base-uri 'none'; form-action 'none'; frame-ancestors 'none'; require-trusted-types-for 'script'; trusted-types 'none'"

// maxBody has room for the largest text that can be edited, however JSON escapes it.
const maxBody = 8 * maxTextSize

// Site is what the page shows.
type Site struct {
	Bundles     func() []Bundle
	ConfigError func() *syncer.Failure
	// Secret is the daemon's token. It is never empty.
	Secret func() string

	// trackers has one for each bundle's Activity, which lasts as long as the daemon serves its folder.
	trackers *sync.Map
}

// Bundle is one folder that the daemon serves.
type Bundle struct {
	Name     string
	Activity *Activity
	Status   func() socket.BundleStatus
	// Budget is its share of Feishu's calls a day, or 0 if it has no such remote.
	Budget func() int
	// Sync waits for a full run.
	Sync func(context.Context) (syncer.Report, error)
	// Use lends the engine to work, as a command would have it.
	Use func(work func(*syncer.Bundle) error) error
	// Pause is the engine's, in a person's name.
	Pause func(ctx context.Context, name, reason string) (*syncer.Pause, error)

	tracker *tracker
	// runStatus is Status as the daemon gave it. In a route, Status also knows what was done since the latest run.
	runStatus func() socket.BundleStatus
}

// routes are those about the bundle that the query names, by pattern.
type routes map[string]func(http.ResponseWriter, *http.Request, Bundle) error

var bundleRoutes = routes{
	"GET /page/bundle":   serveDetail,
	"POST /page/sync":    serveSync,
	"GET /page/outcome":  serveOutcome,
	"GET /page/conflict": serveConflict,
	"GET /page/disputed": serveDisputed,
	"POST /page/carry":   serveCarry,
	"POST /page/pause":   servePause,
	"POST /page/resume":  serveResume,
	"GET /page/side":     serveSide,
	"POST /page/resolve": serveResolve,
}

// Handler serves / and all beneath /page/. With loopback it answers only to this machine's own names.
func (s Site) Handler(loopback bool) http.Handler {
	mux := http.NewServeMux()
	assets, _ := fs.Sub(embedded, "assets")
	mux.HandleFunc("GET /{$}", func(w http.ResponseWriter, r *http.Request) { http.ServeFileFS(w, r, assets, "index.html") })
	mux.HandleFunc("GET /page/assets/{file}", func(w http.ResponseWriter, r *http.Request) { http.ServeFileFS(w, r, assets, r.PathValue("file")) })
	s.trackers = new(sync.Map)
	mux.Handle("POST /page/session", s.guard(s.serveSession))
	mux.Handle("GET /page/overview", s.guard(s.serveOverview))
	for _, table := range []routes{bundleRoutes, fileRoutes} {
		for pattern, handle := range table {
			mux.Handle(pattern, s.guard(s.withBundle(handle)))
		}
	}
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		for name, value := range map[string]string{
			"Content-Security-Policy": policy, "X-Content-Type-Options": "nosniff", "Referrer-Policy": "no-referrer", "Cache-Control": "no-store",
			"Cross-Origin-Opener-Policy": "same-origin", "Cross-Origin-Resource-Policy": "same-origin",
		} {
			w.Header().Set(name, value)
		}
		if loopback && !NamesLoopback(r) {
			refuse(w, http.StatusForbidden, fault.New(fault.Refused, "the page answers only to localhost and loopback addresses").
				WithHint("open the link that wikisync ui prints; a proxy must send the listener's own address as Host"))
			return
		}
		mux.ServeHTTP(w, r)
	})
}

// handler writes a reply, or returns why it has not.
type handler func(http.ResponseWriter, *http.Request) error

func (s Site) withBundle(handle func(http.ResponseWriter, *http.Request, Bundle) error) handler {
	return func(w http.ResponseWriter, r *http.Request) error {
		name := r.URL.Query().Get("bundle")
		for _, b := range s.Bundles() {
			if b.Name != name {
				continue
			}
			err := handle(w, r, s.tracked(r.Context(), b))
			if err != nil && b.Status().LastError != nil {
				w.Header().Set("Wikisync-Troubled", "true") // the page then shows the refusal until the bundle recovers
			}
			return err
		}
		return fault.New(fault.NotFound, "the daemon has no bundle named %q", name).WithHint("pick one from the list")
	}
}

func (s Site) tracked(ctx context.Context, b Bundle) Bundle {
	kept, _ := s.trackers.LoadOrStore(b.Activity, new(tracker))
	b.tracker, b.runStatus = kept.(*tracker), b.Status
	b.Status = func() socket.BundleStatus { return b.tracker.correct(ctx, b, b.runStatus()) }
	return b
}

// read returns what work finds in the bundle.
func read[T any](b Bundle, work func(*syncer.Bundle) (T, error)) (found T, err error) {
	err = b.Use(func(engine *syncer.Bundle) error {
		found, err = work(engine)
		return err
	})
	return found, err
}

func decode(w http.ResponseWriter, r *http.Request, into any) error {
	decoder := json.NewDecoder(http.MaxBytesReader(w, r.Body, maxBody))
	decoder.DisallowUnknownFields()
	if err := decoder.Decode(into); err != nil {
		return fault.New(fault.Usage, "cannot read the request: %w", err).WithHint("reload the page; for a long text, use wikisync resolve --with FILE")
	}
	return nil
}

func reply(w http.ResponseWriter, value any) error {
	w.Header().Set("Content-Type", "application/json")
	_ = json.NewEncoder(w).Encode(value) // it fails only if the browser has gone
	return nil
}

func refuse(w http.ResponseWriter, status int, err error) {
	w.Header().Set("Content-Type", "application/json")
	w.WriteHeader(status)
	_ = reply(w, struct {
		Error *syncer.Failure `json:"error"`
	}{refusalOf(err)})
}

// statusOf never says 401, which is about the page's token and not about a remote's.
func statusOf(err error) int {
	switch fault.Describe(err).Code {
	case fault.Usage:
		return http.StatusBadRequest
	case fault.NotFound:
		return http.StatusNotFound
	case fault.Refused, fault.Contended:
		return http.StatusConflict
	}
	return http.StatusServiceUnavailable
}
