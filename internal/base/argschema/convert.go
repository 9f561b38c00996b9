package argschema

import (
	"bytes"
	"maps"
	"slices"
	"strings"

	"github.com/santhosh-tekuri/jsonschema/v6"
	"github.com/santhosh-tekuri/jsonschema/v6/kind"

	"contextweaver/internal/base/rawjson"
)

// Conversion follows the validator's complaints, so valid arguments never change.

// An edit is the one other reading of a part of the arguments: a string that
// holds JSON loses its quotes, and a parameter that is null is left out.
type edit struct {
	start, end int    // in the arguments
	text       []byte // that takes their place; nil removes a member
}

// quotedJSON returns the value that the text of a string may stand for, or nil. "007" stands for none.
// A list or an object is not checked yet, since it may be long and is seldom wanted.
func quotedJSON(text []byte) []byte {
	text = bytes.TrimSpace(text)
	switch string(text) {
	case "true", "false", "null":
		return text
	case "True", "False": // as Python prints them
		return bytes.ToLower(text)
	}
	end, ok := rawjson.SkipNumber(text, 0)
	isNumber := ok && end == len(text)
	if isNumber || rawjson.Kind(text) == '[' || rawjson.Kind(text) == '{' {
		return text
	}
	return nil
}

func asksFor(s *jsonschema.Schema, typeName string) bool {
	return s.Types != nil && slices.Contains(s.Types.ToStrings(), typeName)
}

func asksForString(s *jsonschema.Schema) bool { return asksFor(s, "string") }

func asksForNull(s *jsonschema.Schema) bool {
	inEnum := s.Enum != nil && slices.Contains(s.Enum.Values, nil)
	isConst := s.Const != nil && *s.Const == nil
	return asksFor(s, "null") || inEnum || isConst
}

func pathKey(path []string) string {
	return strings.Join(path, "\x00")
}

// wantedEdits returns those of the possible edits that answer a complaint.
func wantedEdits(failure *jsonschema.ValidationError, possible map[string]edit) []edit {
	wanted := map[string]edit{}
	var visit func(*jsonschema.ValidationError)
	visit = func(failure *jsonschema.ValidationError) {
		key := pathKey(failure.InstanceLocation)
		e, ok := possible[key]
		if ok && e.answers(failure.ErrorKind) {
			wanted[key] = e
		}
		for _, cause := range failure.Causes {
			visit(cause)
		}
	}
	visit(failure)
	maps.DeleteFunc(wanted, func(_ string, e edit) bool { return e.text != nil && !rawjson.Valid(e.text) })
	return slices.Collect(maps.Values(wanted))
}

func (e edit) answers(complaint jsonschema.ErrorKind) bool {
	isText := func(value any) bool { return literal(value) == string(e.text) }
	removes := e.text == nil
	switch complaint := complaint.(type) {
	case *kind.Type:
		return removes || slices.ContainsFunc(complaint.Want, e.hasType)
	case *kind.Enum:
		return removes || slices.ContainsFunc(complaint.Want, isText)
	case *kind.Const:
		return removes || isText(complaint.Want)
	}
	return false
}

func (e edit) hasType(name string) bool {
	switch rawjson.Kind(e.text) {
	case '{':
		return name == "object"
	case '[':
		return name == "array"
	case 't', 'f':
		return name == "boolean"
	case 'n':
		return name == "null"
	}
	return name == "number" || name == "integer"
}

// applyEdits returns a copy of args with the edits made, and every other byte as it was.
func applyEdits(args []byte, edits []edit) []byte {
	slices.SortFunc(edits, func(a, b edit) int { return a.start - b.start })
	edited := make([]byte, 0, len(args))
	copied := 0
	for _, e := range edits {
		edited = append(edited, args[copied:max(copied, e.start)]...)
		edited = append(edited, e.text...)
		copied = e.end
		// A member goes with the comma before it. The first has none, and takes the one after it.
		wasFirst := e.text == nil && edited[len(edited)-1] == '{'
		next := rawjson.SkipSpace(args, copied)
		if wasFirst && args[next] == ',' {
			copied = next + 1
		}
	}
	return append(edited, args[copied:]...)
}
