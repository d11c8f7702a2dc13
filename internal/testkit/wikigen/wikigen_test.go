package wikigen_test

import (
	"io/fs"
	"maps"
	"os"
	"path"
	"regexp"
	"strings"
	"testing"

	"go.yaml.in/yaml/v3"

	"github.com/wikisync/wikisync/internal/testkit/wikigen"
)

func generate(t *testing.T, write func(dir string, concepts int) error, concepts int) map[string]string {
	t.Helper()
	dir := t.TempDir()
	if err := write(dir, concepts); err != nil {
		t.Fatal(err)
	}
	files, bundle := map[string]string{}, os.DirFS(dir)
	err := fs.WalkDir(bundle, ".", func(name string, entry fs.DirEntry, err error) error {
		if err != nil || entry.IsDir() {
			return err
		}
		content, err := fs.ReadFile(bundle, name)
		files[name] = string(content)
		return err
	})
	if err != nil {
		t.Fatal(err)
	}
	return files
}

func TestBundle(t *testing.T) {
	const concepts = 120
	files := generate(t, wikigen.Write, concepts)
	if want := concepts + 3 + 2; len(files) != want {
		t.Errorf("%d files, want %d", len(files), want)
	}
	if !maps.Equal(files, generate(t, wikigen.Write, concepts)) {
		t.Error("two bundles differ")
	}
	link := regexp.MustCompile(`\]\((.*?)\)`)
	for name, content := range files {
		for _, match := range link.FindAllStringSubmatch(content, -1) {
			if files[path.Join(path.Dir(name), match[1])] == "" {
				t.Errorf("%s links to the missing %s", name, match[1])
			}
		}
	}
	for i := range concepts {
		dir, name := path.Split(wikigen.Path(i))
		head, body, _ := strings.Cut(files[dir+name], "\n---\n")
		var front struct{ Type, Title, Description string }
		if err := yaml.Unmarshal([]byte(head), &front); err != nil || front.Type == "" {
			t.Fatalf("%s: frontmatter %+v, %v", name, front, err)
		}
		if links := len(link.FindAllString(body, -1)); len(body) < 1700 || len(body) > 2500 || links != 2 {
			t.Errorf("%s has %d bytes of body and %d links", name, len(body), links)
		}
		entry := "* [" + front.Title + "](" + name + ") - " + front.Description + "\n"
		if !strings.Contains(files[dir+"index.md"], entry) || !strings.Contains(files["index.md"], "("+dir+"index.md)") {
			t.Errorf("the indexes do not lead to %q", entry)
		}
	}
}

func TestLayout(t *testing.T) {
	layout := wikigen.Layout{PerFolder: 60}
	if files := generate(t, layout.Write, 60); len(files) != 63 || files[layout.Path(59)] == "" {
		t.Errorf("%d files, want 60 concepts in one folder, two indexes and a log", len(files))
	}
	if (wikigen.Layout{PerFolder: -1}).Write(t.TempDir(), 1) == nil {
		t.Error("a negative folder size is accepted")
	}
}
