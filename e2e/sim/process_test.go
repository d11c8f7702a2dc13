package sim

import (
	"context"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"time"

	"github.com/wikisync/wikisync/backends"
	"github.com/wikisync/wikisync/internal/base/fault"
	"github.com/wikisync/wikisync/internal/store/disk"
	"github.com/wikisync/wikisync/internal/testkit/memremote"
)

// The ledger and the saved versions are read through the real folder, so they have real files.
const (
	stateDir      = ".wikisync"
	ledgerFile    = stateDir + "/ledger.db"
	versionsDir   = stateDir + "/versions"
	versionsIndex = stateDir + "/versions.index"
	recordsDir    = ".wikisync-deletions"
	movesDir      = ".wikisync-moves"

	flushTime = 13 * time.Millisecond
	callTime  = 30 * time.Millisecond
)

var errDead = errors.New("the process has been killed")

// process is one command at work on a replica. It stands between the engine and
// both its files and its remotes, and lets the command's inner steps happen.
type process struct {
	disk.Disk // the real folder
	*replica
	command step
	cancel  context.CancelFunc
	counts  map[point]int

	// What the inner steps have asked for.
	netFault, diskFault                 error
	full, canceled, cutReply, noHistory bool
	// A killed process runs on to its end, but nothing that it does has any effect.
	dead    bool
	atDeath map[string][]byte
}

// opened is one of a process's handles on its folder.
type opened struct {
	*process
	folder disk.Disk
}

func (p *process) watching(ctx context.Context) context.Context {
	return disk.WithWrapper(ctx, func(folder disk.Disk) disk.Disk {
		p.Disk = folder
		return opened{p, folder}
	})
}

func (o opened) Close() error   { return o.folder.Close() }
func (o opened) Root() *os.Root { return o.folder.Root() }

// reach runs the steps that wait for this moment.
func (p *process) reach(when, op, path string) {
	if p.dead || !slices.ContainsFunc(p.command.inside, func(s step) bool { return s.at.op == op && s.at.when == when }) {
		return
	}
	p.counts[point{when: when, op: op}]++
	now := point{when, op, p.counts[point{when: when, op: op}]}
	for _, s := range p.command.inside {
		if s.at != now || p.dead {
			continue
		}
		if s.path == here {
			if s.path = path; !isContent(path) || strings.HasSuffix(path, ".md.md") { // the latter is only looked for, as the page with that ID
				continue
			}
		}
		p.world.do(s)
	}
}

func (p *process) kill() {
	p.dead = true
	p.atDeath = map[string][]byte{}
	for _, name := range []string{ledgerFile, versionsIndex} {
		p.atDeath[name], _ = os.ReadFile(p.real(name))
	}
	p.cancel()
}

// takeBackWrites undoes what the process wrote to real files after its death.
func (p *process) takeBackWrites() {
	for name, content := range p.atDeath {
		if content == nil {
			_ = os.Remove(p.real(name))
		} else {
			must(os.WriteFile(p.real(name), content, 0o666))
		}
	}
}

func (r *replica) real(name string) string { return filepath.Join(r.dir, filepath.FromSlash(name)) }

// call is the hook on each of the replica's connections.
func (p *process) call(remote *remote, s memremote.Step) error {
	op := map[memremote.Op]string{memremote.OpList: "fetch", memremote.OpRead: "get", memremote.OpRemove: "delete"}[s.Op]
	if op == "" {
		op = string(s.Op)
	}
	if p.mirrors && op != "fetch" && op != "get" && op != "history" && op != "deleted" && op != "revisions" {
		p.world.failf("bypassed", "%s has direction=pull, and asks %s to %s %s", p.name, remote.name, op, s.Path)
	}
	if s.After {
		p.world.logf("%s: %s %s %s", p.name, remote.name, op, s.Path)
		if op == "commit" || remote.name == "drive" && (op == "put" || op == "delete" || op == "move") {
			p.world.watchRemote(remote, p.name)
		}
		p.reach(after, op, s.Path)
	} else if !p.dead {
		p.world.sleep(callTime)
		p.reach(before, op, s.Path)
	}
	err := p.netFault
	if p.netFault = nil; err == nil && remote.name == "drive" {
		err = p.driveFault(s)
	}
	if p.dead {
		return errDead
	}
	return err
}

// driveFault spoils the next download, or every look at a file's history.
func (p *process) driveFault(s memremote.Step) error {
	switch {
	case s.Op == memremote.OpRead && s.After && p.cutReply:
		p.cutReply = false
		p.world.tally["a cut reply"]++
		return memremote.ErrCut
	case s.Op == memremote.OpHistory && s.After:
		p.askedHistory = true
	case s.Op == memremote.OpHistory && p.noHistory:
		p.world.tally["a refused audit"]++
		return backends.ErrNoHistory
	}
	return nil
}

func unreachable() error { return fault.New(fault.Unreachable, "the connection broke") }

// operate runs one file operation between its two points.
func (p *process) operate(op, name string, do func() error) error {
	p.reach(before, op, name)
	err := p.diskFault
	switch p.diskFault = nil; {
	case p.dead:
		return errDead
	case err != nil:
	case p.full && (op == "create" || op == "mkdir"):
		err = syscall.ENOSPC
	default:
		err = do()
	}
	if op != "read" && op != "stat" && op != "list" {
		p.world.logf("%s: %s %s %v", p.name, op, name, err)
		p.diskWrites++
	}
	if p.reach(after, op, name); err != nil {
		return &fs.PathError{Op: op, Path: name, Err: err}
	}
	return nil
}

func (p *process) List(dir string) (infos []disk.Info, err error) {
	err = p.operate("list", dir, func() error {
		if !p.isDir(dir) {
			return syscall.ENOENT
		}
		for _, name := range p.children(dir) {
			infos = append(infos, p.live[name].info(name))
		}
		return nil
	})
	return infos, err
}

func (p *process) Lstat(name string) (info disk.Info, err error) {
	if name == ledgerFile {
		return p.Disk.Lstat(name)
	}
	_, info, err = p.look("stat", name)
	return info, err
}

func (p *process) Read(name string, _ int64) ([]byte, disk.Info, error) {
	content, info, err := p.look("read", name)
	if err != nil {
		return nil, info, err
	}
	return []byte(content), info, nil
}

func (p *process) look(op, name string) (content string, info disk.Info, err error) {
	find := func() error {
		switch n := p.live[name]; {
		case name == "":
			info.Kind = disk.Dir
		case n == nil:
			return syscall.ENOENT
		default:
			content, info = n.content, n.info(name)
		}
		return nil
	}
	// Routine looks at settings are not worth a point of their own.
	if base := filepath.Base(name); base == ".gitignore" || base == "remotes.json" || base == "settings.json" || base == "rollback.json" || base == ".WIKISYNC" || base == stateDir || base == "swap" {
		err = find()
	} else {
		err = p.operate(op, name, find)
	}
	return content, info, err
}

func (p *process) Resolves(name string) bool { return p.live[name] != nil }

func (p *process) HasWriter(name string) bool {
	return p.live[name] != nil && p.live[name].openAs != ""
}

func (p *process) Create(name string, content []byte, _ disk.Attrs) error {
	if p.world.lossy { // it may pull in a spelling that no other side has
		p.world.contents[hashOf(string(content))] = string(content)
	}
	return p.operate("create", name, func() error { return p.link(name, nil, p.newInode(false, string(content))) })
}

func (p *process) Mkdir(name string) error {
	return p.operate("mkdir", name, func() error { return p.link(name, nil, p.newInode(true, "")) })
}

// link gives n a name that must be free, and takes from it the names in old.
func (p *process) link(name string, old []string, n *inode) error {
	switch {
	case n == nil || !p.isDir(parent(name)):
		return syscall.ENOENT
	case p.live[name] != nil:
		return syscall.EEXIST
	}
	change := renaming{name: n}
	for _, name := range old {
		change[name] = nil
		p.watchDisplaced(name, n, true)
	}
	p.rename(change)
	return nil
}

func (p *process) Move(from, to string) error {
	inBundle := to
	if within(to, stateDir) {
		inBundle = from
	}
	return p.operate("move", inBundle, func() error {
		p.countWrite(inBundle)
		err := p.link(to, []string{from}, p.live[from])
		if err == nil && within(to, versionsDir) {
			if within(from, versionsDir) {
				must(os.RemoveAll(p.real(from)))
			}
			must(os.WriteFile(p.real(to), []byte(p.live[to].content), 0o666))
		}
		return err
	})
}

func (p *process) Swap(from, to string) error {
	return p.operate("swap", to, func() error {
		if p.live[from] == nil || p.live[to] == nil {
			return syscall.ENOENT
		}
		p.countWrite(to)
		p.watchSpelling(to, p.live[to].content, p.live[from].content, "replaced")
		p.watchDisplaced(from, p.live[from], false)
		p.watchDisplaced(to, p.live[to], false)
		p.rename(renaming{from: p.live[to], to: p.live[from]})
		return nil
	})
}

func (p *process) countWrite(name string) {
	if !within(name, stateDir) {
		p.bundleWrites++
	}
}

func (p *process) Remove(name string) error {
	return p.operate("remove", name, func() error {
		switch {
		case p.live[name] == nil:
			return syscall.ENOENT
		case len(p.children(name)) > 0:
			return syscall.ENOTEMPTY
		case !p.live[name].dir:
			p.watchDisplaced(name, p.live[name], true)
		}
		if p.rename(renaming{name: nil}); within(name, versionsDir) {
			must(os.RemoveAll(p.real(name)))
		}
		return nil
	})
}

func (p *process) Flush(names []string) error {
	return p.operate("flush", "", func() error {
		for _, name := range names {
			p.flush(name)
		}
		p.world.sleep(flushTime)
		return nil
	})
}

// mirrorVersions makes the real archives what a power cut left of them.
func (r *replica) mirrorVersions() {
	must(os.RemoveAll(r.real(versionsDir)))
	must(os.Mkdir(r.real(versionsDir), 0o777))
	for _, name := range r.children(versionsDir) {
		must(os.WriteFile(r.real(name), []byte(r.live[name].content), 0o666))
	}
}
