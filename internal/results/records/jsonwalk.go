package records

import (
	"bytes"
	"fmt"
	"iter"
	"strings"

	"contextweaver/internal/base/rawjson"
)

const (
	maxJSONLevels = 48 // steps of a path; what lies deeper stays one value
	maxUnwraps    = 3  // strings within strings

	maxContextBytes = 320
	maxLabelBytes   = 80 // of one row in a context
)

// A node is a valid JSON value that starts at data[start].
type node struct {
	*jsonText
	start int
}

// A jsonText is the payload, or JSON that was unwrapped from one of its strings.
type jsonText struct {
	data []byte
	// within is the range of the payload's string from which data was
	// unwrapped. It is zero when data is the payload itself.
	within extent
}

// An extent is a range of bytes.
type extent struct{ start, end int }

func (n node) at(i int) node {
	n.start = i
	return n
}

func (n node) kind() byte { return n.data[n.start] }

// end returns the position after the value.
func (n node) end() int {
	end, _ := rawjson.Skip(n.data, n.start)
	return end
}

// elements yields those of an array.
func (n node) elements() iter.Seq[[]byte] { return rawjson.Elements(n.data[n.start:]) }

// firstKind returns the first byte within an array or an object.
func (n node) firstKind() byte { return rawjson.Kind(n.data[n.start+1:]) }

// span returns the range in the payload of the value, which ends at data[end].
func (n node) span(end int) extent {
	if n.within.end > 0 {
		return n.within
	}
	return extent{n.start, end}
}

// A place is where in the document a record stands.
type place struct {
	*shape
	row     int
	key     []byte // of a map's entry
	context []byte
	role    Role
	columns [][]byte // the names for rows that are arrays
}

// A jsonWalker turns valid JSON into records: one for each element of an array
// and each entry of a map, with nested objects flattened into dotted names.
type jsonWalker struct {
	textArena
	yield   func(*Record) bool
	lines   lineCounter
	unwraps int

	current  Record
	name     []byte   // of the field being read
	columns  [][]byte // those that the object just read has named, but has no rows for
	children []child  // a stack: what the open records hold besides fields
	trail    []place  // a stack: the open rows
	shapes   int
	brackets bracketIndex
}

// A child is a collection or a text that is split after the record holding it.
type child struct {
	node
	shape   *shape
	columns [][]byte
	text    []byte
	decode  string // what turns the value into text in jq
}

func newJSONWalker(src source, yield func(*Record) bool) *jsonWalker {
	return &jsonWalker{yield: yield, lines: lineCounter{data: src.data}, unwraps: src.depth}
}

// root yields a document's envelope, if it has one, and all that it holds.
// filter is how jq gets to the document, if that is not all its input.
func (w *jsonWalker) root(n node, filter string) bool {
	s := &shape{}
	if filter != "" {
		s = w.step(s, filter)
	}
	if n.kind() == '[' && !isTextLines(n, false) {
		return w.collection(child{node: n, shape: s}, nil)
	}
	_, more := w.record(n, place{shape: s, role: Lead})
	return more
}

// record yields the value as a record, then its children, and returns its end.
func (w *jsonWalker) record(n node, at place) (end int, more bool) {
	r, first := &w.current, len(w.children)
	r.Role, r.Fields, w.name = at.role, r.Fields[:0], w.name[:0]
	if at.key != nil {
		r.Fields = append(r.Fields, Field{Name: "key", Value: at.key, Kind: String})
	}
	w.trail = append(w.trail[:max(at.loops-1, 0)], at)
	end = w.flatten(n, at.shape, nil)
	if len(r.Fields) == 0 && at.role != Lead { // It is a row all the same.
		w.addField(outlineOf(n), Literal)
	}

	span := n.span(end)
	r.Set, r.Path, r.Unit, r.Row, r.Context = at.set, at.path, "rows", at.row, at.context
	r.Start, r.End, r.Line = span.start, span.end, w.lines.at(span.start)
	if at.role == Lead {
		r.Set, r.Path = "", ""
	}
	if len(r.Fields) > 0 && (!w.yield(r) || !w.headings(at)) {
		return end, false
	}
	if len(w.children) == first {
		return end, true
	}
	context := at.context
	if at.role != Lead {
		context = w.contextUnder(context, r.Fields)
	}
	for rest := w.children[first:]; len(rest) > 0; {
		taken := max(parallelArrays(rest), 1)
		switch {
		case taken > 1:
			more = w.zip(rest[:taken], context)
		case rest[0].text != nil:
			more = w.text(rest[0], context)
		default:
			more = w.collection(rest[0], context)
		}
		if !more {
			return end, false
		}
		rest = rest[taken:]
	}
	w.children = w.children[:first]
	return end, true
}

var closers = map[byte]byte{'"': '"', '[': ']', '{': '}'}

// outlineOf stands for a value whose contents, if it has any, are records of their own.
func outlineOf(n node) []byte {
	closer := closers[n.kind()]
	if opens(n.kind()) && n.firstKind() == closer {
		return []byte{n.kind(), closer}
	}
	return fmt.Appendf(nil, "%c…%c", n.kind(), closer)
}

// collection yields the elements of an array or the entries of a map.
func (w *jsonWalker) collection(c child, context []byte) bool {
	at := place{shape: w.rowsOf(c.shape), context: context, columns: c.columns}
	for i, ok := nextItem(c.data, c.start); ok; i, ok = nextItem(c.data, i) {
		if c.kind() == '{' {
			at.key, i = memberKey(c.data, i)
		}
		at.row++
		if i, ok = w.record(c.at(i), at); !ok {
			return false
		}
	}
	return true
}

// nextItem moves from an opening bracket, or from the end of an item, to the
// next item. If there is none it returns the position after the closing bracket.
func nextItem(data []byte, i int) (next int, ok bool) {
	i = rawjson.SkipSpace(data, i)
	if c := data[i]; c != '}' && c != ']' {
		i = rawjson.SkipSpace(data, i+1)
	}
	if c := data[i]; c == '}' || c == ']' {
		return i + 1, false
	}
	return i, true
}

// memberKey returns the key at data[i] and where its value starts.
func memberKey(data []byte, i int) (key []byte, value int) {
	key, end := stringAt(data, i)
	return key, rawjson.SkipSpace(data, rawjson.SkipSpace(data, end)+1)
}

// stringAt returns the text of the valid string at data[i], and its end.
// Most are short and plain, and need not be validated again.
func stringAt(data []byte, i int) (text []byte, end int) {
	for end = i + 1; data[end] != '"'; end++ {
		if data[end] == '\\' {
			end, _ = rawjson.SkipString(data, i)
			return rawjson.Unquote(data[i:end]), end
		}
	}
	return data[i+1 : end], end + 1
}

// contextUnder extends a context with the label of a record.
func (w *jsonWalker) contextUnder(context []byte, fields []Field) []byte {
	label := FirstPiece(w.label(fields), maxLabelBytes)
	switch {
	case len(label) == 0:
		return context
	case len(context) == 0:
		return label
	case len(context)+len(label) > maxContextBytes:
		context = []byte("…")
	}
	return w.join(context, []byte(" > "), label)
}

// label returns the value that best names a record. Without a name, it takes
// several values to tell a record from its siblings: "tcp 8000 8080".
func (w *jsonWalker) label(fields []Field) (label []byte) {
	const maxValues, maxShortBytes = 3, 24
	best, values := 0, 0
	for i, f := range fields {
		switch string(f.Value) {
		case "", "null", "true", "false":
			continue
		}
		isShort := i == 0 || len(f.Value) <= maxShortBytes
		switch rank := NameRank(f.Name); {
		case rank > best:
			best, label = rank, f.Value
		case best == 0 && values < maxValues && isShort && f.Kind != Literal:
			label = bytes.TrimSpace(w.join(label, []byte(" "), FirstPiece(f.Value, maxLabelBytes)))
			values++
		}
	}
	return label
}

// NameRank says how well a field of this name tells a person which record is
// which: 0 for not at all, and more for a title than for an id.
func NameRank(name string) int {
	name = strings.TrimPrefix(name, "metadata.")
	if strings.Contains(name, ".") {
		return 0
	}
	endsIn := func(suffixes ...string) bool {
		for _, s := range suffixes {
			if len(name) >= len(s) && strings.EqualFold(name[len(name)-len(s):], s) {
				return true
			}
		}
		return false
	}
	switch {
	case endsIn("title", "subject", "tag_name"):
		return 5
	case strings.EqualFold(name, "name"):
		return 4
	case endsIn("name", "summary", "path"):
		return 3
	case endsIn("key", "number", "ref", "slug", "sku"):
		return 2
	case strings.EqualFold(name, "id") || endsIn("_id", "uuid") || strings.HasSuffix(name, "Id"):
		return 1
	}
	return 0
}
