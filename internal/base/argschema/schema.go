// Package argschema checks a tool's arguments against its JSON Schema, as such
// schemas are really written, and lists the parameters that a schema declares.
// Start with [New] and [Schema.Check], or with [Params].
//
// Schemas come from servers and arguments from models, so neither is trusted: a
// schema cannot load anything, and the work of a check is bounded beforehand.
package argschema

import (
	"bytes"
	"errors"
	"fmt"
	"sync"

	"contextweaver/internal/base/rawjson"
)

// A Schema is compiled when it is first used. It is safe for concurrent use.
type Schema struct {
	raw   []byte
	once  sync.Once
	graph *graph
	err   error
}

// New returns the schema that raw describes. An empty one accepts any object.
func New(raw []byte) *Schema { return &Schema{raw: raw} }

// Is reports whether the schema was made from raw.
func (s *Schema) Is(raw []byte) bool { return bytes.Equal(s.raw, raw) }

func (s *Schema) compiled() (*graph, error) {
	s.once.Do(func() {
		s.graph, s.err = compile(s.raw)
		if s.graph == nil {
			s.graph = namesOnly(s.raw)
		}
	})
	return s.graph, s.err
}

// Err says why the schema cannot be compiled, or is nil.
func (s *Schema) Err() error {
	_, err := s.compiled()
	return err
}

// Check validates an object of arguments, and returns the arguments to send:
// args itself if they are valid, or else a copy that has their only valid reading.
// There, strings such as "8", "true" and "[1]" have lost their quotes, and
// parameters that are null but may not be are left out. A required parameter
// may be missing if it has a default.
//
// Duplicate keys, and keys that differ from the schema's only by letter case,
// are refused even if the schema cannot be compiled.
func (s *Schema) Check(args []byte) (checked []byte, err error) {
	if len(args) == 0 {
		args = []byte("{}")
	}
	if rawjson.Kind(args) != '{' || !rawjson.Valid(args) {
		return nil, errors.New("the arguments must be one JSON object")
	}
	g, _ := s.compiled()
	defer recoverInto(&err)
	return g.check(args)
}

// maxConversionRounds is above one because a converted value can hold others
// to convert, or satisfy an "if" and so bring more of the schema into play.
const maxConversionRounds = 4

func (g *graph) check(args []byte) ([]byte, error) {
	for round := 0; ; round++ {
		r := newReader(g, args)
		value := r.value(g.inPlace[g.root])
		if r.abandoned || !g.validates {
			return r.verdict(args)
		}
		failure := g.validate(value)
		if failure == nil || g.excuseDefaults(failure, r.objects) {
			return r.verdict(args)
		}
		wanted := wantedEdits(failure, r.edits)
		if len(wanted) == 0 || round == maxConversionRounds {
			r.faults = append(r.faults, explain(failure)...)
			return r.verdict(args)
		}
		args = applyEdits(args, wanted)
	}
}

// recoverInto turns a panic of the validator, or a pattern's timeout, into an error.
func recoverInto(err *error) {
	switch cause := recover().(type) {
	case nil:
	case patternTimeout:
		*err = cause
	default:
		*err = fmt.Errorf("the validator failed: %s", clip(fmt.Sprint(cause), maxFaultBytes))
	}
}
