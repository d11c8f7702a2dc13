package statuspage

import (
	"maps"
	"slices"

	"github.com/wikisync/wikisync/internal/base/bundlepath"
	"github.com/wikisync/wikisync/internal/service/socket"
	"github.com/wikisync/wikisync/syncer"
)

// result is how far something that is saved in the folder has got. A refusal is no result, but an error.
type result string

// The results, from best to worst.
const (
	published result = "published"
	// proposed is on a review branch.
	proposed result = "proposed"
	// waiting is published by a later run, with nobody's help.
	waiting result = "waiting"
	// unpublished stays here until a person acts.
	unpublished result = "unpublished"
)

// outcome is what an action has achieved so far.
type outcome struct {
	// ID asks for it again.
	ID     string          `json:"id,omitempty"`
	Result result          `json:"result"`
	Why    *syncer.Failure `json:"why,omitempty"`
	// Files is how many the action changed, and Changes how many the run after it moved.
	Files   int `json:"files"`
	Changes int `json:"changes"`
	// Attention counts what needs a person in the whole bundle.
	Attention int `json:"attention"`
}

// judge says how far paths have got, or for nil the whole bundle. ran: the status is of a run that began after they were saved.
func judge(paths []string, ran bool, status socket.BundleStatus) (result, *syncer.Failure) {
	asked := setOf(paths)
	// An action may have written a deletion record, which it does not name.
	concerns := func(path string) bool { return paths == nil || asked[path] || bundlepath.IsRecord(path) }
	switch {
	case !ran:
		return waiting, noAnswerYet
	case status.LastError != nil && status.LastError.Code == string(syncer.KindRemoteRewritten):
		return unpublished, status.LastError
	case status.LastError != nil:
		return waiting, shownFailure(status.LastError, status.Paused)
	case len(status.Waiting) > 0:
		return waiting, noAnswerYet
	}
	for _, item := range status.Attention {
		if asked[item.Path] || concerns(item.Path) && item.Kind == syncer.KindRejected {
			return unpublished, failureOf(item)
		}
	}
	for _, skip := range status.Skipped {
		if asked[skip.Path] {
			return unpublished, &syncer.Failure{Code: "skipped", Message: skip.Reason}
		}
	}
	if slices.ContainsFunc(unsent(status.Report), concerns) {
		return waiting, nil
	}
	for _, review := range status.Reviews {
		if slices.ContainsFunc(review.Paths, concerns) {
			return proposed, nil
		}
	}
	return published, nil
}

// unsent returns, in order, the paths that a later run will send to some remote with nobody's help.
func unsent(report syncer.Report) []string {
	inReview, paths := map[string]map[string]bool{}, map[string]bool{}
	for _, review := range report.Reviews {
		inReview[review.Remote] = setOf(review.Paths)
	}
	for _, change := range report.Pending {
		if change.Action != syncer.ActionPull && !inReview[change.Remote][change.Path] {
			paths[change.Path] = true
		}
	}
	for _, item := range report.Attention {
		delete(paths, item.Path)
	}
	return slices.Sorted(maps.Keys(paths))
}

func setOf(paths []string) map[string]bool {
	set := make(map[string]bool, len(paths))
	for _, path := range paths {
		set[path] = true
	}
	return set
}

// knownOffline are the kinds that the folder and the ledger can tell of without a remote.
var knownOffline = []syncer.Kind{syncer.KindConflict, syncer.KindMissingLocal, syncer.KindMissingRemote, syncer.KindEmptied, syncer.KindResurrected}

// corrected replaces what a run found with what a later look at the folder did, if there was one. The saved paths are pending in any case.
func corrected(status socket.BundleStatus, look *syncer.Report, saved []string) socket.BundleStatus {
	isSaved := setOf(saved)
	status.Attention = slices.DeleteFunc(slices.Clone(status.Attention), func(item syncer.Attention) bool {
		return isSaved[item.Path] || look != nil && slices.Contains(knownOffline, item.Kind)
	})
	if look != nil {
		status.Pending, status.Reviews = look.Changes, look.Reviews
		for _, item := range look.Attention {
			if slices.Contains(knownOffline, item.Kind) {
				status.Attention = append(status.Attention, item)
			}
		}
	}
	for _, item := range status.Attention {
		delete(isSaved, item.Path)
	}
	status.Pending = slices.Clone(status.Pending)
	for _, path := range slices.Sorted(maps.Keys(isSaved)) {
		status.Pending = append(status.Pending, syncer.Change{Path: path, Action: syncer.ActionPush})
	}
	switch {
	case status.State == syncer.StateFailed:
	case len(status.Attention) > 0:
		status.State = syncer.StateAttention
	default:
		status.State = syncer.StatePending
	}
	return status
}
