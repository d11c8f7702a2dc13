package folder

import (
	"crypto/sha256"
	"errors"
	"io"
	"io/fs"
	"math"
	"slices"

	"github.com/wikisync/wikisync/internal/base/digest"
	"github.com/wikisync/wikisync/internal/base/stream"
	"github.com/wikisync/wikisync/internal/store/disk"
)

// This file is for the files that are too large to hold in memory.

const hashAttempts = 4

func (e *Entry) isLarge() bool {
	return e.Stamp.Size > stream.Threshold && e.Present && stream.Allows(e.Path, e.Mode)
}

// readToIdentify returns a file's hash, and its content unless that is large.
func (f *Folder) readToIdentify(entry *Entry) ([]byte, digest.Hash, disk.Info, error) {
	if entry.isLarge() {
		hash, info, err := f.hashFile(entry.name, f.maxSize)
		return nil, hash, info, err
	}
	content, info, err := f.disk.Read(entry.name, f.maxSize)
	return content, digest.Of(content), info, err
}

func (f *Folder) hashFile(name string, limit int64) (hash digest.Hash, info disk.Info, err error) {
	for range hashAttempts {
		var file io.ReadCloser
		if file, info, err = disk.OpenFile(f.disk, name, limit); err != nil {
			break
		}
		sum := sha256.New()
		_, err = io.Copy(sum, file)
		_ = file.Close()
		if hash = digest.Hash(sum.Sum(nil)); !errors.Is(err, disk.ErrBusy) {
			break
		}
	}
	return hash, info, err
}

// Large returns an identified file's content as a stream, or nil if it is to be Read. It fails as Read does.
func (f *Folder) Large(entry *Entry) *stream.Content {
	if !entry.isLarge() {
		return nil
	}
	return stream.Checked(entry.Stamp.Size, entry.Hash, ErrChanged, func() (io.ReadCloser, error) {
		file, info, err := disk.OpenFile(f.disk, entry.name, f.maxSize)
		if info.Kind != disk.File || err == nil && modeOf(info) != entry.Mode {
			if file != nil {
				_ = file.Close()
			}
			return nil, ErrChanged
		} else if err != nil {
			return nil, readError(entry.Path, err)
		}
		return bundleFile{file, entry.Path}, nil
	})
}

// Opaque is Large for a file that is not kept or merged as text.
func (f *Folder) Opaque(entry *Entry) *stream.Content {
	if large := f.Large(entry); large != nil && large.IsOpaque() {
		return large
	}
	return nil
}

// bundleFile makes each failure that of one path.
type bundleFile struct {
	io.ReadCloser
	path string
}

func (b bundleFile) Read(p []byte) (int, error) {
	n, err := b.ReadCloser.Read(p)
	if err != nil && !errors.Is(err, io.EOF) {
		err = readError(b.path, err)
	}
	return n, err
}

func readError(path string, err error) error {
	if errors.Is(err, fs.ErrNotExist) || errors.Is(err, disk.ErrBusy) || errors.Is(err, disk.ErrTooLarge) {
		return ErrChanged
	}
	return Trouble(path, "read", err)
}

// readDisplaced sets what w displaces. A large file is checked when it is saved, between this look at its stamp and Commit's.
func (f *Folder) readDisplaced(w *Write) (info disk.Info, err error) {
	if w.DisplacedLarge = f.Opaque(w.Old); w.DisplacedLarge == nil {
		w.Displaced, info, err = f.reread(w.Old)
	} else if info, err = f.disk.Lstat(w.Old.name); err != nil {
		err = readError(w.Old.Path, err)
	}
	return info, err
}

// Len is the size of the new content.
func (w *Write) Len() int64 {
	if w.Large != nil {
		return w.Large.Size
	}
	return int64(len(w.Content))
}

// loadIfParsed is for a stream that was saved under another name, and comes back as a page.
func (w *Write) loadIfParsed() (err error) {
	if w.Large != nil && !stream.Allows(w.Old.Path, w.Mode) {
		w.Content, err = w.Large.Bytes()
		w.Large = nil
	}
	return err
}

func (f *Folder) stageLarge(w *Write, attrs disk.Attrs) error {
	return disk.CreateFrom(f.disk, slotPath(w.Slot), attrs, func(slot io.Writer) error {
		_, err := w.Large.WriteTo(slot)
		return err
	})
}

// ReadSlotUnless is ReadSlot, but returns only the hash of content that has one of the known hashes.
func (f *Folder) ReadSlotUnless(slot string, known ...digest.Hash) ([]byte, digest.Hash, error) {
	content, _, err := f.disk.Read(slotPath(slot), stream.Threshold)
	if errors.Is(err, disk.ErrTooLarge) {
		if hash, _, err := f.hashFile(slotPath(slot), math.MaxInt64); err != nil || slices.Contains(known, hash) {
			return nil, hash, err
		}
		content, err = f.ReadSlot(slot)
	}
	hash := digest.Of(content)
	if slices.Contains(known, hash) {
		content = nil
	}
	return content, hash, err
}
