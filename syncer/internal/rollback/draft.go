package rollback

import (
	"errors"
	"maps"
	"slices"

	"github.com/wikisync/wikisync/internal/base/bundlepath"
	"github.com/wikisync/wikisync/internal/base/bytesize"
	"github.com/wikisync/wikisync/internal/base/digest"
	"github.com/wikisync/wikisync/internal/base/fault"
	"github.com/wikisync/wikisync/internal/format/deletion"
	"github.com/wikisync/wikisync/syncer/internal/decide"
	"github.com/wikisync/wikisync/syncer/internal/history"
	"github.com/wikisync/wikisync/syncer/internal/install"
	"github.com/wikisync/wikisync/syncer/internal/journal"
	"github.com/wikisync/wikisync/syncer/internal/remote"
	"github.com/wikisync/wikisync/syncer/internal/wording"
)

// draft is a plan on its way from pages to entries.
type draft struct {
	Planner
	// whole: every page goes back to how it was before its first step.
	whole bool
	// undoing: the plan is applied at once, so it takes the folder as it is, settled or not.
	undoing  bool
	outcomes []outcome
	// left says, by path, why something is not reversed.
	left map[string]string
}

func (p Planner) newDraft(whole bool) *draft {
	return &draft{Planner: p, whole: whole, left: map[string]string{}}
}

// settled returns the pages that are the same on every side, and leaves the others.
func (d *draft) settled(pages []page) (kept []page, err error) {
	for _, p := range pages {
		why := ""
		for _, path := range p.paths() {
			_, unsettled, err := d.EntryFor(path)
			switch {
			case err != nil:
				return nil, err
			case unsettled != "":
				why = deletion.LeftUnsettled + " (" + unsettled + "); run wikisync sync, settle what it reports, and roll back again"
			case d.Remotes.Private(path):
				why = path + " is ignored"
			case !d.Remotes.Any(func(on *remote.State) bool { return on.Sees(path) }):
				why = deletion.LeftFiltered
			}
		}
		if why == "" {
			kept = append(kept, p)
		} else if !d.isListing(p.now.Path) {
			d.left[p.now.Path] = why
		}
	}
	return kept, nil
}

// reverse works out what becomes of pages, reading a chunk of them at a time.
func (d *draft) reverse(pages []page) error {
	size := 0
	for chunk := range slices.Chunk(pages, journal.ChunkFiles) {
		known, err := d.load(chunk)
		if err != nil {
			return err
		}
		for _, p := range chunk {
			rules := d.Remotes.File(p.now.Path)
			rules.Unmergeable = d.Tree.NeverMerges(p.now.Path)
			o := p.reverse(d.whole, known, rules)
			if o.changes() && o.to.Exists() {
				if o.content = o.text(known); o.content == nil {
					o = outcome{from: p.now, to: p.now, left: notKept}
				} else if err := install.CheckWritable(d.Tree.Look(o.to.Path)); err != nil {
					o = outcome{from: p.now, to: p.now, left: err.Error()}
				}
			}
			if d.outcomes, size = append(d.outcomes, o), size+len(o.content); size > deletion.MaxContent && !d.undoing {
				return tooLarge()
			}
		}
	}
	return nil
}

func tooLarge() error {
	return fault.New(fault.Usage, "a plan may put back up to %s in %d files, and this would be more", bytesize.Size(deletion.MaxContent), deletion.MaxEntries).
		WithHint("name some folders at a time; wikisync restore PATH --version ID brings back one large file")
}

func (d *draft) load(pages []page) (texts, error) {
	var wanted []history.Text
	for _, p := range pages {
		for _, f := range p.needs(d.whole) {
			wanted = append(wanted, history.Text{Path: f.Path, State: f.State})
		}
	}
	err := d.loadTexts(wanted)
	known := make(texts, len(wanted))
	for _, text := range wanted {
		known[file{text.Path, text.State}] = text.Content
	}
	return known, err
}

// loadTexts fails if a remote does: a text that could not be read is not one that is gone.
func (d *draft) loadTexts(texts []history.Text) error {
	err := d.History.Load(texts)
	if err == nil && d.undoing {
		err = d.searchPast(texts)
	}
	for _, text := range texts {
		if text.Err != nil && !errors.Is(text.Err, history.ErrNotKept) && !journal.IsOnePaths(text.Err) && err == nil {
			err = wording.AsFault(text.Path, text.Err)
		}
	}
	return err
}

// plan returns the entries for the outcomes, in a plan that is yet to be sealed.
func (d *draft) plan(asked deletion.Rollback) (plan deletion.Plan, err error) {
	keepApart(d.outcomes, d.takenPaths())
	changes, leaving := d.changes()
	mayGo := func(path string) bool {
		return leaving[path] || d.IsDerivedIndex(path) && !d.keepsProse(path, changes[path])
	}
	for _, path := range decide.IndexesLeftAlone(d.deletedOf(changes), d.knownAfter(changes), mayGo) {
		changes[path] = outcome{from: d.fileAt(path), reverses: changes[path].reverses}
	}
	if len(changes) > deletion.MaxEntries {
		return plan, tooLarge()
	}
	for _, path := range slices.Sorted(maps.Keys(changes)) {
		entry, due, err := d.entry(path, changes[path])
		if err != nil {
			return plan, err
		} else if due {
			plan.Entries = append(plan.Entries, entry)
		}
	}
	for _, path := range slices.Sorted(maps.Keys(d.left)) {
		asked.Left = append(asked.Left, deletion.Left{Path: path, Why: d.left[path]})
	}
	plan.Rollback = &asked
	return plan, nil
}

// keepsProse reports whether an index still has more than headings and entries once its change, if it has one, is made.
func (d *draft) keepsProse(path string, change outcome) bool {
	content := change.content
	if !change.writes(path) {
		content, _ = d.Tree.Content(path) // one that has gone has nothing to lose
	}
	return !decide.IsBare(content)
}

// takenPaths returns those that a page wants, and at which the folder has a file that is no page of the draft.
func (d *draft) takenPaths() map[string]bool {
	ours, taken := map[string]bool{}, map[string]bool{}
	for _, o := range d.outcomes {
		ours[o.from.Path] = ours[o.from.Path] || o.from.Exists() // another page may have moved to where one was deleted
	}
	for _, o := range d.outcomes {
		if path := o.to.Path; !ours[path] && d.Tree.Look(path).Exists() && !d.isOnItsWayOut(path) {
			taken[path] = true
		}
	}
	return taken
}

// isOnItsWayOut reports whether the folder's file is one that a record deletes, or that a remote has lost.
func (p Planner) isOnItsWayOut(path string) bool {
	return p.Tombstones.Took(path, p.Tree.Look(path).Hash) || slices.ContainsFunc(p.Sides, func(on remote.Surveyed) bool { return on.Outcome.Held[path].Reason == decide.MissingRemote })
}

// changes returns the outcome for each path that is written or vacated. An index or a log that was
// added is only leaving: it goes if nothing else is left in its folder.
func (d *draft) changes() (changes map[string]outcome, leaving map[string]bool) {
	changes, leaving = map[string]outcome{}, map[string]bool{}
	for _, o := range d.outcomes {
		isListing := d.isListing(o.from.Path)
		if o.left != "" && !isListing {
			d.left[o.from.Path] = o.left
		}
		if !o.changes() {
			continue
		}
		if o.to.Exists() {
			changes[o.to.Path] = o
		}
		switch _, written := changes[o.from.Path]; {
		case written || !o.from.Exists():
		case isListing && (!o.to.Exists() || bundlepath.IsIndex(o.from.Path)):
			leaving[o.from.Path] = true
		default:
			changes[o.from.Path] = o
		}
	}
	return changes, leaving
}

func (o outcome) writes(path string) bool { return o.to.Exists() && o.to.Path == path }

func (d *draft) deletedOf(changes map[string]outcome) map[string]bool {
	deleted := map[string]bool{}
	for path, o := range changes {
		if !o.writes(path) {
			deleted[path] = true
		}
	}
	return deleted
}

// knownAfter returns the files that sync, and those that come back.
func (d *draft) knownAfter(changes map[string]outcome) []string {
	return slices.Compact(slices.Sorted(slices.Values(slices.AppendSeq(d.KnownPaths(), maps.Keys(changes)))))
}

// entry describes the change of one path. It is not due if the path needs none, or is an index that is not settled.
func (d *draft) entry(path string, o outcome) (entry deletion.Entry, due bool, err error) {
	local, why := d.Tree.Look(path), ""
	if !d.undoing {
		if entry, why, err = d.EntryFor(path); err != nil || why != "" {
			return entry, false, err
		}
	} else if entry.Path = path; local.Present && (!o.writes(path) || local.Hash != digest.Of(o.content) || !d.isOnItsWayOut(path)) {
		entry.Hash, entry.Size, entry.InFolder = local.Hash, local.Stamp.Size, true
	}
	if entry.Reverses, entry.Keeps = o.reverses, o.keeps; entry.InFolder {
		entry.Mode = local.Mode
	}
	switch {
	case !o.writes(path):
		if entry.Action = deletion.Delete; o.to.Exists() && !d.Tree.Look(o.to.Path).Present {
			entry.MovedTo = o.to.Path
		}
		return entry, !entry.Hash.IsZero(), nil
	case !o.from.Exists() || o.from.Path != path:
		entry.Action = deletion.BringBack
	case o.merged:
		entry.Action = deletion.Reverse
	default:
		entry.Action = deletion.PutBack
	}
	entry.Put = deletion.NewPut(o.content, o.to.Mode)
	return entry, true, nil
}
