package summary

import (
	"bytes"
	"hash/fnv"
	"math"
	"math/bits"
	"strings"

	"contextweaver/internal/results/literal"
	"contextweaver/internal/search/lexical"
)

const (
	maxWords   = 1 << 16 // that a vocabulary remembers
	usualWords = 16      // in a name or a short sentence
)

// A word is what is known of one spelling.
type word struct {
	hash   uint64
	terms  termSet
	signal signal
	isStop bool
}

// A vocabulary analyses each distinct word of a payload once.
type vocabulary struct {
	query *query
	words lexicon[word]
	spare word // stands for every word that there is no room for
}

func (v *vocabulary) lookUp(spelling []byte) *word {
	// Pairs of Chinese characters are too many to remember, and matter only if they are asked for.
	isHan := 0xe4 <= spelling[0] && spelling[0] <= 0xe9
	if isHan && !v.query.initials.has(spelling) {
		v.spare = word{hash: shortTextOf(spelling).hash()}
		return &v.spare
	}
	if w := v.words.get(spelling); w != nil {
		return w
	}
	return v.learn(spelling)
}

func (v *vocabulary) learn(spelling []byte) *word {
	var buffer [maxWordBytes]byte
	folded := lexical.AppendFolded(buffer[:0], spelling)
	w := &v.spare
	if v.words.len() < maxWords {
		w = new(word)
		v.words.add(spelling, w)
	}
	*w = word{hash: hashOf(folded), signal: signals()[string(folded)], isStop: lexical.IsStopWord(folded)}
	if !w.isStop {
		w.terms = v.query.termsOfWord(folded)
	}
	return w
}

// termsOfVariable returns the terms of a word with digits, and those of the
// names around its one number, as in riscv64 or http2preface.
func (v *vocabulary) termsOfVariable(spelling, text []byte, at run) termSet {
	const leastLetters = 3
	if len(v.query.terms) == 0 {
		return 0
	}
	terms := v.query.termsOfNumber(spelling)
	if terms != 0 && isFragment(text, at) {
		terms &= v.query.phraseParts
	}
	if len(spelling) <= leastLetters || len(spelling) > maxWordBytes {
		return terms
	}
	start := 0
	for start < len(spelling) && !isDigit(spelling[start]) {
		start++
	}
	end := start
	for end < len(spelling) && isDigit(spelling[end]) {
		end++
	}
	if hasDigit(spelling[end:]) {
		return terms // It is a hash.
	}
	for _, name := range [][]byte{spelling[:start], spelling[end:]} {
		if len(name) >= leastLetters {
			terms |= v.lookUp(name).terms
		}
	}
	return terms
}

// A match is how a text relates to the query.
type match struct {
	terms         termSet
	words, missed int32 // all words, and those that are not in the query
	isLink        bool
}

func (m *match) note(terms termSet) {
	m.terms |= terms
	m.words++
	if terms == 0 {
		m.missed++
	}
}

// fit is high for a value that is just what was asked for, and low for a long
// text, which holds many words by chance.
func (m match) fit() float64 {
	switch {
	case m.isLink:
		return weights.inLink
	case m.words > usualWords:
		return 1 / (1 + weights.longText*math.Log2(float64(m.words)/usualWords))
	}
	return 1 + (weights.wholeValue-1)*float64(m.words-m.missed)/float64(max(m.words, 1))
}

// match finds the query's terms in a text.
func (v *vocabulary) match(text []byte) match {
	if len(v.query.terms) == 0 || len(text) == 0 {
		return match{}
	}
	m := match{isLink: literal.IsLink(text)}
	var near window
	for spelling, at := range scan(text) {
		if at.isVariable {
			m.note(near.next(v.query, v.termsOfVariable(spelling, text, at)))
		} else if w := v.lookUp(spelling); !w.isStop {
			m.note(near.next(v.query, w.terms))
		}
	}
	m.terms = v.query.withPhrases(m.terms, text)
	return m
}

// A reading is a match, and what makes a text like or unlike the others.
type reading struct {
	match
	shape       uint64 // a hash of the words, less those that vary
	unpaired    uint64 // a hash of the words that occur an odd number of times
	mayAlarm    bool   // it is worth asking for its severity
	hasQuantity bool
}

// read adds a text to r.
func (v *vocabulary) read(text []byte, r *reading) {
	var near window
	for spelling, at := range scan(text) {
		if at.isVariable {
			r.note(near.next(v.query, v.termsOfVariable(spelling, text, at)))
			r.hasQuantity = r.hasQuantity || (isDigit(spelling[0]) && !isLineNumber(text, at))
			switch {
			case len(spelling) == len("500"):
				r.mayAlarm = r.mayAlarm || statusAt(text, at) > harmless
			case string(spelling) == "0" && at.start > 0 && text[at.start-1] == '/':
				r.mayAlarm = true // as in 0.0.0.0/0
			}
			continue
		}
		w := v.lookUp(spelling)
		r.shape = mix(r.shape, w.hash)
		r.unpaired ^= w.hash
		r.mayAlarm = r.mayAlarm || w.signal >= firstAlarm
		if !w.isStop {
			r.note(near.next(v.query, w.terms))
		}
	}
	r.terms = v.query.withPhrases(r.terms, text)
}

// isFragment recognises a short number inside a longer one, such as the 17 of 935.17 or of 10:17:00.
func isFragment(text []byte, at run) bool {
	const longest = 3
	joins := func(joint, digit int) bool {
		return digit >= 0 && digit < len(text) && isDigit(text[digit]) && strings.IndexByte(".:-", text[joint]) >= 0
	}
	isWhole := bytes.HasPrefix(text[at.end:], []byte(".00"))
	return at.end-at.start <= longest && (joins(at.start-1, at.start-2) || (joins(at.end, at.end+1) && !isWhole))
}

// isLineNumber recognises the 12 of "main.go:12:".
func isLineNumber(text []byte, at run) bool {
	return (at.start == 0 || text[at.start-1] == ':') && at.end < len(text) && text[at.end] == ':'
}

func hashOf(text []byte) uint64 {
	h := fnv.New64a()
	_, _ = h.Write(text) // It never fails.
	return mix(0, h.Sum64())
}

// goldenRatio spreads the bits of what it multiplies.
const goldenRatio = 0x9e3779b97f4a7c15

func mix(a, b uint64) uint64 { return bits.RotateLeft64((a^b)*goldenRatio, 31) }

// A signature is a set of hashes, small enough to be compared at once.
type signature [4]uint64

// signatureOf returns the words of a text, less those of its paths, which say
// where something happened and not what. shape has them in their order.
func (v *vocabulary) signatureOf(text []byte) (s signature, shape uint64) {
	for field := range bytes.FieldsSeq(text) {
		if _, name, isTest := bytes.Cut(field, []byte("::")); isTest {
			field = name
		}
		if bytes.IndexByte(field, '/') >= 0 || isLocation(field) {
			continue
		}
		for spelling, at := range scan(field) {
			if !at.isVariable {
				hash := v.lookUp(spelling).hash
				s.add(hash)
				shape = mix(shape, hash)
			}
		}
	}
	return s, shape
}

// isLocation recognises a file and a line in it, as in a.c:12 or a.ts(12,3).
func isLocation(field []byte) bool {
	i := bytes.IndexAny(field, ":(")
	return i > 0 && i+1 < len(field) && isDigit(field[i+1]) && !isDigit(field[i-1]) && bytes.IndexByte(field[:i], '.') >= 0
}

func (s *signature) add(hash uint64) { s[hash>>6&3] |= 1 << (hash & 63) }

// similarity is the share of their members that two signatures have in common.
func (s signature) similarity(other signature) float64 {
	both, either := 0, 0
	for i := range s {
		both += bits.OnesCount64(s[i] & other[i])
		either += bits.OnesCount64(s[i] | other[i])
	}
	return float64(both) / float64(max(either, 1))
}
