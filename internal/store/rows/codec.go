package rows

import (
	"encoding/binary"
	"errors"

	"github.com/wikisync/wikisync/backends"
	"github.com/wikisync/wikisync/internal/base/digest"
	"github.com/wikisync/wikisync/internal/store/table"
)

// The tables with a row per file are read whole on every run, so they have a
// compact encoding: fields in order, as varints, counted strings and hashes.
var (
	ScannedCodec = table.Codec[Scanned]{Append: appendScanned, Decode: decodeScanned, Skim: skimScanned}
	EntryCodec   = table.Codec[Entry]{Append: appendEntry, Decode: decodeEntry, Skim: skimEntry}
	OpenCodec    = table.Codec[Open]{Append: appendOpen, Decode: decodeOpen}
	PushCodec    = table.Codec[Push]{Append: appendPush, Decode: decodePush}
	SwapCodec    = table.Codec[Swap]{Append: appendSwap, Decode: decodeSwap}
)

func appendScanned(data []byte, row Scanned) []byte {
	data = binary.AppendVarint(data, row.Stamp.Size)
	data = binary.AppendVarint(data, row.Stamp.Mtime)
	data = binary.AppendVarint(data, row.Stamp.Ctime)
	data = binary.AppendVarint(data, int64(row.Stamp.Inode))
	return appendBool(append(data, row.Hash[:]...), row.Concept)
}

func decodeScanned(_ string, data []byte) (Scanned, error) { return skimScanned(data) }

func skimScanned(data []byte) (row Scanned, err error) {
	in := fields{data: data}
	row.Stamp.Size, row.Stamp.Mtime, row.Stamp.Ctime = in.number(), in.number(), in.number()
	row.Stamp.Inode, row.Hash, row.Concept = uint64(in.number()), in.hash(), in.flag()
	return row, in.end()
}

func appendEntry(data []byte, row Entry) []byte {
	data = appendBool(append(data, row.Hash[:]...), row.Concept)
	data = binary.AppendVarint(data, int64(row.File.Mode))
	data = appendText(appendText(data, row.File.Rev), row.File.Version)
	data = appendBool(appendBool(data, row.File.Unsure), row.File.Problem != nil)
	if problem := row.File.Problem; problem != nil {
		data = appendText(appendText(appendText(data, string(problem.Kind)), problem.Message), problem.Hint)
	}
	return data
}

func decodeEntry(path string, data []byte) (Entry, error) {
	in := fields{data: data}
	row := in.entry(path)
	return row, in.end()
}

// skimEntry leaves every text empty.
func skimEntry(data []byte) (Entry, error) {
	in := fields{data: data, skipsText: true}
	row := in.entry("")
	return row, in.end()
}

func appendOpen(data []byte, row Open) []byte {
	data = appendText(appendBool(appendOptional(data, row.Entry), row.Conflict), row.MovedTo)
	data = appendText(append(append(data, row.Approved[:]...), row.Saved[:]...), row.LateSince)
	for _, hash := range row.Late {
		data = append(data, hash[:]...)
	}
	return data
}

func decodeOpen(path string, data []byte) (Open, error) {
	in := fields{data: data}
	row := Open{Entry: in.optional(path), Conflict: in.flag(), MovedTo: in.text(), Approved: in.hash(), Saved: in.hash(), LateSince: in.text()}
	for len(in.data) > 0 && !in.short {
		row.Late = append(row.Late, in.hash())
	}
	return row, in.end()
}

func appendSwap(data []byte, row Swap) []byte {
	data = append(append(appendText(data, row.Path), row.Old[:]...), row.New[:]...)
	return appendOptional(appendText(appendBool(data, row.Done), row.Remote), row.Agree)
}

func decodeSwap(_ string, data []byte) (Swap, error) {
	in := fields{data: data}
	row := Swap{Path: in.text(), Old: in.hash(), New: in.hash(), Done: in.flag(), Remote: in.text()}
	row.Agree = in.optional(row.Path)
	return row, in.end()
}

func appendPush(data []byte, row Push) []byte {
	var old *Entry
	if row.Old != nil {
		old = &Entry{File: *row.Old}
	}
	return appendBool(appendText(appendOptional(appendEntry(data, row.New), old), row.Since), row.PutBack)
}

func decodePush(path string, data []byte) (Push, error) {
	in := fields{data: data}
	row := Push{New: in.entry(path)}
	if old := in.optional(path); old != nil {
		row.Old = &old.File
	}
	row.Since, row.PutBack = in.text(), in.flag()
	return row, in.end()
}

func appendOptional(data []byte, entry *Entry) []byte {
	if data = appendBool(data, entry != nil); entry != nil {
		data = appendEntry(data, *entry)
	}
	return data
}

func appendBool(data []byte, value bool) []byte {
	if value {
		return append(data, 1)
	}
	return append(data, 0)
}

func appendText(data []byte, text string) []byte {
	return append(binary.AppendVarint(data, int64(len(text))), text...)
}

// fields reads a row. Past its end every field is zero, and end reports that.
type fields struct {
	data      []byte
	short     bool
	skipsText bool
}

func (f *fields) take(n int64) []byte {
	if n < 0 || n > int64(len(f.data)) {
		f.short = true
		return nil
	}
	taken := f.data[:n]
	f.data = f.data[n:]
	return taken
}

func (f *fields) number() int64 {
	value, n := binary.Varint(f.data)
	f.take(int64(max(n, 1)))
	return value
}

func (f *fields) flag() bool { return string(f.take(1)) == "\x01" }

func (f *fields) text() string {
	if text := f.take(f.number()); !f.skipsText {
		return string(text)
	}
	return ""
}

func (f *fields) hash() (hash digest.Hash) {
	copy(hash[:], f.take(int64(len(hash))))
	return hash
}

func (f *fields) entry(path string) Entry {
	row := Entry{Hash: f.hash(), Concept: f.flag()}
	row.File = backends.File{Path: path, Mode: backends.Mode(f.number()), Rev: f.text(), Version: f.text(), Unsure: f.flag()}
	if f.flag() {
		row.File.Problem = &backends.Problem{Path: path, Kind: backends.ProblemKind(f.text()), Message: f.text(), Hint: f.text()}
	}
	return row
}

func (f *fields) optional(path string) *Entry {
	if !f.flag() {
		return nil
	}
	entry := f.entry(path)
	return &entry
}

func (f *fields) end() error {
	if f.short || len(f.data) > 0 {
		return errors.New("a row has the wrong length")
	}
	return nil
}
