package statuspage

import (
	"maps"
	"net/http"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/wikisync/wikisync/internal/base/bundlepath"
	"github.com/wikisync/wikisync/internal/base/deed"
	"github.com/wikisync/wikisync/internal/base/revision"
	"github.com/wikisync/wikisync/syncer"
)

const (
	// A view of history asks for up to maxEvents, and each names up to maxEventFiles.
	maxEvents, maxEventFiles = 1000, 200
	// sameEvent is the most time between two files of one command or one save.
	sameEvent = 2 * time.Second
)

// cause is who made an edit, and why.
type cause struct {
	Author string `json:"author"`
	// Did is a key of the page's words, for what wikisync did. Message is somebody's own text.
	Did     deed.Deed `json:"did,omitempty"`
	Message string    `json:"message,omitempty"`
	Remote  string    `json:"remote,omitempty"`
	Waiting bool      `json:"waiting,omitempty"`
}

func causeOf(edit syncer.Revision) cause {
	c := cause{Author: edit.Author, Did: edit.Did, Remote: edit.Remote, Waiting: edit.Waiting}
	if edit.Remote != "" || edit.Did == deed.Committed {
		c.Message = edit.Message
	}
	return c
}

// event is the edits of one commit, command, save or plan.
type event struct {
	cause
	Time time.Time `json:"time"`
	// Plan is the ID of a plan or a move, and Undo the command that reverses it, unless that has been done.
	Plan string `json:"plan,omitempty"`
	Undo string `json:"undo,omitempty"`
	// Since is a moment before the first of them. A plan has none.
	Since time.Time `json:"since,omitzero"`
	Files []version `json:"files"`
	Total int       `json:"total"`
}

// version is one edit of one file.
type version struct {
	Path string `json:"path"`
	// After names the text that it left, and is empty for a deletion. Before names the one that it replaced, and so the edit.
	After  string `json:"after"`
	Before string `json:"before"`
	// From and To are set for a move. Path is one of them.
	From string `json:"from,omitempty"`
	To   string `json:"to,omitempty"`
	// Removed: the file went from one side with no plan, which holds it as missing and deletes nothing.
	Removed bool `json:"removed,omitempty"`
}

func versionOf(e syncer.Revision) version {
	return version{Path: e.Path, After: e.Version, Before: revision.Before(e.Version, e.Time), Removed: e.Removed}
}

// eventsOf joins edits, which are newest first. A file that is edited again starts a new event.
func eventsOf(edits []syncer.Revision) []event {
	events, has := []event{}, map[string]bool{}
	for _, e := range edits {
		why := causeOf(e)
		if n := len(events); n == 0 || events[n-1].cause != why || events[n-1].Since.Sub(e.Time) > sameEvent || has[e.Path] {
			events = append(events, event{cause: why, Time: e.Time})
			clear(has)
		}
		last := &events[len(events)-1]
		if last.Since, last.Total, has[e.Path] = e.Time.Add(-time.Nanosecond), last.Total+1, true; last.Total <= maxEventFiles {
			last.Files = append(last.Files, versionOf(e))
		}
	}
	return events
}

// search returns, newest first, the events whose path, author or message has wanted. A plan is found whole, with those files first.
func search(past syncer.History, wanted string) []event {
	wanted = strings.ToLower(strings.TrimSpace(wanted))
	has := func(texts ...string) bool {
		return strings.Contains(strings.ToLower(strings.Join(texts, "\n")), wanted)
	}
	plans, edits := withPlans(past)
	events := []event{}
	for _, plan := range plans {
		var found, rest []version
		for _, file := range plan.Files {
			if has(file.Path, file.From, file.To, plan.Author, plan.Message, plan.Plan) {
				found = append(found, file)
			} else {
				rest = append(rest, file)
			}
		}
		if plan.Files = first(append(found, rest...), maxEventFiles); len(found) > 0 {
			events = append(events, plan)
		}
	}
	events = append(events, eventsOf(slices.DeleteFunc(edits, func(e syncer.Revision) bool { return !has(e.Path, e.Author, e.Message) }))...)
	slices.SortStableFunc(events, func(a, b event) int { return b.Time.Compare(a.Time) })
	return events
}

// timeline is the latest events, of a bundle or of one file.
type timeline struct {
	Events []event `json:"events"`
	More   bool    `json:"more"`
	// From is set if earlier edits may be missing.
	From    time.Time `json:"from,omitzero"`
	Authors []string  `json:"authors"`
}

// readTimeline takes `limit` events from the edits that `q` finds.
func readTimeline(r *http.Request, b Bundle, engine *syncer.Bundle, path string) (timeline, error) {
	past, err := engine.History(r.Context(), path, 0)
	authors := map[string]bool{}
	for _, e := range past.Edits {
		authors[e.Author] = true
	}
	events := search(past, r.URL.Query().Get("q"))
	delete(authors, "")
	limit, _ := strconv.Atoi(r.URL.Query().Get("limit"))
	shown := first(events, min(max(limit, maxRuns), maxEvents))
	for i := range shown {
		if shown[i].Undo != "" {
			shown[i].Undo += " --bundle " + bundlepath.ShellWord(b.runStatus().Path)
		}
	}
	return timeline{shown, len(shown) < len(events) && len(shown) < maxEvents, past.EditsFrom, append([]string{}, slices.Sorted(maps.Keys(authors))...)}, err
}

// serveHistory reads the ledger, which outlasts a restart and knows what commands did.
func serveHistory(w http.ResponseWriter, r *http.Request, b Bundle) error {
	query := r.URL.Query()
	return replyIfNew(w, r, []any{ledgerWritten(b), query.Get("q"), query.Get("limit")}, func() (timeline, error) {
		return read(b, func(engine *syncer.Bundle) (timeline, error) { return readTimeline(r, b, engine, "") })
	})
}
