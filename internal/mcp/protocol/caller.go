package protocol

import (
	"context"
	"encoding/json"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"contextweaver/internal/base/rawjson"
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
	// Tasks tells a modern server that it may answer with a task. It is set by whoever will see that task through.
	Tasks bool
	// Conversation is the same for all requests of one session or stream, and 0 for a request that has neither.
	Conversation int64

	// The fields below are for a standing caller, which speaks for all who use a connection. Each may be nil.

	// Expected is closed once Capabilities knows the agent that is about to connect.
	Expected <-chan struct{}
	// Shared reports whether several principals may use the connection. The server then gets nobody's roots.
	Shared func() bool
}

// Modern reports whether there is an agent, and its request is of the era without sessions.
func (c *Caller) Modern() bool {
	return c != nil && IsModern(rawjson.GetString(c.Meta, mcp.MetaKeyProtocolVersion))
}

// Has reports whether the agent declares the capability at path. A nil caller has none.
func (c *Caller) Has(path ...string) bool {
	return c != nil && rawjson.Kind(rawjson.Get(c.Capabilities(), path...)) == '{'
}

// ShowsApps reports whether the agent's client renders the pages of MCP Apps.
func (c *Caller) ShowsApps() bool { return c.Has("extensions", AppsExtension) }

// A Continuation is what a request adds when it follows an input_required result.
type Continuation struct {
	Responses, State json.RawMessage
}

// InputRequired is the resultType of a result that asks the client something.
const InputRequired = "input_required"

// MayAsk reports whether a request may be answered with input_required.
func MayAsk(method string) bool {
	return method == CallTool || method == GetPrompt || method == ReadResource
}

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
