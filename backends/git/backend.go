package git

import (
	"log/slog"
	"sync"
	"time"

	"github.com/wikisync/wikisync/backends"
	"github.com/wikisync/wikisync/backends/git/internal/clone"
	"github.com/wikisync/wikisync/backends/git/internal/object"
	"github.com/wikisync/wikisync/backends/git/internal/store"
	"github.com/wikisync/wikisync/backends/git/internal/tree"
	"github.com/wikisync/wikisync/internal/base/stream"
)

// idleAfter is how long an unused backend keeps its files and buffers.
const idleAfter = 3 * time.Second

type backend struct {
	remote *route
	// bundleDir is "" for a backend that was given no folder.
	bundleDir         string
	stateDir          string
	name, branch      string
	author, committer object.Person
	log               *slog.Logger
	cache             *store.Cache
	// older holds the history from before the cache's, once something has asked for it.
	older *store.Cache
	view  tree.View
	// clone is nil unless the bundle is a working copy of the branch.
	clone *clone.WorkingCopy
	// offered holds the large files of the next batch.
	offered map[string]stream.Content

	// mu keeps the idle timer away from a call in progress.
	mu   sync.Mutex
	idle *time.Timer
	race race
	run
	derived
}

// run is what the latest List found, as later Writes have changed it.
type run struct {
	since, at cursor
	repairs   int
	position  clone.Position
	relation  clone.Relation
	putBack   map[string]bool
}

// derived is what can be worked out again.
type derived struct {
	trees   map[object.ID]*tree.Root // by commit, never edited
	history *history
}

// treeAt returns a commit's tree, for reading only.
func (b *backend) treeAt(commit object.ID) (root *tree.Root, err error) {
	if root = b.trees[commit]; root != nil {
		return root, nil
	}
	if b.trees == nil {
		b.trees = map[object.ID]*tree.Root{}
	}
	b.trees[commit], err = b.view.Open(commit)
	return b.trees[commit], err
}

// fileAt returns nil where a commit has no file, and ok unless the commit cannot be read.
func (b *backend) fileAt(commit object.ID, path string) (file *backends.File, ok bool) {
	root, err := b.treeAt(commit)
	if err != nil {
		return nil, false
	}
	return root.File(path), true
}

// enter starts a call; the function that it returns ends it.
func (b *backend) enter() func() {
	b.mu.Lock()
	return func() {
		b.idle.Reset(idleAfter)
		b.mu.Unlock()
	}
}

func (b *backend) releaseIdle() {
	b.mu.Lock()
	defer b.mu.Unlock()
	b.release()
}

func (b *backend) release() {
	b.derived = derived{}
	b.cache.Release()
	b.older.Release()
	if b.clone != nil {
		b.clone.Objects.Release()
	}
}

func (b *backend) Capabilities() backends.Capabilities {
	return backends.Capabilities{Atomic: true, Modes: true, EmptyFiles: true}
}

func (b *backend) Close() error {
	b.mu.Lock()
	defer b.mu.Unlock()
	b.idle.Stop()
	b.release()
	return b.remote.Close()
}

func (b *backend) Offer(large map[string]stream.Content) {
	defer b.enter()()
	b.offered = large
}
