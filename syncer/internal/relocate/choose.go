package relocate

import (
	"fmt"
	"path"
	"slices"
	"strings"

	"github.com/wikisync/wikisync/backends"
	"github.com/wikisync/wikisync/internal/base/bundlepath"
	"github.com/wikisync/wikisync/internal/base/fault"
	"github.com/wikisync/wikisync/internal/format/deletion"
	"github.com/wikisync/wikisync/internal/store/disk"
	"github.com/wikisync/wikisync/syncer/internal/decide"
)

// Choose returns the move of a file, a concept or a folder. With into, to is a folder, even one that is not there yet.
func (s *Stage) Choose(from, to string, into bool, how deletion.How) (Job, error) {
	files := s.files()
	source, isFolder, err := s.source(from, files)
	if err != nil {
		return Job{}, err
	}
	// On a disk that ignores case, the source answers to its new name too.
	renamesCase := strings.EqualFold(source, to) && len(decide.Beneath(to, files)) == 0
	switch {
	case to == "" || into && !isFolder || source != to && !renamesCase && s.isFolder(to):
		to = bundlepath.Join(to, bundlepath.Base(source))
	case !isFolder && bundlepath.IsMarkdown(source) && !bundlepath.IsMarkdown(to) && (source != from || !hasKnownExtension(to)):
		to += ".md"
	}
	if err := s.checkEnds(source, to, isFolder, files); err != nil {
		return Job{}, err
	}
	if !isFolder {
		return s.check(Job{How: how, Moves: []deletion.Move{{From: source, To: to}}}, files)
	}
	job := Job{How: how}
	for _, file := range decide.Beneath(source, files) {
		if problem := s.tree.Look(file).Problem; problem == nil || problem.Kind != backends.Skipped {
			job.Moves = append(job.Moves, deletion.Move{From: file, To: to + file[len(source):]})
		}
	}
	if len(job.Moves) == 0 {
		return job, nothingSyncs(source)
	}
	for _, on := range s.remotes.All {
		for file := range on.Bases(source) {
			if !s.tree.Look(file).Exists() && s.whyHeld(file) != "" {
				return job, s.held(file)
			}
		}
	}
	for _, file := range s.leftIn(source, job) {
		job.Notes = append(job.Notes, file+" stays where it is, since it is ignored or does not sync")
	}
	return s.check(job, files)
}

// knownExtensions are those that a page may be given in place of .md. Any other end, as in "Release 1.2", is part of its name.
var knownExtensions = strings.Fields(`.adoc .bak .csv .htm .html .json .markdown .mdown .mdx .mkd .old .org .qmd .rmd .rst
	.sql .tex .text .tmpl .toml .tsv .txt .xml .yaml .yml`)

func hasKnownExtension(file string) bool {
	return slices.Contains(knownExtensions, strings.ToLower(path.Ext(file)))
}

// source finds what a person means by from: a file, else a folder, else a concept.
func (s *Stage) source(from string, files []string) (found string, isFolder bool, err error) {
	switch {
	case from == "":
		return "", false, fault.New(fault.Usage, "the bundle itself cannot be moved").WithHint("name a file or a folder in it")
	case bundlepath.IsRecord(from):
		return "", false, reserved(from)
	case s.tree.Look(from).Exists():
		return from, false, nil
	case len(decide.Beneath(from, files)) > 0:
		return from, true, nil
	case s.tree.Look(from + ".md").Exists():
		return from + ".md", false, nil
	}
	for _, file := range []string{from, from + ".md"} {
		if to, id := s.tombstones.MovedTo(file); to != "" {
			return "", false, fault.New(fault.NotFound, "%s has already moved to %s, by plan %s", file, to, id).
				WithHint("wikisync sync publishes that, and wikisync undo %s reverses it", id)
		} else if s.whyHeld(file) != "" {
			return "", false, s.held(file)
		}
	}
	if s.isFolder(from) {
		return "", false, nothingSyncs(from)
	}
	return "", false, fault.New(fault.NotFound, "there is no file, folder or concept %q", from).WithHint("check the path; wikisync list shows the concepts")
}

func nothingSyncs(dir string) error {
	return fault.New(fault.Refused, "%s holds no file that syncs", dir).WithHint("check its spelling, or move it by hand")
}

func (s *Stage) isFolder(dir string) bool {
	entry := s.tree.Look(dir)
	if entry.Obstacle != dir {
		return false
	}
	info, err := s.tree.Disk().Lstat(dir)
	return err != nil || info.Kind == disk.Dir // one that is spelled otherwise on disk is not found by this name
}

// checkEnds refuses what is wrong with the two paths as they were given.
func (s *Stage) checkEnds(from, to string, isFolder bool, files []string) error {
	renamed := !strings.EqualFold(bundlepath.Base(from), bundlepath.Base(to))
	switch {
	case from == to:
		return fault.New(fault.Usage, "%s is there already", from).WithHint("give another name or folder")
	case bundlepath.Within(to, from):
		return fault.New(fault.Usage, "%s cannot move into itself", from).WithHint("give a place outside it")
	case isFolder && len(decide.Beneath(to, files)) > 0:
		return fault.New(fault.Refused, "the folder %s exists and is not empty", to).WithHint("give another name, or move the files one by one")
	case isFolder:
		return nil
	case isGitRules(from) || isGitRules(to):
		return fault.New(fault.Usage, "%s to %s would change which files are published", from, to).WithHint("move .gitignore and .gitattributes by hand")
	case s.listing(from) != nil || s.inWiki() && bundlepath.IsLog(from) && bundlepath.Dir(from) == "":
		return fault.New(fault.Usage, "%s is kept for its folder by wikisync", from).WithHint("move the folder, or the pages in it")
	case renamed && (s.mayList(to) || s.inWiki() && bundlepath.IsLog(to)):
		return reserved(to)
	}
	return nil
}

func reserved(file string) error {
	return fault.New(fault.Usage, "%s is reserved", file).WithHint("use another path")
}

func (s *Stage) held(file string) error {
	hint := "see wikisync status; wikisync restore " + bundlepath.ShellWord(file) + " keeps it, and wikisync mv --held confirms a move made by hand"
	if s.rescues.InConflict(file) {
		hint = fmt.Sprintf("settle it first: wikisync resolve %s --take local|remote", bundlepath.ShellWord(file))
	}
	if s.onlyClashesByName(file) {
		hint += "; if they are two pages, wikisync mv --no-links gives yours another name"
	}
	return fault.New(fault.Refused, "%s cannot move, since it %s", file, s.whyHeld(file)).WithHint("%s", hint)
}

// leftIn returns what the disk would still hold in dir after a job, ignored or not.
func (s *Stage) leftIn(dir string, job Job) (left []string) {
	going := bundlepath.Set{}
	for _, move := range job.Moves {
		for at := move.From; at != "" && !going[at]; at = bundlepath.Dir(at) {
			going[at] = true
		}
	}
	var list func(onDisk string)
	list = func(onDisk string) {
		infos, err := s.tree.Disk().List(onDisk)
		if err != nil {
			left = append(left, onDisk)
		}
		for _, info := range infos {
			name := bundlepath.Join(onDisk, info.Name)
			switch at := bundlepath.Normal(name); {
			case !bundlepath.Within(at, dir) && !bundlepath.Within(dir, at):
			case !going[at]:
				left = append(left, at)
			case info.Kind == disk.Dir:
				list(name)
			}
		}
	}
	list("")
	slices.Sort(left)
	return left
}
