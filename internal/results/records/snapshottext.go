package records

import (
	"bytes"
	"strconv"
)

// An ariaTable is the table that a snapshotWalker is in, or was in last.
type ariaTable struct {
	tables      int
	tableIndent int // -1 once the walk has left the table
	set         string
	names       []string
	refNames    []string
	rows        int

	cells  []ariaCell
	fields []Field
	rowEnd int
}

type ariaCell struct {
	text    []byte
	control []byte // the ref of the first thing in it to click or fill
	isNamed bool   // its name already spells out all that it holds
}

func (t *ariaTable) openTable(n ariaNode) {
	t.tables++
	t.tableIndent, t.names, t.refNames, t.rows = n.indent, nil, nil, 0
	t.set = "table " + strconv.Itoa(t.tables)
}

// readRow sets fields to the cells of a row, or to none if it is the header.
// It refuses a row that lays out a page rather than data.
func (w *snapshotWalker) readRow(row ariaNode) (next int, ok bool) {
	w.cells, w.fields = w.cells[:0], w.fields[:0]
	last, headers := row, 0
	for count := 0; last.next < len(w.data); count++ {
		n := ariaNodeAt(w.data, last.next)
		if n.role == nil || n.indent <= row.indent {
			break
		}
		if count == maxRowLines || n.is("row table") {
			return 0, false
		}
		if n.is("columnheader") {
			headers++
		}
		if n.is(ariaCells) || len(w.cells) == 0 {
			w.cells = append(w.cells, ariaCell{})
		}
		w.cells[len(w.cells)-1].add(n)
		last = n
	}
	if len(w.cells) < 2 {
		return 0, false
	}
	if w.rowEnd = last.end; headers*2 > len(w.cells) {
		w.nameColumns()
	} else {
		w.fillFields(row)
	}
	return last.next, true
}

func (c *ariaCell) add(n ariaNode) {
	if c.control == nil && n.is(ariaControls) {
		c.control = n.ref
	}
	switch label := n.label(); {
	case len(label) == 0 || n.role[0] == '/' || c.isNamed:
	case len(c.text) == 0:
		c.text, c.isNamed = label, n.is(ariaCells)
	default:
		c.text = bytes.Join([][]byte{c.text, label}, []byte(" "))
	}
}

func (t *ariaTable) nameColumns() {
	labels := make([][]byte, len(t.cells))
	for i, c := range t.cells {
		labels[i] = c.text
	}
	t.names, t.refNames = distinctNames(labels), nil
}

func (t *ariaTable) fillFields(row ariaNode) {
	t.rows++
	for i, c := range t.cells {
		if i == len(t.refNames) {
			t.refNames = append(t.refNames, columnName(t.names, i)+".ref")
		}
		t.fields = append(t.fields, Field{Name: columnName(t.names, i), Value: c.text})
		if c.control != nil {
			t.fields = append(t.fields, Field{Name: t.refNames[i], Value: c.control})
		}
	}
	if row.ref != nil {
		t.fields = append(t.fields, Field{Name: "row.ref", Value: row.ref})
	}
}
