package records

import "bytes"

// IsCode reports whether data is source code or a diff: text that its reader
// may be about to edit. Configuration counts if it has sections or braces.
// Logs, data, prose and search results do not.
func IsCode(data []byte) bool {
	src := source{data: bytes.TrimPrefix(data, []byte("\ufeff"))}
	_, isBinary := splitBinary(src)
	return !isBinary && (isPatch(src.head()) || isSource(src.ends()))
}

// cutLineNumber removes a prefix such as those of cat -n and file viewers. number is 0 if there is none.
func cutLineNumber(line []byte) (number int, rest []byte) {
	digits, rest := cutWhile(bytes.TrimLeft(line, " "), isDigit)
	for _, mark := range []string{"\t", "→", ": ", " | ", "| ", " |", "|", ":", "  "} {
		if len(digits) > 0 && (startsAny(rest, mark) || len(rest) == 0) {
			return leadingCount(digits), bytes.TrimPrefix(rest, []byte(mark))
		}
	}
	return 0, line
}

// hasLineNumbers reports whether the first lines are numbered one by one, which
// the hits of a search are not.
func hasLineNumbers(head []byte) bool {
	lines, steps, last := 0, 0, 0
	for _, line := range textLines(head[:min(len(head), 2<<10)], 0) {
		number, _ := cutLineNumber(line)
		if number == last+1 {
			steps++
		}
		lines, last = lines+1, number
	}
	return steps > 1 && steps*4 >= lines*3
}

// leadingCount reads the number that text starts with, or returns 0.
func leadingCount(text []byte) (n int) {
	digits, _ := cutWhile(text[:min(len(text), 9)], isDigit)
	for _, c := range digits {
		n = n*10 + int(c-'0')
	}
	return n
}

// A codeReader tells code from comments, line by line, in no one language.
type codeReader struct {
	numbered bool
	closer   string // ends the comment or long string that is open
	last     byte   // of the last line of code
}

func (r *codeReader) read(line []byte) (text []byte, indent int, isComment bool) {
	if r.numbered {
		_, line = cutLineNumber(line)
	}
	text, indent = unindent(line)
	switch {
	case len(text) == 0:
		return nil, 0, r.closer != ""
	case r.closer != "":
		if holdsAny(text, r.closer) {
			r.closer = ""
		}
		return text, indent, true
	case r.opensComment(text) || isLineComment(text):
		return text, indent, true
	}
	r.last = text[len(text)-1]
	return text, indent, false
}

func (r *codeReader) opensComment(text []byte) bool {
	switch {
	case startsAny(text, "/*"):
		if !holdsAny(text, "*/") {
			r.closer = "*/"
		}
		return true
	case startsAny(text, "=head", "=pod", "=item", "=encoding", "=over"):
		r.closer = "=cut"
		return true
	}
	for _, quote := range []string{`"""`, `'''`} {
		if bytes.IndexByte(text, quote[0]) < 0 { // Much quicker than the search below.
			continue
		}
		i := bytes.Index(text, []byte(quote))
		if i < 0 {
			continue
		}
		// In a file that is cut, the first quotes may well be closing ones.
		isValue := i > 0 && oneOf(text[i-1], " (=rfb")
		isDocstring := i == 0 && (len(text) > 4 || r.last == 0 || oneOf(r.last, ":(,"))
		if (isValue || isDocstring) && bytes.Count(text, []byte(quote))%2 == 1 {
			r.closer = quote
		}
		return i <= 1
	}
	return false
}

func isLineComment(text []byte) bool {
	if text[0] == '#' {
		word, _ := cutWhile(bytes.TrimLeft(text[1:], " "), inIdentifier)
		return keywordOf(word) != directive && !startsAny(text, "#[", "#![")
	}
	return startsAny(text, "//", "* ", "*/", "-- ", ";;", "; ", "% ") || string(text) == "*" || string(text) == "--"
}

// A keyword is a kind of word that starts lines in many languages.
type keyword uint8

const (
	noKeyword keyword = iota
	directive
	importing
	declaring
	modifying
	controlling
)

func keywordOf(word []byte) keyword {
	switch string(word) {
	case "include", "define", "ifdef", "ifndef", "endif", "pragma", "undef":
		return directive
	case "package", "import", "from", "use", "using", "require", "require_relative":
		return importing
	case "func", "def", "class", "fn", "function", "sub", "impl", "trait", "interface", "struct", "enum", "type", "module",
		"namespace", "mod", "fun", "object", "defmodule", "defp", "defn", "defun", "CREATE", "resource", "message", "service":
		return declaring
	case "pub", "public", "private", "protected", "internal", "static", "export", "default", "async", "abstract", "final",
		"unsafe", "extern", "override", "inline", "typedef", "const", "let", "var", "val", "my", "our", "local", "declare":
		return modifying
	case "if", "else", "elif", "elsif", "for", "foreach", "while", "switch", "case", "match", "try", "catch", "except",
		"finally", "return", "raise", "throw", "with", "yield", "await", "defer", "go", "break", "continue", "pass", "assert",
		"do", "done", "then", "fi", "esac", "end", "unless", "when", "echo", "exit", "new", "select",
		"SELECT", "FROM", "WHERE", "JOIN", "ALTER", "GROUP", "ORDER", "BEGIN", "END",
		"AS", "AND", "ON", "LEFT", "INNER", "UNION", "WITH", "HAVING", "RETURNS", "LANGUAGE", "DROP", "GRANT",
		"RUN", "COPY", "WORKDIR", "ENV", "ARG", "EXPOSE", "CMD", "ENTRYPOINT":
		return controlling
	}
	return noKeyword
}

// A clue is what one line says about a text being source code.
type clue uint8

const (
	noClue     clue = iota // found in code and data alike
	weakClue               // an assignment, a call, a brace
	firmClue               // a keyword with its syntax
	alienClue              // unlike code
	outputClue             // what programs print
	clueKinds
)

func isSource(head []byte) bool {
	isPage := startsAny(bytes.TrimSpace(head), "<") && hasHTMLRoot(head) // however long its scripts
	if isPage || startsAny(head, "<?xml") {
		return false
	}
	var clues [clueKinds]int
	const maxTrailing = 10
	trailing := 0     // lines of output below the last statement
	inMarkup := false // the latest line at the margin is a tag
	reader := codeReader{numbered: hasLineNumbers(head)}
	announced, fenced, isFirst := startsAny(head, "#!/", "#! /", "<?php"), false, true
	for _, line := range textLines(head, 0) {
		text, indent, isComment := reader.read(line)
		if isComment || len(text) == 0 {
			continue
		}
		if indent == 0 || isFirst {
			inMarkup = text[0] == '<'
		}
		c := clueOf(withoutRemark(text[:min(len(text), pieceBytes)]), indent)
		switch {
		case startsAny(text, "```"):
			fenced, c = !fenced, outputClue
		case fenced:
			c = alienClue
		case !inMarkup && text[0] == '<': // a template within a function
			c = noClue
		}
		if isFirst && c == firmClue {
			word, _ := cutWhile(bytes.TrimLeft(text, "#"), inIdentifier)
			announced = announced || keywordOf(word) == importing || keywordOf(word) == directive
		}
		switch {
		case c == outputClue:
			trailing++
		case indent == 0 && (c == firmClue || text[0] == '}'):
			trailing = 0
		}
		clues[c]++
		isFirst = false
	}
	code, against := clues[weakClue]+clues[firmClue], clues[alienClue]+6*clues[outputClue]
	switch {
	case trailing > maxTrailing:
		return false
	case announced:
		return code*8 >= clues[alienClue] && code > clues[outputClue]
	}
	return code > 2 && code > against && clues[firmClue]*40 > code && code*8 > clues[noClue]
}

// withoutRemark cuts a comment off the end of a line.
func withoutRemark(text []byte) []byte {
	for _, mark := range []string{" # ", " // ", " /* "} {
		if i := bytes.Index(text, []byte(mark)); i > 0 {
			return bytes.TrimRight(text[:i], " \t")
		}
	}
	return text
}

func clueOf(text []byte, indent int) clue {
	word, rest := cutWhile(bytes.TrimLeft(text, "#@$( "), inIdentifier)
	last := text[len(text)-1]
	isIndented := indent > 0
	isTableRow := text[0] == '|' && (!isIndented || last == '|')
	isSection := text[0] == '[' && last == ']' && isAlpha(text[1]) && !holdsAny(text, ",")
	isAlignedConstant := isIndented && holdsAny(text, "  = ") && isStatement(text)
	isRecipe := isIndented && startsAny(text, "$(", "@$(")
	isTerminated := last == ';' || (!isIndented && holdsAny(text, " = "))
	isListed := (holdsAny(text, ": ") || text[0] == '-') && !oneOf(last, ",([)\\") // as in YAML
	switch {
	case oneOf(text[0], "\"'"), len(text) <= 2 && oneOf(text[0], "{}[]"):
		return noClue
	case isOutput(text) && last != ',', !isIndented && isSearchHit(text):
		return outputClue
	case keywordOf(word) != noKeyword && hasSyntax(text, rest):
		return firmClue
	case text[0] == '<' || isTableRow || string(word) == "INSERT":
		return alienClue
	case endsAny(text, "{", ";}", "; }") || startsAny(rest, " :: ") || isSection || isAlignedConstant || isRecipe:
		return firmClue
	case isStatement(text), isTerminated && !isSentence(text):
		return weakClue
	case oneOf(text[0], "})]"), isIndented && !isListed && !isSentence(text):
		return noClue
	}
	return alienClue
}

// hasSyntax tells "if (x) {" and "import os" from "if you like" and "type: x".
func hasSyntax(text, afterKeyword []byte) bool {
	if len(afterKeyword) == 0 || startsAny(text, "else:", "try:", "except:", "finally:") {
		return true
	}
	if !oneOf(afterKeyword[0], " \t(;<{") || endsAny(text, ".") {
		return false
	}
	isShort := bytes.Count(text, []byte{' '}) <= 3
	hasMarks := bytes.ContainsAny(text, "(){}[]=;$_<\"") && !isSentence(text)
	return isShort || hasMarks || endsAny(text, ":", "{") || holdsAny(text, " import ")
}

// isStatement reports whether text starts with an assignment or a call.
func isStatement(text []byte) bool {
	name, rest := cutWhile(text, func(c byte) bool { return inIdentifier(c) || oneOf(c, ".$@*[]->!") })
	if len(name) == 0 || isDigit(name[0]) {
		return false
	}
	isSetting := startsAny(rest, "=") && !holdsAny(rest[1:], "=")
	isAssignment := startsAny(bytes.TrimLeft(rest, " \t"), "= ", "+= ", "-= ", "<- ", "=> ") || holdsAny(rest, " := ")
	return isSetting || isAssignment || startsAny(rest, "(", "::")
}

// isOutput reports whether a line is a log entry, a planned change, a verdict or a stack frame.
func isOutput(text []byte) bool {
	isLogged := hasTime(text) && !bytes.ContainsAny(text[:bytes.IndexByte(text, ':')], "\"'`(")
	isPlanned := startsAny(text, "~ ", "+ ", "- ") && holdsAny(text, " = ", " {") && !endsAny(text, ";", ",")
	return isLogged || isPlanned || isFailure(text) || isFrame(text) || startsAny(text, "--- PASS", "=== RUN", "E   ", "warning: ", "✓", "✔", "●")
}

// isFailure recognises the line with which a program starts to report an error.
func isFailure(text []byte) bool {
	_, isLocated := afterLocation(text)
	return isLocated || isComplaint(text) || (isException(text) && holdsAny(text, ": ")) ||
		startsAny(text, "Traceback (", "--- FAIL", "FAIL\t", "FAILED ", "error: ", "error[", "fatal: ", "panic: ", "make: *", "npm ERR!", "npm error")
}

// isSearchHit recognises a line of grep's output.
func isSearchHit(text []byte) bool {
	m, found := readMatch(text)
	return found && (m.number != nil || !holdsAny(m.path, " ", "("))
}
