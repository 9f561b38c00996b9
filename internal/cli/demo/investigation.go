package demo

import (
	"context"
	"encoding/json"
	"fmt"
	"strconv"

	"contextweaver/gateway"
	"contextweaver/prompt"
)

// A turn is a user's question and the call that an agent makes for it.
type turn struct {
	question, toolID, args string
}

// investigation returns four turns that trace a drop in revenue to its cause.
func investigation() []turn {
	return []turn{
		{revenueQuestion, "bigquery.run_query", revenueArgs},
		{"Is there a ticket from C-12345 before the downgrade?", "linear.search_issues", `{"query":"C-12345"}`},
		{"What did support say about the exports of C-12345?", "slack.search_messages", `{"query":"exports"}`},
		{"Why did the exports fail, and does that explain the downgrade and MRR drop of C-12345?", "pagerduty.get_incident_log", `{"incident_id":"PD-2291"}`},
	}
}

// runInvestigation shows facts from four servers gathering in one prompt.
func runInvestigation(ctx context.Context, s *session) error {
	var history []prompt.Item
	var handles []string
	var answer prompt.Prompt
	rawChars := 0
	for n, turn := range investigation() {
		call := gateway.Call{ToolID: turn.toolID, Args: json.RawMessage(turn.args), Intent: turn.question}
		result := s.Execute(ctx, call)
		summary, raw, err := summaryAndRaw(ctx, s.Gateway, result)
		if err != nil {
			return err
		}
		history = append(history, prompt.Item{Kind: prompt.User, Text: turn.question})
		history = append(history, exchange(strconv.Itoa(n), call, result)...)
		answer = prompt.Build(history, prompt.Options{Phase: prompt.Answer})
		handles = append(handles, result.Handle)
		rawChars += chars(raw)
		s.step(turn.question, fmt.Sprintf("%s %s returns %d characters, and the agent gets:\n\n%s\n\nThe prompt now has %d tokens.",
			call.ToolID, call.Args, chars(raw), summary, answer.Tokens))
	}
	s.verbatim("The prompt from which the model answers the last question", answer.Text)
	s.figures([]figure{
		{"catalog_tools", s.tools},
		{"turns", len(handles)},
		{"raw_result_chars", rawChars},
		{"first_artifact_handle", handles[0]},
		{"final_prompt_tokens", answer.Tokens},
		{"final_prompt_chars", chars(answer.Text)},
	})
	return nil
}
