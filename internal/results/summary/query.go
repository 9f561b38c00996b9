package summary

import (
	"iter"
	"math/bits"
	"slices"
	"strings"

	"contextweaver/internal/search/lexical"
)

// maxTerms is the number of bits in a termSet.
const maxTerms = 64

// A termSet has a bit for each term of a query.
type termSet uint64

func (s termSet) all() iter.Seq[int] {
	return func(yield func(int) bool) {
		for s != 0 && yield(s.first()) {
			s &= s - 1
		}
	}
}

func (s termSet) first() int               { return bits.TrailingZeros64(uint64(s)) }
func (s termSet) len() int                 { return bits.OnesCount64(uint64(s)) }
func (s termSet) holds(other termSet) bool { return s&other == other }

// A term is something to look for: a word, whatever is similar to a word, a
// pair of words that stand close together, or a phrase.
type term struct {
	asked string // as the query spells it
	boost float64

	stem    string  // of a word, and of the term for what is similar to it
	similar termSet // of a word: that term, which the word holds too

	sides [2]termSet // of a pair

	spellings []string // of a phrase, any of which must occur as it is written
	parts     termSet  // of a phrase: it is sought only beside one of these words

	// How many records hold it in a value and in a name, and what that makes it worth.
	inValues, inNames  int
	weight, nameWeight float64
}

// A query is an intent and a hint, and how rare their terms are in a payload.
type query struct {
	terms    []term
	byStem   map[string]termSet // the words
	synonyms map[string]termSet // and neighbours written as one word
	initials initials           // of the keys of both

	numbers, similar, pairs, phrases termSet
	phraseParts                      termSet

	intent  termSet // the terms that are not from the hint
	telling termSet // the words and phrases that say what is wanted
	failure termSet // the terms that ask what went wrong
	negated termSet
	whole   termSet // the terms that may only name the whole output
	ids     termSet // the phrases of the intent, such as C-12345, that pick out a few records

	wants   wants
	records int
}

func newQuery(intent, hint string) *query {
	q := &query{byStem: map[string]termSet{}, synonyms: map[string]termSet{}}
	q.addIntent(intent)
	q.intent = 1<<len(q.terms) - 1
	for _, chunk := range chunksOf(hint) {
		if i := strings.LastIndexAny(chunk, `/\`); i >= 0 {
			// The words of a path say where a result is from, not what to find in it.
			q.addPhrase(weights.exactTerm*weights.hintTerm, q.addWords(chunk[i+1:], 0), chunk)
		} else {
			q.addChunk(chunk, weights.hintTerm)
		}
	}
	if q.intent != 0 {
		q.telling &= q.intent
	}
	q.failure = q.termsAmong(failureWords)
	q.whole = q.withSimilar(q.whole) | q.termsAmong(wholeWords)
	return q
}

func (q *query) termsAmong(list string) (terms termSet) {
	if q.intent == 0 {
		return 0
	}
	for _, stem := range lexical.Terms(list) {
		terms |= q.byStem[stem]
	}
	return q.withSimilar(terms & q.intent &^ q.negated)
}

// addIntent adds the surest terms first, since a long intent has no room for all.
func (q *query) addIntent(intent string) {
	var chunks []string
	q.wants, chunks = readForm(chunksOf(intent))
	chunks = q.addDates(chunks)
	var words []termSet
	for i, chunk := range chunks {
		q.addChunk(chunk, 1)
		if i > 0 {
			q.readAfter(chunks[i-1], chunk)
		}
		for spelling := range lexical.Words(chunk) {
			if word := q.byStem[lexical.Term(spelling)]; word != 0 {
				words = append(words, word)
			}
		}
	}
	q.addSigned(intent)
	for i, word := range words {
		words[i] |= q.addSimilar(word.first())
	}
	q.addJoined(chunks)
	for i := 1; i < len(words); i++ {
		q.addPair(words[i-1], words[i])
	}
}

// readAfter adjusts a word for the one before it.
func (q *query) readAfter(previous, chunk string) {
	word := q.byStem[lexical.Term(chunk)]
	switch {
	case word == 0:
	case isAmong(previous, "not without except never") || strings.HasSuffix(previous, "n't"):
		// Records that hold the word are the opposite of what is wanted, unless they negate it too.
		q.telling &^= word
		q.negated |= word | q.addPhrase(weights.exactTerm, word, previous+" "+chunk)
	case isAmong(previous, "which many"):
		q.whole |= word // It says what kind of thing is wanted, and not which.
	}
}

func (q *query) addPair(a, b termSet) {
	if a == b {
		return
	}
	first, second := &q.terms[a.first()], &q.terms[b.first()]
	boost := weights.pairTerm * min(first.boost, second.boost, 1)
	if isUnspaced(first.stem) {
		boost /= 2 // Its words are pairs of characters that overlap, and so come in runs anyway.
	}
	q.pairs |= q.add(term{sides: [2]termSet{a, b}, boost: boost})
}

// isUnspaced reports whether a word is of a script that is written without spaces.
func isUnspaced(word string) bool { return word[0] >= 0xe0 }

// addSigned adds the words that a sign makes into names, as in *.pdf or --force.
func (q *query) addSigned(intent string) {
	for _, field := range fieldsOf(intent) {
		name := strings.TrimRightFunc(strings.TrimLeft(field, "*(\"'`"), isPunctuation)
		word := strings.TrimLeft(name, ".-")
		if word != name && !isCompound(word) && !hasDigit(word) {
			q.addPhrase(weights.exactTerm, q.byStem[lexical.Term(word)], name)
		}
	}
}

// addChunk adds the words of a text without spaces and, if it is a compound
// such as C-12345 or work_mem, the whole.
func (q *query) addChunk(chunk string, scale float64) {
	words := q.addWords(chunk, scale)
	if !isCompound(chunk) {
		return
	}
	spellings := []string{chunk}
	if chunk[0] == 'v' && isDigit(chunk[1]) {
		spellings[0] = chunk[1:]
	}
	if plain := strings.ReplaceAll(chunk, ",", ""); plain != chunk && isDigit(plain[0]) {
		words |= q.addWord(plain, plain, 0)
		spellings = append(spellings, plain)
	}
	boost := weights.exactTerm
	if !hasDigit(chunk) && strings.Contains(chunk, "-") {
		boost = 1 // It may be mere grammar, as in "read-only".
	}
	if numbers := words & q.numbers; numbers != 0 && words.len() == 2 {
		words = numbers // the rarer of the two
	}
	q.addPhrase(boost*scale, words, spellings...)
}

func isCompound(chunk string) bool {
	return len(chunk) == len([]rune(chunk)) && len(lexical.Terms(chunk)) > 1
}

func (q *query) addWords(chunk string, scale float64) (words termSet) {
	isPart := isCompound(chunk)
	spellings := map[string]string{}
	for spelling := range lexical.Words(chunk) {
		spellings[lexical.Term(spelling)] = spelling
	}
	for _, stem := range lexical.Terms(chunk) {
		spelling, isOwn := spellings[stem]
		if !isOwn {
			spelling = chunk // It is a word in camelCase, taken whole.
		}
		isFragment := isPart && (len(stem) == 1 || (hasDigit(stem) && len(stem) < 4))
		isFiller := !isPart && (isAmong(spelling, fillerWords) || isAmong(stem, fillerWords))
		boost := 1.0
		switch {
		case isFragment || isFiller:
			boost = weights.partTerm
		case hasDigit(stem) && !isPart:
			boost = weights.exactTerm
		}
		word := q.addWord(spelling, stem, boost*scale)
		if boost*scale > 0 && boost != weights.partTerm {
			q.telling |= word
		}
		words |= word
	}
	return words
}

func (q *query) addWord(spelling, stem string, boost float64) termSet {
	if known := q.byStem[stem]; known != 0 {
		t := &q.terms[known.first()]
		t.boost = max(t.boost, boost)
		return known
	}
	word := q.add(term{asked: spelling, stem: stem, boost: boost})
	q.byStem[stem] = word
	q.initials.add(stem)
	if hasDigit(stem) {
		q.numbers |= word
	}
	return word
}

func (q *query) addPhrase(boost float64, parts termSet, spellings ...string) termSet {
	isKnown := func(t term) bool { return slices.Equal(t.spellings, spellings) }
	if parts == 0 || slices.ContainsFunc(q.terms, isKnown) {
		return 0
	}
	phrase := q.add(term{asked: spellings[0], spellings: spellings, parts: parts, boost: boost})
	q.phrases |= phrase
	q.phraseParts |= parts
	q.telling |= phrase
	return phrase
}

// add returns the empty set if the query is full.
func (q *query) add(t term) termSet {
	if len(q.terms) == maxTerms {
		return 0
	}
	q.terms = append(q.terms, t)
	return 1 << (len(q.terms) - 1)
}

// spell returns terms as the query spells them. A word is not repeated after a phrase that holds it.
func (q *query) spell(terms termSet) []string {
	var phrases, words []string
	for i := range (terms & q.phrases).all() {
		phrases = append(phrases, q.terms[i].asked)
	}
	for i := range terms.all() {
		asked := q.terms[i].asked
		holdsIt := func(phrase string) bool { return phrase != asked && strings.Contains(phrase, asked) }
		if !slices.ContainsFunc(phrases, holdsIt) && !slices.Contains(words, asked) {
			words = append(words, asked)
		}
	}
	return words
}
