package clone

import (
	"errors"
	"fmt"
	"os"

	"github.com/wikisync/wikisync/backends/git/internal/object"
	"github.com/wikisync/wikisync/backends/git/internal/tree"
)

// Note says why the clone's branch stays where it is. Nothing has gone wrong.
type Note string

func (n Note) Error() string { return "the clone's branch was not advanced: " + string(n) }

const (
	errMoved   = Note("git was at work in it during the run; the next run follows")
	errForeign = Note("it belongs to another user; run wikisync as that user")
)

func notef(format string, args ...any) error { return Note(fmt.Sprintf(format, args...)) }

// Track does what `git fetch` would: it brings in head's history and moves the
// tracking ref. stamp says who did it and when.
func (l *Link) Track(src object.Source, p Position, head object.ID, stamp string) (err error) {
	if p.Tracking == head {
		return nil
	}
	if !l.trusted {
		return errForeign
	}
	if err := l.importHistory(src, p, head); err != nil {
		return err
	}
	ahead, err := between(src, []object.ID{p.Tracking}, head)
	if err != nil {
		return err
	}
	reason := "fast-forward"
	if len(ahead.Commits) > 0 {
		// Unless the remote dropped them, the user has fetched since this run did.
		if dropped, err := l.dropped(nil); !dropped[p.Tracking] {
			return err
		}
		reason = "forced-update"
	}
	defer func() { err = errors.Join(err, l.settle()) }()
	k, err := l.lockRef(p.trackingRef, p.Tracking)
	if err != nil {
		return err
	}
	if err := errors.Join(k.write(refLine(head)), l.logMove(p.trackingRef, p.Tracking, head, stamp, reason)); err != nil {
		return err
	}
	return k.commit()
}

func (l *Link) importHistory(src object.Source, p Position, head object.ID) error {
	lacking, err := object.Between(src, []object.ID{head}, []object.ID{p.Tracking, p.Head})
	if err != nil {
		return err
	}
	if lacking.Broken {
		return object.ErrMissing
	}
	refs, err := object.Introduced(src, lacking.Commits)
	if err != nil {
		return err
	}
	return l.Objects.Import(src, refs)
}

func refLine(id object.ID) []byte { return []byte(id.String() + "\n") }

// lockRef takes a ref's lock and checks that the ref is where it was.
func (l *Link) lockRef(name string, expected object.ID) (lock, error) {
	k := l.lock(name)
	if err := k.acquire(); err != nil {
		return k, err
	}
	now, err := l.ref(name)
	if err == nil && now != expected {
		err = errMoved
	}
	return k, err
}

// Advance moves the branch and the index forward to head, after Track. base is
// where the branch stood when the folder was compared with the remote.
func (l *Link) Advance(view tree.View, p Position, base, head object.ID, stamp string) error {
	if p.Head == head {
		return nil
	}
	own, err := between(view.Source, []object.ID{p.Head}, head)
	switch {
	case err != nil:
		return err
	case len(own.Commits) > 0 || own.Broken:
		return l.explain(view, p, head)
	case p.Head != base:
		return errMoved
	case !l.trusted:
		return errForeign
	}
	list, err := changes(view.Source, p.Head, head)
	if err != nil {
		return err
	}
	return errors.Join(l.move(p, head, list, stamp), l.settle())
}

// explain says what keeps a branch with commits of its own from moving.
func (l *Link) explain(view tree.View, p Position, head object.ID) error {
	p.Tracking = object.ID{} // it may be ahead of head without having been dropped
	s, err := l.Survey(view, p, head)
	if err != nil {
		return err
	}
	if s.obstacle != nil {
		return s.obstacle
	}
	return notef("it has commits that are not published yet; a run that leaves no conflict publishes them")
}

// move replaces the index and prepares the branch, which settle then commits.
func (l *Link) move(p Position, head object.ID, list []change, stamp string) error {
	index := l.lock(indexFile)
	if err := index.acquire(); err != nil {
		return err
	}
	if err := l.lock("HEAD").acquire(); err != nil {
		return err
	}
	branch, err := l.lockRef(p.branchRef, p.Head)
	if err != nil {
		return err
	}
	if pause, err := l.busy(); err != nil {
		return err
	} else if target, _ := l.target("HEAD"); pause.Reason != "" || target != p.branchRef {
		return errMoved
	}
	staged, err := l.restaged(list)
	if err != nil {
		return err
	}
	if err := errors.Join(index.write(staged), branch.write(refLine(head))); err != nil {
		return err
	}
	if err := index.commit(); err != nil {
		return err
	}
	const reason = "fast-forward"
	return errors.Join(l.logMove(p.branchRef, p.Head, head, stamp, reason), l.logMove("HEAD", p.Head, head, stamp, reason))
}

func (l *Link) restaged(list []change) ([]byte, error) {
	path := l.file("", indexFile)
	index, err := readOptional(path)
	if err != nil {
		return nil, err
	}
	var written int64
	if info, err := os.Stat(path); err == nil {
		written = info.ModTime().Unix()
	}
	index, err = restage(index, written, list)
	if errors.Is(err, errIndex) {
		return nil, notef("%v; remove %s and run `git reset`, which keeps your files", err, path)
	}
	return index, err
}
