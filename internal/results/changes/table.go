package changes

import (
	"bytes"
	"cmp"
	"slices"
	"strings"

	"contextweaver/internal/results/records"
)

// The two sides of a comparison.
const (
	oldSide = iota
	newSide
	sides
)

// A table holds one set of records, as each side has it.
type table struct {
	name    string // empty for the first set of rows, which needs no introduction
	columns []string
	indexOf map[string]int // into columns
	rows    [sides][]row
	isList  bool // the rows are elements of a list, not parts that have a fixed place
}

// A row is a record with fields.
type row struct {
	parent string // the name of the record that it stands under
	cells  []cell // in the order of the table's columns
}

// A cell is a field. The zero cell stands for one that a row lacks.
type cell struct {
	value  []byte
	column int32
	kind   records.Kind
	exists bool
}

func (c cell) equal(other cell) bool {
	return c.exists == other.exists && c.kind == other.kind && bytes.Equal(c.value, other.value)
}

// at returns the row's cell in a column.
func (r row) at(column int32) cell {
	i, found := slices.BinarySearchFunc(r.cells, column, func(c cell, column int32) int {
		return cmp.Compare(c.column, column)
	})
	if !found {
		return cell{}
	}
	return r.cells[i]
}

// tables are the sets of records of both sides.
type tables struct {
	inOrder []*table
	bySet   map[string]*table
	hasList bool
}

// read adds a document's rows to one side, and returns the lines of its other records.
func (ts *tables) read(doc records.Document, side int) (lines []line) {
	for record := range doc.Records {
		if len(record.Fields) > 0 {
			ts.of(record).add(record, side)
			continue
		}
		for _, l := range linesOf(record.Text) {
			l.number = 0 // Text within data has no lines that a view could find.
			l.parent = string(record.Context)
			lines = append(lines, l)
		}
	}
	return lines
}

// of returns the table that a record belongs in.
func (ts *tables) of(record *records.Record) *table {
	if t := ts.bySet[record.Set]; t != nil {
		return t
	}
	t := &table{indexOf: map[string]int{}}
	if ts.hasList || record.Row == 0 {
		t.name = strings.Trim(record.Set, ".[]")
	}
	if ts.bySet == nil {
		ts.bySet = map[string]*table{}
	}
	ts.bySet[record.Set] = t
	ts.inOrder = append(ts.inOrder, t)
	ts.hasList = ts.hasList || record.Row > 0
	return t
}

func (t *table) add(record *records.Record, side int) {
	cells := make([]cell, len(record.Fields))
	for i, f := range record.Fields {
		cells[i] = cell{value: f.Value, column: t.column(f.Name, i), kind: f.Kind, exists: true}
	}
	slices.SortStableFunc(cells, func(a, b cell) int { return cmp.Compare(a.column, b.column) })
	t.rows[side] = append(t.rows[side], row{parent: string(record.Context), cells: cells})
	t.isList = t.isList || record.Row > 0
}

// column returns the index of a column, which is most often its position in the row.
func (t *table) column(name string, position int) int32 {
	if position < len(t.columns) && t.columns[position] == name {
		return int32(position)
	}
	index, isKnown := t.indexOf[name]
	if !isKnown {
		index = len(t.columns)
		t.indexOf[name] = index
		t.columns = append(t.columns, name)
	}
	return int32(index)
}

// An edit is a cell that differs between two rows.
type edit struct {
	column   int32
	from, to cell
}

// appendEdits appends the edits that lead from one row to the other.
func appendEdits(edits []edit, from, to row) []edit {
	olds, news := from.cells, to.cells
	for len(olds) > 0 || len(news) > 0 {
		isInOld := len(news) == 0 || (len(olds) > 0 && olds[0].column <= news[0].column)
		isInNew := len(olds) == 0 || (len(news) > 0 && news[0].column <= olds[0].column)
		var e edit
		if isInOld {
			e.column, e.from, olds = olds[0].column, olds[0], olds[1:]
		}
		if isInNew {
			e.column, e.to, news = news[0].column, news[0], news[1:]
		}
		if !e.from.equal(e.to) {
			edits = append(edits, e)
		}
	}
	return edits
}
