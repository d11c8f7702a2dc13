package gittest_test

import (
	"crypto/rand"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/wikisync/wikisync/internal/testkit/gittest"
)

// pushWithGit publishes a file too large for one buffer, so that git sends it in chunks.
func pushWithGit(t *testing.T, bare, url, setting string) {
	t.Helper()
	work, noise := t.TempDir(), make([]byte, 1200<<10)
	_, _ = rand.Read(noise)
	gittest.Git(t, work, "-c", setting, "clone", "--quiet", url, ".")
	if err := os.WriteFile(filepath.Join(work, "big"), noise, 0o644); err != nil {
		t.Fatal(err)
	}
	gittest.Git(t, work, "add", ".")
	gittest.Git(t, work, "commit", "-m", "Add")
	gittest.Git(t, work, "-c", setting, "push", "origin", "HEAD:main")
	if got, want := gittest.Git(t, bare, "rev-parse", "main"), gittest.Git(t, work, "rev-parse", "HEAD"); got != want {
		t.Errorf("the remote is at %s, want %s", got, want)
	}
	gittest.Fsck(t, bare)
}

func TestGitPushesOverHTTPS(t *testing.T) {
	t.Parallel()
	bare := gittest.NewBare(t)
	server := gittest.ServeHTTP(t, filepath.Dir(bare), gittest.WithTLS(), gittest.WithAuth("ann", "pw"))
	var chunked atomic.Bool
	server.Intercept(gittest.OnPush(func(w http.ResponseWriter, r *http.Request, next http.Handler) {
		chunked.Store(r.ContentLength < 0)
		next.ServeHTTP(w, r)
	}))
	pushWithGit(t, bare, strings.Replace(server.URL(bare), "//", "//ann:pw@", 1), "http.sslCAInfo="+server.CAFile)
	if !chunked.Load() {
		t.Error("the push was not chunked")
	}
}

func TestGitPushesOverSSH(t *testing.T) {
	t.Parallel()
	if _, err := exec.LookPath("ssh"); err != nil {
		t.Skip("ssh is not installed")
	}
	bare := gittest.NewBare(t)
	server := gittest.ServeSSH(t, filepath.Dir(bare))
	pushWithGit(t, bare, server.URL(bare), "core.sshCommand="+server.Command())
}
