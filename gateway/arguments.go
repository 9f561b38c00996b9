package gateway

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"fmt"

	"contextweaver/catalog"
	"contextweaver/internal/app/postcall"
	"contextweaver/internal/base/fault"
	"contextweaver/internal/base/rawjson"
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
	if err := r.refuseBareHandles(ctx, call); err != nil {
		return err
	}
	call.finalArgs, err = reference.Expand(args, func(ref reference.Ref, maxBytes int) (json.RawMessage, error) {
		return r.dereference(ctx, call, ref, maxBytes)
	})
	if err != nil {
		return cmp.Or(r.releaseData(ctx), err) // The error may quote the data.
	}
	return nil
}

// refuseBareHandles stops a handle from being written to the user's file as if it were the data.
// Built-in tools may take a handle, and a server may have its own words that start like one.
func (r *request) refuseBareHandles(ctx context.Context, call *invocation) error {
	if call.server == nil {
		return nil
	}
	for _, handle := range reference.BareHandles(call.Args) {
		_, err := r.openArtifact(ctx, handle)
		if err == nil || fault.Is(err, fault.ArtifactExpired) {
			return fault.New(fault.ArgsInvalid, `%s would get the handle %q, not its data. `+
				`To pass the data, give tool_execute {"$artifact": %[2]q} as the value. The tool did not run.`, call.ToolID, handle)
		}
	}
	return nil
}

// dereference returns the part of an artifact, or of an earlier result in the batch, that ref selects.
func (r *request) dereference(
	ctx context.Context, call *invocation, ref reference.Ref, maxBytes int,
) (json.RawMessage, error) {
	if call.readOnly {
		return nil, fault.New(fault.NotReadOnly, "a reference moves stored data out of the gateway. Use tool_execute.")
	}
	selector := view.Selector{Lines: ref.Lines, Grep: ref.Grep, JQ: ref.JQ, SQL: ref.SQL, Part: ref.Part}
	if payload, ok := call.batchResults[ref.Handle]; ok {
		value, err := view.ExtractBytes(ctx, payload, selector, r.readArtifact, maxBytes)
		return value, viewFault(err)
	}
	stored, err := r.readArtifact(ctx, ref.Handle)
	if err != nil {
		return nil, err
	}
	value, err := view.Extract(ctx, stored, selector, r.readArtifact, maxBytes)
	return value, viewFault(err)
}

// validate checks the arguments against the tool's schema, and leaves them as the tool will get them.
func (r *request) validate(ctx context.Context, call *invocation) error {
	checked, err := call.tool.Check(call.finalArgs)
	if err != nil {
		// The error may quote the data of a reference.
		return cmp.Or(r.releaseData(ctx), invalidArgs(call.tool, call.withEmptyArgsAdvice(err)))
	}
	if !bytes.Equal(checked, call.finalArgs) {
		r.pipeline.Amend(&call.Call, withReferences(checked, call.Args))
		if err := r.refuseQuotedHandles(ctx, call, checked); err != nil {
			return err
		}
	}
	call.finalArgs = checked
	if err := call.tool.SchemaError(); err != nil {
		r.log.Warn("calling a tool unvalidated, since its schema cannot be compiled", "tool", call.ToolID, "error", err)
	}
	return nil
}

// refuseQuotedHandles stops the references and handles that stood in a string which validation has turned
// into a list or an object. They are not expanded now, since that string may itself be stored data.
func (r *request) refuseQuotedHandles(ctx context.Context, call *invocation, checked json.RawMessage) error {
	if call.ToolID != batchTool && reference.Count(checked) > reference.Count(call.finalArgs) {
		return fault.New(fault.ArgsInvalid, "%s would get a reference, not its data, since it is inside a list or "+
			"an object that came as a string. Send that value without quotes. The tool did not run.", call.ToolID)
	}
	return r.refuseBareHandles(ctx, call)
}

// withReferences returns checked arguments for the record, where a handle says more than the data that it stood for.
func withReferences(checked, sent json.RawMessage) json.RawMessage {
	for key, value := range rawjson.Members(sent) {
		if bytes.Contains(value, []byte(`"$artifact"`)) {
			checked = rawjson.Set(checked, string(key), value)
		}
	}
	return checked
}

// withEmptyArgsAdvice tells of the string form of args. Some providers let a model
// write only the fields that a schema names, and that of args names none.
func (call *invocation) withEmptyArgsAdvice(err error) error {
	if call.direct || rawjson.Extend(call.Args) != nil {
		return err
	}
	return fmt.Errorf(`%w (args came empty; if you filled it in, send it as a JSON string, such as "{\"key\":1}")`, err)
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
