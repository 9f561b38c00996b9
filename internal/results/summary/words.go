package summary

import (
	"bytes"
	"hash/fnv"
	"math"
	"math/bits"

	"contextweaver/internal/search/lexical"
)

const (
	maxWords     = 1 << 16
	usualWords   = 16 // in a name or a short sentence
	maxWordBytes = 40 // a longer word is data, not language
)

// A word is what is known of one spelling.
type word struct {
	hash     uint64
	count    int
	terms    termSet
	severity severity
	isStop   bool
	denies   bool // as in "no error" or "error: null"
}

// A vocabulary analyses each distinct word of a payload once.
type vocabulary struct {
	query   *query
	scanner scanner
	words   lexicon[word]
	spare   word // stands for every word that there is no room for

	lastText  []byte // contexts repeat from record to record
	lastMatch match
}

func newVocabulary(q *query) *vocabulary {
	return &vocabulary{query: q, scanner: newScanner()}
}

func (v *vocabulary) lookUp(spelling []byte) *word {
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
	*w = word{hash: hashOf(folded), severity: severityOf(folded, spelling), isStop: lexical.IsStopWord(folded), denies: isDenial(folded)}
	if !w.isStop {
		w.terms = v.query.word(folded)
	}
	return w
}

// variable returns the terms of a word with digits, and those of the names
// around its one number, as in riscv64 or http2preface.
func (v *vocabulary) variable(spelling []byte) termSet {
	const leastLetters = 3
	if len(v.query.terms) == 0 {
		return 0
	}
	terms := v.query.number(spelling)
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
func (m match) fit() float32 {
	switch {
	case m.isLink:
		return 0.6
	case m.words > usualWords:
		return float32(1 / (1 + 0.25*math.Log2(float64(m.words)/usualWords)))
	default:
		return 1.4 - 0.4*float32(m.missed)/float32(max(m.words, 1))
	}
}

func (v *vocabulary) match(text []byte) match {
	if len(v.query.terms) == 0 || len(text) == 0 {
		return match{}
	}
	if bytes.Equal(text, v.lastText) {
		return v.lastMatch
	}
	m := match{isLink: isLink(text)}
	var near window
	for spelling, isVariable := range v.scanner.words(text) {
		if isVariable {
			m.note(near.next(v.query, v.variable(spelling)))
		} else if w := v.lookUp(spelling); !w.isStop {
			m.note(near.next(v.query, w.terms))
		}
	}
	m.terms = v.query.withPhrases(m.terms, text)
	v.lastText, v.lastMatch = text, m
	return m
}

// A reading is a match, and what makes a text like or unlike the others.
type reading struct {
	match
	shape     uint64 // a hash of the words, less those that vary
	gist      signature
	severity  severity
	hasNumber bool
	fresh     [4]*word // words that no earlier record had
}

// read adds a text to r, and counts its words.
func (v *vocabulary) read(text []byte, r *reading) {
	var alarm alarm
	var near window
	fresh := 0
	for spelling, isVariable := range v.scanner.words(text) {
		if isVariable {
			r.note(near.next(v.query, v.variable(spelling)))
			r.hasNumber = r.hasNumber || isDigit(spelling[0]) && !isLineNumber(text, spelling)
			alarm.number(text, spelling)
			continue
		}
		w := v.lookUp(spelling)
		if w.severity == fine || w.severity >= loud || !isInName(text, spelling) {
			alarm.word(w)
		}
		r.shape = mix(r.shape, w.hash)
		r.gist.add(w.hash)
		if w.count++; w.count == 1 && fresh < len(r.fresh) && w != &v.spare {
			r.fresh[fresh] = w
			fresh++
		}
		if !w.isStop {
			r.note(near.next(v.query, w.terms))
		}
	}
	if level := alarm.level(); level > r.severity && (level >= loud || !reportsSuccess(text)) {
		r.severity = level
	}
	r.terms = v.query.withPhrases(r.terms, text)
}

// isLineNumber recognises the 12 of "main.go:12:", given as a slice of text.
func isLineNumber(text, number []byte) bool {
	start := len(textBefore(text, number))
	end := start + len(number)
	return (start == 0 || text[start-1] == ':') && end < len(text) && text[end] == ':'
}

func isLink(value []byte) bool {
	return len(value) > 4 && string(value[:4]) == "http" && bytes.Contains(value[:min(len(value), 8)], []byte("://"))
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

func (s *signature) add(hash uint64) { s[hash>>6&3] |= 1 << (hash & 63) }

// likeness is the share of their members that two signatures have in common.
func (s signature) likeness(other signature) float64 {
	both, either := 0, 0
	for i := range s {
		both += bits.OnesCount64(s[i] & other[i])
		either += bits.OnesCount64(s[i] | other[i])
	}
	return float64(both) / float64(max(either, 1))
}
