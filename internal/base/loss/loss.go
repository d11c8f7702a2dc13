// Package loss has what a report knows of a file that the brake holds.
package loss

import (
	"strings"
	"time"
)

// maxNamed files are named, which is all that the default brake lets out.
const maxNamed = 25

// Loss can be compared with ==, as the item of a report that has it can.
type Loss struct {
	// Here and There say which sides have lost the text.
	Here, There bool
	// Escaped counts the losses that were synced before the brake tripped. A rollback to Before takes them back.
	Escaped int
	Before  time.Time
	// named has the first of their paths, parted by NUL.
	named string
}

// WithEscaped adds the losses that got out, of which the first was made at since.
func (l Loss) WithEscaped(paths []string, since time.Time) Loss {
	if l.Escaped = len(paths); l.Escaped > 0 {
		l.Before, l.named = since.Add(-time.Millisecond).Truncate(time.Millisecond).UTC(), strings.Join(paths[:min(len(paths), maxNamed)], "\x00")
	}
	return l
}

// Named returns the first paths of those that got out.
func (l Loss) Named() []string {
	return strings.FieldsFunc(l.named, func(c rune) bool { return c == 0 })
}

// RollbackPaths returns the paths to roll back. Where not all are named there are none, which is the whole bundle.
func (l Loss) RollbackPaths() []string {
	if l.Escaped > maxNamed {
		return []string{}
	}
	return l.Named()
}
