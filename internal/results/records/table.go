package records

import (
	"bytes"
	"fmt"
	"iter"
	"slices"
	"strconv"
	"sync"
)

const (
	maxTableColumns = 4096 // the rest of a wider row stays in its last cell
	maxTitleLines   = 30   // above the first header
	sampledRows     = 100
)

// A rowReader appends the cells of the row at data[start], and returns where
// the row ends and where the next begins. A ruled line has no cells, and a line
// that does not keep to the columns has one.
type rowReader func(data []byte, start int, cells [][]byte) (row [][]byte, end, next int)

// A tableRow is what a rowReader found.
type tableRow struct {
	start, end, next int
	cells            [][]byte
}

// A table is one header and what is known of the rows under it.
type table struct {
	format string
	read   rowReader
	names  []string
	header []byte // the line of names, if any, which pagers repeat
	top    int    // where the header starts, or else the first row

	delimiter delimiter // or 0 if cells are parted in another way
	isSpaced  bool      // only spaces part its cells, so that any line may seem to fit
	isBoxed   bool      // rules stand between or below its rows too
	columns   []tableColumn
	rows      int
}

func (t *table) isDelimited() bool { return t.delimiter != 0 }

// A tableSniffer returns the table whose first line starts at data[top], if there is one.
type tableSniffer func(data []byte, top int) *table

// splitTable claims text that is mostly tables: delimited, ruled, aligned or
// printed a field to a line.
func splitTable(src source) (Document, bool) {
	head := src.data[:src.start+len(src.head())]
	switch {
	case holdsAny(head, "\r") && !holdsAny(src.data, "\n"):
		return splitTableOfCRLines(src)
	case holdsAny(head, "\n|+-", "\n│┌", "\n│╭"):
		// In boxes within boxes nothing tells a header from a row, so they are read as lines.
		if first, _ := lineAt(head, src.start); isTableRule(first) {
			return splitOutput(src), true
		}
		return Document{}, false
	}
	for _, sniff := range []tableSniffer{sniffVertical, sniffRuled, sniffDelimited, sniffAligned, sniffSizes} {
		first := firstTable(head, src.start, sniff)
		if first == nil || !scanTables(head, src.start, *first).isMostlyRows() {
			continue
		}
		whole := sync.OnceValue(func() *tableScan { return scanTables(src.data, src.start, *first) })
		return Document{
			Format:  first.format,
			Records: func(yield func(*Record) bool) { whole().records(yield) },
			JSON:    func() []byte { return whole().json() },
		}, true
	}
	return Document{}, false
}

// splitTableOfCRLines reads what spreadsheets save as "CSV (Macintosh)".
func splitTableOfCRLines(src source) (Document, bool) {
	doc := splitDisplayed(src, func(lines source) Document {
		table, _ := splitTable(lines)
		return table
	})
	return doc, doc.Format != ""
}

func firstTable(data []byte, start int, sniff tableSniffer) *table {
	for n := 0; n <= maxTitleLines && start < len(data); n++ {
		if t := sniff(data, start); t != nil {
			return t
		}
		_, start = lineAt(data, start)
	}
	return nil
}

// newTable names the columns after the row at data[top].
func newTable(format string, read rowReader, data []byte, top int) *table {
	cells, end, _ := read(data, top, nil)
	return &table{format: format, read: read, names: distinctNames(withoutEmptyEnd(cells, 0)), header: data[top:end], top: top}
}

// rowAt reads a row into the room of cells. Rules and empty rows have none.
func (t *table) rowAt(data []byte, start int, cells [][]byte) tableRow {
	cells, end, next := t.read(data, start, cells[:0])
	if !slices.ContainsFunc(cells, func(cell []byte) bool { return len(cell) > 0 }) {
		cells = cells[:0]
	}
	return tableRow{start, end, next, withoutEmptyEnd(cells, len(t.names))}
}

// sample returns the first rows, up to a blank line that follows a run of them.
func (t *table) sample(data []byte) (rows []tableRow) {
	for start, run := t.top, 0; start < len(data) && len(rows) < sampledRows; {
		r := t.rowAt(data, start, nil)
		start = r.next
		switch {
		case len(r.cells) > 0:
			rows = append(rows, r)
			run++
		case r.start == r.end && run > 1 && len(rows) > 2:
			return rows
		default:
			run = 0
		}
	}
	return rows
}

// namesFor returns no names for a row with too many cells, since any may have been pushed aside.
func (t *table) namesFor(r tableRow) []string {
	if len(r.cells) > len(t.names) {
		return nil
	}
	return t.names
}

// rowsOf yields the rows of a block.
func (s *tableScan) rowsOf(b tableBlock) iter.Seq[tableRow] {
	return func(yield func(tableRow) bool) {
		for r := (tableRow{next: b.start}); r.next < b.end; {
			r = b.table.rowAt(s.data, r.next, r.cells)
			if len(r.cells) > 0 && !yield(r) {
				return
			}
		}
	}
}

func (s *tableScan) records(yield func(*Record) bool) {
	lines := lineCounter{data: s.data}
	var r Record
	var current *table
	for i, b := range s.blocks {
		if b.table == nil {
			isOuter := b.end <= s.tables[0].top || i == len(s.blocks)-1
			if !eachEntry(&lines, b.start, b.end, leadIf(isOuter && b.end-b.start <= maxLeadBytes), yield) {
				return
			}
			continue
		}
		if b.table != current {
			current = b.table
			r = Record{Set: ".[]", Path: ".[]", Unit: "rows"}
			if len(s.tables) > 1 {
				n := slices.Index(s.tables, current)
				r.Set, r.Path = fmt.Sprintf("table %d", n+1), fmt.Sprintf(".[%d][]", n)
			}
		}
		for row := range s.rowsOf(b) {
			r.Fields = current.fieldsOf(row, r.Fields)
			r.Start, r.End, r.Line = row.start, row.end, lines.at(row.start)
			r.Row++
			if !yield(&r) {
				return
			}
		}
	}
}

// fieldsOf names the cells of a row, in the room of fields.
func (t *table) fieldsOf(r tableRow, fields []Field) []Field {
	fields = slices.Grow(fields[:0], len(r.cells))[:len(r.cells)]
	names := t.namesFor(r)
	for i, cell := range r.cells {
		f := &fields[i]
		f.Name, f.Value, f.Kind = columnName(names, i), cell, String
		if names != nil && !t.columns[i].isText() {
			f.Kind = Untyped
		}
	}
	return fields
}

// withoutEmptyEnd drops the cells that a delimiter at the end of a row makes,
// but leaves at least width cells, and two.
func withoutEmptyEnd(cells [][]byte, width int) [][]byte {
	for len(cells) > max(width, 2) && len(cells[len(cells)-1]) == 0 {
		cells = cells[:len(cells)-1]
	}
	return cells
}

func leadIf(isLead bool) Role {
	if isLead {
		return Lead
	}
	return Item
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
