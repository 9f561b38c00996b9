package summary

import (
	"bytes"
	"slices"
	"strconv"
	"strings"

	"github.com/dustin/go-humanize"
)

// notFound returns the telling words of the intent that occur nowhere in the payload.
func (s *survey) notFound() []string {
	q := s.query
	var missing termSet
	for i := range (q.telling & q.intent &^ q.failure &^ q.negated).all() {
		t := &q.terms[i]
		isWhole := q.failure != 0 && q.whole>>i&1 != 0
		namesAField := t.similar != 0 && q.terms[t.similar.first()].inNames > 0 // as "memory" does MEM
		if t.inValues+t.inNames == 0 && !namesAField && !isWhole && t.isWorthMissing() {
			missing |= 1 << i
		}
	}
	return s.absent(q.spell(missing))
}

// isWorthMissing reports whether a reader learns anything from the term's absence.
func (t *term) isWorthMissing() bool {
	const shortest = 4
	isFraming := isSuperlative(t.asked) || isAmong(t.asked, plainWords+" "+comparingWords+" "+aggregateWords)
	isDate := len(t.spellings) > 2 // It may be spelled in yet another way.
	// Pairs of characters are often no words, and short words are often the grammar of another language.
	isGrammar := len(t.asked) < shortest && t.asked == strings.ToLower(t.asked) && !hasDigit(t.asked)
	return !isFraming && !isDate && !isGrammar && !isUnspaced(t.asked)
}

// absent returns the words that the payload does not have in any letter case,
// not even inside longer words or in markup that no record holds.
func (s *survey) absent(words []string) []string {
	const blockBytes = 256 << 10
	for start := 0; start < len(s.data) && len(words) > 0; start += blockBytes {
		block := bytes.ToLower(s.data[start:min(start+blockBytes+maxIntentBytes, len(s.data))])
		words = slices.DeleteFunc(words, func(word string) bool {
			if n, err := strconv.ParseInt(word, 10, 64); err == nil && bytes.Contains(block, []byte(humanize.Comma(n))) {
				return true
			}
			return bytes.Contains(block, []byte(strings.ToLower(word)))
		})
	}
	return words
}
