package remote

import (
	"fmt"
	"time"

	"github.com/wikisync/wikisync/internal/store/rows"
)

// crossingLasts keeps the sign in a daemon's reports for long enough to be seen.
const crossingLasts = time.Hour

// NoteSecondBridge says that a change to path has come here from that remote, and not through this folder.
func (s *State) NoteSecondBridge(from, path string) {
	s.UpdateHead(func(head *rows.Head) { head.Crossing = rows.Crossing{At: time.Now().UTC(), From: from, Path: path} })
}

// SecondBridge words a recent sign of one, or returns "".
func (s *State) SecondBridge() string {
	sign := s.Head().Crossing
	if time.Since(sign.At) > crossingLasts {
		return ""
	}
	return fmt.Sprintf("a second bridge may be running: a change to %s reached both %s and %s without this one. "+
		"Two bridges can undo or double each other's work; stop one, or put both in one [cluster]", sign.Path, sign.From, s.Name)
}
