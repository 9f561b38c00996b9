package records

import (
	"strings"

	"contextweaver/internal/base/rawjson"
)

// parallelArrays returns how many of the first children are the columns of one
// table: arrays of scalars, of one length, in one object. So time series come.
func parallelArrays(children []child) int {
	if len(children) < 2 {
		return 0
	}
	length, parent := scalarCount(children[0].node), parentName(children[0].name)
	n := 1
	for length > 0 && n < min(len(children), maxFields) && parentName(children[n].name) == parent && scalarCount(children[n].node) == length {
		n++
	}
	return n
}

// parentName returns a dotted name up to and with its last dot.
func parentName(name string) string { return name[:strings.LastIndexByte(name, '.')+1] }

// scalarCount returns the length of an array of scalars, and 0 for other values.
func scalarCount(n node) (count int) {
	if n.data[n.start] != '[' {
		return 0
	}
	for i, ok := nextItem(n.data, n.start); ok; i, ok = nextItem(n.data, i) {
		if opens(n.data[i]) {
			return 0
		}
		i, _ = rawjson.Skip(n.data, i)
		count++
	}
	return count
}

// zip yields parallel arrays as rows, each in the place of its first cell.
func (w *jsonWalker) zip(columns []child, parent place) bool {
	prefix := parentName(columns[0].name)
	r := Record{Set: parent.set + "." + prefix + "*[]", Unit: "rows", Context: parent.context}
	for {
		r.Fields = r.Fields[:0]
		for i := range columns {
			c := &columns[i]
			start, ok := nextItem(c.data, c.start)
			if !ok {
				return true
			}
			c.start, _ = rawjson.Skip(c.data, start)
			value := c.data[start:c.start]
			if value[0] == '"' {
				value = rawjson.Unquote(value)
			}
			if r.Fields = append(r.Fields, Field{Name: c.name[len(prefix):], Value: value}); i == 0 {
				span := c.at(start).span(c.start)
				r.Start, r.End, r.Line = span.start, span.end, w.lines.at(span.start)
			}
		}
		r.Row++
		if row := r; !w.yield(&row) {
			return false
		}
	}
}
