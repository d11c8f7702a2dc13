package syncer_test

import (
	"context"
	"errors"
	"io"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/wikisync/wikisync/backends"
	"github.com/wikisync/wikisync/internal/base/digest"
	"github.com/wikisync/wikisync/internal/base/fault"
	"github.com/wikisync/wikisync/internal/base/stream"
	"github.com/wikisync/wikisync/internal/testkit/memremote"
	"github.com/wikisync/wikisync/syncer"
)

const film = "film.bin"

func reel(name string) string { return "\x00" + strings.Repeat(name+" ", 100) }

// streaming is a backend that fails the test if the film is loaded, and lets it act in the middle of a transfer.
type streaming struct {
	backends.Backend
	t       *testing.T
	offered map[string]stream.Content
	midway  func() error
}

func (s *streaming) Read(ctx context.Context, file backends.File, limit int64) ([]byte, backends.File, error) {
	if file.Path == film {
		s.t.Error("the film was read into memory")
	}
	return s.Backend.Read(ctx, file, limit)
}

func (s *streaming) ReadStream(ctx context.Context, file backends.File, limit int64, to stream.Sink) ([]byte, backends.File, error) {
	content, file, err := s.Backend.Read(ctx, file, limit)
	half := len(content) / 2
	send := func(part []byte) func() error {
		return func() error { _, err := to.Write(part); return err }
	}
	// The first attempt breaks off, as it may on a network.
	for _, step := range []func() error{to.Start, send(content[half:]), to.Start, send(content[:half]), s.midway, send(content[half:])} {
		if err == nil {
			err = step()
		}
	}
	return nil, file, err
}

func (s *streaming) Offer(large map[string]stream.Content) { s.offered = large }

func (s *streaming) Write(ctx context.Context, batch backends.Batch) (backends.Receipt, error) {
	batch.Puts = slices.Clone(batch.Puts)
	for i, put := range batch.Puts {
		if content, ok := s.offered[put.Path]; ok {
			batch.Puts[i].Load = func() ([]byte, error) { return s.take(content) }
		} else if put.Path == film {
			s.t.Error("the film was not offered as a stream")
		}
	}
	return s.Backend.Write(ctx, batch)
}

func (s *streaming) take(content stream.Content) ([]byte, error) {
	r, err := content.Open()
	if err != nil {
		return nil, err
	}
	defer r.Close()
	whole := make([]byte, content.Size)
	if _, err = io.ReadFull(r, whole[:1]); err == nil {
		if err = s.midway(); err == nil {
			_, err = io.ReadFull(r, whole[1:])
		}
	}
	return whole, err
}

type filmReplica struct {
	*replica
	// midway runs once, in the next transfer of those that skip lets pass.
	midway func() error
	skip   int
}

func newFilmReplica(t *testing.T, remote *memremote.Remote) *filmReplica {
	r := &filmReplica{replica: &replica{t: t, remote: remote}}
	midway := func() error {
		act := r.midway
		if r.skip--; act == nil || r.skip >= 0 {
			return nil
		}
		r.midway = nil
		return act()
	}
	r.Bundle = syncer.New(t.TempDir(), syncer.Options{
		Remotes: []syncer.Remote{{Name: "origin", URL: "memory"}},
		Connect: func(syncer.Remote, string, string) (backends.Backend, backends.Deleter, error) {
			backend, deleter := remote.Connect()
			return &streaming{Backend: backend, t: t, midway: midway}, deleter, nil
		},
	})
	return r
}

// withFilm runs a story on two replicas that agree on the first reel. The threshold is the process's, so it runs alone.
func withFilm(t *testing.T, story func(t *testing.T, a, b *filmReplica)) {
	defer func(usual int64) { stream.Threshold = usual }(stream.Threshold)
	stream.Threshold = 64
	for name, remote := range map[string]*memremote.Remote{"git": memremote.NewGit(), "drive": memremote.NewDrive()} {
		t.Run(name, func(t *testing.T) {
			remote.SetHook(func(step memremote.Step) error {
				if name == "drive" && step.Op == memremote.OpList {
					remote.Advance(time.Second)
				}
				return nil
			})
			a, b := newFilmReplica(t, remote), newFilmReplica(t, remote)
			a.write(film, reel("first"))
			a.sync()
			a.sync()
			b.sync()
			b.wantFile(film, reel("first"))
			story(t, a, b)
		})
	}
}

// savedReel returns the id of a saved version with that content, having checked that it shows as such.
func (r *filmReplica) savedReel(content string) string {
	r.t.Helper()
	past, err := r.History(r.t.Context(), film, 0)
	r.must(err)
	for _, version := range past.Versions {
		if version.Hash == digest.Of([]byte(content)) {
			var shown strings.Builder
			if r.must(r.ShowTo(r.t.Context(), syncer.ShowRequest{Path: film, Version: version.ID}, &shown)); shown.String() != content {
				r.t.Fatalf("the saved version shows as %q, want %q", &shown, content)
			}
			return version.ID
		}
	}
	r.t.Fatalf("%.12q is not saved: %+v", content, past.Versions)
	return ""
}

func TestALargeFileIsReplacedSavedAndRestored(t *testing.T) {
	withFilm(t, func(t *testing.T, a, b *filmReplica) {
		a.write(film, reel("second"))
		a.sync()
		b.sync()
		b.wantFile(film, reel("second"))
		a.savedReel(reel("first"))
		id := b.savedReel(reel("first"))
		for version, want := range map[string]string{id: reel("first"), digest.Of([]byte(reel("second"))).String()[:16]: reel("second")} {
			if _, shown, err := b.Show(t.Context(), syncer.ShowRequest{Path: film, Version: version}); err != nil || string(shown) != want {
				t.Fatalf("version %s shows as %q, %v", version, shown, err)
			}
		}
		b.must(b.RestoreVersion(t.Context(), film, id))
		b.wantFile(film, reel("first"))
		b.savedReel(reel("second"))
		b.sync()
		b.remove(film)
		_, err := b.Restore(t.Context(), []string{film})
		b.must(err)
		b.wantFile(film, reel("first"))
		b.wantSettled()
		if left, _ := filepath.Glob(b.file(".wikisync/spool*")); len(left) > 0 {
			t.Errorf("%q is left behind", left)
		}
	})
}

func TestADamagedLargeVersionIsNeverShown(t *testing.T) {
	withFilm(t, func(t *testing.T, a, b *filmReplica) {
		a.write(film, reel("second"))
		a.sync()
		id := a.savedReel(reel("first"))
		archives, _ := filepath.Glob(a.file(".wikisync/versions/*.zip"))
		packed, err := os.ReadFile(archives[0])
		a.must(err)
		a.must(os.WriteFile(archives[0], []byte(strings.Replace(string(packed), "first first", "first worst", 1)), 0o666))
		var shown strings.Builder
		if err := a.ShowTo(t.Context(), syncer.ShowRequest{Path: film, Version: id}, &shown); !fault.Is(err, fault.Damaged) || shown.Len() > 0 {
			t.Fatalf("it shows %d bytes, with %v", shown.Len(), err)
		}
	})
}

func TestACutStreamIsNeverContent(t *testing.T) {
	withFilm(t, func(t *testing.T, a, b *filmReplica) {
		a.write(film, reel("second"))
		a.sync()
		b.midway = func() error { return fault.New(fault.Unreachable, "the connection broke") }
		if _, err := b.try(syncer.Request{}); !fault.Is(err, fault.Unreachable) {
			t.Fatalf("the run ended with %v", err)
		}
		b.wantFile(film, reel("first"))
		b.sync()
		b.wantFile(film, reel("second"))
	})
}

func TestALargeFileThatChangesWhileItIsSentGoesWhole(t *testing.T) {
	withFilm(t, func(t *testing.T, a, b *filmReplica) {
		a.write(film, reel("second"))
		a.skip = 1 // the download of what it replaces
		a.midway = func() error { return os.WriteFile(a.file(film), []byte(reel("SECOND")), 0o666) }
		writes := a.remote.Writes()
		a.sync()
		if got := a.remote.Files()[film]; a.midway != nil || got != reel("SECOND") || a.remote.Writes() != writes+1 {
			t.Fatalf("after %d writes the remote has %q", a.remote.Writes()-writes, got)
		}
	})
}

func TestALargeFileThatIsEditedAsItIsReplacedIsKept(t *testing.T) {
	for _, moment := range []string{"create", "swap"} {
		withFilm(t, func(t *testing.T, a, b *filmReplica) {
			a.write(film, reel("theirs"))
			a.sync()
			b.wrap = hooked(func(op, _ string) error {
				if op == moment && b.read(film) == reel("first") {
					b.write(film, reel("ours!"))
				}
				return nil
			})
			b.sync("conflict " + film)
			if b.wrap = nil; b.read(film) != reel("ours!") {
				b.savedReel(reel("ours!"))
			}
		})
	}
}

func TestALargeConflictIsSettledEitherWay(t *testing.T) {
	for take, lost := range map[syncer.Side]string{syncer.SideLocal: "remote", syncer.SideRemote: "local"} {
		withFilm(t, func(t *testing.T, a, b *filmReplica) {
			a.write(film, reel("remote"))
			a.sync()
			b.write(film, reel("local"))
			b.sync("conflict " + film)
			b.must(b.Resolve(t.Context(), syncer.Resolution{Path: film, Take: take}))
			b.sync()
			b.wantFile(film, reel(string(take)))
			b.savedReel(reel(lost))
			b.wantSettled()
		})
	}
}

func TestADiskThatStopsLosesNoLargeFile(t *testing.T) {
	withFilm(t, func(t *testing.T, a, b *filmReplica) {
		before := reel("first")
		for stopAt, reached := 0, true; reached; stopAt++ {
			next := reel(strings.Repeat("i", stopAt+1))
			a.write(film, next)
			reached = false
			for _, r := range []*filmReplica{a, b} {
				left := stopAt
				r.wrap = hooked(func(op, name string) error {
					if op == "list" || op == "read" && name != film && !strings.Contains(name, "/swap/") {
						return nil
					} else if left--; left >= 0 {
						return nil
					}
					reached = true
					return errors.New("the disk has stopped")
				})
				_, _ = r.try(syncer.Request{})
				if now := r.read(film); now != before && now != next {
					t.Fatalf("stopped at %d, the folder has %q", stopAt, now)
				}
				if r.wrap = nil; r.read(film) == next && r.remote.Files()[film] == next {
					r.savedReel(before)
				}
				r.sync()
				r.savedReel(before)
			}
			if before = next; !maps.Equal(a.tree(), b.tree()) || b.read(film) != next {
				t.Fatalf("stopped at %d, the replicas have %q and %q", stopAt, a.tree(), b.tree())
			}
		}
	})
}
