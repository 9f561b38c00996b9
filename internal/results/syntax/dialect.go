package syntax

import (
	"bytes"
	"iter"
)

// A dialect is a family of languages that spell comments and strings alike.
type dialect uint8

const (
	cFamily dialect = iota // C, C++, Java, JavaScript, TypeScript and their kin
	golang
	rust
	script // Python, Ruby and the shell, whose comments start with #
	dialects
)

// guessDialect lets the first lines vote. The earliest vote counts most, since a
// program may quote another language further down.
func guessDialect(lines iter.Seq[[]byte]) dialect {
	const mostVotes, mostLines, firstWeight = 60, 3000, 10
	var votes [dialects]int
	cast, seen, inComment := 0, 0, false
	for line := range lines {
		seen++
		if cast == mostVotes || seen == mostLines {
			break
		}
		if inComment || hasPrefix(line, "/*") {
			inComment = !contains(line, "*/")
			continue
		}
		d, isTelling := dialectOf(bytes.TrimSpace(line))
		if !isTelling {
			continue
		}
		votes[d]++
		if cast == 0 {
			votes[d] += firstWeight
		}
		cast++
		if d == golang && cast == 1 && hasPrefix(line, "package ") {
			return golang
		}
	}
	best := cFamily
	for d := range dialects {
		if votes[d] > votes[best] {
			best = d
		}
	}
	return best
}

func dialectOf(text []byte) (d dialect, isTelling bool) {
	if len(text) == 0 {
		return cFamily, false
	}
	word, rest := cutWord(text)
	last := text[len(text)-1]
	isCode := oneOf(last, ";{(,")
	switch string(word) {
	case "package":
		if last == ';' || contains(rest, ".") {
			return cFamily, isCode
		}
		return golang, bytes.Count(rest, []byte(" ")) == 1 || contains(rest, " // ")
	case "func":
		return golang, isCode || last == '}'
	case "fn", "pub", "impl", "use", "mod":
		return rust, isCode
	case "def", "elif", "fi":
		return script, oneOf(last, ":(),") || bytes.Count(rest, []byte(" ")) <= 1
	case "class", "if", "for", "try", "from":
		return script, last == ':' || (string(word) == "from" && contains(rest, " import "))
	case "function", "export", "public", "private", "protected", "static", "typedef", "import":
		return cFamily, oneOf(last, ";{")
	case "const", "var":
		return cFamily, last == ';'
	}
	switch {
	case hasPrefix(text, "#["), hasPrefix(text, "#!["), hasPrefix(text, "//!"):
		return rust, true
	case isDirective(text):
		return cFamily, text[1] != ' '
	case hasPrefix(text, "# "), hasPrefix(text, `"""`):
		return script, true
	}
	return golang, contains(rest, " := ") && last != ':'
}

// isDirective recognises a line for the C preprocessor.
func isDirective(text []byte) bool {
	switch string(directiveOf(text)) {
	case "include", "define", "undef", "if", "ifdef", "ifndef", "elif", "else", "endif", "pragma", "error", "region", "endregion":
		return true
	}
	return false
}

func directiveOf(text []byte) []byte {
	if text[0] != '#' {
		return nil
	}
	word, _ := cutWord(skipSpace(text[1:]))
	return word
}
