// Package rollback makes the plans that take edits back, carries them out on the folder, and undoes them, which
// is another such plan. It deletes nothing itself: the plan's record does. It owns the file .wikisync/rollback.json.
package rollback

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/wikisync/wikisync/internal/base/bundlepath"
	"github.com/wikisync/wikisync/internal/base/fault"
	"github.com/wikisync/wikisync/internal/base/revision"
	"github.com/wikisync/wikisync/internal/format/deletion"
	"github.com/wikisync/wikisync/internal/format/links"
	"github.com/wikisync/wikisync/internal/store/rows"
	"github.com/wikisync/wikisync/syncer/internal/decide"
	"github.com/wikisync/wikisync/syncer/internal/history"
	"github.com/wikisync/wikisync/syncer/internal/plans"
	"github.com/wikisync/wikisync/syncer/internal/remote"
)

// Request is a syncer.RollbackRequest whose paths are normalized.
type Request struct {
	Paths          []string
	To             time.Time
	Author, Reason string
	ValidFor       time.Duration
}

// Check cleans the reason, and refuses a request that is wrong whatever the bundle holds.
func (r *Request) Check() (err error) {
	switch r.Reason, err = deletion.CleanReason(r.Reason); {
	case err != nil:
		return fault.New(fault.Usage, "%w", err).WithHint("give a short reason in plain words")
	case r.To.Year() <= 1 || r.To.After(time.Now()):
		return fault.New(fault.Usage, "a rollback needs a time in the past").WithHint("give one such as --to 2h")
	case r.Author != "" && plain(r.Author) == "":
		return fault.New(fault.Usage, "the author's name is blank").WithHint("wikisync history names the authors")
	case len(r.Paths) == 0:
		r.Paths = []string{""}
	}
	return nil
}

// Planner works from a survey of the whole folder.
type Planner struct {
	plans.Survey
	History *history.Book
}

// Plan returns the plan file for a request that has been checked. One that leaves everything comes beside an error.
func (p Planner) Plan(request Request) ([]byte, error) {
	plan, err := p.build(request)
	if err != nil {
		return nil, err
	}
	planFile := plan.Encode()
	if len(planFile) > deletion.MaxFileSize {
		return nil, tooLarge()
	} else if len(plan.Entries) == 0 {
		err = fault.New(fault.Refused, "nothing can be rolled back; %s: %s", plan.Rollback.Left[0].Path, plan.Rollback.Left[0].Why).
			WithHint("wikisync history PATH lists what is known of a file, and wikisync show PATH --at TIME prints an earlier text")
	}
	return planFile, err
}

func (p Planner) build(request Request) (deletion.Plan, error) {
	movedTo := p.moves()
	byPath, unknown, err := p.edits(request, rootsOf(request.Paths, movedTo))
	if err != nil {
		return deletion.Plan{}, err
	}
	wanted, err := matching(request.Paths, slices.Sorted(maps.Keys(byPath)))
	if err != nil {
		return deletion.Plan{}, err
	}
	pages := slices.DeleteFunc(followMoves(byPath, movedTo), func(page page) bool {
		return !slices.ContainsFunc(page.paths(), func(path string) bool { return wanted[path] })
	})
	d := p.newDraft(request.Author == "")
	for path, why := range unknown {
		if wanted[path] && !p.isListing(path) {
			d.left[path] = why
		}
	}
	asked := deletion.Rollback{To: request.To.UTC(), Authors: markReversed(pages, request.Author)}
	since := " since " + request.To.Local().Format(time.DateTime)
	if request.Author != "" && len(asked.Authors) == 0 {
		if err := refuseAuthor(request.Author, since, pages); err != nil {
			return deletion.Plan{}, err
		}
	}
	pages = slices.DeleteFunc(pages, func(page page) bool {
		// What an author is known to have done can be reversed, but not to a state that nobody knows.
		return !page.isConcerned() || d.whole && unknown[page.steps[0].before.Path] != ""
	})
	if pages, err = d.settled(pages); err == nil {
		err = d.reverse(pages)
	}
	if err == nil {
		err = d.leaveMoved(request)
	}
	if err != nil {
		return deletion.Plan{}, err
	}
	plan, err := d.plan(asked)
	if err == nil && len(plan.Entries)+len(plan.Rollback.Left) == 0 {
		err = fault.New(fault.NotFound, "there is nothing to roll back: no such edit%s is still in effect", since).WithHint("wikisync history shows when each file changed, and who changed it")
	}
	if err != nil {
		return deletion.Plan{}, err
	}
	p.findBrokenLinks(plan)
	plan.Author = p.Actor
	return p.Seal(plan, plans.Request{Reason: request.Reason, ValidFor: request.ValidFor}), nil
}

// markReversed marks the steps of the author with that name, or without one all, and returns the names that matched.
func markReversed(pages []page, author string) (matched []string) {
	isMeant := map[revision.Author]bool{}
	for _, p := range pages {
		for i, s := range p.steps {
			if _, seen := isMeant[s.author]; !seen {
				if isMeant[s.author] = isNamed(s.author, author); isMeant[s.author] {
					matched = append(matched, s.author.Name)
				}
			}
			p.steps[i].reversed = author == "" || isMeant[s.author]
		}
	}
	return names(matched)
}

// moves returns where pages have gone from each path, by a record or by a move that is held.
func (p Planner) moves() map[string][]string {
	movedTo := map[string][]string{}
	for _, path := range p.Tombstones.Paths() {
		if to := p.Tombstones.Destinations(path); len(to) > 0 {
			movedTo[path] = to
		}
	}
	for _, on := range p.Sides {
		for _, path := range on.Missing() {
			if to, sure := on.MovedTo(path); sure {
				movedTo[path] = append(movedTo[path], to)
			}
		}
	}
	return movedTo
}

// rootsOf returns the files and folders that hold all that patterns match, under any path that it has had.
func rootsOf(patterns []string, movedTo map[string][]string) []string {
	if slices.ContainsFunc(patterns, func(pattern string) bool { return pattern == "" || strings.ContainsAny(pattern, `*?[{\`) }) {
		return []string{""}
	}
	roots := bundlepath.SetOf(patterns)
	for again := true; again; {
		again = false
		for from, destinations := range movedTo {
			for _, to := range destinations {
				if roots.Covers(from) != roots.Covers(to) {
					roots[from], roots[to], again = true, true, true
				}
			}
		}
	}
	return slices.Sorted(maps.Keys(roots))
}

func matching(patterns, known []string) (map[string]bool, error) {
	wanted := map[string]bool{}
	for _, pattern := range patterns {
		matches := decide.Matching(pattern, known)
		if len(matches) == 0 && pattern != "" {
			return nil, fault.New(fault.NotFound, "no file, present or past, is known to match %q", pattern).WithHint("check the path, and see wikisync history")
		}
		for _, path := range matches {
			wanted[path] = true
		}
	}
	return wanted, nil
}

// edits returns what has happened at each path since the request's time, and why that is not all for the paths in unknown.
func (p Planner) edits(request Request, roots []string) (byPath map[string]page, unknown map[string]string, err error) {
	lines, err := p.History.Timelines(roots, request.To)
	if err != nil {
		return nil, nil, err
	}
	begun, err := p.beginningAfter(request.To, roots, lines)
	if err != nil {
		return nil, nil, err
	}
	byPath, unknown = make(map[string]page, len(lines)), map[string]string{}
	synced := bundlepath.SetOf(p.KnownPaths())
	for _, line := range lines {
		if !decide.MayBePlanned(line.Path) || line.Now.Exists() && !synced[line.Path] {
			continue
		}
		// A pull that could not be divided is credited to its last editor, with the edits of the others.
		if line.Cause != nil && slices.ContainsFunc(line.After(request.To), func(edit history.Edit) bool { return !edit.Earliest.IsZero() }) {
			return nil, nil, fmt.Errorf("ask who changed %s: %w", line.Path, line.Cause)
		}
		line = begun.bound(line, request.Author)
		then, known := line.At(request.To)
		if !known {
			unknown[line.Path] = wordUnknown(line)
		} else if lives := line.Now.Exists() || len(p.Tombstones.Destinations(line.Path)) > 0; line.MayHaveExisted && !then.Exists() && lives && request.Author == "" {
			unknown[line.Path] = deletion.LeftMaybeNotNew
		}
		found := page{now: file{line.Path, line.Now}, steps: p.stepsAfter(line, request.To)}
		if len(found.steps) > 0 && request.Author == "" {
			found.steps[0].before.State = then
		}
		byPath[line.Path] = found
	}
	p.addUnrecorded(byPath, request, roots, synced)
	return byPath, unknown, nil
}

// addUnrecorded adds to byPath what the folder's history lacks.
func (p Planner) addUnrecorded(byPath map[string]page, request Request, roots []string, synced bundlepath.Set) {
	within := bundlepath.SetOf(roots)
	for _, on := range p.Sides {
		for _, path := range on.PendingPaths() {
			if synced[path] && within.Covers(path) {
				byPath[path] = p.withArrivals(byPath[path], on, path, request.To)
			}
		}
	}
	for path, found := range byPath {
		// A plan that was undone before the folder lost the file has left only its return in the history.
		if request.Author == "" && found.seemsNew() {
			found.steps[0].before.Hash = p.Tombstones.DeletedSince(path, request.To)
		}
	}
}

// withArrivals adds what a remote has done to a path and the folder has not taken in. Of that, only a deletion can be reversed.
func (p Planner) withArrivals(found page, on remote.Surveyed, path string, since time.Time) page {
	arrivals, local := p.History.Arrivals(on.State, path), p.fileAt(path)
	lost := on.Outcome.Held[path].Reason == decide.MissingRemote
	if action := on.Outcome.Pending[path]; len(arrivals) == 0 && (lost || action == decide.Pulled || action == decide.Merged) {
		arrivals = []history.Edit{{Path: path, Time: time.Now(), Before: local.State}}
	}
	// A log that has lost most of its entries is held too, and may have new ones.
	if found.now = local; lost && (local.Hash == remote.SideOf(on.Base(path)).Hash || p.Tree.IsVacant(path)) {
		found.now.State = history.State{}
	}
	found.steps = append(found.steps, p.stepsAfter(history.Timeline{Edits: arrivals}, since)...)
	return found
}

func (p Planner) stepsAfter(line history.Timeline, since time.Time) (steps []step) {
	for _, edit := range line.After(since) {
		s := step{before: file{edit.Path, edit.Before}, after: file{edit.Path, edit.After}, time: edit.Time, author: edit.Author, undivided: !edit.Earliest.IsZero()}
		if through := p.Remotes.Named(edit.Remote); through != nil && !through.Can.Atomic && edit.Kind == rows.Pulled {
			// What was done to it earlier, under another path, is not this rollback's to blame on anybody.
			if s.mayBeInherited = true; !edit.Dated.IsZero() && edit.Dated.Before(since) {
				s.author = revision.Author{}
			}
		}
		steps = append(steps, s)
	}
	return steps
}

func wordUnknown(line history.Timeline) string {
	why := deletion.LeftTooOld + ": its history is known from " + history.WordFrom(line.From)
	if line.Cause != nil {
		why += ", and a remote did not tell more (" + line.Cause.Error() + ")"
	}
	return why
}

func (p Planner) fileAt(path string) file {
	if entry := p.Tree.Look(path); entry.Present {
		return file{path, history.State{Hash: entry.Hash, Mode: entry.Mode}}
	}
	return file{Path: path}
}

// isListing reports whether the folder has a derived index or a log at path.
func (p Planner) isListing(path string) bool {
	if !remote.IsListingName(path) {
		return false
	}
	content, err := p.Tree.Content(path)
	return err == nil && p.Remotes.File(path).IsListing(content)
}

// findBrokenLinks notes the links to deleted pages that the rollback does not take out as well.
func (p Planner) findBrokenLinks(plan deletion.Plan) {
	deleting, rewritten := plan.Deleting(), map[string]string{}
	if len(deleting.Entries) == 0 {
		return
	}
	p.Tombstones.FindBrokenLinks(deleting.Entries, bundlepath.SetOf(deleting.Paths()))
	for _, entry := range plan.Entries {
		if entry.Put != nil {
			rewritten[entry.Path] = entry.Put.Text
		}
	}
	files := links.NewResolver(plan.Paths())
	for _, entry := range deleting.Entries {
		i, _ := slices.BinarySearchFunc(plan.Entries, entry.Path, func(entry deletion.Entry, path string) int { return cmp.Compare(entry.Path, path) })
		plan.Entries[i].LinkedBy = slices.DeleteFunc(entry.LinkedBy, func(page string) bool {
			text, changes := rewritten[page]
			return changes && !slices.Contains(files.Targets(page, []byte(text)), entry.Path)
		})
	}
}
