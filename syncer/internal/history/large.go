package history

import (
	"github.com/wikisync/wikisync/internal/base/stream"
	"github.com/wikisync/wikisync/ledger"
)

// largeVersion returns a saved version that is streamed, or the zero Found.
func (b *Book) largeVersion(id string) (Found, error) {
	version, err := b.ledger.Stream(id)
	if version.Large == nil {
		return Found{}, err
	}
	return b.spooled(version)
}

// largeText returns a State that the folder or a saved version has as a stream, or the zero Found. Load meets any fault again.
func (b *Book) largeText(path string, state State) (found Found) {
	if state.Hash.IsZero() || !stream.Allows(path, state.Mode) {
		return found
	}
	version := ledger.Version{Path: path, Mode: state.Mode}
	if file := b.tree.Look(path); file.Hash == state.Hash {
		version.Large = b.tree.Large(file)
	} else {
		saved, _ := b.journal.VersionsOf(path)
		for _, candidate := range saved[path] {
			if candidate.Hash == state.Hash && version.Large == nil {
				opened, _ := b.ledger.Stream(candidate.ID)
				version.Large = opened.Large
			}
		}
	}
	if version.Large != nil {
		found, _ = b.spooled(version)
	}
	return found
}

// spooled copies a version, so that it can be read at leisure when the run has let go of the bundle.
func (b *Book) spooled(version ledger.Version) (Found, error) {
	spool := b.tree.NewSpool(version.Path)
	if _, err := version.Large.WriteTo(spool); err != nil {
		spool.Close()
		return Found{}, err
	}
	found := Found{Path: version.Path, Mode: version.Mode, Spool: spool}
	found.Content, found.Large = spool.Content()
	return found, nil
}
