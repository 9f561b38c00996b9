package records

import (
	"cmp"
	"strings"
)

// parallelArrays returns how many of the first children are the columns of one
// table, as time series come: arrays of scalars, of one length, in one object.
// Lists of nothing but strings are as likely unrelated, and are not joined.
func parallelArrays(children []child) int {
	if len(children) < 2 {
		return 0
	}
	first, n, hasNumbers := children[0], 0, false
	length := scalarCount(first)
	for _, c := range children[:min(len(children), maxFields)] {
		if length == 0 || c.shape.parent != first.shape.parent || scalarCount(c) != length {
			break
		}
		hasNumbers = hasNumbers || c.firstKind() != '"'
		n++
	}
	if !hasNumbers {
		return 0
	}
	return n
}

// scalarCount returns the length of an array of scalars that may be a column, and 0 for other values.
func scalarCount(c child) (count int) {
	if c.kind() != '[' || opens(c.firstKind()) || c.text != nil || c.shape.owesRows() {
		return 0
	}
	for element := range c.elements() {
		if opens(element[0]) {
			return 0
		}
		count++
	}
	return count
}

// zip yields parallel arrays as rows, each in the place of its first cell.
func (w *jsonWalker) zip(columns []child, context []byte) bool {
	r := Record{Unit: "rows", Context: context, Fields: make([]Field, len(columns))}
	var steps []string
	for _, c := range columns {
		c.shape.wasInlined = true
		steps = append(steps, follow("", c.shape.step))
	}
	first := columns[0].shape
	r.Set = plainName(first.set) + " and the lists beside it"
	if first.loops == 0 && first.hasPath() {
		object := cmp.Or(strings.TrimSuffix(first.parent.path, " | "), ".")
		r.Path = object + " | [" + strings.Join(steps, ", ") + "] | transpose[]"
	}
	for {
		for i := range columns {
			c := &columns[i]
			start, ok := nextItem(c.data, c.start)
			if !ok {
				return true
			}
			r.Fields[i], c.start = scalarAt(c.at(start))
			r.Fields[i].Name = strings.Trim(c.shape.step, `.[]"`)
			if i == 0 {
				span := c.at(start).span(c.start)
				r.Start, r.End, r.Line = span.start, span.end, w.lines.at(span.start)
			}
		}
		r.Row++
		if !w.yield(&r) {
			return false
		}
	}
}
