package rows

import (
	"encoding/binary"
	"strings"
	"time"

	"github.com/wikisync/wikisync/backends"
	"github.com/wikisync/wikisync/internal/base/digest"
	"github.com/wikisync/wikisync/internal/base/revision"
	"github.com/wikisync/wikisync/internal/store/table"
)

// Edit is one change to one file.
type Edit struct {
	Path string
	Kind EditKind
	// Time is when the change counts as made. Dated is what its remote says, if that differs.
	Time, Dated time.Time
	// Earliest is set if it may stand for several changes, made since then.
	Earliest time.Time
	// Author has no Name if none is known.
	Author  revision.Author
	Message string
	// Remote names the one that the change came through, and Revision is its commit or version there.
	Remote, Revision string
	Before, After    State
	// Derived: the file is an index or a log, which follows from the pages.
	Derived bool
}

// EditKind says how an Edit came about. Its values are stored.
type EditKind int

// The kinds.
const (
	// Typed was made in the folder by another program.
	Typed EditKind = iota
	// Written was made by a command.
	Written
	// Pulled was made on a remote.
	Pulled
	// Joined is nobody's: it leads from the folder's text to its merge with the edits before it.
	Joined
	// Settled was made by a command that settled a conflict or a hold.
	Settled
)

// State is a file at one point of its history. The zero State is no file.
type State struct {
	// Hash is zero if only a remote has the content, and it has not been read.
	Hash digest.Hash
	Mode backends.Mode
	// RemoteID, Rev and Version say where a remote has it, if that is known.
	RemoteID, Rev, Version string
}

// Exists reports whether there is a file.
func (s State) Exists() bool { return !s.Hash.IsZero() || s.Rev != "" || s.Version != "" }

// Same reports whether two States are known to have the same content, or both none.
func (s State) Same(other State) bool {
	switch {
	case !s.Exists() || !other.Exists():
		return s.Exists() == other.Exists()
	case !s.Hash.IsZero() && !other.Hash.IsZero():
		return s.Hash == other.Hash
	case s.RemoteID != other.RemoteID:
		return false
	case s.Version != "" && s.Version == other.Version:
		return true
	}
	// A read may spell a Version otherwise than a log does.
	bothFromALog := s.Version != "" && other.Version != "" && s.Hash.IsZero() && other.Hash.IsZero()
	return !bothFromALog && s.Rev != "" && s.Rev == other.Rev
}

// EditsOf ends a path in the key of an Edit. No path holds it, and it sorts before every name.
const EditsOf = "/\x00"

// EditCodec takes an Edit's Path from its key.
var EditCodec = table.Codec[Edit]{Append: appendEdit, Decode: decodeEdit, Scattered: true}

func appendEdit(data []byte, row Edit) []byte {
	data = appendTime(appendTime(binary.AppendVarint(data, int64(row.Kind)), row.Time), row.Dated)
	data = appendTime(data, row.Earliest)
	for _, text := range []string{row.Author.Name, row.Author.Email, row.Message, row.Remote, row.Revision} {
		data = appendText(data, text)
	}
	return appendBool(appendState(appendState(data, row.Before), row.After), row.Derived)
}

func decodeEdit(key string, data []byte) (Edit, error) {
	in := fields{data: data}
	path, _, _ := strings.Cut(key, EditsOf)
	row := Edit{
		Path: path, Kind: EditKind(in.number()), Time: in.time(), Dated: in.time(), Earliest: in.time(),
		Author:  revision.Author{Name: in.text(), Email: in.text()},
		Message: in.text(), Remote: in.text(), Revision: in.text(), Before: in.state(), After: in.state(), Derived: in.flag(),
	}
	return row, in.end()
}

func appendState(data []byte, state State) []byte {
	data = binary.AppendVarint(append(data, state.Hash[:]...), int64(state.Mode))
	return appendText(appendText(appendText(data, state.RemoteID), state.Rev), state.Version)
}

func (f *fields) state() State {
	return State{Hash: f.hash(), Mode: backends.Mode(f.number()), RemoteID: f.text(), Rev: f.text(), Version: f.text()}
}

func appendTime(data []byte, at time.Time) []byte {
	return binary.AppendVarint(binary.AppendVarint(data, at.Unix()), int64(at.Nanosecond()))
}

func (f *fields) time() time.Time { return time.Unix(f.number(), f.number()).UTC() }
