package folder

import (
	"errors"
	"io/fs"
	"math"
	"time"

	"github.com/wikisync/wikisync/backends"
	"github.com/wikisync/wikisync/internal/base/bundlepath"
	"github.com/wikisync/wikisync/internal/base/digest"
	"github.com/wikisync/wikisync/internal/base/fault"
	"github.com/wikisync/wikisync/internal/base/stream"
	"github.com/wikisync/wikisync/internal/format/gitattr"
	"github.com/wikisync/wikisync/internal/store/disk"
)

// slotsDir holds files on their way in, and the files that they displaced.
const slotsDir = bundlepath.StateDir + "/swap"

// Write replaces, creates or removes one file in two steps. Prepare puts the
// new content in a slot; Commit exchanges the slot and the file. The slot then
// holds what was really displaced, so no concurrent write can vanish.
type Write struct {
	// Old is the state to replace, as it was looked at.
	Old     *Entry
	Content []byte
	Mode    backends.Mode
	Remove  bool
	Slot    string
	// Large, if set, stands for Content, and DisplacedLarge for Displaced.
	Large, DisplacedLarge *stream.Content
	// Hash and Concept are those of Content, if Hash is set: a pull has worked them out already.
	Hash    digest.Hash
	Concept bool

	// Displaced is Old's content and New the state to come, both set by Prepare.
	Displaced []byte
	New       *Entry

	stamp disk.Stamp
}

// Prepare stages w. It changes nothing in f but the slot, so writes may be
// prepared in parallel; call Staged afterwards.
func (f *Folder) Prepare(w *Write) error {
	if err := w.loadIfParsed(); err != nil {
		return err
	}
	attrs := disk.Attrs{Link: w.Mode == backends.Link, Executable: w.Mode == backends.Executable}
	if attrs.Link && !w.Remove {
		if problem := linkProblem(w.Old.Path, string(w.Content)); problem != nil {
			return problem
		}
	}
	if attrs.Link && !f.work().KeepsLinks {
		attrs.Link, w.Mode = false, backends.Regular // as git checks it out
	}
	if w.Old.Present {
		info, err := f.readDisplaced(w)
		if err != nil {
			return err
		}
		w.stamp, attrs.Like = info.Stamp, &info
	}
	w.New = &Entry{Path: w.Old.Path, name: w.Old.name, Ignored: w.Old.Ignored}
	if w.Remove {
		return nil
	}
	if w.Hash.IsZero() {
		w.New.describe(w.Content, digest.Of(w.Content), w.Mode)
	} else {
		w.New.Present, w.New.Mode, w.New.Hash, w.New.Concept = true, w.Mode, w.Hash, w.Concept
	}
	if !disk.KeepsModes {
		w.New.Mode = backends.Regular
	}
	if w.Large != nil {
		w.New.Hash = w.Large.Hash
		return writeError(w.Old.Path, f.stageLarge(w, attrs))
	}
	return writeError(w.Old.Path, f.disk.Create(slotPath(w.Slot), w.Content, attrs))
}

// Staged makes the next Flush cover a prepared write.
func (f *Folder) Staged(w *Write) {
	f.unflushed[slotsDir] = struct{}{}
	if !w.Remove && w.Mode != backends.Link {
		f.unflushed[slotPath(w.Slot)] = struct{}{}
	}
}

// Commit carries out a prepared and flushed write, or fails with ErrChanged.
func (f *Folder) Commit(w *Write) error {
	started := time.Now()
	if err := f.exchange(w); errors.Is(err, fs.ErrExist) || errors.Is(err, fs.ErrNotExist) {
		clear(f.dirs)
		f.dirs[""] = ""
		clear(f.spellings)
		return ErrChanged
	} else if err != nil {
		return writeError(w.Old.Path, err)
	}
	f.unflushed[slotsDir] = struct{}{}
	f.unflushed[bundlepath.Dir(w.New.name)] = struct{}{}
	switch bundlepath.Base(w.New.Path) {
	case ignoreFile:
		clear(f.rules)
	case gitattr.FileName:
		f.work().ForgetAttributes()
	}
	if w.Remove {
		f.removeEmptyParents(w.Old)
	} else if info, err := f.disk.Lstat(w.New.name); err == nil {
		// A write since the rename would have brought the mtime up to now.
		w.New.Stamp = info.Stamp
		w.New.Settled = info.Kind == disk.File && info.Stamp.Size == w.Len() && disk.Stamp{Mtime: info.Stamp.Mtime}.Settled(started)
	}
	return nil
}

func (f *Folder) exchange(w *Write) error {
	if !w.Old.Present {
		dir, err := f.makeDir(bundlepath.Dir(w.Old.Path))
		if err != nil {
			return err
		}
		w.New.name = f.newName(dir, w.Old.Path)
		return f.disk.Move(slotPath(w.Slot), w.New.name)
	}
	info, err := f.disk.Lstat(w.Old.name)
	switch {
	case err != nil:
		return err
	case info.Stamp != w.stamp:
		return fs.ErrExist
	case w.Remove:
		return f.disk.Move(w.Old.name, slotPath(w.Slot))
	}
	return f.disk.Swap(slotPath(w.Slot), w.Old.name)
}

func (f *Folder) makeDir(path string) (string, error) {
	name, miss := f.findDir(path)
	if miss == nil {
		return name, nil
	}
	if miss.Problem != nil || miss.Obstacle != "" {
		return "", fs.ErrExist
	}
	parent, err := f.makeDir(bundlepath.Dir(path))
	if err != nil {
		return "", err
	}
	name = f.newName(parent, path)
	if err := f.disk.Mkdir(name); err != nil {
		return "", err
	}
	f.dirs[path], f.stubs[name], f.unflushed[parent] = name, nil, struct{}{}
	return name, nil
}

func (f *Folder) removeEmptyParents(removed *Entry) {
	// The name may come back in another letter case, and must not then be taken for this one.
	for dir := range bundlepath.Above(removed.name) {
		delete(f.spellings, dir)
	}
	path, name := bundlepath.Dir(removed.Path), bundlepath.Dir(removed.name)
	for ; name != ""; path, name = bundlepath.Dir(path), bundlepath.Dir(name) {
		if info, err := f.disk.Lstat(name); err != nil || info.Kind != disk.Dir || f.disk.Remove(name) != nil {
			return
		}
		delete(f.dirs, path)
		f.unflushed[bundlepath.Dir(name)] = struct{}{}
	}
}

// writeError leaves a full disk as an error of the run, and makes anything else one file's problem.
func writeError(path string, err error) error {
	if err == nil {
		return nil
	}
	if fault.IsDiskFull(err) {
		return fault.New(fault.DiskFull, "cannot write %s: %w", path, disk.Cause(err))
	}
	return Trouble(path, "write", err)
}

func slotPath(slot string) string { return slotsDir + "/" + slot }

// Slots lists the slots in use.
func (f *Folder) Slots() ([]string, error) {
	infos, err := f.disk.List(slotsDir)
	slots := make([]string, len(infos))
	for i, info := range infos {
		slots[i] = info.Name
	}
	return slots, err
}

// ReadSlot returns what a slot holds; its error is fs.ErrNotExist if it is empty.
func (f *Folder) ReadSlot(slot string) ([]byte, error) {
	content, _, err := f.disk.Read(slotPath(slot), math.MaxInt64)
	return content, err
}

// MarkSlotForFlush makes the next Flush cover what somebody wrote to a displaced file.
func (f *Folder) MarkSlotForFlush(slot string) { f.unflushed[slotPath(slot)] = struct{}{} }

// SlotHasWriter reports whether a displaced file is known to be still open for writing.
func (f *Folder) SlotHasWriter(slot string) bool { return f.disk.HasWriter(slotPath(slot)) }

// FreeSlot discards a slot. One that stays is found again by Slots.
func (f *Folder) FreeSlot(slot string) { _ = f.disk.Remove(slotPath(slot)) }
