package history

import (
	"slices"
	"time"

	"github.com/wikisync/wikisync/internal/base/revision"
	"github.com/wikisync/wikisync/internal/store/rows"
	"github.com/wikisync/wikisync/syncer/internal/remote"
)

// creditCommits gives the edits that a clone's own commits made, once a push since cursor
// has published those, to their authors. Until then they count for the local identity.
func (b *Book) creditCommits(to *remote.State, cursor string) {
	now := to.Head().Cursor
	if now == cursor || !to.NamesAuthors() || to.Connection.HasCall() {
		return
	}
	got, err := to.Revisions(revision.Query{After: cursor}, now)
	if err != nil {
		return
	}
	paths, byPath := editsByPath(to, got.List)
	for _, path := range paths {
		recent, keys := []Edit(nil), []string(nil)
		for key, edit := range b.ledger.Edits.Within(path + rows.EditsOf) {
			if isKept(edit) {
				continue
			}
			if recent, keys = append(recent, edit), append(keys, key); edit.Kind != rows.Pulled && edit.Kind != rows.Joined {
				break
			}
		}
		// The remote may have been listed again since.
		commits := slices.DeleteFunc(byPath[path], func(commit Edit) bool {
			return slices.ContainsFunc(recent, func(edit Edit) bool { return edit.Revision == commit.Revision })
		})
		slices.Reverse(recent)
		if len(commits) == 0 || len(recent) == 0 || recent[0].Kind != rows.Typed || recent[0].Revision != "" {
			continue
		}
		for _, key := range keys {
			b.ledger.Edits.Delete(key)
		}
		last, _ := b.last(path, recent[0].Before)
		b.add(b.ledger.Edits, append(divide(recent[0], commits, later(last.Time, b.reach())), recent[1:]...)...)
	}
}

// divide makes an edit of the folder into the commits that made it. One that did not start where they did goes to the last.
func divide(edit Edit, commits []Edit, notBefore time.Time) []Edit {
	if !edit.Before.Same(commits[0].Before) {
		commits = commits[len(commits)-1:]
	}
	settleTimes(commits, notBefore, edit.Time)
	for i := range commits {
		commits[i].Kind, commits[i].Remote, commits[i].Derived, commits[i].Dated = rows.Typed, "", edit.Derived, time.Time{}
	}
	last := &commits[len(commits)-1]
	commits[0].Before, last.After, last.Time = edit.Before, edit.After, edit.Time
	return commits
}
