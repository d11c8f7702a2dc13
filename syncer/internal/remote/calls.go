package remote

import (
	"context"
	"errors"

	"github.com/wikisync/wikisync/backends"
	"github.com/wikisync/wikisync/internal/base/digest"
	"github.com/wikisync/wikisync/internal/base/fleet"
	"github.com/wikisync/wikisync/internal/base/stream"
	"github.com/wikisync/wikisync/internal/format/deletion"
	"github.com/wikisync/wikisync/internal/store/folder"
	"github.com/wikisync/wikisync/internal/store/rows"
	"github.com/wikisync/wikisync/syncer/internal/journal"
)

// This file has every call to a remote. Each may fail with ErrLeft.

func ask[T any](s *State, request any, do func(context.Context, backends.Backend) (T, error)) (T, error) {
	if s.Offline {
		return *new(T), journal.ErrOffline
	}
	if err := fleet.Check(s.ctx); err != nil {
		return *new(T), err
	}
	backend := s.Connection.backend
	answer, err := s.Connection.ask(s.ctx, s.Patience, request, func(ctx context.Context) (any, error) { return do(ctx, backend) })
	typed, _ := answer.(T)
	return typed, err
}

// listKey leaves out Quick: a listing that has been waited for is good enough.
type listKey struct {
	since         string
	acceptRewrite bool
}

// StartListing lets the remote answer while the folder is scanned.
func (s *State) StartListing(request backends.ListRequest) {
	c, key := s.Connection, listKey{request.Since, request.AcceptRewrite}
	if c.call == nil && c.answers[key] == nil {
		c.start(s.ctx, s.Patience, key, func(ctx context.Context) (any, error) { return c.backend.List(ctx, request) })
	}
}

// List looks at the remote. A dry run commits no listing, so it keeps its own in case it has to start again.
func (s *State) List(request backends.ListRequest, dry bool) (backends.Listing, error) {
	key := listKey{request.Since, request.AcceptRewrite}
	listing, err := ask(s, key, func(ctx context.Context, b backends.Backend) (backends.Listing, error) { return b.List(ctx, request) })
	if delete(s.Connection.answers, key); dry && err == nil {
		s.Connection.answers[key] = &call{answer: listing}
	}
	return listing, err
}

// Download reads a remote file. The content is never nil, which means "not known".
func (s *State) Download(file backends.File) (*rows.Entry, []byte, error) {
	type download struct {
		file    backends.File
		content []byte
	}
	limit := s.tree.MaxFileSize()
	got, err := ask(s, file, func(ctx context.Context, b backends.Backend) (got download, err error) {
		got.content, got.file, err = b.Read(ctx, file, limit)
		return got, err
	})
	if err != nil {
		return nil, nil, err
	}
	if got.content == nil {
		got.content = []byte{}
	}
	concept := folder.IsConcept(got.file.Path, got.content, got.file.Mode)
	return &rows.Entry{File: got.file, Hash: digest.Of(got.content), Concept: concept}, got.content, nil
}

// History returns a path's revisions, oldest first.
func (s *State) History(request backends.HistoryRequest) ([]backends.File, error) {
	return ask(s, request, func(ctx context.Context, b backends.Backend) ([]backends.File, error) { return b.History(ctx, request) })
}

// Delivery is a batch on its way, or answered.
type Delivery struct {
	// Sent is the caller's own note of what the batch held.
	Sent    any
	Receipt backends.Receipt
}

type deliveryKey struct{}

// Deliver hands a batch to the remote. Only with warrants can it remove anything.
// large has the content of the Puts that need not be loaded.
// allowed are the paths whose Put may destroy what a document holds.
func (s *State) Deliver(sent any, batch backends.Batch, large map[string]stream.Content, warrants []deletion.Warrant, allowed ...string) (Delivery, error) {
	remover := s.Connection.remover
	defer delete(s.Connection.answers, deliveryKey{})
	return ask(s, deliveryKey{}, func(ctx context.Context, b backends.Backend) (delivery Delivery, err error) {
		for _, path := range allowed {
			s.documents.Allow(path)
		}
		defer offer(b, large)()
		if delivery.Sent = sent; len(warrants) == 0 {
			delivery.Receipt, err = b.Write(ctx, batch)
		} else {
			delivery.Receipt, err = remover.Remove(ctx, batch, warrants)
		}
		return delivery, err
	})
}

// LeftDelivery waits for the batch that an earlier run left under way. Its Sent is nil if there is none.
func (s *State) LeftDelivery() (Delivery, error) {
	if c := s.Connection; s.Offline || c.call == nil || c.call.request != (deliveryKey{}) {
		return Delivery{}, nil
	}
	defer delete(s.Connection.answers, deliveryKey{})
	return ask[Delivery](s, deliveryKey{}, nil)
}

// Content returns the content of an identified entry, from wherever it can be
// had. It fails with backends.ErrStale if that is nowhere.
func (s *State) Content(entry *rows.Entry) ([]byte, error) {
	if content, ok := s.Nearby(entry.File.Path, entry.Hash); ok {
		return content, nil
	}
	if large := s.inSpool(entry); large != nil {
		return large.Bytes()
	}
	if entry.File.Rev == "" {
		return nil, backends.ErrStale
	}
	read, content, err := s.Download(entry.File)
	if err == nil && read.Hash != entry.Hash {
		return nil, backends.ErrStale
	}
	return content, err
}

// ContentIfKnown is Content, but nil where there is no entry or its content is lost.
func (s *State) ContentIfKnown(entry *rows.Entry) ([]byte, error) {
	if entry == nil {
		return nil, nil
	}
	content, err := s.Content(entry)
	if journal.IsOnePaths(err) {
		return nil, nil
	}
	return content, err
}

// View is the three sides of one path.
type View struct {
	Path  string
	Local *folder.Entry
	// Base is nil if the path was never synced, and Remote if the remote lacks it.
	Base, Remote *rows.Entry
	// Downloaded is the remote's content, once it has been read, unless that went to a spool.
	Downloaded []byte
}

// View returns the sides of path as they are now known.
func (s *State) View(path string) *View {
	return &View{Path: path, Local: s.tree.Look(path), Base: s.Base(path), Remote: s.Current(path)}
}

// Identify reads the remote's side if its content is not known.
func (s *State) Identify(v *View) error {
	switch {
	case v.Remote == nil || !v.Remote.Hash.IsZero():
		return nil
	case v.Base != nil && v.Remote.File.Version != "" && v.Remote.File == v.Base.File:
		v.Remote = v.Base
	default:
		entry, content, err := s.readEarlier(v.Remote.File)
		if entry == nil && err == nil {
			entry, content, err = s.fetch(v.Remote.File)
		}
		if err != nil {
			return err
		}
		v.Remote, v.Downloaded = entry, content
	}
	s.SetCurrent(v.Path, v.Remote)
	return nil
}

// RemoteContent returns the content of a View's identified remote side.
func (s *State) RemoteContent(v *View) (content []byte, err error) {
	if v.Downloaded == nil {
		v.Downloaded, err = s.Content(v.Remote)
	}
	return v.Downloaded, err
}

// HistoryOrNone is History for a caller to whom a remote without one is no error.
func (s *State) HistoryOrNone(request backends.HistoryRequest) ([]backends.File, error) {
	history, err := s.History(request)
	if errors.Is(err, backends.ErrNoHistory) {
		return nil, nil
	}
	return history, err
}
