package history

import (
	"cmp"
	"os"
	"os/user"
	"strings"
	"time"

	"github.com/wikisync/wikisync/internal/base/bundlepath"
	"github.com/wikisync/wikisync/internal/base/deed"
	"github.com/wikisync/wikisync/internal/base/plaintext"
	"github.com/wikisync/wikisync/internal/base/revision"
	"github.com/wikisync/wikisync/internal/store/folder"
	"github.com/wikisync/wikisync/internal/store/gitconfig"
	"github.com/wikisync/wikisync/internal/store/gitdir"
	"github.com/wikisync/wikisync/internal/store/rows"
	"github.com/wikisync/wikisync/syncer/internal/decide"
	"github.com/wikisync/wikisync/syncer/internal/local"
	"github.com/wikisync/wikisync/syncer/internal/remote"
)

// This file records what happens in the folder.

// Names and messages are cut to these many characters.
const (
	maxName    = 100
	maxMessage = 200
)

// Notice records the edit by which a file has come to differ from what was last known of it, if it does.
func (b *Book) Notice(file *folder.Entry) {
	if file.Problem != nil || bundlepath.IsRecord(file.Path) || !file.Present && !b.joined {
		return
	}
	now := stateOf(file)
	last, known := b.last(file.Path, now)
	if !known || last.After.Same(now) {
		return
	}
	now = b.withSource(file.Path, now)
	edit := Edit{Path: file.Path, Kind: rows.Typed, Time: savedAt(file, last.Time), Before: last.After, After: now}
	for _, from := range b.remotes.All {
		if b.takeInBrought(from, file) {
			return
		}
	}
	// What is synced and has no edit was written by a run that died, or by an earlier release.
	if !now.Exists() || !b.remotes.SyncedAs(file.Path, file.Hash) || b.isUnpublished(last) {
		edit.Author = b.localUser()
	}
	b.record(edit, nil)
}

func (b *Book) isUnpublished(edit Edit) bool {
	return edit.Author.Name != "" && edit.Kind != rows.Pulled && !b.remotes.SyncedAs(edit.Path, edit.After.Hash)
}

// last returns the newest edit of path or, without one, an Edit whose After is what the
// folder had before it had now. That is not known of a file that is only now joining the bundle.
func (b *Book) last(path string, now State) (last Edit, known bool) {
	if edits := latest(b.ledger.Edits, path, 1); len(edits) > 0 {
		edits[0].After = b.withSource(path, edits[0].After)
		return edits[0], true
	}
	for _, on := range b.remotes.All {
		base := stateOn(on, on.Base(path))
		// In a clone, git moves the base before the folder is looked at.
		if on.IsClone {
			base = append(b.Arrivals(on, path), Edit{Before: base})[0].Before
		}
		// To bring a page to a path that the bundle had already is not to add one.
		if !base.Exists() && on.Row(path).Conflict && len(b.Arrivals(on, path)) == 0 {
			base = stateOn(on, on.Current(path))
		}
		if base.Exists() && (!known || base.Same(now)) {
			last.After, known = base, true
		}
	}
	if known = known || b.joined; known && !last.After.Same(now) {
		last.Time = b.reach()
	}
	return last, known
}

// Wrote records a write that was made, before its Source becomes the base. through names the
// remote whose pass made it, or is "" for a command.
func (b *Book) Wrote(w *local.Write, through string) {
	path := w.Old.Path
	if bundlepath.IsRecord(path) {
		return
	}
	from := b.remotes.Named(through)
	if w.Source != nil {
		from = b.remotes.ByID(w.Source.RemoteID)
	}
	if from != nil && from.Joining && !w.Old.Present {
		return // joining is not an edit
	}
	// A plan takes a file from the remote first. Without its base it would pass for new.
	if !w.Remove || from == nil || b.remotes.Synced(path) {
		b.Notice(w.Old)
	}
	before, after := b.withSource(path, stateOf(w.Old)), stateOf(w.New)
	if w.Source != nil {
		b.takeIn(from, path, stateOn(from, w.Source.Entry), before, after, w.Content)
		return
	}
	if w.Remove && from != nil && b.arrivesAt(from, path, State{}) {
		b.takeIn(from, path, State{}, before, after, nil)
		return
	}
	if before.Same(after) {
		return
	}
	// What a pass writes by itself, other than for a plan, is nobody's.
	cause := revision.Cause{Author: revision.Author{Name: w.By}}
	if w.By == "" && (from == nil || w.Remove) {
		if cause = revision.CauseOf(b.ctx); cause.Author.Name == "" {
			cause.Author = b.localUser()
		}
	}
	kind := rows.Written
	if w.Reason == local.ByResolution {
		kind = rows.Settled
	}
	last, _ := b.last(path, before)
	b.record(Edit{
		Path: path, Kind: kind, Time: later(time.Now(), last.Time), Before: before, After: after,
		Author: cause.Author, Message: cmp.Or(cause.Message, wordWrite(w)),
	}, w.Content)
}

// wordWrite makes the message of an edit from the label of the version that it displaces.
func wordWrite(w *local.Write) string {
	if w.Action == decide.Moved {
		return strings.Replace(w.Reason, deed.RelinkedBy, deed.MovedBy, 1)
	}
	message := w.Reason
	for _, prefix := range []string{"replaced by an ", "replaced by a ", "replaced by "} {
		message = strings.TrimPrefix(message, prefix)
	}
	return message
}

// record stores an edit. content is the file's afterwards, if it is at hand.
func (b *Book) record(edit Edit, content []byte) {
	edit.Derived = b.isDerived(edit.Path, content)
	b.add(b.ledger.Edits, cleaned(edit))
}

func (b *Book) isDerived(path string, content []byte) bool {
	if !remote.IsListingName(path) {
		return false
	}
	if content == nil {
		content, _ = b.tree.Content(path) // one that has gone counts as empty
	}
	return b.remotes.File(path).IsListing(content)
}

// cleaned keeps the subject of the message, and makes it and the names safe to print.
func cleaned(edit Edit) Edit {
	subject, _, _ := strings.Cut(strings.TrimSpace(edit.Message), "\n")
	edit.Message = plaintext.Line(subject, maxMessage)
	edit.Author = revision.Author{Name: plaintext.Line(cmp.Or(edit.Author.Name, edit.Author.Email), maxName), Email: plaintext.Line(edit.Author.Email, maxName)}
	return edit
}

// localUser is who git would take for the author here, or else the account.
func (b *Book) localUser() revision.Author {
	if b.user.Name != "" {
		return b.user
	}
	at, _ := gitdir.Find(b.tree.Disk().Root().Name())
	if config, err := gitconfig.Load(at.GitDir); err == nil {
		b.user.Name = cmp.Or(os.Getenv("GIT_AUTHOR_NAME"), config.Get("author.name"), config.Get("user.name"))
		b.user.Email = cmp.Or(os.Getenv("GIT_AUTHOR_EMAIL"), config.Get("author.email"), config.Get("user.email"), os.Getenv("EMAIL"))
	}
	if b.user.Name == "" {
		if account, err := user.Current(); err == nil {
			b.user.Name = account.Username
		}
	}
	return b.user
}

func stateOf(file *folder.Entry) State {
	if !file.Present {
		return State{}
	}
	return State{Hash: file.Hash, Mode: file.Mode}
}

func stateOn(on *remote.State, entry *rows.Entry) State {
	if entry == nil {
		return State{}
	}
	return State{Hash: entry.Hash, Mode: entry.File.Mode, RemoteID: on.ID, Rev: entry.File.Rev, Version: entry.File.Version}
}

// withSource adds where a remote has that content, so that it can be read when no copy is left here.
func (b *Book) withSource(path string, state State) State {
	if !state.Exists() || state.RemoteID != "" {
		return state
	}
	for _, on := range b.byPreference() {
		if base := stateOn(on, on.Base(path)); base.Hash == state.Hash {
			base.Mode = state.Mode
			return base
		}
	}
	return state
}

// byPreference puts first the remotes with commits, whose past is whole and cheap to read.
func (b *Book) byPreference() (remotes []*remote.State) {
	for _, atomic := range []bool{true, false} {
		for _, on := range b.remotes.All {
			if on.Can.Atomic == atomic {
				remotes = append(remotes, on)
			}
		}
	}
	return remotes
}
