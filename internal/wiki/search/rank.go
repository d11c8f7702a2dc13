package search

import (
	"cmp"
	"math"
	"slices"
	"strings"
	"unicode"
)

// Where a word occurs, and what each place is worth.
const (
	inBody = 1 << iota
	inAbout
	inTitle

	bodyWeight  = 1.0
	aboutWeight = 3.0
	titleWeight = 6.0
	// titleRank puts every page with a match in its title above every page without.
	titleRank = 100
	// shortlist is how many pages beyond the limit have their bodies read to the end.
	shortlist = 200
)

// Hit is a page that matches, by its position among those given to Rank.
type Hit struct {
	Page  int
	Score float64

	worth  float64
	titled bool
}

// Words cuts a query into the distinct folded words that it asks for.
func Words(query string) []string {
	var words []string
	for word := range strings.FieldsFuncSeq(Fold(query), func(r rune) bool {
		return unicode.IsSpace(r) || strings.ContainsRune(",;、。“”「」《》\"", r)
	}) {
		word = cmp.Or(strings.TrimRight(word, "?!"), word)
		if !slices.Contains(words, word) {
			words = append(words, word)
		}
	}
	return words
}

// Rank returns the best of the pages that hold any of words, how many do, and
// the words that were found, rarest first. Equal pages keep their order. limit is at least 1.
func Rank(pages []*Text, words []string, limit int) (hits []Hit, total int, found []string) {
	var terms []term
	for _, whole := range find(pages, words) {
		if whole.pages > 0 {
			terms = append(terms, whole)
		} else {
			terms = append(terms, findPieces(pages, whole.word)...)
		}
	}
	slices.SortStableFunc(terms, func(a, b term) int { return cmp.Compare(a.pages, b.pages) })
	rarity := make([]float64, len(terms))
	for i, term := range terms {
		rarity[i] = math.Log(1 + float64(len(pages))/float64(term.pages))
		found = append(found, term.word)
	}
	phrase := strings.Join(words, " ")
	hits = make([]Hit, 0, len(pages))
	for page, text := range pages {
		hit := Hit{Page: page}
		for i, term := range terms {
			hit.add(text, term.word, term.places[page], rarity[i])
		}
		if hit.titled && text.Title == phrase {
			hit.worth *= 2
		}
		if hit.worth > 0 {
			hits = append(hits, hit)
		}
	}
	total = len(hits)
	hits = best(hits, min(limit, total)+shortlist)
	for h := range hits {
		for i, term := range terms {
			if page := hits[h].Page; term.places[page]&inBody != 0 {
				times := float64(strings.Count(pages[page].Body, term.word))
				hits[h].worth += rarity[i] * bodyWeight * (times - 1) / (times + 1)
			}
		}
	}
	return best(hits, limit), total, found
}

func (h *Hit) add(text *Text, word string, places uint8, rarity float64) {
	if places&inTitle != 0 {
		h.titled = true
		h.worth += rarity * titleWeight * (1 + float64(len(word))/float64(len(text.Title)))
	}
	if places&inAbout != 0 {
		h.worth += rarity * aboutWeight
	}
	if places&inBody != 0 {
		h.worth += rarity * bodyWeight
	}
}

func best(hits []Hit, limit int) []Hit {
	scores := make([]float64, len(hits))
	for i := range hits {
		hit := &hits[i]
		if hit.Score = titleRank * hit.worth / (hit.worth + titleRank); hit.titled {
			hit.Score += titleRank
		}
		scores[i] = hit.Score
	}
	if limit < len(hits) { // bare numbers sort much faster than hits do
		slices.Sort(scores)
		hits = slices.DeleteFunc(hits, func(hit Hit) bool { return hit.Score < scores[len(scores)-limit] })
	}
	slices.SortFunc(hits, func(a, b Hit) int { return cmp.Or(cmp.Compare(b.Score, a.Score), a.Page-b.Page) })
	return hits[:min(limit, len(hits))]
}
