package history

import "github.com/wikisync/wikisync/ledger"

// Latest returns up to limit of the edits of path that the folder has taken in, newest first.
func Latest(book *ledger.Ledger, path string, limit int) []Edit {
	return latest(book.Edits, path, limit)
}
