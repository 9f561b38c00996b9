package router

import (
	"cmp"
	"iter"
	"slices"
	"strings"
)

const (
	minSpelledBytes = 4
	maxSpelledBytes = 32
	minLikeness     = 0.5
	maxNear         = 6
	// maxGramTerms leaves out a trigram that is too common to tell terms apart.
	maxGramTerms = 2000
)

// A speller finds the terms of an index that are spelt nearly like another:
// typos, compounds and their parts, and forms that stemming does not join.
type speller struct {
	terms []string
	grams map[string][]int32 // the terms that have each trigram
}

func newSpeller(terms iter.Seq[string]) *speller {
	s := &speller{grams: map[string][]int32{}}
	for term := range terms {
		if !spellable(term) {
			continue
		}
		for _, gram := range trigrams(term) {
			s.grams[gram] = append(s.grams[gram], int32(len(s.terms)))
		}
		s.terms = append(s.terms, term)
	}
	return s
}

// spellable is false for numbers and ids, in which one character changes everything.
func spellable(term string) bool {
	return len(term) >= minSpelledBytes && len(term) <= maxSpelledBytes &&
		!strings.ContainsFunc(term, func(r rune) bool { return r < 'a' || r > 'z' })
}

func trigrams(term string) []string {
	term = "^" + term + "$"
	grams := make([]string, len(term)-2)
	for i := range grams {
		grams[i] = term[i : i+3]
	}
	return grams
}

// near returns the terms most like term, each weighted by its likeness.
func (s *speller) near(term string) []form {
	if !spellable(term) {
		return nil
	}
	shared := make([]uint8, len(s.terms))
	var candidates []int32
	enough := uint8(2)
	if len(term) <= 5 {
		enough = 1 // a swap in a short word leaves no more
	}
	for _, gram := range trigrams(term) {
		if holders := s.grams[gram]; len(holders) <= maxGramTerms {
			for _, i := range holders {
				if shared[i]++; shared[i] == enough {
					candidates = append(candidates, i)
				}
			}
		}
	}
	var near []form
	for _, i := range candidates {
		if like := likeness(term, s.terms[i], int(shared[i])); like >= minLikeness && s.terms[i] != term {
			near = append(near, form{s.terms[i], like})
		}
	}
	slices.SortFunc(near, func(a, b form) int { return cmp.Or(cmp.Compare(b.weight, a.weight), cmp.Compare(a.term, b.term)) })
	return near[:min(len(near), maxNear)]
}

// likeness rates two terms that share some trigrams, from 0 to 1.
func likeness(a, b string, shared int) float32 {
	if len(a) > len(b) {
		a, b = b, a
	}
	like := min(1, 2*float32(shared)/float32(len(a)+len(b)))
	switch {
	case strings.HasPrefix(b, a), len(b) >= len(a)+3 && strings.HasSuffix(b, a):
		return max(like, 0.7)
	case a[0] == b[0] && len(b) > minSpelledBytes && oneSlipApart(a, b):
		return max(like, 0.7)
	case a[0] != b[0] && like < 0.6: // a rhyme, such as "widget" and "budget"
		return 0
	}
	return like
}

// oneSlipApart reports whether b is a with one letter added or changed, or two swapped.
func oneSlipApart(a, b string) bool {
	for a != "" && a[0] == b[0] {
		a, b = a[1:], b[1:]
	}
	if len(a) != len(b) {
		return a == b[1:]
	}
	return len(a) <= 1 || a[1:] == b[1:] || a[0] == b[1] && a[1] == b[0] && a[2:] == b[2:]
}
