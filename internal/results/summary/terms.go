package summary

import (
	"bytes"
	"slices"
	"unicode/utf8"

	"contextweaver/internal/search/lexical"
)

// minIDPrefix is how much of a hash people quote.
const minIDPrefix = 7

// initials is a set of first characters, in which some others are found too.
type initials [4096]bool

func (s *initials) add(word string) {
	first, _ := utf8.DecodeRuneInString(word)
	s[int(first)%len(s)] = true
}

func (s *initials) has(word []byte) bool {
	first, size := utf8.DecodeRune(word)
	return size > 0 && s[int(first)%len(s)]
}

// termsOfWord returns the terms that a folded word without digits stands for.
// It may be two words run together, as in MAXHEADERS or Umgebungsvariable.
func (q *query) termsOfWord(folded []byte) termSet {
	const leastHead, leastTail, longestEnding = 3, 4, 2
	terms := q.termsOfSimpleWord(folded)
	if len(folded) < leastHead+leastTail {
		return terms
	}
	for i := range q.similar.all() {
		stem := q.terms[i].stem
		at := bytes.LastIndex(folded, []byte(stem))
		if len(stem) >= leastTail && at >= leastHead && len(folded)-at-len(stem) <= longestEnding {
			head := q.termsOfSimpleWord(folded[:at]) & q.similar
			terms |= 1<<i | head | q.pairsOf(head, 1<<i)
		}
	}
	return terms
}

func (q *query) termsOfSimpleWord(folded []byte) termSet {
	// Stemming is slow, and keeps a word's first letter.
	if !q.initials.has(folded) {
		return 0
	}
	stem := lexical.Stem(string(folded))
	terms := q.withSimilar(q.byStem[stem]) | q.synonyms[stem]
	for i := range q.similar.all() {
		if isVariant(q.terms[i].stem, stem) {
			terms |= 1 << i
		}
	}
	return terms
}

// isVariant reports whether two stems are likely forms of one word.
func isVariant(asked, found string) bool {
	shared := 0
	for shared < min(len(asked), len(found)) && asked[shared] == found[shared] {
		shared++
	}
	foundAbbreviates := shared >= 3 && shared == len(found)
	askedAbbreviates := shared >= 4 && shared == len(asked)
	onlyEndingsDiffer := shared >= 6 && shared+3 >= max(len(asked), len(found))
	return foundAbbreviates || askedAbbreviates || onlyEndingsDiffer
}

// termsOfNumber returns the terms that a word with digits stands for: itself,
// or a hash that starts with it.
func (q *query) termsOfNumber(word []byte) termSet {
	const lowerCase = 0x20 // the bit, which digits have too
	if word[0] < 0x80 && !q.initials[word[0]|lowerCase] {
		return 0
	}
	var terms termSet
	for i := range q.numbers.all() {
		t := &q.terms[i]
		n := len(t.stem)
		if len(word) < n || word[n-1]|lowerCase != t.stem[n-1]|lowerCase || !bytes.EqualFold(word[:n], []byte(t.stem)) {
			continue
		}
		terms |= t.similar
		if len(word) == n {
			terms |= 1 << i
		}
	}
	return terms
}

// A window remembers the terms of the last two words, to find pairs.
type window [2]termSet

// next takes the terms of one more word, and adds the pairs that it completes.
func (w *window) next(q *query, terms termSet) termSet {
	recent := w[0] | w[1]
	w[0], w[1] = terms, w[0]
	if terms == 0 || recent == 0 {
		return terms
	}
	return terms | q.pairsOf(recent, terms)
}

func (q *query) pairsOf(a, b termSet) (pairs termSet) {
	for i := range q.pairs.all() {
		sides := q.terms[i].sides
		inOrder := a&sides[0] != 0 && b&sides[1] != 0
		reversed := a&sides[1] != 0 && b&sides[0] != 0
		if inOrder || reversed {
			pairs |= 1 << i
		}
	}
	return pairs
}

// withPhrases adds to the words found in a text the phrases that it holds.
func (q *query) withPhrases(words termSet, text []byte) termSet {
	if words == 0 {
		return 0
	}
	for i := range q.phrases.all() {
		t := &q.terms[i]
		if words&t.parts != 0 && slices.ContainsFunc(t.spellings, func(phrase string) bool { return holdsPhrase(text, phrase) }) {
			words |= 1 << i
		}
	}
	return words
}

// holdsPhrase ignores case, and does not find 2.8.4 in 12.8.4 or in 2.8.41.
func holdsPhrase(text []byte, phrase string) bool {
	first, last := phrase[0], phrase[len(phrase)-1]
	for start := 0; start+len(phrase) <= len(text); start++ {
		end := start + len(phrase)
		if text[start]|0x20 != first|0x20 || text[end-1]|0x20 != last|0x20 || !bytes.EqualFold(text[start:end], []byte(phrase)) {
			continue
		}
		extendsBack := start > 0 && isDigit(first) && isDigit(text[start-1])
		extendsOn := end < len(text) && isDigit(last) && isDigit(text[end])
		if !extendsBack && !extendsOn {
			return true
		}
	}
	return false
}
