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

// isNumberOrBoolean reports whether text is exactly such a JSON value. "007" is not.
func isNumberOrBoolean(text []byte) bool {
	end, isNumber := rawjson.SkipNumber(text, 0)
	return isNumber && end == len(text) || isBoolean(text)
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
func wantedUnquoted(failure *jsonschema.ValidationError, quoted map[string][]byte) [][]byte {
	wanted := map[string][]byte{}
	var visit func(*jsonschema.ValidationError)
	visit = func(failure *jsonschema.ValidationError) {
		key := pathKey(failure.InstanceLocation)
		if raw := quoted[key]; raw != nil && wantsUnquoted(failure.ErrorKind, rawjson.Unquote(raw)) {
			wanted[key] = raw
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

// unquote returns a copy of args in which the given strings, slices of it, are bare.
func unquote(args []byte, quoted [][]byte) []byte {
	slices.SortFunc(quoted, func(a, b []byte) int { return rawjson.Offset(args, a) - rawjson.Offset(args, b) })
	converted, copied := make([]byte, 0, len(args)), 0
	for _, raw := range quoted {
		start := rawjson.Offset(args, raw)
		converted = rawjson.AppendUnquoted(append(converted, args[copied:start]...), raw)
		copied = start + len(raw)
	}
	return append(converted, args[copied:]...)
}
