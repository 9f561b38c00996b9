// Package rawjson reads and writes JSON without decoding it, so that key order,
// number spellings and unknown fields pass through unchanged.
//
// To read, start with [Get], [Members] and [Elements], or a [Cursor] for a deep walk or
// for positions. To write, start with [Object].
//
// Values are slices of the input, not copies. On malformed JSON the iterators
// stop early; ask [Valid] where that matters.
package rawjson

import (
	"encoding/binary"
	"math/bits"
)

// MaxDepth is the deepest nesting that counts as valid.
const MaxDepth = 10000

// Valid reports whether data is exactly one JSON value. Like encoding/json, it
// lets invalid UTF-8 inside strings pass.
func Valid(data []byte) bool {
	end, ok := Skip(data, SkipSpace(data, 0))
	return ok && SkipSpace(data, end) == len(data)
}

// SkipSpace returns the first position at or after i that is not white space.
func SkipSpace(data []byte, i int) int {
	for i < len(data) && (data[i] == ' ' || data[i] == '\n' || data[i] == '\t' || data[i] == '\r') {
		i++
	}
	return i
}

// Skip checks the value that starts at data[i] and returns the position after
// it. When ok is false, end is where the fault lies.
func Skip(data []byte, i int) (end int, ok bool) {
	return skipValue(data, i, 0)
}

func skipValue(data []byte, i, depth int) (int, bool) {
	if i >= len(data) {
		return len(data), false
	}
	switch data[i] {
	case '"':
		return SkipString(data, i)
	case '{':
		return skipContainer(data, i, depth, '}')
	case '[':
		return skipContainer(data, i, depth, ']')
	case 't':
		return skipWord(data, i, "true")
	case 'f':
		return skipWord(data, i, "false")
	case 'n':
		return skipWord(data, i, "null")
	}
	return SkipNumber(data, i)
}

func skipContainer(data []byte, i, depth int, closer byte) (int, bool) {
	if depth >= MaxDepth {
		return i, false
	}
	i = SkipSpace(data, i+1)
	if at(data, i) == closer {
		return i + 1, true
	}
	for {
		var ok bool
		if closer == '}' {
			if i, ok = SkipString(data, i); !ok {
				return i, false
			}
			i = SkipSpace(data, i)
			if at(data, i) != ':' {
				return i, false
			}
			i = SkipSpace(data, i+1)
		}
		if i, ok = skipValue(data, i, depth+1); !ok {
			return i, false
		}
		i = SkipSpace(data, i)
		switch at(data, i) {
		case ',':
			i = SkipSpace(data, i+1)
		case closer:
			return i + 1, true
		default:
			return i, false
		}
	}
}

// SkipString is [Skip] for a value that must be a string.
func SkipString(data []byte, i int) (end int, ok bool) {
	if at(data, i) != '"' {
		return i, false
	}
	for i++; ; {
		i = skipPlain(data, i)
		switch at(data, i) {
		case '"':
			return i + 1, true
		case '\\':
			if escaped[at(data, i+1)] != 0 {
				i += 2
			} else if _, ok := hexEscape(data[i:]); ok {
				i += len(`\u0000`)
			} else {
				return i, false
			}
		default:
			return i, false
		}
	}
}

// skipPlain returns the position of the next quote, backslash or control
// character. It looks at eight bytes at a time: most of a large result is here.
func skipPlain(data []byte, i int) int {
	for ; i+8 <= len(data); i += 8 {
		if plain := plainBytes(binary.LittleEndian.Uint64(data[i:])); plain < 8 {
			return i + plain
		}
	}
	for i < len(data) && data[i] >= ' ' && data[i] != '"' && data[i] != '\\' {
		i++
	}
	return i
}

// SkipNumber is [Skip] for a value that must be a number.
func SkipNumber(data []byte, i int) (end int, ok bool) {
	if at(data, i) == '-' {
		i++
	}
	if at(data, i) == '0' {
		i++
	} else if i, ok = skipDigits(data, i); !ok {
		return i, false
	}
	if at(data, i) == '.' {
		if i, ok = skipDigits(data, i+1); !ok {
			return i, false
		}
	}
	if at(data, i) != 'e' && at(data, i) != 'E' {
		return i, true
	}
	i++
	if at(data, i) == '+' || at(data, i) == '-' {
		i++
	}
	return skipDigits(data, i)
}

func skipDigits(data []byte, start int) (int, bool) {
	i := start
	for i < len(data) && data[i]-'0' <= 9 {
		i++
	}
	return i, i > start
}

func skipWord(data []byte, i int, word string) (int, bool) {
	if end := i + len(word); end <= len(data) && string(data[i:end]) == word {
		return end, true
	}
	return i, false
}

// at returns data[i], or 0 past the end.
func at(data []byte, i int) byte {
	if i < len(data) {
		return data[i]
	}
	return 0
}

// plainBytes returns how many of the eight bytes in word come before a quote, a backslash or a control character.
func plainBytes(word uint64) int {
	const ones, highs = 0x0101010101010101, 0x8080808080808080
	// Subtracting sets the high bit of a byte that equals a quote or a backslash, or is below a space.
	special := ((word ^ ones*'"') - ones) | ((word ^ ones*'\\') - ones) | (word - ones*' ')
	return bits.TrailingZeros64(special&^word&highs) / 8
}
