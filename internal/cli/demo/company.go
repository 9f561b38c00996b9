package demo

import (
	"context"
	"fmt"
	"math/rand/v2"
	"strings"
	"time"

	"github.com/modelcontextprotocol/go-sdk/mcp"
)

// A Company is the invented business whose tools the scenarios use.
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
	case "linear.search_issues":
		return c.issues(), true
	case "slack.search_messages":
		return c.messages(), true
	case "pagerduty.get_incident_log":
		return c.incidentLog(), true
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

// issues returns a page of tickets, one of them the customer's.
func (c Company) issues() string {
	routineTitles := []string{"Update the onboarding checklist", "Tidy dashboard filters", "Rotate staging keys", "Review usage alerts"}
	var issues []string
	for n := range 40 {
		title, priority, state := routineTitles[n%len(routineTitles)], "low", "done"
		if n == 23 {
			title, priority, state = "C-12345: nightly exports time out, customer may downgrade", "urgent", "open"
		}
		issues = append(issues, fmt.Sprintf(`{"id": "OPS-%d", "title": %q, "priority": %q, "state": %q, "created": %q}`,
			400+n, title, priority, state, c.day(c.DowngradeDay-27+n).Format(time.DateOnly)))
	}
	return `{"total": 40, "issues": [` + strings.Join(issues, ", ") + `]}`
}

// messages returns a support channel's history.
func (c Company) messages() string {
	chatter := []string{"standup notes are in the doc", "queue is clear, thanks all", "new macros are live", "handing over to the next shift"}
	var messages strings.Builder
	for n := range 80 {
		text := chatter[n%len(chatter)]
		if n == 51 {
			text = "C-12345 says exports broke for three nights; it is incident PD-2291"
		}
		at := c.day(c.DowngradeDay - 5).Add(time.Duration(n) * time.Hour)
		fmt.Fprintf(&messages, "%s #support %s\n", at.Format(time.RFC3339), text)
	}
	return messages.String()
}

// incidentLog returns the log of the export worker.
func (c Company) incidentLog() string {
	var log strings.Builder
	for n := range 200 {
		entry := fmt.Sprintf("INFO export-worker wrote batch %d in %d ms", n, 180+n*7%90)
		if n == 131 {
			entry = "ERROR export-worker connection pool exhausted after deploy 8841 cut its size to 5"
		}
		at := c.day(c.DowngradeDay - 6).Add(time.Duration(n) * time.Minute)
		fmt.Fprintf(&log, "%s %s\n", at.Format(time.RFC3339), entry)
	}
	return log.String()
}
