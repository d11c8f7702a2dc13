package search

import (
	"slices"
	"strings"

	"github.com/sourcegraph/conc/iter"
)

const (
	// batchPages is few enough to stay in the processor's cache from one word to the next.
	batchPages  = 64
	samplePages = 32
	sampleBytes = 1024
)

// term is a word of the query and the places in which each page has it.
type term struct {
	word string
	// singular matches too, but only as a whole word: "cogs" is not in "recognized".
	singular string
	anchor   int // the position in word of the byte that the pages use least
	places   []uint8
	pages    int
}

func find(pages []*Text, words []string) []term {
	terms, usage := make([]term, len(words)), byteUsage(pages)
	for i, word := range words {
		terms[i] = term{word: word, singular: singular(word), places: make([]uint8, len(pages))}
		for at := range len(word) {
			if usage[word[at]] < usage[word[terms[i].anchor]] {
				terms[i].anchor = at
			}
		}
	}
	batches := slices.Collect(slices.Chunk(pages, batchPages))
	iter.ForEachIdx(batches, func(n int, batch *[]*Text) {
		for i := range terms {
			for page, text := range *batch {
				terms[i].places[n*batchPages+page] = terms[i].placesIn(text)
			}
		}
	})
	for i := range terms {
		for _, places := range terms[i].places {
			terms[i].pages += min(int(places), 1)
		}
	}
	return terms
}

func byteUsage(pages []*Text) (usage [256]int) {
	for i := 0; i < len(pages); i += 1 + len(pages)/samplePages {
		for at := range min(len(pages[i].Body), sampleBytes) {
			usage[pages[i].Body[at]]++
		}
	}
	return usage
}

func (t *term) placesIn(text *Text) (places uint8) {
	asGiven, asSingular := text.mayHold(t.word), t.singular != "" && text.mayHold(t.singular)
	if !asGiven && !asSingular {
		return 0
	}
	for place, field := range [...]string{text.Body, text.About, text.Title} {
		if asGiven && t.occursIn(field) || asSingular && t.singularIn(field) {
			places |= 1 << place
		}
	}
	return places
}

func (t *term) singularIn(text string) bool {
	_, whole := occurrences(text, t.singular)
	return whole > 0
}

// occursIn is strings.Contains, except that it leaps to the word's rarest byte
// and not its first, which in Chinese is nearly every third.
func (t *term) occursIn(text string) bool {
	const maxMisses = 64
	for range maxMisses {
		if len(text) < len(t.word) {
			return false
		}
		at := strings.IndexByte(text[t.anchor:], t.word[t.anchor])
		if at < 0 || strings.HasPrefix(text[at:], t.word) {
			return at >= 0
		}
		text = text[at+1:]
	}
	return strings.Contains(text, t.word)
}

// findParts serves a Chinese phrase that no page has whole.
func findParts(pages []*Text, phrase string) (terms []term) {
	for _, segment := range find(pages, segments(phrase)) {
		if segment.pages > 0 {
			terms = append(terms, segment)
		} else {
			terms = append(terms, findPairs(pages, segment.word)...)
		}
	}
	return terms
}

// findPairs wants two pairs of a segment in a page, or one in its title, since one elsewhere is mostly chance.
func findPairs(pages []*Text, segment string) []term {
	terms := find(pages, pairs(segment))
	held := make([]int, len(pages))
	for _, found := range terms {
		for page, places := range found.places {
			held[page] += min(int(places), 1)
		}
	}
	for i := range terms {
		for page, places := range terms[i].places {
			if places != 0 && places&inTitle == 0 && held[page] < 2 {
				terms[i].places[page] = 0
				terms[i].pages--
			}
		}
	}
	return slices.DeleteFunc(terms, func(t term) bool { return t.pages == 0 })
}
