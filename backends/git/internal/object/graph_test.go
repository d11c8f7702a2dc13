package object_test

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"testing"
	"time"

	"github.com/wikisync/wikisync/backends/git/internal/object"
)

// graph is a history in memory that knows each commit's ancestors, itself included.
type graph struct {
	data      map[object.ID][]byte
	ancestors map[object.ID]map[object.ID]bool
	ids       []object.ID
	reads     int
}

func newGraph() *graph {
	return &graph{data: map[object.ID][]byte{}, ancestors: map[object.ID]map[object.ID]bool{}}
}

func (g *graph) Get(_ object.Type, id object.ID, _ int64) ([]byte, error) {
	if g.reads++; g.data[id] == nil {
		return nil, object.ErrMissing
	}
	return g.data[id], nil
}

func (g *graph) add(second int, parents ...object.ID) object.ID {
	who := object.Person{Name: "A", Email: "a@example.com"}
	data := object.EncodeCommit(object.ID{1}, parents, who, who, time.Unix(int64(second), 0), fmt.Sprint(len(g.ids)))
	id := object.Hash(object.CommitType, data)
	g.data[id], g.ancestors[id], g.ids = data, map[object.ID]bool{id: true}, append(g.ids, id)
	for _, parent := range parents {
		for ancestor := range g.ancestors[parent] {
			g.ancestors[id][ancestor] = true
		}
	}
	return id
}

func TestWalksAgreeWithAncestry(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 1))
	for round := range 300 {
		g := newGraph()
		g.add(1)
		recent := func() object.ID { return g.ids[max(0, len(g.ids)-1-random.IntN(5))] }
		for i := range 25 {
			parents := []object.ID{recent()}
			if other := recent(); random.IntN(3) == 0 && other != parents[0] {
				parents = append(parents, other)
			}
			g.add(1+i/(1+round%30), parents...) // from no ties to all in one second
		}
		checkWalks(t, g, recent(), g.ids[random.IntN(len(g.ids))])
	}
}

func checkWalks(t *testing.T, g *graph, tip, other object.ID) {
	if yes, sure, err := object.Descends(g, tip, other); yes != g.ancestors[tip][other] || !sure || err != nil {
		t.Fatalf("Descends = %t, %t, %v", yes, sure, err)
	}
	got, err := object.Between(g, []object.ID{tip}, []object.ID{other})
	if err != nil || got.Broken || !g.ancestors[tip][got.Base] || !g.ancestors[other][got.Base] {
		t.Fatalf("Between = %+v, %v", got, err)
	}
	for id := range g.ancestors[tip] {
		at := slices.IndexFunc(got.Commits, func(c object.Commit) bool { return c.ID == id })
		switch shared := g.ancestors[other][id]; {
		case shared != (at < 0):
			t.Fatalf("a commit is at %d of the range, and shared is %t", at, shared)
		case shared && id != got.Base && g.ancestors[id][got.Base]:
			t.Fatal("the base is not the latest shared commit")
		case !shared && slices.ContainsFunc(got.Commits[at+1:], func(c object.Commit) bool { return g.ancestors[id][c.ID] }):
			t.Fatal("a commit comes before its parent")
		}
	}
}

func TestWalksIgnoreOldHistory(t *testing.T) {
	g := newGraph()
	fork := g.add(1)
	for i := range 200 {
		fork = g.add(2+i, fork)
	}
	a, b := g.add(300, fork), g.add(301, fork)
	got, err := object.Between(g, []object.ID{a}, []object.ID{b})
	if err != nil || got.Base != fork || g.reads > 5 {
		t.Fatalf("Between = %+v, %v after %d reads", got, err, g.reads)
	}
	delete(g.data, fork)
	if yes, sure, err := object.Descends(g, a, b); yes || sure || err != nil {
		t.Fatalf("Descends over a gap = %t, %t, %v", yes, sure, err)
	}
}
