package visit

import (
	"github.com/wikisync/wikisync/syncer/internal/publish"
	"github.com/wikisync/wikisync/syncer/internal/remote"
)

// noticeSecondBridge is told of a change that the folder and the remote have both made. If another remote has it
// too, something carried it between the two, and this folder did not.
func (s *Stage) noticeSecondBridge(v *remote.View) {
	// A review merges what it proposed.
	explained := s.Remote.Joining || s.TakingOver || s.Remote.FilterChanged() || s.Proposes()
	if explained || publish.RankOf(v.Path) != publish.Pages {
		return
	}
	for _, other := range s.Remotes.All {
		if base := other.Base(v.Path); other != s.Remote && base != nil && base.Hash == v.Local.Hash && !s.cameByRecord(v) {
			s.Remote.NoteSecondBridge(other.Name, v.Path)
		}
	}
}

// cameByRecord reports whether a new path may be one that this folder has just moved there, or brought back.
func (s *Stage) cameByRecord(v *remote.View) bool {
	if v.Base != nil {
		return false
	}
	if s.origins == nil {
		s.origins = s.Tombstones.Origins()
	}
	return s.origins[v.Path] != "" || s.Tombstones.Names(v.Path)
}
