package summary

import (
	"iter"

	"contextweaver/internal/search/lexical"
)

// The kinds of byte in a run. Any other byte ends it.
const (
	lowerBytes = 1 << iota
	upperBytes
	digitBytes
	wideBytes
)

// A scanner finds the words of [lexical.Words], which it asks only about runs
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
		stretchEnd, isRandom := 0, false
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
			isMixed := rest&upperBytes != 0 && all&lowerBytes != 0
			if isMixed && start >= stretchEnd {
				stretchEnd, isRandom = s.stretch(text, start)
			}
			if all&wideBytes == 0 && (!isMixed || isRandom) {
				if !yield(run, all&digitBytes != 0 || len(run) > maxWordBytes) {
					return
				}
				continue
			}
			for word := range lexical.Words(run) {
				if !yield(word, len(word) > maxWordBytes || all&digitBytes != 0 && hasDigit(word)) {
					return
				}
			}
		}
	}
}

// stretch returns the end of the base64 characters from text[start] on, and
// whether they are random. An encoded blob or a generated id changes between
// capitals, small letters and digits more often than a name in camelCase does.
func (s *scanner) stretch(text []byte, start int) (end int, isRandom bool) {
	const leastBytes = 20
	var all, previous uint8
	changes := 0
	for end = start; end < len(text); end++ {
		kind := s[text[end]]
		if kind == wideBytes || kind == 0 && text[end] != '+' && text[end] != '/' {
			break
		}
		if kind != previous {
			changes++
		}
		all, previous = all|kind, kind
	}
	return end, end-start >= leastBytes && all&digitBytes != 0 && changes*2 > end-start+2
}
