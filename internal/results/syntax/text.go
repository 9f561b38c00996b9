package syntax

import (
	"bytes"
	"strings"
	"unicode/utf8"
)

func hasPrefix(text []byte, prefix string) bool {
	return len(text) >= len(prefix) && string(text[:len(prefix)]) == prefix
}

func contains(text []byte, part string) bool { return bytes.Contains(text, []byte(part)) }
func oneOf(c byte, set string) bool          { return strings.IndexByte(set, c) >= 0 }
func isLetter(c byte) bool                   { return c|0x20-'a' < 26 }

func inWord(c byte) bool {
	return isLetter(c) || c-'0' < 10 || c == '_' || c == '$' || c >= utf8.RuneSelf
}

// cutWord cuts text after the identifier that it starts with, if any.
func cutWord(text []byte) (word, rest []byte) {
	i := 0
	for i < len(text) && inWord(text[i]) {
		i++
	}
	return text[:i], text[i:]
}

// lastWord returns the identifier that text ends with, if any.
func lastWord(text []byte) []byte {
	i := len(text)
	for i > 0 && inWord(text[i-1]) {
		i--
	}
	return text[i:]
}

func skipSpace(text []byte) []byte {
	for len(text) > 0 && text[0] <= ' ' {
		text = text[1:]
	}
	return text
}

func trimEnd(text []byte) []byte {
	for len(text) > 0 && text[len(text)-1] <= ' ' {
		text = text[:len(text)-1]
	}
	return text
}

// skipGroup returns what follows the bracket that text starts with and its match,
// or nil if there is no match.
func skipGroup(text []byte) []byte {
	opener := text[0]
	closer := ")]>"[strings.IndexByte("([<", opener)]
	depth, inString := 0, false
	for i, c := range text {
		isArrow := c == '>' && oneOf(text[i-1], "-=")
		switch {
		case c == '"' && text[i-1] != '\\':
			inString = !inString
		case inString:
		case c == opener:
			depth++
		case c == closer && !isArrow:
			depth--
		}
		if depth == 0 {
			return skipSpace(text[i+1:])
		}
	}
	return nil
}
