package visit

import (
	"bytes"
	"fmt"
	"os"

	"github.com/wikisync/wikisync/internal/base/digest"
	"github.com/wikisync/wikisync/syncer/internal/decide"
	"github.com/wikisync/wikisync/syncer/internal/remote"
)

// A merge that failed fails again until one of its inputs changes. So a conflict keeps a digest
// of them all, with the words of its report, and while that stands no side is read.

// program stands for the merge rules, which any other build may have changed. It is taken
// at the start, since an upgrade may replace the file under a daemon. It is "" if unknown.
var program = identifyProgram()

func identifyProgram() string {
	name, _ := os.Executable()
	info, err := os.Stat(name)
	if err != nil {
		return ""
	}
	return fmt.Sprint(info.Size(), info.ModTime().UnixNano())
}

// clashKey digests all that the outcome of a merge, and the brake's view of it, depend on. It is
// zero for an index or a log, which depend on other files too, and where the pass may settle a conflict.
func (s *Stage) clashKey(v *remote.View, approved digest.Hash) digest.Hash {
	if program == "" || v.Remote == nil || !v.Local.Present || s.Adopts() || remote.IsListingName(v.Path) {
		return digest.Hash{}
	}
	inputs := append(make([]byte, 0, 256), program...)
	for _, side := range [...]decide.Side{s.Remote.LocalSide(v.Local, v.Base), remote.SideOf(v.Remote), remote.SideOf(v.Base), {Hash: approved}} {
		inputs = append(append(inputs, side.Hash[:]...), byte(side.Mode))
	}
	noBase, direction := v.Base == nil, s.Remote.Settings
	for _, flag := range [...]bool{
		s.Remotes.MergeByLine, s.Tree.NeverMerges(v.Path), noBase && s.Remote.Ignores(v.Local),
		direction.PullOnly, direction.PushOnly, s.Brake.IsOn(), s.Remote.KeepsBase(v.Path),
	} {
		if inputs = append(inputs, 0); flag {
			inputs[len(inputs)-1] = 1
		}
	}
	return digest.Of(inputs)
}

// knownClash returns the detail of an open conflict, if nothing that it depends on has changed.
func (s *Stage) knownClash(v *remote.View, approved digest.Hash) (detail string, known bool) {
	row, stored := s.Clashes.Get(v.Path)
	if !stored {
		return "", false
	}
	key := s.clashKey(v, approved)
	rest, known := bytes.CutPrefix(row, key[:])
	return string(rest), known
}

// failedMerge makes a conflict, and keeps its base so that it can be shown offline.
func (s *Stage) failedMerge(v *remote.View, f decide.Facts, base []byte, detail string) error {
	kept := s.Remote.KeepsBase(v.Path)
	if base != nil && !kept {
		s.Remote.SetBase(v.Path, v.Base, base)
	}
	// With the remote in reach it may yet merge, and the brake has not seen a base that was kept only now.
	if base == nil && (v.Base != nil || s.Remote.Offline) || kept != s.Remote.KeepsBase(v.Path) {
		return s.conflict(v, detail)
	}
	return s.clash(v, f, detail)
}

// clash is conflict after a merge that had all that it could ever have.
func (s *Stage) clash(v *remote.View, f decide.Facts, detail string) error {
	key := s.clashKey(v, s.Remote.Row(v.Path).Approved)
	if !key.IsZero() && !f.Emptied && !s.Brake.SawLoss(v.Path) {
		s.Clashes.Put(v.Path, append(key[:], detail...))
	}
	return s.conflict(v, detail)
}

// ForgetClashes drops what is kept of the conflicts that have ended.
func (s *Stage) ForgetClashes() {
	for _, path := range s.Clashes.Keys() {
		if !s.Outcome.Held[path].Reason.IsConflict() && !s.Remote.Row(path).Conflict {
			s.Clashes.Delete(path)
		}
	}
}
