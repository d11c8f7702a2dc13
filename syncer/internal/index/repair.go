package index

import (
	"bytes"
	"maps"
	"slices"
	"strings"

	"github.com/wikisync/wikisync/backends"
	"github.com/wikisync/wikisync/conflict"
	"github.com/wikisync/wikisync/internal/base/bundlepath"
	"github.com/wikisync/wikisync/internal/base/digest"
	"github.com/wikisync/wikisync/internal/format/okf"
	"github.com/wikisync/wikisync/internal/store/rows"
	"github.com/wikisync/wikisync/syncer/internal/decide"
	"github.com/wikisync/wikisync/syncer/internal/journal"
	"github.com/wikisync/wikisync/syncer/internal/local"
	"github.com/wikisync/wikisync/syncer/internal/remote"
)

// Extent says how far a repair goes.
type Extent int

// The extents.
const (
	AboveChanges Extent = iota // the folders above what changed or is about to be published
	AboveEdits                 // only those above what changed
	Everywhere
	Afresh // everywhere, keeping nothing of what an index said
)

// Repair is the writes that bring the indexes up to date.
type Repair struct {
	Writes []*local.Write
	// Outcome names the indexes that could not be read.
	Outcome *journal.Outcome

	*catalog
	names   names
	where   whereabouts
	extent  Extent
	dirs    []string
	created map[string]bool   // the folders that get their first index
	waiting map[string]bool   // the folders whose index may be repaired only later
	unread  map[string]bool   // those with an index or a child that a side cannot read for now
	current map[string][]byte // the listing that each folder has, or whose style its first one takes
}

// Plan works out a repair. It writes nothing.
func (x *Indexer) Plan(view View, extent Extent) *Repair {
	view = x.withoutHeldEdits(view)
	r := &Repair{
		Outcome: journal.NewOutcome(), catalog: newCatalog(x, view), extent: extent,
		created: map[string]bool{}, waiting: map[string]bool{}, unread: map[string]bool{}, current: map[string][]byte{},
	}
	for path, entry := range view.Uploads {
		listed := entry.Concept || bundlepath.IsIndex(path) || isConcept(view.Remote.Current(path))
		if listed && extent != AboveEdits && !x.IsReviewed(path) {
			r.changed[path] = baseSummary(view.Remote, path)
		}
	}
	for path, owed := range x.ledger.Repairs.All() {
		r.changed[path] = owed.Before
		r.followIndex(path)
	}
	if len(r.changed) == 0 && extent < Everywhere {
		return r
	}
	hadConcept := slices.ContainsFunc(slices.Collect(maps.Values(r.changed)), func(before *okf.Summary) bool { return before != nil })
	if !hadConcept && !x.remotes.HasConcepts() {
		return r
	}
	r.dirs, r.names, r.where = r.folders(), newNames(r.catalog), newWhereabouts(r.catalog)
	folders := r.open()
	for i, dir := range folders {
		if content := r.repair(dir); content != nil && !r.isContested(dir.indexPath(), content) {
			w := local.Replace(r.tree.Look(dir.indexPath()), content, byRepair)
			w.Action, r.Writes = decide.Indexed, append(r.Writes, w)
		}
		folders[i] = nil
	}
	return r
}

// followIndex takes the debt for a page that has gone along with its folder's index, if that has moved with the entry.
func (r *Repair) followIndex(path string) {
	if !r.hasTombstones || bundlepath.IsIndex(path) {
		return
	}
	if to, _ := r.tombstones.MovedTo(bundlepath.Join(bundlepath.Dir(path), Name)); to != "" {
		if there := bundlepath.Join(bundlepath.Dir(to), bundlepath.Base(path)); !r.tree.Look(there).Exists() && !r.ledger.Repairs.Has(there) {
			r.changed[there] = nil
		}
	}
}

// Finish follows the installing of Writes. With remember, later runs may rely on these indexes.
func (r *Repair) Finish(remember bool) {
	for _, w := range r.Writes {
		if w.Err != nil {
			r.incomplete = true
		} else {
			// Derived content is never held as emptied, even when nothing is left to list.
			r.remotes.Approve(w.Old.Path, w.New.Hash)
		}
	}
	for path, before := range r.changed {
		// An upload calls for a repair only until it has landed.
		if r.staysOwed(path) && !r.ledger.Repairs.Has(path) {
			r.ledger.Repairs.Put(path, rows.Repair{Before: before})
		}
	}
	for _, path := range slices.DeleteFunc(r.ledger.Repairs.Keys(), r.staysOwed) {
		r.ledger.Repairs.Delete(path)
	}
	for _, dir := range r.dirs {
		if delete(r.correct, dir); remember && !r.incomplete {
			r.remember(dir)
		}
	}
}

func (r *Repair) staysOwed(path string) bool {
	if r.incomplete || r.unread[bundlepath.Dir(path)] {
		return true
	}
	sending := r.remotes.Any(func(on *remote.State) bool { return r.ledger.Remote(on.ID).Pushes.Has(path) })
	waits := r.waiting[bundlepath.Dir(path)] || r.Remote.Unknown(path) || r.Held[path].IsProblem(backends.Unreadable)
	return okf.MayBeConcept(path) && (sending || waits && r.exists(path))
}

func (r *Repair) folders() []string {
	dirs := map[string]bool{}
	for path := range r.changed {
		// An index that goes may be the last file of its folder.
		if bundlepath.IsIndex(path) && r.exists(path) || r.concernsOnlyItsFolder(path) {
			dirs[bundlepath.Dir(path)] = true
		} else {
			r.touchAbove(path)
		}
	}
	if r.extent >= Everywhere {
		for path, entry := range r.tree.Entries() {
			if listed := entry.Concept || bundlepath.IsIndex(path); listed && entry.Present && !entry.Ignored {
				r.touchAbove(path)
			}
		}
	}
	maps.Copy(dirs, r.touched)
	return slices.Sorted(maps.Keys(dirs))
}

// open reads the indexes of r.dirs and of the folders with which they have exchanged pages, and lets the entries follow those.
func (r *Repair) open() []*indexDir {
	for {
		folders := make([]*indexDir, len(r.dirs))
		// Parents come first, since a folder gets an index only if its parent has one.
		for i, dir := range r.dirs {
			folders[i] = &indexDir{Repair: r, dir: dir, children: r.children(dir)}
			r.load(folders[i])
		}
		if r.extent == Afresh {
			return folders
		}
		moved, ends := r.movedEntries(folders)
		touched := len(r.touched)
		for _, path := range ends {
			r.touchAbove(path)
		}
		if len(r.touched) == touched {
			r.follow(folders, moved)
			return folders
		}
		r.dirs = slices.Compact(slices.Sorted(slices.Values(slices.AppendSeq(r.dirs, maps.Keys(r.touched)))))
	}
}

// load reads a folder's index, or decides that it gets one.
func (r *Repair) load(d *indexDir) {
	path := d.indexPath()
	entry := r.tree.Look(path)
	ours := decide.File{Path: path, Ignored: r.tree.Ignores(path)}.MayBeIndex()
	r.waiting[d.dir] = r.Deleting[path] || r.Blocked.Covers(path)
	r.incomplete = r.incomplete || entry.Unreadable()
	for child := range r.Remote.PendingIn(d.dir) {
		r.unread[d.dir] = r.unread[d.dir] || r.Held[child].IsProblem(backends.Unreadable)
	}
	found := decide.Index{
		Entry: r.entry(path, r.Remote.HasBase(path)), Present: entry.Present, Asked: r.extent != AboveChanges || r.Remote.Hides(path),
		Blocked: !ours || !entry.Writable() || r.waiting[d.dir],
	}
	var content []byte
	if found.Present && !found.Blocked && found.Entry != decide.Frozen {
		var err error
		content, err = r.tree.Read(entry)
		found.IsListing = err == nil && entry.Mode != backends.Link && okf.IsListing(content)
		r.incomplete = r.incomplete || err != nil
		_ = r.Outcome.Isolate(path, err) // Read fails only with a fault of that path
	} else if found.HasModel = r.extent == Afresh; d.dir != "" {
		content, found.HasModel = r.current[bundlepath.Dir(d.dir)]
	}
	found.HasConcepts = found.HasModel && r.hasConcepts(d.dir)
	if r.created[d.dir] = found.Creates(); found.Creates() || found.Repairs() {
		r.current[d.dir] = content
	}
}

// repair returns a folder's new index, or nil if it stays as it is.
func (r *Repair) repair(d *indexDir) (repaired []byte) {
	current, ok := r.current[d.dir]
	switch {
	case !ok:
		return nil
	case r.created[d.dir] && d.followed != nil:
		return conflict.RepairIndex(d.followed, nil, d)
	case r.created[d.dir]:
		return conflict.RepairIndex(nil, current, d)
	case r.extent == Afresh:
		if repaired = conflict.RepairIndex(nil, current, d); repaired != nil {
			repaired = append([]byte(okf.ParseIndex(d.dir, current).Head), repaired...)
		}
	default:
		base, _ := r.Remote.StoredBase(d.indexPath())
		index := current
		if d.followed != nil {
			index = d.followed
		}
		if repaired = conflict.RepairIndex(index, base, d); !bytes.Equal(repaired, index) {
			d.keepUnscanned(index)
			repaired = conflict.RepairIndex(index, base, d)
		}
	}
	if bytes.Equal(repaired, current) {
		return nil
	}
	return repaired
}

// Cache holds, by folder, the indexes that a repair has left correct since the last full scan.
type Cache map[string]correctIndex

// ForgetCorrect makes a full scan look at every index again.
func (x *Indexer) ForgetCorrect() { clear(x.correct) }

type correctIndex struct {
	hash       digest.Hash
	subfolders map[string]bool
}

func (r *Repair) remember(dir string) {
	path := bundlepath.Join(dir, Name)
	content, err := r.tree.Content(path)
	if _, isListing := r.current[dir]; !isListing || err != nil {
		return
	}
	subfolders := map[string]bool{}
	for _, block := range okf.ParseIndex(dir, content).Blocks {
		if block.Entry != nil && block.Entry.Folder {
			subfolders[strings.Clone(block.Entry.Target)] = true
		}
	}
	if len(subfolders) > 0 {
		r.correct[dir] = correctIndex{r.tree.Look(path).Hash, subfolders}
	}
}

// concernsOnlyItsFolder spares an edit the cost of the indexes further up, which
// follows the size of the bundle. They list folders, so once right they stay right.
func (r *Repair) concernsOnlyItsFolder(path string) bool {
	dir := bundlepath.Dir(path)
	staysAConcept := r.changed[path] != nil && r.tree.Look(path).Concept && !r.tombstones.Names(path)
	if !staysAConcept || !r.tree.Look(bundlepath.Join(dir, Name)).Present {
		return false
	}
	for parent := range bundlepath.Above(dir) {
		if known := r.correct[parent]; !known.subfolders[dir] || known.hash != r.tree.Look(bundlepath.Join(parent, Name)).Hash {
			return false
		}
		dir = parent
	}
	return true
}
