package decide

import (
	"bytes"
	"cmp"
	"regexp"
	"slices"
	"strings"
	"sync"
	"unicode"

	"github.com/wikisync/wikisync/internal/base/bundlepath"
	"github.com/wikisync/wikisync/internal/format/okf"
)

const (
	// MaxCompared is the largest text that is paired by anything but equal content.
	MaxCompared = 4 << 20
	// maxHolders is how many old files may share a phrase before it counts as boilerplate, which proposes no pair.
	maxHolders = 8
	// maxSample shared phrases are enough to tell which old files a new one may be. They come in the order of their hashes.
	maxSample = 64
	// maxRivals old files, those that share most phrases with a new one, are compared with it in full.
	maxRivals = 4
	// shortPage is the number of phrases below which a page is short.
	shortPage = 40
	// maxTitleDepth is how far into a page its title is looked for.
	maxTitleDepth = 2048
	// alike is the least likeness of a page and its edited self, as for git.
	alike = 0.5
)

// Phrases is the sorted set of a text's adjacent words, hashed. Words, and not
// lines, since prose has a paragraph to a line. It is nil for anything but text.
type Phrases []uint32

// PhrasesOf reads a file's content. In a script without spaces each character is a word.
func PhrasesOf(content []byte) (phrases Phrases) {
	if len(content) > MaxCompared || okf.IsBinary(content) {
		return nil
	}
	var previous, word uint32
	endWord := func() {
		if word != 0 {
			phrases, previous, word = append(phrases, previous*2654435761^word), word, 0
		}
	}
	for _, r := range string(content) {
		unspaced := isUnspaced(r)
		if unspaced || !unicode.IsLetter(r) && !unicode.IsDigit(r) {
			if endWord(); !unspaced {
				continue
			}
		}
		if word = (word ^ uint32(r) + 1) * 16777619; unspaced {
			endWord()
		}
	}
	endWord()
	slices.Sort(phrases)
	return slices.Clip(slices.Compact(phrases))
}

// IsShort reports whether a text says too little to be known by its words.
func (p Phrases) IsShort() bool { return len(p) < shortPage }

// likeness runs from 0 to 1. A page that has only grown is alike, however much it grew.
func likeness(before, now Phrases) float64 {
	common := 0
	for i, j := 0, 0; i < len(before) && j < len(now); {
		order := cmp.Compare(before[i], now[j])
		if order == 0 {
			common++
		}
		if order <= 0 {
			i++
		}
		if order >= 0 {
			j++
		}
	}
	share := float64(common) / float64(max(len(before), len(now), 1))
	if common > 0 && common*10 >= len(before)*9 {
		return max(share, alike+share/1000)
	}
	return share
}

// Resembles reports whether now may be before, edited, and not another page.
func Resembles(before, now Phrases) bool { return likeness(before, now) >= alike }

// Text is a file with its phrases.
type Text struct {
	Path    string
	Phrases Phrases
	// title is the first heading or title key, as it is written.
	title string
}

var titleLine = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`(?m)^(?:# |title *[:=]).*\S`) })

// TextOf reads a file.
func TextOf(path string, content []byte) Text {
	return Text{path, PhrasesOf(content), string(titleLine().Find(content[:min(len(content), maxTitleDepth)]))}
}

// isSibling reports whether a short page has another name and another title. What it shares with before is then likely a form that both fill in.
func (t Text) isSibling(before Text) bool {
	renamed, retitled := bundlepath.Base(t.Path) != bundlepath.Base(before.Path), before.title != "" && t.title != before.title
	return renamed && retitled && before.Phrases.IsShort() && !isUntitled(before.Path)
}

func isUntitled(path string) bool {
	name := strings.ToLower(bundlepath.Base(path))
	return strings.HasPrefix(name, "untitled") || strings.HasPrefix(name, "未命名")
}

// match is the best partner seen so far for a file.
type match struct {
	partner int
	score   float64
	tied    bool
}

func (m *match) offer(partner int, score float64) {
	if score > m.score {
		*m = match{partner: partner, score: score}
	} else if score == m.score {
		m.tied = true
	}
}

// AddSimilar pairs an old file and a new one if each is more like the other than like any third.
// stayed are neighbours that did not move: a new file as like one of them was merely made from their template.
// The work grows with the size of the texts, and not with the number of possible pairs.
func (p Pairs) AddSimilar(gone, appeared, stayed []Text) {
	old := slices.Concat(gone, stayed)
	sharers := sharersOf(appeared, old)
	bestNew, bestOld := make([]match, len(old)), make([]match, len(appeared))
	for j, text := range appeared {
		for _, i := range mostFrequent(sharers[j], maxRivals) {
			score := likeness(old[i].Phrases, text.Phrases)
			if score < alike || i < len(gone) && text.isSibling(old[i]) {
				continue
			}
			if i < len(gone) && bundlepath.Base(old[i].Path) == bundlepath.Base(text.Path) {
				score += 1e-9
			}
			bestNew[i].offer(j, score)
			bestOld[j].offer(i, score)
		}
	}
	for i, best := range bestNew[:len(gone)] {
		if best.score > 0 && !best.tied && !bestOld[best.partner].tied && bestOld[best.partner].partner == i {
			p.Sure[gone[i].Path], p.taken[appeared[best.partner].Path] = appeared[best.partner].Path, true
		}
	}
}

// sharersOf returns, for each new text, an old text's index for every rare phrase that the two share.
func sharersOf(appeared, old []Text) [][]int32 {
	sharers, holders := make([][]int32, len(appeared)), byPhrase(old)
	for _, use := range byPhrase(appeared) {
		phrase, text := use>>32, uint32(use)
		for len(holders) > 0 && holders[0]>>32 < phrase {
			holders = holders[1:]
		}
		if common := len(holders) > maxHolders && holders[maxHolders]>>32 == phrase; common || len(sharers[text]) >= maxSample {
			continue
		}
		for i := 0; i < len(holders) && holders[i]>>32 == phrase; i++ {
			sharers[text] = append(sharers[text], int32(holders[i]))
		}
	}
	return sharers
}

// byPhrase returns each use of a phrase, in order: the phrase in the high half, and the text's index in the low.
func byPhrase(texts []Text) []uint64 {
	count := 0
	for _, text := range texts {
		count += len(text.Phrases)
	}
	uses := make([]uint64, 0, count)
	for i, text := range texts {
		for _, phrase := range text.Phrases {
			uses = append(uses, uint64(phrase)<<32|uint64(i))
		}
	}
	slices.Sort(uses)
	return uses
}

func mostFrequent(values []int32, limit int) (top []int) {
	counts := map[int]int{}
	for _, value := range values {
		if counts[int(value)]++; counts[int(value)] == 1 {
			top = append(top, int(value))
		}
	}
	slices.SortFunc(top, func(a, b int) int { return cmp.Or(cmp.Compare(counts[b], counts[a]), cmp.Compare(a, b)) })
	return top[:min(len(top), limit)]
}

// IsUnwritten reports whether content is no more than an editor puts in a new file: nothing, or its name as a heading.
func IsUnwritten(path string, content []byte) bool {
	text := bytes.Trim(content, "\ufeff \t\r\n#")
	return len(text) == 0 || isUntitled(path) && string(text)+".md" == bundlepath.Base(path)
}
