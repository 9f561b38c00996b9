package argschema

import (
	"slices"

	"github.com/santhosh-tekuri/jsonschema/v6"
	"github.com/santhosh-tekuri/jsonschema/v6/kind"
)

// Zod and other generators list a parameter that has a default as required, yet
// their servers fill it in. Such complaints are dropped after validation: taking
// the names out of the schema would change what "if", "not" and "oneOf" mean.

// excuseDefaults removes from a failure the missing parameters that have a default, and reports whether
// nothing is left of it. Objects has the schemas that apply to each object, by pathKey.
func (g *graph) excuseDefaults(failure *jsonschema.ValidationError, objects map[string]schemas) (excused bool) {
	excuse := func(cause *jsonschema.ValidationError) bool { return g.excuseDefaults(cause, objects) }
	switch complaint := failure.ErrorKind.(type) {
	case *kind.Required:
		applied := objects[pathKey(failure.InstanceLocation)]
		complaint.Missing = slices.DeleteFunc(complaint.Missing, func(name string) bool {
			return g.hasDefault(applied, name)
		})
		return len(complaint.Missing) == 0
	case *kind.AnyOf, *kind.OneOf, *kind.Contains:
		return slices.ContainsFunc(failure.Causes, excuse)
	case *kind.Schema, *kind.Group, *kind.Reference, *kind.AllOf:
		failure.Causes = slices.DeleteFunc(failure.Causes, excuse)
		return len(failure.Causes) == 0
	}
	return false
}

func (g *graph) hasDefault(object schemas, name string) bool {
	for _, s := range object {
		for _, property := range g.inPlace[s.Properties[name]] {
			if property.Default != nil {
				return true
			}
		}
	}
	return false
}
