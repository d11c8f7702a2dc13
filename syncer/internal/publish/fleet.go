package publish

import (
	"github.com/wikisync/wikisync/internal/base/digest"
	"github.com/wikisync/wikisync/syncer/internal/remote"
)

// Fleet keeps the node that may take over told of the uploads.
type Fleet interface {
	// Announce commits the ledger, and tells of the open ones.
	Announce() error
	// Overwrote hears of an upload whose audit found an edit to rescue.
	Overwrote(on *remote.State, path string, upload digest.Hash)
}

// commitIntents makes the uploads that are about to be sent known to whoever would have to audit them.
func (p *Publisher) commitIntents() error {
	if p.Fleet != nil {
		return p.Fleet.Announce()
	}
	return p.Journal.Commit()
}
