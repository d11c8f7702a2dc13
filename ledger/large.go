package ledger

import "github.com/wikisync/wikisync/internal/store/archive"

// Stream returns the version with that id and its Large, which works while the
// ledger is open. It returns the zero Version if there is none, or if it is one for Load.
func (l *Ledger) Stream(id string) (Version, error) {
	var parsed archive.ID
	if known := parsed.UnmarshalText([]byte(id)) == nil; !known {
		return Version{}, nil
	}
	entry, large, err := l.archives.Stream(parsed)
	if large == nil {
		return Version{}, err
	}
	version := versionOf(entry)
	version.Large = large
	return version, nil
}
