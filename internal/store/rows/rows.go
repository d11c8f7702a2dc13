// Package rows defines what the ledger's tables hold. They are a stored format:
// a change needs a new ledger version and a migration.
package rows

import (
	"time"

	"github.com/wikisync/wikisync/backends"
	"github.com/wikisync/wikisync/internal/base/digest"
	"github.com/wikisync/wikisync/internal/format/okf"
	"github.com/wikisync/wikisync/internal/store/disk"
)

// Entry is a remote file together with what its content is.
type Entry struct {
	File backends.File `json:"file"`
	// Hash is zero until the content has been read.
	Hash    digest.Hash `json:"hash"`
	Concept bool        `json:"concept,omitempty"`
}

// Open is the remote's side of a path that is not settled.
type Open struct {
	// Entry is nil if the remote does not have the path.
	Entry *Entry
	// Conflict: the last look found that the two sides do not merge.
	Conflict bool
	// MovedTo is the new path of a held file's page, after a "/" if that is only a guess.
	MovedTo string
	// Approved is emptied content that a person chose to publish.
	Approved digest.Hash
	// Saved is remote content that has been saved ahead of a push over it.
	Saved digest.Hash
	// Late holds unanswered uploads that had not landed at the next look, and
	// still may. LateSince is the remote's cursor before the first of them.
	Late      []digest.Hash
	LateSince string
}

// Head is how far the ledger has followed a remote.
type Head struct {
	Cursor string `json:"cursor"`
	// Joined: one run has gone through to its end.
	Joined bool `json:"joined"`
	// LostLedger: the remote was bound before this ledger began, so the folder only seems to join it.
	LostLedger bool `json:"lost_ledger,omitempty"`
	// Rewritten: the last look found the remote's history rewritten.
	Rewritten bool `json:"rewritten,omitempty"`
	// GaveHistory: the remote has told of earlier versions, so an upload is not closed without them.
	GaveHistory bool `json:"gave_history,omitempty"`
	// TooManyGone is how many files had gone when that was more than may be accepted. It stands until none is left.
	TooManyGone int `json:"too_many_gone,omitempty"`
	// ReviewBranch is the one that has the proposals, and ReviewLink the server's address for their request.
	ReviewBranch string `json:"review_branch,omitempty"`
	ReviewLink   string `json:"review_link,omitempty"`
	// Reviewed is the cursor at which the proposals were last judged. Pushes counts those to review branches.
	Reviewed string `json:"reviewed,omitempty"`
	Pushes   int    `json:"pushes,omitempty"`
	// Filter is a digest of the include and exclude patterns with which the whole folder was last gone through.
	Filter string `json:"filter,omitempty"`
	// Crossing is the latest change that came here from another remote, and not through this folder.
	Crossing Crossing `json:"crossing,omitzero"`
}

// Crossing is a sign of a second bridge.
type Crossing struct {
	At   time.Time `json:"at"`
	From string    `json:"from"`
	Path string    `json:"path"`
}

// Scanned is what a file held while it had this stamp.
type Scanned struct {
	Stamp   disk.Stamp
	Hash    digest.Hash
	Concept bool
}

// Swap is a local write. It is stored before the write is made, so that the
// next run can tell from the slot whether it happened.
type Swap struct {
	Path string
	// Old and New are zero where there is no file.
	Old, New digest.Hash
	// Done: the write happened, and the slot holds the displaced file.
	Done bool
	// Agree, if set, becomes the path's agreed entry with Remote once the write has happened.
	Remote string
	Agree  *Entry
}

// Push is an upload. It is stored before the upload starts and dropped once the
// remote's history has shown what it replaced.
type Push struct {
	// New is what was sent. Its Rev is empty until the upload is known to have landed.
	New Entry
	// Old is the remote file that it was meant to replace.
	Old *backends.File
	// Since is the remote's cursor before the upload.
	Since string
	// PutBack: the upload returns a rescued edit to the remote.
	PutBack bool
}

// Refusal is what a remote said of a change.
type Refusal struct {
	// Hash is what the folder held at the path; zero if nothing.
	Hash    digest.Hash `json:"hash"`
	Message string      `json:"message"`
	Hint    string      `json:"hint"`
	// Alone: that content was refused when it was sent by itself.
	Alone bool `json:"alone,omitempty"`
	// Kind is empty for a rejection. Only a remote that keeps documents gives the others, and Rev is that of its file then.
	Kind backends.ProblemKind `json:"kind,omitempty"`
	Rev  string               `json:"rev,omitempty"`
	// Allowed: a person wants that content published, whatever it destroys.
	Allowed bool `json:"allowed,omitempty"`
}

// Told is a message to an editor. It is stored before it is sent.
type Told struct {
	// Key keeps the remote from delivering it twice. At is when it was first tried.
	Key   string    `json:"key"`
	At    time.Time `json:"at"`
	Tries int       `json:"tries"`
	Sent  bool      `json:"sent,omitempty"`
}

// Rescue is an edit that lost a race, waiting to be merged into the folder.
type Rescue struct {
	// Base is nil if what the edit started from is not known.
	Base []byte `json:"base"`
	Edit []byte `json:"edit"`
	// Local: the edit was made in this folder, to a file that a run had just replaced.
	Local bool `json:"local,omitempty"`
	// From is set if the edit lost no race, but was made at the path from which its page has moved.
	From string `json:"from,omitempty"`
	// Remote, Before and Upload allow a remote edit to be put back: they are the
	// agreed entry before the upload that replaced it, and that upload's content.
	Remote string      `json:"remote,omitempty"`
	Before *Entry      `json:"before,omitempty"`
	Upload digest.Hash `json:"upload,omitzero"`
}

// Repair remembers what a changed path's index entry was derived from.
type Repair struct {
	// Before is nil if the path was not a concept.
	Before *okf.Summary `json:"before,omitempty"`
}

// Record is how far this replica has got with a deletion record.
type Record struct {
	// Hash is that of the file as it was read; zero if it has not been yet.
	Hash digest.Hash `json:"hash"`
	// Own: the plan was applied on this replica.
	Own bool `json:"own,omitempty"`
	// Pending: it is still to be carried out on the folder.
	Pending bool `json:"pending,omitempty"`
	// Unfinished: it is that of a move begun here, whose files or links are yet to be written.
	Unfinished bool `json:"unfinished,omitempty"`
	// From names the remote from which its deletions were accepted, and to which it is never sent.
	From string `json:"from,omitempty"`
	// DoneOn names the remotes on which another node of the fleet had made those deletions, and to which it is not sent either.
	DoneOn []string `json:"done_on,omitempty"`
	// Author and Reason are those of the plan, on the replica that applied it.
	Author string `json:"author,omitempty"`
	Reason string `json:"reason,omitempty"`
}

// Grave is what the deletion records say about one path.
type Grave struct {
	// Hashes lists, by record id, the content that the record deletes,
	// and then other forms of it: earlier versions and other line ends.
	Hashes map[string][]digest.Hash `json:"hashes,omitempty"`
	// Revoked lists the records that no longer hold for this path.
	Revoked []string `json:"revoked,omitempty"`
	// Vacated lists the records for which the file is known to have left the folder, so that one found there is another.
	Vacated []string `json:"vacated,omitempty"`
	// Leftover is a copy that the folder had before it knew of the deletion.
	Leftover digest.Hash `json:"leftover,omitzero"`
}
