// Package socket is the daemon's socket: its events, the hub that replays them,
// and a client. docs/daemon.md gives the protocol.
package socket

import (
	"time"

	"github.com/wikisync/wikisync/syncer"
)

// The types of Event. A consumer ignores those that it does not know.
const (
	// Hello opens every stream.
	Hello = "hello"
	// Invalidate names files that were written, created or removed.
	Invalidate = "invalidate"
	// Attention holds all that now needs a person in a bundle, which may be nothing.
	Attention = "attention"
	// Reset says that changes were missed: drop everything cached.
	Reset = "reset"
)

// Event is one line of the stream.
type Event struct {
	Type        string             `json:"type"`
	Cursor      string             `json:"cursor"`
	Bundle      string             `json:"bundle,omitempty"`
	Paths       []string           `json:"paths,omitempty"`
	Fingerprint string             `json:"fingerprint,omitempty"`
	Attention   []syncer.Attention `json:"attention,omitzero"`
}

// Status is the reply to GET /v1/status.
type Status struct {
	Bundles []BundleStatus `json:"bundles"`
	// ConfigError says why the config file on disk is not the one in force.
	ConfigError *syncer.Failure `json:"config_error,omitempty"`
	// Node is the daemon's name in its fleet, and ClusterError why it holds no lease.
	Node         string          `json:"node,omitempty"`
	ClusterError *syncer.Failure `json:"cluster_error,omitempty"`
}

// BundleStatus is a bundle's latest report and how the daemon fares with it.
type BundleStatus struct {
	syncer.Report
	Health
}

// Health is what only a daemon knows of a bundle.
type Health struct {
	Path string `json:"path"`
	// LastSuccess is null until a run has succeeded.
	LastSuccess *time.Time `json:"last_success"`
	NextRun     time.Time  `json:"next_run"`
	Running     bool       `json:"running"`
	// Ready: it has synced recently.
	Ready bool `json:"ready"`
	// FailingSince is when the runs began to fail, Failures how many have, and LastError why.
	FailingSince time.Time       `json:"failing_since,omitzero"`
	Failures     int             `json:"failures,omitempty"`
	LastError    *syncer.Failure `json:"last_error,omitempty"`
	// IntervalSeconds is the real time between scheduled runs. IntervalHint says
	// why it is longer than the schedule asks, and how to shorten it.
	IntervalSeconds float64 `json:"interval_seconds"`
	IntervalHint    string  `json:"interval_hint,omitempty"`
	// Watching: file events arrive. WatchProblem says why they should but do not.
	Watching     bool   `json:"watching"`
	WatchProblem string `json:"watch_problem,omitempty"`
	// Events has an entry for each remote that can announce its changes.
	Events []Listening `json:"events,omitempty"`
	// Settings are those that were not the default in the latest run.
	Settings []syncer.Setting `json:"settings,omitempty"`
	// Role is set for a bundle with several remotes on a node of a fleet. Owner is its active node, if one is known.
	Role  string `json:"role,omitempty"`
	Owner string `json:"owner,omitempty"`
	// ClusterError says why the node holds no lease, and so bridges nothing.
	ClusterError *syncer.Failure `json:"cluster_error,omitempty"`
}

// The roles of a node.
const (
	Active  = "active"
	Standby = "standby"
)

// Listening says whether a remote's events can come, and if not, why. Polls find its changes either way.
type Listening struct {
	Remote    string `json:"remote"`
	Connected bool   `json:"connected"`
	Problem   string `json:"problem,omitempty"`
}

// Changed is the body of POST /v1/changed, by which a command tells of its writes.
type Changed struct {
	Dir string `json:"dir"`
	// Paths is empty if anything may have changed.
	Paths []string `json:"paths"`
	// Settings: they have changed, which calls for a full run.
	Settings bool `json:"settings,omitempty"`
}
