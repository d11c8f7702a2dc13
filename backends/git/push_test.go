package git_test

import (
	"bytes"
	"crypto/rand"
	"errors"
	"fmt"
	"io"
	"maps"
	"net/http"
	"net/http/httptest"
	"os"
	"sync"
	"testing"

	"github.com/wikisync/wikisync/backends"
	"github.com/wikisync/wikisync/internal/testkit/gittest"
)

func (w *world) onNextPush(f gittest.Interceptor) {
	w.server.Intercept(gittest.OnPush(gittest.Once(f)))
}

func (w *world) commits() string { return w.bare.git("rev-list", "--count", "HEAD") }

// addCommit moves the branch from a server's goroutine, where a test cannot be ended.
// The message is random, or two calls in one second on one parent would make the same commit.
func (w *world) addCommit() {
	id, err := gittest.Command(w.bare.dir, "commit-tree", "-m", "On top "+rand.Text(), "-p", "HEAD", "HEAD^{tree}").Output()
	if err == nil {
		err = gittest.Command(w.bare.dir, "update-ref", "HEAD", string(id[:40])).Run()
	}
	if err != nil {
		w.t.Error(err)
	}
}

func TestLostReply(t *testing.T) {
	w := newWorld(t, files{"p.md": "one"})
	r := w.join()
	w.onNextPush(gittest.LoseReply)
	r.write(files{"p.md": "two"})
	equal(t, "commits", w.commits(), "2")

	w.onNextPush(func(_ http.ResponseWriter, req *http.Request, next http.Handler) {
		next.ServeHTTP(httptest.NewRecorder(), req)
		w.addCommit()
	})
	r.write(files{"p.md": "three"})
	equal(t, "commits", w.commits(), "4")
	equal(t, "files changed since", len(r.list().Files), 0)
	r.expect(files{"p.md": "three"})
}

func TestPushThatNeverArrived(t *testing.T) {
	w := newWorld(t, files{"p.md": "one"})
	r := w.join()
	w.onNextPush(gittest.Status(http.StatusOK))
	if err := r.tryWrite(files{"p.md": "two"}); err == nil || errors.Is(err, backends.ErrStale) || errors.As(err, new(*backends.Rejection)) {
		t.Fatalf("Write = %v, want an unknown outcome", err)
	}
	w.onNextPush(func(http.ResponseWriter, *http.Request, http.Handler) { w.addCommit() })
	if err := r.tryWrite(files{"p.md": "two"}); !errors.Is(err, backends.ErrStale) {
		t.Fatalf("Write = %v, want ErrStale", err)
	}
	equal(t, "content", w.bare.git("show", "HEAD:p.md"), "one")
}

func TestRejectedPushLeavesNothing(t *testing.T) {
	w := newWorld(t, files{"p.md": "one"})
	w.bare.write(files{"hooks/pre-receive": "#!/bin/sh\nread old new ref\n" +
		"git cat-file -e $new:big.bin 2>/dev/null || exit 0\necho 'big.bin is too big' >&2\nexit 1\n"})
	must(t, os.Chmod(w.bare.path("hooks/pre-receive"), 0o755))
	r := w.join()
	cache := r.cache()
	rejection, ok := errors.AsType[*backends.Rejection](r.tryWrite(files{"p.md": "two", "big.bin": noise(1, 3<<20)}))
	equal(t, "rejected", ok, true)
	contains(t, "reason", rejection.Reason, "big.bin is too big")
	equal(t, "cache unchanged", maps.Equal(r.cache(), cache), true)

	r.write(files{"p.md": "two"})
	equal(t, "commits", w.commits(), "2")
}

func TestRewoundBranchIsNotPushedOver(t *testing.T) {
	w := newWorld(t, files{"p.md": "one"})
	w.mate.publish(files{"p.md": "secret"})
	r := w.join()
	w.bare.git("update-ref", "HEAD", "HEAD~")
	if err := r.tryWrite(files{"q.md": "ours"}); !errors.Is(err, backends.ErrStale) {
		t.Fatalf("Write = %v, want ErrStale", err)
	}
	equal(t, "commits", w.commits(), "1")
}

func TestRacingWritersAllSurvive(t *testing.T) {
	w := newWorld(t, files{"p.md": "one"})
	want := files{"p.md": "one"}
	var writers sync.WaitGroup
	for i := range 5 {
		r, own := w.join(), files{fmt.Sprintf("d/%d.md", i): fmt.Sprint(i)}
		maps.Copy(want, own)
		writers.Go(func() {
			err := backends.ErrStale
			for errors.Is(err, backends.ErrStale) {
				if _, err = r.tryList(false); err == nil {
					err = r.tryWrite(own)
				}
			}
			if err != nil {
				t.Error(err)
			}
		})
	}
	writers.Wait()
	w.join().expect(want)
	equal(t, "commits", w.commits(), "6")
	gittest.Fsck(t, w.bare.dir)
}

func TestRetryAfterALostRaceIsThreeRequests(t *testing.T) {
	w := newWorld(t, files{"p.md": "one"})
	r := w.join()
	lose := func() (requests int) {
		w.addCommit()
		requests = w.server.Requests()
		if err := r.tryWrite(files{"p.md": "two"}); !errors.Is(err, backends.ErrStale) {
			t.Fatalf("Write = %v, want ErrStale", err)
		}
		return requests
	}
	lose()
	w.bare.git("update-ref", "HEAD", "HEAD~")
	r.list()
	contains(t, "the cursor of a listing that is not quick", r.cursor, w.bare.head())

	before := lose()
	listing, err := r.backend.List(t.Context(), backends.ListRequest{Since: r.cursor, Quick: true})
	must(t, err)
	contains(t, "the cursor", listing.Cursor, w.bare.head())
	equal(t, "requests", w.server.Requests()-before, 3)
	r.write(files{"p.md": "two"})
	equal(t, "commits", w.commits(), "3")
}

func TestPushThatAProxyRepeatsHasLanded(t *testing.T) {
	w := newWorld(t, files{"p.md": "one"})
	r := w.join()
	w.onNextPush(func(out http.ResponseWriter, req *http.Request, next http.Handler) {
		body, _ := io.ReadAll(req.Body)
		req.Body = io.NopCloser(bytes.NewReader(body))
		next.ServeHTTP(httptest.NewRecorder(), req)
		w.addCommit()
		req.Body = io.NopCloser(bytes.NewReader(body))
		next.ServeHTTP(out, req)
	})
	r.write(files{"p.md": "two"})
	equal(t, "commits", w.commits(), "3")
}
