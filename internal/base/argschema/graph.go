package argschema

import (
	"errors"
	"fmt"
	"maps"
	"slices"

	"github.com/santhosh-tekuri/jsonschema/v6"
)

// maxExpansion bounds the subschemas of a schema once its references are followed.
const maxExpansion = 200000

// schemas are those that the validator may apply to one value, each as often as it may.
type schemas []*jsonschema.Schema

// A graph is a compiled schema with its references followed, which tells what
// applies to each part of the arguments, and so what validating them will cost.
type graph struct {
	root      *jsonschema.Schema
	inPlace   map[*jsonschema.Schema]schemas // a schema, and all that it applies to the same value
	size      int                            // the total length of inPlace
	validates bool
	defaults  bool // some part of the schema has one
}

func newGraph(root *jsonschema.Schema) (*graph, error) {
	g := &graph{root: root, inPlace: map[*jsonschema.Schema]schemas{}, validates: true}
	seen := map[*jsonschema.Schema]bool{root: true}
	for queue := (schemas{root}); len(queue) > 0; queue = queue[1:] {
		s := queue[0]
		simplify(s)
		g.defaults = g.defaults || s.Default != nil
		if err := g.expand(s); err != nil {
			return nil, err
		}
		for _, next := range append(sameValue(s), nested(s)...) {
			if !seen[next] {
				seen[next] = true
				queue = append(queue, next)
			}
		}
	}
	return g, nil
}

// simplify leaves formats to the server, and pins dynamic references to their
// first target, where the graph can see it.
func simplify(s *jsonschema.Schema) {
	s.Format, s.RecursiveAnchor = nil, false
	if s.DynamicRef != nil {
		s.DynamicRef.Anchor = ""
	}
}

// expand fills in inPlace for s. An entry is nil while it is being worked out.
func (g *graph) expand(s *jsonschema.Schema) error {
	if all, started := g.inPlace[s]; started {
		if all == nil {
			return errors.New("the schema's references go round in a circle")
		}
		return nil
	}
	g.inPlace[s] = nil
	all := schemas{s}
	for _, next := range sameValue(s) {
		if err := g.expand(next); err != nil {
			return err
		}
		g.size += len(g.inPlace[next])
		if g.size > maxExpansion {
			return fmt.Errorf("the schema's references expand to over %d parts", maxExpansion)
		}
		all = append(all, g.inPlace[next]...)
	}
	g.inPlace[s] = all
	return nil
}

// sameValue returns the subschemas that s applies to the value itself.
func sameValue(s *jsonschema.Schema) schemas {
	all := slices.Concat(schemas{s.Ref, s.RecursiveRef, s.Not, s.If, s.Then, s.Else}, s.AllOf, s.AnyOf, s.OneOf)
	if s.DynamicRef != nil {
		all = append(all, s.DynamicRef.Ref)
	}
	for _, dependency := range s.Dependencies {
		all = append(all, asSchema(dependency))
	}
	return withoutNil(slices.AppendSeq(all, maps.Values(s.DependentSchemas)))
}

// nested returns the subschemas that s applies to members, elements and keys.
func nested(s *jsonschema.Schema) schemas {
	tuple, rest := itemSchemas(s)
	all := append(schemas{
		asSchema(s.AdditionalProperties), s.UnevaluatedProperties, s.PropertyNames,
		rest, s.Contains, s.UnevaluatedItems,
	}, tuple...)
	all = slices.AppendSeq(all, maps.Values(s.Properties))
	return withoutNil(slices.AppendSeq(all, maps.Values(s.PatternProperties)))
}

// itemSchemas returns, in any draft, the schemas of an array's first elements and of the rest.
func itemSchemas(s *jsonschema.Schema) (tuple schemas, rest *jsonschema.Schema) {
	switch items := s.Items.(type) {
	case *jsonschema.Schema:
		return nil, items
	case []*jsonschema.Schema:
		return items, asSchema(s.AdditionalItems)
	}
	return s.PrefixItems, s.Items2020
}

func asSchema(value any) *jsonschema.Schema {
	s, _ := value.(*jsonschema.Schema)
	return s
}

func withoutNil(all schemas) schemas {
	return slices.DeleteFunc(all, func(s *jsonschema.Schema) bool { return s == nil })
}

// validate returns the validator's tree of faults, or nil.
func (g *graph) validate(value any) *jsonschema.ValidationError {
	failure, _ := errors.AsType[*jsonschema.ValidationError](g.root.Validate(value))
	return failure
}
