//go:build unix

package bench

import (
	"cmp"
	"fmt"
	"os"
	"strconv"
	"strings"
	"testing"

	"github.com/wikisync/wikisync/internal/testkit/clitest"
	"github.com/wikisync/wikisync/internal/testkit/wikigen"
)

const (
	firstPush = "first push"
	firstPull = "first pull"
	noOp      = "no-op"
	onePush   = "one-file push"
	onePull   = "one-file pull"

	largeBundle = 100_000
	rounds      = 9
)

// sizes are the bundles to measure, in concepts.
func sizes(b *testing.B) (sizes []int) {
	for _, text := range strings.Fields(cmp.Or(os.Getenv("WIKISYNC_BENCH_SIZES"), "1000 10000")) {
		size, err := strconv.Atoi(text)
		check(b, err)
		sizes = append(sizes, size)
	}
	return sizes
}

// targets returns the ratio to git, and the megabytes, that a job should stay within.
func targets(job string, size int) (ratio, megabytes float64) {
	if size >= largeBundle {
		return map[string]float64{firstPush: 1.5, firstPull: 1.2, noOp: 0.8, onePush: 0.6, onePull: 0.6}[job], 150
	}
	return map[string]float64{firstPush: 1.5, firstPull: 1.2, noOp: 0.5, onePush: 0.45, onePull: 0.45}[job], 50
}

// results holds the samples of each job, by contender.
type results map[string]map[string]samples

func (r results) add(job, contender string, took cost) {
	if r[job] == nil {
		r[job] = map[string]samples{}
	}
	r[job][contender] = append(r[job][contender], took)
}

// inTurn returns the contenders in an order that rotates with the round.
func inTurn(contenders []contender, round int) []contender {
	at := round % len(contenders)
	return append(append([]contender{}, contenders[at:]...), contenders[:at]...)
}

func BenchmarkOneShot(b *testing.B) {
	for _, size := range sizes(b) {
		for _, transport := range []string{"http", "local"} {
			b.Run(fmt.Sprintf("%s/%d", transport, size), func(b *testing.B) {
				measured := results{}
				var contenders []contender
				for round := range max(1, min(3, 30_000/size)) {
					contenders = lineUp(b, transport, size)
					for _, c := range inTurn(contenders, round) {
						check(b, wikigen.Write(c.dir("a"), size))
						measured.add(firstPush, c.name, measure(b, c.user, c.firstPush...))
						measured.add(firstPull, c.name, measure(b, c.user, c.firstPull...))
					}
				}
				everyday(b, contenders, measured, rounds, func(round int) string { return wikigen.Path(round * 97 % size) })
				measured.print(fmt.Sprintf("%d concepts, %s remote", size, transport), size, contenders, firstPush, firstPull, noOp, onePush, onePull)
			})
		}
	}
}

func lineUp(b *testing.B, transport string, size int) []contender {
	_, forGit := gitRemote(b, transport)
	_, forWikisync := gitRemote(b, transport)
	contenders := []contender{gitContender(b, forGit), wikisyncContender(b, forWikisync)}
	if transport == "local" && size < largeBundle {
		contenders = append(contenders, folderContenders(b)...)
	}
	return contenders
}

// everyday measures the three everyday jobs. Round 0 warms up and is not counted.
func everyday(b *testing.B, contenders []contender, measured results, rounds int, pathFor func(round int) string) {
	for round := range rounds + 1 {
		for _, c := range inTurn(contenders, round) {
			idle := measure(b, c.user, c.sync("a")...)
			path := pathFor(round)
			edited := clitest.Read(b, c.dir("a"), path) + fmt.Sprintf("\n- Edited in round %d.\n", round)
			clitest.Write(b, c.dir("a"), path, edited)
			push, pull := measure(b, c.user, c.sync("a")...), measure(b, c.user, c.sync("b")...)
			if clitest.Read(b, c.dir("b"), path) != edited {
				b.Fatalf("%s did not carry the edit of %s", c.name, path)
			}
			if round > 0 {
				measured.add(noOp, c.name, idle)
				measured.add(onePush, c.name, push)
				measured.add(onePull, c.name, pull)
			}
		}
	}
}

// print writes a table. With a size of 0 there are no targets to show.
func (r results) print(title string, size int, contenders []contender, jobs ...string) {
	fmt.Printf("\n%s\n", title)
	for _, job := range jobs {
		for _, c := range contenders {
			own := r[job][c.name]
			if len(own) == 0 {
				continue
			}
			ratio := own.ratioTo(r[job]["git"])
			fmt.Printf("  %-14s %-9s %9.1f ms %6.2f x git %6.0f MB", job, c.name, own.milliseconds(), ratio, own.megabytes())
			if wantRatio, wantMemory := targets(job, size); c.name == "wikisync" && size > 0 {
				fmt.Printf("   ratio %s, memory %s", verdict(ratio, wantRatio), verdict(own.megabytes(), wantMemory))
			}
			fmt.Println()
		}
	}
}
