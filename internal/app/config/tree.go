package config

import (
	"bytes"
	"cmp"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"unicode/utf8"
)

const (
	maxBytes        = 16 << 20 // of JSON, in which some clients also keep their history
	maxWrittenBytes = 1 << 20  // of YAML and TOML, which people write
	maxDepth        = 64
	maxValues       = 500_000
)

type kind int

const (
	kindNull kind = iota
	kindText
	kindLiteral // a number or a boolean
	kindList
	kindMap
)

// node is a value in any of the formats.
type node struct {
	kind     kind
	key      string  // its name, in a map
	line     int     // of its key, if it has one
	scalar   string  // a literal keeps its spelling, so 0755 stays 0755
	children []*node // in the file's order, duplicate keys included
}

// member returns the value of a key, or a null node.
func (n *node) member(key string) *node {
	if i := slices.IndexFunc(n.children, func(m *node) bool { return m.key == key }); i >= 0 {
		return n.children[i]
	}
	return &node{line: n.line}
}

func (n *node) has(key string) bool { return n.member(key).kind != kindNull }

// lists reports whether n is a list that holds text.
func (n *node) lists(text string) bool {
	return n.kind == kindList && slices.ContainsFunc(n.children, func(item *node) bool { return item.scalar == text })
}

// parse reads data in the format that the file's name, or else its content, suggests.
func parse(name string, data []byte) (*node, *Error) {
	parser, limit := parseYAML, maxWrittenBytes
	size := len(data)
	data = toUTF8(data)
	switch format(name, data) {
	case ".json":
		parser, limit = parseJSON, maxBytes
	case ".toml":
		parser = parseTOML
	}
	switch {
	case size > limit:
		return nil, errorAt(0, "the file is larger than the limit of %d MiB; check that it is a config", limit>>20)
	case !utf8.Valid(data):
		line := 1 + slices.IndexFunc(bytes.Split(data, []byte("\n")), func(b []byte) bool { return !utf8.Valid(b) })
		return nil, errorAt(line, "this is not UTF-8; save the file as UTF-8")
	case len(bytes.TrimSpace(data)) == 0:
		return &node{}, nil
	}
	root, mistake := parser(data)
	return root, cmp.Or(pastingMistake(data, mistake), mistake)
}

// pastingMistake names what copying from a web page leaves in a file, which is hard to see and
// which parsers describe badly. YAML even accepts a no-break space in an indent, as part of a key.
func pastingMistake(data []byte, mistake *Error) *Error {
	const noBreakSpace = "\u00a0"
	number := 0
	for line := range bytes.Lines(data) {
		number++
		line = bytes.TrimLeft(line, " \t")
		failed := mistake != nil && mistake.Line == number
		switch {
		case bytes.HasPrefix(line, []byte(noBreakSpace)), failed && bytes.Contains(line, []byte(noBreakSpace)):
			return errorAt(number, "this line has a no-break space (U+00A0); type a plain space instead")
		case failed && bytes.HasPrefix(line, []byte("```")):
			return errorAt(number, "this line is a Markdown fence; remove it")
		}
	}
	return nil
}

func format(name string, data []byte) string {
	switch ext := strings.ToLower(filepath.Ext(name)); {
	case ext == ".json" || ext == ".toml":
		return ext
	case ext == ".yaml" || ext == ".yml":
		return ".yaml"
	case regexp.MustCompile(`^\s*[{/]`).Match(data):
		return ".json"
	case regexp.MustCompile(`^(\s|#.*\n)*(\[|[\w."-]+\s*=)`).Match(data):
		return ".toml"
	}
	return ".yaml"
}

func checkSize(line, depth, values int) *Error {
	switch {
	case depth > maxDepth:
		return errorAt(line, "values are nested more than %d deep; flatten them", maxDepth)
	case values > maxValues:
		return errorAt(line, "the config holds more than %d values, with aliases written out; make it smaller", maxValues)
	}
	return nil
}

// lineEnds holds the offset just past each newline of a text.
type lineEnds []int

func indexLines(data []byte) lineEnds {
	var ends lineEnds
	for i, b := range data {
		if b == '\n' {
			ends = append(ends, i+1)
		}
	}
	return ends
}

// at returns the line, from 1, that holds the byte at offset.
func (ends lineEnds) at(offset int) int {
	before, _ := slices.BinarySearch(ends, offset+1)
	return before + 1
}
