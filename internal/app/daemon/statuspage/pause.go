package statuspage

import (
	"net/http"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/wikisync/wikisync/internal/base/fault"
	"github.com/wikisync/wikisync/syncer"
)

const maxNameLength = 60

// servePause replies with the pause that stands, which is an earlier one if there was any.
func servePause(w http.ResponseWriter, r *http.Request, b Bundle) error {
	var asked struct {
		By     string `json:"by"`
		Reason string `json:"reason"`
	}
	if err := decode(w, r, &asked); err != nil {
		return err
	}
	name := strings.TrimSpace(asked.By)
	if utf8.RuneCountInString(name) > maxNameLength || strings.ContainsFunc(name, func(c rune) bool { return !unicode.IsGraphic(c) }) {
		return fault.New(fault.Usage, "a name is one line of up to %d characters", maxNameLength).WithHint("shorten it, or leave it out")
	}
	paused, err := b.Pause(r.Context(), name, asked.Reason)
	if err != nil {
		return err
	}
	b.tracker.run(r.Context(), b, nil, lookWait) // so that the daemon's status has it
	return reply(w, paused)
}

// serveResume replies with the outcome of the run that catches up.
func serveResume(w http.ResponseWriter, r *http.Request, b Bundle) error {
	if _, err := read(b, func(engine *syncer.Bundle) (bool, error) { return engine.Resume(r.Context()) }); err != nil {
		return err
	}
	return serveSync(w, r, b)
}
