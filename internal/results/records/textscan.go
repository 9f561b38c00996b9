package records

import (
	"bytes"
	"iter"
	"strings"
	"unicode/utf8"
)

// textLines yields each line from data[start] on, with its offset.
func textLines(data []byte, start int) iter.Seq2[int, []byte] {
	return func(yield func(int, []byte) bool) {
		for at := start; at < len(data); {
			line, next := lineAt(data, at)
			if !yield(at, line) {
				return
			}
			at = next
		}
	}
}

// unindent returns a line without the space around it, and its indentation.
func unindent(line []byte) (text []byte, columns int) {
	const tabColumns = 4
	i := 0
	for ; i < len(line) && (line[i] == ' ' || line[i] == '\t'); i++ {
		columns++
		if line[i] == '\t' {
			columns += tabColumns - 1
		}
	}
	return trimSpace(line[i:]), columns
}

// trimSpace is [bytes.TrimSpace], quicker where there is nothing to trim.
func trimSpace(text []byte) []byte {
	if len(text) > 0 && isVisible(text[0]) && isVisible(text[len(text)-1]) {
		return text
	}
	return bytes.TrimSpace(text)
}

func startsAny(text []byte, prefixes ...string) bool {
	for _, p := range prefixes {
		if len(text) >= len(p) && text[0] == p[0] && string(text[:len(p)]) == p {
			return true
		}
	}
	return false
}

func endsAny(text []byte, suffixes ...string) bool {
	for _, s := range suffixes {
		if n := len(text) - len(s); n >= 0 && text[n] == s[0] && string(text[n:]) == s {
			return true
		}
	}
	return false
}

func holdsAny(text []byte, parts ...string) bool {
	for _, p := range parts {
		if bytes.Contains(text, []byte(p)) {
			return true
		}
	}
	return false
}

// lastIndex is [bytes.LastIndex] for a mark that is often absent, which a search
// forwards finds out many times faster.
func lastIndex(text []byte, mark string) int {
	if !holdsAny(text, mark) {
		return -1
	}
	return bytes.LastIndex(text, []byte(mark))
}

func oneOf(c byte, set string) bool { return strings.IndexByte(set, c) >= 0 }
func isAlpha(c byte) bool           { return c|0x20-'a' < 26 }
func isVisible(c byte) bool         { return ' ' < c && c < utf8.RuneSelf }
func isAlphanumeric(c byte) bool    { return isAlpha(c) || isDigit(c) }
func inIdentifier(c byte) bool      { return isAlphanumeric(c) || c == '_' }

// cutWhile cuts text after the leading bytes that are in a class.
func cutWhile(text []byte, in func(byte) bool) (run, rest []byte) {
	i := 0
	for i < len(text) && in(text[i]) {
		i++
	}
	return text[:i], text[i:]
}

// isRuler reports whether text only repeats one mark, as "-----" does.
func isRuler(text []byte) bool {
	return len(text) >= 3 && text[1] == text[0] && oneOf(text[0], "-=_*~#^") && len(bytes.TrimLeft(text, string(text[:1]))) == 0
}

// A textArena holds text that is not a slice of the payload. What it has handed
// out never changes, and it allocates once for many records.
type textArena struct{ free []byte }

func (a *textArena) join(parts ...[]byte) []byte {
	const blockBytes = 16 << 10
	size := 0
	for _, p := range parts {
		size += len(p)
	}
	if size > len(a.free) {
		a.free = make([]byte, max(size, blockBytes))
	}
	text := a.free[:0:size]
	for _, p := range parts {
		text = append(text, p...)
	}
	a.free = a.free[size:]
	return text
}

// An emitter yields the records of a text, until the consumer has had enough.
type emitter struct {
	textArena
	lines   *lineCounter
	data    []byte
	unit    string
	yield   func(*Record) bool
	record  Record
	stopped bool
}

// textDocument is the document whose records walk emits.
func textDocument(src source, format, unit string, walk func(*emitter)) Document {
	return Document{Format: format, Records: func(yield func(*Record) bool) {
		walk(&emitter{lines: &lineCounter{data: src.data}, data: src.data, unit: unit, yield: yield})
	}}
}

// emit yields r, filling in its line and, if it has none, its unit.
func (e *emitter) emit(r Record) {
	e.record = r
	e.send(&e.record)
}

// send is apart from emit so that emit is inlined, which saves a copy of the record.
func (e *emitter) send(r *Record) {
	if e.stopped || r.Start >= r.End || len(r.Text)+len(r.Fields) == 0 {
		return
	}
	if r.Unit == "" {
		r.Unit = e.unit
	}
	r.Line = e.lines.at(r.Start)
	e.stopped = !e.yield(r)
}

// span yields a range of the payload, in pieces if it is very long.
func (e *emitter) span(role Role, context []byte, start, end int) {
	size := end - start
	if size > maxEntryBytes {
		size = pieceBytes
	}
	for start < end && !e.stopped {
		text := FirstPiece(e.data[start:end], size)
		e.emit(Record{Role: role, Context: context, Start: start, End: start + len(text), Text: text})
		start += len(text)
	}
}

// ContextBytes is the most of a title or a line that a Context repeats.
const ContextBytes = 90

// asContext shortens a title to what is worth repeating beside each record.
func asContext(title []byte) []byte {
	return bytes.TrimSpace(FirstPiece(title, ContextBytes))
}
