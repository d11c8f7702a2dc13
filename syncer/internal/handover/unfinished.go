package handover

import (
	"slices"

	"github.com/wikisync/wikisync/internal/base/digest"
	"github.com/wikisync/wikisync/internal/store/rows"
	"github.com/wikisync/wikisync/syncer/internal/remote"
)

// This file decides which uploads a successor must know of. It does no I/O.

// maxUploads bounds those that are kept for one path.
const maxUploads = 8

// pathState is what the active node knows of one path.
type pathState struct {
	// first and bridged are the bases, and toFirst and toBridged the open uploads. Each may be nil.
	first, bridged     *rows.Entry
	toFirst, toBridged *rows.Push
	local, handed      digest.Hash
	// before is what the fleet was last told.
	before []rows.Upload
	// modes: the bridged remote keeps them. rescuing: an overwritten edit waits. hasAll is as Stage.hasAll.
	modes, rescuing, hasAll bool
}

// unfinished returns the open upload to the first remote, the earlier ones that are not done with, and the open one to the bridged remote.
func (p pathState) unfinished() (uploads []rows.Upload) {
	if p.toFirst != nil {
		u := uploadOf(*p.toFirst)
		u.ToFirst = true
		if u.Then = p.leadsTo(&p.toFirst.New, p.bridged, p.lastSaid(u).Then); u.Then != nil || p.toBridged != nil {
			uploads = append(uploads, u)
		}
	}
	uploads = append(uploads, p.earlier()...)
	if p.toBridged != nil {
		u := uploadOf(*p.toBridged)
		if !p.toBridged.PutBack {
			u.Restores = !p.rescuing && !slices.ContainsFunc(uploads, func(u rows.Upload) bool { return u.Inherited })
			if u.Then = p.leadsTo(p.first, &p.toBridged.New, p.lastSaid(u).Then); p.toFirst != nil {
				u.Both = p.leadsTo(&p.toFirst.New, &p.toBridged.New, p.lastSaid(u).Both)
			}
		}
		uploads = append(uploads, u)
	}
	return uploads[max(len(uploads)-maxUploads, 0):]
}

// earlier returns the uploads that wait for an audit, or overwrote an edit that the bridged remote has yet to get back.
func (p pathState) earlier() (uploads []rows.Upload) {
	restored := slices.IndexFunc(p.before, func(u rows.Upload) bool { return u.Restores && !u.Inherited && u.Hash == remote.SideOf(p.bridged).Hash })
	for i, u := range p.before {
		if u.Inherited {
			uploads = append(uploads, u)
		} else if u.Overwrote && i >= restored && !p.hasAll {
			u.Then, u.Both = nil, nil
			uploads = append(uploads, u)
		}
	}
	return uploads
}

// lastSaid returns u as the fleet has it, or the zero Upload.
func (p pathState) lastSaid(u rows.Upload) rows.Upload {
	for _, old := range p.before {
		if old.ToFirst == u.ToFirst && old.Hash == u.Hash && old.Since == u.Since {
			return old
		}
	}
	return rows.Upload{}
}

// leadsTo returns the ancestor that those bases would give, if it is new. Once the folder has changed that may no longer be known, and last stands.
func (p pathState) leadsTo(first, bridged *rows.Entry, last *rows.Ancestor) *rows.Ancestor {
	ancestor, known := ancestorOf(first, bridged, p.local, p.modes)
	if !known {
		ancestor = last
	}
	if ancestor != nil && ancestor.Hash == p.handed {
		return nil
	}
	return ancestor
}
