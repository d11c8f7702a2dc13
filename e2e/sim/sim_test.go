package sim

import (
	"errors"
	"fmt"
	"io"
	"maps"
	"os"
	"path/filepath"
	"runtime"
	"runtime/debug"
	"slices"
	"strconv"
	"strings"
	"testing"
	"testing/cryptotest"
	"testing/synctest"
)

func TestMain(m *testing.M) {
	// On one processor the engine works through its files in order, so a history replays exactly.
	runtime.GOMAXPROCS(1)
	// A fixed ceiling, since pools keep closed ledgers for one collection: paced by the live heap, memory would snowball.
	debug.SetGCPercent(-1)
	debug.SetMemoryLimit(100 << 20)
	// The machine's own Git settings are no part of a history.
	must(errors.Join(os.Setenv("GIT_CONFIG_NOSYSTEM", "1"), os.Setenv("GIT_CONFIG_GLOBAL", os.DevNull)))
	os.Exit(m.Run())
}

func setting(t *testing.T, name string, fallback uint64) uint64 {
	text := os.Getenv(name)
	if text == "" {
		return fallback
	}
	value, err := strconv.ParseUint(text, 10, 64)
	if err != nil {
		t.Fatalf("%s: %v", name, err)
	}
	return value
}

// play runs a history in a fresh world with a clock of its own.
func play(t *testing.T, h history, trace io.Writer, tally map[string]int) (result *failure) {
	dir, err := os.MkdirTemp("/dev/shm", "wikisync-sim-")
	if err != nil {
		dir = t.TempDir()
	}
	defer os.RemoveAll(dir)
	must(os.Setenv("GIT_CEILING_DIRECTORIES", dir))
	synctest.Test(t, func(t *testing.T) {
		defer func() {
			if cause := recover(); cause != nil {
				result = &failure{"panic", fmt.Sprintf("%v\n%s", cause, debug.Stack())}
			}
		}()
		cryptotest.SetGlobalRandom(t, 1)
		w := newWorld(h, dir, trace, tally)
		for _, s := range h.steps {
			w.do(s)
		}
		w.logf("== the history ends")
		w.judge()
		w.dump()
		result = w.failure
	})
	return result
}

func TestSeededHistories(t *testing.T) {
	first, count := setting(t, "WIKISYNC_SIM_SEED", 1), setting(t, "WIKISYNC_SIM_COUNT", 300)
	tally, failures := map[string]int{}, setting(t, "WIKISYNC_SIM_FAILURES", 1)
	wanted, played := strings.Fields(os.Getenv("WIKISYNC_SIM_WITH")), 0
	for seed := first; seed < first+count; seed++ {
		h := generate(seed)
		if slices.ContainsFunc(wanted, func(word string) bool { return !strings.Contains(h.String(), word) }) {
			continue
		}
		played++
		found := play(t, h, nil, tally)
		if found == nil {
			continue
		}
		shortest := shrink(h, func(h history) bool {
			again := play(t, h, nil, map[string]int{})
			if again == nil || again.kind != found.kind {
				return false
			}
			found = again
			return true
		})
		t.Errorf("seed %d: %s\n%s", seed, found, shortest)
		if failures--; failures == 0 {
			return
		}
	}
	t.Logf("%d histories from seed %d: %v", played, first, tally)
	if played == 0 {
		t.Errorf("no history has %q", wanted)
	} else if count >= 300 && len(wanted) == 0 {
		checkVariety(t, tally)
	}
}

// checkVariety keeps the histories from passing by doing nothing.
func checkVariety(t *testing.T, tally map[string]int) {
	for _, event := range []string{
		"sync", "scoped", "pull", "push", "dry", "apply", "undo", "restore", "revert", "resolve", "mv", "set",
		"conflict", "missing-local", "missing-remote", "emptied", "duplicate", "unreadable", "resurrected", "rejected",
		"fail", "slow", "hang", "full", "ioerror", "cancel", "kill", "crash", "write through an open file",
		"meanwhile", "a cut reply", "a refused audit", "a lost ledger with a displaced file open",
		"merge", "squash", "amend", "strike", "drop", "declined",
		"rollback", "a reversed edit", "an edit that a rollback keeps",
		"destructive", "a comment given up", "a spelling kept", "a skipped file",
	} {
		if tally[event] == 0 {
			t.Errorf("no history had %q; they had %v", event, slices.Sorted(maps.Keys(tally)))
		}
	}
}

// TestPinnedHistories replays each history that once broke a promise. A failure shows every operation.
func TestPinnedHistories(t *testing.T) {
	files, err := filepath.Glob("testdata/*.history")
	if err != nil || len(files) == 0 {
		t.Fatalf("no pinned histories: %v", err)
	}
	for _, file := range files {
		t.Run(strings.TrimSuffix(filepath.Base(file), ".history"), func(t *testing.T) {
			text, err := os.ReadFile(file)
			if err != nil {
				t.Fatal(err)
			}
			h, err := parseHistory(string(text))
			if err != nil {
				t.Fatal(err)
			}
			if found := play(t, h, nil, map[string]int{}); found != nil {
				var trace strings.Builder
				play(t, h, &trace, map[string]int{})
				t.Errorf("%s\n%s", found, &trace)
			}
		})
	}
}

func TestHistoriesReplayExactly(t *testing.T) {
	for seed := range uint64(30) {
		printed, err := parseHistory(generate(seed).String())
		if err != nil {
			t.Fatal(err)
		}
		var first, second strings.Builder
		play(t, generate(seed), &first, map[string]int{})
		play(t, printed, &second, map[string]int{})
		a, b := strings.Split(first.String(), "\n"), strings.Split(second.String(), "\n")
		for i := range min(len(a), len(b)) {
			if a[i] != b[i] {
				t.Fatalf("seed %d differs at line %d:\n%s\n%s", seed, i, a[i], b[i])
			}
		}
	}
}
