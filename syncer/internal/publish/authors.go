package publish

import (
	"cmp"
	"errors"
	"regexp"
	"slices"
	"sync"
	"time"

	"github.com/wikisync/wikisync/backends"
	"github.com/wikisync/wikisync/internal/base/bundlepath"
	"github.com/wikisync/wikisync/internal/base/digest"
	"github.com/wikisync/wikisync/internal/base/revision"
	"github.com/wikisync/wikisync/internal/format/deletion"
	"github.com/wikisync/wikisync/internal/store/rows"
	"github.com/wikisync/wikisync/syncer/internal/history"
)

// Commits divides what is sent of a batch among its authors. It returns nil if all is the local user's.
func (p *Publisher) Commits(batch Batch, puts []backends.Put, warrants []deletion.Warrant) []backends.Commit {
	if !p.Remote.Can.Atomic {
		return nil
	}
	sent, edits := make(map[string]bool, len(puts)), map[string]history.Edit{}
	for _, put := range puts {
		sent[put.Path] = true
	}
	for _, u := range batch.Uploads {
		if !sent[u.Path] {
			continue
		}
		if edit := p.History.Credit(u.Path, u.hash(), p.Remote); edit != (history.Edit{}) {
			edits[u.Path] = edit
		}
	}
	for _, warrant := range warrants {
		edits[warrant.Path()] = p.History.Credit(warrant.Path(), digest.Hash{}, p.Remote)
	}
	return divide(batch, puts, warrants, edits)
}

// share is one author's part of a push.
type share struct {
	author revision.Author
	puts   []backends.Put
	// latest is the time of the last edit. turn comes before it in ordering the shares.
	latest time.Time
	turn   int
}

// What came from other remotes goes first, so that the batch's message, which is the last commit's, stays with work done here.
const (
	pulledTurn = iota
	localTurn
	removalTurn
)

// divide keeps a plan whole in the last commit, with the records, the new paths of its moves, and the derived listings.
func divide(batch Batch, puts []backends.Put, warrants []deletion.Warrant, edits map[string]history.Edit) (commits []backends.Commit) {
	var shares []*share
	shareOf := func(edit history.Edit) *share {
		i := slices.IndexFunc(shares, func(s *share) bool { return s.author == edit.Author })
		if i < 0 {
			i, shares = len(shares), append(shares, &share{author: edit.Author})
		}
		if edit.Time.After(shares[i].latest) {
			shares[i].latest = edit.Time
		}
		if edit.Kind != rows.Pulled {
			shares[i].turn = localTurn
		}
		return shares[i]
	}
	var rest []backends.Put
	for _, put := range puts {
		edit := edits[put.Path]
		if isDerived := edit.Derived || edit.Path == "" && RankOf(put.Path) == Listings; isDerived || bundlepath.IsRecord(put.Path) || batch.Needed[put.Path] && len(warrants) > 0 {
			rest = append(rest, put)
		} else {
			s := shareOf(edit)
			s.puts = append(s.puts, put)
		}
	}
	if len(warrants) > 0 {
		shareOf(removalOf(warrants, edits)).turn = removalTurn
	} else if len(shares) == 0 && len(rest) > 0 {
		shareOf(edits[rest[0].Path])
	}
	if !slices.ContainsFunc(shares, func(s *share) bool { return s.author.Name != "" }) {
		return nil
	}
	slices.SortStableFunc(shares, func(a, b *share) int { return cmp.Or(cmp.Compare(a.turn, b.turn), a.latest.Compare(b.latest)) })
	for i, s := range shares {
		commit := backends.Commit{Author: s.author.Name, Email: s.author.Email, Message: Describe("", s.puts, nil)}
		if i == len(shares)-1 {
			commit.Message = Describe(batch.Message, append(s.puts, rest...), warrants)
		}
		for _, put := range s.puts {
			commit.Paths = append(commit.Paths, put.Path)
		}
		commits = append(commits, commit)
	}
	return commits
}

// removalOf returns the edit that stands for the removals: nobody's, unless they are all one author's.
func removalOf(warrants []deletion.Warrant, edits map[string]history.Edit) history.Edit {
	removal := edits[warrants[0].Path()]
	if slices.ContainsFunc(warrants, func(w deletion.Warrant) bool { return edits[w.Path()].Author != removal.Author }) {
		return history.Edit{}
	}
	return removal
}

// A remote that checks authors says so in such words.
var authorRule = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`(?i)\b(author|e-?mail)\b`) })

// RefusesAuthors reports whether commits may have been refused for the names on them, and so are worth sending as the local user's.
func RefusesAuthors(commits []backends.Commit, err error) bool {
	rejection, rejected := errors.AsType[*backends.Rejection](err)
	return rejected && len(commits) > 0 && authorRule().MatchString(rejection.Reason)
}
