package daemon

import (
	"cmp"
	"context"
	"encoding/json"
	"net/http"
	"slices"

	"github.com/wikisync/wikisync/internal/app/daemon/webhook"
	"github.com/wikisync/wikisync/internal/base/fault"
	"github.com/wikisync/wikisync/internal/service/socket"
	"github.com/wikisync/wikisync/syncer"
)

const (
	maxSubscribers = 10_000
	maxChangedBody = 8 << 20
)

func reply(w http.ResponseWriter, status int, value any) {
	w.Header().Set("Content-Type", "application/json")
	w.Header().Set("X-Content-Type-Options", "nosniff")
	w.WriteHeader(status)
	_ = json.NewEncoder(w).Encode(value)
}

func refuse(w http.ResponseWriter, status int, err error) {
	reply(w, status, struct {
		State syncer.State    `json:"state"`
		Error *syncer.Failure `json:"error"`
	}{syncer.StateFailed, syncer.FailureOf(err)})
}

// bundleNamed returns a bundle, or nil after refusing the request.
func (d *daemon) bundleNamed(w http.ResponseWriter, name string) *bundle {
	b := d.state.Load().byName[name]
	if b == nil {
		refuse(w, http.StatusNotFound, fault.New(fault.NotFound, "the daemon has no bundle named %q", name).WithHint("see wikisync dirs, or GET /v1/status"))
	}
	return b
}

// bundleAt returns the bundle whose folder is dir, or nil.
func (s *state) bundleAt(dir string) *bundle {
	settings, _ := s.config.At(dir)
	return s.byName[settings.Name]
}

func serveAlive(w http.ResponseWriter, _ *http.Request) {
	reply(w, http.StatusOK, struct {
		Alive bool `json:"alive"`
	}{true})
}

func (d *daemon) serveReady(w http.ResponseWriter, _ *http.Request) {
	status, behind := http.StatusOK, []string{}
	var paused []string
	for _, b := range d.state.Load().bundles {
		known := b.status()
		if slices.ContainsFunc(known.Attention, isPause) {
			paused = append(paused, b.settings.Name)
		}
		if !known.Ready {
			status, behind = http.StatusServiceUnavailable, append(behind, b.settings.Name)
		}
	}
	clusterError, _ := d.state.Load().clusterError()
	reply(w, status, struct {
		Ready        bool            `json:"ready"`
		NotReady     []string        `json:"not_ready"`
		Paused       []string        `json:"paused,omitempty"`
		ClusterError *syncer.Failure `json:"cluster_error,omitempty"`
	}{len(behind) == 0, behind, paused, clusterError})
}

func (d *daemon) serveStatus(w http.ResponseWriter, request *http.Request) {
	state, dir := d.state.Load(), request.URL.Query().Get("dir")
	status := socket.Status{Bundles: []socket.BundleStatus{}, ConfigError: d.configError.Load()}
	if state.member != nil {
		status.Node = state.config.Cluster.Name
		status.ClusterError, _ = state.clusterError()
	}
	if dir == "" {
		for _, b := range state.bundles {
			status.Bundles = append(status.Bundles, b.status())
		}
	} else if b := state.bundleAt(dir); b != nil {
		status.Bundles = append(status.Bundles, b.status())
	}
	reply(w, http.StatusOK, status)
}

func (d *daemon) serveEvents(w http.ResponseWriter, request *http.Request) {
	ctx, cancel := context.WithCancel(request.Context())
	defer cancel()
	query := request.URL.Query()
	if name := query.Get("bundle"); name != "" {
		b := d.bundleNamed(w, name)
		if b == nil {
			return
		}
		// The stream ends with the bundle, or its silence would be taken for "no change".
		defer context.AfterFunc(b.ctx, cancel)()
	}
	if d.hub.Subscribers() >= maxSubscribers {
		refuse(w, http.StatusServiceUnavailable, fault.New(fault.Refused, "there are already %d subscribers", maxSubscribers).WithHint("close streams that are not in use"))
		return
	}
	w.Header().Set("Content-Type", "application/x-ndjson")
	w.Header().Set("Cache-Control", "no-store")
	control := http.NewResponseController(w)
	d.hub.Stream(ctx, query.Get("bundle"), query.Get("since"), func(lines []byte) error {
		_, err := w.Write(lines)
		return cmp.Or(err, control.Flush())
	})
}

func (d *daemon) serveSync(w http.ResponseWriter, request *http.Request) {
	b := d.bundleNamed(w, request.PathValue("name"))
	if b == nil {
		return
	}
	report, err := b.task.Run(request.Context())
	if err != nil {
		refuse(w, http.StatusServiceUnavailable, err)
		return
	}
	report.Bundle = b.settings.Name
	reply(w, http.StatusOK, report)
}

// serveWebhook checks the signature first, so that a stranger cannot learn which bundles exist.
func (d *daemon) serveWebhook(w http.ResponseWriter, request *http.Request) {
	if !webhook.Genuine(request, d.state.Load().webhookSecret) {
		refuse(w, http.StatusUnauthorized, fault.New(fault.Auth, "the webhook's signature is missing or wrong").
			WithHint("give the webhook the secret that webhook_secret in the config file refers to"))
		return
	}
	if b := d.bundleNamed(w, request.PathValue("name")); b != nil {
		b.task.Wake()
		w.WriteHeader(http.StatusAccepted)
	}
}

func (d *daemon) serveChanged(w http.ResponseWriter, request *http.Request) {
	var changed socket.Changed
	if err := json.NewDecoder(http.MaxBytesReader(w, request.Body, maxChangedBody)).Decode(&changed); err != nil {
		refuse(w, http.StatusBadRequest, fault.New(fault.Usage, "cannot read the request: %w", err).WithHint(`send {"dir": FOLDER, "paths": [...]}`))
		return
	}
	b := d.state.Load().bundleAt(changed.Dir)
	if b == nil {
		refuse(w, http.StatusNotFound, fault.New(fault.NotFound, "the daemon has no bundle at %q", changed.Dir).WithHint("see GET /v1/status"))
		return
	}
	b.folder.Suspect(changed.Paths)
	if changed.Settings {
		go func() { _, _ = b.task.Run(b.ctx) }() // its report goes where every run's does
	}
	w.WriteHeader(http.StatusAccepted)
}
