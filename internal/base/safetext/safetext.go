// Package safetext makes text from users and upstreams safe to show.
package safetext

import (
	"fmt"
	"strings"
	"unicode"
	"unicode/utf16"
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

// SpellOut gives line breaks and all that cannot be seen as JSON escapes, so that
// no part of a text hides from the person who approves it, or poses as another field.
func SpellOut(text string) string {
	var out strings.Builder
	for _, r := range text {
		switch {
		case r == '\n':
			out.WriteString(`\n`)
		case unicode.IsPrint(r) && !unicode.In(r, unicode.Variation_Selector, unicode.Other_Default_Ignorable_Code_Point):
			out.WriteRune(r)
		default:
			for _, unit := range utf16.AppendRune(nil, r) {
				fmt.Fprintf(&out, `\u%04x`, unit)
			}
		}
	}
	return out.String()
}
