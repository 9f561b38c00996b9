package demo

import (
	"context"
	"fmt"
	"math/rand/v2"
	"strings"
	"time"

	"github.com/modelcontextprotocol/go-sdk/mcp"
)

// A Company is the invented business whose tools the stories use.
type Company struct {
	// DowngradeDay is the day, from 1 to 90, on which the customer downgraded.
	DowngradeDay int
}

// handler answers a tool's calls from the company's records.
func (c Company) handler(toolID string) mcp.ToolHandler {
	return func(context.Context, *mcp.CallToolRequest) (*mcp.CallToolResult, error) {
		text, ok := c.Records(toolID)
		return &mcp.CallToolResult{Content: []mcp.Content{&mcp.TextContent{Text: text}}, IsError: !ok}, nil
	}
}

// Records returns what a tool answers, if the company has data behind it.
func (c Company) Records(toolID string) (text string, ok bool) {
	switch toolID {
	case "bigquery.run_query":
		return c.revenueRows(), true
	default:
		return "The demo has no data behind " + toolID + ".", false
	}
}

func (c Company) day(n int) time.Time {
	return time.Date(2026, time.February, n, 0, 0, 0, 0, time.UTC)
}

// revenueRows returns 90 days of one customer's revenue changes, under a header.
func (c Company) revenueRows() string {
	random := rand.New(rand.NewPCG(12345, 90))
	routine := []struct{ reason, actor, notes string }{
		{"usage_adjustment", "billing-system", "metered usage reconciled overnight"},
		{"seat_change", "account-admin", "seat count changed in the admin console"},
		{"fx_revaluation", "billing-system", "revalued at the daily exchange rate"},
	}
	var rows strings.Builder
	rows.WriteString("Query complete: billing.mrr_changes\n\n")
	plan := "growth"
	for n := 1; n <= 90; n++ {
		change, delta := routine[random.IntN(len(routine))], random.IntN(601)-300
		if n == c.DowngradeDay {
			plan, delta = "starter", -450
			change.reason, change.actor, change.notes = "self_serve_downgrade", "customer", "downgrade from growth to starter"
		}
		fmt.Fprintf(&rows, `{"date": %q, "customer_id": "C-12345", "plan": %q, "mrr_delta_usd": %d, "reason_code": %q, "actor": %q, "notes": %q}`+"\n",
			c.day(n).Format(time.DateOnly), plan, delta, change.reason, change.actor, change.notes)
	}
	return rows.String()
}
