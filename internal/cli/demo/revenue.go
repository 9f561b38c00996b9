package demo

import (
	"context"
	"encoding/json"
	"fmt"
	"strings"
	"unicode/utf8"

	"contextweaver/gateway"
	"contextweaver/internal/base/rawjson"
	"contextweaver/prompt"
)

const (
	revenueQuestion = "Why did customer C-12345's MRR drop last month?"
	revenueSearch   = "run a SQL query for a customer's MRR history"
	revenueArgs     = `{"sql":"SELECT * FROM billing.mrr_changes WHERE customer_id = 'C-12345'"}`
	revenueBudget   = 250
)

// tools is the gateway as an agent uses it, in this process or over MCP.
type tools interface {
	Browse(context.Context, gateway.Query) gateway.Result
	Hydrate(context.Context, string) gateway.Result
	Execute(context.Context, gateway.Call) gateway.Result
	View(context.Context, gateway.View) gateway.Result
}

// runRevenueDrop follows one question from 60 tools and 16 KB of rows to a short prompt.
func runRevenueDrop(ctx context.Context, s *session, agent tools) error {
	s.step(fmt.Sprintf("The user asks an assistant that has %d tools", s.tools), revenueQuestion)

	cards, err := text(agent.Browse(ctx, gateway.Query{Text: revenueSearch}))
	if err != nil {
		return err
	}
	s.step(fmt.Sprintf("tool_browse(%q) shows cards, and no schema", revenueSearch), cards)

	toolID, _, _ := strings.Cut(cards, "(")
	hydrated, err := text(agent.Hydrate(ctx, toolID))
	if err != nil {
		return err
	}
	schema := string(rawjson.Get([]byte(hydrated), "inputSchema"))
	s.step("tool_hydrate shows the schema of "+toolID+" alone", schema)

	call := gateway.Call{ToolID: toolID, Args: json.RawMessage(revenueArgs), Intent: revenueQuestion}
	result := agent.Execute(ctx, call)
	summary, raw, err := summaryAndRaw(ctx, agent, result)
	if err != nil {
		return err
	}
	s.step(fmt.Sprintf("tool_execute gets %d characters from the server, stores them, and returns this", chars(raw)), summary)

	items := append([]prompt.Item{{Kind: prompt.User, Text: revenueQuestion}}, exchange("1", call, result)...)
	answer := prompt.Build(items, prompt.Options{Phase: prompt.Answer, Budget: revenueBudget})
	s.verbatim("The prompt from which the model answers", answer.Text)
	s.figures([]figure{
		{"catalog_tools", s.tools},
		{"exposed_choice_cards", strings.Count(cards, "\n") + 1},
		{"hydrated_schema_chars", chars(schema)},
		{"raw_result_chars", chars(raw)},
		{"injected_summary_chars", chars(summary)},
		{"firewall_reduction_pct", fmt.Sprintf("%.1f", 100-100*float64(chars(summary))/float64(chars(raw)))},
		{"artifact_handle", result.Handle},
		{"final_prompt_tokens", answer.Tokens},
		{"final_prompt_chars", chars(answer.Text)},
	})
	return nil
}

// summaryAndRaw returns what the agent got of a large result, and what was stored.
func summaryAndRaw(ctx context.Context, agent tools, result gateway.Result) (summary, raw string, err error) {
	if summary, err = text(result); err != nil {
		return "", "", err
	}
	raw, err = text(agent.View(ctx, gateway.View{Handle: result.Handle, MaxTokens: 20000}))
	return summary, raw, err
}

// exchange returns a call, its result and that result's facts as items of a prompt.
func exchange(id string, call gateway.Call, result gateway.Result) []prompt.Item {
	items := []prompt.Item{
		{Kind: prompt.ToolCall, ID: "call" + id, Text: call.ToolID + " " + string(call.Args)},
		{Kind: prompt.ToolResult, ID: "result" + id, Parent: "call" + id, Text: result.Text(), Handle: result.Handle},
	}
	if result.Summary != nil {
		items[1].Text = result.Summary.Overview
		for _, fact := range result.Summary.Facts {
			items = append(items, prompt.Item{Kind: prompt.Fact, Parent: "result" + id, Text: fact.Text})
		}
	}
	return items
}

func chars(text string) int { return utf8.RuneCountInString(text) }
