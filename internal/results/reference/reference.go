// Package reference finds {"$artifact": …} in a call's arguments, by which a
// result goes from one tool to another without entering the model's context.
// Start with [Expand].
package reference

import (
	"bytes"
	"encoding/json"

	"contextweaver/internal/base/fault"
	"contextweaver/internal/base/rawjson"
)

const key = "$artifact"

// Limits on one call's arguments.
const (
	maxRefs  = 100
	maxBytes = 64 << 20
	maxDepth = 128
)

// A Ref names a stored result, or the part of it that Lines or JQ selects.
type Ref struct {
	Handle, Lines, JQ string
}

// A Resolver returns the JSON value that a reference stands for, in at most maxBytes.
type Resolver func(ref Ref, maxBytes int) (json.RawMessage, error)

// Expand returns valid JSON with each reference replaced and all else unchanged.
// What a reference brings in is not searched for further ones.
func Expand(args json.RawMessage, resolve Resolver) (json.RawMessage, error) {
	if !bytes.Contains(args, []byte(key)) {
		return args, nil
	}
	e := expansion{args: args, resolve: resolve}
	if err := e.walk(args, 0, 0); err != nil {
		return nil, err
	}
	return append(e.out, args[e.copied:]...), nil
}

type expansion struct {
	args    []byte
	resolve Resolver
	out     []byte
	copied  int // how much of args out accounts for
	refs    int
}

// walk replaces the references in value, which is at args[start:].
func (e *expansion) walk(value []byte, start, depth int) error {
	if depth > maxDepth {
		return fault.New(fault.ArgsInvalid, "args is nested more than %d deep. The tool did not run.", maxDepth)
	}
	if rawjson.Get(value, key) != nil {
		return e.replace(value, start)
	}
	cursor := rawjson.NewCursor(value)
	walkChild := func() error {
		childStart := start + cursor.Offset()
		return e.walk(cursor.Value(), childStart, depth+1)
	}
	switch cursor.Kind() {
	case '{':
		for range cursor.Members() {
			if err := walkChild(); err != nil {
				return err
			}
		}
	case '[':
		for range cursor.Elements() {
			if err := walkChild(); err != nil {
				return err
			}
		}
	}
	return nil
}

func (e *expansion) replace(object []byte, start int) error {
	e.refs++
	if e.refs > maxRefs {
		return fault.New(fault.ArgsInvalid, "args has more than %d references. The tool did not run.", maxRefs)
	}
	ref, ok := parse(object)
	if !ok {
		return fault.New(fault.ArgsInvalid, `a reference is {"$artifact": "artifact:…"}, with at most one more string, "jq" or "lines". The tool did not run.`)
	}
	value, err := e.resolve(ref, max(1, maxBytes-len(e.out)))
	if err != nil {
		return err
	}
	e.out = append(e.out, e.args[e.copied:start]...)
	e.out = append(e.out, value...)
	e.copied = start + len(object)
	return nil
}

func parse(object []byte) (ref Ref, ok bool) {
	fields := map[string]*string{key: &ref.Handle, "lines": &ref.Lines, "jq": &ref.JQ}
	for name, value := range rawjson.Members(object) {
		field := fields[string(name)]
		if field == nil || rawjson.Kind(value) != '"' {
			return ref, false
		}
		*field = string(rawjson.Unquote(value))
		delete(fields, string(name))
	}
	return ref, ref.Lines == "" || ref.JQ == ""
}
