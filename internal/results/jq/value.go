package jq

import (
	"bytes"
	"encoding/json"
	"slices"
	"unsafe"

	"github.com/itchyny/gojq"

	"contextweaver/internal/base/rawjson"
)

// Between stages a value is one of gojq's, or one of these two, which put off
// decoding. Decoded JSON takes about ten times the memory and loses key order.
type (
	// raw is valid JSON, with no space around it.
	raw []byte
	// list is an array whose elements may be raw or lists.
	list []any
)

// decode returns a value as gojq takes it. Numbers keep their spelling.
func decode(value any) any {
	switch value := value.(type) {
	case raw:
		return decodeRaw(value)
	case list:
		for i, element := range value {
			value[i] = decode(element)
		}
		return []any(value)
	}
	return value
}

func decodeRaw(value []byte) any {
	switch value[0] {
	case '{', '[':
		return decodeContainer(value, decodeRaw)
	case '"':
		return stringView(rawjson.Unquote(value))
	case 't', 'f':
		return value[0] == 't'
	case 'n':
		return nil
	}
	return json.Number(stringView(value))
}

func decodeContainer(value []byte, decodeChild func([]byte) any) any {
	if value[0] == '{' {
		object := map[string]any{}
		for key, member := range rawjson.Members(value) {
			object[stringView(key)] = decodeChild(member)
		}
		return object
	}
	array := []any{}
	for element := range rawjson.Elements(value) {
		array = append(array, decodeChild(element))
	}
	return array
}

// stringView makes a string without a copy, which is safe as the input never changes.
func stringView(text []byte) string { return unsafe.String(unsafe.SliceData(text), len(text)) }

// appendText appends a result for a reader: a string as its text, anything else
// as compact JSON without needless escapes.
func appendText(dst []byte, value any) []byte {
	if text, ok := value.(raw); ok && text[0] == '"' {
		value = decodeRaw(text)
	}
	if text, ok := value.(string); ok {
		return append(dst, text...)
	}
	return appendValue(dst, value, appendReadable)
}

// appendJSON appends a result for a program, with raw strings as they were.
func appendJSON(dst []byte, value any) []byte { return appendValue(dst, value, appendCompact) }

func appendValue(dst []byte, value any, appendRaw func(dst, value []byte) []byte) []byte {
	switch value := value.(type) {
	case raw:
		return appendRaw(slices.Grow(dst, len(value)+1), value)
	case list:
		dst = append(dst, '[')
		for _, element := range value {
			dst = append(appendValue(dst, element, appendRaw), ',')
		}
		return closeWith(dst, ']')
	}
	encoded, _ := gojq.Marshal(value) // It never fails.
	return append(dst, encoded...)
}

func appendCompact(dst, value []byte) []byte {
	buffer := bytes.NewBuffer(dst)
	_ = json.Compact(buffer, value) // The input was validated.
	return buffer.Bytes()
}

func appendReadable(dst, value []byte) []byte {
	switch value[0] {
	case '{':
		dst = append(dst, '{')
		for key, member := range rawjson.Members(value) {
			dst = append(rawjson.AppendString(dst, key), ':')
			dst = append(appendReadable(dst, member), ',')
		}
		return closeWith(dst, '}')
	case '[':
		dst = append(dst, '[')
		for element := range rawjson.Elements(value) {
			dst = append(appendReadable(dst, element), ',')
		}
		return closeWith(dst, ']')
	case '"':
		return rawjson.AppendString(dst, rawjson.Unquote(value))
	}
	return append(dst, value...)
}

// closeWith ends a container whose children are each followed by a comma.
func closeWith(dst []byte, closer byte) []byte {
	return append(bytes.TrimSuffix(dst, []byte(",")), closer)
}
