// Package draft is what one pass has decided so far for one remote. The stages of
// the pass add to it, and the driver then publishes it.
package draft

import (
	"cmp"
	"context"
	"maps"
	"slices"
	"sync/atomic"

	"github.com/wikisync/wikisync/internal/base/bundlepath"
	"github.com/wikisync/wikisync/internal/format/deletion"
	"github.com/wikisync/wikisync/internal/store/folder"
	"github.com/wikisync/wikisync/syncer/internal/brake"
	"github.com/wikisync/wikisync/syncer/internal/decide"
	"github.com/wikisync/wikisync/syncer/internal/filter"
	"github.com/wikisync/wikisync/syncer/internal/index"
	"github.com/wikisync/wikisync/syncer/internal/install"
	"github.com/wikisync/wikisync/syncer/internal/journal"
	"github.com/wikisync/wikisync/syncer/internal/local"
	"github.com/wikisync/wikisync/syncer/internal/publish"
	"github.com/wikisync/wikisync/syncer/internal/remote"
	"github.com/wikisync/wikisync/syncer/internal/tombstone"
)

// Mode is what a pass may do, given its request and its remote's direction. It may go neither way, and never changes.
type Mode struct {
	// DryRun: neither side is written, and nothing is committed.
	DryRun bool
	// Scoped: only some of the folder has been scanned.
	Scoped bool
	// Quick: the pass is a poll, which spares a rationed remote.
	Quick              bool
	PullOnly, PushOnly bool
	// AdoptLocal and AdoptRemote say which side stands where the two have no common history.
	AdoptLocal, AdoptRemote bool
	// TakingOver: another node of the fleet may have bridged since the bases were agreed.
	TakingOver bool
}

// Pulls reports whether the pass takes in the remote's changes.
func (m Mode) Pulls() bool { return !m.DryRun && !m.PushOnly }

// Pushes reports whether the pass publishes the folder's changes.
func (m Mode) Pushes() bool { return !m.DryRun && !m.PullOnly }

// Adopts reports whether either side is adopted.
func (m Mode) Adopts() bool { return m.AdoptLocal || m.AdoptRemote }

// Plan holds a pass's decisions, beside what its stages read in order to make them.
type Plan struct {
	Mode
	*install.Installer
	Context   context.Context
	Remote    *remote.State
	Publisher *publish.Publisher
	Indexer   *index.Indexer
	Brake     *brake.Watch
	// Progress, if set, hears how many of Total files are done.
	Progress func(done, total int)
	Total    int
	done     atomic.Int64

	Uploads   map[string]*publish.Upload
	Deletions *tombstone.Sweep
	// Blocked is left alone, with all beneath it.
	Blocked bundlepath.Set
	// PutOff waits for a later pass: an edit that cannot follow its page yet, or a record that is too early.
	PutOff map[string]bool
	// Needed holds the paths without which a record must not land.
	Needed map[string]bool
	// lacksNeeded: one of those has turned out to be blocked.
	lacksNeeded bool
	// Moved holds the recorded moves that the remote is yet to see.
	Moved   []deletion.Move
	Outcome *journal.Outcome
	Notes   *journal.Notes
}

// Proposes reports whether the uploads go to a review branch.
func (p *Plan) Proposes() bool { return p.Remote.Settings.ReviewBranch != "" }

// Lens shows text as the remote may see it once the plan is published.
func (p *Plan) Lens() filter.Lens {
	return filter.Lens{Remote: p.Remote, Remotes: p.Remotes, Records: p.Tombstones, Deleting: p.Deletions.Deleting, Uploads: p.Uploads}
}

// IndexView is what the indexes must list once the plan is published.
func (p *Plan) IndexView() index.View {
	uploads := make(map[string]*folder.Entry, len(p.Uploads))
	for path, upload := range p.Uploads {
		if upload.Local != nil {
			uploads[path] = upload.Local
		}
	}
	return index.View{Remote: p.Remote, Uploads: uploads, Deleting: p.Deletions.Deleting, Blocked: p.Blocked, Held: p.Outcome.Held}
}

// DropBlocked takes out the uploads that have turned out to be blocked, or out of sight.
func (p *Plan) DropBlocked() {
	for path := range p.Uploads {
		if blocked := p.Blocked.Covers(path); blocked || p.Remote.Hides(path) {
			delete(p.Uploads, path)
			p.lacksNeeded = p.lacksNeeded || blocked && p.Needed[path]
		}
	}
}

// Batch is what the plan sends.
func (p *Plan) Batch() publish.Batch {
	return publish.Batch{
		Uploads: slices.Collect(maps.Values(p.Uploads)), Warrants: p.Deletions.Warrants, Needed: p.Needed, LacksNeeded: p.lacksNeeded, Held: p.Brake.Held,
	}
}

// IsStrayEdit reports whether a survey found, in a file that both sides have, an edit that the remote's direction holds back.
func (p *Plan) IsStrayEdit(path string) bool {
	upload := p.Uploads[path]
	return p.Outcome.Skipped[path].Reason == decide.SkipRemoteEdit || p.Remote.Settings.PullOnly && upload != nil && upload.Old != nil
}

// Write makes writes, and isolates each that fails by itself.
func (p *Plan) Write(writes ...*local.Write) error {
	err := p.Install(p.Remote.Name, writes)
	for _, w := range writes {
		if w.Err != nil && err == nil {
			p.Remote.KeepPending(w.Old.Path)
			err = p.Isolate(w.Old.Path, w.Err)
		}
	}
	return err
}

// Take adds a stage's outcome to the pass's, and passes its error on.
func (p *Plan) Take(outcome *journal.Outcome, err error) error {
	for path, action := range outcome.Done {
		p.Changes.Add(p.Remote.Name, path, action)
	}
	p.Outcome.Add(outcome)
	p.ForgetChanged()
	return err
}

// Isolate keeps a fault that concerns only path, and returns any other error.
func (p *Plan) Isolate(path string, err error) error {
	if err != nil {
		err = p.Outcome.Isolate(path, err)
	}
	p.ForgetChanged()
	return err
}

// ForgetChanged drops what is known of the files that the outcome shows to have changed.
func (p *Plan) ForgetChanged() {
	for _, changed := range p.Outcome.Changed {
		p.Tree.Forget(changed)
	}
	p.Outcome.Changed = nil
}

// Checkpoint is a place where a pass may commit, and may stop if it is canceled.
func (p *Plan) Checkpoint() error {
	if p.DryRun {
		return p.Context.Err()
	}
	return cmp.Or(p.Journal.CommitIfDue(), p.Context.Err())
}

// Advance counts one file as done. An upload may call it from another goroutine.
func (p *Plan) Advance() {
	if p.Progress != nil && !p.DryRun {
		p.Progress(min(int(p.done.Add(1)), p.Total), p.Total)
	}
}
