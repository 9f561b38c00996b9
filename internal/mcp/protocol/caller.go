package protocol

import (
	"context"
	"encoding/json"
)

// A Caller reaches the agent whose request caused a call. The notifications and
// requests that an upstream sends during that call go to this agent and no other.
type Caller struct {
	// Client tells agents apart. Callers with the same Client are one agent.
	Client any
	// Capabilities says what the agent can be asked; nil if there is no agent now.
	Capabilities func() json.RawMessage
	// Notify sends the agent a notification, if it wants it.
	Notify func(method string, params json.RawMessage)
	// Ask puts a request to the agent, and fails at once if it cannot answer.
	Ask func(ctx context.Context, method string, params json.RawMessage) (json.RawMessage, error)

	// Meta is the _meta of the agent's request.
	Meta json.RawMessage
	// LogLevel is the least severe log message that the agent asked for, or "".
	LogLevel string
	// Rounds is set if the agent can be handed a server's input_required result.
	// It then repeats its request, with Continuation for that server.
	Rounds       bool
	Continuation Continuation
}

// A Continuation is what a request adds when it follows an input_required result.
type Continuation struct {
	Responses, State json.RawMessage
}

// InputRequired is the resultType of a result that asks the client something.
const InputRequired = "input_required"

type callerKey struct{}

// WithCaller returns a context whose calls are made on behalf of caller.
func WithCaller(ctx context.Context, caller *Caller) context.Context {
	return context.WithValue(ctx, callerKey{}, caller)
}

// CallerFrom returns the caller of ctx, or nil if no agent is behind it.
func CallerFrom(ctx context.Context) *Caller {
	caller, _ := ctx.Value(callerKey{}).(*Caller)
	return caller
}
