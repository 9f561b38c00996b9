package records

import (
	"bytes"
	"fmt"
	"slices"
	"strconv"
)

const maxListedOptions = 6

// spelling returns a node's line without what only serves the tree's syntax or the mouse.
func (w *pageWalker) spelling(n *ariaNode) []byte {
	line := bytes.TrimSuffix(bytes.TrimPrefix(w.data[n.start:n.end], []byte("- ")), []byte(":"))
	if before, after, found := bytes.Cut(line, []byte(" [cursor=pointer]")); found {
		return w.join(before, after)
	}
	return line
}

// render returns the nodes from i to end that say something, one to a line, each
// indented under those that hold it. Of many options it keeps the selected ones.
func (w *pageWalker) render(i, end int) []byte {
	text := w.buffer[:0]
	var open []int // where the nodes end that are shown and hold this one
	foldEnd := 0
	for j := i; j < end; j++ {
		n := &w.nodes[j]
		line := w.spelling(n)
		isFolded := j < foldEnd && !holdsAny(line, "[selected]", " selected")
		isCaption := n.names(&w.nodes[min(j+1, end-1)]) || n.names(&w.nodes[max(j-1, i)])
		isTelling := len(n.label) > 0 || n.is(ariaControl) || startsAny(n.role, "/") || (n.is(ariaNotice) && n.after > j+1)
		if isFolded || isCaption || !isTelling {
			continue
		}
		open = slices.DeleteFunc(open, func(after int) bool { return after <= j })
		text = append(text, bytes.Repeat([]byte("  "), len(open))...)
		text = append(text, line...)
		if n.isOneControl() && w.count(j, ariaOption) > maxListedOptions {
			text, foldEnd = fmt.Appendf(text, " (%d options)", w.count(j, ariaOption)), n.after
		}
		text, open = append(text, '\n'), append(open, n.after)
	}
	w.buffer = text
	return w.join(bytes.TrimSpace(text))
}

// row yields a row of a table: the text of each cell, and each control as a
// field of its own. It refuses a row that lays out a page rather than data.
func (w *pageWalker) row(i int) bool {
	row, table := &w.nodes[i], w.scope()
	cells := w.count(i, ariaCell)
	if cells < 2 || table.set == "" || row.holds&(ariaLayout|ariaNotice) != 0 {
		return false
	}
	columns := table.columns
	if cells != len(columns) {
		columns = nil // Some cell spans columns, and which one is not told.
	}
	w.fields = w.fields[:0]
	var texts [][]byte
	headers := 0
	for j := i + 1; j < row.after; j = w.nodes[j].after {
		if !w.nodes[j].is(ariaCell) {
			columns = nil
		}
		if string(w.nodes[j].role) == "columnheader" {
			headers++
		}
		texts = append(texts, w.cell(j, columnName(columns, len(texts))))
	}
	if headers*2 > cells {
		table.columns = distinctNames(texts)
		if row.holds&ariaControl != 0 {
			w.unit(Passage, nil, i, row.after)
		}
		return true
	}
	if row.is(ariaControl) {
		w.fields = append(w.fields, Field{Name: "row", Value: w.spelling(row), Kind: Literal})
	}
	table.rows++
	r := Record{Set: table.set, Unit: "rows", Row: table.rows, Start: row.start, End: w.nodes[row.after-1].end, Fields: w.fields}
	if row.holds&ariaInvalid != 0 {
		r.Role = Alert
	}
	w.emit(r)
	return true
}

// cell adds the fields of a cell, its controls as column#1, column#2 and so on, and returns its text.
func (w *pageWalker) cell(i int, column string) []byte {
	cell, at := &w.nodes[i], len(w.fields)
	w.fields = append(w.fields, Field{Name: column})
	var words [][]byte
	for j := i; j < cell.after; j++ {
		n := &w.nodes[j]
		if n.is(ariaControl) {
			control := w.spelling(n)
			if n.after > j+1 && n.holds&ariaControl == 0 && string(w.nodes[n.after-1].role) != "/url" {
				control = w.render(j, n.after)
			}
			w.fields = append(w.fields, Field{Name: column + "#" + strconv.Itoa(len(w.fields)-at), Value: control, Kind: Literal})
		}
		// The name of a cell repeats all that it holds, the captions of buttons too.
		isRepeat := j == i && cell.holds&ariaControl != 0
		switch {
		case n.isOneControl() && string(cell.role) != "columnheader":
			j = n.after - 1
		case len(n.label) > 0 && !isRepeat && (len(words) == 0 || !bytes.Contains(words[len(words)-1], n.label)):
			words = append(words, n.label)
		}
	}
	text := bytes.Join(words, []byte(" "))
	w.fields[at].Value = text
	if len(text) == 0 && len(w.fields) > at+1 {
		w.fields = slices.Delete(w.fields, at, at+1)
	}
	return text
}
