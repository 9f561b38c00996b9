package main

import (
	"context"
	"time"

	"github.com/modelcontextprotocol/go-sdk/mcp"
)

// newClock returns an MCP server whose only tool tells the time.
func newClock() *mcp.Server {
	server := mcp.NewServer(&mcp.Implementation{Name: "clock"}, nil)
	mcp.AddTool(server, &mcp.Tool{Name: "now", Description: "Tell the date and time."}, now)
	return server
}

func now(context.Context, *mcp.CallToolRequest, struct{}) (*mcp.CallToolResult, any, error) {
	text := time.Now().Format(time.RFC3339)
	return &mcp.CallToolResult{Content: []mcp.Content{&mcp.TextContent{Text: text}}}, nil, nil
}
