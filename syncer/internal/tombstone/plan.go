package tombstone

import (
	"bytes"
	"slices"
	"time"

	"github.com/wikisync/wikisync/internal/base/digest"
	"github.com/wikisync/wikisync/internal/base/fault"
	"github.com/wikisync/wikisync/internal/format/deletion"
	"github.com/wikisync/wikisync/internal/format/okf"
	"github.com/wikisync/wikisync/ledger"
	"github.com/wikisync/wikisync/syncer/internal/journal"
	"github.com/wikisync/wikisync/syncer/internal/remote"
)

// maxEarlierVersions bounds how many forms of one file a record lists.
const maxEarlierVersions = 16

// RecordOf returns the record for a plan. It lists the other forms that each file has had,
// so that outdated copies go too, and those of the indexes that stay as they now are.
func RecordOf(plan deletion.Plan, actor string, indexPaths []string, j *journal.Journal, remotes *remote.Set) (deletion.Record, error) {
	saved, err := j.VersionsOf(plan.Paths()...)
	deletes := make([]deletion.File, len(plan.Entries))
	for i, entry := range plan.Entries {
		also := basesOf(entry.Path, remotes)
		for _, version := range saved[entry.Path] {
			if len(also) < maxEarlierVersions && !slices.Contains(also, version.Hash) {
				also = append(also, version.Hash)
			}
		}
		if content, ok := nearby(entry, remotes); ok && !okf.IsBinary(content) {
			also = append(also, digest.Of(withOtherLineEnds(content)))
		}
		deletes[i] = deletion.File{Path: entry.Path, Hash: entry.Hash, Also: slices.DeleteFunc(also, func(hash digest.Hash) bool { return hash == entry.Hash })}
	}
	var indexes []deletion.File
	for _, path := range indexPaths {
		if _, deleted := saved[path]; !deleted && remotes.Tree.Look(path).Present {
			indexes = append(indexes, deletion.File{Path: path, Hash: remotes.Tree.Look(path).Hash})
		}
	}
	return deletion.NewRecord(plan.ID, actor, time.Now(), deletes, indexes), err
}

// nearby returns the content of a plan's file, if that takes no call. A folder that is not bound has no remote.
func nearby(entry deletion.Entry, remotes *remote.Set) ([]byte, bool) {
	if len(remotes.All) == 0 {
		return nil, false
	}
	return remotes.All[0].Nearby(entry.Path, entry.Hash)
}

// withOtherLineEnds returns text as a Git clone with the other autocrlf setting holds it.
func withOtherLineEnds(text []byte) []byte {
	if bytes.Contains(text, []byte("\r\n")) {
		return bytes.ReplaceAll(text, []byte("\r\n"), []byte("\n"))
	}
	return bytes.ReplaceAll(text, []byte("\n"), []byte("\r\n"))
}

// Reversal sorts the files that a record still deletes: those to bring back from a saved
// version, those that the folder or a remote still has, and those that are nowhere.
func (b *Book) Reversal(record deletion.Record, j *journal.Journal, remotes *remote.Set) (found []ledger.Version, kept, lost []string, err error) {
	saved, err := j.VersionsOf(deletion.Paths(record.Deletes)...)
	for _, file := range record.Deletes {
		i := slices.IndexFunc(saved[file.Path], func(version ledger.Version) bool { return version.Hash == file.Hash })
		switch present := b.tree.Look(file.Path).Present; {
		case b.Active(file.Path)[record.ID] == nil:
			// Whoever revoked it may have meant another page, and not have brought this one back.
			lacks := func(on *remote.State) bool { return on.HasBase(file.Path) && on.Current(file.Path) == nil }
			if b.tree.Look(file.Path).Hash == file.Hash && len(b.Active(file.Path)) == 0 && remotes.Any(lacks) {
				kept = append(kept, file.Path)
			}
		case remotes.Any(func(on *remote.State) bool { return on.Unknown(file.Path) }):
			// The folder's copy would count as still being there, and nobody would publish it again.
			return nil, nil, nil, fault.New(fault.Refused, "a remote does not show whether it has %s", file.Path).
				WithHint("run wikisync sync and settle what it reports, then undo again")
		case !present && i >= 0:
			found = append(found, saved[file.Path][i])
		case present || remotes.SyncedAs(file.Path, file.Hash):
			kept = append(kept, file.Path)
		default:
			lost = append(lost, file.Path)
		}
	}
	return found, kept, lost, err
}
