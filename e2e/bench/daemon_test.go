//go:build unix

package bench

import (
	"cmp"
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"sync/atomic"
	"syscall"
	"testing"
	"time"

	"github.com/wikisync/wikisync/internal/testkit/clitest"
	"github.com/wikisync/wikisync/internal/testkit/gittest"
	"github.com/wikisync/wikisync/internal/testkit/wikigen"
)

const (
	smallBundle  = 1000
	daemonRounds = 15
	// noQuiet is as good as none.
	noQuiet = time.Millisecond
)

// join gives a contender both its copies of a new bundle.
func join(b *testing.B, c contender, size int) contender {
	check(b, wikigen.Write(c.dir("a"), size))
	measure(b, c.user, c.firstPush...)
	measure(b, c.user, c.firstPull...)
	return c
}

// nextEdit returns a function that saves an edit in copy a, and one that checks its arrival in b.
func nextEdit(b *testing.B, c contender, path string, round int) (save, arrived func()) {
	edited := clitest.Read(b, c.dir("a"), path) + fmt.Sprintf("\n- Edited in round %d.\n", round)
	return func() { clitest.Write(b, c.dir("a"), path, edited) }, func() {
		if clitest.Read(b, c.dir("b"), path) != edited {
			b.Fatalf("%s did not carry the edit of %s", c.name, path)
		}
	}
}

func carryByGit(b *testing.B, git contender, path string, round int) (push, pull cost) {
	save, arrived := nextEdit(b, git, path, round)
	save()
	push, pull = measure(b, git.user, git.sync("a")...), measure(b, git.user, git.sync("b")...)
	arrived()
	return push, pull
}

// daemonPair is a daemon for each copy of a bundle.
type daemonPair struct {
	contender
	server   *gittest.HTTPServer
	from, to *daemonHost
	// served adds up the time that the Git server takes.
	served *atomic.Int64
}

func startPair(b *testing.B, size int, quiet time.Duration) daemonPair {
	repository, _ := gitRemote(b, "local")
	server := gittest.ServeHTTP(b, filepath.Dir(repository))
	c := join(b, wikisyncContender(b, server.URL(repository)), size)
	p := daemonPair{contender: c, server: server, served: new(atomic.Int64)}
	server.Intercept(func(w http.ResponseWriter, r *http.Request, next http.Handler) {
		started := time.Now()
		next.ServeHTTP(w, r)
		p.served.Add(int64(time.Since(started)))
	})
	p.from, p.to = startDaemon(b, c.user, "a", oneBundle(c.dir("a"), quiet)), startDaemon(b, c.user, "b", oneBundle(c.dir("b"), quiet))
	return p
}

func startGit(b *testing.B, size int) contender {
	_, url := gitRemote(b, "http")
	return join(b, gitContender(b, url), size)
}

// carry measures one edit's push and pull: each run alone, from its trigger to its end, and the server's part.
func (p daemonPair) carry(b *testing.B, measured results, name, path string, round int) {
	step := func(job string, d *daemonHost, trigger func()) {
		p.served.Store(0)
		if run, whole := d.run(trigger); round > 0 {
			measured.add(job, name, run)
			measured.add(job, name+" whole", whole)
			measured.add(job, name+" server", cost{Time: time.Duration(p.served.Load())})
		}
	}
	save, arrived := nextEdit(b, p.contender, path, round)
	step(onePush, p.from, save)
	step(onePull, p.to, p.to.webhook)
	arrived()
}

// BenchmarkDaemonOneFile sets the runs that an edit and a webhook cause beside the git loop, and beside those of a small bundle.
func BenchmarkDaemonOneFile(b *testing.B) {
	for _, size := range sizes(b) {
		b.Run(fmt.Sprint(size), func(b *testing.B) {
			git, pair, small, measured := startGit(b, size), startPair(b, size, noQuiet), startPair(b, smallBundle, noQuiet), results{}
			for round := range daemonRounds + 1 {
				path := wikigen.Path(round * 97 % size)
				if push, pull := carryByGit(b, git, path, round); round > 0 {
					measured.add(onePush, "git", push)
					measured.add(onePull, "git", pull)
				}
				pair.carry(b, measured, "daemon", path, round)
				small.carry(b, measured, "small", wikigen.Path(round*97%smallBundle), round)
			}
			target := 0.4
			if size >= largeBundle {
				target = 0.2
			}
			fmt.Printf("\nDaemon, %d concepts, http remote: %.0f MB\n", size, samples{pair.from.stop(), pair.to.stop()}.megabytes())
			for _, job := range []string{onePush, onePull} {
				all := measured[job]
				toGit, toSmall := all["daemon"].ratioTo(all["git"]), all["daemon"].ratioTo(all["small"])
				fmt.Printf("  %s: run %.1f ms, of which the Git server %.1f; %.1f ms from its trigger\n",
					job, all["daemon"].milliseconds(), all["daemon server"].milliseconds(), all["daemon whole"].milliseconds())
				fmt.Printf("    %.2f x git (%.1f ms), %s\n", toGit, all["git"].milliseconds(), verdict(toGit, target))
				fmt.Printf("    %.2f x the run at %d (%.1f ms, server %.1f), %s\n",
					toSmall, smallBundle, all["small"].milliseconds(), all["small server"].milliseconds(), verdict(toSmall, 2))
			}
		})
	}
}

// BenchmarkDaemonRelay times a saved edit to the other daemon's subscriber. The remote calls the webhook after each push.
func BenchmarkDaemonRelay(b *testing.B) {
	const quiet = 500 * time.Millisecond // the default
	git, pair, path := startGit(b, smallBundle), startPair(b, smallBundle, quiet), wikigen.Path(0)
	pair.server.Intercept(func(w http.ResponseWriter, r *http.Request, next http.Handler) {
		if next.ServeHTTP(w, r); r.Method == http.MethodPost && gittest.IsPush(r) {
			pair.to.webhook()
		}
	})
	heard := pair.to.subscribe(path)
	pair.to.awaitSubscribers(1)
	var took, allowed samples
	for round := range rounds + 1 {
		push, pull := carryByGit(b, git, path, round)
		save, arrived := nextEdit(b, pair.contender, path, round)
		syscall.Sync()
		saved := time.Now()
		save()
		relay := pair.to.await(heard).Sub(saved)
		arrived()
		pair.to.await(pair.to.synced)
		if round > 0 {
			took, allowed = append(took, cost{Time: relay}), append(allowed, cost{Time: quiet + 2*(push.Time+pull.Time)})
		}
	}
	ratio := took.ratioTo(allowed)
	fmt.Printf("\nSaved edit to the other daemon's subscriber: %.0f ms; %s of quiet plus twice a git push and pull: %.0f ms; ratio %.2f, %s\n",
		took.milliseconds(), quiet, allowed.milliseconds(), ratio, verdict(ratio, 1))
}

// crowd is how many bundles or subscribers one daemon gets.
func crowd(b *testing.B) int {
	count, err := strconv.Atoi(cmp.Or(os.Getenv("WIKISYNC_BENCH_CROWD"), "1000"))
	check(b, err)
	return count
}

// BenchmarkDaemonBundles has one daemon download many bundles, poll each, and pull an edit into each.
func BenchmarkDaemonBundles(b *testing.B) {
	const files = 100
	count := crowd(b)
	_, url := gitRemote(b, "http")
	c := join(b, wikisyncContender(b, url), files)
	var config strings.Builder
	config.WriteString("schedule = '@every 30s'\n")
	for i := range count {
		fmt.Fprintf(&config, "[[bundle]]\nname = 'n%d'\npath = 'many/%[1]d'\n[[bundle.remote]]\nurl = %q\n", i, url)
	}
	started := time.Now()
	d := startDaemon(b, c.user, "many", config.String())
	ready := time.Since(started)

	path := wikigen.Path(0)
	save, _ := nextEdit(b, c, path, 0)
	save()
	measure(b, c.user, c.sync("a")...)
	for range 2 * count {
		d.await(d.synced)
	}
	for i := range count {
		if clitest.Read(b, c.dir(fmt.Sprint("many/", i)), path) != clitest.Read(b, c.dir("a"), path) {
			b.Fatalf("bundle %d lacks the edit", i)
		}
	}
	descriptors, stopped := d.metric("process_open_fds"), d.stop()
	peak := samples{stopped}.megabytes()
	fmt.Printf("\n%d bundles of %d concepts: downloaded in %.0f s; %.0f descriptors; stopped in %.1f s; peak %.0f MB, %s\n",
		count, files, ready.Seconds(), descriptors, stopped.Time.Seconds(), peak, verdict(peak, 500))
}

// BenchmarkDaemonSubscribers sets daemons with many subscribers beside daemons with none.
func BenchmarkDaemonSubscribers(b *testing.B) {
	// So that the readers in this process are done with the edit's event before the push starts.
	const quiet = 100 * time.Millisecond
	count, path, measured := crowd(b), wikigen.Path(0), results{}
	alone, followed := startPair(b, smallBundle, quiet), startPair(b, smallBundle, quiet)
	var streams []<-chan time.Time
	for _, d := range []*daemonHost{followed.from, followed.to} {
		for range count {
			streams = append(streams, d.subscribe(path))
		}
		d.awaitSubscribers(count)
	}
	for round := range 2*daemonRounds + 1 {
		alone.carry(b, measured, "alone", path, round)
		followed.carry(b, measured, "followed", path, round)
		for _, heard := range streams {
			followed.to.await(heard)
		}
	}
	fmt.Printf("\n%d subscribers, each of which heard every edit\n", count)
	for _, job := range []string{onePush, onePull} {
		with, without := measured[job]["followed"], measured[job]["alone"]
		ratio := with.ratioTo(without)
		fmt.Printf("  %s: %.1f ms, against %.1f ms with none; ratio %.2f, %s\n", job, with.milliseconds(), without.milliseconds(), ratio, verdict(ratio, 1.1))
	}
}
