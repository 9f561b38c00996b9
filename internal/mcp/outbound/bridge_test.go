package outbound

import (
	"encoding/json"
	"fmt"
	"testing"

	"contextweaver/internal/mcp/protocol"
)

func TestAnEmptyCursorOfAModernServer(t *testing.T) {
	for second, want := range map[string]string{
		`"result":{"tools":[2]}`:                  "[1 2]",
		`"result":{"tools":[1],"nextCursor":""}`:  "[1]",
		`"result":{"tools":[2],"nextCursor":""}`:  "[1 2]",
		`"error":{"code":-32602,"message":"bad"}`: "[1]",
	} {
		conn, p := openPeer(t, protocol.FirstModern)
		listed := start(func() (json.RawMessage, error) {
			items, err := conn.List(t.Context(), protocol.ListTools, "tools")
			return fmt.Appendf(nil, "%s", items), err
		})
		p.reply(p.expect(protocol.ListTools), `{"tools":[1],"nextCursor":""}`)
		p.send(`{"jsonrpc":"2.0","id":%s,%s}`, p.expect(`"cursor":""`).ID, second)
		wantContains(t, receive(t, listed), want+" <nil>")
	}
}

func TestAServerIsToldOnlyWhatCanBeRelayed(t *testing.T) {
	conn, p := openPeer(t, protocol.LastLegacy)
	a := newAgent("a")
	a.Capabilities = func() json.RawMessage {
		return json.RawMessage(`{"roots":{},"elicitation":{"url":{}},"extensions":{"io.modelcontextprotocol/ui":{},"x/y":{}}}`)
	}
	const apps = `"extensions":{"io.modelcontextprotocol/ui":{}}}`
	wantContains(t, string(conn.capabilities(&a.Caller)), `{"elicitation":{"url":{}},"roots":{"listChanged":true},`+apps)
	p.standing.Shared = func() bool { return true }
	wantContains(t, string(conn.capabilities(&a.Caller)), `{"elicitation":{"url":{}},`+apps)
}

func TestASharedServerGetsNoRootsWithinACall(t *testing.T) {
	for _, version := range []string{protocol.LastLegacy, protocol.FirstModern} {
		conn, p := openPeer(t, version)
		p.standing.Shared = func() bool { return true }
		done := startCall(newAgent("a").in(t.Context()), conn, "look")
		call := p.expect(protocol.CallTool)
		if protocol.IsModern(version) {
			p.reply(call, `{"resultType":"input_required","inputRequests":{"r":{"method":"roots/list"}}}`)
			wantContains(t, receive(t, done), "per_principal")
		} else {
			p.send(`{"jsonrpc":"2.0","id":1,"method":"roots/list"}`)
			p.expect(`"error"`, "per_principal")
		}
	}
}
