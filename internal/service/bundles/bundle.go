// Package bundles opens a configured bundle, in one way for the command line, the daemon
// and MCP. It alone knows the concrete backends: each is a row of the table in kinds.go.
package bundles

import (
	"cmp"
	"context"
	"log/slog"
	"os"

	"github.com/wikisync/wikisync/internal/base/bundlepath"
	"github.com/wikisync/wikisync/internal/base/fault"
	"github.com/wikisync/wikisync/internal/base/fleet"
	"github.com/wikisync/wikisync/internal/service/config"
	"github.com/wikisync/wikisync/syncer"
)

// Bundle is a configured bundle, and what the process that uses it adds.
type Bundle struct {
	config.Bundle
	// Given are cleaned remotes that a person has just named. They replace the configured
	// ones, and may bind a folder that has lost its state.
	Given []syncer.Remote
	// Interactive lets a credential helper prompt.
	Interactive bool
	// Seat is a daemon's place in the fleet. Without it, a bundle with a Cluster asks etcd as a command does.
	Seat fleet.Seat
	// MayBeOutdated: the config file is not being followed, so its lack of a Cluster takes no folder out of a fleet.
	MayBeOutdated bool

	// These are as in syncer.Options. Log and Changed are required.
	Log       *slog.Logger
	Actor     string
	Progress  func(done, total int)
	Changed   func(paths []string)
	Answered  func()
	Announced func()
	Listening func(remote string, problem error)
}

// Stored returns the remotes that the folder at dir is bound to, beside an error if they lack an expected one.
func Stored(ctx context.Context, dir string, expected ...syncer.Remote) ([]syncer.Remote, error) {
	return syncer.New(dir, syncer.Options{Remotes: expected}).Remotes(ctx)
}

// Binding is which remotes a run would use.
type Binding struct {
	// Remotes are the folder's own if it is Bound. Otherwise the first run binds it to
	// them: they are the given or configured ones, or else a clone's upstream.
	Remotes []syncer.Remote
	Bound   bool
	// expected is for syncer.Options.
	expected []syncer.Remote
}

// Binding changes nothing. Its error is why a run would refuse the folder.
func (b Bundle) Binding(ctx context.Context) (Binding, error) {
	expected, err := b.expected()
	if err != nil {
		return Binding{}, err
	}
	stored, err := Stored(ctx, b.Path, expected...)
	switch {
	case len(stored) > 0:
		return Binding{Remotes: stored, Bound: true, expected: expected}, err
	case len(expected) == 0 && err == nil:
		expected, err = Upstream(b.Path)
	case b.bindsByConfig() && (err == nil || fault.Is(err, fault.NoBundle)):
		err = b.checkNeverBound()
	}
	return Binding{Remotes: expected, expected: expected}, err
}

func (b Bundle) bindsByConfig() bool { return len(b.Given) == 0 && len(b.Remotes) > 0 }

func (b Bundle) expected() ([]syncer.Remote, error) {
	if !b.bindsByConfig() {
		return b.Given, nil
	}
	remotes := make([]syncer.Remote, len(b.Remotes))
	for i, remote := range b.Remotes {
		var err error
		if remotes[i], err = Clean(placeOf(remote)); err != nil {
			return nil, err
		}
	}
	return remotes, nil
}

// checkNeverBound refuses a folder that was bound once. It looks just like a new
// one, but a download would fill the mount point of a missing disk.
func (b Bundle) checkNeverBound() error {
	memory, err := Recall(b.Path)
	if err == nil && memory.Bound {
		return fault.New(fault.NoBundle, "%s was in sync before, and now is missing or has lost its state", b.Path).
			WithHint("mount its disk; to download it anew, run wikisync sync %s --remote %s", bundlepath.ShellWord(b.Path), b.Remotes[0].URL)
	}
	return err
}

func (b Bundle) makeFolder() error {
	memory, err := Recall(b.Path)
	if err == nil && memory.Version == 0 {
		err = memory.Save() // to prove that the binding can be remembered
	}
	if err = cmp.Or(err, os.MkdirAll(b.Path, 0o777)); err != nil {
		return fault.New(fault.NoBundle, "cannot set up %s: %w", b.Path, err).WithHint("make that folder writable")
	}
	return nil
}
