// Package strict mends the items of MCP's lists, so that a strict client accepts them. Such a
// client, like the TypeScript SDK, refuses a whole list for one mistyped field: behind a
// gateway, that would take the tools of every other server with it.
//
// [Tool] and [Offer] drop or replace what is mistyped, and return a sound item as it is.
package strict

import (
	"bytes"
	"slices"
	"strconv"
	"time"

	"contextweaver/internal/base/argschema"
	"contextweaver/internal/base/rawjson"
)

// A rule returns a value as a client accepts it, or nil if it is best left out.
type rule func(value []byte) []byte

// fields are the rules for the members of an object. Other members may be anything.
type fields map[string]rule

var (
	text   = ofKind(`"`)
	flag   = ofKind("tf")
	number = ofKind("-0123456789")
	object = ofKind("{")

	icons = listOf(having("src", objectOf(fields{
		"src": text, "mimeType": text, "sizes": listOf(text), "theme": oneOf("light", "dark"),
	})))

	// Clients look only at the top of a schema.
	schema = objectOf(fields{
		"type":       func([]byte) []byte { return []byte(`"object"`) },
		"properties": func(value []byte) []byte { return mendMembers(value, func(string) rule { return property }) },
		"required":   listOf(text),
	})

	tool = objectOf(fields{
		"title": text, "description": text, "icons": icons, "_meta": object,
		"inputSchema":  inputSchema,
		"outputSchema": outputSchema,
		"execution":    objectOf(fields{"taskSupport": oneOf("required", "optional", "forbidden")}),
		"annotations": objectOf(fields{
			"title": text, "readOnlyHint": flag, "destructiveHint": flag, "idempotentHint": flag, "openWorldHint": flag,
		}),
	})

	offer = objectOf(fields{
		"name": text, "title": text, "description": text, "icons": icons, "_meta": object,
		"mimeType": text, "size": number,
		"arguments": listOf(having("name", objectOf(fields{
			"name": text, "title": text, "description": text, "required": flag,
		}))),
		"annotations": objectOf(fields{
			"audience": listOf(oneOf("user", "assistant")), "priority": fraction, "lastModified": timestamp,
		}),
	})
)

// Tool mends the definition of a tool, which must be an object with a name.
func Tool(definition []byte) []byte {
	if rawjson.Get(definition, "inputSchema") == nil {
		definition = rawjson.Set(definition, "inputSchema", []byte("{}"))
	}
	return tool(definition)
}

// Offer mends the definition of a prompt, a resource or a resource template, which must be an object.
// One that lacks a name is given that one.
func Offer(definition []byte, name string) []byte {
	definition = offer(definition)
	if rawjson.Get(definition, "name") == nil {
		return rawjson.Set(definition, "name", rawjson.Quote(name))
	}
	return definition
}

func inputSchema(value []byte) []byte {
	if rawjson.Get(value, "type") == nil {
		value = rawjson.Set(value, "type", []byte(`"object"`))
	}
	return schema(value)
}

// outputSchema drops a schema that clients cannot compile. They check results against it, so it must not be guessed at.
func outputSchema(value []byte) []byte {
	if rawjson.GetString(value, "type") == "object" {
		value = schema(value)
	}
	if !argschema.IsPortable(value) {
		return nil
	}
	return value
}

// property writes the schemas true and false as objects. Any other that is none allows anything.
func property(value []byte) []byte {
	switch rawjson.Kind(value) {
	case '{':
		return value
	case 'f':
		return []byte(`{"not":{}}`)
	}
	return []byte("{}")
}

func fraction(value []byte) []byte {
	n, err := strconv.ParseFloat(string(value), 64)
	return keepIf(err == nil && n >= 0 && n <= 1, value)
}

func timestamp(value []byte) []byte {
	_, err := time.Parse(time.RFC3339, string(rawjson.Unquote(value)))
	return keepIf(err == nil, value)
}

func keepIf(sound bool, value []byte) []byte {
	if !sound {
		return nil
	}
	return value
}

// ofKind accepts the values that start with one of those bytes.
func ofKind(kinds string) rule {
	return func(value []byte) []byte {
		return keepIf(bytes.IndexByte([]byte(kinds), rawjson.Kind(value)) >= 0, value)
	}
}

func oneOf(names ...string) rule {
	return func(value []byte) []byte {
		return keepIf(slices.Contains(names, string(rawjson.Unquote(value))), value)
	}
}

// having drops an object that lacks a member once it is mended.
func having(key string, mend rule) rule {
	return func(value []byte) []byte {
		value = mend(value)
		return keepIf(rawjson.Get(value, key) != nil, value)
	}
}

func listOf(mend rule) rule {
	return func(list []byte) []byte {
		var kept [][]byte
		changed := false
		for element := range rawjson.Elements(list) {
			mended := mend(element)
			changed = changed || !bytes.Equal(mended, element)
			if mended != nil {
				kept = append(kept, mended)
			}
		}
		if changed {
			return rawjson.Array(kept...)
		}
		return keepIf(rawjson.Kind(list) == '[', list)
	}
}

func objectOf(rules fields) rule {
	ruleFor := func(key string) rule { return rules[key] }
	return func(value []byte) []byte { return mendMembers(value, ruleFor) }
}

// mendMembers applies to each member of an object its rule, if it has one.
func mendMembers(object []byte, ruleFor func(key string) rule) []byte {
	var kept rawjson.Object
	changed := false
	for key, value := range rawjson.Members(object) {
		mended := value
		if mend := ruleFor(string(key)); mend != nil {
			mended = mend(value)
			changed = changed || !bytes.Equal(mended, value)
		}
		kept = kept.Raw(string(key), mended)
	}
	if changed {
		return kept.Bytes()
	}
	return keepIf(rawjson.Kind(object) == '{', object)
}
