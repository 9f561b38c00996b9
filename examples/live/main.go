// Live serves the gateway to an MCP client in the same program.
package main

import (
	"context"
	"fmt"
	"net"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"contextweaver/examples/internal/company"
	"contextweaver/gateway"
)

func main() { company.Run(serve) }

func serve(ctx context.Context, g *gateway.Gateway) error {
	gatewayEnd, clientEnd := net.Pipe()
	served := make(chan error, 1)
	go func() { served <- g.Serve(ctx, gatewayEnd, gatewayEnd) }()

	client := mcp.NewClient(&mcp.Implementation{Name: "example"}, nil)
	session, err := client.Connect(ctx, &mcp.IOTransport{Reader: clientEnd, Writer: clientEnd}, nil)
	if err != nil {
		return err
	}
	result, err := session.CallTool(ctx, &mcp.CallToolParams{Name: "tool_execute", Arguments: map[string]any{
		"tool_id": "bigquery.run_query",
		"args":    map[string]any{"sql": "SELECT * FROM billing.mrr_changes"},
		"intent":  "Why did the MRR drop?",
	}})
	if err != nil {
		return err
	}
	fmt.Println(result.Content[0].(*mcp.TextContent).Text)
	if err := session.Close(); err != nil {
		return err
	}
	return <-served
}
