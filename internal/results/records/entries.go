package records

import "bytes"

// An outputLine is a classified line of a program's output.
type outputLine struct {
	start, end, next int
	text, subject    []byte // without colours, indentation or a collector's prefix
	indent           int
	kind             lineKind
	stamped          bool
}

// An entry is a line and those that continue it.
type entry struct {
	head, last outputLine
	lines      int
	failed     bool
	inTrace    bool // a traceback is open, whose message comes last
	hasStack   bool
}

// An entryReader groups lines into entries.
type entryReader struct {
	textArena
	data       []byte
	ahead      outputLine // the latest line read
	inFailures bool       // below a title such as "Failures:"
	reportMark byte       // that the banners of those failures are drawn with
	scratch    []byte
}

func (r *entryReader) uncoloured(text []byte) []byte {
	if bytes.IndexByte(text, '\x1b') < 0 {
		return text
	}
	r.scratch = appendUncoloured(r.scratch[:0], text)
	return r.join(r.scratch)
}

// line reads the line at an offset. The result is good until the next call.
func (r *entryReader) line(at int) *outputLine {
	l := &r.ahead
	if l.start == at && l.next > at {
		return l
	}
	raw, next := lineAt(r.data, at)
	l.start, l.end, l.next, l.kind, l.subject = at, at+len(raw), next, plainLine, nil
	l.text, l.indent = unindent(withoutCollector(r.uncoloured(raw[:min(len(raw), maxEntryBytes)])))
	if l.stamped = l.indent < 2 && hasTime(l.text) && !isException(l.text); !l.stamped {
		l.kind, l.subject = markOf(l.text[:min(len(l.text), pieceBytes)], l.indent)
	}
	return l
}

// withoutCollector removes what CI services, containers and syslog put before
// every line of a program's output.
func withoutCollector(line []byte) []byte {
	const seconds = len("2006-01-02T15:04:05.")
	head := line[:min(len(line), 72)]
	if len(head) > seconds && head[10] == 'T' && head[seconds-1] == '.' {
		if digits, rest := cutWhile(line[seconds:], isDigit); len(digits) > 6 && startsAny(rest, "Z") {
			return rest[min(len(rest), len("Z ")):]
		}
	}
	if len(head) > 16 && head[3] == ' ' && head[9] == ':' && head[12] == ':' {
		if i := bytes.Index(head, []byte("]: ")); i > 0 {
			return line[i+len("]: "):]
		}
	}
	if i := bytes.IndexByte(head, '|'); i > 3 && head[i-1] == ' ' {
		if name := bytes.TrimRight(head[:i], " "); len(name) > 2 && isAlpha(name[0]) && isDigit(name[len(name)-1]) && !holdsAny(name, " ") {
			return line[min(len(line), i+len("| ")):]
		}
	}
	return line
}

// read fills in the entry that starts at an offset.
func (r *entryReader) read(at int, e *entry) {
	e.head, e.lines, e.hasStack = *r.line(at), 1, false
	r.place(&e.head)
	e.last, e.failed = e.head, e.head.kind == failLine || e.head.kind == crashLine || r.isReportBanner(&e.head)
	e.inTrace = startsAny(e.head.text, "Traceback (")
	if e.head.kind == blankLine || e.head.kind == rulerLine || r.inFailures && isFailuresTitle(&e.head) {
		e.failed = false
		return
	}
	for next, gap := e.head.next, 0; next < len(r.data) && gap <= 2; {
		l := r.line(next)
		if next = l.next; l.kind == blankLine {
			gap++
			continue
		}
		if l.end-at > maxEntryBytes || !r.continues(e, l, gap > 0) {
			return
		}
		e.add(l)
		gap = 0
	}
}

// place reads a line in the light of the section that it stands in.
func (r *entryReader) place(l *outputLine) {
	switch {
	case l.stamped:
	case isFailuresTitle(l):
		l.kind, r.inFailures, r.reportMark = plainLine, true, 0
	case l.kind == totalsLine:
		r.inFailures = holdsAny(l.text, "failing")
	case l.kind == bannerLine && l.text[0] == '=' || l.kind == passLine:
		r.inFailures = false
	case r.inFailures && l.kind == plainLine && isNumberedCase(l.text):
		l.kind, l.subject = failLine, l.text
	case r.inFailures && l.kind == bannerLine && r.reportMark == 0:
		r.reportMark = l.text[0]
	case startsAny(l.text, "ERROR: ") && (startsAny(r.data[l.next:], "-----") || endsAny(r.data[:l.start], "=====\n", "=====\r\n")):
		l.kind, l.subject = failLine, l.text
	}
}

// isReportBanner tells the title of a failure from those of its attachments.
func (r *entryReader) isReportBanner(l *outputLine) bool {
	return r.inFailures && l.kind == bannerLine && l.text[0] == r.reportMark
}

func isFailuresTitle(l *outputLine) bool {
	if l.stamped || l.kind != bannerLine && !endsAny(l.text, ":") {
		return false
	}
	title := bytes.Trim(l.text, "=-_*:✖⎯ ")
	for _, name := range []string{"failures", "errors", "failed tests", "failing tests"} {
		if bytes.EqualFold(title, []byte(name)) {
			return true
		}
	}
	return startsAny(title, "There w") && holdsAny(title, "failure", "error")
}

func isNumberedCase(text []byte) bool {
	digits, rest := cutWhile(text, isDigit)
	return len(digits) > 0 && startsAny(rest, ") ")
}

// isReport reports whether a failure is a test's, rather than a program's.
func (e *entry) isReport() bool { return e.head.kind == failLine || e.head.kind == bannerLine }

func (e *entry) add(l *outputLine) {
	isTrace := startsAny(l.text, "Traceback (")
	e.inTrace = isTrace || e.inTrace && l.indent > e.head.indent
	e.hasStack = e.hasStack || l.indent > 0 && isFrame(l.text)
	e.failed = e.failed || isTrace || e.head.stamped && l.kind == crashLine
	e.last = *l
	e.lines++
}

// continues reports whether a line belongs to the entry above it.
func (r *entryReader) continues(e *entry, l *outputLine, afterGap bool) bool {
	head, deeper := &e.head, l.indent > e.head.indent
	switch {
	case l.stamped:
		return head.stamped && !afterGap && isDetail(l.text)
	case startsAny(head.text, "not ok ", "#   Failed") && !deeper:
		return !afterGap && explainsTAP(e, l)
	case l.kind == totalsLine && (!deeper || !e.failed):
		return head.kind == totalsLine && e.lines < maxIndentedLines
	case startLine <= l.kind && l.kind <= failLine, l.kind == bannerLine && !deeper, head.kind == totalsLine:
		return false
	case r.inFailures && (isNumberedCase(l.text) || isFailuresTitle(l)):
		return false
	case e.failed && head.kind == bannerLine:
		return true
	case afterGap:
		return e.failed && (deeper || !e.hasStack && r.startsStack(l) || chainsTraces(l.text) || chainsTraces(e.last.text))
	case e.inTrace, l.indent > 0 && isFrame(l.text), startsAny(l.text, "Caused by"), r.isCall(l):
		return true
	case deeper:
		return !startsWithLevel(l.text) && (e.failed || e.hasStack || head.stamped || e.lines < maxIndentedLines)
	case head.stamped:
		return !startsAny(l.text, "panic:", "fatal error:") && e.lines < maxIndentedLines &&
			(l.kind == crashLine || e.lines > 1 && !e.hasStack || !startsWithLevel(l.text) && r.isAside(l))
	case head.kind == failLine, head.kind == startLine:
		return continuesReport(e, l)
	case head.kind == crashLine, head.kind == adviceLine:
		return r.explains(e, l)
	}
	return startsWithLevel(head.text) && (startsAny(l.text, "Traceback (") || isException(l.text))
}

// continuesReport reports whether a line that is not indented below a test's
// name is still about that test.
func continuesReport(e *entry, l *outputLine) bool {
	const titleLines = 2 // a name and a description, which a ruler may underline
	switch {
	case e.lines >= maxReportLines, startsWithLevel(l.text), startsAny(l.text, "panic:"):
		return false
	case startsAny(e.head.text, "FAIL\t"): // closes a package
		return false
	case l.kind == rulerLine:
		return e.lines <= titleLines && l.text[0] != '='
	}
	return l.indent == e.head.indent || e.failed && e.lines > 1
}

// explainsTAP reports whether a line is a comment on the failed test above it.
func explainsTAP(e *entry, l *outputLine) bool {
	if l.kind == failLine {
		return e.lines == 1 && l.text[0] == '#' && e.head.text[0] != '#'
	}
	return l.text[0] == '#' && l.kind != totalsLine && l.kind != startLine && !startsAny(l.text, "# Looks like")
}

// chainsTraces recognises the sentences that join one traceback to the next.
func chainsTraces(text []byte) bool {
	return startsAny(text, "The above exception ", "During handling of the above ")
}

// isAside reports whether a log resumes within a few lines, so that this line
// is part of a message rather than another program's output.
func (r *entryReader) isAside(l *outputLine) bool {
	at := l.next
	for range 4 {
		line, next := lineAt(r.data, at)
		if at == len(r.data) || hasTime(line) || startsAny(line, " ", "\t") {
			return true
		}
		at = next
	}
	return false
}

// explains reports whether a line that is not indented is part of a diagnostic:
// its message, a note, or quoted source.
func (r *entryReader) explains(e *entry, l *outputLine) bool {
	message, _ := afterLocation(l.text)
	_, rest := cutWhile(l.text, isDigit)
	below, _ := lineAt(r.data, l.next)
	return l.kind == plainLine && (endsAny(e.last.text, ":") || startsAny(message, "note:", "help:", "[signal ", "...") ||
		startsAny(bytes.TrimLeft(rest, " "), "|") || startsAny(bytes.TrimSpace(below), "^"))
}

// isCall reports whether a line names a function whose file is on the next.
func (r *entryReader) isCall(l *outputLine) bool {
	return l.indent == 0 && isCallAt(r.data, l.start)
}

func isCallAt(data []byte, at int) bool {
	line, next := lineAt(data, at)
	return startsAny(data[next:], "\t") && (endsAny(line, ")") || startsAny(line, "created by ")) && !startsAny(data[next:], "\tat ")
}

// startsStack reports whether a line is the title of a stack of calls.
func (r *entryReader) startsStack(l *outputLine) bool {
	return endsAny(l.text, ":") && isCallAt(r.data, l.next)
}

// isDetail recognises the lines with which a database follows up a message.
func isDetail(text []byte) bool {
	i := bytes.Index(text[:min(len(text), 160)], []byte(":  "))
	return i > 0 && endsAny(text[:i], "DETAIL", "HINT", "CONTEXT", "STATEMENT", "QUERY", "LOCATION")
}
