package config

import (
	"bytes"
	"strings"

	"github.com/pelletier/go-toml/v2/unstable"
)

// place is a key at the top of the file (bundle 0), or in the nth bundle.
type place struct {
	bundle int
	key    string
}

// statement is a table header, a key with its value, or a comment on a line of its own.
type statement struct {
	place
	kind unstable.Kind
	line int
	// start and end span its whole lines, and the blank ones after them.
	start, end int
	// value spans the value of a key.
	value unstable.Range
}

// outline says where things stand in a valid file, so that an edit touches nothing else.
type outline []statement

func outlineOf(content []byte) (o outline) {
	parser := unstable.Parser{KeepComments: true}
	parser.Reset(content)
	var table place
	bundles, line, counted := 0, 1, 0
	for parser.NextExpression() {
		node := parser.Expression()
		s, offset := statement{kind: node.Kind, end: len(content)}, node.Raw.Offset
		var parts []string
		if node.Kind != unstable.Comment {
			for key := node.Key(); key.Next(); {
				parts, offset = append(parts, strings.ToLower(string(key.Node().Data))), key.Node().Raw.Offset
			}
		}
		switch {
		case node.Kind == unstable.Comment:
		case node.Kind == unstable.KeyValue:
			s.place, s.value = place{table.bundle, strings.TrimPrefix(table.key+"."+strings.Join(parts, "."), ".")}, node.Value().Raw
		case parts[0] == "bundle":
			if len(parts) == 1 {
				bundles++
			}
			table = place{bundles, strings.Join(parts[1:], ".")}
			s.place = table
		default:
			table = place{0, strings.Join(parts, ".")}
			s.place = table
		}
		s.start = bytes.LastIndexByte(content[:offset], '\n') + 1
		line, counted = line+bytes.Count(content[counted:s.start], []byte("\n")), s.start
		if s.line = line; len(o) > 0 {
			o[len(o)-1].end = s.start
		}
		o = append(o, s)
	}
	return o
}

func (o outline) find(at place) (statement, bool) {
	for _, s := range o {
		if s.place == at && s.kind != unstable.Comment {
			return s, true
		}
	}
	return statement{}, false
}

// lineOf returns the line of a key, that of its table or bundle if it is left out, or 0.
func (o outline) lineOf(at place) int {
	s, ok := o.find(at)
	if table, _, nested := strings.Cut(at.key, "."); !ok && nested && at.bundle == 0 {
		s, ok = o.find(place{key: table})
	}
	if !ok {
		s, _ = o.find(place{bundle: at.bundle})
	}
	return s.line
}

// fromRemote drops what stands before the table of a bundle's nth remote, if that has one.
func (o outline) fromRemote(bundle, nth int) outline {
	for i, s := range o {
		if s.place == (place{bundle, "remote"}) && s.kind == unstable.ArrayTable {
			if nth--; nth == 0 {
				return o[i:]
			}
		}
	}
	return o
}
