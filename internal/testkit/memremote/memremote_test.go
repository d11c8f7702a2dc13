package memremote_test

import (
	"errors"
	"maps"
	"slices"
	"testing"
	"time"

	"github.com/wikisync/wikisync/backends"
	"github.com/wikisync/wikisync/internal/testkit/memremote"
)

var errNetwork = errors.New("connection reset")

func list(t *testing.T, b backends.Backend, req backends.ListRequest) backends.Listing {
	t.Helper()
	listing, err := b.List(t.Context(), req)
	if err != nil {
		t.Fatal(err)
	}
	return listing
}

// create makes files that hold "ours".
func create(paths ...string) (batch backends.Batch) {
	for _, path := range paths {
		batch.Puts = append(batch.Puts, backends.Put{Path: path, Load: func() ([]byte, error) { return []byte("ours"), nil }})
	}
	return batch
}

func failAt(at memremote.Step, err error) memremote.Hook {
	return func(step memremote.Step) error {
		if step == at {
			return err
		}
		return nil
	}
}

func TestFailedCallsAndLostReplies(t *testing.T) {
	for name, test := range map[string]struct {
		remote  *memremote.Remote
		at      memremote.Step
		landed  []string
		results int
	}{
		"git, after a put":     {memremote.NewGit(), memremote.Step{Op: memremote.OpPut, Path: "b", After: true}, nil, 0},
		"git, before commit":   {memremote.NewGit(), memremote.Step{Op: memremote.OpCommit}, nil, 0},
		"git, after commit":    {memremote.NewGit(), memremote.Step{Op: memremote.OpCommit, After: true}, []string{"a", "b", "c"}, 0},
		"drive, before a put":  {memremote.NewDrive(), memremote.Step{Op: memremote.OpPut, Path: "b"}, []string{"a"}, 1},
		"drive, after the put": {memremote.NewDrive(), memremote.Step{Op: memremote.OpPut, Path: "b", After: true}, []string{"a", "b"}, 1},
	} {
		b, _ := test.remote.ConnectWith(failAt(test.at, errNetwork))
		receipt, err := b.Write(t.Context(), create("a", "b", "c"))
		landed := slices.Sorted(maps.Keys(test.remote.Files()))
		if !errors.Is(err, errNetwork) || len(receipt.Results) != test.results ||
			!slices.Equal(landed, test.landed) || test.remote.Writes() != len(landed) {
			t.Errorf("%s: Write = %+v, %v; %d writes landed %q", name, receipt, err, test.remote.Writes(), landed)
		}
	}
}

func TestHookInterleavesAnotherWriter(t *testing.T) {
	remote := memremote.NewGit()
	b, _ := remote.ConnectWith(func(step memremote.Step) error {
		if step == (memremote.Step{Op: memremote.OpCommit}) {
			remote.Put("p", "theirs")
		}
		return nil
	})
	if _, err := b.Write(t.Context(), create("p")); !errors.Is(err, backends.ErrStale) || remote.Files()["p"] != "theirs" {
		t.Errorf("Write: %v, leaving %q", err, remote.Files())
	}
}

func TestRewrittenHistory(t *testing.T) {
	for name, rewrite := range map[string]func(*memremote.Remote){
		"rewind":  func(r *memremote.Remote) { r.Rewind(1) },
		"replace": func(r *memremote.Remote) { r.Replace(map[string]string{"a": "a"}) },
	} {
		remote := memremote.NewGit()
		remote.Put("a", "a")
		remote.Put("b", "b")
		b, _ := remote.Connect()
		req := backends.ListRequest{Since: list(t, b, backends.ListRequest{}).Cursor}
		rewrite(remote)
		if _, err := b.List(t.Context(), req); !errors.Is(err, backends.ErrRewritten) {
			t.Errorf("%s: List: %v", name, err)
		}
		req.AcceptRewrite = true
		if got := list(t, b, req); !got.Rewritten || !got.Full || len(got.Files) != 1 || len(remote.Messages()) != 1 {
			t.Errorf("%s: List = %+v after commits %q", name, got, remote.Messages())
		}
	}
}

func TestRejection(t *testing.T) {
	remote := memremote.NewGit()
	remote.Reject(func(paths []string) *backends.Rejection {
		if slices.Contains(paths, "big") {
			return &backends.Rejection{Reason: "too big"}
		}
		return nil
	})
	b, _ := remote.Connect()
	if _, err := b.Write(t.Context(), create("a", "big")); !errors.As(err, new(*backends.Rejection)) || len(remote.Files()) > 0 {
		t.Errorf("Write: %v, leaving %q", err, remote.Files())
	}
	if _, err := b.Write(t.Context(), create("a")); err != nil || len(remote.Files()) != 1 {
		t.Errorf("next Write: %v, leaving %q", err, remote.Files())
	}
}

func TestDriveTellsTimeInSeconds(t *testing.T) {
	remote := memremote.NewDrive()
	b, _ := remote.Connect()
	look := func() backends.File { return list(t, b, backends.ListRequest{}).Files[0] }
	remote.Put("p", "one")
	first := look()
	remote.Advance(999 * time.Millisecond)
	remote.Put("p", "two")
	if second := look(); second != first || !first.Unsure || first.Version != "" {
		t.Errorf("in one second: %+v, then %+v", first, second)
	}
	remote.Remove("p")
	remote.Put("p", "two")
	remote.Advance(time.Millisecond)
	if recreated := look(); recreated.Rev == first.Rev || recreated.Unsure {
		t.Errorf("recreated a second ago: %+v, after %+v", recreated, first)
	}
}

func TestDriveTwins(t *testing.T) {
	for name, makeTwin := range map[string]func(*memremote.Remote){
		"foreign": func(r *memremote.Remote) { r.Twin("p", "younger") },
		"not moved aside": func(r *memremote.Remote) {
			b, _ := r.ConnectWith(failAt(memremote.Step{Op: memremote.OpAside, Path: "p"}, errNetwork))
			if _, err := b.Write(t.Context(), create("p")); !errors.Is(err, errNetwork) {
				t.Errorf("Write: %v", err)
			}
		},
	} {
		remote := memremote.NewDrive()
		remote.Put("p", "older")
		makeTwin(remote)
		b, _ := remote.Connect()
		if got := list(t, b, backends.ListRequest{}).Files; len(got) != 1 || got[0].Problem == nil || got[0].Problem.Kind != backends.Duplicate {
			t.Errorf("%s: listed %+v", name, got)
		}
		remote.Untwin("p")
		if got := list(t, b, backends.ListRequest{}).Files; got[0].Problem != nil || remote.Files()["p"] != "older" {
			t.Errorf("%s: after Untwin, listed %+v holding %q", name, got, remote.Files())
		}
	}
}

func TestDriveFolderFailsToList(t *testing.T) {
	remote := memremote.NewDrive()
	remote.Put("d/e/p", "hidden")
	remote.Put("dd/p", "seen")
	remote.FailListing("d")
	b, _ := remote.Connect()
	got := list(t, b, backends.ListRequest{})
	if len(got.Files) != 1 || got.Files[0].Path != "dd/p" || len(got.Unknown) != 1 || got.Unknown[0].Path != "d" {
		t.Errorf("List = %+v", got)
	}
	remote.FailListing("")
	if _, err := b.List(t.Context(), backends.ListRequest{}); err == nil {
		t.Error("the root failed to list, and List did not")
	}
}
