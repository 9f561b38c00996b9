package main

import (
	"context"
	"encoding/json"

	"github.com/modelcontextprotocol/go-sdk/mcp"
)

type query struct {
	SQL string `json:"sql" jsonschema:"the query to run"`
}

type row struct {
	Day      int    `json:"day"`
	DeltaUSD int    `json:"mrr_delta_usd"`
	Reason   string `json:"reason"`
}

// newWarehouse returns an MCP server that stands in for a real one. Its only
// tool answers every query with a year of one customer's changes in revenue.
func newWarehouse() *mcp.Server {
	server := mcp.NewServer(&mcp.Implementation{Name: "warehouse"}, nil)
	mcp.AddTool(server, &mcp.Tool{
		Name:        "run_query",
		Description: "Run a SQL query on billing data, such as a customer's MRR history.",
	}, runQuery)
	return server
}

func runQuery(context.Context, *mcp.CallToolRequest, query) (*mcp.CallToolResult, any, error) {
	rows := make([]row, 365)
	for i := range rows {
		rows[i] = row{Day: i + 1, DeltaUSD: i%7 - 3, Reason: "usage adjustment"}
	}
	rows[46] = row{Day: 47, DeltaUSD: -450, Reason: "downgrade from growth to starter"}
	text, err := json.Marshal(rows)
	if err != nil {
		return nil, nil, err
	}
	return &mcp.CallToolResult{Content: []mcp.Content{&mcp.TextContent{Text: string(text)}}}, nil, nil
}
