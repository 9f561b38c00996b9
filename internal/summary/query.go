package summary

import (
	"bytes"
	"fmt"
	"iter"
	"math"
	"math/bits"
	"strings"
	"time"
	"unicode"

	"contextweaver/internal/records"
	"contextweaver/internal/search"
)

const (
	maxTerms      = 64 // the bits of a termSet
	maxQueryBytes = 2000

	// How much each kind of term counts, beside its rarity.
	wordBoost  = 1.0
	exactBoost = 1.5 // an id, a version, a date, a number
	partBoost  = 0.3 // the "12" of v2.12.5
	pairBoost  = 0.6 // two words side by side, as in the query
	hintBoost  = 0.3
)

// A termSet has a bit for each term of a query.
type termSet uint64

func (s termSet) all() iter.Seq[int] {
	return func(yield func(int) bool) {
		for s != 0 && yield(bits.TrailingZeros64(uint64(s))) {
			s &= s - 1
		}
	}
}

// A term is a stem, or a phrase that must occur as it is written.
type term struct {
	text  string
	needs termSet // of a phrase: the words without which it need not be sought
	boost float64

	// How many records hold it in a value and in a name, and what that makes it worth.
	inValues, inNames  int
	weight, nameWeight float64
}

// A query is an intent and a hint, and how rare their terms are in a payload.
type query struct {
	terms   []term
	byText  map[string]termSet
	phrases termSet
	numbers termSet // the words that have digits
	intent  termSet // the terms that are not from the hint
	records int
}

func newQuery(intent, hint string) *query {
	q := &query{byText: map[string]termSet{}}
	q.addText(intent, 1)
	q.intent = 1<<len(q.terms) - 1
	q.addText(hint, hintBoost)
	return q
}

func (q *query) addText(text string, scale float64) {
	text = string(records.FirstPiece([]byte(text), maxQueryBytes))
	chunks := strings.Fields(text)
	sets := make([]termSet, len(chunks))
	for i, chunk := range chunks {
		chunks[i] = strings.TrimFunc(strings.TrimSuffix(chunk, "'s"), func(r rune) bool { return !unicode.IsLetter(r) && !unicode.IsDigit(r) })
		sets[i] = q.addChunk(chunks[i], scale)
	}
	for i := 1; i < len(chunks); i++ {
		if month, err := time.Parse("January 2006", chunks[i-1]+" "+chunks[i]); err == nil {
			q.addPhrase(fmt.Sprintf("%d-%02d", month.Year(), month.Month()), sets[i], exactBoost*scale)
		} else if sets[i-1] != 0 && sets[i] != 0 {
			q.addPhrase(chunks[i-1]+" "+chunks[i], sets[i-1]|sets[i], pairBoost*scale)
		}
	}
}

// addChunk adds the words of a text without spaces and, if it is a compound
// such as C-12345 or work_mem, the whole. It returns the words.
func (q *query) addChunk(chunk string, scale float64) (words termSet) {
	stems := search.Terms(chunk)
	isCompound := len(stems) > 1 && len(chunk) == len([]rune(chunk))
	var last termSet
	for _, stem := range stems {
		isNumber, boost := hasDigit(stem), wordBoost
		switch {
		case isCompound && (isNumber || len(stem) == 1):
			boost = partBoost
		case isNumber:
			boost = exactBoost
		}
		last = q.add(term{text: stem, boost: boost * scale})
		words |= last
		if isNumber {
			q.numbers |= last
		}
	}
	if isCompound {
		q.addPhrase(chunk, last, exactBoost*scale)
	}
	return words
}

func (q *query) addPhrase(text string, needs termSet, boost float64) {
	if text = strings.ToLower(text); needs != 0 && q.byText[text] == 0 {
		q.phrases |= q.add(term{text: text, needs: needs, boost: boost})
	}
}

func (q *query) add(t term) termSet {
	if q.byText[t.text] == 0 && len(q.terms) < maxTerms {
		q.byText[t.text] = 1 << len(q.terms)
		q.terms = append(q.terms, t)
	}
	return q.byText[t.text]
}

// number returns the term that a word with digits spells, if any.
func (q *query) number(word []byte) termSet {
	for i := range q.numbers.all() {
		if text := q.terms[i].text; len(text) == len(word) && bytes.EqualFold(word, []byte(text)) {
			return 1 << i
		}
	}
	return 0
}

// withPhrases adds to the words found in a text the phrases that it holds.
func (q *query) withPhrases(words termSet, text []byte) termSet {
	if words == 0 {
		return 0
	}
	for i := range q.phrases.all() {
		if t := &q.terms[i]; words&t.needs == t.needs && holdsPhrase(text, t.text) {
			words |= 1 << i
		}
	}
	return words
}

// holdsPhrase ignores case, and does not find 2.8.4 in 12.8.4 or in 2.8.41.
func holdsPhrase(text []byte, phrase string) bool {
	for i := 0; i+len(phrase) <= len(text); i++ {
		end := i + len(phrase)
		if text[i]|0x20 == phrase[0]|0x20 && bytes.EqualFold(text[i:end], []byte(phrase)) &&
			(i == 0 || !isDigit(text[i-1])) && (end == len(text) || !isDigit(text[end])) {
			return true
		}
	}
	return false
}

// count notes the terms of one more record, and reports whether it had any.
func (q *query) count(values, names termSet) bool {
	q.records++
	for i := range values.all() {
		q.terms[i].inValues++
	}
	for i := range names.all() {
		q.terms[i].inNames++
	}
	return values|names != 0
}

func (q *query) reweigh() {
	rarity := func(n int) float64 { return math.Log2(float64(q.records+1) / (float64(n) + 0.5)) }
	for i := range q.terms {
		t := &q.terms[i]
		t.weight, t.nameWeight = t.boost*rarity(t.inValues), t.boost*rarity(t.inNames)
		if t.inNames*2 > q.records {
			t.weight *= 0.6 // It more likely asks for that field than for this word.
		}
	}
}

func (q *query) weight(held termSet) float64 {
	total := 0.0
	for i := range held.all() {
		total += q.terms[i].weight
	}
	return total
}

// rank scores an item as an answer. Each term counts once, where it fits best.
// Surprise breaks ties, and counts for much in a column that the query names:
// who asks about revenue wants the row where revenue is odd.
func (q *query) rank(it *item) float64 {
	var fits [maxTerms]float32
	held := it.named
	note := func(terms termSet, fit float32) {
		held |= terms
		for i := range terms.all() {
			fits[i] = max(fits[i], fit)
		}
	}
	note(it.context.terms, 0.9*it.context.fit())
	note(it.text.terms, it.text.fit())
	share := 0.05
	for i := range it.cells {
		c := &it.cells[i]
		if c.terms != 0 {
			note(c.terms, c.fit())
		}
		if c.column.named&q.intent != 0 && c.oddness() > 0 {
			share = 0.7
		}
	}
	score := share * min(it.surprise(), 12)
	for i := range held.all() {
		t := &q.terms[i]
		score += max(t.weight*float64(fits[i]), t.nameWeight*float64(it.named>>i&1))
	}
	return score
}

func isDigit(c byte) bool { return c-'0' < 10 }

func hasDigit[T search.Text](word T) bool {
	for i := range len(word) {
		if isDigit(word[i]) {
			return true
		}
	}
	return false
}
