package config

import (
	"errors"

	"github.com/pelletier/go-toml/v2/unstable"
)

// tomlTree assembles TOML's flat run of headers and dotted keys into a tree. What is defined
// twice becomes a duplicate key, which the decoder reports as for any format.
type tomlTree struct {
	lines   lineEnds
	members map[tomlKey]*node // the latest under each key
	implied map[*node]bool    // tables that no header has named yet
	depth   map[*node]int
	mistake *Error
}

type tomlKey struct {
	table *node
	name  string
}

func parseTOML(data []byte) (*node, *Error) {
	t := tomlTree{lines: indexLines(data), members: map[tomlKey]*node{}, implied: map[*node]bool{}, depth: map[*node]int{}}
	root := &node{kind: kindMap, line: 1}
	var p unstable.Parser
	p.Reset(data)
	for table := root; t.mistake == nil && p.NextExpression(); {
		if e := p.Expression(); e.Kind == unstable.KeyValue {
			t.assign(table, e)
		} else {
			table = t.open(root, e)
		}
	}
	if err, ok := errors.AsType[*unstable.ParserError](p.Error()); ok {
		offset := len(data) - 1
		if len(err.Highlight) > 0 {
			offset = int(p.Range(err.Highlight).Offset)
		}
		return nil, errorAt(t.lines.at(offset), "invalid TOML: %s", err.Message)
	}
	return root, t.mistake
}

// open returns the table that a [header] or [[header]] starts.
func (t *tomlTree) open(root *node, header *unstable.Node) *node {
	parent, key := t.descend(root, header.Key())
	existing := t.members[tomlKey{parent, string(key.Data)}]
	if header.Kind == unstable.ArrayTable {
		if existing == nil || existing.kind != kindList {
			existing = t.addMember(parent, key, kindList)
		}
		return t.add(existing, &node{kind: kindMap, line: t.line(key)})
	}
	if t.implied[existing] {
		delete(t.implied, existing)
		return existing
	}
	return t.addMember(parent, key, kindMap)
}

// descend follows a dotted key up to its last part, making tables on the way.
func (t *tomlTree) descend(table *node, parts unstable.Iterator) (parent *node, last *unstable.Node) {
	for parts.Next() && !parts.IsLast() {
		next := t.members[tomlKey{table, string(parts.Node().Data)}]
		if next != nil && next.kind == kindList && len(next.children) > 0 {
			next = next.children[len(next.children)-1]
		}
		if next == nil || next.kind != kindMap {
			next = t.addMember(table, parts.Node(), kindMap)
			t.implied[next] = true
		}
		table = next
	}
	return table, parts.Node()
}

func (t *tomlTree) assign(table *node, pair *unstable.Node) {
	parent, key := t.descend(table, pair.Key())
	t.fill(t.addMember(parent, key, kindNull), pair.Value())
}

func (t *tomlTree) fill(n *node, v *unstable.Node) {
	switch v.Kind {
	case unstable.InlineTable:
		n.kind = kindMap
		for pairs := v.Children(); pairs.Next(); {
			t.assign(n, pairs.Node())
		}
	case unstable.Array:
		n.kind = kindList
		for items := v.Children(); items.Next(); {
			t.fill(t.add(n, &node{line: max(n.line, t.line(items.Node()))}), items.Node())
		}
	case unstable.Integer, unstable.Float, unstable.Bool:
		n.kind, n.scalar = kindLiteral, string(v.Data)
	default:
		n.kind, n.scalar = kindText, string(v.Data)
	}
}

func (t *tomlTree) addMember(table *node, key *unstable.Node, k kind) *node {
	n := &node{kind: k, key: string(key.Data), line: t.line(key)}
	t.members[tomlKey{table, n.key}] = n
	return t.add(table, n)
}

func (t *tomlTree) add(parent, child *node) *node {
	parent.children = append(parent.children, child)
	t.depth[child] = t.depth[parent] + 1
	if t.mistake == nil {
		t.mistake = checkSize(child.line, t.depth[child], len(t.depth))
	}
	return child
}

func (t *tomlTree) line(n *unstable.Node) int { return t.lines.at(int(n.Raw.Offset)) }
