// Live serves the gateway to an MCP client in the same program.
package main

import (
	"context"
	"errors"
	"fmt"
	"log"
	"net"
	"os"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"contextweaver/gateway"
)

func main() {
	ctx := context.Background()
	// With no StateDir, the gateway would use the user's own store.
	stateDir, err := os.MkdirTemp("", "contextweaver-example-")
	if err != nil {
		log.Fatal(err)
	}
	g, err := gateway.Open(ctx, gateway.Options{
		Config:   "firewall: {threshold_bytes: 2000, budget_tokens: 200}",
		StateDir: stateDir,
		Servers:  map[string]*mcp.Server{"warehouse": newWarehouse()},
	})
	if err != nil {
		log.Fatal(err)
	}
	err = callOverMCP(ctx, g)
	if err := errors.Join(err, g.Close(), os.RemoveAll(stateDir)); err != nil {
		log.Fatal(err)
	}
}

func callOverMCP(ctx context.Context, g *gateway.Gateway) error {
	gatewayEnd, clientEnd := net.Pipe()
	served := make(chan error, 1)
	go func() { served <- g.Serve(ctx, gatewayEnd, gatewayEnd) }()

	client := mcp.NewClient(&mcp.Implementation{Name: "example"}, nil)
	session, err := client.Connect(ctx, &mcp.IOTransport{Reader: clientEnd, Writer: clientEnd}, nil)
	if err != nil {
		return err
	}
	result, err := session.CallTool(ctx, &mcp.CallToolParams{Name: "tool_execute", Arguments: map[string]any{
		"tool_id": "warehouse.run_query",
		"args":    map[string]any{"sql": "SELECT * FROM mrr_changes"},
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
