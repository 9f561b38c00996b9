package outbound

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"time"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"contextweaver/internal/base/rawjson"
	"contextweaver/internal/base/wait"
	"contextweaver/internal/mcp/protocol"
)

const (
	maxRounds = 32
	// busyPause is the wait before repeating a request that the server put off without asking anything.
	busyPause = 200 * time.Millisecond
)

// callInRounds makes a call in the era without sessions, where a server asks by
// returning its questions as a result. A modern agent gets that result. A legacy
// agent is asked each question, and the request is then repeated with the answers.
func (c *Conn) callInRounds(
	ctx context.Context, caller *protocol.Caller, method string, params json.RawMessage,
) (json.RawMessage, error) {
	var next protocol.Continuation
	if caller != nil {
		next = caller.Continuation
	}
	for round := range maxRounds {
		request := rawjson.Extend(params).Raw("inputResponses", next.Responses).Raw("requestState", next.State).Bytes()
		result, err := c.callOnce(ctx, caller, method, request)
		if round > 0 && errors.Is(err, ErrNotSent) {
			return nil, fmt.Errorf("%w: %s", ErrLost, err.Error()) // the first round was sent
		}
		if err != nil {
			return nil, err
		}
		result, asks := stripHopFields(result)
		if asks && c.isShared() && asksForRoots(result) {
			return nil, fmt.Errorf("it asks for roots, but %s", errRootsWithheld.Message)
		}
		agentAnswersItself := caller != nil && caller.Rounds
		if !asks || agentAnswersItself {
			return result, nil
		}
		if next, err = answer(ctx, caller, result); err != nil {
			return nil, err
		}
	}
	return nil, fmt.Errorf("it still asks for input after %d rounds", maxRounds)
}

// answer gets the agent's answers to the questions in a result.
func answer(ctx context.Context, caller *protocol.Caller, result json.RawMessage) (protocol.Continuation, error) {
	ctx, cancel := context.WithTimeout(ctx, askTimeout)
	defer cancel()
	next := protocol.Continuation{State: rawjson.Get(result, "requestState")}
	var responses rawjson.Object
	for key, request := range rawjson.Members(rawjson.Get(result, "inputRequests")) {
		method := rawjson.GetString(request, "method")
		if caller == nil {
			return next, fmt.Errorf("it needs a client that answers %s", method)
		}
		response, err := caller.Ask(ctx, method, rawjson.Get(request, "params"))
		if err != nil {
			return next, fmt.Errorf("its %s got no answer: %s", method, err.Error()) // not the server's own JSON-RPC error
		}
		responses = responses.Raw(string(key), response)
	}
	if responses == nil {
		wait.For(ctx, busyPause)
		return next, ctx.Err()
	}
	next.Responses = responses.Bytes()
	return next, nil
}

// stripHopFields drops what a result says about the server and the era, and reports whether it asks for input.
func stripHopFields(result json.RawMessage) (_ json.RawMessage, asks bool) {
	var kept rawjson.Object
	for key, value := range rawjson.Members(result) {
		switch string(key) {
		case "resultType":
			if string(value) == `"complete"` {
				continue
			}
			asks = string(rawjson.Unquote(value)) == protocol.InputRequired
		case "_meta":
			meta := protocol.EndToEnd(value)
			if meta == nil {
				continue
			}
			value = meta.Bytes()
		}
		kept = kept.Raw(string(key), value)
	}
	return kept.Bytes(), asks
}

// withClientMeta adds what every request must say about its client in the era without sessions.
func (c *Conn) withClientMeta(meta rawjson.Object, agent *protocol.Caller) rawjson.Object {
	if agent != nil && agent.LogLevel != "" {
		meta = meta.String(mcp.MetaKeyLogLevel, agent.LogLevel)
	}
	return meta.String(mcp.MetaKeyProtocolVersion, c.Server.ProtocolVersion).
		Raw(mcp.MetaKeyClientInfo, protocol.Self()).
		Raw(mcp.MetaKeyClientCapabilities, protocol.WithTasks(c.capabilities(agent), agent != nil && agent.Tasks))
}
