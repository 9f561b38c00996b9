package summary

import (
	"iter"

	"contextweaver/internal/search"
)

// The kinds of byte in a run. Any other byte ends it.
const (
	lowerBytes = 1 << iota
	upperBytes
	digitBytes
	wideBytes
)

// A scanner finds the words of [search.Words], which it asks only about runs
// that are not plainly one word. That halves the cost of reading a log.
type scanner [256]uint8

func newScanner() (s scanner) {
	for c := range s {
		switch {
		case 'a' <= c && c <= 'z':
			s[c] = lowerBytes
		case 'A' <= c && c <= 'Z':
			s[c] = upperBytes
		case isDigit(byte(c)):
			s[c] = digitBytes
		case c >= 0x80:
			s[c] = wideBytes
		}
	}
	return s
}

// words yields each word, and whether it is variable: data rather than language.
func (s *scanner) words(text []byte) iter.Seq2[[]byte, bool] {
	return func(yield func([]byte, bool) bool) {
		for i := 0; i < len(text); i++ {
			first, start := s[text[i]], i
			if first == 0 {
				continue
			}
			var rest uint8
			for i++; i < len(text) && s[text[i]] != 0; i++ {
				rest |= s[text[i]]
			}
			run, all := text[start:i], first|rest
			if all&wideBytes == 0 && (rest&upperBytes == 0 || all&lowerBytes == 0 || all&digitBytes != 0 && s.isRandom(run)) {
				if !yield(run, all&digitBytes != 0 || len(run) > maxWordBytes) {
					return
				}
				continue
			}
			for word := range search.Words(run) {
				if !yield(word, len(word) > maxWordBytes || all&digitBytes != 0 && hasDigit(word)) {
					return
				}
			}
		}
	}
}

// isRandom tells base64 or a generated id from a name in camelCase, by how
// often it changes between capitals, small letters and digits.
func (s *scanner) isRandom(run []byte) bool {
	const leastBytes = 20
	if len(run) < leastBytes {
		return false
	}
	changes := 0
	for i := 1; i < len(run); i++ {
		if s[run[i]] != s[run[i-1]] {
			changes++
		}
	}
	return changes*2 > len(run)
}
