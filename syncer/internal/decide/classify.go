// Package decide holds the rules of a run as pure functions: facts go in, and a
// verdict comes out. It reads and writes nothing.
package decide

import (
	"github.com/wikisync/wikisync/backends"
	"github.com/wikisync/wikisync/internal/base/digest"
)

// Side is what the folder, the remote or the base holds at a path. The zero Side is absent.
type Side struct {
	Hash digest.Hash
	Mode backends.Mode
}

// Absent reports whether there is no file.
func (s Side) Absent() bool { return s == Side{} }

// Facts is all that the verdict on one readable path depends on.
type Facts struct {
	// Base is what the other two last had in common.
	Local, Remote, Base Side
	// Emptied: the local file has lost its content since Base.
	Emptied bool
	// IsLog: a merge cannot lose what either side has.
	IsLog bool
	// LocalDeleted and RemoteDeleted: that side holds a copy of a file that a plan deleted.
	LocalDeleted, RemoteDeleted bool
}

// Verdict is what to do about one path.
type Verdict int

// The verdicts. None deletes anything.
const (
	Leave     Verdict = iota
	Converged         // both sides made the same change
	Forget            // both sides lost the file
	Push
	Pull
	Merge // or else a conflict
	HoldMissingLocal
	HoldMissingRemote
	HoldEmptied
	HoldResurrected
)

// Classify compares each side with the base.
func Classify(f Facts) Verdict {
	onlyDeletedCopies := (f.LocalDeleted || f.Local.Absent()) && (f.RemoteDeleted || f.Remote.Absent())
	switch {
	case f.Local.Absent() && f.Remote.Absent():
		if f.Base.Absent() {
			return Leave
		}
		return Forget
	case onlyDeletedCopies:
		return HoldResurrected
	case f.Local == f.Remote:
		if f.Local == f.Base {
			return Leave
		}
		return Converged
	case f.Local.Absent():
		if f.Remote == f.Base {
			return HoldMissingLocal
		}
		return Pull
	case f.Remote.Absent():
		if f.Local == f.Base || f.Emptied {
			return HoldMissingRemote
		}
		return Push
	case f.Local == f.Base:
		return Pull
	case f.Remote == f.Base:
		if f.Emptied {
			return HoldEmptied
		}
		return Push
	case f.Emptied && !f.IsLog:
		return Pull // as for a deletion, the edit wins
	}
	return Merge
}

// MergedMode is the mode of whichever side changed it.
func (f Facts) MergedMode() backends.Mode {
	if f.Local.Mode == f.Base.Mode {
		return f.Remote.Mode
	}
	return f.Local.Mode
}

// AllDiffer reports whether no two sides have the same content.
func (f Facts) AllDiffer() bool {
	return f.Local.Hash != f.Remote.Hash && f.Local.Hash != f.Base.Hash && f.Remote.Hash != f.Base.Hash
}
