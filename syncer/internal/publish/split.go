package publish

import (
	"crypto/sha256"
	"errors"
	"fmt"
	"math/rand/v2"
	"path"
	"slices"

	"github.com/wikisync/wikisync/backends"
	"github.com/wikisync/wikisync/internal/base/bundlepath"
	"github.com/wikisync/wikisync/internal/base/digest"
	"github.com/wikisync/wikisync/syncer/internal/decide"
	"github.com/wikisync/wikisync/syncer/internal/tombstone"
)

// A remote that takes a batch whole also refuses it whole, in words that cannot
// be relied on. The refused files are found by sending parts of the batch.

// maxProbes is how many files are sent alone before a remote that takes none of them is left in peace.
const maxProbes = 16

// sendAtomically publishes the batch or, if that is refused, all of it that the remote takes.
func (s *sending) sendAtomically() error {
	offered := len(s.Uploads) > 0
	if err := s.loadNeeded(); err != nil {
		return err
	}
	whole := part{s.outgoing(s.Uploads), s.Warrants}
	if whole.isEmpty() && offered {
		return nil
	}
	rejection, err := s.offer(whole)
	if rejection == nil {
		return err
	}
	// The cause may lie in a clone's own commits, so the parts go without them.
	hadCommits, cursor := s.sendsCommits(), s.Remote.Head().Cursor
	if s.Remote.Connection.Unpublished, s.Behind = false, true; whole.isEmpty() {
		s.outcome.Find("", refusal(rejection))
		return nil
	}
	if isOfBranch(rejection, whole) && !hadCommits {
		s.refuse(whole, rejection, false)
		return nil
	}
	fresh, known, listings := s.parts()
	if err = s.sift(fresh); err == nil {
		err = s.sift(known)
	}
	if err == nil {
		err = s.sift(singly(s.outgoing(listings)))
	}
	if hadCommits && s.Remote.Head().Cursor != cursor {
		s.outcome.Stale = true // so that a further pass offers the commits alone
	}
	return err
}

// loadNeeded reads the uploads that the records need, since a remote takes the rest of a batch without a
// file that cannot be loaded. If one has changed, the records wait, with their removals and the listings that tell of them.
func (s *sending) loadNeeded() error {
	if len(s.Needed) == 0 || !s.hasPlan() {
		return nil
	}
	if s.LacksNeeded {
		s.postponePlans()
		return nil
	}
	s.loaded = map[string][]byte{}
	for _, u := range s.Uploads {
		if !s.Needed[u.Path] || u.Local == nil {
			continue
		}
		content, err := s.Remotes.Tree.Read(u.Local)
		if err != nil {
			s.postponePlans()
			return s.outcome.Isolate(u.Path, err)
		}
		s.loaded[u.Path] = content
	}
	return nil
}

func (s *sending) postponePlans() {
	for _, warrant := range s.Warrants {
		s.outcome.Pending.Add(warrant.Path(), decide.Deleted)
	}
	s.Warrants, s.Uploads = nil, slices.DeleteFunc(s.Uploads, func(u *Upload) bool {
		waits := bundlepath.IsRecord(u.Path) || RankOf(u.Path) == Listings || s.Needed[u.Path]
		if waits {
			s.outcome.Pending.Add(u.Path, decide.Pushed)
		}
		return waits
	})
}

func (s *sending) hasPlan() bool {
	return len(s.Warrants) > 0 || slices.ContainsFunc(s.Uploads, func(u *Upload) bool { return bundlepath.Within(u.Path, bundlepath.RecordsDir) })
}

func (s *sending) sendsCommits() bool { return s.Remote.Connection.Unpublished && !s.Behind }

func (p part) isEmpty() bool { return len(p.uploads)+len(p.warrants) == 0 }

// identify names a part as it would be sent now, so that none is offered twice to the same state of the remote.
func (s *sending) identify(part part) (id digest.Hash) {
	sum := sha256.New()
	fmt.Fprintln(sum, s.Remote.Head().Cursor, s.sendsCommits(), len(part.warrants))
	for _, u := range part.uploads {
		hash := u.hash()
		sum.Write(append(hash[:], u.Path...))
	}
	sum.Sum(id[:0])
	return id
}

// parts sorts the batch into what has not been refused by itself before, what has,
// and the listings. The records, the pages that they need, their removals and the log must land together.
func (s *sending) parts() (fresh, known []part, listings []*Upload) {
	deletions, hasPlan := part{warrants: s.Warrants}, s.hasPlan()
	for _, u := range s.Uploads {
		tellsOfRemovals := u.Path == tombstone.Log && len(s.Warrants) > 0
		switch {
		case bundlepath.IsRecord(u.Path) || tellsOfRemovals || s.Needed[u.Path] && hasPlan:
			deletions.uploads = append(deletions.uploads, s.outgoing([]*Upload{u})...)
		case RankOf(u.Path) == Listings:
			listings = append(listings, u)
		case s.wasRefusedAlone(u.Path):
			known = append(known, part{uploads: []*Upload{u}})
		default:
			fresh = append(fresh, part{uploads: []*Upload{u}})
		}
	}
	if fresh = variedFirst(fresh); !deletions.isEmpty() {
		fresh = slices.Insert(fresh, 0, deletions)
	}
	if len(known) > maxProbes { // so that each gets its turn in some run
		rand.Shuffle(len(known), func(i, j int) { known[i], known[j] = known[j], known[i] })
	}
	return fresh, known, listings
}

// variedFirst puts first one file of each folder and extension, since a remote's rules mostly go by those.
func variedFirst(parts []part) []part {
	type class struct {
		dir, extension string
		isNew          bool
	}
	var first, rest []part
	seen := map[class]bool{}
	for _, part := range parts {
		u := part.uploads[0]
		if c := (class{bundlepath.Dir(u.Path), path.Ext(u.Path), u.Old == nil}); seen[c] || len(first) == maxProbes {
			rest = append(rest, part)
		} else {
			first, seen[c] = append(first, part), true
		}
	}
	return append(first, rest...)
}

func singly(uploads []*Upload) (parts []part) {
	for _, u := range uploads {
		parts = append(parts, part{uploads: []*Upload{u}})
	}
	return parts
}

// sift publishes what the remote takes of parts. Halving costs two pushes for each
// refused file, so it starts only once a single part has shown that not everything is refused.
func (s *sending) sift(parts []part) error {
	rejection, err := s.offer(parts...)
	if rejection == nil {
		return err
	}
	probes := min(len(parts), maxProbes)
	for i, probe := range parts[:probes] {
		if rejection, err = s.offer(probe); err != nil {
			return err
		} else if rejection == nil {
			return s.halve(parts[i+1:])
		}
		s.refuse(probe, rejection, true)
	}
	for _, untried := range parts[probes:] {
		s.refuse(untried, rejection, false)
	}
	return nil
}

func (s *sending) halve(parts []part) error {
	rejection, err := s.offer(parts...)
	if rejection == nil {
		return err
	}
	if len(parts) == 1 {
		s.refuse(parts[0], rejection, true)
		return nil
	}
	if err := s.halve(parts[:len(parts)/2]); err != nil {
		return err
	}
	return s.halve(parts[len(parts)/2:])
}

// offer sends parts as one, and returns the remote's refusal apart from any other
// error. Once another writer has got ahead, they wait for the next pass.
func (s *sending) offer(parts ...part) (*backends.Rejection, error) {
	var whole part
	for _, part := range parts {
		whole.uploads, whole.warrants = append(whole.uploads, part.uploads...), append(whole.warrants, part.warrants...)
	}
	slices.SortFunc(whole.uploads, compareUploads)
	if s.outcome.Raced || len(parts) == 0 {
		for _, u := range whole.uploads {
			s.outcome.Pending.Add(u.Path, decide.Pushed)
		}
		return nil, nil
	}
	err := s.send(whole)
	if rejection, ok := errors.AsType[*backends.Rejection](err); ok {
		return rejection, nil
	}
	return nil, err
}
