package pin

import (
	"bytes"
	"slices"

	"contextweaver/internal/base/rawjson"
)

// canonical returns JSON with sorted keys, no spacing and only the escapes that it needs.
// It keeps duplicate keys, which a decoder would drop and a model would read.
func canonical(value []byte) []byte {
	return parse(rawjson.NewCursor(value)).appendTo(make([]byte, 0, len(value)))
}

// A node is a JSON value, with its key if it is in an object.
type node struct {
	key      []byte
	kind     byte
	scalar   []byte
	children []node
}

func parse(c *rawjson.Cursor) node {
	n := node{kind: c.Kind()}
	switch n.kind {
	case '{':
		for key := range c.Members() {
			child := parse(c)
			child.key = key
			n.children = append(n.children, child)
		}
		slices.SortStableFunc(n.children, func(a, b node) int { return bytes.Compare(a.key, b.key) })
	case '[':
		for range c.Elements() {
			n.children = append(n.children, parse(c))
		}
	default:
		n.scalar = c.Value()
	}
	return n
}

func (n node) appendTo(out []byte) []byte {
	switch n.kind {
	case '{':
		return append(n.appendChildren(append(out, '{')), '}')
	case '[':
		return append(n.appendChildren(append(out, '[')), ']')
	case '"':
		return rawjson.AppendString(out, rawjson.Unquote(n.scalar))
	}
	return append(out, n.scalar...)
}

func (n node) appendChildren(out []byte) []byte {
	for i, child := range n.children {
		if i > 0 {
			out = append(out, ',')
		}
		if n.kind == '{' {
			out = append(rawjson.AppendString(out, child.key), ':')
		}
		out = child.appendTo(out)
	}
	return out
}
