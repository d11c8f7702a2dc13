package rollback

import (
	"bytes"
	"cmp"
	"slices"

	"github.com/wikisync/wikisync/backends"
	"github.com/wikisync/wikisync/internal/format/deletion"
	"github.com/wikisync/wikisync/syncer/internal/decide"
)

// This file takes steps back. It is pure.

// texts holds the content of files, for those that still have a copy somewhere.
type texts map[file][]byte

// outcome is what becomes of a page.
type outcome struct {
	// from is the page as it is, and to as it will be. content is that of to, if it has changed.
	from, to file
	content  []byte
	// merged: nobody has had that content yet.
	merged          bool
	reverses, keeps []string
	// left says why some step stays, if one does.
	left string
	// addedAt and deletedAt are where the steps to reverse added and deleted it. isNew: the addition is its first step.
	addedAt   string
	deletedAt []string
	isNew     bool
	// undivided is that of the addition.
	undivided bool
}

func (o outcome) changes() bool {
	if !o.to.Exists() {
		return o.from.Exists()
	}
	return o.content != nil || o.to.Path != o.from.Path || o.to.Mode != o.from.Mode
}

// stretch is steps in a row that are all taken back, and so can be in one go.
type stretch struct {
	before, after file
	authors       []string
	// later are the steps after it that stay.
	later []step
	// beside is what somebody else had made of before meanwhile, if the two were merged.
	beside file
}

// stretches returns those of a page, newest first. With whole there is one, up to the present.
func (p page) stretches(whole bool) (all []stretch) {
	var later []step
	for i, s := range slices.Backward(p.steps) {
		if !s.reversed {
			later = append(later, s)
			continue
		}
		if len(all) == 0 || !whole && (!p.steps[i+1].reversed || !p.steps[i+1].before.Same(s.after.State)) {
			all = append(all, stretch{after: s.after, later: later})
		}
		last := &all[len(all)-1]
		if last.before, last.authors = s.before, append(last.authors, s.author.Name); whole {
			last.after = p.now
		}
		if last.beside = (file{}); i > 0 && !p.steps[i-1].reversed && !p.steps[i-1].after.Same(s.before.State) {
			last.beside = p.steps[i-1].after
		}
	}
	return all
}

// needs returns the files whose content reverse may want.
func (p page) needs(whole bool) (files []file) {
	stretches := p.stretches(whole)
	for _, s := range stretches {
		if files = append(files, s.before, s.beside); len(stretches) > 1 || !sameHash(s.after, p.now) {
			files = append(files, s.after)
		}
	}
	return slices.DeleteFunc(append(files, p.now), func(f file) bool { return !f.Exists() })
}

const notKept = deletion.LeftNotKept

// reverse takes back each stretch that comes out cleanly, newest first, by a merge whose base is the stretch's result.
func (p page) reverse(whole bool, known texts, rules decide.File) outcome {
	o := outcome{from: p.now, to: p.now}
	for i, s := range slices.Backward(p.steps) {
		if s.reversed && !s.before.Exists() {
			o.addedAt, o.isNew, o.undivided = s.after.Path, i == 0, s.undivided
		} else if s.reversed && (!s.after.Exists() || s.after.Path != s.before.Path) {
			o.deletedAt = append(o.deletedAt, s.before.Path)
		}
	}
	for _, s := range p.stretches(whole) {
		if why := o.takeBack(s, known, rules); why != "" {
			o.left = cmp.Or(o.left, why)
			continue
		}
		o.reverses, o.keeps = append(o.reverses, s.authors...), authorsOf(s.later)
	}
	if o.reverses = names(o.reverses); o.from.Exists() && known[o.from] != nil && bytes.Equal(o.content, known[o.from]) {
		o.content, o.merged = nil, false
	}
	// To put another page in this one's place is to delete and add.
	if now := decide.PhrasesOf(known[o.from]); o.content != nil && o.addedAt == "" && !now.IsShort() && !decide.Resembles(decide.PhrasesOf(o.content), now) {
		o.addedAt, o.deletedAt = o.from.Path, append(o.deletedAt, p.paths()...)
	}
	return o
}

// sameHash is stricter than State.Same: on Drive, several versions of one second may pass for the same.
func sameHash(a, b file) bool { return !a.Hash.IsZero() && a.Hash == b.Hash }

// holds reports whether the page, as far as it has been reversed, has the content of f.
func (o *outcome) holds(f file, known texts) bool {
	if !o.merged && sameHash(o.to, f) || !o.to.Exists() || !f.Exists() {
		return o.to.Exists() == f.Exists()
	}
	return known[f] != nil && o.text(known) != nil && bytes.Equal(o.text(known), known[f])
}

func (o *outcome) text(known texts) []byte {
	if o.content != nil {
		return o.content
	}
	return known[o.from]
}

// takeBack reverses one stretch, or says why it cannot and changes nothing.
func (o *outcome) takeBack(s stretch, known texts, rules decide.File) (why string) {
	by := wordBy(authorsOf(s.later))
	next, content, merged := o.to, o.content, o.merged
	switch isLog := o.to.Exists() && rules.IsLog(o.text(known)); {
	case o.holds(s.before, known) || sameHash(s.before, s.after) || !s.before.Exists() && !s.after.Exists():
	case !s.before.Exists():
		addedToo := func(other step) bool {
			return !other.before.Exists() && other.after.Exists() && !sameHash(other.after, s.after)
		}
		if !o.holds(s.after, known) || o.to.Path != s.after.Path || slices.ContainsFunc(s.later, addedToo) {
			return deletion.LeftChanged + by + ", so it is not deleted"
		}
		next.State, content, merged = s.before.State, nil, false
	case isLog: // it loses no entry, and gets back those that went with most of it
		if earlier := known[s.before]; earlier != nil && rules.Emptied(earlier, o.text(known)) {
			if union, ok := rules.Merge(nil, o.text(known), earlier); ok {
				content, merged = union, true
			}
		}
	case known[s.before] == nil:
		return notKept
	case o.holds(s.after, known):
		next.State, content, merged = s.before.State, known[s.before], false
		if o.to.Exists() {
			next.Mode = o.to.Mode
		}
	case !o.to.Exists():
		return deletion.LeftDeleted + by
	case !s.after.Exists():
		return deletion.LeftRewritten + by
	case known[s.after] == nil || o.text(known) == nil:
		return notKept
	default:
		isLink := slices.Contains([]backends.Mode{o.to.Mode, s.before.Mode, s.after.Mode}, backends.Link)
		if content, merged = mergeBack(rules, known[s.after], o.text(known), known[s.before]); !merged || isLink || rules.Unmergeable {
			return deletion.LeftClashing + by
		}
	}
	if both, ok := keepShared(rules, known[s.before], known[s.beside], o.text(known), content); ok {
		content, merged = both, true
	}
	if next.Exists() && s.before.Exists() && s.after.Exists() && next.Mode == s.after.Mode {
		next.Mode = s.before.Mode
	}
	if next.Exists() && next.Path == s.after.Path {
		next.Path = s.before.Path
	}
	o.to, o.content, o.merged = next, content, merged
	return ""
}

// keepApart stops a page from going back to a path that another has, or that is among taken.
func keepApart(outcomes []outcome, taken map[string]bool) {
	for again := true; again; {
		again = false
		holders := map[string]int{}
		for _, o := range outcomes {
			if o.to.Exists() {
				holders[o.to.Path]++
			}
		}
		for i := range outcomes {
			o := &outcomes[i]
			if arrives := o.to.Exists() && (!o.from.Exists() || o.to.Path != o.from.Path); !arrives || holders[o.to.Path] == 1 && !taken[o.to.Path] {
				continue
			}
			holders[o.to.Path]--
			o.left, again = deletion.LeftPathTaken+o.to.Path, true
			if o.to.Path = o.from.Path; !o.from.Exists() {
				o.to, o.content = o.from, nil
			}
		}
	}
}
