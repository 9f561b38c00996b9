package records

import (
	"bytes"
	"slices"
)

const (
	maxPathBytes    = 400
	maxContextLines = 20 // on each side of a match
)

type grepLineKind uint8

const (
	grepNote    grepLineKind = iota // a total, a warning
	grepMatch                       // path:12:text, path:text or 12:text
	grepContext                     // path-12-text or 12-text
	grepFile                        // a path above its matches, as ripgrep prints it
	grepGap
)

// A grepLine is a line of grep's output. Its path is nil if it names none.
type grepLine struct {
	kind       grepLineKind
	path, text []byte
	isNumbered bool
}

func readGrepLine(line []byte) grepLine {
	if isBlank(line) || string(line) == "--" {
		return grepLine{kind: grepGap}
	}
	if n := leadingDigits(line); n > 0 && n < len(line) {
		if line[n] == ':' && !hasTime(line[:min(len(line), 9)]) {
			return grepLine{kind: grepMatch, text: line[n+1:], isNumbered: true}
		}
		if line[n] == '-' && !startsWithDigit(line[n+1:]) {
			return grepLine{kind: grepContext}
		}
	}
	for i, c := range line[:min(len(line), maxPathBytes)] {
		if c != ':' && c != '-' || i == 1 && len(line) > 2 && line[2] == '\\' {
			continue
		}
		rest := line[i+1:]
		n := leadingDigits(rest)
		isNumbered := n > 0 && n < len(rest) && rest[n] == c
		switch {
		case c == '-' && isNumbered && !hasMatchPrefix(line, i) && isFilePath(line[:i]):
			return grepLine{kind: grepContext}
		case c == '-':
		case isNumbered && (isFilePath(line[:i]) || i > 3 && isBareName(line[:i])):
			return grepLine{kind: grepMatch, path: line[:i], text: rest[n+1:], isNumbered: true}
		case isFilePath(line[:i]) && len(rest) > 0:
			return grepLine{kind: grepMatch, path: line[:i], text: rest}
		default:
			return grepLine{}
		}
	}
	if isFilePath(line) {
		return grepLine{kind: grepFile, path: line}
	}
	return grepLine{}
}

// hasMatchPrefix reports whether the dash at line[i] is inside the path of a
// match, as in "logs/app-12-01.txt:7:".
func hasMatchPrefix(line []byte, i int) bool {
	path, rest, _ := bytes.Cut(line[:min(len(line), maxPathBytes)], []byte(":"))
	return len(path) > i && startsWithDigit(rest) && isFilePath(path) && bytes.IndexByte(path[i:], ' ') < 0 && bytes.IndexByte(path[i:], '.') > 0
}

// isFilePath reports whether text is likely a path, and not a phrase or a number.
func isFilePath(text []byte) bool {
	if len(text) == 0 || len(text) > maxPathBytes || text[0] == ' ' || text[0] == '[' {
		return false
	}
	slash, space, dot := -1, bytes.IndexByte(text, ' '), bytes.LastIndexByte(text, '.')
	for i, c := range slices.Backward(text) {
		switch c {
		case '\t', '"', '<', '>', '|', '*', '=', ';', '{':
			return false
		case '/', '\\':
			slash = i
		}
	}
	hasExtension := dot >= 0 && dot < len(text)-1 && len(text)-dot <= 10 && !isDigit(text[dot+1]) && bytes.IndexByte(text[dot:], ' ') < 0
	if space >= 0 {
		return 0 <= slash && slash < space && hasExtension
	}
	return slash >= 0 || hasExtension
}

// isBareName accepts a file name such as Makefile.
func isBareName(text []byte) bool {
	return !bytes.ContainsAny(text, " \t0123456789[\"")
}

// splitGrep claims the output of grep, git grep and ripgrep.
func splitGrep(src source) (Document, bool) {
	var counts [grepGap + 1]int
	named, numbered, diagnostics := 0, 0, 0
	for line := range bytes.Lines(src.head()) {
		g := readGrepLine(bytes.TrimRight(line, "\r\n"))
		if counts[g.kind]++; g.kind != grepMatch {
			continue
		}
		if g.path != nil {
			named++
		}
		if g.isNumbered {
			numbered++
		}
		if g.isDiagnostic() {
			diagnostics++
		}
	}
	matches, strays := counts[grepMatch], counts[grepNote]
	if named*2 > matches {
		strays += counts[grepFile]
	}
	ok := matches > 2 && diagnostics*2 < matches && strays <= 1+(matches+counts[grepContext])/10 && counts[grepFile] <= matches+1
	return Document{Format: "grep output", Records: grepOutput{src}.records}, ok
}

// isDiagnostic tells a compiler's "a.go:3:7: message" from a line of a file,
// which is seldom indented by one space.
func (g grepLine) isDiagnostic() bool {
	text := g.text
	if n := leadingDigits(text); n > 0 && n < len(text) && (text[n] == ':' || text[n] == ' ') {
		text = bytes.TrimPrefix(text[n:], []byte(":"))
	}
	return len(text) > 1 && text[0] == ' ' && text[1] != ' ' && text[1] != '*' || !g.isNumbered && len(text) > 0 && text[0] == ':'
}

type grepOutput struct{ source }

// records yields each match with its context lines, then the files.
func (o grepOutput) records(yield func(*Record) bool) {
	lines := lineCounter{data: o.data}
	var files pathTally
	var record Record
	var file []byte
	for start, next := o.start, 0; start < len(o.data); start = next {
		var g grepLine
		var end int
		g, end, next = o.hit(start)
		record = Record{Role: Passage, Unit: "matches", Start: start, End: end, Line: lines.at(start), Text: o.data[start:end]}
		switch {
		case g.kind == grepGap:
			continue
		case g.kind == grepFile:
			file = g.path
			continue
		case g.kind != grepMatch:
			record.Role, record.Set, record.Unit = leadIf(g.kind == grepNote && (start == o.start || next == len(o.data))), "between matches", "lines"
		case g.path != nil:
			files.add(g.path, start, end)
		case file != nil:
			record.Context = file
			files.add(file, start, end)
		}
		if g.kind == grepMatch && hasTime(g.text) {
			record.Role = Entry // A line of a log, where failures matter.
		}
		if !yield(&record) {
			return
		}
	}
	files.outline(o.data, "files", yield)
}

// hit reads a match with the context around it, or else one line.
func (o grepOutput) hit(start int) (hit grepLine, end, next int) {
	line, next := lineAt(o.data, start)
	hit, end = readGrepLine(line), start+len(line)
	for count := 0; (hit.kind == grepMatch || hit.kind == grepContext) && next < len(o.data) && count < maxContextLines; count++ {
		line, after := lineAt(o.data, next)
		switch g := readGrepLine(line); {
		case g.kind == grepMatch && hit.kind == grepContext:
			hit, count = g, 0
		case g.kind != grepContext:
			return hit, end, next
		}
		end, next = next+len(line), after
	}
	return hit, end, next
}
