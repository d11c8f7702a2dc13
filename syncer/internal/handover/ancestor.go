package handover

import (
	"github.com/wikisync/wikisync/backends"
	"github.com/wikisync/wikisync/internal/base/digest"
	"github.com/wikisync/wikisync/internal/store/rows"
	"github.com/wikisync/wikisync/syncer/internal/remote"
)

// This file does no I/O.

// ancestorOf finds what two remotes both descend from, given the folder's base with each and its own content, which
// descends from both. A remote that has the folder's content therefore descends from the other's base. Where
// neither has, it is not known, and an earlier answer stands. A nil result says that they have nothing in common.
func ancestorOf(first, bridged *rows.Entry, local digest.Hash, bridgedModes bool) (_ *rows.Ancestor, known bool) {
	firstHash, bridgedHash := remote.SideOf(first).Hash, remote.SideOf(bridged).Hash
	from := bridged
	switch {
	case firstHash == bridgedHash || local == firstHash:
	case local == bridgedHash && !local.IsZero():
		from = first
	default:
		return nil, false
	}
	if from == nil {
		return nil, true
	}
	ancestor := &rows.Ancestor{Hash: from.Hash, Concept: from.Concept}
	if bridgedModes {
		ancestor.Mode = from.File.Mode
	}
	if from.Hash == firstHash {
		ancestor.First = placeOf(first.File)
	}
	if from.Hash == bridgedHash {
		ancestor.Bridged = placeOf(bridged.File)
	} else {
		ancestor.Bridged = laterPlace(bridged)
	}
	return ancestor, true
}

// laterPlace stands for a file that descends from content which it never had. It says which file that is, and has it read again.
func laterPlace(entry *rows.Entry) rows.Place { return rows.Place{Rev: entry.File.Rev, Unsure: true} }

func placeOf(file backends.File) rows.Place {
	return rows.Place{Rev: file.Rev, Version: file.Version, Unsure: file.Unsure}
}

func fileAt(path string, mode backends.Mode, place rows.Place) backends.File {
	return backends.File{Path: path, Mode: mode, Rev: place.Rev, Version: place.Version, Unsure: place.Unsure}
}

// baseOf returns an ancestor as a base with the bridged remote.
func baseOf(path string, ancestor rows.Ancestor) rows.Entry {
	return rows.Entry{File: fileAt(path, ancestor.Mode, ancestor.Bridged), Hash: ancestor.Hash, Concept: ancestor.Concept}
}

func uploadOf(push rows.Push) rows.Upload {
	upload := rows.Upload{Hash: push.New.Hash, Mode: push.New.File.Mode, Since: push.Since}
	if push.Old != nil {
		upload.Old = new(placeOf(*push.Old))
	}
	return upload
}

func pushOf(path string, upload rows.Upload) rows.Push {
	push := rows.Push{New: rows.Entry{File: backends.File{Path: path, Mode: upload.Mode}, Hash: upload.Hash}, Since: upload.Since}
	if upload.Old != nil {
		push.Old = new(fileAt(path, upload.Mode, *upload.Old))
	}
	return push
}
