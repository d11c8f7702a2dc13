package backends

import "context"

// Checkout is implemented by a Backend whose bundle folder is also a working
// copy of the remote, as a Git clone is. Its methods use no network.
type Checkout interface {
	// Paused says why the folder must not be synced now, or returns "".
	Paused() (reason, hint string, err error)

	// Excludes returns the working copy's own ignore patterns, in .gitignore
	// syntax, weakest first.
	Excludes() ([]string, error)

	// Tracks reports whether the working copy's history already holds path, in
	// which case no ignore rule applies to it. It is valid after List.
	Tracks(path string) bool

	// Committed returns the file at path in the working copy's own commit, and in
	// the last one that it shares with the remote. Each is nil if it has none or
	// is not known. It is valid after List.
	Committed(path string) (own, shared *File)

	// Advance tells the working copy that the folder now holds the remote's
	// state at cursor. A non-empty note says why it could not follow this time.
	Advance(ctx context.Context, cursor string) (note string, err error)
}
