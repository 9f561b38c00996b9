package records

import (
	"bytes"
	"unicode/utf8"
)

const (
	maxEntryBytes = 8 << 10 // a longer line is cut into pieces
	pieceBytes    = 400

	maxIndentedLines = 24 // in one entry, so that an indented file is not one record
	maxReportLines   = 80 // that are not indented, in the report of one test
)

// splitLines splits any text into entries: a line and those that continue it.
func splitLines(src source) Document {
	format := "text"
	if isLog(src.head()) {
		format = "log"
	}
	return Document{Format: format, Records: func(yield func(*Record) bool) {
		lines := lineCounter{data: src.data}
		eachEntry(&lines, src.start, len(src.data), Item, yield)
	}}
}

func isLog(head []byte) bool {
	lines, stamped := 0, 0
	for line := range bytes.Lines(head) {
		lines++
		if hasTime(line) {
			stamped++
		}
	}
	return lines > 1 && stamped*3 > lines
}

// eachEntry yields the entries between two offsets, and reports whether yield
// wants more. With the role Item, each entry gets the role that suits it.
func eachEntry(lines *lineCounter, start, end int, role Role, yield func(*Record) bool) bool {
	data := lines.data[:end]
	out := emitter{lines: lines, data: data, unit: "entries", yield: yield}
	reader, judge := entryReader{data: data}, judge{data: data, start: start}
	var e entry
	for at := start; at < end && !out.stopped; at = e.last.next {
		reader.read(at, &e)
		r := Record{Role: role, Start: at, End: e.last.end}
		switch {
		case r.End-at > maxEntryBytes:
			out.unit = "pieces"
			out.span(role, nil, at, r.End)
			out.unit = "entries"
		case e.head.kind != blankLine:
			if r.Text = reader.uncoloured(data[at:r.End]); role == Item {
				judge.rule(&e, &r)
			}
			if r.Role == Failure && e.isReport() {
				emitReport(&out, r)
			} else {
				out.emit(r)
			}
		}
	}
	return !out.stopped
}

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

// FirstPiece returns at most size bytes from the start of text, ending if it
// can after an object, a sentence or a word, and never inside a rune. It is
// empty only if text is, or size is under [utf8.UTFMax].
func FirstPiece(text []byte, size int) []byte {
	if len(text) <= size {
		return text
	}
	return text[:pieceEnd(text, size)]
}

func pieceEnd(text []byte, size int) int {
	for _, mark := range []string{"},", ". ", "。", " ", ","} {
		if i := lastIndex(text[size/2:size], mark); i >= 0 {
			return size/2 + i + len(mark)
		}
	}
	for back := 0; back < utf8.UTFMax && back <= size; back++ {
		if utf8.RuneStart(text[size-back]) {
			return size - back
		}
	}
	return size
}
