package credential

import (
	"io"
	"math/bits"
	"slices"
	"strconv"
	"strings"
	"unicode/utf8"
)

// A byteSet is a set of ASCII bytes. Its values are constants, so that the package has nothing to initialize.
type byteSet struct{ low, high uint64 }

const (
	digitBits  = (1<<10 - 1) << '0'
	upperBits  = (1<<26 - 1) << ('A' - 64)
	lowerBits  = (1<<26 - 1) << ('a' - 64)
	letterBits = upperBits | lowerBits
	wordBits   = letterBits | 1<<('_'-64)
)

var (
	digits       = byteSet{digitBits, 0}
	upperLetters = byteSet{0, upperBits}
	lowerLetters = byteSet{0, lowerBits}
	letters      = byteSet{0, letterBits}
	alphanumeric = byteSet{digitBits, letterBits}
	keyBytes     = byteSet{digitBits | 1<<'-', wordBits}
	nameBytes    = byteSet{digitBits | 1<<'-' | 1<<'.', wordBits}
	base32Bytes  = byteSet{(1<<6 - 1) << '2', lowerBits}
	base64Bytes  = byteSet{digitBits | 1<<'+' | 1<<'/' | 1<<'=', letterBits}
	tokenBytes   = byteSet{digitBits | 1<<'+' | 1<<'/' | 1<<'=' | 1<<'-' | 1<<'.' | 1<<'%', wordBits | 1<<('~'-64)}
	blanks       = byteSet{1<<' ' | 1<<'\t', 0}
	whitespace   = byteSet{1<<' ' | 1<<'\t' | 1<<'\r' | 1<<'\n', 0}
	joiners      = byteSet{1<<'-' | 1<<'.', 1 << ('_' - 64)}
	closers      = byteSet{1<<',' | 1<<';' | 1<<'.' | 1<<'&' | 1<<')', 1<<(']'-64) | 1<<('}'-64)}
	quotes       = byteSet{1<<'"' | 1<<'\'', 1 << ('`' - 64)}
)

func (s byteSet) has(b byte) bool {
	half := s.low
	if b >= 64 {
		half = s.high
	}
	return b < utf8.RuneSelf && half>>(b%64)&1 != 0
}

// span returns how many bytes at the start of text are in the set, up to limit.
func (s byteSet) span(text []byte, limit int) int {
	text = text[:min(limit, len(text))]
	for i, b := range text {
		if !s.has(b) {
			return i
		}
	}
	return len(text)
}

// spanBack is span for the end of text.
func (s byteSet) spanBack(text []byte, limit int) int {
	n := 0
	for n < min(limit, len(text)) && s.has(text[len(text)-1-n]) {
		n++
	}
	return n
}

func (s byteSet) trimEnd(text []byte) []byte { return text[:len(text)-s.spanBack(text, len(text))] }

func (s byteSet) hasAll(text []byte) bool { return s.span(text, len(text)) == len(text) }

func (s byteSet) hasAny(text []byte) bool { return slices.ContainsFunc(text, s.has) }

// skip returns the end of the characters in the set that start at text[i], escaped or not.
func (s byteSet) skip(text []byte, i int) int {
	for {
		i += s.span(text[i:], len(text))
		if byteAt(text, i) != '\\' {
			return i
		}
		c, size := escapeAt(text, i)
		if !s.has(c) {
			return i
		}
		i += size
	}
}

// byteAt returns text[i], or 0 outside of text.
func byteAt(text []byte, i int) byte {
	if i < 0 || i >= len(text) {
		return 0
	}
	return text[i]
}

func toLower(b byte) byte {
	if 'A' <= b && b <= 'Z' {
		return b | 0x20
	}
	return b
}

// hasPrefixFold reports whether text starts with a word, which is in lower case, in any case.
func hasPrefixFold(text []byte, word string) bool {
	if len(text) < len(word) {
		return false
	}
	for i := range len(word) {
		if toLower(text[i]) != word[i] {
			return false
		}
	}
	return true
}

func hasSuffixFold(text []byte, word string) bool {
	return len(text) >= len(word) && hasPrefixFold(text[len(text)-len(word):], word)
}

// containsFold reports whether any of the words, of two bytes or more, is in text.
func containsFold(text []byte, words ...string) bool {
	// Two bits for each word, from its first two bytes, rule out most places.
	var firsts, seconds uint32
	for _, word := range words {
		firsts |= 1 << (word[0] % 32)
		seconds |= 1 << (word[1] % 32)
	}
	for i := 0; i+1 < len(text); i++ {
		if firsts>>(text[i]%32)&(seconds>>(text[i+1]%32))&1 == 0 {
			continue
		}
		b := toLower(text[i])
		for _, word := range words {
			if b == word[0] && hasPrefixFold(text[i:], word) {
				return true
			}
		}
	}
	return false
}

// charAt returns the character at text[i] and its size, which is 0 at the end. It reads an escape
// of JSON, nested to any depth, as one character, and as 0x80 if it stands for one beyond ASCII.
func charAt(text []byte, i int) (c byte, size int) {
	if i < len(text) && text[i] != '\\' {
		return text[i], 1
	}
	return escapeAt(text, i)
}

func escapeAt(text []byte, i int) (c byte, size int) {
	n := 0
	for byteAt(text, i+n) == '\\' {
		n++
	}
	if n == 0 {
		return 0, 0
	}
	next := byteAt(text, i+n)
	if simple := strings.IndexByte("nrtbf/", next); simple >= 0 {
		return "\n\r\t\b\f/"[simple], n + 1
	}
	if next == '"' {
		// A quote at depth d has 2^d-1 backslashes. Any before those are the text's own.
		own := n - (1<<bits.TrailingZeros(^uint(n)) - 1)
		if own > 0 {
			return '\\', own
		}
		return '"', n + 1
	}
	if next == 'u' && i+n+5 <= len(text) {
		if code, err := strconv.ParseUint(string(text[i+n+1:i+n+5]), 16, 16); err == nil {
			return byte(min(code, utf8.RuneSelf)), n + 5
		}
	}
	return '\\', n
}

// escapeStart returns the start of the escape that text[i] is in, or else i.
func escapeStart(text []byte, i int) int {
	for start := i - 1; start >= max(i-5, 0); start-- {
		if text[start] != '\\' {
			continue
		}
		if _, size := escapeAt(text, start); start+size <= i {
			break
		}
		for byteAt(text, start-1) == '\\' {
			start--
		}
		return start
	}
	return i
}

// startsWord reports whether no letter or digit comes before text[i],
// other than the end of an escape: \n, \u003d, %3D or a terminal's [0m.
func startsWord(text []byte, i int) bool {
	if !alphanumeric.has(byteAt(text, i-1)) {
		return true
	}
	if text[i-1] == 'm' {
		parameters := byteSet{digitBits | 1<<';', 0}.spanBack(text[:i-1], 16)
		if byteAt(text, i-2-parameters) == '[' {
			return true
		}
	}
	isUnicode := byteAt(text, i-6) == '\\' && text[i-5] == 'u'
	return isUnicode || byteAt(text, i-2) == '\\' || byteAt(text, i-3) == '%'
}

// A runeReader gives a regexp the characters of text, each with the size of its
// escape. So the regexp sees decoded text, and reports places in the original.
type runeReader struct {
	text []byte
	at   int
}

func (r *runeReader) ReadRune() (rune, int, error) {
	c, size := charAt(r.text, r.at)
	if size == 0 {
		return 0, 0, io.EOF
	}
	r.at += size
	return rune(c), size, nil
}
