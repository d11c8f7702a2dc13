package sync_test

import (
	"strings"
	"testing"
)

func TestApplyPublishesOnlyThePlan(t *testing.T) {
	onBoth(t, func(t *testing.T, r remote) {
		a := publish(t, r, handbook())
		a.write("draft.md", page("Draft"))
		a.edit("faq.md", "First.", "Half a thought.")
		a.deletes("tables/users.md")
		lacks(t, r.files(), "draft.md", "tables/users.md")
		equal(t, "the page being edited", r.files()["faq.md"], page("FAQ"))
		a.sync().did("push draft.md", "push faq.md", "index index.md")
	})
}

func TestARefusedPlanReportsNoChange(t *testing.T) {
	onBoth(t, func(t *testing.T, r remote) {
		a := publish(t, r, handbook())
		a.plans("tables")
		r.put(files{"tables/orders.md": page("Orders") + "More.\n"})
		var refused report
		a.Run("apply", a.planFile(), "--json").Want(2).Decode(&refused)
		equal(t, "changes", len(refused.Changes), 0)
	})
}

func TestHeldPlanOfTheWholeBundleNeedsTheFlag(t *testing.T) {
	t.Parallel()
	a := publish(t, newGit(t), handbook())
	a.remove(pathsOf(handbook())...)
	mentions(t, a.refuses(1, "delete", "--held", "--plan", a.planFile()).Hint, "--allow-root")
	equal(t, "entries", len(a.plans("--held", "--allow-root").Entries), len(handbook()))
}

func TestApplyAfterUndoSaysSo(t *testing.T) {
	t.Parallel()
	a := publish(t, newGit(t), handbook())
	a.ok("undo", a.deletes("faq.md").ID)
	output := a.ok("apply", a.planFile())
	equal(t, "it says undone: "+output, strings.Contains(output, "undone"), true)
	equal(t, "the page", a.read("faq.md"), page("FAQ"))
}
