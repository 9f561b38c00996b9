package testbed

import (
	"encoding/json"
	"testing"

	"contextweaver/internal/mcp/protocol"
)

// An agent has the methods that clients share, whatever their transport.
type agent struct {
	tb       testing.TB
	exchange func(method string, params any) protocol.Message
}

// Request sends a request that must succeed, and returns its result.
func (a agent) Request(method string, params any) json.RawMessage {
	a.tb.Helper()
	raw, err := a.exchange(method, params).Outcome()
	check(a.tb, err)
	return raw
}

// Call calls a listed tool.
func (a agent) Call(name string, args any) Reply {
	a.tb.Helper()
	return NewReply(a.tb, a.Request(protocol.CallTool, Object{"name": name, "arguments": args}))
}

// Execute calls tool_execute.
func (a agent) Execute(toolID string, args any) Reply {
	a.tb.Helper()
	return a.Call("tool_execute", Object{"tool_id": toolID, "args": args})
}

// Browse calls tool_browse.
func (a agent) Browse(query string) Reply {
	a.tb.Helper()
	return a.Call("tool_browse", Object{"query": query})
}

// View calls tool_view with one selector.
func (a agent) View(handle, selector string, value any) Reply {
	a.tb.Helper()
	return a.Call("tool_view", Object{"handle": handle, selector: value})
}

func initializeParams(capabilities Object) Object {
	return Object{"protocolVersion": "2025-06-18", "capabilities": capabilities, "clientInfo": Object{"name": "testbed", "version": "1"}}
}

// rawParams leaves params that are JSON already as they are written.
func rawParams(tb testing.TB, params any) json.RawMessage {
	if raw, ok := params.(json.RawMessage); ok {
		return raw
	}
	return Marshal(tb, params)
}

func replyTo(request protocol.Message, answer func(protocol.Message) json.RawMessage) protocol.Message {
	if answer == nil {
		return protocol.Reply(request.ID, nil, protocol.Errorf(-32601, "not supported"))
	}
	return protocol.Reply(request.ID, answer(request), nil)
}

func check(tb testing.TB, err error) {
	if err != nil {
		tb.Helper()
		tb.Fatal(err)
	}
}
