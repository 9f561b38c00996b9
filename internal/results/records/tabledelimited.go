package records

import (
	"bytes"
	"slices"
)

// A delimiter parts the cells of a row, which may be quoted as in RFC 4180.
type delimiter byte

func (d delimiter) read(data []byte, start int, cells [][]byte) (row [][]byte, end, next int) {
	line, next := lineAt(data, start)
	end = start + len(line)
	if len(line) < maxTableColumns && bytes.IndexByte(line, '"') < 0 {
		return d.cut(line, cells), end, next
	}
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
		cells, i = append(cells, cell), stop
		if i >= end {
			return cells, end, next
		}
	}
}

// cut appends the cells of a line that has no quotes.
func (d delimiter) cut(line []byte, cells [][]byte) [][]byte {
	from := 0
	for i, c := range line {
		if c == byte(d) {
			cells, from = append(cells, trimSpace(line[from:i])), i+1
		}
	}
	return append(cells, trimSpace(line[from:]))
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
		end += n + 1
		if end == len(data) || data[end] != '"' {
			break
		}
		hasEscapes = true
	}
	if end < len(data) && data[end] != byte(d) && data[end] != '\n' && data[end] != '\r' {
		return nil, 0, false
	}
	cell = data[i+1 : end-1]
	if hasEscapes {
		cell = bytes.ReplaceAll(cell, []byte(`""`), []byte(`"`))
	}
	return cell, end, true
}

// sniffDelimited prefers more columns, and then the rarer delimiter: cells
// between tabs hold commas more often than the reverse.
func sniffDelimited(data []byte, top int) (best *table) {
	line, _ := lineAt(data, top)
	for _, try := range []struct {
		delimiter
		format string
	}{{'\t', "TSV"}, {';', "CSV (semicolons)"}, {'|', "CSV (pipes)"}, {',', "CSV"}} {
		if bytes.IndexByte(line, byte(try.delimiter)) < 0 {
			continue
		}
		t := newTable(try.format, try.read, data, top)
		t.delimiter = try.delimiter
		if !try.fit(t, data) {
			continue
		}
		if best == nil || (t.header != nil && (best.header == nil || len(t.names) > len(best.names))) {
			best = t
		}
	}
	return best
}

// fit reports whether rows follow the first line, and takes the names away if that line is a row too.
func (d delimiter) fit(t *table, data []byte) bool {
	rows, width := t.sample(data), len(t.names)
	if len(rows) < 3 || rows[0].start != t.top || !d.opensTable(data, rows[0]) {
		return false
	}
	body := rows[1:]
	even, short, foreign, spaced := 0, 0, 0, 0
	for _, r := range body {
		if len(r.cells) == 2 && bytes.Contains(data[r.start:r.end], []byte{byte(d), ' '}) && data[r.end-1] != '"' {
			spaced++
		}
		switch n := len(r.cells); {
		case d.isForeign(data[r.start:r.end], r.cells):
			foreign++
		case n == width:
			even++
		case n < width && n*2 > width:
			short++
		}
	}
	// One comma and a space in each line is how clauses, operands and options are written.
	isPunctuation := width == 2 && spaced*2 > len(body) && !hasColumnOf(body, isNumber)
	if foreign*2 > len(body) || isPunctuation {
		return false
	}
	if !isHeaderRow(rows[0].cells, body) {
		t.header, t.names = nil, distinctNames(make([][]byte, len(rows[0].cells)))
		isRegular := width > 2 && even > 3 && even*20 >= len(body)*19
		return isRegular && t.top <= len("\ufeff") && hasColumnOf(body, isNumber) && !hasColumnOf(body, isLevel)
	}
	isSpaced := holdsAny(t.header, ", ")
	switch {
	case isSpaced && d == ',' && endsAny(t.header, ".", "!", "?"):
		return false // It is a sentence.
	case isSpaced:
		return even > 1 && (even+1)*10 >= len(body)*9
	}
	// A run of even rows is enough, since another table may follow them.
	const convincingRun = 5
	isOdd := func(r tableRow) bool { return len(r.cells) != width }
	return even > 1 && ((even+short)*2 > len(body) || slices.IndexFunc(body, isOdd) >= convincingRun)
}

// opensTable tells a first row from a title, a comment, and a row with others above it.
func (d delimiter) opensTable(data []byte, first tableRow) bool {
	line, width := data[first.start:first.end], len(first.cells)
	isFull := func(cells [][]byte) bool { return len(cells) >= width && filledCells(cells) > max(len(cells)/2, 1) }
	all, _, _ := d.read(data, first.start, nil)
	if !isFull(all) || startsAny(line, "# ") || (d != '\t' && d.isForeign(line, first.cells)) {
		return false
	}
	lineAbove := bytes.LastIndexByte(data[:max(first.start-1, 0)], '\n') + 1
	above, _, _ := d.read(data[:first.start], lineAbove, nil)
	below, _ := lineAt(data, first.next)
	isMarkdown := d == '|' && isTableRule(below)
	return !isMarkdown && (!isFull(above) || startsAny(above[0], "#"))
}

// isForeign reports whether a line has the delimiter for another reason: as
// indentation, between brackets, or in the time of a log entry.
func (d delimiter) isForeign(line []byte, cells [][]byte) bool {
	first, last := cells[0], line[len(line)-1]
	switch {
	case line[0] == '"' && bytes.Contains(first, []byte(`":`)), line[0] == '{', line[0] == '(', line[0] == '<':
		return true
	case line[0] == '\t', line[0] == ' ' && last == byte(d), line[0] == '|' && last != '|':
		return true
	case line[0] != '"' && bytes.LastIndexAny(first, "([") > bytes.LastIndexAny(first, ")]"):
		return true
	}
	return d == ',' && len(cells) > 1 && hasTime(first) && leadingDigits(cells[1]) == 3 && bytes.IndexByte(cells[1], ' ') > 0
}

// isHeaderRow reports whether cells read as the names of the columns of body.
func isHeaderRow(cells [][]byte, body []tableRow) bool {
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
		case isDigit(cell[0]) || isNumber(cell):
			// A year or a date may name a column, but not one of its like.
			isYear := len(cell) == 4 && "1800" < string(cell) && string(cell) < "2200"
			if i == 0 || alike*2 > len(body) || (isNumber(cell) && !isYear) {
				return false
			}
		case bytes.Count(cell, []byte(" ")) > 4 || len(cell) > 60:
			wordy++
		}
	}
	return wordy == 0 || (len(cells) > 3 && wordy < len(cells)-1)
}

// isLevel tells a log whose parts are delimited from a table.
func isLevel(cell []byte) bool {
	return slices.Contains([]string{"TRACE", "DEBUG", "INFO", "WARN", "WARNING", "ERROR"}, string(bytes.ToUpper(cell)))
}

// hasColumnOf reports whether most cells of some column pass a test.
func hasColumnOf(rows []tableRow, test func(cell []byte) bool) bool {
	passed := map[int]int{}
	for _, r := range rows {
		for i, cell := range r.cells {
			if test(cell) {
				passed[i]++
			}
			if passed[i]*5 >= len(rows)*4 {
				return true
			}
		}
	}
	return false
}
