// Package restore brings files back to the folder: held ones from a remote, and deleted ones from saved versions.
package restore

import (
	"context"
	"slices"

	"github.com/wikisync/wikisync/internal/base/bundlepath"
	"github.com/wikisync/wikisync/internal/base/deed"
	"github.com/wikisync/wikisync/internal/base/digest"
	"github.com/wikisync/wikisync/internal/base/fault"
	"github.com/wikisync/wikisync/internal/base/seen"
	"github.com/wikisync/wikisync/ledger"
	"github.com/wikisync/wikisync/syncer/internal/decide"
	"github.com/wikisync/wikisync/syncer/internal/history"
	"github.com/wikisync/wikisync/syncer/internal/index"
	"github.com/wikisync/wikisync/syncer/internal/install"
	"github.com/wikisync/wikisync/syncer/internal/journal"
	"github.com/wikisync/wikisync/syncer/internal/local"
	"github.com/wikisync/wikisync/syncer/internal/remote"
	"github.com/wikisync/wikisync/syncer/internal/tombstone"
	"github.com/wikisync/wikisync/syncer/internal/wording"
)

// Stage restores during one run.
type Stage struct {
	install    *install.Installer
	indexer    *index.Indexer
	tree       *local.Tree
	journal    *journal.Journal
	remotes    *remote.Set
	tombstones *tombstone.Book
}

// New works on the folder that in writes to.
func New(in *install.Installer, indexer *index.Indexer) *Stage {
	return &Stage{install: in, indexer: indexer, tree: in.Tree, journal: in.Journal, remotes: in.Remotes, tombstones: in.Tombstones}
}

// Within ends the holds at and beneath roots. A root that has none gets the newest saved versions of its files that have gone.
func (s *Stage) Within(roots []string, surveyed []remote.Surveyed) error {
	surveyed = unfilteredFirst(surveyed)
	mended := map[string]bool{"": true}
	for _, on := range surveyed {
		for _, path := range lacking(on, roots) {
			for ; !mended[path]; path = bundlepath.Dir(path) {
				mended[path] = true
			}
		}
	}
	versions, err := s.tree.LastVersionsOfGone(slices.DeleteFunc(slices.Clone(roots), func(root string) bool { return mended[root] }))
	if err != nil {
		return err
	}
	for _, on := range surveyed {
		if err := s.endHolds(on, lacking(on, roots)); err != nil {
			return err
		}
	}
	indexes, err := s.indexer.Relist(pathsOf(versions), nil)
	if err == nil {
		err = s.journal.StreamInChunks(versions, func(chunk []ledger.Version) error { return s.bringBack(chunk, nil) })
	}
	if err != nil {
		return err
	}
	return s.install.All(indexes...)
}

// Version brings back an earlier text of path.
func (s *Stage) Version(ctx context.Context, path string, found history.Found) error {
	if found.Content == nil && found.Large == nil {
		return fault.New(fault.NotFound, "%s did not exist before that edit", path).WithHint("a file is deleted only through a plan")
	}
	var now digest.Hash
	if entry := s.tree.Look(path); entry.Present {
		now = entry.Hash
	}
	if err := seen.CheckContent(ctx, path, now); err != nil {
		return err
	}
	return s.bringBack([]ledger.Version{{Path: path, Mode: found.Mode, Content: found.Content, Large: found.Large}}, nil)
}

// unfilteredFirst lets a listing come back from a remote that has all of it, if there is one.
func unfilteredFirst(surveyed []remote.Surveyed) []remote.Surveyed {
	var whole, filtered []remote.Surveyed
	for _, on := range surveyed {
		if on.Filtered() {
			filtered = append(filtered, on)
		} else {
			whole = append(whole, on)
		}
	}
	return append(whole, filtered...)
}

func lacking(on remote.Surveyed, roots []string) []string {
	paths := on.Lacking(on.Outcome, roots)
	slices.Sort(paths)
	return slices.Compact(paths)
}

func (s *Stage) endHolds(on remote.Surveyed, paths []string) error {
	var versions []ledger.Version
	var kept []string
	size := 0
	for _, path := range paths {
		v := on.View(path)
		keepsLocal := v.Remote == nil || v.Local.Present && on.Outcome.Held[path].Reason.IsMissing()
		braked := on.Outcome.Held[path].Brake
		switch {
		case braked.There: // the text is in the folder, or else only in the base
			if content, _ := on.StoredBase(path); braked.Here && s.install.Changes[""][path] == "" {
				versions, size = append(versions, ledger.Version{Path: path, Mode: v.Local.Mode, Content: content}), size+len(content)
			} else {
				s.remotes.Approve(path, v.Local.Hash)
				kept = append(kept, path)
			}
			if _, err := on.RemoteContent(v); err != nil {
				return wording.AsFault(path, err)
			}
			on.Overrule(v)
		case keepsLocal:
			if content, err := s.textIfEmptied(on.State, path); err != nil {
				return wording.AsFault(path, err)
			} else if content != nil {
				versions, size = append(versions, ledger.Version{Path: path, Mode: v.Base.File.Mode, Content: content}), size+len(content)
			}
			// With no base the folder's copy is new, and the next run publishes it.
			on.DropBase(path, "gone from "+on.Name)
			s.remotes.Approve(path, v.Local.Hash)
			kept = append(kept, path)
		case s.install.Changes[""][path] == "": // or else it is mended for another remote
			if v.Remote.Hash.IsZero() {
				v.Remote = v.Base // the newer one is out of reach, and the next run pulls it
			}
			content, large, err := on.OpenRemote(v)
			if err != nil {
				return wording.AsFault(path, err)
			}
			versions, size = append(versions, ledger.Version{Path: path, Mode: v.Remote.File.Mode, Content: content, Large: large}), size+len(content)
		}
		if size >= journal.ChunkBytes {
			if err := s.bringBack(versions, nil); err != nil {
				return err
			}
			versions, size = nil, 0
		}
	}
	if err := s.bringBack(versions, kept); err != nil {
		return err
	}
	gutted := slices.DeleteFunc(paths, func(path string) bool { return !on.Outcome.Held[path].Brake.Here || on.Outcome.Held[path].Brake.There })
	return s.install.All(s.indexer.TakeEntries(on.State, gutted)...)
}

// textIfEmptied returns the base of a file whose only copy has lost its content, and is not what is wanted back.
func (s *Stage) textIfEmptied(on *remote.State, path string) (base []byte, err error) {
	base, stored := on.StoredBase(path)
	if !stored || s.install.Changes[""][path] != "" {
		return nil, nil
	}
	var now []byte
	if entry := s.tree.Look(path); entry.Present {
		now, err = s.tree.Read(entry)
	}
	if err != nil || !s.remotes.IsLoss(path, now) {
		return nil, err
	}
	return base, nil
}

// bringBack writes versions to the folder, and revokes any deletion of them or of the kept paths.
func (s *Stage) bringBack(versions []ledger.Version, kept []string) error {
	paths := append(pathsOf(versions), kept...)
	for _, on := range s.remotes.All {
		for _, path := range paths {
			s.indexer.Owe(on, path)
		}
	}
	if err := s.writeVersions(versions); err != nil {
		return err
	}
	for _, path := range kept {
		s.install.Changes.Add("", path, decide.Restored)
	}
	return s.install.Revoke(paths)
}

func (s *Stage) writeVersions(versions []ledger.Version) error {
	writes := make([]*local.Write, len(versions))
	for i, version := range versions {
		entry := s.tree.Look(version.Path)
		if err := install.CheckWritable(entry); err != nil {
			return err
		}
		writes[i] = local.Replace(entry, version.Content, "replaced by a "+deed.Restore)
		writes[i].Mode, writes[i].Action, writes[i].Large = version.Mode, decide.Restored, version.Large
	}
	err := s.install.All(writes...)
	for _, w := range writes {
		if s.install.Changes[""][w.Old.Path] != "" {
			s.remotes.Approve(w.Old.Path, s.tree.Look(w.Old.Path).Hash)
		}
	}
	return err
}

func pathsOf(versions []ledger.Version) (paths []string) {
	for _, version := range versions {
		paths = append(paths, version.Path)
	}
	return paths
}
