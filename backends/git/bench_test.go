package git_test

import (
	"fmt"
	"math/rand/v2"
	"path/filepath"
	"strings"
	"testing"

	"github.com/wikisync/wikisync/backends"
	"github.com/wikisync/wikisync/backends/git"
	"github.com/wikisync/wikisync/internal/testkit/gittest"
)

func pagePath(i int) string {
	return fmt.Sprintf("part%02d/topic%02d/page%02d.md", i/10_000, i/100%100, i%100)
}

// wiki is a batch of pages of about 2 KB, a hundred to a folder.
func wiki(count int) backends.Batch {
	words := make([]string, 2000)
	for i := range words {
		words[i] = noise(i, 4+2*(i%4)) + " "
	}
	var batch backends.Batch
	for i := range count {
		batch.Puts = append(batch.Puts, backends.Put{Path: pagePath(i), Load: func() ([]byte, error) {
			random, page := rand.NewPCG(uint64(i), 0), make([]byte, 0, 2048)
			for len(page) < 2000 {
				page = append(page, words[random.Uint64()%uint64(len(words))]...)
			}
			return page, nil
		}})
	}
	return batch
}

func BenchmarkBackend(b *testing.B) {
	for _, count := range []int{1000, 10_000, 100_000} {
		b.Run(fmt.Sprint(count), func(b *testing.B) { benchmarkBackend(b, wiki(count)) })
	}
}

func benchmarkBackend(b *testing.B, pages backends.Batch) {
	firstPush := func(t testing.TB) *replica {
		bare := gittest.NewBare(t)
		r := connect(t, git.Config{URL: gittest.ServeHTTP(t, filepath.Dir(bare)).URL(bare)})
		r.list()
		_, err := r.send(pages)
		must(t, err)
		return r
	}
	writer := firstPush(b)
	firstPull := func(t testing.TB) *replica {
		r := connect(t, git.Config{URL: writer.config.URL})
		for _, file := range r.list().Files {
			r.read(file)
		}
		return r
	}
	reader := firstPull(b)
	edits := 0
	pushOne := func() {
		edits++
		writer.restart()
		writer.list()
		writer.write(files{pagePath(7): strings.Repeat(fmt.Sprint(edits), 500)})
	}
	for _, step := range []struct {
		name string
		run  func(*testing.B)
	}{
		{"first push", func(b *testing.B) { firstPush(b) }},
		{"first pull", func(b *testing.B) { firstPull(b) }},
		{"push one", func(*testing.B) { pushOne() }},
		{"pull one", func(b *testing.B) {
			b.StopTimer()
			pushOne()
			b.StartTimer()
			reader.restart()
			reader.readAll(reader.list().Files)
		}},
	} {
		b.Run(step.name, func(b *testing.B) {
			b.ReportAllocs()
			for b.Loop() {
				step.run(b)
			}
		})
	}
}
