package records

import (
	"bytes"
	"unicode"
	"unicode/utf8"
)

// columnStops are where, in runes, the left-aligned columns after the first start.
type columnStops []int

// read returns a line that does not keep to the columns as one cell.
func (stops columnStops) read(data []byte, start int, cells [][]byte) (row [][]byte, end, next int) {
	line, next := lineAt(data, start)
	if end = start + len(line); isTableRule(line) {
		return cells, end, next
	}
	from, i, column := 0, 0, 0
	for _, stop := range stops {
		for ; i < len(line) && (column < stop || !utf8.RuneStart(line[i])); i++ {
			if utf8.RuneStart(line[i]) {
				column++
			}
		}
		if i < len(line) && line[i-1] != ' ' {
			return append(cells[:0], line), end, next
		}
		if cells, from = append(cells, bytes.TrimSpace(line[from:i])), i; i == len(line) {
			return cells, end, next
		}
	}
	return append(cells, bytes.TrimSpace(line[from:])), end, next
}

// wordColumns is a number of columns of one word each, but for the last, which
// takes the rest of the line. So ps prints, whose wide values push others aside.
type wordColumns int

func (n wordColumns) read(data []byte, start int, cells [][]byte) (row [][]byte, end, next int) {
	line, next := lineAt(data, start)
	if end = start + len(line); isTableRule(line) {
		return cells, end, next
	}
	rest := bytes.TrimSpace(line)
	for len(cells) < int(n)-1 {
		word, after, ok := bytes.Cut(rest, []byte(" "))
		if !ok {
			return append(cells[:0], bytes.TrimSpace(line)), end, next
		}
		cells, rest = append(cells, word), bytes.TrimLeft(after, " ")
	}
	return append(cells, rest), end, next
}

// sniffAligned recognises columns padded with spaces, under names that are
// capitalised or underlined.
func sniffAligned(src source) *table {
	const maxAbove = 8 // lines, as top prints
	data := src.data[:src.start+len(src.head())]
	for start, n := src.start, 0; start < len(data) && n < maxAbove; n++ {
		line, next := lineAt(data, start)
		below, _ := lineAt(data, next)
		isUnderlined := isTableRule(below) && bytes.Contains(bytes.TrimSpace(below), []byte(" "))
		if isUnderlined || isCapitalHeader(line) {
			stops := stopsOf(line, "  ")
			if isUnderlined {
				stops = stopsOf(below, " ")
			}
			if t := alignedTable(src, start, stops.read, isUnderlined); t != nil && !hasJoinedNames(t) {
				return t
			}
			return alignedTable(src, start, wordColumns(countNames(line)).read, isUnderlined)
		}
		start = next
	}
	return nil
}

func isCapitalHeader(line []byte) bool {
	words, capitals := bytes.Fields(line), 0
	for _, word := range words {
		first, _ := utf8.DecodeRune(bytes.TrimLeft(word, "%#(1"))
		if unicode.IsUpper(first) {
			capitals++
		}
	}
	return capitals > 2 && capitals >= len(words)-1 && bytes.Contains(bytes.TrimSpace(line), []byte("  ")) && !bytes.ContainsAny(line, ":=,\t")
}

// stopsOf returns the starts of the words that follow a gap.
func stopsOf(line []byte, gap string) columnStops {
	var stops columnStops
	column, indent := 0, len(line)-len(bytes.TrimLeft(line, " "))
	for i, c := range line {
		if i > indent && c != ' ' && bytes.HasSuffix(line[:i], []byte(gap)) {
			stops = append(stops, column)
		}
		if utf8.RuneStart(c) {
			column++
		}
	}
	return stops
}

// hasJoinedNames reports whether columns one space apart were taken for one, as
// "PID TTY" would be: the cells then hold padding, or as many words as the name.
func hasJoinedNames(t *table) bool {
	rows := sampleRows(t.source, t.top, t.read)
	for i, name := range rows[0].cells {
		words, alike, padded := countNames(name), 0, 0
		for _, r := range rows {
			if i < len(r.cells) && len(bytes.Fields(r.cells[i])) >= words {
				alike++
			}
			if i < len(r.cells) && bytes.Contains(r.cells[i], []byte("  ")) {
				padded++
			}
		}
		if words > 1 && (padded*2 >= len(rows) || alike == len(rows) && hasNumberColumn(sampleRows(t.source, t.top, wordColumns(len(t.names)).read)[1:])) {
			return true
		}
	}
	return false
}

// countNames counts the words of a header, of which df's last two are one name.
func countNames(header []byte) int {
	return len(bytes.Fields(header)) - bytes.Count(header, []byte("Mounted on"))
}

func alignedTable(src source, top int, read rowReader, isUnderlined bool) *table {
	rows := sampleRows(src, top, read)
	if len(rows) < 4 || len(rows[0].cells) < 2 || len(rows[0].cells) < 3 && !isUnderlined {
		return nil
	}
	header, body, fitting := rows[0], rows[1:], 0
	for _, r := range body {
		if filledCells(r.cells) > max(len(header.cells)/2, 1) {
			fitting++
		}
	}
	// Any sentence has words, so words alone prove nothing.
	line := src.data[header.start:header.end]
	isPlain := isUnderlined || bytes.Equal(line, bytes.ToUpper(line)) && bytes.Contains(src.data[body[0].start:body[0].end], []byte("  "))
	if (fitting+1)*20 < len(body)*19 || !isHeaderRow(header.cells[:1], body) || !isPlain && !hasNumberColumn(body) && !hasColumnOf(body, startsWithDigit) {
		return nil
	}
	t := &table{source: src, format: "table", read: read, top: top}
	t.setHeader(header.cells, header.end)
	return t
}

func startsWithDigit(text []byte) bool { return len(text) > 0 && isDigit(text[0]) }
