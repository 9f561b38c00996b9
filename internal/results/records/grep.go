package records

import "bytes"

const (
	maxPathBytes    = 400
	maxContextLines = 20 // on each side of a match
)

// A grepMatch is "path:12:text", "path:text" or "12:text".
type grepMatch struct {
	path, number, text []byte
}

// splitGrep claims the output of grep, git grep and ripgrep.
func splitGrep(src source) (Document, bool) {
	lines, strays, matches, diagnostics := 0, 0, 0, 0
	for r := range walkedText(source{data: src.ends()}, "", "matches", walkGrep).Records {
		switch {
		case r.Role == Heading, r.Role == Alert:
		case r.Set != "":
			strays++
		default:
			matches++
			lines += 1 + bytes.Count(r.Text, []byte("\n"))
			if isDiagnostic(r.Text) {
				diagnostics++
			}
		}
		if strays > maxContextLines+lines {
			return Document{}, false
		}
	}
	isGrep := matches > 2 && diagnostics*2 < matches && strays <= 1+lines/10
	return walkedText(src, "grep output", "matches", walkGrep), isGrep
}

// isDiagnostic tells a compiler's "a.go:3:7: message" from a line of a file,
// which is seldom indented by one space.
func isDiagnostic(line []byte) bool {
	m, _ := readMatch(line)
	_, text := cutWhile(m.text, func(c byte) bool { return isDigit(c) || c == ':' })
	isMessage := startsAny(text, " ") && !startsAny(text, "  ", " *")
	return isMessage || startsAny(text, "error:", "warning:", "in `", "in '")
}

func readMatch(line []byte) (m grepMatch, ok bool) {
	head := line[:min(len(line), maxPathBytes)]
	drive := 0
	if len(head) > 2 && isAlpha(head[0]) && startsAny(head[1:], `:\`, ":/") {
		drive = len("C:")
	}
	colon := drive + bytes.IndexByte(head[drive:], ':')
	if colon <= drive || hasTime(head[colon-1:min(len(head), colon+len(":04:05 "))]) {
		return m, false
	}
	path, rest := line[:colon], line[colon+1:]
	if _, after := cutWhile(path, isDigit); len(after) == 0 {
		return grepMatch{number: path, text: rest}, true
	}
	if number, after := cutWhile(rest, isDigit); len(number) > 0 && startsAny(after, ":") {
		isCode := oneOf(path[0], " [{") || bytes.ContainsAny(path, "\t=\"")
		return grepMatch{path: path, number: number, text: after[1:]}, !isCode
	}
	// Without a number, only its look tells a path from a word, a URL or "a.go-12-case x".
	isContext := holdsAny(path[bytes.LastIndexByte(path, '.')+1:], "-") && holdsAny(path, ".")
	return grepMatch{path: path, text: rest}, isFilePath(path) && !isContext && len(rest) > 0 && !startsAny(rest, ":")
}

// isAround reports whether text starts with context of the match: "path-12-text", "path-text" or "12-text".
func (m grepMatch) isAround(text []byte) bool {
	if m.path != nil {
		if !bytes.HasPrefix(text, m.path) || !startsAny(text[len(m.path):], "-") {
			return false
		}
		text = text[len(m.path)+1:]
	}
	number, rest := cutWhile(text, isDigit)
	return m.number == nil || (len(number) > 0 && startsAny(rest, "-"))
}

// walkGrep emits each match with the lines around it. A path above its matches,
// as ripgrep prints it, opens a scope.
func walkGrep(w *textWalker) {
	var file []byte
	end := 0
	for at, line := range w.lines {
		if at < end || string(line) == "--" {
			continue
		}
		m, hitEnd := readHit(w.data, at)
		if hitEnd == 0 {
			_, next := lineAt(w.data, at)
			below, _ := readHit(w.data, next)
			isName := file != nil || isFilePath(line) || !holdsAny(line, " ")
			if isName && below.number != nil && below.path == nil && !isComplaint(line) {
				file = line
			} else {
				w.stray(at, line)
			}
			continue
		}
		end = hitEnd
		r := Record{Role: Passage, Start: at, End: end, Text: w.data[at:end]}
		if m.path == nil {
			m.path, r.Context = file, w.shortPath(file)
		}
		if hasTime(m.text) {
			r.Role = Entry // A line of a log, where failures matter.
		}
		w.emit(r)
		if m.path != nil {
			w.tally(m.path, 1, at, end)
		}
	}
}

// readHit reads a match with the lines around it. end is 0 if none starts here.
func readHit(data []byte, start int) (m grepMatch, end int) {
	next := start
	for lines := 0; end == 0; lines++ {
		line, after := lineAt(data, next)
		found, ok := readMatch(line)
		switch {
		case ok && (lines == 0 || found.isAround(data[start:])):
			m, end = found, next+len(line)
		case lines == maxContextLines || !holdsAny(line, "-"):
			return m, 0
		}
		next = after
	}
	for lines := 0; lines < maxContextLines && next < len(data) && m.isAround(data[next:]); lines++ {
		line, after := lineAt(data, next)
		end, next = next+len(line), after
	}
	return m, end
}

// isFilePath reports whether text looks like a path, and not a phrase or a number.
func isFilePath(text []byte) bool {
	if len(text) == 0 || len(text) > maxPathBytes || startsAny(text, " ", "[", "//") || bytes.ContainsAny(text, "\t\"<>|*=;{") {
		return false
	}
	dot := bytes.LastIndexByte(text, '.')
	extension, rest := cutWhile(text[dot+1:], isAlphanumeric)
	hasExtension := dot >= 0 && len(rest) == 0 && len(extension) > 0 && isAlpha(extension[0])
	hasSlash := bytes.ContainsAny(text, `/\`)
	if holdsAny(text, " ") {
		return hasSlash && hasExtension
	}
	return hasSlash || hasExtension
}
