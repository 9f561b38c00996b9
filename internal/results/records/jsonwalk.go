package records

import (
	"bytes"
	"strings"
	"unicode"
	"unicode/utf8"

	"contextweaver/internal/base/rawjson"
)

const (
	maxJSONLevels = 24 // records within records; what lies deeper stays one value
	maxUnwraps    = 3  // strings within strings
	maxNames      = 4096
	maxContext    = 160 // bytes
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

// span returns the range in the payload of the value, which ends at data[end].
func (n node) span(end int) extent {
	if n.within.end > 0 {
		return n.within
	}
	return extent{n.start, end}
}

// A place is where in the document a record stands.
type place struct {
	set     string
	array   string // see Record.Path
	row     int
	level   int
	context []byte
	role    Role
}

// A jsonWalker turns valid JSON into records: one for each element of an array
// and each entry of a map, with nested objects flattened into dotted names.
type jsonWalker struct {
	textArena
	yield   func(*Record) bool
	lines   lineCounter
	unwraps int

	hasRoots  bool // there are several documents, which jq sees as an array
	hasOddKey bool // the envelope holds a collection under a key that is no identifier

	columns [][]byte // the latest list of names for rows that are arrays

	current  Record
	path     []byte  // the name of the field being read
	children []child // a stack: what the open records hold besides fields
	names    map[string]string
	brackets bracketIndex
}

// A child is a collection or a text that is split after the record holding it.
type child struct {
	node
	name string
}

func newJSONWalker(src source, yield func(*Record) bool) *jsonWalker {
	return &jsonWalker{yield: yield, lines: lineCounter{data: src.data}, unwraps: src.depth, names: map[string]string{}}
}

// root yields a document's envelope, if it has one, and all that it holds.
func (w *jsonWalker) root(n node) bool {
	if n.data[n.start] == '[' {
		return w.collection(n, place{set: ".[]", array: w.arrayPath(n, "")})
	}
	_, more := w.record(n, place{role: Lead}, nil)
	return more
}

// record yields the value as a record, then its children, and returns its end.
// key is the value's key if it is an entry of a map.
func (w *jsonWalker) record(n node, at place, key []byte) (end int, more bool) {
	r := &w.current
	r.Role, r.Fields, w.path = at.role, r.Fields[:0], w.path[:0]
	if key != nil {
		r.Fields = append(r.Fields, Field{Name: "key", Value: key})
	}
	first := len(w.children)
	end = w.flatten(n, at.level)

	span := n.span(end)
	r.Set, r.Unit, r.Row, r.Context = at.set, "rows", at.row, at.context
	r.Start, r.End, r.Line, r.Path = span.start, span.end, w.lines.at(span.start), at.array
	if len(r.Fields) > 0 && !w.yield(r) {
		return end, false
	}
	if len(w.children) == first {
		return end, true
	}
	if at.role != Lead {
		at.context = w.contextUnder(at.context, r.Fields)
	}
	for i, last := first, len(w.children); i < last; i++ {
		if n := parallelArrays(w.children[i:last]); n > 1 {
			more, i = w.zip(w.children[i:i+n], at), i+n-1
		} else {
			more = w.child(w.children[i], at)
		}
		if !more {
			return end, false
		}
	}
	w.children = w.children[:first]
	return end, true
}

func (w *jsonWalker) child(c child, parent place) bool {
	w.path = append(w.path[:0], parent.set...)
	if c.name != "" || parent.set == "" {
		w.path = append(append(w.path, '.'), c.name...)
	}
	if c.data[c.start] == '"' {
		return w.text(c.node, w.intern(w.path))
	}
	w.path = append(w.path, "[]"...)
	at := place{set: w.intern(w.path), level: parent.level + 1, context: parent.context}
	if parent.role == Lead {
		at.array = w.arrayPath(c.node, c.name)
	}
	return w.collection(c.node, at)
}

// arrayPath returns the jq path of a value under the root, if it is an array
// that jq reaches by that dotted name.
func (w *jsonWalker) arrayPath(n node, name string) string {
	if w.hasRoots || n.within.end > 0 || n.data[n.start] != '[' || w.hasOddKey && name != "" {
		return ""
	}
	return "." + name + "[]"
}

// isIdentifier reports whether jq takes a key without quotes.
func isIdentifier(key []byte) bool {
	return len(key) > 0 && len(key) <= maxNameBytes && !isDigit(key[0]) && !bytes.ContainsFunc(key, func(r rune) bool {
		return r >= utf8.RuneSelf || r != '_' && !unicode.IsLetter(r) && !unicode.IsDigit(r)
	})
}

// collection yields the elements of an array or the entries of a map.
func (w *jsonWalker) collection(n node, at place) bool {
	isMap := n.data[n.start] == '{'
	for i, ok := nextItem(n.data, n.start); ok; i, ok = nextItem(n.data, i) {
		var key []byte
		if isMap {
			key, i = memberKey(n.data, i)
		}
		at.row++
		if i, ok = w.record(n.at(i), at, key); !ok {
			return false
		}
	}
	return true
}

// text splits a long string, such as a file or a log, as a payload of its own.
func (w *jsonWalker) text(n node, path string) bool {
	end, _ := rawjson.SkipString(n.data, n.start)
	span := n.span(end)
	inner := split(source{data: rawjson.Unquote(n.data[n.start:end]), depth: w.unwraps + 1})
	var outer Record
	for r := range inner.Records {
		outer = *r
		w.path = append(append(w.path[:0], path...), r.Set...)
		outer.Path, outer.InnerLine = "", r.Line
		outer.Set, outer.Start, outer.End, outer.Line = w.intern(w.path), span.start, span.end, w.lines.at(span.start)
		if !w.yield(&outer) {
			return false
		}
	}
	return true
}

// intern returns name as a string, allocating only the first time.
func (w *jsonWalker) intern(name []byte) string {
	if s, ok := w.names[string(name)]; ok {
		return s
	}
	s := string(name)
	if len(w.names) < maxNames {
		w.names[s] = s
	}
	return s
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
func stringAt(data []byte, i int) (text []byte, end int) {
	for end = i + 1; data[end] != '"'; end++ {
		if data[end] == '\\' {
			end, _ = rawjson.SkipString(data, i)
			return rawjson.Unquote(data[i:end]), end
		}
	}
	return data[i+1 : end], end + 1
}

// contextUnder extends a context with the value that best names a record.
func (w *jsonWalker) contextUnder(context []byte, fields []Field) []byte {
	var label []byte
	best := 0
	for _, f := range fields {
		if rank := NameRank(f.Name); rank > best && len(f.Value) > 0 && string(f.Value) != "null" {
			best, label = rank, f.Value
		}
	}
	if label == nil && len(fields) > 0 {
		label = fields[0].Value
	}
	if label = FirstPiece(label, maxContext/2); len(label) == 0 {
		return context
	}
	if len(context) == 0 || len(context)+len(label) > maxContext {
		return label
	}
	return w.join(context, []byte(" > "), label)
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
