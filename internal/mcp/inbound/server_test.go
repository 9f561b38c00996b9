package inbound

import (
	"context"
	"encoding/json"
	"fmt"
	"testing"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"contextweaver/internal/mcp/protocol"
)

func TestTheSDKsClientOnEveryTransportAndEra(t *testing.T) {
	transports := map[string]func(*testing.T, *fixture) mcp.Transport{
		"stdio": func(t *testing.T, f *fixture) mcp.Transport {
			pipe := f.servePipe(t)
			return &mcp.IOTransport{Reader: pipe, Writer: pipe}
		},
		"http": func(t *testing.T, f *fixture) mcp.Transport {
			url := f.serveHTTP(t)
			return &mcp.StreamableClientTransport{Endpoint: url + "/mcp"}
		},
		"sse": func(t *testing.T, f *fixture) mcp.Transport {
			url := f.serveHTTP(t)
			return &mcp.SSEClientTransport{Endpoint: url + "/sse"}
		},
	}
	for name, connect := range transports {
		for _, version := range []string{protocol.LastLegacy, protocol.FirstModern} {
			if name == "sse" && protocol.IsModern(version) {
				continue // that transport has no modern form
			}
			t.Run(name+"/"+version, func(t *testing.T) {
				f := newFixture()
				checkSDKClient(t, f, connect(t, f), version)
			})
		}
	}
}

func checkSDKClient(t *testing.T, f *fixture, transport mcp.Transport, version string) {
	client := mcp.NewClient(&mcp.Implementation{Name: "test"}, &mcp.ClientOptions{
		ElicitationHandler: func(context.Context, *mcp.ElicitRequest) (*mcp.ElicitResult, error) {
			return &mcp.ElicitResult{Action: "accept", Content: map[string]any{"name": "Ann"}}, nil
		},
	})
	session, err := client.Connect(t.Context(), transport, &mcp.ClientSessionOptions{ProtocolVersion: version})
	must(t, err)
	defer session.Close()
	wantContains(t, session.InitializeResult().ProtocolVersion, version)

	_, err = session.CallTool(t.Context(), &mcp.CallToolParams{Name: "panic"})
	wantContains(t, fmt.Sprint(err), "its log has the details")

	result, err := session.CallTool(t.Context(), &mcp.CallToolParams{Name: "ask"})
	must(t, err)
	wantContains(t, result.Content[0].(*mcp.TextContent).Text, "hello Ann")

	ctx, cancel := context.WithCancel(t.Context())
	go func() { _, _ = session.CallTool(ctx, &mcp.CallToolParams{Name: "block"}) }()
	receive(t, f.started)
	cancel()
	receive(t, f.cancelled)
}

func TestCanAnswer(t *testing.T) {
	for _, c := range []struct {
		capabilities, method, params string
		want                         bool
	}{
		{`{"roots":{}}`, protocol.ListRoots, `{}`, true},
		{`{"roots":null}`, protocol.ListRoots, `{}`, false},
		{`{"sampling":{}}`, protocol.Sample, `{}`, true},
		{`{"sampling":{}}`, protocol.Sample, `{"tools":[]}`, false},
		{`{"sampling":{"tools":{}}}`, protocol.Sample, `{"tools":[]}`, true},
		{`{"elicitation":{}}`, protocol.Elicit, `{}`, true},
		{`{"elicitation":{}}`, protocol.Elicit, `{"mode":"url"}`, false},
		{`{"elicitation":{"url":{}}}`, protocol.Elicit, `{}`, false},
		{`{"elicitation":{"url":{},"form":{}}}`, protocol.Elicit, `{}`, true},
		{`{"elicitation":{}}`, "unknown/method", `{}`, false},
	} {
		if got := canAnswer(json.RawMessage(c.capabilities), c.method, json.RawMessage(c.params)); got != c.want {
			t.Errorf("%s, asked %s %s: got %v", c.capabilities, c.method, c.params, got)
		}
	}
}

func TestOnlyAFinishedReadOrAListIsCacheableAndNeverPublicly(t *testing.T) {
	const private = `"ttlMs":5,"cacheScope":"private"`
	result := json.RawMessage(`{"ttlMs":5,"cacheScope":"public"}`)
	wantContains(t, string(withModernFields(protocol.ListTools, result)), private)
	wantContains(t, string(withModernFields(protocol.ReadResource, result)), private)
	question := json.RawMessage(`{"ttlMs":5,"resultType":"input_required"}`)
	wantContains(t, string(withModernFields(protocol.ReadResource, question)), `{"resultType":"input_required","_meta"`)
}
