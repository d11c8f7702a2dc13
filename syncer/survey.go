package syncer

import (
	"cmp"
	"fmt"

	"github.com/wikisync/wikisync/internal/base/bundlepath"
	"github.com/wikisync/wikisync/internal/base/fault"
	"github.com/wikisync/wikisync/syncer/internal/plans"
	"github.com/wikisync/wikisync/syncer/internal/remote"
)

// survey is the dry run from which a command learns what a sync would do with
// each remote. What it puts in the ledger is true whatever follows, so it may be committed.
func (r *run) survey(request Request) ([]*pass, error) {
	request.DryRun, request.Offline = true, request.Offline || r.reach == offline
	if paused, err := r.prepare(request); paused || err != nil {
		return nil, cmp.Or(err, r.haltedError())
	}
	r.notes.Add(r.fleet.Note())
	plans := make([]*pass, len(r.targets))
	for i, to := range r.targets {
		p := r.newPass(to, request)
		if to.err == nil {
			to.err = p.survey()
		}
		for p.noticeOutdated(); to.err == nil && to.outdated && to.passes < maxPasses; p.noticeOutdated() {
			p = r.newPass(to, request)
			to.err = p.survey()
		}
		if to.err == nil && p.Proposes() && !to.halted {
			to.err = p.Take(p.withhold())
		}
		if to.dropStaleListing(); to.err != nil {
			return nil, remoteError{to.Name, to.err}
		}
		if to.halted && !request.Offline {
			return nil, r.haltedError()
		}
		plans[i] = p
	}
	return plans, nil
}

// surveyFor is survey, in the form that the stages take.
func (r *run) surveyFor(request Request) (plans.Survey, error) {
	passes, err := r.survey(request)
	if err != nil {
		return plans.Survey{}, err
	}
	survey := plans.Survey{Stage: r.planner()}
	for _, p := range passes {
		side := remote.Surveyed{State: p.state, Outcome: p.Outcome, Blocked: p.Blocked, Uploads: map[string]bool{}}
		for path := range p.Uploads {
			side.Uploads[path] = true
		}
		survey.Sides = append(survey.Sides, side)
	}
	return survey, nil
}

// remoteError is why the work with one remote stopped.
type remoteError struct {
	name  string
	cause error
}

func (e remoteError) Error() string { return fmt.Sprintf("remote %s: %v", e.name, e.cause) }

func (e remoteError) RemoteName() string { return e.name }
func (e remoteError) Unwrap() error      { return e.cause }

// failure returns why the first remote that could not be used could not, or nil.
func (r *run) failure() error {
	for _, to := range r.targets {
		if to.err != nil {
			return remoteError{to.Name, to.err}
		}
	}
	return nil
}

func (r *run) haltedError() error {
	for _, to := range r.targets {
		if halt := r.describe(to, ""); halt.Message != "" {
			return fault.New(fault.Refused, "%s", halt.Message).WithHint("%s", halt.Hint)
		}
	}
	return nil
}

// checkPaths normalizes paths that a person gave; "" is the bundle's root.
func checkPaths(paths ...string) ([]string, error) {
	checked := make([]string, len(paths))
	for i, path := range paths {
		checked[i] = bundlepath.Normal(path)
		if err := bundlepath.Check(checked[i]); err != nil && path != "" {
			return nil, fault.New(fault.Usage, "%q cannot be used: %w", path, err).WithHint("give a path inside the bundle")
		}
	}
	return checked, nil
}
