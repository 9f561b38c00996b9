package tokens

import (
	"strings"
	"unicode"
	"unicode/utf8"
)

// pieceEnd returns the end of the first piece of s, which no token crosses.
// Its cases are those of the pattern of cl100k_base, in order:
//
//	(?i:'s|'t|'re|'ve|'m|'ll|'d)
//	[^\r\n\p{L}\p{N}]?\p{L}+
//	\p{N}{1,3}
//	 ?[^\s\p{L}\p{N}]+[\r\n]*
//	\s*[\r\n]+|\s+(?!\S)|\s+
func pieceEnd(s string) int {
	if n := contractionEnd(s); n > 0 {
		return n
	}
	first, size := utf8.DecodeRuneInString(s)
	second, _ := utf8.DecodeRuneInString(s[size:])
	switch {
	case unicode.IsNumber(first):
		return numberEnd(s)
	case unicode.IsLetter(first), unicode.IsLetter(second) && !isNewline(first):
		return runEnd(s, size, unicode.IsLetter)
	case isSymbol(first), first == ' ' && len(s) > 1 && isSymbol(second):
		return runEnd(s, runEnd(s, size, isSymbol), isNewline)
	}
	return spaceEnd(s)
}

func contractionEnd(s string) int {
	if s[0] != '\'' {
		return 0
	}
	for _, ending := range [...]string{"'s", "'t", "'re", "'ve", "'m", "'ll", "'d"} {
		if len(s) >= len(ending) && strings.EqualFold(s[:len(ending)], ending) {
			return len(ending)
		}
	}
	return 0
}

func numberEnd(s string) int {
	digits := 0
	return runEnd(s, 0, func(r rune) bool {
		digits++
		return digits <= 3 && unicode.IsNumber(r)
	})
}

// spaceEnd ends white space after its last line break, or else leaves its last
// character to what follows.
func spaceEnd(s string) int {
	end := runEnd(s, 0, unicode.IsSpace)
	if i := strings.LastIndexAny(s[:end], "\r\n"); i >= 0 {
		return i + 1
	}
	if _, last := utf8.DecodeLastRuneInString(s[:end]); last < end && end < len(s) {
		return end - last
	}
	return end
}

// runEnd returns the end of the characters of a class from s[start] on.
func runEnd(s string, start int, in func(rune) bool) int {
	for i, r := range s[start:] {
		if !in(r) {
			return start + i
		}
	}
	return len(s)
}

func isNewline(r rune) bool { return r == '\r' || r == '\n' }
func isSymbol(r rune) bool {
	return !unicode.IsLetter(r) && !unicode.IsNumber(r) && !unicode.IsSpace(r)
}
