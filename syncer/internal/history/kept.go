package history

import (
	"cmp"
	"time"

	"github.com/wikisync/wikisync/internal/base/deed"
	"github.com/wikisync/wikisync/internal/base/revision"
	"github.com/wikisync/wikisync/internal/store/rows"
	"github.com/wikisync/wikisync/syncer/internal/remote"
)

// Kept records that a person let the folder's file stand, in place of what a remote has. dropped is nil if that is no file.
// Without it the remote's edit, which may be the later one, would be listed last and pass for the present text.
func (b *Book) Kept(against *remote.State, path string, dropped *rows.Entry) {
	file := b.tree.Look(path)
	b.Notice(file)
	cause, now := revision.CauseOf(b.ctx), b.withSource(path, stateOf(file))
	if cause.Author.Name == "" {
		cause.Author = b.localUser()
	}
	last, _ := b.last(path, now)
	b.record(Edit{
		Path: path, Kind: rows.Settled, Time: later(time.Now(), last.Time), Before: stateOn(against, dropped), After: now,
		Author: cause.Author, Message: cmp.Or(cause.Message, deed.KeptLocal), Remote: against.Name,
	}, nil)
}

// isKept tells what Kept has recorded. It changed nothing in the folder, so it is listed, but neither credited nor rolled back.
func isKept(edit Edit) bool { return edit.Kind == rows.Settled && edit.Remote != "" }
