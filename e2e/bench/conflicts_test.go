//go:build linux

package bench

import (
	"fmt"
	"os"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/wikisync/wikisync/internal/testkit/clitest"
	"github.com/wikisync/wikisync/internal/testkit/wikigen"
)

// BenchmarkOpenConflicts compares the CPU time of an idle run in a copy whose every concept is in conflict with that in a clean one.
func BenchmarkOpenConflicts(b *testing.B) {
	const conflicts, target = 1000, 2
	_, url := gitRemote(b, "http")
	c := wikisyncContender(b, url)
	check(b, wikigen.Write(c.dir("a"), conflicts))
	measure(b, c.user, c.firstPush...)
	measure(b, c.user, c.firstPull...)
	for i := range conflicts {
		for _, copy := range []string{"a", "b"} {
			path := wikigen.Path(i)
			clitest.Write(b, c.dir(copy), path, clitest.Read(b, c.dir(copy), path)+"\nCopy "+copy+" has the last word.\n")
		}
	}
	oneShot := func(copy string, want int) float64 {
		command := c.user.Command("sync", copy, "--json")
		report, _ := command.Output() // a conflict is a failure to the shell
		if got := strings.Count(string(report), `"conflict"`); got != want {
			b.Fatalf("copy %s has %d conflicts, want %d", copy, got, want)
		}
		return (command.ProcessState.UserTime() + command.ProcessState.SystemTime()).Seconds() * 1000
	}
	var clean, open []float64
	for range rounds + 1 {
		clean, open = append(clean, oneShot("a", 0)), append(open, oneShot("b", conflicts))
	}
	show := func(job string, clean, open float64) {
		fmt.Printf("  %-16s %6.1f ms of CPU, against %5.1f: %5.2f times, %s\n", job, open, clean, open/clean, verdict(open/clean, target))
	}
	fmt.Printf("\n%d open conflicts, against none\n", conflicts)
	show("one-shot sync", median(clean[1:]), median(open[1:]))

	inClean := startDaemon(b, c.user, "a", oneBundle(c.dir("a"), time.Second))
	inOpen := startDaemon(b, c.user, "b", oneBundle(c.dir("b"), time.Second))
	clean, open = nil, nil
	for range 4 {
		clean, open = append(clean, inClean.cpuPerPoll()), append(open, inOpen.cpuPerPoll())
	}
	show("a daemon's poll", median(clean[1:]), median(open[1:]))
}

// cpuPerPoll is in milliseconds. It does not ask when each poll has ended, since answering would count.
func (d *daemonHost) cpuPerPoll() float64 {
	const runs = "wikisync_runs_total"
	before, spent := d.metric(runs), d.cpu()
	for range 50 {
		d.webhook()
		time.Sleep(100 * time.Millisecond)
	}
	spent = d.cpu() - spent
	return spent.Seconds() * 1000 / (d.metric(runs) - before)
}

// cpu sums the time on a processor of all the daemon's threads.
func (d *daemonHost) cpu() (spent time.Duration) {
	dir := fmt.Sprintf("/proc/%d/task/", d.process.Process.Pid)
	threads, err := os.ReadDir(dir)
	check(d.b, err)
	for _, thread := range threads {
		figures, err := os.ReadFile(dir + thread.Name() + "/schedstat")
		check(d.b, err)
		nanoseconds, err := strconv.ParseInt(strings.Fields(string(figures))[0], 10, 64)
		check(d.b, err)
		spent += time.Duration(nanoseconds)
	}
	return spent
}
