package credential

import (
	"bytes"
	"strings"
)

// An assignment is a secret name with the place of its value.
type assignment struct {
	name []byte
	// start is where the value starts, after any quote.
	start int
	// quote is the opening quote or 0, and quoteSize its size with its escape.
	quote     byte
	quoteSize int
	// isSetting says that it is written as in a shell, a URL or XML, where no expression can stand.
	isSetting bool
	// isTight says that no space follows a colon, as in minified code.
	isTight bool
	// isSpaced says that spaces surround an equals sign, as in code and INI files.
	isSpaced bool
	// isElement says that it is an element of XML, which must be closed.
	isElement bool
}

// valueWordEnd is for a name that is itself a value, as in {"name": "DB_PASSWORD", "value": "…"}.
// It returns the end of the word "value" if that is next after the name, which ends at text[i], or else 0.
func valueWordEnd(text []byte, i int) int {
	if next := byteAt(text, i); next != '\\' && next != '\n' && next != '\r' && !quotes.has(next) {
		return 0
	}
	i = byteSet{whitespace.low | quotes.low | 1<<',', 0}.skip(text, i)
	if !hasPrefixFold(text[i:], "value") {
		return 0
	}
	return i + len("value")
}

// mayBeAssigned turns down cheaply most words of prose and code. The name goes on from text[at] to text[end].
func mayBeAssigned(text []byte, at, end int) bool {
	switch byteAt(text, end) {
	case '=', ':', '"', '\'', '\\', '>', '\t':
		return true
	case ' ':
		next := byteAt(text, end+blanks.span(text[end:], maxSecretNameBytes))
		return next == '=' || next == ':' || byteAt(text, at-1) == '-'
	}
	return false
}

// parseAssignment reads what stands between the name text[start:end] and its value.
func parseAssignment(text []byte, start, end int) (a assignment, ok bool) {
	i := end
	closing, size := charAt(text, i)
	// In JSON, and after the operators of programming languages, what has no quotes is no string.
	needsQuote := closing == '"'
	if quotes.has(closing) {
		i += size
		if byteAt(text, i) == ']' && byteAt(text, i+1) == ' ' {
			i++
		}
	}
	i = blanks.skip(text, i)
	separator, size := charAt(text, i)
	switch {
	case separator == '=' || separator == ':':
		i += size
		next := byteAt(text, i)
		if next == separator {
			return a, false
		}
		a.isTight = separator == ':' && next != ' '
		needsQuote = needsQuote || next == '>' || next == '='
		if next == '>' || next == '=' {
			i++
		}
		a.isSetting = closing == '='
		a.isSpaced = separator == '=' && !a.isSetting
		if needsQuote {
			i = whitespace.skip(text, i)
		} else if !a.isSetting {
			i = skipBlockHeader(text, blanks.skip(text, i))
		}
	case closing == '>' && byteAt(text, start-1) == '<':
		i += size
		a.isSetting, a.isElement = true, true
	case closing != ' ' || !hasPrefixFold(text[start:], "--") || separator == '-':
		return a, false
	}
	a.start = i
	opening, size := charAt(text, i)
	if !quotes.has(opening) {
		return a, size > 0 && !needsQuote
	}
	a.quote, a.quoteSize = opening, size
	a.start += size
	if a.isSetting && size == 1 && byteAt(text, a.start) == '+' && byteAt(text, start-1) == opening {
		return a, false // as in "PASSWORD=" + password
	}
	// One of these follows a quote that closes a string.
	first, _ := charAt(text, a.start)
	return a, !whitespace.has(first) && strings.IndexByte(",:]}", first) < 0
}

// skipBlockHeader returns the start of the text of a YAML block scalar that begins at text[i], or else i.
func skipBlockHeader(text []byte, i int) int {
	indicator, size := charAt(text, i)
	if indicator != '|' && indicator != '>' {
		return i
	}
	end := i + size
	if chomping := byteAt(text, end); chomping == '-' || chomping == '+' {
		end++
	}
	start := whitespace.skip(text, end)
	lineBreak, _ := charAt(text, end)
	if (lineBreak != '\n' && lineBreak != '\r') || byteAt(text, start-1) != ' ' {
		return i
	}
	return start
}

// value returns the value of an assignment, or nil for a phrase or a quote that is not closed.
func (s *scanner) value(a assignment, mayHaveSpaces bool) []byte {
	text := s.text
	if a.quote == 0 {
		s.valueEnd = unquotedEnd(text, a.start)
		value := text[a.start:s.valueEnd]
		if next, _ := charAt(text, s.valueEnd); a.isElement && next != '<' {
			return nil
		}
		if next, _ := charAt(text, s.valueEnd); a.isSetting && (next == '\n' || next == '\r' || next == 0) && isUpper(a.name) {
			return bytes.TrimRight(value, ",;")
		}
		return closers.trimEnd(value)
	}
	for i := a.start; ; {
		i += alphanumeric.span(text[i:], len(text))
		s.valueEnd = i
		c, size := charAt(text, i)
		isInner := a.quote == '"' && size > a.quoteSize
		switch {
		case size == 0, c == a.quote && !isInner, c == '"' && !isInner:
			return text[a.start:i]
		case text[i] == '\n', c == ' ' && !mayHaveSpaces:
			return nil
		}
		i += size
	}
}

// unquotedEnd returns the end of a value: at a space, a quote, a closing tag or the next pair.
func unquotedEnd(text []byte, i int) int {
	for {
		i += alphanumeric.span(text[i:], len(text))
		c, size := charAt(text, i)
		if c <= ' ' || quotes.has(c) {
			return i
		}
		rest := text[i+size:]
		switch c {
		case '<':
			if next, _ := charAt(rest, 0); next == '/' {
				return i
			}
		case '&', ';', ',':
			name := byteSet{nameBytes.low | blanks.low, nameBytes.high}.span(rest, maxSecretNameBytes)
			if next, _ := charAt(rest, name); (name > 0 && next == '=') || hasPrefixFold(rest, "amp;") {
				return i
			}
		}
		i += size
	}
}
