package gateway

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"

	"contextweaver/catalog"
	"contextweaver/internal/base/fault"
	"contextweaver/internal/base/rawjson"
	"contextweaver/internal/results/reference"
	"contextweaver/internal/results/view"
)

// expandReferences puts stored data in the place of each {"$artifact": …} in a call's arguments.
func (v *visit) expandReferences(ctx context.Context, a *attempt) (err error) {
	if a.Args, err = argsObject(a.Args); err != nil {
		return invalidArgs(a.tool, err)
	}
	if a.args = a.Args; a.ToolID == batchTool {
		return nil // its calls expand their own
	}
	a.args, err = reference.Expand(a.Args, func(ref reference.Ref, maxBytes int) (value json.RawMessage, err error) {
		if a.ReadOnly {
			return nil, fault.New(fault.NotReadOnly, "a reference moves stored data out of the gateway. Use tool_execute.")
		}
		selector := view.Selector{Lines: ref.Lines, JQ: ref.JQ}
		if payload, ok := a.earlier[ref.Handle]; ok {
			value, err = view.ExtractBytes(ctx, payload, selector, maxBytes)
			return value, viewFault(err)
		}
		stored, err := v.openArtifact(ctx, ref.Handle)
		if err != nil {
			return nil, err
		}
		value, err = view.Extract(ctx, stored, selector, maxBytes)
		return value, viewFault(err)
	})
	return err
}

// argsObject returns a call's arguments as a JSON object.
func argsObject(args json.RawMessage) (json.RawMessage, error) {
	args = bytes.TrimSpace(args)
	if rawjson.Kind(args) == '"' {
		args = bytes.TrimSpace(rawjson.Unquote(args))
	}
	if len(args) == 0 || string(args) == "null" {
		return json.RawMessage("{}"), nil
	}
	if rawjson.Kind(args) != '{' || !rawjson.Valid(args) {
		return nil, errors.New("args must be a JSON object")
	}
	return args, nil
}

// validate leaves the arguments as the tool will get them.
func (v *visit) validate(_ context.Context, a *attempt) (err error) {
	if a.args, err = a.tool.Check(a.args); err != nil {
		return invalidArgs(a.tool, err)
	}
	if err := a.tool.SchemaError(); err != nil {
		v.log.Warn("calling a tool unvalidated, since its schema cannot be compiled", "tool", a.ToolID, "error", err)
	}
	return nil
}

// invalidArgs shows the schema too, unless that would cost more than the mistake did.
func invalidArgs(tool *catalog.Tool, faults error) error {
	const mostShown = 6000
	advice := "tool_hydrate shows its schema."
	if size := len(tool.InputSchema); size > 0 && size <= mostShown {
		advice = "Its schema: " + string(tool.InputSchema)
	}
	return fault.New(fault.ArgsInvalid, "%w. %s did not run. %s", faults, tool.ID, advice)
}
