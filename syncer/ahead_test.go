package syncer_test

import (
	"errors"
	"fmt"
	"maps"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"github.com/wikisync/wikisync/internal/testkit/memremote"
	"github.com/wikisync/wikisync/syncer"
)

// manyPages is enough for a pull to read ahead, in two batches.
const manyPages = 150

func pageAt(i int) string { return fmt.Sprintf("p/%03d.md", i) }

// countReads fills a remote, and counts the reads of each path. before may delay or fail the nth of them.
func countReads(remote *memremote.Remote, before func(path string, nth int) error) map[string]int {
	files, reads := map[string]string{}, map[string]int{}
	for i := range manyPages {
		files[pageAt(i)] = fmt.Sprintln("page", i)
	}
	remote.Replace(files)
	var mu sync.Mutex
	remote.SetHook(func(step memremote.Step) error {
		if step.Op != memremote.OpRead || step.After {
			return nil
		}
		mu.Lock()
		reads[step.Path]++
		nth := reads[step.Path]
		mu.Unlock()
		return before(step.Path, nth)
	})
	return reads
}

func wantReads(t *testing.T, reads map[string]int, twice ...string) {
	t.Helper()
	want := map[string]int{}
	for i := range manyPages {
		want[pageAt(i)] = 1
	}
	for _, path := range twice {
		want[path]++
	}
	if !maps.Equal(reads, want) {
		t.Errorf("each page should be read once, and %q twice: %v", twice, reads)
	}
}

func TestAFileThatFailsInABatchIsReadByItself(t *testing.T) {
	t.Parallel()
	remote := memremote.NewGit()
	reads := countReads(remote, func(path string, nth int) error {
		if path == pageAt(100) && nth == 1 {
			return errors.New("the line is down")
		}
		return nil
	})
	a := newReplica(t, remote)
	a.write(pageAt(70), "page 70\n")
	a.write("p/080-mine.md", "mine\n")
	a.sync()
	wantReads(t, reads, pageAt(100))
	a.wantSettled()
}

func TestABatchThatIsLeftIsTakenUp(t *testing.T) {
	t.Parallel()
	synctest.Test(t, func(t *testing.T) {
		remote := memremote.NewGit()
		reads := countReads(remote, func(path string, _ int) error {
			if path == pageAt(70) {
				time.Sleep(stall)
			}
			return nil
		})
		a, ended := newReplica(t, remote), make(chan error)
		go func() {
			_, err := a.try(syncer.Request{})
			ended <- err
		}()
		time.Sleep(time.Minute)

		started := time.Now()
		_, err := syncer.New(a.Dir(), syncer.Options{Connect: a.connect}).Edit(t.Context(), func(e *syncer.Editor) error { return e.Write("made.md", []byte("made\n")) })
		if a.must(err); time.Since(started) > 3*time.Second {
			t.Errorf("an edit waited %s for a batch", time.Since(started))
		}
		a.wantFile(pageAt(63), "page 63\n")
		a.must(<-ended)
		wantReads(t, reads)
		a.wantSettled()
	})
}
