// Package layout holds the import rules and the limits of docs/architecture.md.
package layout

import (
	"bytes"
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"
)

const (
	module      = "github.com/wikisync/wikisync/"
	root        = "../.."
	maxInternal = 8
	// maxDriverLines bounds the files of package syncer, without its tests.
	maxDriverLines = 3500
)

// levels is searched in order, for the first folder that holds a package.
var levels = []struct {
	folder string
	level  int
}{
	{"backends/git", 3}, {"backends/feishu", 3}, {"backends", 0}, {"internal/base", 0},
	{"conflict", 1}, {"internal/format", 1},
	{"ledger", 2}, {"internal/store", 2},
	{"syncer", 3},
	{"scheduler", 4}, {"internal/service", 4},
	{"internal/app", 5}, {"cmd", 6},
}

// homes names the only folder that may import each library.
var homes = map[string]string{
	"github.com/go-git":    "backends/git",
	"github.com/larksuite": "backends/feishu",
	"go.etcd.io/etcd":      "internal/service/lease",
}

func within(pkg string, folders ...string) bool {
	return slices.ContainsFunc(folders, func(folder string) bool { return strings.HasPrefix(pkg+"/", folder+"/") })
}

// levelOf returns -1 for a package outside the product.
func levelOf(pkg string) int {
	for _, row := range levels {
		if within(pkg, row.folder) {
			return row.level
		}
	}
	return -1
}

// childOf returns the folder directly beneath parent that holds pkg, or "".
func childOf(parent, pkg string) string {
	rest, ok := strings.CutPrefix(pkg, parent+"/")
	if !ok {
		return ""
	}
	child, _, _ := strings.Cut(rest, "/")
	return child
}

// rules say whether an import is forbidden. Our own packages are named from the repository's root.
var rules = []struct {
	name    string
	forbids func(from, to string) bool
	// example is an import that breaks the rule.
	example [2]string
}{
	{"imports never go up a level", func(from, to string) bool {
		return levelOf(to) > levelOf(from)
	}, [2]string{"ledger", "syncer"}},
	{"only service/bundles imports a concrete backend", func(from, to string) bool {
		backend := childOf("backends", to)
		return backend != "" && !within(from, "backends/"+backend, "internal/service/bundles")
	}, [2]string{"internal/app/cli", "backends/feishu"}},
	{"pure packages do no I/O", func(from, to string) bool {
		return within(from, "conflict", "internal/format", "syncer/internal/decide") && within(to, "os", "net/http", "internal/store")
	}, [2]string{"syncer/internal/decide", "internal/store/rows"}},
	{"only app/cli imports other apps", func(from, to string) bool {
		own, other := childOf("internal/app", from), childOf("internal/app", to)
		return own != "" && own != "cli" && other != "" && other != own
	}, [2]string{"internal/app/mcp", "internal/app/daemon/statuspage"}},
	{"the product never imports test code", func(_, to string) bool {
		return within(to, "internal/testkit", "e2e")
	}, [2]string{"syncer", "internal/testkit/memremote"}},
	{"a large library stays in one subtree", func(from, to string) bool {
		for library, home := range homes {
			if within(to, library) && !within(from, home) {
				return true
			}
		}
		return false
	}, [2]string{"internal/store/gitindex", "github.com/go-git/go-git/v5/plumbing"}},
	{"no stage imports the driver", func(from, to string) bool {
		return within(from, "syncer/internal") && to == "syncer"
	}, [2]string{"syncer/internal/publish", "syncer"}},
}

// importsOn returns what each package of the product imports, outside its tests, when built for goos.
func importsOn(t *testing.T, goos string) map[string][]string {
	list := exec.CommandContext(t.Context(), "go", "list", "-e", "-json=ImportPath,Imports,GoFiles", "./...")
	list.Dir, list.Env, list.Stderr = root, append(os.Environ(), "GOOS="+goos), os.Stderr
	out, err := list.Output()
	if err != nil {
		t.Fatal(err)
	}
	imports := map[string][]string{}
	for decoder := json.NewDecoder(bytes.NewReader(bytes.ReplaceAll(out, []byte(module), nil))); decoder.More(); {
		var pkg struct {
			ImportPath       string
			Imports, GoFiles []string
		}
		if err := decoder.Decode(&pkg); err != nil {
			t.Fatal(err)
		}
		if len(pkg.GoFiles) > 0 && !within(pkg.ImportPath, "internal/testkit", "e2e") {
			imports[pkg.ImportPath] = pkg.Imports
		}
	}
	return imports
}

func violations(imports map[string][]string) (found []string) {
	for from, all := range imports {
		if levelOf(from) < 0 {
			found = append(found, from+" is on no level")
			continue
		}
		for _, to := range all {
			for _, rule := range rules {
				if rule.forbids(from, to) {
					found = append(found, fmt.Sprintf("%s imports %s, but %s", from, to, rule.name))
				}
			}
		}
	}
	return found
}

func TestImports(t *testing.T) {
	for _, goos := range []string{"linux", "darwin", "windows"} {
		imports := importsOn(t, goos)
		if !slices.Contains(imports["cmd/wikisync"], "internal/app/cli") {
			t.Fatalf("go list does not show the product for %s", goos)
		}
		for _, violation := range violations(imports) {
			t.Errorf("%s: %s", goos, violation)
		}
	}
}

func TestEachRuleCanFail(t *testing.T) {
	for _, rule := range rules {
		found := violations(map[string][]string{rule.example[0]: {rule.example[1]}})
		if len(found) != 1 || !strings.HasSuffix(found[0], rule.name) {
			t.Errorf("%s: its example gives %q", rule.name, found)
		}
	}
	if len(violations(map[string][]string{"internal/misc": nil})) != 1 {
		t.Error("a package on no level passes")
	}
}

func TestFolders(t *testing.T) {
	if folders, _ := filepath.Glob(root + "/internal/*"); len(folders) == 0 || len(folders) > maxInternal {
		t.Errorf("internal/ holds %q, want 1 to %d folders", folders, maxInternal)
	}
	if files, _ := filepath.Glob(root + "/cmd/wikisync/*"); len(files) != 1 || filepath.Base(files[0]) != "main.go" {
		t.Errorf("cmd/wikisync holds %q, want main.go alone", files)
	}
}

func read(t *testing.T, file string) string {
	content, err := os.ReadFile(file)
	if err != nil {
		t.Fatal(err)
	}
	return string(content)
}

func TestTheDriverStaysSmall(t *testing.T) {
	files, _ := filepath.Glob(root + "/syncer/*.go")
	lines := 0
	for _, file := range files {
		if !strings.HasSuffix(file, "_test.go") {
			lines += strings.Count(read(t, file), "\n")
		}
	}
	if lines == 0 || lines > maxDriverLines {
		t.Errorf("package syncer has %d lines, want 1 to %d; move a stage's work into syncer/internal", lines, maxDriverLines)
	}
}

func TestEveryStageIsDescribed(t *testing.T) {
	stages, err := os.ReadDir(root + "/syncer/internal")
	if err != nil {
		t.Fatal(err)
	}
	doc := read(t, root+"/docs/architecture.md")
	for _, stage := range stages {
		if stage.IsDir() && !strings.Contains(doc, "\n| `"+stage.Name()+"` |") {
			t.Errorf("docs/architecture.md has no row for the stage %s", stage.Name())
		}
	}
}
