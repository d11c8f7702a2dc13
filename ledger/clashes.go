package ledger

import "github.com/wikisync/wikisync/internal/store/table"

// Clashes holds, by path, why a conflict with the remote of that id did not merge. It only saves work.
func (l *Ledger) Clashes(id string) table.Table[[]byte] {
	return table.New(l.store, remotePrefix(id)+"clashes", table.Bytes())
}

// UnchangedSince reports whether the ledger is as it was at a Generation, with nothing to commit.
func (l *Ledger) UnchangedSince(generation int) bool {
	return l.Generation() == generation && !l.store.Dirty()
}
