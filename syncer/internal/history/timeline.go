package history

import (
	"cmp"
	"errors"
	"maps"
	"slices"
	"time"

	"github.com/wikisync/wikisync/backends"
	"github.com/wikisync/wikisync/internal/base/bundlepath"
	"github.com/wikisync/wikisync/internal/base/revision"
	"github.com/wikisync/wikisync/internal/store/rows"
	"github.com/wikisync/wikisync/syncer/internal/remote"
)

// Timeline is what is known of one path.
type Timeline struct {
	Path string
	// Edits are in order of time. An edit's Before is the After of the one before it, except
	// around a merge: there both sides start from their base, and a rows.Joined edit follows them.
	Edits []Edit
	// Now is what the folder holds, or was last seen to if the run has not looked at the path.
	Now State
	// From is the time from which Edits lacks nothing. It is zero if they go back to the beginning.
	From time.Time
	// MayHaveExisted: Edits cannot show that there was no file at the since of Timelines. The remote
	// that told of that time had one, or forgets a file once it is removed.
	MayHaveExisted bool
	// Cause is why a remote did not tell what came before From, or divide an edit that has an Earliest, if one failed.
	Cause error
	// kept are the choices that Kept has recorded, newest first.
	kept []Edit
}

// At returns the file as it was at a time, which is no earlier than the since of Timelines.
// known is false if nothing reaches back that far.
func (t Timeline) At(at time.Time) (state State, known bool) {
	switch n := len(t.Edits) - len(t.After(at)); {
	case n > 0:
		state = t.Edits[n-1].After
	case len(t.Edits) > 0:
		state = t.Edits[0].Before
	default:
		state = t.Now
	}
	return state, !at.Before(t.From)
}

// After returns the edits that were made after a time.
func (t Timeline) After(at time.Time) []Edit {
	if i := slices.IndexFunc(t.Edits, func(edit Edit) bool { return edit.Time.After(at) }); i >= 0 {
		return t.Edits[i:]
	}
	return nil
}

// Timelines returns, in order of path, a Timeline for each file at or beneath within ("" is the bundle) that
// has been scanned, is named by within, or has edits. Each has at least the edits after since. Where
// the ledger does not reach back to since, the connected remotes are asked. It fails only
// if the run must end, as with remote.ErrLeft: see Timeline.Cause.
func (b *Book) Timelines(within []string, since time.Time) ([]Timeline, error) {
	return b.timelines(within, since, b.byPreference())
}

func (b *Book) timelines(within []string, since time.Time, remotes []*remote.State) ([]Timeline, error) {
	for _, path := range within {
		if path != "" {
			b.tree.Look(path)
		}
	}
	wanted, paths := bundlepath.SetOf(within), []string(nil)
	for path, entry := range b.tree.Entries() {
		if wanted.Covers(path) && !bundlepath.IsRecord(path) && (entry.Present && !entry.Ignored || b.remotes.Synced(path)) {
			paths = append(paths, path)
		}
	}
	slices.Sort(paths)
	for _, path := range paths {
		b.Notice(b.tree.Look(path))
	}
	lines := b.recorded(within)
	for _, path := range paths {
		if lines[path] == nil {
			lines[path] = &Timeline{Path: path, From: b.reach()}
		}
	}
	var err error
	for i := 0; i < len(remotes) && err == nil; i++ {
		err = b.refine(lines, since, remotes[i])
	}
	if since.Before(b.reach()) && err == nil {
		err = b.extend(lines, within, since, remotes)
	}
	for path, line := range lines {
		if b.tree.Has(path) || len(line.Edits) == 0 {
			line.Now = b.withSource(path, stateOf(b.tree.Look(path)))
		} else {
			line.Now = line.Edits[len(line.Edits)-1].After
		}
	}
	return sortedLines(lines), err
}

// Everything returns the ledger's timelines of the whole bundle, and beside them what each connected remote
// with commits tells since a time. Those also have the files that came and went between two runs.
func (b *Book) Everything(since time.Time) ([]Timeline, error) {
	lines := sortedLines(b.recorded([]string{""}))
	for _, on := range b.remotes.All {
		if !on.Can.Atomic || !on.NamesAuthors() {
			continue
		}
		got, err := b.revisions(on, nil, since)
		if err != nil {
			return nil, err
		}
		paths, byPath := editsByPath(on, got.List)
		for _, path := range paths {
			lines = append(lines, Timeline{Path: path, Edits: byPath[path]})
		}
	}
	return lines, nil
}

// recorded returns the ledger's edits by path, each path's in the order in which they were stored.
func (b *Book) recorded(within []string) map[string]*Timeline {
	lines, reach := map[string]*Timeline{}, b.reach()
	for _, root := range within {
		found := map[string]*Timeline{}
		for _, edit := range b.ledger.Edits.Within(root) {
			if found[edit.Path] == nil {
				found[edit.Path] = &Timeline{Path: edit.Path, From: reach}
			}
			if line := found[edit.Path]; isKept(edit) {
				line.kept = append(line.kept, edit)
			} else {
				line.Edits = append(line.Edits, edit)
			}
		}
		maps.Copy(lines, found)
	}
	for _, line := range lines {
		slices.Reverse(line.Edits)
	}
	return lines
}

func sortedLines(lines map[string]*Timeline) []Timeline {
	sorted := make([]Timeline, 0, len(lines))
	for _, path := range slices.Sorted(maps.Keys(lines)) {
		line := lines[path]
		shareSources(line)
		slices.SortStableFunc(line.Edits, func(a, b Edit) int { return a.Time.Compare(b.Time) })
		sorted = append(sorted, *line)
	}
	return sorted
}

// shareSources lets each State know what a neighbour with the same content knows: its hash, and where a remote has it.
func shareSources(line *Timeline) {
	share := func(a, b *State) {
		if !a.Same(*b) {
			return
		}
		for _, pair := range [][2]*State{{a, b}, {b, a}} {
			to, from := pair[0], pair[1]
			if to.Hash.IsZero() {
				to.Hash = from.Hash
			}
			if to.RemoteID == "" {
				to.RemoteID, to.Rev, to.Version = from.RemoteID, from.Rev, from.Version
			}
		}
	}
	next := &line.Now
	for i := len(line.Edits) - 1; i >= 0; i-- {
		share(&line.Edits[i].After, next)
		next = &line.Edits[i].Before
	}
}

// extend puts before each timeline what the first of remotes that has its file knows of earlier times.
func (b *Book) extend(lines map[string]*Timeline, within []string, since time.Time, remotes []*remote.State) error {
	extended, reach := map[string]bool{}, b.reach()
	for i, on := range remotes {
		if !on.NamesAuthors() || i > 0 && !anyLeft(lines, extended, on) {
			continue
		}
		got, err := b.revisions(on, within, since)
		if errors.Is(err, remote.ErrLeft) || b.ctx.Err() != nil {
			return errors.Join(err, b.ctx.Err())
		}
		b.failure = cmp.Or(b.failure, err)
		paths, byPath := editsByPath(on, got.List)
		for _, path := range paths {
			if lines[path] == nil {
				lines[path] = &Timeline{Path: path, From: reach}
			}
		}
		for path, line := range lines {
			if extended[path] || on.Hides(path) {
				continue
			}
			if err != nil {
				line.Cause = err
			} else {
				extended[path] = b.prepend(line, on, byPath[path], got.From)
			}
		}
	}
	return nil
}

// prepend extends a timeline with a remote's edits of its path, which lack nothing after from. It reports whether that remote knows the file.
func (b *Book) prepend(line *Timeline, on *remote.State, edits []Edit, from time.Time) bool {
	knows, createdSince := len(edits) > 0 || on.HasBase(line.Path), len(line.Edits) > 0 && !line.Edits[0].Before.Exists()
	if !knows && !createdSince {
		return false
	}
	older := before(line.Edits, edits, stateOn(on, on.Base(line.Path)), b.reach())
	if len(older) == 0 && len(line.Edits) > 0 {
		older = joining(line.Edits[0], edits, stateOn(on, on.Base(line.Path)), b.reach())
	}
	derived := len(older) > 0 && b.isDerived(line.Path, nil)
	for i := range older {
		older[i].Derived = derived
	}
	line.MayHaveExisted = !on.Can.Atomic || len(edits) == 0 && knows || len(edits) > 0 && edits[0].Before.Exists()
	if line.Edits = append(older, line.Edits...); from.Before(line.From) {
		line.From = from
	}
	return knows
}

// joining returns the step from the remote's file to the one that first started from, if the folder brought that along
// and no remote had it. Before the folder joined, the bundle had the remote's.
func joining(first Edit, remotes []Edit, base State, reach time.Time) []Edit {
	if len(remotes) > 0 {
		base = remotes[0].Before
	}
	if own := first.Before; !own.Exists() || own.RemoteID != "" || !base.Exists() || own.Same(base) {
		return nil
	}
	if first.Time.Before(reach) {
		reach = first.Time
	}
	return []Edit{{Path: first.Path, Kind: rows.Joined, Time: reach, Before: base, After: first.Before}}
}

func anyLeft(lines map[string]*Timeline, extended map[string]bool, on *remote.State) bool {
	for path := range lines {
		if !extended[path] && on.HasBase(path) {
			return true
		}
	}
	return len(lines) == 0
}

// revisions needs no network where a remote with commits has those of the ledger's cursor at hand.
func (b *Book) revisions(on *remote.State, within []string, since time.Time) (remote.Revisions, error) {
	query := revision.Query{Within: within, Since: since.Truncate(time.Second), At: on.Head().Cursor}
	if slices.Contains(within, "") {
		query.Within = nil
	}
	if on.Listed() || on.Can.Atomic {
		if got, err := on.Revisions(query, query.At); err == nil || on.Listed() || errors.Is(err, remote.ErrLeft) {
			return got, err
		}
	}
	listing, err := look(on)
	if err != nil {
		return remote.Revisions{}, err
	}
	return on.Revisions(query, listing.Cursor)
}

// look lists a remote without telling the ledger. The command keeps the answer, so it asks once.
func look(on *remote.State) (backends.Listing, error) {
	return on.List(backends.ListRequest{Since: on.Head().Cursor, Quick: true}, true)
}

// before returns those of a remote's edits of one path that came before the recorded ones, or without
// any, that led to base. The two are matched by content where they can be, since their clocks differ.
func before(recorded, remotes []Edit, base State, reach time.Time) []Edit {
	start, returns, latest := base, 0, reach
	if len(recorded) > 0 {
		start = recorded[0].Before
	}
	ids := map[string]bool{}
	for _, edit := range recorded {
		if ids[edit.Revision] = true; edit.Time.Before(latest) {
			latest = edit.Time
		}
	}
	if i := slices.IndexFunc(remotes, func(edit Edit) bool { return edit.Revision != "" && ids[edit.Revision] }); i >= 0 {
		remotes = remotes[:i]
	}
	// The file may have come back to what it started from, by an edit that is recorded.
	for _, edit := range recorded {
		if edit.Kind == rows.Pulled && edit.Revision != "" {
			break
		} else if edit.After.Same(start) {
			returns++
		}
	}
	n := through(remotes, start)
	for ; returns > 0 && n > 0; returns-- {
		n = through(remotes[:n-1], start)
	}
	if n == 0 && start.Exists() && (len(remotes) == 0 || !remotes[0].Before.Same(start)) {
		for n < len(remotes) && remotes[n].Time.Before(latest.Truncate(time.Second)) {
			n++
		}
	}
	settleTimes(remotes[:n], time.Time{}, latest)
	return remotes[:n:n]
}
