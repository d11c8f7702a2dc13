package rows

import (
	"github.com/wikisync/wikisync/backends"
	"github.com/wikisync/wikisync/internal/base/digest"
)

// Text is a file's content. The zero Text is no file.
type Text struct {
	Hash    digest.Hash   `json:"hash,omitzero"`
	Mode    backends.Mode `json:"mode,omitempty"`
	Concept bool          `json:"concept,omitempty"`
	// Content is nil if it is binary or too large to keep.
	Content []byte `json:"content,omitzero"`
}

// ProposalState says how far a Proposal has got.
type ProposalState int

// The states.
const (
	NotProposed ProposalState = iota
	Proposed
	Rejected
	Canceled // a record that the main branch has no need of
)

// Proposal is the folder's change to one path, on its way through a review branch.
type Proposal struct {
	State ProposalState `json:"state"`
	// Text is what the folder made of Base. The branch may have the changes of others besides.
	Base Text `json:"base,omitzero"`
	Text Text `json:"text,omitzero"`
	// Earlier holds the texts that were proposed before this one.
	Earlier []digest.Hash `json:"earlier,omitempty"`
	// Seen is what the branch last offered, with the edits of reviewers.
	Seen digest.Hash `json:"seen,omitzero"`
	// Push is the number of the push that sent it, and Commit has it.
	Push   int    `json:"push,omitempty"`
	Commit string `json:"commit,omitempty"`
	// Again: it was rejected, and a person wants it offered once more.
	Again bool `json:"again,omitempty"`
	// Along: it is an index or a log that was rejected with its pages.
	Along   bool     `json:"along,omitempty"`
	Sending *Sending `json:"sending,omitempty"`
	Clash   *Clash   `json:"clash,omitempty"`
}

// Sending is a further change. It is stored before the push, and stays until that is known to have landed or not.
type Sending struct {
	Base Text `json:"base,omitzero"`
	Text Text `json:"text,omitzero"`
	// After is the Version of the branch's last revision before the push, if it had one.
	After string `json:"after,omitempty"`
	// As is what the branch was to get.
	As   digest.Hash `json:"as,omitzero"`
	Push int         `json:"push"`
}

// Clash is a local change that does not merge with what the review branch has.
type Clash struct {
	Local  digest.Hash `json:"local,omitzero"`
	Theirs Text        `json:"theirs,omitzero"`
	// Settled: a person has chosen the folder's text in place of Theirs.
	Settled bool `json:"settled,omitempty"`
}
