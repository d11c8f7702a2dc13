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

// term is a word of the query and the places in which each page has it.
type term struct {
	word   string
	places []uint8
	pages  int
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
// the words that were found, rarest first. Equal pages keep their order.
func Rank(pages []*Text, words []string, limit int) (hits []Hit, total int, found []string) {
	var terms []term
	for _, word := range words {
		if whole := find(pages, word); whole.pages > 0 {
			terms = append(terms, whole)
		} else {
			terms = append(terms, findPieces(pages, word)...)
		}
	}
	slices.SortStableFunc(terms, func(a, b term) int { return cmp.Compare(a.pages, b.pages) })
	rarity := make([]float64, len(terms))
	for i, term := range terms {
		rarity[i] = math.Log(1 + float64(len(pages))/float64(term.pages))
		found = append(found, term.word)
	}
	phrase := strings.Join(words, " ")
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
	for i := range hits {
		hit := &hits[i]
		if hit.Score = titleRank * hit.worth / (hit.worth + titleRank); hit.titled {
			hit.Score += titleRank
		}
	}
	slices.SortFunc(hits, func(a, b Hit) int { return cmp.Or(cmp.Compare(b.Score, a.Score), a.Page-b.Page) })
	return hits[:min(limit, len(hits))]
}

func find(pages []*Text, word string) term {
	found := term{word: word, places: make([]uint8, len(pages))}
	for i, text := range pages {
		if !text.mayHold(word) {
			continue
		}
		for place, field := range [...]string{text.Body, text.About, text.Title} {
			if strings.Contains(field, word) {
				found.places[i] |= 1 << place
			}
		}
		if found.places[i] != 0 {
			found.pages++
		}
	}
	return found
}

// findPieces serves a Chinese phrase that no page has whole. A page must have
// two of its pieces, since one alone is mostly chance.
func findPieces(pages []*Text, phrase string) []term {
	var terms []term
	held := make([]int, len(pages))
	for _, piece := range pieces(phrase) {
		found := find(pages, piece)
		terms = append(terms, found)
		for page, places := range found.places {
			held[page] += min(int(places), 1)
		}
	}
	for i := range terms {
		for page, places := range terms[i].places {
			if places != 0 && held[page] < 2 {
				terms[i].places[page] = 0
				terms[i].pages--
			}
		}
	}
	return slices.DeleteFunc(terms, func(t term) bool { return t.pages == 0 })
}

// pieces returns each pair of Chinese characters in a phrase, and the words between them.
func pieces(phrase string) []string {
	isHan := func(r rune) bool { return unicode.Is(unicode.Han, r) }
	if !strings.ContainsFunc(phrase, isHan) {
		return nil
	}
	all := strings.FieldsFunc(phrase, func(r rune) bool { return isHan(r) || unicode.IsPunct(r) })
	runes := []rune(phrase)
	for i := 0; i+1 < len(runes); i++ {
		if isHan(runes[i]) && isHan(runes[i+1]) {
			all = append(all, string(runes[i:i+2]))
		}
	}
	slices.Sort(all)
	return slices.Compact(all)
}
