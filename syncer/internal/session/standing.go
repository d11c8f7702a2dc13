package session

import (
	"github.com/wikisync/wikisync/internal/format/settings"
	"github.com/wikisync/wikisync/syncer/internal/decide"
	"github.com/wikisync/wikisync/syncer/internal/draft"
)

// Standing is the conflicts with one remote, as a run that changed nothing found and reported them.
type Standing struct {
	// Generation is the ledger's.
	Generation int
	Terms      Terms
	// Conflicts are in order of path.
	Conflicts []Conflict
}

// Terms is what a conflict and its report depend on, beside the ledger and the folder.
type Terms struct {
	Mode        draft.Mode
	Bundle      settings.Bundle
	Remote      settings.Remote
	MergeByLine bool
	Name, URL   string
	Remotes     int
}

// Conflict is one finding, and its words.
type Conflict struct {
	Path                      string
	Finding                   decide.Finding
	Message, Hint             string
	LocalAuthor, RemoteAuthor string
}
