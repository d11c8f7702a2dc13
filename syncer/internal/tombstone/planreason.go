package tombstone

import "github.com/wikisync/wikisync/internal/format/deletion"

// ReasonOf returns what KeepReason noted of the plan with that id. Only the replica that applied it knows that.
func (b *Book) ReasonOf(id string) string {
	row, _ := b.records.Get(deletion.RecordPath(id))
	return row.Reason
}
