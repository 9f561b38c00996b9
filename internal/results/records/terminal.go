package records

import "bytes"

const escape = 0x1b

// AppendDisplayed appends a line as a terminal would leave it: without colours
// and other control sequences, and with only the last of the frames that a
// progress bar drew over each other. line has no line break.
func AppendDisplayed(out, line []byte) []byte {
	if bytes.IndexByte(line, escape) < 0 && bytes.IndexByte(line, '\r') < 0 && bytes.IndexByte(line, '\b') < 0 {
		return append(out, line...)
	}
	start := len(out)
	isReturned := false // the cursor is back at the start, so that new text replaces the old
	for len(line) > 0 {
		plain, rest := cutWhile(line, func(c byte) bool { return c >= ' ' || c == '\t' })
		erases := startsAny(rest, "\x1b[K", "\x1b[0K", "\x1b[2K")
		if isReturned && (len(plain) > 0 || erases) {
			out, isReturned = out[:start], false
		}
		out = append(out, plain...)
		if len(rest) == 0 {
			break
		}
		line = rest[1:]
		switch rest[0] {
		case '\r':
			isReturned = true
		case '\b':
			out = out[:max(len(out)-1, start)]
		case escape:
			line = afterSequence(line)
			isReturned = isReturned || startsAny(rest, "\x1b[G", "\x1b[1G")
		}
	}
	return out
}

// afterSequence skips the rest of an ECMA-48 sequence whose escape has been read.
func afterSequence(text []byte) []byte {
	if startsAny(text, "]", "P", "_") { // A title or a link runs to a bell, or to the next escape.
		_, text = cutWhile(text, func(c byte) bool { return c != '\a' && c != escape })
		return text
	}
	last := byte('/') // of the bytes that may precede the final one
	if startsAny(text, "[") {
		text, last = text[1:], '?'
	}
	_, text = cutWhile(text, func(c byte) bool { return ' ' <= c && c <= last })
	return text[min(1, len(text)):]
}

// hasRewrittenLines reports whether a carriage return stands within a line.
func hasRewrittenLines(data []byte) bool {
	returns := bytes.Count(data, []byte("\r"))
	return returns > 0 && returns > bytes.Count(data, []byte("\r\n"))
}

// splitDisplayed splits the text that a terminal would show of src. That has the
// same lines, so a record is placed at the lines of src that it came from.
func splitDisplayed(src source, split func(source) Document) Document {
	shown := src
	if bytes.IndexByte(src.data, '\n') < 0 && bytes.IndexByte(src.data, escape) < 0 {
		// With no other line break, these may be the line ends of an old Mac.
		shown.data = bytes.ReplaceAll(src.data, []byte("\r"), []byte("\n"))
		return relocated(split(shown), func() func(*Record) { return func(r *Record) { r.Line = 1 } })
	}
	shown.data = make([]byte, 0, len(src.data))
	for _, line := range textLines(src.data, 0) {
		shown.data = append(AppendDisplayed(shown.data, line), '\n')
	}
	return relocated(split(shown), func() func(*Record) {
		starts := lineSeeker{data: src.data, line: 1}
		ends := starts
		return func(r *Record) {
			lines := bytes.Count(shown.data[r.Start:max(r.End-1, r.Start)], []byte("\n"))
			r.Start = starts.seek(r.Line)
			r.End = max(ends.seek(r.Line+lines+1)-1, r.Start+1)
		}
	})
}

// relocated returns doc with each record moved. newMover is called for each pass over them.
func relocated(doc Document, newMover func() func(*Record)) Document {
	inner := doc.Records
	doc.Records = func(yield func(*Record) bool) {
		move := newMover()
		var moved Record
		for r := range inner {
			moved = *r
			move(&moved)
			if !yield(&moved) {
				return
			}
		}
	}
	return doc
}

// A lineSeeker turns line numbers into offsets, at a cost that depends on the
// distance from the line before.
type lineSeeker struct {
	data         []byte
	line, offset int
}

// seek returns where a line starts or, for one past the end, the size of the data.
func (s *lineSeeker) seek(line int) int {
	for s.line > line {
		s.offset = bytes.LastIndexByte(s.data[:s.offset-1], '\n') + 1
		s.line--
	}
	for s.line < line && s.offset < len(s.data) {
		_, s.offset = lineAt(s.data, s.offset)
		s.line++
	}
	return s.offset
}
