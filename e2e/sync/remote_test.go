package sync_test

import (
	"archive/tar"
	"bytes"
	"errors"
	"fmt"
	"io"
	"maps"
	"net/http"
	"net/http/httptest"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/wikisync/wikisync/internal/testkit/drivetest"
	"github.com/wikisync/wikisync/internal/testkit/gittest"
)

// remote is a server as its owner and a teammate without wikisync see it.
type remote interface {
	url() string
	env() []string
	files() files
	put(files)
	remove(paths ...string)
	// writes grows with every commit, or every call that changes Drive.
	writes() int
	// intercept shows hook each request, before and after it takes effect.
	// If hook returns true, the connection is dropped there.
	intercept(hook func(step) (drop bool)) (stop func())
}

// step is one side of a request.
type step struct{ upload, download, done bool }

func beforeUpload(s step) bool { return s.upload && !s.done }
func afterUpload(s step) bool  { return s.upload && s.done }

// during runs action at the first step that matches. The test fails if none does.
func during(t *testing.T, r remote, matches func(step) bool, action func()) {
	var happened atomic.Bool
	r.intercept(func(s step) bool {
		if matches(s) && !happened.Swap(true) {
			action()
		}
		return false
	})
	t.Cleanup(func() {
		if !happened.Load() {
			t.Error("the awaited request never came")
		}
	})
}

func takeDown(r remote) (bringBack func()) { return r.intercept(func(step) bool { return true }) }

// gitRemote is a bare repository behind git http-backend.
type gitRemote struct {
	t           *testing.T
	dir, branch string
	*gittest.HTTPServer
}

func newGit(t *testing.T, options ...gittest.HTTPOption) *gitRemote {
	dir := gittest.NewBare(t)
	t.Cleanup(func() { gittest.Fsck(t, dir) })
	return &gitRemote{t, dir, "main", gittest.ServeHTTP(t, filepath.Dir(dir), options...)}
}

func (g *gitRemote) url() string   { return g.URL(g.dir) }
func (g *gitRemote) env() []string { return nil }

func (g *gitRemote) git(args ...string) string {
	g.t.Helper()
	return gittest.Git(g.t, g.dir, args...)
}

// head is empty while the branch does not exist.
func (g *gitRemote) head() string {
	return g.git("for-each-ref", "--format=%(objectname)", "refs/heads/"+g.branch)
}

func (g *gitRemote) files() files {
	tree := files{}
	archive, err := gittest.Command(g.dir, "archive", g.branch).Output()
	if err != nil && g.head() == "" {
		return tree
	}
	must(g.t, err)
	for reader := tar.NewReader(bytes.NewReader(archive)); ; {
		header, err := reader.Next()
		if errors.Is(err, io.EOF) {
			return tree
		}
		must(g.t, err)
		if header.Typeflag == tar.TypeReg {
			content, err := io.ReadAll(reader)
			must(g.t, err)
			tree[header.Name] = string(content)
		}
	}
}

func (g *gitRemote) put(tree files) {
	var changes strings.Builder
	for path, content := range tree {
		fmt.Fprintf(&changes, "M 644 inline %s\ndata %d\n%s\n", path, len(content), content)
	}
	g.commit(changes.String())
}

func (g *gitRemote) remove(paths ...string) { g.commit("D " + strings.Join(paths, "\nD ") + "\n") }

// commit takes changes in the language of git fast-import.
func (g *gitRemote) commit(changes string) {
	if head := g.head(); head != "" {
		changes = "from " + head + "\n" + changes
	}
	g.feed("commit refs/heads/"+g.branch+"\ncommitter Mate <mate@example.com> now\ndata 5\nEdit\n"+changes, "fast-import", "--quiet", "--date-format=now")
}

func (g *gitRemote) feed(input string, args ...string) string {
	command := gittest.Command(g.dir, args...)
	command.Stdin = strings.NewReader(input)
	output, err := command.CombinedOutput()
	if err != nil {
		g.t.Errorf("git %q: %v\n%s", args, err, output)
	}
	return strings.TrimSpace(string(output))
}

func (g *gitRemote) writes() int {
	n, err := strconv.Atoi(g.git("rev-list", "--count", "--all"))
	must(g.t, err)
	return n
}

func (g *gitRemote) intercept(hook func(step) bool) func() {
	g.Intercept(func(w http.ResponseWriter, r *http.Request, next http.Handler) {
		at := step{upload: gittest.IsPush(r), download: strings.HasSuffix(r.URL.Path, "/git-upload-pack")}
		if hook(at) {
			panic(http.ErrAbortHandler)
		}
		reply := httptest.NewRecorder()
		next.ServeHTTP(reply, r)
		if at.done = true; hook(at) {
			panic(http.ErrAbortHandler)
		}
		maps.Copy(w.Header(), reply.Header())
		w.WriteHeader(reply.Code)
		_, _ = reply.Body.WriteTo(w)
	})
	return func() { g.Intercept(nil) }
}

// driveRemote is a folder in the Drive emulator.
type driveRemote struct{ *drivetest.Server }

func newDrive(t *testing.T) driveRemote {
	return driveRemote{drivetest.New(t, drivetest.Options{SkipSeconds: true})}
}

func (d driveRemote) url() string   { return d.Remote() }
func (d driveRemote) env() []string { return d.Env() }

// files leaves out the twins that a replica has moved aside.
func (d driveRemote) files() files {
	tree := d.Files()
	maps.DeleteFunc(tree, func(path, _ string) bool { return strings.Contains(path, ".wikisync-twin-") })
	return tree
}

func (d driveRemote) put(tree files) {
	for _, path := range pathsOf(tree) {
		d.Put(path, tree[path])
	}
}

func (d driveRemote) remove(paths ...string) {
	for _, path := range paths {
		d.Remove(path)
	}
}

func changesDrive(endpoint drivetest.Endpoint) bool {
	return slices.Contains([]drivetest.Endpoint{
		drivetest.Upload, drivetest.UploadFinish, drivetest.CreateFolder, drivetest.Delete, drivetest.Move, drivetest.Rename,
	}, endpoint)
}

func (d driveRemote) writes() (total int) {
	for endpoint, n := range d.Counts() {
		if changesDrive(endpoint) {
			total += n
		}
	}
	return total
}

func (d driveRemote) intercept(hook func(step) bool) func() {
	side := func(done bool) drivetest.Hook {
		return func(call drivetest.Call) *drivetest.Fault {
			if hook(step{changesDrive(call.Endpoint), call.Endpoint == drivetest.Download, done}) {
				return &drivetest.Fault{Drop: true}
			}
			return nil
		}
	}
	stopBefore, stopAfter := d.Before(side(false)), d.After(side(true))
	return func() { stopBefore(); stopAfter() }
}
