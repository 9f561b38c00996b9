package builtin

import (
	"encoding/json"
	"reflect"
	"strings"

	"contextweaver/internal/base/rawjson"
)

// schemaOf returns the JSON Schema of a struct of arguments. A field is required
// unless its json tag has omitempty or it has a default. Other tags:
//
//	help:"…"          its description
//	enum:"a,b"        its values, or those of its items
//	default:"10"      its value when absent
//	min:"1" max:"50"  bounds of a number, of a string's length or of a list's
func schemaOf(t reflect.Type) json.RawMessage { return typeSchema(t, "").Bytes() }

func typeSchema(t reflect.Type, tag reflect.StructTag) rawjson.Object {
	var schema rawjson.Object
	switch t.Kind() {
	case reflect.Pointer:
		return typeSchema(t.Elem(), tag)
	case reflect.Struct:
		return structSchema(t)
	case reflect.Bool:
		return schema.String("type", "boolean")
	case reflect.Int, reflect.Int64:
		return bounded(schema.String("type", "integer"), tag, "minimum", "maximum")
	case reflect.Float32, reflect.Float64:
		return bounded(schema.String("type", "number"), tag, "minimum", "maximum")
	case reflect.String:
		return enumerated(bounded(schema.String("type", "string"), tag, "minLength", "maxLength"), tag)
	case reflect.Slice:
		if t != reflect.TypeFor[json.RawMessage]() {
			items := enumerated(typeSchema(t.Elem(), ""), tag)
			return bounded(schema.String("type", "array").Raw("items", items.Bytes()), tag, "minItems", "maxItems")
		}
	}
	return schema
}

func structSchema(t reflect.Type) rawjson.Object {
	var properties rawjson.Object
	var required [][]byte
	for _, field := range reflect.VisibleFields(t) {
		name, options, _ := strings.Cut(field.Tag.Get("json"), ",")
		if name == "" || name == "-" {
			continue
		}
		schema, fallback := typeSchema(field.Type, field.Tag), defaultOf(field)
		if help := field.Tag.Get("help"); help != "" {
			schema = schema.String("description", help)
		}
		properties = properties.Raw(name, schema.Raw("default", fallback).Bytes())
		if options == "" && fallback == nil {
			required = append(required, rawjson.Quote(name))
		}
	}
	schema := rawjson.Object{}.String("type", "object").Raw("properties", properties.Bytes())
	if required != nil {
		schema = schema.Raw("required", rawjson.Array(required...))
	}
	return schema.Raw("additionalProperties", []byte("false"))
}

func bounded(schema rawjson.Object, tag reflect.StructTag, least, most string) rawjson.Object {
	return schema.Raw(least, []byte(tag.Get("min"))).Raw(most, []byte(tag.Get("max")))
}

func enumerated(schema rawjson.Object, tag reflect.StructTag) rawjson.Object {
	var values [][]byte
	for value := range strings.FieldsFuncSeq(tag.Get("enum"), func(r rune) bool { return r == ',' }) {
		values = append(values, rawjson.Quote(value))
	}
	if values == nil {
		return schema
	}
	return schema.Raw("enum", rawjson.Array(values...))
}

func defaultOf(field reflect.StructField) json.RawMessage {
	value, ok := field.Tag.Lookup("default")
	switch {
	case !ok:
		return nil
	case field.Type.Kind() == reflect.String:
		return rawjson.Quote(value)
	}
	return json.RawMessage(value)
}

// withDefaults adds to args the defaults of the fields that they lack.
func withDefaults(args json.RawMessage, t reflect.Type) json.RawMessage {
	completed := rawjson.Extend(args)
	for _, field := range reflect.VisibleFields(t) {
		if name, _, _ := strings.Cut(field.Tag.Get("json"), ","); name != "" && rawjson.Get(args, name) == nil {
			completed = completed.Raw(name, defaultOf(field))
		}
	}
	return completed.Bytes()
}
