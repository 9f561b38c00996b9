package gateway

import (
	"context"
	"encoding/json"

	"contextweaver/catalog"
	"contextweaver/internal/app/postcall"
	"contextweaver/internal/base/fault"
	"contextweaver/internal/results/reference"
	"contextweaver/internal/results/view"
)

// expandReferences puts stored data in the place of each {"$artifact": …} in a call's arguments.
func (r *request) expandReferences(ctx context.Context, call *invocation) error {
	args, err := postcall.ArgsObject(call.Args)
	if err != nil {
		return invalidArgs(call.tool, err)
	}
	call.Args = args
	if call.ToolID == batchTool {
		call.finalArgs = args // each call of the batch expands its own
		return nil
	}
	call.finalArgs, err = reference.Expand(args, func(ref reference.Ref, maxBytes int) (json.RawMessage, error) {
		return r.dereference(ctx, call, ref, maxBytes)
	})
	return err
}

// dereference returns the part of an artifact, or of an earlier result in the batch, that ref selects.
func (r *request) dereference(
	ctx context.Context, call *invocation, ref reference.Ref, maxBytes int,
) (json.RawMessage, error) {
	if call.readOnly {
		return nil, fault.New(fault.NotReadOnly, "a reference moves stored data out of the gateway. Use tool_execute.")
	}
	selector := view.Selector{Lines: ref.Lines, JQ: ref.JQ}
	if payload, ok := call.batchResults[ref.Handle]; ok {
		value, err := view.ExtractBytes(ctx, payload, selector, r.openArtifact, maxBytes)
		return value, viewFault(err)
	}
	stored, err := r.openArtifact(ctx, ref.Handle)
	if err != nil {
		return nil, err
	}
	value, err := view.Extract(ctx, stored, selector, r.openArtifact, maxBytes)
	return value, viewFault(err)
}

// validate checks the arguments against the tool's schema, and leaves them as the tool will get them.
func (r *request) validate(_ context.Context, call *invocation) error {
	checked, err := call.tool.Check(call.finalArgs)
	if err != nil {
		return invalidArgs(call.tool, err)
	}
	call.finalArgs = checked
	if err := call.tool.SchemaError(); err != nil {
		r.log.Warn("calling a tool unvalidated, since its schema cannot be compiled", "tool", call.ToolID, "error", err)
	}
	return nil
}

// invalidArgs returns the fault for bad arguments. It includes a short schema, which saves the agent a lookup.
func invalidArgs(tool *catalog.Tool, cause error) error {
	const maxSchemaBytes = 6000
	advice := "tool_hydrate shows its schema."
	size := len(tool.InputSchema)
	if size > 0 && size <= maxSchemaBytes {
		advice = "Its schema: " + string(tool.InputSchema)
	}
	return fault.New(fault.ArgsInvalid, "%w. %s did not run. %s", cause, tool.ID, advice)
}
