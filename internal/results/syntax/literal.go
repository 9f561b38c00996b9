package syntax

import (
	"bytes"
	"strings"
	"unicode/utf8"
)

// openString returns the offset after the quotes at text[i], which may open no string.
func (x *lexer) openString(text []byte, i int) (next int) {
	const maxDelimiterBytes = 16
	before, rest := text[:i], text[i:]
	x.isRaw = false
	switch c := text[i]; {
	case c == '`':
		if x.dialect == golang || x.dialect == cFamily {
			x.quote, x.isRaw = "`", x.dialect == golang
		}
	case c == '\'' && x.dialect == rust:
		_, size := utf8.DecodeRune(rest[1:])
		isLifetime := !hasPrefix(rest[1:], `\`) && !hasPrefix(rest[1+size:], "'")
		if !isLifetime {
			x.quote = "'"
		}
	case x.dialect == rust:
		prefix := bytes.TrimRight(before, "#")
		x.quote = `"`
		if word := string(lastWord(prefix)); word == "r" || word == "br" || word == "cr" {
			x.quote, x.isRaw = `"`+strings.Repeat("#", len(before)-len(prefix)), true
		}
	case hasPrefix(rest, `"""`), x.dialect == script && hasPrefix(rest, "'''"):
		x.quote = string(rest[:3])
		return i + len(x.quote)
	case c == '\'':
		// As in the text of a JSX element: <b>Don't</b>.
		isInWord := i > 0 && len(rest) > 2 && isLetter(text[i-1]) && isLetter(rest[1])
		isApostrophe := x.dialect == cFamily && isInWord && rest[2] != '\''
		if !isApostrophe {
			x.quote = "'"
		}
	default:
		x.quote = `"`
		if x.dialect != cFamily || string(lastWord(before)) != "R" {
			break
		}
		// C++ writes R"end(text)end".
		if delimiter, _, found := bytes.Cut(rest[1:min(len(rest), maxDelimiterBytes)], []byte("(")); found {
			x.quote, x.isRaw = ")"+string(delimiter)+`"`, true
		}
	}
	return i + 1
}

// expectsValue reports whether a slash after this text starts a regular expression, and is no division.
func (x *lexer) expectsValue(before []byte) bool {
	before = trimEnd(before)
	switch string(lastWord(before)) {
	case "return", "case", "typeof", "yield":
		return true
	}
	return oneOf(x.previous, "(,=:[!&|?{;") || bytes.HasSuffix(before, []byte("=>"))
}

// patternLength returns the length of the regular expression that text starts with.
// One that has no end takes the rest of the line.
func patternLength(text []byte) int {
	inClass := false
	for i := 1; i < len(text); i++ {
		switch text[i] {
		case '\\':
			i++
		case '[':
			inClass = true
		case ']':
			inClass = false
		case '/':
			if !inClass {
				return i + 1
			}
		}
	}
	return len(text)
}

func (x *lexer) skipString(text []byte, i int) (next int) {
	for ; i < len(text); i++ {
		switch c := text[i]; {
		case c == '\\' && !x.isRaw:
			i++
		case c == x.quote[0] && hasPrefix(text[i:], x.quote):
			next, x.quote = i+len(x.quote), ""
			return next
		case c == '$' && x.quote == "`" && !x.isRaw && hasPrefix(text[i:], "${"):
			x.brackets, x.quote = append(x.brackets, '$'), ""
			return i + len("${")
		}
	}
	return len(text)
}
