package argschema

import (
	"slices"
	"strings"

	"contextweaver/internal/base/rawjson"
)

// Params reads only this much of a schema, however its references multiply or loop.
const (
	maxParamDepth = 6
	maxParamBytes = 2 * maxSchemaBytes
)

// A Param is a top-level property of a schema, as far as a reader needs to know it.
type Param struct {
	Name        string
	Description string
	Required    bool
	Types       []string // JSON Schema's names, less "null"; an array of strings is "string[]"
	Values      [][]byte // the raw JSON of its enum or constants, less null
}

// Params lists the parameters of a schema in its own order, without compiling
// it. It follows local references and combinations, and skips what is malformed.
func Params(raw []byte) []Param {
	o := outline{root: raw, room: maxParamBytes, positions: map[string]int{}}
	o.object(raw, true, 0)
	return o.params
}

type outline struct {
	root      []byte
	room      int // in bytes still to be read
	params    []Param
	positions map[string]int // in params, by name
}

func (o *outline) affords(raw []byte, depth int) bool {
	o.room -= len(raw)
	return o.room >= 0 && depth <= maxParamDepth
}

// object collects the properties of raw. Within an alternative, nothing is binding.
func (o *outline) object(raw []byte, binding bool, depth int) {
	if !o.affords(raw, depth) {
		return
	}
	var required []byte
	for keyword, value := range rawjson.Members(raw) {
		switch string(keyword) {
		case "properties":
			for name, property := range rawjson.Members(value) {
				o.describe(o.param(name), property, depth)
			}
		case "required":
			required = value
		case "$ref":
			o.object(o.resolve(value), binding, depth+1)
		case "allOf", "anyOf", "oneOf":
			for part := range rawjson.Elements(value) {
				o.object(part, binding && string(keyword) == "allOf", depth+1)
			}
		}
	}
	for name := range rawjson.Elements(required) {
		if binding && rawjson.Kind(name) == '"' {
			o.param(rawjson.Unquote(name)).Required = true
		}
	}
}

// param returns the parameter of that name, adding it if it is new.
func (o *outline) param(name []byte) *Param {
	i, known := o.positions[string(name)]
	if !known {
		i = len(o.params)
		o.params = append(o.params, Param{Name: string(name)})
		o.positions[o.params[i].Name] = i
	}
	return &o.params[i]
}

func (o *outline) describe(p *Param, raw []byte, depth int) {
	if !o.affords(raw, depth) {
		return
	}
	for keyword, value := range rawjson.Members(raw) {
		switch string(keyword) {
		case "description":
			p.Description = string(rawjson.Unquote(value))
		case "required":
			if depth == 0 && string(value) == "true" {
				p.Required = true
			}
		case "type":
			o.addType(p, value, raw, depth)
			for name := range rawjson.Elements(value) {
				o.addType(p, name, raw, depth)
			}
		case "const":
			p.addValue(value)
		case "enum":
			for option := range rawjson.Elements(value) {
				p.addValue(option)
			}
		case "$ref":
			o.describe(p, o.resolve(value), depth+1)
		case "allOf", "anyOf", "oneOf":
			for part := range rawjson.Elements(value) {
				o.describe(p, part, depth+1)
			}
		}
	}
}

func (p *Param) addValue(raw []byte) {
	if rawjson.Kind(raw) != 'n' {
		p.Values = append(p.Values, raw)
	}
}

func (o *outline) addType(p *Param, rawName, schema []byte, depth int) {
	name := string(rawjson.Unquote(rawName))
	switch name {
	case "string", "integer", "number", "boolean", "object":
	case "array":
		var item Param
		if o.affords(schema, depth) {
			o.describe(&item, rawjson.Get(schema, "items"), depth+1)
		}
		if len(item.Types) == 1 {
			name = item.Types[0] + "[]"
		}
	default:
		return
	}
	if !slices.Contains(p.Types, name) {
		p.Types = append(p.Types, name)
	}
}

// resolve returns what a reference within the schema points at, or nil.
func (o *outline) resolve(ref []byte) []byte {
	pointer, isLocal := strings.CutPrefix(string(rawjson.Unquote(ref)), "#/")
	if !isLocal || !o.affords(o.root, 0) {
		return nil
	}
	path := strings.Split(pointer, "/")
	for i, key := range path {
		path[i] = strings.ReplaceAll(strings.ReplaceAll(key, "~1", "/"), "~0", "~")
	}
	return rawjson.Get(o.root, path...)
}
