package catalog

import (
	"bytes"
	"encoding/json"
	"errors"

	"contextweaver/internal/base/argschema"
	"contextweaver/internal/base/rawjson"
	"contextweaver/internal/base/toolname"
)

// A Tool is one tool of one server. [ParseTool] makes one. It must not be
// changed once it is in a catalog; a copy may be.
type Tool struct {
	ID          string          // Server, a dot, and Name
	Server      string          // its server's name in lower case, with "-" for all but a-z, 0-9 and "_"
	Name        string          // the server's own name for it
	Description string          // whole; empty if the server sent none, or something other than text
	InputSchema json.RawMessage // exactly as sent; nil if absent
	Annotations json.RawMessage // exactly as sent; nil if absent
	Raw         json.RawMessage // the whole definition, exactly as sent
	ReadOnly    bool            // whether it is annotated with readOnlyHint: true

	schema *argschema.Schema
}

// ParseTool reads one element of a tools/list result, and keeps a copy of it.
// Only the name has to be right: any other field that is mistyped counts as absent.
func ParseTool(server string, raw json.RawMessage) (*Tool, error) {
	t := &Tool{Server: toolname.Server(server), Raw: bytes.Clone(raw)}
	isObject := rawjson.EachMember(t.Raw, func(key, value []byte) bool {
		value = value[:len(value):len(value)] // so that appending to a field cannot overwrite Raw
		switch string(key) {
		case "name":
			t.Name = string(rawjson.Unquote(value))
		case "description":
			t.Description = string(rawjson.Unquote(value))
		case "inputSchema":
			t.InputSchema = value
		case "annotations":
			t.Annotations = value
		}
		return true
	})
	if !isObject {
		return nil, errors.New("a tool's definition must be a JSON object")
	}
	if t.Name == "" {
		return nil, errors.New(`a tool's definition needs a "name" that is text`)
	}
	t.ID = t.Server + "." + t.Name
	t.ReadOnly = string(rawjson.Get(t.Annotations, "readOnlyHint")) == "true"
	t.schema = argschema.New(t.InputSchema)
	return t, nil
}

// Check validates a JSON object of arguments against the tool's schema, and
// returns the arguments to send. Those are args itself if they are valid, or else
// a copy with their only valid reading: a string such as "8", "true" or "[1]"
// loses its quotes, and a parameter that is null but may not be is left out.
// A required parameter may be missing if it has a default. Empty args mean {}.
//
// Duplicate keys are refused, and so are keys that differ from the schema's only
// by letter case. If [Tool.SchemaError] is not nil, nothing else is checked. The
// error lists up to 20 faults on one line, and never repeats a value.
func (t *Tool) Check(args json.RawMessage) (json.RawMessage, error) {
	return t.inputSchema().Check(args)
}

// SchemaError says why the tool's schema cannot be compiled, or is nil.
func (t *Tool) SchemaError() error {
	return t.inputSchema().Err()
}

func (t *Tool) inputSchema() *argschema.Schema {
	if t.schema == nil || !t.schema.Is(t.InputSchema) { // made by hand, or a changed copy
		return argschema.New(t.InputSchema)
	}
	return t.schema
}
