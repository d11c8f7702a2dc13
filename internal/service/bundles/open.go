package bundles

import (
	"context"
	"errors"
	"maps"
	"os"
	"reflect"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"github.com/wikisync/wikisync/backends"
	"github.com/wikisync/wikisync/internal/base/fault"
	"github.com/wikisync/wikisync/internal/base/fleet"
	"github.com/wikisync/wikisync/internal/service/wiki"
	"github.com/wikisync/wikisync/syncer"
)

// Opened is a bundle in use. Prepare and Sync may replace its syncer.Bundle, so they run alone.
type Opened struct {
	*syncer.Bundle
	from       Bundle
	seat       fleet.Seat
	expected   []syncer.Remote
	overrides  []syncer.Setting
	remembered atomic.Bool

	mu       sync.Mutex
	rationed map[syncer.Remote]rationed // it outlasts Close
	first    syncer.Remote
}

// rationed is a backend whose calls have a budget.
type rationed interface {
	backends.Meter
	PollInterval() time.Duration
}

// Open touches nothing. Until Prepare or Sync, the result has only the remotes and settings that the folder stores.
func (b Bundle) Open() *Opened {
	o := &Opened{from: b, seat: b.seat(), rationed: map[syncer.Remote]rationed{}}
	o.expect(nil, nil)
	return o
}

func (o *Opened) expect(remotes []syncer.Remote, overrides []syncer.Setting) {
	b := o.from
	o.expected, o.overrides = remotes, overrides
	o.Bundle = syncer.New(b.Path, syncer.Options{
		Name: b.Name, Remotes: remotes, Actor: b.Actor, Log: b.Log, Progress: b.Progress, Connect: o.connect, Answered: b.Answered,
		MaxFileSize: int64(b.MaxFileSize), Retention: time.Duration(b.FlagKeepDays) * 24 * time.Hour, Overrides: overrides,
		Announced: b.Announced, Listening: b.Listening, Fleet: o.seat,
		Changed: func(paths []string) {
			o.remember()
			b.Changed(paths)
		},
	})
}

func (o *Opened) connect(remote syncer.Remote, _, stateDir string) (backends.Backend, backends.Deleter, error) {
	backend, deleter, err := o.from.Connect(remote, stateDir)
	if err != nil {
		return nil, nil, setupError{err}
	}
	if budgeted, ok := backend.(rationed); ok {
		o.mu.Lock()
		defer o.mu.Unlock()
		o.rationed[remote] = budgeted
	}
	return backend, deleter, nil
}

// PollInterval is the shortest time between polls that every remote in use can afford.
func (o *Opened) PollInterval() (interval time.Duration) {
	standby := o.isStandby()
	o.mu.Lock()
	defer o.mu.Unlock()
	for remote, backend := range o.rationed {
		if !standby || remote == o.first {
			interval = max(interval, backend.PollInterval())
		}
	}
	return interval
}

// Calls counts the rationed calls of each remote's latest connection.
func (o *Opened) Calls() (calls int) {
	o.mu.Lock()
	defer o.mu.Unlock()
	for _, backend := range o.rationed {
		calls += backend.Calls()
	}
	return calls
}

// Prepare makes the bundle expect the remotes of its Binding, and creates a new folder for configured ones.
func (o *Opened) Prepare(ctx context.Context) error {
	if binding, err := o.prepare(ctx); !binding.Bound {
		return err
	}
	return nil // a command that needs the remotes to agree checks that itself
}

func (o *Opened) prepare(ctx context.Context) (Binding, error) {
	binding, err := o.from.Binding(ctx)
	var overrides []syncer.Setting
	if err == nil { // a file that disagrees with the folder has no say
		overrides = o.from.overrides(ctx, binding)
	}
	if !slices.Equal(binding.expected, o.expected) || !reflect.DeepEqual(overrides, o.overrides) {
		_ = o.Close()
		o.expect(binding.expected, overrides)
	}
	if binding.Bound {
		o.remember()
		o.mu.Lock()
		defer o.mu.Unlock()
		o.first = binding.Remotes[0]
		// A remote that a command has removed no longer stretches the schedule.
		maps.DeleteFunc(o.rationed, func(remote syncer.Remote, _ rationed) bool { return !slices.Contains(binding.Remotes, remote) })
	} else if err == nil && o.from.bindsByConfig() {
		err = o.from.makeFolder()
	}
	return binding, err
}

// Sync prepares the bundle and runs once. It binds a folder that has no remotes yet.
func (o *Opened) Sync(ctx context.Context, request syncer.Request) (syncer.Report, error) {
	binding, err := o.prepare(ctx)
	if err != nil {
		return FailedReport(o.Name(), err), setupError{err}
	}
	// A folder that was bound a moment ago and vanishes now is not bound again.
	request.Bind = !binding.Bound
	defer o.remember()
	return o.Bundle.Sync(ctx, request)
}

// remember notes outside a registered folder that it is bound, as soon as it is,
// so that the config file never binds it a second time.
func (o *Opened) remember() {
	b := o.from
	if o.remembered.Load() || b.Name == "" && len(b.Remotes) == 0 {
		return
	}
	if stored, _ := Stored(context.Background(), b.Path); len(stored) > 0 {
		o.remembered.Store(true)
		if err := Remember(b.Path, true); err != nil {
			b.Log.Warn("cannot remember that the folder is bound", "error", err)
		}
	}
}

// Wiki returns the knowledge in the bundle. The caller closes it.
func (o *Opened) Wiki(ctx context.Context, options wiki.Options) *wiki.Wiki {
	options.User = o.from.Actor
	if agent := os.Getenv("WIKISYNC_AGENT"); agent != "" {
		options.Agent = "agent:" + strings.TrimPrefix(agent, "agent:")
	}
	_ = o.Prepare(ctx) // reading needs no remote, and a write meets the same fault again
	return wiki.New(o.Bundle, options)
}

// setupError marks a failure that was found without asking a remote.
type setupError struct{ error }

func (e setupError) Unwrap() error { return e.error }

// IsFolderProblem reports whether a run failed because the folder is missing,
// unbound or bound elsewhere. Looking again costs no call to a remote.
func IsFolderProblem(err error) bool {
	_, local := errors.AsType[setupError](err)
	return fault.Is(err, fault.NoBundle) || local && fault.Is(err, fault.Refused)
}

// EmptyReport is the report of a bundle that has not run yet.
func EmptyReport(name string) syncer.Report {
	return syncer.Report{Bundle: name, State: syncer.StatePending, Changes: []syncer.Change{}, Attention: []syncer.Attention{}, Skipped: []syncer.Skip{}}
}

// FailedReport is the report of a run that could not start.
func FailedReport(name string, err error) syncer.Report {
	report := EmptyReport(name)
	report.State, report.Error = syncer.StateFailed, syncer.FailureOf(err)
	return report
}
