package main

import (
	"context"
	"fmt"
	"strings"

	"github.com/modelcontextprotocol/go-sdk/mcp"
)

// logs has, for each service, its routine line and the one line that matters.
var logs = map[string]struct{ routine, notable string }{
	"billing": {"INFO invoice %d sent", "WARN C-12345 downgraded to starter, MRR fell by 450 USD"},
	"tickets": {"INFO ticket %d closed", "WARN C-12345 opened an urgent ticket: nightly exports time out"},
	"exports": {"INFO batch %d written", "ERROR exports of C-12345 failed: connection pool exhausted"},
	"deploys": {"INFO release %d rolled out", "WARN deploy 8841 cut the connection pool of exports to 5"},
}

type request struct {
	Service string `json:"service" jsonschema:"billing, tickets, exports or deploys"`
}

// newLogServer returns an MCP server that stands in for a real one.
func newLogServer() *mcp.Server {
	server := mcp.NewServer(&mcp.Implementation{Name: "logs"}, nil)
	mcp.AddTool(server, &mcp.Tool{Name: "read", Description: "Read the log of a service."}, readLog)
	return server
}

func readLog(_ context.Context, _ *mcp.CallToolRequest, in request) (*mcp.CallToolResult, any, error) {
	lines, ok := logs[in.Service]
	if !ok {
		return nil, nil, fmt.Errorf("there is no service %q", in.Service)
	}
	var text strings.Builder
	for n := range 500 {
		fmt.Fprintf(&text, lines.routine+"\n", n)
		if n == 300 {
			fmt.Fprintln(&text, lines.notable)
		}
	}
	return &mcp.CallToolResult{Content: []mcp.Content{&mcp.TextContent{Text: text.String()}}}, nil, nil
}
