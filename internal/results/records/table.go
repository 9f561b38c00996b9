package records

import (
	"bytes"
	"strconv"
)

const maxTableColumns = 4096 // the rest of a wider row stays in its last cell

// A rowReader appends the cells of the row at data[start], and returns where
// the row ends and where the next begins. A ruled line has no cells.
type rowReader func(data []byte, start int, cells [][]byte) (row [][]byte, end, next int)

// A table is rows of cells, with any text above, between and below them.
type table struct {
	source
	format string
	read   rowReader
	names  []string
	header []byte // the line of names, if any, which pagers repeat
	top    int    // where the header starts, or else the first row
}

// splitTable claims delimited, ruled and space-aligned tables.
func splitTable(src source) (Document, bool) {
	for _, sniff := range []func(source) *table{sniffRuled, sniffDelimited, sniffAligned, sniffSizes} {
		if t := sniff(src); t != nil {
			return Document{Format: t.format, Records: t.records, JSON: t.json}, true
		}
	}
	return Document{}, false
}

// A tableLine is a row or, if it has no cells, a note such as a footer.
type tableLine struct {
	start, end int
	cells      [][]byte
}

func (t *table) lines(yield func(tableLine) bool) {
	var cells [][]byte
	afterGap := false
	for start, end, next := t.top, 0, 0; start < len(t.data); start = next {
		cells, end, next = t.read(t.data, start, cells[:0])
		filled := filledCells(cells)
		if filled == 0 || bytes.Equal(t.data[start:end], t.header) {
			afterGap = len(cells) > 0
			continue
		}
		cells = withoutEmptyEnd(cells, len(t.names))
		line := tableLine{start, end, cells}
		if len(cells) == 1 || t.nearEnd(start) && (filled == 1 && afterGap || t.isTotal(cells, next)) {
			line.cells = nil
		} else {
			afterGap = false
		}
		if !yield(line) {
			return
		}
	}
}

// withoutEmptyEnd drops the cells that a delimiter at the end of a row makes,
// but leaves at least width cells, and two.
func withoutEmptyEnd(cells [][]byte, width int) [][]byte {
	for len(cells) > max(width, 2) && len(cells[len(cells)-1]) == 0 {
		cells = cells[:len(cells)-1]
	}
	return cells
}

func (t *table) nearEnd(offset int) bool { return len(t.data)-offset <= maxLeadBytes }

// isTotal recognises a last row of sums, which a query must not add in again.
func (t *table) isTotal(cells [][]byte, next int) bool {
	label := cells[0]
	if len(cells) == 2 && startsWithDigit(label) { // As wc and du print it.
		label = cells[1]
	}
	switch string(bytes.ToLower(bytes.TrimRight(label, ": "))) {
	case "total", "totals", "grand total":
		following, _, _ := t.read(t.data, next, nil)
		return filledCells(following) < 2 && bytes.Count(t.head(), label) < 3
	}
	return false
}

func (t *table) records(yield func(*Record) bool) {
	lines := lineCounter{data: t.data}
	if !t.titles(&lines, yield) {
		return
	}
	r := Record{Set: ".[]", Path: ".[]", Unit: "rows"}
	for line := range t.lines {
		if line.cells == nil {
			if !eachEntry(&lines, line.start, line.end, leadIf(t.nearEnd(line.start)), yield) {
				return
			}
			continue
		}
		r.Fields = r.Fields[:0]
		for i, cell := range line.cells {
			f := r.nextField()
			f.Name, f.Value = columnName(t.names, i), cell
		}
		r.Start, r.End, r.Line, r.Row = line.start, line.end, lines.at(line.start), r.Row+1
		if !yield(&r) {
			return
		}
	}
}

// titles yields what stands above the header, but for rules and empty rows.
func (t *table) titles(lines *lineCounter, yield func(*Record) bool) bool {
	for start := t.start; start < t.top; {
		line, next := lineAt(t.data[:t.top], start)
		line = bytes.TrimRight(line, ",;\t ")
		if !isTableRule(line) && !eachEntry(lines, start, start+len(line), Lead, yield) {
			return false
		}
		start = next
	}
	return true
}

func leadIf(isLead bool) Role {
	if isLead {
		return Lead
	}
	return Item
}

// setHeader names the columns after the row at t.top.
func (t *table) setHeader(cells [][]byte, end int) {
	t.header, t.names = t.data[t.top:end], distinctNames(withoutEmptyEnd(cells, 0))
}

func distinctNames(cells [][]byte) []string {
	names := make([]string, len(cells))
	uses := map[string]int{}
	for i, cell := range cells {
		base := string(bytes.TrimSpace(cell))
		if base == "" {
			base = columnName(nil, i)
		}
		name := base
		for uses[name] > 0 {
			uses[base]++
			name = base + "_" + strconv.Itoa(uses[base])
		}
		uses[name]++
		names[i] = name
	}
	return names
}

func columnName(names []string, i int) string {
	if i < len(names) {
		return names[i]
	}
	return "column" + strconv.Itoa(i+1)
}

func filledCells(cells [][]byte) int {
	n := 0
	for _, cell := range cells {
		if len(cell) > 0 {
			n++
		}
	}
	return n
}
