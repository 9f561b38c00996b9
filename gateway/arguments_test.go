package gateway

import (
	"context"
	"encoding/json"
	"strings"
	"testing"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"contextweaver/internal/store/storetest"
)

// newMailFixture has tools that return the arguments that they get.
func newMailFixture(t *testing.T, config string) *fixture {
	mail := mcp.NewServer(&mcp.Implementation{Name: "mail"}, nil)
	for name, schema := range map[string]string{
		"send":  `{"type":"object","required":["to"],"properties":{"to":{"type":"array"},"cc":{"type":"string"}}}`,
		"queue": `{"type":"object","properties":{"wait_for_previous":{"type":"boolean"}}}`,
	} {
		tool := &mcp.Tool{Name: name, InputSchema: json.RawMessage(schema)}
		mail.AddTool(tool, func(_ context.Context, req *mcp.CallToolRequest) (*mcp.CallToolResult, error) {
			return &mcp.CallToolResult{Content: []mcp.Content{&mcp.TextContent{Text: string(req.Params.Arguments)}}}, nil
		})
	}
	g, err := Open(t.Context(), Options{Config: config, StateDir: t.TempDir(), Servers: map[string]*mcp.Server{"mail": mail}})
	storetest.Must(t, err)
	t.Cleanup(func() { g.Close() })
	return &fixture{Gateway: g, t: t}
}

func TestTheRecordHasTheArgumentsThatTheServerGot(t *testing.T) {
	f := newMailFixture(t, "{}")
	const want = `{"to":["ada"]}`
	got := f.call("mail.send", `{"cc":null,"to":"[\"ada\"]"}`).Text()
	if recorded := f.events()[0].Args; got != want || recorded != want {
		t.Errorf("the server got %s, and the event has %s", got, recorded)
	}
	wantFault(t, f.call("mail.send", "{}"), "ARGS_INVALID", "as a JSON string")
}

func TestAHandleInAQuotedListDoesNotReachTheServer(t *testing.T) {
	f := newMailFixture(t, "{}")
	handle := f.call("mail.send", `{"to":[],"cc":"`+strings.Repeat("ada, ", 5000)+`"}`).Handle
	wantFault(t, f.call("mail.send", `{"to":"[{\"$artifact\":\"`+handle+`\"}]"}`), "ARGS_INVALID", "without quotes")
	wantFault(t, f.call("mail.send", `{"to":"[\"`+handle+`\"]"}`), "ARGS_INVALID", "would get the handle")
	if beside := f.call("mail.send", `{"to":"[]","cc":{"$artifact":"`+handle+`"}}`); beside.IsError() {
		t.Errorf("a reference beside a quoted list got %.300s", beside.Text())
	}
}

func TestTheArgumentThatAClientAdds(t *testing.T) {
	f := newMailFixture(t, "pinned: [mail.*]")
	for call, want := range map[string]string{
		`"tool_execute","arguments":{"tool_id":"mail.send","args":{"to":[]},"wait_for_previous":true}`: `{"to":[]}`,
		`"mail__send","arguments":{"wait_for_previous":true,"to":[]}`:                                  `{"to":[]}`,
		`"mail__queue","arguments":{"wait_for_previous":true}`:                                         `{"wait_for_previous":true}`,
	} {
		result, err := f.rpc("tools/call", `{"name":`+call+`}`)
		storetest.Must(t, err)
		if got := strings.TrimSpace(Result{JSON: result}.Text()); got != want {
			t.Errorf("%s: the server got %s", call, got)
		}
	}
}
