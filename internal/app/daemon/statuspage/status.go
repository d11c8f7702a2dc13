package statuspage

import (
	"net/http"
	"time"

	"github.com/wikisync/wikisync/internal/service/socket"
	"github.com/wikisync/wikisync/syncer"
)

// maxItems paths of a list are named; the rest are only counted.
const maxItems = 200

// summary is a bundle's line in the overview.
type summary struct {
	Name  string              `json:"name"`
	State syncer.State        `json:"state"`
	Kinds map[syncer.Kind]int `json:"kinds"`
	// Proposed counts the files that wait for a review, and Unsent those that wait to be published.
	Proposed int           `json:"proposed"`
	Unsent   int           `json:"unsent_count"`
	Paused   *syncer.Pause `json:"paused,omitempty"`
	// Waiting names the remotes that a run has left answering.
	Waiting []string `json:"waiting,omitempty"`
	socket.Health
}

func summarize(name string, status socket.BundleStatus) summary {
	s := summary{Name: name, State: status.State, Kinds: map[syncer.Kind]int{}, Health: status.Health}
	s.Paused, s.Waiting, s.Unsent = status.Paused, status.Waiting, len(unsent(status.Report))
	s.LastError = shownFailure(status.LastError, status.Paused)
	for _, review := range status.Reviews {
		s.Proposed += len(review.Paths)
	}
	for _, item := range status.Attention {
		if isRejectedProposal(item) {
			item.Kind = "rejected-proposal"
		}
		s.Kinds[item.Kind]++
	}
	// A stuck run, or a pause that nobody asked for, leaves a report that looks better than things are.
	if status.LastError != nil && status.Paused == nil {
		s.State = syncer.StateFailed
	} else if status.ClusterError != nil {
		s.State = syncer.StateAttention
	}
	return s
}

func (s Site) serveOverview(w http.ResponseWriter, r *http.Request) error {
	bundles := []summary{}
	for _, b := range s.Bundles() {
		status := b.Status()
		if status.LastError == nil { // else the line tells of that alone
			status = s.tracked(r.Context(), b).Status()
		}
		bundles = append(bundles, summarize(b.Name, status))
	}
	return reply(w, struct {
		Now         time.Time       `json:"now"`
		Bundles     []summary       `json:"bundles"`
		ConfigError *syncer.Failure `json:"config_error,omitempty"`
	}{time.Now(), bundles, s.ConfigError()})
}

func serveDetail(w http.ResponseWriter, _ *http.Request, b Bundle) error {
	now, status := time.Now(), b.Status()
	runs, calls := b.Activity.recent(now)
	return reply(w, struct {
		Now time.Time `json:"now"`
		summary
		Unsent  listed   `json:"unsent"`
		Reviews []review `json:"reviews"`
		Runs    []run    `json:"runs,omitempty"`
		Calls   int      `json:"calls"`
		Budget  int      `json:"budget"`
	}{now, summarize(b.Name, status), listOf(unsent(status.Report)), reviewsOf(status.Reviews), runs, calls, b.Budget()})
}

// listed is the first maxItems of some paths.
type listed struct {
	Paths []string `json:"paths"`
	Total int      `json:"total"`
}

func listOf(paths []string) listed {
	return listed{append([]string{}, first(paths, maxItems)...), len(paths)}
}
