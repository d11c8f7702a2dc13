package ignore

import (
	"math/bits"
	"slices"
)

const sieveSize = 64

// sieve rules out most of its patterns at once, by the first and the last byte of a name.
type sieve struct {
	patterns    []Glob
	first, last endSet
}

// endSet has a bit for each pattern: in any if it allows every byte at that end, and otherwise under the one that it needs.
type endSet struct {
	any    uint64
	byByte [128]uint64
}

func (e *endSet) add(pattern int, needed byte) {
	if needed == 0 {
		e.any |= 1 << pattern
	} else {
		e.byByte[needed%128] |= 1 << pattern
	}
}

func (e *endSet) allowing(b byte) uint64 { return e.any | e.byByte[b%128] }

func sievesOf(patterns []Glob) []sieve {
	sieves := make([]sieve, 0, (len(patterns)+sieveSize-1)/sieveSize)
	for some := range slices.Chunk(patterns, sieveSize) {
		s := sieve{patterns: some}
		for i, g := range some {
			s.first.add(i, g.first)
			s.last.add(i, g.last)
		}
		sieves = append(sieves, s)
	}
	return sieves
}

// lastMatch returns the pattern that wins for path, whose last element is name, or nil.
func (s *sieve) lastMatch(path, name string, isDir bool) *Glob {
	left := s.first.allowing(name[0]) & s.last.allowing(name[len(name)-1])
	if left == 0 {
		return nil
	}
	for bytes := bytesOf(name); left != 0; {
		i := bits.Len64(left) - 1
		if g := &s.patterns[i]; g.bytes&^bytes == 0 && g.Matches(path, isDir) {
			return g
		}
		left &^= 1 << i
	}
	return nil
}
