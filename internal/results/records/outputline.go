package records

import (
	"bytes"
	"unicode"
)

// An outputLine is a line of a program's output.
type outputLine struct {
	start, end, next int
	source           []byte // as [CutCollector] returns it
	text             []byte // without indentation or a collector's prefix
	indent           int
	isTimed          bool
}

func (l *outputLine) read(data []byte, at int) {
	line, next := lineAt(data, at)
	l.start, l.end, l.next = at, at+len(line), next
	l.source, line = CutCollector(line)
	l.text, l.indent = trimSpace(line), Indent(line)
	l.isTimed = l.indent < 2 && hasTime(l.text) && !isException(l.text)
}

// Indent returns the column at which the text of a line of output starts. A sign
// of change before it, as in "  + name" or "-/+ name", is part of the margin.
func Indent(line []byte) int {
	text, indent := unindent(line)
	sign, rest := cutWhile(text, func(c byte) bool { return c == '+' || c == '-' || c == '~' || c == '/' })
	isSign := (len(sign) == 1 && indent > 0) || (len(sign) == 3 && sign[1] == '/')
	if isSign && startsAny(rest, " ") {
		return indent + len(sign) + len(" ")
	}
	return indent
}

// CutCollector removes what CI services, containers and syslog put before every
// line of a program's output. source names the program, where the prefix does.
func CutCollector(line []byte) (source, rest []byte) {
	const (
		maxPrefixBytes = 72
		secondsBytes   = len("2006-01-02T15:04:05.")
		syslogBytes    = len("Jan _2 15:04:05 ")
	)
	head := line[:min(len(line), maxPrefixBytes)]
	if len(head) > secondsBytes && head[10] == 'T' && head[secondsBytes-1] == '.' {
		// Programs log to the microsecond at most, and collectors more finely.
		fraction, rest := cutWhile(line[secondsBytes:], isDigit)
		if len(fraction) > 6 && startsAny(rest, "Z") {
			return nil, rest[min(len(rest), len("Z ")):]
		}
	}
	if len(head) > syslogBytes && head[3] == ' ' && head[9] == ':' && head[12] == ':' {
		if i := bytes.Index(head, []byte("]: ")); i > syslogBytes {
			return line[syslogBytes:i], line[i+len("]: "):]
		}
	}
	if i := bytes.IndexByte(head, '|'); i > 3 && head[i-1] == ' ' {
		name := bytes.TrimRight(head[:i], " ")
		isContainer := len(name) > 2 && isAlpha(name[0]) && isDigit(name[len(name)-1]) && !holdsAny(name, " ")
		if isContainer {
			return name, line[min(len(line), i+len("| ")):]
		}
	}
	return nil, line
}

// isBanner recognises a title between drawn lines, as in "____ test_sum ____".
func isBanner(text []byte) bool { return isDrawn(text) && bytes.ContainsFunc(text, unicode.IsLetter) }

func isDrawn(text []byte) bool {
	return startsAny(text, "__", "---", "===", "***", "⎯", "──", "-[") && endsAny(text, "__", "--", "==", "**", "⎯", "─")
}

// isAnnotation recognises what a compiler prints at the margin below a message:
// numbered source, a note or a suggestion.
func isAnnotation(text []byte) bool {
	number, rest := cutWhile(text, isDigit)
	if len(number) > 0 {
		return startsAny(bytes.TrimLeft(rest, " "), "|", "│")
	}
	message, _ := afterLocation(text)
	return startsAny(message, "note:", "help:", "...", "[signal ")
}

// chainsTraces recognises the sentences that join one stack trace to the next.
func chainsTraces(text []byte) bool {
	return startsAny(text, "Caused by", "The above exception ", "During handling of the above ")
}

func opensTraceback(text []byte) bool { return startsAny(text, "Traceback (") }

// hasTime reports whether a time of day stands near the start of a line.
func hasTime(line []byte) bool {
	line = line[:min(len(line), 64)]
	for {
		i := bytes.IndexByte(line, ':')
		if i < 0 || i+5 >= len(line) {
			return false
		}
		if i > 0 && isDigit(line[i-1]) && isDigit(line[i+1]) && line[i+3] == ':' && isDigit(line[i+5]) {
			return true
		}
		line = line[i+1:]
	}
}

// afterLocation returns what follows a leading "file.c:12:3:" or "file.ts(12,3):".
func afterLocation(text []byte) (message []byte, found bool) {
	if bytes.IndexByte(text, ':') < 0 {
		return text, false
	}
	path, rest := cutWhile(text, func(c byte) bool { return c > ' ' && c != ':' && c != '(' && c != '"' })
	if len(rest) < 2 || !isDigit(rest[1]) || rest[0] == ' ' || rest[0] == '"' || !holdsAny(path, ".") || !isAlpha(path[len(path)-1]) {
		return text, false
	}
	place, message := cutWhile(rest[1:], func(c byte) bool { return isDigit(c) || oneOf(c, ":,)") })
	if !endsAny(place, ":") && (rest[0] == '(' || !startsAny(message, " - ")) {
		return text, false
	}
	return bytes.TrimLeft(message, " "), true
}

// isException recognises "KeyError: 'id'" and "java.io.IOException".
func isException(text []byte) bool {
	name, rest := cutWhile(text, func(c byte) bool { return inIdentifier(c) || c == '.' || c == '$' })
	isThrown := (len(rest) == 0 && len(name) > len("Exception")) || startsAny(rest, ":", " [")
	return len(name) >= len("Error") && endsAny(name, "Error", "Exception") && isThrown
}

// isFrame recognises a line of a stack trace.
func isFrame(text []byte) bool {
	isCall := startsAny(text, "at ") && bytes.ContainsAny(text, "(:")
	return isCall || startsAny(text, `File "`) || holdsAny(text, " +0x")
}

func startsWithLevel(text []byte) bool {
	word, _ := cutWhile(bytes.TrimLeft(text, "[ "), isAlpha)
	switch string(word) {
	case "TRACE", "DEBUG", "INFO", "WARN", "WARNING", "ERROR", "FATAL", "CRITICAL", "level", "npm":
		return true
	}
	return false
}
