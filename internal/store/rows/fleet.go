package rows

import (
	"github.com/wikisync/wikisync/backends"
	"github.com/wikisync/wikisync/internal/base/digest"
)

// Member is a folder's part in a fleet.
type Member struct {
	// Term is the latest in which the folder was active.
	Term string `json:"term,omitempty"`
	// Marks are the last two that it gave to what it stored. While the fleet has one of them, no other folder has bridged since.
	Marks [2]string `json:"marks,omitzero"`
	// Standby: the last run that could ask was not active.
	Standby bool `json:"standby,omitempty"`
	// Behind: the folder has changed in runs that left the bridged remotes out.
	Behind bool `json:"behind,omitempty"`
}

// Ancestor is content that the first remote and a bridged one both descend from. A fleet stores it, and the types below.
type Ancestor struct {
	Hash    digest.Hash   `json:"hash"`
	Mode    backends.Mode `json:"mode,omitempty"`
	Concept bool          `json:"concept,omitempty"`
	// Bridged and First say where each remote has that content, if it ever had.
	Bridged Place `json:"bridged,omitzero"`
	First   Place `json:"first,omitzero"`
}

// Place is a backends.File without its path and mode.
type Place struct {
	Rev     string `json:"rev,omitempty"`
	Version string `json:"version,omitempty"`
	Unsure  bool   `json:"unsure,omitempty"`
}

// Unfinished is the work at one path that the next active node would have to finish.
type Unfinished struct {
	Uploads []Upload `json:"uploads,omitempty"`
	// After is the Ancestor that they would replace. Beside any other, their Then is out of date.
	After digest.Hash `json:"after,omitzero"`
	// Owed is the bridged remote's row of that name, for a deletion record.
	Owed *bool `json:"owed,omitempty"`
}

// Upload is a Push, as another node can audit it.
type Upload struct {
	// ToFirst: it went to the first remote, and not to the bridged one.
	ToFirst bool          `json:"to_first,omitempty"`
	Hash    digest.Hash   `json:"hash"`
	Mode    backends.Mode `json:"mode,omitempty"`
	Old     *Place        `json:"old,omitempty"`
	Since   string        `json:"since,omitempty"`
	// Then is the path's Ancestor if the upload landed, or nil if that changes nothing.
	Then *Ancestor `json:"then,omitempty"`
	// Both takes its place if the path's upload to the first remote landed too.
	Both *Ancestor `json:"both,omitempty"`
	// Overwrote: its audit found an edit, which may so far be only in the auditor's folder.
	Overwrote bool `json:"overwrote,omitempty"`
	// Restores: it holds the edits that the path's earlier uploads overwrote.
	Restores bool `json:"restores,omitempty"`
	// Inherited: an earlier active node made it, and this one has yet to audit it. Trace is what the backend left for that.
	Inherited bool   `json:"inherited,omitempty"`
	Trace     []byte `json:"trace,omitempty"`
}
