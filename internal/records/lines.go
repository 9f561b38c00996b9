package records

import (
	"bytes"
	"unicode/utf8"
)

const (
	maxEntryBytes = 8 << 10 // a longer line is cut into pieces
	pieceBytes    = 400

	maxIndentedLines = 24 // in one entry, so that an indented file is not one record
	maxStampedLines  = 80 // in an entry that starts with a time, and so is surely one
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
// wants more.
func eachEntry(lines *lineCounter, start, end int, role Role, yield func(*Record) bool) bool {
	data := lines.data[:end]
	var record Record
	for start < end {
		stop, next := entryEnd(data, start)
		whole, unit := stop-start <= maxEntryBytes, "entries"
		for start < stop {
			text := data[start:stop]
			if !whole {
				text, unit = FirstPiece(text, pieceBytes), "pieces"
			}
			record = Record{Role: role, Unit: unit, Start: start, End: start + len(text), Line: lines.at(start), Text: text}
			if !yield(&record) {
				return false
			}
			start += len(text)
		}
		start = next
	}
	return true
}

// entryEnd returns where the entry at data[start] ends, which for a blank line
// is start, and where the next one begins.
func entryEnd(data []byte, start int) (end, next int) {
	first, next := lineAt(data, start)
	if isBlank(first) {
		return start, next
	}
	end = start + len(first)
	stamped, limit := hasTime(first), maxIndentedLines
	if stamped {
		limit = maxStampedLines
	}
	for n := 1; n < limit && next < len(data); n++ {
		line, after := lineAt(data, next)
		if after-start > maxEntryBytes || !continues(line, stamped) {
			break
		}
		end, next = next+len(line), after
	}
	return end, next
}

// continues reports whether a line belongs to the entry above it.
func continues(line []byte, stamped bool) bool {
	switch {
	case isBlank(line):
		return false
	case stamped:
		return !hasTime(line)
	default:
		return line[0] == ' ' || line[0] == '\t' || bytes.HasPrefix(line, []byte("Caused by"))
	}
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
	for _, mark := range []string{"},", ". ", "。", " ", ","} {
		if i := bytes.LastIndex(text[size/2:size], []byte(mark)); i >= 0 {
			return text[:size/2+i+len(mark)]
		}
	}
	for back := 0; back < utf8.UTFMax && back <= size; back++ {
		if utf8.RuneStart(text[size-back]) {
			return text[:size-back]
		}
	}
	return text[:size]
}
