package gateway

import (
	"context"
	"encoding/json"
	"slices"

	"contextweaver/internal/app/batch"
	"contextweaver/internal/app/builtin"
	"contextweaver/internal/app/postcall"
	"contextweaver/internal/base/fault"
	"contextweaver/internal/mcp/protocol"
)

const batchTool = builtin.Server + ".batch_execute"

// minBatchThreshold is the size in bytes up to which a result in a batch passes whole: a summary would be no shorter.
const minBatchThreshold = 400

// A parent is the call of a built-in tool. Its context carries it to the calls that the tool makes.
type parent struct {
	request *request
	call    *invocation
}

type parentKey struct{}

// runBatch invokes each call of a batch like any other. They share the budget of one result.
func (g *Gateway) runBatch(ctx context.Context, calls []batch.Call) ([]batch.Outcome, error) {
	if slices.ContainsFunc(calls, func(call batch.Call) bool { return call.ToolID == batchTool }) {
		return nil, fault.New(fault.ArgsInvalid, "a batch cannot hold a batch. Nothing ran; list the calls in one.")
	}
	parent := ctx.Value(parentKey{}).(parent)
	r := parent.request
	ctx = withoutProgress(ctx)
	maxTokens := max(r.pipeline.Budget(parent.call.MaxTokens)/len(calls), 1)
	threshold := max(r.config.Firewall.ThresholdBytes/(len(calls)+1), minBatchThreshold)

	return batch.Run(calls, g.log, func(call batch.Call, needed map[string][]byte) (string, []byte, bool) {
		reply := r.invoke(ctx, &invocation{
			Call: postcall.Call{
				ToolID:         call.ToolID,
				Args:           call.Args,
				Intent:         call.Intent,
				MaxTokens:      maxTokens,
				ThresholdBytes: threshold,
				Episode:        parent.call.Episode,
				InBatch:        true,
			},
			batchResults: needed,
		})
		text := reply.Text()
		if reply.Whole.HasMedia() {
			text += "\n(Its images or other media are left out of a batch. Call the tool by itself to get them.)"
		}
		return text, reply.Whole.Payload, !reply.Whole.Failed
	})
}

// withoutProgress drops progress notifications. Progress must only rise, which that of several calls would not.
func withoutProgress(ctx context.Context) context.Context {
	agent := protocol.CallerFrom(ctx)
	if agent == nil {
		return ctx
	}
	quiet := *agent
	quiet.Notify = func(method string, params json.RawMessage) {
		if method != protocol.Progress {
			agent.Notify(method, params)
		}
	}
	return protocol.WithCaller(ctx, &quiet)
}
