package sim

import (
	"context"
	"errors"
	"fmt"
	"io"
	"maps"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"syscall"
	"time"

	"github.com/wikisync/wikisync/backends"
	"github.com/wikisync/wikisync/internal/base/revision"
	"github.com/wikisync/wikisync/internal/testkit/memremote"
	"github.com/wikisync/wikisync/syncer"
)

const replicaNames = "a b c d e"

// world is the replicas and remotes of one history.
type world struct {
	*witness
	replicas []*replica
	remotes  []*remote
	// applied lists the ids of the plans that somebody has tried to apply.
	applied []string
	// began is when the bundle had been furnished, with so many markers.
	began     time.Time
	furnished int
	branch    branch
	taken     []string  // the branch's commits when it was last merged
	clock     time.Time // how far the Drive's clock has been moved
	trace     io.Writer
	depth     int
	tally     map[string]int
	// lossy: the Drive is a wiki.
	lossy bool
}

type remote struct {
	*memremote.Remote
	name string
	// lossy: it is a wiki, and comments counts those of each page.
	lossy    bool
	comments map[string]int
	// The state at the last look.
	files   map[string]string
	commits []string
	// filesAt holds the files of each commit that has been Git's latest.
	filesAt map[string]map[string]string
	// overwritten holds, by path, the edits that only a Drive file's earlier versions have.
	overwritten map[string][]*fate
}

type replica struct {
	*volume
	world   *world
	name    string
	dir     string
	remotes []*remote
	bundle  *syncer.Bundle
	// running is the command under way, and second one that is given meanwhile.
	running, second *process
	// writer is the file that a program holds open.
	writer *inode
	plan   []byte
	// planAuthor is the one whose edits the plan reverses, if it is such a rollback.
	planAuthor string
	report     syncer.Report
	// settled: the last command was a whole sync that left nothing to do.
	// sawHistory: a run that ended well has had a Drive file's history, and askedHistory: this one has.
	settled, sawHistory, askedHistory bool
	// proposes: it has a review branch. mirrors: it has direction=pull.
	proposes, mirrors bool
	// forgot holds the files that it had when its ledger was lost, until a whole sync has seen the folder again.
	forgot map[string]string
	// declined holds the pages that its last run called rejected, until a person does something there.
	declined map[string]string
	// joinedWith holds the pages of its copy that are spelled otherwise, and mayDestroy those whose comments a person has given up.
	joinedWith map[string]string
	mayDestroy map[string]bool
	// displaced holds the contents that wikisync has replaced or removed.
	displaced                map[version]bool
	diskWrites, bundleWrites int
}

func must(err error) {
	if err != nil {
		panic(err)
	}
}

func remotesOf(shape string) []string {
	if shape == "bridge" {
		return []string{"git", "drive"}
	}
	return []string{shape}
}

// newWorld starts all replicas in sync, but for a third or later last one, which joins at its first run.
func newWorld(h history, dir string, trace io.Writer, tally map[string]int) *world {
	w := &world{witness: newWitness(), clock: time.Now(), tally: tally, lossy: h.lossy}
	w.tell = w.logf
	for _, name := range remotesOf(h.shape) {
		store, lossy := memremote.NewGit(), name == "drive" && h.lossy
		if lossy {
			store = memremote.NewWiki()
		} else if name == "drive" {
			store = memremote.NewDrive()
		}
		store.SetClock(time.Now)
		w.remotes = append(w.remotes, &remote{Remote: store, name: name, lossy: lossy, filesAt: map[string]map[string]string{}, overwritten: map[string][]*fate{}})
	}
	for i, name := range strings.Fields(replicaNames)[:h.replicas] {
		r := &replica{volume: newVolume(), world: w, name: name, dir: filepath.Join(dir, name), remotes: w.remotes, displaced: map[version]bool{}}
		r.joinedWith, r.mayDestroy = map[string]string{}, map[string]bool{}
		if i > 0 { // only the first is a bridge
			r.remotes = []*remote{w.remotes[i%len(w.remotes)]}
		}
		must(os.MkdirAll(r.real(versionsDir), 0o777))
		r.restart()
		w.replicas = append(w.replicas, r)
	}
	w.replicas[0].furnish()
	for _, r := range w.replicas[:min(h.replicas, max(2, h.replicas-1))] {
		r.mustSync()
	}
	w.comment("p.md", "line1: ")
	w.sleep(time.Second)
	w.trace, w.began, w.furnished = trace, time.Now().Add(-time.Millisecond), w.markers
	return w
}

func (r *replica) restart() {
	options := syncer.Options{Actor: r.name, Connect: func(to syncer.Remote, _, _ string) (backends.Backend, backends.Deleter, error) {
		remote := r.world.remote(to.Name)
		backend, deleter := remote.ConnectFrom(r.name, func(s memremote.Step) error { return r.running.call(remote, s) })
		return backend, deleter, nil
	}}
	for _, remote := range r.remotes {
		options.Remotes = append(options.Remotes, syncer.Remote{Name: remote.name, URL: remote.name})
	}
	r.bundle = syncer.New(r.dir, options)
}

func (w *world) remote(name string) *remote {
	if i := slices.IndexFunc(w.remotes, func(r *remote) bool { return r.name == name }); i >= 0 {
		return w.remotes[i]
	}
	return nil
}

func (w *world) replica(name string) *replica {
	return w.replicas[slices.Index(strings.Fields(replicaNames), name)]
}

func (w *world) sleep(d time.Duration) {
	time.Sleep(d)
	if drive := w.remote("drive"); drive != nil {
		drive.Advance(time.Since(w.clock))
		w.clock = time.Now()
	}
}

func (w *world) logf(format string, args ...any) {
	if w.trace != nil {
		fmt.Fprintf(w.trace, "%s %s%s\n", time.Now().Format("04:05.000"), strings.Repeat(indent, w.depth), fmt.Sprintf(format, args...))
	}
}

func (w *world) do(s step) {
	w.logf("== %s", s)
	w.depth++
	defer func() { w.depth-- }()
	w.sleep(time.Millisecond)
	if remote := w.remote(s.who); remote != nil && !w.review(remote, s) {
		remote.As(revision.Author{Name: remote.name}, func() { w.foreign(remote, s) })
	}
	for _, r := range w.replicas {
		if r.name == s.who && s.verb != "sync" {
			r.declined = nil
		}
		if r.name == s.who && !r.change(s) && !r.mishap(s) && r.running == nil {
			r.command(s)
		}
	}
}

// mishap carries out s if it is a fault, or the passing of time.
func (r *replica) mishap(s step) bool {
	p := r.running
	switch {
	case s.verb == "wait":
		r.world.sleep(time.Duration(1+s.n) * 50 * time.Millisecond)
	case r.second != nil && (s.verb == "crash" || s.verb == "kill"): // the model can end only one process
	case s.verb == "writeback":
		r.writeBack()
	case s.verb == "crash":
		if p != nil {
			p.kill()
		}
		r.crash(s.n)
	case s.verb == "forget":
		return r.loseLedger(s.n)
	case p == nil:
		return false
	case s.verb == "meanwhile":
		r.meanwhile(s.n)
	case s.verb == "cut":
		p.cutReply = true
	case s.verb == "deny":
		// A Drive that has never given a history is one without, and its backend compares first.
		p.noHistory = r.sawHistory
	case s.verb == "kill":
		p.kill()
	case s.verb == "cancel":
		p.canceled = true
		p.cancel()
	case s.verb == "fail":
		p.netFault = unreachable()
	case s.verb == "slow":
		r.world.sleep(3 * time.Second)
	case s.verb == "hang":
		r.world.sleep(time.Minute)
		p.netFault = context.DeadlineExceeded
	case s.verb == "ioerror":
		p.diskFault = syscall.EIO
	case s.verb == "full":
		p.full = true
		refuseWrites(r.real(ledgerFile))
	default:
		return false
	}
	r.world.tally[s.verb]++
	return true
}

// meanwhile is a person's command on a replica whose run is waiting for a remote.
func (r *replica) meanwhile(kind int) {
	if r.second != nil || r.running.canceled { // a real call would have ended
		return
	}
	if len(r.remotes) > 1 && r.running.command.verb != "sync" { // it ends one remote's call to wait for the other, and this step is inside that call
		return
	}
	first := r.bundle
	r.restart()
	r.second = &process{replica: r, counts: map[point]int{}}
	defer func() { r.bundle, r.second = first, nil }()
	if _, err := r.disputes(); errors.Is(err, context.DeadlineExceeded) && !r.running.canceled {
		r.world.failf("stuck", "a local command on %s waits for the network", r.name)
	}
	r.command(step{verb: []string{"resolve", "restore"}[kind%2]})
}

// loseLedger removes or spoils the ledger of a replica whose last command left nothing to do.
// What a ledger knows of unfinished work is rightly lost with it.
func (r *replica) loseLedger(how int) bool {
	if r.running != nil || !r.settled {
		return true
	}
	if how%2 == 0 {
		must(os.RemoveAll(r.real(ledgerFile)))
	} else {
		must(os.WriteFile(r.real(ledgerFile), []byte(strings.Repeat("damaged", 1000)), 0o666))
	}
	r.sawHistory, r.forgot = false, r.files()
	r.world.tally["forget"]++
	if r.writer != nil && r.live[r.writer.openAs] != r.writer {
		r.world.tally["a lost ledger with a displaced file open"]++
	}
	return true
}

// crash cuts the power. What a person never flushed may go, unless it was published.
func (r *replica) crash(luck int) {
	atRisk := map[*inode]string{}
	for _, names := range []map[string]*inode{r.live, r.durable} {
		for _, n := range names {
			if n.careless {
				atRisk[n] = n.content
			}
		}
	}
	r.cutPower(luck)
	for n, content := range atRisk {
		r.world.loseToPowerCut(content, n.content == "")
	}
	// A replacement that the power cut undid has displaced nothing.
	for path, content := range r.files() {
		delete(r.displaced, version{path, hashOf(content)})
		r.world.contents[hashOf(content)] = content
	}
	r.writer = nil
	r.mirrorVersions()
	r.restart()
}

// run is one command, from the start of its process to its end or death.
func (r *replica) run(s step, command func(context.Context) error) error {
	ctx, cancel := context.WithCancel(context.Background())
	defer cancel()
	if r.second != nil {
		r.second.command = s
		ctx, cancel := context.WithTimeout(ctx, 10*time.Second)
		defer cancel()
		return command(r.second.watching(ctx))
	}
	p := &process{replica: r, command: s, cancel: cancel, counts: map[point]int{}}
	r.running, r.settled, r.askedHistory = p, false, false
	err := command(p.watching(ctx))
	if r.running = nil; p.dead {
		p.takeBackWrites()
		r.restart()
		err = errDead
	}
	r.world.logf("%s %s ended: %s", r.name, s.verb, strings.ReplaceAll(fmt.Sprint(err), r.dir, r.name))
	return err
}

// dump traces what every side holds.
func (w *world) dump() {
	show := func(name string, files map[string]string) {
		for _, path := range slices.Sorted(maps.Keys(files)) {
			w.logf("%s has %s %s", name, path, summary{path, files[path]})
		}
	}
	for _, r := range w.replicas {
		show(r.name, r.files())
	}
	for _, r := range w.remotes {
		show(r.name, r.Files())
	}
	show("the branch", w.branch.files)
}

// summary is a file as a trace shows it. Most histories have no trace, and never work it out.
type summary struct{ path, content string }

func (s summary) String() string {
	path, content := s.path, s.content
	if within(path, recordsDir) || within(path, movesDir) {
		return strings.Join(regexp.MustCompile(`"(by|path|from|to|record)": .*|"revokes"`).FindAllString(content, -1), " ")
	}
	if isPage(path) && content != "" {
		return fmt.Sprint(markersIn(content))
	}
	return fmt.Sprintf("%q", content)
}
