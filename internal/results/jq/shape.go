package jq

import (
	"fmt"
	"strings"

	"contextweaver/internal/base/rawjson"
	"contextweaver/internal/base/safetext"
)

const (
	shapeBytes = 500
	shapeKeys  = 20
	shapeDepth = 3
	keyBytes   = 40
)

// shapeOf outlines a JSON value in one short line, for whoever must write a filter
// for it: `an object {"total", "rows": array of 2000, the first {"id", "ref"}}`.
func shapeOf(value []byte) string {
	switch rawjson.Kind(value) {
	case '{':
		return "an object " + outlineWithin(value, shapeBytes)
	case '[':
		return "an " + outlineWithin(value, shapeBytes)
	}
	return scalarName(value)
}

// outlineWithin returns the deepest outline that fits in limit bytes. Only if
// none does are keys of the top level cut off.
func outlineWithin(value []byte, limit int) (text string) {
	for depth := shapeDepth; depth > 0; depth-- {
		text = outline(value, depth)
		if len(text) <= limit {
			break
		}
	}
	return safetext.Clip(text, limit)
}

// outline names the keys of depth levels of objects.
func outline(value []byte, depth int) string {
	switch rawjson.Kind(value) {
	case '{':
		return outlineObject(value, depth)
	case '[':
		n := lengthOf(value)
		if n == 0 || depth == 0 {
			return fmt.Sprintf("array of %d", n)
		}
		first := elementOf(value, 0)
		if first[0] == '[' {
			depth--
		}
		return fmt.Sprintf("array of %d, the first %s", n, outline(first, depth))
	}
	return scalarName(value)
}

func outlineObject(object []byte, depth int) string {
	if depth == 0 {
		return "{…}"
	}
	var keys []string
	for key, value := range rawjson.Members(object) {
		if len(keys) == shapeKeys {
			keys = append(keys, "…")
			break
		}
		name := string(rawjson.Quote(safetext.Clip(string(key), keyBytes)))
		if value[0] == '{' || value[0] == '[' {
			name += ": " + outline(value, depth-1)
		}
		keys = append(keys, name)
	}
	return "{" + strings.Join(keys, ", ") + "}"
}

func scalarName(value []byte) string {
	switch rawjson.Kind(value) {
	case '"':
		return "a string"
	case 't', 'f':
		return "a boolean"
	case 'n':
		return "null"
	}
	return "a number"
}
