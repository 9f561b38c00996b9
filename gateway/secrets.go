package gateway

import (
	"context"
	"encoding/json"

	"contextweaver/internal/app/fleet"
	"contextweaver/internal/govern/masking"
	"contextweaver/internal/mcp/protocol"
)

// restoreSecrets gives the placeholders in a call's arguments their values. It follows
// validation, whose errors quote arguments. A built-in tool keeps placeholders as they are.
func (r *request) restoreSecrets(_ context.Context, call *invocation) (err error) {
	call.sentArgs = call.finalArgs
	if call.server != nil {
		call.sentArgs, err = r.masker.Restore(call.Scope(), call.finalArgs)
	}
	return err
}

// masked returns an agent for which the secrets in servers' logs, progress and questions are masked.
func (g *Gateway) masked(agent *protocol.Caller) *protocol.Caller {
	mask := func(params json.RawMessage) json.RawMessage {
		return g.latestMasker.Load().JSON(masking.Scope{}, params)
	}
	masked := *agent
	masked.Notify = func(method string, params json.RawMessage) { agent.Notify(method, mask(params)) }
	masked.Ask = func(ctx context.Context, method string, params json.RawMessage) (json.RawMessage, error) {
		return agent.Ask(ctx, method, mask(params))
	}
	return &masked
}

// withMaskedAgent is masked for the agent behind one request.
func (r *request) withMaskedAgent(ctx context.Context) context.Context {
	if r.masker == nil || r.agent == nil {
		return ctx
	}
	return protocol.WithCaller(ctx, r.masked(r.agent))
}

// maskedAgents is masked for the messages that belong to no request.
type maskedAgents struct {
	fleet.Agents
	gateway *Gateway
}

func (a maskedAgents) Standing() *protocol.Caller { return a.gateway.masked(a.Agents.Standing()) }
