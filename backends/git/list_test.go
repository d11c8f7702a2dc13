package git_test

import (
	"encoding/hex"
	"errors"
	"fmt"
	"maps"
	"math/rand/v2"
	"os"
	"runtime"
	"strings"
	"testing"

	"github.com/wikisync/wikisync/backends"
	"github.com/wikisync/wikisync/backends/git"
	"github.com/wikisync/wikisync/internal/testkit/gittest"
)

// noise is text that does not compress to less than half.
func noise(seed, size int) string {
	data := make([]byte, size/2)
	_, _ = rand.NewChaCha8([32]byte{byte(seed), byte(seed >> 8), byte(seed >> 16)}).Read(data) // never fails
	return hex.EncodeToString(data)
}

func TestIdleRunIsOneRequest(t *testing.T) {
	w := newWorld(t, files{"p.md": "text"})
	r := w.join()
	r.loseCache()
	before, cursor := w.server.Requests(), r.cursor
	listing := r.list()
	equal(t, "requests", w.server.Requests()-before, 1)
	equal(t, "changes", len(listing.Files)+len(listing.Gone), 0)
	equal(t, "cursor", listing.Cursor, cursor)
	equal(t, "files in the cache", len(r.cache()), 0)

	head := w.bare.head()
	r.write(files{"p.md": "text"})
	equal(t, "head after writing the same bytes", w.bare.head(), head)
}

func TestRewrite(t *testing.T) {
	for name, rewrite := range map[string]func(*world) files{
		"rewound": func(w *world) files {
			w.bare.git("update-ref", "HEAD", "HEAD~")
			return files{"p.md": "one"}
		},
		"amended": func(w *world) files {
			w.mate.git("reset", "--quiet", "--hard", "HEAD~")
			w.mate.commit(files{"q.md": "instead"})
			w.mate.git("push", "--quiet", "--force")
			return files{"p.md": "one", "q.md": "instead"}
		},
		"replaced and purged": func(w *world) files {
			w.mate.git("switch", "--quiet", "--orphan", "fresh")
			w.mate.commit(files{"q.md": "fresh"})
			w.mate.git("push", "--quiet", "--force", "origin", "fresh:main")
			w.bare.git("gc", "--quiet", "--prune=now")
			return files{"q.md": "fresh"}
		},
		"branch deleted": func(w *world) files {
			w.bare.git("update-ref", "-d", "refs/heads/main")
			return files{}
		},
	} {
		t.Run(name, func(t *testing.T) {
			w := newWorld(t, files{"p.md": "one"})
			w.mate.publish(files{"p.md": "secret"})
			kept, lost := w.join(), w.join()
			lost.loseCache()
			want := rewrite(w)
			for _, r := range []*replica{kept, lost} {
				r.acceptRewrite()
				r.expect(want)
			}
			kept.write(files{"after.md": "after"})
			equal(t, "republished", strings.Contains(w.bare.git("log", "--patch"), "secret"), false)
			gittest.Fsck(t, w.bare.dir)
		})
	}
}

func TestMergesAreNoRewriteAndFetchNoOldHistory(t *testing.T) {
	w := newWorld(t, files{"big.md": noise(1, 400_000)})
	w.mate.publish(files{"big.md": "small now"})
	w.mate.git("branch", "side")
	w.mate.publish(files{"p.md": "main"})
	kept, lost := w.join(), w.join()
	lost.loseCache()

	// The head that was seen becomes a second parent, some way down.
	w.mate.git("switch", "--quiet", "side")
	w.mate.commit(files{"q.md": "side"})
	w.mate.git("merge", "--quiet", "--no-edit", "main")
	w.mate.commit(files{"r.md": "later"})
	w.mate.git("push", "--quiet", "origin", "side:main")
	equal(t, "Full with the cache", kept.list().Full, false)
	equal(t, "Full without it", lost.list().Full, true)
	for _, r := range []*replica{kept, lost} {
		r.expect(files{"big.md": "small now", "p.md": "main", "q.md": "side", "r.md": "later"})
		equal(t, "old history fetched", r.cacheSize() > 100_000, false)
	}
}

// With bitmaps a server leaves out all that was ever in the history of a have.
func TestContentReturnsFromBeforeTheCache(t *testing.T) {
	big := noise(1, 400_000)
	w := newWorld(t, files{"d/p.md": "first", "big.md": big})
	w.mate.publish(files{"d/p.md": "second"})
	r := w.join()
	size := r.cacheSize()
	w.mate.publish(files{"d/p.md": "first"})
	w.bare.git("repack", "-adbq")
	equal(t, "Full", r.list().Full, false)
	r.expect(files{"d/p.md": "first", "big.md": big})
	equal(t, "fetched everything again", r.cacheSize() > size*3/2, false)
}

func TestDamagedCacheHeals(t *testing.T) {
	want := files{}
	for i := range 20 {
		want[fmt.Sprintf("d%d/p%d.md", i%3, i)] = noise(0, 2000) + fmt.Sprint(i)
	}
	w := newWorld(t, want)
	random := rand.New(rand.NewPCG(1, 2))
	for name, spoil := range map[string]func([]byte) []byte{
		"emptied":   func([]byte) []byte { return nil },
		"truncated": func(data []byte) []byte { return data[:len(data)/2] },
		"zeroed":    func(data []byte) []byte { return make([]byte, len(data)) },
		"garbled": func(data []byte) []byte {
			for range 8 {
				data[len(data)/2+random.IntN(len(data)/2)] ^= 0x55
			}
			return data
		},
	} {
		for _, ending := range []string{".pack", ".idx"} {
			r := w.join()
			damage := func() {
				r.restart()
				for path := range r.cache() {
					if data, err := os.ReadFile(path); err == nil && len(data) > 1 && strings.HasSuffix(path, ending) {
						must(t, os.WriteFile(path, spoil(data), 0o666))
					}
				}
				r.list()
			}
			damage()
			r.expect(want)
			damage()
			want["d0/new.md"] = name + ending
			r.write(files{"d0/new.md": name + ending})
			r.expect(want)
		}
	}
	gittest.Fsck(t, w.bare.dir)
}

func TestCacheStaysSmall(t *testing.T) {
	t.Parallel()
	bare := gittest.NewBare(t)
	writer, reader := connect(t, git.Config{URL: bare}), connect(t, git.Config{URL: bare})
	// The bound is twice the tree, the allowance for history, and one round of new packs.
	const runs, size = 200, 20_000
	const bound = 2*3*size + 256<<10 + 17*size
	want := files{}
	for i := range runs {
		change := files{fmt.Sprintf("d/p%d.md", i%3): noise(i, size)}
		maps.Copy(want, change)
		writer.list()
		writer.write(change)
		equal(t, "Full", reader.list().Full, i == 0)
		for _, r := range []*replica{writer, reader} {
			if count, total := len(r.cache()), r.cacheSize(); count > 40 || total > bound {
				t.Fatalf("after %d runs the cache has %d files of %d bytes", i, count, total)
			}
		}
	}
	must(t, os.RemoveAll(bare))
	reader.expect(want)
	writer.expect(want)
}

func TestReadRefusesHugeBlobUnread(t *testing.T) {
	big := strings.Repeat("a line of a log\n", 1<<20)
	bare := repo{t, gittest.NewBare(t)}
	bare.clone(bare.dir).publish(files{"whole.md": big + "and more", "delta.md": big})
	bare.git("repack", "-adfq")
	r := connect(t, git.Config{URL: gittest.ServeHTTP(t, bare.dir+"/..").URL("remote.git")})
	r.list()
	var before, after runtime.MemStats
	runtime.ReadMemStats(&before)
	for _, file := range r.known {
		_, _, err := r.backend.Read(t.Context(), file, 1<<20)
		equal(t, "problem", kindOf(err), backends.TooLarge)
	}
	runtime.ReadMemStats(&after)
	equal(t, "inflated", after.TotalAlloc-before.TotalAlloc > 1<<20, false)
	r.expect(files{"whole.md": big + "and more", "delta.md": big})
}

func TestHistoryFindsOwnPushUnderAMerge(t *testing.T) {
	w := newWorld(t, files{"p.md": "zero"})
	w.mate.publish(files{"p.md": "base"})
	r := w.join()
	req := backends.HistoryRequest{File: r.known["p.md"], After: r.known["p.md"].Version, Since: r.cursor}
	r.write(files{"p.md": "ours"})
	w.mate.commit(files{"q.md": "theirs"})
	w.mate.git("pull", "--quiet", "--no-rebase", "--no-edit", "--strategy=ours")
	w.mate.git("push", "--quiet")

	r.cursor = req.Since
	r.restart()
	r.list()
	revisions, err := r.backend.History(t.Context(), req)
	must(t, err)
	equal(t, "revisions", len(revisions), 2)
	equal(t, "their content", r.read(revisions[0])+" "+r.read(revisions[1]), "ours base")

	if _, err := w.join().backend.History(t.Context(), req); !errors.Is(err, backends.ErrNoHistory) {
		t.Fatalf("History without the commits: %v, want ErrNoHistory", err)
	}
}
