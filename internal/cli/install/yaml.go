package install

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"path/filepath"
	"reflect"
	"slices"
	"strings"
	"unicode/utf8"

	"gopkg.in/yaml.v3"
)

func isYAML(path string) bool {
	ext := strings.ToLower(filepath.Ext(path))
	return ext == ".yaml" || ext == ".yml"
}

// setYAML gives the key at a path a value, or with nil removes it. It refuses where that would drop
// another part of the file.
//
// The library keeps comments but not blank lines or indentation, so the edit is also made on the
// lines of the text. That version is used if it means the same.
func setYAML(data []byte, value *yaml.Node, path ...string) ([]byte, error) {
	l, text := layoutOf(data)
	if !utf8.Valid(text) || bytes.IndexByte(text, 0) >= 0 {
		return nil, errors.New("the gateway's config is not in UTF-8; save it as that")
	}
	doc, err := onlyDocument(text)
	if err != nil {
		return nil, err
	}
	parent, key, value, err := descend(doc.Content[0], path, value)
	if err != nil {
		return nil, err
	}
	step := indentStep(doc.Content[0])
	edited := editLines(l, text, step, parent, key, value)
	setMember(parent.value, key, value)
	rewritten, err := encodeYAML(doc, step)
	if err != nil {
		return nil, err
	}
	var want, got any
	if yaml.Unmarshal(rewritten, &want) != nil {
		return nil, errors.New("the gateway's config repeats a key, or uses an anchor in that entry; edit it by hand")
	}
	if yaml.Unmarshal(edited, &got) != nil || !reflect.DeepEqual(want, got) {
		edited = l.withNewlines(rewritten)
	}
	return append([]byte(l.bom), edited...), nil
}

func onlyDocument(data []byte) (*yaml.Node, error) {
	var doc yaml.Node
	stream := yaml.NewDecoder(bytes.NewReader(data))
	switch err := stream.Decode(&doc); {
	case errors.Is(err, io.EOF):
		return &yaml.Node{Kind: yaml.DocumentNode, Content: []*yaml.Node{{}}}, nil
	case err != nil:
		return nil, err
	case !errors.Is(stream.Decode(new(yaml.Node)), io.EOF):
		return nil, errors.New("the gateway's config has several YAML documents; remove the --- between them")
	}
	return &doc, nil
}

// A member is a key of a map with its value. The top of the file has no key.
type member struct{ key, value *yaml.Node }

func memberOf(parent *yaml.Node, key string) (m member, found bool) {
	for pair := range slices.Chunk(parent.Content, 2) {
		if pair[0].Value == key {
			return member{pair[0], pair[1]}, true
		}
	}
	return m, false
}

// descend follows a path as far as the file has it. It returns the map to change, the key in it,
// and value inside maps for the rest of the path.
func descend(root *yaml.Node, path []string, value *yaml.Node) (parent member, key string, nested *yaml.Node, err error) {
	parent = member{value: root}
	for {
		if parent.value.Kind != yaml.MappingNode && parent.value.ShortTag() != "!!null" {
			return parent, "", nil, fmt.Errorf("the gateway's config has no map to hold %s; edit it by hand", path[0])
		}
		next, found := memberOf(parent.value, path[0])
		_, merges := memberOf(parent.value, "<<")
		isLast := len(path) == 1
		mayBeMergedIn := !found && merges && (!isLast || value == nil)
		isAlias := found && !isLast && next.value.Kind == yaml.AliasNode
		if mayBeMergedIn || isAlias {
			return parent, "", nil, fmt.Errorf("the gateway's config takes %s from an anchor; write it out", path[0])
		}
		if isLast || !found {
			break
		}
		parent, path = next, path[1:]
	}
	for _, inner := range slices.Backward(path[1:]) {
		value = mapOf(inner, value)
	}
	return parent, path[0], value, nil
}

func mapOf(key string, value *yaml.Node) *yaml.Node {
	return &yaml.Node{Kind: yaml.MappingNode, Content: []*yaml.Node{{Kind: yaml.ScalarNode, Tag: "!!str", Value: key}, value}}
}

// setMember makes the edit in the tree.
func setMember(parent *yaml.Node, key string, value *yaml.Node) {
	old, found := memberOf(parent, key)
	switch i := slices.Index(parent.Content, old.key); {
	case value == nil && found:
		parent.Content = slices.Delete(parent.Content, i, i+2)
	case found:
		parent.Content[i+1] = value
	case len(parent.Content) > 0 && value != nil:
		parent.Content = append(parent.Content, mapOf(key, value).Content...)
	case value != nil:
		*parent = *mapOf(key, value)
	}
	if len(parent.Content) == 0 {
		*parent = yaml.Node{Kind: yaml.ScalarNode, Tag: "!!null"}
	}
}

// editLines makes the edit in the text. It knows only maps that have each key on a line of its own.
func editLines(l layout, text []byte, step int, parent member, key string, value *yaml.Node) []byte {
	lines := slices.Collect(bytes.Lines(text))
	if n := len(lines); n > 0 && !bytes.HasSuffix(text, []byte("\n")) {
		lines[n-1] = slices.Concat(lines[n-1], []byte(l.newline))
	}
	from, to, column := len(lines), len(lines), 0
	old, found := memberOf(parent.value, key)
	switch siblings := parent.value.Content; {
	case found:
		from, to, column = old.key.Line-1, endOf(lines, old.key), old.key.Column-1
	case len(siblings) > 0:
		last := siblings[len(siblings)-2]
		to, column = endOf(lines, last), last.Column-1
		from = to
	case parent.key != nil:
		to, column = endOf(lines, parent.key), parent.key.Column-1+step
		from = to
	}
	if to > len(lines) { // YAML also counts other line breaks than \n
		return nil
	}
	if len(parent.value.Content) == 0 && parent.key != nil {
		line := &lines[parent.key.Line-1]
		*line = bytes.Replace(*line, []byte(" {}"), nil, 1)
	}
	var added []byte
	if value != nil {
		block, _ := encodeYAML(mapOf(key, value), step) // the caller encodes it too
		for line := range bytes.Lines(block) {
			added = append(append(added, strings.Repeat(" ", column)...), line...)
		}
	}
	return bytes.Join(slices.Replace(lines, from, to, l.withNewlines(added)), nil)
}

// endOf returns the index after the last line of a key's value: the last that is indented further.
func endOf(lines [][]byte, key *yaml.Node) int {
	end := key.Line
	for i := end; i < len(lines); i++ {
		switch content := bytes.TrimSpace(lines[i]); {
		case len(content) == 0:
		case len(indentOf(lines[i])) >= key.Column, bytes.HasPrefix(content, []byte("- ")):
			end = i + 1
		case content[0] != '#':
			return end
		}
	}
	return end
}

// indentStep returns how far a file indents a map within a map.
func indentStep(root *yaml.Node) int {
	for pair := range slices.Chunk(root.Content, 2) {
		inner := pair[1]
		if inner.Kind == yaml.MappingNode && inner.Style != yaml.FlowStyle && len(inner.Content) > 0 {
			return max(2, inner.Content[0].Column-pair[0].Column)
		}
	}
	return 2
}

func encodeYAML(n *yaml.Node, step int) ([]byte, error) {
	var out bytes.Buffer
	encoder := yaml.NewEncoder(&out)
	encoder.SetIndent(step)
	err := errors.Join(encoder.Encode(n), encoder.Close())
	return out.Bytes(), err
}
