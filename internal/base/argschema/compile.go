package argschema

import (
	"bytes"
	"errors"
	"fmt"
	"strings"

	"github.com/santhosh-tekuri/jsonschema/v6"

	"contextweaver/internal/base/rawjson"
)

const (
	maxSchemaBytes = 4 << 20
	// location keeps the working directory out of the library's messages.
	location = "mem:///schema.json"
)

// compile returns nil and no error where there is no schema.
func compile(raw []byte) (g *graph, err error) {
	if len(raw) == 0 || string(raw) == "null" {
		return nil, nil
	}
	if len(raw) > maxSchemaBytes {
		return nil, fmt.Errorf("the schema has %d bytes; the limit is %d", len(raw), maxSchemaBytes)
	}
	defer recoverInto(&err)
	doc, err := jsonschema.UnmarshalJSON(bytes.NewReader(raw))
	if err != nil {
		return nil, fmt.Errorf("the schema is not JSON: %w", err)
	}
	if err := checkSize(doc, 0, new(int)); err != nil {
		return nil, err
	}
	normalize(doc)
	root, err := compileAnyDraft(doc)
	if err != nil {
		return nil, errors.New(clip(strings.Join(strings.Fields(err.Error()), " "), 2*maxFaultBytes))
	}
	return newGraph(root)
}

// compileAnyDraft tries the draft that the schema names and then the others,
// since many name none or the wrong one.
func compileAnyDraft(doc any) (*jsonschema.Schema, error) {
	drafts := []*jsonschema.Draft{jsonschema.Draft2020, jsonschema.Draft7, jsonschema.Draft4}
	root, firstErr := compileDraft(doc, drafts[0])
	if firstErr == nil {
		return root, nil
	}
	if object, _ := doc.(map[string]any); object["$schema"] != nil {
		delete(object, "$schema")
	} else {
		drafts = drafts[1:]
	}
	for _, draft := range drafts {
		if root, err := compileDraft(doc, draft); err == nil {
			return root, nil
		}
	}
	return nil, firstErr
}

func compileDraft(doc any, fallback *jsonschema.Draft) (*jsonschema.Schema, error) {
	compiler := jsonschema.NewCompiler()
	compiler.DefaultDraft(fallback)
	compiler.UseLoader(jsonschema.SchemeURLLoader{}) // knows no scheme, so loads nothing
	compiler.UseRegexpEngine(compilePattern)
	if err := compiler.AddResource(location, doc); err != nil {
		return nil, err
	}
	return compiler.Compile(location)
}

// namesOnly stands in for a schema that cannot be compiled. It validates
// nothing, but knows how the parameters are spelt.
func namesOnly(raw []byte) *graph {
	root, anything := &jsonschema.Schema{Properties: map[string]*jsonschema.Schema{}}, &jsonschema.Schema{}
	for name := range rawjson.Members(rawjson.Get(raw, "properties")) {
		root.Properties[string(name)] = anything
	}
	return &graph{root: root, inPlace: map[*jsonschema.Schema]schemas{root: {root}}}
}
