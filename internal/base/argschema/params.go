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
	Required    bool     // it is listed as such, and has no default
	Types       []string // JSON Schema's names, less "null"; an array of strings is "string[]"
	Values      [][]byte // the raw JSON of its enum or constants, less null

	hasDefault bool
	objects    [][]byte // the schemas that give properties to it, or to its items
}

// Params lists the parameters of a schema in its own order, without compiling
// it. It follows local references and combinations, and skips what is malformed.
func Params(raw []byte) []Param { return listParams(raw, raw) }

// Fields lists the properties of a parameter that is an object or an array of objects,
// given the schema that it is from. It lists none if the object has several shapes.
func (p Param) Fields(schema []byte) []Param {
	if len(p.objects) != 1 {
		return nil
	}
	return listParams(schema, p.objects[0])
}

func listParams(root, object []byte) []Param {
	l := paramLister{root: root, room: maxParamBytes, positions: map[string]int{}}
	l.object(object, true, 0)
	for i, p := range l.params {
		l.params[i].Required = p.Required && !p.hasDefault
	}
	return l.params
}

// A paramLister gathers the parameters of one schema.
type paramLister struct {
	root      []byte
	room      int // in bytes still to be read
	params    []Param
	positions map[string]int // in params, by name
}

// withinLimits counts raw as read, and reports whether reading may go on.
func (l *paramLister) withinLimits(raw []byte, depth int) bool {
	l.room -= len(raw)
	return l.room >= 0 && depth <= maxParamDepth
}

// object collects the properties of raw. Within an alternative, nothing is mandatory.
func (l *paramLister) object(raw []byte, mandatory bool, depth int) {
	if !l.withinLimits(raw, depth) {
		return
	}
	var required []byte
	for keyword, value := range rawjson.Members(raw) {
		switch string(keyword) {
		case "properties":
			for name, property := range rawjson.Members(value) {
				l.describe(l.param(name), property, depth)
			}
		case "required":
			required = value
		case "$ref":
			l.object(l.resolve(value), mandatory, depth+1)
		case "allOf", "anyOf", "oneOf":
			for part := range rawjson.Elements(value) {
				l.object(part, mandatory && string(keyword) == "allOf", depth+1)
			}
		}
	}
	for name := range rawjson.Elements(required) {
		if mandatory && rawjson.Kind(name) == '"' {
			l.param(rawjson.Unquote(name)).Required = true
		}
	}
}

// param returns the parameter of that name, adding it if it is new.
func (l *paramLister) param(name []byte) *Param {
	i, known := l.positions[string(name)]
	if !known {
		i = len(l.params)
		l.params = append(l.params, Param{Name: string(name)})
		l.positions[l.params[i].Name] = i
	}
	return &l.params[i]
}

func (l *paramLister) describe(p *Param, raw []byte, depth int) {
	if !l.withinLimits(raw, depth) {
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
			l.addType(p, value, raw, depth)
			for name := range rawjson.Elements(value) {
				l.addType(p, name, raw, depth)
			}
		case "properties":
			p.objects = append(p.objects, raw)
		case "default":
			p.hasDefault = true
		case "const":
			p.addValue(value)
		case "enum":
			for option := range rawjson.Elements(value) {
				p.addValue(option)
			}
		case "$ref":
			l.describe(p, l.resolve(value), depth+1)
		case "allOf", "anyOf", "oneOf":
			for part := range rawjson.Elements(value) {
				l.describe(p, part, depth+1)
			}
		}
	}
}

func (p *Param) addValue(raw []byte) {
	if rawjson.Kind(raw) != 'n' {
		p.Values = append(p.Values, raw)
	}
}

func (l *paramLister) addType(p *Param, rawName, schema []byte, depth int) {
	name := string(rawjson.Unquote(rawName))
	switch name {
	case "string", "integer", "number", "boolean", "object":
	case "array":
		var item Param
		if l.withinLimits(schema, depth) {
			l.describe(&item, rawjson.Get(schema, "items"), depth+1)
		}
		if len(item.Types) == 1 {
			name = item.Types[0] + "[]"
			p.objects = append(p.objects, item.objects...)
		}
	default:
		return
	}
	if !slices.Contains(p.Types, name) {
		p.Types = append(p.Types, name)
	}
}

// resolve returns what a reference within the schema points at, or nil.
func (l *paramLister) resolve(ref []byte) []byte {
	pointer, isLocal := strings.CutPrefix(string(rawjson.Unquote(ref)), "#/")
	if !isLocal || !l.withinLimits(l.root, 0) {
		return nil
	}
	path := strings.Split(pointer, "/")
	for i, key := range path {
		path[i] = strings.ReplaceAll(strings.ReplaceAll(key, "~1", "/"), "~0", "~")
	}
	return rawjson.Get(l.root, path...)
}
