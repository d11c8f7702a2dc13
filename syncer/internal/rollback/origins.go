package rollback

import (
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/wikisync/wikisync/internal/base/digest"
	"github.com/wikisync/wikisync/internal/format/deletion"
	"github.com/wikisync/wikisync/syncer/internal/decide"
	"github.com/wikisync/wikisync/syncer/internal/history"
	"github.com/wikisync/wikisync/syncer/internal/journal"
	"github.com/wikisync/wikisync/syncer/internal/local"
	"github.com/wikisync/wikisync/syncer/internal/remote"
)

// A move that was not followed shows as a deletion and an addition. This file keeps a plan from
// reversing the addition alone, which would take out a text that nobody asked to lose.

// origins returns, by present path, where the pages that seem to have been added came from.
func (d *draft) origins(request Request) (map[string][]string, error) {
	var added []decide.Text
	byHash := map[digest.Hash][]string{}
	for _, o := range d.outcomes {
		if o.addedAt != "" && o.from.Exists() && o.changes() && !d.isListing(o.from.Path) {
			content, _ := d.Tree.Content(o.from.Path) // without it, equal hashes still pair
			added, byHash[o.from.Hash] = append(added, decide.TextOf(o.from.Path, content)), append(byHash[o.from.Hash], o.from.Path)
		}
	}
	if len(added) == 0 {
		return nil, nil
	}
	lines, err := d.History.Everything(request.To)
	if err != nil {
		return nil, err
	}
	departed, vacated := formerTexts(lines, request)
	for _, path := range slices.Sorted(maps.Keys(d.left)) {
		// The folder's file may be a held copy of a page that has moved, and is about to be replaced.
		if f := d.fileAt(path); f.Exists() && strings.HasPrefix(d.left[path], deletion.LeftUnsettled) {
			departed, vacated[f] = append(departed, history.Text{Path: path, State: f.State}), true
		}
	}
	// One text may have left several paths, and one path several texts, so each text gets a name of its own.
	var gone []decide.Text
	names, paths := map[digest.Hash][]string{}, map[string][]string{}
	for chunk := range slices.Chunk(departed, journal.ChunkFiles) {
		if err := d.loadTexts(chunk); err != nil {
			return nil, err
		}
		for i, text := range chunk {
			if chunk[i].Content = nil; !vacated[file{text.Path, text.State}] && d.stillHolds(text) {
				continue
			}
			hash := text.State.Hash
			if text.Content != nil {
				hash = digest.Of(text.Content)
			}
			if names[hash] == nil {
				names[hash] = []string{fmt.Sprint(len(gone), "/", text.Path)}
				gone = append(gone, decide.TextOf(names[hash][0], text.Content))
			}
			paths[names[hash][0]] = append(paths[names[hash][0]], text.Path)
		}
	}
	pairs, origins := decide.NewPairs(), map[string][]string{}
	pairs.AddSimilar(gone, added, nil)
	for name, to := range pairs.Sure {
		origins[to] = paths[name]
	}
	for hash, name := range names {
		for _, to := range byHash[hash] {
			origins[to] = paths[name[0]]
		}
	}
	return origins, nil
}

// formerTexts returns the texts that may have moved, and those of them whose path was seen empty. Another page may have taken it before that.
func formerTexts(lines []history.Timeline, request Request) (texts []history.Text, vacated map[file]bool) {
	vacated = map[file]bool{}
	for _, line := range lines {
		for _, text := range departures(line, request.To, request.Author) {
			texts, vacated[file{text.Path, text.State}] = append(texts, text), true
		}
		if edits := line.After(request.To); len(edits) > 0 && edits[0].Before.Exists() && edits[0].After.Exists() && !remote.IsListingName(line.Path) {
			texts = append(texts, history.Text{Path: line.Path, State: edits[0].Before})
		}
	}
	return texts, vacated
}

// stillHolds reports whether a text that was written over may be an earlier one of the page that is now at its path.
func (d *draft) stillHolds(text history.Text) bool {
	now, err := d.Tree.Content(text.Path)
	earlier := decide.PhrasesOf(text.Content)
	return err != nil || earlier.IsShort() || decide.Resembles(earlier, decide.PhrasesOf(now))
}

// departures returns the texts that have left a path since a time, unless the author alone wrote them since then. Without an author that is anybody.
func departures(line history.Timeline, since time.Time, author string) (texts []history.Text) {
	asked := false
	for _, edit := range line.After(since) {
		if edit.After.Exists() {
			asked = (asked || !edit.Before.Exists()) && (author == "" || isNamed(edit.Author, author))
		} else if edit.Before.Exists() && !asked && !remote.IsListingName(line.Path) {
			texts = append(texts, history.Text{Path: line.Path, State: edit.Before})
		}
	}
	return texts
}

// leaveMoved leaves each page that came by a move, unless the plan brings it back where it was.
func (d *draft) leaveMoved(request Request) error {
	origins, err := d.origins(request)
	if err != nil {
		return err
	}
	recorded := d.Tombstones.Origins()
	for again := true; again; {
		again = false
		keepApart(d.outcomes, d.takenPaths())
		back := map[string]bool{}
		for _, o := range d.outcomes {
			for i := 0; o.left == "" && i < len(o.deletedAt); i++ {
				back[o.deletedAt[i]] = true
			}
		}
		for i, o := range d.outcomes {
			// A deleted page that somebody brought back passes for the work of its next editor.
			if o.undivided && !o.to.Exists() && !back[o.from.Path] && slices.Contains(origins[o.from.Path], o.from.Path) {
				d.outcomes[i], again = outcome{from: o.from, to: o.from, left: deletion.LeftMaybeNotNew}, true
				continue
			}
			from := slices.DeleteFunc(slices.Clone(origins[o.from.Path]), func(path string) bool { return path == o.from.Path })
			if slices.ContainsFunc(from, func(path string) bool { return back[path] }) {
				from = nil
			}
			if path := recorded[o.addedAt]; path != "" && o.isNew {
				from = []string{path}
			}
			if len(from) > 0 && o.from.Exists() && o.changes() && !d.isListing(o.from.Path) {
				d.outcomes[i], again = o.stayingAwayFrom(from[0]), true
			}
		}
	}
	return nil
}

// leaveUnreturned is leaveMoved for an undo. It leaves each page that is like one which the rollback deleted, and which cannot come back.
func (d *draft) leaveUnreturned(list deletion.RollbackList) error {
	keepApart(d.outcomes, d.takenPaths())
	var unreturned []history.Text
	for _, o := range d.outcomes {
		if change, _ := list.At(o.from.Path); o.left != "" && len(o.deletedAt) > 0 && !change.Before.Hash.IsZero() {
			unreturned = append(unreturned, history.Text{Path: change.Path, State: history.State{Hash: change.Before.Hash, Mode: change.Before.Mode}})
		}
	}
	if err := d.loadTexts(unreturned); err != nil || len(unreturned) == 0 {
		return err
	}
	var wanted []decide.Phrases
	for _, text := range unreturned {
		wanted = append(wanted, decide.PhrasesOf(text.Content))
	}
	for i, o := range d.outcomes {
		if replaced := o.addedAt != "" && o.content != nil; !o.from.Exists() || o.to.Exists() && !replaced {
			continue
		}
		if like := firstLike(d.Tree, o.from.Path, wanted); like >= 0 {
			d.outcomes[i] = o.stayingAwayFrom(unreturned[like].Path)
		}
	}
	return nil
}

// firstLike returns the index of the first of texts that the folder's page at path resembles, or -1.
func firstLike(tree *local.Tree, path string, texts []decide.Phrases) int {
	content, _ := tree.Content(path) // one that has gone is like no other
	page := decide.PhrasesOf(content)
	return slices.IndexFunc(texts, func(text decide.Phrases) bool { return decide.Resembles(text, page) })
}

func (o outcome) stayingAwayFrom(path string) outcome {
	return outcome{from: o.from, to: o.from, left: deletion.LeftMoved + path + ", and cannot go back there, so it is not deleted"}
}
