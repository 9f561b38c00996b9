package fuzzy

import (
	"cmp"
	"iter"
	"slices"
	"strings"
)

const (
	minWordBytes   = 4
	shortWordBytes = 5
	maxWordBytes   = 32
	maxMatches     = 6
	// maxTrigramWords leaves out a trigram that is too common to tell words apart.
	maxTrigramWords = 2000
)

// Similarities of two words, from 0 to 1.
const (
	minSimilarity = 0.5
	// minRhymeSimilarity is asked of words with different initials, such as "widget" and "budget".
	minRhymeSimilarity = 0.6
	// relatedSimilarity is the least that a typo, or a part of a compound, is given.
	relatedSimilarity = 0.7
)

// A Speller finds the words of a vocabulary that are spelt nearly like another: typos, compounds
// and their parts, and forms that stemming does not join. It is safe for concurrent use.
type Speller struct {
	words     []string
	byTrigram map[string][]int32 // positions in words
}

// A Match is a word of the vocabulary, and how like the one asked for it is, from 0.5 to 1.
type Match struct {
	Word       string
	Similarity float32
}

// NewSpeller indexes the words that have 4 to 32 letters, all from a to z.
func NewSpeller(vocabulary iter.Seq[string]) *Speller {
	s := &Speller{byTrigram: map[string][]int32{}}
	for word := range vocabulary {
		if !spellable(word) {
			continue
		}
		for _, trigram := range trigrams(word) {
			s.byTrigram[trigram] = append(s.byTrigram[trigram], int32(len(s.words)))
		}
		s.words = append(s.words, word)
	}
	return s
}

// spellable is false for numbers and ids, in which one character changes everything.
func spellable(word string) bool {
	if len(word) < minWordBytes || len(word) > maxWordBytes {
		return false
	}
	return !strings.ContainsFunc(word, func(r rune) bool { return r < 'a' || r > 'z' })
}

func trigrams(word string) []string {
	word = "^" + word + "$"
	all := make([]string, len(word)-2)
	for i := range all {
		all[i] = word[i : i+3]
	}
	return all
}

// Near returns up to six other words that are like word, the most similar first.
func (s *Speller) Near(word string) []Match {
	if !spellable(word) {
		return nil
	}
	candidates, shared := s.candidates(word)
	var matches []Match
	for _, i := range candidates {
		match := Match{s.words[i], similarity(word, s.words[i], int(shared[i]))}
		if match.Similarity >= minSimilarity && match.Word != word {
			matches = append(matches, match)
		}
	}
	slices.SortFunc(matches, func(a, b Match) int {
		return cmp.Or(cmp.Compare(b.Similarity, a.Similarity), cmp.Compare(a.Word, b.Word))
	})
	return matches[:min(len(matches), maxMatches)]
}

// candidates returns the positions of the words worth comparing with word and, by position, how
// many trigrams each shares with it.
func (s *Speller) candidates(word string) (positions []int32, shared []uint8) {
	enough := uint8(2)
	if len(word) <= shortWordBytes {
		enough = 1 // a swap in a short word leaves no more
	}
	shared = make([]uint8, len(s.words))
	for _, trigram := range trigrams(word) {
		holders := s.byTrigram[trigram]
		if len(holders) > maxTrigramWords {
			continue
		}
		for _, i := range holders {
			shared[i]++
			if shared[i] == enough {
				positions = append(positions, i)
			}
		}
	}
	return positions, shared
}

// similarity rates two words that share some trigrams, from 0 to 1.
func similarity(a, b string, sharedTrigrams int) float32 {
	short, long := a, b
	if len(a) > len(b) {
		short, long = b, a
	}
	extra := len(long) - len(short)
	sameInitial := short[0] == long[0]
	isPart := strings.HasPrefix(long, short) || (extra >= 3 && strings.HasSuffix(long, short))
	isTypo := sameInitial && len(long) > minWordBytes && extra <= 1 && Distance(short, long) <= 1

	overlap := min(1, float32(dice(sharedTrigrams, len(a), len(b))))
	switch {
	case isPart || isTypo:
		return max(overlap, relatedSimilarity)
	case !sameInitial && overlap < minRhymeSimilarity:
		return 0
	}
	return overlap
}
