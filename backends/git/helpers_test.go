package git_test

import (
	"cmp"
	"errors"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/wikisync/wikisync/backends"
	"github.com/wikisync/wikisync/backends/git"
	"github.com/wikisync/wikisync/internal/base/stream"
	"github.com/wikisync/wikisync/internal/testkit/gittest"
)

func TestMain(m *testing.M) {
	home, err := os.MkdirTemp("", "wikisync-home")
	if err != nil {
		panic(err)
	}
	defer os.RemoveAll(home)
	for _, pair := range os.Environ() {
		name, _, _ := strings.Cut(pair, "=")
		if strings.HasPrefix(name, "GIT_") || strings.HasPrefix(name, "WIKISYNC_") || slices.Contains([]string{"EMAIL", "XDG_CONFIG_HOME", "SSH_AUTH_SOCK"}, name) {
			os.Unsetenv(name)
		}
	}
	os.Setenv("HOME", home)
	os.Setenv("GIT_CONFIG_NOSYSTEM", "1")
	stream.Threshold = 256 << 10
	m.Run()
}

const noLimit = 1 << 30

type files map[string]string

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func equal[T comparable](t testing.TB, what string, got, want T) {
	t.Helper()
	if got != want {
		t.Fatalf("%s = %#v, want %#v", what, got, want)
	}
}

func contains(t testing.TB, what, got, want string) {
	t.Helper()
	if !strings.Contains(got, want) {
		t.Fatalf("%s = %q, want it to hold %q", what, got, want)
	}
}

// repo is a folder in which a test runs real git.
type repo struct {
	t   testing.TB
	dir string
}

func (r repo) git(args ...string) string {
	r.t.Helper()
	return gittest.Git(r.t, r.dir, args...)
}

func (r repo) feed(input string, args ...string) string {
	r.t.Helper()
	cmd := gittest.Command(r.dir, args...)
	cmd.Stdin = strings.NewReader(input)
	out, err := cmd.CombinedOutput()
	if err != nil {
		r.t.Fatalf("git %q: %v\n%s", args, err, out)
	}
	return strings.TrimSpace(string(out))
}

func (r repo) path(name string) string { return filepath.Join(r.dir, filepath.FromSlash(name)) }

func (r repo) write(content files) {
	r.t.Helper()
	for name, text := range content {
		must(r.t, os.MkdirAll(filepath.Dir(r.path(name)), 0o777))
		must(r.t, os.WriteFile(r.path(name), []byte(text), 0o666))
	}
}

func (r repo) commit(content files) string {
	r.t.Helper()
	r.write(content)
	r.git("add", "--all")
	r.git("commit", "--quiet", "--allow-empty", "--message", "Edit")
	return r.head()
}

func (r repo) publish(content files) string {
	r.t.Helper()
	id := r.commit(content)
	r.git("push", "--quiet", "origin", "HEAD")
	return id
}

func (r repo) head() string {
	r.t.Helper()
	return r.git("rev-parse", "HEAD")
}

func (r repo) clone(url string, options ...string) repo {
	r.t.Helper()
	dir := r.t.TempDir()
	r.git(append(append([]string{"clone", "--quiet", "--template="}, options...), url, dir)...)
	return repo{r.t, dir}
}

// world is a remote behind real Git on HTTP, and a teammate's clone of it.
type world struct {
	t          *testing.T
	bare, mate repo
	server     *gittest.HTTPServer
	url        string
}

// newWorld starts a parallel test. With no seed the remote is empty.
func newWorld(t *testing.T, seed files) *world {
	t.Parallel()
	w := &world{t: t, bare: repo{t, gittest.NewBare(t)}}
	w.server = gittest.ServeHTTP(t, filepath.Dir(w.bare.dir))
	w.url = w.server.URL(w.bare.dir)
	w.mate = w.bare.clone(w.bare.dir)
	if seed != nil {
		w.mate.publish(seed)
	}
	return w
}

// replica uses a backend as the reconciler does, knowing only what it was told.
type replica struct {
	t       testing.TB
	config  git.Config
	backend backends.Backend
	deleter backends.Deleter
	cursor  string
	known   map[string]backends.File
}

func connect(t testing.TB, config git.Config) *replica {
	t.Helper()
	config.StateDir = cmp.Or(config.StateDir, t.TempDir())
	r := &replica{t: t, config: config, known: map[string]backends.File{}}
	r.restart()
	t.Cleanup(func() { r.backend.Close() })
	return r
}

func (w *world) join() *replica {
	w.t.Helper()
	r := connect(w.t, git.Config{URL: w.url})
	r.list()
	return r
}

func (r *replica) restart() {
	r.t.Helper()
	if r.backend != nil {
		must(r.t, r.backend.Close())
	}
	var err error
	r.backend, r.deleter, err = git.Open(r.config)
	must(r.t, err)
}

func (r *replica) loseCache() {
	r.t.Helper()
	r.restart()
	must(r.t, os.RemoveAll(filepath.Join(r.config.StateDir, "objects")))
}

// cache returns the size of each file in the state folder.
func (r *replica) cache() map[string]int64 {
	r.t.Helper()
	sizes := map[string]int64{}
	must(r.t, filepath.Walk(r.config.StateDir, func(path string, info fs.FileInfo, err error) error {
		if err == nil && !info.IsDir() {
			sizes[path] = info.Size()
		}
		return err
	}))
	return sizes
}

func (r *replica) cacheSize() (total int64) {
	for _, size := range r.cache() {
		total += size
	}
	return total
}

func (r *replica) tryList(acceptRewrite bool) (backends.Listing, error) {
	listing, err := r.backend.List(r.t.Context(), backends.ListRequest{Since: r.cursor, AcceptRewrite: acceptRewrite})
	if err != nil {
		return listing, err
	}
	if listing.Full {
		clear(r.known)
	}
	for _, path := range listing.Gone {
		delete(r.known, path)
	}
	for _, file := range listing.Files {
		r.known[file.Path] = file
	}
	r.cursor = listing.Cursor
	return listing, nil
}

func (r *replica) list() backends.Listing {
	r.t.Helper()
	listing, err := r.tryList(false)
	must(r.t, err)
	return listing
}

// acceptRewrite checks that a rewrite is reported until it is accepted.
func (r *replica) acceptRewrite() backends.Listing {
	r.t.Helper()
	for range 2 {
		if _, err := r.tryList(false); !errors.Is(err, backends.ErrRewritten) {
			r.t.Fatalf("List: %v, want ErrRewritten", err)
		}
	}
	listing, err := r.tryList(true)
	must(r.t, err)
	equal(r.t, "Rewritten and Full", listing.Rewritten && listing.Full, true)
	return listing
}

func (r *replica) read(file backends.File) string {
	r.t.Helper()
	data, _, err := r.backend.Read(r.t.Context(), file, noLimit)
	must(r.t, err)
	return string(data)
}

func (r *replica) readAll(list []backends.File) files {
	r.t.Helper()
	got := files{}
	for _, file := range list {
		if file.Problem == nil {
			got[file.Path] = r.read(file)
		}
	}
	return got
}

func (r *replica) expect(want files) {
	r.t.Helper()
	sameFiles(r.t, "the remote", r.readAll(slices.Collect(maps.Values(r.known))), want)
}

func sameFiles(t testing.TB, what string, got, want files) {
	t.Helper()
	if !maps.Equal(got, want) {
		t.Fatalf("%s holds\n%.60q\nwant\n%.60q", what, got, want)
	}
}

func (r *replica) batch(content files) backends.Batch {
	batch := backends.Batch{Message: "Sync"}
	for _, path := range slices.Sorted(maps.Keys(content)) {
		put := backends.Put{Path: path, Load: func() ([]byte, error) { return []byte(content[path]), nil }}
		if old, ok := r.known[path]; ok {
			put.Old = &old
		}
		batch.Puts = append(batch.Puts, put)
	}
	return batch
}

// send returns each failed Put's error.
func (r *replica) send(batch backends.Batch) (map[string]error, error) {
	receipt, err := r.backend.Write(r.t.Context(), batch)
	if err != nil {
		return nil, err
	}
	failed := map[string]error{}
	for _, result := range receipt.Results {
		if result.Err != nil {
			failed[result.File.Path] = result.Err
		} else {
			r.known[result.File.Path] = result.File
		}
	}
	r.cursor = receipt.Cursor
	return failed, nil
}

func (r *replica) tryWrite(content files) error {
	failed, err := r.send(r.batch(content))
	return errors.Join(append(slices.Collect(maps.Values(failed)), err)...)
}

func (r *replica) write(content files) {
	r.t.Helper()
	must(r.t, r.tryWrite(content))
}

func kindOf(err error) backends.ProblemKind {
	if problem, ok := errors.AsType[*backends.Problem](err); ok && problem != nil {
		return problem.Kind
	}
	return ""
}
