package catalog

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"strconv"
	"strings"

	"gopkg.in/yaml.v3"

	"contextweaver/internal/base/rawjson"
)

// Aliases can nest for ever or multiply a small file, so what they expand to is bounded.
const (
	maxYAMLDepth  = 500
	yamlBaseBytes = 8 << 20
	yamlGrowth    = 20 // times the file's size, on top of yamlBaseBytes
)

// yamlToJSON converts one YAML document, keeping the order of keys and the spelling of numbers.
func yamlToJSON(data []byte) ([]byte, error) {
	var doc yaml.Node
	decoder := yaml.NewDecoder(bytes.NewReader(data))
	if err := decoder.Decode(&doc); errors.Is(err, io.EOF) {
		return nil, errors.New("the file holds only comments")
	} else if err != nil {
		return nil, fmt.Errorf("invalid or cut short: %w", err)
	}
	if err := decoder.Decode(new(yaml.Node)); !errors.Is(err, io.EOF) {
		return nil, errors.New(`more than one YAML document; list the servers under "servers" instead`)
	}
	c := yamlConverter{room: min(yamlBaseBytes+yamlGrowth*len(data), maxSnapshotBytes)}
	err := c.value(doc.Content[0], 0)
	return c.out, err
}

type yamlConverter struct {
	out  []byte
	room int // in bytes
}

// resolve follows an alias, and counts the node against the limits of size and depth.
func (c *yamlConverter) resolve(node *yaml.Node, depth int) (*yaml.Node, error) {
	line := node.Line
	if node.Kind == yaml.AliasNode {
		node = node.Alias
	}
	c.room -= len(node.Value) + len(`"",`)
	if c.room < 0 || depth > maxYAMLDepth {
		return nil, fmt.Errorf("line %d: too large or too deep once aliases are expanded; use $ref within a schema instead", line)
	}
	return node, nil
}

func (c *yamlConverter) value(node *yaml.Node, depth int) error {
	node, err := c.resolve(node, depth)
	if err != nil {
		return err
	}
	switch node.Kind {
	case yaml.MappingNode:
		c.out = append(c.out, '{')
		err = c.members(node, map[string]bool{}, depth+1)
		c.close('}')
	case yaml.SequenceNode:
		c.out = append(c.out, '[')
		for i := 0; i < len(node.Content) && err == nil; i++ {
			err = c.value(node.Content[i], depth+1)
		}
		c.close(']')
	default:
		c.out = appendScalar(c.out, node)
	}
	if depth > 0 {
		c.out = append(c.out, ',')
	}
	return err
}

func (c *yamlConverter) close(bracket byte) {
	c.out = append(bytes.TrimSuffix(c.out, []byte(",")), bracket)
}

// members writes those of a mapping's members that are not yet written: first
// its own, then those that it merges in with "<<".
func (c *yamlConverter) members(mapping *yaml.Node, written map[string]bool, depth int) error {
	var merged []*yaml.Node
	own := map[string]bool{}
	for i := 0; i < len(mapping.Content); i += 2 {
		key, err := c.resolve(mapping.Content[i], depth)
		switch value := mapping.Content[i+1]; {
		case err != nil:
		case key.ShortTag() == "!!merge":
			merged = append(merged, value)
		case key.Kind != yaml.ScalarNode || own[key.Value]:
			err = fmt.Errorf("line %d: a key must be text, and appear once", key.Line)
		case !written[key.Value]:
			own[key.Value], written[key.Value] = true, true
			c.out = append(rawjson.AppendString(c.out, key.Value), ':')
			err = c.value(value, depth)
		}
		if err != nil {
			return err
		}
	}
	return c.merge(merged, written, depth+1)
}

func (c *yamlConverter) merge(sources []*yaml.Node, written map[string]bool, depth int) error {
	for _, source := range sources {
		source, err := c.resolve(source, depth)
		switch {
		case err != nil:
		case source.Kind == yaml.MappingNode:
			err = c.members(source, written, depth)
		case source.Kind == yaml.SequenceNode:
			err = c.merge(source.Content, written, depth+1)
		default:
			err = fmt.Errorf(`line %d: "<<" merges only mappings`, source.Line)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// appendScalar keeps as text what JSON has no word for: dates, .inf, and
// numbers such as 0755 whose meaning depends on the version of YAML.
func appendScalar(out []byte, node *yaml.Node) []byte {
	text, tag := node.Value, node.ShortTag()
	isNumber := tag == "!!int" || tag == "!!float"
	end, spelledAsJSON := rawjson.SkipNumber([]byte(text), 0)
	switch {
	case tag == "!!null":
		return append(out, "null"...)
	case tag == "!!bool":
		return strconv.AppendBool(out, strings.EqualFold(text, "true"))
	case spelledAsJSON && end == len(text) && (isNumber || node.Style == 0):
		return append(out, text...)
	case isNumber && !hasLeadingZero(text):
		var number any
		if node.Decode(&number) == nil {
			if spelling, err := json.Marshal(number); err == nil {
				return append(out, spelling...)
			}
		}
	}
	return rawjson.AppendString(out, text)
}

func hasLeadingZero(number string) bool {
	return len(number) > 1 && number[0] == '0' && '0' <= number[1] && number[1] <= '9'
}
