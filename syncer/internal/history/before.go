package history

import (
	"cmp"
	"slices"

	"github.com/wikisync/wikisync/internal/base/revision"
	"github.com/wikisync/wikisync/syncer/internal/journal"
)

// TextNamed is TextOf, but also knows the names that revision.Before gives. After a merge, the text
// that an edit replaced is not that of the edit listed before it. Content is nil if the edit made the file.
func (b *Book) TextNamed(path, name string, moves []Move) (Found, error) {
	version, made, before := revision.CutBefore(name)
	if !before {
		return b.TextOf(path, name, moves)
	}
	entries, _, err := b.List(path, moves, true)
	names := namesOf(path, moves)
	entries = slices.DeleteFunc(entries, func(e Entry) bool { return Version(e.Edit) != version || !slices.Contains(names, e.Path) })
	if len(entries) == 0 && b.anyOffline() {
		return Found{}, journal.ErrOffline
	} else if len(entries) == 0 {
		return Found{}, cmp.Or(err, notFound(path, "%s has no version %q", path, name))
	}
	// A remote's dates are fitted to what else is known, so they may differ a little between two listings.
	edit := slices.MinFunc(entries, func(x, y Entry) int { return cmp.Compare(x.Time.Sub(made).Abs(), y.Time.Sub(made).Abs()) })
	if !edit.Before.Exists() {
		return Found{Path: edit.Path}, nil
	}
	return b.text(edit.Path, edit.Before, "before that edit")
}
