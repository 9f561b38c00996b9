// Package oneline makes text from users and upstreams safe to show.
package oneline

import (
	"strings"
	"unicode"
	"unicode/utf8"
)

// Clip returns text on one line, without control characters, in at most limit bytes.
func Clip(text string, limit int) string {
	const ellipsis = "…"
	cut := len(text) > 4*limit // white space may shrink, but there is no need to read it all
	if cut {
		text = text[:4*limit]
	}
	text = strings.Join(strings.FieldsFunc(strings.ToValidUTF8(text, "\uFFFD"), func(r rune) bool {
		return unicode.IsSpace(r) || isControl(r)
	}), " ")
	if len(text) <= limit && !cut {
		return text
	}
	end := min(len(text), max(0, limit-len(ellipsis)))
	for end < len(text) && !utf8.RuneStart(text[end]) {
		end--
	}
	return text[:end] + ellipsis
}

// ForTerminal replaces the characters that a terminal would obey rather than show.
func ForTerminal(text string) string {
	return strings.Map(func(r rune) rune {
		if isControl(r) && r != '\n' && r != '\t' {
			return utf8.RuneError
		}
		return r
	}, strings.ReplaceAll(text, "\r\n", "\n"))
}

func isControl(r rune) bool { return unicode.IsControl(r) || unicode.Is(unicode.Bidi_Control, r) }
