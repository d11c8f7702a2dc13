package folder

import (
	"context"
	"errors"
	"io/fs"
	"path"
	"slices"
	"strings"
	"time"

	"github.com/sourcegraph/conc/iter"

	"github.com/wikisync/wikisync/backends"
	"github.com/wikisync/wikisync/internal/base/bundlepath"
	"github.com/wikisync/wikisync/internal/base/digest"
	"github.com/wikisync/wikisync/internal/format/okf"
	"github.com/wikisync/wikisync/internal/store/disk"
)

const readsPerBatch = 2000

// Identify reads the entries, in parallel, to fill in their hashes. An entry
// that has vanished becomes absent, and one that cannot be read gets a Problem.
func (f *Folder) Identify(ctx context.Context, entries []*Entry) error {
	for chunk := range slices.Chunk(entries, readsPerBatch) {
		f.disk.Batch(func() {
			iter.ForEach(chunk, func(entry **Entry) {
				if ctx.Err() == nil {
					f.IdentifyOne(*entry)
				}
			})
		})
	}
	return ctx.Err()
}

// IdentifyOne is Identify for a single entry.
func (f *Folder) IdentifyOne(entry *Entry) {
	started := time.Now()
	content, hash, info, err := f.readToIdentify(entry)
	switch {
	case errors.Is(err, fs.ErrNotExist):
		entry.Present = false
	case errors.Is(err, disk.ErrTooLarge):
		entry.Present, entry.Problem = false, f.tooLarge(entry.Path)
	case err != nil:
		entry.Present, entry.Problem = false, Trouble(entry.Path, "read", err)
	default:
		entry.describe(content, hash, modeOf(info))
		entry.Stamp = info.Stamp
		entry.Settled = info.Stamp.Settled(started)
		if entry.Mode == backends.Link {
			f.judgeLink(entry, string(content))
		}
	}
}

func (e *Entry) describe(content []byte, hash digest.Hash, mode backends.Mode) {
	e.Present, e.Mode, e.Hash = true, mode, hash
	e.Concept = IsConcept(e.Path, content, mode)
}

// IsConcept reports whether a file belongs in its folder's index.
func IsConcept(path string, content []byte, mode backends.Mode) bool {
	_, concept := okf.Summarize(path, content)
	return concept && mode != backends.Link
}

func (f *Folder) judgeLink(entry *Entry, target string) {
	entry.Settled = false // whether a link dangles does not show in its stamp
	if problem := linkProblem(entry.Path, target); problem != nil {
		entry.Present, entry.Problem = false, problem
		return
	}
	resolved := path.Join(bundlepath.Dir(entry.Path), target)
	entry.Dangling = resolved == "." || bundlepath.Within(entry.Path, resolved) || !f.disk.Resolves(entry.name)
}

// linkProblem says why a link at linkPath may not sync, or returns nil. A ".."
// is allowed only at the start of the target, so that a chain of links that
// each stay inside the bundle stays inside too.
func linkProblem(linkPath, target string) *backends.Problem {
	if !disk.KeepsModes {
		return skipped(linkPath, "it is a link, which this system does not keep")
	}
	rest := strings.TrimPrefix(target, "./")
	for strings.HasPrefix(rest, "../") {
		rest = rest[len("../"):]
	}
	resolved := path.Join(bundlepath.Dir(linkPath), target)
	climbsLate := rest != ".." && strings.Contains("/"+rest+"/", "/../")
	if target == "" || path.IsAbs(target) || strings.ContainsAny(target, `\:`) || climbsLate || resolved != "." && bundlepath.Check(resolved) != nil {
		return skipped(linkPath, "it is a link that does not stay inside the bundle")
	}
	return nil
}

// Read returns an identified file's content, or ErrChanged if it is no longer that.
func (f *Folder) Read(entry *Entry) ([]byte, error) {
	content, _, err := f.reread(entry)
	return content, err
}

func (f *Folder) reread(entry *Entry) ([]byte, disk.Info, error) {
	if !entry.Present {
		return nil, disk.Info{}, ErrChanged
	}
	content, info, err := f.disk.Read(entry.name, f.maxSize)
	changed := errors.Is(err, fs.ErrNotExist) || errors.Is(err, disk.ErrBusy) || errors.Is(err, disk.ErrTooLarge)
	if changed || err == nil && (digest.Of(content) != entry.Hash || modeOf(info) != entry.Mode) {
		return nil, info, ErrChanged
	}
	if err != nil {
		return nil, info, Trouble(entry.Path, "read", err)
	}
	return content, info, nil
}
