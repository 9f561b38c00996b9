package gateway

import (
	"context"
	"encoding/json"
	"slices"

	"contextweaver/internal/app/batch"
	"contextweaver/internal/app/builtin"
	"contextweaver/internal/base/fault"
	"contextweaver/internal/mcp/protocol"
)

const batchTool = builtin.Server + ".batch_execute"

// outer is the call of a built-in tool, for the calls that it makes.
type (
	outerKey struct{}
	outer    struct {
		visit   *visit
		attempt *attempt
	}
)

// runBatch sends each call of a batch down the one path. They share what one result may take.
func runBatch(ctx context.Context, calls []batch.Call) ([]batch.Outcome, error) {
	if slices.ContainsFunc(calls, func(call batch.Call) bool { return call.ToolID == batchTool }) {
		return nil, fault.New(fault.ArgsInvalid, "a batch cannot hold a batch. Nothing ran; list the calls in one.")
	}
	whole := ctx.Value(outerKey{}).(outer)
	v := whole.visit
	if agent := protocol.CallerFrom(ctx); agent != nil { // the progress of several calls would not rise as one
		quiet := *agent
		quiet.Notify = func(method string, params json.RawMessage) {
			if method != protocol.Progress {
				agent.Notify(method, params)
			}
		}
		ctx = protocol.WithCaller(ctx, &quiet)
	}
	const leastShare = 400 // bytes; a summary would be no shorter
	budget := max(v.budget(whole.attempt.MaxTokens)/len(calls), 1)
	threshold := max(v.config.Firewall.ThresholdBytes/(len(calls)+1), leastShare)
	return batch.Run(calls, func(call batch.Call, earlier map[string][]byte) (string, []byte, bool) {
		reply := v.attempt(ctx, &attempt{
			Call:    Call{ToolID: call.ToolID, Args: call.Args, Intent: call.Intent, MaxTokens: budget, Episode: whole.attempt.Episode},
			earlier: earlier, threshold: threshold,
		})
		text := reply.Text()
		if reply.whole.HasMedia() {
			text += "\n(Its images or other media are left out of a batch. Call the tool by itself to get them.)"
		}
		return text, reply.whole.Payload, !reply.whole.Failed
	})
}
