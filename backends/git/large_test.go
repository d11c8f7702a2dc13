package git_test

import (
	"bytes"
	"errors"
	"io"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"testing"

	"github.com/wikisync/wikisync/backends"
	"github.com/wikisync/wikisync/backends/git"
	"github.com/wikisync/wikisync/internal/base/stream"
	"github.com/wikisync/wikisync/internal/testkit/gittest"
)

// It counts the process's allocations, so it runs alone.
func TestHugeBlobIsNeverLoaded(t *testing.T) {
	const size = 70 << 20
	bare := repo{t, gittest.NewBare(t)}
	mate := bare.clone(bare.dir)
	mate.git("config", "core.compression", "1")
	mate.publish(files{"p.md": "one"})
	own := bare.clone(bare.dir)
	local := connect(t, git.Config{URL: bare.dir})
	web := connect(t, git.Config{URL: gittest.ServeHTTP(t, bare.path("..")).URL(bare.dir)})
	local.list()
	web.list()
	for _, extra := range []int64{1, 0} {
		mate.write(files{"huge.bin": ""})
		must(t, os.Truncate(mate.path("huge.bin"), size+extra))
		mate.publish(nil)
	}
	frugally := func(what string, do func()) {
		var before, after runtime.MemStats
		runtime.ReadMemStats(&before)
		do()
		if runtime.ReadMemStats(&after); after.TotalAlloc-before.TotalAlloc > size/2 {
			t.Errorf("%s took %d MiB", what, (after.TotalAlloc-before.TotalAlloc)>>20)
		}
	}
	tooLarge := func(r *replica) func() {
		return func() {
			r.list()
			_, _, err := r.backend.Read(t.Context(), r.known["huge.bin"], 1<<20)
			equal(t, "kind", kindOf(err), backends.TooLarge)
		}
	}
	frugally("a loose blob", tooLarge(local))
	bare.git("repack", "--quiet", "-adf")
	frugally("a delta over HTTP", tooLarge(web))
	frugally("reading it", func() {
		var zeros zeroCounter
		_, _, err := web.backend.(stream.Backend).ReadStream(t.Context(), web.known["huge.bin"], size, &zeros)
		must(t, err)
		equal(t, "zeros", zeros, size)
	})
	frugally("replacing it", func() {
		huge := stream.Content{Size: size, Open: func() (io.ReadCloser, error) { return os.Open(mate.path("huge.bin")) }}
		local.backend.(stream.Backend).Offer(map[string]stream.Content{"huge.bin": huge})
		file, err := os.OpenFile(mate.path("huge.bin"), os.O_WRONLY, 0)
		must(t, err)
		_, err = file.WriteString("new")
		must(t, errors.Join(err, file.Close()))
		local.write(files{"huge.bin": "not this"})
	})
	equal(t, "the blob", bare.git("rev-parse", "HEAD:huge.bin"), mate.git("hash-object", "huge.bin"))
	mate.git("fetch", "--quiet")
	mate.git("reset", "--quiet", "--soft", "@{upstream}")

	must(t, os.Remove(mate.path("huge.bin")))
	head := mate.publish(files{"p.md": "two"})
	frugally("a clone's history", func() {
		u := open(t, own)
		u.pull()
		equal(t, "note", u.advance(), "")
	})
	equal(t, "the clone's head", own.head(), head)
	gittest.Fsck(t, own.dir)
}

func TestLargeReplacedFileIsNotReadForItsLineEnds(t *testing.T) {
	w := newWorld(t, files{"small.txt": "a\r\n", "large.txt": strings.Repeat("a\r\n", 3<<20)})
	r := w.join()
	r.write(files{".gitattributes": "* text=auto\n", "small.txt": "b\r\nc", "large.txt": "b\r\nc"})
	equal(t, "the small file", w.bare.git("show", "main:small.txt"), "b\r\nc")
	equal(t, "the large file", w.bare.git("show", "main:large.txt"), "b\nc")
}

type zeroCounter int

func (*zeroCounter) Start() error { return nil }

func (z *zeroCounter) Write(p []byte) (int, error) {
	*z += zeroCounter(bytes.Count(p, []byte{0}))
	return len(p), nil
}

func TestStreamedFilesGetGitsLineEnds(t *testing.T) {
	lines := strings.Repeat("ab\n", int(stream.Threshold))
	windows := strings.ReplaceAll(lines, "\n", "\r\n")
	w := newWorld(t, files{"text": lines, "stored": windows, "binary": lines + "\x00"})
	u := w.user("--config", "core.autocrlf=true")
	backend, offers, edits := u.backend.(stream.Backend), map[string]stream.Content{}, files{}
	for _, file := range u.list().Files {
		var got stream.Buffer
		_, _, err := backend.ReadStream(t.Context(), file, noLimit, &got)
		must(t, err)
		want, err := os.ReadFile(u.repo.path(file.Path))
		must(t, err)
		equal(t, file.Path+" is as git checks it out", bytes.Equal(got.Bytes(), want), true)
		edits[file.Path] = "x" + windows + string(want[len(want)-1:])
		offers[file.Path] = stream.Bytes([]byte(edits[file.Path]))
	}
	backend.Offer(offers)
	u.edit(edits)
	u.repo.git("add", "--all")
	equal(t, "tree", w.bare.git("rev-parse", "HEAD^{tree}"), u.repo.git("write-tree"))
}

func TestDamagedLargeBlobIsFetchedAgain(t *testing.T) {
	large := noise(1, int(stream.Threshold)+2)
	r := newWorld(t, files{"large.bin": large}).join()
	r.restart()
	packs, err := filepath.Glob(filepath.Join(r.config.StateDir, "objects", "*.pack"))
	must(t, err)
	data, err := os.ReadFile(packs[0])
	must(t, err)
	data[len(data)/2]++
	must(t, os.WriteFile(packs[0], data, 0o600))
	r.list()
	var got stream.Buffer
	_, _, err = r.backend.(stream.Backend).ReadStream(t.Context(), r.known["large.bin"], noLimit, &got)
	must(t, err)
	equal(t, "whole", got.String() == large, true)
}
