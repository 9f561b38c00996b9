package argschema

import (
	"encoding/json"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/santhosh-tekuri/jsonschema/v6"

	"contextweaver/internal/base/rawjson"
)

// The validator cannot be interrupted, and alternatives within a recursive
// schema cost it exponential time. So its steps are counted before it starts.
const (
	baseSteps    = 200000
	stepsPerByte = 4
	maxSteps     = 2000000
	// cheapSteps is how many look-ups or comparisons of text make one step.
	cheapSteps = 16
)

// A reader decodes arguments for the validator, and on the way finds what the
// validator cannot see: ambiguous keys, and work that would not end.
type reader struct {
	graph     *graph
	cursor    *rawjson.Cursor // before the next value to read
	path      []string
	steps     int                // that the validator may still take
	edits     map[string]edit    // that could be made, by pathKey
	objects   map[string]schemas // what applies to each object, by pathKey, if the schema has defaults
	faults    []fault
	abandoned bool // the arguments must not reach the validator
}

func newReader(g *graph, args []byte) reader {
	return reader{graph: g, cursor: rawjson.NewCursor(args), steps: min(baseSteps+stepsPerByte*len(args), maxSteps)}
}

func (r *reader) value(applied schemas) any {
	switch {
	case r.abandoned:
		return nil
	case len(r.path) > maxDepth:
		return r.abandon(fmt.Sprintf("nested more than %d deep", maxDepth))
	case r.steps < 0:
		return r.abandon("too intricate to check against this schema; send less at once, or nest it less deeply")
	}
	switch r.cursor.Kind() {
	case '{':
		return r.object(applied)
	case '[':
		return r.array(applied)
	case '"':
		return r.text(applied)
	case 't', 'f':
		return r.cursor.Value()[0] == 't'
	case 'n':
		r.cursor.Value()
		return nil
	}
	r.steps -= enumValues(applied)
	number := string(r.cursor.Value())
	if r.graph.validates && isHuge(number) {
		return r.abandon(fmt.Sprintf("a number may have at most %d digits, its exponent included", maxDigits))
	}
	return json.Number(number)
}

func (r *reader) object(applied schemas) map[string]any {
	r.noteObject(applied)
	object := map[string]any{}
	start := r.cursor.Offset() + len("{") // of the next member, with its comma
	for rawKey := range r.cursor.Members() {
		key := string(rawKey)
		r.path = append(r.path, key)
		_, repeated := object[key]
		if repeated {
			r.fault("duplicate key; give it once")
		} else if name := r.otherSpelling(key, applied); name != "" {
			r.fault("wrong letter case; the key is " + quote(name))
		}
		member := r.memberSchemas(applied, key)
		isNull := r.cursor.Kind() == 'n'
		object[key] = r.value(member)
		if repeated {
			delete(r.edits, pathKey(r.path)) // leaving one out would hide the fault
		} else if isNull && declares(applied, key) && !slices.ContainsFunc(member, asksForNull) {
			r.allow(edit{start: start, end: r.cursor.Offset()})
		}
		start = r.cursor.Offset()
		r.path = r.path[:len(r.path)-1]
		if r.abandoned {
			break
		}
	}
	return object
}

func (r *reader) array(applied schemas) []any {
	array := []any{}
	for range r.cursor.Elements() {
		r.path = append(r.path, strconv.Itoa(len(array)))
		array = append(array, r.value(r.elementSchemas(applied, len(array))))
		r.path = r.path[:len(r.path)-1]
		if r.abandoned {
			break
		}
	}
	return array
}

func (r *reader) text(applied schemas) string {
	r.steps -= enumValues(applied) / cheapSteps
	start := r.cursor.Offset()
	text := rawjson.Unquote(r.cursor.Value())
	value := quotedJSON(text)
	if value != nil && len(applied) > 0 && !slices.ContainsFunc(applied, asksForString) {
		r.allow(edit{start: start, end: r.cursor.Offset(), text: value})
	}
	return string(text)
}

// allow notes an edit of the value just read, to be made if the validator complains of it.
func (r *reader) allow(e edit) {
	if r.edits == nil {
		r.edits = map[string]edit{}
	}
	r.edits[pathKey(r.path)] = e
}

func (r *reader) noteObject(applied schemas) {
	if !r.graph.defaults || len(applied) == 0 {
		return
	}
	if r.objects == nil {
		r.objects = map[string]schemas{}
	}
	r.objects[pathKey(r.path)] = applied
}

// declares reports whether key names a parameter. In a free-form map, null may well be data.
func declares(object schemas, key string) bool {
	return slices.ContainsFunc(object, func(s *jsonschema.Schema) bool { return s.Properties[key] != nil })
}

func enumValues(applied schemas) (n int) {
	for _, s := range applied {
		if s.Enum != nil {
			n += len(s.Enum.Values)
		}
	}
	return n
}

func (r *reader) memberSchemas(parents schemas, key string) (applied schemas) {
	for _, s := range parents {
		property, declared := s.Properties[key]
		applied = r.apply(applied, property)
		for pattern, property := range s.PatternProperties {
			if pattern.MatchString(key) {
				applied, declared = r.apply(applied, property), true
			}
		}
		if !declared {
			applied = r.apply(r.apply(applied, asSchema(s.AdditionalProperties)), s.UnevaluatedProperties)
		}
		r.steps -= len(r.graph.inPlace[s.PropertyNames])
	}
	r.steps -= len(parents) / cheapSteps
	return applied
}

func (r *reader) elementSchemas(parents schemas, i int) (applied schemas) {
	for _, s := range parents {
		tuple, item := itemSchemas(s)
		if i < len(tuple) {
			item = tuple[i]
		}
		if item == nil {
			item = s.UnevaluatedItems
		}
		applied = r.apply(r.apply(applied, item), s.Contains)
	}
	r.steps -= len(parents) / cheapSteps
	return applied
}

// apply adds s, which may be nil, and all that comes with it.
func (r *reader) apply(applied schemas, s *jsonschema.Schema) schemas {
	if s == nil {
		return applied
	}
	more := r.graph.inPlace[s]
	r.steps -= len(more)
	if r.steps < 0 {
		return nil
	}
	if applied == nil {
		return slices.Clip(more) // shared, so a later append must copy
	}
	return append(applied, more...)
}

// otherSpelling returns the declared name that key equals but for letter case,
// or "" if there is none or key is declared itself. Some servers match keys
// without regard to case, and would read a value that nothing has checked.
func (r *reader) otherSpelling(key string, applied schemas) (name string) {
	for _, s := range applied {
		if s.Properties[key] != nil || slices.Contains(s.Required, key) {
			return ""
		}
	}
	for _, s := range applied {
		r.steps -= len(s.Properties) / cheapSteps
		for declared := range s.Properties {
			if strings.EqualFold(declared, key) {
				name = max(name, declared) // the same one, in whatever order the map yields them
			}
		}
	}
	return name
}

func (r *reader) fault(problem string) {
	r.faults = append(r.faults, newFault(r.path, problem))
}

func (r *reader) abandon(problem string) any {
	r.fault(problem)
	r.abandoned = true
	return nil
}

// verdict returns args, unless a fault was found.
func (r *reader) verdict(args []byte) ([]byte, error) {
	if len(r.faults) > 0 {
		return nil, report(r.faults)
	}
	return args, nil
}
