package statuspage

import (
	"net/http"

	"github.com/wikisync/wikisync/ledger"
	"github.com/wikisync/wikisync/syncer"
)

// serveHistory reads the ledger, which outlasts a restart and knows what commands did.
func serveHistory(w http.ResponseWriter, r *http.Request, b Bundle) error {
	history, err := read(b, func(engine *syncer.Bundle) (syncer.History, error) { return engine.History(r.Context(), "", maxRuns) })
	if err != nil {
		return err
	}
	type entry struct {
		ledger.Run
		Total int `json:"total"`
	}
	entries := []entry{}
	for _, past := range history.Runs {
		total := len(past.Changes)
		past.Changes = first(past.Changes, maxRunChanges)
		entries = append(entries, entry{past, total})
	}
	return reply(w, entries)
}
