// Package wording puts findings and faults into the words that a person reads.
package wording

import (
	"cmp"
	"fmt"

	"github.com/wikisync/wikisync/backends"
	"github.com/wikisync/wikisync/internal/base/bundlepath"
	"github.com/wikisync/wikisync/internal/base/loss"
	"github.com/wikisync/wikisync/internal/format/settings"
	"github.com/wikisync/wikisync/syncer/internal/decide"
)

// Kind sorts findings. Package syncer exports the same values.
type Kind string

// The kinds, besides those of a backends.Problem.
const (
	KindConflict        Kind = "conflict"
	KindMissingLocal    Kind = "missing-local"
	KindMissingRemote   Kind = "missing-remote"
	KindEmptied         Kind = "emptied"
	KindResurrected     Kind = "resurrected"
	KindUnreadable      Kind = "unreadable"
	KindBadName         Kind = "bad-name"
	KindDestructive     Kind = "destructive"
	KindRejected        Kind = "rejected"
	KindRemoteRewritten Kind = "remote-rewritten"
	KindPaused          Kind = "paused"
)

// Words tell of one finding. Hint is the way to clear it.
type Words struct {
	Kind                   Kind
	Message, Hint, MovedTo string
	Loss                   loss.Loss
}

// Remote is the one that a finding is about.
type Remote struct {
	Name, URL string
	// OneOfSeveral: a command must be told which remote is meant.
	OneOfSeveral bool
}

// KindOf returns the kind of a finding.
func KindOf(finding decide.Finding) Kind { return Describe("", finding, Remote{}).Kind }

// Describe puts a finding into words.
func Describe(path string, finding decide.Finding, from Remote) Words {
	say := func(kind Kind, message, hint string) Words {
		return Words{Kind: kind, Message: message, Hint: hint}
	}
	word, fromFlag := bundlepath.ShellWord(path), ""
	if from.OneOfSeveral {
		fromFlag = " --from " + from.Name
	}
	resolve, restore := "wikisync resolve "+word+fromFlag+" --take local|remote, or --edit", "wikisync restore "+word
	restoreOrDelete := restore
	if !bundlepath.IsRecord(path) {
		restoreOrDelete += ", or wikisync delete " + word + " --plan plan.json"
	}
	missing := func(kind Kind, message string) Words {
		held := say(kind, message, restoreOrDelete)
		if held.MovedTo = finding.Detail; held.MovedTo != "" && !finding.Sure {
			held.Message += "; it may have moved to " + held.MovedTo + ", but other files fit as well"
			held.Hint = "if so, wikisync mv --held; if not, " + restoreOrDelete
		} else if held.MovedTo != "" {
			held.Message = "it was moved to " + held.MovedTo + ", and the old path still exists on the other side"
			held.Hint = "finish the move with wikisync mv --held, or " + restore + "; with the setting moves=follow, a sync that may publish does so by itself"
		} else if finding.TooMany > 0 {
			held.Message += fmt.Sprintf("; %d files went at once, which is more than max_deletions", finding.TooMany)
			held.Hint = "if that was meant, wikisync delete --held --plan plan.json, or raise max_deletions; if not, wikisync restore --held"
		}
		if finding.Unpublished {
			held.Hint += "; until then " + held.MovedTo + " is not published to the wiki, so that the page there keeps its comments"
		}
		return held
	}
	if finding.Reason.IsOfReview() {
		return say(describeReview(path, finding, fromFlag))
	}
	switch finding.Reason {
	case decide.Conflict:
		if finding.Detail != "" {
			return say(KindConflict, "both sides changed it, and "+finding.Detail, resolve)
		}
		return say(KindConflict, "both sides changed it, and the changes do not merge", resolve)
	case decide.NoAncestor:
		return say(KindConflict, "both sides have this file, with different content and no common history",
			resolve+"; wikisync sync --adopt local|remote settles all such files, and wikisync mv --no-links gives yours another name if they are two pages")
	case decide.EditedAndDeleted:
		return say(KindConflict, "it was deleted on the remote, and edited here or on another remote",
			"wikisync resolve "+word+fromFlag+" --take local brings it back; --take remote deletes it")
	case decide.RaceConflict:
		if finding.Detail != "" {
			return say(KindConflict, "it was edited at "+finding.Detail+" as it moved here, and the changes do not merge", resolve)
		}
		return say(KindConflict, "two edits were saved at the same moment, and they do not merge", resolve)
	case decide.MissingLocal:
		return missing(KindMissingLocal, "it is gone from the folder; the remote keeps it")
	case decide.MissingRemote:
		return missing(KindMissingRemote, "it is gone from the remote; the folder keeps it")
	case decide.Emptied:
		if finding.Brake.Trip != nil {
			held := Words{Kind: KindEmptied, Loss: lossOf(finding.Brake)}
			held.Message, held.Hint = describeBrake(held.Loss)
			return held
		}
		return say(KindEmptied, "it has lost its content; the remote keeps the full file", restore+", or publish it with wikisync resolve "+word+" --take local")
	case decide.Destructive:
		return say(KindDestructive, finding.Detail,
			"wikisync resolve "+word+fromFlag+" --take local publishes it all the same, and --take remote takes the wiki's text; or change the edit")
	case decide.DeletedCopyHere:
		return say(KindResurrected, "a plan deleted it, but there is a copy in the folder", restoreOrDelete)
	case decide.DeletedCopyThere:
		return say(KindResurrected, "a plan deleted it, but there is a copy on the remote", restoreOrDelete)
	case decide.NameTaken:
		return say(KindBadName, "the remote's "+finding.Detail+" cannot be written: here that name is taken by a file, a folder or another spelling",
			"rename one of the two, then run wikisync sync")
	case decide.FaultyRecord:
		return say(KindUnreadable, "this deletion record deletes nothing: "+finding.Detail,
			"bring it back with wikisync restore, or remove it by hand from the folder and the remote")
	case decide.NewerRecord:
		return say(KindUnreadable, "this deletion record deletes nothing: "+finding.Detail, "upgrade wikisync")
	case decide.Unaudited:
		return say(KindUnreadable, "the remote refuses to list its versions, so it is not known whether the last upload replaced somebody's edit",
			"allow that again and run wikisync sync; or look through its versions on the remote, then run wikisync resolve "+word+" --take local")
	case decide.Rewritten:
		return say(KindRemoteRewritten, "the remote's branch was rewound, replaced or removed, so nothing was changed", rewrittenHint(from, fromFlag, finding.Detail))
	case decide.Paused:
		return say(KindPaused, finding.Problem.Message, finding.Problem.Hint)
	case decide.Reported:
		hint := "remove the cause, then run wikisync sync"
		if finding.IsProblem(backends.Rejected) {
			hint = "change the file or the remote's rules, then run wikisync sync"
		}
		return say(Kind(finding.Problem.Kind), finding.Problem.Message, cmp.Or(finding.Problem.Hint, hint))
	}
	return say(Kind(backends.Skipped), cmp.Or(map[decide.Reason]string{
		decide.SkipLink:       "it is a link, which remote " + from.Name + " cannot store",
		decide.SkipEmpty:      "it is empty, which remote " + from.Name + " cannot store",
		decide.SkipDangling:   "it is a link that leads nowhere, or round in a circle",
		decide.SkipPlan:       "it is a deletion plan for this folder",
		decide.SkipUntracked:  "an ignore rule matches it, and remote " + from.Name + " no longer has it",
		decide.SkipEntries:    "its entries for what remote " + from.Name + " lacks or has turned down are left out there",
		decide.SkipUnfiltered: "it is not UTF-8, so the filter of remote " + from.Name + " cannot be applied to its entries; save it as UTF-8",
		decide.SkipLeftBehind: "the filter now leaves it out, and remote " + from.Name + " still has it; to remove it from there alone, " + finding.Detail,
		decide.SkipMoving:     "its move to " + finding.Detail + " is under review; this edit waits, and follows the page once that is merged",
		decide.SkipMoveWaits:  "an edit of it is under review; its move to " + finding.Detail + " waits, and takes the edit along once that is merged",
		decide.SkipLocalEdit:  "it was changed here, and remote " + from.Name + settings.IsPullOnly + "; wikisync resolve " + word + " --from " + from.Name + " --take remote drops the change",
		decide.SkipLocalFile:  "it is new here, and remote " + from.Name + settings.IsPullOnly + "; remove it, or move it out of the folder",
		decide.SkipKept:       "a plan deleted it, and remote " + from.Name + " keeps it, having direction=pull; delete it there, or undo the plan",
		decide.SkipRemoteEdit: "it was changed on remote " + from.Name + ", which has direction=push; wikisync resolve " + word + " --from " + from.Name + " --take local replaces the change, and --take remote takes it in",
		decide.SkipRemoteFile: "only remote " + from.Name + " has it, which has direction=push; remove it there, or copy it into the folder",
	}[finding.Reason], finding.Detail), "")
}

// rewrittenHint names successor, the remote's default branch, if the bundle's own has gone.
func rewrittenHint(from Remote, fromFlag, successor string) string {
	follow := "wikisync remote set-url " + from.Name + " " + bundlepath.ShellWord(from.URL) + " --branch "
	if successor != "" {
		return "the remote's default branch is " + successor + "; if this one was renamed or merged, follow it with " +
			follow + bundlepath.ShellWord(successor) + "; wikisync sync --adopt local makes this one again"
	}
	return "wikisync sync --adopt remote" + fromFlag + " takes the remote's files; --adopt local publishes this folder's; " +
		"if the branch was only renamed, use " + follow + "NAME"
}

// describeReview words a finding for which Reason.IsOfReview holds.
func describeReview(path string, finding decide.Finding, fromFlag string) (kind Kind, message, hint string) {
	resolve := "wikisync resolve " + bundlepath.ShellWord(path) + fromFlag
	const closed = "the review ended without it, so it is not offered again"
	switch finding.Reason {
	case decide.Contested:
		if finding.Detail != "" {
			return KindConflict, "a plan or a move removes it, and somebody else changed it on the review branch",
				"wait until the request is merged, which keeps their change; " + resolve + " --take local proposes the removal in its place"
		}
		return KindConflict, "somebody else changed it on the review branch, and the changes do not merge",
			resolve + " --take remote takes the review branch's text, and --take local proposes this one in its place; or wait until the request is merged"
	case decide.DeclinedPlan:
		return KindRejected, "it is a part of plan " + finding.Detail + ", and " + closed,
			"wikisync undo " + finding.Detail + " cancels the plan; " + resolve + " --take local offers it again"
	case decide.DeclinedNew:
		return KindRejected, "it was proposed as a new file, and " + closed + " until it changes",
			"remove the file to give it up; " + resolve + " --take local offers it again"
	}
	return KindRejected, "this change was proposed, and " + closed + " until the file changes",
		resolve + " --take remote takes the main branch's text; --take local offers it again"
}
