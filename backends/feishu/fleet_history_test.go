package feishu_test

import (
	"errors"
	"fmt"
	"maps"
	"math/rand/v2"
	"os"
	"path"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"github.com/wikisync/wikisync/backends"
	"github.com/wikisync/wikisync/internal/testkit"
	"github.com/wikisync/wikisync/internal/testkit/drivetest"
	"github.com/wikisync/wikisync/internal/testkit/memremote"
	"github.com/wikisync/wikisync/syncer"
)

// Every edit is one-sided: people change only a page that has all its marks on their side, but often the mark that has just crossed.
func TestTermsEndingAtAnyStepOfAWikiLoseNothingAndCallNobody(t *testing.T) {
	t.Parallel()
	count, _ := strconv.Atoi(os.Getenv("WIKISYNC_FLEET_SEEDS"))
	// These once lost an edit, doubled a page, undid a deletion or called a person.
	seeds := []int{65, 144, 407, 544, 762, 825, 857}
	if count > 0 {
		seeds = nil
	}
	for seed := range count {
		seeds = append(seeds, seed)
	}
	for _, seed := range seeds {
		t.Run(strconv.Itoa(seed), func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) { newHistory(t, uint64(seed)).run() })
		})
	}
}

// history is what people do in Git and in a Wiki, while the nodes between them lose their terms.
type history struct {
	*bridges
	dice     *rand.Rand
	engineer *syncer.Bundle
	// marks has the words of each living page, in order, by its title.
	marks map[string][]string
	count int
}

func newHistory(t *testing.T, seed uint64) *history {
	h := &history{bridges: openBridges(t, true), dice: rand.New(rand.NewPCG(seed, 0)), marks: map[string][]string{}}
	h.engineer = syncer.New(t.TempDir(), syncer.Options{
		Remotes: []syncer.Remote{{Name: "git", URL: "git"}},
		Connect: func(syncer.Remote, string, string) (backends.Backend, backends.Deleter, error) {
			backend, deleter := h.git.Connect()
			return backend, deleter, nil
		},
	})
	t.Cleanup(func() { _ = h.engineer.Close() })
	return h
}

func (h *history) run() {
	h.createInGit()
	h.wantNoAttention(h.takeOver(0))
	for range 6 {
		for range 1 + h.dice.IntN(3) {
			changes := []func(){h.createInGit, h.createInGit, h.createInWiki, h.editInGit, h.editInGit, h.editInGit, h.editInWiki, h.editInWiki, h.editInWiki, h.move, h.remove}
			changes[h.dice.IntN(len(changes))]()
			time.Sleep(time.Second) // a record is named by its content and its second
		}
		node := h.dice.IntN(len(h.nodes))
		if h.dice.IntN(3) == 0 {
			h.Elect(nil)
			h.sync(h.nodes[1-node])
		}
		h.Elect(h.seats[node])
		h.t.Log("active", node)
		h.wantNoAttention(h.syncForSteps(node, h.dice.IntN(13)))
		h.t.Logf("Git %q\nWiki %q", h.pagesInGit(), h.server.Wiki().Texts())
	}
	last := h.dice.IntN(len(h.nodes))
	h.wantNoAttention(h.takeOver(last))
	h.sync(h.nodes[1-last])
	h.sync(h.nodes[last])
	inGit, inWiki := map[string][]string{}, map[string][]string{}
	for file, text := range h.pagesInGit() {
		title := strings.TrimSuffix(path.Base(file), ".md")
		inGit[title] = append(inGit[title], marksIn(text)...)
	}
	for place, text := range h.server.Wiki().Texts() {
		if marks := marksIn(text); len(marks) > 0 && !strings.HasPrefix(place, "wikisync ") {
			inWiki[path.Base(place)] = append(inWiki[path.Base(place)], marks...)
		}
	}
	if !maps.EqualFunc(inGit, h.marks, slices.Equal) || !maps.EqualFunc(inWiki, h.marks, slices.Equal) {
		h.t.Fatalf("want %v\nGit has %v\nthe Wiki %v", h.marks, inGit, inWiki)
	}
}

func (h *history) wantNoAttention(attention []syncer.Attention) {
	if len(attention) > 0 {
		h.t.Fatalf("a person is needed: %+v\nGit %q\nWiki %q", attention, h.pagesInGit(), h.server.Wiki().Texts())
	}
}

func (h *history) sync(b *syncer.Bundle) {
	report, err := b.Sync(h.t.Context(), syncer.Request{Bind: true})
	testkit.Must(h.t, err)
	h.wantNoAttention(report.Attention)
}

// syncForSteps ends a node's term after so many writes. Half the time it loses only the fleet's store at first.
func (h *history) syncForSteps(node, left int) []syncer.Attention {
	var guard sync.Mutex
	grace := h.dice.IntN(2) * h.dice.IntN(8)
	step := func(what any) error {
		guard.Lock()
		defer guard.Unlock()
		if left--; left == -1-grace {
			h.t.Log("the term ends at", what)
			h.Elect(nil)
		}
		if left < 0 {
			return errors.New("cut off")
		}
		return nil
	}
	h.seats[node].Hook = func(after bool) error {
		if after {
			return step("the store")
		} else if left < 0 {
			return errors.New("cut off")
		}
		return nil
	}
	h.git.SetHook(func(s memremote.Step) error {
		if s.Op == memremote.OpPut {
			return step(s)
		}
		return nil
	})
	defer func() { h.seats[node].Hook = nil; h.git.SetHook(nil) }()
	defer h.server.Before(func(call drivetest.Call) *drivetest.Fault {
		if call.Endpoint.IsWikiWrite() {
			_ = step(fmt.Sprint(call.Endpoint, " ", call.Path))
		}
		return nil
	})()
	report, err := h.nodes[node].Sync(h.t.Context(), syncer.Request{Bind: true})
	h.t.Log(report.Notes, err)
	return report.Attention
}

var (
	markPattern = regexp.MustCompile(`mark\d+`)
	pagePattern = regexp.MustCompile(`(^|/)page\d+[^/]*\.md$`)
)

func marksIn(text string) []string { return markPattern.FindAllString(text, -1) }

func (h *history) next(kind string) string {
	h.count++
	return fmt.Sprint(kind, h.count)
}

func (h *history) pagesInGit() map[string]string {
	files := h.git.Files()
	maps.DeleteFunc(files, func(file, _ string) bool { return !pagePattern.MatchString(file) })
	return files
}

func (h *history) inGit(title string) (file, text string) {
	for file, text := range h.pagesInGit() {
		if path.Base(file) == title+".md" && slices.Equal(marksIn(text), h.marks[title]) {
			return file, text
		}
	}
	return "", ""
}

func (h *history) inWiki(title string) *drivetest.Page {
	for place, text := range h.server.Wiki().Texts() {
		if path.Base(place) == title && !strings.HasPrefix(place, "wikisync ") && slices.Equal(marksIn(text), h.marks[title]) {
			return h.server.Wiki().Page(place)
		}
	}
	return nil
}

// pick prefers the newest pages.
func (h *history) pick() string {
	titles := slices.Sorted(maps.Keys(h.marks))
	slices.SortStableFunc(titles, func(a, b string) int { return len(a) - len(b) })
	return titles[max(h.dice.IntN(len(titles)), h.dice.IntN(len(titles)))]
}

func (h *history) folder() string { return []string{"", "", "one/", "one/two/"}[h.dice.IntN(4)] }

func (h *history) block() string {
	return []string{"", "", "## ", "> "}[h.dice.IntN(4)] + h.next("mark")
}

func (h *history) putInGit(file string, blocks []string) {
	text := strings.Join(blocks, "\n\n") + "\n"
	h.marks[strings.TrimSuffix(path.Base(file), ".md")] = marksIn(text)
	h.git.Put(file, text)
	h.t.Logf("in Git, %s becomes %q", file, text)
}

func (h *history) createInGit() {
	title := h.next("page")
	h.putInGit(h.folder()+title+".md", []string{"# " + title, h.block(), h.block()})
}

func (h *history) createInWiki() {
	title, mark := h.next("page"), h.next("mark")
	h.server.Wiki().Root.Add(title, mark)
	h.marks[title] = []string{mark}
	h.t.Log("in the Wiki,", title, "is made")
}

// editInGit makes several changes, so that the edit takes several calls.
func (h *history) editInGit() {
	file, text := h.inGit(h.pick())
	if file == "" {
		return
	}
	blocks := strings.Split(strings.TrimSpace(text), "\n\n")
	first := slices.IndexFunc(blocks, markPattern.MatchString)
	for range 1 + h.dice.IntN(3) {
		switch i := first + h.dice.IntN(len(blocks)-first); h.dice.IntN(4) {
		case 0:
			blocks = slices.Insert(blocks, i+h.dice.IntN(2), h.block())
		case 1:
			if len(blocks) > first+2 {
				blocks = slices.Delete(blocks, i, i+1)
			}
		default:
			blocks[i] = h.block()
		}
	}
	// An edit that only takes away could pass for none once it is half done, and people would then edit both sides.
	if !strings.Contains(strings.Join(blocks, " ")+" ", fmt.Sprint("mark", h.count, " ")) || strings.Contains(text, fmt.Sprint("mark", h.count, "\n")) {
		blocks = append(blocks, h.block())
	}
	h.putInGit(file, blocks)
}

func (h *history) editInWiki() {
	title := h.pick()
	page, mark := h.inWiki(title), h.next("mark")
	if page == nil {
		return
	}
	if i := h.dice.IntN(len(h.marks[title]) + 1); i < len(h.marks[title]) {
		for _, b := range page.Blocks().All() {
			if len(b.Children) == 0 && b.Text() == h.marks[title][i] {
				page.SetText(b.ID, mark)
			}
		}
		h.marks[title][i] = mark
	} else {
		page.Append(drivetest.Paragraph(mark))
		h.marks[title] = append(h.marks[title], mark)
	}
	h.t.Log("in the Wiki,", title, "becomes", h.marks[title])
}

func (h *history) move() {
	file, _ := h.inGit(h.pick())
	if to := h.folder() + path.Base(file); file != "" && to != file {
		h.sync(h.engineer)
		_, err := h.engineer.Move(h.t.Context(), syncer.MoveRequest{From: file, To: to})
		testkit.Must(h.t, err)
		h.sync(h.engineer)
		h.t.Log("in Git,", file, "moves to", to)
	}
}

func (h *history) remove() {
	title := h.pick()
	if file, _ := h.inGit(title); file != "" && h.inWiki(title) != nil && len(h.marks) > 1 {
		h.sync(h.engineer)
		plan, err := h.engineer.Plan(h.t.Context(), syncer.PlanRequest{Paths: []string{file}})
		testkit.Must(h.t, err)
		_, err = h.engineer.Apply(h.t.Context(), plan)
		testkit.Must(h.t, err)
		delete(h.marks, title)
		h.t.Log("in Git,", file, "is deleted")
	}
}
