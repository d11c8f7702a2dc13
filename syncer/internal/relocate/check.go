package relocate

import (
	"cmp"
	"slices"
	"strings"

	"github.com/wikisync/wikisync/internal/base/bundlepath"
	"github.com/wikisync/wikisync/internal/base/digest"
	"github.com/wikisync/wikisync/internal/base/fault"
	"github.com/wikisync/wikisync/internal/format/deletion"
	"github.com/wikisync/wikisync/internal/format/gitattr"
	"github.com/wikisync/wikisync/syncer/internal/decide"
	"github.com/wikisync/wikisync/syncer/internal/remote"
)

// check refuses a job that would lose a file or publish a private one, and completes any other.
func (s *Stage) check(job Job, files []string) (Job, error) {
	job.Old = map[string]digest.Hash{}
	going, cleared := map[string]bool{}, map[string]bool{"": true}
	for _, move := range job.Moves {
		if err := cmp.Or(s.checkSource(move.From, job.How), s.checkTarget(move, job, cleared)); err != nil {
			return job, err
		}
		// Without these rules, the ignored files that stay would be published.
		if going[move.From] = true; isGitRules(move.From) && len(s.leftIn(bundlepath.Dir(move.From), job)) > 0 {
			job.Notes = append(job.Notes, move.From+" is copied, since it may cover files that stay")
		} else {
			job.Old[move.From] = s.tree.Look(move.From).Hash
		}
	}
	job.Notes = append(s.changesOfSight(job), job.Notes...)
	_, arriving := job.Paths()
	staying := slices.DeleteFunc(slices.Clone(files), func(file string) bool { return going[file] })
	if err := checkCase(arriving, staying); err != nil {
		return job, err
	}
	mayGo := func(file string) bool {
		return s.listing(file) != nil && decide.IsBare(s.listing(file)) && s.checkSource(file, job.How) == nil
	}
	for _, file := range decide.IndexesLeftAlone(going, slices.Concat(staying, arriving, s.onlyOnRemotes()), mayGo) {
		job.Old[file] = s.tree.Look(file).Hash
	}
	if len(job.Old) > deletion.MaxEntries {
		return job, fault.New(fault.Usage, "a move may take up to %d files, not %d", deletion.MaxEntries, len(job.Old)).WithHint("move the subfolders one by one")
	}
	return job, nil
}

// changesOfSight warns of the files that cross a remote's filter.
func (s *Stage) changesOfSight(job Job) (notes []string) {
	for _, on := range s.remotes.All {
		for _, move := range job.Moves {
			if was := on.Sees(move.From); was == on.Sees(move.To) || remote.IsListingName(move.From) {
				continue
			} else if was {
				notes = append(notes, move.From+" leaves "+on.Name+", whose filter hides "+move.To)
			} else {
				notes = append(notes, move.From+" was hidden from "+on.Name+", and is published there as "+move.To)
			}
		}
	}
	return notes
}

// onlyOnRemotes returns the files that are yet to be pulled, or are held as missing.
func (s *Stage) onlyOnRemotes() (paths []string) {
	for _, on := range s.remotes.All {
		for _, file := range on.PendingPaths() {
			if on.Current(file) != nil && !s.tree.Look(file).Exists() && len(s.tombstones.Active(file)) == 0 {
				paths = append(paths, file)
			}
		}
	}
	return paths
}

func isGitRules(file string) bool {
	return strings.EqualFold(bundlepath.Base(file), ".gitignore") || strings.EqualFold(bundlepath.Base(file), gitattr.FileName)
}

func (s *Stage) checkSource(file string, how deletion.How) error {
	entry := s.tree.Look(file)
	switch {
	case entry.Problem != nil:
		return fault.New(fault.Refused, "%s cannot move: %s", file, entry.Problem.Message).WithHint("%s", cmp.Or(entry.Problem.Hint, "move it by hand"))
	case !decide.MayBePlanned(file):
		return reserved(file)
	case s.remotes.Private(file):
		return fault.New(fault.Refused, "%s is not published, and a move might publish it: %s", file, cmp.Or(s.remotes.Withheld(file), "it is ignored")).
			WithHint("move it by hand, with git mv if git tracks it")
	case s.whyHeld(file) != "" && (how == deletion.Relinked || !s.onlyClashesByName(file)):
		return s.held(file)
	}
	return nil
}

// checkTarget adds to cleared the paths that it has found to be in no file's way.
func (s *Stage) checkTarget(move deletion.Move, job Job, cleared map[string]bool) error {
	to := move.To
	if err := bundlepath.Check(to); err != nil {
		return fault.New(fault.Usage, "%q cannot be used: %w", to, err).WithHint("give another name")
	} else if !decide.MayBePlanned(to) || bundlepath.IsRecord(strings.ToLower(to)) {
		return reserved(to)
	}
	switch entry := s.tree.Look(to); {
	case entry.Present:
		return taken(move, to+" exists")
	case entry.Problem != nil:
		return taken(move, entry.Problem.Path+": "+entry.Problem.Message)
	case entry.Obstacle != "" && !cleared[entry.Obstacle] && !s.makesWay(entry.Obstacle, move.From, job):
		return taken(move, entry.Obstacle+" is in the way")
	default:
		if err := s.checkRemotes(move, cleared); err != nil {
			return err
		}
		cleared[entry.Obstacle] = true
	}
	why := cmp.Or(s.remotes.Withheld(to), s.tree.Untracked(to))
	if why == "" && s.tree.Ignores(to) && !s.tree.Tracks(to) {
		why = "an ignore rule matches it"
	}
	if why != "" {
		return fault.New(fault.Refused, "%s would not be published: %s", to, why).
			WithHint("give another name; to take a page off the remotes, use wikisync delete")
	}
	return nil
}

// makesWay reports whether obstacle is, in another letter case, a file or folder that the job takes away whole.
func (s *Stage) makesWay(obstacle, from string, job Job) bool {
	namesake := inOtherCase(obstacle, from)
	return namesake != "" && len(s.leftIn(namesake, job)) == 0
}

// inOtherCase returns the file, or the folder above it, that differs from name only in letter case, or "".
func inOtherCase(name, file string) string {
	for file != "" && (file == name || !strings.EqualFold(file, name)) {
		file = bundlepath.Dir(file)
	}
	return file
}

func (s *Stage) checkRemotes(move deletion.Move, cleared map[string]bool) error {
	for at := move.To; !cleared[at]; at = bundlepath.Dir(at) {
		for _, on := range s.remotes.All {
			if s.keeps(on, at) || at == move.To && on.HasAny(at) && !s.tombstones.NamesWithin(at) {
				return taken(move, on.Name+" has "+at)
			}
		}
	}
	return nil
}

// keeps reports whether a remote has a file that no record takes away.
func (s *Stage) keeps(on *remote.State, file string) bool {
	current := on.Current(file)
	return current != nil && !slices.Contains(s.deletedForms(file), current.Hash)
}

func taken(move deletion.Move, why string) error {
	return fault.New(fault.Refused, "%s cannot move to %s: %s", move.From, move.To, why).
		WithHint("nothing is overwritten; choose another name, or move or delete what is there first")
}

// checkCase refuses a new name that a disk which ignores letter case would take for one that stays.
func checkCase(arriving, staying []string) error {
	exact, folded := map[string]bool{"": true}, map[string]string{}
	for _, file := range staying {
		for ; !exact[file]; file = bundlepath.Dir(file) {
			exact[file], folded[strings.ToLower(file)] = true, file
		}
	}
	for _, file := range arriving {
		for ; !exact[file]; file = bundlepath.Dir(file) {
			if other := folded[strings.ToLower(file)]; other != "" {
				return fault.New(fault.Refused, "%s differs only in letter case from %s", file, other).WithHint("spell it the same, or choose another name")
			}
		}
	}
	return nil
}

// onlyClashesByName reports whether a file is in conflict with another page of its name, which has the path once it has moved.
// A link to that path may mean either, so none may be rewritten.
func (s *Stage) onlyClashesByName(file string) bool {
	return s.rescues.InConflict(file) && !s.rescues.Has(file) && !s.remotes.Synced(file)
}
