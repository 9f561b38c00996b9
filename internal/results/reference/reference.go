// Package reference finds {"$artifact": …} in a call's arguments, by which a
// result goes from one tool to another without entering the model's context.
// Start with [Expand].
package reference

import (
	"bytes"
	"encoding/json"
	"slices"
	"strings"

	"contextweaver/internal/base/fault"
	"contextweaver/internal/base/rawjson"
)

const (
	key          = "$artifact"
	handlePrefix = "artifact:"
)

// Limits on one call's arguments.
const (
	maxRefs  = 100
	maxBytes = 64 << 20
	maxDepth = 128
)

// A Ref names a stored result, or the part of it that one of the selectors picks.
type Ref struct {
	Handle                     string
	Lines, Grep, JQ, SQL, Part string
}

// A Resolver returns the JSON value that a reference stands for, in at most maxBytes.
type Resolver func(ref Ref, maxBytes int) (json.RawMessage, error)

// Expand returns valid JSON with each reference replaced and all else unchanged.
// What a reference brings in is not searched for further ones.
func Expand(args json.RawMessage, resolve Resolver) (json.RawMessage, error) {
	if !bytes.Contains(args, []byte(key)) {
		return args, nil
	}
	var out []byte
	copied, refs := 0, 0 // how much of args out accounts for
	err := walk(args, 0, 0, func(value []byte, start int) error {
		object := referenceIn(value)
		if object == nil {
			return nil
		}
		refs++
		if refs > maxRefs {
			return fault.New(fault.ArgsInvalid, "args has more than %d references. The tool did not run.", maxRefs)
		}
		ref, err := parse(object)
		if err != nil {
			return err
		}
		resolved, err := resolve(ref, max(1, maxBytes-len(out)))
		out = append(append(out, args[copied:start]...), resolved...)
		copied = start + len(value)
		return err
	})
	if err != nil {
		return nil, err
	}
	return append(out, args[copied:]...), nil
}

// Count returns the number of references in args.
func Count(args json.RawMessage) (refs int) {
	if !bytes.Contains(args, []byte(key)) {
		return 0
	}
	// What is nested too deep is not counted.
	_ = walk(args, 0, 0, func(value []byte, _ int) error {
		if referenceIn(value) != nil {
			refs++
		}
		return nil
	})
	return refs
}

// BareHandles returns the distinct values in args that are nothing but a handle.
// Their sender most likely meant a reference.
func BareHandles(args json.RawMessage) (handles []string) {
	const longest = 100
	if !bytes.Contains(args, []byte(handlePrefix)) {
		return nil
	}
	// Arguments that are nested too deep are passed on as they are.
	_ = walk(args, 0, 0, func(value []byte, _ int) error {
		if rawjson.Kind(value) != '"' || len(value) > longest {
			return nil
		}
		text := strings.TrimSpace(string(rawjson.Unquote(value)))
		if strings.HasPrefix(text, handlePrefix) && len(handles) < maxRefs && !slices.Contains(handles, text) {
			handles = append(handles, text)
		}
		return nil
	})
	return handles
}

// walk visits each scalar and each reference in value, which starts at an offset of the arguments.
func walk(value []byte, start, depth int, visit func(value []byte, start int) error) error {
	if depth > maxDepth {
		return fault.New(fault.ArgsInvalid, "args is nested more than %d deep. The tool did not run.", maxDepth)
	}
	cursor := rawjson.NewCursor(value)
	walkChild := func() error {
		childStart := start + cursor.Offset()
		return walk(cursor.Value(), childStart, depth+1, visit)
	}
	switch {
	case cursor.Kind() == '{' && rawjson.Get(value, key) == nil:
		for range cursor.Members() {
			if err := walkChild(); err != nil {
				return err
			}
		}
	case cursor.Kind() == '[':
		for range cursor.Elements() {
			if err := walkChild(); err != nil {
				return err
			}
		}
	default:
		return visit(value, start)
	}
	return nil
}

// referenceIn returns the reference that a value is, or nil. Where a schema asks
// for a string, models send a reference as the JSON text of one. A string whose
// "$artifact" is no handle, and no "@id" of a batch, is the user's own JSON.
func referenceIn(value []byte) []byte {
	switch rawjson.Kind(value) {
	case '{':
		return value
	case '"':
		if !bytes.Contains(value, []byte(key)) {
			return nil
		}
		text := bytes.TrimSpace(rawjson.Unquote(value))
		handle := rawjson.GetString(text, key)
		if (strings.HasPrefix(handle, handlePrefix) || strings.HasPrefix(handle, "@")) && rawjson.Valid(text) {
			return text
		}
	}
	return nil
}

func parse(object []byte) (ref Ref, _ error) {
	fields := map[string]*string{
		key: &ref.Handle, "lines": &ref.Lines, "grep": &ref.Grep, "jq": &ref.JQ, "sql": &ref.SQL, "part": &ref.Part,
	}
	selectors := 0
	for name, value := range rawjson.Members(object) {
		field := fields[string(name)]
		if field == nil || rawjson.Kind(value) != '"' {
			return ref, errMalformed
		}
		*field = string(rawjson.Unquote(value))
		delete(fields, string(name))
		if string(name) != key && *field != "" {
			selectors++
		}
	}
	if selectors > 1 {
		return ref, errMalformed
	}
	return ref, nil
}

var errMalformed = fault.New(fault.ArgsInvalid, `a reference is {"$artifact": "artifact:…"}, with at most one more string: `+
	`"lines", "grep", "jq", "sql" or "part". The tool did not run.`)
