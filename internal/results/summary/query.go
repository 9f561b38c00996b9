package summary

import (
	"bytes"
	"iter"
	"math/bits"
	"slices"
	"strings"
	"unicode"

	"contextweaver/internal/results/records"
	"contextweaver/internal/search/lexical"
)

const (
	maxTerms      = 64 // the bits of a termSet
	maxQueryBytes = 2000

	// How much each kind of term counts, beside its rarity.
	wordBoost  = 1.0
	exactBoost = 1.5 // an id, a version, a date, a number
	partBoost  = 0.3 // the "12" of v2.12.5
	pairBoost  = 0.4 // two words close together, as in the query
	looseShare = 0.6 // of a word's boost, for one that is merely like it
	hintScale  = 0.3
)

// A termSet has a bit for each term of a query.
type termSet uint64

func (s termSet) all() iter.Seq[int] {
	return func(yield func(int) bool) {
		for s != 0 && yield(s.first()) {
			s &= s - 1
		}
	}
}

func (s termSet) first() int { return bits.TrailingZeros64(uint64(s)) }

// A term is something to look for: a word, its likes, a pair or a phrase.
type term struct {
	boost float64

	stem  string  // of a word, and of the term for its likes
	loose termSet // of a word: the term for its likes, which it holds too

	sides [2]termSet // of a pair

	spellings []string // of a phrase, any of which must occur as it is written
	cues      termSet  // of a phrase: it is sought only beside one of these words

	// How many records hold it in a value and in a name, and what that makes it worth.
	inValues, inNames  int
	weight, nameWeight float64
}

// A query is an intent and a hint, and how rare their terms are in a payload.
type query struct {
	terms    []term
	byStem   map[string]termSet // the words
	likes    map[string]termSet // synonyms, and neighbours written as one word
	initials [256]bool          // of the keys of both

	numbers, loose, pairs, phrases termSet
	intent                         termSet // the terms that are not from the hint

	wants   wants
	records int
}

func newQuery(intent, hint string) *query {
	q := &query{byStem: map[string]termSet{}, likes: map[string]termSet{}}
	q.addIntent(chunksOf(intent))
	q.addMarked(intent)
	q.intent = 1<<len(q.terms) - 1
	for _, chunk := range chunksOf(hint) {
		if strings.ContainsAny(chunk, `/\`) {
			// The words of a path say where a result is from, not what to find in it.
			q.addPhrase(exactBoost*hintScale, q.addWords(chunk[strings.LastIndexAny(chunk, `/\`)+1:], 0), chunk)
		} else {
			q.addChunk(chunk, hintScale)
		}
	}
	return q
}

// chunksOf splits text at spaces, and drops the punctuation around each part.
func chunksOf(text string) []string {
	chunks := fieldsOf(text)
	for i, chunk := range chunks {
		chunks[i] = strings.TrimFunc(strings.TrimSuffix(chunk, "'s"), isPunctuation)
	}
	return chunks
}

func fieldsOf(text string) []string {
	return strings.Fields(string(records.FirstPiece([]byte(text), maxQueryBytes)))
}

func isPunctuation(r rune) bool { return !unicode.IsLetter(r) && !unicode.IsDigit(r) }

// addMarked adds the words that a sign makes into names, as in *.pdf or --force.
func (q *query) addMarked(intent string) {
	for _, field := range fieldsOf(intent) {
		name := strings.TrimRightFunc(strings.TrimLeft(field, "*(\"'`"), isPunctuation)
		if word := strings.TrimLeft(name, ".-"); word != name && !isCompound(word) && !hasDigit(word) {
			q.addPhrase(exactBoost, q.byStem[lexical.Term(word)], name)
		}
	}
}

// addIntent adds the surest terms first, since a long intent has no room for all.
func (q *query) addIntent(chunks []string) {
	q.wants = wantsOf(chunks)
	chunks = q.addDates(chunks)
	var words []termSet
	for _, chunk := range chunks {
		q.addChunk(chunk, 1)
		for spelling := range lexical.Words(chunk) {
			if word := q.byStem[lexical.Term(spelling)]; word != 0 {
				words = append(words, word)
			}
		}
	}
	for i, word := range words {
		words[i] |= q.addLikes(word.first())
	}
	q.addJoined(chunks)
	for i := 1; i < len(words); i++ {
		if a, b := words[i-1], words[i]; a != b {
			boost := pairBoost * min(q.terms[a.first()].boost, q.terms[b.first()].boost, wordBoost)
			if q.terms[a.first()].stem[0] >= 0xe0 {
				boost /= 2 // Pairs of characters overlap, and so come in runs anyway.
			}
			q.pairs |= q.add(term{sides: [2]termSet{a, b}, boost: boost})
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
	if rarer := words & q.numbers; rarer != 0 && bits.OnesCount64(uint64(words)) == 2 {
		words = rarer
	}
	spellings := []string{chunk}
	if chunk[0] == 'v' && isDigit(chunk[1]) {
		spellings[0] = chunk[1:]
	}
	if plain := strings.ReplaceAll(chunk, ",", ""); plain != chunk && isDigit(plain[0]) {
		words, spellings = words|q.addWord(plain, 0), append(spellings, plain)
	}
	boost := exactBoost
	if !hasDigit(chunk) && strings.Contains(chunk, "-") {
		boost = wordBoost // It may be mere grammar, as in "read-only".
	}
	q.addPhrase(boost*scale, words, spellings...)
}

func isCompound(chunk string) bool {
	return len(chunk) == len([]rune(chunk)) && len(lexical.Terms(chunk)) > 1
}

func (q *query) addWords(chunk string, scale float64) (words termSet) {
	isPart := isCompound(chunk)
	for _, stem := range lexical.Terms(chunk) {
		boost := wordBoost
		switch {
		case isPart && (hasDigit(stem) && len(stem) < 4 || len(stem) == 1), isFiller(stem):
			boost = partBoost
		case hasDigit(stem) && !isPart:
			boost = exactBoost
		}
		words |= q.addWord(stem, boost*scale)
	}
	return words
}

func (q *query) addWord(stem string, boost float64) termSet {
	if known := q.byStem[stem]; known != 0 {
		t := &q.terms[known.first()]
		t.boost = max(t.boost, boost)
		return known
	}
	word := q.add(term{stem: stem, boost: boost})
	q.byStem[stem], q.initials[stem[0]] = word, true
	if hasDigit(stem) {
		q.numbers |= word
	}
	return word
}

func (q *query) addPhrase(boost float64, cues termSet, spellings ...string) {
	isKnown := func(t term) bool { return slices.Equal(t.spellings, spellings) }
	if cues != 0 && !slices.ContainsFunc(q.terms, isKnown) {
		q.phrases |= q.add(term{spellings: spellings, cues: cues, boost: boost})
	}
}

// add returns the empty set if the query is full.
func (q *query) add(t term) termSet {
	if len(q.terms) == maxTerms {
		return 0
	}
	q.terms = append(q.terms, t)
	return 1 << (len(q.terms) - 1)
}

// A window remembers the terms of the last few words, to find pairs.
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
		if s := q.terms[i].sides; a&s[0] != 0 && b&s[1] != 0 || a&s[1] != 0 && b&s[0] != 0 {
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
		if words&t.cues != 0 && slices.ContainsFunc(t.spellings, func(phrase string) bool { return holdsPhrase(text, phrase) }) {
			words |= 1 << i
		}
	}
	return words
}

// holdsPhrase ignores case, and does not find 2.8.4 in 12.8.4 or in 2.8.41.
func holdsPhrase(text []byte, phrase string) bool {
	first, last := phrase[0], phrase[len(phrase)-1]
	for i := 0; i+len(phrase) <= len(text); i++ {
		end := i + len(phrase)
		if text[i]|0x20 == first|0x20 && text[end-1]|0x20 == last|0x20 && bytes.EqualFold(text[i:end], []byte(phrase)) &&
			(i == 0 || !isDigit(first) || !isDigit(text[i-1])) && (end == len(text) || !isDigit(last) || !isDigit(text[end])) {
			return true
		}
	}
	return false
}

func isDigit(c byte) bool { return c-'0' < 10 }

func hasDigit[T lexical.Text](word T) bool {
	for i := range len(word) {
		if isDigit(word[i]) {
			return true
		}
	}
	return false
}
