package history

import (
	"cmp"
	"errors"
	"regexp"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/wikisync/wikisync/backends"
	"github.com/wikisync/wikisync/internal/base/bundlepath"
	"github.com/wikisync/wikisync/internal/base/fault"
	"github.com/wikisync/wikisync/internal/base/stream"
	"github.com/wikisync/wikisync/internal/store/folder"
	"github.com/wikisync/wikisync/internal/store/rows"
	"github.com/wikisync/wikisync/syncer/internal/journal"
	"github.com/wikisync/wikisync/syncer/internal/remote"
)

// This file answers the commands history and show.

const (
	// A version that is a hash has versionDigits of it. Any version may be given by its first minDigits.
	versionDigits, minDigits = 16, 7
	// maxMoves bounds how many earlier names of a page are followed.
	maxMoves = 20
)

// savedVersionID matches what no remote can know of.
var savedVersionID = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`^\d{8}T\d+-\d+$`) })

// Move is a page's change of name. A list of them is newest first.
type Move struct {
	From, To string
	Time     time.Time
}

// Entry is an Edit as a person sees it listed.
type Entry struct {
	Edit
	// Waiting: the folder has not taken it in.
	Waiting bool
}

// Version names the text that an edit left, for TextOf. It is "" for a deletion.
func Version(edit Edit) string {
	switch {
	case !edit.After.Exists():
		return ""
	case edit.Revision != "":
		return edit.Revision
	}
	return edit.After.Hash.String()[:versionDigits]
}

// namesOf returns path, and then the names that its page had before.
func namesOf(path string, moves []Move) []string {
	names := []string{path}
	for _, move := range moves {
		if move.To == path && len(names) <= maxMoves {
			if path = move.From; !slices.Contains(names, path) {
				names = append(names, path)
			}
		}
	}
	return names
}

// List returns, newest first, the edits at and beneath path and under its earlier names; those of an index or a log
// only if it is path itself. Edits before from may be missing, unless that is zero. The connected
// remotes are asked for them, those that ration their calls only with rationed.
func (b *Book) List(path string, moves []Move, rationed bool) (entries []Entry, from time.Time, err error) {
	names := namesOf(path, moves)
	lines, err := b.timelines(names, time.Time{}, slices.DeleteFunc(b.byPreference(), func(on *remote.State) bool {
		return on.Offline || on.IsRationed() && !rationed
	}))
	if !slices.ContainsFunc(lines, func(line Timeline) bool { return line.Path == path }) {
		from = b.reachOf(lines)
	}
	for _, line := range lines {
		if err = cmp.Or(err, line.Cause); len(line.Edits) == 0 || line.Edits[0].Before.Exists() {
			from = later(from, line.From)
		}
		for _, edit := range line.Edits {
			entries = append(entries, Entry{Edit: edit})
		}
		for _, edit := range line.kept {
			edit.Remote = "" // it was made here
			entries = append(entries, Entry{Edit: edit})
		}
	}
	for _, on := range b.remotes.All {
		start := len(entries)
		for _, edit := range b.arrivals(on).Within(path) {
			edit.Derived = b.isDerived(edit.Path, nil)
			entries = append(entries, Entry{edit, true})
		}
		slices.Reverse(entries[start:])
	}
	entries = slices.DeleteFunc(entries, func(e Entry) bool {
		return e.Kind == rows.Joined || e.Derived && e.Path != path || !bundlepath.Within(e.Path, path) && isAfterItsMove(e.Edit, moves)
	})
	slices.Reverse(entries)
	slices.SortStableFunc(entries, func(a, b Entry) int { return cmp.Or(b.Time.Compare(a.Time), cmp.Compare(a.Path, b.Path)) })
	return entries, from, err
}

// reachOf is how far back a folder is known, whose files without edits have no timelines.
func (b *Book) reachOf(lines []Timeline) time.Time {
	reach := b.reach()
	for _, line := range lines {
		if line.From.Before(reach) {
			reach = line.From
		}
	}
	return reach
}

// isAfterItsMove reports whether an edit at a page's earlier name is the end of that name, or belongs to another page.
func isAfterItsMove(edit Edit, moves []Move) bool {
	i := slices.IndexFunc(moves, func(move Move) bool { return move.From == edit.Path })
	return !edit.After.Exists() || i >= 0 && !edit.Before.Exists() && edit.Time.After(moves[i].Time.Add(time.Second))
}

// Found is a file as it once was.
type Found struct {
	// Path is the name that it had then.
	Path    string
	Content []byte
	Mode    backends.Mode
	// Large, if set, stands for Content until Spool is closed.
	Large *stream.Content
	Spool *folder.Spool
	// Unsure: a remote that has not been asked may know of a later text that it had by then.
	Unsure bool
}

// TextAt returns the file that was at path at a time or, if it has moved there since, what it was under its earlier name.
// Like TextOf, it fails with journal.ErrOffline if a remote that is not connected may know.
func (b *Book) TextAt(path string, at time.Time, moves []Move) (Found, error) {
	// A record's time is cut to the second.
	names := namesOf(path, slices.DeleteFunc(slices.Clone(moves), func(move Move) bool { return move.Time.Before(at.Truncate(time.Second)) }))
	lines, err := b.Timelines(names, at)
	if err != nil {
		return Found{}, err
	}
	when, missing := at.Local().Format(time.DateTime), error(nil)
	for _, name := range names {
		i := slices.IndexFunc(lines, func(line Timeline) bool { return line.Path == name })
		if i < 0 {
			continue
		}
		unsure := slices.ContainsFunc(lines[i].After(at), func(edit Edit) bool { return !edit.Earliest.IsZero() && edit.Earliest.Before(at) })
		switch state, known := lines[i].At(at); {
		case !known && b.anyOffline():
			return Found{}, journal.ErrOffline
		case !known && !b.joined:
			return Found{}, fault.New(fault.NotFound, "nothing of %s reaches back to %s, and the folder has never synced", path, when).
				WithHint("run wikisync sync, so that its remote's history can be asked")
		case !known:
			return Found{}, cmp.Or(lines[i].Cause, notFound(path, "nothing of %s reaches back to %s: it is known from %s",
				path, when, WordFrom(lines[i].From)))
		case unsure && lines[i].Cause != nil:
			return Found{}, lines[i].Cause
		case state.Exists():
			found, err := b.text(name, state, "at "+when)
			found.Unsure = unsure
			return found, err
		case unsure && b.anyOffline():
			return Found{}, journal.ErrOffline
		case missing != nil:
		case len(lines[i].After(at)) == len(lines[i].Edits) && len(lines[i].Edits) > 0:
			missing = notFound(path, "%s did not exist yet at %s", path, when)
		default:
			missing = notFound(path, "%s had been deleted at %s", path, when)
		}
	}
	if missing == nil && at.Before(b.reach()) && b.anyOffline() {
		return Found{}, journal.ErrOffline
	}
	return Found{}, cmp.Or(missing, b.failure, notFound(path, "no file %s is known at %s", path, when))
}

// TextOf returns the text of path, or of an earlier name, that has a Version or the id of a saved version.
func (b *Book) TextOf(path, version string, moves []Move) (Found, error) {
	names := namesOf(path, moves)
	if found, err := b.largeVersion(version); err != nil || slices.Contains(names, found.Path) {
		return found, err
	}
	saved, err := b.ledger.Load(version)
	if found, ok := saved[version]; err != nil || ok && slices.Contains(names, found.Path) {
		return Found{Path: found.Path, Content: notNil(found.Content), Mode: found.Mode}, err
	}
	if savedVersionID().MatchString(version) {
		return Found{}, notFound(path, "%s has no saved version %q", path, version)
	}
	entries, _, err := b.List(path, moves, true)
	for _, e := range entries {
		abbreviates := func(id string) bool {
			return len(version) >= minDigits && strings.HasPrefix(id, strings.ToLower(version))
		}
		matches := version == e.Revision || isHex(e.Revision) && abbreviates(e.Revision) || !e.After.Hash.IsZero() && abbreviates(e.After.Hash.String())
		if matches && e.After.Exists() && slices.Contains(names, e.Path) {
			return b.text(e.Path, e.After, "in version "+version)
		}
	}
	if b.anyOffline() {
		return Found{}, journal.ErrOffline
	}
	return Found{}, cmp.Or(err, notFound(path, "%s has no version %q", path, version))
}

func isHex(text string) bool { return strings.Trim(text, "0123456789abcdef") == "" }

func (b *Book) text(path string, state State, which string) (Found, error) {
	if found := b.largeText(path, state); found.Large != nil {
		return found, nil
	}
	texts := []Text{{Path: path, State: state}}
	err := cmp.Or(b.Load(texts), texts[0].Err)
	if errors.Is(err, ErrNotKept) {
		err = notFound(path, "no copy is left of %s as it was %s, here or on a remote", path, which)
	}
	return Found{Path: path, Content: texts[0].Content, Mode: state.Mode}, err
}

func (b *Book) anyOffline() bool {
	return b.remotes.Any(func(on *remote.State) bool { return on.Offline })
}

func notFound(path, format string, args ...any) error {
	return fault.New(fault.NotFound, format, args...).WithHint("see wikisync history %s", bundlepath.ShellWord(path))
}
