package tokens

import (
	"unicode"
	"unicode/utf8"
)

// Estimate returns a cautious guess at [Count] without loading the tokenizer:
// seldom below it, and about a third above it for English and JSON.
func Estimate(s string) int {
	quarters := 0
	for i := 0; i < len(s); {
		size, cost := nextRun(s[i:])
		if size > 1 && i > 0 && isAlphanumeric(s[i-1]) && isAlphanumeric(s[i]) {
			cost++ // Runs with nothing between them are often a random id.
			if isUpper(s[i]) && size < 4 {
				cost += 2
			}
		}
		quarters += cost
		i += size
	}
	return (quarters + 3) / 4
}

// nextRun returns the size of the run of like characters that starts s, and its
// cost in quarters of a token.
func nextRun(s string) (size, quarters int) {
	switch c := s[0]; {
	case c >= utf8.RuneSelf:
		r, n := utf8.DecodeRuneInString(s)
		return n, runeCost(r)
	case isDigit(c):
		n := span(s, isDigit)
		return n, (n + 2) / 3 * 4
	case isUpper(c) || isLower(c):
		n := span(s, isUpper)
		n += span(s[n:], isLower)
		return n, wordCost(s[:n])
	case c == ' ' && len(s) > 1 && s[1] > ' ' && !isDigit(s[1]):
		return 1, 0 // It joins the next token.
	case c == ' ':
		n := span(s, func(c byte) bool { return c == ' ' })
		if n > 1 && n < len(s) && isDigit(s[n]) {
			return n, 8 + n/8
		}
		return n, 4 + n/8
	case isPunct(c):
		n := span(s, isPunct)
		return n, max(4, 3*n)
	default:
		return 1, 4
	}
}

// wordCost charges for length, and for the clusters of consonants that mark
// abbreviations and random ids.
func wordCost(word string) int {
	cost, consonants := 4+max(len(word)-5, 0), 0
	for i := range len(word) {
		switch word[i] | 0x20 {
		case 'a', 'e', 'i', 'o', 'u':
			consonants = 0
		default:
			consonants++
			if consonants > 2 {
				cost += 2
			}
		}
		if i > 0 && isUpper(word[i]) {
			cost += 2
		}
	}
	return cost
}

func runeCost(r rune) int {
	switch {
	case unicode.Is(unicode.Cyrillic, r):
		return 3
	case r < 0x500 || unicode.In(r, unicode.Arabic, unicode.Hiragana, unicode.Katakana, unicode.Punct):
		return 5
	case unicode.In(r, unicode.Han, unicode.Hangul):
		return 7
	case r < 0x1000:
		return 8
	default:
		return 12
	}
}

func span(s string, in func(byte) bool) int {
	n := 0
	for n < len(s) && in(s[n]) {
		n++
	}
	return n
}

func isDigit(c byte) bool { return '0' <= c && c <= '9' }
func isUpper(c byte) bool { return 'A' <= c && c <= 'Z' }
func isLower(c byte) bool { return 'a' <= c && c <= 'z' }
func isPunct(c byte) bool { return ' ' < c && c < 0x7f && !isAlphanumeric(c) }

func isAlphanumeric(c byte) bool { return isDigit(c) || isUpper(c) || isLower(c) }
