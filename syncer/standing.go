package syncer

import (
	"maps"
	"slices"

	"github.com/wikisync/wikisync/syncer/internal/decide"
	"github.com/wikisync/wikisync/syncer/internal/session"
)

// A quick poll that names no path takes the folder to be as it was, since a watcher names what
// changes. If the ledger is too, once it has the listing, so is every conflict: it is not visited or worded again.

func (r *run) termsOf(to *target, request Request) session.Terms {
	mode := request.modeFor(to)
	mode.Scoped, mode.Quick = false, false
	return session.Terms{
		Mode: mode, Bundle: r.settings.Bundle(), Remote: to.state.Settings, MergeByLine: r.remotes.MergeByLine,
		Name: to.Name, URL: to.URL, Remotes: len(r.targets),
	}
}

// withoutStanding returns the candidates, which are in order, less the conflicts that stand. It adds those to the outcome.
func (p *pass) withoutStanding(paths []string) []string {
	standing, request := p.peer.Standing, p.request
	p.stands = nil
	isPoll := request.Scoped && request.Quick && len(request.Paths) == 0 && !slices.Contains(p.r.tree.Scope, "") && !p.TakingOver
	if !isPoll || len(standing.Conflicts) == 0 || !p.r.ledger.UnchangedSince(standing.Generation) || standing.Terms != p.r.termsOf(p.target, request) {
		return paths
	}
	var others []string
	left := standing.Conflicts
	for _, path := range paths {
		if len(left) > 0 && left[0].Path == path {
			left = left[1:]
		} else {
			others = append(others, path)
		}
	}
	// A lost page is looked for among all the candidates.
	if len(left) > 0 || slices.ContainsFunc(others, p.visits.Moves.MayHaveMoved) {
		return paths
	}
	held := make(map[string]decide.Finding, len(paths))
	for _, conflict := range standing.Conflicts {
		held[conflict.Path] = conflict.Finding
	}
	maps.Copy(held, p.Outcome.Held)
	p.Outcome.Held, p.stands = held, standing.Conflicts
	return others
}

// standingAttention returns the report of the conflicts that stood, unless the run has gone on to change something.
func (r *run) standingAttention(to *target) (items []Attention) {
	if !r.ledger.UnchangedSince(to.peer.Standing.Generation) || to.fellShort() {
		return nil
	}
	items = slices.Grow(items, len(to.stands))
	for _, c := range to.stands {
		items = append(items, Attention{
			Path: c.Path, Kind: KindConflict, Remote: to.Name, Message: c.Message, Hint: c.Hint, LocalAuthor: c.LocalAuthor, RemoteAuthor: c.RemoteAuthor,
		})
	}
	return items
}

// repeatsIdleRun reports whether the run has ended with the ledger in which an earlier one found no history to settle.
func (r *run) repeatsIdleRun() bool {
	return slices.ContainsFunc(r.targets, func(to *target) bool {
		return to.stands != nil && r.ledger.UnchangedSince(to.peer.Standing.Generation)
	})
}

func mayStand(finding decide.Finding) bool {
	return finding.Reason == decide.Conflict || finding.Reason == decide.NoAncestor
}

// keepStanding notes the conflicts of a run that began at a generation of the ledger. attention is in order of path.
func (r *run) keepStanding(request Request, generation int, attention []Attention) {
	idle := r.ledger.UnchangedSince(generation) && r.ctx.Err() == nil
	for _, to := range r.targets {
		if idle && to.stands != nil && !to.fellShort() {
			continue
		}
		if to.peer.Standing = (session.Standing{}); !idle || to.fellShort() {
			continue
		}
		standing := session.Standing{Generation: generation, Terms: r.termsOf(to, request)}
		for _, item := range attention {
			if finding := to.outcome.Held[item.Path]; item.Remote == to.Name && mayStand(finding) {
				standing.Conflicts = append(standing.Conflicts, session.Conflict{
					Path: item.Path, Finding: finding, Message: item.Message, Hint: item.Hint, LocalAuthor: item.LocalAuthor, RemoteAuthor: item.RemoteAuthor,
				})
			}
		}
		to.peer.Standing = standing
	}
}
