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
	maxListBytes  = 400     // a longer array of scalars is a collection
	minTextBytes  = 2 << 10 // a longer string in an envelope is split as text
)

// flatten adds the value to the current record under the name in w.path, and
// returns its end.
func (w *jsonWalker) flatten(n node, level int) int {
	switch c := n.data[n.start]; {
	case c == '"':
		return w.flattenString(n, level)
	case !opens(c) || level >= maxJSONLevels:
		end, _ := rawjson.Skip(n.data, n.start)
		w.addField(n.data[n.start:end], Untyped)
		return end
	case c == '{':
		return w.flattenObject(n, level)
	default:
		return w.flattenArray(n, level)
	}
}

func (w *jsonWalker) flattenString(n node, level int) int {
	text, end := stringAt(n.data, n.start)
	switch {
	case len(text) > 2 && opens(text[0]) && level < maxJSONLevels && rawjson.Valid(text):
		w.flatten(node{&jsonText{text, n.span(end)}, 0}, level+1)
	case len(text) > minTextBytes && w.current.Role == Lead && w.unwraps < maxUnwraps:
		w.children = append(w.children, child{n, w.intern(w.path)})
	default:
		w.addField(text, String)
	}
	return end
}

// flattenObject reads an object as fields, unless it turns out to be a map from
// names or ids to values.
func (w *jsonWalker) flattenObject(n node, level int) int {
	prefix, fields, children := len(w.path), len(w.current.Fields), len(w.children)
	members, objects := 0, 0
	i, ok := nextItem(n.data, n.start)
	for ; ok; i, ok = nextItem(n.data, i) {
		if members >= maxMembers || objects >= minMapEntries && objects == members || fields > maxFields {
			w.current.Fields, w.children = w.current.Fields[:fields], w.children[:children]
			return w.addChild(n)
		}
		key, value := memberKey(n.data, i)
		members++
		if n.data[value] == '{' {
			objects++
		}
		if w.current.Role == Lead && opens(n.data[value]) && !isIdentifier(key) {
			w.hasOddKey = true
		}
		if n.data[value] == '[' && namesColumns(key) {
			w.columns = columnsAt(n.at(value))
		}
		if prefix > 0 {
			w.path = append(w.path, '.')
		}
		w.path = append(w.path, FirstPiece(key, maxNameBytes)...)
		i = w.flatten(n.at(value), level+1)
		w.path = w.path[:prefix]
	}
	return i
}

// flattenArray keeps a short list of scalars as one field, and reads a row that
// is itself such a list as cells, named if the document has a list of as many
// columns. Other arrays are collections.
func (w *jsonWalker) flattenArray(n node, level int) int {
	isRow, limit := len(w.path) == 0, maxListBytes
	if isRow {
		limit *= 10
	}
	cells := 0
	end, ok := nextItem(n.data, n.start)
	for ; ok; end, ok = nextItem(n.data, end) {
		cells++
		if opens(n.data[end]) || end-n.start > limit {
			return w.addChild(n)
		}
		end, _ = rawjson.Skip(n.data, end)
	}
	if !isRow {
		w.addField(oneLine(n.data[n.start:end]), Literal)
		return end
	}
	cell := 0
	for i, ok := nextItem(n.data, n.start); ok; i, ok = nextItem(n.data, i) {
		if len(w.columns) == cells {
			w.path = append(w.path, w.columns[cell]...)
		} else {
			w.path = append(strconv.AppendInt(append(w.path, '['), int64(cell), 10), ']')
		}
		i = w.flatten(n.at(i), level+1)
		w.path = w.path[:0]
		cell++
	}
	return end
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
	for i, ok := nextItem(n.data, n.start); ok; i, ok = nextItem(n.data, i) {
		end, _ := rawjson.Skip(n.data, i)
		name := n.data[i:end]
		if name[0] == '{' {
			name = rawjson.Get(name, "name")
		}
		if len(name) < len(`"x"`) || name[0] != '"' || len(names) == maxFields {
			return nil
		}
		names, i = append(names, FirstPiece(rawjson.Unquote(name), maxNameBytes)), end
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
	f.Kind = kind
	switch f.Value = value; {
	case len(w.path) == 0:
		f.Name = "value"
	case f.Name != string(w.path): // Mostly, the row before had the same field here.
		f.Name = w.intern(w.path)
	}
}

// addChild sets a collection aside until the current record is complete, and
// returns its end.
func (w *jsonWalker) addChild(n node) int {
	w.children = append(w.children, child{n, w.intern(w.path)})
	return w.brackets.end(n)
}
