package relocate

import (
	"bytes"
	"cmp"
	"maps"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/sourcegraph/conc/iter"

	"github.com/wikisync/wikisync/backends"
	"github.com/wikisync/wikisync/internal/base/bundlepath"
	"github.com/wikisync/wikisync/internal/base/deed"
	"github.com/wikisync/wikisync/internal/base/digest"
	"github.com/wikisync/wikisync/internal/format/deletion"
	"github.com/wikisync/wikisync/internal/format/links"
	"github.com/wikisync/wikisync/internal/format/okf"
	"github.com/wikisync/wikisync/internal/store/folder"
	"github.com/wikisync/wikisync/ledger"
	"github.com/wikisync/wikisync/syncer/internal/decide"
	"github.com/wikisync/wikisync/syncer/internal/journal"
	"github.com/wikisync/wikisync/syncer/internal/local"
	"github.com/wikisync/wikisync/syncer/internal/tombstone"
)

// Work is what the folder still lacks of a Job. It is worked out from the folder
// as it is, so that a move which was cut short is finished in the same way.
type Work struct {
	Job
	// Relinked lists, by their new paths, the files other than derived indexes whose links change.
	Relinked []string
	// Lost lists the old paths whose content is nowhere to be had.
	Lost []string
	// Taken lists the old paths at whose new one somebody has since put another file.
	Taken []string
	// Safe holds the old paths, each with the content that may go once its new path is written.
	Safe map[string]digest.Hash

	*Stage
	to map[string]string
	// before lists the files as they were when the move began.
	before   []string
	relinker *links.Relinker
	// listRelinker is that of the derived indexes.
	listRelinker *links.Relinker
	pages        []*page
}

// page is one file that the move may write.
type page struct {
	// from and to are the same unless it moves.
	from, to string
	// entry is absent if content comes from a saved version, or the file is new.
	entry *folder.Entry
	mode  backends.Mode
	// content is nil while it is that of entry.
	content []byte
	// mayList: it is a derived index, if its content is that of one. leaving holds the paths whose entries it loses.
	mayList  bool
	leaving  map[string]bool
	relinked bool
	err      error
}

// Plan reads the folder's pages. It writes nothing.
func (s *Stage) Plan(job Job) (*Work, error) {
	w := &Work{Job: job, Stage: s, Safe: maps.Clone(job.Old), to: map[string]string{}, Relinked: []string{}}
	from, to := job.Paths()
	for _, move := range job.Moves {
		w.to[move.From] = move.To
	}
	arrived := bundlepath.SetOf(to)
	w.before = slices.Concat(slices.DeleteFunc(s.files(), func(file string) bool { return arrived[file] }), from, job.Dropped())
	slices.Sort(w.before)
	w.before = slices.Compact(w.before)
	w.relinker = links.NewRelinker(w.before, w.to)
	w.listRelinker = w.relinker
	if missing := w.missingNamesakes(); len(missing) > 0 {
		w.listRelinker = links.NewRelinker(append(missing, w.before...), w.to)
	}
	if err := w.gather(); err != nil {
		return nil, err
	}
	arrivals, err := w.takeEntries()
	if err != nil {
		return nil, err
	}
	s.tree.Disk().Batch(func() { iter.ForEach(w.pages, func(p **page) { w.relink(*p) }) })
	w.giveEntries(arrivals)
	w.relistFolders()
	w.pages = slices.DeleteFunc(w.pages, func(p *page) bool { return !w.wants(p) })
	slices.Sort(w.Relinked)
	return w, nil
}

// missingNamesakes returns the synced files that the folder lacks, and that are named like one that moves.
// An index still lists them, and such an entry must not pass for a link by name to the other file.
func (w *Work) missingNamesakes() (missing []string) {
	name := func(file string) string { return strings.ToLower(bundlepath.Base(file)) }
	from, to := w.Paths()
	names, arriving := map[string]bool{}, bundlepath.SetOf(to)
	for _, file := range from {
		names[name(file)] = true
	}
	for _, on := range w.remotes.All {
		for _, file := range on.SyncedPaths() {
			if names[name(file)] && !arriving[file] && !w.tree.Look(file).Exists() {
				missing = append(missing, file)
			}
		}
	}
	return missing
}

// gather finds the files that are yet to be written at a new path, and those that may link to one.
func (w *Work) gather() error {
	done, err := w.rewritten()
	if err != nil {
		return err
	}
	gone := map[string]*page{}
	for _, file := range w.before {
		_, old := w.Old[file]
		p := &page{from: file, to: cmp.Or(w.to[file], file), entry: w.tree.Look(file), mayList: w.mayList(file)}
		switch p.mode = p.entry.Mode; {
		case p.to == file && (old || done[file] || !p.entry.Present || !w.mayLink(p)):
			continue
		case p.to != file && w.tree.Look(p.to).Present:
			if !w.isWritten(p) {
				w.Taken = append(w.Taken, file)
			}
			continue
		case !p.entry.Present:
			gone[file] = p
		case old:
			w.Safe[file] = p.entry.Hash
		}
		w.pages = append(w.pages, p)
	}
	return w.load(gone)
}

// isWritten reports whether the file at a page's new path is that page, edited since or not.
func (w *Work) isWritten(p *page) bool {
	if hash := w.tree.Look(p.to).Hash; !p.entry.Present || p.mayList || p.mode == backends.Link || hash == p.entry.Hash || p.entry.Hash != w.Old[p.from] {
		return true
	}
	old, _ := w.tree.Read(p.entry)
	there, _ := w.tree.Content(p.to)
	moved := w.relinker.Rewrite(p.from, old)
	return bytes.Equal(moved, there) || decide.Resembles(decide.PhrasesOf(moved), decide.PhrasesOf(there))
}

// rewritten returns the files that an earlier attempt has replaced. A second rewrite could change a link again.
func (w *Work) rewritten() (map[string]bool, error) {
	if w.ID == "" {
		return nil, nil
	}
	saved, err := w.journal.VersionsOf(w.before...)
	done := map[string]bool{}
	for file, versions := range saved {
		if i := slices.IndexFunc(versions, func(version ledger.Version) bool { return version.Reason == w.reason() }); i >= 0 {
			done[file] = versions[i].Hash != w.tree.Look(file).Hash
		}
	}
	return done, err
}

func (j Job) reason() string { return deed.RelinkedBy + j.ID }

func (w *Work) mayLink(p *page) bool {
	return p.mayList || w.How == deletion.Relinked && (bundlepath.IsMarkdown(p.from) || p.mode == backends.Link)
}

// load takes from the saved versions the files that had to go before their new paths could be written.
func (w *Work) load(gone map[string]*page) error {
	if len(gone) == 0 {
		return nil
	}
	saved, err := w.journal.VersionsOf(slices.Collect(maps.Keys(gone))...)
	if err != nil {
		return err
	}
	var versions []ledger.Version
	for file := range gone {
		if i := slices.IndexFunc(saved[file], func(version ledger.Version) bool { return version.Reason == tombstone.Reason(w.ID) }); i >= 0 {
			versions = append(versions, saved[file][i])
		} else {
			w.Lost = append(w.Lost, file)
		}
	}
	return w.journal.InChunks(versions, func(chunk []ledger.Version) error {
		for _, version := range chunk {
			gone[version.Path].content, gone[version.Path].mode = append([]byte{}, version.Content...), version.Mode
		}
		return nil
	})
}

// relink runs in parallel, so it changes nothing but p.
func (w *Work) relink(p *page) {
	if !w.mayLink(p) {
		return
	}
	old := p.content
	if old == nil {
		if old, p.err = w.tree.Read(p.entry); p.err != nil {
			return
		}
	}
	derived, content := p.mayList && p.mode != backends.Link && okf.IsListing(old), old
	relinker := w.relinker
	if derived {
		content, relinker = w.withoutStale(bundlepath.Dir(p.from), old), w.listRelinker
	}
	switch {
	case !derived && w.How != deletion.Relinked:
	case p.mode == backends.Link:
		content = w.retarget(p, string(old))
	case len(p.leaving) > 0:
		content = relinker.Rewrite(p.from, okf.WithoutEntries(bundlepath.Dir(p.from), content, p.leaving))
	default:
		content = relinker.Rewrite(p.from, content)
	}
	if !bytes.Equal(content, old) {
		if derived {
			content = withoutRepeats(bundlepath.Dir(p.to), content)
		}
		p.content, p.relinked = append([]byte{}, content...), !derived
	}
}

// withoutStale drops a bare entry that leads to a new path before any page is there, if the index lists the page that is coming.
func (w *Work) withoutStale(dir string, index []byte) []byte {
	blocks, coming, stale := okf.ParseIndex(dir, index).Blocks, map[string]bool{}, map[string]bool{}
	for _, block := range blocks {
		if block.Entry != nil && w.to[block.Entry.Target] != "" {
			coming[w.to[block.Entry.Target]] = true
		}
	}
	for _, block := range blocks {
		if entry := block.Entry; entry != nil && coming[entry.Target] && w.to[entry.Target] == "" && strings.TrimSpace(entry.Description+entry.Notes) == "" {
			stale[entry.Target] = true
		}
	}
	if len(stale) == 0 {
		return index
	}
	return okf.WithoutEntries(dir, index, stale)
}

// retarget returns the target of a symbolic link, so that it leads to the same file.
func (w *Work) retarget(p *page, target string) []byte {
	file := path.Join(bundlepath.Dir(p.from), target)
	if inside := decide.Beneath(file, w.before); len(inside) > 0 && w.movesWhole(file, w.folderOf(file, inside[0])) {
		file = w.folderOf(file, inside[0])
	}
	file = cmp.Or(w.to[file], file)
	if relative, err := filepath.Rel("/"+bundlepath.Dir(p.to), "/"+file); err == nil && path.Join(bundlepath.Dir(p.to), target) != file {
		target = filepath.ToSlash(relative)
	}
	return []byte(target)
}

// wants reports whether a page is written, and notes one that should be and cannot.
func (w *Work) wants(p *page) bool {
	why := ""
	if p.from == p.to && p.content != nil {
		why = w.whyHeld(p.from)
	} else if p.from == p.to && p.err != nil {
		why = "could not be read"
	}
	if why != "" {
		w.Notes = append(w.Notes, "the links in "+p.from+" stay as they are, since it "+why)
		return false
	}
	if p.relinked {
		w.Relinked = append(w.Relinked, p.to)
	}
	return p.content != nil || p.from != p.to
}

// Writes hands install, a chunk at a time, the writes of the new paths or else those of the files that stay.
// It returns why each that failed did, by its path before the move.
func (w *Work) Writes(newPaths bool, install func([]*local.Write) error) (failed map[string]error, err error) {
	failed = map[string]error{}
	pages := slices.DeleteFunc(slices.Clone(w.pages), func(p *page) bool { return (p.from != p.to) != newPaths })
	for len(pages) > 0 && err == nil {
		var writes []*local.Write
		var from []string
		for size := 0; len(pages) > 0 && size < journal.ChunkBytes; pages = pages[1:] {
			if write := w.write(pages[0]); write.Err != nil {
				failed[pages[0].from] = write.Err
			} else {
				writes, from, size = append(writes, write), append(from, pages[0].from), size+write.Size()
			}
		}
		err = install(writes)
		for i, write := range writes {
			if write.Err != nil {
				failed[from[i]] = write.Err
			}
		}
	}
	return failed, err
}

func (w *Work) write(p *page) *local.Write {
	write := local.Replace(w.tree.Look(p.to), p.content, w.reason())
	write.Mode, write.Action, write.Err = p.mode, decide.Edited, p.err
	switch old := write.Old; {
	case p.err != nil:
	case old.Problem != nil:
		write.Err = old.Problem
	case old.Obstacle != "":
		write.Err = &backends.Problem{Message: old.Obstacle + " is in the way", Hint: "rename it"}
	case p.content == nil:
		write.Content, write.Err = w.tree.Read(p.entry)
	}
	if p.from != p.to {
		write.Action = decide.Moved
	}
	return write
}

// InTheWay returns the old paths that must go before the new ones can be written, as
// for a change of letter case on a disk that ignores it, each with what it holds.
func (s *Stage) InTheWay(job Job) map[string]digest.Hash {
	old := map[string]digest.Hash{}
	for _, move := range job.Moves {
		if entry := s.tree.Look(move.From); entry.Present && inOtherCase(s.tree.Look(move.To).Obstacle, move.From) != "" {
			old[move.From] = entry.Hash
		}
	}
	return old
}
