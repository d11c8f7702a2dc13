package sync_test

import (
	"crypto/rand"
	"encoding/json"
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
)

func TestLinksAndSpecialFilesAreNamed(t *testing.T) {
	onBoth(t, func(t *testing.T, r remote) {
		a := newReplica(t, r)
		a.put(files{"good.md": "Good.\n", "../private/key.md": "Private.\n"})
		for link, target := range map[string]string{
			"absolute": a.path("../private/key.md"), "outside": "../private", "dangling": "../nowhere", "loop": a.path("loop"),
		} {
			must(t, os.Symlink(target, a.path(link)))
		}
		must(t, syscall.Mkfifo(a.path("pipe.md"), 0o600))
		a.sync("--remote", r.url()).skips("absolute", "outside", "dangling", "loop", "pipe.md").did("push good.md")
		sameFiles(t, "the remote", r.files(), files{"good.md": "Good.\n"})
	})
}

func TestPullNeverFollowsALink(t *testing.T) {
	onBoth(t, func(t *testing.T, r remote) {
		a := publish(t, r, files{"good.md": "Good.\n"})
		a.write("../private/key.md", "Private.\n")
		must(t, os.Symlink("../private", a.path("docs")))
		r.put(files{"docs/key.md": "Theirs.\n", "in.md": "In.\n"})
		outcome := a.try().did("pull in.md")
		outcome.check(len(outcome.Attention)+len(outcome.Skipped) > 0, "the link named")
		equal(t, "the file behind the link", a.read("../private/key.md"), "Private.\n")
	})
}

func TestGitCarriesInnerLinksAndTheExecutableBit(t *testing.T) {
	t.Parallel()
	g := newGit(t)
	a := publish(t, g, files{"AGENTS.md": "Rules.\n", "run.sh": "true\n"})
	b := join(t, g)
	must(t, os.Chmod(a.path("run.sh"), 0o755))
	must(t, os.Symlink("AGENTS.md", a.path("CLAUDE.md")))
	settle(t, g, a, b)
	target, err := os.Readlink(b.path("CLAUDE.md"))
	must(t, err)
	equal(t, "the link", target, "AGENTS.md")
	info, err := os.Stat(b.path("run.sh"))
	must(t, err)
	equal(t, "executable", info.Mode()&0o100 != 0, true)
}

func TestFullDiskLosesNothing(t *testing.T) {
	onBoth(t, func(t *testing.T, r remote) {
		a := newReplica(t, r)
		if err := syscall.Mount("tmpfs", a.Dir, "tmpfs", 0, "size=2m"); err != nil {
			t.Skipf("cannot mount a small disk: %v", err)
		}
		t.Cleanup(func() { must(t, syscall.Unmount(a.Dir, syscall.MNT_DETACH)) })
		before := files{"a.txt": "Old A.\n", "b.txt": "Old B.\n", "c.txt": "Old C.\n"}
		r.put(before)
		a.sync("--remote", r.url())

		after := files{}
		for path := range before {
			after[path] = strings.Repeat(rand.Text()+"\n", 4000)
		}
		r.put(after)
		writes := r.writes()
		// Each run has more room than the last, and so fails at a later point.
		ballast := filepath.Join(a.Dir, ".wikisync", "ballast")
		for _, room := range []int64{0, 60 << 10, 170 << 10} {
			fill(t, ballast, room)
			a.try().failed("disk-full")
			tree := a.files()
			sameSet(t, "the folder", pathsOf(tree), pathsOf(before)...)
			for path, content := range tree {
				equal(t, path+" is whole", content == before[path] || content == after[path], true)
			}
		}
		must(t, os.Remove(ballast))
		sameFiles(t, "with room again", settle(t, r, a), after)
		equal(t, "writes", r.writes(), writes)
	})
}

// fill grows a file until its disk has only that many bytes of room.
func fill(t *testing.T, path string, room int64) {
	if os.WriteFile(path, make([]byte, 4<<20), 0o600) == nil {
		t.Fatal("the disk did not fill")
	}
	info, err := os.Stat(path)
	must(t, err)
	must(t, os.Truncate(path, info.Size()-room))
}

// tryUnprivileged syncs as a user whom permissions bind, which root is not.
func (r replica) tryUnprivileged() report {
	r.t.Helper()
	if os.Getuid() != 0 {
		return r.try()
	}
	const nobody = 65534
	must(r.t, filepath.Walk(r.Home, func(path string, _ os.FileInfo, _ error) error { return os.Lchown(path, nobody, nobody) }))
	command := r.Command("sync", "--json")
	command.SysProcAttr = &syscall.SysProcAttr{Credential: &syscall.Credential{Uid: nobody, Gid: nobody}}
	output, err := command.Output()
	if command.ProcessState == nil {
		r.t.Skipf("cannot run as another user: %v", err)
	}
	outcome := report{t: r.t, output: string(output)}
	must(r.t, json.Unmarshal(output, &outcome))
	return outcome
}

func TestFilesThatCannotBeReadOrWrittenStopNoOthers(t *testing.T) {
	onBoth(t, func(t *testing.T, r remote) {
		tree := files{"closed/p.md": "Old.\n", "readonly/p.md": "Old.\n", "secret.md": "Old.\n", "open.md": "Old.\n"}
		a := publish(t, r, tree)
		for path := range tree {
			tree[path] = "New.\n"
		}
		r.put(tree)
		writes := r.writes()
		chmod := func(modes map[string]os.FileMode) {
			for path, mode := range modes {
				must(t, os.Chmod(a.path(path), mode))
			}
		}
		chmod(map[string]os.FileMode{"closed": 0, "readonly": 0o555, "secret.md": 0})
		never(t, a.tryUnprivileged().is("attention").did("pull open.md").output, "missing-", "conflict")
		mentions(t, a.tryUnprivileged().is("attention").did().output, `"closed`, `"readonly/p.md"`, `"secret.md"`)
		chmod(map[string]os.FileMode{"closed": 0o755, "readonly": 0o755, "secret.md": 0o644})
		a.tryUnprivileged().is("synced")
		sameFiles(t, "the folder", a.files(), tree)
		equal(t, "writes", r.writes(), writes)
	})
}
