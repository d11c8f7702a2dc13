// Package deed names what wikisync did to a file. The ledger stores that as the message
// of an edit, so the messages here are a format: writers use them, and Read reads them back.
package deed

import "strings"

// Deed sorts the edits that were made in the folder. It is empty for one that came through a remote.
type Deed string

// The deeds.
const (
	// Saved and Committed were made by another program. The second has the subject of a clone's commit.
	Saved     Deed = "saved"
	Committed Deed = "committed"

	Restored Deed = "restored"
	Settled  Deed = "settled"
	// Kept settled a dispute by letting the folder's file stand.
	Kept       Deed = "kept"
	Created    Deed = "created"
	Updated    Deed = "updated"
	Deprecated Deed = "deprecated"
	Ingested   Deed = "ingested"
	Deleted    Deed = "deleted"
	Moved      Deed = "moved"
	Relinked   Deed = "relinked"
	RolledBack Deed = "rolledBack"
	Undone     Deed = "undone"
	Merged     Deed = "merged"
	// Tended is any other write of wikisync's, such as the repair of an index.
	Tended Deed = "tended"
)

// The stored messages. One that ends in a space is followed by a plan's id, or for MergeFrom by a remote's name.
const (
	Restore     = "restore"
	KeptLocal   = "resolution: kept the local version"
	Create      = "create"
	Update      = "update"
	Edit        = "edit"
	AddTo       = "add to"
	Deprecate   = "deprecate"
	Ingest      = "ingest"
	DeletedBy   = "deleted by plan "
	MovedBy     = "moved here by plan "
	RelinkedBy  = "relinked by plan "
	Rollback    = "rollback plan "
	UndoOf      = "the undo of plan "
	MergeFrom   = "merge from "
	MergeRescue = "merge with an overwritten edit"
)

var (
	whole = map[string]Deed{
		Restore: Restored, Create: Created, Update: Updated, Edit: Updated, AddTo: Updated, Deprecate: Deprecated, Ingest: Ingested, MergeRescue: Merged,
	}
	beforePlan  = map[string]Deed{DeletedBy: Deleted, MovedBy: Moved, RelinkedBy: Relinked, Rollback: RolledBack}
	beforeOther = map[string]Deed{UndoOf: Undone, MergeFrom: Merged}
)

// Read returns the deed of a write that settled nothing, and the plan that made it, if one did.
func Read(message string) (did Deed, plan string) {
	last := strings.LastIndexByte(message, ' ') + 1
	switch start := message[:last]; {
	case whole[message] != "":
		return whole[message], ""
	case beforePlan[start] != "":
		return beforePlan[start], message[last:]
	case beforeOther[start] != "":
		return beforeOther[start], ""
	}
	return Tended, ""
}
