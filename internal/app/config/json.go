package config

import (
	"bytes"
	"errors"
	"fmt"
	"strings"

	"github.com/tailscale/hujson"
)

func parseJSON(data []byte) (*node, *Error) {
	if mistake := measureJSON(data); mistake != nil {
		return nil, mistake
	}
	lines := indexLines(data)
	root, err := hujson.Parse(append(data, '\n')) // a comment on the last line needs its newline
	if err == nil {
		return fromJSON(root, lines), nil
	}
	var line int
	_, _ = fmt.Sscanf(err.Error(), "hujson: line %d", &line) // without one, the file is named alone
	cause := errors.Unwrap(err).Error()
	if strings.HasPrefix(cause, "invalid literal") { // it goes on to quote the value
		cause = `a malformed value; put text in double quotes, and write \ as \\`
	}
	return nil, errorAt(min(line, lines.at(len(data)-1)), "invalid JSON: %s", cause)
}

// measureJSON applies the limits before parsing, since the parser recurses without any.
func measureJSON(data []byte) *Error {
	depth, values := 0, 0
	for rest := data; len(rest) > 0; {
		c := rest[0]
		rest = rest[1:]
		switch {
		case c == '"':
			rest = skipString(rest)
		case c == '/' && bytes.HasPrefix(rest, []byte("/")):
			_, rest, _ = bytes.Cut(rest, []byte("\n"))
		case c == '/' && bytes.HasPrefix(rest, []byte("*")):
			_, rest, _ = bytes.Cut(rest[1:], []byte("*/"))
		case c == '{' || c == '[':
			depth++
			values++
		case c == '}' || c == ']':
			depth--
		case c == ',':
			values++
		}
		if mistake := checkSize(0, depth, values); mistake != nil {
			mistake.Line = 1 + bytes.Count(data[:len(data)-len(rest)], []byte("\n"))
			return mistake
		}
	}
	return nil
}

// skipString returns what follows the first quote that is not escaped.
func skipString(rest []byte) []byte {
	for i := 0; i < len(rest); i++ {
		switch rest[i] {
		case '\\':
			i++
		case '"':
			return rest[i+1:]
		}
	}
	return nil
}

func fromJSON(v hujson.Value, lines lineEnds) *node {
	n := &node{line: lines.at(v.StartOffset)}
	switch v := v.Value.(type) {
	case *hujson.Object:
		n.kind = kindMap
		for _, member := range v.Members {
			name, child := fromJSON(member.Name, lines), fromJSON(member.Value, lines)
			child.key, child.line = name.scalar, name.line
			n.children = append(n.children, child)
		}
	case *hujson.Array:
		n.kind = kindList
		for _, element := range v.Elements {
			n.children = append(n.children, fromJSON(element, lines))
		}
	case hujson.Literal:
		if v.Kind() == '"' {
			n.kind, n.scalar = kindText, v.String()
		} else if v.Kind() != 'n' {
			n.kind, n.scalar = kindLiteral, string(v)
		}
	}
	return n
}
