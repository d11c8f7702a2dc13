package cli

import (
	"cmp"
	"fmt"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/wikisync/wikisync/internal/base/bytesize"
	"github.com/wikisync/wikisync/ledger"
	"github.com/wikisync/wikisync/syncer"
)

const (
	// maxNamed is how many paths one line of history names.
	maxNamed = 3
	// The id of a commit has commitDigits or more, and is cut to shownDigits.
	commitDigits, shownDigits = 40, 16
)

func (a *app) historyCommand() *cobra.Command {
	var limit int
	var full bool
	command := &cobra.Command{
		Use:     "history [PATH]",
		Short:   "List who changed what, with the runs, plans and saved versions",
		Example: "  wikisync history\n  wikisync history faq.md\n  wikisync show faq.md --version ID\n  wikisync restore faq.md --version ID",
		Args:    cobra.MaximumNArgs(1),
		RunE: func(command *cobra.Command, args []string) error {
			return a.withBundle(command.Context(), args, func(bundle *syncer.Bundle, paths []string) error {
				read := bundle.History
				if full {
					read = bundle.FullHistory
				}
				history, err := read(command.Context(), cmp.Or(paths...), limit)
				return a.finish(err, history, func() { a.printHistory(history, cmp.Or(paths...)) })
			})
		},
	}
	command.Flags().IntVar(&limit, "limit", 0, "list only the newest `N` of each")
	command.Flags().BoolVar(&full, "full", false, "wait for the remotes to tell the edits from before this folder's own record")
	return command
}

func (a *app) printHistory(history syncer.History, path string) {
	when := func(at time.Time) string { return at.Local().Format(time.DateTime) }
	heading := func(title string, items int) {
		if items > 0 {
			a.say("%s", title)
		}
	}
	switch {
	case len(history.Edits)+len(history.Runs)+len(history.Plans)+len(history.Versions)+len(history.Damaged) > 0:
	case path == "":
		a.say("nothing has been recorded yet")
		return
	default:
		a.say("nothing has been recorded of %s; check the path, and sync if the folder never has", path)
		return
	}
	heading("Edits", len(history.Edits))
	listSome(a, history.Edits, func(edit syncer.Revision) { a.say("  %s  %s", when(edit.Time), wordEdit(edit)) })
	if !history.EditsFrom.IsZero() {
		a.sayIn(faint, "  edits before %s are not listed; --full asks the remotes for them", when(history.EditsFrom))
	}
	heading("Runs", len(history.Runs))
	listSome(a, history.Runs, func(run ledger.Run) {
		changes := make([]string, len(run.Changes))
		for i, change := range run.Changes {
			changes[i] = change.Action + " " + change.Path
		}
		a.say("  %s  %-7s  %s", when(run.Time), run.Command, a.nameSome(changes))
	})
	heading("Deletion plans and moves", len(history.Plans))
	listSome(a, history.Plans, func(plan syncer.AppliedPlan) {
		applied := plan.By + " applied " + plan.ID
		if plan.AcceptedFrom != "" {
			applied = plan.ID + " was accepted from " + plan.AcceptedFrom
		}
		switch {
		case plan.Undoes != "":
			a.say("  %s  %s: undid %s in %s", when(plan.Time), applied, plan.Undoes, a.nameSome(plan.RolledBack))
		case len(plan.RolledBack) > 0:
			a.say("  %s  %s: rolled back %s", when(plan.Time), applied, a.nameSome(plan.RolledBack))
		case len(plan.Moved) > 0:
			moves := make([]string, len(plan.Moved))
			for i, move := range plan.Moved {
				moves[i] = move.From + " to " + move.To
			}
			besides := ""
			if n := len(plan.Deleted) - len(plan.Moved); n > 0 {
				besides = ", and deleted " + count(n, "file")
			}
			a.say("  %s  %s: moved %s%s", when(plan.Time), applied, a.nameSome(moves), besides)
		case len(plan.Deleted) > 0:
			a.say("  %s  %s: deleted %s", when(plan.Time), applied, a.nameSome(plan.Deleted))
		default:
			a.say("  %s  %s revoked %s: brought back %s", when(plan.Time), plan.By, strings.Join(plan.Revokes, ", "), a.nameSome(plan.Revoked))
		}
	})
	heading("Saved versions", len(history.Versions))
	listSome(a, history.Versions, func(version ledger.Version) {
		a.say("  %s  %s  %s (%s): %s", when(version.Time), version.ID, version.Path, bytesize.Size(version.Size), version.Reason)
	})
	heading("Damaged archives, whose versions are missing above; restore them from a backup, or remove them", len(history.Damaged))
	listSome(a, history.Damaged, func(archive string) { a.say("  %s", archive) })
}

func wordEdit(edit syncer.Revision) string {
	version, where := cmp.Or(edit.Version, "deleted"), "here"
	if len(version) >= commitDigits && strings.Trim(version, "0123456789abcdef") == "" {
		version = version[:shownDigits]
	}
	if edit.Remote != "" {
		where = "through " + edit.Remote
	}
	if edit.Removed {
		version, where = "removed", where+", on that side only"
	}
	if edit.Waiting {
		where += ", not taken in"
	}
	if !edit.Dated.IsZero() {
		where += ", dated " + edit.Dated.Local().Format(time.DateTime)
	}
	return strings.TrimSuffix(fmt.Sprintf("%-*s  %s by %s (%s): %s", shownDigits, version, edit.Path, cmp.Or(edit.Author, "somebody"), where, edit.Message), ": ")
}

func (a *app) nameSome(items []string) string {
	if len(items) > maxNamed && !a.verbose {
		return fmt.Sprintf("%s and %d more", strings.Join(items[:maxNamed], ", "), len(items)-maxNamed)
	}
	return strings.Join(items, ", ")
}
