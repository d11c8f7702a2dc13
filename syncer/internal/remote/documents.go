package remote

import (
	"context"
	"maps"

	"github.com/wikisync/wikisync/backends"
	"github.com/wikisync/wikisync/internal/base/digest"
	"github.com/wikisync/wikisync/internal/base/fleet"
	"github.com/wikisync/wikisync/internal/store/folder"
	"github.com/wikisync/wikisync/internal/store/rows"
)

// This file is for a remote that keeps pages as documents.

// KeepsDocuments reports whether the remote is one.
func (s *State) KeepsDocuments() bool { return s.documents != nil }

// WouldCopy reports whether an upload of to would make a second document beside the one at from, which could be moved there.
func (s *State) WouldCopy(from, to string) bool {
	movable := s.KeepsDocuments() && !s.Settings.PullOnly && s.HasBase(from) && s.Current(from) != nil && s.Sees(from)
	return movable && s.Sees(to) && !s.HasBase(to) && s.Current(to) == nil
}

// Declines says why the remote takes no file of that name, or returns nil.
func (s *State) Declines(path string) *backends.Problem {
	if s.documents == nil {
		return nil
	}
	return s.documents.Declines(path)
}

// Outdated reports whether the calls since the latest listing have shown it to be wrong.
func (s *State) Outdated() bool {
	if s.documents == nil || s.Offline || s.Connection.Busy() || !s.documents.Outdated() {
		return false
	}
	maps.DeleteFunc(s.Connection.answers, func(request any, _ *call) bool {
		_, isListing := request.(listKey)
		return isListing
	})
	return true
}

// AdoptSpelling makes content the remote's side of v if it is only another spelling of that.
func (s *State) AdoptSpelling(v *View, content []byte) (bool, error) {
	if s.documents == nil || s.Offline {
		return false, nil
	}
	file := v.Remote.File
	adopted, err := ask(s, &file, func(ctx context.Context, _ backends.Backend) (*backends.File, error) {
		if adopted, same, err := s.documents.Adopt(ctx, file, content); same || err != nil {
			return &adopted, err
		}
		return nil, nil
	})
	if adopted == nil || err != nil {
		return false, err
	}
	v.Remote, v.Downloaded = &rows.Entry{File: *adopted, Hash: digest.Of(content), Concept: folder.IsConcept(v.Path, content, adopted.Mode)}, content
	s.SetCurrent(v.Path, v.Remote)
	return true, nil
}

// Audit asks a remote that has left trace what became of that upload to path.
func (s *State) Audit(path string, trace []byte, mayWrite bool) (fleet.Audit, error) {
	return ask(s, &trace, func(ctx context.Context, b backends.Backend) (fleet.Audit, error) {
		if auditor, ok := b.(fleet.Auditor); ok {
			return auditor.Audit(ctx, path, trace, mayWrite)
		}
		return fleet.Audit{}, nil
	})
}
