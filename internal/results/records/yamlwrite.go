package records

import (
	"bytes"
	"errors"
	"io"
	"strings"

	"gopkg.in/yaml.v3"

	"contextweaver/internal/base/rawjson"
)

// A yamlWriter translates YAML's nodes, keeping the order of keys and the
// spelling of numbers.
type yamlWriter struct {
	translation
	lineStarts []int
	// aliasBudget is how many more bytes aliases may expand to. Past it they
	// are written by name, so that a small text cannot fill the memory.
	aliasBudget int
	inAlias     bool
}

// parse returns the documents, and sets rest to where they end. Text that is
// cut short is tried again without its last lines.
func (w *yamlWriter) parse() []*yaml.Node {
	w.rest = len(w.data)
	if w.rest > maxYAMLBytes {
		w.rest = bytes.LastIndexByte(w.data[:maxYAMLBytes], '\n') + 1
	}
	for range 3 {
		if w.rest <= w.start {
			break
		}
		if roots, err := yamlRoots(w.data[w.start:w.rest]); err == nil {
			for i := w.start; i < w.rest; _, i = lineAt(w.data, i) {
				w.lineStarts = append(w.lineStarts, i)
			}
			return roots
		}
		w.rest = bytes.LastIndexByte(w.data[:w.rest-1], '\n') + 1
	}
	return nil
}

func yamlRoots(text []byte) ([]*yaml.Node, error) {
	var roots []*yaml.Node
	for decoder := yaml.NewDecoder(bytes.NewReader(text)); ; {
		var doc yaml.Node
		if err := decoder.Decode(&doc); errors.Is(err, io.EOF) {
			return roots, nil
		} else if err != nil {
			return nil, err
		}
		switch root := doc.Content[0]; {
		case root.Kind != yaml.ScalarNode:
			roots = append(roots, root)
		case root.Value != "":
			return nil, errors.New("prose under front matter")
		}
	}
}

func (w *yamlWriter) startOf(n *yaml.Node) int {
	return w.lineStarts[min(max(n.Line, 1), len(w.lineStarts))-1]
}

// write translates a node whose text ends before end.
func (w *yamlWriter) write(n *yaml.Node, end, level int) {
	if w.inAlias {
		w.aliasBudget -= len(n.Value) + 8
	} else if n.Kind != yaml.ScalarNode || level < 3 || len(n.Value) > pieceBytes {
		w.markLines(n, end)
	}
	switch {
	case n.Kind == yaml.AliasNode && w.aliasBudget > 0 && level < maxTranslatedLevels:
		was := w.inAlias
		w.inAlias = true
		w.write(n.Alias, end, level+1)
		w.inAlias = was
	case n.Kind == yaml.AliasNode:
		w.json = rawjson.AppendString(w.json, "*"+n.Value)
	case n.Kind == yaml.MappingNode:
		w.writeMapping(n, end, level)
	case n.Kind == yaml.SequenceNode:
		w.json = append(w.json, '[')
		for i, item := range n.Content {
			w.json = appendComma(w.json)
			w.write(item, w.endBefore(n.Content[i+1:], end), level+1)
		}
		w.json = append(w.json, ']')
	default:
		w.json = appendYAMLScalar(w.json, n)
	}
}

func (w *yamlWriter) markLines(n *yaml.Node, end int) {
	start := w.startOf(n)
	if end <= start { // Its neighbour is on the same line.
		end = w.rest
		if n.Line < len(w.lineStarts) {
			end = w.lineStarts[n.Line]
		}
	}
	w.mark(start, end-1)
}

func (w *yamlWriter) endBefore(following []*yaml.Node, end int) int {
	if len(following) == 0 {
		return end
	}
	return w.startOf(following[0])
}

func (w *yamlWriter) writeMapping(n *yaml.Node, end, level int) {
	w.json = append(w.json, '{')
	pairs := w.merged(n, 0)
	for i := 0; i+1 < len(pairs); i += 2 {
		w.json = appendKey(w.json, pairs[i].Value)
		was := w.inAlias
		w.inAlias = was || pairs[i].Line < n.Line
		if w.inAlias {
			w.aliasBudget -= len(pairs[i].Value)
		}
		w.write(pairs[i+1], w.endBefore(pairs[i+2:], end), level+1)
		w.inAlias = was
	}
	w.json = append(w.json, '}')
}

// merged returns a mapping's keys and values in turn, with those that "<<"
// brings in after its own.
func (w *yamlWriter) merged(n *yaml.Node, level int) []*yaml.Node {
	at := 0
	for at < len(n.Content) && n.Content[at].Tag != "!!merge" {
		at += 2
	}
	if at >= len(n.Content) || w.aliasBudget <= 0 || level > maxTranslatedLevels {
		return n.Content
	}
	bases := n.Content[at+1 : at+2]
	if bases[0].Kind == yaml.SequenceNode {
		bases = bases[0].Content
	}
	var pairs []*yaml.Node
	seen := map[string]bool{"<<": true}
	add := func(more []*yaml.Node) {
		w.aliasBudget -= 8 * len(more)
		for i := 0; i+1 < len(more); i += 2 {
			if !seen[more[i].Value] {
				seen[more[i].Value] = true
				pairs = append(pairs, more[i], more[i+1])
			}
		}
	}
	add(n.Content)
	for _, base := range bases {
		if base.Alias != nil {
			base = base.Alias
		}
		if base.Kind != yaml.MappingNode || w.aliasBudget <= 0 {
			return n.Content
		}
		add(w.merged(base, level+1))
	}
	return pairs
}

func appendYAMLScalar(out []byte, n *yaml.Node) []byte {
	switch {
	case n.Tag == "!!null":
		return append(out, "null"...)
	case n.Tag == "!!bool" && n.Style == 0:
		return append(out, strings.ToLower(n.Value)...)
	case n.Style == 0 && isJSONNumber([]byte(n.Value)):
		return append(out, n.Value...)
	}
	return rawjson.AppendString(out, n.Value)
}
