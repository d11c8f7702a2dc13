package remote

import (
	"context"

	"github.com/wikisync/wikisync/backends"
	"github.com/wikisync/wikisync/internal/base/digest"
	"github.com/wikisync/wikisync/internal/base/stream"
	"github.com/wikisync/wikisync/internal/store/folder"
	"github.com/wikisync/wikisync/internal/store/rows"
	"github.com/wikisync/wikisync/syncer/internal/journal"
)

// A large download that is no text for the ledger stays out of memory, in a spool.
// The connection keeps each path's latest until it is released or the command ends.

type streamKey struct{ file backends.File }

// spooled is a download, and the request that it answers.
type spooled struct {
	request streamKey
	file    backends.File
	small   []byte
	large   *stream.Content
	spool   *folder.Spool
}

// fetch is Download, but the content is nil if it has gone to a spool.
func (s *State) fetch(file backends.File) (*rows.Entry, []byte, error) {
	if s.Offline || !stream.Allows(file.Path, file.Mode) {
		return s.Download(file)
	}
	backend, streams := s.Connection.backend.(stream.Backend)
	if !streams {
		return s.Download(file)
	}
	request, limit, spool := streamKey{file}, s.tree.MaxFileSize(), s.tree.NewSpool(file.Path)
	got, err := ask(s, request, func(ctx context.Context, _ backends.Backend) (got *spooled, err error) {
		got = &spooled{request: request, spool: spool}
		if got.small, got.file, err = backend.ReadStream(ctx, file, limit, spool); err == nil && spool.Started() {
			got.small, got.large = spool.Content()
		}
		if got.large != nil && (!got.large.IsOpaque() || got.file.Mode == backends.Link) {
			got.small, err = got.large.Bytes()
			got.large = nil
		}
		if got.large == nil {
			spool.Close()
		}
		return got, err
	})
	if err != nil {
		return nil, nil, err
	}
	if got.large == nil {
		if got.small == nil {
			got.small = []byte{}
		}
		return &rows.Entry{File: got.file, Hash: digest.Of(got.small)}, got.small, nil
	}
	if s.Connection.spools[file.Path] != got {
		s.Release(file.Path)
		s.Connection.spools[file.Path] = got
	}
	return &rows.Entry{File: got.file, Hash: got.large.Hash}, nil, nil
}

// Release gives back the space of path's spool, if it has one.
func (s *State) Release(path string) {
	if s.Connection != nil {
		s.Connection.release(path)
	}
}

func (c *Connection) release(path string) {
	got := c.spools[path]
	if got == nil {
		return
	}
	if kept := c.answers[got.request]; kept != nil && kept.answer == got {
		delete(c.answers, got.request)
	}
	got.spool.Close()
	delete(c.spools, path)
}

func (s *State) inSpool(entry *rows.Entry) *stream.Content {
	if s.Connection == nil || entry == nil {
		return nil
	}
	if got := s.Connection.spools[entry.File.Path]; got != nil && got.large.Hash == entry.Hash {
		return got.large
	}
	return nil
}

// largeNearby returns an entry's content if it is opaque, and in a spool or in the folder.
func (s *State) largeNearby(entry *rows.Entry) *stream.Content {
	if large := s.inSpool(entry); large != nil {
		return large
	}
	if local := s.tree.Look(entry.File.Path); local.Hash == entry.Hash {
		return s.tree.Opaque(local)
	}
	return nil
}

// OpenRemote is RemoteContent, but returns opaque content as a stream, and then leaves v.Downloaded nil.
func (s *State) OpenRemote(v *View) (small []byte, large *stream.Content, err error) {
	if v.Downloaded == nil {
		v.Downloaded, large, err = s.open(v.Remote)
	}
	return v.Downloaded, large, err
}

func (s *State) open(entry *rows.Entry) (small []byte, large *stream.Content, err error) {
	if !stream.Allows(entry.File.Path, entry.File.Mode) {
		small, err = s.Content(entry)
		return small, nil, err
	}
	if large = s.largeNearby(entry); large != nil {
		return nil, large, nil
	}
	if small, ok := s.Nearby(entry.File.Path, entry.Hash); ok {
		return small, nil, nil
	}
	if entry.File.Rev == "" {
		return nil, nil, backends.ErrStale
	}
	read, small, err := s.fetch(entry.File)
	if err == nil && read.Hash != entry.Hash {
		return nil, nil, backends.ErrStale
	}
	return small, s.inSpool(read), err
}

// DownloadUnless is Download for a caller that needs no content with a hash that it knows.
func (s *State) DownloadUnless(file backends.File, known digest.Hash) (*rows.Entry, []byte, error) {
	entry, content, err := s.fetch(file)
	if err == nil && content == nil && entry.Hash != known {
		content, err = s.inSpool(entry).Bytes()
	}
	return entry, content, err
}

// ContentForBase is ContentIfKnown for an entry that is to become the base. It is nil if the ledger would not keep it.
func (s *State) ContentForBase(entry *rows.Entry) ([]byte, error) {
	content, _, err := s.open(entry)
	if journal.IsOnePaths(err) {
		return nil, nil
	}
	return content, err
}

// offer gives large to a backend that streams, and returns what takes it back.
func offer(b backends.Backend, large map[string]stream.Content) (withdraw func()) {
	backend, streams := b.(stream.Backend)
	if !streams {
		return func() {}
	}
	backend.Offer(large)
	return func() { backend.Offer(nil) }
}
