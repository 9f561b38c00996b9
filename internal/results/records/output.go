package records

import "bytes"

const (
	maxEntryLines = 200 // of one entry; the lines below it then stand in its scope
	maxListItems  = 20  // a line with more directly below it heads a list, and each is an entry
	maxScopeDepth = 8
	maxBlankLines = 2 // within an entry
)

// splitOutput splits any text into entries: a line and those that continue it.
// It goes by layout alone, and knows no program.
func splitOutput(src source) Document {
	if hasRewrittenLines(src.data) {
		return splitDisplayed(src, splitOutput)
	}
	format := "text"
	if isLog(src.head()) {
		format = "log"
	}
	return Document{Format: format, Records: func(yield func(*Record) bool) {
		eachEntry(&lineCounter{data: src.data}, src.start, len(src.data), Entry, yield)
	}}
}

// isLog reports whether a good part of the lines have a time.
func isLog(head []byte) bool {
	lines, timed := 0, 0
	for line := range bytes.Lines(head) {
		lines++
		if hasTime(line) {
			timed++
		}
	}
	return lines > 1 && timed*3 > lines
}

// eachEntry yields the entries between two offsets, and reports whether yield
// wants more. They have the role Lead if that is given, and otherwise Entry.
func eachEntry(lines *lineCounter, start, end int, role Role, yield func(*Record) bool) bool {
	if role != Lead {
		role = Entry
	}
	data := lines.data[:end]
	out := emitter{lines: lines, data: data, unit: "entries", yield: yield}
	r := entryReader{data: data, isLog: isLog(data[start:min(end, start+sniffBytes)])}
	for at := start; at < end && !out.stopped; at = r.last.next {
		context := r.read(at)
		switch {
		case len(r.head.text) == 0:
		case r.head.end-at > maxEntryBytes:
			out.span(role, context, at, r.head.end)
		default:
			text := data[at:r.last.end]
			out.emit(Record{Role: role, Timed: r.head.isTimed, Context: context, Start: at, End: r.last.end, Text: text})
		}
	}
	return !out.stopped
}

// An entryReader groups lines into entries.
type entryReader struct {
	data   []byte
	isLog  bool
	scopes []outputLine // the heads of the lists that are open
	ahead  outputLine   // the latest line read, which often starts the next entry

	head, last  outputLine // of the current entry
	lines       int
	inTraceback bool // its message, which comes last, is still to come
	hasStack    bool
}

// line returns the line at an offset. It is good until the next call.
func (r *entryReader) line(at int) *outputLine {
	if r.ahead.start != at || r.ahead.next <= at {
		r.ahead.read(r.data, at)
	}
	return &r.ahead
}

// read finds the entry that starts at an offset, and returns the head of the list that it is in.
func (r *entryReader) read(at int) (context []byte) {
	r.head = *r.line(at)
	r.last, r.lines = r.head, 1
	r.inTraceback, r.hasStack = opensTraceback(r.head.text), false
	if len(r.head.text) == 0 || r.head.end-at > maxEntryBytes {
		return nil
	}
	for n := len(r.scopes); n > 0 && r.scopes[n-1].indent >= r.head.indent; n-- {
		r.scopes = r.scopes[:n-1]
	}
	if n := len(r.scopes); n > 0 {
		context = asContext(r.scopes[n-1].text)
	}
	if isWhole := r.extend(); !isWhole && len(r.scopes) < maxScopeDepth {
		r.scopes = append(r.scopes, r.head)
	}
	return context
}

// extend adds the lines that continue the entry, and reports whether it took them all.
func (r *entryReader) extend() (isWhole bool) {
	items, itemIndent := 0, 0
	for next, blanks := r.head.next, 0; next < len(r.data) && blanks <= maxBlankLines; {
		l := r.line(next)
		next = l.next
		if len(l.text) == 0 {
			blanks++
			continue
		}
		if !r.continues(l, blanks > 0) {
			return true
		}
		if r.lines == maxEntryLines || l.end-r.head.start > 2*maxEntryBytes {
			return false
		}
		if r.lines == 1 {
			itemIndent = l.indent
		}
		if l.indent == itemIndent && l.indent > r.head.indent {
			items++
		}
		r.add(l)
		blanks = 0
		if items > maxListItems && !r.hasStack && len(r.scopes) < maxScopeDepth {
			r.last = r.head
			return false
		}
	}
	return true
}

func (r *entryReader) add(l *outputLine) {
	r.inTraceback = opensTraceback(l.text) || (r.inTraceback && l.indent > r.head.indent)
	r.hasStack = r.hasStack || isFrame(l.text)
	r.last = *l
	r.lines++
}

// continues reports whether a line belongs to the entry above it.
func (r *entryReader) continues(l *outputLine, afterBlank bool) bool {
	head := &r.head
	switch {
	case l.isTimed || !bytes.Equal(l.source, head.source):
		return false
	case l.indent > head.indent:
		isDiff := head.indent == 0 && startsAny(head.text, "+ ", "- ") && !endsAny(head.text, ":", "{") // It heads nothing.
		return !isDiff && !startsWithLevel(l.text)
	case isBanner(l.text):
		return false
	case isBanner(head.text): // It titles a report, which ends at the next title.
		return l.indent == head.indent && head.text[0] != '=' && !isDrawn(l.text)
	case chainsTraces(l.text) || chainsTraces(r.last.text):
		return true
	case afterBlank:
		return false
	case head.isTimed && r.isLog:
		return !startsWithLevel(l.text)
	case isException(l.text) && r.lines == 1: // The line above says what threw it.
		return !isException(head.text)
	case isRuler(l.text): // It underlines a title.
		return r.lines <= 2 && l.text[0] == '-'
	case opensTraceback(l.text):
		return isRuler(r.last.text) || startsWithLevel(head.text)
	}
	return r.inTraceback || isAnnotation(l.text) || r.isCall(l)
}

// isCall recognises a frame of a Go stack, whose file stands on the line below.
func (r *entryReader) isCall(l *outputLine) bool {
	below, _ := lineAt(r.data, l.next)
	_, below = CutCollector(below)
	return startsAny(below, "\t/", "\t_") && (r.last.indent > 0 || endsAny(r.last.text, ":"))
}
