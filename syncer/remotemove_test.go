package syncer_test

import (
	"errors"
	"testing"

	"github.com/wikisync/wikisync/internal/format/deletion"
	"github.com/wikisync/wikisync/internal/testkit/memremote"
	"github.com/wikisync/wikisync/syncer"
)

func TestAMoveWhoseReplyIsLostIsFinishedWithATeammatesEdit(t *testing.T) {
	t.Parallel()
	drive := memremote.NewDrive()
	a, b := pair(t, drive, map[string]string{"p.md": "old\n"})
	id := drive.Identity("p.md")
	a.set("moves=follow").move("p.md", "new/q.md")
	drive.SetHook(func(step memremote.Step) error {
		if step.Op == memremote.OpMove && step.After {
			return errors.New("the connection broke")
		}
		return nil
	})
	if _, err := a.try(syncer.Request{}); err == nil {
		t.Fatal("the lost reply went unnoticed")
	}
	drive.SetHook(nil)
	drive.Put("new/q.md", "nothing alike\n")
	if wantEverywhere(map[string]string{"new/q.md": "nothing alike\n"}, a, b); drive.Identity("new/q.md") != id {
		t.Fatal("the file was replaced by a copy")
	}
}

func TestAFreshBridgeCountsOldDeletionsTowardsTheLimit(t *testing.T) {
	t.Parallel()
	git, drive := memremote.NewGit(), memremote.NewDrive()
	for _, path := range []string{"a.md", "b.md", "c.md"} {
		git.Put(path, prose(path, "first", "last"))
		drive.Put(path, prose(path, "first", "last"))
	}
	git.Remove("a.md")
	git.Remove("b.md")
	bridge := newBridge(t, git, drive).set("git:deletions=accept", "git:max_deletions=1")
	bridge.sync("missing-remote a.md", "missing-remote b.md")
	wantEverywhere(git.Files(), bridge.set("git:max_deletions=2"), newReplica(t, drive))
	if git.Writes() != 0 {
		t.Fatalf("commits were written back: %q", git.Messages())
	}
	_, err := bridge.Undo(bridge.context(), bridge.planThatDeleted("a.md"))
	if bridge.must(err); git.Files()["a.md"] == "" {
		t.Fatalf("after undo Git holds %q", git.Files())
	}
}

func TestAMoveListThatAKilledRunLeftIsRemoved(t *testing.T) {
	onBothShapes(t, func(t *testing.T, remote *memremote.Remote) {
		pages := map[string]string{"a.md": prose("tea", "first", "last")}
		a, b := pair(t, remote, pages)
		const id = "20260101-000000-0123456789"
		list := deletion.NewMoveList(id, deletion.Observed, []deletion.Move{{From: "a.md", To: "b.md"}})
		a.write(deletion.MoveListPath(id), string(list.Encode()))
		a.sync()
		a.wantGone(deletion.MoveListPath(id))
		wantEverywhere(pages, a, b)

		// One that is published ahead of its record stays.
		remote.Put(deletion.MoveListPath(id), string(list.Encode()))
		a.sync()
		a.sync()
		a.wantFile(deletion.MoveListPath(id), string(list.Encode()))
	})
}
