// Package safetext makes text from users and upstreams safe to show.
//
// Control characters, those that reorder text (such as U+202E) and bad UTF-8 never pass.
// [ForTerminal] keeps the lines of a text, and [Clip] makes it one short line. Both keep
// other invisible characters, which some scripts and emoji need. Where nothing may hide,
// [Line] drops those too, and [SpellOut] shows them as escapes.
package safetext

import (
	"fmt"
	"strings"
	"unicode"
	"unicode/utf16"
	"unicode/utf8"
)

const ellipsis = "…"

// isControl reports whether a terminal would obey r rather than show it.
func isControl(r rune) bool {
	return unicode.IsControl(r) || (r > unicode.MaxLatin1 && unicode.Is(unicode.Bidi_Control, r))
}

// Clip returns text on one line, without control characters, in at most limit bytes.
func Clip(text string, limit int) string {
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

// Line returns text on one line, without control or invisible characters, with which it could
// hide or reorder itself. Once the line has limit bytes, an ellipsis stands for the rest.
func Line(text string, limit int) string {
	var line strings.Builder
	gap := false
	for _, r := range text {
		switch {
		case unicode.IsSpace(r) || unicode.IsControl(r):
			gap = line.Len() > 0
		case !unicode.IsGraphic(r): // dropped
		case line.Len() >= limit:
			return line.String() + ellipsis
		default:
			if gap {
				line.WriteByte(' ')
			}
			line.WriteRune(r)
			gap = false
		}
	}
	return line.String()
}

// ForTerminal replaces bad UTF-8, and the characters that a terminal would obey rather than
// show, with U+FFFD. Tabs and line breaks stay, CRLF as LF. Clean text is not copied.
func ForTerminal(text string) string {
	if isPlainASCII(text) {
		return text
	}
	return strings.Map(func(r rune) rune {
		if isControl(r) && r != '\n' && r != '\t' {
			return utf8.RuneError
		}
		return r
	}, strings.ReplaceAll(text, "\r\n", "\n"))
}

func isPlainASCII(text string) bool {
	for i := range len(text) {
		c := text[i]
		printable := ' ' <= c && c <= '~'
		if !printable && c != '\n' && c != '\t' {
			return false
		}
	}
	return true
}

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
