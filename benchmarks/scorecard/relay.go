package main

import (
	"context"
	"errors"
	"fmt"
	"os"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"contextweaver/gateway"
)

// A passFunc returns what an agent gets when a tool returns payload.
type passFunc func(payload, intent string) (string, error)

// withGateway runs use with a gateway of that config, in front of a server that returns what it is told to.
func withGateway(ctx context.Context, config string, use func(passFunc) error) error {
	next := make(chan string, 1)
	server := mcp.NewServer(&mcp.Implementation{Name: "bench"}, nil)
	mcp.AddTool(server, &mcp.Tool{Name: "fetch"}, func(context.Context, *mcp.CallToolRequest, map[string]int) (*mcp.CallToolResult, any, error) {
		return &mcp.CallToolResult{Content: []mcp.Content{&mcp.TextContent{Text: <-next}}}, nil, nil
	})
	stateDir, err := os.MkdirTemp("", "contextweaver-scorecard-")
	if err != nil {
		return err
	}
	defer os.RemoveAll(stateDir)
	g, err := gateway.Open(ctx, gateway.Options{Config: config, StateDir: stateDir, Servers: map[string]*mcp.Server{"bench": server}})
	if err != nil {
		return err
	}
	calls := 0
	err = use(func(payload, intent string) (string, error) {
		calls++ // With the same arguments, a part of the budget would go to what changed since the last case.
		next <- payload
		result := g.Execute(ctx, gateway.Call{ToolID: "bench.fetch", Args: fmt.Appendf(nil, `{"call": %d}`, calls), Intent: intent})
		if result.IsError() {
			return "", errors.New(result.Text())
		}
		return result.Text(), nil
	})
	return errors.Join(err, g.Close())
}
