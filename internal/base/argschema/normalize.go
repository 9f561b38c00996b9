package argschema

import (
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"
)

const (
	// maxDepth bounds the nesting of schemas and of arguments.
	maxDepth = 128
	// maxSchemaNodes bounds the objects and booleans of a schema: compiling is quadratic in them.
	maxSchemaNodes = 10000
	// maxDigits bounds a number's length and its exponent, because the validator computes exactly.
	maxDigits = 1000
)

// checkSize refuses a decoded schema that would take long to compile.
func checkSize(value any, depth int, nodes *int) error {
	var children []any
	switch value := value.(type) {
	case json.Number:
		if isHuge(string(value)) {
			return fmt.Errorf("the schema has a number of over %d digits", maxDigits)
		}
	case bool:
		*nodes++
	case map[string]any:
		*nodes++
		children = slices.Collect(maps.Values(value))
	case []any:
		children = value
	}
	if depth > maxDepth || *nodes > maxSchemaNodes {
		return fmt.Errorf("the schema is too large: the limits are %d parts, nested %d deep", maxSchemaNodes, maxDepth)
	}
	for _, child := range children {
		if err := checkSize(child, depth+1, nodes); err != nil {
			return err
		}
	}
	return nil
}

func isHuge(number string) bool {
	if len(number) > maxDigits {
		return true
	}
	e := strings.IndexAny(number, "eE")
	if e < 0 {
		return false
	}
	exponent, err := strconv.Atoi(number[e+1:])
	return err != nil || exponent > maxDigits || exponent < -maxDigits
}

// normalize rewrites, in place, the habits of OpenAPI, of draft 3 and of schema
// generators into JSON Schema. It also looks under unknown keywords, since a
// reference can point there.
func normalize(value any) {
	if list, ok := value.([]any); ok {
		for _, element := range list {
			normalize(element)
		}
	}
	schema, ok := value.(map[string]any)
	if !ok {
		return
	}
	liftRequired(schema)
	for keyword, value := range schema {
		named, isObject := value.(map[string]any)
		needless := value == nil || (!isObject && isAnnotation(keyword))
		mistyped := keyword == "required" && !isList(value)
		switch {
		case keyword == "const" || keyword == "default": // data, which may be null
		case needless || mistyped:
			delete(schema, keyword)
		case keyword == "enum": // data, not schemas
		case holdsNamedSchemas(keyword):
			normalize(slices.Collect(maps.Values(named)))
		default:
			normalize(value)
		}
	}
	if schema["nullable"] == true {
		allowNull(schema)
	}
}

// isAnnotation names keywords that constrain nothing, yet fail compilation if mistyped.
func isAnnotation(keyword string) bool {
	switch keyword {
	case "title", "description", "examples", "format", "deprecated", "readOnly", "writeOnly", "$comment":
		return true
	}
	return false
}

func holdsNamedSchemas(keyword string) bool {
	switch keyword {
	case "properties", "patternProperties", "$defs", "definitions", "dependencies", "dependentSchemas", "dependentRequired":
		return true
	}
	return false
}

func isList(value any) bool {
	_, ok := value.([]any)
	return ok
}

// liftRequired moves each property's "required": true into its parent's list.
func liftRequired(schema map[string]any) {
	properties, _ := schema["properties"].(map[string]any)
	for _, name := range slices.Sorted(maps.Keys(properties)) {
		if property, _ := properties[name].(map[string]any); property["required"] == true {
			schema["required"] = including(schema["required"], name)
		}
	}
}

// allowNull gives "nullable": true its meaning.
func allowNull(schema map[string]any) {
	if name, ok := schema["type"].(string); ok {
		schema["type"] = []any{name}
	}
	for keyword, null := range map[string]any{"type": "null", "enum": nil} {
		if isList(schema[keyword]) {
			schema[keyword] = including(schema[keyword], null)
		}
	}
	otherwise := map[string]any{}
	for _, keyword := range []string{"$ref", "allOf", "anyOf", "oneOf", "const"} {
		if value, ok := schema[keyword]; ok {
			otherwise[keyword] = value
			delete(schema, keyword)
		}
	}
	if len(otherwise) > 0 {
		schema["anyOf"] = []any{otherwise, map[string]any{"type": "null"}}
	}
}

// including returns a list that holds a scalar. What is no list counts as an empty one.
func including(list, scalar any) []any {
	elements, _ := list.([]any)
	if slices.Contains(elements, scalar) {
		return elements
	}
	return append(elements, scalar)
}
