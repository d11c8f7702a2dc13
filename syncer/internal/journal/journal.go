// Package journal keeps the order in which a run's work becomes durable: saved
// versions first, then the folder's files, and last the ledger that speaks of them.
package journal

import (
	"github.com/wikisync/wikisync/internal/base/digest"
	"github.com/wikisync/wikisync/internal/store/folder"
	"github.com/wikisync/wikisync/ledger"
)

// A run commits after this much work, which bounds its memory and what a crash makes it redo.
const (
	ChunkFiles = 1000
	ChunkBytes = 6 << 20
	// commitBytes is smaller, since a commit holds its content several times over. A chunk of
	// ordinary pages stays within it, so that one commit records that chunk and stages the next.
	commitBytes = 3 << 20
	// commitRowBytes bounds the ledger's rows of every kind.
	commitRowBytes = 4 << 20
)

// Journal is the uncommitted work of one run.
type Journal struct {
	ledger  *ledger.Ledger
	folder  *folder.Folder
	unsaved []ledger.Version
	size    int
	err     error
}

// New starts with nothing to commit.
func New(book *ledger.Ledger, files *folder.Folder) *Journal {
	return &Journal{ledger: book, folder: files}
}

// Save keeps content as a saved version, by the next commit at the latest.
func (j *Journal) Save(version ledger.Version) {
	j.unsaved = append(j.unsaved, version)
	j.Grow(len(version.Content))
}

// Grow notes that so many more bytes wait for a commit.
func (j *Journal) Grow(bytes int) { j.size += bytes }

// Commit makes the work so far durable. After one failure, nothing is written any more.
func (j *Journal) Commit() error {
	if j.err == nil {
		j.err = j.ledger.Save(j.unsaved)
	}
	if j.err == nil {
		j.err = j.folder.Flush()
	}
	if j.err == nil {
		j.err = j.ledger.Commit()
	}
	j.unsaved, j.size = nil, 0
	return j.err
}

// CommitIfDue commits once enough is waiting.
func (j *Journal) CommitIfDue() error {
	if j.size < commitBytes && j.ledger.Uncommitted() < commitRowBytes {
		return nil
	}
	return j.Commit()
}

// Err is the error of the commit that failed, if one has.
func (j *Journal) Err() error { return j.err }

// VersionsOf returns the saved versions of each path that can be loaded, newest first.
func (j *Journal) VersionsOf(paths ...string) (map[string][]ledger.Version, error) {
	return j.ledger.VersionsOf(paths...)
}

// SavedContent returns the saved version of path that has hash, or nil.
func (j *Journal) SavedContent(path string, hash digest.Hash) ([]byte, error) {
	saved, err := j.VersionsOf(path)
	for _, version := range saved[path] {
		if version.Hash == hash {
			loaded, err := j.ledger.Load(version.ID)
			return loaded[version.ID].Content, err
		}
	}
	return nil, err
}

// InChunks loads the content of versions, and hands them to use a chunk at a time.
func (j *Journal) InChunks(versions []ledger.Version, use func([]ledger.Version) error) error {
	for len(versions) > 0 {
		var ids []string
		for size := int64(0); len(versions) > 0 && len(ids) < ChunkFiles && size < ChunkBytes; versions = versions[1:] {
			ids, size = append(ids, versions[0].ID), size+versions[0].Size
		}
		loaded, err := j.ledger.Load(ids...)
		if err != nil {
			return err
		}
		var chunk []ledger.Version
		for _, id := range ids {
			chunk = append(chunk, loaded[id])
		}
		if err := use(chunk); err != nil {
			return err
		}
	}
	return nil
}
