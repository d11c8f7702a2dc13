//go:build unix

package fleet_test

import (
	"fmt"
	"maps"
	"math/rand/v2"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/wikisync/wikisync/internal/testkit/clitest"
	"github.com/wikisync/wikisync/internal/testkit/drivetest"
	"github.com/wikisync/wikisync/internal/testkit/gittest"
)

// side is where people edit a bundle: one of its remotes.
type side interface {
	// pages returns the text of each by name.
	pages() map[string]string
	// add puts a paragraph at the end of a page, which it makes if need be.
	add(page, paragraph string)
}

// pagesOf takes the pages from a tree of files. One that the test did not make stays in, to be noticed.
func pagesOf(files map[string]string) map[string]string {
	pages := map[string]string{}
	for path, content := range files {
		if !strings.HasPrefix(path, ".wikisync") && path != "log.md" && path != "index.md" {
			pages[strings.TrimSuffix(path, ".md")] = content
		}
	}
	return pages
}

func extended(text, page, paragraph string) string {
	if text == "" {
		text = "# " + page + "\n"
	}
	return text + "\n" + paragraph + "\n"
}

// engineer has a replica of the Git remote, and sees it as of the last sync.
type engineer struct {
	*clitest.User
	t *testing.T
}

func (e engineer) pages() map[string]string { return pagesOf(clitest.Tree(e.t, e.Dir)) }

func (e engineer) add(page, paragraph string) {
	clitest.Write(e.t, e.Dir, page+".md", extended(e.pages()[page], page, paragraph))
}

type driveFolder struct{ *drivetest.Server }

func (d driveFolder) pages() map[string]string { return pagesOf(d.Files()) }

func (d driveFolder) add(page, paragraph string) {
	d.Put(page+".md", extended(d.pages()[page], page, paragraph))
}

type wikiSpace struct{ *drivetest.Wiki }

func (w wikiSpace) pages() map[string]string {
	pages := w.Texts()
	maps.DeleteFunc(pages, func(title, _ string) bool {
		return title == "" || strings.HasPrefix(title, "wikisync ") || strings.EqualFold(title, "log") || strings.HasSuffix(title, " Log")
	})
	return pages
}

func (w wikiSpace) add(page, paragraph string) {
	if found := w.Page(page); found != nil {
		found.Append(drivetest.Paragraph(paragraph))
	} else {
		w.Root.Add(page, paragraph)
	}
}

// bridge is one bundle, and all that people have done to it.
type bridge struct {
	t                    *testing.T
	name, gitURL, remote string
	git                  engineer
	feishu               side
	// marks has the paragraphs that each living page was given, in order.
	marks        map[string][]string
	deleted      []string
	made, edited int
}

func newBridge(t *testing.T, name string, feishu side, remote string) *bridge {
	repo, user := gittest.NewBare(t), clitest.NewUser(t)
	b := &bridge{
		t: t, name: name, gitURL: gittest.ServeHTTP(t, filepath.Dir(repo)).URL(repo), remote: remote,
		git: engineer{user.In(filepath.Join(user.Home, name)), t}, feishu: feishu, marks: map[string][]string{},
	}
	clitest.Write(t, b.git.Dir, "p0.md", extended("", "p0", "mark0"))
	b.marks["p0"] = []string{"mark0"}
	for range 5 {
		b.edit(b.git, b.newPage())
	}
	b.git.Run("sync", "--remote", repo).Want(0)
	return b
}

func (b *bridge) newPage() string {
	b.made++
	return fmt.Sprint("p", b.made)
}

func (b *bridge) edit(on side, page string) {
	b.edited++
	mark := fmt.Sprint("mark", b.edited)
	on.add(page, mark)
	b.marks[page] = append(b.marks[page], mark)
}

var markPattern = regexp.MustCompile(`mark\d+`)

// current lists the pages of which a side has every mark. An edit to one of those is one-sided.
func (b *bridge) current(on side) (names []string) {
	pages := on.pages()
	for _, name := range slices.Sorted(maps.Keys(b.marks)) {
		if slices.Equal(markPattern.FindAllString(pages[name], -1), b.marks[name]) {
			names = append(names, name)
		}
	}
	return names
}

// work edits two pages on each side, so that pages pass back and forth, and now and then makes one or deletes one by a plan.
func (b *bridge) work(random *rand.Rand, mayDelete bool) {
	b.git.Run("sync").Want(0)
	inFeishu := b.current(b.feishu)
	settled := slices.DeleteFunc(b.current(b.git), func(name string) bool { return !slices.Contains(inFeishu, name) })
	if pick := random.Float64(); mayDelete && len(b.marks) > 5 && len(settled) > 0 {
		page, plan := settled[int(pick*float64(len(settled)))], filepath.Join(b.git.Home, fmt.Sprint(len(b.deleted), ".json"))
		b.git.Run("delete", page+".md", "--plan", plan).Want(0)
		b.git.Run("apply", plan).Want(0)
		delete(b.marks, page)
		b.deleted = append(b.deleted, page)
	}
	for _, on := range []side{b.git, b.feishu} {
		for range 2 {
			if pick, names := random.Float64(), b.current(on); random.IntN(12) == 0 {
				b.edit(on, b.newPage())
			} else if len(names) > 0 {
				b.edit(on, names[int(pick*float64(len(names)))])
			}
		}
	}
	b.git.Run("sync").Want(0)
	pages := b.git.pages()
	for _, page := range b.deleted {
		if pages[page] != "" {
			b.t.Fatalf("%s: the deletion of %s was undone", b.name, page)
		}
	}
}

// differences says how some pages are not exactly those that should be there, each with all its marks once and in order.
func (b *bridge) differences(where string, pages map[string]string) (found []string) {
	for name, want := range b.marks {
		if got := markPattern.FindAllString(pages[name], -1); !slices.Equal(got, want) {
			found = append(found, fmt.Sprintf("%s, %s: %s has %v, want %v", b.name, where, name, got, want))
		}
	}
	for name := range pages {
		if b.marks[name] == nil {
			found = append(found, fmt.Sprintf("%s, %s: %s should not be there (deleted: %t)", b.name, where, name, slices.Contains(b.deleted, name)))
		}
	}
	return found
}
