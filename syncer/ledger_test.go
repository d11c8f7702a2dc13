package syncer_test

import (
	"bytes"
	"fmt"
	"os"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/wikisync/wikisync/internal/testkit/memremote"
	"github.com/wikisync/wikisync/syncer"
)

const ledgerFile = ".wikisync/ledger.db"

// Whatever part of the ledger is lost, a teammate's edit is pulled or in conflict, and never reverted.
func TestNoDamageToTheLedgerRevertsAnEdit(t *testing.T) {
	t.Parallel()
	const page = 8192 // half a page of the ledger
	remote := memremote.NewGit()
	_, b := pair(t, remote, numbered(150, "old"))
	remote.Put("d0/p0.md", "a teammate's edit\n")
	whole, writes, rebuilt := []byte(b.read(ledgerFile)), remote.Writes(), 0
	whole = whole[:len(bytes.TrimRight(whole, "\x00"))/page*page+page]
	for at := 0; at < len(whole); at += page {
		damages := map[string][]byte{"cut": whole[:at+100], "zeroed": bytes.Clone(whole), "flipped": bytes.Clone(whole)}
		clear(damages["zeroed"][at : at+page])
		damages["flipped"][at+page/2] ^= 0x10
		for kind, damaged := range damages {
			b.write(ledgerFile, string(damaged))
			b.write("d0/p0.md", "old 0\n")
			report, err := b.try(syncer.Request{})
			if err != nil || remote.Writes() != writes || len(report.Attention) > 1 {
				t.Fatalf("%s at %d: %v, %d writes, %+v", kind, at, err, remote.Writes()-writes, report.Attention)
			}
			rebuilt += len(report.Notes)
		}
	}
	if rebuilt == 0 {
		t.Fatal("no damage was noticed")
	}
}

func TestSavedVersionsOutliveTheLedger(t *testing.T) {
	onBothShapes(t, func(t *testing.T, remote *memremote.Remote) {
		a, _ := pair(t, remote, map[string]string{"p.md": "first\n", "i.png": "\x00first"})
		a.write("p.md", "second\n")
		a.write("i.png", "\x00second")
		a.sync()
		a.remove(ledgerFile)
		a.sync()
		history, err := a.History(t.Context(), "", 0)
		a.must(err)
		for _, version := range history.Versions {
			a.must(a.RestoreVersion(t.Context(), version.Path, version.ID))
		}
		a.wantFile("p.md", "first\n")
		a.wantFile("i.png", "\x00first")
	})
}

func TestOldVersionsArePrunedAndBasesKept(t *testing.T) {
	t.Parallel()
	synctest.Test(t, func(t *testing.T) {
		remote := memremote.NewGit()
		a, _ := pair(t, remote, map[string]string{"p.md": "0\n", "old.md": lines("1", "5")})
		for day := range 50 {
			a.write("p.md", fmt.Sprintln("day", day))
			a.sync()
			time.Sleep(25 * time.Hour)
		}
		history, err := a.History(t.Context(), "", 0)
		if a.must(err); len(history.Versions) != 29 || len(history.Runs) != 29 {
			t.Fatalf("%d versions and %d runs are kept, want the 29 of the last 30 days", len(history.Versions), len(history.Runs))
		}
		remote.Put("old.md", lines("theirs", "5"))
		a.write("old.md", lines("1", "mine"))
		a.sync()
		a.wantFile("old.md", lines("theirs", "mine"))
	})
}

func TestAnIdleRunWritesNothingToItsState(t *testing.T) {
	t.Parallel()
	a, _ := pair(t, memremote.NewGit(), numbered(5, "text"))
	a.remove("d0/p0.md")
	for attempt := range 100 {
		time.Sleep(30 * time.Millisecond)
		before := a.read(ledgerFile)
		if a.sync("missing-local d0/p0.md"); attempt > 0 && a.read(ledgerFile) == before {
			return
		}
	}
	t.Fatal("every idle run writes the ledger")
}

func TestNewerFormatsAreRefusedAndKept(t *testing.T) {
	t.Parallel()
	a, _ := pair(t, memremote.NewGit(), map[string]string{"p.md": "text\n"})
	newer := strings.Replace(a.read(".wikisync/remotes.json"), `"version": 1`, `"version": 2`, 1)
	a.write(".wikisync/remotes.json", newer)
	if report, _ := a.try(syncer.Request{}); report.Error == nil || report.Error.Code != "newer-format" {
		t.Fatalf("got %+v", report)
	}
	a.wantFile(".wikisync/remotes.json", newer)
}

func TestAFolderThatIsNotABundleIsLeftUntouched(t *testing.T) {
	t.Parallel()
	a := newReplica(t, memremote.NewGit())
	report, _ := a.Sync(t.Context(), syncer.Request{})
	if entries, _ := os.ReadDir(a.Dir()); report.Error == nil || report.Error.Code != "no-bundle" || len(entries) > 0 {
		t.Fatalf("got %+v, and the folder holds %v", report, entries)
	}
}
