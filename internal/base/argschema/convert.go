package argschema

import (
	"maps"
	"slices"
	"strings"

	"github.com/santhosh-tekuri/jsonschema/v6"
	"github.com/santhosh-tekuri/jsonschema/v6/kind"

	"contextweaver/internal/base/rawjson"
)

// Conversion follows the validator's complaints, so valid arguments never change.

// A quotedValue is a string in the arguments that holds a number or a boolean.
type quotedValue struct {
	text       []byte
	start, end int // in the arguments, quotes included
}

// isNumberOrBoolean reports whether text is exactly such a JSON value. "007" is not.
func isNumberOrBoolean(text []byte) bool {
	end, ok := rawjson.SkipNumber(text, 0)
	isNumber := ok && end == len(text)
	return isNumber || isBoolean(text)
}

func isBoolean(text []byte) bool {
	return string(text) == "true" || string(text) == "false"
}

func asksForString(s *jsonschema.Schema) bool {
	return s.Types != nil && slices.Contains(s.Types.ToStrings(), "string")
}

func pathKey(path []string) string {
	return strings.Join(path, "\x00")
}

// wantedUnquoted returns those of the quoted values that failed for being strings.
func wantedUnquoted(failure *jsonschema.ValidationError, quoted map[string]quotedValue) []quotedValue {
	wanted := map[string]quotedValue{}
	var visit func(*jsonschema.ValidationError)
	visit = func(failure *jsonschema.ValidationError) {
		key := pathKey(failure.InstanceLocation)
		if value, ok := quoted[key]; ok && wantsUnquoted(failure.ErrorKind, value.text) {
			wanted[key] = value
		}
		for _, cause := range failure.Causes {
			visit(cause)
		}
	}
	visit(failure)
	return slices.Collect(maps.Values(wanted))
}

func wantsUnquoted(complaint jsonschema.ErrorKind, text []byte) bool {
	isText := func(value any) bool { return literal(value) == string(text) }
	switch complaint := complaint.(type) {
	case *kind.Type:
		if isBoolean(text) {
			return slices.Contains(complaint.Want, "boolean")
		}
		return slices.Contains(complaint.Want, "number") || slices.Contains(complaint.Want, "integer")
	case *kind.Enum:
		return slices.ContainsFunc(complaint.Want, isText)
	case *kind.Const:
		return isText(complaint.Want)
	}
	return false
}

// unquote returns a copy of args in which the given values have lost their quotes.
func unquote(args []byte, quoted []quotedValue) []byte {
	slices.SortFunc(quoted, func(a, b quotedValue) int { return a.start - b.start })
	converted := make([]byte, 0, len(args))
	copied := 0
	for _, value := range quoted {
		converted = append(converted, args[copied:value.start]...)
		converted = append(converted, value.text...)
		copied = value.end
	}
	return append(converted, args[copied:]...)
}
