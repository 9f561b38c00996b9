package syntax

import (
	"bytes"
	"math"
)

type lineKind uint8

const (
	blankLine     lineKind = iota
	commentLine            // nothing but a comment
	directiveLine          // for the C preprocessor
	codeLine
	continuedLine // it starts within a string, or after a backslash
)

// A line is what the lexer makes of one line of source.
type line struct {
	kind      lineKind
	code      []byte // from its first to its last byte that is no comment
	indent    int
	depth     int // brackets that are open at its start
	bodyDepth int // the lowest depth at which a brace opens a block in it
}

// A lexer follows brackets, comments and strings from line to line.
type lexer struct {
	dialect  dialect
	brackets []byte // that are open; '$' stands for a template's "${"
	branches []int  // the depth at each #if that is open

	comments    int    // block comments that are open; only Rust nests them
	quote       string // ends the string that is open
	isRaw       bool   // that string has no escapes
	previous    byte   // the last byte of code
	isJoined    bool   // the line above ends in a backslash
	inDirective bool
}

// isSpecial marks the bytes that may open or close something.
var isSpecial = [256]bool{
	'(': true, ')': true, '[': true, ']': true, '{': true, '}': true,
	'"': true, '\'': true, '`': true, '/': true, '#': true,
}

// read fills l from the next line of the source.
func (x *lexer) read(raw []byte, l *line) {
	text := skipSpace(raw)
	*l = line{kind: codeLine, indent: columns(raw[:len(raw)-len(text)]), depth: len(x.brackets), bodyDepth: math.MaxInt}
	text = trimEnd(text)
	inComment := x.comments > 0
	if x.quote != "" || x.isJoined {
		l.kind = continuedLine
	} else {
		x.inDirective = x.dialect == cFamily && !inComment && len(text) > 0 && isDirective(text)
		if x.inDirective {
			x.branch(text)
		}
	}
	x.scan(text, l)
	x.isJoined = len(text) > 0 && text[len(text)-1] == '\\' && (len(l.code) > 0 || x.inDirective)
	switch {
	case x.inDirective:
		l.kind = directiveLine
	case len(l.code) > 0:
	case len(text) > 0 || inComment:
		l.kind = commentLine
	case l.kind != continuedLine:
		l.kind = blankLine
	}
}

func columns(space []byte) (n int) {
	const tabColumns = 8
	for _, c := range space {
		if c == '\t' {
			n += tabColumns - 1 - n%tabColumns
		}
		n++
	}
	return n
}

// branch takes back what one branch of an #if left open, since the next opens it again.
func (x *lexer) branch(text []byte) {
	last := len(x.branches) - 1
	switch string(directiveOf(text)) {
	case "if", "ifdef", "ifndef":
		x.branches = append(x.branches, len(x.brackets))
	case "else", "elif":
		if last >= 0 && x.branches[last] <= cap(x.brackets) {
			x.brackets = x.brackets[:x.branches[last]]
		}
	case "endif":
		x.branches = x.branches[:max(last, 0)]
	}
}

func (x *lexer) scan(text []byte, l *line) {
	start, end := len(text), 0
	for i := 0; i < len(text); {
		from := i
		switch {
		case x.comments > 0:
			i = x.skipComment(text, i)
			continue
		case x.quote != "":
			i = x.skipString(text, i)
		case !isSpecial[text[i]]:
			for i < len(text) && !isSpecial[text[i]] {
				i++
			}
		case x.startsLineComment(text, i):
			i = len(text)
			continue
		case x.dialect != script && hasPrefix(text[i:], "/*"):
			x.comments, i = 1, i+len("/*")
			continue
		default:
			i = x.token(text, i, l)
		}
		if code := trimEnd(text[from:i]); len(code) > 0 {
			start, end = min(start, from), from+len(code)
			x.previous = text[end-1]
		}
	}
	if start < end {
		l.code = skipSpace(text[start:end])
	}
	// A quote that is left open where strings have one line was an apostrophe or a slip.
	isShort := x.quote == "'" || (x.quote == `"` && x.dialect != rust)
	if isShort && !bytes.HasSuffix(text, []byte(`\`)) {
		x.quote = ""
	}
}

func (x *lexer) startsLineComment(text []byte, i int) bool {
	if x.dialect == script {
		isShellLength := i > 0 && (text[i-1] == '$' || (i > 1 && hasPrefix(text[i-2:], "${")))
		return text[i] == '#' && !isShellLength
	}
	return hasPrefix(text[i:], "//")
}

func (x *lexer) skipComment(text []byte, i int) (next int) {
	for ; i+1 < len(text); i++ {
		switch {
		case text[i] == '*' && text[i+1] == '/':
			x.comments--
			return i + len("*/")
		case text[i] == '/' && text[i+1] == '*' && x.dialect == rust:
			x.comments++
			return i + len("/*")
		}
	}
	return len(text)
}

// token reads what starts with a special byte, and returns the offset after it.
func (x *lexer) token(text []byte, i int, l *line) (next int) {
	switch c := text[i]; c {
	case '"', '\'', '`':
		return x.openString(text, i)
	case '/':
		if x.dialect == cFamily && x.expectsValue(text[:i]) {
			return i + patternLength(text[i:])
		}
	case '(', '[', '{':
		if x.inDirective {
			break
		}
		if c == '{' && !oneOf(x.previous, "=:,|&<(") {
			l.bodyDepth = min(l.bodyDepth, len(x.brackets))
		}
		x.brackets = append(x.brackets, c)
	case ')', ']', '}':
		if !x.inDirective {
			x.closeBracket(c)
		}
	}
	return i + 1
}

// closeBracket lets a brace close what was left open within it, so that a stray
// parenthesis misleads no further than its block.
func (x *lexer) closeBracket(c byte) {
	for n := len(x.brackets); n > 0; n-- {
		opener := x.brackets[n-1]
		isBrace := opener == '{' || opener == '$'
		if isBrace && c != '}' {
			return
		}
		x.brackets = x.brackets[:n-1]
		if opener == '$' {
			x.quote, x.isRaw = "`", false
		}
		if isBrace || c != '}' {
			return
		}
	}
}
