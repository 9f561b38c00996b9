// Multi gathers the facts of four calls, and builds the prompt that answers the last question.
package main

import (
	"context"
	"errors"
	"fmt"

	"contextweaver/examples/internal/company"
	"contextweaver/gateway"
	"contextweaver/prompt"
)

var turns = []struct{ question, tool, args string }{
	{"Why did the MRR of C-12345 drop?", "bigquery.run_query", `{"sql": "SELECT * FROM billing.mrr_changes"}`},
	{"Is there a ticket from C-12345?", "linear.search_issues", `{"query": "C-12345"}`},
	{"What did support say about C-12345?", "slack.search_messages", `{"query": "exports"}`},
	{"Did failing exports cause the downgrade of C-12345?", "pagerduty.get_incident_log", `{"incident_id": "PD-2291"}`},
}

func main() { company.Run(investigate) }

func investigate(ctx context.Context, g *gateway.Gateway) error {
	var history []prompt.Item
	for _, turn := range turns {
		result := g.Execute(ctx, gateway.Call{ToolID: turn.tool, Args: []byte(turn.args), Intent: turn.question})
		if result.Summary == nil {
			return errors.New("expected a large result, got: " + result.Text())
		}
		history = append(history,
			prompt.Item{Kind: prompt.User, Text: turn.question},
			prompt.Item{Kind: prompt.ToolCall, ID: turn.tool, Text: turn.tool + " " + turn.args},
			prompt.Item{Kind: prompt.ToolResult, ID: result.Handle, Parent: turn.tool, Text: result.Summary.Overview, Handle: result.Handle})
		for _, fact := range result.Summary.Facts {
			history = append(history, prompt.Item{Kind: prompt.Fact, Parent: result.Handle, Text: fact.Text})
		}
	}
	answer := prompt.Build(history, prompt.Options{Phase: prompt.Answer, Budget: 800})
	fmt.Printf("%s\n%d tokens; %d items kept, %d dropped\n", answer.Text, answer.Tokens, len(answer.Kept), len(answer.Dropped))
	return nil
}
