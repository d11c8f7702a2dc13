package decide

// FolderCopy is the folder's file at a path that a deletion record names.
type FolderCopy struct {
	// Matches: it has the content that the record deletes.
	Matches bool
	// Earlier: it has a content that the deleted file had before.
	Earlier bool
	// Synced: some remote has agreed on the path.
	Synced bool
	// OwnPlan: the plan was applied on this replica.
	OwnPlan bool
	// FirstSync: the folder has never finished a run.
	FirstSync bool
	// KnownLeftover: an earlier run held this very content as a leftover.
	KnownLeftover bool
}

// Removal is what a record does to the folder's file.
type Removal int

// The verdicts on a FolderCopy.
const (
	Keep Removal = iota // it is somebody's new work
	Remove
	HoldAsLeftover   // it never synced, so a person decides
	RemoveIfOutdated // only if it merely missed the changes that led to the deleted content
)

// Verdict says whether the record may take the file.
func (c FolderCopy) Verdict() Removal {
	reviewed := c.KnownLeftover && !c.FirstSync // a second plan names a leftover that was held
	switch {
	case c.Matches && (c.Synced || c.OwnPlan || reviewed):
		return Remove
	case c.Synced:
		return RemoveIfOutdated
	case c.Matches || c.Earlier || c.FirstSync:
		return HoldAsLeftover
	}
	return Keep
}

// RemoteCopy is a remote's file at a path that a deletion record names.
type RemoteCopy struct {
	// KeptHere: the folder has the file, and keeps it.
	KeptHere bool
	// Synced: this remote has agreed on the path. NeverLeft: it still has that revision.
	Synced, NeverLeft bool
	// Joining: this is the folder's first run with the remote.
	Joining, OwnPlan bool
	// Publisher: this replica brings the record to that remote.
	Publisher bool
}

// MayRemove says whether this replica removes the file, given that its content is the deleted one.
// A file that somebody else's plan removed, and that is back, is held and not removed again.
func (c RemoteCopy) MayRemove() bool {
	stranger := c.Joining && !c.OwnPlan && !c.Synced
	return !c.KeptHere && !stranger && (c.Publisher || c.NeverLeft)
}

// Gone is a synced path that a side has lost, and that no record has taken. The zero Gone calls for nothing.
type Gone struct {
	// InFolder, OnRemote and Elsewhere say who still has the file; the last is another remote.
	InFolder, OnRemote, Elsewhere bool
	// Edited: the copy that is left has text that is nowhere else.
	Edited bool
	// Moved: the page is at a new path. Recorded: a record that this replica publishes says so, but of other content.
	Moved, Recorded bool
	// Pulls and Pushes: the run may change the folder, and the remote.
	Pulls, Pushes bool
	// Follow and Accept are the settings moves=follow and deletions=accept.
	Follow, Accept bool
	// NoWriteBack: what was done on the remote gets no record there.
	NoWriteBack bool
}

// Observed is which record a run writes for a Gone.
type Observed int

// The verdicts on a Gone.
const (
	NoRecord       Observed = iota // it is held, or it syncs
	FollowMove                     // a record for every remote
	AcceptMove                     // a record for the other remotes
	AcceptDeletion                 // the same, if there are not too many
)

// Verdict never takes a file that was only removed from the folder.
func (g Gone) Verdict() Observed {
	switch {
	case g.Edited || g.InFolder && g.OnRemote:
		return NoRecord
	case g.OnRemote:
		if g.Moved && g.Pushes && (g.Follow || g.Recorded) {
			return FollowMove
		}
		return NoRecord
	case !g.Pulls || !g.InFolder && (!g.Elsewhere || !g.Accept):
		return NoRecord
	case g.Moved && g.Follow && !g.NoWriteBack:
		return FollowMove
	case g.Moved && (g.Follow || g.Accept):
		return AcceptMove
	case g.Accept:
		return AcceptDeletion
	}
	return NoRecord
}

// TooManyGone returns 0 if count deletions may be accepted, and otherwise the number to remember. Those
// that were too many once stay held while a person works through them, unless the limit is raised.
func TooManyGone(count, before, limit int) int {
	if most := max(count, before); count > 0 && most > limit {
		return most
	}
	return 0
}
