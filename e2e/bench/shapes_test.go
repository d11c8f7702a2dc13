//go:build unix

package bench

import (
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"
	"time"

	"github.com/wikisync/wikisync/internal/testkit/clitest"
	"github.com/wikisync/wikisync/internal/testkit/gittest"
	"github.com/wikisync/wikisync/internal/testkit/wikigen"
)

// shape is a bundle that is extreme in one way. Each is measured at a tenth of
// its size and at full size, to show that cost grows no faster than the job.
type shape struct {
	name string
	full int
	// make fills dir, and returns the file to edit.
	make func(b *testing.B, dir string, size int) string
}

func shapes() []shape {
	return []shape{
		{"KB of log", 10_000, func(b *testing.B, dir string, size int) string {
			var log strings.Builder
			for day := time.Date(2026, 1, 1, 0, 0, 0, 0, time.UTC); log.Len() < size*1000; day = day.AddDate(0, 0, -1) {
				fmt.Fprintf(&log, "## %s\n\n", day.Format(time.DateOnly))
				for range 100 {
					fmt.Fprintf(&log, "- **Update**: Changed [a page](p%d.md) after the review of that day.\n", log.Len())
				}
			}
			clitest.Write(b, dir, "log.md", log.String())
			return "log.md"
		}},
		{"concepts in one folder", 5000, func(b *testing.B, dir string, size int) string {
			layout := wikigen.Layout{PerFolder: size}
			check(b, layout.Write(dir, size))
			return layout.Path(size / 2)
		}},
		{"MiB of attachment", 100, func(b *testing.B, dir string, size int) string {
			noise := make([]byte, size<<20-1000)
			_, err := rand.NewChaCha8([32]byte{}).Read(noise)
			check(b, err)
			clitest.Write(b, dir, "film.bin", string(noise))
			return "film.bin"
		}},
	}
}

func BenchmarkShapes(b *testing.B) {
	for _, shape := range shapes() {
		for _, size := range []int{shape.full / 10, shape.full} {
			title := fmt.Sprintf("%d %s", size, shape.name)
			b.Run(title, func(b *testing.B) {
				contenders, measured, path := lineUp(b, "http", size), results{}, ""
				for _, c := range contenders {
					path = shape.make(b, c.dir("a"), size)
					measure(b, c.user, c.firstPush...)
					measure(b, c.user, c.firstPull...)
				}
				everyday(b, contenders, measured, 3, func(int) string { return path })
				measured.print(title, 0, contenders, noOp, onePush, onePull)
			})
		}
	}
	measureLargeFile(b, 100)
}

func BenchmarkHistory(b *testing.B) {
	for _, commits := range []int{1, 20_000} {
		b.Run(fmt.Sprint(commits), func(b *testing.B) {
			var contenders []contender
			measured := results{}
			for _, enter := range []func(*testing.B, string) contender{gitContender, wikisyncContender} {
				repository, url := gitRemote(b, "http")
				seedHistory(b, repository, commits)
				c := enter(b, url)
				measured.add(firstPull, c.name, measure(b, c.user, c.firstPull...))
				measure(b, c.user, "cp", "-R", "b", "a")
				contenders = append(contenders, c)
			}
			everyday(b, contenders, measured, rounds, wikigen.Path)
			measured.print(fmt.Sprintf("1000 concepts, %d commits of history", commits), 0, contenders, firstPull, noOp, onePush, onePull)
		})
	}
}

func seedHistory(b *testing.B, repository string, commits int) {
	seeder := gitContender(b, repository)
	check(b, wikigen.Write(seeder.dir("a"), 1000))
	measure(b, seeder.user, seeder.firstPush...)
	var stream strings.Builder
	from := "from refs/heads/main^0\n"
	for i := 1; i < commits; i++ {
		path := wikigen.Path(i % 1000)
		content := fmt.Sprintf("%sRevision %d.\n", clitest.Read(b, seeder.dir("a"), path), i)
		fmt.Fprintf(&stream, "commit refs/heads/main\ncommitter B <b@example.com> %d +0000\ndata 4\nedit\n%sM 100644 inline %s\ndata %d\n%s\n",
			1_700_000_000+i, from, path, len(content), content)
		from = ""
	}
	importer := gittest.Command(repository, "fast-import", "--quiet")
	importer.Stdin = strings.NewReader(stream.String())
	check(b, importer.Run())
	gittest.Git(b, repository, "repack", "-adq")
}

// BenchmarkPlan shows that a deletion plan takes time in proportion to its size.
func BenchmarkPlan(b *testing.B) {
	fmt.Println("\nDeleting every concept by plan")
	for _, size := range []int{1000, 10_000} {
		_, url := gitRemote(b, "http")
		c := wikisyncContender(b, url)
		check(b, wikigen.Write(c.dir("a"), size))
		measure(b, c.user, c.firstPush...)
		measure(b, c.user, c.firstPull...)
		fmt.Printf("  %5d concepts:", size)
		for _, args := range [][]string{{"delete", "-b", "a", "*/**", "--allow-root", "--plan", "plan.json"}, {"apply", "-b", "a", "plan.json"}, {"sync", "b"}, {"undo", "-b", "a", "plan.json"}} {
			took := measure(b, c.user, append([]string{clitest.Binary()}, args...)...)
			fmt.Printf("  %s %.0f ms, %d MB;", args[0], took.Time.Seconds()*1000, took.Memory/1e6)
		}
		fmt.Println()
	}
}
