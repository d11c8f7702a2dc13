package visit

import (
	"github.com/wikisync/wikisync/syncer/internal/publish"
	"github.com/wikisync/wikisync/syncer/internal/remote"
)

// noticeSecondBridge is told of a change that the folder and the remote have both made. If another remote has it
// too, something carried it between the two, and this folder did not.
func (s *Stage) noticeSecondBridge(v *remote.View) {
	// A new path may be one that this folder has just moved there, and a review merges what it proposed.
	explained := s.Remote.Joining || s.TakingOver || s.Remote.FilterChanged() || s.Proposes() || v.Base == nil && !s.Tombstones.Empty()
	if explained || publish.RankOf(v.Path) != publish.Pages {
		return
	}
	for _, other := range s.Remotes.All {
		if base := other.Base(v.Path); other != s.Remote && base != nil && base.Hash == v.Local.Hash {
			s.Remote.NoteSecondBridge(other.Name, v.Path)
		}
	}
}
