package syncer_test

import (
	"fmt"
	"reflect"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/wikisync/wikisync/internal/store/disk"
	"github.com/wikisync/wikisync/internal/testkit"
	"github.com/wikisync/wikisync/internal/testkit/memremote"
	"github.com/wikisync/wikisync/syncer"
)

var idlePoll = syncer.Request{Scoped: true, Quick: true}

// countingDisk counts the looks at the files in conflict, and the reads of them.
type countingDisk struct {
	disk.Disk
	looks, reads *atomic.Int64
}

func (d countingDisk) Lstat(name string) (disk.Info, error) {
	if strings.HasPrefix(name, "clash") {
		d.looks.Add(1)
	}
	return d.Disk.Lstat(name)
}

func (d countingDisk) Read(name string, limit int64) ([]byte, disk.Info, error) {
	if strings.HasPrefix(name, "clash") {
		d.reads.Add(1)
	}
	return d.Disk.Read(name, limit)
}

// work returns the report of a run, and its looks at and reads of the files in conflict.
func (r *replica) work(request syncer.Request) (report syncer.Report, looks, reads int64) {
	r.t.Helper()
	counts := countingDisk{looks: new(atomic.Int64), reads: new(atomic.Int64)}
	r.wrap = func(real disk.Disk) disk.Disk { counts.Disk = real; return counts }
	defer func() { r.wrap = nil }()
	report, err := r.try(request)
	r.must(err)
	return report, counts.looks.Load(), counts.reads.Load()
}

// untilIdle polls until a poll leaves the conflicts alone, which needs their files' stamps to be a tick old.
func (r *replica) untilIdle() syncer.Report {
	r.t.Helper()
	var report syncer.Report
	idle := func() bool {
		_, _, scanned := r.work(syncer.Request{})
		var looks, reads int64
		report, looks, reads = r.work(idlePoll)
		return scanned+looks+reads == 0
	}
	if !testkit.Poll(10*time.Second, idle) {
		r.t.Fatal("every poll looks at the files in conflict")
	}
	return report
}

func TestAnOpenConflictIsNotMergedAgain(t *testing.T) {
	onBothShapes(t, func(t *testing.T, remote *memremote.Remote) {
		files := map[string]string{}
		for i := range 3 {
			files[fmt.Sprintf("clash%d.md", i)] = concept("Base", "Text.\n")
		}
		files["clash.txt"] = "base\n"
		a, b := pair(t, remote, files)
		files["clash-new.md"] = concept("Base", "Text.\n")
		for path := range files {
			a.write(path, concept("Theirs", "Text.\n"))
			b.write(path, concept("Ours", "Text.\n"))
		}
		a.sync()
		first, _, _ := b.work(syncer.Request{})
		if len(first.Attention) != len(files) || !strings.Contains(fmt.Sprint(first.Attention), `"title"`) {
			t.Fatalf("the conflicts are %+v", first.Attention)
		}
		if polled := b.untilIdle(); !reflect.DeepEqual(polled.Attention, first.Attention) || polled.State != syncer.StateAttention {
			t.Errorf("a poll reports\n%+v\nwant\n%+v", polled, first.Attention)
		}
		b.must(b.Close()) // as in a new process
		for _, request := range []syncer.Request{idlePoll, {}, {Offline: true}} {
			if again, _, reads := b.work(request); reads > 0 || !reflect.DeepEqual(again.Attention, first.Attention) {
				t.Errorf("%+v made %d reads, and reports\n%+v\nwant\n%+v", request, reads, again.Attention, first.Attention)
			}
		}
	})
}

func TestAConflictIsLookedAtAgainWhenItsInputsChange(t *testing.T) {
	const page, base, merged = "clash.md", "One is here. Two is here. Three is here.\n", "One is ours. Two is here. Three is theirs.\n"
	ours, theirs := strings.Replace(base, "One is here", "One is ours", 1), strings.Replace(base, "Three is here", "Three is theirs", 1)
	named := func(path string) syncer.Request {
		return syncer.Request{Scoped: true, Quick: true, Paths: []string{path}}
	}
	for name, story := range map[string]struct {
		change func(a, b *replica)
		next   syncer.Request
		want   string
	}{
		"the folder's side": {func(_, b *replica) { b.write(page, base) }, named(page), theirs},
		"the remote's side": {func(a, _ *replica) { a.write(page, base); a.sync() }, idlePoll, ours},
		"the setting":       {func(_, b *replica) { b.must(b.Set(b.t.Context(), syncer.Setting{Key: "merge", Value: "sentences"})) }, idlePoll, merged},
		"a resolution": {func(_, b *replica) {
			b.must(b.Resolve(b.t.Context(), syncer.Resolution{Path: page, Take: syncer.SideLocal}))
		}, idlePoll, ours},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			a, b := pair(t, memremote.NewGit(), map[string]string{page: base})
			b.must(b.Set(t.Context(), syncer.Setting{Key: "merge", Value: "lines"}))
			a.write(page, theirs)
			a.sync()
			b.write(page, ours)
			b.sync("conflict " + page)
			b.untilIdle()
			story.change(a, b)
			b.run(story.next)
			b.wantFile(page, story.want)
			b.wantSettled()
		})
	}
}
