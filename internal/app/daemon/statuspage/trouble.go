package statuspage

import (
	"errors"
	"slices"

	"github.com/wikisync/wikisync/internal/base/fault"
	"github.com/wikisync/wikisync/syncer"
)

// This file words for the page what the daemon words for a terminal.

var noAnswerYet = &syncer.Failure{Code: "waiting", Message: "the remote has not answered yet"}

// hintOf leaves out a command for which the page has a button.
func hintOf(item syncer.Attention) string {
	if groupName(item) != "other" || isRejectedProposal(item) {
		return ""
	}
	return item.Hint
}

func failureOf(item syncer.Attention) *syncer.Failure {
	return &syncer.Failure{Code: string(item.Kind), Message: item.Message, Hint: hintOf(item)}
}

// shownFailure tells a person's pause, which Resume ends, from the daemon's for a folder that is missing or not fit to sync.
func shownFailure(why *syncer.Failure, paused *syncer.Pause) *syncer.Failure {
	switch {
	case why == nil || why.Code != string(syncer.KindPaused):
		return why
	case paused != nil:
		return &syncer.Failure{Code: why.Code, Message: why.Message}
	}
	return &syncer.Failure{Code: "folder", Message: why.Message, Hint: why.Hint}
}

// refusalOf tells a remote that is not there from a file or an edit that is not, since the engine gives both one code.
func refusalOf(err error) *syncer.Failure {
	why := syncer.FailureOf(err)
	var ofRemote interface{ RemoteName() string }
	if fault.Is(err, fault.NotFound) && errors.As(err, &ofRemote) {
		why.Code = "no-remote"
	}
	return why
}

// whyNotSynced keeps a run that could move nothing from reading as one that had nothing to move.
func whyNotSynced(report syncer.Report) *syncer.Failure {
	i := slices.IndexFunc(report.Attention, func(item syncer.Attention) bool {
		return item.Kind == syncer.KindPaused || item.Kind == syncer.KindRemoteRewritten || item.Kind == syncer.KindRejected && !isRejectedProposal(item)
	})
	switch {
	case report.Error != nil:
		return report.Error
	case i >= 0:
		item := report.Attention[i]
		why := &syncer.Failure{Code: string(item.Kind), Message: item.Message, Hint: item.Hint}
		if item.Kind == syncer.KindRejected && !report.Refused {
			why.Code = "not-offered"
		}
		return shownFailure(why, report.Paused)
	case len(report.Waiting) > 0:
		return noAnswerYet
	}
	return nil
}
