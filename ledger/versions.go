package ledger

import (
	"slices"
	"time"

	"github.com/wikisync/wikisync/backends"
	"github.com/wikisync/wikisync/internal/base/digest"
	"github.com/wikisync/wikisync/internal/base/stream"
	"github.com/wikisync/wikisync/internal/store/archive"
)

// Version is content that was saved before it was replaced or removed.
type Version struct {
	ID     string        `json:"id"`
	Path   string        `json:"path"`
	Time   time.Time     `json:"time"`
	Reason string        `json:"reason"`
	Hash   digest.Hash   `json:"hash"`
	Size   int64         `json:"size"`
	Mode   backends.Mode `json:"-"`
	// Content is set for Save and by Load.
	Content []byte `json:"-"`
	// Large, if set, stands for Content.
	Large *stream.Content `json:"-"`
}

func versionOf(entry archive.Entry) Version {
	return Version{
		ID: entry.ID.String(), Path: entry.Path, Time: entry.ID.Batch.Time(),
		Reason: entry.Reason, Hash: entry.Hash, Size: entry.Size, Mode: entry.Mode,
	}
}

// Save durably stores the Path, Reason, Mode and Content of each version.
func (l *Ledger) Save(versions []Version) error {
	files := make([]archive.File, len(versions))
	for i, version := range versions {
		files[i] = archive.File{Path: version.Path, Reason: version.Reason, Mode: version.Mode, Content: version.Content, Large: version.Large}
	}
	return l.archives.Save(files, time.Now())
}

// Versions lists, newest first, the saved versions whose path is wanted.
func (l *Ledger) Versions(wanted func(path string) bool) ([]Version, error) {
	entries, err := l.archives.Find(wanted)
	versions := make([]Version, len(entries))
	for i, entry := range entries {
		versions[i] = versionOf(entry)
	}
	return versions, err
}

// VersionsOf returns the saved versions of each path, newest first, without those that are known to be damaged.
func (l *Ledger) VersionsOf(paths ...string) (map[string][]Version, error) {
	entries, err := l.archives.FindPaths(paths)
	versions := map[string][]Version{}
	for _, entry := range entries {
		if !entry.Damaged {
			versions[entry.Path] = append(versions[entry.Path], versionOf(entry))
		}
	}
	return versions, err
}

// Damaged lists the archives that Versions and Load have been unable to read, in whole or in part.
func (l *Ledger) Damaged() []string { return l.archives.Damaged() }

// Load returns the versions with those ids, content included, by id. An id that names none is left out.
func (l *Ledger) Load(ids ...string) (map[string]Version, error) {
	loaded := map[string]Version{}
	for _, text := range slices.Sorted(slices.Values(ids)) { // so each archive is opened once
		var id archive.ID
		if id.UnmarshalText([]byte(text)) != nil {
			continue
		}
		entry, content, err := l.archives.Load(id)
		if err != nil {
			return nil, err
		}
		if entry != nil {
			version := versionOf(*entry)
			version.Content = content
			loaded[text] = version
		}
	}
	return loaded, nil
}
