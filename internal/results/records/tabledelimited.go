package records

import (
	"bytes"
	"slices"
)

const (
	sampledRows   = 100
	maxTitleLines = 30 // above a header
)

// A delimiter parts the cells of a row, which may be quoted as in RFC 4180.
type delimiter byte

func (d delimiter) read(data []byte, start int, cells [][]byte) (row [][]byte, end, next int) {
	line, next := lineAt(data, start)
	end = start + len(line)
	for i := start; ; i++ {
		cell, stop, isQuoted := d.quoted(data, i)
		switch {
		case len(cells) == maxTableColumns:
			cell, stop = data[i:end], end
		case !isQuoted:
			cell = data[i:max(i, end)]
			if n := bytes.IndexByte(cell, byte(d)); n >= 0 {
				cell = cell[:n]
			}
			cell, stop = trimSpace(cell), i+len(cell)
		case stop > end:
			line, next = lineAt(data, stop)
			end = stop + len(line)
		}
		if cells, i = append(cells, cell), stop; i >= end {
			return cells, end, next
		}
	}
}

// quoted reads the cell at data[i] if it is properly quoted. A stray quote is
// then ordinary text, and does not swallow the rows below it.
func (d delimiter) quoted(data []byte, i int) (cell []byte, end int, ok bool) {
	if i < len(data) && data[i] == ' ' {
		i++
	}
	if i >= len(data) || data[i] != '"' {
		return nil, 0, false
	}
	hasEscapes := false
	for end = i + 1; ; end++ {
		n := bytes.IndexByte(data[end:], '"')
		if n < 0 {
			return nil, 0, false
		}
		if end += n + 1; end == len(data) || data[end] != '"' {
			break
		}
		hasEscapes = true
	}
	if end < len(data) && data[end] != byte(d) && data[end] != '\n' && data[end] != '\r' {
		return nil, 0, false
	}
	if cell = data[i+1 : end-1]; hasEscapes {
		cell = bytes.ReplaceAll(cell, []byte(`""`), []byte(`"`))
	}
	return cell, end, true
}

// sampleRows reads the first rows that are not empty, from an offset on.
func sampleRows(src source, start int, read rowReader) []tableLine {
	data := src.data[:src.start+len(src.head())]
	var rows []tableLine
	for start < len(data) && len(rows) < sampledRows {
		cells, end, next := read(data, start, nil)
		if filledCells(cells) > 0 && (end < len(data) || end == len(src.data)) {
			rows = append(rows, tableLine{start, end, cells})
		}
		start = next
	}
	return rows
}

// sniffDelimited prefers a table with a header, and then the rarer delimiter:
// cells between tabs hold commas more often than the reverse.
func sniffDelimited(src source) *table {
	var best *table
	for _, try := range []struct {
		delimiter
		format string
	}{{'\t', "TSV"}, {';', "CSV (semicolons)"}, {'|', "CSV (pipes)"}, {',', "CSV"}} {
		if bytes.IndexByte(src.head(), byte(try.delimiter)) < 0 {
			continue
		}
		t := &table{source: src, format: try.format, read: try.read}
		if t.fitDelimited(try.delimiter) && (best == nil || t.header != nil && (best.header == nil || len(t.names) > len(best.names))) {
			best = t
		}
	}
	return best
}

// fitDelimited finds the top of the table, and reports whether there is one.
func (t *table) fitDelimited(d delimiter) bool {
	rows := sampleRows(t.source, t.start, t.read)
	width := commonestWidth(rows)
	top := slices.IndexFunc(rows, func(r tableLine) bool {
		n := len(r.cells)
		return (n >= width || n == width-1 && n > 2) && filledCells(r.cells) > max(n/2, 1) && !bytes.HasPrefix(r.cells[0], []byte("# "))
	})
	if width < 2 || top < 0 || top > maxTitleLines || len(rows)-top < max(3, 2*top) {
		return false
	}
	first, body := rows[top], rows[top+1:]
	if d == '|' && len(first.cells[0]) == 0 && isTableRule(t.data[body[0].start:body[0].end]) {
		return false // It is a table in a Markdown page.
	}
	even, ragged, foreign := 0, 0, 0
	for _, r := range body {
		switch {
		case d.isForeign(t.data[r.start:r.end], r.cells):
			foreign++
		case len(r.cells) == width:
			even++
		case len(r.cells) > 1:
			ragged++
		}
	}
	t.top = first.start
	if foreign*2 > len(body) || d.isForeign(t.data[first.start:first.end], first.cells) && d != '\t' {
		return false
	}
	if isHeaderRow(first.cells, body) {
		t.setHeader(first.cells, first.end)
		isSpaced := bytes.Contains(t.header, []byte(", "))
		if isSpaced && d == ',' && t.header[0] != '"' && endsAny(t.header, ".", "!", "?") {
			return false // It is a sentence.
		}
		isLoose := width == 2 || isSpaced
		return (even+1)*10 >= len(body)*9 && even > 1 || !isLoose && even*2 > len(body) && (even+ragged+foreign+2)*10 >= len(body)*9
	}
	for i := range width {
		t.names = append(t.names, columnName(nil, i))
	}
	return top == 0 && width > 2 && even > 3 && even*20 >= len(body)*19 && hasNumberColumn(body) && !hasLevelColumn(body)
}

// isForeign reports whether a line has the delimiter for another reason: as
// indentation, in source code, or in the time of a log entry.
func (d delimiter) isForeign(line []byte, cells [][]byte) bool {
	first, last := cells[0], line[len(line)-1]
	switch {
	case line[0] == '"' && bytes.Contains(first, []byte(`":`)), line[0] == '{', line[0] == '(', line[0] == '<':
		return true
	case line[0] == '\t', line[0] == ' ' && last == byte(d), line[0] == '|' && last != '|':
		return true
	case line[0] != '"' && bytes.Count(first, []byte("(")) > bytes.Count(first, []byte(")")):
		return true
	}
	return d == ',' && len(cells) > 1 && hasTime(first) && leadingDigits(cells[1]) == 3 && bytes.IndexByte(cells[1], ' ') > 0
}

func commonestWidth(rows []tableLine) int {
	counts, best := map[int]int{}, 0
	for _, r := range rows {
		n := len(r.cells)
		if counts[n]++; counts[n] > counts[best] {
			best = n
		}
	}
	return best
}

// isHeaderRow reports whether cells read as the names of the columns of body.
func isHeaderRow(cells [][]byte, body []tableLine) bool {
	wordy := 0
	for i, cell := range cells {
		repeats, alike := 0, 0
		for _, r := range body {
			if i < len(r.cells) && bytes.Equal(r.cells[i], cell) {
				repeats++
			}
			if i < len(r.cells) && len(r.cells[i]) == len(cell) && leadingDigits(r.cells[i]) == leadingDigits(cell) {
				alike++
			}
		}
		switch {
		case len(cell) == 0:
		case repeats*4 > len(body) && repeats > 1, hasTime(cell), bytes.ContainsAny(cell, "={}"):
			return false
		case isDigit(cell[0]) || notationsOf(cell) != 0:
			// A year or a date may name a column, but not one of its like.
			if i == 0 || alike*2 > len(body) || notationsOf(cell) != 0 && !isYearCell(cell) {
				return false
			}
		case bytes.Count(cell, []byte(" ")) > 4 || len(cell) > 60:
			wordy++
		}
	}
	return wordy == 0 || len(cells) > 3 && wordy < len(cells)-1
}

func isYearCell(cell []byte) bool {
	return len(cell) == 4 && onlyDigits(cell) && "1800" < string(cell) && string(cell) < "2200"
}

func hasNumberColumn(rows []tableLine) bool {
	return hasColumnOf(rows, func(cell []byte) bool { return notationsOf(cell) != 0 || onlyDigits(cell) })
}

// hasLevelColumn tells a log whose parts are delimited from a table.
func hasLevelColumn(rows []tableLine) bool {
	return hasColumnOf(rows, func(cell []byte) bool {
		switch string(bytes.ToUpper(cell)) {
		case "TRACE", "DEBUG", "INFO", "WARN", "WARNING", "ERROR":
			return true
		}
		return false
	})
}

// hasColumnOf reports whether most cells of some column pass a test.
func hasColumnOf(rows []tableLine, test func(cell []byte) bool) bool {
	passed := map[int]int{}
	for _, r := range rows {
		for i, cell := range r.cells {
			if !test(cell) {
				continue
			}
			if passed[i]++; passed[i]*5 >= len(rows)*4 {
				return true
			}
		}
	}
	return false
}
