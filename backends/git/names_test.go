package git_test

import (
	"encoding/hex"
	"maps"
	"strings"
	"testing"

	"github.com/wikisync/wikisync/backends"
	"github.com/wikisync/wikisync/internal/testkit/gittest"
)

const (
	composed   = "caf\u00e9"
	decomposed = "cafe\u0301"
)

// rawTree stores a tree that git would refuse to make, from "mode name", id pairs.
func (r repo) rawTree(entries ...string) string {
	var tree strings.Builder
	for i := 0; i < len(entries); i += 2 {
		id, err := hex.DecodeString(entries[i+1])
		must(r.t, err)
		tree.WriteString(entries[i] + "\x00" + string(id))
	}
	return r.feed(tree.String(), "hash-object", "-w", "-t", "tree", "--literally", "--stdin")
}

func (r *replica) problems() map[string]backends.ProblemKind {
	kinds := map[string]backends.ProblemKind{}
	for path, file := range r.known {
		if file.Problem != nil {
			kinds[path] = file.Problem.Kind
		}
	}
	return kinds
}

func TestUnsafeEntriesAreNamedAndCarried(t *testing.T) {
	w := newWorld(t, nil)
	blob := w.bare.feed("text", "hash-object", "-w", "--stdin")
	sub := w.bare.rawTree("100644 config", blob)
	odd := w.bare.rawTree("40000 ..", sub, "40000 .GIT", sub, "40000 .wikisync", sub, "100644 a/b", blob,
		"100644 "+decomposed, blob, "100644 "+composed, blob, "100644 fine.md", blob, "160000 module", strings.Repeat("12", 20),
		"100644 twice", blob, "40000 twice", sub, "100644 \xff", blob)
	w.bare.git("update-ref", "HEAD", w.bare.git("commit-tree", "-m", "Odd", w.bare.rawTree("40000 d", odd)))
	r := w.join()
	want := map[string]backends.ProblemKind{
		"d/..": backends.BadName, "d/.GIT": backends.Skipped, "d/.wikisync": backends.Skipped, `d/"a\x2fb"`: backends.BadName,
		"d/" + composed: backends.Duplicate, "d/module": backends.Skipped, "d/twice": backends.Duplicate, `d/"\xff"`: backends.BadName,
	}
	if got := r.problems(); !maps.Equal(got, want) {
		t.Fatalf("problems = %q, want %q", got, want)
	}
	r.expect(files{"d/fine.md": "text"})

	before := w.bare.git("ls-tree", "HEAD:d")
	failed, err := r.send(r.batch(files{"d/zz.md": "new", "d/" + composed: "x", "d/module/p.md": "x", "d/twice/p.md": "x", "d/../p.md": "x"}))
	must(t, err)
	equal(t, "failed puts", len(failed), 4)
	for path, err := range failed {
		equal(t, path+" is a Problem", kindOf(err) != "", true)
	}
	added := "100644 blob " + w.bare.git("rev-parse", "HEAD:d/zz.md") + "\tzz.md\n"
	equal(t, "the other entries", strings.Replace(w.bare.git("ls-tree", "HEAD:d"), added, "", 1), before)
}

func TestRemoteSpellingIsKept(t *testing.T) {
	w := newWorld(t, nil)
	w.mate.git("config", "core.precomposeUnicode", "false")
	w.mate.publish(files{decomposed + "/" + decomposed + ".md": "old"})
	r := w.join()
	r.expect(files{composed + "/" + composed + ".md": "old"})
	r.write(files{composed + "/" + composed + ".md": "new", composed + "/p.md": "page"})
	equal(t, "tree", w.bare.git("-c", "core.quotePath=false", "ls-tree", "-r", "--name-only", "HEAD"),
		decomposed+"/"+decomposed+".md\n"+decomposed+"/p.md")

	// A twin of the folder hides what is in it, until the twin goes.
	w.mate.git("pull", "--quiet")
	w.mate.publish(files{composed + "/q.md": "twin"})
	r.list()
	equal(t, "twins", r.problems()[composed], backends.Duplicate)
	r.expect(files{})
	w.mate.git("rm", "-rq", composed)
	w.mate.publish(nil)
	r.list()
	equal(t, "problems", len(r.problems()), 0)
	r.expect(files{composed + "/" + composed + ".md": "new", composed + "/p.md": "page"})
}

func TestFilteredPathsAreLeftAlone(t *testing.T) {
	w := newWorld(t, files{"img/a b.png": "pointer", "img/keep.png": "plain", "p.md": "page"})
	r := w.join()
	w.mate.publish(files{".gitattributes": "*.png filter=lfs -text\n", "img/.gitattributes": "keep.png !filter\n"})
	r.list()
	equal(t, "a file that did not change", r.problems()["img/a b.png"], backends.Skipped)
	equal(t, "problems", len(r.problems()), 1)

	failed, err := r.send(r.batch(files{"img/a b.png": "x", "new.png": "x", "img/keep.png": "edited", "z/!.zip": "x", "z/.gitattributes": "*.zip filter=lfs\n"}))
	must(t, err)
	equal(t, "failed puts", len(failed), 3)
	for _, path := range []string{"img/a b.png", "new.png", "z/!.zip"} {
		equal(t, path, kindOf(failed[path]), backends.Skipped)
	}
	r.write(files{".gitattributes": ""})
	r.list()
	equal(t, "the file once it is no longer filtered", r.read(r.known["img/a b.png"]), "pointer")
}

func TestNothingPushedFailsFsck(t *testing.T) {
	w := newWorld(t, nil)
	w.bare.git("config", "receive.fsckObjects", "true")
	r := w.join()
	badModules := "[submodule \"../x\"]\n\turl = -x\n"
	bad := files{
		".gitmodules": badModules, "d/.GitModules .": badModules, "gitmod~1": badModules, "gi7eb~10": badModules, `a\.gitmodules`: badModules,
		`a\.git`: "x", "git~1/config": "x", ".g\u200cit": "x", "d/.gitmodules/p.md": "x", "e/.gitattributes/p.md": "x",
		"f/.gitattributes": strings.Repeat("x", 3000) + " text\n", "gitatt~1": strings.Repeat("x", 3000),
	}
	good := files{"a.b": "sorts", "a/b": "around", "a0": "a folder", "a-": "", `back\slash`: "x", "notes~1": "x"}
	all := maps.Clone(good)
	maps.Copy(all, bad)
	failed, err := r.send(r.batch(all))
	must(t, err)
	for path := range bad {
		equal(t, path+" is a Problem", kindOf(failed[path]) != "", true)
	}
	w.join().expect(good)
	gittest.Fsck(t, w.bare.dir)
}
