package records

import (
	"bytes"
	"strconv"

	"contextweaver/internal/base/rawjson"
)

const (
	maxFields     = 400 // of one record; further objects become children
	maxMembers    = 200 // an object with more is a map
	minMapEntries = 12  // so is one that starts with this many objects
	maxNameBytes  = 200
	maxListBytes  = 400 // a longer array of scalars is a collection
)

// flatten adds a value to the current record under w.name, and returns its end.
// The value's shape is that under key in s, which most values need not look up.
func (w *jsonWalker) flatten(n node, s *shape, key []byte) int {
	first := n.kind()
	switch {
	case first == '"':
		return w.flattenString(n, s, key)
	case string(key) == "execution_count" && w.cellType() != nil: // It says nothing of the cell's work.
		return n.end()
	case !opens(first):
		return w.addScalar(n)
	case s.depth >= maxJSONLevels:
		end := w.brackets.end(n)
		w.addField(n.data[n.start:end], Literal)
		return end
	case first == '{':
		return w.flattenObject(n, w.member(s, key))
	}
	return w.flattenArray(n, w.member(s, key))
}

func (w *jsonWalker) addScalar(n node) int {
	f, end := scalarAt(n)
	w.addField(f.Value, f.Kind)
	return end
}

func scalarAt(n node) (f Field, end int) {
	if n.kind() == '"' {
		f.Value, end = stringAt(n.data, n.start)
		f.Kind = String
		return f, end
	}
	end = n.end()
	return Field{Value: n.data[n.start:end]}, end
}

// flattenObject reads an object as fields, unless it turns out to be a map from
// names or ids to values.
func (w *jsonWalker) flattenObject(n node, s *shape) int {
	prefix, fields, children := len(w.name), len(w.current.Fields), len(w.children)
	members, objects := 0, 0
	var ownColumns, innerColumns [][]byte
	i, ok := nextItem(n.data, n.start)
	for ; ok; i, ok = nextItem(n.data, i) {
		key, value := memberKey(n.data, i)
		isRoute := members == 0 && w.current.Role == Lead && startsAny(key, "/") && n.data[value] == '{'
		isUniform := objects >= minMapEntries && objects == members
		seemsMap := isRoute || isUniform || members >= maxMembers || fields > maxFields
		if s.isMap || s.owesRows() || (seemsMap && !s.holdsRows) {
			s.isMap = true
			w.current.Fields, w.children = w.current.Fields[:fields], w.children[:children]
			return w.addCollection(n, s)
		}
		if prefix > 0 {
			w.name = append(w.name, '.')
		}
		w.name = append(w.name, FirstPiece(key, maxNameBytes)...)
		i = w.flatten(n.at(value), s, key)
		w.name = w.name[:prefix]
		members++
		switch {
		case n.data[value] == '{':
			objects++
			if w.columns != nil {
				innerColumns = w.columns
			}
		case n.data[value] == '[' && ownColumns == nil && namesColumns(key):
			ownColumns = columnsAt(n.at(value))
		}
	}
	s.wasInlined = s.wasInlined || members > 0
	w.nameColumns(w.children[children:], s, ownColumns, innerColumns)
	return i
}

// nameColumns gives the arrays of an object the column names that stand beside
// them: in that object, or in one within it that has no rows of its own.
func (w *jsonWalker) nameColumns(children []child, object *shape, own, inner [][]byte) {
	w.columns = own
	if own == nil {
		own = inner
	}
	for i, c := range children {
		if c.shape.parent == object && !namesColumns([]byte(c.shape.step[1:])) {
			children[i].columns, w.columns = own, nil
		}
	}
}

// flattenArray keeps a short list of scalars as one field, and reads a row that
// is itself such a list as cells. Other arrays are collections.
func (w *jsonWalker) flattenArray(n node, s *shape) int {
	hasItems := n.firstKind() != ']'
	if hasItems && s.owesRows() {
		return w.addCollection(n, s)
	}
	if isTextLines(n, w.cellType() != nil) {
		return w.flattenLines(n, s)
	}
	isRow, limit := len(w.name) == 0, maxListBytes
	if isRow {
		limit *= 10
	}
	cells := 0
	end, ok := nextItem(n.data, n.start)
	for ; ok; end, ok = nextItem(n.data, end) {
		cells++
		switch {
		case n.data[end] == '{' && string(w.name) == "outputs" && w.cellType() != nil:
			return w.flattenElements(n, s, nil)
		case opens(n.data[end]) || end-n.start > limit:
			return w.addCollection(n, s)
		}
		end, _ = rawjson.Skip(n.data, end)
	}
	s.wasInlined = s.wasInlined || hasItems
	if !isRow {
		w.addField(oneLine(n.data[n.start:end]), Literal)
		return end
	}
	columns := w.trail[len(w.trail)-1].columns
	if len(columns) != cells {
		columns = nil
	}
	return w.flattenElements(n, s, columns)
}

// flattenElements adds each element under its column's name, or else its position.
func (w *jsonWalker) flattenElements(n node, s *shape, columns [][]byte) int {
	prefix := len(w.name)
	i, ok := nextItem(n.data, n.start)
	for position := 0; ok; position++ {
		if columns != nil {
			w.name = append(w.name, columns[position]...)
		} else {
			w.name = append(strconv.AppendInt(append(w.name, '['), int64(position), 10), ']')
		}
		s.wasInlined = true
		if opens(n.data[i]) {
			i = w.flatten(n.at(i), &shape{depth: s.depth + 1, loops: s.loops, set: string(w.name[:prefix])}, nil)
		} else {
			i = w.addScalar(n.at(i))
		}
		w.name = w.name[:prefix]
		i, ok = nextItem(n.data, i)
	}
	return i
}

// namesColumns reports whether query results list their columns under this key.
func namesColumns(key []byte) bool {
	switch string(key) {
	case "columns", "cols", "headers", "header", "fields", "column_names", "columnNames", "rowType", "meta", "schema":
		return true
	}
	return false
}

// columnsAt reads an array of names, or of objects that have one. It returns
// nil for any other array.
func columnsAt(n node) (names [][]byte) {
	for name := range n.elements() {
		if name[0] == '{' {
			name = rawjson.Get(name, "name")
		}
		if len(name) < len(`"x"`) || name[0] != '"' || len(names) == maxFields {
			return nil
		}
		names = append(names, FirstPiece(rawjson.Unquote(name), maxNameBytes))
	}
	return names
}

// oneLine undoes the indentation of a list.
func oneLine(list []byte) []byte {
	if bytes.IndexByte(list, '\n') < 0 {
		return list
	}
	joined := make([]byte, 0, len(list))
	for line := range bytes.Lines(list) {
		joined = append(joined, bytes.TrimSpace(line)...)
	}
	return joined
}

func (w *jsonWalker) addField(value []byte, kind Kind) {
	f := w.current.nextField()
	f.Value, f.Kind = value, kind
	switch {
	case len(w.name) == 0:
		f.Name = "value"
	case f.Name != string(w.name): // Mostly, the row before had the same field here.
		f.Name = string(w.name)
	}
}

// addCollection sets a collection aside until the current record is complete, and returns its end.
func (w *jsonWalker) addCollection(n node, s *shape) int {
	w.children = append(w.children, child{node: n, shape: s})
	return w.brackets.end(n)
}
