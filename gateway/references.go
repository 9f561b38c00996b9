package gateway

import (
	"context"
	"encoding/json"

	"contextweaver/internal/fault"
	"contextweaver/internal/reference"
	"contextweaver/internal/view"
)

// expandReferences puts stored data in the place of each {"$artifact": …} in a call's arguments.
func (g *Gateway) expandReferences(ctx context.Context, call Call) (json.RawMessage, error) {
	return reference.Expand(call.Args, func(ref reference.Ref, maxBytes int) (json.RawMessage, error) {
		if call.ReadOnly {
			return nil, fault.New(fault.NotReadOnly, "a reference moves stored data out of the gateway. Use tool_execute.")
		}
		stored, err := g.openArtifact(ctx, ref.Handle)
		if err != nil {
			return nil, err
		}
		value, err := view.Extract(ctx, stored, view.Selector{Lines: ref.Lines, JQ: ref.JQ}, maxBytes)
		return value, viewFault(err)
	})
}
