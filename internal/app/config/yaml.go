package config

import (
	"bytes"
	"errors"
	"io"
	"regexp"
	"sort"
	"strings"

	"gopkg.in/yaml.v3"
)

func parseYAML(data []byte) (*node, *Error) {
	docs, err := yamlDocuments(data)
	switch {
	case err != nil:
		return nil, yamlError(data, err)
	case len(docs) == 0:
		return &node{}, nil
	case len(docs) > 1:
		return nil, errorAt(docs[1].Line, "a second YAML document starts here; join the two by removing the ---")
	}
	return new(yamlTree).convert(docs[0].Content[0], 1)
}

// yamlDocuments returns the first two documents that are not empty.
func yamlDocuments(data []byte) ([]*yaml.Node, error) {
	var docs []*yaml.Node
	for stream := yaml.NewDecoder(bytes.NewReader(data)); len(docs) < 2; {
		doc := new(yaml.Node)
		if err := stream.Decode(doc); errors.Is(err, io.EOF) {
			break
		} else if err != nil {
			return nil, err
		}
		if doc.Content[0].ShortTag() != "!!null" {
			docs = append(docs, doc)
		}
	}
	return docs, nil
}

// yamlError places a syntax error. The library names no line, or the one before the enclosing
// block, so the line is found as the first with which the text fails in the same way.
func yamlError(data []byte, err error) *Error {
	ends := indexLines(data)
	line := 1 + sort.Search(len(ends), func(i int) bool {
		_, partial := yamlDocuments(data[:ends[i]])
		return partial != nil && partial.Error() == err.Error()
	})
	cause := regexp.MustCompile(`^yaml: (line \d+: )?`).ReplaceAllString(err.Error(), "")
	switch {
	case strings.HasPrefix(cause, "unknown anchor"), // it goes on to quote the value
		strings.Contains(cause, "alphabetic or numeric"):
		cause = "a value that starts with * or & needs quotes, unless it names an anchor"
	case strings.Contains(cause, "expected ','"):
		cause += "; close the bracket, and put quotes round any ${VARIABLE} inside it"
	case strings.Contains(cause, "cannot start any token"):
		cause += "; indent with spaces, and put quotes round a value that starts with @, % or `"
	}
	return errorAt(line, "invalid YAML: %s", cause)
}

// yamlTree writes aliases out, and counts what they grow into.
type yamlTree struct{ values int }

func (t *yamlTree) convert(y *yaml.Node, depth int) (*node, *Error) {
	n := &node{line: y.Line}
	if y.Kind == yaml.AliasNode {
		y = y.Alias
	}
	t.count(y)
	if mistake := checkSize(n.line, depth, t.values); mistake != nil {
		return nil, mistake
	}
	switch tag := y.ShortTag(); {
	case !strings.HasPrefix(tag, "!!"):
		return nil, errorAt(n.line, "YAML tags are not supported; put quotes round a value that starts with !")
	case y.Kind == yaml.MappingNode:
		n.kind = kindMap
		return n, t.addMembers(n, y.Content, depth)
	case y.Kind == yaml.SequenceNode:
		n.kind = kindList
		for _, item := range y.Content {
			child, mistake := t.convert(item, depth+1)
			if mistake != nil {
				return nil, mistake
			}
			n.children = append(n.children, child)
		}
	case tag == "!!int" || tag == "!!float" || tag == "!!bool":
		n.kind, n.scalar = kindLiteral, y.Value
	case tag != "!!null":
		n.kind, n.scalar = kindText, y.Value
	}
	return n, nil
}

// count weighs long text as several values, since aliases can repeat that too.
func (t *yamlTree) count(y *yaml.Node) { t.values += 1 + len(y.Value)/(maxBytes/maxValues) }

func (t *yamlTree) addMembers(n *node, pairs []*yaml.Node, depth int) *Error {
	var bases []*node
	for i := 0; i < len(pairs); i += 2 {
		key := pairs[i]
		if key.Kind != yaml.ScalarNode {
			return errorAt(key.Line, "a key must be plain text; put quotes round it")
		}
		t.count(key)
		child, mistake := t.convert(pairs[i+1], depth+1)
		if mistake != nil {
			return mistake
		}
		child.key, child.line = key.Value, key.Line
		switch {
		case key.ShortTag() != "!!merge":
			n.children = append(n.children, child)
		case child.kind == kindList:
			bases = append(bases, child.children...)
		default:
			bases = append(bases, child)
		}
	}
	return merge(n, bases)
}

// merge gives n the members that it lacks of the maps named by its << key. Earlier maps win.
func merge(n *node, bases []*node) *Error {
	has := map[string]bool{}
	for _, member := range n.children {
		has[member.key] = true
	}
	for _, base := range bases {
		if base.kind != kindMap {
			return errorAt(base.line, "<< must name a map or a list of maps")
		}
		for _, member := range base.children {
			if !has[member.key] {
				n.children = append(n.children, member)
			}
		}
		for _, member := range base.children {
			has[member.key] = true
		}
	}
	return nil
}
