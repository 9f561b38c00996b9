package summary

import (
	"bytes"
	"encoding/binary"
	"slices"
	"strconv"
	"strings"
	"unicode/utf8"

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
	isASCII := !slices.ContainsFunc(words, func(word string) bool { return utf8.RuneCountInString(word) < len(word) })
	var block []byte
	for start := 0; start < len(s.data) && len(words) > 0; start += blockBytes {
		block = appendFolded(block[:0], s.data[start:min(start+blockBytes+maxIntentBytes, len(s.data))], isASCII)
		holds := func(word string) bool { return bytes.Contains(block, appendFolded(nil, []byte(word), isASCII)) }
		words = slices.DeleteFunc(words, func(word string) bool {
			n, err := strconv.ParseInt(word, 10, 64)
			return (err == nil && holds(humanize.Comma(n))) || holds(word)
		})
	}
	return words
}

// appendFolded appends text without its letter case. Where only ASCII words are
// sought, it sets one bit of every byte, which is ten times quicker. That also
// confuses a few signs, and at worst leaves an absent word unreported.
func appendFolded(folded, text []byte, isASCII bool) []byte {
	if !isASCII {
		return append(folded, bytes.ToLower(text)...)
	}
	const caseBits = 0x2020202020202020
	folded = append(folded, text...)
	rest := folded[len(folded)-len(text):]
	for ; len(rest) >= 8; rest = rest[8:] {
		binary.LittleEndian.PutUint64(rest, binary.LittleEndian.Uint64(rest)|caseBits)
	}
	for i := range rest {
		rest[i] |= caseBits & 0xff
	}
	return folded
}
