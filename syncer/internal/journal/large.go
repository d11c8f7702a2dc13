package journal

import (
	"github.com/wikisync/wikisync/internal/base/stream"
	"github.com/wikisync/wikisync/ledger"
)

// SaveLarge is Save for a version that is streamed. It saves at once, so that
// content which has changed meanwhile is the fault of one path and not of the commit.
func (j *Journal) SaveLarge(version ledger.Version) error {
	if j.err == nil { // earlier versions of the path must stay the older ones
		j.err, j.unsaved = j.ledger.Save(j.unsaved), nil
	}
	if j.err != nil {
		return j.err
	}
	err := j.ledger.Save([]ledger.Version{version})
	if !IsOnePaths(err) {
		j.err = err
	}
	return err
}

// StreamInChunks is InChunks for a caller that takes a version's Large in place of its Content.
func (j *Journal) StreamInChunks(versions []ledger.Version, use func([]ledger.Version) error) error {
	from := 0
	for i, version := range versions {
		if version.Size <= stream.Threshold {
			continue
		}
		opened, err := j.ledger.Stream(version.ID)
		if err == nil && opened.Large != nil {
			if err = j.InChunks(versions[from:i], use); err == nil {
				from, err = i+1, use([]ledger.Version{opened})
			}
		}
		if err != nil {
			return err
		}
	}
	return j.InChunks(versions[from:], use)
}
