// Package pause stores that a person has paused a bundle, and stops the syncs that are under way.
// It takes neither the bundle's lock nor the ledger, so it works whatever a run is waiting for.
package pause

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"time"

	"github.com/gofrs/flock"

	"github.com/wikisync/wikisync/internal/base/atomicfile"
	"github.com/wikisync/wikisync/internal/base/bundlepath"
	"github.com/wikisync/wikisync/internal/base/fault"
	"github.com/wikisync/wikisync/internal/base/plaintext"
	"github.com/wikisync/wikisync/internal/store/folder"
)

const (
	noteFile      = bundlepath.StateDir + "/paused.json"
	formatVersion = 1
	// lockFile is shared by all who may write to a remote, or take in its changes.
	lockFile = bundlepath.StateDir + "/lock.syncing"

	// checkEvery is how often a sync looks for the note, and Set for the end of the syncs.
	checkEvery = 25 * time.Millisecond
	// checkAtLeast is what that slows to in a sync that has lasted some seconds.
	checkAtLeast = 250 * time.Millisecond
	// stopLimit is how long Set waits for them.
	stopLimit = 10 * time.Second
)

// Note is the content of noteFile. Whatever the file holds, the bundle is paused while it is there.
type Note struct {
	Version int       `json:"version"`
	By      string    `json:"by"`
	Time    time.Time `json:"time"`
	Reason  string    `json:"reason,omitempty"`
}

// IsDamaged reports whether nothing is known of the pause.
func (n *Note) IsDamaged() bool { return n.Version == 0 }

// Words say why the bundle does not sync, and what to do.
func (n *Note) Words() (message, hint string) {
	switch hint = "wikisync resume starts it again"; {
	case n.IsDamaged():
		return "syncing is paused; " + noteFile + " is damaged, so it is not known by whom", hint
	case n.Version > formatVersion:
		return "syncing was paused by a newer wikisync", "upgrade wikisync, then run wikisync resume"
	}
	message = fmt.Sprintf("syncing was paused by %s at %s", n.By, n.Time.Format(time.RFC3339))
	if n.Reason != "" {
		message += ": " + n.Reason
	}
	return message, hint
}

// Switch is the pause of the bundle in Dir.
type Switch struct {
	Dir   string
	Files *folder.Folder
}

func (s Switch) isSet() bool {
	_, err := os.Lstat(filepath.Join(s.Dir, noteFile))
	return err == nil // a run fails by itself on a folder of state that it cannot search
}

// Read returns nil unless the bundle is paused.
func (s Switch) Read() *Note {
	if !s.isSet() {
		return nil
	}
	content, err := s.Files.ReadState(noteFile)
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	}
	var note Note
	if err != nil || plaintext.UnmarshalJSON(content, &note) != nil && note.Version <= formatVersion || note.Version < 1 {
		return &Note{}
	}
	return &note
}

// Set pauses the bundle, unless it is paused, and returns the note that stands once no sync is left.
func (s Switch) Set(ctx context.Context, by, reason string) (*Note, error) {
	if err := s.Files.EnsureDir(bundlepath.StateDir); err != nil {
		return nil, err
	}
	note := s.Read()
	if note == nil || note.IsDamaged() {
		note = &Note{formatVersion, by, time.Now().UTC().Truncate(time.Second), reason}
		content, _ := json.MarshalIndent(note, "", "  ") // strings cannot fail
		if err := atomicfile.Write(filepath.Join(s.Dir, noteFile), append(content, '\n'), 0o644); err != nil {
			return nil, fault.New(fault.Other, "write %s in %s: %w", noteFile, s.Dir, err).WithHint("remove the cause, or stop the daemon instead")
		}
	}
	waiting, stop := context.WithTimeout(ctx, stopLimit)
	defer stop()
	lock := s.lock()
	defer lock.Close()
	if _, err := lock.TryLockContext(waiting, checkEvery); err != nil {
		return note, fault.New(fault.Timeout, "the bundle is paused, but a sync that was under way has not stopped: %w", err).
			WithHint("run wikisync pause again to wait for it, or end its process")
	}
	return note, nil
}

// Clear resumes the bundle, and reports whether it was paused.
func (s Switch) Clear() (was bool, err error) {
	note := s.Read()
	if note == nil {
		return false, nil
	} else if note.Version > formatVersion {
		return true, fault.New(fault.NewerFormat, "a newer wikisync wrote %s", noteFile).WithHint("upgrade wikisync")
	}
	if err := s.Files.Disk().Remove(noteFile); err != nil && !errors.Is(err, fs.ErrNotExist) {
		return true, fault.New(fault.Other, "remove %s in %s: %w", noteFile, s.Dir, err).WithHint("remove it by hand")
	}
	return true, s.Files.Disk().Flush([]string{bundlepath.StateDir})
}

func (s Switch) lock() *flock.Flock {
	return flock.New(filepath.Join(s.Dir, lockFile), flock.SetPermissions(0o666))
}
