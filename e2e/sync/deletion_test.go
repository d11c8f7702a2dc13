package sync_test

import (
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"
)

// plan is the JSON of a plan file.
type plan struct {
	file string

	Version int       `json:"version"`
	ID      string    `json:"id"`
	Bundle  string    `json:"bundle"`
	Created time.Time `json:"created"`
	Expires time.Time `json:"expires"`
	Entries []struct {
		Path     string   `json:"path"`
		Hash     string   `json:"hash"`
		Size     int      `json:"size"`
		LinkedBy []string `json:"linked_by"`
	} `json:"entries"`
}

func (p plan) paths() (paths []string) {
	for _, entry := range p.Entries {
		paths = append(paths, entry.Path)
	}
	return paths
}

func (p plan) record() string { return ".wikisync-deletions/" + p.ID + ".json" }

func (r replica) planFile() string { return filepath.Join(r.Home, "plan.json") }

func (r replica) plans(args ...string) plan {
	r.t.Helper()
	made := ask[plan](r, append([]string{"delete", "--plan", r.planFile()}, args...)...)
	made.file = r.planFile()
	return made
}

func (r replica) deletes(args ...string) plan {
	r.t.Helper()
	made := r.plans(args...)
	r.report("apply", made.file).is("synced")
	return made
}

func TestDeletionReachesEveryReplicaAndIsUndone(t *testing.T) {
	onBoth(t, func(t *testing.T, r remote) {
		a, b := pair(t, r)
		offline := join(t, r)
		applied := a.with("WIKISYNC_USER=Ada").deletes("faq.md", "tables/orders.md")
		b.sync()
		b.edit("tables/users.md", "First.", "Meanwhile.")
		b.sync()
		agreed := settle(t, r, offline, a, b)
		lacks(t, agreed, "faq.md", "tables/orders.md")
		never(t, agreed["index.md"]+agreed["tables/index.md"], "faq.md", "orders.md")
		once(t, agreed["log.md"], applied.ID, "* One", "* Four")
		mentions(t, agreed[applied.record()], "faq.md", "tables/orders.md")

		trail := ask[history](offline, "history").Plans
		equal(t, "plans in the history", len(trail), 1)
		equal(t, "the plan and who applied it", trail[0].ID+" "+trail[0].By, applied.ID+" Ada")
		equal(t, "applied after it was made", trail[0].Time.Before(applied.Created), false)
		sameSet(t, "what went", trail[0].Deleted, "faq.md", "tables/orders.md")

		b.report("undo", applied.ID).is("synced")
		agreed = settle(t, r, a, offline, b)
		for _, path := range []string{"faq.md", "tables/orders.md", "index.md", "tables/index.md"} {
			equal(t, path, agreed[path], handbook()[path])
		}
	})
}

func TestUndoBeforeAReplicaHearsOfThePlan(t *testing.T) {
	onBoth(t, func(t *testing.T, r remote) {
		a, offline := pair(t, r)
		applied := a.deletes("tables")
		a.report("undo", applied.file).is("synced")
		a.report("undo", applied.file).is("synced").did()
		a.Run("apply", applied.file)
		agreed := settle(t, r, offline, a)
		for path, content := range handbook() {
			if path != "log.md" {
				equal(t, path, agreed[path], content)
			}
		}
	})
}

func TestCopyEditedOfflineReturns(t *testing.T) {
	onBoth(t, func(t *testing.T, r remote) {
		a, offline := pair(t, r)
		offline.edit("faq.md", "First.", "Still needed.")
		a.deletes("faq.md", "tables/orders.md")
		agreed := settle(t, r, offline, a)
		once(t, agreed["faq.md"], "Still needed.")
		once(t, agreed["index.md"], "(faq.md)")
		lacks(t, agreed, "tables/orders.md")
	})
}

func TestReplicaThatMissedAnEditStillDeletes(t *testing.T) {
	onBoth(t, func(t *testing.T, r remote) {
		a, offline := pair(t, r)
		a.edit("faq.md", "First.", "Last words.")
		a.sync()
		a.deletes("faq.md")
		lacks(t, settle(t, r, offline, a), "faq.md")
	})
}

func TestLateJoinerDoesNotRepublish(t *testing.T) {
	onBoth(t, func(t *testing.T, r remote) {
		a := publish(t, r, handbook())
		a.deletes("faq.md")
		late := newReplica(t, r)
		late.put(handbook())
		late.try("--remote", r.url()).holds("resurrected", "faq.md")
		late.try().holds("resurrected", "faq.md").did()
		lacks(t, r.files(), "faq.md")
		never(t, r.files()["index.md"], "faq.md")
		equal(t, "the stale copy", late.read("faq.md"), page("FAQ"))

		late.ok("restore", "faq.md")
		equal(t, "restored on purpose", settle(t, r, late, a)["faq.md"], page("FAQ"))
	})
}

func TestCopyUploadedAgainByAnotherToolIsHeld(t *testing.T) {
	onBoth(t, func(t *testing.T, r remote) {
		a := publish(t, r, handbook())
		a.deletes("faq.md")
		r.put(files{"faq.md": page("FAQ")})
		a.try().holds("resurrected", "faq.md").did()
		equal(t, "the remote's copy", r.files()["faq.md"], page("FAQ"))
		a.deletes("faq.md")
		lacks(t, agree(t, r, a), "faq.md")
	})
}

func TestNewPageAtADeletedPath(t *testing.T) {
	t.Parallel()
	for name, content := range map[string]string{"new text": page("Questions"), "the same text": page("FAQ")} {
		t.Run(name, func(t *testing.T) {
			onBoth(t, func(t *testing.T, r remote) {
				a, b := pair(t, r)
				a.deletes("faq.md")
				b.sync()
				b.write("faq.md", content)
				agreed := settle(t, r, b, a)
				equal(t, "the page", agreed["faq.md"], content)
				once(t, agreed["index.md"], "(faq.md)")

				a.remove("faq.md")
				a.try().holds("missing-local", "faq.md")
				equal(t, "the remote's copy", r.files()["faq.md"], content)
			})
		})
	}
}

func TestOnePlanClearsAHoldEverywhere(t *testing.T) {
	onBoth(t, func(t *testing.T, r remote) {
		a, b := pair(t, r)
		r.remove("faq.md")
		a.remove("tables/users.md")
		a.try().is("attention")
		b.try().holds("missing-remote", "faq.md")
		sameSet(t, "planned", a.deletes("--held").paths(), "faq.md", "tables/users.md")
		lacks(t, settle(t, r, b, a), "faq.md", "tables/users.md")
	})
}

func TestEmptiedFolderGoesWithItsIndex(t *testing.T) {
	onBoth(t, func(t *testing.T, r remote) {
		tree := handbook()
		delete(tree, "tables/log.md")
		a, b := publish(t, r, tree), join(t, r)
		applied := a.deletes("tables/orders.md", "tables/users.md")
		agreed := settle(t, r, b, a)
		sameSet(t, "left", pathsOf(agreed), "index.md", "log.md", "faq.md", applied.record())
		never(t, agreed["index.md"], "tables")
		for _, each := range []replica{a, b} {
			_, err := os.Stat(each.path("tables"))
			equal(t, "the folder is gone", os.IsNotExist(err), true)
		}
		if d, ok := r.(driveRemote); ok {
			equal(t, "the folder is in Drive", slices.Contains(d.Names(""), "tables"), false)
		}
	})
}

func TestPlanIsOneCommitAndAppliesOnce(t *testing.T) {
	t.Parallel()
	g := newGit(t)
	a := publish(t, g, handbook())
	applied := a.deletes("faq.md", "tables/orders.md")
	equal(t, "commits", g.writes(), 2)
	sameSet(t, "the commit", strings.Split(g.git("show", "--format=", "--name-status", "--no-renames", "main"), "\n"),
		"A\t"+applied.record(), "D\tfaq.md", "D\ttables/orders.md", "M\tindex.md", "M\ttables/index.md", "M\tlog.md")
	a.report("apply", applied.file).is("synced").did()
	equal(t, "commits", g.writes(), 2)
}

func TestApplyKilledAtEachStepIsFinished(t *testing.T) {
	t.Parallel()
	for name, newRemote := range map[string]func(*testing.T) remote{
		"git": func(t *testing.T) remote { return newGit(t) }, "feishu": func(t *testing.T) remote { return newDrive(t) },
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			n, killed := 0, true
			for ; killed; n++ {
				killed = false
				t.Run(fmt.Sprint(n), func(t *testing.T) { killed = applyKilledAt(t, newRemote(t), n) })
			}
			equal(t, "several steps were tried", n > 2, true)
		})
	}
}

// applyKilledAt kills apply at its nth step, of those that leave a state of their own: the first, and each side of a write.
func applyKilledAt(t *testing.T, r remote, n int) (killed bool) {
	a := publish(t, r, handbook())
	made := a.plans("faq.md", "tables/orders.md")
	seen := 0
	killed = a.killedAt(r, func(s step) bool {
		if seen == 0 || s.upload {
			seen++
		}
		return seen > n
	}, "apply", made.file)
	// Once the record is out, any run finishes the plan.
	if _, committed := r.files()[made.record()]; committed && n%3 != 0 {
		a.sync()
	} else {
		a.report("apply", made.file).is("synced")
	}
	agreed := agree(t, r, a)
	sameSet(t, "left", pathsOf(agreed), "index.md", "log.md", "tables/index.md", "tables/log.md", "tables/users.md", made.record())
	never(t, agreed["index.md"]+agreed["tables/index.md"], "faq.md", "orders.md")
	once(t, agreed["log.md"], made.ID)
	return killed
}

func TestFileEditedWhileApplyRunsStays(t *testing.T) {
	onBoth(t, func(t *testing.T, r remote) {
		a := publish(t, r, handbook())
		made := a.plans("faq.md", "tables/orders.md")
		during(t, r, beforeUpload, func() { r.put(files{"faq.md": page("FAQ") + "Just in time.\n"}) })
		if a.Run("apply", made.file).Status == 1 {
			t.Fatal("apply failed")
		}
		agreed := settle(t, r, a)
		once(t, agreed["faq.md"], "Just in time.")
		once(t, agreed["index.md"], "(faq.md)")
	})
}

func TestBadPlansDeleteNothing(t *testing.T) {
	onBoth(t, func(t *testing.T, r remote) {
		a, b := pair(t, r)
		refused := func(who replica, file string) failure {
			t.Helper()
			local, published := who.files(), r.files()
			reason := who.refuses(2, "apply", file)
			equal(t, "the code", reason.Code, "bad-plan")
			sameFiles(t, "the folder", who.files(), local)
			sameFiles(t, "the remote", r.files(), published)
			return reason
		}
		made := a.plans("faq.md", "tables/orders.md", "--expires", "1s")
		time.Sleep(time.Until(made.Expires) + 10*time.Millisecond)
		mentions(t, refused(a, made.file).Message, "expired")

		made = a.plans("faq.md", "tables/orders.md")
		elsewhere := publish(t, newGit(t), handbook())
		refused(elsewhere, made.file)

		sealed := a.read("../plan.json")
		for _, content := range []string{edited(t, sealed, "tables/orders.md", "tables/users.md"), sealed[:len(sealed)/2], "", "[]"} {
			a.write("../edited.json", content)
			refused(a, "../edited.json")
		}

		a.edit("faq.md", "First.", "Changed here.")
		mentions(t, refused(a, made.file).Message, "faq.md")
		a.write("faq.md", page("FAQ"))
		b.edit("tables/orders.md", "First.", "Changed there.")
		b.sync()
		mentions(t, refused(a, made.file).Message, "tables/orders.md")
	})
}

func TestPlanningChangesNothing(t *testing.T) {
	onBoth(t, func(t *testing.T, r remote) {
		tree := handbook()
		tree["faq.md"] += "\nSee [orders](tables/orders.md).\n"
		maps.Copy(tree, files{"art/a.png": "a", "art/deep/b.png": "b", "art/c.txt": "c", "art/[x].txt": "x"})
		a := publish(t, r, tree)
		writes := r.writes()

		made := a.plans("tables/orders.md")
		equal(t, "the header", fmt.Sprint(made.Version, " ", made.Bundle, " ", made.Expires.Sub(made.Created)), "1 handbook 24h0m0s")
		equal(t, "the size", made.Entries[0].Size, len(page("Orders")))
		sameSet(t, "links that would break", made.Entries[0].LinkedBy, "faq.md")
		mentions(t, a.read("../plan.json"), made.ID, made.Entries[0].Hash)
		mentions(t, a.ok("delete", "tables/orders.md", "--plan", made.file), "tables/orders.md", "faq.md", "origin")

		sameSet(t, "a glob", a.plans("art/**/*.png").paths(), "art/a.png", "art/deep/b.png")
		sameSet(t, "a name like a glob", a.plans("art/[x].txt").paths(), "art/[x].txt")
		sameSet(t, "a folder, twice", a.plans("art/deep/", "art/deep/b.png").paths(), "art/deep/b.png")
		sameSet(t, "from a subfolder", a.in(a.path("art")).plans("*.png", "../faq.md").paths(), "art/a.png", "faq.md")
		sameSet(t, "the root", a.plans(".", "--allow-root").paths(), pathsOf(tree)...)
		sameFiles(t, "the folder", a.files(), tree)
		equal(t, "writes", r.writes(), writes)
	})
}

func TestPlansThatAreRefused(t *testing.T) {
	onBoth(t, func(t *testing.T, r remote) {
		a := publish(t, r, handbook())
		refused := func(args ...string) string {
			t.Helper()
			reason := a.refuses(1, append([]string{"delete", "--plan", a.planFile()}, args...)...)
			_, err := os.Stat(a.planFile())
			equal(t, "no plan was written", os.IsNotExist(err), true)
			return reason.Message + reason.Hint
		}
		for _, args := range [][]string{{}, {"--held"}, {"nothing.md"}, {"*.pdf"}, {"../outside"}, {".wikisync"}, {""}} {
			refused(args...)
		}
		for _, root := range []string{".", "**", "tables/..", a.Dir} {
			mentions(t, refused(root), "--allow-root")
		}
		a.edit("tables/users.md", "First.", "Unsynced.")
		mentions(t, refused("tables"), "tables/users.md")
		r.put(files{"faq.md": page("FAQ") + "Not pulled yet.\n"})
		mentions(t, refused("faq.md"), "faq.md")
		a.edit("faq.md", "Third.\n", "Third.\nIn conflict.\n")
		a.try().holds("conflict", "faq.md")
		mentions(t, refused("faq.md"), "faq.md")
	})
}
