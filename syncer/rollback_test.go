package syncer_test

import (
	"bytes"
	"encoding/json"
	"fmt"
	"maps"
	"os"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/wikisync/wikisync/internal/base/fault"
	"github.com/wikisync/wikisync/internal/base/revision"
	"github.com/wikisync/wikisync/internal/format/deletion"
	"github.com/wikisync/wikisync/internal/testkit/memremote"
	"github.com/wikisync/wikisync/syncer"
)

// accident is a bundle that people have edited on its remote since start.
type accident struct {
	remote *memremote.Remote
	a, b   *replica
	start  time.Time
}

func begin(t *testing.T, remote *memremote.Remote, files map[string]string) accident {
	remote.SetClock(time.Now)
	a, b := pair(t, remote, files)
	return accident{remote, a, b, time.Now()}
}

// writes has somebody put pairs of path and content on the remote, which both replicas then pull.
func (s accident) writes(name string, pairs ...string) {
	s.remote.As(revision.Author{Name: name, Email: strings.ToLower(strings.Fields(name)[0]) + "@example.com"}, func() {
		for pair := range slices.Chunk(pairs, 2) {
			s.remote.Put(pair[0], pair[1])
		}
	})
	s.a.sync()
	s.b.sync()
}

// wantPages checks what both replicas and the remote settle on, but for the log and the records.
func (s accident) wantPages(want map[string]string) {
	s.a.t.Helper()
	for _, r := range []*replica{s.a, s.b, s.a} {
		r.sync()
	}
	s.a.wantSettled()
	s.b.wantSettled()
	if got := pagesOf(s.a.tree()); !maps.Equal(got, pagesOf(maps.Clone(want))) {
		s.a.t.Fatalf("the bundle holds\n%q\nwant\n%q", got, pagesOf(maps.Clone(want)))
	}
}

func (r *replica) planRollback(to time.Time, author string, paths ...string) ([]byte, deletion.Plan) {
	r.t.Helper()
	content, err := r.Rollback(r.context(), syncer.RollbackRequest{To: to, Author: author, Paths: paths})
	r.must(err)
	plan, err := deletion.ParsePlan(content)
	r.must(err)
	return content, plan
}

func (r *replica) rollBack(to time.Time, author string, paths ...string) deletion.Plan {
	r.t.Helper()
	content, plan := r.planRollback(to, author, paths...)
	report, err := r.Apply(r.context(), content)
	if r.must(err); len(report.Attention) > 0 {
		r.t.Fatalf("the rollback needs attention: %+v", report.Attention)
	}
	return plan
}

func (r *replica) undoRollback(id string) syncer.Report {
	r.t.Helper()
	report, err := r.Undo(r.context(), id)
	if r.must(err); len(report.Attention) > 0 {
		r.t.Fatalf("the undo needs attention: %+v", report.Attention)
	}
	return report
}

func wantLeft(t *testing.T, plan deletion.Plan, want map[string]string) {
	t.Helper()
	for _, left := range plan.Rollback.Left {
		if why, ok := want[left.Path]; !ok || !strings.Contains(left.Why, why) {
			t.Errorf("%s is left, since %s; want %q", left.Path, left.Why, why)
		}
	}
	if len(plan.Rollback.Left) != len(want) {
		t.Fatalf("left are %+v, want %q", plan.Rollback.Left, want)
	}
}

func TestARollbackByTimeIsUndoneOnAnotherReplica(t *testing.T) {
	onBothShapes(t, func(t *testing.T, remote *memremote.Remote) {
		s := begin(t, remote, map[string]string{
			"edited.md": lines("1", "5"), "deleted.md": "deleted\n", "old/moved.md": lines("moved", "page"), "logo.png": "\x89PNG\x00\xff1", "same.md": "same\n",
		})
		before := s.a.tree()
		s.writes("Ann", "edited.md", lines("one", "5"), "added.md", "added\n", "logo.png", "\x89PNG\x00\xff2")
		s.b.deleteNow("deleted.md")
		s.b.mv("old/moved.md", "new/moved.md")
		s.b.sync()
		s.writes("Bob", "new/moved.md", lines("moved", "and edited"))
		after, writes := s.a.tree(), remote.Writes()

		content, plan := s.a.planRollback(s.start, "")
		report, err := s.b.CheckPlan(t.Context(), content)
		if s.b.must(err); len(report.Changes) != 6 || plan.Version != 3 || remote.Writes() != writes || !maps.Equal(s.a.tree(), after) {
			t.Fatalf("the plan, or its check, is no dry run of six changes: %+v", report)
		}
		for range 2 {
			_, err = s.a.Apply(t.Context(), content)
			s.a.must(err)
			s.wantPages(before)
		}
		for range 2 {
			s.b.undoRollback(plan.ID)
			s.wantPages(after)
		}
		if report, err = s.a.Apply(t.Context(), content); err != nil || !strings.Contains(fmt.Sprint(report.Notes), "and then undone") {
			t.Fatalf("applying it again gives %+v", report)
		}
		s.wantPages(after)
	})
}

func TestARollbackByAuthorKeepsEverybodyElsesEdits(t *testing.T) {
	onBothShapes(t, func(t *testing.T, remote *memremote.Remote) {
		page := func(words string) string { return strings.ReplaceAll(words, " ", "\n\n") + "\n" }
		s := begin(t, remote, map[string]string{"p.md": page("a b c d e"), "clash.md": page("a b"), "gutted.md": page("g h i"), "moves.md": page("m n o")})
		s.writes("Ann Lee", "p.md", page("ann b c d e"), "gutted.md", page("g ann i"))
		s.writes("Tidy Bot", "p.md", page("ann bot c d e"), "clash.md", page("bot b"), "gutted.md", "x\n", "junk.md", "junk\n", "adopted.md", page("bot"), "moves.md", page("bot n o"))
		s.writes("Ann Lee", "p.md", page("ann bot between d e"), "clash.md", page("ann b"), "adopted.md", page("bot ann"), "ann.md", "ann\n")
		s.writes("Tidy Bot", "p.md", page("ann bot between bot e"), "adopted.md", "x\n")
		s.writes("Ann Lee", "p.md", page("ann bot between bot after"))
		s.b.mv("moves.md", "moved.md")
		s.b.sync()
		s.a.sync()

		_, err := s.a.Rollback(t.Context(), syncer.RollbackRequest{To: s.start, Author: "Tidy"})
		if !fault.Is(err, fault.NotFound) || !strings.Contains(err.Error(), `"Tidy Bot" <tidy@example.com>`) || !strings.Contains(err.Error(), "Ann Lee") {
			t.Fatalf("an unknown author gives %v", err)
		}
		for _, name := range []string{"TIDY@example.com", "Tidy Bot <tidy@example.com>"} {
			if _, plan := s.a.planRollback(s.start, name); len(plan.Entries) != 5 {
				t.Fatalf("%s has the entries %+v", name, plan.Entries)
			}
		}
		plan := s.a.rollBack(s.start, " tidy  bot")
		wantLeft(t, plan, map[string]string{"clash.md": "clashes with a later one by Ann Lee", "adopted.md": "not deleted"})
		want := map[string]string{
			"p.md": page("ann b between d after"), "clash.md": page("ann b"), "gutted.md": page("g ann i"),
			"adopted.md": page("bot ann"), "ann.md": "ann\n", "moved.md": page("m n o"),
		}
		s.wantPages(want)

		s.writes("Ann Lee", "moved.md", page("m n later"), "gutted.md", page("g later i"))
		if report := s.b.undoRollback(plan.ID); !strings.Contains(fmt.Sprint(report.Notes), "gutted.md is not undone") {
			t.Fatalf("the undo says %q", report.Notes)
		}
		maps.Copy(want, map[string]string{
			"p.md": page("ann bot between bot after"), "gutted.md": page("g later i"), "adopted.md": "x\n", "junk.md": "junk\n", "moved.md": page("bot n later"),
		})
		s.wantPages(want)
	})
}

func TestARollbackBringsBackCuratedEntriesAndAddsToTheLog(t *testing.T) {
	onBothShapes(t, func(t *testing.T, remote *memremote.Remote) {
		index := "# Wiki\n\nStart here.\n\n* [Alpha](a.md) - Read this first\n* [B](b.md) - About B\n"
		log := "# Log\n\n## 2026-01-01\n\n* Began\n"
		s := begin(t, remote, map[string]string{"index.md": index, "log.md": log, "a.md": concept("A", "a\n"), "b.md": concept("B", "b\n")})
		before := s.a.tree()
		s.writes("Bot", "a.md", "x\n", "new/c.md", concept("C", "c\n"), "log.md", log+"* Tidied\n", "index.md", "# Wiki\n\n* [B](b.md) - About B\n")
		content, err := s.a.Rollback(t.Context(), syncer.RollbackRequest{To: s.start, Author: "bot", Reason: "A bad run"})
		s.a.must(err)
		_, err = s.a.Apply(t.Context(), content)
		s.a.must(err)
		s.wantPages(before)
		if log := s.b.read("log.md"); strings.Count(log, "(plan ") != 1 || !strings.Contains(log, "Tidied") || !strings.Contains(log, "Reason: A bad run") {
			t.Fatalf("the log is\n%s", log)
		}

		start := time.Now()
		s.b.deleteNow("a.md")
		s.a.sync()
		s.a.rollBack(start, "", "a.md")
		s.wantPages(before)
	})
}

func TestARollbackLeavesWhatIsNotSettledAndBringsBackWhatIsHeld(t *testing.T) {
	onBothShapes(t, func(t *testing.T, remote *memremote.Remote) {
		files := map[string]string{"typed.md": "1\n", "conflict.md": "1\n", "unpulled.md": "1\n", "lost.md": "lost\n", "removed.md": "removed\n"}
		s := begin(t, remote, files)
		s.writes("Bot", "typed.md", "2\n")
		s.a.write("conflict.md", "mine\n")
		s.a.remove("removed.md")
		remote.Put("conflict.md", "theirs\n")
		remote.Remove("lost.md")
		s.a.sync("conflict conflict.md", "missing-remote lost.md", "missing-local removed.md")
		s.a.write("typed.md", "3\n")
		remote.Put("unpulled.md", "2\n")
		content, plan := s.a.planRollback(s.start, "")
		wantLeft(t, plan, map[string]string{"typed.md": "unsynced", "conflict.md": "conflict", "unpulled.md": "unsynced"})
		_, err := s.a.Apply(t.Context(), content)
		s.a.must(err)
		s.a.sync("conflict conflict.md")
		maps.Copy(files, map[string]string{"typed.md": "3\n", "conflict.md": "theirs\n", "unpulled.md": "2\n"})
		if got := pagesOf(remote.Files()); !maps.Equal(got, files) || s.a.read("conflict.md") != "mine\n" {
			t.Fatalf("the remote holds %q", got)
		}
	})
}

func TestAStaleOrEditedRollbackChangesNothing(t *testing.T) {
	t.Parallel()
	s := begin(t, memremote.NewGit(), map[string]string{"p.md": "good\n", "q.md": "q\n", "gone.md": "gone\n"})
	s.b.deleteNow("gone.md")
	s.writes("Bot", "p.md", "bad\n", "q.md", "bad\n")
	refuses := func(why string, content []byte) {
		t.Helper()
		tree := s.a.tree()
		_, applied := s.a.Apply(t.Context(), content)
		_, checked := s.b.CheckPlan(t.Context(), content)
		if !fault.Is(applied, fault.BadPlan) || !fault.Is(checked, fault.BadPlan) || !maps.Equal(s.a.tree(), tree) {
			t.Fatalf("a plan that is %s gives %v and %v", why, applied, checked)
		}
	}
	content, _ := s.a.planRollback(s.start, "")
	refuses("edited", bytes.Replace(content, []byte(`good\n`), []byte(`evil\n`), 1))
	for why, change := range map[string]func(){
		"behind an edit":    func() { s.remote.Put("p.md", "a colleague's\n") },
		"behind a new page": func() { s.remote.Put("gone.md", "another page\n") },
		"behind a deletion": func() { s.b.sync(); s.b.deleteNow("q.md") },
	} {
		s.a.sync()
		content, _ = s.a.planRollback(s.start, "")
		change()
		refuses(why, content)
	}
}

func TestOneSyncFinishesARollbackOrItsUndoThatIsKilled(t *testing.T) {
	t.Parallel()
	for _, undoing := range []bool{false, true} {
		finished := 0
		for n := 0; ; n += 2 { // the simulation kills at the steps between
			s := begin(t, memremote.NewGit(), map[string]string{"p.md": "p\n", "q.md": "q\n"})
			from := s.a.tree()
			s.writes("Bot", "p.md", "bad\n", "q.md", "bad\n", "junk.md", "junk\n")
			from, to := s.a.tree(), from
			content, plan := s.a.planRollback(s.start, "bot")
			work := func() { _, _ = s.a.Apply(s.a.context(), content) }
			if undoing {
				work()
				from, to, work = to, from, func() { _, _ = s.a.Undo(s.a.context(), plan.ID) }
			}
			// Only the folder is put back to the instant of the kill, so nothing may reach the remote.
			s.remote.SetHook(func(step memremote.Step) error {
				if step.Op == memremote.OpCommit {
					return os.ErrClosed
				}
				return nil
			})
			if !s.a.killedAt(n, work) {
				break
			}
			s.remote.SetHook(nil)
			if s.a.sync(); s.a.read("p.md") == to["p.md"] {
				finished, from = finished+1, to
			}
			s.wantPages(from)
		}
		if finished < 5 {
			t.Fatalf("only %d kills came after the start", finished)
		}
	}
}

func TestARollbackGoesThroughAReviewBranch(t *testing.T) {
	t.Parallel()
	for _, end := range []string{"merged", "withdrawn", "rejected"} {
		t.Run(end, func(t *testing.T) {
			git := memremote.NewGit()
			s := begin(t, git, map[string]string{"p.md": concept("P", "p\n"), "gone.md": "gone\n", "log.md": "# Log\n\n## 2026-01-01\n\n* Began\n"})
			before := s.a.tree()
			s.b.deleteNow("gone.md")
			s.writes("Bot", "p.md", concept("P", "bad\n"), "junk.md", "junk\n")
			after := git.Files()
			s.a.set("review_branch=review")
			s.b.set("review_branch=review")
			plan := s.a.rollBack(s.start, "")
			if !maps.Equal(git.Files(), after) || !maps.Equal(pagesOf(git.BranchFiles("review")), pagesOf(maps.Clone(before))) {
				t.Fatalf("the branch holds %q", git.BranchFiles("review"))
			}
			switch end {
			case "merged":
				git.SquashBranch("review")
				s.wantPages(before)
				s.b.undoRollback(plan.ID)
				git.MergeBranch("review")
				s.wantPages(after)
				return
			case "rejected":
				git.DeleteBranch("review")
				report, _ := s.a.try(syncer.Request{})
				for _, item := range report.Attention {
					if !strings.Contains(item.Hint, "undo "+plan.ID) {
						t.Fatalf("%+v does not name the plan", item)
					}
				}
			}
			s.a.undoRollback(plan.ID)
			if report := s.a.sync(); report.State != syncer.StateSynced || !maps.Equal(pagesOf(s.a.tree()), pagesOf(maps.Clone(after))) || s.a.read("log.md") != after["log.md"] {
				t.Fatalf("the folder holds %q after %+v", s.a.tree(), report)
			}
			if branch := git.BranchFiles("review"); !maps.Equal(git.Files(), after) || branch != nil && !maps.Equal(branch, after) {
				t.Fatalf("the branch holds %q", branch)
			}
		})
	}
}

func TestAReplicaThatJoinedLaterRollsBackAndUndoesFromTheRemotesPast(t *testing.T) {
	onBothShapes(t, func(t *testing.T, remote *memremote.Remote) {
		s := begin(t, remote, map[string]string{"p.md": "good\n", "q.md": "q\n"})
		before := s.a.tree()
		s.writes("Bot", "p.md", "bad\n")
		after := s.a.tree()
		s.a = newReplica(t, remote)
		s.a.sync()
		plan := s.a.rollBack(s.start, "bot")
		s.wantPages(before)
		s.b = newReplica(t, remote)
		s.b.sync()
		s.b.undoRollback(plan.ID)
		s.wantPages(after)
	})
}

func TestATimeBeforeTheBundleBeganIsOutOfReachForEachPath(t *testing.T) {
	onBothShapes(t, func(t *testing.T, remote *memremote.Remote) {
		remote.SetClock(time.Now)
		s := accident{remote, newReplica(t, remote), newReplica(t, remote), time.Now().Add(-time.Hour)}
		s.writes("Bot", "p.md", "p\n", "q.md", "q\n")
		s.writes("Bot", "p.md", "bad\n")
		s.writes("Bot", "junk.md", "junk\n")
		const why = "nothing reaches back"
		content, err := s.a.Rollback(t.Context(), syncer.RollbackRequest{To: s.start, Paths: []string{"p.md", "junk.md"}})
		if !fault.Is(err, fault.Refused) {
			t.Fatalf("the error is %v", err)
		}
		var plan deletion.Plan
		s.a.must(json.Unmarshal(content, &plan))
		wantLeft(t, plan, map[string]string{"p.md": why, "junk.md": why})
		if _, err := s.a.Apply(t.Context(), content); !fault.Is(err, fault.BadPlan) {
			t.Fatalf("a plan of nothing gives %v", err)
		}
		plan = s.a.rollBack(s.start, "bot")
		wantLeft(t, plan, map[string]string{"p.md": why, "q.md": why})
		s.wantPages(map[string]string{"p.md": "p\n", "q.md": "q\n"})
		if history, err := s.b.History(t.Context(), "p.md", 0); err != nil || len(history.Plans) != 1 || history.Plans[0].ID != plan.ID {
			t.Fatalf("history lists the plans %+v, %v", history.Plans, err)
		}
	})
}

func TestARollbackKeepsModesAndTellsAFilteredRemoteNothingHidden(t *testing.T) {
	t.Parallel()
	git, drive := memremote.NewGit(), memremote.NewDrive()
	bridge := newBridge(t, git, drive)
	bridge.write("run.sh", "echo 1\n")
	bridge.must(os.Chmod(bridge.file("run.sh"), 0o755))
	bridge.sync()
	bridge.set("drive:exclude=secret*", "git:exclude=secret-notes.md")
	bridge.write("secret.md", "1\n")
	bridge.write("secret-notes.md", "1\n")
	bridge.sync()
	start := time.Now()
	time.Sleep(20 * time.Millisecond) // a file's time is coarser than the clock
	for _, path := range []string{"secret.md", "secret-notes.md", "secret-junk.md", "run.sh"} {
		bridge.write(path, "2\n")
	}
	bridge.must(os.Chmod(bridge.file("run.sh"), 0o644))
	bridge.sync()
	wantLeft(t, bridge.rollBack(start, ""), map[string]string{"secret-notes.md": "filter"})
	bridge.wantIdle(git, drive)
	wantNoSecret(t, drive)
	other := newReplica(t, git)
	other.sync()
	wantPages(t, "a replica", other.tree(), map[string]string{"run.sh": "echo 1\n", "secret.md": "1\n"})
	if info, err := os.Stat(other.file("run.sh")); err != nil || info.Mode()&0o100 == 0 || drive.Files()["run.sh"] != "echo 1\n" {
		t.Fatalf("run.sh is %v, %v", info, err)
	}
}

func TestARollbackTellsApartTheEditsThatOnePullBrought(t *testing.T) {
	onBothShapes(t, func(t *testing.T, remote *memremote.Remote) {
		page := func(day int, first, last string) string {
			return fmt.Sprintf("---\nmodified: 2026-01-%02d\n---\n", day) + lines(first, last)
		}
		s := begin(t, remote, map[string]string{"p.md": page(1, "1", "5"), "q.md": page(1, "1", "5")})
		remote.As(revision.Author{Name: "Ann"}, func() {
			remote.Put("p.md", page(2, "ann", "5"))
			remote.Put("new.md", "ann\n")
		})
		remote.As(revision.Author{Name: "Bot"}, func() {
			remote.Put("p.md", "x\n")
			remote.Put("new.md", "x\n")
			remote.Put("q.md", page(2, "bot", "5"))
		})
		s.writes("Ann", "q.md", page(3, "bot", "ann"))
		wantLeft(t, s.a.rollBack(s.start, "bot"), nil)
		s.wantPages(map[string]string{"p.md": page(2, "ann", "5"), "new.md": "ann\n", "q.md": page(3, "1", "ann")})
	})
}

func TestWhatARollbackExplainsDoesNotTripTheBrake(t *testing.T) {
	t.Parallel()
	git, drive := memremote.NewGit(), memremote.NewDrive()
	stubs, filled := map[string]string{"p.md": "TODO\n", "q.md": "TODO\n"}, []string{"p.md", prose("tea", "1", "2"), "q.md", prose("rice", "1", "2")}
	s := begin(t, git, stubs)
	bridge, far := newBridge(t, git, drive), newReplica(t, drive)
	spread := func(attention ...string) {
		t.Helper()
		for _, r := range []*replica{s.a, s.b, bridge} {
			r.sync(attention...)
		}
		far.sync()
	}
	spread()
	for _, r := range []*replica{s.a, s.b, bridge, far} {
		r.set("brake=2")
	}
	s.writes("Bot", filled...)
	spread()
	plan := s.a.rollBack(s.start, "bot")
	git.Put("p.md", "TODO\nAnn will.\n")
	spread()
	far.wantFile("q.md", "TODO\n")
	s.writes("Ann", "p.md", "TODO\n")
	s.b.undoRollback(plan.ID)
	spread()
	far.wantFile("q.md", filled[3])

	// The plan does not excuse the same loss a second time.
	git.Put("p.md", "TODO\n")
	git.Put("q.md", "TODO\n")
	spread("emptied p.md", "emptied q.md")
}

func TestARollbackDeletesARenamedPageOnlyIfItsTextIsTheAuthorsOrComesBack(t *testing.T) {
	remote := memremote.NewGit()
	s := begin(t, remote, map[string]string{"back.md": "comes back\n", "taken.md": "its path is taken\n"})
	remote.As(revision.Author{Name: "Ann"}, func() { remote.Put("unseen.md", "made and renamed between two runs\n") })
	remote.As(revision.Author{Name: "Bot"}, func() {
		remote.Put("junk.md", "junk\n")
		for _, path := range []string{"back.md", "taken.md", "unseen.md", "junk.md"} {
			remote.Put("new-"+path, remote.Files()[path])
			remote.Remove(path)
		}
	})
	remote.As(revision.Author{Name: "Ann"}, func() { remote.Put("taken.md", "another page\n") })
	s.a.sync("missing-remote back.md")
	_, plan := s.a.planRollback(s.start, "bot")
	wantLeft(t, plan, map[string]string{"taken.md": "written again", "new-taken.md": "moved from taken.md"})
	if got, want := plan.Paths(), []string{"back.md", "new-back.md", "new-junk.md", "new-unseen.md", "unseen.md"}; !slices.Equal(got, want) {
		t.Fatalf("the plan brings back or deletes %q, want %q", got, want)
	}
}

func TestARollbackReversesARewriteOfAPageThatHasMovedSince(t *testing.T) {
	onBothShapes(t, func(t *testing.T, remote *memremote.Remote) {
		page := func(word string) (text string) {
			for i := range 80 {
				text += fmt.Sprint(word, i, " ")
			}
			return text + "\n"
		}
		s := begin(t, remote, map[string]string{"p.md": page("good")})
		s.writes("Tidy Bot", "p.md", page("spam"))
		s.b.sync()
		s.b.mv("p.md", "moved.md")
		s.b.sync()
		s.a.sync()

		_, plan := s.a.planRollback(s.start, "Tidy Bot")
		if len(plan.Entries) != 1 || plan.Entries[0].Path != "moved.md" || plan.Entries[0].Put.Text != page("good") {
			t.Fatalf("the plan has %+v, and leaves %+v", plan.Entries, plan.Rollback.Left)
		}
	})
}

func TestARollbackByAuthorKeepsAPageThatTheAuthorBroughtAgain(t *testing.T) {
	onBothShapes(t, func(t *testing.T, remote *memremote.Remote) {
		s := begin(t, remote, map[string]string{"p.md": "the team's\n"})
		late := newReplica(t, remote)
		late.write("p.md", "mine\n")
		late.sync("conflict p.md")
		late.write("n.md", "mine\n")
		late.run(syncer.Request{PullOnly: true}, "conflict p.md")
		s.writes("Tom", "n.md", "Tom's\n")
		late.sync("conflict n.md", "conflict p.md")
		for _, path := range []string{"n.md", "p.md"} {
			late.must(late.Resolve(t.Context(), syncer.Resolution{Path: path, Take: syncer.SideLocal}))
		}
		late.sync()
		history, err := late.History(t.Context(), "p.md", 0)
		late.must(err)
		wantLeft(t, late.rollBack(s.start, history.Edits[0].Author), map[string]string{"n.md": "not deleted"})
		s.wantPages(map[string]string{"p.md": "the team's\n", "n.md": "mine\n"})
	})
}
