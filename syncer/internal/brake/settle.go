package brake

import (
	"cmp"
	"slices"

	"github.com/wikisync/wikisync/internal/base/digest"
	"github.com/wikisync/wikisync/internal/store/rows"
	"github.com/wikisync/wikisync/syncer/internal/decide"
	"github.com/wikisync/wikisync/syncer/internal/index"
	"github.com/wikisync/wikisync/syncer/internal/install"
	"github.com/wikisync/wikisync/syncer/internal/journal"
	"github.com/wikisync/wikisync/syncer/internal/local"
	"github.com/wikisync/wikisync/syncer/internal/remote"
	"github.com/wikisync/wikisync/syncer/internal/wording"
)

// Choice is a person's word on files that are held as emptied.
type Choice struct {
	*Brake
	Install *install.Installer
	Indexer *index.Indexer
	// Remote: the remote's side stands, and not the folder's.
	Remote bool
}

// TakeAll settles every such file. One that cannot be settled stays held, and its fault is returned after the others are done.
func (c Choice) TakeAll(surveyed []remote.Surveyed) (fault error) {
	taken, confirms := map[string]bool{}, false
	for _, on := range surveyed {
		paths := on.Outcome.HeldWithin([]string{""}, func(reason decide.Reason) bool { return reason == decide.Emptied })
		// Of several remotes the first is taken, and the next run compares the others with that.
		paths = slices.DeleteFunc(paths, func(path string) bool { return c.Remote && taken[path] })
		for _, path := range paths {
			taken[path], confirms = true, confirms || c.confirms(on.Outcome.Held[path])
		}
		fault = cmp.Or(fault, c.Take(on, paths))
	}
	// The losses that got out were of a kind with those that are now confirmed.
	for _, path := range c.ledger.Losses.Keys() {
		if row, _ := c.ledger.Losses.Get(path); confirms && !row.Confirmed && len(row.HeldFor) == 0 {
			c.ledger.Losses.Delete(path)
		}
	}
	return fault
}

// confirms reports whether the side that stands is one that has lost its text.
func (c Choice) confirms(held decide.Finding) bool {
	return c.Remote && held.Brake.There || !c.Remote && held.Brake.Here
}

// Take settles some files with one remote, a chunk at a time.
func (c Choice) Take(on remote.Surveyed, paths []string) (fault error) {
	var done []string
	for len(paths) > 0 {
		var views []*remote.View
		writes := map[string]*local.Write{}
		var chunk []*local.Write
		for size := 0; len(paths) > 0 && size < journal.ChunkBytes; paths = paths[1:] {
			v := on.View(paths[0])
			if err := c.check(on, v); err != nil {
				fault = cmp.Or(fault, err)
				continue
			}
			if views, size = append(views, v), size+len(v.Downloaded)+int(v.Local.Stamp.Size); c.Remote {
				w := on.Incoming(v, v.Downloaded, v.Remote.File.Mode, "")
				w.Reason, w.Source = local.ByResolution, nil
				writes[v.Path], chunk = w, append(chunk, w)
			}
		}
		if err := c.Install.Install("", chunk); err != nil {
			return err
		}
		for _, v := range views {
			if w := writes[v.Path]; w != nil && w.Err != nil {
				fault = cmp.Or(fault, wording.AsFault(v.Path, w.Err))
				continue
			}
			c.record(on, v)
			done = append(done, v.Path)
		}
		if err := c.journal.CommitIfDue(); err != nil {
			return err
		}
	}
	if c.Remote {
		fault = cmp.Or(fault, c.Install.All(c.Indexer.TakeEntries(on.State, done)...))
	}
	return fault
}

// check reads the remote's side, and refuses a choice that cannot be carried out.
func (c Choice) check(on remote.Surveyed, v *remote.View) error {
	if !c.Remote && v.Local.Hash == digest.Of(nil) && !on.Can.EmptyFiles {
		return wording.CannotStoreEmpty(on.Name, v.Path)
	}
	_, err := on.RemoteContent(v)
	return wording.AsFault(v.Path, err)
}

// record follows the write, if there was one. v has the sides as they were before it.
func (c Choice) record(on remote.Surveyed, v *remote.View) {
	if !c.Remote && on.Outcome.Held[v.Path].Brake.There {
		c.Install.History.Kept(on.State, v.Path, v.Remote)
	}
	if c.confirms(on.Outcome.Held[v.Path]) {
		was := v.Remote.Hash
		if c.Remote {
			was = v.Base.Hash
		}
		c.ledger.Losses.Put(v.Path, rows.Loss{Was: was, Confirmed: true})
	}
	entry := c.remotes.Tree.Look(v.Path)
	c.Indexer.Owe(on.State, v.Path)
	c.remotes.Tree.MarkForFlush(entry)
	on.Overrule(v)
	c.remotes.Approve(v.Path, entry.Hash)
	c.Install.Changes.Add(on.Name, v.Path, decide.Resolved)
}
